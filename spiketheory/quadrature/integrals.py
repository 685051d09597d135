"""Integrals and series of plain callables, in a private mpmath context. Each converges, or raises."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

from spiketheory.errors import PrecisionError

Function = Callable[[Any], Any]

GUARD_DIGITS = 12
"""A result is asked to be right to the context's digits less these."""

RULES = (("gauss-legendre", 4, 6), ("tanh-sinh", 2, 7), ("gauss-legendre", 32, 6), ("tanh-sinh", 32, 7))
"""Each with its panels and degree. The first suits a finite range only."""

MOST_NODES = 2**14
MOST_TERMS = 20_000


def tolerance(mp: Any) -> Any:
    """The error allowed in a result of order one."""
    return mp.mpf(10) ** (GUARD_DIGITS - mp.dps)


def integrate(mp: Any, f: Function, lower: Any, upper: Any) -> Any:
    """∫ f, on ever more panels.

    A finite range is mapped by a cosine, which removes square-root singularities at its ends, and an
    infinite one by a tangent.
    """
    if mp.isinf(lower) or mp.isinf(upper):
        ends = mp.atan(lower), mp.atan(upper)

        def integrand(angle: Any) -> Any:
            x = mp.tan(angle)
            return f(x) * (1 + x * x)
    else:
        ends, width = (mp.zero, mp.pi / 2), upper - lower

        def integrand(angle: Any) -> Any:
            cosine, sine = mp.cos_sin(angle)
            x = lower + width * sine**2
            inside = min(abs(x - lower), abs(upper - x)) > 8 * mp.eps * abs(x)
            return 2 * width * sine * cosine * f(x) if inside else mp.zero

    for rule, panels, degree in RULES[int(mp.isinf(upper - lower)) :]:
        value, error = mp.quad(
            integrand, mp.linspace(*ends, panels + 1), method=rule, maxdegree=degree, error=True
        )
        if mp.isfinite(value) and error <= tolerance(mp) * max(1, abs(value)):
            return value
    raise PrecisionError("an integral does not converge")


def chebyshev_coefficients(mp: Any, f: Function) -> list[Any]:
    """τ_ℓ = (1/π) ∫ f(2 cos θ) cos ℓθ dθ over [0, π], for every ℓ at which it is not negligible.

    The trapezoid rule converges geometrically here, and one FFT applies it to every ℓ.
    """
    nodes, values = 16, [f(2 * mp.cospi(mp.mpf(j) / 16)) for j in range(17)]
    while nodes < MOST_NODES:
        nodes *= 2
        between = [f(2 * mp.cospi(mp.mpf(j) / nodes)) for j in range(1, nodes, 2)]
        values = [*(value for pair in zip(values, between, strict=False) for value in pair), values[-1]]
        turns = [mp.expjpi(-mp.mpf(j) / nodes) for j in range(nodes)]
        sums = _fft([*values, *values[-2:0:-1]], turns)[:nodes]
        if not any(map(mp.im, values)):
            sums = [total.real for total in sums]
        if max(map(abs, sums[-8:])) <= tolerance(mp) / 1000 * max(map(abs, sums)):
            return [total / (2 * nodes) for total in sums]
    raise PrecisionError("the Chebyshev series does not converge: the function is not analytic on [−2, 2]")


def series(mp: Any, term: Function, start: int) -> Any:
    """The sum of a series whose terms decay geometrically."""
    total, negligible = mp.zero, 0
    for index in count(start):
        value = term(mp.mpf(index))
        total += value
        negligible = negligible + 1 if abs(value) <= tolerance(mp) / 10**6 * max(1, abs(total)) else 0
        if negligible == 12:
            break
        if index > start + MOST_TERMS:
            raise PrecisionError("a series does not converge geometrically")
    return total


def _fft(values: Sequence[Any], turns: Sequence[Any]) -> list[Any]:
    if len(values) == 1:
        return list(values)
    even, odd = _fft(values[::2], turns[::2]), _fft(values[1::2], turns[::2])
    odd = [turn * value for turn, value in zip(turns, odd, strict=True)]
    return [x + sign * y for sign in (1, -1) for x, y in zip(even, odd, strict=True)]
