"""Holds a statement against the linear pencil of a model that it speaks of."""

import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import sympy as sp
from flint import acb, arb

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.balls import Point
from spiketheory.decision.exact_witness import decide
from spiketheory.decision.outcome import Evidence, Settings, Verdict, Witness
from spiketheory.decision.search.points import admits, spread
from spiketheory.errors import DomainError, SpikeTheoryError
from spiketheory.formulas.domain import Domain
from spiketheory.formulas.evaluate.digits import bits_for, evalf
from spiketheory.formulas.reading.parsing import number
from spiketheory.matrices.pencil.functions import PencilFunction, in_closed_form

SCREENED, SHARP = 60, 3
"""So many points are tried in floats, and so many to all the digits."""

FEW_SYMBOLS = 3
"""With more, the search for a closed form takes seconds and seldom succeeds. Only a thorough run makes it."""


def needs_pencil(statement: sp.Basic) -> bool:
    """Whether a pencil's function occurs in a statement."""
    return bool(statement.has(PencilFunction))


def by_pencil(statement: sp.Basic, domain: Domain, settings: Settings, *, prove: bool = True) -> Evidence:
    """Numbers, at many points in floats and at a few to all the digits. Then a proof from a closed form.

    The numbers always come from the pencil, so they also check its closed form.
    """
    many = _scattered(domain, SCREENED * settings.effort, settings.seed)
    passed = _screened(statement, many)
    doubtful = [
        p for wanted in (False, None) for p, truth in zip(many, passed, strict=True) if truth is wanted
    ]
    sharp = 0
    for point in [*doubtful[:SHARP], *spread(domain, SHARP * settings.effort, settings.seed)]:
        if (found := _at(statement, point, settings.digits)) is not None and not found.verdict.holds:
            return found
        sharp += found is not None
    if not sharp:
        return Evidence(
            "pencil", Verdict.UNDECIDED, "the pencil could not be solved at any point of the domain"
        )
    detail = f"{settings.digits} digits at {sharp} points, and 11 at {passed.count(True)}"
    numbers = Evidence("pencil", Verdict.SUPPORTED, detail if domain.symbols else f"{settings.digits} digits")
    is_small = all(len(call.free_symbols) <= FEW_SYMBOLS for call in statement.atoms(PencilFunction))
    prove = prove and (is_small or settings.effort > 1)
    proof = settings.patiently(0.6, _from_closed_form, statement, domain, settings) if prove else None
    if proof is not None and proof.verdict is Verdict.PROVED:
        return replace(
            proof, kind="pencil", detail=f"proved from the pencil's closed form, and {numbers.detail}"
        )
    if proof is not None and proof.verdict is Verdict.SUPPORTED and proof.kind == "pencil":
        return replace(proof, detail=f"{proof.detail}, and {numbers.detail}")
    if proof is not None and proof.witness is not None:
        named = {symbol.name: symbol for symbol in domain.symbols}
        found = _at(
            statement, {named[k]: number(v) for k, v in proof.witness.point.items()}, 4 * settings.digits
        )
        unconfirmed = Evidence(
            "pencil", Verdict.UNDECIDED, f"it differs from the closed form {proof.witness}"
        )
        return found if found is not None and not found.verdict.holds else unconfirmed
    return numbers


def _scattered(domain: Domain, count: int, seed: int) -> list[Point]:
    """Up to so many points of the domain, with coordinates of sizes between 1/30 and 30."""
    rng = random.Random(seed)

    def value(symbol: sp.Symbol) -> sp.Expr:
        sign, size = 1 if symbol.is_nonnegative else rng.choice((1, -1)), 30 ** rng.uniform(-1, 1)
        return sign * (sp.Integer(size / 3) if symbol.is_integer else sp.Rational(round(1009 * size), 1009))

    drawn = ({symbol: value(symbol) for symbol in domain.symbols} for _ in range(10 * count))
    return list(islice((point for point in drawn if point and admits(domain, point)), count))


def _from_closed_form(statement: sp.Basic, domain: Domain, settings: Settings) -> Evidence | None:
    closed = statement.func(*map(in_closed_form, statement.args), evaluate=False)
    if needs_pencil(closed):
        return None
    proof = decide(closed, domain, replace(settings, seconds=None))
    if proof.verdict is Verdict.PROVED and any(needs_pencil(in_closed_form(s, True)) for s in statement.args):
        return Evidence("pencil", Verdict.SUPPORTED, "equal to a closed form whose root is not proved")
    return proof


def _screened(statement: sp.Basic, many: Sequence[Point]) -> list[bool | None]:
    """Whether it holds to 11 digits at each point, or None where floats cannot tell."""
    stand_ins = {call: sp.Dummy() for call in statement.atoms(PencilFunction)}
    plain = statement.func(*(side.xreplace(stand_ins) for side in statement.args), evaluate=False)
    symbols, truths = tuple(many[0]) if many else (), list[bool | None]()
    with balls.precision(128):
        results = []
        for call in stand_ins if many else ():
            columns = [np.array([complex(balls.enclosure(a, point)) for point in many]) for a in call.args]
            found = call.floats(*(c if c.imag.any() else c.real.astype(np.longdouble) for c in columns))
            results.append(np.broadcast_to(found, len(many)).astype(complex))
        for point, *values in zip(many, *results, strict=True):
            rough = [(acb(v) if v.imag else arb(v.real)) * arb(1, 1e-11) for v in map(complex, values)]
            exact = [balls.constant(point[symbol]) for symbol in symbols]
            truths.append(_truth(plain, (*symbols, *stand_ins.values()), [*exact, *rough], 30))
    return truths


def _truth(
    statement: sp.Basic, symbols: Sequence[sp.Symbol], values: Sequence[balls.Ball], bits: int
) -> bool | None:
    """An equation holds if its sides overlap, and are both known to so many bits."""
    if not isinstance(statement, sp.Eq):
        truth: bool | None = balls.program(statement, symbols)(*values)
        return truth
    left, right = (acb(balls.program(side, symbols)(*values)) for side in statement.args)
    if not left.overlaps(right):
        return False
    return all(side.is_finite() and side.rel_accuracy_bits() >= bits for side in (left, right)) or None


def _at(statement: sp.Basic, point: Point, digits: int) -> Evidence | None:
    """The finding at one point, or None if the pencil or the balls cannot decide there."""
    try:
        with balls.precision(3 * bits_for(digits) // 2 + 96):
            truth = _truth(
                statement, tuple(point), list(map(balls.constant, point.values())), bits_for(digits)
            )
        if truth is False:
            return Evidence(
                "pencil", Verdict.REFUTED, "the pencil's enclosure excludes it", _witness(statement, point)
            )
    except DomainError as error:
        return Evidence("pencil", Verdict.UNDECIDED, f"{error}: state the conditions of the claim")
    except SpikeTheoryError:
        return None
    return Evidence("pencil", Verdict.SUPPORTED, "") if truth else None


def _witness(statement: sp.Basic, point: Point) -> Witness:
    if not statement.is_Relational:
        return Witness.at(point, "false", "true")
    left, right = (str(evalf(side, point, 15)) for side in statement.args)
    difference = str(evalf(statement.lhs - statement.rhs, point, 3)) if left == right else None
    return Witness.at(point, left, right, difference)
