"""The mean of a product of walks, as a sum over the patterns in which their indices coincide.

The walks are followed one letter at a time, and each new index either repeats an earlier one or is fresh. A
pattern with v distinct indices in a range of n occurs n(n − 1)…(n − v + 1) times, and its mean is the product
of the moments of its distinct entries. Three things keep the number of patterns small.

- Entries are centred, so a pattern is dropped once too few letters remain to repeat its single entries.
- Patterns that differ only in the names of their indices are merged, also between words.
- For a limit, a pattern has some slack: the powers of √N by which it may fall below the highest order. A
  third or later use of an entry costs 1. A new entry between old indices costs 2, and so does a walk that
  starts at an old index. With no slack left, whatever has been paired cannot be met again, and is forgotten.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import sympy as sp

from spiketheory.errors import InputError
from spiketheory.matrices.language import UnitVector
from spiketheory.matrices.moments.factors import ONE, Factors, FactorTable, Total, add_product
from spiketheory.matrices.moments.independent_entries import CONJUGATED, EntrySource
from spiketheory.matrices.moments.words import Hair, Hop, Mark, Path, Walk, Word

MOST_PATTERNS = 1_000_000
"""That are followed for one quantity."""

Use = tuple[int, int, int, tuple[int, ...]]
"""An entry that has been met: its source, its row, its column, and the variant at each meeting."""

Side = tuple[int, int]
"""The rows (0) or the columns (1) of a source."""


class Pattern(NamedTuple):
    """What matters of the indices chosen so far.

    `stack` holds those that the walk will come back to, and last the present one. `kinds` says which side
    each index runs over.
    """

    stack: tuple[int, ...]
    kinds: tuple[Side, ...]
    uses: tuple[Use, ...]
    slack: float


Weighted = list[tuple[Pattern, Total]]


class Move:
    """One stage of a walk. Before one that `branches` into many patterns, it pays to merge the equal ones."""

    branches = False

    def __call__(self, pattern: Pattern) -> Iterator[Pattern]:
        """The patterns that may follow."""
        raise NotImplementedError


class WalkCounter:
    """Takes the means of walks over some sources."""

    def __init__(self, sources: Sequence[EntrySource], table: FactorTable):
        self._sources, self._table, self._followed = sources, table, 0
        self.alone = cache(self._mean_alone)
        self._moment = cache(self._moment_of_entry)
        self._arrangements = cache(self._count_arrangements)
        self._coordinates = cache(self._moment_of_vector)

    def mean(self, words: Iterable[tuple[Word, Any]], lowest: float) -> Total:
        """The mean of a sum of words with their coefficients, right down to the order `lowest`."""
        total: Total = {}
        together = []
        for word, coefficient in words:
            weight, slack = {word.factors: coefficient}, word.order - lowest
            if slack >= 2:
                together.append((word.walks, slack, weight))
            elif slack >= 0:  # its walks cannot afford to meet
                for walk in word.walks:
                    weight = add_product({}, weight, self.alone(walk, slack))
                add_product(total, ONE, weight)
        return add_product(total, ONE, self._follow(together))

    def _mean_alone(self, walk: Walk, slack: float) -> Total:
        """The mean of one walk."""
        return self._follow([((walk,), slack, ONE)])

    def _follow(self, words: Iterable[tuple[tuple[Walk, ...], float, Total]]) -> Total:
        """Patterns are kept by the moves that lie ahead of them, so words that end alike share that work."""
        ahead: dict[tuple[Move, ...], Weighted] = defaultdict(list)
        for walks, slack, weight in words:
            if not (route := _Route(self._sources, walks)).vanishes:
                ahead[tuple(route.moves)].append((Pattern((), (), (), slack), weight))
        for length in range(max(map(len, ahead), default=0), 0, -1):
            for moves in [moves for moves in ahead if len(moves) == length]:
                move, patterns = moves[0], ahead.pop(moves)
                if move.branches:
                    patterns = self._merged(patterns)
                ahead[moves[1:]] += [
                    (moved, weight) for pattern, weight in patterns for moved in move(pattern)
                ]
        total: Total = {}
        for pattern, weight in ahead[()]:
            if (value := self._value(pattern.kinds, pattern.uses)) is not None:
                add_product(total, {value: 1}, weight)
        return total

    def _merged(self, patterns: Weighted) -> Weighted:
        self._followed += len(patterns)
        if self._followed > MOST_PATTERNS:
            raise InputError("this is out of reach: its indices can coincide in too many ways")
        weights: dict[Pattern, Total] = {}
        for pattern, weight in patterns:
            kept, value = (pattern, ()) if pattern.slack else self._forgetting(pattern)
            if value is not None:
                add_product(weights.setdefault(self._renamed(kept), {}), {value: 1}, weight)
        return list(weights.items())

    def _renamed(self, pattern: Pattern) -> Pattern:
        """With the indices numbered by how they are used, so that most equal patterns look alike."""
        stack, kinds, uses, slack = pattern
        places = [0] * len(kinds)
        for place, index in enumerate(stack, 1):
            places[index] += place
        roles = places.copy()
        for source, i, j, met in uses:
            roles[i] += hash((source, met, places[j], i == j))
            roles[j] += hash((source, met, places[i], i == j))
        order = sorted(range(len(kinds)), key=roles.__getitem__)
        name, sources = order.index, self._sources
        renamed = [(source, name(i), name(j), met) for source, i, j, met in uses]
        renamed = [
            (s, j, i, met) if j < i and sources[s].is_own_transpose else (s, i, j, met)
            for s, i, j, met in renamed
        ]
        return Pattern(
            tuple(map(name, stack)), tuple([kinds[i] for i in order]), tuple(sorted(renamed)), slack
        )

    def _forgetting(self, pattern: Pattern) -> tuple[Pattern, Factors | None]:
        """What can still be met, and the value of the rest. At the highest order, the two do not interact."""
        stack, kinds, uses, slack = pattern
        single = [use for use in uses if len(use[3]) == 1 and len(self._sources[use[0]].sizes) == 2]
        reachable = {*stack, *(index for use in single for index in use[1:3])}
        kept = single + [use for use in uses if len(self._sources[use[0]].sizes) == 1 and use[1] in reachable]
        lost = [kind for index, kind in enumerate(kinds) if index not in reachable]
        names = {index: name for name, index in enumerate(reachable)}
        smaller = Pattern(
            tuple(names[index] for index in stack),
            tuple(kinds[index] for index in names),
            tuple((source, names[i], names[j], met) for source, i, j, met in kept),
            slack,
        )
        return smaller, self._value(lost, [use for use in uses if use not in kept])

    def _value(self, kinds: Sequence[Side], uses: Sequence[Use]) -> Factors | None:
        """The number of choices of the indices, times the entries' moments. None stands for zero."""
        factors, vectors = list(self._arrangements(tuple(sorted(kinds)))), defaultdict(list)
        for number, i, j, met in uses:
            source = self._sources[number]
            if isinstance(source.matrix, UnitVector):
                vectors[source.matrix].append(len(met))
            elif (moment := self._moment(number, met, source.is_mirrored and i == j)) is None:
                return None
            else:
                factors += moment
        for vector, powers in vectors.items():
            if (moment := self._coordinates(vector, tuple(sorted(powers)))) is None:
                return None
            factors += moment
        return tuple(sorted(factors))

    def _count_arrangements(self, kinds: tuple[Side, ...]) -> Factors:
        sizes = [
            (self._sources[source].sizes[side], count) for (source, side), count in Counter(kinds).items()
        ]
        return tuple(f for size, count in sizes for k in range(count) for f in self._table.product(size - k))

    def _moment_of_entry(self, source: int, met: tuple[int, ...], is_loop: bool) -> Factors | None:
        return self._unless_zero(self._sources[source].moment(met, is_loop))

    def _moment_of_vector(self, vector: UnitVector, powers: tuple[int, ...]) -> Factors | None:
        return self._unless_zero(vector.prior.moment(powers, vector.rows))

    def _unless_zero(self, value: sp.Expr) -> Factors | None:
        return None if value == 0 else self._table.product(value)


class _Route:
    """The moves that follow some walks."""

    def __init__(self, sources: Sequence[EntrySource], walks: Sequence[Walk]):
        self._sources = sources
        letters = [letter for walk in walks for letter in _letters(walk.path)]
        self._left = Counter(letter.source for letter in letters)
        plain = Counter(letter.source for letter in letters if letter.variant <= CONJUGATED)
        self._in_pairs = {
            s for s, count in plain.items() if sources[s].is_symmetric(count) and count == self._left[s]
        }
        self._same: dict[Side, Side] = {}
        for walk in walks:
            self._join_sides(walk.path, self._sides(walk.path[-1])[1] if walk.is_cycle else None)
        self.moves: list[Move] = []
        self.vanishes = any(self._left[source] % 2 for source in self._in_pairs)
        for is_cycle, path in sorted(walks, key=lambda walk: len(walk.path)):
            self.moves.append(_Start(self._kind(self._sides(path[0])[0]), 1 + is_cycle))
            self._follow(path, is_cycle)

    def _sides(self, letter: Hop | Mark | Hair) -> tuple[Side, Side]:
        """Those that the index runs over before a letter, and after it."""
        if isinstance(letter, Hair):
            return (self._sides(letter.path[0])[0],) * 2
        if isinstance(letter, Mark) or self._sources[letter.source].is_mirrored:
            return ((letter.source, 0),) * 2
        return (letter.source, int(letter.direction < 0)), (letter.source, int(letter.direction > 0))

    def _join_sides(self, path: Path, side: Side | None) -> None:
        """Sides that share an index are of one kind. Indices of different kinds need never be compared."""
        for letter in path:
            before, after = self._sides(letter)
            if side is not None and self._kind(side) != self._kind(before):
                first, second = sorted((self._kind(before), self._kind(side)))
                self._same[second] = first
            if isinstance(letter, Hair):
                self._join_sides(letter.path, None)
            side = after

    def _kind(self, side: Side) -> Side:
        return self._kind(self._same[side]) if side in self._same else side

    def _follow(self, path: Path, is_cycle: bool) -> None:
        for place, letter in enumerate(path, 1):
            if isinstance(letter, Hair):
                self.moves.append(_Restack(1))
                self._follow(letter.path, False)
                continue
            matrix = self._sources[letter.source].matrix
            self._left[letter.source] -= 1
            left, in_pairs = self._left[letter.source], letter.source in self._in_pairs
            if isinstance(matrix, UnitVector):
                owed = _IN_PAIRS if in_pairs else _NOTHING
            else:
                owed = _IN_PAIRS if in_pairs else _NOT_ALONE
            if isinstance(letter, Mark):
                is_sign = isinstance(matrix, UnitVector) and matrix.prior.is_flat
                self.moves.append(_ReadMark(letter, owed, left, is_sign))
            else:
                kind = None if is_cycle and place == len(path) else self._kind(self._sides(letter)[1])
                across = CONJUGATED if matrix.is_complex_valued else letter.variant
                is_mirrored = self._sources[letter.source].is_mirrored
                self.moves.append(_ReadHop(letter, owed, left, kind, across if is_mirrored else None))
        self.moves.append(_Restack(-1 - is_cycle))


def _letters(path: Path) -> Iterator[Hop | Mark]:
    for letter in path:
        if isinstance(letter, Hair):
            yield from _letters(letter.path)
        else:
            yield letter


# By the times that an entry has been met: how many more it needs, if its mean is not to vanish.
_IN_PAIRS, _NOT_ALONE, _NOTHING = b"\0\1" * 128, b"\0\1" + bytes(254), bytes(256)


@dataclass(frozen=True)
class _Start(Move):
    """Begins a walk at any index of a `kind`. A cycle keeps a second copy of it, to return to."""

    kind: Side
    copies: int
    branches = True

    def __call__(self, pattern: Pattern) -> Iterator[Pattern]:
        _, kinds, uses, slack = pattern
        yield Pattern((len(kinds),) * self.copies, (*kinds, self.kind), uses, slack)
        for index, kind in enumerate(kinds):
            if kind == self.kind and slack >= 2:
                yield Pattern((index,) * self.copies, kinds, uses, slack - 2)


@dataclass(frozen=True)
class _Restack(Move):
    """Copies the present index, to come back to it after a hair, or drops indices at the end of a path."""

    change: int

    def __call__(self, pattern: Pattern) -> Iterator[Pattern]:
        stack = pattern.stack
        yield Pattern((*stack, stack[-1]) if self.change > 0 else stack[: self.change], *pattern[1:])


@dataclass(frozen=True)
class _ReadMark(Move):
    """`left` counts the letters of its source that follow. The square of a sign is 1, and is not kept."""

    letter: Mark
    owed: bytes
    left: int
    is_sign: bool

    def __call__(self, pattern: Pattern) -> Iterator[Pattern]:
        (source, variant), here = self.letter, pattern.stack[-1]
        own = {use[1]: use[3] for use in pattern.uses if use[0] == source}
        own[here] = met = tuple(sorted((*own.get(here, ()), variant)))
        if sum([self.owed[len(each)] for each in own.values()]) <= self.left:
            uses = [use for use in pattern.uses if use[0] != source or use[1] != here]
            if not (self.is_sign and len(met) == 2):
                uses.append((source, here, here, met))
            yield Pattern(pattern.stack, pattern.kinds, tuple(uses), pattern.slack)


@dataclass(frozen=True)
class _ReadHop(Move):
    """Goes to any index of a `kind`, or with none back to the start of the cycle.

    In a Wigner matrix, the letter is the variant `across` of the entry on the other side of the diagonal.
    """

    letter: Hop
    owed: bytes
    left: int
    kind: Side | None
    across: int | None

    @property
    def branches(self) -> bool:  # type: ignore[override]
        return self.left > 0 and self.kind is not None

    def __call__(self, pattern: Pattern) -> Iterator[Pattern]:
        (stack, kinds, uses, slack), (source, variant, direction), owed = pattern, self.letter, self.owed
        here, fresh, spare = stack[-1], len(kinds), self.left
        known = {}  # for each index that an entry already leads to: its place in `uses`, and the variant
        for place, (number, i, j, met) in enumerate(uses):
            if number == source:
                spare -= owed[len(met)]
                near, far = (j, i) if direction < 0 else (i, j)
                if near == here:
                    known[far] = place, variant
                elif far == here and self.across is not None:
                    known[near] = place, self.across
        for there, (place, seen_as) in known.items():
            _, i, j, met = uses[place]
            cost, debt = len(met) > 1, owed[len(met) + 1] - owed[len(met)]
            if cost <= slack and debt <= spare and (self.kind is not None or there == stack[-2]):
                again = (source, i, j, tuple(sorted((*met, seen_as))))
                yield Pattern(
                    (*stack[:-1], there), kinds, (*uses[:place], again, *uses[place + 1 :]), slack - cost
                )
        if spare < 1:
            return
        old = [stack[-2]] if self.kind is None else [i for i, kind in enumerate(kinds) if kind == self.kind]
        choices = [(there, kinds, slack - 2) for there in old if there not in known and slack >= 2]
        if self.kind is not None:
            choices.append((fresh, (*kinds, self.kind), slack))
        for there, longer, rest in choices:
            i, j = (there, here) if direction < 0 else (here, there)
            yield Pattern((*stack[:-1], there), longer, (*uses, (source, i, j, (variant,))), rest)
