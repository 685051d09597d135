"""The effective SNR after the entrywise transform h_α(x) = −g′(x)/g(x) + αx (JCL 3.1 and B.5)."""

from functools import cache

import sympy as sp

from spiketheory.theory import axioms
from spiketheory.theory.derivation_steps import numerator, regular_root
from spiketheory.theory.symbols import alpha, fisher, snr

gamma = sp.Dummy("gamma", positive=True)
GAMMA = snr / (1 + sp.sqrt(1 + snr))
"""The γ of (1 + snr v vᵀ)^½ = 1 + γ v vᵀ."""

# By parts, the score h has E[h′] = E[h²] = F and E[x h] = 1.
SLOPE, VARIANCE, COVARIANCE = fisher + alpha, fisher + 2 * alpha + alpha**2, 1 + alpha

ADDITIVE = axioms.additive_snr(SLOPE, VARIANCE).subs(alpha, 0)
MULTIPLICATIVE = axioms.multiplicative_snr(gamma, SLOPE, VARIANCE, COVARIANCE)


@cache
def optimum() -> tuple[sp.Expr, sp.Expr]:
    """α_g, where the multiplicative SNR is stationary in α, and the SNR λ_g there, in terms of `gamma`."""
    factors = sp.factor_list(numerator(MULTIPLICATIVE.diff(alpha), alpha).as_expr())[1]
    (quadratic,) = (sp.Poly(factor, alpha) for factor, _ in factors if sp.degree(factor, alpha) == 2)
    quadratic = quadratic if quadratic.nth(0).is_positive else -quadratic
    top, bottom = (sp.Poly(side, alpha) for side in sp.fraction(sp.cancel(MULTIPLICATIVE)))
    # Modulo the quadratic the SNR is linear in α, and so in the radical.
    slope, constant = (top * bottom.invert(quadratic) % quadratic).all_coeffs()
    a, b, _ = quadratic.all_coeffs()
    radical = sp.sqrt(quadratic.discriminant())
    best = sp.cancel(constant - slope * b / (2 * a)) + sp.cancel(-slope / (2 * a)) * radical
    return regular_root(quadratic, radical), best


def multiplicative_thresholds(critical: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """The SNR at which the effective one is `critical`: at a given α, and at α_g."""
    level = sp.Dummy(positive=True)
    rooted = sum(term for term in sp.Add.make_args(optimum()[1]) if not term.is_polynomial())
    equations = (
        level * VARIANCE - sp.cancel(MULTIPLICATIVE * VARIANCE),
        sp.expand((level - optimum()[1] + rooted) ** 2 - rooted**2),
    )
    given, best = (
        regular_root(sp.Poly(equation, gamma)).xreplace({level: critical}) for equation in equations
    )
    given, best = (sp.factor_terms(root) for root in (given, best))
    return given * (2 + given), best * (2 + best)
