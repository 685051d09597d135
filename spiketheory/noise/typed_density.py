"""The constants of a density that is given by an expression: closed forms where they exist, and integrals."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import sympy as sp
from flint import arb
from numpy.typing import NDArray

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.time_limit import TimeLimitError, within
from spiketheory.errors import InputError
from spiketheory.formulas.exact import is_zero
from spiketheory.noise import sampler
from spiketheory.noise.certified.end_behaviour import End, SecondOrder
from spiketheory.noise.certified.expectations import Integrals
from spiketheory.noise.closed_forms.families import ClosedForm
from spiketheory.noise.closed_forms.normal_mixtures import Bells
from spiketheory.noise.closed_forms.recognition import Match, match
from spiketheory.noise.constants import (
    Constants,
    Quantity,
    central_moment,
    nearby_fraction,
    standardised,
    unevaluated,
)
from spiketheory.noise.expressions.dual_numbers import Scalar
from spiketheory.noise.expressions.exponential_form import form_near
from spiketheory.noise.expressions.structure import is_even, prepared, size, x
from spiketheory.noise.float_functions import ExpressionNumerics
from spiketheory.noise.specification import Spec

LONGEST_CONSTANT = 1100
"""In bits. Every float64 is shorter."""

_INTEGRAL = {"scale": "x2", "w4": "x4", "fisher": "h2", "w4_tilde": "h4"}


def _weights(place: Scalar, slope: Scalar) -> dict[str, Scalar]:
    x2, h2 = place**2, slope**2
    return {"mass": arb(1), "x1": place, "x2": x2, "x3": x2 * place, "x4": x2 * x2, "h2": h2, "h4": h2 * h2}


@SecondOrder
def _second_weights(place: Scalar, slope: Scalar, bend: Scalar) -> dict[str, Scalar]:
    ratio = slope * slope + bend  # g″/g
    return {"mass": arb(1), "x1": place, "x2": place**2, "bend": ratio * ratio}


def _second_summary(totals: dict[str, Any]) -> dict[str, Any]:
    variance = central_moment(2, lambda n: totals[f"x{n}"] / totals["mass"])
    return {"second_fisher": variance**2 * totals["bend"] / totals["mass"]}


class ExpressionDensity(Constants):
    """A density as it was given, before it is standardised. `density_of` keeps one for each spec."""

    def __init__(self, spec: Spec):
        self.spec, self.name, self.support, self.parameters = spec, spec.name, spec.support, spec.parameters
        self.title = spec.title
        self._moment_integrals: dict[int, Integrals] = {}
        if size(sp.Tuple(prepared(spec.expr), *spec.support)) > LONGEST_CONSTANT:
            raise InputError("the numbers in a density are limited to 330 digits")

    def __reduce__(self) -> Any:
        return density_of, (self.spec,)

    def at(self, values: Iterable[sp.Expr]) -> "ExpressionDensity":
        """The density with numbers for its parameters."""
        return density_of(self.spec.at(values))

    @cached_property
    def match(self) -> Match | None:
        """Its law, if that has closed forms."""
        found = match(prepared(self.spec.expr), self.spec.support)
        if found and isinstance(found.law, Bells) and not found.law.is_regular:
            _ = self.integrals.pieces  # refuses a sum that is negative somewhere
        return found

    @cached_property
    def integrals(self) -> Integrals:
        """The numerical side, which needs numbers for the parameters."""
        if self.parameters:
            raise InputError(
                f"the noise {self.name} needs a value for {', '.join(map(str, self.parameters))}"
            )
        odd = ("x1", "x3") if self._is_seen_even(sp.S.Zero) else ()
        return Integrals([self.spec.expr], self.spec.support, _weights, self._summary, odd)

    def value(self, quantity: Quantity) -> Any:
        """A quantity by quadrature, at the working precision."""
        return self._integrals_for(quantity).value(quantity)

    def is_certified(self, quantity: Quantity) -> bool:
        """Whether a quantity's integrals have proved enclosures."""
        return not self.parameters and self._integrals_for(quantity).certified

    def _integrals_for(self, quantity: Quantity) -> Integrals:
        """The usual constants share one pass. The others have their own, so that they slow nothing."""
        if quantity == "second_fisher":
            return self._second_integrals
        if not isinstance(order := quantity, int):
            return self.integrals

        def weights(place: Scalar, _: Scalar) -> dict[str, Scalar]:
            return {"mass": arb(1)} | {f"x{n}": place**n for n in range(1, order + 1)}

        def summary(totals: dict[str, Any]) -> dict[int, Any]:
            variance, moment = (
                central_moment(k, lambda n: totals[f"x{n}"] / totals["mass"]) for k in (2, order)
            )
            return {order: moment / variance.sqrt() ** order}

        return self._moment_integrals.setdefault(
            order, Integrals([self.spec.expr], self.support, weights, summary)
        )

    @cached_property
    def _second_integrals(self) -> Integrals:
        return Integrals([self.spec.expr], self.support, _second_weights, _second_summary)

    @cached_property
    def numerics(self) -> ExpressionNumerics:
        """The standardised density on floats."""
        shift, scale = (self.constant(name)[0] for name in ("shift", "scale"))
        return ExpressionNumerics(self.integrals, self.standard, self.support, shift, scale)

    def sample(self, size: tuple[int, ...], rng: np.random.Generator) -> NDArray[np.float64]:
        if self.name == "gaussian":
            return rng.standard_normal(size)
        return sampler.sech(size, rng) if self.name == "sech" else self.numerics.sample(size, rng)

    def _summary(self, totals: dict[str, Any]) -> dict[str, Any]:
        means = {name: total / totals["mass"] for name, total in totals.items()}
        squares = None if self.jumps else means.get("h2")
        moments = [means.get(f"x{n}") for n in (1, 2, 3, 4)]
        found = standardised(moments, squares, None if squares is None else means.get("h4"))
        return found | {"mass": totals["mass"], "scale": found["variance"].sqrt()}

    def is_finite(self, quantity: Quantity) -> sp.Basic:
        if self.match and (known := _is_finite_in(self.match.law, quantity)) is not None:
            return known
        if self.parameters:
            return sp.true  # it is decided when they have values
        if quantity == "g_h":
            return sp.S(not self._breaks(derivative=True))
        if isinstance(quantity, int):
            return sp.S(f"x{quantity}" not in self._integrals_for(quantity).divergent)
        if quantity == "second_fisher":
            is_smooth = all(map(self.is_finite, ("fisher", "g_h", "w4_tilde")))
            return sp.S(is_smooth and "bend" not in self._second_integrals.divergent)
        return sp.S(
            _INTEGRAL[quantity] not in self.integrals.divergent and not (quantity == "fisher" and self.jumps)
        )

    def finite_value(self, quantity: Quantity) -> sp.Expr:
        closed = self._closed(quantity) if self.match else None
        if closed is None and quantity == "shift":
            closed = self.centre
        if closed is None and isinstance(quantity, int) and quantity % 2 and self.centre is not None:
            closed = sp.S.Zero
        return unevaluated(self, quantity, *self.parameters) if closed is None else closed

    @cached_property
    def _law_constants(self) -> dict[str, sp.Expr]:
        """Those that the matched law has in closed form, for the parameters that make them finite."""
        assert self.match
        law = self.match.law
        moments = [None if law.has_moment(n) == sp.false else law.moment(n) for n in (1, 2, 3, 4)]
        scores = [None if law.has_score_moment(n) == sp.false else law.score_moment(n) for n in (2, 4)]
        found = standardised(moments, *scores)
        return {name: self._tidy(value) for name, value in found.items()}

    def _tidy(self, value: sp.Expr) -> sp.Expr:
        return sp.factor(value) if self.parameters and not value.has(sp.Function) else value

    def _closed(self, quantity: Quantity) -> sp.Expr | None:
        assert self.match
        law, location, unit = self.match
        variance = self._law_constants["variance"]
        if isinstance(quantity, int):
            if quantity % 2 and law.is_symmetric:
                return sp.S.Zero
            moment = central_moment(quantity, law.moment) * sp.sign(unit) ** (quantity % 2)
            return self._tidy(moment / variance ** sp.Rational(quantity, 2))
        if quantity == "second_fisher":  # by parts, E[(h² − h′)²] = E[h⁴]/3 + E[h′²]
            slope, fourth = law.score_slope_square(), law.score_moment(4)
            return None if slope is None or fourth is None else self._tidy(variance**2 * (fourth / 3 + slope))
        if quantity == "shift":
            return location + unit * self._law_constants["shift"]
        if quantity == "scale":
            return abs(unit) * sp.sqrt(variance)
        return self._law_constants.get(quantity)

    @cached_property
    def standard(self) -> sp.Expr:
        """The density with mean 0 and variance 1, on its support."""
        shift, scale = (self.constant(quantity)[0] for quantity in ("shift", "scale"))
        if not self.match:
            return scale * self.spec.expr.xreplace({x: shift + scale * x}) / self.constant("mass")[0]
        law, _, unit = self.match
        spread = scale / abs(unit)
        return (
            spread
            * law.kernel().xreplace({x: self._law_constants["shift"] + sp.sign(unit) * spread * x})
            / law.mass()
        )

    @property
    def conditions(self) -> list[sp.Basic]:
        """What the parameters must meet."""
        return [*self.spec.conditions, *(self.match.law.conditions() if self.match else ())]

    @cached_property
    def centre(self) -> sp.Expr | None:
        """The place about which it is proved to be symmetric, if one is found."""
        low, high = self.support
        if self.match and self.match.law.is_symmetric:
            return self.match.location if self.is_finite("scale") == sp.false else self._closed("shift")
        guess = sp.S.Zero if low.is_infinite or high.is_infinite else (low + high) / 2
        if self._is_seen_even(guess):
            return guess
        if self.parameters or self.is_skewed is not None or self.is_finite("scale") == sp.false:
            return None
        with balls.precision(128):
            guess = self._closed("shift") if self.match else nearby_fraction(self.value("shift"))
        if self._is_seen_even(guess):
            return guess
        distance = sp.Dummy(positive=True)
        right, left = (self.spec.expr.xreplace({x: guess + side * distance}) for side in (1, -1))
        with suppress(TimeLimitError):
            return guess if guess - low == high - guess and within(2, is_zero, right - left) else None
        return None

    def _is_seen_even(self, centre: sp.Expr) -> bool:
        (low, high), expr = self.support, prepared(self.spec.expr)
        return bool(centre - low == high - centre) and is_even(
            expr.xreplace({x: centre + x}) if centre else expr
        )

    @cached_property
    def is_skewed(self) -> bool | None:
        """True if it is seen to differ at two mirror images in its mean, and otherwise unknown."""
        if sum(end.is_infinite for end in self.integrals.ends) == 1 and not self.integrals.is_truncated:
            return True
        if self.is_finite("scale") == sp.false:
            return None
        evaluate = balls.program(prepared(self.spec.expr), [x])
        with balls.precision(128):
            mean, scale, (low, high) = (
                self.value("shift"),
                self.value("scale"),
                map(balls.constant, self.support),
            )
            for distance in (0.013, 0.31, 0.73, 1.17, 1.93, 3.1):
                places = (mean - scale * distance, mean + scale * distance)
                first, second = (evaluate(place) if low < place < high else arb(0) for place in places)
                if first != second:
                    return True
        return None

    @cached_property
    def joints(self) -> list[tuple[End | None, End | None]]:
        """The two sides of each finite cut. A side is None where the density is zero."""
        found: list[tuple[End | None, End | None]] = []
        finite = [end for end in self.integrals.ends if not end.is_infinite]
        for before, end in zip([None, *finite], finite, strict=False):
            if before and before.side > 0 and before.place is end.place:
                found[-1] = (before, end)
            else:
                found.append((end, None) if end.side > 0 else (None, end))
        return found

    @cached_property
    def jumps(self) -> bool:
        """Whether the density is discontinuous."""
        return self._breaks(derivative=False)

    def _breaks(self, derivative: bool) -> bool:
        def near(end: End | None, distance: Any) -> Any:
            if end is None:
                return 0
            place = end.approach(distance)
            value, slope = form_near(end.piece.exprs[0], place).value(0, place)
            return value * slope if derivative else value

        def is_continuous(left: End | None, right: End | None) -> bool:
            end = left or right
            return end is not None and end.vanishes(lambda d: near(right, d) - near(left, d))

        return not all(is_continuous(*joint) for joint in self.joints)


def _is_finite_in(law: ClosedForm, quantity: Quantity) -> sp.Basic | None:
    match quantity:
        case int():
            return law.has_moment(quantity)
        case "scale" | "w4":
            return law.has_moment(2 if quantity == "scale" else 4)
        case "fisher" | "w4_tilde":
            return law.has_score_moment(2 if quantity == "fisher" else 4)
        case "g_h":
            return law.is_unkinked()
    return law.has_score_slope()


@lru_cache(maxsize=512)
def density_of(spec: Spec) -> ExpressionDensity:
    """The one density of a spec, so that its integrals are computed once."""
    return ExpressionDensity(spec)
