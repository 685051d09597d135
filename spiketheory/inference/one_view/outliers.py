"""Counting the outliers, while fitting the scales of the noise that is left without them."""

from dataclasses import dataclass, replace

import numpy as np

from spiketheory.inference.data.inputs import Array
from spiketheory.inference.noise_model.p_values import EdgeNull
from spiketheory.inference.noise_model.symmetric_whitening import Symmetric
from spiketheory.inference.noise_model.whitening import Scales, Whitened, leverage

_MOST_ROUNDS = 30


@dataclass(frozen=True)
class Outliers:
    """The p-value of each outlier and then of the next eigenvalue, with the matrix that has them."""

    white: Whitened
    rank: int
    p_values: list[float]
    null: EdgeNull
    is_capped: bool = False

    @property
    def eigenvalues(self) -> Array:
        """The spectrum, in the units of the limiting law."""
        return self.white.spectrum(self.rank)

    @property
    def deviations(self) -> Array:
        """The noise's standard deviation in each column."""
        scales = self.white.scales.columns ** (2 if isinstance(self.white, Symmetric) else 1)
        return np.asarray(scales * np.sqrt(self.white.bulk(self.rank).variance))

    def surely_rank(self, level: float) -> int:
        """The number of outliers at a tenth of the level, or as near to that as the permutations go."""
        least = 0 if self.null.draws is None else 1 / (len(self.null.draws) + 1)
        return int(np.cumprod(np.array(self.p_values[: self.rank]) <= max(level / 10, least)).sum())


def count_outliers(white: Whitened, level: float, max_rank: int | None, rng: np.random.Generator) -> Outliers:
    """Test the eigenvalues from the top, each against the noise that is left without those above it.

    The first test comes before any spike is fitted, so pure noise passes it with probability `level`.
    """
    null = EdgeNull(white, 0, level, rng)
    first, most = null.p_value(white, 0), _identifiable(white)
    most = most if max_rank is None else min(most, max_rank)
    if first > level or most == 0:
        return Outliers(white, 0, [first], null, is_capped=first <= level)
    fitted, recalibrated, is_settled = 0, False, False
    for _ in range(_MOST_ROUNDS):
        rank = len(_p_values(white, null, level, most))
        if not (is_settled and fitted == rank):
            fitted = _next_rank(white, fitted, rank)
            is_settled = _refit(white, fitted)
        elif recalibrated:
            break
        else:
            null, recalibrated = EdgeNull(white, rank, level, rng), True
    p_values = [first, *_p_values(white, null, level, most)]
    return Outliers(white, len(p_values) - 1, p_values, null, is_capped=p_values[-1] <= level)


def _p_values(white: Whitened, null: EdgeNull, level: float, most: int) -> list[float]:
    """From the second eigenvalue to the first that is not significant: one for each outlier."""
    p_values = [null.p_value(white, 1)]
    while p_values[-1] <= level and len(p_values) < most:
        p_values.append(null.p_value(white, len(p_values) + 1))
    return p_values


def _identifiable(white: Whitened) -> int:
    """The most spikes that leave half the spectrum to noise, and the scales identified (Ledermann)."""
    columns = white.data.shape[1]
    bound = int((2 * columns + 1 - np.sqrt(8 * columns + 1)) / 2) if white.sides else columns
    return max(1, min(white.count // 2, bound))


def _next_rank(white: Whitened, fitted: int, rank: int) -> int:
    """The rank to fit the scales at. Until those are right, what lies below the widest gap may be false."""
    if rank <= fitted + 1 or white.bulk(rank).variance > 0.95 * white.bulk(fitted).variance:
        return rank
    top = np.abs(white.eigenvalues[fitted : rank + 1]) + np.finfo(float).tiny
    return min(rank, max(fitted + 1 + int(np.argmin(top[1:] / top[:-1])), fitted * 3 // 2))


def _refit(white: Whitened, rank: int) -> bool:
    """Fit the scales at this rank. True if another round would change nothing that matters."""
    scales = white.refitted(rank)
    change = _change(white, scales, rank)
    # Each round leaves a share of the change that is about the largest leverage.
    shrinkage = min(1.0, 4 * float(leverage(white.factors(rank)[1]).max()))
    if change < 1:
        white.scales = replace(scales, columns=white.scales.columns, rows=white.scales.rows)
    else:
        white.rescale(scales)
    return change * shrinkage < 1


def _change(white: Whitened, scales: Scales, rank: int) -> float:
    """Below 1 if these scales would move the edge and the outliers by far less than those fluctuate."""
    old, samples = white.scales, len(white.data)
    if (old.rows is None) != (scales.rows is None):
        return np.inf
    columns = 2 * np.log(scales.columns / old.columns)
    rows = 0.0 if old.rows is None or scales.rows is None else np.std(2 * np.log(scales.rows / old.rows))
    tolerance = np.sqrt(0.05 * samples ** (-2 / 3) * np.sqrt(white.count / max(white.data.shape)))
    along_spikes = (columns - columns.mean()) @ white.factors(rank)[1] ** 2
    return float(
        max(columns.std() / tolerance, rows / tolerance, abs(along_spikes).max() * np.sqrt(samples) / 0.3)
    )
