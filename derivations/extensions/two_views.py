"""Beyond SRN: closed forms, the best weights, and CCA.

Each title says what the claim is: proved algebra, or a limit that simulation supports. The rows
``model:latent.*`` hold the same limits to their linear pencils. Mergny and Zdeborová (arXiv:2510.17561) also
treat the latent cross covariance. No novelty is claimed here.
"""

from sympy import Expr, Gt, Piecewise, S, acos, cos, sqrt, symbols

import spiketheory as st
from spiketheory import Claim, Experiment

additive, latent = st.Additive(), st.Latent()
a, b, q_x, q_y = additive.symbols("a", "b", "q_x", "q_y")
P, T = q_x * q_y, 1 + q_x + q_y
s, m, r, t = symbols("s m r t", positive=True)

# The cross covariance. Everything is rational in s, which is a²b² − P in the additive model.

cubic = s**3 - T * P * s - 2 * P**2
s_c = 2 * sqrt(T * P / 3) * cos(acos(sqrt(27 * P / T**3)) / 3)
outlier = sqrt((s + P) * (s + q_x) * (s + q_y)) / s


def cross_claims(
    model: st.Additive | st.Latent, kind: str, excess: Expr, tilt: Expr, run: Experiment
) -> list[Claim]:
    common = {"let": {s: excess}, "where": [excess > 0, cubic.subs(s, excess) > 0], "uses": ["srn:45"]}
    return [
        Claim(
            f"ext:cross-{model.name}",
            f"{kind}: the cross outlier in closed form",
            printed=outlier,
            derived=model.cross.outlier,
            simulation=run.mean("outlier"),
            **common,
        ),
        Claim(
            f"ext:cross-{model.name}",
            f"{kind}: the cross overlap in closed form",
            printed=tilt * cubic / (s**2 * (s + q_x)),
            derived=model.cross.overlap_x,
            simulation=run.mean("overlap_x"),
            **common,
        ),
    ]


cross = [
    Claim(
        "ext:cross-edge",
        "Proved algebra: the trigonometric root solves the cubic of the edge",
        printed=cubic,
        let={s: s_c},
        derived=S.Zero,
        where=[27 * P <= T**3],
        uses=["srn:35"],
    ),
    Claim(
        "ext:cross-edge",
        "Proved algebra: (1 + q_x + q_y)³ ≥ 27 q_x q_y always, by a sum of squares in the cube roots",
        printed=T - 3 * m * t,
        let={q_x: m**3, q_y: t**3},
        derived=(1 + m + t) * ((1 - m) ** 2 + (1 - t) ** 2 + (m - t) ** 2) / 2,
    ),
    Claim(
        "ext:cross-edge",
        "Proved algebra: it gives the cross threshold",
        printed=sqrt(s_c + P) / b,
        derived=additive.cross.threshold,
        where=[b > 0, 27 * P <= T**3],
    ),
    *cross_claims(
        additive,
        "A limit, from SRN's equations",
        a**2 * b**2 - P,
        S.One,
        Experiment.two_views("additive.cross", a=2, b=1, q_x=1, q_y="1/2", size=10**8, draws=6),
    ),
    *cross_claims(
        latent,
        "The latent model",
        (a**2 + q_x) * (b**2 + q_y) - P,
        a**2 / (a**2 + q_x),
        Experiment.two_views("latent.cross", a="6/5", b="3/2", q_x=1, q_y=2, size=10**8, draws=6),
    ),
]

self_detects = [a**2 >= sqrt(q_x) * (1 + sqrt(q_x)), b**2 >= sqrt(q_y) * (1 + sqrt(q_y))]
dominance = [
    Claim(
        f"ext:{method}-beats-self",
        f"Proved algebra: the {method} covariance detects at and above both self thresholds, for all ratios",
        printed=Gt(st.formula(f"additive.{method}.overlap_{view}").expr, 0, evaluate=False),
        where=self_detects,
        uses=["srn:21", "srn:23", uses],
    )
    for method, uses in (("joint", "srn:27"), ("cross", "ext:cross-additive"))
    for view in "xy"
]

# The method between joint and cross that SRN conjecture: PCA of (a X/√(a² + q_x), b Y/√(b² + q_y)).

margin = a**4 / q_x + b**4 / q_y - 1
run = Experiment.two_views("latent.optimal", a=1, b=1, q_x="1/4", q_y=1, size=10**8, draws=6)
silent = Experiment.two_views("latent.optimal", a="2/5", b="3/10", q_x="1/5", q_y="3/5", size=500, draws=30)

# m solves (1 − m)(a⁴/(q_x + a²m) + b⁴/(q_y + b²m)) = 1. With t for its first term, the ratios are rational.
ratios = {q_x: (1 - m) * a**4 / t - a**2 * m, q_y: (1 - m) * b**4 / (1 - t) - b**2 * m}

optimal = [
    Claim(
        "ext:optimal-outlier",
        "Weighted PCA has an outlier exactly when a⁴/q_x + b⁴/q_y > 1",
        printed=1 + a**2 + b**2,
        derived=latent.optimal.outlier,
        where=[margin > 0],
        simulation=run.mean("outlier"),
        uses=["srn:intermediate-method"],
    ),
    Claim(
        "ext:optimal-outlier",
        "Below that, the edge of the bulk",
        printed=latent.optimal.outlier,
        simulation=silent.mean("outlier", at_edge=True),
    ),
    *(
        Claim(
            "ext:optimal-overlap",
            f"Its overlap in {view.upper()}",
            printed=amplitude**2 * m / (q + amplitude**2 * m),
            let=ratios,
            derived=st.formula(f"latent.optimal.overlap_{view}"),
            where=[m < 1, t < 1, *(ratio > 0 for ratio in ratios.values())],
            simulation=run.mean(f"overlap_{view}").at(m="1/2", t="2/3"),
            uses=["ext:optimal-outlier"],
        )
        for view, amplitude, q in (("x", a, q_x), ("y", b, q_y))
    ),
]

# CCA, whose true squared correlation is r.

correlation = {r: a**2 * b**2 / ((1 + a**2) * (1 + b**2))}
gap = r**2 * (1 - q_x) * (1 - q_y) - P
oversampled = q_x + q_y < 1
run = Experiment.two_views("latent.cca", a=2, b=3, q_x="1/10", q_y="1/5", size=1000, draws=150)
silent = Experiment.two_views("latent.cca", a="1/4", b="1/4", q_x="1/10", q_y="1/5", size=1000, draws=30)

cca = [
    Claim(
        "ext:cca-outlier",
        "The largest squared canonical correlation",
        printed=Piecewise(
            ((r * (1 - q_x) + q_x) * (r * (1 - q_y) + q_y) / r, gap > 0),
            ((sqrt(q_x * (1 - q_y)) + sqrt(q_y * (1 - q_x))) ** 2, True),
        ),
        let=correlation,
        derived=latent.cca.outlier,
        where=[oversampled],
        simulation=[run.mean("outlier"), silent.mean("outlier", at_edge=True)],
    ),
    *(
        Claim(
            "ext:cca-overlap",
            f"The overlap of the canonical direction in {view.upper()}",
            printed=gap / (gap + (1 + amplitude**2) * (1 - r) * own * (r * (1 - other) + other)),
            let=correlation,
            derived=st.formula(f"latent.cca.overlap_{view}"),
            where=[oversampled, gap > 0],
            simulation=run.mean(f"overlap_{view}"),
            uses=["ext:cca-outlier"],
        )
        for view, amplitude, own, other in (("x", a, q_x, q_y), ("y", b, q_y, q_x))
    ),
]
