"""Values to a stated number of digits: the precision rises until every digit is certain."""

import math
from collections.abc import Callable, Iterator
from decimal import MAX_EMAX, MIN_EMIN, ROUND_HALF_EVEN, Context, Decimal
from numbers import Integral
from typing import Any, TypeVar

import mpmath
import sympy as sp
from flint import acb, arb

from spiketheory.errors import DomainError, InputError, PrecisionError
from spiketheory.symbolic import balls
from spiketheory.symbolic.balls import Ball, Point
from spiketheory.symbolic.exact import describe, exact_value, simplest

Result = TypeVar("Result")

MOST_DIGITS = 10_000
SPARE_BITS = 8192
"""Cancellation of up to this many bits is always absorbed."""


class Real(mpmath.mpf):
    """An `mpf` that prints its correctly rounded digits, whatever mpmath's global precision is."""

    text: str

    def __str__(self) -> str:
        return self.text

    __repr__ = __str__


class Complex(mpmath.mpc):
    """An `mpc` that prints its correctly rounded parts."""

    text: str
    __str__ = __repr__ = Real.__str__


def ball(expr: sp.Expr, point: Point, digits: int) -> Ball:
    """A proved enclosure, with a radius below ``10**-digits`` of the value."""
    if not all(balls.is_certified(part) for part in (expr, *point.values())):
        raise PrecisionError("this quantity is estimated numerically, and has no proved enclosure")
    bits = _bits(digits)
    return _refine(expr, point, bits, lambda value, _: value if _is_sharp(value, bits) else None)


def evalf(expr: sp.Expr, point: Point, digits: int) -> Any:
    """The value as an mpmath number with guard digits, which prints as `decimal` does."""
    text, value = _rounded(expr, point, digits)
    number: Any = object.__new__(Real if isinstance(value, arb) else Complex)
    if isinstance(value, arb):
        number._mpf_ = _raw(value)
    else:
        number._mpc_ = (_raw(value.real), _raw(value.imag))
    number.text = text
    return number


def decimal(expr: sp.Expr, point: Point, digits: int) -> str:
    """The value rounded to `digits` significant digits, ties to even.

    In a complex value, a part that cannot be told from zero at this many digits of the whole is 0.
    """
    return _rounded(expr, point, digits)[0]


def nearest_float(expr: sp.Expr, point: Point) -> float | complex:
    """The value in float64, right to about one unit in the last place."""
    certified = balls.is_certified(expr)

    def accept(value: Ball, _: sp.Expr) -> float | complex | None:
        if _is_sharp(value, 56 if certified else 1) or abs(value) < arb(2) ** -1080:
            return float(value) if isinstance(value, arb) else complex(value)
        return None

    return _refine(expr, point, 100, accept)


def _bits(digits: int) -> int:
    if not isinstance(digits, Integral) or not 1 <= digits <= MOST_DIGITS:
        raise InputError(f"digits must be a whole number from 1 to {MOST_DIGITS}, not {digits!r}")
    return math.ceil(digits * math.log2(10)) + 4


def _refine(
    expr: sp.Expr, point: Point, bits: int, accept: Callable[[Ball, sp.Expr], Result | None]
) -> Result:
    """The first result that `accept` makes of ever smaller balls. Exact algebra settles zeros and ties."""
    target, radius = expr, None
    for attempt, working in enumerate(_precisions(bits)):
        if attempt == 2:
            target = simplest(exact_value(expr, point))
        with balls.precision(working):
            value = _chopped(balls.enclosure(target, point), bits)
            if (result := accept(value, target)) is not None:
                return result
            if attempt > 2 and value.rad() * 2 > radius and not balls.is_certified(target):
                break  # a numerical estimate has reached its limit
            radius = value.rad()
    where = f" at {describe(point)}" if point else ""
    if target.has(sp.nan, sp.zoo):
        raise DomainError(f"the formula is undefined{where}")
    raise PrecisionError(f"the digits asked for cannot be guaranteed{where}: the best is {value.str(20)}")


def _precisions(bits: int) -> Iterator[int]:
    working = bits + 32
    while working < 2 * (4 * bits + SPARE_BITS):
        yield working
        working *= 2


def _chopped(value: Ball, bits: int) -> Ball:
    """A complex ball as a real one, when its imaginary part is zero to far more than the bits wanted."""
    if isinstance(value, acb) and value.imag.contains(0):
        error = value.imag.abs_upper()
        if error <= value.real.abs_lower() * arb(2) ** (-bits - 16):
            return value.real
    return value


def _is_sharp(value: Ball, bits: int) -> bool:
    return _is_infinite(value) or bool(value.is_finite() and value.rel_accuracy_bits() >= bits)


def _is_infinite(value: Ball) -> bool:
    return isinstance(value, arb) and not value.is_finite() and bool(value > 0 or value < 0)


def _rounded(expr: sp.Expr, point: Point, digits: int) -> tuple[str, Ball]:
    bits = _bits(digits)
    context = Context(prec=int(digits), rounding=ROUND_HALF_EVEN, Emax=MAX_EMAX, Emin=MIN_EMIN)

    def accept(value: Ball, target: sp.Expr) -> tuple[str, Ball] | None:
        if _is_infinite(value):
            return ("inf" if value > 0 else "-inf"), value
        if not _is_sharp(value, bits):
            return None
        parts = (value,) if isinstance(value, arb) else (value.real, value.imag)
        texts = ["0" if part.contains(0) else _round_ball(part, context) for part in parts]
        if None in texts and target.is_number and not target.has(sp.Function):  # perhaps an exact tie
            texts = [
                text or (_format(context.divide(tie.p, tie.q), context.prec) if tie.is_Rational else None)
                for text, tie in zip(texts, target.as_real_imag(), strict=False)
            ]
        if None in texts:
            return None
        return ("({} + {}j)".format(*texts).replace("+ -", "- ") if texts[1:] else str(texts[0])), value

    return _refine(expr, point, bits, accept)


def _round_ball(value: Ball, context: Context) -> str | None:
    """The rounded digits, if both ends of the ball have the same."""
    middle, radius, exponent = (int(part) for part in value.mid_rad_10exp(context.prec + 12))
    low, high = (
        context.create_decimal(end).scaleb(exponent, context) for end in (middle - radius, middle + radius)
    )
    return _format(low, context.prec) if low == high else None


def _format(value: Decimal, digits: int) -> str:
    """With trailing zeros, since they are significant."""
    if -6 <= value.adjusted() < digits:
        return f"{value:.{digits - 1 - value.adjusted()}f}"
    return f"{value:.{digits - 1}e}"


def _raw(value: Ball) -> Any:
    """mpmath's representation of the ball's midpoint, unrounded."""
    if _is_infinite(value):
        return mpmath.libmp.finf if value > 0 else mpmath.libmp.fninf
    mantissa, exponent = (0, 0) if value.contains(0) else value.mid().man_exp()
    return mpmath.libmp.from_man_exp(int(mantissa), int(exponent))
