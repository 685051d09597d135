"""Recognises a density as a shifted and scaled law with closed forms, however it is written."""

from collections.abc import Iterator
from typing import NamedTuple

import sympy as sp
from sympy.simplify.fu import TR8

from spiketheory.noise.closed_forms import families
from spiketheory.noise.closed_forms.normal_mixtures import Bell, Bells
from spiketheory.noise.expressions.structure import (
    LINE,
    coefficients,
    exponential_parts,
    nodes,
    powers_of,
    varies,
    x,
)

LARGEST_PARAMETER = 200
"""Beyond this, a closed form holds numbers too long to be of use."""

MOST_BELLS = 16
_MODULATIONS = (sp.sin, sp.cos, sp.erf, sp.erfc)

Support = tuple[sp.Expr, sp.Expr]
Powers = list[tuple[sp.Expr, sp.Expr]]


class Match(NamedTuple):
    """The noise is location + unit · y, where y has the law. The unit is negative for a mirror image."""

    law: families.ClosedForm
    location: sp.Expr
    unit: sp.Expr


def match(expr: sp.Expr, support: Support) -> Match | None:
    """The law of a prepared expression, if it is a density of a known kind for all values of its symbols."""
    mantissa, exponent = exponential_parts(expr)
    factors = sp.Mul.make_args(mantissa)
    powers = powers_of(mantissa)
    if not all(factor.is_positive for factor in factors if not varies(factor)):
        return None
    if exponent != 0 and (found := _gamma(powers, exponent, support)):
        return found
    if support != LINE:
        return _beta(powers, support) if exponent == 0 else _lognormal(powers, exponent, support)
    if len(powers) == 1 and (found := _student(*powers[0], exponent) or _logistic(*powers[0], exponent)):
        return found
    if not powers and (found := _quartic(exponent) or _hyperbolic(exponent) or _log_gamma(exponent)):
        return found
    return _bells(expr)


def _same(left: sp.Expr, right: sp.Expr) -> bool:
    return left == right or (not (left - right).is_Rational and sp.expand(left - right) == 0)


def _centred(expr: sp.Expr) -> tuple[sp.Expr, list[sp.Expr]] | None:
    """For a polynomial of degree n: the m about which it has no term of degree n − 1, and its terms there."""
    terms = list(coefficients(expr) or ())
    if len(terms) < 2:
        return None
    centre = -terms[-2] / terms[-1] / (len(terms) - 1)
    for start in range(len(terms) - 1 if centre != 0 else 0):
        for k in reversed(range(start, len(terms) - 1)):
            terms[k] += centre * terms[k + 1]
    tidy = sp.cancel if centre.free_symbols else lambda term: term if term.is_Rational else sp.expand(term)
    return tidy(centre), list(map(tidy, terms))


def _monomial(expr: sp.Expr, support: Support) -> tuple[sp.Expr, sp.Expr, sp.Expr] | None:
    """c, m and n, if the expression is c |x − m|ⁿ on the support."""
    if expr.is_Mul and not coefficients(expr):
        factor, rest = expr.as_independent(x, as_Add=False)
        parts = [part for each in sp.Mul.make_args(rest) if (part := _monomial(each, support))]
        if len(parts) < len(sp.Mul.make_args(rest)) or not all(_same(part[1], parts[0][1]) for part in parts):
            return None
        return (
            factor * sp.Mul(*(part[0] for part in parts)),
            parts[0][1],
            sp.Add(*(part[2] for part in parts)),
        )
    if expr.is_Pow:
        inner = _monomial(sp.Abs(expr.base, evaluate=False) if expr.exp.is_even else expr.base, support)
        return (
            (inner[0] ** expr.exp, inner[1], inner[2] * expr.exp) if inner and inner[0].is_positive else None
        )
    centred = _centred(expr.args[0] if isinstance(expr, sp.Abs) else expr)
    if not centred or any(term != 0 for term in centred[1][:-1]):
        return None
    centre, factor, degree = centred[0], centred[1][-1], sp.Integer(len(centred[1]) - 1)
    if isinstance(expr, sp.Abs):
        return abs(factor), centre, degree
    sign = 1 if degree.is_even or _same(centre, support[0]) else -1 if _same(centre, support[1]) else 0
    return (sign * factor, centre, degree) if sign else None


def _without_constant(exponent: sp.Expr) -> sp.Expr:
    return sp.Add(*filter(varies, sp.Add.make_args(exponent)))


def _gamma(powers: Powers, exponent: sp.Expr, support: Support) -> Match | None:
    ends = [end for end in support if not end.is_infinite]
    if len(ends) == 2:
        return None
    if centred := _centred(exponent):
        centre, terms = centred
        if any(term != 0 for term in terms[1:-1]):
            return None
        exponent = terms[-1] * (x - (ends[0] if ends and len(terms) == 2 else centre)) ** (len(terms) - 1)
    else:
        exponent = _without_constant(exponent)
    decay = _monomial(-exponent, support)
    front = _monomial(sp.Mul(*(base**power for base, power in powers)), support) if powers else decay
    if not (decay and front and decay[0].is_positive and front[0].is_positive):
        return None
    (rate, centre, beta), k = decay, front[2] if powers else sp.S.Zero
    if not all(_same(place, centre) for place in (front[1], *ends)) or not ((k + 1) / beta).is_positive:
        return None
    if not (beta.is_positive or beta.is_negative) or (beta.is_number and abs(beta) * LARGEST_PARAMETER < 1):
        return None
    side = -1 if support[0].is_infinite and ends else 1
    return Match(families.Gamma(k, beta, not ends), centre, side * rate ** (-1 / beta))


def _beta(powers: Powers, support: Support) -> Match | None:
    low, high = support
    if low.is_infinite or high.is_infinite:
        return None
    a = b = sp.S.One
    for base, power in powers:
        if not coefficients(base) or not base.xreplace({x: (low + high) / 2}).is_positive:
            return None
        at_low, at_high = (_multiplicity(base, end) for end in support)
        if at_low + at_high != len(coefficients(base) or ()) - 1:
            return None
        a, b = a + at_low * power, b + at_high * power
    return Match(families.Beta(a, b), low, high - low) if a.is_positive and b.is_positive else None


def _multiplicity(polynomial: sp.Expr, root: sp.Expr) -> int:
    terms = coefficients(polynomial.xreplace({x: x + root})) or ()
    return next((k for k, term in enumerate(terms) if not _same(term, sp.S.Zero)), 0)


def _student(base: sp.Expr, power: sp.Expr, exponent: sp.Expr) -> Match | None:
    centred, nu = _centred(base), -2 * power - 1
    if exponent != 0 or not centred or len(centred[1]) != 3:
        return None
    centre, (floor, _, curvature) = centred
    valid = floor.is_positive and curvature.is_positive and nu.is_positive
    return Match(families.Student(nu), centre, sp.sqrt(floor / curvature)) if valid else None


def _logistic(base: sp.Expr, power: sp.Expr, exponent: sp.Expr) -> Match | None:
    """exp(linear) (c exp(linear) + d exp(linear))**power."""
    if not base.is_Add or len(base.args) != 2 or power.is_positive:
        return None
    (c, first), (d, second) = map(exponential_parts, base.args)
    gap, tilt = coefficients(second - first) or (), coefficients(exponent + power * first) or (0, 0, 0)
    if len(gap) != 2 or len(tilt) > 2 or varies(c * d) or not (c.is_positive and d.is_positive):
        return None
    a = (*tilt, 0)[1] / gap[1]
    if not all((2 * p).is_Integer and 0 < p < LARGEST_PARAMETER for p in (a, -power - a)):
        return None
    unit = 1 / gap[1]
    return Match(
        families.Logistic(a, -power - a),
        -(gap[0] + sp.log(d / c)) * unit,
        abs(unit) if 2 * a == -power else unit,
    )


def _log_gamma(exponent: sp.Expr) -> Match | None:
    """exp(linear − c exp(linear))."""
    curved = sp.Add(*(term for term in sp.Add.make_args(exponent) if not coefficients(term)))
    c, inner = exponential_parts(-curved)
    tilt, gap = coefficients(exponent - curved) or (), coefficients(inner) or ()
    if len(tilt) != 2 or len(gap) != 2 or varies(c) or not c.is_positive:
        return None
    if not ((2 * (a := tilt[1] / gap[1])).is_Integer and 0 < a < LARGEST_PARAMETER):
        return None
    return Match(families.LogGamma(a), -(gap[0] + sp.log(c)) / gap[1], 1 / gap[1])


def _lognormal(powers: Powers, exponent: sp.Expr, support: Support) -> Match | None:
    """yᵏ exp(quadratic in log y), where y = x − low."""
    low, high = support
    if low.is_infinite or not high.is_infinite or any(base != x - low for base, _ in powers):
        return None
    logarithm = sp.Dummy()
    in_logarithm = exponent.xreplace({sp.log(x - low): logarithm})
    terms = () if varies(in_logarithm) else coefficients(in_logarithm.xreplace({logarithm: x})) or ()
    if len(terms) != 3 or not terms[2].is_negative:
        return None
    variance = -1 / (2 * terms[2])
    centre = variance * (terms[1] + 1 + sum(power for _, power in powers))
    return Match(families.LogNormal(variance), low, sp.exp(centre))


def _quartic(exponent: sp.Expr) -> Match | None:
    centre, terms = _centred(exponent) or (0, [])
    if len(terms) != 5 or terms[1] != 0 or not terms[4].is_negative:
        return None
    b = terms[2] / sp.sqrt(-terms[4])
    if not (b.is_positive or b.is_negative) or (b.is_number and abs(b) > LARGEST_PARAMETER):
        return None
    return Match(families.Quartic(b), centre, (-terms[4]) ** sp.Rational(-1, 4))


def _hyperbolic(exponent: sp.Expr) -> Match | None:
    rate, root = (-_without_constant(exponent)).as_independent(x, as_Add=False)
    inner = root.is_Pow and root.exp == sp.S.Half and _student(root.base, sp.S.NegativeOne, sp.S.Zero)
    if not inner or not rate.is_positive:
        return None
    floor = root.base.xreplace({x: inner.location})
    return inner._replace(law=families.Hyperbolic(rate * sp.sqrt(floor)))


def _bells(expr: sp.Expr) -> Match | None:
    """Sums of polynomials, waves and error functions times Gaussians. Their sign is not checked here."""
    kinds = (sp.Add, sp.Mul, sp.Pow, sp.exp, sp.Symbol, *_MODULATIONS)
    if not all(isinstance(node, kinds) for node in nodes(expr) if varies(node)):
        return None
    bells: list[Bell] = []
    weights = []
    for term in _terms(expr):
        mantissa, exponent = exponential_parts(term)
        centre, terms = _centred(exponent) or (0, [])
        shapes = [f for f in sp.Mul.make_args(mantissa) if isinstance(f, _MODULATIONS) and varies(f)]
        modulation = (shapes[0].func, *(coefficients(shapes[0].args[0]) or ())) if shapes else ()
        polynomial = coefficients(mantissa / shapes[0] if shapes else mantissa)
        if len(terms) != 3 or not polynomial or len(modulation) not in (0, 3) or len(bells) == MOST_BELLS:
            return None
        if terms[2].is_negative is False:
            return None
        variance = sp.factor(-1 / (2 * terms[2])) if terms[2].free_symbols else -1 / (2 * terms[2])
        weight = sp.sqrt(variance) * sp.exp(terms[0])
        bells.append(Bell(tuple(weight * c for c in polynomial), centre, variance, *modulation))
        weights.append(mantissa)
    is_mixture = not any(varies(weight) or weight.is_negative for weight in weights)
    if not is_mixture and expr.free_symbols != {x}:
        return None
    return Match(Bells(expr, bells, weights if is_mixture else []), sp.S.Zero, sp.S.One)


def _terms(expr: sp.Expr) -> Iterator[sp.Expr]:
    """The terms of a sum of products, multiplied out lazily, with at most one wave in each."""
    factors = sp.Mul.make_args(expr)
    for index, factor in enumerate(factors):
        base, power = factor.args if factor.is_Pow else (factor, sp.S.One)
        if base.is_Add and not coefficients(base) and power.is_Integer and 0 < power < 8:
            rest = sp.Mul(*factors[:index], *factors[index + 1 :]) * base ** (power - 1)
            for term in base.args:
                yield from _terms(rest * term)
            return
    waves = [base**power for base, power in powers_of(expr) if isinstance(base, sp.sin | sp.cos)]
    product = sp.Mul(*waves)
    if (
        waves
        and not isinstance(product, sp.sin | sp.cos)
        and all(f.as_base_exp()[1] in range(1, 9) for f in waves)
    ):
        yield from (expr / product * wave for wave in sp.Add.make_args(sp.expand_mul(TR8(product))))
    else:
        yield expr
