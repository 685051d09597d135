"""Everything about a law, from a polynomial equation in z and u = g and its first moments."""

import math
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, Self
from zlib import crc32

import numpy as np
import sympy as sp
from flint import acb, arb

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.rationals import as_flint, from_flint
from spiketheory.errors import InputError
from spiketheory.formulas.exact import is_zero, simplest
from spiketheory.numerics.algebraic.branch import Disc
from spiketheory.numerics.algebraic.cauchy import Cauchy, Function, Inverse, annihilates
from spiketheory.numerics.algebraic.numbers import Algebraic, ascending, between, roots_of
from spiketheory.numerics.object_functions import OwnFunction, own_function, special
from spiketheory.theory.derivation_steps import eliminate, flint_polynomial, solve_linear
from spiketheory.theory.laws.base_spectrum import PlaneCurve, Step
from spiketheory.theory.symbols import n, strength, u, x, z

HIGHEST_DEGREE = 16
MOST_DIGITS = 1000

Moments = Callable[[int], list[Any]]
"""Takes a count n, and gives the moments of orders 0 to n − 1 as FLINT's rationals."""


def specimen(expr: sp.Expr) -> sp.Expr:
    """The expression with a generic fraction below 1/2 for each parameter, chosen by its name."""
    parameters = expr.free_symbols - {z, u}
    return expr.xreplace({s: sp.Rational(101 + crc32(s.name.encode()) % 400, 1009) for s in parameters})


class AlgebraicCurve(PlaneCurve):
    """The law with these `moments`, whose g is a root of one of the irreducible `candidates`.

    The moments single out the polynomial and its root. With parameters they are those of the `specimen`,
    and only the `equation` and its rational inverses are known.
    `grain`, if it is known, is a whole number n such that the mass of every interval is a multiple of 1/n.
    """

    def __init__(self, candidates: Iterable[sp.Expr], moments: Moments, grain: int | None = None):
        left = {c: flint_polynomial(specimen(c), (z, u)) for c in candidates if c.has(z) and c.has(u)}
        for count in (8, 16, 32, 64, 128):
            known = moments(count)
            left = {candidate: p for candidate, p in left.items() if annihilates(p, known)}
            if len(left) < 2:
                self.moments_needed = count  # to single out the polynomial
                break
        if len(left) != 1:
            raise InputError("the law's equation cannot be singled out: give numbers for its parameters")
        ((self.equation, self._polynomial),), self._first_moments, self._grain = left.items(), moments, grain
        if (degree := max(self.degrees)) > HIGHEST_DEGREE:
            raise InputError(f"the law's equation has degree {degree}, and the limit is {HIGHEST_DEGREE}")
        if max(abs(c.p).bit_length() for c in self._polynomial.coeffs()) > MOST_DIGITS / math.log10(2):
            raise InputError(f"the law's equation has numbers of more than {MOST_DIGITS} digits")
        self.parameters = sorted(self.equation.free_symbols - {z, u}, key=str)
        self._limits: dict[tuple[sp.Expr, Algebraic], Algebraic | None] = {}

    def arguments(self) -> tuple[Any, ...]:
        moments = self.moments(max(len(self.specimen.branch.defining_moments), self.specimen.moments_needed))
        return [self.equation], partial(_first, tuple(map(from_flint, moments))), self._grain

    @property
    def degrees(self) -> tuple[int, ...]:
        """Of the equation, in z and in g."""
        return tuple(map(int, self._polynomial.degrees()))

    @cached_property
    def specimen(self) -> "AlgebraicCurve":
        """The law with generic numbers for its parameters. Its moments pick a resultant's factor."""
        if not self.parameters:
            return self
        return AlgebraicCurve(eliminate([specimen(self.equation)]), self._first_moments)

    @cached_property
    def branch(self) -> Cauchy:
        """The physical branch."""
        if self.parameters:
            names = ", ".join(map(str, self.parameters))
            raise InputError(f"this needs a number for {names}: give it to the law that has it")
        return Cauchy(self._polynomial, self._first_moments)

    def moments(self, count: int) -> list[Any]:
        """The first moments of the `specimen`."""
        return self.specimen.branch.moments(count)

    def affine(self, scale: sp.Expr, shift: sp.Expr) -> Self:
        def moments(count: int) -> list[Any]:
            a, b = (as_flint(value) for value in map(specimen, (scale, shift)))
            scaled = [moment * a**k for k, moment in enumerate(self.moments(count))]
            return [
                sum(math.comb(k, j) * scaled[j] * b ** (k - j) for j in range(k + 1)) for k in range(count)
            ]

        point, g = sp.Dummy(), sp.Dummy()
        equations = [self.equation.xreplace({z: point, u: g}), scale * point + shift - z, scale * u - g]
        return type(self)(eliminate(equations, [point, g]), moments, self._grain)

    # The support.

    def relation(self, function: sp.Expr) -> sp.Expr:
        """The irreducible polynomial in z and `strength` that vanishes where a function is the strength."""
        factors = eliminate([self.equation, function - strength], [u])
        return next(factor for factor in factors if factor.has(strength))

    def limit(self, function: sp.Expr, point: Algebraic) -> Algebraic | None:
        """The limit of a function on the curve, from above, or None at a pole."""
        if (function, point) in self._limits:
            return self._limits[function, point]
        relation = flint_polynomial(self.relation(function), (z, strength))
        # At an edge it meets its own conjugate, provided that it determines g and so is not real with it.
        double = self._sides(point) == 1 and relation.degrees()[1] == self.degrees[1]
        limit = self.branch.limit(point, relation, _balls(function), double=double)
        return self._limits.setdefault((function, point), limit)

    def _sides(self, point: Algebraic) -> int:
        """On how many sides of a point the density is positive."""
        return sum(point in (low, high) for low, high, disc in self.gaps if not disc.value.imag.is_zero())

    @cached_property
    def poles(self) -> dict[Algebraic, sp.Expr]:
        """The real points where g is infinite, with the mass at each. That is `zoo` at a higher pole."""
        poles = [point for point in ascending(self.branch.poles) if self.limit(u, point) is None]
        factors = {point: sp.Poly(point.coefficients[::-1], z) for point in poles}
        return {s: _expr(self.limit(u * f.as_expr() / f.diff().as_expr(), s)) for s, f in factors.items()}

    @cached_property
    def gaps(self) -> list[tuple[Algebraic, Algebraic, Disc]]:
        """The intervals between real singular points. On each, Im g is zero or has one sign."""
        pairs = pairwise(ascending(self.branch.singular))
        return [(low, high, self.branch.disc(between(low, high))) for low, high in pairs]

    @cached_property
    def _parts(self) -> list[tuple[Algebraic, Algebraic]]:
        """The ends of each atom and of each interval of the support, which only an atom interrupts."""
        atoms, parts = [point for point, mass in self.poles.items() if mass != 0], []
        inside = {low: high for low, high, disc in self.gaps if not disc.value.imag.is_zero()}
        for point in ascending(self.branch.singular):
            parts += [(point, point)] if point in atoms else []
            if point in inside:
                joined = point not in atoms and parts and parts[-1][1] == point
                parts.append((parts.pop()[0] if joined else point, inside[point]))
        return parts

    @cached_property
    def steps(self) -> list[Step]:
        masses = [self.poles[low] if low == high else None for low, high in self._parts]
        steps, below = [], sp.S.Zero
        for index, (low, high) in enumerate(self._parts):
            if (mass := masses[index]) is not None:
                through = below + mass
            else:
                later = masses[index + 1 :]
                through = self._mass_before(high) if None in later else 1 - sp.Add(*later)
            through = through if through.has(self._distribution()) else simplest(through)
            steps.append(Step(low.expr, high.expr, below, through))
            below = steps[-1].through
        return steps

    def _mass_before(self, edge: Algebraic) -> sp.Expr:
        """The mass below the upper end of an interval. In a gap it is a multiple of 1/grain."""
        atom = self.poles.get(edge, sp.S.Zero)
        disc = next(disc for low, _, disc in self.gaps if low == edge)
        if not disc.value.imag.is_zero():
            return self.mass_below(edge.expr, atom)
        mantissa, exponent = map(int, disc.centre.real.man_exp())
        mass = self.mass_below(mantissa * sp.Integer(2) ** exponent)
        if self._grain:
            with balls.precision(self._grain.bit_length() + 64):
                count = (balls.constant(mass) * self._grain).unique_fmpz()
            mass = mass if count is None else sp.Rational(int(count), self._grain)
        return mass - atom

    @property
    def grain(self) -> int | None:
        """A denominator for the mass of every atom and interval, if one is known."""
        if self._grain or self.parameters:
            return self._grain
        masses = [step.through for step in self.steps]
        return math.lcm(*(mass.q for mass in masses)) if all(mass.is_Rational for mass in masses) else None

    @cached_property
    def finite(self) -> list[sp.Basic]:
        return [sp.Ne(z, point.expr) for point in self.poles]

    @property
    def has_density(self) -> list[sp.Basic]:
        """The density is undefined at a pole of g that has the support on both sides."""
        return [sp.Ne(x, point.expr) for point in self.poles if self._sides(point) == 2]

    # Functions of the branch.

    def _exactly(self, point: sp.Expr) -> sp.Expr | None:
        """g at a rational or a singular point."""
        if not point.is_number or not point.is_finite:
            return None
        with balls.precision(256):
            ball = acb(balls.constant(point))
            for singular in self.branch.singular:
                if singular.ball().overlaps(ball) and is_zero(point - singular.expr):
                    lower = singular.ball().imag < 0
                    return None if lower else _expr(self.limit(u, singular))
            if not point.is_Rational:
                return None
            value, values = self.branch.value(ball), [row(as_flint(point)) for row in self.branch.rows]
            roots = [r for r in (roots_of(values) if value.is_finite() else []) if r.ball().overlaps(value)]
        return roots[0].expr if len(roots) == 1 else None

    @own_function
    def _cauchy(self) -> type[OwnFunction]:
        def reflected(series: Any, enclose: Any) -> dict[str, Any]:
            def floats(point: Any) -> Any:
                values = self.branch.floats(np.where(np.imag(point) < 0, np.conj(point), point), series)
                return np.where(np.imag(point) < 0, np.conj(values), values)

            def ball(point: Any) -> Any:
                if point.imag < 0:
                    return enclose(acb(point).conjugate()).conjugate()
                return enclose(acb(point)) if point.imag >= 0 else arb.nan()

            return {"enclose": ball, "floats": floats}

        exactly = partial(_exact_slope, self.equation, z, u, self._exactly)
        slope = special(
            "cauchy_derivative", **reflected(Disc.differentiated, self.branch.slope), exactly=exactly
        )
        return special(
            "cauchy", **reflected(Disc.taylor, self.branch.value), exactly=self._exactly, slope=slope
        )

    def cauchy(self, point: sp.Expr) -> sp.Expr:
        if self.degrees[1] == 1:
            return solve_linear(self.equation, u).xreplace({z: point})
        return self._cauchy()(point)

    @cached_property
    def pdf(self) -> sp.Expr:
        intervals = [(x > step.lower) & (x < step.upper) for step in self.steps if not step.is_atom]
        return sp.Piecewise(*((self._density()(x), inside) for inside in intervals), (0, True))

    @own_function
    def _density(self) -> type[OwnFunction]:
        def exactly(point: sp.Expr) -> sp.Expr | None:
            return None if (g := self._exactly(point)) is None else -sp.im(g) / sp.pi

        return special(
            "density",
            lambda point: -self.branch.value(acb(point)).imag / arb.pi(),
            lambda point: self.branch.floats(point, self.branch.density, self._inside(point)).real,
            exactly,
        )

    def _inside(self, points: Any) -> Any:
        """Which floats may be in an interval of the support."""
        ends = [[float(end.ball().real) for end in part] for part in self._parts]
        return np.any([(low <= points) & (points <= high) for low, high in ends], axis=0)

    @cached_property
    def _centre(self) -> sp.Expr | None:
        """The mean, if the law is symmetric about it."""
        mirror = self.affine(sp.S.NegativeOne, 2 * (mean := self.moment.subs(n, 1)))
        count = 2 * math.prod(self.degrees) + 2  # two roots of one polynomial cannot agree further
        same = mirror.equation in (self.equation, -self.equation) and mirror.moments(count) == self.moments(
            count
        )
        return mean if same else None

    @own_function
    def _distribution(self) -> type[OwnFunction]:
        def exactly(point: sp.Expr, atom: sp.Expr) -> sp.Expr | None:
            return (1 - atom) / 2 if point.is_Rational and point == self._centre else None

        def enclose(point: Any, atom: Any) -> Any:
            if self._centre is not None and point.real.overlaps(centre := balls.constant(self._centre)):
                return (1 - atom.real) / 2 if point.real == centre else arb.nan()
            ends = (end.ball().real for part in self._parts for end in part)
            if atom.is_zero() and any(end.overlaps(point.real) for end in ends):
                return arb.nan()  # another piece applies there, and this one would be slow
            return self.branch.mass_below(point.real, atom.real)

        def floats(points: Any) -> Any:
            return self.branch.floats(points, self.branch.distribution, self._inside(points)).real

        return special("mass_below", enclose, floats, exactly)

    def mass_below(self, point: sp.Expr, atom: sp.Expr = sp.S.Zero) -> sp.Expr:
        """The mass below a point, without the `atom` there."""
        return self._distribution()(point, atom)

    @cached_property
    def moment(self) -> sp.Expr:
        return self._moment()(n)

    @own_function
    def _moment(self) -> type[OwnFunction]:
        def enclose(order: Any) -> Any:
            whole = order.unique_fmpz()
            return arb.nan() if whole is None or whole < 0 else arb(branch.moments(int(whole) + 1)[-1])

        def exactly(order: sp.Expr) -> sp.Expr | None:
            value = branch.moments(int(order) + 1)[-1] if order.is_Integer else None
            return None if value is None else from_flint(value)

        branch = self.branch
        return special("moment", enclose, exactly=exactly)

    # Inverses.

    def rational_inverse(self, function: sp.Expr) -> sp.Expr | None:
        relation = self.relation(function)
        return solve_linear(relation, z) if sp.degree(relation, z) == 1 else None

    def inverse(self, function: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        point = self.rational_inverse(function)
        return self._least(function).expr, self._outlier(function)(strength) if point is None else point

    def _least(self, function: sp.Expr) -> Algebraic:
        least = self.limit(function, self._parts[-1][1])
        assert least is not None
        return least

    @own_function
    def _outlier(self, function: sp.Expr) -> type[OwnFunction]:
        relation, top, least = self.relation(function), self._parts[-1][1], self._least(function)
        branch = Inverse(flint_polynomial(relation, (strength, z)), self.branch, _balls(function), top, least)

        def above(series: Any, enclose: Any) -> dict[str, Any]:
            return {
                "enclose": lambda theta: enclose(acb(theta)).real if theta > least.ball().real else arb.nan(),
                "floats": lambda theta: branch.floats(theta, series, theta > float(least.ball().real)).real,
            }

        def exactly(theta: sp.Expr) -> sp.Expr | None:
            separate = theta.is_Rational and theta != least.expr and theta > least.expr
            return branch.exactly(as_flint(theta)).expr if separate else None

        exact_slope = partial(_exact_slope, relation, strength, z, exactly)
        slope = special("outlier_derivative", **above(Disc.differentiated, branch.slope), exactly=exact_slope)
        return special("outlier", **above(Disc.taylor, branch.value), exactly=exactly, slope=slope)


def _first(moments: tuple[sp.Rational, ...], count: int) -> list[Any]:
    return [as_flint(moment) for moment in moments[:count]]


def _expr(limit: Algebraic | None) -> sp.Expr:
    return sp.zoo if limit is None else limit.expr


def _balls(function: sp.Expr) -> Function:
    return balls.program(function, (z, u))


def _exact_slope(
    relation: sp.Expr, argument: sp.Symbol, value: sp.Symbol, exactly: Callable[..., Any], at: sp.Expr
) -> sp.Expr | None:
    """The derivative of an implicit function, where its exact value is known."""
    point = {argument: at, value: exactly(at)}
    if point[value] is None or is_zero(steepness := relation.diff(value).xreplace(point)):
        return None
    return -relation.diff(argument).xreplace(point) / steepness
