"""JCL 2: the limiting laws and the plain transitions."""

from sympy import Add, Expr, Integral, Piecewise, Poly, S, Trace, sqrt

import spiketheory as st
from spiketheory import Claim, Experiment
from spiketheory import matrices as rm
from spiketheory.matrices import papers_models

from ._notation import (
    Limit,
    d,
    d_minus,
    d_plus,
    half,
    lam,
    marchenko_pastur,
    semicircle,
    theorem_5_2,
    theorem_5_5,
    w2,
    w4,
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
        simulation=Experiment.spiked("spiked_wigner", 4, size=40_000, draws=30).mean("outlier"),
    ),
    Claim(
        "jcl:Sec2.2-wigner-outlier",
        "Below the threshold it stays at the edge",
        printed=S(2),
        derived=st.SpikedWigner().outlier,
        where=[lam < 1],
        simulation=Experiment.spiked("spiked_wigner", "1/4", size=40_000, draws=20).mean(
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
            simulation=Experiment.spiked(model.name, 2, ratio="1/2", size=40_000, draws=30).mean("outlier"),
        ),
        Claim(
            "jcl:Sec2.2-rect-outlier",
            "Below the threshold it stays at the edge",
            printed=(1 + sqrt(d)) ** 2,
            derived=model.outlier,
            where=[lam < sqrt(d)],
            simulation=Experiment.spiked(model.name, "1/4", ratio="1/2", size=40_000, draws=20).mean(
                "outlier", at_edge=True
            ),
        ),
    )
]


def moment_claims(
    row: str, model: papers_models.Planted, f: Expr, limit: Limit, **values: object
) -> list[Claim]:
    """The mean and variance for a polynomial, counted, and drawn at a size whose bias is counted too."""
    trace = Add(*(c * Trace(model.square**power) for (power,), c in Poly(f, x).terms() if power))
    statistic = trace - rm.N * rm.limit(trace / rm.N).expr
    run = Experiment.of({"statistic": statistic}, size=6, draws=150_000, noise="sech", w2=1, **values)
    return [
        Claim(
            row,
            f"Its {what}, for sech noise and f = {f}",
            printed=printed,
            moments=st.Count(
                "the limit",
                lambda count=count: rm.limit(count()),
                lambda printed: printed.subs({w2: 1, w4: st.Noise("sech").w4.expr}),
            ),
            simulation=measure("statistic"),
        )
        for what, printed, count, measure in [
            ("mean", limit.mean(1), lambda: statistic, run.mean),
            ("variance", limit.variance, lambda: rm.covariance(trace, trace), run.variance),
        ]
    ]


f, limit = x**3 + x**2, theorem_5_2(x**3 + x**2)
wigner_clt = [
    *gaussian_claims("jcl:2.6", wigner, f, limit.mean(1), limit.variance, semicircle_mean(f)),
    *moment_claims("jcl:2.6", papers_models.spiked_wigner([lam], noise="sech"), f, limit, snr="3/4"),
]
spiked_mean = papers_models.spiked_mean([lam], d, noise="sech")
wishart_clt = [
    *centring_claims("jcl:2.8", "spiked_mean", theorem_5_5),
    *moment_claims("jcl:2.8", spiked_mean, x**2, theorem_5_5(x**2), snr="1/2", ratio="1/2"),
]
