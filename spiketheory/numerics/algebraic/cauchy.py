"""The Cauchy transform of an algebraic law, and the inverses of its real functions.

The physical branch is the one with the law's moments at infinity. It is continued from there through
overlapping discs in the upper half-plane, so no rule of thumb ever chooses between roots.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

from flint import acb, acb_poly, arb, ctx, fmpq, fmpq_poly, fmpq_series

from spiketheory.arithmetic.balls import Ball, precision
from spiketheory.errors import PrecisionError
from spiketheory.numerics.algebraic.branch import (
    GEOMETRY_BITS,
    Branch,
    Disc,
    derivative,
    horner,
    series_terms,
)
from spiketheory.numerics.algebraic.numbers import (
    Algebraic,
    ascending,
    between,
    by_powers_of,
    resultant,
    roots_of,
)

POTENTIAL_BITS = 512
"""The most that is asked of the distribution function, whose series run all the way from infinity."""

Function = Callable[[Ball, Ball], Ball]
"""A function of z and g."""


def at_infinity(rows: list[Any], moments: Sequence[Any]) -> list[Any]:
    """The coefficients of a polynomial in (z, g) as one in z g, with series in 1/z as far as the moments."""
    top = max(row.degree() - k for k, row in enumerate(rows) if row)
    return [
        fmpq_series([row[top + k - j] for j in range(top + k + 1)], prec=len(moments))
        for k, row in enumerate(rows)
    ]


def annihilates(polynomial: Any, moments: Sequence[Any]) -> bool:
    """Whether a polynomial in (z, g) vanishes on the series of g, as far as these moments tell."""
    with series_terms(len(moments)):
        return not horner(
            at_infinity(by_powers_of(1, polynomial), moments), fmpq_series(list(moments))
        ).coeffs()


class Cauchy(Branch):
    """g(z) for Im z ≥ 0. `first_moments` gives as many moments as it is asked for, perhaps slowly."""

    def __init__(self, polynomial: Any, first_moments: Callable[[int], list[Any]]):
        super().__init__(polynomial)
        self._first_moments = first_moments
        self._moments: list[Any] = []
        self._sides: dict[tuple[Algebraic, int], list[Ball]] = {}
        self._potentials: dict[Disc, tuple[int, Ball]] = {}

    def moments(self, count: int) -> list[Any]:
        """The first moments. Newton's method on series extends them once they single out the branch."""
        while (have := len(self._moments)) < count:
            known = [*self._moments, *[0] * have]
            with series_terms(2 * have or 1):
                rows, y = at_infinity(self.rows, known or [0]), fmpq_series(known)
                slope = horner(derivative(rows), y)
                lag = slope.valuation() if slope.coeffs() else have
                if 2 * lag >= have:
                    self._moments = self._first_moments(2 * have or 8)
                    continue
                excess = fmpq_series(horner(rows, y).coeffs()[have + lag :])
                step = excess / fmpq_series(slope.coeffs()[lag:])
                self._moments = [*self._moments, *(-step[k] for k in range(have - lag))]
        return self._moments[:count]

    @cached_property
    def defining_moments(self) -> list[Any]:
        """So many of the first moments that Newton's method gives all the others."""
        count = 8
        while True:
            known = self.moments(count)
            with series_terms(count):
                slope = horner(derivative(at_infinity(self.rows, known)), fmpq_series(known))
            if slope.coeffs() and 2 * slope.valuation() < count:
                return known
            count *= 2

    # Continuation.

    @cached_property
    def _outer_bound(self) -> Ball:
        return self.bound(acb(0), 2 * self.extent)

    def _far(self, z: Ball, bits: int) -> tuple[Ball, Ball]:
        """g and its integral for |z| ≥ 8 extent, from the moments. Cauchy's estimate bounds the rest."""
        with precision(bits + GEOMETRY_BITS):
            radius = 2 * self.extent
            size, ratio = radius * self._outer_bound, radius / z.abs_lower()
            count = 2 + int(float((size.max(1).log() + bits * arb(2).log()) / -ratio.log()))
            moments, rest = self.moments(count), arb(0, (2 * size * ratio**count).upper())
            terms = [fmpq(0), *(moment / k for k, moment in enumerate(moments[1:], 1))]
            g, integral = (
                acb_poly(fmpq_poly(series))(1 / z) + acb(rest, rest) for series in (moments, terms)
            )
            return g / z, z.log() - integral

    def rough(self, centre: Ball) -> tuple[Callable[[int], Ball], Disc | None]:
        path = [centre]
        while not (abs(path[-1]) > 8 * self.extent or self.covering(path[-1])):
            z, step = path[-1], self.clearance(path[-1]) / 4
            ways = [(z + step * acb(way)).mid() for way in (1j, 0.8 + 0.6j, -0.8 + 0.6j)]
            path.append(max(ways, key=self.clearance))  # always upwards, and away from trouble
        parent = None
        for point in path[:0:-1]:
            parent = self.disc(point)
        if parent is None and abs(centre) > 8 * self.extent:
            return lambda bits: self._far(centre, bits)[0], None
        source = parent or self.covering(centre)
        assert source is not None and source.reaches(centre)
        return lambda bits: source.value_at(centre, bits), source

    # The logarithmic potential ∫ log(z − x) dμ(x) = ∫ g dz.

    def potential(self, disc: Disc, bits: int) -> tuple[list[Ball], Ball]:
        """Its `Series`. The constant is handed from disc to disc."""
        chain: list[Disc] = []
        link: Disc | None = disc
        while link and self._potentials.get(link, (0,))[0] < bits:
            chain, link = [link, *chain], link.parent
        for link in chain:
            parent, centre = link.parent, link.centre
            constant = parent.sum_at(centre, self.potential, bits) if parent else self._far(centre, bits)[1]
            self._potentials[link] = (bits, constant)
        coefficients, remainder = disc.taylor(bits)
        integrated = (c * disc.radius / k for k, c in enumerate(coefficients, 1))
        return [self._potentials[disc][1], *integrated], remainder * disc.radius

    def density(self, disc: Disc, bits: int) -> tuple[list[Ball], Ball]:
        """The `Series` of −Im g/π, on a disc with a real centre."""
        coefficients, remainder = disc.taylor(bits)
        return [-c.imag / arb.pi() for c in coefficients], remainder

    def distribution(self, disc: Disc, bits: int) -> tuple[list[Ball], Ball]:
        """The `Series` of the mass below x, which is 1 − Im potential/π, on a disc with a real centre."""
        coefficients, remainder = self.potential(disc, bits)
        return [int(k == 0) - c.imag / arb.pi() for k, c in enumerate(coefficients)], remainder

    def mass_below(self, x: Ball, atom: Ball) -> Ball:
        """The mass below x, without the `atom` there. At a singular point it is held from both sides."""
        bits = min(ctx.prec, POTENTIAL_BITS)
        if (mass := self._mass_below(x, bits)).is_finite():
            return mass
        depth = 64 if bits <= 160 else 128 if bits <= 320 else 190
        with precision(GEOMETRY_BITS):
            point = min(self.singular, key=lambda point: abs(point.ball() - x).mid())
            sides = [(point.ball().real + sign * self.extent * arb(2) ** -depth).mid() for sign in (-1, 1)]
            if (point, depth) not in self._sides:
                self._sides[point, depth] = [self._mass_below(side, depth + 16) for side in sides]
            left, right = self._sides[point, depth]
            return left.union(right - atom) if sides[0] < x < sides[1] else arb.nan()

    def _mass_below(self, x: Ball, bits: int) -> Ball:
        with precision(bits + GEOMETRY_BITS):
            disc = self.locate(acb(x))
            return 1 - disc.sum_at(acb(x), self.potential, bits).imag / arb.pi() if disc else arb.nan()

    # Singular points.

    def _approach(
        self, point: Algebraic, relation: Any, function: Function, depth: int
    ) -> tuple[Ball, list[Any], list[Ball]]:
        """f at 2^−depth above a point, its polynomial on a disc around both, and radii for circles."""
        own = next((s for s in self.singular if s == point), None)
        step = (self.clearance(point.ball(), own) * arb(2) ** -depth).mid()
        near = (point.ball() + step * acb(1j)).mid()
        value = function(near, self.value(near))
        rows = self.around(point.ball(), step * 17 / 16, by_powers_of(1, relation))
        return value, rows, [abs(value).mid() * arb(2) ** power for power in range(-depth - 7, 8)]

    def is_regular(self, point: Algebraic) -> bool:
        """Whether g is proved to stay a simple root up to a singular point, so that it is analytic there."""
        for depth in (4, 8, 16, 32, 64):
            with precision(4 * depth + GEOMETRY_BITS):
                if _circle(*self._approach(point, self.polynomial, lambda _, g: g, depth))[0] == 1:
                    return True
        return False

    def limit(self, point: Algebraic, relation: Any, function: Function, *, double: bool) -> Algebraic | None:
        """The limit from above of an algebraic function f, or None if it is infinite.

        `relation` is its polynomial in (z, f). Pellet's test shows that no root of it crosses a circle, while
        z goes to the point from where f is known. The limit is then the only root of a resultant inside. The
        resultant is much smaller if the limit is known to be a `double` root.
        """
        other = (
            relation.derivative(1) if double else horner(list(point.coefficients), relation.context().gen(0))
        )
        candidates = roots_of(resultant(0, relation, other))
        for depth in (4, 8, 16, 32, 64, 128):
            with precision(4 * depth + GEOMETRY_BITS):
                value, rows, radii = self._approach(point, relation, function, depth)
                for radius in radii:
                    beyond = abs(value) > radius and all(abs(c.ball()) < radius for c in candidates)
                    if beyond and _roots_within(_sizes(rows), radius) is not None:
                        return None
                count, radius = _circle(value, rows, radii)
                inside = [c for c in candidates if not abs(c.ball() - value.mid()) > radius]
                if count and len(inside) == 1:
                    return inside[0]
        raise PrecisionError(f"the branch cannot be followed into the singular point {complex(point.ball())}")


def _circle(value: Ball, rows: list[Any], radii: list[Ball]) -> tuple[int, Ball]:
    """The number of roots in the smallest circle around `value` that none crosses, and its radius."""
    rows = list(rows)
    for start in range(len(rows) - 1):  # the Taylor shift comes before z varies, or the balls would be vast
        for k in range(len(rows) - 2, start - 1, -1):
            rows[k] = rows[k] + rows[k + 1] * value.mid()
    sizes = _sizes(rows)
    counts = ((_roots_within(sizes, radius), radius) for radius in radii if radius > value.rad())
    return next(((count, radius) for count, radius in counts if count), (0, arb.nan()))


def _sizes(rows: list[Any]) -> list[Ball]:
    """The range of each polynomial's modulus on the unit disc."""
    return [abs(row[0]) + arb(0, 1) * sum(map(abs, row.coeffs()[1:]), arb(0)) for row in rows]


def _roots_within(sizes: list[Ball], radius: Ball) -> int | None:
    """How many roots lie in a circle around 0, if one term outweighs all the others on it."""
    terms = [size * radius**k for k, size in enumerate(sizes)]
    k = max(range(len(terms)), key=lambda k: terms[k].lower())
    return k if terms[k] > sum(terms[:k] + terms[k + 1 :], arb(0)) else None


class Inverse(Branch):
    """The z above `top` at which an increasing `function` of z and g equals θ, for θ above its `least` value.

    `polynomial` is their relation, in (θ, z). Its real roots are told apart by the function between them.
    """

    def __init__(self, polynomial: Any, cauchy: Cauchy, function: Function, top: Algebraic, least: Algebraic):
        super().__init__(polynomial)
        self._cauchy, self._function, self._top, self.least = cauchy, function, top, least
        self.singular = list(dict.fromkeys([*self.singular, least]))

    def exactly(self, theta: Any) -> Algebraic:
        """The value at a rational θ."""
        roots = ascending(list({self._top, *roots_of([row(theta) for row in self.rows])}))
        candidates = roots[roots.index(self._top) + 1 :]
        for low, high in pairwise(candidates):
            if self._exceeds(between(low, high), theta):
                return low
        return candidates[-1]

    def _exceeds(self, z: Ball, theta: Any) -> bool:
        for bits in (128, 512, 4096):
            with precision(bits):
                excess = self._function(z, self._cauchy.value(z)).real - theta
            if excess > 0 or excess < 0:
                return bool(excess > 0)
        raise PrecisionError(f"the outlier cannot be placed at a strength of {float(theta)}")

    def rough(self, centre: Ball) -> tuple[Callable[[int], Ball], Disc | None]:
        mantissa, exponent = centre.real.man_exp()
        root = self.exactly(fmpq(mantissa) * fmpq(2) ** int(exponent))
        return lambda bits: root.ball(), None
