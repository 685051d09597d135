"""SRN I and II: the latent and the additive model."""

from sympy import BlockMatrix, Determinant, Identity, MatrixSymbol, ZeroMatrix, sqrt, symbols

import spiketheory as st
from spiketheory import Claim, Correction

from . import _errata

T, N_X, N_Y = symbols("T N_X N_Y", integer=True, positive=True)
a, b, s = symbols("a b s", positive=True)
N, c = N_X + N_Y, sqrt(a**2 + b**2)

v_x, v_y, u = st.Frame("v_x", N_X, 1), st.Frame("v_y", N_Y, 1), MatrixSymbol("u", T, 1)
R_X, R_Y = MatrixSymbol("R_X", T, N_X), MatrixSymbol("R_Y", T, N_Y)
R_Z = BlockMatrix([[R_X, R_Y]])
v_z = BlockMatrix([[a / c * v_x], [b / c * v_y]])  # (10)
spike = BlockMatrix([[a**2 * v_x * v_x.T, a * b * v_x * v_y.T], [a * b * v_y * v_x.T, b**2 * v_y * v_y.T]])

# One sample of (1) and (2) is this matrix times a white vector: the noise, and then the latent variable.
mixing = BlockMatrix(
    [[Identity(N_X), ZeroMatrix(N_X, N_Y), a * v_x], [ZeroMatrix(N_Y, N_X), Identity(N_Y), b * v_y]]
)
covariance = Claim(
    "srn:3", "The population covariance", printed=Identity(N) + spike, derived=mixing * mixing.T
)

sigma_x, sigma_y = symbols("sigma_X sigma_Y", positive=True)
scales = BlockMatrix(
    [[sigma_x * Identity(N_X), ZeroMatrix(N_X, N_Y)], [ZeroMatrix(N_Y, N_X), sigma_y * Identity(N_Y)]]
)
unit_variance = Claim(
    "srn:unit-variance-wlog",
    "With any noise variances, the rescaled views have the covariance (3) at amplitudes a/σ_X and b/σ_Y",
    printed=Identity(N) + spike.xreplace({a: a / sigma_x, b: b / sigma_y}),
    derived=scales.I * (scales * scales + spike) * scales.I,
    reading="Each view is first divided by its own σ. Otherwise the joint method would depend on σ_X/σ_Y.",
    uses=["srn:3"],
)

root = Identity(N) + (sqrt(1 + c**2) - 1) * v_z * v_z.T
dual = [
    Claim(
        "srn:5",
        "The sample covariance and its dual have the same nonzero eigenvalues",
        printed=Determinant(Identity(T) + s / T * R_Z * (Identity(N) + spike) * R_Z.T),
        derived=Determinant(Identity(N) + s / T * (Identity(N) + spike) * R_Z.T * R_Z),
        uses=["srn:3"],
    ),
    Claim(
        "srn:5", "√Σ is a rank-one change of the identity", printed=Identity(N) + spike, derived=root * root
    ),
]

Z = BlockMatrix([[R_X + a * u * v_x.T, R_Y + b * u * v_y.T]])
R, v, size = MatrixSymbol("R_Z", T, N), MatrixSymbol("v_z", N, 1), symbols("c", positive=True)
noise_and_cross_terms = R.T * R / T + size / T * (R.T * u * v.T + v * u.T * R)
expansion = Claim(
    "srn:6",
    "The latent model's sample covariance, expanded",
    printed=noise_and_cross_terms + size / T * v * (u.T * u) * v.T,
    let={R: R_Z, v: v_z, size: c},
    derived=Z.T * Z / T,
    correction=Correction(
        noise_and_cross_terms + size**2 / T * v * (u.T * u) * v.T, _errata.squared_amplitude
    ),
)

C_Z = R_Z.T * R_Z / T + spike  # (7)
C_YX = MatrixSymbol("C_YX", N_Y, N_X)
in_x = BlockMatrix([[Identity(N_X), ZeroMatrix(N_X, N_Y)]])
in_y = BlockMatrix([[ZeroMatrix(N_Y, N_X), Identity(N_Y)]])

blocks = [
    Claim(
        "srn:8",
        "The spike is c² times a projector",
        printed=R_Z.T * R_Z / T + (a**2 + b**2) * v_z * v_z.T,
        derived=C_Z,
    ),
    Claim(
        "srn:9",
        "The blocks of the joint Wishart matrix",
        printed=BlockMatrix([[R_X.T * R_X, R_X.T * R_Y], [R_Y.T * R_X, R_Y.T * R_Y]]) / T,
        derived=R_Z.T * R_Z / T,
    ),
    Claim(
        "srn:11", "The block of X", printed=R_X.T * R_X / T + a**2 * v_x * v_x.T, derived=in_x * C_Z * in_x.T
    ),
    Claim(
        "srn:12", "The block of Y", printed=R_Y.T * R_Y / T + b**2 * v_y * v_y.T, derived=in_y * C_Z * in_y.T
    ),
    Claim(
        "srn:13",
        "The cross block",
        printed=R_X.T * R_Y / T + a * b * v_x * v_y.T,
        derived=in_x * C_Z * in_y.T,
    ),
    Claim(
        "srn:13",
        "Its transpose",
        printed=C_YX.T,
        let={C_YX: in_y * C_Z * in_x.T},
        derived=in_x * C_Z * in_y.T,
    ),
]
