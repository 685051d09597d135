"""The optimal shrinkers, their errors, and a spike's parameters from a spectrum that is not white."""

import numpy as np
from scipy.signal import lfilter
from sympy import Integer, Symbol, sqrt

import spiketheory as st
from spiketheory import Claim, Experiment
from spiketheory.theory import axioms
from spiketheory.theory.spikes.shrinkers import from_spectrum

wigner, mean, covariance = st.SpikedWigner(), st.SpikedMean(), st.SpikedCovariance()
lam, d, fisher = mean.symbols("snr", "ratio", "fisher")
SNR = 2


def alignment(kept):
    """The inner product of the true pattern, of norm 1, with the outlier's."""
    return np.sqrt(kept["overlap"] * kept["right_overlap"]) if "right_overlap" in kept else kept["overlap"]


# The best weight is the signal's inner product with the outlier's pattern.

large = {"size": 2000, "draws": 100, "ratio": "1/2"}
transformed = {"size": 300, "draws": 30, "ratio": "1/2", "noise": "bimodal"}
rectangular = (lam**2 - d) / (lam * sqrt((1 + lam) * (d + lam)))
claims = []
for model, amplitude, cosine, above, options in (
    (wigner, sqrt(lam), 1 - 1 / lam, [lam > 1], large),
    (mean, sqrt(lam), rectangular, [lam > sqrt(d)], large),
    (covariance, lam, (lam**2 - d) / (lam * (lam + d)), [lam > sqrt(d)], large),
    (
        mean.transformed,
        sqrt(lam),
        rectangular.subs(lam, lam * fisher),
        [lam * fisher > sqrt(d), fisher >= 1],
        transformed,
    ),
):
    run, norm = Experiment.spiked(model.name, SNR, **options), float(amplitude.subs(lam, SNR))
    pattern = (lambda kept: kept["overlap"]) if model is covariance else alignment
    claims += [
        Claim(
            "est:shrinker",
            f"The weight on the outlier's vectors that has the least squared error, in {model.name}",
            printed=amplitude * cosine,
            derived=model.shrinker,
            where=above,
            simulation=run.mean(lambda kept, norm=norm, pattern=pattern: norm * pattern(kept)),
        ),
        Claim(
            "est:shrinkage-error",
            f"That error, as a share of the spike's squared norm, in {model.name}",
            printed=1 - cosine**2,
            derived=model.shrinkage_error,
            where=above,
            simulation=run.mean(lambda kept, pattern=pattern: 1 - pattern(kept) ** 2),
            uses=["est:shrinker"],
        ),
    ]

# In any noise, the transforms of the sample's own bulk give the SNR and the overlaps.

STRONG = 6


def in_correlated_noise(rng: np.random.Generator, size: int) -> dict[str, float]:
    shape = 2 * size, size
    v, u = (vector / np.linalg.norm(vector) for vector in map(rng.standard_normal, shape))
    data = lfilter([0.8], [1, -0.6], rng.standard_normal(shape)) / np.sqrt(shape[0]) + STRONG**0.5 * np.outer(
        v, u
    )
    (*bulk, z), vectors = np.linalg.eigh(data.T @ data)
    terms = np.array(bulk) / (z - np.array(bulk))
    point = {"z": z, "t": terms.mean(), "slope": -np.mean(terms * (1 + terms)) / z, "ratio": 0.5}
    snr, left, right = (formula(**point) for formula in from_spectrum(axioms.rectangular))
    top = vectors[:, -1]
    return {
        "SNR": snr / STRONG,
        "overlap": (top @ u) ** 2 / left,
        "right overlap": (v @ data @ top) ** 2 / z / right,
    }


run = Experiment.sized("a spiked mean of SNR 6 in noise with AR(1) rows", in_correlated_noise, 200, 100)
z, t = (Symbol(name, real=True) for name in "zt")
own = [
    Claim(
        "est:own-spectrum",
        "Proved algebra: the SNR of an outlier at z, where t is the mean of λ/(z − λ) over the bulk",
        printed=z / ((1 + t) * (1 + d * t)),
        derived=from_spectrum(axioms.rectangular)[0],
        where=[z > 0, t > 0],
    ),
    *(
        Claim(
            "est:own-spectrum",
            f"In correlated noise, the ratio between the estimated and the true {name}",
            printed=Integer(1),
            simulation=run.mean(name),
        )
        for name in ("SNR", "overlap", "right overlap")
    ),
]
