"""Beyond JCL: the tests on data that are centred, and divided by their own standard deviation.

Each limit comes from a first-order expansion, and simulation supports it. The simulated matrices are
standardised here, with NumPy alone.
"""

import numpy as np
from sympy import Rational, log, sqrt

import spiketheory as st
from spiketheory import Claim, Experiment

gram, wigner = st.SpikedMean().test, st.SpikedWigner().test
x, omega, d, w4, k = gram.symbols("x", "snr", "ratio", "w4", "rank")
w2 = wigner.symbols("w2")
SIZE, BIMODAL = 100, st.Noise("bimodal")


def rectangular_run(scaling: str, rank: int = 0) -> Experiment:
    """Centred bimodal noise with 2 size + 1 samples, so that the ratio is 1/2 once a sample is spent."""

    def record(rng: np.random.Generator, size: int) -> dict[str, np.ndarray]:
        samples = 2 * size
        v, u = (np.linalg.qr(rng.standard_normal((n, rank)))[0] for n in (samples + 1, size))
        data = BIMODAL.sample((samples + 1, size), rng) + np.sqrt(0.35 * samples) * v @ u.T
        data -= data.mean(axis=0)
        if scaling != "no":
            data /= np.sqrt(np.mean(data**2, axis=0 if scaling == "column" else None) * (1 + 1 / samples))
        return {"eigenvalues": np.linalg.eigvalsh(data.T @ data / samples)}

    name = f"centred bimodal noise, {scaling} scaling, rank {rank}"
    return Experiment.sized(name, record, SIZE, 800, snr="7/20", ratio="1/2", noise=BIMODAL, rank=rank)


def wigner_run(rank: int) -> Experiment:
    """Bimodal noise with w2 = 1, divided so that Tr M² is the dimension."""

    def record(rng: np.random.Generator, size: int) -> dict[str, np.ndarray]:
        upper = np.triu(BIMODAL.sample((size, size), rng))
        u = np.linalg.qr(rng.standard_normal((size, rank)))[0]
        eigenvalues = np.linalg.eigvalsh(upper + np.triu(upper, 1).T + np.sqrt(size / 4) * u @ u.T)
        return {"eigenvalues": eigenvalues / np.sqrt(np.mean(eigenvalues**2))}

    name = f"scaled Wigner matrix of bimodal noise, rank {rank}"
    return Experiment.sized(name, record, SIZE, 800, snr="1/4", w2=1, noise=BIMODAL, rank=rank)


# Centring costs one sample: JCL's statistic keeps its law, at the ratio M/(N − 1).

r2 = omega**2 / d
centred = rectangular_run("no")
centring = Claim(
    "ext:centring",
    "Heuristic limit: centring the columns costs one sample, and leaves the null mean as it is",
    printed=-log(1 - r2) / 2 + r2 * (w4 - 3) / 2,
    derived=gram.null_mean,
    simulation=centred.mean(centred.statistic(gram.function.expr, gram.centring.expr)),
    uses=["jcl:4.20"],
)

# Estimating the variance removes τ₁. Scaling each column also puts 1 in the place of w4.

phi = -log((1 + d / omega) * (1 + omega) - x) - omega * x / d
shift = -log(1 - r2) - r2
rectangular = [
    Claim(
        "ext:scaling",
        "Proved algebra: the optimal function with no term in T₁",
        printed=phi,
        derived=st.Standardised(gram).function,
    )
]
scaled = {scaling: [rectangular_run(scaling, rank) for rank in (0, 3)] for scaling in ("common", "column")}
for sides, scaling, kurtosis in ((0, "common", w4), (1, "column", 1)):
    test, runs = st.Standardised(gram, sides), scaled[scaling]
    statistics = [run.statistic(phi, test.centring.expr) for run in runs]
    rectangular += [
        Claim(
            "ext:scaling",
            f"Heuristic limit: the statistic's mean after {scaling} scaling",
            printed=-log(1 - r2) / 2 + r2 * (kurtosis - 3) / 2 + k * shift,
            derived=test.mean,
            simulation=[run.mean(s) for run, s in zip(runs, statistics, strict=True)],
            uses=["ext:centring", "jcl:4.18"],
        ),
        Claim(
            "ext:scaling",
            "Heuristic limit: its variance",
            printed=2 * shift,
            derived=test.variance,
            simulation=runs[0].variance(statistics[0]),
        ),
    ]

# In a Wigner matrix the variance is Tr M², so it is τ₂ that goes.

test, runs = st.Standardised(wigner), [wigner_run(rank) for rank in (0, 3)]
statistics = [run.statistic(test.function.expr, test.centring.expr) for run in runs]
shift = -log(1 - omega) + (2 / w2 - 1) * omega - omega**2 / 2
symmetric = [
    Claim(
        "ext:scaling-wigner",
        "Heuristic limit: the statistic's mean when the variance is estimated",
        printed=-log(1 - omega) / 2 - omega / 2 + (w4 - 3) * omega**2 / 4 + k * shift,
        derived=test.mean,
        simulation=[run.mean(statistic) for run, statistic in zip(runs, statistics, strict=True)],
        uses=["jcl:4.13"],
    ),
    Claim(
        "ext:scaling-wigner",
        "Heuristic limit: its variance",
        printed=2 * shift,
        derived=test.variance,
        simulation=runs[0].variance(statistics[0]),
    ),
]

# The same correction to the mean moves the edge.

edge = st.Fluctuation(st.SpikedMean(), sides=1)
M = edge.symbols("size")
centre = (1 + sqrt(d)) ** 2 * (1 - Rational(5, 2) * sqrt(d) / M)
scale = sqrt(d) * (1 + sqrt(d)) ** Rational(4, 3) / M ** Rational(2, 3)
LEVEL = Rational(1, 5)
quantile = Rational(st.TracyWidom(beta=1).ppf(p=1 - LEVEL))


def top_in_spacings(kept: dict[str, np.ndarray]) -> np.ndarray:
    at_size = (scaled["column"][0].evaluate(part.subs(M, kept["size"])) for part in (centre, scale))
    return (kept["eigenvalues"].max(axis=1) - next(at_size)) / next(at_size)


top = [
    Claim(
        "ext:edge", "Proved algebra: the edge of a correlation matrix", printed=centre, derived=edge.centre
    ),
    Claim("ext:edge", "Proved algebra: the spacing there", printed=scale, derived=edge.scale),
    Claim(
        "ext:edge",
        "Heuristic limit: with these, its top eigenvalue has the upper tail of Tracy and Widom",
        printed=LEVEL,
        simulation=scaled["column"][0].above(top_in_spacings, quantile),
        uses=["ext:scaling"],
    ),
]
