"""Sums of normal densities, each times a polynomial and a wave or a step. Their moments follow by parts."""

from dataclasses import dataclass
from functools import cached_property

import sympy as sp

from spiketheory.noise.closed_forms.families import ClosedForm, normal_moment
from spiketheory.noise.expressions.structure import Coefficients


@dataclass
class Bell:
    """A polynomial, times a cosine, sine, erf or erfc of slope · x + offset, times a normal density."""

    polynomial: Coefficients
    mean: sp.Expr
    variance: sp.Expr
    function: type = sp.cos
    offset: sp.Expr = sp.S.Zero
    slope: sp.Expr = sp.S.Zero

    def integral(self, n: int) -> sp.Expr:
        """Against xⁿ."""
        return sp.Add(*(c * self._mean(n + k) for k, c in enumerate(self.polynomial) if c != 0))

    @cached_property
    def _means(self) -> list[tuple[sp.Expr, sp.Expr]]:
        """E[xⁿ f] and E[xⁿ f′] for the function f of x, for the n that are known so far."""
        a, v, angle = self.slope, self.variance, self.slope * self.mean + self.offset
        if self.function in (sp.cos, sp.sin):
            damping, turned = sp.exp(-a * a * v / 2), self.function(angle + sp.pi / 2)
            return [(self.function(angle) * damping, a * turned * damping)]
        width = 1 + 2 * a * a * v
        height = 2 * a / sp.sqrt(sp.pi * width) * sp.exp(-(angle**2) / width)
        return [(self.function(angle / sp.sqrt(width)), height if self.function is sp.erf else -height)]

    def _mean(self, order: int) -> sp.Expr:
        """E[xⁿ f]. By parts, E[(x − mean) u] = variance · E[u′]."""
        m, v, a = self.mean, self.variance, self.slope
        if a == 0:
            return normal_moment(order, m, v)
        known = self._means
        for n in range(len(known) - 1, order):
            (value, slope), before = known[n], known[n - 1]
            if self.function in (sp.cos, sp.sin):  # f″ = −a² f
                next_slope = m * slope + v * (n * before[1] - a * a * value)
            else:  # f″ = −2a (a x + offset) f′
                next_slope = ((m - 2 * v * a * self.offset) * slope + v * n * before[1]) / (1 + 2 * a * a * v)
            known.append((m * value + v * (n * before[0] + slope), next_slope))
        return known[order][0]


@dataclass
class Bells(ClosedForm):
    """A sum of `Bell`s, such as a Gaussian mixture. They add up to `expr`/√(2π)."""

    expr: sp.Expr
    bells: list[Bell]
    weights: list[sp.Expr]
    """If it is a mixture, the constant factor of each term."""

    def __post_init__(self) -> None:
        self.is_regular = bool(self.weights)

    def conditions(self) -> list[sp.Basic]:
        return [bell.variance > 0 for bell in self.bells] + [weight >= 0 for weight in self.weights]

    def kernel(self) -> sp.Expr:
        return self.expr

    @cached_property
    def _total(self) -> sp.Expr:
        return sp.Add(*(bell.integral(0) for bell in self.bells))

    def mass(self) -> sp.Expr:
        return sp.sqrt(2 * sp.pi) * self._total

    def moment(self, n: int) -> sp.Expr:
        return sp.Add(*(bell.integral(n) for bell in self.bells)) / self._total
