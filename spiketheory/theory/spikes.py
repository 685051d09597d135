"""The threshold, outlier and overlaps of a spike, by one routine for every law and kind of spike."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache

import sympy as sp

from spiketheory.theory.algebra import by_powers, shortest
from spiketheory.theory.axioms import Parametrisation, SpikeEquation
from spiketheory.theory.curve import Curve
from spiketheory.theory.symbols import strength, u, z

Kind = Callable[[Parametrisation], SpikeEquation]


@dataclass(frozen=True)
class Transition:
    """What a spike does. `location` and `overlaps` hold only where it `separates` from the bulk."""

    threshold: sp.Expr
    separates: sp.Basic
    edge: sp.Expr
    location: sp.Expr
    overlaps: tuple[sp.Expr, ...]

    def at(self, values: Mapping[sp.Symbol, sp.Expr]) -> "Transition":
        """The same with expressions in place of `strength` and of the law's parameters."""
        parts = (self.threshold, self.separates, self.edge, self.location)
        threshold, separates, edge, location = (part.xreplace(values) for part in parts)
        return Transition(
            threshold, separates, edge, location, tuple(m.xreplace(values) for m in self.overlaps)
        )

    def above(self, value: sp.Expr, otherwise: sp.Expr = sp.S.Zero) -> sp.Expr:
        """`value` above the threshold, and `otherwise` at and below it."""
        return sp.Piecewise((value, self.separates), (otherwise, True))

    @property
    def outlier(self) -> sp.Expr:
        """The largest eigenvalue, at any strength."""
        return self.above(self.location, self.edge)


@cache
def transition(curve: Curve, kind: Kind) -> Transition:
    """Solve K(u) = 1/strength on the curve. The solution is an outlier while it is on the physical branch."""
    equation = kind(curve)
    transform = sp.factor(equation.transform)
    threshold = curve.at_edge(1 / transform)
    point = sp.factor_terms(sp.together(curve.where_equal(transform, u).subs(z, 1 / strength)))
    residue = -(transform**2) * curve.z.diff(u) / transform.diff(u)
    functions = (curve.z, *(weight * residue for weight in equation.weights))
    if not point.is_rational_function(strength):
        location, *overlaps = (sp.factor(function).xreplace({u: point}) for function in functions)
        return Transition(threshold, strength > threshold, curve.edges[1], location, tuple(overlaps))

    # Here u = scale/excess, and everything is a rational function of the excess.
    excess = sp.Dummy()
    slope, offset = sp.Poly(1 / point, strength).all_coeffs()
    scale, shifted = sp.factor(1 / slope), {excess: strength + sp.factor(offset / slope)}

    def there(function: sp.Expr) -> sp.Expr:
        value = sp.factor(function.subs(u, scale / excess))
        factors = sp.Mul(
            *(by_powers(factor, excess) if factor.is_Add else factor for factor in sp.Mul.make_args(value))
        )
        return shortest(factors.xreplace(shifted), sp.expand(value).xreplace(shifted))

    if threshold.has(sp.cos):  # 0 < u and z′(u) < 0 say the same with no trigonometry
        descent = sp.numer(sp.factor(-curve.z.diff(u).subs(u, scale / excess)))
        separates = (shifted[excess] > 0) & (by_powers(descent, excess).xreplace(shifted) > 0)
    else:
        separates = strength > threshold
    location, *overlaps = map(there, functions)
    return Transition(threshold, separates, curve.edges[1], location, tuple(overlaps))
