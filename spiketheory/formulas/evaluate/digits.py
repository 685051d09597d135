"""Values to a stated number of digits: the precision rises until every digit is certain."""

import math
from collections.abc import Callable, Iterator
from decimal import MAX_EMAX, MIN_EMIN, ROUND_HALF_EVEN, Context, Decimal
from functools import lru_cache
from itertools import chain, repeat
from numbers import Integral
from typing import Any, TypeVar

import mpmath
import sympy as sp
from flint import acb, arb, ctx

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.balls import Ball, Point
from spiketheory.errors import DomainError, InputError, PrecisionError
from spiketheory.formulas.exact import describe, exact_value, simplest

Result = TypeVar("Result")

MOST_DIGITS = 10_000
SPARE_BITS = 8192
"""Cancellation of up to this many bits is always absorbed."""

_HALF = arb(0.5)


class _Printed:
    """A number that prints its correctly rounded digits, whatever mpmath's global precision is."""

    text: str

    def __str__(self) -> str:
        return self.text

    __repr__ = __str__

    def __reduce__(self) -> Any:
        """mpmath's own pickle would lose the text."""
        raw = "_mpf_" if isinstance(self, Real) else "_mpc_"
        return _printed, (type(self), raw, getattr(self, raw), self.text)


class Real(_Printed, mpmath.mpf):
    """An `mpf` from `evalf`."""


class Complex(_Printed, mpmath.mpc):
    """An `mpc` from `evalf`."""


def ball(expr: sp.Expr, point: Point, digits: int) -> Ball:
    """A proved enclosure, with a radius below ``10**-digits`` of the value."""
    if not all(balls.is_certified(part) for part in (expr, *point.values())):
        raise PrecisionError("this quantity is estimated numerically, and has no proved enclosure")
    bits = bits_for(digits)
    return _refine(expr, point, bits, lambda value, _: value if _is_sharp(value, bits) else None)


def evalf(expr: sp.Expr, point: Point, digits: int) -> Any:
    """The value as an mpmath number with guard digits, which prints as `decimal` does."""
    return _number(*_rounded(expr, point, digits))


def from_ball(value: Ball, digits: int) -> Any:
    """What `evalf` makes of a ball, or None if the ball does not decide the digits."""
    value = _chopped(value, bits_for(digits))
    text = ball_text(value, digits)
    return None if text is None else _number(text, value)


def ball_text(value: Ball, digits: int, exact: sp.Expr | None = None) -> str | None:
    """The digits that all of a ball rounds to, if any. The `exact` value settles a tie."""
    bits = bits_for(digits)
    if not _is_sharp(value := _chopped(value, bits), bits):
        return None
    if type(value) is arb and (text := _scaled_and_rounded(value, digits)):
        return text
    if _is_infinite(value):
        return "inf" if value > 0 else "-inf"
    context = _context(digits)
    parts = (value,) if isinstance(value, arb) else (value.real, value.imag)
    texts = ["0" if part.contains(0) else _round_ball(part, context) for part in parts]
    if None in texts and exact is not None and exact.is_number and not exact.has(sp.Function):
        texts = [
            text or (_format(context.divide(tie.p, tie.q), context.prec) if tie.is_Rational else None)
            for text, tie in zip(texts, exact.as_real_imag(), strict=False)
        ]
    if None in texts:
        return None
    return "({} + {}j)".format(*texts).replace("+ -", "- ") if texts[1:] else texts[0]


def _number(text: str, value: Ball) -> Any:
    if isinstance(value, arb):
        return _printed(Real, "_mpf_", _raw(value), text)
    return _printed(Complex, "_mpc_", (_raw(value.real), _raw(value.imag)), text)


def _printed(kind: type, attribute: str, raw: Any, text: str) -> Any:
    """mpmath's constructors would round to its global precision."""
    number: Any = object.__new__(kind)
    setattr(number, attribute, raw)
    number.text = text
    return number


def decimal(expr: sp.Expr, point: Point, digits: int) -> str:
    """The value rounded to `digits` significant digits, ties to even.

    In a complex value, a part that cannot be told from zero at this many digits of the whole is 0.
    """
    return _rounded(expr, point, digits)[0]


def nearest_float(expr: sp.Expr, point: Point) -> float | complex:
    """The value in float64, right to about one unit in the last place.

    An estimate that precision does not sharpen, such as a SciPy density's constant, needs only six digits.
    """
    certified = all(map(balls.is_certified, (expr, *point.values())))
    wanted = chain([56, 56], repeat(56 if certified else 20))

    def accept(value: Ball, _: sp.Expr) -> float | complex | None:
        if _is_sharp(value, next(wanted)) or abs(value) < arb(2) ** -1080:
            return float(value) if isinstance(value, arb) else complex(value)
        return None

    return _refine(expr, point, 100, accept)


@lru_cache(maxsize=64, typed=True)
def bits_for(digits: int) -> int:
    """The relative accuracy that so many digits need."""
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
    def accept(value: Ball, target: sp.Expr) -> tuple[str, Ball] | None:
        text = ball_text(value, digits, target)
        return None if text is None else (text, value)

    return _refine(expr, point, bits_for(digits), accept)


@lru_cache(maxsize=16)
def _context(digits: int) -> Context:
    return Context(prec=int(digits), rounding=ROUND_HALF_EVEN, Emax=MAX_EMAX, Emin=MIN_EMIN)


def _scaled_and_rounded(value: arb, digits: int) -> str | None:
    """The usual case, quickly: a size that floats hold, and neither a tie nor next to a power of ten."""
    rough = float(value)
    if not 1e-300 < abs(rough) < 1e300:
        return None
    exponent = math.floor(math.log10(abs(rough)))
    shifted = abs(value) * _power_of_ten(digits - 1 - exponent, ctx.prec) + _HALF
    whole = shifted.floor()
    if not (whole.is_exact() and shifted > whole):
        return None
    text, sign = str(whole.unique_fmpz()), "-" if rough < 0 else ""
    if len(text) != digits or text.rstrip("0") == "1":
        return None
    if -6 <= exponent < 0:
        return f"{sign}0.{'0' * (-1 - exponent)}{text}"
    point, power = (exponent + 1, "") if 0 <= exponent < digits else (1, f"e{exponent:+}")
    return f"{sign}{text[:point]}{'.' if point < digits else ''}{text[point:]}{power}"


@lru_cache(maxsize=1024)
def _power_of_ten(exponent: int, bits: int) -> arb:
    return arb(10) ** exponent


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
    size = abs(int(mantissa))  # it is odd or zero, as mpmath needs
    return int(mantissa < 0), mpmath.libmp.MPZ(size), int(exponent), size.bit_length()
