"""A SciPy distribution as noise. It is known in floats only, so its constants are estimates."""

from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache, partial
from itertools import pairwise
from typing import Any

import numpy as np
import sympy as sp
from flint import arb

from spiketheory.errors import InputError
from spiketheory.formulas.reading.parsing import number
from spiketheory.noise.certified.budget import refusal
from spiketheory.noise.constants import (
    Constants,
    Quantity,
    Title,
    central_moment,
    may_vanish,
    standardised,
    unevaluated,
)
from spiketheory.noise.sampler import Floats
from spiketheory.noise.scipy.panels import Stretch, differentiated, fit, rough_spots

WORST_ERROR = 1e-6
"""An estimate with a larger relative error is refused."""

_RUNS = ((25, 24), (21, 21))
"""The nodes in a panel and the halvings towards a rough spot, in two runs whose difference is the error."""

Mean = Callable[[Callable[[Floats, Floats], Any]], float]
"""From a function of x and the score to its expectation, which may be infinite."""


def is_distribution(spec: object) -> bool:
    """Whether it is one of SciPy's, of either generation."""
    return hasattr(spec, "logcdf") and hasattr(spec, "support")


class ScipyDensity(Constants):
    """A continuous distribution with numbers for its parameters."""

    parameters = ()

    def __init__(self, distribution: Any):
        self.spec = distribution
        family = getattr(distribution, "dist", distribution)
        named = (f"{key}={value}" for key, value in getattr(distribution, "kwds", {}).items())
        arguments = ", ".join([*map(str, getattr(distribution, "args", ())), *named])
        text = (
            f"{family.name}({arguments})" if hasattr(family, "name") else " ".join(str(distribution).split())
        )
        self.name, self.title = f"scipy.stats.{text}", Title(text.replace("%", "%%").replace("$", ""))
        self._further: dict[Quantity, dict[Any, Any]] = {}
        try:
            low, high = map(float, distribution.support())
            quantile = getattr(distribution, "ppf", None) or distribution.icdf
            self._quantiles = quantile(1 / (1 + np.exp(-np.linspace(-9, 9.3, 25))))
            is_valid = low < high and np.isfinite(distribution.logpdf(self._quantiles[10:15])).any()
        except (AttributeError, TypeError, ValueError):
            is_valid = False
        if not is_valid:
            raise InputError(f"{self.name} is not one continuous distribution with valid parameters")
        self.support, self._ends = (number(low), number(high)), (low, high)
        self._middle, self._width = (
            float(self._quantiles[12]),
            float(self._quantiles[13] - self._quantiles[11]),
        )

    @staticmethod
    @lru_cache(maxsize=64)
    def of(distribution: Any) -> "ScipyDensity":
        """The one density of a distribution."""
        return ScipyDensity(distribution)

    def __reduce__(self) -> Any:
        return ScipyDensity.of, (self.spec,)

    def _stretches(self, spots: Iterable[float], count: int, depth: int) -> list[Stretch]:
        low, high = self._ends
        marks = sorted({low, high, *(spot for spot in spots if low < spot < high)})
        with np.errstate(all="ignore"):
            return [
                Stretch(self.spec.logpdf, *pair, self._knots, self._width, count, depth)
                for pair in pairwise(marks)
            ]

    @cached_property
    def _survey(self) -> tuple[Floats, list[float]]:
        """Knots between which the fit agrees with the cdf, so that no peak hides, and the rough spots."""
        (low, high), reach = self._ends, self._width * 2.0 ** np.arange(8)
        knots = np.concatenate([self._quantiles, self._quantiles[0] - reach, self._quantiles[-1] + reach])
        knots = np.unique(np.clip(knots, low + 1e-4 * self._width, high - 1e-4 * self._width))
        with np.errstate(all="ignore"):
            while True:
                found = fit(self.spec.logpdf, knots, _RUNS[0][0], self._width, 46)
                masses = np.bincount(found.owners, found.masses.sum(axis=1), len(knots) - 1)
                missed = np.flatnonzero(np.diff(self.spec.cdf(knots)) - masses > 1e-11)
                if not len(missed) or len(knots) > 150:
                    return np.append(found.nodes[:, 0], knots[-1]), rough_spots(found, knots, self._width)
                knots = np.insert(knots, missed + 1, knots[missed] + 0.4921 * np.diff(knots)[missed])

    @property
    def _knots(self) -> Floats:
        return self._survey[0]

    @property
    def _spots(self) -> list[float]:
        return self._survey[1]

    @cached_property
    def _parts(self) -> list[Stretch]:
        return self._stretches(self._spots, *_RUNS[0])

    def estimates(
        self, summary: Callable[[Mean], dict[str, float]], spots: Iterable[float] = ()
    ) -> dict[str, Any]:
        """The quantities of a summary as balls, or infinite. Its functions may be rough at the `spots`."""
        runs, spots = [], [*self._spots, *spots]
        for run in _RUNS:
            with np.errstate(all="ignore"):
                runs.append(summary(partial(_mean, self._stretches(spots, *run))))
        first, second = runs
        return {
            name: arb(value, 8 * abs(value - second.get(name, 0)) + 1e-13 * abs(value))
            if np.isfinite(value)
            else arb.pos_inf()
            for name, value in first.items()
        }

    def _summary(self, mean: Mean) -> dict[str, float]:
        mass = mean(lambda x, _: 1 + 0 * x)
        if not abs(mass - 1) < WORST_ERROR:
            raise refusal(f"the mass found for {self.name} is {mass:.8g}")
        moments = [mean(lambda x, _, n=n: (x - self._middle) ** n) / mass for n in (1, 2, 3, 4)]  # type: ignore[misc]
        if not np.isfinite(moments[1]):
            return {"scale": np.inf}
        squares, fourths = (np.inf if self.jumps else mean(lambda _, h, n=n: h**n) / mass for n in (2, 4))  # type: ignore[misc]
        found = standardised(list(map(np.float64, moments)), np.float64(squares), np.float64(fourths))
        return found | {"shift": found["shift"] + self._middle, "scale": found["variance"] ** 0.5}

    @cached_property
    def _values(self) -> dict[str, Any]:
        return self.estimates(self._summary)

    def _values_with(self, quantity: Quantity) -> dict[Any, Any]:
        """The estimates that hold this quantity."""
        if isinstance(quantity, str) and quantity != "second_fisher":
            return self._values

        def summary(mean: Mean) -> dict[Any, float]:
            if isinstance(quantity, str):
                bend = mean(lambda x, h: (h**2 - differentiated(h, x, self._width)) ** 2)
                return {quantity: bend * self.standardisation[1] ** 4}
            powers = (partial(_power_about, self._middle, n) for n in range(quantity + 1))
            raw = np.array(list(map(mean, powers)))
            variance, moment = (central_moment(k, lambda n: raw[n] / raw[0]) for k in (2, quantity))
            return {quantity: moment / variance ** (quantity / 2)}

        if quantity not in self._further:
            self._further[quantity] = self.estimates(summary)
        return self._further[quantity]

    def value(self, quantity: Quantity) -> Any:
        """A quantity, with its estimated error as the radius."""
        return trusted(self._values_with(quantity), quantity, self.name)

    def is_certified(self, quantity: Quantity) -> bool:
        """Floats prove nothing."""
        return False

    def is_finite(self, quantity: Quantity) -> sp.Basic:
        if quantity == "g_h":
            return sp.S(not self._breaks(derivative=True))
        if quantity == "second_fisher" and not all(map(self.is_finite, ("fisher", "g_h", "w4_tilde"))):
            return sp.false
        return sp.S(self._values_with(quantity)[quantity].is_finite())

    def finite_value(self, quantity: Quantity) -> sp.Expr:
        return unevaluated(self, quantity)

    @cached_property
    def jumps(self) -> bool:
        """Whether the density is discontinuous."""
        return self._breaks(derivative=False)

    def _breaks(self, derivative: bool) -> bool:
        """Whether a difference across some rough spot or end stays as the distance shrinks."""
        places = np.array([place for place in (*self._spots, *self._ends) if np.isfinite(place)])[:, None]
        distances = self._width * 2.0 ** np.array([-16, -26])
        with np.errstate(all="ignore"):
            heights = [np.exp(self.spec.logpdf(places + k * distances)) for k in (-2, -1, 1, 2)]
        gaps = (
            abs(heights[3] - heights[2] - heights[1] + heights[0]) / distances * self._width
            if derivative
            else abs(heights[2] - heights[1])
        )
        return bool(((gaps[:, 1] > 0.95 * gaps[:, 0]) & (gaps[:, 1] * self._width > 1e-6)).any())

    def assumptions(self) -> dict[str, bool | None]:
        """Floats can show that a condition fails, and never that it holds."""
        is_bounded = np.isfinite(self._ends).any()
        is_rough = bool(self._spots) or self.jumps or self._breaks(derivative=True)
        tails = [
            part.outermost(1.0, side)
            for part, side in ((self._parts[0], 0), (self._parts[-1], 1))
            if np.isinf(part.ends[side])
        ]
        median = float((getattr(self.spec, "ppf", None) or self.spec.icdf)(0.5))
        heights, mirrored = (
            self.spec.pdf(self._quantiles[6:19]),
            self.spec.pdf(2 * median - self._quantiles[6:19]),
        )
        failures = {
            "smooth": is_rough,
            "positive": is_bounded,
            "symmetric": abs(mirrored / heights - 1).max() > 1e-4,
            "finite_moments": any(c > 0 and abs(c / b * a / b - 1) < 1e-6 for a, b, c in tails),
            "bounded_score": is_rough or is_bounded,
        }
        return {name: False if fails else None for name, fails in failures.items()}

    @cached_property
    def standardisation(self) -> tuple[float, float]:
        """The shift and the scale."""
        self.constant("scale")
        return float(self.value("shift")), float(self.value("scale"))

    @property
    def numerics(self) -> "ScipyDensity":
        """It is its own set of float functions."""
        return self

    def pdf(self, points: Any) -> Any:
        """The standardised density."""
        shift, scale = self.standardisation
        return scale * self.spec.pdf(shift + scale * np.asarray(points, float))

    @cached_property
    def _edges(self) -> Floats:
        """Of the panels on which the logarithm is finite."""
        return np.unique(np.concatenate([part.fit.nodes[:, [0, -1]].ravel() for part in self._parts]))

    @property
    def landmarks(self) -> Floats:
        """The rough spots and some quantiles, standardised."""
        shift, scale = self.standardisation
        return np.asarray((np.unique([*self._spots, *self._knots]) - shift) / scale)

    def score(self, points: Any) -> Any:
        """By differences of the logarithm. Where that underflows or ends, it keeps its last value."""
        (shift, scale), edges = self.standardisation, self._edges
        places = np.clip(shift + scale * np.asarray(points, float), edges[1], edges[-2])
        step = 2e-3 * np.diff(edges)[np.searchsorted(edges, places).clip(1, len(edges) - 1) - 1]
        near, far = (
            self.spec.logpdf(places - k * step) - self.spec.logpdf(places + k * step) for k in (1, 2)
        )
        return scale * (8 * near - far) / (12 * step)

    def sample(self, size: tuple[int, ...], rng: np.random.Generator) -> Floats:
        """Independent standardised draws, by SciPy's own sampler."""
        shift, scale = self.standardisation
        draws = (
            self.spec.rvs(size=size, random_state=rng)
            if hasattr(self.spec, "rvs")
            else self.spec.sample(size, rng=rng)
        )
        return np.asarray((draws - shift) / scale)


def _power_about(centre: float, order: int, places: Floats, _: Floats) -> Floats:
    return (places - centre) ** order


def _mean(parts: list[Stretch], function: Callable[[Floats, Floats], Any]) -> float:
    return sum(part.integral(function(part.fit.nodes, part.fit.scores)) for part in parts)


def trusted(values: dict[Any, Any], quantity: Quantity, name: str) -> Any:
    """One of some estimates, if its error is small."""
    value = values[quantity]
    if not may_vanish(quantity) and not value.rad() < WORST_ERROR * abs(value):
        raise refusal(f"floats give only {value.str(3)} for the {quantity} of {name}")
    return value
