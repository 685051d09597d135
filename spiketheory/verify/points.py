"""Exact points of a domain, at which a claim is tried."""

import random
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import cycle, islice

import sympy as sp

from spiketheory.errors import SpikeTheoryError
from spiketheory.symbolic.balls import Point
from spiketheory.symbolic.cells import Cell, explore, whole_space
from spiketheory.symbolic.domain import Domain
from spiketheory.symbolic.exact import exact_value
from spiketheory.symbolic.program import ordered_symbols

MODERATE = [sp.Rational(n, d) for n, d in ((1, 2), (2, 1), (1, 1), (1, 3), (3, 2), (2, 3), (2, 5))]
EXTREME = [sp.Integer(10) ** power for power in (-40, -12, -3, -1, 1, 3, 12, 40)]


@lru_cache(maxsize=256)
def cells_of(domain: Domain, context: sp.Basic = sp.true) -> tuple[Cell, ...]:
    """Cells that cover the domain and its closed boundary, suited to the roots in `context`."""
    start = whole_space(sp.Tuple(context, *domain.symbols, *domain.conditions))
    inside = explore(start, lambda form: all(map(form.truth, domain.conditions)))
    return tuple(cell for cell, answer in inside if answer is not False)


def points(
    cells: Sequence[Cell], domain: Domain, count: int, seed: int, *, extremes: bool = True
) -> Iterator[Point]:
    """Up to `count` different points, from each cell in turn: simple ones first, then extreme ones."""
    rng, seen = random.Random(seed), set()
    for attempt, cell in enumerate(islice(cycle(cells), 12 * count)):
        wild = extremes and attempt >= max(len(cells), count // 3)
        parameters = ordered_symbols(sp.Tuple(*cell.values.values()))
        drawn = {parameter: _draw(parameter, rng, wild) for parameter in parameters}
        try:
            point = {symbol: exact_value(value, drawn) for symbol, value in cell.values.items()}
            point |= {s: sp.Min(sp.ceiling(point[s]), 40 + attempt) for s in point if s.is_integer}
            if (key := tuple(point.values())) in seen:
                continue
            domain.check(point)
        except (SpikeTheoryError, ValueError, TypeError):
            continue  # a cell may be larger than the domain
        seen.add(key)
        yield point
        if len(seen) == count or not (parameters or len(cells) > 1):
            return


def varied(candidates: Iterable[Point], count: int) -> list[Point]:
    """A few points that between them put each symbol on both sides of 1, as far as they can."""
    left, chosen, covered = list(candidates), list[Point](), set[tuple[sp.Symbol, bool]]()

    def sides(point: Point) -> set[tuple[sp.Symbol, bool]]:
        return {(s, abs(complex(value)) > 1) for s, value in point.items() if value not in (0, 1)}

    while left and len(chosen) < count:
        best = max(left, key=lambda point: (len(sides(point) - covered), len(sides(point))))
        left.remove(best)
        chosen.append(best)
        covered |= sides(best)
    return chosen


def _draw(parameter: sp.Symbol, rng: random.Random, wild: bool) -> sp.Expr:
    def size() -> sp.Expr:
        if not wild:
            return rng.choice(MODERATE)
        return sp.Rational(rng.randint(1, 99), rng.randint(1, 99)) * rng.choice([*EXTREME, *[1] * 6])

    if parameter.is_positive:
        return size()
    real = size() * rng.choice([-3, -1, 0, 1, 3])
    return real if parameter.is_real or rng.random() < 0.4 else real + sp.I * size() * rng.choice([-1, 1])
