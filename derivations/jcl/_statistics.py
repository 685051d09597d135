"""JCL's four test statistics as printed, each written as the term that one eigenvalue x adds to it.

So log det(c I − A) is log(c − x), Tr A is x, and the dimension is 1.
"""

from collections.abc import Callable
from typing import Any

from sympy import Expr, Integral, Max, erfc, log, sqrt, symbols

import spiketheory as st

from . import _errata
from ._notation import (
    F,
    Fd,
    G,
    Limit,
    d,
    d_minus,
    d_plus,
    half,
    k,
    marchenko_pastur,
    omega,
    semicircle,
    w2,
    w4,
    w4t,
    x,
)

wigner = (  # (4.9)
    -log((1 + omega) - sqrt(omega) * x)
    + omega / 2
    + sqrt(omega) * (2 / w2 - 1) * x
    + omega * (1 / (w4 - 1) - half) * (x**2 - 1)
)
rectangular = (  # (4.3) and (4.16)
    -log((1 + d / omega) * (1 + omega) - x)
    + omega / d * (2 / (w4 - 1) - 1) * (x - 1)
    + (omega / d - log(omega / d) - (1 - d) / d * log(1 + omega))
)
transformed_wigner = (  # (4.21), as corrected
    -log((1 + omega * F) - sqrt(omega * F) * x)
    + omega * F / 2
    + sqrt(omega) * (2 * sqrt(Fd) / w2 - sqrt(F)) * x
    + omega * (G / (w4t - 1) - F / 2) * (x**2 - 1)
)
transformed_rectangular = (  # (4.26)
    -log((1 + d / (omega * F)) * (1 + omega * F) - x)
    + 2 * omega / d * (G / (w4t - 1) - F / 2) * (x - 1)
    + (omega * F / d - log(omega * F / d) - (1 - d) / d * log(1 + omega * F))
)


def semicircle_mean(f: Expr) -> Expr:
    return Integral(f * semicircle, (x, -2, 2))


def bulk_mean(f: Expr) -> Expr:
    """The integral over [d−, d+], with which JCL centre."""
    return Integral(f * marchenko_pastur, (x, d_minus, d_plus))


def marchenko_pastur_mean(f: Expr) -> Expr:
    """The same with the atom at zero."""
    return bulk_mean(f) + Max(0, 1 - 1 / d) * f.subs(x, 0)


f, f_0, rho, lower, upper = symbols("f f_0 rho d_minus d_plus", real=True)
OVER_BULK, ATOM = Integral(f * rho, (x, lower, upper)), Max(0, 1 - 1 / d) * f_0
"""The two parts of that mean, in shorthand."""


def bulk_shorthand(function: Expr) -> dict[Expr, Expr]:
    return {f: function, f_0: function.subs(x, 0), rho: marchenko_pastur, lower: d_minus, upper: d_plus}


def statistic_claim(
    row: str, printed: Expr, function: st.Formula, centring: st.Formula, **more: Any
) -> st.Claim:
    """A printed statistic is the derived optimal function less its mean, which is also an integral."""
    mean = marchenko_pastur_mean if printed.has(d) else semicircle_mean
    return st.Claim(
        row,
        "The statistic sums the centred optimal function",
        printed=printed,
        derived=function.expr - centring.expr,
        quadrature=function.expr - mean(function.expr),
        where=[c for c in function.domain.conditions if c.free_symbols <= printed.free_symbols],
        **more,
    )


def gaussian_claims(
    row: str, run: st.Experiment, term: Expr, mean: Expr, variance: Expr, centring: Expr | int = 0
) -> list[st.Claim]:
    """The sum of `term` over the eigenvalues has the Gaussian distribution function at three points."""
    statistic = run.statistic(term, centring)
    return [
        st.Claim(
            row,
            f"The statistic is asymptotically Gaussian: P(Z ≤ {level})",
            printed=erfc(-level / sqrt(2)) / 2,
            simulation=run.below(statistic, mean + level * sqrt(variance)),
            special_case="the Gaussian shape is checked on one simulated ensemble",
        )
        for level in (-1, 0, 1)
    ]


def centring_claims(row: str, model: str, theorem: Callable[[Expr], Limit]) -> list[st.Claim]:
    """A rectangular CLT with more rows than columns, where the law has an atom."""
    run = st.Experiment.spiked(model, "1/2", rank=1, ratio=2, noise="sech", size=160, draws=600)
    moments, limit = st.MarchenkoPastur().moment, theorem(x**2 + 1)
    return [
        st.Claim(
            row,
            "The centring for each eigenvalue, with f = x + 2",
            printed=OVER_BULK,
            let=bulk_shorthand(x + 2),
            derived=moments.exact(n=1, ratio=d) + 2 * moments.exact(n=0, ratio=d),
            axiom=True,
            special_case="the centring is checked for f = x + 2",
            simulation=run.mean(lambda kept: (kept["eigenvalues"] + 2).mean(axis=1)),
            correction=st.Correction(OVER_BULK + ATOM, _errata.atom_at_zero),
        ),
        *gaussian_claims(row, run, x**2 + 1, limit.mean(k), limit.variance, marchenko_pastur_mean(x**2 + 1)),
    ]
