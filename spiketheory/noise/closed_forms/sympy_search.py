"""Looks for a constant's closed form with SymPy's integrator, whose answer is checked by quadrature."""

from contextlib import suppress
from functools import lru_cache
from typing import Any

import sympy as sp

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.time_limit import within
from spiketheory.errors import SpikeTheoryError
from spiketheory.formulas.exact import simplest
from spiketheory.formulas.formula import Formula
from spiketheory.noise.certified.real_zeros import Point
from spiketheory.noise.closed_forms.normal_mixtures import Bells
from spiketheory.noise.constants import IntegralSymbol, standardised
from spiketheory.noise.expressions.structure import x
from spiketheory.noise.score import derivative
from spiketheory.noise.typed_density import ExpressionDensity

SECONDS = 2.0
"""The time limit for the moments of a density, and again for those of its score."""

CHECKED_BITS = 256

_OF_SCORE = {"shift": False, "scale": False, "w4": False, "fisher": True, "g_h": True, "w4_tilde": True}
"""The constants that are searched for, and whether each needs the score."""


class Constant(Formula):
    """A constant of a noise. `exact` spends a few seconds on a closed form, if none is known."""

    def exact(self, *positional: object, **values: object) -> sp.Expr:
        value = super().exact(*positional, **values)
        if (
            not (isinstance(value, IntegralSymbol) and isinstance(value.source, ExpressionDensity))
            or value.args
        ):
            return value
        if value.quantity not in _OF_SCORE:
            return value
        found = _closed_forms(value.source, _OF_SCORE[value.quantity]).get(str(value.quantity))
        return found if found is not None and _agree(found, value) else value


def _agree(found: sp.Expr, value: sp.Expr) -> bool:
    with suppress(SpikeTheoryError), balls.precision(CHECKED_BITS + 64):
        ratio = balls.constant(found) / balls.constant(value)
        return not found.has(sp.I) and bool(abs(ratio - 1) < 2.0**-CHECKED_BITS)
    return False


@lru_cache(maxsize=256)
def _closed_forms(density: ExpressionDensity, of_score: bool) -> dict[str, sp.Expr]:
    """A law that was matched has given all it has: its score's moments are no easier for SymPy."""
    if density.match and (density.match.law.is_regular or not isinstance(density.match.law, Bells)):
        return {}
    if density.integrals.is_truncated or (
        of_score and not density.match and not _closed_forms(density, False)
    ):
        return {}
    try:
        return within(SECONDS, _integrated, density, of_score)
    except Exception:  # the time ran out, or SymPy failed in one of its many ways
        return {}


def _integrated(density: ExpressionDensity, of_score: bool) -> dict[str, sp.Expr]:
    pieces = [
        (low.piece.exprs[0], _exact(low.place), _exact(high.place)) for low, high in density.integrals.pieces
    ]

    def integral(weight: Any) -> sp.Expr:
        total = sp.Add(*(sp.integrate(weight(g), (x, low, high)) for g, low, high in pieces))
        if total.has(sp.Integral):
            raise NotImplementedError
        return total

    def mean(weight: Any, quantity: str) -> sp.Expr | None:
        return integral(weight) / mass if density.is_finite(quantity) else None

    mass = integral(lambda g: g)
    moments = [
        mean(lambda g, n=n: x**n * g, "scale" if n < 3 else "w4") if n < 3 or not of_score else None
        for n in (1, 2, 3, 4)
    ]
    squares, fourths = (
        mean(lambda g, n=n: sp.factor(derivative(g) ** n / g ** (n - 1)), name) if of_score else None
        for n, name in ((2, "fisher"), (4, "w4_tilde"))
    )
    found = standardised(moments, squares, fourths)
    return {name: simplest(value) for name, value in (found | {"scale": sp.sqrt(found["variance"])}).items()}


def _exact(place: Point) -> sp.Expr:
    """A guess at a cut. If it is wrong, the result fails its check."""
    with balls.precision(128):
        ball = place()
        return (
            sp.nsimplify(sp.Float(ball.mid().str(30, radius=False), 30), [sp.pi])
            if ball.is_finite()
            else sp.S(float(ball))
        )
