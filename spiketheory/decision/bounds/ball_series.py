"""A sum of numbers as a ball: its first terms one by one, and a proved bound on all the others."""

from contextlib import suppress
from itertools import pairwise

import sympy as sp
from flint import arb

from spiketheory.arithmetic import balls
from spiketheory.decision.bounds.ball_integrals import ZERO, Bounded, plus_minus, to_infinity
from spiketheory.decision.bounds.majorants import Tail, Y
from spiketheory.decision.bounds.waves import by_phase
from spiketheory.decision.search.landmarks import breakpoints, divisors
from spiketheory.errors import PrecisionError
from spiketheory.proof.algebra.generators import Undefined
from spiketheory.proof.calculus.analysis import Analysis
from spiketheory.proof.calculus.smoothness import KINKED, substituted

MOST_TERMS = 100_000
REACHES = (32, 128, 512, 2048, 8192, 32768)
"""The tail is bounded from the first of these at which it is negligible."""

SLOW = 2048
"""From here on, a tail that falls like a power is summed by Euler–Maclaurin's formula, or by parts."""

ORDER = 6


def enclosed_sum(term: sp.Expr, k: sp.Symbol, lower: sp.Expr, upper: sp.Expr, bits: int) -> Bounded:
    """Σ term, to about so many bits of its mass. It raises `PrecisionError` if it cannot bound the error."""
    if lower == -sp.oo and upper != -sp.oo:
        split = sp.Min(upper, -1)
        below = enclosed_sum(substituted(term, {k: -k}), k, -split, sp.oo, bits)
        return below.plus(enclosed_sum(term, k, split + 1, upper, bits))
    if not lower.is_Integer or not (upper == sp.oo or (upper.is_Integer and upper - lower < MOST_TERMS)):
        raise PrecisionError(
            f"a sum must have integer ends, and at most {MOST_TERMS} terms or infinitely many"
        )
    if upper != sp.oo:
        return _terms(term, k, int(lower), int(upper))
    for late in [] if term.has(sp.Piecewise) else breakpoints(term, k, lower, upper):
        if late.is_Integer and any(base.xreplace({k: late}) == 0 for base in divisors(term)):
            raise Undefined
    f, done, head, best = term.xreplace({k: Y}), int(lower) - 1, ZERO, None
    for reach in (max(int(lower), 0) + n for n in REACHES):
        with suppress(PrecisionError):
            bound = Tail(reach).integral_bound(f)
            if head is ZERO or bound <= head.mass * arb(2) ** -bits or reach - lower >= SLOW:
                head, done = head.plus(_terms(term, k, done + 1, reach)), reach
                best = head.plus(Bounded(plus_minus(bound), arb(0)))
                if bound <= head.mass * arb(2) ** -bits:
                    return best
        if reach - max(lower, 0) == SLOW and not f.has(*KINKED):
            with suppress(PrecisionError):
                rest = _slow_tail(f, reach + 1, bits)
                if rest.ball.rad() < (head.mass + rest.mass) * 1e-13 or head is ZERO:
                    return head.plus(_terms(term, k, done + 1, reach)).plus(rest)
    if best is None:
        raise PrecisionError("no bound on the tail of the series was found")
    return best


def _terms(term: sp.Expr, k: sp.Symbol, first: int, last: int) -> Bounded:
    """It raises `Undefined` if one of them is."""
    run, total, mass = balls.program(term, [k]), arb(0), arb(0)
    for index in range(first, last + 1):
        if not (value := run(arb(index))).is_finite():
            value = balls.constant(Analysis({k: sp.Integer(index)})(term).expr())
        total, mass = total + value, mass + abs(value)
    return Bounded(total, mass)


def _slow_tail(f: sp.Expr, start: int, bits: int) -> Bounded:
    tail, total = Tail(start), ZERO
    for phase, amplitude in by_phase(f, tail).items():
        if (angle := phase / Y).has(Y) or not tail.vanishes(amplitude):
            raise PrecisionError
        steady = (angle / (2 * sp.pi)).is_integer
        total = total.plus(
            _euler_maclaurin(amplitude, start, bits) if steady else _by_parts(amplitude, angle, start)
        )
    return total


def _euler_maclaurin(f: sp.Expr, start: int, bits: int) -> Bounded:
    """The integral, corrected at its start. What is left is at most |B_n|/n! times ∫ |f⁽ⁿ⁾|."""
    slopes = _derivatives(f)
    weights = [sp.bernoulli(n) / sp.factorial(n) for n in range(ORDER + 1)]
    edge = f / 2 - sp.Add(*(weights[n] * slopes[n - 1] for n in range(2, ORDER + 1, 2)))
    rest = Tail(start).integral_bound(slopes[ORDER]) * balls.constant(abs(weights[ORDER]))
    corrections = balls.enclosure(edge, {Y: sp.Integer(start)}) + plus_minus(rest)
    return to_infinity(f, start, min(bits, 80)).plus(Bounded(corrections, arb(0)))


def _by_parts(f: sp.Expr, angle: sp.Expr, start: int) -> Bounded:
    """Σ zᵏ f(k), in forward differences of f at the start. Σ |Δⁿf| is at most ∫ |f⁽ⁿ⁾|."""
    z, total = balls.constant(sp.exp(sp.I * angle)), arb(0)
    values = [balls.enclosure(f, {Y: sp.Integer(start + n)}) for n in range(ORDER)]
    for n in range(ORDER):
        total += z ** (start + n) * values[0] / (1 - z) ** (n + 1)
        values = [after - before for before, after in pairwise(values)]
    rest = Tail(start).integral_bound(_derivatives(f)[ORDER]) / abs(1 - z) ** ORDER
    return Bounded(total + plus_minus(rest), abs(total))


def _derivatives(f: sp.Expr) -> list[sp.Expr]:
    found = [f]
    for _ in range(ORDER):
        if (slope := found[-1].diff(Y)).has(sp.Derivative, sp.Subs) or sp.count_ops(slope) > 3000:
            raise PrecisionError
        found.append(slope)
    return found
