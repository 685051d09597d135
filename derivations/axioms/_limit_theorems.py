"""A central limit theorem, against the counted mean and variance of a general polynomial."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

from sympy import Add, Basic, Dict, Dummy, Expr, Poly, Symbol, Trace, chebyshevt, sqrt, symbols

from spiketheory import Claim, Count
from spiketheory import matrices as rm
from spiketheory.matrices.papers_models import Planted
from spiketheory.theory.axioms import CentralLimit
from spiketheory.theory.statistics import clt
from spiketheory.theory.statistics.expansion import Expansion
from spiketheory.theory.symbols import fisher, g_h, ratio, snr, w4_tilde

SNRS = symbols("snr_1 snr_2", positive=True)
TAU = {ell: Symbol(f"tau_{ell}", real=True) for ell in range(9)}

# G^H is ∫ h² g″/(2F). Since g″/g = h² − h′, and by parts E[h² h′] = E[h⁴]/3, it is always F w̃₄/3.
BY_PARTS = {g_h: fisher * w4_tilde / 3}


def powers_in(model: Planted, degree: int) -> dict[int, Expr]:
    """The coefficient of each xᵏ in τ₀ + 2 Σ τ_ℓ T_ℓ(y/2), where y is x with the bulk scaled to [−2, 2]."""
    x = Dummy()
    y = x if model.is_symmetric else (x - 1 - ratio) / sqrt(ratio)
    f = TAU[0] + 2 * sum(TAU[ell] * chebyshevt(ell, y / 2) for ell in range(1, degree + 1))
    return {k: coefficient for (k,), coefficient in Poly(f, x).terms() if k}


def counted_mean(model: Planted, degree: int) -> Expr:
    def centred(k: int) -> Expr:
        trace = Trace(model.square**k)
        return rm.limit(trace - rm.N * rm.limit(trace / rm.N).expr).expr

    return Add(*(coefficient * centred(k) for k, coefficient in powers_in(model, degree).items()))


def counted_variance(model: Planted, degree: int) -> Expr:
    def covariance(*powers: int) -> Expr:
        return rm.limit(rm.covariance(*(Trace(model.square**k) for k in sorted(powers)))).expr

    pairs = product(powers_in(model, degree).items(), repeat=2)
    return Add(*(a * b * covariance(j, k) for (j, a), (k, b) in pairs))


def limit_claims(
    name: str,
    title: str,
    limit: CentralLimit,
    models: Mapping[str, Planted],
    snrs: tuple[Expr, ...] = SNRS,
    degrees: tuple[int, int] = (5, 3),
    names: Mapping[Expr, Expr] = {},
    where: Sequence[Basic] = (),
) -> list[Claim]:
    """The mean and the variance, up to these `degrees` in M or Y Yᵀ. `names` renames what the counts hold."""
    first, second = (Expansion({ell: TAU[ell] for ell in range(1, degree + 1)}) for degree in degrees)
    spikes = (
        replace(limit, decay=limit.decay.subs(snr, s), shift=Dict(limit.shift).subs(snr, s)) for s in snrs
    )
    mean = clt.null_mean(limit, first) + sum(clt.mean_shift(spike, first) for spike in spikes)
    return [
        Claim(
            f"axiom:{name}",
            f"{title}: the {what}",
            printed=printed,
            where=where,
            moments=[
                Count(
                    f"{label}, every polynomial up to degree {degree}",
                    lambda count=count, model=model, degree=degree: count(model, degree).xreplace(names),
                    lambda printed: printed.xreplace(BY_PARTS),
                )
                for label, model in models.items()
            ],
        )
        for what, printed, count, degree in [
            ("mean", mean, counted_mean, degrees[0]),
            ("variance", clt.variance(limit, second), counted_variance, degrees[1]),
        ]
    ]
