"""Integrals against a density, by the tanh-sinh rule. Their radii are estimates, and not proved bounds."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache

import sympy as sp
from flint import acb, arb, ctx

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.balls import Ball
from spiketheory.numerics.bernstein_ellipse import continuation

MOST_BITS = 200
LEVELS = 9
END_HALVINGS = 40

DEPTH = 8
"""Nodes come within 2^(−DEPTH × bits) of the ends, where a density may then grow like distance^(−7/8)."""


@contextmanager
def _working() -> Iterator[int]:
    """Gives the bits to aim for, and raises the precision until the outermost nodes differ from the ends."""
    bits = min(max(ctx.prec // 2, 64), MOST_BITS)
    with balls.precision((DEPTH + 2) * bits):
        yield bits


class Density:
    """A function of `symbol` that is smooth inside each of some intervals. Its mass need not be 1."""

    def __init__(self, expr: sp.Expr, symbol: sp.Symbol, intervals: Sequence[tuple[sp.Expr, sp.Expr]]):
        self.at, self._intervals = balls.program(expr, [symbol]), intervals
        self._samples = lru_cache(maxsize=128)(self._sample)
        self._off_axis, self._first_level = continuation(expr, [symbol]), 0

    def resolve(self, bound: Ball) -> Ball | None:
        """Makes the nodes too dense to step over a narrow peak. Returns a place where they cannot be.

        Each interval is halved until the function is analytic in a box around each part, and its size
        there times the distance to an end is below `bound`.
        """
        for low, high in self._ends():
            parts = [(low, high, 0)]
            while parts:
                start, end, halvings = parts.pop()
                middle, width = ((start + end) / 2).mid(), (end - start).mid()
                if inner := low < start and end < high:
                    value = self._off_axis(acb(arb(middle, width * 3 / 4), arb(0, width / 2)))
                    level = round(math.log2(float(min(middle - low, high - middle) / width))) + 1
                    if value is not None and abs(value) * min(middle - low, high - middle) < bound:
                        self._first_level = max(self._first_level, level)
                        continue
                    if level >= LEVELS - 2:
                        return middle
                if inner or halvings < END_HALVINGS:
                    parts += [(start, middle, halvings + 1), (middle, end, halvings + 1)]
        return None

    def _ends(self) -> list[tuple[Ball, Ball]]:
        return [(balls.constant(low).upper(), balls.constant(high).lower()) for low, high in self._intervals]

    def _sample(self, low: tuple[int, int], high: tuple[int, int], bits: int, level: int) -> list[Ball]:
        """The nodes that a level adds, with their weights and the density there."""
        start, end, samples = arb(low), arb(high), []
        for offset, weight in _nodes(bits, level):
            for node in (start + (end - start) * offset, end - (end - start) * offset):
                samples.append((node, (end - start) * weight, self.at(node)))
        return samples

    def _integral(self, integrand: Callable[[Ball, Ball], Ball], low: Ball, high: Ball, bits: int) -> Ball:
        """Halves the step until two levels agree. The outermost terms stand for what lies beyond them."""
        total, size, beyond, before = arb(0), arb(0), arb(0), arb.nan()
        for level in range(LEVELS):
            samples = self._samples(low.man_exp(), high.man_exp(), bits, level)
            terms = [weight * integrand(node, density) for node, weight, density in samples]
            total, size = total / 2 + sum(terms), size / 2 + sum(map(abs, terms))
            beyond = (abs(terms[-1]) + abs(terms[-2])) * 2**level
            error = abs(total.mid() - before) + beyond
            if not size.is_finite() or (error <= size * arb(2) ** -bits and level >= self._first_level):
                break
            before = total.mid()
        if not error <= size * arb(2) ** -50:
            return arb.nan()
        radius = arb(0, error.upper())
        return total + (acb(radius, 0 if total.imag.is_zero() else radius) if type(total) is acb else radius)

    def integral(self, function: Callable[[Ball], Ball]) -> Ball:
        """∫ function × density."""
        with _working() as bits:
            return sum(self._integral(lambda x, rho: rho * function(x), *ends, bits) for ends in self._ends())

    def below(self, point: Ball) -> Ball:
        """The mass below a point."""
        with _working() as bits:
            parts = [(low, min(high, point.mid())) for low, high in self._ends() if low < point.mid()]
            inside = any(low < point < high for low, high in self._ends())
            blur = arb(0, point.rad()) * abs(self.at(point)) if inside else arb(0)
            return sum((self._integral(lambda _, rho: rho, *part, bits) for part in parts), blur)

    def cauchy(self, z: Ball) -> Ball:
        """∫ density(x)/(z − x). Above an interval, the density's value below z is taken out first."""
        with _working() as bits:
            z, total = acb(z), acb(0)
            for low, high in self._ends():
                if low < (foot := z.real.mid()) < high:
                    near, level = acb(foot, z.imag.mid()), self.at(foot)
                    total += level * ((z - low).log() - (z - high).log())
                    for part in ((low, foot), (foot, high)):
                        total += self._integral(lambda x, rho: (rho - level) / (near - x), *part, bits)  # noqa: B023
                else:
                    total += self._integral(lambda x, rho: rho / (z - x), low, high, bits)
            return total

    def cauchy_at_end(self, end: sp.Expr) -> Ball:
        """The same at an end of an interval, which must be known to more than the caller's precision."""
        with _working():
            point = balls.constant(end)
        return self.integral(lambda x: 1 / (point - x))


@lru_cache(maxsize=64)
def _nodes(bits: int, level: int) -> list[tuple[Ball, Ball]]:
    """Distances from the ends of [0, 1], and weights, from the middle outwards."""
    step, nodes = arb(2) ** -(level + 1), []
    for k in range(1 if level else 0, 16 << level, 2 if level else 1):
        offset = 1 / (1 + (arb.pi() * (k * step).sinh()).exp())
        if offset < arb(2) ** (-DEPTH * bits):
            break
        weight = step * arb.pi() * (k * step).cosh() * offset * (1 - offset)
        nodes.append((offset.mid(), weight if k else weight / 2))
    return nodes
