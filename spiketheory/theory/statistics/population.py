"""The central limit theorem for Σ f(λ) over the eigenvalues of a sample covariance, for any population.

The axiom gives it for log(z − λ). Powers of λ are the coefficients of that at z = ∞.
"""

from collections.abc import Callable
from typing import Any

import sympy as sp
from flint import fmpq_mpoly_ctx, fmpq_series

from spiketheory.arithmetic.rationals import as_flint, from_flint
from spiketheory.errors import DomainError, InputError
from spiketheory.formulas.exact import holds, simplest
from spiketheory.numerics.algebraic.branch import series_terms
from spiketheory.theory import axioms
from spiketheory.theory.derivation_steps import degree_bound
from spiketheory.theory.laws.algebraic_curve import AlgebraicCurve
from spiketheory.theory.symbols import w4, x, z

HIGHEST_POWER = 24

_RING = fmpq_mpoly_ctx.get(("v", "w", "spike"))
"""1/z, 1/z′, and the population eigenvalue whose outlier is the singular point of a logarithm."""


def central_limit(curve: AlgebraicCurve, f: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """The mean and the variance, for a polynomial plus logarithms of linear functions."""
    powers, logarithms = _terms(curve, f)
    slope = sp.Dummy()
    mean, covariance = (sp.Lambda(slope, kernel) for kernel in axioms.population_limit(slope))
    spike = curve.at(1 / axioms.population(curve.functions).transform, z)
    spikes = {point: spike.subs(z, point) for point in logarithms}
    slopes = {point: spike.diff(z).subs(z, point) for point in logarithms}

    # At infinity the spike is z (a₀ + a₁/z + ...), with a₀ = 1.
    (v, w, there), degree = _RING.gens(), max(powers, default=0)
    with series_terms(2 * degree + 1):
        a = 1 / (1 + as_flint(curve.aspect) * (fmpq_series(curve.moments(2 * degree + 1)) - 1))
    orders = range(1, degree + 1)
    apart = sum((-a[i + j] * v**i * w**j for i in orders for j in orders), 0 * v)

    def of_powers(kernel: Callable[[sp.Expr], sp.Expr], excess: Any, spike: sp.Expr = sp.S.One) -> sp.Expr:
        """The kernel at a slope of 1 + excess, with each 1/zᵏ read as −k Σ λᵏ."""
        total, term, taylor = sp.S.Zero, _RING.constant(1), kernel(slope)
        for m in orders:
            term, taylor = term * excess % v ** (degree + 1) % w ** (degree + 1), taylor.diff(slope) / m
            for (i, j, k), c in term.terms():
                weights = (-power * powers.get(power, 0) for power in (int(i), int(j)) if power)
                total += taylor.subs(slope, 1) * from_flint(c) * spike ** int(k) * sp.prod(weights)
        return total

    centre, variance = of_powers(mean, apart.compose(v, v, there)), of_powers(covariance, apart)
    for point, weight in logarithms.items():
        geometric = sum((as_flint(point) * v) ** k for k in range(degree + 1))
        excess = (sum(a[k] * v**k for k in range(degree + 1)) - v * there) * geometric - 1
        centre += weight * mean(slopes[point])
        variance += 2 * weight * of_powers(covariance, excess, spikes[point])
        for other, factor in logarithms.items():
            between = slopes[point] if other == point else (spikes[point] - spikes[other]) / (point - other)
            variance += weight * factor * covariance(between)
    return _tidy(centre), _tidy(variance)


def _tidy(value: sp.Expr) -> sp.Expr:
    gaussian = value.subs(w4, 3)
    return simplest(gaussian) + simplest(value.diff(w4)) * (w4 - 3)


def _terms(curve: AlgebraicCurve, f: sp.Expr) -> tuple[dict[int, sp.Expr], dict[sp.Rational, sp.Expr]]:
    """The coefficient of each xᵏ, and of each log|x − point|."""
    if degree_bound(f) > HIGHEST_POWER:
        raise InputError(f"the powers of x are limited to {HIGHEST_POWER}")
    powers: dict[int, sp.Expr] = {}
    logarithms: dict[sp.Rational, sp.Expr] = {}
    for term, weight in sp.expand(f, log=False).as_coefficients_dict(x).items():
        base, power = term.as_base_exp()
        line = term.args[0].as_poly(x) if isinstance(term, sp.log) else None
        if base == x and power.is_Integer and 0 < power <= HIGHEST_POWER and weight.is_real:
            powers[int(power)] = weight
        elif (
            line
            and line.degree() == 1
            and (point := -line.nth(0) / line.nth(1)).is_Rational
            and weight.is_real
        ):
            for end in (curve.steps[0].lower, curve.steps[-1].upper):
                if not holds(sp.Gt(line.as_expr(), 0, evaluate=False), {x: end}):
                    raise DomainError(f"{term} is not finite and real on the spectrum, at {float(end):.6g}")
            logarithms[point] = logarithms.get(point, 0) + weight
        elif term.has(x):
            raise InputError(
                f"the function must be a real polynomial of degree at most {HIGHEST_POWER} plus multiples of "
                f"log(a x + b) with rational b/a, and it has the term {weight * term}"
            )
    return powers, logarithms
