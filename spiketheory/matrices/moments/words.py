"""Words: the terms of a matrix expression once it is multiplied out.

An entry of W² u uᵀ W is Σ W_ik W_kl u_l u_m W_mj. Read from i to j, that is a path of two steps with a mark
at its end, a cut, and another path. So a word is one path or two, times the walks that have already closed,
such as uᵀ W u or Tr W², times some scalar factors.

Orders are counted in powers of √N. A word's order bounds its operator norm, so orders add in a product.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from math import inf
from typing import Any, NamedTuple

import sympy as sp

from spiketheory.errors import InputError
from spiketheory.matrices.moments.factors import Factors, FactorTable, times

MOST_PRODUCTS = 300_000
"""Of two words, in multiplying out one expression."""


class Hop(NamedTuple):
    """An entry of a random matrix, which leads from one index to the next.

    `variant` numbers the function of the entry. `direction` is −1 for a transpose, and 0 if that is the same.
    """

    source: int
    variant: int
    direction: int


class Mark(NamedTuple):
    """An entry of a random vector, at the present index."""

    source: int
    variant: int


class Hair(NamedTuple):
    """A path that leaves the present index and ends freely, as (Wu)_i does at i."""

    source: int
    path: "Path"

    @classmethod
    def along(cls, path: "Path") -> "Path":
        """The letters that hang a path from an index. Marks at its start need no hair."""
        start = next((k for k, letter in enumerate(path) if isinstance(letter, Hop)), len(path))
        return path[:start] + ((cls(-1, path[start:]),) if path[start:] else ())


Path = tuple[Hop | Mark | Hair, ...]


class Walk(NamedTuple):
    """A path whose indices are all summed over. A cycle ends at the index where it began."""

    is_cycle: bool
    path: Path


class Word(NamedTuple):
    """`paths` holds one path from the row to the column, or one from the row and one to the column."""

    order: int
    paths: tuple[Path, ...]
    walks: tuple[Walk, ...] = ()
    factors: Factors = ()


CUT: tuple[Path, ...] = ((), ())
"""The paths of a number, or of a matrix of ones."""


@dataclass(frozen=True)
class Words:
    """A sum of words with rational coefficients. No order in the full sum exceeds `top`."""

    terms: dict[Word, Any]
    top: float

    @classmethod
    def of(cls, word: Word, coefficient: Any = 1) -> "Words":
        """One word."""
        return cls({word: coefficient}, word.order)


NOTHING = Words({}, -inf)

Join = Callable[[tuple[Path, ...], tuple[Path, ...]], tuple[tuple[Path, ...], tuple[Walk, ...], Factors]]
"""From the paths of two words to those of their product, with the walks and factors that it gains."""


class WordAlgebra:
    """Sums and products that keep only the words within `depth` of the highest order."""

    def __init__(self, table: FactorTable, depth: float, may_count: Callable[[Walk, float], object]):
        """`may_count` says whether a walk can add to the result by itself, with so much slack."""
        self._table, self.depth, self._may_count, self._products = table, depth, may_count, 0
        self.counting: set[Path] = {()}
        """The paths whose sum is the size of their range: the empty one, and uᵀu for a unit vector."""

    def add(self, parts: Iterable[Words]) -> Words:
        """The sum."""
        listed = list(parts)
        top = max((part.top for part in listed), default=-inf)
        return self._collected((term for part in listed for term in part.terms.items()), top)

    def series(self, first: Words, second: Words, inner: sp.Expr, is_traced: bool) -> Words:
        """The matrix product, over a range of `inner` indices.

        If it is on its way into a trace, a word with a cut will fall behind by the factor N that the others
        gain.
        """

        def join(left: tuple[Path, ...], right: tuple[Path, ...]) -> Any:
            middle = _tidy(left[-1] + right[0])
            if len(left) == len(right) == 2:
                return (left[0], right[1]), *self._closed(middle, False, inner)
            return (*left[:-1], middle, *right[1:]), (), ()

        def is_kept(word: Word) -> bool:
            slack = word.order - whole.top + self.depth - 2 * (is_traced and len(word.paths) == 2)
            return slack >= 2 or (slack >= 0 and all(self._may_count(walk, slack) for walk in word.walks))

        whole = self.product(first, second, join)
        return Words({word: c for word, c in whole.terms.items() if is_kept(word)}, whole.top)

    def scaled(self, number: Words, matrix: Words) -> Words:
        """A number times a matrix, or times another number."""
        return self.product(number, matrix, lambda _, paths: (paths, (), ()))

    def trace(self, matrix: Words, size: sp.Expr) -> Words:
        """The trace over a range of this `size`."""

        def closed(word: Word) -> Word:
            is_cycle = len(word.paths) == 1
            walks, factors = self._closed(
                word.paths[0] if is_cycle else word.paths[1] + word.paths[0], is_cycle, size
            )
            return Word(
                word.order + 2 * is_cycle,
                CUT,
                tuple(sorted(word.walks + walks)),
                times(word.factors, factors),
            )

        return self._collected(
            ((closed(word), c) for word, c in matrix.terms.items()), matrix.top + 2 * (size != 1)
        )

    def product(self, first: Words, second: Words, join: Join) -> Words:
        """Any product that is linear in both, and in which orders add."""
        top = first.top + second.top
        self._products += len(first.terms) * len(second.terms)
        if self._products > MOST_PRODUCTS:
            raise InputError("this is out of reach: multiplied out, it has too many terms")

        def terms() -> Iterator[tuple[Word, Any]]:
            for one, left in first.terms.items():
                for other, right in second.terms.items():
                    if (order := one.order + other.order) >= top - self.depth:
                        paths, walks, factors = join(one.paths, other.paths)
                        walks = tuple(sorted(one.walks + other.walks + walks))
                        yield (
                            Word(order, paths, walks, times(times(one.factors, other.factors), factors)),
                            left * right,
                        )

        return self._collected(terms(), top)

    def _closed(self, path: Path, is_cycle: bool, size: sp.Expr) -> tuple[tuple[Walk, ...], Factors]:
        return ((), self._table.product(size)) if path in self.counting else ((_walk(path, is_cycle),), ())

    def _collected(self, terms: Iterable[tuple[Word, Any]], top: float) -> Words:
        total: dict[Word, Any] = {}
        for word, coefficient in terms:
            if word.order >= top - self.depth:
                total[word] = total.get(word, 0) + coefficient
        return Words({word: c for word, c in total.items() if c}, top)


def backwards(path: Path) -> Path:
    """The same path, from its other end."""
    return _tidy(tuple(Hop(*s[:2], -s.direction) if isinstance(s, Hop) else s for s in reversed(path)))


def _tidy(path: Path) -> Path:
    """With the marks and hairs at each index in order, since they commute."""
    runs = groupby(path, lambda letter: isinstance(letter, Hop))
    return tuple(letter for hops, run in runs for letter in (run if hops else sorted(run)))


@lru_cache(maxsize=1 << 14)
def _walk(path: Path, is_cycle: bool) -> Walk:
    """One way to write a walk, wherever it is begun and whichever way it is read. A cycle ends in a hop."""
    ways = [_tidy(path), backwards(path)]
    if is_cycle := is_cycle and any(isinstance(letter, Hop) for letter in path):
        ways = [_tidy(way[k:] + way[:k]) for way in ways for k, s in enumerate(way, 1) if isinstance(s, Hop)]
    return Walk(is_cycle, min(ways))
