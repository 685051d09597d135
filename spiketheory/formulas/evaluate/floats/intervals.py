"""Intervals of floats, wide enough to hold a value both exactly and as any of our arithmetics rounds it."""

import math
from dataclasses import dataclass
from math import inf

_SLACK = 2.0**-48
TINY, HUGE = 1e-290, 1e290

_MONOTONE = {
    **dict.fromkeys(("exp", "expm1", "atan", "sinh", "tanh", "asinh", "erf", "erfc"), (-25.0, 25.0)),
    **dict.fromkeys(("asin", "acos", "atanh"), (-1.0, 1.0)),
    "sqrt": (0.0, inf),
    "log": (0.0, inf),
    "log1p": (-1.0, inf),
    "cos": (0.0, 3.14),
    "sin": (-1.57, 1.57),
}
"""Where each function is monotone, and neither overflows nor underflows."""

_NONNEGATIVE = ("sqrt", "exp", "acos", "erfc", "cosh")
_BOUNDED = {"sin": 1.0, "cos": 1.0, "tanh": 1.0, "erf": 1.0, "erfc": 2.0, "atan": 2.0, "atan2": 4.0}


@dataclass(frozen=True, slots=True)
class Interval:
    """A real value lies between the ends, if it exists. It surely exists when `defined`."""

    low: float = -inf
    high: float = inf
    defined: bool = True

    @staticmethod
    def around(*values: float, defined: bool = True) -> "Interval":
        """The hull of values that were rounded. Their signs are kept, and a zero is taken as exact."""
        return Interval(_down(min(values)), -_down(-max(values)), defined)

    @property
    def least(self) -> float:
        """The smallest absolute value."""
        return max(self.low, -self.high, 0.0)

    @property
    def most(self) -> float:
        """The largest absolute value."""
        return max(-self.low, self.high)

    @property
    def sign(self) -> int:
        """1 if no value is negative, −1 if none is positive, and otherwise 0."""
        return 1 if self.low >= 0 else -1 if self.high <= 0 else 0

    def __or__(self, other: "Interval") -> "Interval":
        return Interval(min(self.low, other.low), max(self.high, other.high), self.defined and other.defined)

    def __neg__(self) -> "Interval":
        return Interval(-self.high, -self.low, self.defined)

    def __abs__(self) -> "Interval":
        return Interval(self.least, self.most, self.defined)

    def __add__(self, other: "Interval") -> "Interval":
        defined = self.defined and other.defined
        return Interval.around(self.low + other.low, self.high + other.high, defined=defined)

    def __sub__(self, other: "Interval") -> "Interval":
        return self + -other

    def __mul__(self, other: "Interval") -> "Interval":
        corners = [_times(x, y) for x in (self.low, self.high) for y in (other.low, other.high)]
        return Interval.around(*corners, defined=self.defined and other.defined)

    def __truediv__(self, other: "Interval") -> "Interval":
        if not (other.sign and other.most):
            return Interval(defined=False)
        ends = (other.sign / size if size else other.sign * inf for size in (other.least, other.most))
        return self * Interval.around(*ends, defined=other.defined and other.least > 0)


def image(function: str, *arguments: Interval) -> Interval:
    """An interval for the real function of that name."""
    defined = all(argument.defined for argument in arguments)
    if function in ("Max", "Min"):
        pick = max if function == "Max" else min
        return Interval(pick(a.low for a in arguments), pick(a.high for a in arguments), defined)
    first = arguments[0]
    low, high = _MONOTONE.get(function, (inf, -inf))
    if function == "power" and first.low > 0:
        return image("exp", arguments[1] * image("log", first))
    if low <= first.low and first.high <= high:
        try:
            ends = [getattr(math, function)(end) for end in (first.low, first.high)]
            return Interval.around(*ends, defined=defined)
        except ValueError:
            pass  # an end is a pole
    most = _BOUNDED.get(function, inf)
    return Interval(0.0 if function in _NONNEGATIVE else -most, most, defined and most < inf)


def _times(x: float, y: float) -> float:
    """The product. One that underflows keeps its sign, and an infinite end times zero is zero."""
    return (x * y or math.copysign(TINY / 2, x * y)) if x and y else 0.0


def _down(end: float) -> float:
    if abs(end) < TINY:
        return 0.0 if end >= 0 else -TINY
    return HUGE if end > HUGE else end - abs(end) * _SLACK
