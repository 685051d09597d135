"""One data matrix: its outliers, plain or after the entrywise transform, and the spikes behind them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from spiketheory.inference.data.inputs import Array, Known, real, whole
from spiketheory.inference.noise_model.data_theory import (
    COVARIANCE,
    MEAN,
    WIGNER,
    Model,
    Problem,
    inverse,
    value,
)
from spiketheory.inference.noise_model.estimated_transform import Score, sample, score_of
from spiketheory.inference.noise_model.symmetric_whitening import SymmetricMatrix
from spiketheory.inference.noise_model.whitening import Whitened, blocks, in_units
from spiketheory.inference.one_view.outliers import Outliers, in_white_noise

_SMOOTHNESS = 8.0
"""The steps of an estimated score are so many times as wide as the error of an entry's fit, or wider."""


@dataclass(frozen=True)
class Gain:
    """How the SNR of a model's spike relates to the effective one, which the spectrum shows.

    `efficiency` is the measured gain over the limiting one, and `uncertainty` its relative standard error.
    """

    model: Model
    score: Score | None = None
    alpha: float = 0.0
    efficiency: float = 1.0
    uncertainty: float = 0.0

    def snr(self, effective: float) -> float:
        """The SNR that is raised to this one."""
        if self.score is None:
            return effective / self.efficiency
        point = {"fisher": self.score.fisher, "alpha": self.alpha}
        formula = self.model.transformed.effective_snr
        return inverse(lambda snr: value(formula, snr=snr, **point), effective / self.efficiency, 0.0) or 0.0


def plain_gain(found: Outliers, model: Model) -> Gain:
    """Dividing by estimated variances adds their error, and the mean of 1/χ² raises the SNR a little."""
    white = found.white
    if white.known.has_variance:
        return Gain(model)
    by_column = white.known.variance is None and model is not WIGNER
    freedom = max(len(white.data) - 1 - found.rank, 4)
    uncertainty = np.sqrt((max(white.scales.w4, 1) - 1) / white.data.size)
    return Gain(model, efficiency=freedom / (freedom - 2 * by_column), uncertainty=uncertainty)


def transformed_outliers(
    plain: Outliers,
    model: Model,
    is_given: bool,
    level: float,
    rng: np.random.Generator,
) -> tuple[Outliers, Gain] | None:
    """The outliers after the entrywise transform. None if it does not help.

    The choice rests on the noise alone, so that one test is made. The exceptions are a transform that loses
    outliers which were beyond doubt, and one that makes an outlier of its own. Then the data are not a signal
    added to noise of one density, as the models have it.
    """
    sure = effective_snrs(plain, model)[: plain.surely_rank(level)]
    # Removing a spike helps once it blurs the noise more than the error of its fit does.
    strong = sum(snr > 1 + value(model.threshold, **plain.white.shape) ** 2 for snr in sure)
    if not plain.white.is_low(plain.rank) or (transformed := _linearised(plain.white, strong, model)) is None:
        return None
    white, gain, correlation = transformed
    found = in_white_noise(white, level, rng)
    if found is None or found.rank < len(sure):
        return None
    if found.rank > len(sure) and _is_artefact(plain, found, correlation):
        return None
    gain = replace(gain, efficiency=gain.efficiency / float(np.mean(found.deviations**2)))
    if sure and model is MEAN and not is_given:
        gain = _likelier(gain, sure[-1], effective_snrs(found, model)[len(sure) - 1])
    return found, gain


def _is_artefact(plain: Outliers, found: Outliers, correlation: float) -> bool:
    """Whether an outlier of the transformed matrix is missing from the plain one.

    The score is a sufficient statistic. So along a true signal, too, the plain entries are the transformed
    ones times their `correlation`, plus noise. A pattern in the entries' variance or shape falls short of
    that, or leaves the transformed rows uneven.
    """
    if found.white.scales.rows is not None and plain.white.scales.rows is None:
        return True
    scores, loadings = found.white.factors(found.rank)
    lengths = np.linalg.norm(scores, axis=0)
    seen = np.sum(scores * (plain.white.matrix @ loadings), axis=0) / lengths
    seen /= np.sqrt(plain.white.bulk(plain.rank).variance)
    expected = correlation * lengths / np.sqrt(found.white.bulk(found.rank).variance)
    noise = np.sqrt(max(1 - correlation**2, 0) * (2 if isinstance(found.white, SymmetricMatrix) else 1))
    return bool(np.any(expected - seen > np.maximum(4 * noise, 0.1 * expected)))


def _likelier(gain: Gain, plain: float, effective: float) -> Gain:
    """The transform strengthens a spiked mean more than a spiked covariance, and most so for a weak spike."""
    other = replace(gain, model=COVARIANCE)
    as_mean, as_covariance = (abs(np.log(one.snr(effective) / plain)) for one in (gain, other))
    return other if as_covariance < as_mean - 0.05 else gain


def _linearised(white: Whitened, rank: int, model: Model) -> tuple[Whitened, Gain, float] | None:
    """The transformed matrix, to first order around the top components. None if no transform would help.

    The theory needs a signal that is small in each entry. The score of a strong one has higher powers of it,
    which are further spikes. So only the noise is transformed, and the fit is added at the transform's slope.
    The last result is the correlation between the noise's entries before and after.
    """
    spread = np.sqrt(white.bulk(rank).variance)
    entries = sample(white, rank) / spread
    # The fit's error stays in the noise. A score as sharp as that, as at an atom, makes spikes of its powers.
    error = np.sqrt(max(rank, 1) * sum(1 / length for length in white.data.shape))
    if (score := score_of(white, entries, _SMOOTHNESS * error)) is None:
        return None
    alpha = score.alpha(model)
    transform, limit = (
        score.normalised(alpha),
        (score.fisher + alpha) ** 2 / (score.fisher + 2 * alpha + alpha**2),
    )
    slopes = (transform(entries + 0.02) - transform(entries - 0.02)) / 0.04
    slope, noise = slopes.mean(), white.noise(rank, held_out=True)
    for block in blocks(noise):
        noise[block] = transform(noise[block] / spread) + slope / spread * (
            white.matrix[block] - noise[block]
        )
    uncertainty = np.std(2 * slopes / slope - transform(entries) ** 2) / np.sqrt(entries.size)
    gain = Gain(model, score, alpha, slope**2 / limit, uncertainty)
    del white.matrix  # to save memory
    result = white.like(noise, uneven=False if rank else None, exact=score.is_exact and not rank)
    return result, gain, float(np.corrcoef(entries, transform(entries))[0, 1])


def effective_snrs(found: Outliers, model: Model) -> list[float]:
    """For each outlier, the SNR of the plain model that has it."""
    shape = found.white.shape
    threshold = value(model.threshold, **shape)
    return [
        inverse(lambda snr: value(model.outlier, snr=snr, **shape), eigenvalue, threshold) or threshold
        for eigenvalue in found.eigenvalues[: found.rank].tolist()
    ]


def transformed_pca(
    data: Any, count: int = 1, *, model: str | None = None, snr: Any = None, **known: Any
) -> tuple[Array, Array]:
    """PCA after JCL's entrywise transform (3.2) or (3.3), which lowers the threshold for non-Gaussian noise.

    Parameters
    ----------
    data, model, **known
        As in `detect`. The score is estimated unless `noise` is given.
    count
        How many directions to return.
    snr
        For ``spiked_covariance``, the SNR at which α is optimal. Without it, α is √F.

    Returns
    -------
    eigenvalues, directions
        The spectrum in descending order and in the units of the limiting law, and the top loadings as rows.

    Examples
    --------
    >>> from spiketheory import Noise
    >>> rng = np.random.default_rng(0)
    >>> u, v = rng.choice([-1, 1], (2, 400)) / 20
    >>> data = Noise("bimodal").sample((400, 400), rng) + np.sqrt(0.9 * 400) * np.outer(v, u)
    >>> eigenvalues, (direction,) = transformed_pca(data)
    >>> bool(eigenvalues[0] > 4.4), bool((direction @ u) ** 2 > 0.4)
    (True, True)
    """
    problem = Problem.complete(data, model, Known.of(**known))
    white = result = problem.whitened()
    snr = None if snr is None else real("snr", snr, 0)
    if score := score_of(white):
        result = score.applied(white, score.alpha(problem.model, snr))
    directions = result.directions(min(whole("count", count, 1), white.count))
    return result.bulk(0).eigenvalues, problem.columns.padded(in_units(directions, white.scales.columns))
