"""The likelihood ratio.

Its variance is a sum over cycles. The exponential of that is the ratio's second moment, which is an exact
finite sum at every size.
"""

from sympy import Expr, Rational, log

from spiketheory import Claim
from spiketheory.theory import axioms

from ..likelihood._finite_size import mean_second_moment, wigner_second_moment


def total(cycles: axioms.CycleExpansion) -> Expr:
    """Σ weight**ℓ/(2ℓ) over all ℓ, with the short cycles' own amounts in place of theirs."""
    corrections = (own - cycles.weight**ell / (2 * ell) for ell, own in cycles.short.items())
    return sum(corrections) - log(1 - cycles.weight) / 2


wigner_cycles = Claim(
    "axiom:wigner_cycles",
    "The variance of the log likelihood ratio, for a spiked Wigner matrix",
    printed=total(axioms.WIGNER_CYCLES),
    simulation=wigner_second_moment("logistic", Rational(1, 2), 3, "bimodal"),
    axiom=True,
)
mean_cycles = Claim(
    "axiom:mean_cycles",
    "The same for a spiked mean",
    printed=total(axioms.MEAN_CYCLES),
    simulation=mean_second_moment("logistic", Rational(3, 4), Rational(2)),
    axiom=True,
)
