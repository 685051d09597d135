"""The laws of the spectrum.

A law's axiom gives z and t = z g − 1 in a parameter u. Written in powers of 1/z, t has the law's moments as
its coefficients. Every matrix here has any noise and two spikes, which must leave no trace in the limit.
"""

from collections.abc import Callable
from functools import cache

from sympy import Expr, MatrixExpr, Rational, symbols

from spiketheory import Claim, Count
from spiketheory import matrices as rm
from spiketheory.matrices import papers_models
from spiketheory.theory import axioms
from spiketheory.theory.symbols import q_x, q_y, ratio, u

from ._series import in_powers_of, spectral_moments, t_transform, taylor, w

SNRS = symbols("snr_1 snr_2", positive=True)


def law_claims(
    name: str, law: axioms.Parametrisation, factor: MatrixExpr, highest: int, symmetric: bool = False
) -> list[Claim]:
    """For the law of B Bᵀ with the `factor` B, or of the factor itself if it is `symmetric`."""
    matrix = factor if symmetric else factor * factor.T
    moments = Count(
        f"the moments of the spectrum up to order {highest}", lambda: spectral_moments(matrix, highest)
    )

    def claim(title: str, printed: Expr, count: Count) -> Claim:
        return Claim(f"axiom:{name}", title, printed=printed, moments=count)

    title = f"The {name.replace('_', ' ').replace('marchenko pastur', 'Marchenko–Pastur')} law"
    claims = [
        claim(f"{title}: z", law.z, moments.through(lambda z: in_powers_of(1 / z, law.t, u, highest))),
        claim(f"{title}: t", law.t, moments.through(lambda t: in_powers_of(1 / law.z, t, u, highest))),
    ]
    if symmetric:
        return claims
    other_side = Count(
        "the first two moments of Bᵀ B",
        lambda: spectral_moments(factor.T * factor, 2),
        lambda aspect: in_powers_of(1 / law.z, aspect * law.t, u, 2),
    )
    return [*claims, claim(f"{title}: its aspect", law.aspect, other_side)]


semicircle = law_claims(
    "semicircle",
    axioms.SEMICIRCLE,
    papers_models.spiked_wigner(SNRS, noise=rm.ANY).matrix,
    10,
    symmetric=True,
)
marchenko_pastur = law_claims(
    "marchenko_pastur",
    axioms.MARCHENKO_PASTUR,
    papers_models.spiked_mean(SNRS, ratio, noise=rm.ANY).matrix,
    6,
)
cross_covariance = law_claims(
    "cross_covariance", axioms.CROSS_COVARIANCE, papers_models.latent_views(*SNRS, q_x, q_y).block(0, 1), 5
)

# A fixed matrix and a sample covariance are free. Each axiom combines their z, as functions of g or of t.
ORDER = 5
first, second, g, t = symbols("z_A z_B g t")
X = rm.iid("X", rm.N, ratio * rm.N, noise=rm.ANY)
A, B = rm.diagonal("A", rm.N, [1, 3], [Rational(1, 3), Rational(2, 3)]), X * X.T


@cache
def reciprocal_z(matrix: MatrixExpr, transform: Expr) -> list[Expr]:
    """The coefficients of 1/z in powers of g, or of t."""
    series = t_transform(spectral_moments(matrix, ORDER))
    return [c.factor() for c in in_powers_of(w * (1 + series) if transform == g else series, w, w, ORDER)]


def combined(transform: Expr) -> Callable[[Expr], list[Expr]]:
    def prediction(z: Expr) -> list[Expr]:
        own = (
            1 / t_transform(reciprocal_z(matrix, transform)).subs(w, transform).together()
            for matrix in (A, B)
        )
        return taylor(1 / z.xreplace(dict(zip((first, second), own, strict=True))), transform, ORDER + 1)[1:]

    return prediction


free_sum = Claim(
    "axiom:free_sum",
    "The law of a free sum",
    printed=axioms.free_sum(first, second, g),
    moments=Count(f"A + B up to order {ORDER}", lambda: reciprocal_z(A + B, g), combined(g)),
)
free_product = Claim(
    "axiom:free_product",
    "The law of a free product",
    printed=axioms.free_product(first, second, t),
    moments=Count(f"A B up to order {ORDER}", lambda: reciprocal_z(A * B, t), combined(t)),
)
