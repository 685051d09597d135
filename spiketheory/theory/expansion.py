"""Sequences of Chebyshev coefficients whose series have closed forms."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import TypeVar

import sympy as sp

Key = TypeVar("Key")


@dataclass(frozen=True)
class Expansion:
    """τ_ℓ = head[ℓ] + Σ tails[r, m] ℓᵐ rˡ, with m ≥ −1. The tails start at ℓ = 1."""

    head: Mapping[int, sp.Expr] = field(default_factory=dict)
    tails: Mapping[tuple[sp.Expr, int], sp.Expr] = field(default_factory=dict)

    def __getitem__(self, ell: int | sp.Expr) -> sp.Expr:
        """τ_ℓ. A symbol ℓ stands for the orders beyond the head."""
        return self.head.get(ell, sp.S.Zero) + (self._tail(ell) if ell != 0 else 0)

    def __add__(self, other: "Expansion") -> "Expansion":
        return Expansion(_merged(self.head, other.head), _merged(self.tails, other.tails))

    def _tail(self, ell: int | sp.Expr) -> sp.Expr:
        return sp.Add(*(c * sp.S(ell) ** m * r**ell for (r, m), c in self.tails.items()))

    def even_sum(self) -> sp.Expr:
        """Σ τ_ℓ over the even ℓ ≥ 2."""
        head = sum(value for ell, value in self.head.items() if ell and ell % 2 == 0)
        return head + sp.Add(*(c * sp.Integer(2) ** m * _series(r**2, m) for (r, m), c in self.tails.items()))

    def geometric_sum(self, decay: sp.Expr) -> sp.Expr:
        """Σ decayˡ τ_ℓ over ℓ ≥ 1."""
        head = sum(decay**ell * value for ell, value in self.head.items() if ell)
        return head + sp.Add(*(c * _series(decay * r, m) for (r, m), c in self.tails.items()))

    def energy(self) -> sp.Expr:
        """Σ ℓ τ_ℓ² over ℓ ≥ 1."""
        head = sum(ell * value * (value + 2 * self._tail(ell)) for ell, value in self.head.items() if ell)
        pairs = product(self.tails.items(), repeat=2)
        return head + sp.Add(*(c * d * _series(r * s, m + k + 1) for ((r, m), c), ((s, k), d) in pairs))


def _merged(first: Mapping[Key, sp.Expr], second: Mapping[Key, sp.Expr]) -> dict[Key, sp.Expr]:
    return {key: first.get(key, 0) + second.get(key, 0) for key in {**first, **second}}


def _series(ratio: sp.Expr, power: int) -> sp.Expr:
    """Σ ℓ^power ratioˡ over ℓ ≥ 1."""
    if power == -1:
        return -sp.log(1 - ratio)
    r = sp.Dummy()
    total = r / (1 - r)
    for _ in range(power):
        total = sp.factor(r * total.diff(r))
    return total.xreplace({r: ratio})
