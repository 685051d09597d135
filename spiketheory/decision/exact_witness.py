"""The exact witness: a proof on every cell of the domain, or a counterexample in ball arithmetic."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain

import sympy as sp

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.balls import Point
from spiketheory.arithmetic.partial_values import Unknown
from spiketheory.decision.outcome import Evidence, Settings, Verdict
from spiketheory.decision.search.counterexamples import MOST_DIGITS, counterexample, truth_at
from spiketheory.decision.search.points import cells_of, points, simple_points, special_points
from spiketheory.formulas.domain import Domain
from spiketheory.proof.algebra.cells import Cell, explore
from spiketheory.proof.calculus.analysis import Analysis

POINTS = 60
"""Points at which a claim with no proof is tried, besides the landmarks."""


def decide(statement: sp.Basic, domain: Domain, settings: Settings, *, prove: bool = True) -> Evidence:
    """The evidence of algebra and of ball arithmetic. The cheap steps come first."""
    search = partial(_search, statement, domain)
    glance = search(simple_points(domain, statement, settings.seed), settings.digits)
    closed = not statement.has(sp.Integral, sp.Sum)
    if glance.verdict is Verdict.REFUTED or not (closed or glance.verdict.holds or settings.seconds):
        return glance
    cells, found = cells_of(domain, statement), glance

    def among(where: Sequence[Cell]) -> Iterable[Point]:
        count = POINTS * settings.effort if closed else POINTS // 4
        return points(where, domain, max(count, len(where)), settings.seed, extremes=closed)

    for bold in (False, True) if settings.seconds else (False,):
        proof = settings.patiently(0.4, _proof, statement, cells, bold) if prove else None
        cases, doubtful = proof or (0, [])
        trials = among(doubtful)
        # With no point to show for it, the domain may be empty and the proof idle.
        shown = cases and not doubtful and balls.is_certified(statement)
        if shown and any(True for _ in chain(among(cells), special_points([], domain, settings.seed))):
            exact = statement.free_symbols or isinstance(statement, sp.Eq)
            detail = f"proved on the whole domain, in {f'{cases} cases' if cases > 1 else 'one case'}"
            return Evidence("exact" if exact else "ball", Verdict.PROVED, detail)
        if not bold:
            trials = chain(trials, among(cells), special_points([statement], domain, settings.seed))
        further = search(trials, MOST_DIGITS)
        if further.verdict is Verdict.REFUTED:
            return further
        found = found if bold else further
    return found


def is_proved(statement: sp.Basic, domain: Domain) -> bool:
    """Whether exact steps show it on every cell of the domain."""
    if any(truth_at(statement, point, 0) is False for point in simple_points(domain, statement, 0)):
        return False
    cells = cells_of(domain, statement)
    return bool(cells) and all(answer for _, answer in explore(cells, partial(_follows, statement)))


def _proof(statement: sp.Basic, cells: Sequence[Cell], bold: bool) -> tuple[int, list[Cell]]:
    """The number of cases, and those in which the statement is not proved."""
    answers = list(explore(cells, partial(_follows, statement), bold=bold))
    return len(answers), [cell for cell, answer in answers if not answer]


def _follows(statement: sp.Basic, form: Analysis) -> bool:
    """Whether the statement is proved on the cell. An identity that fails needs no further cases."""
    if isinstance(statement, sp.Eq):
        left, right = form.branch(statement.lhs), form.branch(statement.rhs)
        if left.is_infinite or right.is_infinite:
            return bool(left == right and left in (sp.oo, -sp.oo))
        return form.is_zero(form(left) - form(right))
    return form.truth(statement)


def _search(statement: sp.Basic, domain: Domain, trials: Iterable[Point], most_digits: int) -> Evidence:
    survived, tried, unknown = 0, set[frozenset[object]](), False
    for point in trials:
        if (key := frozenset(point.items())) in tried:
            continue
        tried.add(key)
        truth = truth_at(statement, point, most_digits, exactly=most_digits == MOST_DIGITS and len(tried) < 4)
        if truth is False:
            witness = counterexample(statement, point, domain)
            why = "a side is undefined" if "undefined" in (witness.left, witness.right) else "it fails"
            return Evidence("ball", Verdict.REFUTED, f"{why} in exact or ball arithmetic", witness)
        survived += truth is True
        unknown |= truth is None and statement.has(Unknown)
    if unknown:
        return Evidence("ball", Verdict.UNDECIDED, "a derivative is taken at a kink: exclude that point")
    if not survived:
        why = "it cannot be evaluated at any point tried" if tried else "found no point of the domain"
        return Evidence("ball", Verdict.UNDECIDED, why)
    count = f"{survived} points" if survived > 1 else "one point"
    return Evidence("ball", Verdict.SUPPORTED, f"holds at {count}, worked to {most_digits} digits")
