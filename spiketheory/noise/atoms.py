"""Noise with atoms: finitely many values, the Poisson law, and any noise that is often exactly zero."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from math import comb
from typing import Any, Self

import numpy as np
import sympy as sp
from numpy.typing import NDArray
from sympy.functions.combinatorial.numbers import stirling

from spiketheory.errors import InputError
from spiketheory.formulas.exact import exact_value, holds, is_zero
from spiketheory.noise.constants import Constants, Quantity, Title, central_moment
from spiketheory.noise.expressions.structure import x
from spiketheory.noise.score import to_float

LARGEST_POISSON_MEAN = 10**18
"""NumPy cannot draw beyond this."""


@dataclass(frozen=True, kw_only=True)
class Atomic(Constants):
    """A law with no density, as it was given. Its constants follow from its moments about zero."""

    title: Title
    name: str = ""
    limits: tuple[sp.Basic, ...] = ()
    """What its own parameters must meet."""

    has_density = False
    jumps = True

    def raw_moment(self, n: int) -> sp.Expr:
        """E[yⁿ], where y is the noise before it is standardised."""
        raise NotImplementedError

    def draw(self, size: tuple[int, ...], rng: np.random.Generator) -> NDArray[Any]:
        """Independent draws of y."""
        raise NotImplementedError

    def with_values(self, point: dict[sp.Symbol, sp.Expr]) -> Self:
        """The law with these numbers for its parameters."""
        raise NotImplementedError

    @property
    def spec(self) -> Self:
        """What tells it from other noises."""
        return self

    @property
    def conditions(self) -> list[sp.Basic]:
        """What the parameters must meet."""
        return list(self.limits)

    @cached_property
    def parameters(self) -> tuple[sp.Symbol, ...]:  # type: ignore[override]
        """The symbols in it, by name."""
        return tuple(sorted(sp.Tuple(*self.title.values).free_symbols - {x}, key=str))

    def at(self, values: Iterable[sp.Expr]) -> Self:
        """The law with numbers for its parameters."""
        point = dict(zip(self.parameters, values, strict=True))
        return replace(self.with_values(point), title=self.title.at(point), limits=())

    def is_finite(self, quantity: Quantity) -> sp.Basic:
        return sp.S(quantity in ("scale", "w4") or isinstance(quantity, int))

    def finite_value(self, quantity: Quantity) -> sp.Expr:
        if quantity == "shift":
            return self.raw_moment(1)
        tidy = sp.factor if self.parameters else sp.expand
        variance = tidy(central_moment(2, self.raw_moment))
        if not variance.free_symbols and is_zero(variance):
            raise InputError(f"the noise {self.name} takes one value only, so it cannot be standardised")
        if quantity == "scale":
            return sp.sqrt(variance)
        order = quantity if isinstance(quantity, int) else 4
        return tidy(central_moment(order, self.raw_moment)) / variance ** sp.Rational(order, 2)

    def sample(self, size: tuple[int, ...], rng: np.random.Generator) -> NDArray[np.float64]:
        """Independent draws of the standardised noise."""
        shift, scale = (to_float(self.constant(name)[0]) for name in ("shift", "scale"))
        return np.asarray((self.draw(size, rng) - shift) / scale)

    @property
    def is_symmetric(self) -> bool | None:
        """Whether it is symmetric about its mean. None is unknown."""
        return None


@dataclass(frozen=True)
class Atoms(Atomic):
    """Finitely many values, with chances in proportion to the weights."""

    values: tuple[sp.Expr, ...]
    weights: tuple[sp.Expr, ...]

    @cached_property
    def chances(self) -> list[sp.Expr]:
        """The weights, divided by their sum."""
        total = sp.Add(*self.weights)
        return [weight / total for weight in self.weights]

    @property
    def support(self) -> tuple[sp.Expr, sp.Expr]:  # type: ignore[override]
        """The least and the greatest value."""
        return sp.Min(*self.values), sp.Max(*self.values)

    def raw_moment(self, n: int) -> sp.Expr:
        return sp.Add(*(chance * value**n for value, chance in zip(self.values, self.chances, strict=True)))

    def with_values(self, point: dict[sp.Symbol, sp.Expr]) -> Self:
        values, weights = (tuple(exact_value(v, point) for v in part) for part in (self.values, self.weights))
        return replace(self, values=values, weights=weights)

    @cached_property
    def _floats(self) -> tuple[NDArray[np.float64], ...]:
        """The values as given, the same standardised, and their chances."""
        shift, scale = (self.constant(name)[0] for name in ("shift", "scale"))
        columns = (self.values, [(value - shift) / scale for value in self.values], self.chances)
        return tuple(np.array(list(map(to_float, column))) for column in columns)

    def draw(self, size: tuple[int, ...], rng: np.random.Generator) -> NDArray[Any]:
        return np.asarray(rng.choice(self._floats[0], size, p=self._floats[2]))

    def sample(self, size: tuple[int, ...], rng: np.random.Generator) -> NDArray[np.float64]:
        return np.asarray(rng.choice(self._floats[1], size, p=self._floats[2]))

    @property
    def is_symmetric(self) -> bool | None:
        masses: dict[sp.Expr, sp.Expr] = {}
        mean = self.raw_moment(1)
        for value, chance in zip(self.values, self.chances, strict=True):
            place = sp.expand(value - mean)
            masses[place] = masses.get(place, 0) + chance
        if all(sp.expand(mass - masses.get(-place, 0)) == 0 for place, mass in masses.items()):
            return True
        return None if self.parameters else False


@dataclass(frozen=True)
class Poisson(Atomic):
    """Counts with this mean."""

    mean: sp.Expr
    support, is_symmetric = (sp.S.Zero, sp.oo), False

    def raw_moment(self, n: int) -> sp.Expr:
        return sp.Add(*(stirling(n, k) * self.mean**k for k in range(n + 1)))

    def with_values(self, point: dict[sp.Symbol, sp.Expr]) -> Self:
        return replace(self, mean=exact_value(self.mean, point))

    def draw(self, size: tuple[int, ...], rng: np.random.Generator) -> NDArray[Any]:
        if holds(self.mean > LARGEST_POISSON_MEAN, {}):
            raise InputError("Poisson noise can be drawn up to a mean of 1e18")
        return np.asarray(rng.poisson(to_float(self.mean), size))


@dataclass(frozen=True)
class Sparse(Atomic):
    """With the chance `share` a draw of another noise, before that is standardised, and otherwise zero."""

    base: Constants
    share: sp.Expr

    @property
    def support(self) -> tuple[sp.Expr, sp.Expr]:  # type: ignore[override]
        """The smallest interval that holds zero and the other noise."""
        return sp.Min(0, self.base.support[0]), sp.Max(0, self.base.support[1])

    @property
    def conditions(self) -> list[sp.Basic]:
        return [*self.limits, *self.base.conditions]

    def is_finite(self, quantity: Quantity) -> sp.Basic:
        return super().is_finite(quantity) and self.base.is_finite(quantity)

    def raw_moment(self, n: int) -> sp.Expr:
        shift, scale = (self.base.constant(name)[0] for name in ("shift", "scale"))
        orders = [k for k in range(n + 1) if k == n or shift != 0]
        terms = (comb(n, k) * shift ** (n - k) * scale**k * self.base.constant(k)[0] for k in orders)
        return self.share * sp.Add(*terms) if n else sp.S.One

    def with_values(self, point: dict[sp.Symbol, sp.Expr]) -> Self:
        base = self.base.at(point[s] for s in self.base.parameters) if self.base.parameters else self.base
        return replace(self, base=base, share=exact_value(self.share, point))

    def draw(self, size: tuple[int, ...], rng: np.random.Generator) -> NDArray[Any]:
        shift, scale = (to_float(self.base.constant(name)[0]) for name in ("shift", "scale"))
        draws, kept = np.zeros(size), np.asarray(rng.random(size) < to_float(self.share))
        draws[kept] = shift + scale * self.base.sample((int(kept.sum()),), rng)
        return draws
