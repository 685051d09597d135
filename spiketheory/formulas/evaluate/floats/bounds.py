"""Bounds on absolute errors, which spend as few operations of the generated code as they can."""

import math
from dataclasses import dataclass

from spiketheory.formulas.evaluate.floats.listing import Variable


@dataclass(frozen=True, slots=True)
class ErrorBound:
    """``scale * size``, or `scale` alone. Factors known in advance join `scale`, and cost no run time."""

    scale: float = 0.0
    size: Variable | None = None

    def __bool__(self) -> bool:
        return self.scale != 0

    @property
    def most(self) -> float:
        """The largest value that it can have."""
        return self.scale * (1.0 if self.size is None else extremes(self.size)[1])

    def scaled(self, factor: float) -> "ErrorBound":
        return ErrorBound(self.scale * factor, self.size) if self and factor else ErrorBound()

    def __mul__(self, factor: Variable) -> "ErrorBound":
        """Times the absolute value of `factor`."""
        least, most = extremes(factor)
        if not self or is_narrow(least, most, self.scale):
            return self.scaled(most)
        return ErrorBound(self.scale, abs(factor) if self.size is None else self.size * abs(factor))

    def __truediv__(self, divisor: Variable) -> "ErrorBound":
        least, most = extremes(divisor)
        if not self or is_narrow(least, most, self.scale):
            return self and self.scaled(1 / least)
        return ErrorBound(self.scale, (self.size or divisor.listing.number(1.0)) / abs(divisor))

    def __add__(self, other: "ErrorBound") -> "ErrorBound":
        if not (self and other):
            return self or other
        if self.size is other.size:
            return ErrorBound(self.scale + other.scale, self.size)
        if self.size is None:
            return other + self
        ratio = other.scale / self.scale
        if other.size is None:
            return ErrorBound(self.scale, self.size + ratio)
        if 2 / 3 < ratio < 3 / 2:
            return ErrorBound(max(self.scale, other.scale), self.size + other.size)
        return ErrorBound(self.scale, self.size + other.size * ratio)

    def value(self, beside: Variable) -> Variable:
        """As a variable of the same listing as `beside`."""
        return beside.listing.number(self.scale) if self.size is None else self.size * self.scale

    def within(self, share: float, of: Variable) -> Variable:
        """Whether it is at most that share of the absolute value of `of`."""
        return self.scaled(1 / share).value(of).compare("<=", abs(of))


def extremes(value: Variable) -> tuple[float, float]:
    """The least and the greatest absolute value."""
    return (value.interval.least, value.interval.most) if value.interval else (0.0, math.inf)


def is_narrow(least: float, most: float, scale: float) -> bool:
    """Whether a factor may be replaced by its extreme, with little loss and no overflow."""
    return 1e-50 < most <= 1.5 * least < 1e50 and 1e-100 < scale < 1e100
