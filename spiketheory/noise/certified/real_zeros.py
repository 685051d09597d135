"""The real zeros of an expression in x, each to any precision."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any

import sympy as sp
from flint import arb, ctx

from spiketheory.arithmetic import balls
from spiketheory.noise.certified.budget import Budget, refusal
from spiketheory.noise.expressions.exponential_form import form_near
from spiketheory.noise.expressions.interval_bounds import Range
from spiketheory.noise.expressions.structure import coefficients, x
from spiketheory.numerics.roots import zero_between

Point = Callable[[], Any]
"""A place on the line: it gives its ball at the working precision."""

HIGHEST_MULTIPLICITY = 8
_OFF_CENTRE = arb(0.4921)
"""Intervals are cut here, and so not at a round number where a zero is likely."""


def point(value: sp.Expr) -> Point:
    """The place of an exact number, which may be infinite."""
    return lambda: balls.constant(value)


def span(low: Any, high: Any) -> tuple[Any, Range]:
    """An interval as an origin and a range of offsets. The origin is its end nearer to zero."""
    if not high.is_finite():
        return 0, Range(low, low, 1)
    if not low.is_finite():
        return 0, Range(high, high, 1)
    origin = (high if high < 0 else low).mid()
    return origin, Range((low - origin).lower(), (high - origin).upper())


def keeps_sign(expr: sp.Expr, low: Any, high: Any) -> bool:
    """Whether it is proved to have no zero on an interval, or on a tail that does not reach 0."""
    ends = [end for end in (low, high) if end.is_finite()]
    mantissa = form_near(expr, sum(ends) / len(ends))(*span(low, high))[0]
    return mantissa.has_sign() if type(mantissa) is Range else bool(mantissa != 0)


def zeros(expr: sp.Expr, low: Any, high: Any, depth: int, budget: Budget) -> list[Point]:
    """The zeros between two finite balls in rising order, but for those within 2**-depth of either.

    A minimum that cannot be told from zero at the working precision is a zero.
    """
    margin = arb(2) ** -depth
    low, high = (low + margin).mid(), (high - margin).mid()
    terms = coefficients(expr)
    if terms and len(terms) == 2:
        root = point(-terms[0] / terms[1])
        return [root] if low < root() < high else []
    found, pending = [], [(low, high, 0)]
    while pending:
        budget.check(f"locating the zeros of {expr}")
        a, b, level = pending.pop()
        if keeps_sign(expr, a, b):
            continue
        middle = (a + (b - a) * _OFF_CENTRE).mid()
        mantissa = form_near(expr, middle).mantissa
        for order in range(1, min(2 + level // 4, HIGHEST_MULTIPLICITY) + 1):
            if _derivative(mantissa, order)(a.union(b)).real != 0:
                found += _by_rolle(mantissa, order, a, b)
                break
        else:
            if b - a > margin:
                pending += [(middle, b, level + 1), (a, middle, level + 1)]
            elif not (a - low < 2**16 * margin or high - b < 2**16 * margin):
                raise refusal(f"the zeros of {expr} near x = {a.str(8, radius=False)} cannot be separated")
    return found


@lru_cache(maxsize=1024)
def _derivative(expr: sp.Expr, order: int) -> Callable[[Any], Any]:
    return balls.program(expr.diff(x, order), [x])


def _by_rolle(expr: sp.Expr, order: int, low: Any, high: Any) -> list[Point]:
    """The zeros where a derivative has none: each lower one is monotone between the zeros of the next."""

    def between(turns: list[Point], function: Any, slope: Any) -> Iterator[Point]:
        marks = [(None, low), *((turn, turn()) for turn in turns), (None, high)]
        values = [(turn, place, function(place).real) for turn, place in marks]
        for (_, a, left), (turn, b, right) in pairwise(values):
            if left * right < 0:
                yield _simple_zero(function, slope, a.mid(), b.mid(), 1 if right > 0 else -1)
            elif turn and right.contains(0):
                yield turn

    found: list[Point] = []
    for lower in reversed(range(order)):
        found = list(between(found, _derivative(expr, lower), _derivative(expr, lower + 1)))
    return found


def _simple_zero(function: Any, slope: Any, low: Any, high: Any, sign: int) -> Point:
    offset = (2 * (abs(low) + abs(high))).mid()  # `zero_between` seeks relative accuracy, which 0 cannot have

    @lru_cache(maxsize=8)
    def located(bits: int) -> Any:
        with balls.precision(bits):
            value, rate = ((lambda y, f=f: sign * f(y - offset).real) for f in (function, slope))
            return zero_between(value, rate, (low + offset).mid(), (high + offset).mid()) - offset

    return lambda: located(2 ** (ctx.prec + 32).bit_length())
