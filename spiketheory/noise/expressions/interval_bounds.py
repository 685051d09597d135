"""Proved bounds on a wide interval, or on a whole tail. Balls lose the sign of 1 + x⁶ on [1, 2]."""

from fractions import Fraction
from functools import reduce
from typing import Any

from flint import arb, fmpq

from spiketheory.arithmetic.balls import constant
from spiketheory.arithmetic.rationals import as_flint
from spiketheory.noise.expressions.scaled_functions import Scaled

Power = int | Fraction

STEEPEST = 10**6
"""An exponential is bounded by a power of t, down to this one."""

_ZERO, _ONE, _NAN, _INFINITY = arb(0), arb(1), arb.nan(), arb.pos_inf()


class Range:
    """The statement that f(t) lies in [low, high] · t**power for all t ≥ 1. NaN ends say nothing.

    An interval has power 0, and the tail x ≥ T is ``Range(T, T, 1)``. The ends are themselves balls.
    """

    __slots__ = ("high", "low", "power")

    def __init__(self, low: Any, high: Any, power: Power = 0):
        self.low, self.high, self.power = low, high, power

    def abs_upper(self) -> Any:
        """A bound on the factor before the power."""
        return abs(self.low).max(abs(self.high)).upper()

    def has_sign(self) -> bool:
        """Whether it is proved not to vanish."""
        return bool(self.low > 0 or self.high < 0)

    def _under(self, power: Power) -> "Range":
        """The same statement with a power at least as high, since t**-p lies in (0, 1]."""
        return self if power == self.power else Range(self.low.min(_ZERO), self.high.max(_ZERO), power)

    def __add__(self, other: Any) -> "Range":
        if type(other) is not Range:
            if other == 0:
                return self
            other = Range(arb(other), arb(other))
        if self.power != other.power:
            power = max(self.power, other.power)
            self, other = self._under(power), other._under(power)
        return Range(self.low + other.low, self.high + other.high, self.power)

    def __mul__(self, other: Any) -> "Range":
        if type(other) is not Range:
            a, b = self.low * other, self.high * other
            return Range(a, b, self.power) if other > 0 else Range(a.min(b), a.max(b), self.power)
        if self.low >= 0 and other.low >= 0:
            return Range(self.low * other.low, self.high * other.high, self.power + other.power)
        corners = [a * b for a in (self.low, self.high) for b in (other.low, other.high)]
        low, high = reduce(arb.min, map(arb.lower, corners)), reduce(arb.max, map(arb.upper, corners))
        return Range(low, high, self.power + other.power)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Range":
        return Range(-self.high, -self.low, self.power)

    def __sub__(self, other: Any) -> "Range":
        return self.__add__(-other)

    def __rsub__(self, other: Any) -> "Range":
        return (-self).__add__(other)

    def __rtruediv__(self, other: Any) -> "Range":
        return Range(1 / self.high, 1 / self.low, -self.power) * other if self.has_sign() else UNKNOWN

    def __truediv__(self, other: Any) -> "Range":
        return self.__mul__(1 / other)

    def __abs__(self) -> "Range":
        if self.has_sign():
            return self if self.low > 0 else -self
        return Range(_ZERO, self.abs_upper(), self.power)

    def __pow__(self, exponent: Any) -> "Range":
        """For a positive exponent: an int, an `fmpq`, or a ball. Under a root the function is nonnegative."""
        if type(exponent) is int:
            base = self if exponent % 2 else abs(self)
            return Range(base.low.lower() ** exponent, base.high.upper() ** exponent, self.power * exponent)
        if self.power and not isinstance(exponent, fmpq):
            return UNKNOWN
        power = self.power and self.power * Fraction(int(exponent.p), int(exponent.q))
        return Range(self.low.lower().max(_ZERO) ** arb(exponent), self.high.upper() ** arb(exponent), power)

    def exp(self) -> "Range":
        if self.power <= 0:
            return self._increasing(arb.exp)
        if not self.high < 0:
            return UNKNOWN
        high = self.high.upper()  # t**p ≥ 1 + p log t
        decay = int(float(high.max(arb(-STEEPEST)).upper()) * -0.99 * self.power)
        return Range(_ZERO, high.exp().upper(), -decay)

    def log(self) -> "Range":
        if not self.power:
            return self._increasing(arb.log)
        slope = arb(16 * self.power.numerator) / self.power.denominator  # log t ≤ 16 t**(1/16)
        return Range(self.low.log(), self.high.log()) + Range(
            slope.min(_ZERO), slope.max(_ZERO), Fraction(1, 16)
        )

    def asinh(self) -> "Range":
        if self.power <= 0:
            return self._increasing(arb.asinh)
        return (abs(self) * 2 + 1).log() * self.sgn()  # a bound on its size: a tail's logarithm reaches to 0

    def sin_cos(self) -> tuple["Range", "Range"]:
        values = self._increasing(arb)
        if not (self.high - self.low).is_finite():
            return UNKNOWN, UNKNOWN
        ball = values.low.union(values.high) if self.power <= 0 else arb(0, 4)
        sine, cosine = (Range(part.lower().max(-_ONE), part.upper().min(_ONE)) for part in ball.sin_cos())
        return sine, cosine

    def tanh(self) -> "Range":
        return self._increasing(arb.tanh)

    def atan(self) -> "Range":
        return self._increasing(arb.atan)

    def sgn(self) -> "Range":
        return self._increasing(arb.sgn)

    def erf(self) -> "Range":
        return self._increasing(lambda z: z.sgn() if abs(z) == _INFINITY else z.erf())

    def erfc(self) -> "Range":
        return (-self)._increasing(lambda z: 1 + z.sgn() if abs(z) == _INFINITY else (-z).erfc())

    def scaled(self, function: type[Scaled], *others: Any) -> "Range":
        """A scaled special function, with this as its last argument."""
        if self.power == 0:
            return (-self)._increasing(lambda z: function.at(*others, -z))
        if self.power < 0 or not self.low > 0:
            return UNKNOWN
        low, decay = self.low.lower(), as_flint(function.decay)
        ends = low ** arb(decay) * function.at(*others, low), constant(function.limit)
        return Range(ends[0].min(ends[1]), ends[0].max(ends[1])).__truediv__(self**decay)

    def _increasing(self, function: Any) -> "Range":
        """An increasing function, from its values at the ends of everything that this one reaches."""
        flat = self._under(0) if self.power < 0 else self
        low, high = flat.low.lower(), flat.high.upper()
        if self.power > 0 and (high - low).is_finite():
            low, high = (low if low >= 0 else -_INFINITY), (high if high <= 0 else _INFINITY)
        return Range(function(low).lower(), function(high).upper())


UNKNOWN = Range(_NAN, _NAN)
