"""Numbers of the generated code that carry a bound on their own rounding error.

The error is at most ``relative * |value| + absolute``. `relative` is counted while the code is generated.
`absolute` costs run time, and arises only where the terms of a sum can cancel. The bounds are of first
order, and each step that is not linear adds a guard that its argument's error is small enough for that.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import and_

from spiketheory.formulas.evaluate.floats.bounds import ErrorBound, extremes, is_narrow
from spiketheory.formulas.evaluate.floats.intervals import image
from spiketheory.formulas.evaluate.floats.listing import Variable

TOLERANCE = 9.8e-14
"""The largest relative error that the generated code accepts."""

LINEAR = 2.0**-30
"""An error below this share of a function's scale passes through it to first order."""

MILD = 6
"""An absolute error that is nowhere above so many roundings of the value is counted as a relative one."""


@dataclass(frozen=True, slots=True)
class Rounded:
    """A computed value and its error, which holds where `sound` does."""

    value: Variable
    sound: Variable
    side: Variable
    """Where the imaginary part surely has its true sign, or is truly zero. Branch cuts need that."""
    relative: float = 0.0
    absolute: ErrorBound = ErrorBound()
    origin: tuple[ErrorBound, Variable] | None = None
    """An earlier bound and value in the same ratio as `absolute` and `value`, and cheaper to compare."""
    verdict: Variable | None = None
    """`accurate`, where the pieces of a choice have already decided it."""

    @staticmethod
    def given(value: Variable, relative: float = 0.0) -> "Rounded":
        """An argument or a constant."""
        true = value.listing.truth(True)
        return Rounded(value, true, true, relative)

    @property
    def eps(self) -> float:
        return self.value.listing.eps

    @property
    def error(self) -> ErrorBound:
        """The whole error."""
        return ErrorBound(self.relative) * self.value + self.absolute

    @property
    def _ratio(self) -> tuple[ErrorBound, Variable]:
        """The absolute error over the value, as the pair that is cheapest to compare."""
        return self.origin or (self.absolute, self.value)

    def within(self, share: float) -> Variable:
        """Where the relative error is surely at most `share`."""
        if not self.relative < share:
            return self.value.listing.truth(False)
        bound, of = self._ratio
        return self.sound & bound.within(share - self.relative, of) if bound else self.sound

    def accurate(self) -> Variable:
        """Where the value is finite and within the tolerance."""
        return self.verdict or self.within(TOLERANCE) & self._finite()

    def _finite(self) -> Variable:
        return (
            self.value.listing.truth(True) if self.value.defined else abs(self.value).compare("<", math.inf)
        )

    def __neg__(self) -> "Rounded":
        return replace(self, value=-self.value, verdict=None)

    def __add__(self, other: "Rounded") -> "Rounded":
        return self._sum(other, self.value + other.value, self.value.sign * other.value.sign > 0)

    def __sub__(self, other: "Rounded") -> "Rounded":
        return self._sum(other, self.value - other.value, self.value.sign * other.value.sign < 0)

    def _sum(self, other: "Rounded", value: Variable, same_sign: bool) -> "Rounded":
        relative, absolute = max(self.relative, other.relative), self.absolute + other.absolute
        if not same_sign:  # one term is at most the sum and the other term together, so one size is enough
            kept, dropped = sorted((self, other), key=Rounded._cost_of_size)
            relative = dropped.relative
            absolute += ErrorBound(kept.relative + dropped.relative) * kept.value
        side = self._side_with(other)
        return _result(value, self.sound & other.sound, side, relative + self.eps, absolute)

    def _cost_of_size(self) -> tuple[bool, bool, float]:
        least, most = extremes(self.value)
        return not is_narrow(least, most, 1.0), self.value.sign <= 0, most

    def __mul__(self, other: "Rounded") -> "Rounded":
        absolute = self.absolute * other.value + other.absolute * self.value
        if self.absolute and other.absolute:  # both factors may have been rounded to zero
            absolute += self.absolute * other.absolute.value(self.value)
        both_complex = not (self.value.interval or other.value.interval)
        roundings = 0 if self._is_power_of_two() or other._is_power_of_two() else 3 if both_complex else 1
        return self._product(other, self.value * other.value, other.sound, roundings, absolute)

    def __truediv__(self, other: "Rounded") -> "Rounded":
        value = self.value / other.value
        absolute = (self.absolute + other.absolute * value) / other.value
        roundings = 6 if not other.value.interval else 1 if self.value.interval else 2
        return self._product(other, value, other.within(LINEAR), roundings, absolute)

    def _product(
        self, other: "Rounded", value: Variable, sound: Variable, roundings: int, absolute: ErrorBound
    ) -> "Rounded":
        origins = [x._ratio for x in (self, other) if x.absolute]
        origin = origins[0] if len(origins) == 1 else None
        if len(origins) == 2 and origins[0][1] is origins[1][1]:
            origin = origins[0][0] + origins[1][0], origins[0][1]
        side = self._side_with(other)
        if self is other and not (self.relative or self.absolute):
            side = self.side
        for factor in (self, other):
            if factor.value.interval and not value.interval:
                side &= factor.within(0.5)
        relative = self.relative + other.relative + roundings * self.eps
        return _result(value, self.sound & sound, side, relative, absolute, origin)

    def _side_with(self, other: "Rounded") -> Variable:
        """Two imaginary parts can cancel, unless both are zero."""
        side = self.side & other.side
        if self.value.interval or other.value.interval:
            return side
        return side & self.value.imag.compare("==", 0.0) & other.value.imag.compare("==", 0.0)

    def _is_power_of_two(self) -> bool:
        least, most = extremes(self.value)
        return least == most and math.frexp(most)[0] == 0.5

    def part(self, name: str) -> "Rounded":
        """The "real" or "imag" part."""
        sound = self.sound & self._finite()
        return _result(getattr(self.value, name), sound, sound, 0.0, self.error)

    def __abs__(self) -> "Rounded":
        relative = self.relative + (0 if self.value.interval else 4 * self.eps)
        return _result(abs(self.value), self.sound, self.sound, relative, self.absolute, self.origin)

    def signum(self) -> "Rounded":
        """The sign of a real number, which is sound where rounding cannot have changed it."""
        sound = self.within(0.5) & self.value.imag.compare("==", 0.0)
        return _result(self.value.listing.call("sign", self.value), sound, sound, 0.0, ErrorBound())

    def compare(self, relation: str, other: "Rounded") -> "Rounded":
        """A truth value, which is sound where rounding cannot have changed it."""
        is_zero = not other.value.operands and extremes(other.value)[1] == 0
        gap = self if is_zero else self - other
        if gap.value.interval:
            truth = self.value.compare(relation, other.value)
        else:
            truth = (abs(gap.value) if relation in ("==", "!=") else gap.value).compare(relation, 0.0)
        if not truth.operands:
            return Rounded.given(truth)
        exists = truth.listing.truth(True) if gap.value.defined else abs(gap.value).compare(">=", 0.0)
        return replace(Rounded.given(truth), sound=gap.within(0.5) & exists)

    def __and__(self, other: "Rounded") -> "Rounded":
        return self._logical(other, self.value & other.value)

    def __or__(self, other: "Rounded") -> "Rounded":
        return self._logical(other, self.value | other.value)

    def _logical(self, other: "Rounded", truth: Variable) -> "Rounded":
        return Rounded(truth, self.sound & other.sound, self.side) if truth.operands else Rounded.given(truth)

    def choose(self, yes: "Rounded", no: "Rounded") -> "Rounded":
        """`yes` where this truth value holds, and `no` elsewhere."""
        truth = self.value
        if not truth.operands:
            return yes if truth.literal else no
        absolute = ErrorBound()
        if yes.absolute or no.absolute:
            absolute = ErrorBound(1.0, truth.choose(yes.absolute.value(truth), no.absolute.value(truth)))
        return Rounded(
            truth.choose(yes.value, no.value),
            self.sound & truth.choose(yes.sound, no.sound),
            truth.choose(yes.side, no.side),
            max(yes.relative, no.relative),
            absolute,
            verdict=self.sound & truth.choose(yes.accurate(), no.accurate()),
        )

    def extreme(self, name: str, other: "Rounded") -> "Rounded":
        """The "Max" or "Min". Where a constant `other` surely wins, the error of this one is gone."""
        value = self.value.listing.call(name, self.value, other.value)
        absolute, origin = self.absolute + other.absolute, None
        if self.absolute and not other.value.operands:
            behind = value - self.value if name == "Max" else self.value - value
            near = behind.compare("<=", (self.error + other.error).scaled(2).value(value))
            absolute = ErrorBound(absolute.scale, (absolute.size or value.listing.number(1.0)) * near)
            origin = None if extremes(other.value)[1] else self._ratio
        sound = self.sound & other.sound
        return _result(value, sound, sound, max(self.relative, other.relative), absolute, origin)

    def call(self, name: str, *others: Variable, principal: bool) -> tuple[Variable, Variable]:
        """A function's value, and where its branch is surely right. It may be complex if `principal`."""
        listing, (x, *rest) = self.value.listing, (v.interval for v in (self.value, *others))
        if not principal or (x and all(rest) and image(name, x, *filter(None, rest)).defined):
            return listing.call(name, self.value, *others), self.sound
        value = listing.call(f"complex_{name}", self.value, *others, real=False)
        along, across = self.value.real, self.value.imag
        if name in ("sqrt", "power", "log"):
            clear = self.side | along.compare(">=", 0.0) | self.error.within(0.5, across)
        elif name in ("asin", "acos", "atanh", "atan", "asinh"):  # on their cuts, libraries disagree
            along, across = (across, along) if name in ("atan", "asinh") else (along, across)
            clear = abs(along).compare("<", 0.999) | self.error.scaled(2).value(along).compare(
                "<", abs(across)
            )
        else:
            clear = self.sound
        return value, self.sound & clear

    def root(self, principal: bool) -> "Rounded":
        """The square root."""
        value, sound = self.call("sqrt", principal=principal)
        absolute = self.absolute.scaled(0.5) / _nonzero(value)
        return self.raised(value, sound, 0.5, (1 if value.interval else 4) * self.eps, absolute)

    def raised(
        self, value: Variable, sound: Variable, power: float, own: float, absolute: ErrorBound | None = None
    ) -> "Rounded":
        """A `value` that is this one to a fixed power, with a rounding error of its `own`."""
        if absolute is None:
            absolute = self.absolute.scaled(abs(power)) / _nonzero(self.value) * value
        bound, of = self._ratio
        sound &= self.within(LINEAR)
        side = sound if abs(power) < 1 else value.listing.truth(False)
        relative = abs(power) * self.relative + own
        return _result(value, sound, side, relative, absolute, (bound.scaled(abs(power)), of))


def _nonzero(divisor: Variable) -> Variable:
    """A divisor for an error, kept off zero. Only an exact zero passes the guards, and its error stays 0."""
    return divisor if extremes(divisor)[0] else abs(divisor) + 1e-300


def through(value: Variable, sound: Variable, relative: float, errors: Iterable[ErrorBound]) -> Rounded:
    """A function's value, with its own rounding and the errors that its arguments pass on."""
    side = value.listing.truth(value.interval is not None)
    return _result(value, sound, side, relative, sum(errors, ErrorBound()))


def all_of(truths: Sequence[Variable]) -> Variable:
    """Where all of them hold."""
    return reduce(and_, truths)


def _result(
    value: Variable,
    sound: Variable,
    side: Variable,
    relative: float,
    absolute: ErrorBound,
    origin: tuple[ErrorBound, Variable] | None = None,
) -> Rounded:
    if value.interval:
        side = value.listing.truth(True)
    if absolute:
        bound, of = origin or (absolute, value)
        least = extremes(of)[0]
        if not (least and bound.most <= MILD * value.listing.eps * least):
            return Rounded(value, sound, side, relative, absolute, origin)
        relative += bound.most / least
    return Rounded(value, sound, side, relative)
