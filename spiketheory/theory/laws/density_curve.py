"""A law that is known only by its density. Everything is a numerical integral, with an estimated error."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, Self

import sympy as sp
from flint import arb, ctx

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.time_limit import within
from spiketheory.errors import InputError
from spiketheory.formulas.exact import is_zero
from spiketheory.numerics.density_integrals import MOST_BITS, Density
from spiketheory.numerics.object_functions import OwnFunction, own_function, special
from spiketheory.numerics.roots import zero_above
from spiketheory.theory.laws.base_spectrum import PlaneCurve, Step
from spiketheory.theory.symbols import n, strength, u, x, z

BISECTIONS = 12
"""The sign of a density is proved by ball arithmetic, or else tried on so many halvings of each interval."""

_estimate = partial(special, certified=False)


class DensityCurve(PlaneCurve):
    """The law whose density is proportional to `density` on some intervals."""

    def __init__(self, density: sp.Expr, intervals: Sequence[tuple[sp.Expr, sp.Expr]]):
        self.density, self.intervals = density, intervals
        self._integrals = Density(density, x, intervals)
        with balls.precision(128):
            for low, high in intervals:
                self._check_sign(balls.constant(low), balls.constant(high), BISECTIONS)
            if not (mass := self._mass()).is_finite():
                raise InputError(
                    "the density's integral does not converge: it must be smooth inside each interval of the "
                    "support, and grow no faster than distance^(−3/4) at the ends. Split the support at any "
                    "kink or narrow peak"
                )
        if not mass > 0:
            raise InputError("the density is zero")
        with balls.precision(128):
            if (place := self._integrals.resolve(1000 * mass)) is not None:
                raise InputError(
                    f"the density has a kink or too narrow a peak near {float(place):.4g}: "
                    "split the support there"
                )

    def arguments(self) -> tuple[Any, ...]:
        return self.density, self.intervals

    def _check_sign(self, low: Any, high: Any, halvings: int) -> None:
        value = self._integrals.at(middle := ((low + high) / 2).mid())
        if value.real < 0 or not value.imag.contains(0):
            raise InputError(
                f"the density is {'negative' if value.real < 0 else 'not real'} at {float(middle):.6g}"
            )
        whole = self._integrals.at(low.union(high))
        if halvings and not (whole.imag.is_zero() and whole.real >= 0):
            self._check_sign(low, middle, halvings - 1)
            self._check_sign(middle, high, halvings - 1)

    def _mass(self) -> Any:
        return self._integrals.integral(lambda _: 1).real

    def affine(self, scale: sp.Expr, shift: sp.Expr) -> Self:
        if scale.free_symbols or shift.free_symbols:
            raise InputError("a law that is not algebraic is shifted and scaled only by numbers")
        order = 1 if scale > 0 else -1
        moved = [
            (scale * ends[::order][0] + shift, scale * ends[::order][1] + shift) for ends in self.intervals
        ]
        return type(self)(self.density.xreplace({x: (x - shift) / scale}), moved[::order])

    @cached_property
    def steps(self) -> list[Step]:
        gaps = [
            (left[1] + right[0]) / 2 for left, right in zip(self.intervals, self.intervals[1:], strict=False)
        ]
        masses = [sp.S.Zero, *map(self.mass_below, gaps), sp.S.One]
        return [Step(*ends, *masses[k : k + 2]) for k, ends in enumerate(self.intervals)]

    @cached_property
    def _vanishes_at(self) -> dict[sp.Expr, bool]:
        """Whether the density tends to 0 at each end, from within the support."""
        found: dict[sp.Expr, bool] = {}
        for ends in self.intervals:
            for end, side in zip(ends, "+-", strict=True):
                limit = within(20, sp.limit, self.density, x, end, side)
                found[end] = found.get(end, True) and bool(limit.is_finite) and is_zero(limit)
        return found

    @cached_property
    def finite(self) -> list[sp.Basic]:
        return [sp.Ne(z, end) for end, vanishes in self._vanishes_at.items() if not vanishes]

    @cached_property
    def pdf(self) -> sp.Expr:
        density = self.density / self._total()()
        return sp.Piecewise(*((density, (x > low) & (x < high)) for low, high in self.intervals), (0, True))

    @own_function
    def _total(self) -> type[OwnFunction]:
        return _estimate("mass", self._mass)

    @property
    def has_density(self) -> list[sp.Basic]:
        """The density is undefined where two intervals meet."""
        return [sp.Ne(x, low) for low, _ in self.intervals if any(low == high for _, high in self.intervals)]

    def mass_below(self, point: sp.Expr) -> sp.Expr:
        return self._distribution()(point)

    @own_function
    def _distribution(self) -> type[OwnFunction]:
        return _estimate("mass_below", lambda point: self._integrals.below(point.real).real / self._mass())

    @cached_property
    def moment(self) -> sp.Expr:
        return self._moment()(n)

    @own_function
    def _moment(self) -> type[OwnFunction]:
        def enclose(order: Any) -> Any:
            whole = order.unique_fmpz()
            return (
                arb.nan()
                if whole is None
                else self._integrals.integral(lambda y: y**whole).real / self._mass()
            )

        def exactly(order: sp.Expr) -> sp.Expr | None:
            """The total mass is 1, and an even density has odd moments of exactly 0."""
            mirrored = [(-high, -low) for low, high in self.intervals[::-1]]
            even = mirrored == list(self.intervals) and self.density.xreplace({x: -x}) == self.density
            return sp.S.One if order == 0 else sp.S.Zero if even and order.is_odd else None

        return _estimate("moment", enclose, exactly=exactly)

    def _g(self, point: Any) -> Any:
        return self._integrals.cauchy(point) / self._mass()

    def cauchy(self, point: sp.Expr) -> sp.Expr:
        return self._cauchy()(point)

    @own_function
    def _cauchy(self) -> type[OwnFunction]:
        def at_end(end: sp.Expr) -> sp.Expr | None:
            return self._cauchy_at_edge(end)() if self._vanishes_at.get(end) else None

        return _estimate("cauchy", self._g, exactly=at_end)

    @own_function
    def _cauchy_at_edge(self, end: sp.Expr) -> type[OwnFunction]:
        return _estimate("cauchy_at_edge", lambda: self._integrals.cauchy_at_end(end).real / self._mass())

    def inverse(self, function: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        top = self.intervals[-1][1]
        least = (
            self.at(function, top) if self._vanishes_at[top] else sp.limit(function.subs(z, top), u, sp.oo)
        )
        return least, self._outlier(function, least)(strength)

    @own_function
    def _outlier(self, function: sp.Expr, least: sp.Expr) -> type[OwnFunction]:
        top, rate = self.intervals[-1][1], sp.Dummy()
        function_at = balls.program(function, (z, u))
        slope_at = balls.program(function.diff(z) + function.diff(u) * rate, (z, u, rate))

        def slope(point: Any) -> Any:
            steepness = self._integrals.integral(lambda y: -1 / (point - y) ** 2) / self._mass()
            return slope_at(point, self._g(point), steepness).real

        def outlier(theta: Any) -> Any:
            def excess(point: Any) -> Any:
                return (function_at(point, self._g(point)) - theta).real

            edge, width = balls.constant(top), balls.constant(top - self.intervals[0][0])
            if not theta.real > balls.constant(least):
                return arb.nan()
            return zero_above(excess, slope, edge, width, width * arb(2) ** -(ctx.prec // 2))

        derivative = _estimate("outlier_derivative", _limited(lambda theta: 1 / slope(outlier(theta))))
        return _estimate("outlier", _limited(outlier), slope=derivative)


def _limited(enclose: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """`enclose` at no more precision than the integrals reach, with its last result remembered."""
    last: dict[str, Any] = {}

    def remembered(argument: Any) -> Any:
        with balls.precision(min(ctx.prec, 2 * MOST_BITS)):
            if (key := f"{ctx.prec} {(+argument).repr()}") not in last:
                last.clear()
                last[key] = enclose(+argument)
            return last[key]

    return remembered
