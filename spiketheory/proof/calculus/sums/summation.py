"""Closed forms of sums and products on one cell. A series is summed only where it converges."""

import sympy as sp

from spiketheory.arithmetic.partial_values import Provided
from spiketheory.proof.algebra.generators import Undecided, Undefined
from spiketheory.proof.calculus.local_form import LocalForm
from spiketheory.proof.calculus.operators import OPERATORS
from spiketheory.proof.calculus.polynomials import affine, by_terms, coefficients, defined, linear_factors
from spiketheory.proof.calculus.smoothness import KINKED
from spiketheory.proof.calculus.sums.hypergeometric import TermRatio, normalised_sum

MOST_TERMS = 200
MOST_PEELED = 4
"""So many first terms may be taken one by one, so that the others are regular."""

_ARGUMENT = sp.Dummy("t")


def series(
    form: LocalForm, term: sp.Expr, k: sp.Symbol, lower: sp.Expr, upper: sp.Expr, peeled: int = 0
) -> sp.Expr:
    """Σ term, in the cell's parameters. Raises `Undefined` if it diverges, and `Undecided` with no rule."""
    if lower == -sp.oo and not upper.is_infinite:
        return series(form, term.xreplace({k: -k}), k, -upper, sp.oo)
    if (lower, upper) == (-sp.oo, sp.oo):
        return series(form, term, k, lower, sp.S.NegativeOne) + series(form, term, k, sp.S.Zero, upper)
    if lower.is_infinite or upper == -sp.oo:
        raise Undecided
    if (terms := written_out(form, term, k, lower, upper)) is not None:
        return form.by_rule("terms written out", _added(form, terms))
    if term.has(Provided, *OPERATORS, *KINKED):
        first = _added(form, [term.xreplace({k: lower})])
        try:
            term = _regular(form, term, k, lower, upper)
        except Undecided as undecided:
            if undecided.pivots or peeled == MOST_PEELED:
                raise
        return first + series(form, term, k, lower + 1, upper, peeled + 1)
    shifted = term.xreplace({k: k + lower})
    if upper == sp.oo:
        return by_terms(lambda part: _infinite(form, part, k), shifted, k)
    count = form(upper - lower + 1).expr()
    return form.by_rule(
        "geometric and power sums", by_terms(lambda part: _finite(form, part, k, count), shifted, k)
    )


def product(form: LocalForm, factor: sp.Expr, k: sp.Symbol, lower: sp.Expr, upper: sp.Expr) -> sp.Expr:
    """Π factor, if there are few, or if the factor is a rational function of k with no
    zero or pole in reach.
    """
    if lower.is_infinite or upper.is_infinite:
        raise Undecided
    if (factors := written_out(form, factor, k, lower, upper)) is not None:
        _added(form, factors)
        return form.by_rule("terms written out", sp.Mul(*factors))
    lead, roots = linear_factors(form, sp.together(_regular(form, factor, k, lower, upper)), k)
    if not all(
        form.truth(sp.Gt(lower + 1 - root, 0, evaluate=False)) for root, _ in roots if form(root).is_real()
    ):
        raise Undecided
    later = sp.Mul(*((sp.gamma(upper + 1 - root) / sp.gamma(lower + 1 - root)) ** n for root, n in roots))
    first = _added(form, [factor.xreplace({k: lower})])
    return form.by_rule(
        "the Gamma function's recurrence", first * defined(form, lead ** (upper - lower) * later)
    )


def written_out(
    form: LocalForm, term: sp.Expr, k: sp.Symbol, lower: sp.Expr, upper: sp.Expr
) -> list[sp.Expr] | None:
    """The terms, if their number is small and the same on the whole cell."""
    if upper == sp.oo:
        return None
    count = form(upper - lower + 1)
    if count.sign() <= 0:
        return []
    if count.expr().is_Integer and count.expr() <= MOST_TERMS:
        return [term.xreplace({k: lower + i}) for i in range(count.expr())]
    return None


def _regular(form: LocalForm, term: sp.Expr, k: sp.Symbol, lower: sp.Expr, upper: sp.Expr) -> sp.Expr:
    """A formula with no kink or operator for every term but the first, which are all shown to be defined."""
    inside, x = form.between(lower, upper + 1)
    try:
        with inside.throughout():
            return inside.settled(term.xreplace({k: x}), x).xreplace({x: k})
    except Undefined:  # between the integers, perhaps
        raise Undecided from None


def _added(form: LocalForm, terms: list[sp.Expr]) -> sp.Expr:
    for one in terms:
        form(one)  # before SymPy cancels one that is undefined
    return sp.Add(*(one.args[0] if isinstance(one, Provided) else one for one in terms))


def _infinite(form: LocalForm, term: sp.Expr, k: sp.Symbol) -> sp.Expr:
    scale, moving = term.as_independent(k, as_Add=False)
    base, power = moving.as_base_exp()
    if (base - k).is_Integer and 0 < base - k < MOST_TERMS and not power.has(k):
        if form(-power - 1).sign() <= 0:
            raise Undecided if form.tower.vanishes(form(scale).num) else Undefined
        missing = sum(sp.Integer(n) ** power for n in range(1, base - k))
        return form.by_rule("the series of ζ", scale * (sp.zeta(-power) - missing))
    ratio = TermRatio.of(form, term, k)
    first = term.xreplace({k: sp.Integer(ratio.start)})
    head = _added(form, [term.xreplace({k: sp.Integer(i)}) for i in range(ratio.start)])
    if form(first).is_zero() or form.tower.vanishes(form(first).num):
        return head
    if not ratio.converges(form):
        shifts = (form(a + ratio.start) for a in ratio.above)
        if any(a.sign() <= 0 and not (a.expr().is_Rational and a.expr().q > 1) for a in shifts):
            raise Undecided  # it may terminate
        raise Undefined
    rule = "the ratio test and the hypergeometric equation"
    return form.by_rule(rule, head + first * normalised_sum(form, ratio))


def _finite(form: LocalForm, term: sp.Expr, k: sp.Symbol, count: sp.Expr) -> sp.Expr:
    """A polynomial times a geometric term, from 0 to count − 1."""
    powers = [f for f in sp.Mul.make_args(term) if f.as_base_exp()[1].has(k)]
    polynomial = sp.Mul(*(f for f in sp.Mul.make_args(term) if f not in powers))
    if any(f.as_base_exp()[0].has(k) for f in powers):
        raise Undecided
    x = sp.Mul(*(base ** affine(power, k)[0] for base, power in (f.as_base_exp() for f in powers)))
    if form.tower.vanishes(form(defined(form, x)).num):
        if all(form(affine(f.exp, k)[1]).sign() >= 0 for f in powers if f.is_Pow):
            return _added(
                form, [term.xreplace({k: sp.S.Zero})]
            )  # every later term holds a positive power of zero
        raise Undecided
    flat = form.truth(sp.Eq(x, 1, evaluate=False))
    moments, total = (1 - _ARGUMENT**count) / (1 - _ARGUMENT), sp.S.Zero
    for n, coefficient in enumerate(coefficients(polynomial, k)):
        faulhaber = (sp.bernoulli(n + 1, count) - sp.bernoulli(n + 1, sp.S.Zero)) / (n + 1)
        total += coefficient * (faulhaber if flat else moments.xreplace({_ARGUMENT: x}))
        moments = _ARGUMENT * moments.diff(_ARGUMENT)
    return defined(form, sp.Mul(*powers).xreplace({k: sp.S.Zero}) * total)
