"""Derivatives. One passes under a sum or an integral only where the conditions for that are proved."""

from contextlib import suppress

import sympy as sp

from spiketheory.arithmetic.partial_values import Provided
from spiketheory.proof.algebra.generators import Undecided, Undefined
from spiketheory.proof.calculus.limits import common_value, limit_of
from spiketheory.proof.calculus.local_form import LocalForm
from spiketheory.proof.calculus.operators import ACCUMULATIONS, Limit, Slope, outermost, unpacked
from spiketheory.proof.calculus.smoothness import (
    KINKED,
    analytic_where,
    by_chain_rule,
    derivative,
    substituted,
)
from spiketheory.proof.calculus.sums.hypergeometric import TermRatio
from spiketheory.proof.calculus.sums.summation import written_out


def slope(form: LocalForm, node: Slope) -> sp.Expr:
    """A derivative on a cell: by the usual rules where they apply, and elsewhere by its definition."""
    if not node.body.has(*ACCUMULATIONS, Limit):
        formula, condition = by_chain_rule(node)
        with suppress(Undefined):
            if form.truth(condition):
                return form.by_rule("chain rule", formula)
        return _by_definition(form, node)
    try:
        f, at = node.body, {node.variable: node.point}
        for _ in range(node.args[2]):
            f = _through_operators(form, f, node.variable, at)
        return substituted(f, at)
    except (Undecided, Undefined) as doubt:
        try:
            return _by_definition(form, node)
        except Undecided as second:
            raise Undecided(*second.pivots, *getattr(doubt, "pivots", ())) from None


def _by_definition(form: LocalForm, node: Slope) -> sp.Expr:
    """The limit of the difference quotient from both sides, with the function's closed form on each."""
    point = node.point.xreplace(form.values)
    body = substituted(node.body, dict(form.values))
    value = substituted(body, {node.variable: point})
    form(value)
    if not node.variable.is_real:
        raise Undecided
    near, x = form.far()
    with near.throughout():
        value = near.settled(value, x)
        sides = {
            side: near.settled(substituted(body, {node.variable: point + side / x}), x) for side in (1, -1)
        }
        for _ in range(node.args[2]):
            quotients = [limit_of(near, (f - value) * side * x, x) for side, f in sides.items()]
            if (value := common_value(form, quotients)).is_infinite:
                raise Undefined
            sides = {side: -side * x**2 * f.diff(x) for side, f in sides.items()}
    return form.by_rule("difference quotient", value)


def _through_operators(form: LocalForm, f: sp.Expr, x: sp.Symbol, at: dict[sp.Symbol, sp.Expr]) -> sp.Expr:
    """The chain rule, with each outermost sum or integral as an inner function that is
    shown to be analytic.
    """
    inner = {sp.Dummy(): node for node in dict.fromkeys(outermost(f)) if node.has(x)}
    outer = substituted(f, {node: symbol for symbol, node in inner.items()})
    for symbol in (x, *inner):
        if not form.truth(substituted(substituted(analytic_where(outer, symbol), inner), at)):
            raise Undecided
    slopes = {symbol: _under(form, node, x, at) for symbol, node in inner.items()}
    total = derivative(outer, x) + sp.Add(*(derivative(outer, symbol) * slopes[symbol] for symbol in inner))
    needs = [part for part in (outer.args[1:] if isinstance(outer, Provided) else ()) if part not in inner]
    return substituted(Provided(total, *needs) if needs else total, inner)


def _under(form: LocalForm, node: sp.Expr, x: sp.Symbol, at: dict[sp.Symbol, sp.Expr]) -> sp.Expr:
    """The derivative of one sum or integral, which is shown to exist and be analytic near the point."""
    if not isinstance(node, sp.Sum | sp.Integral):
        raise Undecided
    body, t, lower, upper = unpacked(node)
    ends = [substituted(end, at).xreplace(form.values) for end in (lower, upper)]
    if isinstance(node, sp.Sum):
        if lower.has(x) or upper.has(x) or lower.is_infinite:
            raise Undecided
        return _term_by_term(form, body, t, ends[0], ends[1], x, at)
    if any(end.is_infinite for end in ends) or not t.is_real or body.has(*KINKED):
        raise Undecided
    _analytic_throughout(form, substituted(_jointly(body, x, t), at), substituted(body, at), t, *ends)
    total = sp.Integral(derivative(body, x), (t, lower, upper)) if body.has(x) else sp.S.Zero
    for end, sign in ((lower, -1), (upper, 1)):
        if not form.truth(substituted(analytic_where(end, x), at)):
            raise Undecided
        total += sign * derivative(end, x) * substituted(body, {t: end})
    return form.by_rule("Leibniz's rule for an analytic integrand on a closed interval", total)


def _jointly(body: sp.Expr, x: sp.Symbol, t: sp.Symbol) -> sp.Basic:
    return sp.And(analytic_where(body, x), analytic_where(body, t), evaluate=False)


def _analytic_throughout(
    form: LocalForm, condition: sp.Basic, body: sp.Expr, t: sp.Symbol, lower: sp.Expr, upper: sp.Expr
) -> None:
    """Returns only if the body is defined, and the condition holds, for t on a closed range."""
    inside, between = form.between(lower, upper)
    with inside.throughout():
        for value in (lower, upper, between):
            if not value.is_infinite:
                inside(substituted(body, {t: value}))
                if not inside.truth(substituted(condition, {t: value})):
                    raise Undecided


def _term_by_term(
    form: LocalForm,
    term: sp.Expr,
    k: sp.Symbol,
    lower: sp.Expr,
    upper: sp.Expr,
    x: sp.Symbol,
    at: dict[sp.Symbol, sp.Expr],
) -> sp.Expr:
    """Finitely many analytic terms, or a series whose term ratio keeps it uniformly convergent near the
    point.
    """
    terms = written_out(form, term, k, lower, upper)
    if terms is None and form.truth(sp.Gt(lower, upper, evaluate=False)):
        terms = []
    total, rule = sp.S.Zero, "term by term, for a finite sum"
    if terms is None:  # the first term may be x⁰, whose derivative is no instance of k x^(k − 1)
        j = sp.Dummy("k", integer=True, positive=True)
        terms, later = [term.xreplace({k: lower})], term.xreplace({k: lower + j})
        if upper.is_infinite:
            plain = (later.args[0] if isinstance(later, Provided) else later).xreplace(form.values)
            if not TermRatio.of(form, plain.xreplace({j: j + 1}), j, at).converges_strictly(form):
                raise Undecided
            rule = "term by term, inside the radius of convergence"
        if form.truth(sp.Gt(upper, lower, evaluate=False)):
            condition = substituted(analytic_where(later, x), at)
            _analytic_throughout(form, condition, substituted(later, at), j, sp.S.One, upper - lower)
            total = sp.Sum(derivative(later, x), (j, 1, upper - lower))
    for one in terms:
        form(substituted(one, at))
        if not form.truth(substituted(analytic_where(one, x), at)):
            raise Undecided
        total += derivative(one, x)
    return form.by_rule(rule, total)
