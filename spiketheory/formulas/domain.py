"""Where a formula holds."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import sympy as sp

from spiketheory.arithmetic.balls import Point
from spiketheory.errors import DomainError
from spiketheory.formulas.exact import exact_value, holds
from spiketheory.formulas.notation import latex


@dataclass(frozen=True)
class Domain:
    """Symbols, each with its own assumptions (real, integer, positive), and conditions on them.

    Iterating gives every condition, with the symbols' signs first.
    """

    symbols: tuple[sp.Symbol, ...] = ()
    conditions: tuple[sp.Basic, ...] = ()

    @classmethod
    def of(cls, symbols: Iterable[sp.Symbol], conditions: Iterable[sp.Basic] = ()) -> "Domain":
        """The domain of these symbols, in this order, and of any others that the conditions mention."""
        parts = [part for whole in conditions for part in sp.And.make_args(whole) if part != sp.true]
        mentioned = sorted({symbol for part in parts for symbol in part.free_symbols}, key=str)
        return cls(tuple(dict.fromkeys([*symbols, *mentioned])), tuple(dict.fromkeys(parts)))

    def __iter__(self) -> Iterator[sp.Basic]:
        return iter(self._all)

    @cached_property
    def _all(self) -> tuple[sp.Basic, ...]:
        below = [c for c in self.conditions if isinstance(c, sp.Gt | sp.Ge) and c.lts.is_number]
        bounded = {c.gts for c in below if c.lts.is_positive or (c.lts == 0 and isinstance(c, sp.Gt))}
        signs = [
            (sp.Gt if symbol.is_positive else sp.Ge)(symbol, 0, evaluate=False)
            for symbol in self.symbols
            if symbol.is_nonnegative and symbol not in bounded
        ]
        return (*signs, *self.conditions)

    def among(self, symbols: Iterable[sp.Symbol]) -> list[sp.Basic]:
        """The conditions that these symbols alone decide."""
        known = set(symbols)
        return [condition for condition in self if condition.free_symbols <= known]

    def check(self, point: Point) -> None:
        """Raise `DomainError` unless every condition that the point decides holds there."""
        for symbol, value in point.items():
            kind = "an integer" if symbol.is_integer else "a real number" if symbol.is_real else None
            if value.is_Integer or (value.is_Rational and not symbol.is_integer):
                continue
            if value.has(sp.nan, sp.zoo, sp.oo, -sp.oo):
                raise DomainError(f"{symbol} = {value} is outside the domain: {symbol} must be finite")
            if kind and (symbol.is_integer or value.is_real is False):
                raise DomainError(f"{symbol} = {value} is outside the domain: {symbol} must be {kind}")
        for condition in self.among(point):
            if not holds(condition, point):
                involved = [symbol for symbol in self.symbols if symbol in condition.free_symbols]
                values = ", ".join(f"{symbol} = {_short(point[symbol])}" for symbol in involved)
                raise DomainError(f"{values} is outside the domain: it needs {_text(condition)}")

    def at(self, point: Point) -> "Domain":
        """The domain that is left once some symbols have values, which may hold new symbols."""
        numbers = [symbol for symbol, value in point.items() if value.is_number]
        own = [c for c in self if c in self.conditions or c.lhs in point]
        left = [exact_value(c, point) for c in own if not c.free_symbols <= set(numbers)]
        new = sorted({symbol for value in point.values() for symbol in value.free_symbols}, key=str)
        return Domain.of([*(symbol for symbol in self.symbols if symbol not in point), *new], left)

    def __str__(self) -> str:
        integers = [f"{symbol} an integer" for symbol in self.symbols if symbol.is_integer]
        return ", ".join([*map(_text, self), *integers]) or "everywhere"

    __repr__ = __str__

    def _repr_latex_(self) -> str:
        return "$" + (r",\quad ".join(map(latex, self)) or r"\text{everywhere}") + "$"


def _text(condition: sp.Basic) -> str:
    if isinstance(condition, sp.And | sp.Or):
        parts = (f"({_text(p)})" if isinstance(p, sp.And | sp.Or) else _text(p) for p in condition.args)
        return (" and " if isinstance(condition, sp.And) else " or ").join(parts)
    return (
        f"{condition.lhs} {condition.rel_op} {condition.rhs}" if condition.is_Relational else str(condition)
    )


def _short(value: sp.Expr) -> str:
    """A float as it was typed, and not as the long fraction that it is."""
    binary = value.is_Rational and len(str(value)) > 16 and sp.Rational(float(value)) == value
    return repr(float(value)) if binary else str(value)
