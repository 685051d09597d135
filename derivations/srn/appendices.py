"""SRN Appendices A and B: the overlap in one view, and the latent model."""

from sympy import (
    BlockMatrix,
    Expr,
    MatrixExpr,
    MatrixSymbol,
    Piecewise,
    Sum,
    Trace,
    ZeroMatrix,
    oo,
    sqrt,
    symbols,
)

import spiketheory as st
from spiketheory import Claim, Correction, Experiment

from . import _errata
from ._notation import a, b, c2, c_crit2, q, q_x, q_y


def dot(u: MatrixExpr, v: MatrixExpr) -> Expr:
    return Trace(u.T * v)


N_X, N_Y, N = symbols("N_X N_Y N", integer=True, positive=True)
i = symbols("i", integer=True)
v_x, v_y = st.Frame("v_x", N_X, 1), st.Frame("v_y", N_Y, 1)
part_x, part_y = MatrixSymbol("e_x", N_X, 1), MatrixSymbol("e_y", N_Y, 1)
embedded = BlockMatrix([[v_x], [ZeroMatrix(N_Y, 1)]])
projection = Claim(
    "srn:A1",
    "The overlap of the projected and renormalised eigenvector",
    printed=dot(BlockMatrix([[part_x], [part_y]]), embedded) ** 2 / Sum(part_x[i, 0] ** 2, (i, 0, N_X - 1)),
    derived=dot(part_x / sqrt(dot(part_x, part_x)), v_x) ** 2,
)

# v is the planted direction, e the eigenvector, and w any other unit vector.
v, e, w = (st.Frame(name, N, 1) for name in ("v_z", "e", "w"))
along, across = dot(w, v), w - dot(w, v) * v
delta = across / sqrt(dot(across, across))
w_v, e_v, e_delta = symbols("w_v e_v e_delta", real=True)
two_squares = w_v**2 * e_v**2 + (1 - w_v**2) * e_delta**2

splitting = [
    Claim(
        "srn:A2",
        "A unit vector, along and across v_z",
        printed=along * v + sqrt(1 - along**2) * delta,
        derived=w,
    ),
    Claim(
        "srn:A3",
        "Its squared projection on the eigenvector",
        printed=two_squares,
        let={w_v: along, e_v: dot(e, v), e_delta: dot(e, delta)},
        derived=dot(e, w) ** 2,
        correction=Correction(two_squares + 2 * w_v * sqrt(1 - w_v**2) * e_v * e_delta, _errata.cross_term),
        uses=["srn:A2"],
    ),
]

# A quadratic form has the same mean over all directions across v_z as over ± the axes of a basis there.
basis, angle = st.Frame("O", N, N), symbols("t", positive=True)
cosine, sine = (1 - angle**2) / (1 + angle**2), 2 * angle / (1 + angle**2)
coordinates = basis.T * e
averaged = sum(
    Sum((cosine * coordinates[0, 0] + sign * sine * coordinates[i, 0]) ** 2, (i, 1, N - 1))
    for sign in (1, -1)
) / (2 * (N - 1))
symmetry = Claim(
    "srn:A4",
    "The mean squared projection, by rotational symmetry",
    printed=w_v**2 * e_v**2 + (1 - w_v**2) / (N - 1),
    let={w_v: cosine, e_v: coordinates[0, 0]},
    derived=averaged,
    correction=Correction(w_v**2 * e_v**2 + (1 - w_v**2) * (1 - e_v**2) / (N - 1), _errata.missing_factor),
    uses=["srn:A3"],
)

joint = st.Additive().joint
m = joint.overlap.expr
run = Experiment.two_views("additive.joint", a=1, b=2, q_x="1/2", q_y=1, size=10**8, draws=6)
in_x, in_y = a**2 / (a**2 + b**2) * m, b**2 / (a**2 + b**2) * m
weight_x, weight_y = in_x + (1 - m) * q_x / (q_x + q_y), in_y + (1 - m) * q_y / (q_x + q_y)
detected = [c2 > c_crit2]

# (A4) summed over the axes of X, or over v_x alone, at T samples. The overlap with v_z is any number.

T, any_overlap = symbols("T m", positive=True)
share = a**2 / c2


def summed(axes: Expr) -> Expr:
    """The limit of the mean squared projection on some axes, whose span holds v_x."""
    return (share * any_overlap + (1 - any_overlap) * ((axes - share) / (q * T - 1)).limit(T, oo)).subs(
        any_overlap, m
    )


one_view = [
    Claim(
        "srn:A5",
        "The projection of the eigenvector on v_x",
        printed=in_x,
        derived=summed(1),
        where=detected,
        simulation=run.mean(lambda kept: kept["overlap_x"] * kept["weight_x"]),
        uses=["srn:A4", "srn:26"],
    ),
    Claim(
        "srn:A6",
        "The weight of the eigenvector in X",
        printed=weight_x,
        derived=summed(q_x * T),
        where=detected,
        simulation=run.mean("weight_x"),
        uses=["srn:A4", "srn:26"],
    ),
    Claim(
        "srn:A7",
        "The joint overlap in X",
        printed=in_x / weight_x,
        derived=joint.overlap_x,
        where=detected,
        simulation=run.mean("overlap_x"),
        uses=["srn:A5", "srn:A6"],
    ),
    Claim(
        "srn:A8",
        "The joint overlap in Y",
        printed=in_y / weight_y,
        derived=joint.overlap_y,
        where=detected,
        simulation=run.mean("overlap_y"),
        uses=["srn:A7"],
    ),
]

c, q_z = symbols("c q", positive=True)
between, strong = (
    Experiment.two_views("latent.joint", a=a, b=b, q_x="1/2", q_y=1, size=10**8, draws=6)
    for a, b in ((1, 1), (2, 2))
)
latent_cosine = sqrt((1 - q / c2**2) / (1 + q / c2))

latent_model = [
    Claim(
        "srn:B1",
        "The joint threshold of the latent model",
        printed=1 + sqrt(q_x + q_y),
        derived=st.MarchenkoPastur(ratio=q).multiplicative_spike.threshold,
        simulation=between.mean("overlap").through(
            lambda threshold: Piecewise((latent_cosine**2, c2 >= threshold), (0, True))
        ),
        correction=Correction(sqrt(q_x + q_y), _errata.latent_threshold),
    ),
    Claim(
        "srn:B2",
        "The joint overlap of the latent model",
        printed=sqrt((1 - q_z / (c - 1) ** 2) / (1 + q_z / (c - 1))),
        let={c: sqrt(c2), q_z: q},
        derived=sqrt(st.Latent().joint.overlap.expr),
        where=[c2 >= 1 + sqrt(q)],
        simulation=strong.mean("overlap").through(lambda printed: printed**2),
        correction=Correction(
            sqrt((1 - q_z / c**4) / (1 + q_z / c**2)), _errata.latent_overlap, where=[c2 >= sqrt(q)]
        ),
        uses=["srn:B1"],
    ),
]
