"""Definite integrals on one cell.

The range is cut at kinks and poles, and each part is looked up or proved.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial

import sympy as sp
from sympy.functions.elementary.hyperbolic import HyperbolicFunction

from spiketheory.arithmetic.partial_values import Provided
from spiketheory.arithmetic.time_limit import within
from spiketheory.proof.algebra.generators import Undecided, Undefined
from spiketheory.proof.calculus.integrals.integral_table import IntegralTable, X
from spiketheory.proof.calculus.limits import approach, limit_of
from spiketheory.proof.calculus.local_form import LocalForm
from spiketheory.proof.calculus.operators import OPERATORS
from spiketheory.proof.calculus.polynomials import by_terms, coefficients, defined, linear_factors
from spiketheory.proof.calculus.smoothness import KINKED, MEROMORPHIC, analytic_where, substituted

MOST_CUTS = 6
PRIMITIVE_SECONDS = 1.5

Rule = Callable[[LocalForm, sp.Symbol, sp.Expr, sp.Expr], sp.Expr]
"""The integral over a part, from a form in which a variable covers it, that variable, and the two ends."""


def integral(form: LocalForm, body: sp.Expr, variable: sp.Symbol, lower: sp.Expr, upper: sp.Expr) -> sp.Expr:
    """∫ body, in the cell's parameters. Raises `Undefined` if it diverges, and `Undecided` with no rule."""
    if body.has(sp.Lambda) and not body.has(*OPERATORS):
        raise Undecided
    if not all(form(end).is_real() for end in (lower, upper) if not end.is_infinite):
        if variable.is_real or lower.is_infinite or upper.is_infinite:
            raise Undecided
        t = sp.Dummy("t", real=True)
        along = body.xreplace({variable: lower + (upper - lower) * t})
        return (upper - lower) * integral(form, along, t, sp.S.Zero, sp.S.One)
    if form.truth(sp.Gt(lower, upper, evaluate=False)):
        return -integral(form, body, variable, upper, lower)
    if not form.truth(sp.Lt(lower, upper, evaluate=False)):
        return sp.S.Zero
    x = sp.Dummy("x", real=True)
    f = substituted(body, {variable: x}).xreplace(form.values)
    return _of_any(form, f, x, lower, upper)


def _of_any(form: LocalForm, f: sp.Expr, x: sp.Symbol, lower: sp.Expr, upper: sp.Expr) -> sp.Expr:
    def smooth_part(inside: LocalForm, t: sp.Symbol, a: sp.Expr, b: sp.Expr) -> sp.Expr:
        smooth = inside.settled(f.xreplace({x: t}), t)
        return _of_smooth(form, smooth.xreplace({t: X}), a, b)

    f = f.replace(Provided, partial(_needed_almost_everywhere, form, x))
    if any(node.has(x) for node in f.atoms(*KINKED)) or f.has(Provided, *OPERATORS):
        return _in_parts(form, smooth_part, lower, upper, MOST_CUTS)
    return _of_smooth(form, f.xreplace({x: X}), lower, upper)


def _needed_almost_everywhere(form: LocalForm, x: sp.Symbol, value: sp.Expr, *needs: sp.Expr) -> sp.Expr:
    """An integral does not feel single points, so it can drop a need that is shown to fail at no others."""

    def is_rarely_zero(u: sp.Expr) -> bool:
        if u.is_Mul or u.is_Pow:
            return all(map(is_rarely_zero, u.args[:1] if u.is_Pow else u.args))
        if u.is_polynomial(x):
            return any(not form.truth(sp.Eq(c, 0, evaluate=False)) for c in reversed(coefficients(u, x)))
        return is_meromorphic(u) and not form.truth(
            sp.Eq(u.xreplace({x: sp.Rational(3, 7)}), 0, evaluate=False)
        )

    def is_meromorphic(u: sp.Expr) -> bool:
        allowed = u.is_Add or u.is_Mul or isinstance(u, MEROMORPHIC) or (u.is_Pow and u.exp.is_Integer)
        return u == x or not u.has(x) or (allowed and all(map(is_meromorphic, u.args)))

    def is_harmless(need: sp.Expr) -> bool:
        if need.has(*OPERATORS) or not need.free_symbols <= {x, *_known(form)} or not need.has(x):
            return False
        with suppress(Undecided, Undefined):
            if need.is_Pow or need.is_Mul or isinstance(need, sp.log):
                return is_rarely_zero(need.args[0] if isinstance(need, sp.log) else need)
            return isinstance(need, sp.atan | sp.asin | sp.acos | sp.tanh | sp.sech) and need.args[0].is_real
        return False

    left = [need for need in needs if not is_harmless(need)]
    return Provided(value, *left) if left else value


def _known(form: LocalForm) -> Iterator[sp.Symbol]:
    yield from sp.Tuple(*form.values.values()).free_symbols
    for ranging in form.ranging:
        yield from (ranging.variable, ranging.parameter)


def _in_parts(form: LocalForm, rule: Rule, lower: sp.Expr, upper: sp.Expr, cuts: int) -> sp.Expr:
    """The rule on the whole range, or on two parts of it if a sign that the rule needs changes in between."""
    cut = sp.S.Zero
    if not (lower.is_infinite and upper.is_infinite):
        inside, x = form.between(lower, upper)
        try:
            return rule(inside, x, lower, upper)
        except Undecided as undecided:
            marks = [inside.in_variable(pivot) for pivot in undecided.pivots]
            cut = (
                _zero_between(form, [mark for mark in marks if mark.has(x)], x, lower, upper)
                if cuts
                else None
            )
            if cut is None:
                raise Undecided(*(mark for mark in marks if not mark.has(x))) from None
    return _in_parts(form, rule, lower, cut, cuts - 1) + _in_parts(form, rule, cut, upper, cuts - 1)


def _zero_between(
    form: LocalForm, marks: list[sp.Expr], x: sp.Symbol, lower: sp.Expr, upper: sp.Expr
) -> sp.Expr | None:
    for mark in marks:
        try:
            roots = linear_factors(form, mark, x)[1]
        except Undecided as undecided:
            if undecided.pivots:
                raise
            continue
        for root, _ in roots:
            inside = sp.And(
                sp.Lt(lower, root, evaluate=False), sp.Lt(root, upper, evaluate=False), evaluate=False
            )
            if form(root).is_real() and form.truth(inside):
                return root
    return None


def _of_smooth(form: LocalForm, f: sp.Expr, lower: sp.Expr, upper: sp.Expr) -> sp.Expr:
    if f.has(sp.zoo, sp.nan):
        raise Undefined
    try:
        return defined(form, by_terms(IntegralTable(form, lower, upper).of, f, X))
    except Undecided as undecided:
        if undecided.pivots or not form.bold:
            raise
    value = _in_parts(form, partial(_by_primitive, form, f, _guessed_primitive(f)), lower, upper, MOST_CUTS)
    return form.by_rule("a primitive, with its limits at the ends", defined(form, value))


def _by_primitive(
    form: LocalForm,
    f: sp.Expr,
    primitive: sp.Expr,
    inside: LocalForm,
    x: sp.Symbol,
    lower: sp.Expr,
    upper: sp.Expr,
) -> sp.Expr:
    """The increment of a primitive, once it is shown to be one, and analytic, between the ends."""
    try:
        inside(f.xreplace({X: x}))
        inside(primitive := primitive.xreplace({X: x}))
        if not (
            inside.truth(analytic_where(primitive, x))
            and inside(primitive.diff(x) - f.xreplace({X: x})).is_zero()
        ):
            raise Undecided
    except Undefined:
        raise Undecided from None
    near, far = form.far()
    with near.throughout():
        ends = [
            limit_of(near, primitive.xreplace({x: approach(*end, far)}), far)
            for end in ((lower, 1), (upper, -1))
        ]
    if any(end.is_infinite for end in ends):
        raise Undefined
    return ends[1] - ends[0]


def _guessed_primitive(f: sp.Expr) -> sp.Expr:
    """Cells differ in their parameters' names more often than in the integrand, so a guess is kept by its
    shape.
    """
    parameters = sorted(f.free_symbols - {X}, key=lambda symbol: getattr(symbol, "dummy_index", 0))
    names = {old: sp.Symbol(f"p{i}", **old.assumptions0) for i, old in enumerate(parameters)}
    if (guess := _primitive(f.xreplace(names))).has(sp.nan, sp.Integral, sp.RootSum):
        raise Undecided
    return guess.xreplace({new: old for old, new in names.items()})


@lru_cache(maxsize=256)
def _primitive(f: sp.Expr) -> sp.Expr:
    try:
        return within(PRIMITIVE_SECONDS, _integrated, f)
    except Exception:  # SymPy gives up with errors of many kinds
        return sp.nan


def _integrated(f: sp.Expr) -> sp.Expr:
    u = sp.Dummy(positive=True)
    for rate in (node.args[0].diff(X) for node in f.atoms(sp.exp, HyperbolicFunction)):
        in_exp = (f.xreplace({X: sp.log(u) / rate}).rewrite(sp.exp) / (rate * u)).expand()
        if not rate.has(X) and in_exp.is_rational_function(u):
            return sp.integrate(sp.cancel(in_exp), u, conds="none").xreplace({u: sp.exp(rate * X)})
    return sp.integrate(f, X, conds="none", meijerg=False)
