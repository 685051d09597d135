"""How the integrands behave at the end of a piece: whether they converge, and whether they jump."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

from flint import acb, arb, ctx

from spiketheory.arithmetic import balls
from spiketheory.errors import PrecisionError
from spiketheory.noise.certified.budget import refusal
from spiketheory.noise.certified.smooth_pieces import Piece
from spiketheory.noise.expressions.dual_numbers import Scalar, duals
from spiketheory.noise.expressions.exponential_form import dominant, form_near
from spiketheory.noise.expressions.interval_bounds import Range
from spiketheory.noise.expressions.structure import waves

Weights = Callable[..., dict[str, Scalar]]
"""From x, g′/g and each other function of a piece with its derivative, to the functions to be averaged."""


@dataclass(frozen=True)
class SecondOrder:
    """Weights that are functions of x, (log g)′ and (log g)″."""

    weights: Callable[[Scalar, Scalar, Scalar], dict[str, Scalar]]

    def __call__(self, place: Scalar, slope: Scalar, bend: Scalar = 0) -> dict[str, Scalar]:
        return self.weights(place, slope, bend)


STEEP = -200
"""A tail that is proved to fall faster than this power is integrated with a proved bound."""


def sampled(
    piece: Piece, weights: Weights, near: Any, origin: Any, offset: Scalar
) -> tuple[Scalar, Scalar, Any]:
    """The density's m and E, and the weights, at origin + offset. `near` is a real ball close to that."""
    density, *others = piece.exprs
    form = form_near(density, near)
    mantissa, exponent, slope = form(origin, offset)
    more = duals(*others)(origin, offset) if others else ()
    if isinstance(weights, SecondOrder):
        more = (form.log_bend(origin, offset),)
    return mantissa, exponent, weights(offset + origin if origin else offset, slope, *more)


class End:
    """One end of a piece. `side` is −1 for the lower and 1 for the upper."""

    def __init__(self, piece: Piece, side: int, weights: Weights, depth: int):
        self.piece, self.side, self.weights, self.depth = piece, side, weights, depth
        self.place = piece.high if side > 0 else piece.low
        self.is_infinite = not self.place().is_finite()

    def approach(self, distance: Any) -> Any:
        """The place at a distance from a finite end, or at that distance from 0 towards an infinite one."""
        return self.side * distance if self.is_infinite else self.place() - self.side * distance

    def sample(self, distance: Any) -> tuple[Any, Any, dict[str, Any]]:
        """The density's m and E, and the weights, at that place."""
        place = self.approach(distance)
        return sampled(self.simplified(place, 0, place), self.weights, place, 0, place)

    def simplified(self, near: Any, origin: Any, offset: Scalar) -> Piece:
        """The piece, with only the terms of the density that count on a real point or interval."""
        density, *others = self.piece.exprs
        return replace(self.piece, exprs=(dominant(density, near, origin, offset), *others))

    @cached_property
    def is_proved(self) -> bool:
        """Whether the integrands are analytic at this finite end, or fall steeply in this tail."""
        with balls.precision(2 * self.depth):
            far = arb(2) ** self.depth
            if self.is_infinite:
                tail = Range(self.side * far, self.side * far, 1)
                mantissa, exponent, weights = sampled(self.piece, self.weights, self.side * far, 0, tail)
                values = [exponent.exp() * mantissa * weight for weight in weights.values()]
                return all(type(v) is Range and v.power < STEEP and v.abs_upper().is_finite() for v in values)
            box = acb(arb(0, 1 / far), arb(0, 1 / far))
            mantissa, exponent, weights = sampled(self.piece, self.weights, self.place(), self.place(), box)
            return all(acb(value).is_finite() for value in (mantissa, exponent, *weights.values()))

    @cached_property
    def rates(self) -> dict[str, float]:
        """For each weight, the power a in the integral's remainder: δ**a, or T**-a. It converges if a > 0."""

        def logarithms(distance: Any) -> list[Any]:
            mantissa, exponent, weights = self.sample(distance)
            return [(distance * mantissa * (1 + abs(weight))).log() + exponent for weight in weights.values()]

        columns = zip(*(self._sharp(logarithms, distance) for distance in self._distances()), strict=True)
        return {name: self._rate(column) for name, column in zip(self.names, columns, strict=True)}

    @property
    def never_settles(self) -> bool:
        """Whether this is a heavy tail that oscillates."""
        if not self.is_infinite or self.is_proved or not any(map(waves, self.piece.exprs)):
            return False
        with balls.precision(10 * self.depth):
            far = self.approach(arb(2) ** self.depth)
            is_wavy = any(map(waves, self.simplified(far, 0, far).exprs))
        return is_wavy and min(self.rates.values()) < math.inf

    def vanishes(self, function: Callable[[Any], Any]) -> bool:
        """Whether a function of the distance to this finite end tends to zero."""
        for bits in (40 * self.depth, 160 * self.depth):
            with balls.precision(bits):
                values = [abs(function(distance)) for distance in self._distances()]
                if all(value > 0 for value in values):
                    return self._rate([value.log() for value in values], slowly=0) > 0
                if values[-1].contains(0) and values[-1] < arb(2) ** -self.depth:
                    return True
        raise self._unresolved()

    @cached_property
    def names(self) -> list[str]:
        return list(self.weights(arb(0), arb(0), *[(arb(0), arb(0))] * (len(self.piece.exprs) - 1)))

    def _distances(self) -> Iterator[Any]:
        return (arb(2) ** ((1 if self.is_infinite else -1) * self.depth * 2**k) for k in range(4))

    def _sharp(self, function: Callable[[Any], list[Any]], distance: Any) -> list[Any]:
        for bits in (2 * self.depth, 10 * self.depth, 40 * self.depth, 160 * self.depth):
            with balls.precision(bits):
                values = function(distance)
                if all(value.rel_one_accuracy_bits() > self.depth for value in values):
                    return values
        raise self._unresolved()

    def _rate(self, logarithms: Any, slowly: int = -1) -> float:
        """The a in log f = −a D + k log D + c, where D doubles from one value to the next.

        If a is 0, the sign of `slowly` − k stands in for it, since a sum of D**k converges for k < −1.
        """
        with balls.precision(2 * self.depth):
            steps = [(b - a) / arb.const_log2() for a, b in pairwise(logarithms)]
            first, second = ((steps[k] - steps[k + 1]) / (self.depth * 2**k) for k in (0, 1))
            ratio = second / first
            if ratio > 1.2:
                return math.inf if second > 0 else -math.inf
            if ratio > 0.8:
                return float(second)
            if abs(second) < arb(1) / self.depth:
                return 1e-300 if steps[-1] < slowly - 0.25 else 0.0
        raise self._unresolved()

    def _unresolved(self) -> PrecisionError:
        return refusal(f"the behaviour towards x = {self} cannot be resolved")

    def __str__(self) -> str:
        place = self.place()
        return f"{0 if place.contains(0) else float(place):.6g}"


def whole_words(bits: int) -> int:
    """The next multiple of 64, so that caches see few precisions."""
    return -bits // 64 * -64


def precisely(function: Callable[[], list[Any]], error: Any, spare: int) -> list[Any]:
    """A function's balls with radii below `error`, or sharp to the working precision, by raising that."""
    working = ctx.prec
    for extra in (spare, 3 * spare + 64, 9 * spare + 1024):
        with balls.precision(whole_words(working + extra)):
            values = function()
        if all(value.rad() < error or value.rel_accuracy_bits() > working - 16 for value in values):
            break
    return values
