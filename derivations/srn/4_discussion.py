"""SRN IV and V: the latent model, and the discussion."""

from dataclasses import replace

from sympy import Eq, Gt, Le, Max, Rational, S, Symbol, solve, symbols

import spiketheory as st
from spiketheory import EPSILON, Claim, Experiment

from ._notation import a, b, c2, c_crit2, q, q_x, q_y
from ._overlaps import additive, at, cross_x, cross_y, joint_x, joint_y, latent

limits = {
    "many samples": {q_x: q_x * EPSILON, q_y: q_y * EPSILON},
    "a strong signal": {a: a / EPSILON, b: b / EPSILON},
}
outlier = Symbol("lambda_additive")

# SRN expect the two models to agree in kind only. They agree in number in two limits.
approximation = [
    *(
        Claim(
            "srn:additive-approximates-latent",
            f"The additive model's {method} outlier is the latent model's, with {limit}",
            printed=outlier,
            let={outlier: st.formula(f"additive.{method}.outlier").expr},
            derived=st.formula(f"latent.{method}.outlier").expr,
            where=[a > 0, b > 0],
            approximation=path,
            special_case="the outliers, in two limits. SRN claim only that the models agree in kind",
            uses=["srn:6"],
        )
        for method in ("joint", "cross")
        for limit, path in limits.items()
    ),
    Claim(
        "srn:additive-approximates-latent",
        "Otherwise the joint threshold moves, by exactly q_X + q_Y",
        printed=c_crit2 - (q_x + q_y),
        derived=st.MarchenkoPastur(ratio=q).multiplicative_spike.threshold,
        uses=["srn:25", "srn:B1"],
    ),
]

figure_7 = at(b="3/2", q_x=1, q_y=20)
between = Experiment.two_views("latent.cross", a="3/2", b="3/2", q_x=1, q_y=20, size=10**8, draws=6)
cross_first = [
    Claim(
        "srn:fig7-cross-earlier",
        "In Figure 7, cross succeeds and joint fails for 1 ≤ a ≤ 3/2",
        printed=Gt(cross_x, 0) & Gt(cross_y, 0) & Eq(joint_y, 0),
        let=latent,
        where=[*figure_7, a >= 1, a <= Rational(3, 2)],
        uses=["srn:B1"],
    ),
    *(
        Claim(
            "srn:fig7-cross-earlier",
            f"The cross overlap in {view.upper()}, just below the joint threshold",
            printed=overlap,
            let=latent,
            simulation=between.mean(f"overlap_{view}"),
        )
        for view, overlap in (("x", cross_x), ("y", cross_y))
    ),
]


def far_out(method: str) -> st.Measurement:
    """The overlap in Y, extrapolated to a = ∞ from a = 50 and 100. The gap falls as 1/a²."""
    near, far = (
        Experiment.two_views(method, a=amplitude, b="3/2", q_x=1, q_y=2, size=10**8, draws=6).mean(
            "overlap_y"
        )
        for amplitude in (50, 100)
    )
    return replace(far, estimate=lambda run: far.estimate(run).towards_limit(near.estimate(run), 4))


plateau = [
    Claim(
        "srn:latent-plateau",
        f"The {method} overlap in Y as a → ∞, in the {model} model",
        printed=limit,
        derived=overlaps[letter],
        where=[b > 0],
        approximation={a: 1 / EPSILON},
        simulation=far_out(f"{model}.{method}"),
        uses=["srn:A8" if method == "joint" else "srn:46"],
    )
    for model, overlaps, limit in (("latent", latent, b**2 / (b**2 + q_y)), ("additive", additive, S.One))
    for method, letter in (("joint", joint_y), ("cross", cross_y))
]

m = Symbol("m", positive=True)  # the squared overlap with v_z
joint = Experiment.two_views("latent.joint", a=1, b="3/2", q_x="1/2", q_y=1, size=10**8, draws=6)
conversion = [
    Claim(
        "srn:appendix-a-both-models",
        f"({row[4:]}) gives the latent model's overlap in {view.upper()}",
        printed=amplitude**2 / c2 * m / (amplitude**2 / c2 * m + (1 - m) * ratio / q),
        let={m: st.Latent().joint.overlap.expr},
        derived=st.formula(f"latent.joint.overlap_{view}"),
        where=[a > 0, b > 0, c2**2 > q],
        simulation=joint.mean(f"overlap_{view}"),
        uses=[row, "srn:B2"],
    )
    for row, view, amplitude, ratio in (("srn:A7", "x", a, q_x), ("srn:A8", "y", b, q_y))
]

wishart = st.MarchenkoPastur(ratio=q_x)
atom, lower_edge = symbols("atom lambda_-", nonnegative=True)
cca = [
    Claim(
        "srn:cca-needs-oversampling",
        title,
        printed=statement,
        let={atom: wishart.atom.expr, lower_edge: wishart.lower_edge.expr},
        where=[condition],
        special_case="that the covariance which CCA inverts is singular, and not CCA itself",
    )
    for title, statement, condition in (
        (
            "CCA inverts C_X, whose spectrum avoids zero when q_X < 1",
            Eq(atom, 0) & Gt(lower_edge, 0),
            q_x < 1,
        ),
        ("It reaches zero at q_X = 1", Eq(lower_edge, 0), Eq(q_x, 1)),
        ("And C_X is singular beyond", Gt(atom, 0), q_x > 1),
    )
]

# SRN conjecture such a method. One is PCA of (a X/√(a² + q_X), b Y/√(b² + q_Y)), in the latent model, which
# succeeds when this strength exceeds 1.
strength = a**4 / q_x + b**4 / q_y
root = Max(
    *solve((1 - m) * (a**4 / (q_x + a**2 * m) + b**4 / (q_y + b**2 * m)) - 1, m, simplify=False, check=False)
)
alone, shared = (
    Experiment.two_views("latent.optimal", a="7/10", b="7/20", q_x="1/10", q_y="3/10", size=10**8, draws=6),
    Experiment.two_views("latent.optimal", a=1, b="3/2", q_x="1/2", q_y=2, size=10**8, draws=6),
)

intermediate = [
    Claim(
        "srn:intermediate-method",
        "Weighting the views succeeds wherever joint does",
        printed=Le(c2**2 / q, strength),
        special_case="weighted PCA, which differs from the method that SRN conjecture",
        uses=["srn:B1"],
    ),
    Claim(
        "srn:intermediate-method",
        "And cross fails wherever it fails",
        printed=Le(cross_x, 0),
        let=latent,
        where=[strength <= 1],
    ),
    Claim(
        "srn:intermediate-method",
        "A point where it alone succeeds",
        printed=Gt(strength, 1) & Eq(joint_x, 0) & Eq(cross_x, 0),
        let=latent,
        where=at(a="7/10", b="7/20", q_x="1/10", q_y="3/10"),
    ),
    Claim(
        "srn:intermediate-method",
        "Its overlap in X, there and at a stronger signal",
        printed=a**2 * m / (q_x + a**2 * m),
        let={m: root},
        simulation=[run.mean("overlap_x") for run in (alone, shared)],
    ),
]
