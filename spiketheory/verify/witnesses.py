"""Holds one claim against each of its witnesses."""

import math
import operator
from collections.abc import Iterator

import sympy as sp

from spiketheory.errors import InputError, PrecisionError, SpikeTheoryError
from spiketheory.symbolic.balls import Point
from spiketheory.symbolic.digits import evalf
from spiketheory.symbolic.domain import Domain
from spiketheory.verify.algebra import decide, witness_at
from spiketheory.verify.claim import EPSILON, Claim
from spiketheory.verify.experiment import Measurement, point_for
from spiketheory.verify.integrals import needs_quadrature, value_at
from spiketheory.verify.matrices import has_matrices, try_matrices
from spiketheory.verify.outcome import Evidence, Outcome, Settings, Verdict
from spiketheory.verify.points import cells_of, points, varied

QUADRATURE_POINTS = 3
_RELATIONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "!=": operator.ne}


def examine(claim: Claim, settings: Settings = Settings()) -> Outcome:
    """The verdict on a claim as it is printed, with all its evidence.

    Examples
    --------
    >>> z = sp.Symbol("z", real=True)
    >>> claim = Claim("demo", "Roots", printed=sp.sqrt(z**2 - 4), derived=sp.sqrt(z - 2) * sp.sqrt(z + 2))
    >>> print(examine(claim).verdict)
    refuted
    """
    is_limit = bool(claim.measurements or claim.approximation or claim.axiom)
    return Outcome(tuple(findings(claim, settings)), is_limit)


def findings(claim: Claim, settings: Settings) -> Iterator[Evidence]:
    """Each witness's evidence, the quickest first."""
    for statement in claim.statements:
        if has_matrices(statement):
            yield try_matrices(statement, claim.domain, settings)
        elif needs_quadrature(statement):
            yield by_quadrature(statement, claim.domain, settings)
        elif claim.approximation:
            yield _as_approximation(statement, claim, settings)
        else:
            yield from decide(statement, claim.domain, settings, prove=not claim.axiom)
    for measurement in claim.measurements:
        yield _by_simulation(claim.formula, measurement, settings)


def by_quadrature(relation: sp.Basic, domain: Domain, settings: Settings) -> Evidence:
    """A relation with integrals, at a few points. A failure counts once a second precision repeats it."""
    candidates = points(cells_of(domain), domain, 30, settings.seed, extremes=False)
    trials, digits = varied(candidates, QUADRATURE_POINTS * settings.effort), settings.digits
    for point in trials:
        try:
            left, right = (value_at(side, point, digits) for side in relation.args)
            if _satisfies(relation, left, right, digits):
                continue
            again = [value_at(side, point, digits + 15) for side in relation.args]
        except PrecisionError as error:
            return Evidence("quadrature", Verdict.UNDECIDED, f"{error}, at {witness_at(point, '', '').point}")
        if not all(
            _close(x, y, digits + 2) or str(x) == str(y) == "nan"
            for x, y in zip((left, right), again, strict=True)
        ):
            return Evidence("quadrature", Verdict.UNDECIDED, "two precisions give different values")
        shown = (
            left.context.nstr(
                left.context.chop(side, 1e-45), 12 if not _close(left, right, 10) else digits + 3
            )
            for side in (left, right)
        )
        return Evidence(
            "quadrature", Verdict.REFUTED, f"differs at {digits} digits", witness_at(point, *shown)
        )
    if not trials:
        return Evidence("quadrature", Verdict.UNDECIDED, "found no point of the domain")
    count = f"{len(trials)} points" if len(trials) > 1 else "its one point"
    return Evidence("quadrature", Verdict.SUPPORTED, f"holds to {digits} digits at {count}")


def _close(left: complex, right: complex, digits: int) -> bool:
    return bool(left == right or abs(left - right) * 10**digits <= max(1, min(abs(left), abs(right))))


def _satisfies(relation: sp.Basic, left: complex, right: complex, digits: int) -> bool:
    if _close(left, right, digits):
        return relation.rel_op in ("==", "<=", ">=")
    return relation.rel_op in _RELATIONS and bool(_RELATIONS[relation.rel_op](left.real, right.real))


def _as_approximation(equation: sp.Eq, claim: Claim, settings: Settings) -> Evidence:
    """The relative error at two tiny values of ε, which gives its order or its limit."""
    path = claim.approximation or {}
    sides = [side.xreplace(path) for side in equation.args]
    free = [s for s in sp.Tuple(*sides).free_symbols if s != EPSILON]
    domain = Domain.of(
        sorted(free, key=str), [c for c in claim.domain.conditions if c.free_symbols <= set(free)]
    )
    orders = []
    for point in varied(
        points(cells_of(domain), domain, 30, settings.seed, extremes=False), 4 * settings.effort
    ):
        try:
            errors = [
                _relative_error(sides, {**point, EPSILON: sp.Rational(1, 10**power)}) for power in (24, 48)
            ]
        except SpikeTheoryError as error:
            return Evidence("ball", Verdict.UNDECIDED, str(error))
        order = math.log10(errors[0] / errors[1]) / 24 if errors[0] and errors[1] else math.inf
        if errors[1] and not (order > 0.05 and errors[1] < 1e-3):
            far = {**point, EPSILON: sp.Rational(1, 10**48)}
            ratio = witness_at({**point, EPSILON: "1e-48"}, *(evalf(side, far, 10) for side in sides))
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


def _by_simulation(formula: sp.Expr, measurement: Measurement, settings: Settings) -> Evidence:
    prediction = sp.sympify(measurement.prediction(formula), strict=True)
    point = point_for(prediction, measurement.values)
    if missing := prediction.free_symbols - set(point):
        raise InputError(f"the simulation gives no value for {', '.join(sorted(map(str, missing)))}")
    try:
        predicted = complex(value_at(prediction, point, 15))
    except PrecisionError as error:
        return Evidence("simulation", Verdict.UNDECIDED, str(error))
    estimate = measurement.estimate(settings)
    if not math.isfinite(estimate.mean + estimate.stderr):
        return Evidence("simulation", Verdict.UNDECIDED, f"{measurement.label}: some draws are not finite")
    shown = f"{predicted.real if not predicted.imag else predicted:.4g}"
    measured = f"{estimate.mean:.4g} ± {estimate.stderr:.2g}"
    detail = f"{measurement.label}: {measured} in {estimate.draws} draws, predicted {shown}, resolution {estimate.tolerance:.2g}"
    if abs(predicted - estimate.mean) <= estimate.tolerance:
        return Evidence("simulation", Verdict.SUPPORTED, detail)
    return Evidence("simulation", Verdict.REFUTED, detail, witness_at(point, shown, f"simulated {measured}"))
