"""SRN III B to D: which method detects first."""

from sympy import Basic, Eq, Ge, Gt, Le, Lt, Min, Rational, S, Symbol, sqrt

import spiketheory as st
from spiketheory import Claim, Correction, Experiment

from . import _errata
from ._notation import a, a_crit2, b, b_crit2, c2, c_crit2, q_x, q_y
from ._overlaps import additive, at, cross_x, cross_y, joint_x, joint_y, self_x, self_y

# Success is a positive overlap in both views.
joint_succeeds, cross_succeeds = Gt(joint_x, 0) & Gt(joint_y, 0), Gt(cross_x, 0) & Gt(cross_y, 0)
joint_fails, cross_fails = Eq(joint_x, 0) & Eq(joint_y, 0), Eq(cross_x, 0) & Eq(cross_y, 0)
neither_self, both_selves = Eq(self_x, 0) & Eq(self_y, 0), [a**2 >= a_crit2, b**2 >= b_crit2]


def holds(row: str, title: str, statement: Basic, where: list[Basic], *uses: str) -> Claim:
    return Claim(row, title, printed=statement, let=additive, where=where, uses=uses)


run = Experiment.two_views("additive.joint", a=4, b="1/2", q_x=1, q_y=4, size=10**8, draws=6)
figure_1, figure_2 = at(b="1/2", q_x=1, q_y=4), at(q_x=1, q_y=4)

joint_against_self = [
    holds(
        "srn:joint-dominates-self",
        "The joint threshold is at most the sum of the self thresholds",
        Le(c_crit2, a_crit2 + b_crit2),
        [],
        "srn:21",
        "srn:23",
        "srn:25",
    ),
    holds("srn:joint-dominates-self", "So joint succeeds wherever self does", joint_succeeds, both_selves),
    holds(
        "srn:joint-both-overlaps",
        "Above the joint threshold both overlaps are positive",
        joint_succeeds,
        [a > 0, b > 0, c2 > c_crit2],
        "srn:26",
        "srn:27",
    ),
    Claim(
        "srn:joint-both-overlaps",
        "Even in a view far below its own threshold",
        printed=joint_y,
        let=additive,
        simulation=run.mean("overlap_y"),
    ),
    holds(
        "srn:joint-without-either-self",
        "Joint can succeed where neither self does",
        joint_succeeds & neither_self,
        at(a="7/5", b="12/5", q_x=1, q_y=4),
        "srn:25",
    ),
    holds(
        "srn:fig1-parameters",
        "In Figure 1, Y is below its self threshold",
        Lt(b**2, b_crit2) & Eq(self_y, 0),
        figure_1,
        "srn:23",
    ),
    holds(
        "srn:fig1-parameters",
        "Both joint overlaps are zero up to c_crit",
        joint_fails,
        [*figure_1, c2 <= c_crit2],
        "srn:26",
    ),
    holds(
        "srn:fig1-parameters",
        "And both are positive beyond it",
        joint_succeeds,
        [*figure_1, c2 > c_crit2],
        "srn:27",
    ),
    holds(
        "srn:fig2-regions",
        "In Figure 2, joint succeeds wherever self does",
        joint_succeeds,
        [*figure_2, *both_selves],
        "srn:joint-dominates-self",
    ),
    holds(
        "srn:fig2-regions",
        "A point where only joint succeeds",
        joint_succeeds & Eq(self_y, 0),
        [*figure_2, *at(a=3, b=1)],
    ),
    holds(
        "srn:fig2-regions",
        "A point where nothing does",
        joint_fails & neither_self,
        [*figure_2, *at(a=1, b=2)],
    ),
]

# SRN claim the first for undersampled data. It holds at all ratios.
figure_3 = at(b="5/2", q_x=1, q_y=20)
cross_against_self = [
    holds(
        "srn:cross-dominates-self",
        "Cross succeeds wherever self does",
        cross_succeeds,
        both_selves,
        "srn:30",
        "srn:45",
        "srn:46",
    ),
    holds(
        "srn:cross-without-either-self",
        "Cross can succeed where neither self does",
        cross_succeeds & neither_self,
        at(a="7/5", b="24/5", q_x=1, q_y=20),
        "srn:45",
        "srn:46",
    ),
    holds(
        "srn:fig3-parameters",
        "In Figure 3, Y is below its self threshold",
        Lt(b**2, b_crit2) & Eq(self_y, 0),
        figure_3,
        "srn:23",
    ),
    holds(
        "srn:fig3-parameters",
        "Yet cross succeeds from a = 2.6",
        cross_succeeds,
        [*figure_3, a >= Rational(13, 5)],
        "srn:46",
    ),
]

# On the joint threshold, the product ab that cross needs is largest at a = b.
equal = {a: sqrt(c_crit2 / 2), b: sqrt(c_crit2 / 2)}
on_joint_threshold = {letter: additive[letter].subs(equal) for letter in (cross_x, cross_y)}

cross_against_joint = [
    Claim(
        "srn:cross-beats-joint-mismatch",
        "With a = b and a much wider Y, cross already succeeds on the joint threshold",
        printed=cross_succeeds,
        let=on_joint_threshold,
        where=[q_x >= 1, q_y >= 4 * q_x],
        special_case="a = b on the joint threshold, with q_Y ≥ 4 q_X ≥ 4",
        uses=["srn:25", "srn:45", "srn:46"],
    ),
    Claim(
        "srn:joint-beats-cross-matched",
        "With q_X = q_Y, cross still fails on the joint threshold, even at a = b",
        printed=cross_fails,
        let=on_joint_threshold,
        where=[Eq(q_y, q_x)],
        special_case="q_X = q_Y, on the joint threshold",
        uses=["srn:25", "srn:45", "srn:46"],
    ),
    holds(
        "srn:joint-beats-cross-matched", "Unequal strengths only lower ab, by AM–GM", Ge(c2, 2 * a * b), []
    ),
    holds(
        "srn:cross-needs-both-signals",
        "Joint succeeds however small b is",
        joint_succeeds,
        [a**2 >= c_crit2, b > 0],
        "srn:27",
    ),
    holds(
        "srn:cross-needs-both-signals",
        "Cross fails when ab is small",
        cross_fails,
        [a**2 * b**2 <= q_x * q_y],
        "srn:45",
    ),
    holds(
        "srn:fig5-cross-above-joint",
        "In Figure 5, cross is above joint in Y beyond the joint threshold",
        Gt(cross_y, joint_y),
        [*figure_3, c2 > c_crit2],
        "srn:27",
        "srn:46",
    ),
    holds(
        "srn:fig5-cross-above-joint",
        "Up to that threshold, joint is zero",
        Eq(joint_y, 0),
        [*figure_3, c2 <= c_crit2],
    ),
    holds(
        "srn:fig5-cross-above-joint",
        "It is large where joint is still zero",
        Gt(cross_y, S.Half) & joint_fails,
        [*figure_3, *at(a=4)],
    ),
    holds(
        "srn:fig6-regions",
        "In Figure 6, a point where only cross succeeds",
        cross_succeeds & joint_fails,
        at(a=3, b="5/2", q_x=1, q_y=20),
        "srn:27",
        "srn:46",
    ),
    holds(
        "srn:fig6-regions",
        "And one where only joint does",
        joint_succeeds & cross_fails,
        at(a=6, b=1, q_x=1, q_y=20),
    ),
]

# g0, the root of (35), against the law of C Cᵀ with its atom at zero taken out.
law, z, g_nonzero = st.CrossCovariance(), Symbol("z", positive=True), Symbol("g_nonzero")
cauchy, atom = law.cauchy.bind(z=z).expr, law.atom.expr
rank = Min(1, q_x, q_y)

nonzero_values = Claim(
    "srn:g0-nonzero-only",
    "g0 is the transform of the nonzero singular values",
    printed=g_nonzero,
    let={g_nonzero: (cauchy - atom / z) / (1 - atom)},
    derived=q_x * cauchy + (1 - q_x) / z,
    correction=Correction(rank * g_nonzero + (1 - rank) / z, _errata.zero_singular_values),
    uses=["srn:35"],
)
