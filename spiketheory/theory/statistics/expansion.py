"""Sequences of Chebyshev coefficients whose series have closed forms."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from typing import TypeVar

import sympy as sp

Key = TypeVar("Key")

_ELL, _RATIO = sp.Dummy("ell"), sp.Dummy("r")


@dataclass(frozen=True)
class Expansion:
    """τ_ℓ = head[ℓ] + Σ tails[r, m] ℓᵐ rˡ + Σ shifted[r, k] rˡ/(ℓ + k), with m ≥ −1 and k ≠ 0.

    The sums start at ℓ = 1, and leave out the term that divides by zero.
    """

    head: Mapping[int, sp.Expr] = field(default_factory=dict)
    tails: Mapping[tuple[sp.Expr, int], sp.Expr] = field(default_factory=dict)
    shifted: Mapping[tuple[sp.Expr, int], sp.Expr] = field(default_factory=dict)

    def __getitem__(self, ell: int | sp.Expr) -> sp.Expr:
        """τ_ℓ. A symbol ℓ stands for the orders beyond the head."""
        return self.head.get(ell, sp.S.Zero) + (self._tail(ell) if ell != 0 else 0)

    def __add__(self, other: "Expansion") -> "Expansion":
        return Expansion(
            _merged(self.head, other.head),
            _merged(self.tails, other.tails),
            _merged(self.shifted, other.shifted),
        )

    def times(self, polynomial: Mapping[int, sp.Expr]) -> "Expansion":
        """Of the product with a polynomial, which has these τ_ℓ. It is for logarithms: every m is −1."""
        steps = {sign * k: c for k, c in polynomial.items() for sign in (1, -1)}
        terms = {(r, k): c * d * r**k for (r, _), d in self.tails.items() for k, c in steps.items()}
        tails = {(r, -1): c for (r, k), c in terms.items() if not k}
        general = Expansion({}, tails, {(r, k): c for (r, k), c in terms.items() if k})
        first = (sum(c * self[abs(ell + k)] for k, c in steps.items()) for ell in range(max(steps) + 1))
        return general + Expansion({ell: value - general[ell] for ell, value in enumerate(first)})

    @property
    def _terms(self) -> list[tuple[sp.Expr, sp.Expr, sp.Expr]]:
        """Each c rˡ R(ℓ), as (c, r, R)."""
        powers = [(c, r, _ELL**m) for (r, m), c in self.tails.items()]
        return powers + [(c, r, 1 / (_ELL + k)) for (r, k), c in self.shifted.items()]

    def _tail(self, ell: int | sp.Expr) -> sp.Expr:
        return sp.Add(*(c * _value(weight, ell) * r**ell for c, r, weight in self._terms))

    def even_sum(self) -> sp.Expr:
        """Σ τ_ℓ over the even ℓ ≥ 2."""
        head = sum(value for ell, value in self.head.items() if ell and ell % 2 == 0)
        if self.shifted:
            return (Expansion.geometric_sum(self, sp.S.One) + Expansion.geometric_sum(self, -sp.S.One)) / 2
        return head + sp.Add(
            *(c * _series(r**2, weight.subs(_ELL, 2 * _ELL)) for c, r, weight in self._terms)
        )

    def geometric_sum(self, decay: sp.Expr) -> sp.Expr:
        """Σ decayˡ τ_ℓ over ℓ ≥ 1."""
        head = sum(decay**ell * value for ell, value in self.head.items() if ell)
        total = head + sp.Add(*(c * _series(decay * r, weight) for c, r, weight in self._terms))
        return sp.Piecewise((total, sp.Ne(decay, 0)), (0, True)) if self.shifted else total

    def energy(self) -> sp.Expr:
        """Σ ℓ τ_ℓ² over ℓ ≥ 1."""
        head = sum(ell * value * (value + 2 * self._tail(ell)) for ell, value in self.head.items() if ell)
        pairs = product(self._terms, repeat=2)
        return head + sp.Add(*(c * d * _series(r * s, _ELL * f * g) for (c, r, f), (d, s, g) in pairs))


def _merged(first: Mapping[Key, sp.Expr], second: Mapping[Key, sp.Expr]) -> dict[Key, sp.Expr]:
    return {key: first.get(key, 0) + second.get(key, 0) for key in {**first, **second}}


def _value(weight: sp.Expr, ell: int | sp.Expr) -> sp.Expr:
    """A rational function of ℓ, and 0 at its poles."""
    value = weight.xreplace({_ELL: sp.S(ell)})
    return value if value.is_finite is not False and value is not sp.nan else sp.S.Zero


def _series(ratio: sp.Expr, weight: sp.Expr) -> sp.Expr:
    """Σ weight(ℓ) ratioˡ over the ℓ ≥ 1 that are not poles."""
    return _power_series(weight).xreplace({_RATIO: ratio})


@cache
def _power_series(weight: sp.Expr) -> sp.Expr:
    """By partial fractions, whose poles are whole numbers: each gives a logarithm or a dilogarithm."""
    total = sp.S.Zero
    poles = [pole for pole in sp.roots(sp.Poly(sp.denom(weight), _ELL)) if pole > 0]
    for fraction in sp.Add.make_args(sp.apart(weight, _ELL)):
        scale, power = fraction.as_coeff_Mul()
        base, exponent = power.as_base_exp() if power != 1 else (_ELL, 0)
        if exponent >= 0:
            part = _RATIO / (1 - _RATIO)
            for _ in range(exponent):
                part = sp.factor(_RATIO * part.diff(_RATIO))
        else:
            k = int(base - _ELL)
            whole = -sp.log(1 - _RATIO) if exponent == -1 else sp.polylog(-exponent, _RATIO, evaluate=False)
            part = whole / _RATIO**k + sum(
                sp.sign(-k) * _value(power, ell) * _RATIO**ell for ell in range(min(1, 1 - k), max(1, 1 - k))
            )
        total += scale * (part - sum(_value(power, pole) * _RATIO**pole for pole in poles))
    return total
