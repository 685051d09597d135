"""JCL Appendix C.3: identities of the linearisation.

A Greek index runs over the last N places. So the paper's α is M + alpha here, where it indexes H or R.
"""

from sympy import (
    BlockMatrix,
    Derivative,
    Expr,
    HadamardProduct,
    Identity,
    Inverse,
    KroneckerDelta,
    Le,
    MatrixSymbol,
    Sum,
    Symbol,
    Trace,
    symbols,
)

import spiketheory as st
from spiketheory import Claim, Correction

from .. import _errata
from ._resolvents import (
    G,
    M,
    N,
    X,
    a,
    b,
    entry,
    i,
    j,
    linearisation,
    lines,
    m,
    n,
    rank,
    resolvent,
    spelled,
    theta,
    total,
    z,
)

alpha, beta = symbols("alpha beta", integer=True, nonnegative=True)
A, A0, T = (MatrixSymbol(name, M, N) for name in ("A", "A_0", "sqrt_NS"))
H, H0, R = (MatrixSymbol(name, M + N, M + N) for name in ("H", "H_0", "R"))
U, V = st.Frame("U", M, rank), st.Frame("V", N, rank)
Alpha, Beta, both = M + alpha, M + beta, ((a, M), (alpha, N))
fixed = spelled({H: linearisation(A), R: Inverse(H)})
path = spelled(
    {A: (1 - theta) * A0 + theta * HadamardProduct(T, A0), G: resolvent(A * A.T), H0: linearisation(A0)}
    | {H: linearisation(A), R: Inverse(H)}
)

# (C.64), with 𝔹 = {b} and b the first index. X holds the other rows, and (C.59) defines s_b.

row, profile, own = MatrixSymbol("H_b", 1, N), MatrixSymbol("S_b", 1, N), MatrixSymbol("𝔰", N, 1)
s_b, minor = Symbol("s_b"), MatrixSymbol("R_minor", M + N, M + N)
stacked = BlockMatrix([[row], [X]])
dyson = total(profile[0, beta] * z * own[beta, 0], (beta, N))
term = row[0, alpha] * minor[Alpha, Beta] * row[0, beta]
quadratic = total(term, (alpha, N), (beta, N))

schur = lines(
    "jcl:C.64",
    "Schur's formula with the Dyson equation",
    [
        -z - quadratic,
        1 / s_b + dyson - quadratic,
        1 / s_b
        - total(term.subs(alpha, beta) - profile[0, beta] * z * own[beta, 0], (beta, N))
        - total((1 - KroneckerDelta(alpha, beta)) * term, (alpha, N), (beta, N)),
    ],
    let={minor: Inverse(linearisation(X)), s_b: -1 / (z + dyson)},
    derived=1 / entry(resolvent(stacked * stacked.T)),
    reading="The left side has the minor 𝔹∖{b}, since the minor 𝔹 has no entry bb.",
    uses=["jcl:C.59"],
)

# Along A(θ).

rate, slope = Derivative(H[a, Alpha], theta), Derivative(Trace(G), theta)
latin = total(R[a, b] * R[b, Alpha], (b, M))
factor = 1 - theta + theta * T[a, alpha]

interpolation = [
    *lines(
        "jcl:C.89",
        "The derivative of the trace",
        [
            total(Derivative(A[a, alpha], theta) * Derivative(G[b, b], A[a, alpha]), (b, M), *both),
            total(rate * Derivative(R[b, b], A[a, alpha]), (b, M), *both),  # H_aα and H_αa move together
            -total(rate * (R[b, a] * R[Alpha, b] + R[b, Alpha] * R[a, b]), (b, M), *both),
        ],
        let=path,
        derived=slope,
    ),
    Claim(
        "jcl:C.89",
        "The derivative of the trace: line 4",
        printed=-2 * total(rate * entry(R * R, a, Alpha), *both),
        let=path,
        derived=slope,
        correction=Correction(-2 * total(rate * latin, *both), _errata.square_of_resolvent),
    ),
    Claim(
        "jcl:C.89",
        "The derivative of the trace: line 5",
        printed=-2 * total(rate * Derivative(R[a, Alpha], z), *both),
        let=path,
        derived=slope,
    ),
    Claim(
        "jcl:C.90",
        "The entries of H along the path",
        printed=factor * H0[a, Alpha],
        let=path,
        derived=H[a, Alpha],
        uses=["jcl:C.57"],
    ),
    *lines(
        "jcl:C.91",
        "The derivative, in those entries",
        [
            total((-1 + T[a, alpha]) * H0[a, Alpha] * R[a, Alpha], *both),
            total((-1 + T[a, alpha]) / factor * H[a, Alpha] * R[a, Alpha], *both),
        ],
        let=path,
        derived=total(rate * R[a, Alpha], *both),
        uses=["jcl:C.90"],
    ),
]

# Sums of H_aα R_aα, weighted by the spikes m and n.

product, u2, v2 = H[a, Alpha] * R[a, Alpha], U[a, m] ** 2, V[alpha, m] ** 2
crossed = (1 - KroneckerDelta(m, n)) * U[a, m] * U[a, n] * V[alpha, m] * V[alpha, n]

sums = [
    Claim(
        "jcl:C.93",
        "The sum along a row",
        printed=total(u2 * (1 + z * R[a, a]), (a, M)),
        let=fixed,
        derived=total(u2 * product, *both),
    ),
    Claim(
        "jcl:C.94",
        "The sum along a column",
        printed=total(v2 * (1 + R[Alpha, Alpha]), (alpha, N)),
        let=fixed,
        derived=total(v2 * product, *both),
    ),
    Claim(
        "jcl:C.95",
        "The weighted sum, split about flat weights",
        printed=N
        * total((u2 / N + v2 / M + (u2 - 1 / M) * v2 + u2 * (v2 - 1 / N)) * product, (m, rank), *both)
        + 2 * N * total(crossed * product, (m, rank), (n, rank), *both),
        let=fixed,
        derived=2 * N * total(entry(U * V.T, a, alpha) ** 2 * product, *both),
        uses=["jcl:C.91"],
    ),
]

small, margin, modulus = symbols("A N^ε |X|", positive=True)
order = Symbol("D", integer=True, positive=True)
young = Claim(
    "jcl:C.103",
    "Young's inequality for the first term, with A = N^(ε − 1/2) ‖u‖²",
    printed=Le(
        small * modulus ** (2 * order - 1),
        margin ** (2 * order - 1) * small ** (2 * order) / (2 * order)
        + (2 * order - 1) / (2 * order) / margin * modulus ** (2 * order),
    ),
)

# The fluctuation X₁ of (C.96), and its change with one entry. Its conjugate is its value at z̄, here any w.

u, v = st.Frame("u", M, 1), st.Frame("v", N, 1)
weight = (u[b, 0] ** 2 - 1 / M) * v[beta, 0] ** 2
own_weight, others = weight.xreplace({b: a, beta: alpha}), ((b, M), (beta, N))
X1, X1_bar, w, t = symbols("X Xbar w t", real=True)
D = Symbol("D", integer=True, positive=True)
Ht, Rt = MatrixSymbol("H^t", M + N, M + N), MatrixSymbol("R^t", M + N, M + N)
at_entry = Identity(M)[:, a] * Identity(N)[alpha, :]
fluctuation = spelled(fixed | {X1: total(weight * H[b, Beta] * R[b, Beta], *others)})
fluctuation[X1_bar] = fluctuation[X1].xreplace({z: w})
scaled = fluctuation | spelled({Ht: linearisation(A + (t - 1) * A[a, alpha] * at_entry), Rt: Inverse(Ht)})
inside = [a < M, alpha < N]


def by_entry(expr: Expr) -> Expr:
    """∂/∂H_aα, which moves H_αa as well."""
    return Derivative(expr, A[a, alpha])


def expanded(middle: Expr) -> Expr:
    """The last line of (C.128), with `middle` between the resolvents of its second sum."""
    return (
        (1 - t) * total(weight * H[b, Beta] * Rt[b, a] * H[a, Alpha] * R[Alpha, Beta], *others)
        + (1 - t) * total(weight * H[b, Beta] * Rt[b, Alpha] * middle * R[a, Beta], *others)
        + own_change
    )


own_change = (t - 1) * own_weight * H[a, Alpha] * Rt[a, Alpha]
difference = total(weight * Ht[b, Beta] * Rt[b, Beta], *others) - X1

# (C.100), on any finite space with these weights. Ω holds the first m outcomes.

weights, values = st.Diagonal("P", N, N), st.Diagonal("|X|^2D", N, N)
chance, share = weights[i, i] / Trace(weights), values[i, i] * weights[i, i] / Trace(weights)
conditional = total(values[i, i] * weights[i, i], (i, m)) / total(weights[i, i], (i, m))

# Expectations are linear, so an identity inside them holds outside.

variances, s, powers = MatrixSymbol("E[H²]", M, N), Symbol("s", real=True), X1 ** (D - 1) * X1_bar**D
weighted = weight * variances[b, beta] * R[Beta, Beta] * powers

stein = [
    Claim(
        "jcl:C.100",
        "The moment, split over the good event",
        printed=conditional * total(chance, (i, m)) + Sum(share, (i, m, N - 1)),
        derived=Trace(values * weights) / Trace(weights),
        where=[m >= 1, m < N],
    ),
    Claim(
        "jcl:C.115",
        "The moment in terms of Φ, inside the expectation",
        printed=total(weight * H[b, Beta] * R[b, Beta] * powers, *others),
        let=fluctuation,
        derived=(X1 * X1_bar) ** D,
    ),
    Claim(
        "jcl:C.117",
        "The first term, split about s, inside the expectations",
        printed=total((R[b, b] - s) * weighted, *others) + s * total(weighted, *others),
        let=fluctuation,
        derived=total(R[b, b] * weighted, *others),
    ),
    Claim(
        "jcl:C.116",
        "The derivative of Φ, inside the expectations",
        printed=-R[a, a] * R[Alpha, Alpha] * X1 ** (D - 1) * X1_bar**D
        - R[a, Alpha] ** 2 * X1 ** (D - 1) * X1_bar**D
        + (D - 1) * R[a, Alpha] * by_entry(X1) * X1 ** (D - 2) * X1_bar**D
        + D * R[a, Alpha] * by_entry(X1_bar) * X1 ** (D - 1) * X1_bar ** (D - 1),
        let=fluctuation,
        derived=by_entry(R[a, Alpha] * X1 ** (D - 1) * X1_bar**D),
        where=[*inside, D > 1],
        special_case="the exact derivative, and not the error ε₁ of Stein's lemma",
    ),
    Claim(
        "jcl:C.121",
        "The derivative of the fluctuation, inside the modulus",
        printed=-total(weight * H[b, Beta] * (R[a, b] * R[Alpha, Beta] + R[b, Alpha] * R[a, Beta]), *others)
        + own_weight * R[a, Alpha],
        let=fluctuation,
        derived=by_entry(X1),
        special_case="the exact derivative, and not its bound",
        where=inside,
    ),
    *lines(
        "jcl:C.127",
        "The resolvent when one entry is scaled by t",
        [
            entry(Rt * (H - Ht) * R, i, j),
            (1 - t) * Rt[i, a] * H[a, Alpha] * R[Alpha, j] + (1 - t) * Rt[i, Alpha] * H[Alpha, a] * R[a, j],
        ],
        let=scaled,
        derived=Rt[i, j] - R[i, j],
        where=inside,
    ),
    Claim(
        "jcl:C.128",
        "The fluctuation when one entry is scaled by t",
        printed=total(weight * H[b, Beta] * (Rt[b, Beta] - R[b, Beta]), *others) + own_change,
        let=scaled,
        derived=difference,
        where=inside,
    ),
    Claim(
        "jcl:C.128",
        "With the change of the resolvent expanded",
        printed=expanded(H[Alpha, Alpha]),
        let=scaled,
        derived=difference,
        where=inside,
        correction=Correction(expanded(H[Alpha, a]), _errata.greek_index_of_h),
        uses=["jcl:C.127"],
    ),
]
