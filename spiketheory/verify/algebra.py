"""The exact witness: a proof on every cell of the domain, or a counterexample in ball arithmetic."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import sympy as sp

from spiketheory.errors import PrecisionError, SpikeTheoryError
from spiketheory.symbolic import balls
from spiketheory.symbolic.balls import Point
from spiketheory.symbolic.cells import explore
from spiketheory.symbolic.digits import decimal
from spiketheory.symbolic.domain import Domain
from spiketheory.symbolic.exact import exact_value, holds
from spiketheory.symbolic.normal_form import NormalForm
from spiketheory.symbolic.tower import Undecided, Undefined
from spiketheory.verify.outcome import Evidence, Settings, Verdict, Witness
from spiketheory.verify.points import cells_of, points

POINTS = 60
"""Points at which a claim with no proof is tried. A tenth of them come before any proof is sought."""

MOST_DIGITS = 1000


def decide(statement: sp.Basic, domain: Domain, settings: Settings, *, prove: bool = True) -> list[Evidence]:
    """The evidence of algebra and of ball arithmetic on a closed-form statement."""
    cells = cells_of(domain, statement)
    glance = _search(statement, points(cells, domain, POINTS // 10, settings.seed), settings.digits)
    if glance.verdict is Verdict.REFUTED:
        return [glance]
    answers = list(explore(cells, lambda form: _follows(statement, form))) if prove else []
    doubtful = [cell for cell, answer in answers if not answer]
    proved = bool(answers) and not doubtful
    # With no point to show for it, the domain may be empty and the proof idle.
    if not (proved and glance.verdict.holds and balls.is_certified(statement)):
        trials = (
            points(where, domain, POINTS * settings.effort, settings.seed) for where in (doubtful, cells)
        )
        return [_search(statement, chain(*trials), MOST_DIGITS)]
    cases = f"{len(answers)} cases" if len(answers) > 1 else "one case"
    kind = "ball" if not statement.free_symbols and not isinstance(statement, sp.Eq) else "exact"
    return [Evidence(kind, Verdict.PROVED, f"proved on the whole domain, in {cases}")]  # type: ignore[arg-type]


def witness_at(point: Point, left: Any, right: Any) -> Witness:
    """The record of a counterexample."""
    return Witness(
        {str(symbol): str(point[symbol]) for symbol in sorted(point, key=str)}, str(left), str(right)
    )


def _follows(statement: sp.Basic, form: NormalForm) -> bool:
    """Whether the statement is proved on the cell. An identity that fails needs no further cases."""
    if isinstance(statement, sp.Eq):
        left, right = form.branch(statement.lhs), form.branch(statement.rhs)
        if left.is_infinite or right.is_infinite:
            return bool(left == right and left is not sp.zoo)
        return (form(left) - form(right)).is_zero()
    return form.truth(statement)


def _search(statement: sp.Basic, trials: Iterable[Point], most_digits: int) -> Evidence:
    survived = 0
    for point in trials:
        truth = _truth_at(statement, point, most_digits)
        if truth is False:
            return Evidence(
                "ball", Verdict.REFUTED, "a point separates the sides", _counterexample(statement, point)
            )
        survived += truth is True
    if not survived:
        return Evidence(
            "ball", Verdict.UNDECIDED, "found no point of the domain at which it can be evaluated"
        )
    return Evidence("ball", Verdict.SUPPORTED, f"holds at {survived} points, worked to {most_digits} digits")


def _truth_at(statement: sp.Basic, point: Point, most_digits: int) -> bool | None:
    """False only when that is certain. An equation counts as true once its sides share 50 digits."""
    try:
        for digits in (60, most_digits + 150):
            with balls.precision(int(3.33 * digits)):
                truth: bool | None = balls.enclosure(statement, point)
                if truth is not None:
                    return (
                        truth
                        if truth or _is_certified(statement, point)
                        else _clearly_false(statement, point)
                    )
                if isinstance(statement, sp.Eq) and digits >= most_digits and _agree(statement, point):
                    return True
        if not isinstance(statement, sp.Eq):
            return holds(statement, point)
        form = NormalForm({})
        return (
            form(exact_value(statement.lhs, point)) - form(exact_value(statement.rhs, point))
        ).is_zero() or None
    except Undefined:
        return False
    except (PrecisionError, Undecided):
        return None


def _is_certified(statement: sp.Basic, point: Point) -> bool:
    return all(map(balls.is_certified, (statement, *point.values())))


def _clearly_false(statement: sp.Basic, point: Point) -> bool | None:
    """With an estimated radius in play, the sides must lie a thousand radii apart."""
    if not statement.is_Relational:
        return None
    gap = balls.enclosure(statement.lhs, point) - balls.enclosure(statement.rhs, point)
    return False if gap.rel_accuracy_bits() > 10 else None


def _agree(equation: sp.Eq, point: Point) -> bool:
    left, right = (balls.enclosure(side, point) for side in equation.args)
    scale = abs(left).abs_upper() if not left.contains(0) else 1
    return bool(abs(left - right) * 10**50 < scale)


def _counterexample(statement: sp.Basic, point: Point) -> Witness:
    """Both sides of the relation that fails, with enough digits to tell them apart."""
    while not statement.is_Relational:
        statement = next((part for part in statement.args if not holds(part, point)), statement.args[0])
    for digits in (10, 40, 2 * MOST_DIGITS):
        left, right = (_shown(side, point, digits) for side in statement.args)
        if left != right:
            return witness_at(point, left, right)
    return witness_at(point, *(_shown(side, point, 10) for side in statement.args))


def _shown(side: sp.Expr, point: Point, digits: int) -> str:
    try:
        return decimal(side, point, digits)
    except SpikeTheoryError:
        return "undefined"
