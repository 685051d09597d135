"""An integral of numbers as a ball.

Gauss's rule takes the middle, and a majorant bounds each tail and singular end.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import sympy as sp
from flint import acb, arb, ctx

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.balls import Ball
from spiketheory.arithmetic.partial_values import Provided
from spiketheory.decision.bounds.gauss import Integrand
from spiketheory.decision.bounds.majorants import Tail, Y
from spiketheory.decision.bounds.waves import by_phase
from spiketheory.decision.search.landmarks import breakpoints
from spiketheory.errors import PrecisionError
from spiketheory.proof.calculus.smoothness import substituted

BY_PARTS = 5
"""How often an oscillating tail is integrated by parts."""

RADIANS = 2500
"""The phase at which such a tail begins."""

_T = sp.Dummy("t", real=True)


class Bounded(NamedTuple):
    """A ball around a sum or an integral, and roughly how large it would be if nothing in it cancelled."""

    ball: Ball
    mass: arb

    def plus(self, other: "Bounded") -> "Bounded":
        """The sum of two."""
        return Bounded(self.ball + other.ball, self.mass + other.mass)


ZERO = Bounded(arb(0), arb(0))


def enclosed_integral(f: sp.Expr, x: sp.Symbol, lower: sp.Expr, upper: sp.Expr, bits: int) -> Bounded:
    """∫ f, to about so many bits of its mass. It raises `PrecisionError` if it cannot bound the error."""
    if not all(end.is_infinite or isinstance(balls.constant(end), arb) for end in (lower, upper)):
        if x.is_real or lower.is_infinite or upper.is_infinite:
            raise PrecisionError("the ends of an integral are not real")
        along = (upper - lower) * substituted(f, {x: lower + (upper - lower) * _T})
        return enclosed_integral(along, _T, sp.S.Zero, sp.S.One, bits)
    if balls.constant(lower) > balls.constant(upper):
        ball, mass = enclosed_integral(f, x, upper, lower, bits)
        return Bounded(-ball, mass)
    total = ZERO
    for a, b in pairwise([lower, *breakpoints(f, x, lower, upper), upper]):
        regular = [not end.is_infinite and _is_regular(f, x, end) for end in (a, b)]
        if all(regular):
            total = total.plus(_between(f, x, a, b, bits))
            continue
        middle = b - 1 if a.is_infinite else a + 1 if b.is_infinite else (a + b) / 2
        for end, side, is_regular in ((a, 1, regular[0]), (b, -1, regular[1])):
            if is_regular:
                total = total.plus(_between(f, x, a if side > 0 else middle, middle if side > 0 else b, bits))
            else:
                total = total.plus(to_infinity(towards(f, x, middle, end, side), 1, bits))
    return total


def towards(f: sp.Expr, x: sp.Symbol, middle: sp.Expr, end: sp.Expr, side: int) -> sp.Expr:
    """The integrand in Y, which runs from 1 at the middle to ∞ at an end.

    That end is the lower if `side` is 1.
    """
    if end.is_infinite:
        return _tidy(f, x, middle - side * (Y - 1))
    return _tidy(f, x, end + (middle - end) / Y) * side * (middle - end) / Y**2


def _tidy(f: sp.Expr, x: sp.Symbol, value: sp.Expr) -> sp.Expr:
    """With each polynomial multiplied out, so that what cancels at the end cancels exactly."""
    if not f.has(x):
        return f
    if f.is_Add and f.is_rational_function(x):
        above, below = f.xreplace({x: value}).as_numer_denom()
        tidied = sp.expand(above) / below
        return tidied if value.has(1 / Y) or not f.is_polynomial(x) else sp.expand(tidied)
    parts = [_tidy(part, x, value) for part in f.args]
    is_lazy = isinstance(f, sp.Rel | sp.And | sp.Or | sp.Piecewise | sp.Abs | sp.Max | sp.Min)
    return value if f == x else f.func(*parts, evaluate=False) if is_lazy else f.func(*parts)


def _is_regular(f: sp.Expr, x: sp.Symbol, end: sp.Expr) -> bool:
    """Whether f is bounded around the end. Halving then closes in on a kink there."""
    roots = (power.base for power in f.atoms(sp.Pow) if not power.exp.is_Integer and power.base.has(x))
    f = Provided(f, *(sp.Pow(base, -1, evaluate=False) for base in roots))  # but it would take long at a root
    return bool(balls.program(f, [x])(balls.constant(end) + arb(0, 2.0**-200)).is_finite())


def to_infinity(g: sp.Expr, start: int, bits: int) -> Bounded:
    """∫ g(Y) from `start` on."""
    with suppress(PrecisionError):
        if g.has(sp.sin, sp.cos, sp.I) and not _is_soon_negligible(g, start):
            return _oscillating(g, start, bits)
    stretched = g.xreplace({Y: sp.exp(_T)}) * sp.exp(_T)
    reach, bound = None, arb(0)
    for doublings in (4, 6, 9, 16, 32, 64, 128, 256, 512, 1024):
        with suppress(PrecisionError):
            bound, reach = Tail(start << doublings).integral_bound(g), start << doublings
            if bound <= _mass(stretched, _T, sp.log(start), sp.log(reach)) * arb(2) ** -bits:
                break
    if reach is None:
        raise PrecisionError("no bound on a tail of the integral was found")
    with balls.precision(ctx.prec + 2 * reach.bit_length()):
        return _between(stretched, _T, sp.log(start), sp.log(reach), bits).plus(
            Bounded(plus_minus(bound), arb(0))
        )


def _is_soon_negligible(g: sp.Expr, start: int) -> bool:
    with suppress(PrecisionError):
        far, mass = (
            Tail(start << 12).integral_bound(g),
            _mass(g, Y, sp.Integer(start), sp.Integer(start << 4)),
        )
        return bool(far < mass * 1e-25)
    return False


def _oscillating(g: sp.Expr, start: int, bits: int) -> Bounded:
    """By parts, ∫ A exp(iφ) is −A exp(iφ)/(iφ′) at the start, plus the same integral with
    −(A/(iφ′))′ for A.
    """
    phases = [phase for phase in by_phase(g, Tail(start << 12)) if phase != 0]
    if not phases:
        raise PrecisionError
    reach = next(
        (
            n
            for n in _steps(2 * start)
            if all(abs(balls.enclosure(p, {Y: sp.Integer(n)})) > RADIANS for p in phases)
        ),
        None,
    )
    if reach is None:
        raise PrecisionError
    total, tail = _between(g, Y, sp.Integer(start), sp.Integer(reach), bits), Tail(reach)
    for phase, amplitude in by_phase(g, tail).items():
        if phase == 0:
            total = total.plus(to_infinity(amplitude, reach, bits))
            continue
        for _ in range(BY_PARTS):
            if not tail.vanishes(quotient := amplitude / (sp.I * phase.diff(Y))):
                raise PrecisionError
            edge = -balls.enclosure(quotient * sp.exp(sp.I * phase), {Y: sp.Integer(reach)})
            total, amplitude = total.plus(Bounded(edge, abs(edge))), -quotient.diff(Y)
        total = total.plus(Bounded(plus_minus(tail.integral_bound(amplitude)), arb(0)))
    return total


def _steps(first: int) -> Iterator[int]:
    while first < 10**9:
        yield first
        first += first // 3 + 1


def _between(f: sp.Expr, x: sp.Symbol, lower: sp.Expr, upper: sp.Expr, bits: int) -> Bounded:
    mass = _mass(f, x, lower, upper)
    value = Integrand(f, x).integral(balls.constant(lower), balls.constant(upper), mass, bits)
    return Bounded(value, mass.max(abs(value).lower()))


def _mass(f: sp.Expr, x: sp.Symbol, lower: sp.Expr, upper: sp.Expr) -> arb:
    """A guess at ∫ |f|, from points that crowd at both ends. It only sets the tolerance."""
    run, (a, b) = balls.program(f, [x]), (balls.constant(end) for end in (lower, upper))
    near = [arb(2) ** -n for n in range(6, 60, 3)]
    shares = (
        [(arb(n + 0.37) / 24, arb(1) / 24) for n in range(24)]
        + [(s, s) for s in near]
        + [(1 - s, s) for s in near]
    )
    values = ((abs(run(a + (b - a) * at)), weight) for at, weight in shares)
    return (
        abs(b - a)
        * sum((value.abs_lower() * weight for value, weight in values if value.is_finite()), arb(0))
    ).mid()


def plus_minus(bound: arb) -> acb:
    """Every complex number up to that size."""
    return acb(arb(0, bound.abs_upper()), arb(0, bound.abs_upper()))
