"""What a law's formulas are derived from, whether its curve has a rational parametrisation or not."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self
from uuid import UUID, uuid4
from weakref import WeakValueDictionary

import sympy as sp

from spiketheory.errors import InputError
from spiketheory.formulas.exact import exact_value, holds
from spiketheory.numerics.object_functions import OwnFunction, own_function
from spiketheory.numerics.quantile import quantile_function
from spiketheory.theory.axioms import Parametrisation
from spiketheory.theory.derivation_steps import off_the_poles
from spiketheory.theory.symbols import n, p, strength, u, x, z

Quantity = tuple[sp.Basic, ...]
"""An expression, and after it the conditions under which it holds."""


@dataclass(frozen=True)
class Step:
    """An interval of the support, or an atom if its ends agree, with the masses below it and through it."""

    lower: sp.Expr
    upper: sp.Expr
    below: sp.Expr
    through: sp.Expr

    @property
    def is_atom(self) -> bool:
        """Whether it is one point."""
        return bool(self.lower == self.upper)


class Spectrum:
    """A law, as z and t = z g − 1 in terms of a point u of its curve. `aspect` is set for that of B Bᵀ."""

    z: sp.Expr
    t: sp.Expr
    aspect: sp.Expr | None
    atom: sp.Expr
    pdf: sp.Expr
    cdf: sp.Expr
    moment: sp.Expr

    @property
    def steps(self) -> list[Step]:
        """The support, from left to right."""
        raise NotImplementedError

    @property
    def edges(self) -> tuple[sp.Expr, sp.Expr]:
        """The ends of the continuous part."""
        if not (intervals := [step for step in self.steps if not step.is_atom]):
            raise InputError("the law has no continuous part, and so no edges: see its atoms")
        return intervals[0].lower, intervals[-1].upper

    @property
    def finite(self) -> list[sp.Basic]:
        """The conditions on z under which g is finite."""
        raise NotImplementedError

    @property
    def r_transform(self) -> Quantity:
        """R(g) = z − 1/g, with z as its argument."""
        raise NotImplementedError

    @property
    def s_transform(self) -> Quantity:
        """S(t) = (1 + t)/(t z), with z as its argument."""
        raise NotImplementedError

    @property
    def functions(self) -> Parametrisation:
        """z(u), t(u) and the aspect ratio, in the form that the axioms take."""
        return Parametrisation(self.z, self.t, self.aspect)

    @cached_property
    def g(self) -> sp.Expr:
        """The Cauchy transform on the curve."""
        return sp.factor((1 + self.t) / self.z)

    @property
    def has_density(self) -> list[sp.Basic]:
        """The conditions on x under which `pdf` holds."""
        return []

    def at(self, function: sp.Expr, point: sp.Expr) -> sp.Expr:
        """A function on the curve, on the physical branch above z = `point`."""
        raise NotImplementedError

    def ppf(self, name: str, parameters: tuple[sp.Symbol, ...]) -> sp.Expr:
        """The least x at which `cdf` reaches p, and the least point of the support at p = 0."""
        pieces = []
        for step in self.steps:
            if step.is_atom:
                pieces.append((step.lower, (step.through > step.below) & (p <= step.through)))
            else:
                inverse = self._quantile(name, parameters)(p, *vars(step).values(), *parameters)
                pieces += [(step.lower, p <= step.below), (inverse, p < step.through)]
                pieces.append((step.upper, p <= step.through))
        return sp.Piecewise(*pieces[:-1], (pieces[-1][0], True))

    @own_function
    def _quantile(self, name: str, parameters: tuple[sp.Symbol, ...]) -> type[OwnFunction]:
        return quantile_function(name, self.cdf, self.pdf, (x, *parameters))


class PlaneCurve(Spectrum):
    """A law whose curve is taken as it lies in the plane of z and u = g."""

    z, t, g, aspect = z, z * u - 1, u, None

    def cauchy(self, point: sp.Expr) -> sp.Expr:
        """g at a point."""
        raise NotImplementedError

    def mass_below(self, point: sp.Expr) -> sp.Expr:
        """The distribution function inside an interval of the support."""
        raise NotImplementedError

    def inverse(self, function: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        """For a function that increases above the support: its least value, and where it is `strength`."""
        raise NotImplementedError

    def rational_inverse(self, function: sp.Expr) -> sp.Expr | None:
        """Where a function on the curve is `strength`, if that is a rational function."""
        return None

    def affine(self, scale: sp.Expr, shift: sp.Expr) -> Self:
        """The law of scale × A + shift."""
        raise NotImplementedError

    def arguments(self) -> tuple[Any, ...]:
        """Plain data from which its class makes it again."""
        raise NotImplementedError

    def __reduce__(self) -> Any:
        """A process holds one copy of each curve, so that expressions in its functions stay equal."""
        token = vars(self).setdefault("_token", uuid4())
        _PICKLED[token] = self
        return _unpickled, (token, type(self), self.arguments(), self.aspect)

    def at(self, function: sp.Expr, point: sp.Expr) -> sp.Expr:
        return function.xreplace({z: point, u: self.cauchy(point)})

    @cached_property
    def is_nonnegative(self) -> bool:
        """Whether it has no mass below 0."""
        return holds(sp.Ge(self.steps[0].lower, 0, evaluate=False), {})

    @cached_property
    def atom(self) -> sp.Expr:
        return sp.Add(*(step.through - step.below for step in self.steps if step.lower == step.upper == 0))

    @cached_property
    def cdf(self) -> sp.Expr:
        pieces = []
        for step, following in zip(self.steps, [*self.steps[1:], None], strict=True):
            pieces.append((step.below, x < step.lower))
            if not step.is_atom:
                pieces += [(step.below, x <= step.lower), (self.mass_below(x), x < step.upper)]
            elif following is None or following.lower == step.lower:
                pieces.append((step.through, x <= step.lower))
        return sp.Piecewise(*pieces, (1, True))

    @cached_property
    def r_transform(self) -> Quantity:
        return self._from_inverse(u, lambda point, g: point - 1 / g, 1)

    @cached_property
    def s_transform(self) -> Quantity:
        if self.rational_inverse(1 / self.t) is None and not self.is_nonnegative:
            raise InputError("the S-transform needs a law with no mass below 0")
        return self._from_inverse(self.t, lambda point, t: (1 + t) / (t * point), -1)

    def _from_inverse(self, function: sp.Expr, transform: Callable[..., sp.Expr], power: int) -> Quantity:
        """The R- or S-transform, by inverting g or t. At z = 0 it is the mean to this `power`.

        Unless it is rational, z is real, and among the function's values beyond the ends of the support.
        """
        if (point := self.rational_inverse(1 / function)) is not None:
            value = sp.factor(transform(point.subs(strength, 1 / z), z))
            return value, *off_the_poles(value, z)
        w, mirror = sp.re(z), self.affine(sp.S.NegativeOne, sp.S.Zero)
        above, right = self.inverse(1 / function)
        below, left = mirror.inverse(-1 / function.xreplace({z: -z, u: -u}))
        value = sp.Piecewise(
            (transform(right.xreplace({strength: 1 / w}), w), w > 0),
            (transform(-left.xreplace({strength: -1 / w}), w), w < 0),
            (exact_value(self.moment, {n: sp.S.One}) ** power, True),
        )
        return value, sp.Eq(sp.im(z), 0), above * w < 1, -below * w < 1


_PICKLED: WeakValueDictionary[UUID, PlaneCurve] = WeakValueDictionary()


def _unpickled(token: UUID, kind: Any, arguments: tuple[Any, ...], aspect: sp.Expr | None) -> PlaneCurve:
    if (curve := _PICKLED.get(token)) is None:
        curve = _PICKLED[token] = kind(*arguments)
        vars(curve).update(_token=token, aspect=aspect)
    return curve
