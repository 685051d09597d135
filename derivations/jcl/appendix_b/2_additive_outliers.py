"""JCL Appendix B.2 and B.3: outliers of the additive models."""

from sympy import Gt, Identity, Matrix, MatrixSymbol, Symbol, sqrt, symbols

import spiketheory as st
from spiketheory import Claim, Correction

from .. import _errata
from .._notation import d, lam
from ._letters import M, N, companion, outside, s, semicircle, stieltjes, transforms, z

k = Symbol("k", integer=True, positive=True)
W, U, root = st.Symmetric("W", M, M), MatrixSymbol("U", M, k), st.Diagonal("Lambda_half", k, k)
shifted = W - z * Identity(M)
wigner_factorisation = Claim(
    "jcl:B.8",
    "The spiked Wigner matrix factors through its noise",
    printed=shifted * (Identity(M) + shifted.I * (U * root * U.T)),
    derived=W + U * root * U.T - z * Identity(M),
)

wigner_root = [
    Claim(
        "jcl:B.2-secular",
        "The root of √λ s(z) = −1",
        printed=sqrt(lam) * s,
        let={s: semicircle.subs(z, sqrt(lam) + 1 / sqrt(lam))},
        derived=-1,
        where=[lam > 1],
        uses=["jcl:B.8", "jcl:LemB.3"],
    ),
    Claim(
        "jcl:B.2-secular",
        "There is none unless λ > 1",
        printed=Gt(sqrt(lam) * s, -1),
        let={s: semicircle},
        where=[lam <= 1, (z < -2) | (z > 2)],
    ),
]

X, V, T = MatrixSymbol("X", M, N), MatrixSymbol("V", N, k), MatrixSymbol("T", N, N)
Y, gram = X + U * root * V.T, X.T * X - z * Identity(N)
gram_factorisation = Claim(
    "jcl:B.9",
    "The Gram matrix factors through its noise",
    printed=gram * T,
    let={T: gram.I * (X.T * U * root * V.T + V * root * U.T * X + V * root * U.T * U * root * V.T)},
    derived=Y.T * Y - z * Identity(N),
    correction=Correction(gram * (Identity(N) + T), _errata.missing_identity),
)

# T(z) acts on w = a e_u + b e_v, where e_u = (XᵀX − z)⁻¹Xᵀu and e_v = (XᵀX − z)⁻¹v.
# By Lemma B.4, ⟨v, w⟩ and ⟨Xᵀu, w⟩ have these limits.
a, b, e_u, e_v = symbols("a b e_u e_v", real=True)
along_v, along_u = b * companion, a * (1 + z * companion) / d
action = sqrt(lam) * along_v * e_u + (sqrt(lam) * along_u + lam * along_v) * e_v
system = Matrix([action + a * e_u + b * e_v]).jacobian([e_u, e_v]).T.jacobian([a, b])

eigenvector = [
    Claim(
        "jcl:B.10",
        "T(z) on the span of the two vectors, in the limit",
        printed=-b * sqrt(lam) * (1 / (z * s) + 1) * e_u
        + a * sqrt(lam) * (z * s + 1) * e_v
        - b * lam * (1 / (z * s) + 1) * e_v,
        let=transforms,
        derived=action,
        where=outside,
        uses=["jcl:B.9", "jcl:LemB.4"],
    ),
    Claim(
        "jcl:B.10",
        "The determinant of the system for a and b",
        printed=lam * (z * s + 1) + 1,
        let=transforms,
        derived=system[0, 0] * system[1, 1] - system[0, 1] * system[1, 0],
        where=outside,
    ),
]

outlier = (1 + lam) * (1 + d / lam)
rectangular_root = [
    Claim(
        "jcl:B.3-secular",
        "The root of λ(z s(z) + 1) + 1 = 0",
        printed=lam * (z * s + 1),
        let={z: outlier, s: stieltjes.subs(z, outlier)},
        derived=-1,
        where=[lam > sqrt(d)],
        uses=["jcl:B.10"],
    ),
    Claim(
        "jcl:B.3-secular",
        "There is none unless λ > √d",
        printed=Gt(lam * (z * s + 1) + 1, 0),
        let=transforms,
        where=[lam <= sqrt(d), *outside],
    ),
]
