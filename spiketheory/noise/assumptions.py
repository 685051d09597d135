"""The conditions that JCL's Assumption 3.1 puts on the noise."""

import math
from typing import Any

import sympy as sp
from flint import acb, arb

from spiketheory.arithmetic import balls
from spiketheory.errors import PrecisionError
from spiketheory.noise.atoms import Atomic, Sparse
from spiketheory.noise.certified.end_behaviour import End
from spiketheory.noise.constants import Constants
from spiketheory.noise.expressions.exponential_form import form_near
from spiketheory.noise.expressions.interval_bounds import Range
from spiketheory.noise.expressions.structure import waves
from spiketheory.noise.scipy.distribution import ScipyDensity
from spiketheory.noise.typed_density import ExpressionDensity

FAILURES = {
    "smooth": "not smooth",
    "positive": "not positive everywhere",
    "symmetric": "not symmetric",
    "finite_moments": "not all moments finite",
    "bounded_score": "score or a derivative not polynomially bounded",
}
"""Each condition, and the words for its failure. JCL number the first three 1, and the others 2 and 3."""

Truth = bool | None
"""None is unknown."""

_ORDER = 24
"""Derivatives are probed up to this order."""


def check(noise: Constants) -> dict[str, Truth]:
    """Whether each condition holds, for every value of the noise's parameters."""
    if isinstance(noise, ExpressionDensity):
        return _of_expression(noise)
    if isinstance(noise, ScipyDensity):
        return noise.assumptions()
    moments = check(noise.base)["finite_moments"] if isinstance(noise, Sparse) else True
    return dict.fromkeys(FAILURES, False) | {"symmetric": is_symmetric(noise), "finite_moments": moments}


def is_symmetric(noise: Constants) -> Truth:
    """Whether the noise is symmetric about its mean."""
    if isinstance(noise, ExpressionDensity):
        return _symmetric(noise)
    if isinstance(noise, Sparse):
        return True if is_symmetric(noise.base) and noise.base.constant("shift")[0] == 0 else None
    return noise.is_symmetric if isinstance(noise, Atomic) else check(noise)["symmetric"]


def _of_expression(density: ExpressionDensity) -> dict[str, Truth]:
    law = density.match.law if density.match else None
    found: dict[str, Truth] = dict.fromkeys(FAILURES, True if law and law.is_regular else None)
    found["symmetric"] = _symmetric(density) if density.parameters else None
    found["finite_moments"] = {sp.true: True, sp.false: False}.get(law.has_moment(sp.oo)) if law else None
    if density.parameters:
        return found
    for name, decide in _TESTS.items():
        if name == "bounded_score" and False in (found["smooth"], found["positive"]):
            found[name] = False
        elif found[name] is None:
            try:
                found[name] = decide(density)
            except PrecisionError:
                continue
    return found | ({"bounded_score": None} if found["smooth"] is None and found["bounded_score"] else {})


def _smooth(density: ExpressionDensity) -> Truth:
    verdicts = {_is_smooth_at(*joint) for joint in density.joints}
    return False if False in verdicts else None if None in verdicts else True


def _is_smooth_at(left: End | None, right: End | None) -> Truth:
    sides = [end for end in (left, right) if end]
    end = sides[0]
    if all(not side.is_proved and side.rates["mass"] == math.inf for side in sides):
        return None if any(waves(side.piece.exprs[0]) for side in sides) else True  # flat on both sides
    with balls.precision(2 * end.depth):
        radius = arb(0, arb(2) ** -end.depth)
        nearby = form_near(end.piece.exprs[0], end.place()).value(end.place(), acb(radius, radius))[0]
    if left and right and left.piece.exprs == right.piece.exprs and nearby.is_finite():
        return True

    def derivative(step: Any) -> Any:
        """A difference quotient of high order, on a stencil that straddles the cut off centre."""
        total = arb(0)
        for k in range(_ORDER + 1):
            offset = (k - _ORDER // 2 + 0.25) * step
            if side := right if offset > 0 else left:
                place = side.approach(abs(offset))
                total += (
                    (-1) ** k
                    * math.comb(_ORDER, k)
                    * form_near(side.piece.exprs[0], place).value(0, place)[0]
                )
        return abs(total) / step**_ORDER

    with balls.precision((_ORDER + 8) * 2 * end.depth):
        coarse, fine = (derivative(arb(2) ** (-k * end.depth)) for k in (1, 2))
    return False if fine > 2 * coarse else None


def _positive(density: ExpressionDensity) -> Truth:
    def tends_to_zero(end: End | None) -> bool:
        return end is None or (not end.is_proved and end.vanishes(lambda d: _value(end, d)))

    if any(tends_to_zero(end) for joint in density.joints for end in joint):
        return False
    if density.integrals.is_truncated:
        return None
    return sum(end.is_infinite for end in density.integrals.ends) == 2


def _value(end: End, distance: Any) -> Any:
    mantissa, exponent, _ = end.sample(distance)
    return mantissa * exponent.exp()


def _symmetric(density: ExpressionDensity) -> Truth:
    if density.centre is not None:
        return True
    return False if not density.parameters and density.is_skewed else None


def _tails(density: ExpressionDensity) -> list[End]:
    return [end for end in density.integrals.ends if end.is_infinite]


def _finite_moments(density: ExpressionDensity) -> Truth:
    return all(end.rates["mass"] == math.inf for end in _tails(density))


def _bounded_score(density: ExpressionDensity) -> Truth:
    """Where nothing oscillates, the derivatives of a polynomially bounded function are so too."""
    verdicts: set[Truth] = {None} if density.integrals.is_truncated else set()
    for end in _tails(density):
        expr = end.piece.exprs[0]
        with balls.precision(10 * end.depth):
            far = end.approach(arb(2) ** end.depth)
            slope = form_near(expr, far)(0, Range(far, far, 1))[2]
            if slope.abs_upper().is_finite():
                verdicts.add(True)
            elif waves(expr):
                verdicts.add(None)
            else:
                near, further = ((1 + abs(form_near(expr, p)(0, p)[2])).log() for p in (far, far * abs(far)))
                verdicts.add(True if further < 2.2 * near + 1 else False if further > 3.5 * near else None)
    return False if False in verdicts else None if None in verdicts else True


_TESTS = {
    "smooth": _smooth,
    "positive": _positive,
    "symmetric": _symmetric,
    "finite_moments": _finite_moments,
    "bounded_score": _bounded_score,
}
