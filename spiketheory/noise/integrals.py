"""Expectations under a density that is given by an expression, to any precision."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import sympy as sp
from flint import arb, ctx

from spiketheory.errors import InputError, PrecisionError
from spiketheory.noise.algebra import prepared, size, stretch
from spiketheory.noise.budget import Budget
from spiketheory.noise.ends import End, Weights
from spiketheory.noise.forms import form_near
from spiketheory.noise.pieces import EndlessZeros, cut, depth
from spiketheory.noise.quadrature import Quadrature
from spiketheory.noise.ranges import Range
from spiketheory.symbolic import balls

LEAST_BITS = 112
MOST_BITS = 4200

Summary = Callable[[dict[str, Any]], dict[str, Any]]
"""From the integrals that converge to the quantities wanted."""


class Integrals:
    """The integrals of the first of `exprs` against `weights`, of which the first is the constant "mass".

    Every quantity of the `summary` is made sharp, but for the `signed` ones, which may be zero.
    """

    def __init__(
        self,
        exprs: tuple[sp.Expr, ...],
        support: tuple[sp.Expr, sp.Expr],
        weights: Weights,
        summary: Summary,
        signed: tuple[str, ...],
    ):
        self._exprs, self._support = tuple(map(prepared, exprs)), support
        self._weights, self._summary, self._signed = weights, summary, signed
        whole = sp.Tuple(*self._exprs, *support, sympify=False)
        self.depth, self._size = depth((*self._exprs, *support)), size(whole)
        self._horizon = (2 * self._size + 2) * stretch(whole)
        self._known: tuple[int, dict[str, Any]] = (0, {})
        self._failed: tuple[float, PrecisionError | None] = (math.inf, None)
        self._lost = 8
        self.spare_bits = 20 + 2 * self._size
        self.is_truncated = False

    @cached_property
    def pieces(self) -> list[tuple[End, End]]:
        """The two ends of each piece. If the cuts never end, those that matter at the least precision."""
        try:
            return self._ends(self._support)
        except EndlessZeros:
            self.is_truncated = True
            return self._ends(self._window(LEAST_BITS))

    @cached_property
    def ends(self) -> list[End]:
        """Every true end of a piece, in rising order."""
        ends = [end for pair in self.pieces for end in pair]
        is_false = [self.is_truncated and limit.is_infinite for limit in self._support]
        return ends[int(is_false[0]) : len(ends) - is_false[1]]

    @cached_property
    def divergent(self) -> dict[str, End]:
        """The weights whose integrals diverge, each with an end where it does."""
        doubtful = [end for end in self.ends if not end.is_proved]
        found = {name: end for end in doubtful for name, rate in end.rates.items() if rate <= 0}
        if "mass" in found:
            raise InputError(
                f"the density is not integrable: its integral diverges towards x = {found['mass']}"
            )
        return found

    @cached_property
    def certified(self) -> bool:
        """Whether every error is bounded by a proof."""
        proved = all(end.is_proved for end in self.ends) and not self.is_truncated
        return proved and all(map(balls.is_certified, self._exprs))

    def value(self, name: str) -> Any:
        """A quantity of the summary, as a ball that is nearly sharp at the working precision."""
        bits = max(ctx.prec - 24, LEAST_BITS)
        if bits > MOST_BITS:
            Budget.refuse(f"quadrature is limited to {int(MOST_BITS * 0.3)} digits")
        if self._failed[1] and bits >= self._failed[0]:
            raise self._failed[1]
        try:
            while self._known[0] < bits:
                self._improve(bits)
        except PrecisionError as error:
            self._failed = (bits, error)
            raise
        return self._known[1][name]

    def quadrature(self, bits: int, names: list[str] | None = None, horizon: int = 0) -> Quadrature:
        """One pass, to 2**-bits of the mass, for these weights or for all that converge."""
        names = names or [name for name in self.pieces[0][0].names if name not in self.divergent]
        pieces = (
            self._ends(self._window(bits)) if self.is_truncated and bits > LEAST_BITS + 32 else self.pieces
        )
        horizon = max(horizon, self._horizon)
        with balls.precision(bits + self.spare_bits + (0 if self.certified else horizon)):
            return Quadrature(pieces, names, bits, horizon)

    def _improve(self, bits: int) -> None:
        if any(end.never_settles for end in self.ends):
            Budget.refuse("a heavy tail oscillates")
        totals = self.quadrature(bits + self._lost).totals
        with balls.precision(bits + self._lost + 32):
            values = self._summary(totals)
        sharp = [value.rel_accuracy_bits() for name, value in values.items() if name not in self._signed]
        reached = min(*sharp, bits + self._lost)
        if reached < bits:
            self._lost += bits - max(reached, -self._lost) + 8
            if self._lost > 16 * self._size + 1024:
                Budget.refuse("they cancel beyond the precision that is tried")
        self._known = max(self._known, (reached, values), key=lambda known: known[0])

    def _ends(self, support: tuple[sp.Expr, sp.Expr]) -> list[tuple[End, End]]:
        with balls.precision(64):
            return [
                (End(piece, -1, self._weights, self.depth), End(piece, 1, self._weights, self.depth))
                for piece in cut(self._exprs, support)
            ]

    def _window(self, bits: int) -> tuple[sp.Expr, sp.Expr]:
        """The support without those parts of its tails where the density is negligible."""
        density, limits, peak = self._exprs[0], list(self._support), arb(0)
        with balls.precision(2 * self.depth):
            low, high = map(balls.constant, limits)
            for step in range(-8 * self._size, 8 * self._horizon + 80):
                reach = sp.Rational(1.0137 * 2 ** (step / 8))
                for index, side in enumerate((-1, 1)):
                    place = balls.constant(side * reach)
                    if limits[index].is_infinite and low < place < high:
                        form = form_near(density, place)
                        peak = max(peak, abs(form.value(0, place)[0] * place).lower())
                        tail = form.value(0, Range(place, place, 1))[0]
                        bound = tail.abs_upper() * (1 + abs(place)) ** 5 * arb(2) ** (bits + 64)
                        if type(tail) is Range and tail.power < -40 and bound < peak:
                            limits[index] = side * reach
                if not any(limit.is_infinite for limit in limits):
                    return limits[0], limits[1]
        Budget.refuse("the zeros or kinks in a tail have no end, and that tail is not known to be light")
