"""JCL Appendix B.6.3: expansions in minors."""

from sympy import Expr, Identity, KroneckerDelta, MatrixSymbol, Sum, Symbol, Trace, symbols

import spiketheory as st
from spiketheory import Claim, Correction

from .. import _errata
from ._letters import M, N, entry, outside, s, s_, transforms, w_AB, without, z

A, B, x = MatrixSymbol("A", M, N), MatrixSymbol("B", M, N), st.Frame("x", M, 1)

# The matrices are random, so particular indices stand for any. 𝕋 is {a, b, c}, and 𝒯 is {t}.
a, b, c, i, j, k, n = symbols("a b c i j k n", integer=True)
let = {a: 0, b: 1, c: 2}
t = 3


def resolvents(superscript: str, *removed: int) -> tuple[MatrixSymbol, MatrixSymbol]:
    """G and 𝒢 of the matrix B with some rows set to zero."""
    G, G_ = MatrixSymbol(f"G{superscript}", M, M), MatrixSymbol(f"Gcal{superscript}", N, N)
    rest = without(M, removed) * B
    let.update({G: (rest * rest.T - z * Identity(M)).I, G_: (rest.T * rest - z * Identity(N)).I})
    return G, G_


def identity(
    row: str, title: str, derived: Expr, printed: Expr, *uses: str, correction: Correction | None = None
) -> Claim:
    """The paper's left side, and then its right side."""
    return Claim(
        row, title, printed=printed, let=let, derived=derived, where=[t < M], uses=uses, correction=correction
    )


def off_diagonal(matrix: MatrixSymbol, row: Symbol, column: Symbol) -> Expr:
    return (1 - KroneckerDelta(row, column)) * x[row, 0] * entry(matrix, row, column) * x[column, 0]


G, G_ = resolvents("")
K = st.Symmetric("K", M, M)  # (B.49) holds for any matrix in place of A𝒢Aᵀ
pair, other_pair = [(i, 0, M - 1), (j, 0, M - 1)], [(k, 0, M - 1), (n, 0, M - 1)]

off_diagonal_part = [
    identity(
        "jcl:B.6.3-ZB",
        "The off-diagonal part of B𝒢Bᵀ",
        Sum(off_diagonal(B * G_ * B.T, i, j), *pair),
        z * Sum(off_diagonal(G, i, j), *pair),
        "jcl:B.13",
    ),
    Claim(
        "jcl:B.49",
        "The p-th power of the off-diagonal part, for p = 2",
        printed=Sum(off_diagonal(K, i, j) * off_diagonal(K, k, n), *pair, *other_pair),
        derived=(Trace(x.T * K * x) - Sum(x[i, 0] ** 2 * K[i, i], pair[0])) ** 2,
        where=[M <= 3],
        special_case="p = 2 and M ≤ 3, inside the expectation",
    ),
]

(G, G_), (G_b, _), (G_c, G_c_) = resolvents("^(𝒯)", t), resolvents("^(𝒯b)", t, 1), resolvents("^(𝒯c)", t, 2)
AGB_ac = entry(A * G_ * B.T, a, c)

operation_a = [
    identity("jcl:B.6.3-op-a", title, derived, printed, "jcl:LemB.10")
    for title, derived, printed in (
        (
            "One more index removed from A𝒢Aᵀ",
            entry(A * G_ * A.T, a, b),
            entry(A * G_c_ * A.T, a, b) + AGB_ac * entry(B * G_ * A.T, c, b) / (z * G[c, c]),
        ),
        (
            "From A𝒢Bᵀ",
            entry(A * G_ * B.T, a, b),
            entry(A * G_c_ * B.T, a, b) + AGB_ac * entry(B * G_ * B.T, c, b) / (z * G[c, c]),
        ),
        (
            "The same, with G",
            entry(A * G_ * B.T, a, b),
            entry(A * G_c_ * B.T, a, b) + AGB_ac * G[c, b] / G[c, c],
        ),
        ("B𝒢Bᵀ is zG off the diagonal", G[a, b], entry(B * G_ * B.T, a, b) / z),
        ("From G", G[a, b], G_c[a, b] + G[a, c] * G[c, b] / G[c, c]),
        (
            "From a diagonal entry",
            1 / G[a, a],
            1 / G_b[a, a] - G[a, b] * G[b, a] / (G[a, a] * G_b[a, a] * G[b, b]),
        ),
    )
]

# From here G and 𝒢 keep the rows a and b, G_a and G_b keep one of them, and `bare` keeps neither.
(G, G_), (_, bare) = resolvents("^(𝕋∖ab)", 2), resolvents("^(𝕋)", 0, 1, 2)
(G_a, _), (G_b, G_b_) = resolvents("^(𝕋∖a)", 1, 2), resolvents("^(𝕋∖b)", 0, 2)
AGA_ab, BGB_ab = entry(A * bare * A.T, a, b), entry(B * bare * B.T, a, b)
AGB_aa, AGB_ab = entry(A * bare * B.T, a, a), entry(A * bare * B.T, a, b)
BGA_ab, BGA_bb = entry(B * bare * A.T, a, b), entry(B * bare * A.T, b, b)
G_aa, G_bb = G[a, a], G_b[b, b]

bracket, right_bracket = BGA_ab + z * G_bb * BGB_ab, BGA_ab + z * G_bb * BGB_ab * BGA_bb
leading = AGA_ab + z * G_bb * AGB_ab * BGA_bb


def expanded(bracket: Expr) -> Expr:
    return leading + z * G_aa * AGB_aa * bracket + z**2 * G_aa * G_bb * AGB_ab * BGB_ab * bracket


operation_b = [
    identity(
        "jcl:B.6.3-op-b-Gab", "An off-diagonal entry of G", G[a, b], z * G_aa * G_bb * BGB_ab, "jcl:LemB.10"
    ),
    identity(
        "jcl:B.6.3-op-b-Gaa",
        "A diagonal entry of G",
        G_aa,
        G_a[a, a] + G[a, b] * G[b, a] / G[b, b],
        "jcl:LemB.10",
    ),
    identity(
        "jcl:B.6.3-op-b-Gaa",
        "The same, fully expanded",
        G_aa,
        G_a[a, a] + z**2 * G_aa * G_a[a, a] * G_bb * BGB_ab**2,
        "jcl:B.6.3-op-b-Gab",
    ),
    identity(
        "jcl:B.6.3-op-b-AGA",
        "An off-diagonal entry of A𝒢Aᵀ",
        entry(A * G_ * A.T, a, b),
        leading + entry(A * G_ * B.T, a, a) * entry(B * G_ * A.T, a, b) / (z * G_aa),
        "jcl:B.6.3-op-a",
    ),
    identity(
        "jcl:B.6.3-op-b-AGA",
        "The same, fully expanded",
        entry(A * G_ * A.T, a, b),
        expanded(bracket),
        "jcl:B.6.3-op-b-AGB-aa",
        "jcl:B.6.3-op-b-BGA",
        correction=Correction(expanded(right_bracket), _errata.missing_diagonal_entry),
    ),
    identity(
        "jcl:B.6.3-op-b-AGB-aa",
        "A diagonal entry of A𝒢Bᵀ",
        entry(A * G_ * B.T, a, a),
        -z * G_aa * entry(A * G_b_ * B.T, a, a),
        "jcl:LemB.10",
    ),
    identity(
        "jcl:B.6.3-op-b-AGB-aa",
        "The same, fully expanded",
        entry(A * G_ * B.T, a, a),
        -z * G_aa * (AGB_aa + z * G_bb * AGB_ab * BGB_ab),
        "jcl:B.6.3-op-a",
    ),
    identity(
        "jcl:B.6.3-op-b-BGA",
        "An off-diagonal entry of B𝒢Aᵀ",
        entry(B * G_ * A.T, a, b),
        -z * G_aa * bracket,
        "jcl:B.6.3-op-a",
        correction=Correction(-z * G_aa * right_bracket, _errata.missing_diagonal_entry),
    ),
    identity(
        "jcl:B.6.3-op-b-AGB",
        "An off-diagonal entry of A𝒢Bᵀ",
        entry(A * G_ * B.T, a, b),
        -z * G_bb * AGB_ab + entry(A * G_ * B.T, a, a) * G[a, b] / G_aa,
        "jcl:B.6.3-op-a",
    ),
    identity(
        "jcl:B.6.3-op-b-AGB",
        "The same, fully expanded",
        entry(A * G_ * B.T, a, b),
        -z * G_bb * AGB_ab
        - z**2 * G_aa * AGB_aa * G_bb * BGB_ab
        - z**3 * G_aa * G_bb**2 * AGB_ab * BGB_ab * BGB_ab,
        "jcl:B.6.3-op-b-AGB-aa",
        "jcl:B.6.3-op-b-Gab",
    ),
]

G_c, _ = resolvents("^(𝕋∖c)", 0, 1)
BGB_cc, Y = symbols("BGB_cc AGB_aa", real=True)  # two diagonal entries, as free symbols
gap = (w_AB * s_ - Y) / (w_AB * s_)
nonzero = [Y**2 > 0, w_AB**2 > 0, s_**2 > 0]

diagonal_entries = [
    identity(
        "jcl:B.50",
        "Schur's formula for a diagonal entry",
        1 / G_c[c, c],
        -z - z * entry(B * bare * B.T, c, c),
    ),
    Claim(
        "jcl:B.50",
        "The same, about its limit",
        printed=1 / s - z * (BGB_cc - s_),
        let=transforms,
        derived=-z - z * BGB_cc,
        where=outside,
        uses=["jcl:B.45-identity"],
    ),
    Claim(
        "jcl:B.51",
        "The reciprocal of a mixed entry, about its limit",
        printed=1 / (w_AB * s_) - (Y - w_AB * s_) / (w_AB * s_ * Y),
        derived=1 / Y,
        where=nonzero,
    ),
    Claim("jcl:B.51", "The entry itself", printed=w_AB * s_ - Y * gap / (1 - gap), derived=Y, where=nonzero),
]
