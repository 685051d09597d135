"""The numerical witness: a statement with integrals and series, tried at points all over its domain."""

import time
from collections.abc import Iterator
from itertools import chain, islice

import sympy as sp

from spiketheory.arithmetic.balls import Point
from spiketheory.decision.numerical.comparison import by_any_method, by_definition
from spiketheory.decision.outcome import Evidence, Settings, Verdict
from spiketheory.decision.search.points import (
    NO_POINT,
    SAMPLING_CANNOT,
    cells_of,
    denies_equality,
    is_moderate,
    points,
    special_points,
    spread,
)
from spiketheory.formulas.domain import Domain
from spiketheory.formulas.exact import describe
from spiketheory.proof.calculus.operators import Slope

POINTS = 3
DIGITS = 25
"""At each point, under a time limit."""

DEEP_DIGITS = {sp.Sum: 1000, sp.Integral: 100}
"""Then one point is worked to so many digits."""


def by_quadrature(relation: sp.Basic, domain: Domain, settings: Settings) -> Evidence:
    """The evidence of the defining integrals and series themselves, at a few points and
    with no closed form.
    """
    if not relation.is_Relational:
        return _undecided("quadrature takes one relation at a time")
    if not (trials := spread(domain, POINTS * settings.effort, settings.seed)):
        return _undecided(NO_POINT)
    doubt = None
    for point in trials:
        if (found := by_definition(relation, point, settings.digits)).verdict is Verdict.REFUTED:
            return found
        doubt = doubt or (None if found.verdict.holds else found)
    if domain.symbols and denies_equality(relation):
        return _undecided(SAMPLING_CANNOT)
    where = f"{len(trials)} points" if trials[1:] else "its one point"
    return doubt or Evidence("quadrature", Verdict.SUPPORTED, f"holds to {settings.digits} digits at {where}")


def in_numbers(statement: sp.Basic, domain: Domain, settings: Settings) -> Evidence:
    """The evidence under a time limit: in every part of the domain, then at as many points as time allows."""
    cells, seed = cells_of(domain), settings.seed
    needed = _distinct(
        chain(spread(domain, POINTS, seed), points(cells, domain, min(len(cells), 6), seed, extremes=False))
    )
    if statement.has(Slope):  # a derivative that no rule gave may not exist just there
        special = special_points([statement], domain, seed, lines=1, reach=4, descend=False)
        needed = _distinct(chain(needed, islice(filter(is_moderate, special), 4)))
    if not (trials := list(needed)):
        return _undecided(NO_POINT)
    held, doubt, deadline = list[tuple[Evidence, int]](), None, time.monotonic() + (settings.seconds or 0) / 4
    for index, point in enumerate(_distinct(chain(trials, _further_points(statement, domain, seed + 1)))):
        if (is_extra := index >= len(trials)) and time.monotonic() > deadline:
            break
        found = settings.patiently(0.1 if is_extra else 0.5, by_any_method, statement, point, DIGITS)
        if found and found[0].verdict is Verdict.REFUTED:
            return found[0]
        if found and found[0].verdict.holds:
            held.append(found)
        elif not is_extra or (found and is_moderate(point)):
            at = f" at {describe(point)}" if point else ""
            doubt = doubt or (
                found[0] if found else _undecided(f"the numerical work{at} did not end in time")
            )
    if doubt or (domain.symbols and denies_equality(statement)):
        return doubt or _undecided(SAMPLING_CANNOT)
    if not domain.symbols and held[0][0].verdict is Verdict.PROVED:
        return Evidence(
            "ball", Verdict.PROVED, "proved in ball arithmetic, with every error and tail bounded"
        )
    digits, deep = min(digits for _, digits in held), ""
    if held[0][1] >= DIGITS and held[0][0].verdict is Verdict.SUPPORTED:
        most = DEEP_DIGITS[sp.Integral if statement.has(sp.Integral) else sp.Sum]
        if closer := settings.patiently(
            0.15 if most > 100 else 0.1, by_any_method, statement, trials[0], most
        ):
            if closer[0].verdict is Verdict.REFUTED:
                return closer[0]
            deep = f", and at one to {closer[1]}" if closer[1] > digits and held[1:] else ""
            digits = digits if held[1:] else max(digits, closer[1])
    where = f"{len(held)} points" if held[1:] else "its one point"
    return Evidence("quadrature", Verdict.SUPPORTED, f"holds to {digits} digits at {where}{deep}")


def _further_points(statement: sp.Basic, domain: Domain, seed: int) -> Iterator[Point]:
    if domain.symbols:
        yield from special_points([statement], domain, seed, lines=1, reach=8)
        for point in points(cells_of(domain), domain, 20, seed):
            if all(abs(value) < 10**4 for value in point.values()):
                yield point


def _distinct(trials: Iterator[Point]) -> Iterator[Point]:
    seen = set()
    for point in trials:
        if (key := frozenset(point.items())) not in seen:
            seen.add(key)
            yield point


def _undecided(reason: str) -> Evidence:
    return Evidence("quadrature", Verdict.UNDECIDED, reason)
