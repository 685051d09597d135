"""The best estimate of a spike from its eigenvector, and the spike's parameters from any spectrum.

A signal s·A, with A a unit matrix of rank one, is estimated by η·Â, with Â made of the outlier's vectors.
The squared error depends on Â only through the alignment ⟨A, Â⟩, which the overlaps give. For white noise the
results are those of Gavish and Donoho, and for any noise those of Nadakuditi's OptShrink.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar

import sympy as sp

from spiketheory.formulas.formula import Formula
from spiketheory.theory.axioms import Parametrisation
from spiketheory.theory.family import Family, quantity
from spiketheory.theory.spikes.rank_one import Kind, Transition
from spiketheory.theory.symbols import ratio, snr


def least_squares(amplitude: sp.Expr, alignment: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """The η that minimises ‖s·A − η·Â‖², and that minimum as a share of s²."""
    eta, s, c = sp.symbols("eta s c", cls=sp.Dummy)
    error = s**2 - 2 * eta * s * c + eta**2
    (best,) = sp.solve(error.diff(eta), eta)
    least, values = sp.cancel(error.subs(eta, best) / s**2), {s: amplitude, c: alignment}
    return best.xreplace(values), least.xreplace(values)


class Shrinkage(Family):
    """For a model with a spike of this `amplitude`: the norm of what it adds to the matrix or population."""

    amplitude: ClassVar[sp.Expr] = sp.sqrt(snr)
    _spike: Callable[[sp.Expr], Transition]
    _at_effective: Callable[[Callable[[sp.Expr], sp.Expr]], Any]

    def _estimate(self, effective: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        spike = self._spike(effective)
        left, right = spike.overlaps[0], spike.overlaps[-1]  # a symmetric spike has one for both sides
        best, error = least_squares(self.amplitude, left * sp.sqrt(sp.factor(right / left)))
        return spike.above(best), spike.above(error, sp.S.One)

    @quantity()
    def shrinker(self) -> Any:
        """The weight on the outlier's unit vectors that estimates the spike with the least squared error."""
        return self._at_effective(lambda effective: self._estimate(effective)[0])

    @quantity()
    def shrinkage_error(self) -> Any:
        """The squared error of that estimate over the spike's squared norm: 1 at and below the threshold."""
        return self._at_effective(lambda effective: self._estimate(effective)[1])


@cache
def from_spectrum(kind: Kind) -> list[Formula]:
    """The strength and the overlaps of the spike whose outlier is at `z`, in noise of any spectrum.

    They take `t`, the mean of λ/(z − λ) over the noise's eigenvalues, its derivative `slope`, and `ratio`.
    """
    z, t, slope = sp.symbols("z t slope", real=True)
    equation = kind(Parametrisation(z, t, ratio))
    transform = equation.transform
    residue = -(transform**2) / (transform.diff(z) + transform.diff(t) * slope)
    exprs = (1 / transform, *(weight * residue for weight in equation.weights))
    return [Formula(sp.factor(expr), parameters=(z, t, slope, ratio)) for expr in exprs]
