"""The effective SNR after an entrywise transform.

The transform q is any smooth function, and the noise is any noise: their joint moments stay symbols. If the
spike's spectral measure is that of the plain model at another SNR, then so are its outlier and its overlap.
"""

from collections.abc import Callable

from sympy import Expr, MatrixExpr, Trace, symbols

from spiketheory import Claim, Count
from spiketheory import matrices as rm
from spiketheory.matrices import papers_models
from spiketheory.theory import axioms
from spiketheory.theory.symbols import ratio, snr

from ._any_transform import NAMES, E, covariance, curvature, q, slope, stretch, variance
from ._series import moments_along

ORDER = 3
gamma, other, effective = symbols("gamma snr_2 effective", positive=True)


def gram(matrix: MatrixExpr) -> MatrixExpr:
    return matrix * matrix.T


def same_measure(
    label: str, model: papers_models.Planted, plain: papers_models.Planted, right: bool = False
) -> Count:
    """Of Q Qᵀ for the transformed `model`, and of the `plain` one whose noise has the variance of q."""

    def measure(planted: papers_models.Planted, matrix: MatrixExpr) -> list[Expr]:
        direction, square = (planted.right, gram(matrix.T)) if right else (planted.left, gram(matrix))
        return [moment.xreplace(NAMES) for moment in moments_along(direction[0], square, ORDER)]

    def predicted(printed: Expr) -> list[Expr]:
        moments = (m * variance**k for k, m in enumerate(measure(plain, plain.matrix), 1))
        return [m.xreplace({effective: printed}) for m in moments]

    label = f"{label}: the spike's spectral measure up to degree {2 * ORDER}"
    return Count(label, lambda: measure(model, rm.entrywise(q, model.matrix)), predicted)


def ranks(first: Expr, count: Callable[[str, list[Expr]], Count]) -> list[Count]:
    return [count("rank 1", [first]), count("rank 2", [first, other])]


def wigner(snrs: list[Expr]) -> papers_models.Planted:
    return papers_models.spiked_wigner(snrs, noise=rm.ANY, w2=1)


def mean(snrs: list[Expr]) -> papers_models.Planted:
    return papers_models.spiked_mean(snrs, ratio, noise=rm.ANY)


def multiplied(snrs: list[Expr]) -> papers_models.Planted:
    return papers_models.spiked_covariance(snrs, ratio, noise=rm.ANY)


additive_snr = Claim(
    "axiom:additive_snr",
    "The effective SNR of an additive spike",
    printed=axioms.additive_snr(slope, variance),
    moments=[
        *ranks(snr, lambda rank, snrs: same_measure(f"Wigner, {rank}", wigner(snrs), wigner([effective]))),
        *ranks(snr, lambda rank, snrs: same_measure(f"mean, {rank}", mean(snrs), mean([effective]))),
        same_measure("mean, on the right", mean([snr]), mean([effective]), right=True),
    ],
)

# With the SNR (1 + γ)² − 1, the square root of the population is 1 + γ u uᵀ.
OF_GAMMA = (1 + gamma) ** 2 - 1
multiplicative_snr = Claim(
    "axiom:multiplicative_snr",
    "The effective SNR of a multiplicative spike",
    printed=axioms.multiplicative_snr(gamma, slope, variance, covariance),
    moments=ranks(OF_GAMMA, lambda rank, snrs: same_measure(rank, multiplied(snrs), mean([effective]))),
)
Q = rm.entrywise(q, multiplied([OF_GAMMA]).matrix)
multiplicative_trace = Claim(
    "axiom:multiplicative_trace",
    "What a multiplicative spike adds to the trace, after a transform",
    printed=axioms.multiplicative_trace(gamma, stretch, curvature, variance),
    moments=Count(
        "Tr Q Qᵀ, for any smooth transform",
        lambda: rm.limit(Trace(Q * Q.T) - ratio * rm.N * E(q**2)).expr.xreplace(NAMES),
        lambda printed: variance * printed,
    ),
)
