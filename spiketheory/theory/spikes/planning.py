"""The inverse questions: how strong a signal, or how many samples, an experiment needs.

A number of samples is the real number at which the goal is just met, in the limit of a large dimension.
"""

from collections.abc import Callable
from typing import Any

import sympy as sp

from spiketheory.numerics.crossing import Crossing
from spiketheory.theory.derivation_steps import numerator, solve_linear
from spiketheory.theory.family import Family, quantity
from spiketheory.theory.spikes.rank_one import Transition
from spiketheory.theory.statistics.weak_detection import Test
from spiketheory.theory.symbols import k1, k2, q_x, q_y, ratio, snr, x

overlap = sp.Symbol("overlap", nonnegative=True)
error = sp.Symbol("error", positive=True)
dimension, dimension_x, dimension_y = sp.symbols("dimension dimension_x dimension_y", positive=True)


class SnrPlanning(Family):
    """The SNR that a spiked model needs for a wanted overlap."""

    _spike: Callable[[sp.Expr], Transition]
    _snr_at: Callable[[sp.Expr], Any]
    """The SNR that has a given effective one."""

    @quantity(overlap)
    def snr_for_overlap(self) -> tuple[Any, ...]:
        """The SNR at which the squared cosine reaches `overlap`. At overlap 0 it is the threshold."""
        equation = numerator(self._spike(snr).overlaps[0] - overlap, snr)
        if equation.degree() == 1:
            return self._snr_at(solve_linear(equation.as_expr(), snr)), overlap < 1
        # The roots have opposite signs.
        a, b, c = (equation if equation.LC().subs(overlap, 0) > 0 else -equation).all_coeffs()
        return self._snr_at((sp.sqrt(b**2 - 4 * a * c) - b) / (2 * a)), overlap < 1


class SamplePlanning(Family):
    """The samples that a spiked model with a `ratio` needs, for an outlier or for a wanted overlap."""

    _spike: Callable[[sp.Expr], Transition]
    _at_effective: Callable[[Callable[[sp.Expr], sp.Expr]], Any]
    """A function of the effective SNR, in the model's parameters."""

    def _samples(self, goal: sp.Expr) -> Any:
        samples = dimension / solve_linear(self._spike(snr).overlaps[0] - goal, ratio)
        return self._at_effective(lambda effective: samples.xreplace({snr: effective}))

    @quantity(dimension)
    def samples_needed(self) -> tuple[Any, ...]:
        """The number of samples above which a spike of this SNR makes an outlier."""
        return self._samples(sp.S.Zero), snr > 0

    @quantity(overlap, dimension)
    def samples_for_overlap(self) -> tuple[Any, ...]:
        """The number of samples at which the squared cosine reaches `overlap`."""
        return self._samples(overlap), snr > 0, overlap < 1


class PlannedTest(Test):
    """A test whose error falls from 1 to 0 as the SNR rises to the threshold."""

    def _reaching_error(self, unknown: dict[sp.Symbol, sp.Expr]) -> sp.Expr:
        """The x that gives the `error`. The two means draw apart with x, without bound at the threshold."""
        separation = sp.Piecewise((self._miss**2, self.limit.decay**2 < 1), (sp.oo, True))
        return Crossing.of(separation.xreplace(unknown), (sp.erfcinv(error) / (k2 - k1)) ** 2)

    @quantity(error)
    def snr_for_error(self) -> tuple[sp.Basic, ...]:
        """The SNR at which the sum of the type I and type II errors falls to `error`."""
        return self._reaching_error({snr: x}), error < 1


class RectangularTest(PlannedTest):
    """A test that more samples improve."""

    @quantity(error, dimension)
    def samples_for_error(self) -> tuple[sp.Basic, ...]:
        """The number of samples at which the sum of the type I and type II errors falls to `error`."""
        return dimension * self._reaching_error({ratio: 1 / x}), snr > 0, error < 1


def pca_samples(spike: Transition, power: sp.Expr, size: sp.Expr) -> sp.Expr:
    """The number of samples at which a Wishart matrix of this size has its threshold at `power`."""
    root = sp.Dummy(positive=True)  # √(size/samples), in which the threshold is at most quadratic
    threshold = sp.Poly(spike.threshold.subs(ratio, root**2), root)
    slope, curvature = threshold.nth(1), threshold.nth(2)
    return size * ((slope + sp.sqrt(slope**2 + 4 * curvature * power)) / (2 * power)) ** 2


def cross_samples(spike: Transition, power: sp.Expr) -> sp.Expr:
    """The same for a cross covariance. `power` may depend on the ratios, and meets the threshold once."""
    return Crossing.of((power / spike.threshold).xreplace({q_x: dimension_x / x, q_y: dimension_y / x}), 1)
