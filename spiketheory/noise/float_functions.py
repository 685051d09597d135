"""The float functions and the sampler of a density that is given by an expression."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp
from flint import arb

from spiketheory.arithmetic import balls
from spiketheory.noise import score
from spiketheory.noise.certified.expectations import Integrals, Support
from spiketheory.noise.expressions.structure import prepared
from spiketheory.noise.sampler import Floats, Quantiles

_BITS = 96
"""Interpolation on Gauss's nodes has half the bits of the integral."""

_HORIZON = 48
"""What lies more doublings than this towards a singular end, or along a heavy tail, is drawn as one point."""


class ExpressionNumerics:
    """The pdf, the score and the sampler of the `standard` density, which is that of (y − shift)/scale.

    `integrals` and `support` are those of y.
    """

    def __init__(
        self, integrals: Integrals, standard: sp.Expr, support: Support, shift: sp.Expr, scale: sp.Expr
    ):
        self._integrals, self._standard, self._shift, self._scale = integrals, standard, shift, scale
        low, high = (
            score.to_float((end - self._shift) / self._scale if end.is_finite else end) for end in support
        )
        self._support = (low, high)

    @cached_property
    def score(self) -> Callable[[Any], Any]:
        """−g′/g. Outside a bounded support the formula goes on, where it can."""
        return score.numpy_function(score.score(self._standard), self._support)

    @cached_property
    def _pdf(self) -> Callable[[Any], Any]:
        return score.numpy_function(prepared(self._standard), self._support)

    def pdf(self, points: Any) -> Any:
        """The density."""
        points = np.asarray(points, float)
        return np.where((points <= self._support[0]) | (points >= self._support[1]), 0.0, self._pdf(points))[
            ()
        ]

    @cached_property
    def _quantiles(self) -> Quantiles:
        found = self._integrals.panels(_BITS, _HORIZON)
        with balls.precision(136 + self._integrals.spare_bits):
            shift, scale = balls.constant(self._shift), balls.constant(self._scale)
            total = sum(sum(panel.masses) for panel in found)

            def place(ball: arb) -> float:
                return float((ball - shift) / scale)

            panels = [
                (place(p.low), place(p.high), (np.array(p.masses) / total).astype(float)) for p in found
            ]
        return Quantiles(panels)

    @property
    def landmarks(self) -> Floats:
        """The edges of the panels that hold mass."""
        return self._quantiles.edges

    def sample(self, size: tuple[int, ...], rng: np.random.Generator) -> Floats:
        """Independent draws."""
        return self._quantiles.sample(size, rng)
