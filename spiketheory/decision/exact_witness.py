"""The exact witness: a proof on every cell of the domain, or a counterexample in ball arithmetic."""

import math
import time
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain

import sympy as sp

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.balls import Point
from spiketheory.decision.outcome import Evidence, Settings, Verdict
from spiketheory.decision.search.counterexamples import MOST_DIGITS, counterexample, truth_at
from spiketheory.decision.search.crossings import crossing
from spiketheory.decision.search.points import (
    NO_POINT,
    SAMPLING_CANNOT,
    cells_of,
    denies_equality,
    is_moderate,
    points,
    simple_points,
    special_points,
)
from spiketheory.formulas.domain import Domain
from spiketheory.formulas.exact import describe
from spiketheory.proof.algebra.cells import Cell, explore
from spiketheory.proof.calculus.analysis import Analysis
from spiketheory.proof.calculus.operators import ACCUMULATIONS, OPERATORS

POINTS = 60
"""Points at which a claim with no proof is tried, besides the landmarks."""

TOO_SLOW = "the search for a counterexample did not end in time"


def decide(
    statement: sp.Basic,
    domain: Domain,
    settings: Settings,
    *,
    prove: bool = True,
    as_typed: sp.Basic | None = None,
) -> Evidence:
    """The evidence of algebra and of ball arithmetic. The cheap steps come first."""
    search = partial(_search, statement, as_typed, domain)
    glance = search(simple_points(domain, statement, settings.seed), settings.digits)
    closed = not statement.has(*OPERATORS)
    hopeless = statement.has(*ACCUMULATIONS) and not (glance.verdict.holds or settings.seconds)
    if glance.verdict is Verdict.REFUTED or hopeless:
        return glance
    cells, found = cells_of(domain, statement), glance

    def among(where: Sequence[Cell]) -> Iterable[Point]:
        count = POINTS * settings.effort if closed else POINTS // 4
        return points(where, domain, max(count, len(where)), settings.seed, extremes=closed)

    for bold in (False, True) if settings.seconds else (False,):
        proof = settings.patiently(0.25, _proof, statement, cells, bold) if prove else None
        cases, doubtful, rules = proof or (0, [], [])
        trials = among(doubtful)
        # With no point to show for it, the domain may be empty and the proof idle.
        shown = cases and not doubtful and balls.is_certified(statement)
        if shown and any(True for _ in chain(among(cells), special_points([], domain, settings.seed))):
            exact = statement.free_symbols or isinstance(statement, sp.Eq)
            detail = f"proved on the whole domain, in {f'{cases} cases' if cases > 1 else 'one case'}"
            detail += f", by {'; '.join(rules)}" if rules else ""
            return Evidence("exact" if exact else "ball", Verdict.PROVED, detail)
        if not bold:
            trials = chain(trials, among(cells), special_points([statement], domain, settings.seed))
        deadline = time.monotonic() + (settings.seconds or math.inf) / 5
        if statement.has(*ACCUMULATIONS):  # closed forms can be slow, and quadrature must still get its turn
            further = settings.patiently(0.25, search, list(trials), MOST_DIGITS, deadline) or _undecided(
                TOO_SLOW
            )
        else:
            further = search(trials, MOST_DIGITS, deadline)
        if further.verdict is Verdict.REFUTED:
            return further
        if not bold and (crossed := settings.patiently(0.1, crossing, statement, domain, settings.seed)):
            return crossed
        found = found if bold else further
    return found


def is_proved(statement: sp.Basic, domain: Domain) -> bool:
    """Whether exact steps show it on every cell of the domain."""
    if any(truth_at(statement, point, 0) is False for point in simple_points(domain, statement, 0)):
        return False
    cells = cells_of(domain, statement)
    return bool(cells) and all(answer for _, answer in explore(cells, partial(_follows, statement), Analysis))


def _proof(statement: sp.Basic, cells: Sequence[Cell], bold: bool) -> tuple[int, list[Cell], list[str]]:
    """The number of cases, those in which the statement is not proved, and the rules of calculus that were
    used.
    """
    rules: dict[str, None] = {}

    def follows(form: Analysis) -> bool:
        answer = _follows(statement, form)
        rules.update(form.rules)
        return answer

    answers = list(explore(cells, follows, partial(Analysis, bold=bold)))
    return len(answers), [cell for cell, answer in answers if not answer], list(rules)


def _follows(statement: sp.Basic, form: Analysis) -> bool:
    """Whether the statement is proved on the cell. An identity that fails needs no further cases."""
    if isinstance(statement, sp.Eq):
        left, right = form.branch(statement.lhs), form.branch(statement.rhs)
        if left.is_infinite or right.is_infinite:
            return bool(left == right and left in (sp.oo, -sp.oo))
        return form.is_zero(form(left) - form(right))
    return form.truth(statement)


def _search(
    statement: sp.Basic,
    as_typed: sp.Basic | None,
    domain: Domain,
    trials: Iterable[Point],
    most_digits: int,
    deadline: float = math.inf,
) -> Evidence:
    """A counterexample, or else support if the statement could be evaluated wherever that matters."""
    truths: dict[frozenset[tuple[sp.Symbol, sp.Expr]], bool | None] = {}
    for point in trials:
        if (key := frozenset(point.items())) in truths:
            continue
        exactly = most_digits == MOST_DIGITS and len(truths) < 3
        truths[key] = truth_at(statement, point, most_digits, exactly=exactly)
        if truths[key] is False:
            witness = counterexample(statement, point, domain)
            if as_typed is not None and truth_at(as_typed, point, MOST_DIGITS, exactly=True):
                return _undecided(f"it holds as typed at {describe(point)}, but not as SymPy rewrites it")
            why = "a side is undefined" if "undefined" in (witness.left, witness.right) else "it fails"
            return Evidence("ball", Verdict.REFUTED, f"{why} in exact or ball arithmetic", witness)
        if len(truths) >= POINTS // 6 and time.monotonic() > deadline:
            break
    unknown = [dict(key) for key, truth in truths.items() if truth is None]
    survived = len(truths) - len(unknown)
    if telling := [point for point in unknown if is_moderate(point) or len(unknown) >= survived]:
        at = f" at {describe(telling[0])}" if telling[0] else ""
        return _undecided(f"no proof was found, and neither exact steps nor balls decide it{at}")
    if not survived or (domain.symbols and denies_equality(statement)):
        return _undecided(SAMPLING_CANNOT if survived else NO_POINT)
    count = f"{survived} points" if survived > 1 else "one point"
    return Evidence("ball", Verdict.SUPPORTED, f"holds at {count}, worked to {most_digits} digits")


def _undecided(reason: str) -> Evidence:
    return Evidence("ball", Verdict.UNDECIDED, reason)
