"""SRN III C and D: approximations for a much wider Y."""

from sympy import Expr, Piecewise, Symbol, sqrt

import spiketheory as st
from spiketheory import EPSILON, Claim

from ._notation import a, a_crit2, b, b_crit2, c_crit2, p_x, p_y, q_x, q_y

law, cross = st.CrossCovariance(), st.Additive().cross
edge, critical = sqrt(law.upper_edge.expr), sqrt(law.rectangular_spike.threshold.expr)
wide = {q_y: q_x / EPSILON}

lambda_plus = sqrt((1 + p_x + 2 * sqrt(p_x)) / (p_x * p_y))
theta = sqrt(q_y * (q_x + sqrt(q_x)))
t_edge = q_x * q_y / (critical**2 - q_x * q_y)  # z f − 1 at the edge, from (30) and (34)

thresholds = [
    Claim("srn:47", "The edge", printed=lambda_plus, derived=edge, approximation=wide),
    Claim(
        "srn:48",
        "f at the edge",
        printed=sqrt(p_y),
        derived=(1 + t_edge) / edge,
        approximation=wide,
        uses=["srn:40"],
    ),
    Claim(
        "srn:49", "The cross threshold", printed=theta, derived=critical, approximation=wide, uses=["srn:30"]
    ),
    Claim("srn:49", "It is a_crit √q_Y", printed=theta, derived=sqrt(a_crit2) * sqrt(q_y), uses=["srn:21"]),
]

small_ratio = Claim(
    "srn:qY-over-qX-suffices",
    "(49) holds when q_Y ≫ q_X and q_Y ≫ 1, even for a small q_X",
    printed=theta,
    derived=critical,
    approximation={q_x: q_x * EPSILON, q_y: q_y / EPSILON},
    reading="q_Y ≫ q_X comes with q_Y ≫ 1, as SRN state above (54). With both ratios small, (49) would fail.",
    uses=["srn:49"],
)

r = Symbol("r", positive=True)
ab2, detected = a**2 * b**2, a * b > theta
t_alpha, t_beta = sqrt(p_x) * ab2 + ab2 - theta**2, sqrt(p_x) * theta**2 + ab2 - theta**2
outlier = (
    lambda_plus
    * a
    * b
    / theta
    * sqrt((ab2 - theta**2 + sqrt(p_x) * theta**2) / (ab2 - theta**2 + sqrt(p_x) * ab2))
)


def both_sides(row: str, title: str, above: Expr, below: Expr | int, derived: st.Formula) -> list[Claim]:
    """With ab a fixed multiple of the threshold, above it and below."""
    return [
        Claim(
            row,
            f"{title}, {side} the threshold",
            printed=Piecewise((above, detected), (below, True)),
            derived=derived.expr,
            approximation=wide | {a: multiple * sqrt(a_crit2), b: sqrt(q_x / EPSILON)},
            uses=["srn:49"],
        )
        for side, multiple in (("above", 1 + r), ("below", 1 / (1 + r)))
    ]


spikes = [
    *both_sides("srn:50", "The cross outlier", outlier, lambda_plus, cross.outlier),
    *both_sides(
        "srn:51", "The cross overlap in Y", 1 - p_x * theta**2 * ab2 / (t_alpha * t_beta), 0, cross.overlap_y
    ),
    *both_sides("srn:52", "The cross overlap in X", 1 - p_x * theta**4 / t_alpha**2, 0, cross.overlap_x),
]

undersampled = {q_x: q_x / EPSILON, q_y: q_y / EPSILON}
comparison = [
    Claim(
        "srn:53",
        "The joint threshold under severe undersampling",
        printed=q_x + q_y,
        derived=c_crit2,
        approximation=undersampled,
        uses=["srn:25"],
    ),
    Claim(
        "srn:53",
        "It is the sum of the self thresholds",
        printed=a_crit2 + b_crit2,
        derived=q_x + q_y,
        approximation=undersampled,
    ),
    Claim(
        "srn:54",
        "The cross threshold is the product of the self thresholds",
        printed=sqrt(a_crit2 * b_crit2),
        derived=critical,
        approximation=wide,
        uses=["srn:49"],
    ),
    Claim(
        "srn:54", "Its first form", printed=sqrt(a_crit2) * sqrt(q_y), derived=critical, approximation=wide
    ),
]
