"""One branch y(z) of an algebraic function, as Taylor series on discs that hold no singular point.

Every step is proved. The singular points are the zeros of the discriminant and of the leading coefficient, so
each root is analytic on a disc without them. A bound on all roots gives Cauchy's estimate of the remainder,
and interval Newton steps sharpen the value. Floats are read off the same series.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, reduce
from typing import Any

import numpy as np
from flint import acb, acb_poly, acb_series, arb, ctx

from spiketheory.arithmetic.balls import Ball, precision
from spiketheory.errors import PrecisionError
from spiketheory.numerics.algebraic.numbers import Algebraic, by_powers_of, resultant, roots_of

GEOMETRY_BITS = 320
"""The precision of the discs' centres."""

CLOSEST = 2.0**-200
"""A point that is not singular must be this far from one, relative to the largest."""

MOST_BITS = 2048
"""The most that is asked of a Taylor series. Newton's steps have no such limit."""

REACH = 0.4
"""A series is summed only within this fraction of its radius."""


@contextmanager
def series_terms(count: int) -> Iterator[None]:
    """Set the length of FLINT's power series, which is global like its precision."""
    with precision(ctx.prec):
        before, ctx.cap = ctx.cap, count
        try:
            yield
        finally:
            ctx.cap = before


def horner(coefficients: list[Any], y: Any) -> Any:
    """The polynomial at y, in any arithmetic."""
    return reduce(lambda total, coefficient: total * y + coefficient, coefficients[::-1])


def derivative(coefficients: list[Any]) -> list[Any]:
    """The coefficients of the derivative."""
    return [k * coefficient for k, coefficient in enumerate(coefficients)][1:]


class Branch:
    """A root y of an irreducible `polynomial` in (z, y). A subclass says which, in `rough`."""

    def __init__(self, polynomial: Any):
        self.polynomial, self.rows = polynomial, by_powers_of(1, polynomial)
        self._discs: dict[Any, Disc] = {}
        self._made: list[Disc] = []
        self._places = np.empty((2, 0), complex)

    def rough(self, centre: Ball) -> tuple[Callable[[int], Ball], "Disc | None"]:
        """Encloses the value at an exact point to a number of bits; and the disc that this came from."""
        raise NotImplementedError

    @cached_property
    def poles(self) -> list[Algebraic]:
        """Where some root is infinite."""
        return roots_of(self.rows[-1])

    @cached_property
    def singular(self) -> list[Algebraic]:
        """Where some root is infinite, or two meet."""
        meeting = resultant(1, self.polynomial, self.polynomial.derivative(1))
        return list(dict.fromkeys([*self.poles, *roots_of(meeting)]))

    @cached_property
    def _obstacles(self) -> list[Ball]:
        with precision(GEOMETRY_BITS):
            return [point.ball() for point in self.singular]

    @cached_property
    def extent(self) -> Ball:
        """A bound on the modulus of every singular point."""
        largest = max(point.abs_upper() for point in self._obstacles)
        return largest if largest > 0 else arb(1)

    def clearance(self, z: Ball, ignored: Algebraic | None = None) -> Ball:
        """A lower bound on the distance to a singular point."""
        with precision(GEOMETRY_BITS):
            pairs = zip(self.singular, self._obstacles, strict=True)
            return min(((z - ball).abs_lower() for s, ball in pairs if s is not ignored), default=self.extent)

    def around(self, centre: Ball, radius: Ball, rows: list[Any] | None = None) -> list[Any]:
        """The coefficients as polynomials in (z − centre)/radius."""
        return [acb_poly(row)(acb_poly([centre, radius])) for row in rows or self.rows]

    def bound(self, centre: Ball, radius: Ball) -> Ball:
        """Fujiwara's bound on every root, for z on a circle that misses the poles."""
        with precision(GEOMETRY_BITS):
            gaps = [(abs(centre - pole.ball()) - radius).abs_lower() for pole in self.poles]
            leading = abs(arb(self.rows[-1].leading_coefficient()))
            for gap, count in zip(gaps, self._pole_orders, strict=True):
                leading *= gap**count
            sizes = [sum(map(abs, row.coeffs()), arb(0)) for row in self.around(centre, radius)[-2::-1]]
            return max((2 * (size / leading).upper().root(k)).upper() for k, size in enumerate(sizes, 1))

    @cached_property
    def _pole_orders(self) -> list[int]:
        return [count for factor, count in self.rows[-1].factor()[1] for _ in range(factor.degree())]

    def sharpened(self, z: Ball, y: Ball) -> Ball:
        """Interval Newton steps on a ball that holds the root. NaN if it is too wide to hold that alone."""
        polynomial = acb_poly([acb_poly(row)(z) for row in self.rows])
        slope, real = polynomial.derivative(), z.imag.is_zero() and y.imag.contains(0)
        rate = slope(y.union(y.conjugate()) if real else y)
        if not 8 * rate.rad() < rate.abs_lower():
            return acb(arb.nan())
        y = acb(y.real) if real else y  # the only root in a box that is its own mirror image
        for _ in range(ctx.prec.bit_length() + 8):
            better = y.mid() - polynomial(y.mid()) / slope(y)
            if not 2 * better.rad() < y.rad():
                break
            y = better
        return y

    def disc(self, centre: Ball) -> "Disc":
        """The disc around an exact point that is not singular."""
        key = (centre.real.man_exp(), centre.imag.man_exp())
        with precision(GEOMETRY_BITS):
            if key not in self._discs:
                disc = self._discs[key] = Disc(self, centre)
                self._made.append(disc)
                self._places = np.column_stack([self._places, [disc.point, disc.size]])
            return self._discs[key]

    def covering(self, z: Ball) -> "Disc | None":
        """A disc that exists already, and reaches z."""
        if not self._made:
            return None
        with np.errstate(all="ignore"):
            nearest = np.argmin(abs(complex(z) - self._places[0]) / self._places[1].real)
        return next((disc for disc in (self._made[nearest], self._made[-1]) if disc.reaches(z)), None)

    def locate(self, z: Ball) -> "Disc | None":
        """A disc that reaches z, unless z is too close to a singular point."""
        with precision(GEOMETRY_BITS):
            if not z.is_finite() or not self.clearance(z) > max(CLOSEST * self.extent, 8 * z.rad()):
                return None
            return self.covering(z) or self.disc((+z).mid())

    def value(self, z: Ball) -> Ball:
        """A ball around y(z), or NaN."""
        disc, bits = self.locate(z), 24
        while disc and bits <= min(ctx.prec, MOST_BITS):
            if (y := self.sharpened(z, disc.value_at(z, bits))).is_finite():
                return y
            bits *= 2
        return acb(arb.nan())

    def slope(self, z: Ball) -> Ball:
        """A ball around y′(z), or NaN."""
        y, rows = self.value(z), [acb_poly(row) for row in self.rows]
        return -horner([row.derivative()(z) for row in rows], y) / horner(derivative([r(z) for r in rows]), y)

    def floats(self, z: Any, series: "Series", wanted: Any = True) -> Any:
        """A `series` of each disc, summed at the `wanted` points. It is NaN wherever it might lose digits."""
        with np.errstate(all="ignore"):
            distance = reduce(np.minimum, (abs(z - complex(point)) for point in self._obstacles))
            usable = (distance > 1e-13 * abs(z)) & (distance > 1e-30 * float(self.extent)) & (abs(z) < 1e100)
            usable &= wanted
            result = np.full(z.shape, np.nan, complex)
            if not usable.any():
                return result
            points, step = z[usable], np.exp2(np.floor(np.log2(distance[usable] / 3)))
            centres, first, cell = np.unique(np.round(points / step) * step, True, True)
            for index in np.argsort(-step[first]):  # large discs first: the small ones start from them
                self.disc(acb(complex(centres[index])))
            discs = [self.disc(acb(complex(centre))) for centre in centres]
            tables, errors = zip(*(disc.table(series) for disc in discs), strict=True)
            columns = np.zeros(
                (max(map(len, tables)), len(discs)), np.result_type(*{t.dtype for t in tables})
            )
            for index, table in enumerate(tables):
                columns[: len(table), index] = table
            offset = (points - centres[cell]) / np.array([disc.size for disc in discs])[cell]
            total = columns[-1][cell] + 0 * offset
            for column in columns[-2::-1]:
                total *= offset
                total += column[cell]
            rest = (abs(columns[1:]) * REACH ** np.arange(len(columns) - 1)[:, None]).sum(0)
            size = abs(columns[0])[cell] + rest[cell] * abs(offset) + np.array(errors)[cell] * 2.0**54
            result[usable] = np.where((size < 16 * abs(total)) & (abs(offset) <= REACH), total, np.nan)
            return result


Series = Callable[["Disc", int], tuple[list[Ball], Ball]]
"""Maps a disc and bits to coefficients in (z − centre)/radius, and the remainder within its reach."""


class Disc:
    """The branch near an exact centre."""

    def __init__(self, branch: Branch, centre: Ball):
        self.branch, self.centre = branch, centre
        rough, self.parent = branch.rough(centre)
        with precision(24):
            self.radius = (branch.clearance(centre) * 7 / 8).mid()
        self.point, self.size = complex(centre), float(self.radius) or math.ulp(0)
        self.bound = branch.bound(centre, self.radius)
        self._bits: int = self.parent._bits if self.parent else 24
        while True:
            with precision(4 * self._bits + GEOMETRY_BITS):
                self.value = branch.sharpened(centre, rough(self._bits))
            if self.value.is_finite():
                break
            if (bits := 2 * self._bits) > MOST_BITS:
                raise PrecisionError(f"the branches cannot be told apart near {self.point}")
            self._bits = bits
        self._taylor: tuple[int, list[Ball]] = (0, [])
        self._tables: dict[Series, tuple[Any, float]] = {}

    def reaches(self, z: Ball) -> bool:
        """Whether its series may be summed at z."""
        return bool(abs(z - self.centre) < REACH * self.radius)

    def taylor(self, bits: int) -> tuple[list[Ball], Ball]:
        """The `Series` of y."""
        with precision(53):
            scale = self.bound if self.value.contains(0) else self.value.abs_lower()
            count = 2 + int(float((self.bound / scale).log() + bits * math.log(2)) / -math.log(REACH))
            tolerance, remainder = scale * arb(2) ** -bits, self.bound * arb(REACH) ** count / (1 - REACH)
        working = 2 * self._bits + bits + 32
        while self._taylor[0] < bits:
            with precision(working):
                found = self._newton(count)
                if horner([c.rad() for c in found], arb(REACH)) < tolerance:
                    self._taylor = (bits, found)
            if (working := 2 * working) > 32 * MOST_BITS:
                raise PrecisionError(f"the series near {self.point} does not settle")
        return self._taylor[1][:count], remainder

    def _newton(self, count: int) -> list[Ball]:
        """Taylor coefficients by Newton's method on series, which doubles their number at each step."""
        rows = [row.coeffs() for row in self.branch.around(self.centre, self.radius)]
        known = [self.branch.sharpened(self.centre, self.value)]
        while (have := len(known)) < count:
            with series_terms(want := min(2 * have, count)):
                y, series = acb_series(known), [acb_series(row) for row in rows]
                excess = acb_series(horner(series, y).coeffs()[have:], prec=want - have)
                slope = horner(derivative(series), acb_series(known, prec=want - have))
                if not slope.coeffs() or slope[0].contains(0) or not slope[0].is_finite():
                    return [acb(arb.nan())]
                step = excess / slope
                known += [-step[k] for k in range(want - have)]
        return known

    def differentiated(self, bits: int) -> tuple[list[Ball], Ball]:
        """The `Series` of y′."""
        coefficients, remainder = self.taylor(bits)
        return [c / self.radius for c in derivative(coefficients)], 5 * len(
            coefficients
        ) * remainder / self.radius

    def sum_at(self, z: Ball, series: Series, bits: int) -> Ball:
        """A series at a point within reach."""
        with precision(bits + GEOMETRY_BITS):
            coefficients, remainder = series(self, bits)
            error = arb(0, remainder.abs_upper())
            return acb_poly(coefficients)((z - self.centre) / self.radius) + acb(error, error)

    def value_at(self, z: Ball, bits: int) -> Ball:
        """y at a point within reach."""
        return self.sum_at(z, Disc.taylor, bits)

    def table(self, series: Series) -> tuple[Any, float]:
        """A series in float64, and a bound on its error apart from that rounding."""
        for bits in () if series in self._tables else (64, 128, 256):
            with precision(bits + 64):
                coefficients, remainder = series(self, bits)
                error = float(remainder + horner([c.rad() for c in coefficients], arb(REACH)))
            table = np.array([complex(c) for c in coefficients])
            self._tables[series] = (table if table.imag.any() else table.real, error)
            if error < 2.0**-56 * max(abs(table[0]), abs(table[1]) / 64):
                break
        return self._tables[series]
