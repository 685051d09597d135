"""JCL Appendix B.4: outliers of the multiplicative model."""

from sympy import Expr, Identity, Lambda, MatrixSymbol, Symbol, sqrt, symbols

import spiketheory as st
from spiketheory import Claim, Count

from .._notation import d, gamma, lam
from ._letters import (
    E_q,
    M,
    M_q,
    N,
    V_q,
    along_u,
    companion,
    correlated,
    delta,
    outside,
    s,
    sigma,
    stieltjes,
    transforms,
    z,
)

g = Symbol("gammahat", real=True)
# An entry √N Y_ij is x + γS. For a cubic, Taylor's remainder is taken a third of the way.

x, S, slope = symbols("x S M_q", real=True)
q = Lambda(x, sum(c * x**n for n, c in enumerate(symbols("c:4", real=True))))
dq, ddq = (Lambda(x, q.expr.diff(x, order)) for order in (1, 2))
taylor = Claim(
    "jcl:B.11",
    "The transformed entry, expanded about the noise",
    printed=q(x)
    + gamma * slope * S
    + ddq(x + gamma * S / 3) * (gamma * S) ** 2 / 2
    + gamma * (dq(x) - slope) * S,
    derived=q(x + gamma * S),
    special_case="every cubic q",
)

Q, X = MatrixSymbol("Q", M, N), MatrixSymbol("X", M, N)
U = MatrixSymbol("U", M, Symbol("k", integer=True, positive=True))
G, G_, L = MatrixSymbol("G", M, M), MatrixSymbol("Gcal", N, N), MatrixSymbol("L", N, N)
gram, Y = Q.T * Q - z * Identity(N), Q + g * U * U.T * X
resolvents = {G: (Q * Q.T - z * Identity(M)).I, G_: gram.I, L: gram.I * (Y.T * Y - Q.T * Q)}

intertwining = [
    Claim("jcl:B.13", "Q intertwines the two resolvents", printed=Q * G_, let=resolvents, derived=G * Q),
    Claim(
        "jcl:B.13",
        "One resolvent from the other",
        printed=Identity(N) + z * G_,
        let=resolvents,
        derived=Q.T * G * Q,
    ),
]
factorisation = Claim(
    "jcl:B.14",
    "The Gram matrix factors through L(z)",
    printed=gram
    * (
        Identity(N)
        + gram.I * (g * X.T * U * U.T * Q + g * Q.T * U * U.T * X + g**2 * X.T * U * U.T * U * U.T * X)
    ),
    derived=Y.T * Y - z * Identity(N),
)
action = [
    Claim(
        "jcl:B.15",
        f"L(z) on the block 𝒢{Z}ᵀU",
        printed=g * G_ * X.T * U * U.T * Q * G_ * Z.T * U
        + g * G_ * Q.T * U * U.T * X * G_ * Z.T * U
        + g**2 * G_ * X.T * U * U.T * U * U.T * X * G_ * Z.T * U,
        let=resolvents,
        derived=L * G_ * Z.T * U,
        uses=["jcl:B.14"],
    )
    for Z in (Q, X)
]
untransformed = Claim(
    "jcl:B.16",
    "The same when Q = X",
    printed=2 * g * G_ * Q.T * U * (U.T * Q * G_ * Q.T * U)
    + g**2 * G_ * Q.T * U * (U.T * U * U.T * Q * G_ * Q.T * U),
    let=resolvents,
    derived=resolvents[L].xreplace({X: Q}) * G_ * Q.T * U,
    uses=["jcl:B.15"],
)


XGQ = E_q / sqrt(V_q) * (z * s + 1)
XGX = E_q**2 / V_q * z * s * (d * s + (d - 1) / z) ** 2 + d * s + (d - 1) / z

mixed_laws = [
    Claim(
        "jcl:LemB.6",
        f"The isotropic law for {title}",
        printed=limit * delta,
        let=transforms,
        moments=correlated(f"⟨u, {title} u⟩", along_u, "A", right, of_Q=True),
        uses=["jcl:LemB.12", "jcl:B.6-polarisation"],
    )
    for title, right, limit in (("X𝒢Qᵀ", "B", XGQ), ("X𝒢Xᵀ", "A", XGX))
]

self_consistency = [
    Claim(
        "jcl:B.17",
        "The self-consistent equation",
        printed=1 / (1 - d - d * z * s - z),
        let=transforms,
        derived=stieltjes,
        where=outside,
        uses=["jcl:B.2"],
    ),
    *(
        Claim(
            "jcl:B.18",
            title,
            printed=side,
            let=transforms,
            derived=z * companion,
            where=outside,
            uses=["jcl:B.17"],
        )
        for title, side in (
            ("z times the companion transform", z * (d * s + (d - 1) / z)),
            ("The same, from 1/s", -1 / s - z),
        )
    ),
]

e_Q, e_X = symbols("e_Q e_X", real=True)  # the vectors 𝒢Qᵀu and 𝒢Xᵀu
rho = E_q / sqrt(V_q)
form = (sigma + sigma / (sigma - 1)) * E_q**2 / V_q - sigma / (sigma - 1)
image_Q = g * sigma * e_X + g * sigma * rho * e_Q + g**2 * rho * sigma * e_X
image_X = g * sigma * rho * e_X + g * form * e_Q + g**2 * form * e_X


def action_on(with_Q: Expr, with_X: Expr) -> Expr:
    """(B.15) on 𝒢Zᵀu, from the limits of ⟨u, Q𝒢Zᵀu⟩ and ⟨u, X𝒢Zᵀu⟩."""
    return g * with_Q * e_X + g * with_X * e_Q + g**2 * with_X * e_X


def along_e_Q(name: str, right: str) -> Count:
    """The image's coordinate along 𝒢Qᵀu is γ̂ times a form."""
    form = correlated(f"the coordinate ⟨u, X𝒢{name}ᵀu⟩", along_u, "A", right, of_Q=True)
    return form.through(lambda image: form.prediction(image.diff(e_Q) / g))


limiting_action = [
    Claim(
        row,
        f"L(z) on 𝒢{name}ᵀu, in the limit",
        printed=image,
        let=transforms,
        derived=derived,
        where=outside,
        moments=along_e_Q(name, right),
        uses=["jcl:B.15", "jcl:LemB.4", "jcl:LemB.6", "jcl:B.18"],
    )
    for row, name, right, image, derived in (
        ("jcl:B.19", "Q", "B", image_Q, action_on(z * s + 1, XGQ)),
        ("jcl:B.20", "X", "A", image_X, action_on(XGQ, XGX)),
    )
]

# (I + L)(a e_Q + b e_X) = 0 is two equations, here with σ as a free symbol.
a, b = symbols("a b", real=True)
first, second = ((a * (image_Q + e_Q) + b * (image_X + e_X)).diff(e) for e in (e_Q, e_X))
regular = [sigma**2 > 0, (sigma - 1) ** 2 > 0, a**2 > 0]


def relation(title: str, printed: Expr, derived: Expr) -> Claim:
    return Claim(
        "jcl:B.4-ab-relations",
        title,
        printed=printed,
        derived=derived,
        where=regular,
        uses=["jcl:B.19", "jcl:B.20"],
    )


relations = [
    relation(
        "The equation for −a",
        a * g * sigma * rho + b * g * sigma**2 / (sigma - 1) * rho**2 - b * g * sigma / (sigma - 1),
        first - a,
    ),
    relation(
        "The equation for −b",
        a * g * sigma
        + a * g**2 * sigma * rho
        + b * g * sigma * rho
        + b * g**2 * sigma**2 / (sigma - 1) * rho**2
        - b * g**2 * sigma / (sigma - 1),
        second - b,
    ),
    relation(
        "The second less γ̂ times the first",
        b / a * (1 + g * sigma * rho) + g * sigma - g,
        (second - g * first) / a,
    ),
    relation(
        "The first, rearranged",
        a * (1 + g * sigma * rho) - b * (g * sigma / (sigma - 1) * (1 - sigma * rho**2)),
        first,
    ),
]

secular_equation = [
    Claim(
        "jcl:B.21",
        title,
        printed=printed,
        let={g: gamma * M_q / sqrt(V_q)},
        derived=first.diff(a) * second.diff(b) - first.diff(b) * second.diff(a),
        where=regular[:2],
        uses=["jcl:B.4-ab-relations"],
    )
    for title, printed in (
        ("The determinant of the two equations", 1 + 2 * g * sigma * rho + g**2 * sigma),
        ("The same, in γ", 1 + (2 * gamma * M_q * E_q + gamma**2 * M_q**2) / V_q * sigma),
    )
]

# (B.21) is 1 + λ_q σ(z) = 0, the equation of the additive model.
root = Claim(
    "jcl:B.22",
    "The outlier at the effective SNR λ_q",
    printed=(1 + lam) * (1 + d / lam),
    derived=st.SpikedCovariance().outlier,
    where=[lam > sqrt(d)],
    uses=["jcl:B.21", "jcl:B.3-secular"],
)
