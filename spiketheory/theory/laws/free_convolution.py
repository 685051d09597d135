"""The curves of algebraic laws: from a transform, from atoms, and by free sums and products."""

import math
from collections.abc import Mapping
from typing import Any

import sympy as sp
from flint import fmpq_series

from spiketheory.arithmetic.rationals import as_flint, from_flint
from spiketheory.errors import InputError
from spiketheory.formulas.exact import exact_value, holds
from spiketheory.numerics.algebraic.branch import horner, series_terms
from spiketheory.numerics.algebraic.numbers import Algebraic
from spiketheory.theory import axioms
from spiketheory.theory.curve import Curve
from spiketheory.theory.derivation_steps import degree_bound, eliminate
from spiketheory.theory.laws.algebraic_curve import HIGHEST_DEGREE, AlgebraicCurve, Moments, specimen
from spiketheory.theory.symbols import n, u, x, z

MOST_WORK = 64
"""A limit on the product of two laws' degrees, which is the size of their resultant."""


def from_parametrisation(curve: Curve, values: Mapping[sp.Symbol, sp.Expr]) -> AlgebraicCurve:
    """A law of the catalogue, with numbers or rational functions for its parameters."""
    v = sp.Dummy()
    point, g = (function.xreplace({u: v}).xreplace(values) for function in (curve.z, curve.g))
    numbers = {s: specimen(values.get(s, s)) for s in curve.z.free_symbols - {u}}

    def moments(count: int) -> list[Any]:
        return [as_flint(exact_value(curve.moment, {**numbers, n: sp.Integer(k)})) for k in range(count)]

    return AlgebraicCurve(eliminate([point - z, sp.cancel(g) - u], [v]), moments)


def from_atoms(masses: Mapping[sp.Rational, sp.Rational]) -> AlgebraicCurve:
    """The law with these masses at these points."""
    if len(masses) >= HIGHEST_DEGREE:
        raise InputError(f"there are {len(masses)} distinct atoms, and the limit is {HIGHEST_DEGREE - 1}")

    def moments(count: int) -> list[Any]:
        return [as_flint(sum(mass * point**k for point, mass in masses.items())) for k in range(count)]

    return AlgebraicCurve(eliminate([u - sum(mass / (z - point) for point, mass in masses.items())]), moments)


def from_r_transform(transform: sp.Expr) -> AlgebraicCurve:
    """The law with z = R(g) + 1/g, for a rational function R of z."""
    if not transform.subs(z, 0).is_finite:
        raise InputError("an R-transform is finite at 0, where it is the mean")

    def moments(count: int) -> list[Any]:
        with series_terms(count + 1):
            return _terms(_series(z / (1 + z * transform)).reversion(), count + 1)[1:]

    return _checked(eliminate([transform.xreplace({z: u}) + 1 / u - z]), moments, "R-transform")


def from_s_transform(transform: sp.Expr) -> AlgebraicCurve:
    """The law with z = (1 + t)/(t S(t)), for a rational function S of z."""
    if not transform.subs(z, 0).is_nonzero:
        raise InputError("an S-transform is finite and not zero at 0, where it is the reciprocal of the mean")

    def moments(count: int) -> list[Any]:
        with series_terms(count):
            return _terms(1 + _series(z * transform / (1 + z)).reversion(), count)

    inverse = sp.cancel(z * transform / (1 + z)).xreplace({z: z * u - 1})
    return _checked(eliminate([z * inverse - 1]), moments, "S-transform")


def from_density(density: sp.Expr, lower: sp.Expr, upper: sp.Expr) -> AlgebraicCurve | None:
    """The law with a density proportional to R(x) √((x − lower)(upper − x)), if that is its form.

    Then g is proportional to R(z) √((z − lower)(z − upper)) less its poles, whose terms must be rational.
    """
    radicand = sp.expand((z - lower) * (z - upper))
    square = (density.as_independent(x, as_Add=False)[1] ** 2).xreplace({x: z})
    if (
        not square.is_rational_function(z)
        or square.atoms(sp.Function)
        or degree_bound(square) > HIGHEST_DEGREE
    ):
        return None
    top, bottom = (sp.Poly(part, z).monic() for part in sp.fraction(sp.cancel(square / radicand)))
    if not all(c.is_Rational for part in (top, bottom, sp.Poly(radicand, z)) for c in part.coeffs()):
        return None
    zeros, poles = (part.set_domain(sp.QQ).factor_list()[1] for part in (top, bottom))
    poles_off_the_ends = [factor for factor, _ in poles if sp.rem(radicand, factor.as_expr(), z) != 0]
    points = [-factor.nth(0) / factor.nth(1) for factor in poles_off_the_ends if factor.degree() == 1]
    roots = {point: sp.sqrt(radicand.subs(z, point)) * sp.sign(point - upper) for point in points}
    kinks = (lower < root < upper for factor, power in zeros if power % 4 for root in factor.real_roots())
    if (
        any(power % 2 for _, power in (*zeros, *poles))
        or len(points) < len(poles_off_the_ends)
        or not all(root.is_Rational for root in roots.values())
        or any(kinks)
    ):
        return None
    rational = sp.Mul(
        *(f.as_expr() ** (sign * k // 2) for sign, part in ((1, zeros), (-1, poles)) for f, k in part)
    )

    def at_infinity(end: int) -> sp.Expr:
        return _laurent(rational.subs(z, 1 / z) / z, radicand.subs(z, 1 / z) * z**2, end)

    singular = at_infinity(1).subs(z, 1 / z) + sum(
        _laurent(root * rational.subs(z, z + point), radicand.subs(z, z + point) / root**2, 0).subs(
            z, z - point
        )
        for point, root in roots.items()
    )

    def unscaled(count: int) -> list[Any]:
        with series_terms(count):
            return _terms(_series((singular.subs(z, 1 / z) - at_infinity(count + 1)) / z), count)

    mass = unscaled(1)[0]
    equation = (singular - from_flint(mass) * u) ** 2 - rational**2 * radicand
    return AlgebraicCurve(eliminate([equation]), lambda count: [moment / mass for moment in unscaled(count)])


def _laurent(rational: sp.Expr, radicand: sp.Expr, end: int) -> sp.Expr:
    """The terms of rational × √radicand below the power `end` of z, for a radicand that is 1 at z = 0."""
    order = min(power for (power,) in sp.Poly(sp.denom(sp.cancel(rational)), z).monoms())
    with series_terms(order + end):
        terms = _terms(_series(rational * z**order) * _series(radicand).sqrt(), order + end)
    return sp.Add(*(from_flint(c) * z ** (k - order) for k, c in enumerate(terms)))


def free_sum(first: AlgebraicCurve, second: AlgebraicCurve) -> AlgebraicCurve:
    """The law of A + B for free A and B."""

    def moments(count: int) -> list[Any]:
        with series_terms(count + 2):
            g = fmpq_series([0, 1])
            a, b = (g / fmpq_series([0, *law.moments(count + 1)]).reversion() for law in (first, second))
            return _terms((g / (a + b - 1)).reversion(), count + 1)[1:]  # a is g times the first law's z

    _refuse_large(first.degrees[0] * second.degrees[0], first.degrees[1] * second.degrees[1])
    a, b = sp.Dummy(), sp.Dummy()
    equations = [
        first.equation.xreplace({z: a}),
        second.equation.xreplace({z: b}),
        axioms.free_sum(a, b, u) - z,
    ]
    return AlgebraicCurve(eliminate(equations, [b, a]), moments, _grain(first, second))


def free_product(first: AlgebraicCurve, second: AlgebraicCurve) -> AlgebraicCurve:
    """The law of A^½ B A^½ for free A and B, of which one has no mass below 0."""
    if not (first.specimen.is_nonnegative or second.specimen.is_nonnegative):
        raise InputError("in a free product, one of the two laws must have no mass below 0")
    if any(law.moments(3) == [1, 0, 0] for law in (first, second)):
        return from_atoms({sp.S.Zero: sp.S.One})

    def moments(count: int) -> list[Any]:
        """By subordination, which unlike the S-transform allows a mean of zero. η = t/(1 + t) is w h(w)."""
        with series_terms(count + 1):
            w = fmpq_series([0, 1])
            h, k = (
                _terms(-1 / fmpq_series(law.moments(count + 1)), count + 1)[1:] for law in (first, second)
            )
            inner = 0 * w
            for _ in range(count // 2 + 1):
                inner = w * horner(k, w * horner(h, inner))
            return _terms(1 / (1 - inner * horner(h, inner)), count)

    _refuse_large(first.degrees[0] * second.degrees[0], first.degrees[1] * second.degrees[1])
    a, b, g, h, t = sp.symbols("a b g h t", cls=sp.Dummy)
    equations = [
        *(first.equation.xreplace({z: a, u: g}), a * g - 1 - t),
        *(second.equation.xreplace({z: b, u: h}), b * h - 1 - t),
        *(axioms.free_product(a, b, t) - z, z * u - 1 - t),
    ]
    return AlgebraicCurve(eliminate(equations, [g, h, b, a, t]), moments, _grain(first, second))


def _refuse_large(*sizes: int) -> None:
    if max(sizes) > MOST_WORK:
        raise InputError(f"the two laws' degrees multiply to {max(sizes)}, and the limit is {MOST_WORK}")


def _grain(first: AlgebraicCurve, second: AlgebraicCurve) -> int | None:
    """A common denominator for the masses of the intervals of a free sum or product.

    The mass below a gap is the trace of a projection. In a free product of algebras, every such trace is a
    sum of whole multiples of those of the two factors.
    """
    if first.parameters or second.parameters:
        return None
    return math.lcm(a, b) if (a := first.grain) and (b := second.grain) else None


def _checked(candidates: list[sp.Expr], moments: Moments, source: str) -> AlgebraicCurve:
    """The curve, if its g is a Cauchy transform: analytic above the axis, with no negative mass on it."""

    def refuse(point: Algebraic, reason: str) -> InputError:
        place = point.expr.evalf(6)
        return InputError(f"this is not the {source} of a probability law: {reason.format(place)}")

    curve = AlgebraicCurve(candidates, moments)
    above = [point for point in curve.branch.singular if point.ball().imag > 0]
    for point in sorted(above, key=lambda point: -point.ball().imag.mid()):  # a path sees only higher ones
        if not curve.branch.is_regular(point):
            raise refuse(point, "its Cauchy transform would be singular off the real axis, at {}")
    for point, _, disc in curve.gaps:
        if disc.value.imag > 0:
            raise refuse(point, "its density would be negative to the right of {}")
    for point, mass in curve.poles.items():
        if not (mass.is_real and holds(sp.Ge(mass, 0, evaluate=False), {})):
            raise refuse(point, "it would have no proper mass at {}")
    return curve


def _series(function: sp.Expr) -> Any:
    top, bottom = (sp.Poly(part, z).all_coeffs()[::-1] for part in sp.fraction(sp.cancel(function)))
    return fmpq_series(list(map(as_flint, top))) / fmpq_series(list(map(as_flint, bottom)))


def _terms(series: Any, count: int) -> list[Any]:
    assert series.prec >= count
    return [series[k] for k in range(count)]
