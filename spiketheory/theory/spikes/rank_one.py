"""The threshold, outlier and overlaps of a spike, by one routine for every law and kind of spike."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache

import sympy as sp

from spiketheory.errors import InputError
from spiketheory.theory.axioms import Parametrisation, SpikeEquation, additive
from spiketheory.theory.curve import Curve
from spiketheory.theory.derivation_steps import by_powers, numerator, regular_root, shortest, solve_linear
from spiketheory.theory.laws.base_spectrum import PlaneCurve, Spectrum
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


@lru_cache(maxsize=256)
def transition(curve: Spectrum, kind: Kind) -> Transition:
    """Solve K = 1/strength on the curve. The solution is an outlier while it is on the physical branch."""
    if isinstance(curve, PlaneCurve):
        return _in_the_plane(curve, kind)
    assert isinstance(curve, Curve)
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


def _in_the_plane(curve: PlaneCurve, kind: Kind) -> Transition:
    """With z as the parameter, the outlier inverts 1/K, and the residue is its derivative in the strength."""
    if kind is not additive and not (curve.is_nonnegative and curve.steps[-1].upper != 0):
        raise InputError(f"a {kind.__name__} spike needs a law with mass above 0 and none below")
    t = sp.Dummy()
    equation, on_curve = kind(Parametrisation(z, t, curve.aspect)), {t: curve.t}
    threshold, location = curve.inverse(sp.factor(1 / equation.transform.xreplace(on_curve)))
    solved = numerator(1 - strength * equation.transform, t)  # it gives t from the outlier, with no branch
    there = solve_linear(solved.as_expr(), t) if solved.degree() == 1 else regular_root(_b_negative(solved))
    weights = (sp.factor(weight.xreplace({t: there})).xreplace({z: location}) for weight in equation.weights)
    overlaps = (weight * location.diff(strength) for weight in weights)
    tidy = (sp.factor(value) if value.is_rational_function(strength) else value for value in overlaps)
    return Transition(threshold, strength > threshold, curve.steps[-1].upper, location, tuple(tidy))


def _b_negative(quadratic: sp.Poly) -> sp.Poly:
    return quadratic if quadratic.nth(1).could_extract_minus_sign() else -quadratic
