"""Holds one claim against each of its witnesses."""

import math
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import chain

import sympy as sp

from spiketheory.arithmetic.balls import Point
from spiketheory.arithmetic.program import ordered_symbols
from spiketheory.arithmetic.time_limit import TimeLimitError, within
from spiketheory.decision.exact_witness import decide
from spiketheory.decision.matrix_identities import has_matrices, try_matrices
from spiketheory.decision.numerical.quadrature_values import Tau, needs_quadrature, value_at
from spiketheory.decision.numerical.quadrature_witness import by_quadrature
from spiketheory.decision.outcome import Evidence, Outcome, Settings, Verdict, Witness
from spiketheory.decision.pencil_witness import by_pencil, needs_pencil
from spiketheory.decision.search.points import spread
from spiketheory.decision.statements import evidence_on, in_steps
from spiketheory.errors import SpikeTheoryError
from spiketheory.formulas.domain import Domain
from spiketheory.formulas.evaluate.digits import evalf
from spiketheory.formulas.reading.typed_claim import TypedClaim
from spiketheory.ledger.claim import EPSILON, Claim
from spiketheory.ledger.counts import Count
from spiketheory.ledger.simulated import by_simulation
from spiketheory.matrices.moments.averages import Counted


def examine(claim: Claim, settings: Settings = Settings()) -> Outcome:
    """The verdict on a claim as it is printed, with all its evidence.

    Examples
    --------
    >>> z = sp.Symbol("z", real=True)
    >>> claim = Claim("demo", "Roots", printed=sp.sqrt(z**2 - 4), derived=sp.sqrt(z - 2) * sp.sqrt(z + 2))
    >>> print(examine(claim).verdict)
    refuted
    """
    is_limit = bool(claim.measurements or claim.counts or claim.approximation or claim.axiom)
    return Outcome(tuple(findings(claim, settings)), is_limit)


def findings(claim: Claim, settings: Settings) -> Iterator[Evidence]:
    """Each witness's evidence, the quickest first. Simulations are finite, and run outside the time limit."""
    if settings.seconds and (claim.statements or claim.counts):
        try:
            yield from within(settings.seconds, lambda: list(_exactly(claim, settings.started())))
        except TimeLimitError as error:
            yield Evidence("exact", Verdict.UNDECIDED, str(error))
    else:
        yield from _exactly(claim, settings)
    for measurement in claim.measurements:
        yield by_simulation(claim.formula, measurement, settings)


def _exactly(claim: Claim, settings: Settings) -> Iterator[Evidence]:
    yield from _on_statements(claim, settings)
    for count in claim.counts:
        yield by_counting(claim, count, settings)


def by_counting(claim: Claim, count: Count, settings: Settings, *, prove: bool = True) -> Evidence:
    """Whether a claim predicts what is counted, in all the symbols that are left."""
    is_exact = True
    for equation in count.equations(claim.formula):
        if prove and equation.lhs == equation.rhs:
            continue
        symbols = ordered_symbols(equation)
        domain = Domain.of(symbols, [c for c in claim.domain.conditions if c.free_symbols <= set(symbols)])
        if needs_quadrature(equation):
            found = by_quadrature(equation, domain, replace(settings, seconds=None))
        else:
            found = decide(equation, domain, settings, prove=prove)
        if not found.verdict.holds:
            return replace(found, kind="moments", detail=f"{count.label}: {found.detail}")
        is_exact &= found.verdict is Verdict.PROVED
    how = "exactly as predicted" if is_exact else "as predicted at every point tried"
    return Evidence("moments", Verdict.SUPPORTED, f"{count.label}: {how}")


def _is_counted(claim: Claim, number: int) -> bool:
    """Whether a side of its statement of this number was found by counting."""
    if not isinstance(claim.formula, sp.Expr):
        sides = claim.printed[number - 1 : number + 1] if isinstance(claim.printed, list | tuple) else []
    elif number == 1 + (claim.derived is not None) and claim.counted is not None:
        return True
    else:
        sides = [claim.printed, claim.derived if number == 1 else None]
    return any(isinstance(side, Counted) for side in sides)


def _on_statements(claim: Claim, settings: Settings) -> Iterator[Evidence]:
    found = (_on_statement(index, claim, settings) for index in range(len(claim.statements)))
    return (
        chain.from_iterable(found)
        if isinstance(claim.formula, sp.Expr)
        else in_steps(found, len(claim.statements))
    )


def _on_statement(index: int, claim: Claim, settings: Settings) -> list[Evidence]:
    statement, domain = claim.statements[index], claim.domain
    by_definition = claim.quadrature is not None and index + 1 == len(claim.statements)
    if needs_pencil(statement) and not (claim.approximation or needs_quadrature(statement)):
        return [by_pencil(statement, domain, settings, prove=not claim.axiom)]
    if has_matrices(statement):
        return [try_matrices(statement, domain, settings)]
    if claim.approximation and not needs_quadrature(statement):
        return [_as_approximation(statement, claim, settings)]
    if needs_quadrature(statement) and (by_definition or claim.axiom or statement.has(Tau)):
        found = [by_quadrature(statement, domain, settings)]
    elif claim.axiom:
        found = [decide(statement, domain, settings, prove=False)]
    else:
        as_typed = claim.typed.steps_as_typed[index] if claim.typed and not claim.let else None
        found = evidence_on(statement, domain, settings, as_typed)
    if claim.in_prose and claim.typed and found[0].verdict is Verdict.REFUTED:
        found = [_unless_constrained(found[0], claim.typed)]
    if _is_counted(claim, index + 1):
        found = [replace(one, kind="moments") if one.kind in ("exact", "ball") else one for one in found]
    if found[0].witness and isinstance(claim.printed, Decimal) and not statement.free_symbols:
        return [replace(found[0], witness=_digits_witness(claim, by_definition))]
    return found


def _unless_constrained(refutation: Evidence, typed: TypedClaim) -> Evidence:
    """A step of a paper is wrong only if nothing that the paper may say elsewhere could make it right."""
    free = [symbol.name for symbol in typed.domain.symbols if symbol.name not in typed.given.names]
    if not free:
        return refutation
    detail = f"not an identity as it stands, and no condition is stated on {', '.join(free)}"
    return replace(refutation, verdict=Verdict.UNDECIDED, detail=detail)


def _digits_witness(claim: Claim, by_definition: bool) -> Witness:
    """The printed digits beside the true ones."""
    against = claim.quadrature if by_definition else claim.counted if claim.derived is None else claim.derived
    true = claim.spelled_out(claim.meaning(against))
    digits = len(claim.printed.as_tuple().digits) + 3
    value = value_at(true, {}, max(digits, 15))
    return Witness({}, str(claim.printed), value.context.nstr(value, digits, strip_zeros=False))


def _as_approximation(equation: sp.Eq, claim: Claim, settings: Settings) -> Evidence:
    """The relative error at two tiny values of ε, which gives its order or its limit."""
    path = claim.path
    sides = [side.xreplace(path) for side in equation.args]
    free = [s for s in sp.Tuple(*sides).free_symbols if s != EPSILON]
    domain = Domain.of(
        sorted(free, key=str), [c for c in claim.domain.conditions if c.free_symbols <= set(free)]
    )
    orders = []
    for point in spread(domain, 4 * settings.effort, settings.seed):
        try:
            errors = [
                _relative_error(sides, {**point, EPSILON: sp.Rational(1, 10**power)}) for power in (24, 48)
            ]
        except SpikeTheoryError as error:
            return Evidence("ball", Verdict.UNDECIDED, str(error))
        order = math.log10(errors[0] / errors[1]) / 24 if errors[0] and errors[1] else math.inf
        if errors[1] and not (order > 0.05 and errors[1] < 1e-3):
            far = {**point, EPSILON: sp.Rational(1, 10**48)}
            ratio = Witness.at({**point, EPSILON: "1e-48"}, *(evalf(side, far, 10) for side in sides))
            return Evidence("ball", Verdict.REFUTED, "the relative error does not vanish as ε → 0", ratio)
        orders.append(order)
    if not orders:
        return Evidence("ball", Verdict.UNDECIDED, "found no point of the domain")
    along = ", ".join(f"{symbol} = {value}" for symbol, value in path.items())
    size = f"is of order epsilon^{min(orders):.2g}" if min(orders) < math.inf else "is below 1e-190"
    return Evidence("ball", Verdict.SUPPORTED, f"along {along}, the relative error {size}")


def _relative_error(sides: list[sp.Expr], point: Point) -> float:
    left, right = (evalf(side, point, 200) for side in sides)
    difference = left.context.fsub(left, right, exact=True)
    error = float(abs(difference) / max(abs(left), abs(right))) if difference else 0.0
    return error if error > 1e-190 else 0.0
