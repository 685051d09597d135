"""Means of a function q of one's own under a noise: E[q], and the E[q′], Var q and E[x q] of JCL B.3, B.4."""

from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
import sympy as sp
from flint import arb, ctx

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.special_function import Special
from spiketheory.errors import DomainError, InputError
from spiketheory.formulas.reading.parsing import parse
from spiketheory.noise import score
from spiketheory.noise.atoms import Atoms, Sparse
from spiketheory.noise.certified.expectations import Integrals
from spiketheory.noise.certified.smooth_pieces import cut, depth
from spiketheory.noise.constants import Constants, Dyadic, may_vanish, unevaluated
from spiketheory.noise.expressions.dual_numbers import Dual, Scalar
from spiketheory.noise.expressions.structure import LINE, coefficients, is_odd, prepared, x
from spiketheory.noise.scipy.distribution import Mean, ScipyDensity, trusted
from spiketheory.noise.specification import NAMES, function_of_x
from spiketheory.noise.typed_density import ExpressionDensity

QUANTITIES = ("slope", "variance", "covariance")
HUBER = sp.Rational(1345, 1000)
"""Huber's usual corner, for 95% efficiency at the Gaussian."""


def _huber(z: sp.Expr, corner: sp.Expr = HUBER) -> sp.Expr:
    if not corner.is_positive:
        raise InputError(f"the corner of huber must be positive, and not {corner}")
    return sp.Max(-corner, sp.Min(corner, z))


def _function(noise: Constants, given: object) -> sp.Expr:
    typed = parse(given, NAMES, functions={"huber": _huber}, closed=True) if isinstance(given, str) else given
    q = function_of_x(typed)
    if q.free_symbols - {x} or noise.parameters:
        raise InputError(f"expected a function of x alone, and a noise with no free parameter: got {q}")
    return q


def moments(density: ExpressionDensity | ScipyDensity, transform: object) -> dict[str, sp.Expr]:
    """The slope, the variance and the covariance of a transform of the standardised noise."""
    if not (q := _function(density, transform)).has(x):
        raise InputError(f"a transform is a function of x, and {q} is constant")
    response = _response(density, q, False)
    response.check()
    is_idle = q == q.xreplace({x: -x}) and _is_symmetric(density)
    return {n: sp.S.Zero if is_idle and may_vanish(n) else unevaluated(response, n) for n in QUANTITIES}


def expectation(noise: Constants, function: object) -> sp.Expr:
    """The mean of a function of the standardised noise."""
    f = _function(noise, function)
    if terms := coefficients(f):
        known = [noise.constant(k)[0] for k in range(len(terms))]
        if sp.oo in known:
            raise DomainError(f"the mean of {f} under {noise.name} is infinite")
        return sp.Add(*(term * moment for term, moment in zip(terms, known, strict=True)))
    shift, scale = (noise.constant(name)[0] for name in ("shift", "scale"))
    if isinstance(noise, Atoms):
        places = ((value - shift) / scale for value in noise.values)
        mean = sp.Add(*(c * f.xreplace({x: p}) for p, c in zip(places, noise.chances, strict=True)))
    elif isinstance(noise, Sparse):
        own_shift, own_scale = (noise.base.constant(name)[0] for name in ("shift", "scale"))
        drawn = expectation(noise.base, f.xreplace({x: (own_shift + own_scale * x - shift) / scale}))
        mean = noise.share * drawn + (1 - noise.share) * f.xreplace({x: -shift / scale})
    elif isinstance(noise, ExpressionDensity | ScipyDensity):
        response = _response(noise, f, True)
        response.check()
        return sp.S.Zero if _is_symmetric(noise) and is_odd(prepared(f)) else unevaluated(response, "mean")
    else:
        raise InputError(f"under {noise.name} only a polynomial can be averaged")
    if mean.has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I):
        raise DomainError(f"{f} is not a real number at an atom of {noise.name}")
    return mean


def _is_symmetric(density: ExpressionDensity | ScipyDensity) -> bool:
    return isinstance(density, ExpressionDensity) and density.centre is not None


def _weights(place: Scalar, _: Scalar, q: Dual) -> dict[str, Scalar]:
    return {"mass": arb(1), "x": place, "q": q[0], "qq": q[0] ** 2, "xq": place * q[0], "dq": q[1]}


def _mean_weights(place: Scalar, _: Scalar, q: Dual) -> dict[str, Scalar]:
    return {"mass": arb(1), "q": q[0]}


class _Response:
    """The integrals of a function q: its mean alone if `is_mean`, and otherwise the `QUANTITIES`."""

    def __init__(self, density: ExpressionDensity | ScipyDensity, q: sp.Expr, is_mean: bool):
        self._is_mean = is_mean
        self._density, self._q, self.name = density, q, f"{q} under {density.name}"
        self._placing = [density.constant(name)[0] for name in ("shift", "scale")]
        self._is_placed_exactly = not any(part.has(Special) for part in self._placing)
        self._passes: dict[int, Integrals] = {}

    def __reduce__(self) -> Any:
        return _response, (self._density, self._q, self._is_mean)

    def is_certified(self, quantity: str) -> bool:
        return self._is_placed_exactly and self._integrals(0).certified

    def check(self) -> None:
        """Raise `DomainError` unless the moments exist."""
        if isinstance(self._density, ScipyDensity):
            diverges = not self._estimates["mean" if self._is_mean else "variance"].is_finite()
        else:
            diverges = bool(self._integrals(0).divergent)
        if diverges:
            what = "mean" if self._is_mean else "variance or the mean slope"
            raise DomainError(f"the {what} of {self.name} is infinite")

    def value(self, quantity: str) -> Any:
        if isinstance(self._density, ScipyDensity):
            return trusted(self._estimates, quantity, self.name)
        return self._integrals(0 if self._is_placed_exactly else ctx.prec).value(quantity)

    def _integrals(self, bits: int) -> Integrals:
        """In the density's own variable. A shift or scale that is an integral is rounded beyond `bits`."""
        assert isinstance(self._density, ExpressionDensity)
        bits = 2 ** max(bits + 64, 255).bit_length()
        if bits not in self._passes:
            with balls.precision(bits + self._density.integrals.spare_bits):
                shift, scale = (
                    Dyadic.of(balls.constant(part)) if part.has(Special) else part for part in self._placing
                )
            exprs = (self._density.spec.expr, prepared(self._q).xreplace({x: (x - shift) / scale}))
            self._passes[bits] = Integrals(
                exprs,
                self._density.support,
                _mean_weights if self._is_mean else _weights,
                lambda totals: self._summary(totals, self._passes[bits], scale),
            )
        return self._passes[bits]

    def _summary(self, totals: dict[str, Any], integrals: Integrals, scale: sp.Expr) -> dict[str, Any]:
        if self._is_mean:
            return {"mean": totals["q"] / totals["mass"]}
        steps = arb(0)  # where q jumps, q′ has a delta
        for (_, left), (right, _) in pairwise(
            integrals.pieces if self._q.has(sp.sign, sp.Piecewise, sp.Heaviside) else ()
        ):
            if left.place is right.place:
                with balls.precision(4 * ctx.prec):
                    sides = [
                        end.sample(arb(0) if end.is_proved else arb(2) ** (-3 * ctx.prec // 4))
                        for end in (left, right)
                    ]
                    steps += (sides[1][2]["q"] - sides[0][2]["q"]) * sum(m * e.exp() for m, e, _ in sides) / 2
        mean = {name: total / totals["mass"] for name, total in totals.items()}
        return {
            "slope": (mean["dq"] + steps / totals["mass"]) * balls.constant(scale),
            "variance": mean["qq"] - mean["q"] * mean["q"],
            "covariance": (mean["xq"] - mean["x"] * mean["q"]) / balls.constant(scale),
        }

    @cached_property
    def _estimates(self) -> dict[str, Any]:
        """By parts, E[q′] = E[q h]."""
        assert isinstance(self._density, ScipyDensity)
        if self._density.jumps and not self._is_mean:
            raise InputError(f"{self._density.name} jumps: give its density as an expression")
        shift, scale = self._density.standardisation
        standard = score.numpy_function(prepared(self._q), (0, 0))

        def q(places: Any) -> Any:
            return standard((places - shift) / scale)

        def summary(mean: Mean) -> dict[str, float]:
            if self._is_mean:
                return {"mean": mean(lambda y, _: q(y))}
            return {
                "slope": scale * mean(lambda y, h: q(y) * h),
                "variance": mean(lambda y, _: q(y) ** 2) - np.float64(mean(lambda y, _: q(y))) ** 2,
                "covariance": mean(lambda y, _: q(y) * (y - shift) / scale),
            }

        kinks = [float(piece.high()) for piece in cut((sp.S.One, prepared(self._q)), LINE, depth((self._q,)))]
        return self._density.estimates(summary, [shift + scale * kink for kink in kinks])


@lru_cache(maxsize=256)
def _response(density: ExpressionDensity | ScipyDensity, q: sp.Expr, is_mean: bool) -> _Response:
    return _Response(density, q, is_mean)
