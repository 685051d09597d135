"""SRN III C: the cross covariance."""

from sympy import (
    Derivative,
    Expr,
    Identity,
    Integral,
    MatrixExpr,
    MatrixSymbol,
    Piecewise,
    Poly,
    Rational,
    S,
    Symbol,
    Trace,
    cancel,
    numer,
    sqrt,
    symbols,
)

import spiketheory as st
from spiketheory import Claim, Experiment

from ._notation import a, b, p_x, p_y, q_x, q_y

x, d, theta2 = st.symbols.x, st.symbols.ratio, st.symbols.snr
z, y, t = (Symbol(name, positive=True) for name in "zyt")

# Any background B. Its transforms are seen from the spike's two vectors, and tend to those of its spectrum.
# The form that mixes the two vectors tends to 0.

rows, columns, theta = *symbols("N_X N_Y", integer=True, positive=True), Symbol("theta", positive=True)
B, v_x, v_y = MatrixSymbol("B", rows, columns), st.Frame("v_x", rows, 1), st.Frame("v_y", columns, 1)


def resolvent(matrix: MatrixExpr) -> MatrixExpr:
    return (z**2 * Identity(matrix.rows) - matrix * matrix.T).I


g_left, g_right = Trace(v_x.T * resolvent(B) * v_x), Trace(v_y.T * resolvent(B.T) * v_y)
any_D, mixed = z * g_left * z * g_right, Trace(v_x.T * resolvent(B) * B * v_y)


def squared_overlap(matrix: MatrixExpr, own: MatrixExpr, other: MatrixExpr, g: Expr) -> Expr:
    """The singular vector is z G (own + θ g B other), with G the resolvent and θ² = 1/D."""
    along, across = resolvent(matrix) * own, resolvent(matrix) * matrix * other
    return g**2 / (Trace(along.T * along) + g**2 / any_D * Trace(across.T * across))


cauchy, slope_of_D = symbols("g D′", real=True)

any_background = [
    *(
        Claim(
            row,
            "For any background, the spiked resolvent has its pole where θ² D = 1, once the mixed form is 0",
            printed=g_left / ((1 - theta * mixed) ** 2 - theta**2 * any_D),
            derived=Trace(v_x.T * resolvent(B + theta * v_x * v_y.T) * v_x),
        )
        for row in ("srn:30", "srn:31")
    ),
    *(
        Claim(
            row,
            "For any background, the overlap of that singular vector",
            printed=-2 * z * cauchy / (theta2 * slope_of_D),
            let={cauchy: g, theta2: 1 / any_D, slope_of_D: Derivative(any_D, z)},
            derived=squared_overlap(matrix, own, other, g),
            reading="At θ = θ_crit itself D′ is infinite, and the formula is read as its limit.",
        )
        for row, matrix, own, other, g in (
            ("srn:32", B, v_x, v_y, g_left),
            ("srn:33", B.T, v_y, v_x, g_right),
        )
    ),
]

# For white noise, the matrix is a spiked mean with θ² its SNR.

white, model = st.MarchenkoPastur(), st.SpikedMean()
left = white.cauchy.bind(z=z**2).expr
right = d * left + (1 - d) / z**2
D = z * left * z * right  # (29)
inverse_D = sqrt((1 + y) * (1 + d * y) / y)
edge, lambda_max = 1 + sqrt(d), inverse_D.subs(y, 1 / theta2)
strong, weak = (
    Experiment.spiked("spiked_mean", snr, ratio="1/2", size=40_000, draws=25) for snr in (2, "1/5")
)


def overlap(cauchy: Expr) -> Expr:
    """(32) and (33), away from the threshold, where they are 0/0."""
    return Piecewise(
        (0, theta2 < sqrt(d)), ((-2 * z * cauchy / (theta2 * D.diff(z))).subs(z, lambda_max), True)
    )


general_background = [
    Claim(
        "srn:30",
        "The threshold is 1/D at the edge, here for white noise",
        printed=1 / D.subs(z, edge),
        derived=model.threshold,
        axiom=True,
        simulation=[
            run.mean("overlap").through(
                lambda threshold: Piecewise(
                    (1 - d * (1 + theta2) / (theta2 * (theta2 + d)), theta2 > threshold), (0, True)
                )
            )
            for run in (strong, weak)
        ],
    ),
    Claim(
        "srn:31",
        "The outlier is the inverse of D at 1/θ², here for white noise",
        printed=Piecewise((edge, theta2 < sqrt(d)), (lambda_max, True)),
        derived=sqrt(model.outlier.expr),
        axiom=True,
        simulation=[
            run.mean(lambda kept: kept["outlier"] ** 0.5, at_edge=run is weak) for run in (strong, weak)
        ],
    ),
    Claim(
        "srn:31",
        "That inverse",
        printed=D.subs(z, inverse_D),
        derived=y,
        where=[y <= 1 / sqrt(d)],
        axiom=True,
    ),
    *(
        Claim(
            row,
            f"The overlap of the {side} singular vector, here for white noise",
            printed=overlap(cauchy),
            derived=st.formula(f"spiked_mean.{name}"),
            where=[(theta2 < sqrt(d)) | (theta2 > sqrt(d))],
            axiom=True,
            simulation=[run.mean(name) for run in (strong, weak)],
            uses=["srn:31"],
        )
        for row, side, cauchy, name in (
            ("srn:32", "left", left, "overlap"),
            ("srn:33", "right", right, "right_overlap"),
        )
    ),
]

# g0 belongs to the T × T matrix X Xᵀ Y Yᵀ/T², which has the nonzero eigenvalues of C Cᵀ.

law = st.CrossCovariance()
g, f = Symbol("g_0"), Symbol("f")
g0 = q_x * law.cauchy.bind(z=z).expr + (1 - q_x) / z
example = {q_x: Rational(1, 2), q_y: S(2), z: S(4)}
bulk = st.CrossCovariance(q_x=example[q_x], q_y=example[q_y])
g0_by_quadrature = (
    q_x * Integral(bulk.pdf.expr / (z - x), (x, bulk.lower_edge.expr, bulk.upper_edge.expr)) + (1 - q_x) / z
)


def d_transform(f: Expr, z: Expr) -> Expr:
    """(34), with f = z g0(z²)."""
    return (p_x * f + (1 - p_x) / z) * (p_y * f + (1 - p_y) / z)


cross_d_transform = [
    Claim(
        "srn:34",
        "The D-transform of the cross noise",
        printed=d_transform(z * g0.subs(z, z**2), z),
        derived=law.d_transform.bind(z=z),
    ),
    Claim(
        "srn:34",
        "The same with g0 as an integral, at one point",
        printed=d_transform(z * g0.subs(z, z**2), z),
        let=example,
        derived=law.d_transform.bind(z=z).expr,
        quadrature=d_transform(z * g0_by_quadrature.subs(z, z**2), z),
    ),
]

alpha = [
    p_x * p_y,
    (1 - p_x) * (1 - p_y) - z * p_x * p_y,
    z * (p_y * (1 - p_x) + p_x * (1 - p_y)),
    z**2 * p_x * p_y,
]
alpha_prime = [
    z * p_x * p_y,
    (1 - p_x) * (1 - p_y) - z**2 * p_x * p_y,
    z * (p_y * (1 - p_x) + p_x * (1 - p_y)),
    z**2 * p_x * p_y,
]

# The derived S-transform gives z in terms of t = (z g0 − 1)/q_x, and so the curve's own cubic.
curve = (z - (1 + t) / (t * law.s_transform.bind(z=t).expr)).subs(t, (z * g - 1) / q_x)


def cubic_claims(
    first: int, printed: list[Expr], unknown: Symbol, root: Expr, by_quadrature: Expr, derived: Expr
) -> list[Claim]:
    """A cubic (first) and its coefficients (first + 1 to first + 4), each scaled by the next."""
    cubic = sum(coefficient * unknown**power for power, coefficient in enumerate(printed))
    own = Poly(numer(cancel(derived)), unknown)
    return [
        Claim(
            f"srn:{first}",
            f"The cubic equation for {unknown}",
            printed=cubic.subs(unknown, root),
            derived=S.Zero,
        ),
        Claim(
            f"srn:{first}",
            "The integral solves it, at one point",
            printed=(cubic - printed[0]).subs(unknown, root),
            let=example | {z: S(16 if unknown == g else 4)},
            derived=-printed[0],
            quadrature=(cubic - printed[0]).subs(unknown, by_quadrature),
        ),
        *(
            Claim(
                f"srn:{first + 4 - power}",
                f"The coefficient of {unknown**power} in ({first})",
                printed=printed[power],
                derived=own.nth(power) * printed[other] / own.nth(other),
            )
            for power, other in ((3, 0), (2, 0), (1, 0), (0, 3))
        ),
    ]


cubic_for_g0 = cubic_claims(35, alpha, g, g0, g0_by_quadrature, curve)
cubic_for_f = cubic_claims(
    40,
    alpha_prime,
    f,
    z * g0.subs(z, z**2),
    z * g0_by_quadrature.subs(z, z**2),
    curve.subs(z, z**2).subs(g, f / z),
)

# In t = z f − 1 the cubic (40) is linear in z², so (45) and (46) need no root and no finite difference.

z_of_t = sqrt((1 + t) * (t + q_x) * (t + q_y) / t)
f_of_t = (1 + t) / z_of_t
t_max = q_x * q_y / (a**2 * b**2 - q_x * q_y)
slope = d_transform(f_of_t, z_of_t).diff(t) / z_of_t.diff(t)
detected = [a**2 * b**2 > q_x * q_y, z_of_t.diff(t).subs(t, t_max) < 0]
run = Experiment.two_views("additive.cross", a="3/2", b="3/2", q_x="1/2", q_y=2, size=10**8, draws=6)

cross_overlaps = [
    claim
    for row, view, p in (("srn:45", "x", p_x), ("srn:46", "y", p_y))
    for claim in (
        Claim(
            row,
            f"The cross overlap in {view.upper()}",
            printed=(-2 * (p * f_of_t + (1 - p) / z_of_t) / (a**2 * b**2 * slope)).subs(t, t_max),
            derived=st.formula(f"additive.cross.overlap_{view}"),
            where=detected,
            simulation=run.mean(f"overlap_{view}"),
            uses=["srn:32", "srn:34", "srn:40"],
        ),
        Claim(
            row,
            "The parametrisation solves (40)",
            printed=sum(c.subs(z, z_of_t) * f_of_t**n for n, c in enumerate(alpha_prime)),
            derived=S.Zero,
        ),
        Claim(
            row,
            "Its point t_max solves (31)",
            printed=d_transform(f_of_t, z_of_t).subs(t, t_max),
            derived=1 / (a * b) ** 2,
            where=detected[:1],
        ),
    )
]
