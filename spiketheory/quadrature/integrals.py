"""Integrals and series of plain callables, in a private mpmath context. Each converges, or raises."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise, takewhile
from operator import gt
from typing import Any

from flint import acb, arb, ctx

from spiketheory.errors import PrecisionError

Function = Callable[[Any], Any]
Rules = Sequence[tuple[str, int, int]]

GUARD_DIGITS = 12
"""A result is asked to be right to the context's digits less these."""

RULES = (("gauss-legendre", 4, 6), ("tanh-sinh", 2, 7), ("gauss-legendre", 32, 6), ("tanh-sinh", 32, 7))
"""Each with its panels and degree. Gauss's rule suits only a finite range and few digits."""

SECOND_RULES = (("other", 3, 6), ("other", 23, 6))
"""Whichever of the two rules the first choice is not, on other panels."""

_PRIMES = (61, 97, 163, 331)
MOST_NODES = 2**14
MOST_TERMS = 20_000


def tolerance(mp: Any) -> Any:
    """The error allowed in a result of order one."""
    return mp.mpf(10) ** (GUARD_DIGITS - mp.dps)


def integrate(
    mp: Any,
    f: Function,
    lower: Any,
    upper: Any,
    breaks: Sequence[Any] = (),
    *,
    peaked: bool = True,
    rules: Rules = RULES,
) -> Any:
    """∫ f, piece by piece between the `breaks` inside the range.

    If f may be `peaked` exponentially at the end of a piece, only a rule whose nodes crowd there is used.
    """
    if mp.im(lower) or mp.im(upper):
        return _piece(mp, f, lower, upper, peaked, rules)
    lower, upper = mp.re(lower), mp.re(upper)
    if lower >= upper:
        return (
            -integrate(mp, f, upper, lower, breaks, peaked=peaked, rules=rules) if lower > upper else mp.zero
        )
    edges = [lower]
    for x in sorted([*breaks, *([mp.zero] if mp.isinf(upper - lower) else [])]):
        if min(x - edges[-1], upper - x) > tolerance(mp) * abs(x):
            edges.append(x)
    return mp.fsum(_piece(mp, f, a, b, peaked, rules) for a, b in pairwise([*edges, upper]))


def _piece(mp: Any, f: Function, lower: Any, upper: Any, peaked: bool, rules: Rules) -> Any:
    """On ever more panels. A cosine removes square roots at finite ends, and a tangent maps a half-line."""
    width = upper - lower

    def integrand(angle: Any) -> Any:
        cosine, sine = mp.cos_sin(angle)
        if not mp.isinf(width):
            x, slope = lower + width * sine**2, 2 * width * sine * cosine
        else:
            x, slope = upper - sine / cosine if mp.isinf(lower) else lower + sine / cosine, cosine**-2
        return slope * f(x) if min(abs(x - lower), abs(upper - x)) > 8 * mp.eps * abs(x) else mp.zero

    extra = (mp.dps // 90).bit_length() - (mp.dps < 45)  # each degree doubles the digits
    prefers_ends = peaked or mp.isinf(width) or extra > 1
    size = _largest(mp, integrand)
    for rule, panels, degree in rules:
        if rule == "other":
            rule = "gauss-legendre" if prefers_ends else "tanh-sinh"
        elif rule != "tanh-sinh" and prefers_ends:
            continue
        panels = mp.linspace(0, mp.pi / 2, max(panels // (2 if mp.isinf(width) else 1), 1) + 1)
        value, error = mp.quad(
            lambda t: integrand(t) / size, panels, method=rule, maxdegree=degree + extra, error=True
        )
        allowed = tolerance(mp) if rules is RULES else mp.mpf(10) ** -12
        if mp.isfinite(value) and error <= allowed * max(1, abs(value)):
            return value * size
    raise PrecisionError("quadrature of an integral did not settle on a value")


def _largest(mp: Any, integrand: Function) -> Any:
    """The scale of a small integrand, since mpmath's own tolerance is absolute."""
    sizes = [abs(integrand(mp.pi / 2 * t)) for t in (0.001, 0.03, 0.21, 0.47, 0.73, 0.97, 0.999)]
    return min(max((size for size in sizes if mp.isfinite(size)), default=1), 1) or 1


def rough_size(mp: Any, f: Function, lower: Any, upper: Any, breaks: Sequence[Any] = ()) -> Any:
    """∫ |f|, to a digit or so."""
    edges = [lower, *sorted(x for x in breaks if not mp.im(lower + upper) and lower < x < upper), upper]
    return abs(mp.quad(lambda x: abs(value) if mp.isfinite(value := f(x)) else 0, edges, maxdegree=3))


def over_period(mp: Any, f: Function) -> Any:
    """∫ f over [0, 2π], for f of that period, or None if the trapezoid rule does not converge quickly.

    The numbers of nodes are primes, so that no harmonic of modest order is aliased by two of them.
    """
    sums = (mp.fsum(f(2 * mp.pi * (j + mp.euler) / n) for j in range(n)) * 2 * mp.pi / n for n in _PRIMES)
    for coarse, fine in pairwise(sums):
        if abs(fine - coarse) <= tolerance(mp) * max(1, abs(fine)):
            return fine
    return None


def chebyshev_coefficients(mp: Any, f: Function) -> list[Any]:
    """τ_ℓ = (1/π) ∫ f(2 cos θ) cos ℓθ dθ over [0, π], for every ℓ at which it is not negligible.

    The trapezoid rule converges geometrically here, and one FFT applies it to every ℓ.
    """
    nodes, values = 16, [f(2 * mp.cospi(mp.mpf(j) / 16)) for j in range(17)]
    while nodes < MOST_NODES and all(map(mp.isfinite, values)):
        nodes *= 2
        between = [f(2 * mp.cospi(mp.mpf(j) / nodes)) for j in range(1, nodes, 2)]
        values = [*(value for pair in zip(values, between, strict=False) for value in pair), values[-1]]
        sums = _cosine_sums(mp, values)
        if max(map(abs, sums[-8:])) <= tolerance(mp) / 1000 * max(map(abs, sums)):
            return [total / (2 * nodes) for total in sums]
    raise PrecisionError("the Chebyshev series does not converge: the function is not analytic on [−2, 2]")


def series(mp: Any, term: Function, start: int, breaks: Sequence[Any] = ()) -> Any:
    """The sum of a series. It is NaN if a term is.

    It stops when the terms are negligible and stay so far beyond, but not before the last of the `breaks`,
    at which they may have a pole or a peak.
    """
    least = int(max(breaks, default=start)) - start + 2
    total, size, quiet, small = mp.zero, mp.zero, 0, tolerance(mp) / 10**6
    for count in range(1, MOST_TERMS):
        value = term(mp.mpf(start + count - 1))
        if not mp.isfinite(value):
            return mp.nan
        total, size = total + value, max(size, abs(value))
        quiet = quiet + 1 if abs(value) <= small * size and count >= least else 0
        if quiet == 12:
            probes = list(
                takewhile(partial(gt, max(1200, 4 * count)), (int(count * 1.15**j) + j for j in range(99)))
            )
            later = [abs(term(mp.mpf(start + probe))) for probe in probes]
            rises = (
                n
                for n, a, b in zip(probes[1:], later, later[1:], strict=False)
                if b > small * size or b > 1e9 * a > 0
            )
            if not (quiet := count - next(rises, count)):  # otherwise, go on past the first rise
                return total
        if count == 500 and all(abs(term(mp.mpf(start + 10**n))) > size for n in (3, 6, 9, 12)):
            break
        if count == 500 and least < 500 and (slow := _accelerated(mp, term, start)) is not None:
            return slow
    raise PrecisionError("the partial sums of a series did not settle on a value")


def _accelerated(mp: Any, term: Function, start: int) -> Any:
    """The sum of terms that fall like a power, if they are summable and two extrapolations agree."""
    a, next_to_a, b, c = (term(mp.mpf(start + n)) for n in (2000, 2001, 4000, 8000))
    if not (a and b and c) or abs(b * b / (a * c) - 1) > 0.05 or mp.im(a):
        return None
    if abs(c / b) > (0.95 if mp.re(next_to_a / a) < 0 else 0.47):
        return None
    try:
        first, second = (
            mp.fsum(term(mp.mpf(start + n)) for n in range(head))
            + mp.nsum(term, [start + head, mp.inf], strict=True, tol=tolerance(mp) / 100)
            for head in (0, 25)
        )
    except mp.NoConvergence:
        return None
    return first if abs(first - second) <= tolerance(mp) * max(1, abs(first)) else None


def _cosine_sums(mp: Any, values: Sequence[Any]) -> list[Any]:
    """The first half of the Fourier transform of the values, continued evenly. FLINT's FFT is far faster."""
    if not all(map(mp.isfinite, values)):
        return [mp.nan]
    with ctx.workprec(mp.prec + 10):
        half = [acb(arb(mp.re(value)), arb(mp.im(value))) for value in values]
        sums = acb.dft([*half, *half[-2:0:-1]])[: len(values) - 1]
        if any(map(mp.im, values)):
            return [mp.mpc(mp.mpf(total.real.mid()), mp.mpf(total.imag.mid())) for total in sums]
        return [mp.mpf(total.real.mid()) for total in sums]
