"""One statement, held against each way of deciding it, the cheapest first."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice

import sympy as sp

from spiketheory.arithmetic.balls import Point
from spiketheory.decision.exact_witness import decide
from spiketheory.decision.numerical.comparison import by_any_method
from spiketheory.decision.numerical.quadrature_witness import by_quadrature, in_numbers
from spiketheory.decision.outcome import Evidence, Settings, Verdict
from spiketheory.decision.search.counterexamples import truth_at
from spiketheory.decision.search.points import simple_points, special_points, spread
from spiketheory.errors import InputError, SpikeTheoryError
from spiketheory.formulas.domain import Domain
from spiketheory.formulas.exact import describe
from spiketheory.proof.calculus.operators import ACCUMULATIONS, OPERATORS, Limit, outermost

SPECIAL_POINTS = 60


def evidence_on(
    statement: sp.Basic, domain: Domain, settings: Settings, as_typed: sp.Basic | None = None
) -> list[Evidence]:
    """Exact steps first, and numbers where they fail. A proof is held against the numbers too.

    `as_typed` is the same statement with none of SymPy's simplifications. If the two conflict, neither
    counts.
    """
    try:
        return _evidence_on(statement, domain, settings, as_typed)
    except InputError:
        raise
    except Exception as error:  # on what a user writes, SymPy can fail in any way
        if settings.seconds is None:
            raise
        cause = (
            str(error)
            if isinstance(error, SpikeTheoryError)
            else "the algebra cannot work with one of its parts"
        )
        return [Evidence("exact", Verdict.UNDECIDED, cause)]


def in_steps(findings: Iterable[list[Evidence]], count: int) -> Iterator[Evidence]:
    """The evidence on the steps of a chain, numbered if there are several.

    It stops at the first that is refuted.
    """
    for number, step in enumerate(findings, 1):
        for found in step:
            yield replace(found, step=number, detail=f"step {number}: {found.detail}") if count > 1 else found
            if found.verdict is Verdict.REFUTED:
                return


def _evidence_on(
    statement: sp.Basic, domain: Domain, settings: Settings, as_typed: sp.Basic | None
) -> list[Evidence]:
    accumulates = any(isinstance(node, ACCUMULATIONS) for node in outermost(statement))
    if accumulates and isinstance(statement, sp.Eq) and {sp.oo, -sp.oo} & set(statement.args):
        return [Evidence("exact", Verdict.UNDECIDED, "a series or an integral has no infinite values here")]
    exact = decide(statement, domain, settings, as_typed=as_typed)
    if exact.verdict is Verdict.PROVED and as_typed is not None:
        point = settings.patiently(0.1, _failure_as_typed, as_typed, domain, settings.seed)
        if point is not None:
            at = f" at {describe(point)}" if point else ""
            return [
                Evidence("ball", Verdict.UNDECIDED, f"a proof was found, but as typed the claim fails{at}")
            ]
    has_open_limit = exact.verdict is Verdict.UNDECIDED and settings.seconds and statement.has(Limit)
    if exact.verdict is Verdict.REFUTED or not (statement.has(*ACCUMULATIONS) or has_open_limit):
        return [exact]
    if settings.seconds is None:
        numbers: Evidence | None = by_quadrature(statement, domain, settings)
    elif exact.verdict is Verdict.PROVED:
        numbers = settings.patiently(0.1, _briefly, statement, domain, settings)
    else:
        numbers = in_numbers(statement, domain, settings)
    if numbers and (exact.verdict, numbers.verdict) == (Verdict.PROVED, Verdict.REFUTED):
        conflict = f"a proof was found, but the numbers contradict it: {numbers.witness}"
        return [Evidence("quadrature", Verdict.UNDECIDED, conflict)]
    decided = [found for found in (exact, numbers) if found and found.verdict is not Verdict.UNDECIDED]
    return decided or [numbers or exact]


def _failure_as_typed(as_typed: sp.Basic, domain: Domain, seed: int) -> Point | None:
    special = special_points([as_typed], domain, seed, lines=1, reach=4, descend=False)
    count = SPECIAL_POINTS // (5 if as_typed.has(*OPERATORS) else 1)
    trials = chain(simple_points(domain, as_typed, seed)[:2], islice(special, count))
    return next((point for point in trials if truth_at(as_typed, point, 0) is False), None)


def _briefly(statement: sp.Basic, domain: Domain, settings: Settings) -> Evidence | None:
    """At one point, with none of the closed forms that the proof used."""
    with suppress(SpikeTheoryError):
        for point in spread(domain, 1, settings.seed):
            found, digits = by_any_method(statement, point, 15, closed_forms=False)
            if not found.verdict.holds:
                return found
            return replace(
                found,
                kind="quadrature",
                verdict=Verdict.SUPPORTED,
                detail=f"holds to {digits} digits at one point",
            )
    return None
