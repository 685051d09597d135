"""Counting the outliers: against white noise where that fits the bulk, and otherwise by a gap."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from spiketheory.inference.data.inputs import Array
from spiketheory.inference.noise_model import bulk_fit, gaps
from spiketheory.inference.noise_model.p_values import Calibration, EdgeNull
from spiketheory.inference.noise_model.sample_whitening import SampleMatrix
from spiketheory.inference.noise_model.symmetric_whitening import SymmetricMatrix
from spiketheory.inference.noise_model.whitening import Scales, Whitened, leverage

_MOST_ROUNDS, _MOST_GAP_ROUNDS = 30, 6
_MOST_UNPROVED = 3
_CLEAR_GAP = 1.0
"""A gap ratio that noise does not reach, even when its scales were fitted to a rank that ends there."""


class NoiseModel(StrEnum):
    """What the outliers stand out from."""

    WHITE = "white"
    """Independent entries, which fit the bulk."""
    CORRELATED = "correlated"
    """Any noise whose spectrum has no gap."""


@dataclass(frozen=True)
class Outliers:
    """The p-value of each outlier, or of noise alone if there is none, and the matrix that has them."""

    white: Whitened
    rank: int
    p_values: list[float]
    calibration: Calibration
    noise_model: NoiseModel = NoiseModel.WHITE
    resolution: float = 0.0
    """The least p-value that permutations could give, if the last tests used any."""

    @property
    def eigenvalues(self) -> Array:
        """The spectrum, for noise of variance 1."""
        return self.white.spectrum(self.rank)

    @property
    def deviations(self) -> Array:
        """The noise's standard deviation in each column."""
        scales = self.white.scales.columns ** (2 if isinstance(self.white, SymmetricMatrix) else 1)
        return np.asarray(scales * np.sqrt(self.white.bulk(self.rank).variance))

    def surely_rank(self, level: float) -> int:
        """The number of outliers at a tenth of the level, or as near to that as the permutations go."""
        return int(np.cumprod(np.array(self.p_values[: self.rank]) <= max(level / 10, self.resolution)).sum())


def count_outliers(white: Whitened, level: float, rng: np.random.Generator) -> Outliers:
    """The outliers, under the simplest model of the noise that fits."""
    first_scales = white.scales
    found = in_white_noise(white, level, rng)
    if found and (white.count >= gaps.SHORT or _is_credible(white, found.rank)):
        return found
    if found:
        other = _above_a_gap(type(white)(white.data, white.known, first_scales, white.lost), level)
        return found if other.rank >= found.rank - 1 else other
    if white.scales.columns is not first_scales.columns:
        white.rescale(first_scales)
    return _above_a_gap(white, level)


def _is_credible(white: Whitened, rank: int) -> bool:
    """Whether so many spikes are few for a short spectrum, or stand far above a bulk that is left to check.

    Otherwise they would fit correlated noise as well, and the gap test must bear them out.
    """
    if rank <= max(1, white.count // 6):
        return True
    root = np.sqrt(white.bulk(rank).shape.get("ratio", 1.0))
    last, following = white.eigenvalues[rank - 1 : rank + 1]
    # The step down to the bulk exceeds that across it, from edge to edge of the Marchenko–Pastur law.
    return bool(2 * rank < white.count and last * (1 - root) ** 2 > following * (1 + root) ** 2)


def in_white_noise(white: Whitened, level: float, rng: np.random.Generator) -> Outliers | None:
    """Test the eigenvalues from the top, each against the noise that is left without those above it.

    The first test comes before any spike is fitted, so pure noise passes it with probability `level`.
    The result is None if white noise does not explain what is left.
    """
    most, first_scales = _identifiable(white), white.scales
    if _is_hopeless(white, level, most):
        return None
    null = EdgeNull.fitted(white, 0, level, rng)
    if (first := null.p_value(white, 0)) > level:
        return Outliers(white, 0, [first], null.method, resolution=null.resolution)
    calibration, fitted, recalibrated, is_settled = null.method, 0, False, False
    for _ in range(_MOST_ROUNDS):
        rank = len(_p_values(white, null, level, most))
        if not (is_settled and fitted == rank):
            fitted = _next_rank(white, fitted, rank)
            is_settled = _refit(white, fitted)
            if not is_settled and _is_hopeless(white, level, most):
                return None
        elif recalibrated:
            break
        else:
            null, recalibrated = EdgeNull.fitted(white, rank, level, rng), True
    *p_values, beyond = first, *_p_values(white, null, level, most)
    rank = len(p_values)
    has_rival = white.count >= gaps.FEWEST_EIGENVALUES  # with fewer, one spike is all that can be told
    if beyond <= level and has_rival:
        return None
    has_fitted = white.count >= gaps.SHORT and bulk_fit.misfit(white, rank) <= bulk_fit.LIMIT
    while rank and (p_value := _weakest_p_value(white, rank, null, level, first_scales)) > level:
        rank -= 1
    # A few outliers that are not proved may still be real, and are then no part of the misfit.
    # In a short spectrum they would be most of it.
    is_close = has_fitted and 0 < len(p_values) - rank <= _MOST_UNPROVED
    # With enough spikes any spectrum can be fitted, so a high rank must also show as a gap.
    is_plausible = white.is_low(rank) or rank in _clear_gaps(white)
    if has_rival and not (is_plausible and (is_close or bulk_fit.fits(white, rank, rng))):
        return None
    return Outliers(white, rank, p_values[:rank] or [p_value], calibration, resolution=null.resolution)


def _weakest_p_value(white: Whitened, rank: int, null: EdgeNull, level: float, first_scales: Scales) -> float:
    """That of the last outlier, against an edge that allows for dependence too mild to be sure of.

    Scales that were fitted with an outlier strengthen it, and most so if it sits on a few columns. Unless it
    is beyond doubt, they are fitted again without it, and they stay so if it then fails.
    """
    misfit, before = bulk_fit.misfit(white, rank), white.scales
    is_marginal = EdgeNull(white).p_value(white, rank - 1, bulk_fit.narrowed_top(white, rank, misfit)) > 1e-9
    is_local = rank > 1 and np.max(white.factors(rank)[1][:, -1] ** 2) > 0.15
    if white.known.variance is None and (is_marginal or is_local):
        if rank == 1:
            white.rescale(first_scales)
        for _ in range(_MOST_ROUNDS if rank > 1 else 0):
            if _refit(white, rank - 1):
                break
    p_value = null.p_value(white, rank - 1, bulk_fit.narrowed_top(white, rank, misfit))
    if is_marginal and rank > 1:  # two false outliers would take up the misfit between them
        above = bulk_fit.narrowed_top(white, rank - 1, bulk_fit.misfit(white, rank - 1))
        p_value = max(p_value, null.p_value(white, rank - 2, above))
    if p_value <= level and white.scales is not before:
        white.rescale(before)
    return p_value


def _is_hopeless(white: Whitened, level: float, most: int) -> bool:
    """Whether the bulk is far too wide at any plausible rank, and no other scales would mend that."""
    if white.count < 30 or bulk_fit.misfit(white, 0) < bulk_fit.GROSS:
        return False
    plausible = max([white.highest_low_rank, *_clear_gaps(white)])
    rank = len(_p_values(white, EdgeNull(white), level, min(most, plausible)))
    if (misfit := bulk_fit.misfit(white, rank)) < bulk_fit.GROSS:
        return False
    columns, rows = white.unevenness(rank)
    return bool(misfit > 2 * (columns * len(white.data) + rows * white.data.shape[1]))


def _clear_gaps(white: Whitened) -> list[int]:
    """The ranks in the top half of the spectrum that end in a wide gap."""
    count = min(white.count // 2, white.count - gaps.SPAN - 1)
    if count < 1:
        return []
    return [
        int(k) + 1 for k in np.flatnonzero(gaps.log_gap_ratios(white.positive_spectrum, count) > _CLEAR_GAP)
    ]


def _above_a_gap(white: Whitened, level: float) -> Outliers:
    """The rank is where the last significant gap is. The first test comes before any spike is fitted."""
    is_tall = isinstance(white, SampleMatrix) and white.samples >= 2 * white.dimension
    tall = white if is_tall and white.known.variance is None else None

    def p_values() -> list[float]:
        if isinstance(tall, SampleMatrix):
            tall.scale_by_unique_variance()
        # A gap further down vouches for the eigenvalues above it too.
        return list(np.minimum.accumulate(gaps.gap_p_values(white.positive_spectrum)[::-1])[::-1])

    found = p_values()
    for _ in range(_MOST_GAP_ROUNDS if found[0] <= level else 0):
        rank, before = sum(p <= level for p in found), white.scales
        scales = white.refitted(rank)
        scales = replace(scales, columns=before.columns) if tall else scales
        if _change(white, scales, rank) < 1:
            break
        white.rescale(scales)
        if (again := p_values())[0] > level:
            white.rescale(before)
            break
        found = again
    significant = [float(p) for p in found if p <= level]
    return Outliers(
        white, len(significant), significant or [float(found[0])], Calibration.GAP, NoiseModel.CORRELATED
    )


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
