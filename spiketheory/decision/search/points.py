"""Exact points of a domain, at which a claim is tried."""

import math
import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, cycle, islice

import sympy as sp

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.balls import Point
from spiketheory.arithmetic.program import ordered_symbols
from spiketheory.decision.search.landmarks import landmarks, singular
from spiketheory.errors import PrecisionError, SpikeTheoryError
from spiketheory.formulas.domain import Domain
from spiketheory.formulas.exact import exact_value
from spiketheory.proof.algebra.cells import Cell, explore, under_roots, whole_space
from spiketheory.proof.algebra.generators import Undecided, Undefined
from spiketheory.proof.calculus.analysis import Analysis
from spiketheory.proof.calculus.operators import ACCUMULATIONS, OPERATORS
from spiketheory.proof.calculus.smoothness import derivative

NO_POINT = "found no point at which all the conditions hold"
SAMPLING_CANNOT = (
    "no point was found at which it fails, but sampling cannot show '!=', and no proof was found"
)

MODERATE = [sp.Rational(n, d) for n, d in ((1, 2), (2, 1), (1, 1), (1, 3), (3, 2), (2, 3), (2, 5))]
EXTREME = [sp.Integer(10) ** power for power in (-40, -12, -3, -1, 1, 3, 12, 40)]


def cells_of(domain: Domain, context: sp.Basic = sp.true) -> tuple[Cell, ...]:
    """Cells that cover the domain and its closed boundary, suited to the roots in `context`."""
    return _cells(domain, under_roots(context))


@lru_cache(maxsize=256)
def _cells(domain: Domain, rooted: frozenset[sp.Symbol]) -> tuple[Cell, ...]:
    def inside(form: Analysis) -> bool:
        try:
            return all(form.truth(_tightened(condition)) for condition in domain.conditions)
        except Undefined:
            return False

    start = whole_space(sorted(domain.symbols, key=str), rooted | under_roots(sp.Tuple(*domain.conditions)))
    return tuple(cell for cell, answer in explore(start, inside, Analysis) if answer is not False)


def _tightened(condition: sp.Basic) -> sp.Basic:
    """Between integers, a < b says that a + 1 <= b.

    The cells treat integers as real numbers, and would not know.
    """
    if isinstance(condition, sp.And):
        return sp.And(*map(_tightened, condition.args), evaluate=False)
    if isinstance(condition, sp.Lt | sp.Gt) and condition.lhs.is_integer and condition.rhs.is_integer:
        return sp.Le(condition.lts + 1, condition.gts, evaluate=False)
    return condition


def admits(domain: Domain, point: Point) -> bool:
    """Whether the point is shown to meet the conditions, and whatever else its symbols assume."""
    try:
        domain.check(point)
    except (SpikeTheoryError, ValueError, TypeError):
        return False
    unusual = ("negative", "nonpositive", "nonzero", "even", "odd", "prime", "rational", "imaginary")
    return all(
        getattr(value, f"is_{fact}")
        for symbol, value in point.items()
        for fact in (() if symbol.is_positive and not symbol.is_integer else unusual)
        if getattr(symbol, f"is_{fact}")
    )


def simple_points(domain: Domain, context: sp.Basic, seed: int) -> tuple[Point, ...]:
    """A few points, for a first look."""
    return _simple_points(domain, under_roots(context), seed, not context.has(*ACCUMULATIONS))


@lru_cache(maxsize=256)
def _simple_points(domain: Domain, rooted: frozenset[sp.Symbol], seed: int, wild: bool) -> tuple[Point, ...]:
    return tuple(points(_cells(domain, rooted), domain, 6, seed, extremes=wild))


def special_points(
    statements: Sequence[sp.Basic],
    domain: Domain,
    seed: int,
    lines: int = 3,
    *,
    reach: int = 64,
    descend: bool = True,
) -> Iterator[Point]:
    """The landmarks of the statements and the conditions, on a few lines along each symbol's axis."""
    marks = singular(sp.Tuple(*domain.conditions, *(s for s in statements if not isinstance(s, sp.Eq))))
    marks += [s.lhs - s.rhs for whole in statements for s in _relations(whole) if isinstance(s, sp.Ne)]
    marks += [mark for s in statements if isinstance(s, sp.Eq) for mark in singular(s)]
    marks = [mark for mark in dict.fromkeys(marks) if not mark.has(*OPERATORS, sp.Lambda)]
    bases = spread(domain, lines if len(domain.symbols) > 1 else 1, seed)
    for base in bases or [dict.fromkeys(domain.symbols, sp.S.One)]:
        for symbol in domain.symbols:
            with suppress(PrecisionError):
                yield from (point for point in landmarks(marks, base, symbol, reach) if admits(domain, point))
    for statement in statements if bases and descend else ():
        if isinstance(statement, sp.Lt | sp.Le | sp.Gt | sp.Ge) and not statement.has(*OPERATORS, sp.Lambda):
            with suppress(PrecisionError):
                yield from _descent(statement.gts - statement.lts, domain, bases[0])


def _descent(margin: sp.Expr, domain: Domain, base: Point) -> Iterator[Point]:
    """Moves along each axis in turn, to the stationary point where an inequality's margin is least."""

    def height(point: Point) -> float:
        with balls.precision(400):
            value = float(balls.enclosure(margin, point).real)
        return math.inf if math.isnan(value) else value

    for symbol in [symbol for symbol in domain.symbols if symbol.is_real] * min(len(domain.symbols), 3):
        trials = [base, *landmarks([_slope(margin, symbol)], base, symbol)]
        base = min((point for point in trials if admits(domain, point)), key=height)
        yield base
        if not all(value.is_Rational for value in base.values()):
            return


def _slope(margin: sp.Expr, symbol: sp.Symbol) -> sp.Expr:
    try:
        return derivative(margin, symbol)
    except Undecided:
        return margin


def _relations(statement: sp.Basic) -> list[sp.Basic]:
    return (
        [statement] if statement.is_Relational else [r for part in statement.args for r in _relations(part)]
    )


def denies_equality(statement: sp.Basic) -> bool:
    """Whether it says ``!=``, which fails on so thin a set that no sample can speak for it."""
    return any(isinstance(relation, sp.Ne) for relation in _relations(statement))


def is_moderate(point: Point) -> bool:
    """Whether the point is made of small numbers. A claim that cannot be evaluated there is not supported."""
    return all(max(abs(r.p), r.q) <= 20 for value in point.values() for r in value.atoms(sp.Rational))


def points(
    cells: Sequence[Cell], domain: Domain, count: int, seed: int, *, extremes: bool = True, stretch: int = 1
) -> Iterator[Point]:
    """Up to `count` different points, from each cell in turn: simple ones first, then extreme ones.

    Simple integers reach 2, or `stretch` times as far.
    """
    rng, seen = random.Random(seed), set()
    for attempt, cell in enumerate(islice(cycle(cells), 12 * count)):
        wild = extremes and attempt >= max(len(cells), count // 3)
        parameters = ordered_symbols(sp.Tuple(*cell.values.values()))
        drawn = {parameter: _draw(parameter, rng, wild) for parameter in parameters}
        try:
            point = {symbol: exact_value(value, drawn) for symbol, value in cell.values.items()}
            point |= {s: _integer(stretch * point[s], rng, wild) for s in point if s.is_integer}
        except (SpikeTheoryError, ValueError, TypeError):
            continue
        if (key := tuple(point.values())) in seen or not admits(domain, point):
            continue  # a cell may be larger than the domain
        seen.add(key)
        yield point
        if len(seen) == count or not (parameters or len(cells) > 1):
            return


@lru_cache(maxsize=256)
def spread(domain: Domain, count: int, seed: int) -> list[Point]:
    """A few moderate points that between them give each symbol many values, on both sides of 1.

    Integers go beyond 2, at which many wrong formulas are right.
    """
    stretches = (3, 1) if any(symbol.is_integer for symbol in domain.symbols) else (1,)
    drawn = (points(cells_of(domain), domain, 30, seed, extremes=False, stretch=n) for n in stretches)
    left = list({frozenset(point.items()): point for point in chain(*drawn)}.values())
    chosen, covered = list[Point](), set[tuple[sp.Symbol, object]]()

    def sides(point: Point) -> set[tuple[sp.Symbol, object]]:
        telling = ((s, value) for s, value in point.items() if value not in (0, 1))
        return {
            (s, mark)
            for s, value in telling
            for mark in (value, "above" if abs(complex(value)) > 1 else "below")
        }

    def novelty(point: Point) -> float:
        """A symbol that has varied least so far counts most."""
        return sum(0.25 ** sum(s == symbol for s, _ in covered) for symbol, _ in sides(point) - covered)

    while left and len(chosen) < count:
        best = max(left, key=lambda point: (novelty(point), len(sides(point))))
        left.remove(best)
        chosen.append(best)
        covered |= sides(best)
    return chosen


def _integer(value: sp.Expr, rng: random.Random, wild: bool) -> sp.Expr:
    return sp.Integer(rng.randint(1, 99)) if wild and abs(value) > 1000 else sp.ceiling(value)


def _draw(parameter: sp.Symbol, rng: random.Random, wild: bool) -> sp.Expr:
    def size() -> sp.Expr:
        if not wild:
            return rng.choice(MODERATE)
        return sp.Rational(rng.randint(1, 99), rng.randint(1, 99)) * rng.choice([*EXTREME, *[1] * 6])

    if parameter.is_positive:
        return size()
    real = size() * rng.choice([-3, -1, 0, 1, 3])
    return real if parameter.is_real or rng.random() < 0.4 else real + sp.I * size() * rng.choice([-1, 1])
