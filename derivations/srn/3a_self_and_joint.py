"""SRN III A and B: the self and joint covariances."""

from sympy import Derivative, Expr, I, Identity, Integral, Ne, Piecewise, Symbol, Trace, pi, sqrt

import spiketheory as st
from spiketheory import Claim, Experiment, Measurement

from ._notation import a, a_crit2, b, b_crit2, c2, c_crit2, q, q_x, q_y

additive, law, z, x = st.Additive(), st.MarchenkoPastur(ratio=q_x), st.symbols.z, st.symbols.x
strong, weak = (
    Experiment.two_views("additive.self", a=a, b=b, q_x="1/2", q_y=1, size=size, draws=draws)
    for a, b, size, draws in ((2, 2, 10**8, 6), ("1/2", "1/2", 400, 15))
)


def cosine(run: Experiment, overlap: str) -> Measurement:
    """SRN state |cos|, and the simulation measures its square."""
    return run.mean(overlap).through(lambda printed: printed**2)


def overlap_above(threshold: Expr) -> Expr:
    """What a threshold on a² predicts for the overlap."""
    return Piecewise((1 - q_x / (a**2 - q_x) ** 2, a**2 > threshold), (0, True))


w = Symbol("w", positive=True)
slope_of_r = law.r_transform.bind(z=w).expr.diff(w).subs(w, 1 / a**2)

# Any background A. Seen from the spike v, its Stieltjes transform is g, which tends to that of its spectrum.

size, point = Symbol("N", integer=True, positive=True), Symbol("lambda", real=True)
A, v = st.Symmetric("A", size, size), st.Frame("v", size, 1)
strength, slope = Symbol("a²", real=True), Symbol("R′", real=True)
vector = (point * Identity(size) - A).I * v
g = Trace(v.T * vector)

general_background = [
    Claim(
        "srn:16",
        "For any background, a² = 1/g(λ) puts an eigenvalue at λ. Beyond the edge, that grows with λ",
        printed=(A + v * v.T / g) * vector,
        derived=point * vector,
    ),
    Claim(
        "srn:19",
        "For any background, the squared overlap of that eigenvector, with R′ = 1/g′ + 1/g² by (17) and (18)",
        printed=1 - 1 / strength**2 * slope,
        let={strength: 1 / g, slope: 1 / Derivative(g, point) + 1 / g**2},
        derived=g**2 / Trace(vector.T * vector),
    ),
    Claim(
        "srn:16",
        "The threshold is 1/g at the edge, here for a Wishart matrix",
        printed=1 / law.cauchy.bind(z=law.upper_edge.expr).expr,
        derived=law.additive_spike.threshold,
        simulation=[run.mean("overlap_x").through(overlap_above) for run in (strong, weak)],
    ),
    Claim(
        "srn:19",
        "The overlap from the slope of the R-transform, here for a Wishart matrix",
        printed=sqrt(1 - slope_of_r / (a**2) ** 2),
        derived=sqrt(additive.self.overlap_x.expr),
        where=[a**2 > a_crit2],
        simulation=cosine(strong, "overlap_x"),
    ),
]

lower, upper = (1 - sqrt(q_x)) ** 2, (1 + sqrt(q_x)) ** 2
cauchy = (z - 1 + q_x - sqrt(z - upper) * sqrt(z - lower)) / (2 * q_x * z)
density = sqrt((x - lower) * (upper - x)) / (2 * pi * q_x * x)
atom = Piecewise((1 - 1 / q_x, q_x > 1), (0, True))
at_edge = Integral(density / (upper - x), (x, lower, upper)) + atom / upper
off_axis = Symbol("t", real=True) + I * w
wishart = [
    Claim(
        "srn:20",
        "The Cauchy transform of a Wishart matrix",
        printed=cauchy,
        derived=law.cauchy,
        where=[Ne(z, 0)],
    ),
    Claim(
        "srn:20",
        "It is the integral over the law, off the real axis",
        printed=cauchy.subs(z, off_axis),
        derived=law.cauchy.expr.subs(z, off_axis),
        quadrature=(Integral(density / (z - x), (x, lower, upper)) + atom / z).subs(z, off_axis),
    ),
]

self_covariances = [
    claim
    for threshold_row, overlap_row, view, amplitude, ratio, critical in (
        ("srn:21", "srn:22", "x", a, q_x, a_crit2),
        ("srn:23", "srn:24", "y", b, q_y, b_crit2),
    )
    for own in [st.MarchenkoPastur(ratio=ratio)]
    for claim in (
        Claim(
            threshold_row,
            f"The self threshold of {view.upper()}",
            printed=critical,
            derived=own.additive_spike.threshold,
            uses=["srn:16"],
        ),
        Claim(
            threshold_row,
            "It is 1/g at the edge",
            printed=critical,
            derived=1 / cauchy.subs(z, upper).subs(q_x, ratio),
            quadrature=1 / at_edge.subs(q_x, ratio),
            uses=["srn:20"],
        ),
        Claim(
            overlap_row,
            f"The self overlap of {view.upper()}",
            printed=Piecewise(
                (sqrt(1 - ratio / (amplitude**2 - ratio) ** 2), amplitude**2 >= critical), (0, True)
            ),
            derived=sqrt(st.formula(f"additive.self.overlap_{view}").expr),
            simulation=[cosine(run, f"overlap_{view}") for run in (strong, weak)],
            uses=["srn:19", threshold_row],
        ),
    )
]

strong, weak = (
    Experiment.two_views("additive.joint", a=a, b=b, q_x="1/2", q_y=1, size=size, draws=draws)
    for a, b, size, draws in ((1, 2, 10**8, 6), ("1/2", "1/2", 300, 20))
)
joint_cosine = sqrt(1 - q / (a**2 + b**2 - q_x - q_y) ** 2)

joint_covariance = [
    Claim(
        "srn:25",
        "The joint threshold",
        printed=c_crit2,
        derived=st.MarchenkoPastur(ratio=q).additive_spike.threshold,
        quadrature=1 / at_edge.subs(q_x, q),
        uses=["srn:21"],
    ),
    Claim(
        "srn:26",
        "The joint overlap",
        printed=Piecewise((joint_cosine, c2 >= c_crit2), (0, True)),
        derived=sqrt(additive.joint.overlap.expr),
        simulation=[cosine(run, "overlap") for run in (strong, weak)],
        uses=["srn:22", "srn:25"],
    ),
    Claim(
        "srn:27",
        "The overlap in X, from the joint one",
        printed=1 / (1 + (joint_cosine**-2 - 1) * q_x / (q_x + q_y) * (b**2 + a**2) / a**2),
        derived=additive.joint.overlap_x,
        where=[a > 0, c2 > c_crit2],
        simulation=strong.mean("overlap_x"),
        uses=["srn:26", "srn:A7"],
    ),
]
