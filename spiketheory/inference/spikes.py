"""One data matrix: its outliers, plain or after the entrywise transform, and the spikes behind them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import ndtri

from spiketheory.inference.given import Array, Known, real, whole
from spiketheory.inference.models import COVARIANCE, MEAN, Model, Problem, inverse, value
from spiketheory.inference.null import fluctuation
from spiketheory.inference.outliers import Outliers
from spiketheory.inference.score import Score, score_of
from spiketheory.inference.whitening import Whitened, in_units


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
class Transform:
    """A score, and the model whose spikes it strengthens. With no score, the data are left as they are."""

    model: Model
    score: Score | None = None
    alpha: float = 0.0

    def threshold(self, shape: dict[str, float]) -> float:
        """The SNR above which a spike makes an outlier."""
        return self.snr(value(self.model.threshold, **shape))

    def snr(self, effective: float) -> float:
        """The SNR that the transform raises to this one."""
        if self.score is None:
            return effective
        point = {"fisher": self.score.fisher, "alpha": self.alpha}
        formula = self.model.transformed.effective_snr
        return inverse(lambda snr: value(formula, snr=snr, **point), effective, 0.0) or 0.0

    def linearised(self, white: Whitened, rank: int) -> Array:
        """The transformed matrix, to first order around the fit of the top components.

        The theory needs a signal that is small in each entry. The score of a strong one has higher powers of
        it, which are further spikes. So only the residual is transformed, and the fit is added at its slope.
        """
        assert self.score is not None
        entries, spread = white.residual(rank), np.sqrt(white.bulk(rank).variance)
        entries /= spread
        self.score.transform(white, entries, self.alpha)
        scores, loadings = white.factors(rank)
        entries += scores @ (loadings.T * (np.sqrt(self.score.gain(self.alpha)) / spread))
        return entries


def effective_snrs(found: Outliers, model: Model) -> list[float]:
    """For each outlier, the SNR of the plain model that has it."""
    shape = found.white.shape
    threshold = value(model.threshold, **shape)
    return [
        inverse(lambda snr: value(model.outlier, snr=snr, **shape), eigenvalue, threshold) or threshold
        for eigenvalue in found.eigenvalues[: found.rank].tolist()
    ]


def describe(
    found: Outliers, transform: Transform, spread: Model, directions: Array, level: float
) -> list[Spike]:
    """The spikes. Their intervals hold the SNRs whose outlier, in the model `spread`, could be where it is."""
    model, shape, size = transform.model, found.white.shape, float(found.white.data.shape[1])
    law, threshold = fluctuation(spread, 0), value(model.threshold, **shape)
    floor = value(law.scale, size=size, **shape)  # the normal law narrows to nothing at the threshold

    def end(eigenvalue: float, deviations: float) -> float:
        def reach(snr: float) -> float:
            variance = max(value(law.outlier_variance, snr=snr, **shape) / size, floor**2)
            return float(value(model.outlier, snr=snr, **shape) + deviations * np.sqrt(variance))

        return transform.snr(inverse(reach, eigenvalue, threshold) or 0.0)

    quantile = float(-ndtri(level / 2))
    return [
        Spike(
            eigenvalue=eigenvalue,
            p_value=p_value,
            snr=transform.snr(effective),
            interval=(end(eigenvalue, quantile), max(end(eigenvalue, -quantile), transform.snr(effective))),
            overlap=value(model.overlap, snr=effective, **shape),
            direction=direction,
        )
        for effective, eigenvalue, p_value, direction in zip(
            effective_snrs(found, model), found.eigenvalues.tolist(), found.p_values, directions, strict=False
        )
    ]


def likelier_model(plain_snr: float, found: Outliers, score: Score) -> Model:
    """The transform strengthens a spiked mean more than a spiked covariance, which tells them apart."""
    effective = effective_snrs(found, MEAN)[0]
    return min(
        (MEAN, COVARIANCE), key=lambda model: abs(np.log(Transform(model, score).snr(effective) / plain_snr))
    )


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
