"""Expectations under a density that is given by an expression, to any precision."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import sympy as sp
from flint import arb, ctx

from spiketheory.arithmetic import balls
from spiketheory.errors import InputError, PrecisionError
from spiketheory.noise.certified import periodic_tails
from spiketheory.noise.certified.budget import refusal
from spiketheory.noise.certified.end_behaviour import End, Weights
from spiketheory.noise.certified.real_zeros import point
from spiketheory.noise.certified.shared_nodes import Panel, SharedNodes
from spiketheory.noise.certified.smooth_pieces import EndlessZeros, Piece, cut, depth
from spiketheory.noise.constants import Quantity, may_vanish
from spiketheory.noise.expressions.exponential_form import form_near
from spiketheory.noise.expressions.interval_bounds import Range
from spiketheory.noise.expressions.structure import prepared, size, slowest_root, waves

LEAST_BITS = 112
MOST_BITS = 4200

Support = tuple[sp.Expr, sp.Expr]
Pieces = list[tuple[End, End]]
Summary = Callable[[dict[str, Any]], dict[Any, Any]]
"""From the integrals that converge to the quantities wanted."""


class Integrals:
    """The integrals of the first of `exprs` against `weights`, of which the first is the constant "mass".

    If the density is even, `odd` may name the weights that are odd, where all the others are even.
    """

    def __init__(
        self,
        exprs: Sequence[sp.Expr],
        support: Support,
        weights: Weights,
        summary: Summary,
        odd: Sequence[str] = (),
    ):
        self._exprs, self._support = tuple(map(prepared, exprs)), support
        self._weights, self._summary, self._odd = weights, summary, odd
        whole = sp.Tuple(*self._exprs, *support, sympify=False)
        self._depth, self._size = depth((*self._exprs, *support)), size(whole)
        self._horizon = (2 * self._size + 2) * slowest_root(self._exprs)
        self.spare_bits = 20 + 2 * self._size
        self._known: tuple[int, dict[Quantity, Any]] = (0, {})
        self._failed: tuple[float, PrecisionError | None] = (math.inf, None)
        self._lost = 12

    @cached_property
    def _wavy(self) -> list[End]:
        """The heavy tails that oscillate."""
        if not any(map(waves, self._exprs)) or any(expr.has(sp.Piecewise) for expr in self._exprs):
            return []
        whole = Piece(point(self._support[0]), point(self._support[1]), self._exprs)
        return [end for end in self._ends_of(whole) if end.never_settles]

    @cached_property
    def _cuts(self) -> tuple[Support, Pieces]:
        """The part of the support that is cut, and its pieces. It is all, unless a tail never settles."""
        if self._failed[1] and not self._failed[0]:
            raise self._failed[1]
        reach = sp.Rational(4055, 1000) * 2**self._size
        if self._wavy:
            reach += 2 * sp.ceiling(periodic_tails.period(self._exprs))
        core = tuple(reach * sp.sign(limit) if limit.is_infinite else limit for limit in self._support)
        try:
            part = core if self._wavy else self._support
            return part, self._pieces(part)
        except EndlessZeros:
            part = self._window(LEAST_BITS + 64, 5) or core
            return part, self._pieces(part)
        except PrecisionError as error:  # so that the next constant does not wait for the same refusal
            self._failed = (0, error)
            raise

    @property
    def pieces(self) -> Pieces:
        """The two ends of each piece, in rising order."""
        return self._cuts[1]

    @property
    def is_truncated(self) -> bool:
        """Whether the pieces stop short of the support."""
        return self._cuts[0] != self._support

    @cached_property
    def ends(self) -> list[End]:
        """Every true end of a piece, in rising order, and then the heavy tails that oscillate."""
        with balls.precision(4 * self._depth):
            false = [balls.constant(a) for a, b in zip(self._cuts[0], self._support, strict=True) if a != b]
            ends = [end for pair in self.pieces for end in pair if not any(map(end.place().overlaps, false))]
        return ends + self._wavy

    @cached_property
    def divergent(self) -> dict[str, End]:
        """The weights whose integrals diverge, each with an end where it does."""
        doubtful = [end for end in self.ends if not end.is_proved]
        found = {name: end for end in doubtful for name, rate in end.rates.items() if rate <= 0}
        if "mass" in found:
            raise InputError(
                f"the density is not integrable: its integral diverges towards x = {found['mass']}. "
                "If it lives on an interval, add that, as in 'x^4 exp(-x) on [0, oo]'"
            )
        return found

    @cached_property
    def certified(self) -> bool:
        """Whether every error is bounded by a proof."""
        proved = all(end.is_proved and end.piece.is_proved for end in self.ends) and not self.is_truncated
        return proved and all(map(balls.is_certified, self._exprs))

    def value(self, name: Quantity) -> Any:
        """A quantity of the summary. Unless it may be zero, it is nearly sharp at the working precision."""
        bits = max(ctx.prec - 24, LEAST_BITS)
        if bits > MOST_BITS:
            raise refusal(f"quadrature is limited to {int(MOST_BITS * 0.3) // 100 * 100} digits")
        if self._failed[1] and bits >= self._failed[0]:
            raise self._failed[1]
        try:
            while self._known[0] < bits:
                self._improve(bits)
        except PrecisionError as error:
            self._failed = (bits, error)
            raise
        return self._known[1][name]

    def panels(self, bits: int, horizon: int) -> list[Panel]:
        """Panels that cover the mass, with estimated ends at least `horizon` doublings away."""
        pieces = self._pieces(self._needed_window(36, 1)) if self.is_truncated else self.pieces
        return self._quadrature(pieces, ["mass"], bits, horizon).panels

    def _improve(self, bits: int) -> None:
        totals = self._totals(bits + self._lost)
        with balls.precision(bits + self._lost + 32):
            values = self._summary(totals)
        accuracies = (value.rel_accuracy_bits() for name, value in values.items() if not may_vanish(name))
        reached = min([bits + self._lost, *accuracies])
        if reached < bits:
            self._lost += bits - max(reached, -self._lost) + 8
            if self._lost > 16 * self._size + 1024:
                raise refusal("they cancel beyond the precision that is tried")
        self._known = max(self._known, (reached, values), key=lambda known: known[0])

    def _totals(self, bits: int) -> dict[str, Any]:
        names = [
            name for name in self.pieces[0][0].names if name not in self.divergent and name not in self._odd
        ]
        is_windowed = self.is_truncated and not self._wavy
        pieces = self._pieces(self._needed_window(bits + 64, 5)) if is_windowed else self.pieces
        parts = [self._quadrature(self._right_half(pieces) if self._odd else pieces, names, bits).totals]

        def slab(side: int, near: sp.Expr, far: sp.Expr, working: int) -> dict[str, Any]:
            return self._quadrature(
                self._pieces((near, far) if side > 0 else (-far, -near)), names, working
            ).totals

        for side, limit, start in zip((-1, 1), self._support, self._cuts[0], strict=True):
            if self._wavy and limit.is_infinite and not (self._odd and side < 0):
                parts.append(
                    periodic_tails.tail(
                        partial(slab, side), abs(start), periodic_tails.period(self._exprs), bits
                    )
                )
        with balls.precision(bits + self.spare_bits):
            totals = {name: sum(part[name] for part in parts) * (2 if self._odd else 1) for name in names}
        return totals | dict.fromkeys(self._odd, arb(0))

    def _quadrature(self, pieces: Pieces, names: list[str], bits: int, horizon: int = 0) -> SharedNodes:
        horizon = max(horizon, self._horizon)
        with balls.precision(bits + self.spare_bits + (0 if self.certified else horizon)):
            return SharedNodes(pieces, names, bits, horizon)

    def _right_half(self, pieces: Pieces) -> Pieces:
        """Of pieces that are symmetric about 0."""
        middle, others = pieces[len(pieces) // 2], pieces[(len(pieces) + 1) // 2 :]
        if len(pieces) % 2 == 0:
            return others
        return [(self._ends_of(replace(middle[0].piece, low=point(sp.S.Zero)))[0], middle[1]), *others]

    def _ends_of(self, piece: Piece) -> tuple[End, End]:
        return End(piece, -1, self._weights, self._depth), End(piece, 1, self._weights, self._depth)

    def _pieces(self, support: Support) -> Pieces:
        return list(map(self._ends_of, cut(self._exprs, support, self._depth)))

    def _needed_window(self, bits: int, power: int) -> Support:
        if (window := self._window(bits, power)) is None:
            raise refusal("the zeros or kinks in a tail have no end, and that tail is not known to be light")
        return window

    def _window(self, bits: int, power: int) -> Support | None:
        """The support without the parts of its tails where |x|**power times the density is below 2**-bits."""
        density, limits, peak = self._exprs[0], list(self._support), arb(0)
        with balls.precision(2 * self._depth):
            low, high = map(balls.constant, limits)
            for step in range(-8 * self._size, 8 * self._horizon + 80):
                reach = sp.Rational(1.0137 * 2 ** (step / 8))
                for index, side in enumerate((-1, 1)):
                    place = balls.constant(side * reach)
                    if limits[index].is_infinite and low < place < high:
                        form = form_near(density, place)
                        peak = max(peak, abs(form.value(0, place)[0] * place).lower())
                        tail = form.value(0, Range(place, place, 1))[0]
                        bound = tail.abs_upper() * (1 + abs(place)) ** power * arb(2) ** bits
                        if type(tail) is Range and tail.power < -power and bound < peak:
                            limits[index] = side * reach
                if not any(limit.is_infinite for limit in limits):
                    return limits[0], limits[1]
        return None
