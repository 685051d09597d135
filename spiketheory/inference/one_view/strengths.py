"""From an outlier to its spike: the SNR, an interval for it, and the overlaps."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from spiketheory.inference.data.inputs import Array
from spiketheory.inference.noise_model.data_theory import MEAN, WIGNER, Model, inverse, value
from spiketheory.inference.noise_model.p_values import fluctuation
from spiketheory.inference.one_view.outliers import Outliers
from spiketheory.inference.one_view.pca import Gain, effective_snrs
from spiketheory.theory import axioms
from spiketheory.theory.spikes.shrinkers import from_spectrum


@dataclass(frozen=True)
class Strength:
    """A spike's SNR, and the squared cosines of its loadings and of its scores with the true ones."""

    snr: float
    interval: tuple[float, float]
    overlap: float
    score_overlap: float


def by_white_law(found: Outliers, gain: Gain, spread: Model, level: float) -> list[Strength]:
    """An interval holds the SNRs that could have made the outlier, in the model `spread`."""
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
        Strength(
            snr=gain.snr(effective),
            interval=(end(eigenvalue, quantile), max(end(eigenvalue, -quantile), gain.snr(effective))),
            overlap=value(model.overlap, snr=effective, **shape),
            score_overlap=value(
                model.overlap if model is WIGNER else MEAN.right_overlap, snr=effective, **shape
            ),
        )
        for effective, eigenvalue in zip(
            effective_snrs(found, model), found.eigenvalues.tolist(), strict=False
        )
    ]


def by_own_spectrum(found: Outliers, level: float) -> tuple[list[Strength], float]:
    """The same from the sample's own bulk, and roughly the weakest SNR that would stand out from that.

    It holds for a signal whose directions owe nothing to the noise's.
    """
    bulk, quantile = found.eigenvalues[found.rank :], float(-ndtri(level / 2))
    # The top of the bulk is itself a pole of the transforms, so no outlier is taken to be closer than this.
    nearest = bulk[0] + (bulk[0] - bulk[min(10, len(bulk) - 1)]) / 5 + 1e-6 * abs(bulk[0])
    size, ratio = found.white.bulk(found.rank).size, found.white.bulk(found.rank).shape.get("ratio")
    outliers = np.maximum(found.eigenvalues[: found.rank], nearest)
    *strengths, weakest = (_own_strength(z, bulk, size, ratio, quantile) for z in (*outliers, nearest))
    return strengths, weakest.snr


def _own_strength(z: float, bulk: Array, size: int, ratio: float | None, quantile: float) -> Strength:
    """The interval is of first order in the randomness of the spike's directions."""
    t, slope = np.sum(bulk / (z - bulk)) / size, -np.sum(bulk / (z - bulk) ** 2) / size
    kind = axioms.additive if ratio is None else axioms.rectangular
    strength, *overlaps = (value(f, z=z, t=t, slope=slope, ratio=ratio or 1.0) for f in from_spectrum(kind))

    def relative_variance(length: float) -> float:
        """That of uᵀ(z − S)⁻¹u, for a random unit vector of this length. S has zeros to fill it."""
        terms = z / (z - np.pad(bulk, (0, round(length) - len(bulk))))
        return float(2 * np.var(terms / terms.mean()) / length)

    if ratio is None:
        snr, variance = strength**2, 4 * relative_variance(size)
    else:  # the two sides, the product of the signal with the noise, and the norm of random scores
        samples = size / ratio
        variance = relative_variance(size) + relative_variance(samples) + (2 - 4 * strength * slope) / samples
        snr = strength
    factor = float(np.exp(quantile * np.sqrt(variance)))
    return Strength(snr, (snr / factor, snr * factor), overlaps[0], overlaps[-1])


def unfiltered(strength: Strength, stretch: float, memory: float, samples: int, level: float) -> Strength:
    """A spike of the whitened series, on the scale of the noise before the filter.

    `stretch` is the factor by which undoing the filter lengthens its scores, squared, over that for noise.
    The scores are part noise, and the rest of the stretch is the signal's (Leeb and Romanov).
    """
    share = max(strength.score_overlap, 1e-3)
    doubt = np.sqrt((2 * memory * (1 - share) ** 2 + 4 * share * (1 - share)) / samples) / share
    factor = max((stretch - 1 + share) / share, min(stretch, doubt / 2))
    snr, (low, high) = strength.snr * factor, strength.interval
    margin = -ndtri(level / 2) * doubt * strength.snr
    interval = (
        max(snr - float(np.hypot(snr - low * factor, margin)), 0.0),
        snr + float(np.hypot(high * factor - snr, margin)),
    )
    return replace(strength, snr=float(snr), interval=interval)
