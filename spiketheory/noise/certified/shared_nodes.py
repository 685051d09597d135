"""Integrals of a density against several weights at once, on shared nodes.

Gauss's rule covers panels on which a complex bound proves its error, so no peak is stepped over. A panel or a
tail whose real bound is negligible is left out. Only what lies beyond the horizon of a singular end or a
heavy tail is estimated, by a double-exponential rule.
"""

import heapq
import itertools
import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from flint import acb, arb, arb_mat, ctx

from spiketheory.arithmetic.balls import precision
from spiketheory.noise.certified.budget import Budget, refusal
from spiketheory.noise.certified.end_behaviour import End, precisely, sampled, whole_words
from spiketheory.noise.certified.real_zeros import span
from spiketheory.noise.certified.smooth_pieces import inside
from spiketheory.noise.expressions.dual_numbers import Scalar, apply
from spiketheory.noise.expressions.interval_bounds import Range

_INFINITY = arb.pos_inf()


class Panel(NamedTuple):
    """An interval, with the masses that its rule puts on its nodes."""

    low: Any
    high: Any
    masses: Sequence[Any]


class SharedNodes:
    """The integrals with these `names` over pieces given by their ends, to 2**-bits of the mass.

    The first name is the mass. An estimated end begins `horizon` doublings away.
    """

    def __init__(self, pieces: Sequence[tuple[End, End]], names: Sequence[str], bits: int, horizon: int):
        self.panels: list[Panel] = []
        self._names, self._bits, self._budget = names, bits, Budget(bits)
        self._sums = [arb(0)] * len(names)
        self._least_mass = arb(0)
        self._pending: list[tuple[Any, int, End, Any, Any]] = []
        self._order = itertools.count()
        estimated = [far for ends in pieces for far in self._begin(ends, horizon)]
        while self._pending and not -self._pending[0][0] <= self._tolerance():
            self._refine(*heapq.heappop(self._pending))
        for end, distance in estimated:
            self._add(self._beyond(end, distance))
        omitted = arb(0, sum((-item[0] for item in self._pending), arb(0)).upper())
        self.totals = {name: total + omitted for name, total in zip(names, self._sums, strict=True)}

    def _tolerance(self) -> Any:
        return (self._least_mass * arb(2) ** -self._bits).lower()

    def _add(self, values: Sequence[Any]) -> None:
        self._sums = [total + value for total, value in zip(self._sums, values, strict=True)]
        self._least_mass = max(self._least_mass, self._sums[0].lower())

    def _begin(self, ends: tuple[End, End], horizon: int) -> Iterator[tuple[End, Any]]:
        """Queue a piece from its middle outwards, and yield the ends that are left to estimate."""
        middle = inside(ends[0].piece)
        for end in ends:
            distance = (1 + 2 * abs(middle) if end.is_infinite else abs(end.place() - middle)).mid()
            distances = [distance] if end.is_infinite else []
            if not end.is_proved:
                distances += [
                    distance * arb(2) ** (k if end.is_infinite else -k) for k in range(1, horizon + 1)
                ]
                yield end, distances[-1]
            marks = [middle, *map(end.approach, distances), *([end.place()] if end.is_proved else [])]
            for pair in itertools.pairwise(marks):
                self._queue(end, *pair[:: end.side])

    def _integrands(self, end: End, near: Any, origin: Any, offset: Scalar) -> tuple[Scalar, list[Scalar]]:
        mantissa, exponent, weights = sampled(end.piece, end.weights, near, origin, offset)
        return apply("exp", exponent) * mantissa, [weights[name] for name in self._names]

    def _queue(self, end: End, low: Any, high: Any) -> None:
        """Queue an interval by a bound on its integrals."""
        self._budget.check("the quadrature")
        width = high - low
        near = (low + high) / 2 if width.is_finite() else low if low.is_finite() else high
        density, weights = self._integrands(end, near, *span(low, high))
        if width.is_finite():
            least = ((density.low if type(density) is Range else density) * width).lower()
            self._least_mass = max(self._least_mass, least)
        else:
            power = density.power + max(weight.power if type(weight) is Range else 0 for weight in weights)
            width = abs(near) if power <= -2 else _INFINITY
        bound = (width * _largest(density, weights)).upper()
        heapq.heappush(
            self._pending, (-(bound if bound.is_finite() else _INFINITY), next(self._order), end, low, high)
        )

    def _refine(self, priority: Any, _: int, end: End, low: Any, high: Any) -> None:
        if not (high - low).is_finite():
            middle = 2 * (low if low.is_finite() else high)
        elif priority.is_finite() and self._least_mass > 0 and self._by_gauss(end, low, high, -priority):
            return
        else:
            middle = ((low + high) / 2).mid()
            if not low < middle < high:
                raise refusal(f"the density is not analytic near x = {float(middle):.6g}")
        self._queue(end, low, middle)
        self._queue(end, middle, high)

    def _by_gauss(self, end: End, low: Any, high: Any, bound: Any) -> bool:
        """Integrate a panel, if its integrands are bounded well enough on an ellipse around it."""
        centre, half, tolerance = (low + high) / 2, (high - low) / 2, self._tolerance()
        if not end.is_proved:  # the result is an estimate in any case
            end = End(end.simplified(centre, *span(low, high)), end.side, end.weights, end.depth)

        def nodes_needed(largest: Any, rho: int) -> float:
            return float((largest / tolerance).log()) / (2 * math.log(rho)) + 1

        def attempt(rho: int) -> tuple[float, Any, int]:
            """The nodes needed, by a bound on the box around the ellipse with this sum of half axes."""
            box = acb(*(arb(0, (half * (rho + sign / rho) * 0.501).upper()) for sign in (1, -1)))
            largest = half * _largest(*self._integrands(end, centre, centre, box))
            return (nodes_needed(largest, rho) if largest.is_finite() else math.inf), largest, rho

        most, best = max(nodes_needed(bound, 3) + 8, self._bits * 0.6), attempt(3)
        if best[0] > most or best[0] < nodes_needed(bound, 3) + 1:
            best = min(best, attempt(2 if best[0] > most else 8), key=lambda tried: tried[0])
        needed, largest, rho = best
        if needed > most:
            return False
        count = _rule_size(needed)
        nodes, rule = gauss_rule(count, whole_words(ctx.prec))
        density, weights = self._integrands(end, centre, centre, nodes * half)
        masses = (density * rule * half).tolist()
        rows = [weight.tolist() if type(weight) is np.ndarray else [weight] * count for weight in weights]
        error = arb(
            0, (largest * 64 / (15 * (rho - 1) * arb(rho) ** (2 * count - 1))).upper()
        )  # Petras, 2002
        self._add([total + error for total in (arb_mat(rows) * arb_mat(count, 1, masses)).entries()])
        self.panels.append(Panel(low, high, masses))
        return True

    def _beyond(self, end: End, start: Any) -> list[Any]:
        """The integrals from `start` to the end, in u, at the distance start · exp(±exp(u − exp(−u)))."""
        tolerance, last = self._tolerance(), end.approach(start)
        if not end.is_infinite:
            marks = (last, end.place())[:: end.side]
            most = self._integrands(end, last, *span(*marks))[0].abs_upper() * start
            if _largest(most, self._integrands(end, last, 0, last)[1]) < tolerance * arb(2) ** -64:
                return [arb(0, tolerance)] * len(self._names)

        def term(u: float) -> Any:
            def values() -> list[Any]:
                decay = (-arb(u)).exp()
                s = (u - decay).exp()
                distance = start * (s if end.is_infinite else -s).exp()
                mantissa, exponent, weights = end.sample(distance)
                factor = mantissa * exponent.exp() * distance * s * (1 + decay)
                return [factor * weights[name] for name in self._names]

            self._budget.check(f"the integral towards x = {end}")
            return np.array(precisely(values, tolerance / 16, int(2 * math.exp(min(u, 9)))), object)

        def outwards(direction: int) -> Iterator[Any]:
            previous = arb(0)
            for k in range(direction > 0, 80):
                yield (values := term(direction * k / 2))
                now = max(value.abs_upper() for value in values)
                if now < tolerance / 256 and now <= previous / 2:
                    return
                previous = now
            raise refusal(f"the integral towards x = {end} converges too slowly")

        left, right = list(outwards(-1)), list(outwards(1))
        total, step = np.sum(left + right, axis=0) / 2, 0.5
        while True:
            fresh = np.arange(-(len(left) - 1) / 2 + step / 2, len(right) / 2, step)
            step /= 2
            total, before = total / 2 + sum(map(term, fresh.tolist())) * step, total
            changes = [abs((new - old).mid()) for new, old in zip(total, before, strict=True)]
            if all(
                c <= 16 * (tolerance + t.rad() + abs(t) * arb(2) ** -self._bits)
                for c, t in zip(changes, total, strict=True)
            ):
                self.panels.append(Panel(last, last, [total[0]]))
                return [t + arb(0, (c + tolerance).upper()) for c, t in zip(changes, total, strict=True)]


def _largest(density: Scalar, weights: Sequence[Scalar]) -> Any:
    most = arb(1)
    for weight in weights:
        most = most.max(weight.abs_upper())
    return most * density.abs_upper()


def _rule_size(needed: float) -> int:
    """A few sizes serve every panel, since a rule takes time to compute."""
    grain = max(4, 2 ** (int(max(needed, 1)).bit_length() - 4))
    return max(math.ceil(needed / grain), 1) * grain


@lru_cache(maxsize=256)
def gauss_rule(count: int, bits: int) -> tuple[Any, Any]:
    """The nodes on [−1, 1] in rising order and the weights of an even rule, as arrays of balls."""
    with precision(bits):
        nodes, weights = zip(
            *(arb.legendre_p_root(count, k, weight=True) for k in range(count // 2)), strict=True
        )
        return np.array([*(-node for node in nodes), *nodes[::-1]]), np.array([*weights, *weights[::-1]])
