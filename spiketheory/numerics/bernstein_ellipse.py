"""A Bernstein ellipse around [−2, 2] in which a function is proved to be analytic, and its bound there.

The ellipse of height T is the image of |w| = exp(T) under x = w + 1/w.
"""

import cmath
import heapq
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import sympy as sp
from flint import acb, arb

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.balls import Ball
from spiketheory.arithmetic.program import Program, Step
from spiketheory.errors import DomainError, InputError, PrecisionError

MOST_BOXES = 20_000
SMALLEST_BOX = 1e-10


class SingularError(DomainError):
    """A function is not analytic on the support."""

    def __init__(self, place: float):
        super().__init__(place)
        self.place = place

    def __str__(self) -> str:
        fraction = round(self.place + 2, 6) / 4
        place = {0: "its lower edge", 0.5: "its middle", 1: "its upper edge"}.get(fraction)
        return (
            "the function must be analytic on the support, edges included, and as written it has a pole, "
            f"a cut or a kink at or next to {place or f'{fraction:.4g} of the way from its lower edge'}"
        )


@dataclass(frozen=True)
class Ellipse:
    """|f| ≤ `bound` in the ellipse of this `height`, so that |τ_ℓ| ≤ bound · exp(−height · ℓ)."""

    height: float
    bound: Ball

    def order(self, bits: int) -> float:
        """The ℓ from which |τ_ℓ| is below 2⁻ᵇⁱᵗˢ, or that fraction of a bound below 1."""
        return (float(self.bound.max(1).log()) + bits * math.log(2)) / self.height


def bernstein_ellipse(function: Callable[[acb], acb | None]) -> Ellipse:
    """A high ellipse in which a `continuation` is analytic, and not vastly above its real values.

    Boxes cover the ellipse. Of those that fail, the one on the lowest ellipse is split, until it is small.
    """
    failed: list[tuple[float, float, float, tuple[float, float], complex]] = []
    bounds: list[tuple[float, Ball]] = []

    def size_below(centre: complex) -> float:
        """log |f| at the nearest point of the support."""
        value = function(acb(min(max(centre.real, -2), 2)))
        return math.inf if value is None else float((1 + value.abs_upper()).log())

    def is_moderate(value: acb, centre: complex) -> bool:
        excess = value.abs_upper() / 2**200
        return bool(excess < 1 or excess.log() < size_below(centre))

    def visit(centre: complex, half: complex) -> None:
        nearest = _height(max(abs(centre.real) - half.real, 0), max(abs(centre.imag) - half.imag, 0))
        if nearest < height:
            value = function(acb(arb(centre.real, 1.001 * half.real), arb(centre.imag, 1.001 * half.imag)))
            if value is None or not is_moderate(value, centre):
                # Among small boxes on the support, the largest value leads to a pole soonest.
                lead = -size_below(centre) if nearest == 0 and abs(half) < 0.01 else 0.0
                heapq.heappush(failed, (nearest, lead, abs(half), (centre.real, centre.imag), half))
            else:
                bounds.append((nearest, value.abs_upper()))

    for height in (4.0, 2.0):  # the higher one only if a single box will do
        failed.clear()
        visit(0j, complex(2 * math.cosh(height), 2 * math.sinh(height)))
        if not failed:
            break
    for _ in range(MOST_BOXES // 2):
        if not failed:
            break
        nearest, _, size, (real, imag), half = heapq.heappop(failed)
        if _height(abs(real) + half.real, abs(imag) + half.imag) < 1.4 * nearest:
            height = nearest
            break
        if size < SMALLEST_BOX:
            raise SingularError(real)
        shift = half.real / 2 if half.real > half.imag else 0.5j * half.imag
        for sign in (1, -1):
            visit(complex(real, imag) + sign * shift, half - shift)
    else:
        raise PrecisionError("the function could not be proved analytic on the support")
    # The margin covers the rounding of the heights.
    return Ellipse(0.99 * height, reduce(arb.max, (bound for nearest, bound in bounds if nearest < height)))


def _height(real: float, imag: float) -> float:
    """The height of the ellipse through a point."""
    return cmath.acosh(complex(real, imag) / 2).real


class _NotAnalytic(Exception):
    pass


def continuation(expr: sp.Expr, symbols: Sequence[sp.Symbol]) -> Callable[..., acb | None]:
    """`expr` on a complex box of its first symbol, or None unless it is analytic in all of the box."""
    run = Program(expr, symbols, partial(_step, symbols[0]))

    def evaluate(*arguments: Ball) -> acb | None:
        try:
            return acb(run(*arguments))
        except _NotAnalytic:
            return None

    return evaluate


def _off_negatives(z: acb) -> bool:
    return bool(z.real > 0 or not z.imag.contains(0))


def _off_rays(z: acb) -> bool:
    return bool(abs(z.real) < 1 or not z.imag.contains(0))


_OFF_CUT: dict[type, Callable[[acb], bool]] = {
    sp.log: _off_negatives,
    sp.acosh: lambda z: _off_negatives(z - 1),
    **dict.fromkeys((sp.asin, sp.acos, sp.atanh), _off_rays),
    **dict.fromkeys((sp.atan, sp.asinh), lambda z: _off_rays(z * 1j)),
}
_MEROMORPHIC = (
    *(sp.Add, sp.Mul, sp.exp, sp.sin, sp.cos, sp.tan, sp.cot, sp.sec, sp.csc, sp.sinh, sp.cosh, sp.tanh),
    *(sp.coth, sp.sech, sp.csch, sp.erf, sp.erfc, sp.erfi, sp.gamma, sp.zeta, sp.factorial, sp.binomial),
)
_OF_REALS = {
    sp.Abs: "real_abs",
    sp.sign: "real_sgn",
    sp.floor: "real_floor",
    sp.ceiling: "real_ceil",
    sp.Max: "real_max",
    sp.Min: "real_min",
}
"""Functions that are analytic between their kinks and jumps, with Arb's continuation of each piece."""


def _step(variable: sp.Symbol, node: sp.Basic) -> Step:
    operation, operands = balls.step(node)
    if not node.has(variable):
        return operation, operands
    position, off_cut = 0, _OFF_CUT.get(node.func)
    if node.is_Pow:
        off_cut = _off_negatives if node.base.has(variable) and not node.exp.is_integer else None
    elif isinstance(node, sp.besseli | sp.besselj | sp.besselk) and not node.order.has(variable):
        entire = node.order.is_integer and not isinstance(node, sp.besselk)
        position, off_cut = 1, None if entire else _off_negatives
    elif node.func in _OF_REALS:
        operation = partial(_of_reals, getattr(acb, _OF_REALS[node.func]))
    elif not off_cut and not isinstance(node, _MEROMORPHIC):
        raise InputError(f"the function must be analytic, and {node.func.__name__} is not known to be")

    def guarded(*arguments: Ball) -> Ball:
        if off_cut and not off_cut(acb(arguments[position])):
            raise _NotAnalytic
        value = operation(*arguments)
        if not value.is_finite():
            raise _NotAnalytic
        return value

    return guarded, operands


def _of_reals(method: Callable[..., acb], *arguments: Ball) -> Any:
    method, (first, *rest) = partial(method, analytic=True), map(acb, arguments)
    return reduce(method, rest, first) if rest else method(first)
