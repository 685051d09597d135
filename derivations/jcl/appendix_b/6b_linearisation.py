"""JCL Appendix B.6.2: the linearisation and its minors."""

from sympy import BlockMatrix, Expr, Identity, KroneckerDelta, MatrixSymbol, Sum, symbols

from spiketheory import Claim, Correction

from .. import _errata
from ._letters import M, N, entry, without, z

A, B = MatrixSymbol("A", M, N), MatrixSymbol("B", M, N)
G, G_ = MatrixSymbol("G", M, M), MatrixSymbol("Gcal", N, N)
H, R = MatrixSymbol("H", M + N, M + N), MatrixSymbol("R", M + N, M + N)
linearised = BlockMatrix([[-z * Identity(M), B], [B.T, -Identity(N)]])  # (B.33)

# The matrices are random, so particular indices stand for any. They count from 0.
a, b, alpha, beta, c, mu, nu = symbols("a b alpha beta c mu nu", integer=True)
indices = {a: 0, b: 1, alpha: M + 1, beta: M}
let = {
    H: linearised,
    R: linearised.I,
    G: (B * B.T - z * Identity(M)).I,
    G_: (B.T * B - z * Identity(N)).I,
} | indices


def minor(*removed: Expr) -> MatrixSymbol:
    """R with a superscript, by (B.37) and (B.38). It is zero in the rows and columns that are removed."""
    symbol = MatrixSymbol(f"R^({''.join(map(str, removed))})", M + N, M + N)
    kept = without(M + N, [indices[index] for index in removed])
    let[symbol] = kept * (kept * linearised * kept + Identity(M + N) - kept).I * kept
    return symbol


R_a, R_b, R_alpha, R_beta, R_ab = minor(a), minor(b), minor(alpha), minor(beta), minor(a, b)
latin, greek, greek_too = (c, 0, M - 1), (mu, M, M + N - 1), (nu, M, M + N - 1)

blocks = [
    Claim(
        "jcl:B.34",
        "The inverse of the linearisation, in blocks",
        printed=BlockMatrix([[G, G * B], [B.T * G, z * G_]]),
        let=let,
        derived=R,
        uses=["jcl:B.13"],
    ),
    Claim("jcl:B.35", "Its Latin entries", printed=G[a, b], let=let, derived=R[a, b], uses=["jcl:B.34"]),
    Claim(
        "jcl:B.35", "Its Greek entries", printed=z * G_[alpha - M, beta - M], let=let, derived=R[alpha, beta]
    ),
    Claim(
        "jcl:B.36",
        "Its mixed entries",
        printed=entry(G * B, a, alpha - M),
        let=let,
        derived=R[a, alpha],
        uses=["jcl:B.34"],
    ),
    Claim(
        "jcl:B.36",
        "They are symmetric",
        printed=R[alpha, alpha],
        let=let,
        derived=R[a, alpha],
        correction=Correction(R[alpha, a], _errata.greek_index_of_r),
    ),
]

decoupling = [
    Claim("jcl:LemB.10", title, printed=printed, let=let, derived=derived)
    for title, derived, printed in (
        ("R_ab along the row a", R[a, b], -R[a, a] * Sum(H[a, mu] * R_a[mu, b], greek)),
        ("R_ab along the column b", R[a, b], -R[b, b] * Sum(R_b[a, mu] * H[mu, b], greek)),
        (
            "R_αβ along the row α",
            R[alpha, beta],
            -R[alpha, alpha] * Sum(H[alpha, c] * R_alpha[c, beta], latin),
        ),
        (
            "R_αβ along the column β",
            R[alpha, beta],
            -R[beta, beta] * Sum(R_beta[alpha, c] * H[c, beta], latin),
        ),
        ("R_aα along the row a", R[a, alpha], -R[a, a] * Sum(H[a, mu] * R_a[mu, alpha], greek)),
        ("R_aα along the column α", R[a, alpha], -R[alpha, alpha] * Sum(R_alpha[a, c] * H[c, alpha], latin)),
        ("Removing a Latin index", R[a, alpha], R_b[a, alpha] + R[a, b] * R[b, alpha] / R[b, b]),
        ("Removing a Greek index", R[a, b], R_beta[a, b] + R[a, beta] * R[beta, b] / R[beta, beta]),
    )
]

# JCL's i and j are a and b here, and their α and β, where they are summed, are μ and ν.


def off_diagonal(middle: Expr) -> Expr:
    """Σ H_aμ (…) A_aν over μ ≠ ν."""
    return Sum((1 - KroneckerDelta(mu, nu)) * H[a, mu] * middle * A[a, nu - M], greek, greek_too)


def across(middle: Expr) -> Expr:
    """(1/z) Σ H_aμ (…) A_bν."""
    return Sum(H[a, mu] * middle * A[b, nu - M], greek, greek_too) / z


through_a = R[mu, a] * R[a, nu] / R[a, a]
expansions = [
    Claim(
        "jcl:B.41",
        "A diagonal entry of B𝒢Aᵀ, split in two",
        printed=Sum(H[a, mu] * R[mu, mu] * A[a, mu - M], greek) / z + off_diagonal(R[mu, nu]) / z,
        let=let,
        derived=entry(B * G_ * A.T, a, a),
        uses=["jcl:B.35"],
    ),
    Claim(
        "jcl:B.43",
        "Its second part, expanded in a minor",
        printed=off_diagonal(R_a[mu, nu]) + off_diagonal(through_a),
        let=let,
        derived=off_diagonal(R[mu, nu]),
        special_case="the exact expansion, and not the estimate in its second line",
        uses=["jcl:LemB.10"],
    ),
    Claim(
        "jcl:B.47",
        "An off-diagonal entry, as a sum",
        printed=entry(A * G_ * B.T, a, b),
        let=let,
        derived=across(R[mu, nu]),
        correction=Correction(entry(B * G_ * A.T, a, b), _errata.swapped_matrices),
        reading="(AGB) on the left is A𝒢Bᵀ, as in Lemma B.8.",
        uses=["jcl:B.35"],
    ),
    Claim(
        "jcl:B.47",
        "Expanded in one minor",
        printed=across(R_a[mu, nu]) + across(through_a),
        let=let,
        derived=entry(B * G_ * A.T, a, b),
        uses=["jcl:LemB.10"],
    ),
    Claim(
        "jcl:B.47",
        "Its first term, expanded in a second minor",
        printed=across(R_ab[mu, nu]) + across(R_a[mu, b] * R_a[b, nu] / R_a[b, b]),
        let=let,
        derived=across(R_a[mu, nu]),
        special_case="the exact expansions, and not the last sum, which holds only within its error",
    ),
]
