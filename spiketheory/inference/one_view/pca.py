"""One data matrix: its outliers, plain or after the entrywise transform, and the spikes behind them."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.special import ndtri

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
from spiketheory.inference.noise_model.p_values import fluctuation
from spiketheory.inference.noise_model.whitening import Whitened, blocks, in_units
from spiketheory.inference.one_view.outliers import Outliers, count_outliers


@dataclass(frozen=True)
class Spike:
    """What an outlier says about its spike.

    Attributes
    ----------
    eigenvalue
        In the units of the limiting law.
    snr, interval
        The SNR whose outlier is there, and an interval at the confidence 1 − level. Its lower end is 0 if a
        spike at the threshold could have made the eigenvalue.
    direction, overlap
        A unit vector of loadings in the data's units, and its expected squared cosine with the true one.
    """

    eigenvalue: float
    p_value: float
    snr: float
    interval: tuple[float, float]
    overlap: float
    direction: Array = field(repr=False)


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
    max_rank: int | None,
    rng: np.random.Generator,
) -> tuple[Outliers, Gain] | None:
    """The outliers after the entrywise transform. None if it does not help.

    The choice rests on the noise alone, so that one test is made. The one exception is a transform that loses
    outliers which were beyond doubt: then the signal is not added to the noise, as the models have it.
    """
    sure = effective_snrs(plain, model)[: plain.surely_rank(level)]
    # Removing a spike helps once it blurs the noise more than the error of its fit does.
    strong = sum(snr > 1 + value(model.threshold, **plain.white.shape) ** 2 for snr in sure)
    if not plain.white.is_low(plain.rank) or (transformed := _linearised(plain.white, strong, model)) is None:
        return None
    found, gain = count_outliers(transformed[0], level, max_rank, rng), transformed[1]
    if found.rank < len(sure):
        return None
    gain = replace(gain, efficiency=gain.efficiency / float(np.mean(found.deviations**2)))
    if sure and model is MEAN and not is_given:
        gain = _likelier(gain, sure[-1], effective_snrs(found, model)[len(sure) - 1])
    return found, gain


def _likelier(gain: Gain, plain: float, effective: float) -> Gain:
    """The transform strengthens a spiked mean more than a spiked covariance, and most so for a weak spike."""
    other = replace(gain, model=COVARIANCE)
    as_mean, as_covariance = (abs(np.log(one.snr(effective) / plain)) for one in (gain, other))
    return other if as_covariance < as_mean - 0.05 else gain


def _linearised(white: Whitened, rank: int, model: Model) -> tuple[Whitened, Gain] | None:
    """The transformed matrix, to first order around the top components. None if no transform would help.

    The theory needs a signal that is small in each entry. The score of a strong one has higher powers of it,
    which are further spikes. So only the noise is transformed, and the fit is added at the transform's slope.
    """
    spread = np.sqrt(white.bulk(rank).variance)
    entries = sample(white, rank) / spread
    if (score := score_of(white, entries)) is None:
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
    return white.like(noise, uneven=False if rank else None, exact=score.is_exact and not rank), gain


def effective_snrs(found: Outliers, model: Model) -> list[float]:
    """For each outlier, the SNR of the plain model that has it."""
    shape = found.white.shape
    threshold = value(model.threshold, **shape)
    return [
        inverse(lambda snr: value(model.outlier, snr=snr, **shape), eigenvalue, threshold) or threshold
        for eigenvalue in found.eigenvalues[: found.rank].tolist()
    ]


def describe(found: Outliers, gain: Gain, spread: Model, directions: Array, level: float) -> list[Spike]:
    """The spikes. An interval holds the SNRs that could have made the outlier, in the model `spread`."""
    model, shape, size = gain.model, found.white.shape, float(found.white.data.shape[1])
    law, threshold = fluctuation(spread, 0), value(model.threshold, **shape)
    floor = value(law.scale, size=size, **shape)  # the normal law narrows to nothing at the threshold

    def end(eigenvalue: float, deviations: float) -> float:
        def reach(snr: float) -> float:
            outlier = value(model.outlier, snr=snr, **shape)
            variance = max(value(law.outlier_variance, snr=snr, **shape) / size, floor**2)
            variance += (value(model.outlier, snr=snr * (1 + gain.uncertainty), **shape) - outlier) ** 2
            return float(outlier * np.exp(deviations * np.sqrt(variance) / outlier))  # it stays positive

        return gain.snr(inverse(reach, eigenvalue, threshold) or 0.0)

    quantile = float(-ndtri(level / 2))
    return [
        Spike(
            eigenvalue=eigenvalue,
            p_value=p_value,
            snr=gain.snr(effective),
            interval=(end(eigenvalue, quantile), max(end(eigenvalue, -quantile), gain.snr(effective))),
            overlap=value(model.overlap, snr=effective, **shape),
            direction=direction,
        )
        for effective, eigenvalue, p_value, direction in zip(
            effective_snrs(found, model), found.eigenvalues.tolist(), found.p_values, directions, strict=False
        )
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
    problem = Problem.of(data, model, Known.of(**known))
    white = result = problem.whitened()
    snr = None if snr is None else real("snr", snr, 0)
    if score := score_of(white):
        result = score.applied(white, score.alpha(problem.model, snr))
    directions = result.directions(min(whole("count", count, 1), white.count))
    return result.bulk(0).eigenvalues, problem.padded(in_units(directions, white.scales.columns))
