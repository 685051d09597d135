"""Truncated series in real powers of a small positive ω, whose exponents may hold the cell's parameters."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cmp_to_key
from itertools import product

import sympy as sp

Term = tuple[sp.Expr, sp.Expr]
"""An exponent and its coefficient."""


class TooShort(Exception):
    """Every term that was kept has cancelled."""


@dataclass(frozen=True)
class Series:
    """Terms by rising exponent, and the exponent `rest` of what is left out, or None if nothing is."""

    terms: tuple[Term, ...]
    rest: sp.Expr | None = None


@dataclass(frozen=True)
class SeriesArithmetic:
    """Sums, products and compositions that keep `length` terms. `sign` orders the exponents."""

    length: int
    sign: Callable[[sp.Expr], int]

    def of(self, terms: Iterable[Term], rests: Iterable[sp.Expr | None] = ()) -> Series:
        """The series with these terms, in any order, up to the least of the `rests`."""
        order = cmp_to_key(self._compared)
        rest = min((r for r in rests if r is not None), key=order, default=None)
        merged: list[Term] = []
        for exponent, coefficient in sorted(terms, key=lambda term: order(term[0])):
            if rest is not None and self.sign(exponent - rest) >= 0:
                break
            if merged and not self.sign(exponent - merged[-1][0]):
                exponent, earlier = merged.pop()
                coefficient += earlier
            merged.append((exponent, coefficient))
        kept = [term for term in merged if term[1] != 0]
        return Series(tuple(kept[: self.length]), kept[self.length][0] if kept[self.length :] else rest)

    def _compared(self, one: sp.Expr, other: sp.Expr) -> int:
        return self.sign(one - other)

    def sum(self, parts: Iterable[Series]) -> Series:
        """The sum of several."""
        parts = list(parts)
        return self.of((term for part in parts for term in part.terms), (part.rest for part in parts))

    def product(self, left: Series, right: Series) -> Series:
        """The product of two."""
        if Series(()) in (left, right):
            return Series(())
        rests = (a.rest + lowest(b) for a, b in ((left, right), (right, left)) if a.rest is not None)
        return self.of(((p + q, a * b) for (p, a), (q, b) in product(left.terms, right.terms)), rests)

    def composed(self, coefficient: Callable[[int], sp.Expr], small: Series) -> Series:
        """Σ coefficient(n) smallⁿ, for a series whose exponents are all positive."""
        power = Series(((sp.S.Zero, sp.S.One),))
        if small == Series(()):
            return scaled(power, sp.S.Zero, coefficient(0))
        parts = [Series((), self.length * lowest(small))]
        for n in range(self.length):
            parts.append(scaled(power, sp.S.Zero, coefficient(n)))
            power = self.product(power, small)
        return self.sum(parts)


def lowest(series: Series) -> sp.Expr:
    """An exponent that no part of the series is below."""
    return series.terms[0][0] if series.terms else series.rest


def scaled(series: Series, exponent: sp.Expr, factor: sp.Expr) -> Series:
    """The series times ``factor * ω**exponent``."""
    if factor == 0:
        return Series(())
    terms = tuple((power + exponent, coefficient * factor) for power, coefficient in series.terms)
    return Series(terms, None if series.rest is None else series.rest + exponent)
