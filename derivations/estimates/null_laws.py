"""The null laws of the check on the bulk, of the gap test, and of the test for two recordings.

The matrices are made here, with NumPy and SciPy alone.
"""

import numpy as np
from scipy.fft import dct
from scipy.signal import lfilter
from sympy import Integer, Rational

import spiketheory as st
from spiketheory import Claim, Experiment
from spiketheory.inference.noise_model.bulk_fit import null_mean
from spiketheory.inference.noise_model.gaps import gap_p_values
from spiketheory.inference.two_views.rearrangements import BlockSigns

w4, SIZE, BIMODAL = st.symbols.w4, 100, st.Noise("bimodal")

# Σ 2T₂ over a covariance spectrum of mean 1, scaled to [−2, 2], is a sum of squared correlations.


def width_run(sides: int) -> Experiment:
    def record(rng: np.random.Generator, size: int) -> dict[str, float]:
        data = BIMODAL.sample((2 * size + 1, size), rng)
        data -= data.mean(axis=0)
        for axis in (1, 0)[2 - sides :] * sides:
            data /= np.sqrt(np.mean(data**2, axis=axis, keepdims=True))
        gram = data.T @ data
        return {"sum": 2 * size * (size * np.sum(gram**2) / np.trace(gram) ** 2 - 3 / 2)}

    name = f"centred bimodal noise, ratio 1/2, equal norms on {sides} sides"
    return Experiment.sized(name, record, SIZE, 800, noise=BIMODAL)


bulk = []
for sides, scaled, mean in ((0, "nothing", w4 - 2), (1, "the columns", Integer(-1)), (2, "both sides", -w4)):
    run = width_run(sides)
    bulk += [
        Claim(
            "est:bulk-fit",
            f"Heuristic limit: the mean of the centred Σ 2T₂ of white noise, with {scaled} scaled",
            printed=mean,
            derived=null_mean(False, sides, 2),
            simulation=run.mean("sum"),
            uses=["ext:scaling"],
        ),
        Claim(
            "est:bulk-fit",
            "Heuristic limit: its variance",
            printed=Integer(4),
            simulation=run.variance("sum"),
        ),
    ]


def wigner_sums(rng: np.random.Generator, size: int) -> dict[str, float]:
    upper = np.triu(BIMODAL.sample((size, size), rng))
    values = np.linalg.eigvalsh(upper + np.triu(upper, 1).T)
    x = (values - values.mean()) / values.std()
    return {"T₃ sum": np.sum(x**3 - 3 * x), "T₄ sum": np.sum(x**4 - 4 * x**2 + 2)}


run = Experiment.sized("standardised Wigner spectrum of bimodal noise", wigner_sums, SIZE, 800, noise=BIMODAL)
for order, name, mean in ((3, "T₃ sum", Integer(0)), (4, "T₄ sum", w4 - 2)):
    bulk += [
        Claim(
            "est:bulk-fit-wigner",
            f"Heuristic limit: the mean of Σ 2T of order {order} over a standardised Wigner spectrum",
            printed=mean,
            derived=null_mean(True, 0, order),
            simulation=run.mean(name),
            uses=["ext:scaling-wigner"],
        ),
        Claim(
            "est:bulk-fit-wigner",
            "Heuristic limit: its variance",
            printed=Integer(2 * order),
            simulation=run.variance(name),
        ),
    ]

# The gap test takes its law from 2,000 tridiagonal matrices. Here it is held against dense ones.

LEVEL = Rational(1, 5)


def goe(rng: np.random.Generator) -> dict[str, bool]:
    square = rng.standard_normal((SIZE, SIZE))
    top = np.linalg.eigvalsh(square + square.T)[::-1]
    return {"alarm": gap_p_values(np.exp(top / SIZE)).min() <= float(LEVEL)}  # the test takes logarithms


gap = Claim(
    "est:gap",
    "The largest gap ratio passes its critical value as often as the level says",
    printed=LEVEL,
    # The test's own draws have an error too, so these are no more than those.
    simulation=Experiment(f"the GOE of size {SIZE}", goe, SIZE, 1000).mean("alarm"),
    special_case="The GOE. In other noise the level holds roughly, and docs/detect.md has the rates.",
)


def short_goe(rng: np.random.Generator) -> dict[str, bool]:
    square = rng.standard_normal((10, 10))
    return {"alarm": gap_p_values(np.exp(np.linalg.eigvalsh(square + square.T)[::-1]))[0] <= float(LEVEL)}


short_gap = Claim(
    "est:gap",
    "So does the first gap ratio of a short spectrum",
    printed=LEVEL,
    simulation=Experiment("the GOE of size 10", short_goe, 10, 1000).mean("alarm"),
    special_case="The first gap of the GOE of size 10.",
)

# Random signs on the frequencies of one recording leave the law of two independent ones as it is.


def recordings(rng: np.random.Generator) -> dict[str, bool]:
    x, y = dct(lfilter([1], [1, -0.9], rng.standard_normal((2, 4, 3 * SIZE)))[..., SIZE:], norm="ortho")[
        ..., 1:
    ]
    signs = np.vstack([np.ones(x.shape[1]), rng.choice([-1, 1], (19, x.shape[1]))])
    tops = np.linalg.norm(x * signs[:, None] @ y.T, 2, axis=(1, 2))
    return {"alarm": np.mean(tops >= tops[0]) <= float(LEVEL)}


flips = Claim(
    "est:sign-flips",
    "Heuristic limit: the test by sign flips has its level for two independent AR(1) recordings",
    printed=LEVEL,
    simulation=Experiment("two AR(1) recordings, 200 × 4, ρ = 0.9", recordings, 2 * SIZE, 2000).mean("alarm"),
)


def subjects(rng: np.random.Generator) -> dict[str, bool]:
    """Three rows from each subject, so that most runs of 16 rows end inside one."""
    x, y = np.repeat(rng.standard_normal((2, 86, 4)), 3, axis=1)[:, :256] + rng.standard_normal((2, 256, 4))
    signs = BlockSigns(256, 19, rng).apply(np.ones((256, 20)))
    tops = np.linalg.norm(x.T * signs.T[:, None] @ y, 2, axis=(1, 2))
    return {"alarm": np.mean(tops >= tops[0]) <= float(LEVEL)}


runs = Claim(
    "est:sign-flips",
    "Heuristic limit: so has the test by signs on runs of rows, for two independent views with grouped rows",
    printed=LEVEL,
    simulation=Experiment("two views, 256 × 4, in groups of three rows", subjects, 256, 2000).mean("alarm"),
)
