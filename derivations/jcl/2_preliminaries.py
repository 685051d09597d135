"""JCL 2: the limiting laws and the plain transitions."""

from sympy import Integral, Piecewise, S, sqrt

import spiketheory as st
from spiketheory import Claim, Experiment

from ._notation import (
    d,
    d_minus,
    d_plus,
    half,
    lam,
    marchenko_pastur,
    semicircle,
    theorem_5_2,
    theorem_5_5,
    x,
)
from ._statistics import bulk_mean, centring_claims, gaussian_claims, semicircle_mean

semicircle_density = Piecewise((semicircle, (x > -2) & (x < 2)), (0, True))
wishart_density = Piecewise((marchenko_pastur, (x > d_minus) & (x < d_plus)), (0, True))

wigner = Experiment.spiked("spiked_wigner", "1/4", rank=1, size=100, draws=1000)
wishart = Experiment.spiked("spiked_covariance", "1/4", rank=1, ratio="1/2", size=100, draws=1000)


def law_claim(row: str, printed: Piecewise, pdf: st.Formula, run: Experiment, where: list[object]) -> Claim:
    """The share of eigenvalues in (1/2, 3/2) tends to the integral of the density."""
    share = run.mean(lambda kept: (abs(kept["eigenvalues"] - 1) < 0.5).mean(axis=1))
    measured = share.through(lambda density: Integral(density, (x, half, 3 * half)))
    return Claim(
        row,
        "The spectrum converges to its law",
        printed=printed,
        derived=pdf,
        simulation=measured,
        where=where,
    )


laws = [
    law_claim("jcl:2.1", semicircle_density, st.Semicircle().pdf, wigner, []),
    Claim("jcl:2.2", "The semicircle density", printed=semicircle_density, derived=st.Semicircle().pdf),
    Claim(
        "jcl:2.2",
        "On its support, where it has unit mass",
        printed=semicircle,
        derived=st.Semicircle().pdf,
        quadrature=semicircle / semicircle_mean(S.One),
        where=[x > -2, x < 2],
    ),
    law_claim("jcl:2.3", wishart_density, st.MarchenkoPastur().pdf, wishart, [d <= 1]),
    Claim(
        "jcl:2.4",
        "The Marchenko–Pastur density",
        printed=wishart_density,
        derived=st.MarchenkoPastur().pdf,
        where=[d <= 1],
    ),
    Claim(
        "jcl:2.4",
        "On its support, where it has unit mass",
        printed=marchenko_pastur,
        derived=st.MarchenkoPastur().pdf,
        quadrature=marchenko_pastur / bulk_mean(S.One),
        where=[d <= 1, x > d_minus, x < d_plus],
    ),
]

wigner_outlier = [
    Claim(
        "jcl:Sec2.2-wigner-outlier",
        "The outlier of a spiked Wigner matrix",
        printed=sqrt(lam) + 1 / sqrt(lam),
        derived=st.SpikedWigner().outlier,
        where=[lam > 1],
        simulation=Experiment.spiked("spiked_wigner", 4, size=300, draws=40).mean("outlier"),
    ),
    Claim(
        "jcl:Sec2.2-wigner-outlier",
        "Below the threshold it stays at the edge",
        printed=S(2),
        derived=st.SpikedWigner().outlier,
        where=[lam < 1],
        simulation=Experiment.spiked("spiked_wigner", "1/4", size=300, draws=20).mean(
            "outlier", at_edge=True
        ),
    ),
]
rectangular_outlier = [
    claim
    for model in (st.SpikedMean(), st.SpikedCovariance())
    for claim in (
        Claim(
            "jcl:Sec2.2-rect-outlier",
            f"The outlier of a {model.name.replace('_', ' ')}",
            printed=(1 + lam) * (1 + d / lam),
            derived=model.outlier,
            where=[lam > sqrt(d)],
            simulation=Experiment.spiked(model.name, 2, ratio="1/2", size=300, draws=40).mean("outlier"),
        ),
        Claim(
            "jcl:Sec2.2-rect-outlier",
            "Below the threshold it stays at the edge",
            printed=(1 + sqrt(d)) ** 2,
            derived=model.outlier,
            where=[lam < sqrt(d)],
            simulation=Experiment.spiked(model.name, "1/4", ratio="1/2", size=300, draws=20).mean(
                "outlier", at_edge=True
            ),
        ),
    )
]

f = x**3 + x**2
wigner_clt = gaussian_claims(
    "jcl:2.6", wigner, f, theorem_5_2(f).mean(1), theorem_5_2(f).variance, semicircle_mean(f)
)
wishart_clt = centring_claims("jcl:2.8", "spiked_mean", theorem_5_5)
