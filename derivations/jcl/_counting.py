"""JCL's limits against exact moments, for any noise and with every parameter a symbol."""

from collections.abc import Callable, Mapping
from typing import Any

from sympy import (
    Add,
    Dummy,
    Expr,
    MatrixExpr,
    Pow,
    Rational,
    S,
    Sum,
    Symbol,
    Trace,
    binomial,
    chebyshevt,
    expand_mul,
    sqrt,
)

import spiketheory as st
from spiketheory import Claim, Count, Tau
from spiketheory import matrices as rm
from spiketheory.matrices.papers_models import Planted, spiked_covariance, spiked_mean, spiked_wigner

from ..axioms._limit_theorems import BY_PARTS, TAU, counted_mean, counted_variance
from ..axioms._series import taylor
from ._notation import both_far, d, ell, far, k, lam, on_bulk, resolvent_function, two_resolvents, x

# The central limit theorems, for a polynomial that is written in its Chebyshev coefficients.


def models(name: str, snrs: list[Expr]) -> dict[str, Planted]:
    """The matrices that a theorem covers, by the name of the first in the catalogue."""
    if "wigner" in name:
        plain = {"a spiked Wigner matrix": spiked_wigner(snrs, noise=rm.ANY)}
    else:
        plain = {"a spiked mean": spiked_mean(snrs, d, noise=rm.ANY)}
    if name.endswith("transformed"):
        return {f"the transform of {kind}": model.transformed() for kind, model in plain.items()}
    return (
        plain
        if "wigner" in name
        else plain | {"a spiked covariance": spiked_covariance(snrs, d, noise=rm.ANY)}
    )


def for_polynomial(printed: Callable[[Expr], Expr], degree: int, on_rectangle: bool) -> Expr:
    """A printed mean or variance for the polynomial τ₀ + 2 Σ τ_ℓ T_ℓ(x/2) of this degree."""
    f = TAU[0] + 2 * sum(TAU[n] * chebyshevt(n, x / 2) for n in range(1, degree + 1))
    total = printed(on_bulk(f) if on_rectangle else f)
    finite = {
        series: Add(*(series.function.subs(ell, n) for n in range(series.limits[0][1], degree + 1)))
        for series in total.atoms(Sum)
    }
    taus = total.xreplace(finite)
    return taus.xreplace({tau: TAU[tau.args[1]] if tau.args[1] <= degree else 0 for tau in taus.atoms(Tau)})


def counted_limit(
    name: str, moment: str, printed: Callable[[Expr], Expr], snrs: list[Expr]
) -> dict[str, Any]:
    """The fields of a claim that holds a printed "mean" or "variance" against the matrices."""
    count = {"mean": counted_mean, "variance": counted_variance}[moment]
    matrices = models(name, snrs)
    degree = {"mean": (3, 4), "variance": (2, 3)}[moment][("wigner" in name)]
    return {
        "printed": for_polynomial(printed, degree, "wigner" not in name),
        "moments": [
            Count(
                f"{kind} of rank {len(snrs)}, for any noise and every polynomial up to degree {degree}",
                lambda model=model: count(model, degree),
                lambda limit: limit.subs(k, len(snrs)).xreplace(BY_PARTS),
            )
            for kind, model in matrices.items()
        ],
    }


def limit_claims(
    row: str,
    name: str,
    moment: str,
    printed: Callable[[Expr], Expr],
    where: list[Expr],
    rank: Expr = k,
    **more: Any,
) -> list[Claim]:
    """A printed mean or variance, given as a function of f, against the package and against matrices."""
    f, poles = (resolvent_function, [far]) if moment == "mean" else (two_resolvents, both_far)
    f = f if "wigner" in name else on_bulk(f)
    derived = getattr(st.lss(name, f), moment).expr.subs(k, rank)
    snrs = [lam] * (2 if rank == k else int(rank))
    return [
        Claim(
            row,
            f"The limiting {moment}, for every f",
            printed=printed(f),
            derived=derived,
            where=[*poles, *where],
            **more,
        ),
        Claim(row, "The same, by counting", **counted_limit(name, moment, printed, snrs)),
    ]


# Resolvents. (A − z)⁻¹ is −Σ Aⁿ/zⁿ⁺¹, so a limit's series at infinity holds the moments of A.

ORDER = 5
W, X = rm.wigner("W", rm.N, noise=rm.ANY), rm.iid("X", d * rm.N, rm.N, noise=rm.ANY)
u, u_too = (rm.vector(name, d * rm.N) for name in ("u", "u′"))
v, v_too = (rm.vector(name, rm.N) for name in ("v", "v′"))


def mean_diagonal(matrix: MatrixExpr) -> Expr:
    return Trace(matrix) / matrix.rows


def resolvent_count(
    name: str, form: Callable[[int], Expr], at: Mapping[Expr, Expr] = {}, factor: Expr = S.One
) -> Count:
    """`form` maps n to a form of the resolvent, with Aⁿ in its place. That is the printed limit `at` some
    values, times a `factor`."""
    return Count(
        f"{name}, for any noise, to order z^−{ORDER}",
        lambda: [S.Zero, *(-rm.limit(form(n)).expr for n in range(ORDER))],
        lambda limit: series_at_infinity(expand_mul(limit * factor, deep=False).xreplace(at)),
    )


def series_at_infinity(limit: Expr) -> list[Expr]:
    """The coefficients of 1, 1/z, …. The roots √(z − a) and √(z − b) of a transform always come together."""
    z, w, root = Symbol("z", real=True), Dummy(), Dummy()
    radicals = [power for power in limit.atoms(Pow) if power.has(z) and not power.exp.is_Integer]
    if len(bases := sorted({power.base for power in radicals}, key=str)) == 2:
        paired = {p: (root / sqrt(bases[1])) ** (2 * p.exp) for p in radicals if p.base == bases[0]}
        excess = (w**2 * bases[0] * bases[1]).subs(z, 1 / w).expand() - 1
        terms = sum(binomial(Rational(1, 2), n) * excess**n for n in range(ORDER + 2))
        series = sum(c * w**n for n, c in enumerate(taylor(terms, w, ORDER + 2))) / w
        limit = limit.xreplace(paired).xreplace({root: series})
    roots = {symbol: Dummy(positive=True) for symbol in (d, lam)}
    in_w = limit.xreplace({z: 1 / w}).xreplace({s: r**2 for s, r in roots.items()})
    return [c.xreplace({r: sqrt(s) for s, r in roots.items()}) for c in taylor(in_w, w, ORDER + 1)]
