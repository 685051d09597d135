"""What the analyst takes away: loadings, scores, the denoised matrix and the covariance."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np
import sympy as sp
from scipy.special import chdtrc

from spiketheory.errors import InputError
from spiketheory.formulas.formula import Formula
from spiketheory.inference.data.exact_structure import Columns
from spiketheory.inference.data.inputs import Array
from spiketheory.inference.one_view.strengths import Strength
from spiketheory.theory.spikes.shrinkers import least_squares


@dataclass(frozen=True)
class Components:
    """The spikes of a matrix of samples, as arrays with a column for each.

    `loadings` are unit vectors on the noise's scale, for the kept columns, whose noise has these
    `deviations`. `scores` are on that scale too, for all the rows.
    """

    columns: Columns
    means: Array
    deviations: Array
    loadings: Array
    scores: Array
    strengths: list[Strength]
    shrinkage: Array
    """The factors on the scores that give the least squared error."""
    noise_variance: float = 1.0
    """The mean of the rows' variances, where they differ."""
    correlated: Array | None = None
    """The centred data, if the noise is correlated and so has a covariance to estimate."""

    def first(self, rank: int | None) -> Self:
        """Only so many of the spikes."""
        return replace(
            self,
            loadings=self.loadings[:, :rank],
            scores=self.scores[:, :rank],
            strengths=self.strengths[:rank],
            shrinkage=self.shrinkage[:rank],
        )

    @property
    def directions(self) -> Array:
        """The loadings in the data's units and for all its columns, as rows. They are not normalised."""
        return self.columns.restored(self.loadings.T * self.deviations)

    def denoised(self) -> Array:
        """The shrunken spikes plus the means, unless those are no more than noise around 0 would have."""
        means, kept = self.means, self.means[self.columns.kept]
        chi_square = len(self.scores) * np.sum((kept / self.deviations) ** 2) / self.noise_variance
        if chdtrc(len(kept), chi_square) > 1e-3:
            means = means - self.columns.restored(kept[None])[0]
        return np.asarray(means + self.scores * self.shrinkage @ self.directions)

    def covariance(self) -> Array:
        """That of the columns, with the least Frobenius error on the noise's scale."""
        if self.correlated is None:
            excess = np.array([shrunk(strength.snr, strength.overlap) for strength in self.strengths])
            matrix = self.loadings * excess @ self.loadings.T + np.eye(len(self.loadings))
            matrix *= self.noise_variance
        else:
            matrix = shrunk_covariance(self.correlated / self.deviations)
        half = self.columns.restored(matrix * self.deviations * self.deviations[:, None])
        return self.columns.restored(half.T)


class SymmetricComponents(Components):
    """Those of a symmetric matrix, where the noise of an entry is the product of two `deviations`."""

    def denoised(self) -> Array:
        amplitudes = np.array(
            [shrunk(np.sqrt(s.snr * len(self.loadings)), s.overlap) for s in self.strengths]
        )
        return np.asarray(self.means + self.directions.T * amplitudes @ self.directions)

    def covariance(self) -> Array:
        raise InputError("a symmetric matrix has no samples, and so no covariance: denoised() estimates it")


def shrunk(amplitude: float, alignment: float) -> float:
    """The best weight on a pattern that has this `alignment` with a true one of this `amplitude`."""
    return float(_shrinker()(amplitude=amplitude, alignment=alignment))


@cache
def _shrinker() -> Formula:
    return Formula(least_squares(*sp.symbols("amplitude alignment", real=True))[0])


def shrunk_covariance(centred: Array) -> Array:
    """The sample covariance, with each eigenvalue replaced by the variance that its vector has in new data.

    That is 1/(λ |g(λ)|²), for the Cauchy transform g of the samples' Gram matrix (Ledoit and Péché), which is
    taken a little above the real axis.
    """
    samples, size = len(centred) - 1, centred.shape[1]
    _, singular, axes = np.linalg.svd(centred, full_matrices=False)
    values = singular[singular > 1e-7 * singular[0]][:samples] ** 2 / samples
    count, axes = len(values), axes[: len(values)]
    z = values * (1 + 1j * np.sqrt(min(size / samples, samples / size) / count))
    cauchy = (np.sum(1 / (z[:, None] - values), axis=1) + (samples - count) / z) / samples
    variances = 1 / (values * abs(cauchy) ** 2)
    unseen = 1 / ((size / samples - 1) * np.mean(1 / values)) if size > samples else 0.0
    unseen = min(unseen, variances.max())
    matrix = axes.T * (variances - unseen) @ axes + unseen * np.eye(size)
    return np.asarray(matrix * values.sum() / np.trace(matrix))
