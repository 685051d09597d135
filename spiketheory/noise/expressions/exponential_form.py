"""An expression as m(x) exp(E(x)), evaluated with its logarithmic derivative.

Near any point, the largest exponential of each sum is taken out of it. What is left varies slowly, so bounds
on wide sets stay sharp.
"""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any

import sympy as sp
from flint import ctx

from spiketheory.arithmetic.balls import constant
from spiketheory.noise.expressions.dual_numbers import (
    Dual,
    Scalar,
    apply,
    duals,
    raising,
)
from spiketheory.noise.expressions.interval_bounds import Range
from spiketheory.noise.expressions.scaled_functions import erfcx
from spiketheory.noise.expressions.structure import powers_of, steps, varies, without_limits, x


class Form:
    """m exp(E), for a product m."""

    def __init__(self, mantissa: sp.Expr, exponent: sp.Expr):
        self.mantissa, self.exponent = mantissa, exponent
        factors = sp.Mul.make_args(mantissa)
        self._constant = sp.Mul(*(factor for factor in factors if not varies(factor)))
        powers = powers_of(mantissa)
        self._powers = [raising(power) for _, power in powers]
        self._exponents = [power for _, power in powers]
        self._run = duals(exponent, *(base for base, _ in powers))

    def __call__(self, origin: Any, offset: Scalar) -> tuple[Scalar, Scalar, Scalar]:
        """m, E and the derivative of log(m) + E, at x = origin + offset."""
        (exponent, slope), *bases = self._run(origin, offset)
        mantissa = constant(self._constant)
        for (base, rate), raised, power in zip(bases, self._powers, self._exponents, strict=True):
            mantissa = raised(base) * mantissa
            slope = (rate / base if power is sp.S.One else rate / base * constant(power)) + slope
        return mantissa, exponent, slope

    @cached_property
    def _run_slopes(self) -> Callable[[Any, Scalar], tuple[Dual, ...]]:
        return duals(*(part.diff(x) for part in (self.exponent, *(b for b, _ in powers_of(self.mantissa)))))

    def log_bend(self, origin: Any, offset: Scalar) -> Scalar:
        """The second derivative of log(m) + E."""
        (_, total), *slopes = self._run_slopes(origin, offset)
        bases = self._run(origin, offset)[1:]
        for (base, rate), (_, bend), power in zip(bases, slopes, self._exponents, strict=True):
            total = (bend / base - (rate / base) ** 2) * constant(power) + total
        return total

    def value(self, origin: Any, offset: Scalar) -> tuple[Scalar, Scalar]:
        """The function, and the derivative of its logarithm."""
        mantissa, exponent, slope = self(origin, offset)
        return apply("exp", exponent) * mantissa, slope


def form_near(expr: sp.Expr, point: Any) -> Form:
    """The form of an expression that suits the neighbourhood of a real ball."""
    if not _has_choices(expr):
        return _fixed_form(expr)
    if isinstance(expr, sp.erfc):
        return _scaled_erfc(expr) if duals(*expr.args)(0, point)[0][0] > 1 else _form(expr, sp.S.Zero)
    if expr.is_Pow:
        return _power(form_near(expr.base, point), expr.exp)
    if steps(expr):
        heights = (z for z, _ in duals(*(step.args[0] for step in steps(expr)))(0, point))
        if (plain := without_limits(expr, tuple((z > 1) - (z < -1) for z in heights))) != expr:
            return form_near(plain, point)
    parts = tuple(form_near(argument, point) for argument in expr.args)
    if expr.is_Mul:
        return _product(parts)
    return _sum(parts, _largest(parts, point))


def _largest(parts: tuple[Form, ...], point: Any) -> Form:
    largest = parts[0]
    for part in parts[1:]:
        (top, _), (bottom, _), (gap, _) = _comparison(part, largest)(0, point)
        largest = part if abs(top / bottom).log() + gap > 0 else largest
    return largest


def dominant(expr: sp.Expr, near: Any, origin: Any, offset: Scalar) -> sp.Expr:
    """Without the terms that lie far below the working precision, on a real point or interval about `near`.

    Off the real line such a term may be huge, as exp(−cosh z) is, and it would keep every panel short.
    """
    if not _has_choices(expr) or not (expr.is_Mul or expr.is_Add) or steps(expr):
        return expr
    if expr.is_Mul:
        kept = tuple(dominant(factor, near, origin, offset) for factor in expr.args)
    else:
        parts = tuple(form_near(term, near) for term in expr.args)
        largest = _largest(parts, near)

        def is_negligible(part: Form) -> bool:
            (top, _), (bottom, _), (gap, _) = _comparison(part, largest)(origin, offset)
            highest = gap.high if type(gap) is Range else gap
            return bool((top / bottom).abs_upper().log() + highest < -4 * ctx.prec)

        kept = tuple(term for term, part in zip(expr.args, parts, strict=True) if not is_negligible(part))
    return expr if kept == expr.args else expr.func(*kept)


_form = lru_cache(maxsize=2048)(Form)


@lru_cache(maxsize=4096)
def _has_exponential(expr: sp.Expr) -> bool:
    if expr.is_Add or expr.is_Mul or expr.is_Pow:
        return any(map(_has_exponential, expr.args)) or bool(steps(expr))
    return isinstance(expr, sp.exp | sp.erfc) and varies(expr)


@lru_cache(maxsize=4096)
def _has_choices(expr: sp.Expr) -> bool:
    if expr.is_Mul or expr.is_Pow:
        return any(map(_has_choices, expr.args))
    return _has_exponential(expr) and not isinstance(expr, sp.exp)


@lru_cache(maxsize=2048)
def _fixed_form(expr: sp.Expr) -> Form:
    if not _has_exponential(expr):
        return _form(expr, sp.S.Zero)
    if expr.is_Pow:
        return _power(_fixed_form(expr.base), expr.exp)
    return _product(tuple(map(_fixed_form, expr.args))) if expr.is_Mul else _form(sp.S.One, expr.args[0])


@lru_cache(maxsize=2048)
def _scaled_erfc(expr: sp.erfc) -> Form:
    return _form(erfcx(*expr.args), -(expr.args[0] ** 2))


@lru_cache(maxsize=2048)
def _power(base: Form, power: sp.Expr) -> Form:
    return _form(base.mantissa**power, base.exponent * power)


@lru_cache(maxsize=2048)
def _product(parts: tuple[Form, ...]) -> Form:
    return _form(sp.Mul(*(part.mantissa for part in parts)), sp.Add(*(part.exponent for part in parts)))


@lru_cache(maxsize=2048)
def _comparison(part: Form, other: Form) -> Callable[[Any, Scalar], tuple[Dual, ...]]:
    return duals(part.mantissa, other.mantissa, part.exponent - other.exponent)


@lru_cache(maxsize=2048)
def _sum(parts: tuple[Form, ...], largest: Form) -> Form:
    gaps = (part.exponent - largest.exponent for part in parts)
    ratios = (sp.S.One if gap == 0 else sp.exp(gap, evaluate=False) for gap in gaps)
    return _form(sp.Add(*(p.mantissa * r for p, r in zip(parts, ratios, strict=True))), largest.exponent)
