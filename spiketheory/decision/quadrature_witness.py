"""The quadrature witness: a relation with integrals and series, in numbers at points of its domain."""

import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import Any

import sympy as sp

from spiketheory.arithmetic.balls import Point
from spiketheory.decision.outcome import Evidence, Settings, Verdict, Witness
from spiketheory.decision.quadrature_values import Tau, value_at
from spiketheory.decision.search.landmarks import singular
from spiketheory.decision.search.points import cells_of, points, special_points, spread
from spiketheory.errors import PrecisionError
from spiketheory.formulas.domain import Domain
from spiketheory.formulas.exact import describe, holds
from spiketheory.proof.algebra.generators import Undecided
from spiketheory.proof.algebra.signs import ball_sign
from spiketheory.proof.calculus.analysis import is_smooth, one_sided_limit

POINTS = 3
DEEP_DIGITS = {sp.Sum: 1000, sp.Integral: 200}
"""Where there is a time limit to stop it, one point is worked to so many digits."""


def by_quadrature(relation: sp.Basic, domain: Domain, settings: Settings) -> Evidence:
    """The evidence at a few points. Under a time limit, more points and more digits follow."""
    if not relation.is_Relational:
        return _undecided("quadrature takes one relation at a time")
    trials, digits, doubt = spread(domain, POINTS * settings.effort, settings.seed), settings.digits, None
    if not trials:
        return _undecided("found no point of the domain")
    for point in trials:
        found = settings.patiently(0.05, _divergence, relation, point) if settings.seconds else None
        found = found or settings.patiently(0.25, _compare, relation, point, digits)
        if found and found.verdict is Verdict.REFUTED:
            return found
        if not (found and found.verdict.holds):
            doubt = doubt or found or _undecided("the quadrature is too slow")
    count, deep = len(trials), ""
    if settings.seconds:
        further = settings.patiently(0.2, _further, relation, domain, settings) if domain.symbols else None
        most = DEEP_DIGITS[sp.Integral if relation.has(sp.Integral, Tau) else sp.Sum]
        closer = None if doubt else settings.patiently(0.2, _compare, relation, trials[0], most)
        for later in (further, closer):
            if isinstance(later, Evidence) and later.verdict is Verdict.REFUTED:
                return later
        count += further if isinstance(further, int) else 0
        deep = f", and at one to {most}" if closer and closer.verdict.holds else ""
    where = f"{count} points" if count > 1 else "its one point"
    return doubt or Evidence("quadrature", Verdict.SUPPORTED, f"holds to {digits} digits at {where}{deep}")


def _further(relation: sp.Basic, domain: Domain, settings: Settings) -> Evidence | int:
    """A refutation at further points, or the number at which it held before time ran short."""
    deadline, held = time.monotonic() + min((settings.seconds or 0) / 8, 2), 0
    for point in _further_points(relation, domain, settings.seed + 1):
        found = settings.patiently(0.05, _compare, relation, point, settings.digits)
        if found and found.verdict is Verdict.REFUTED:
            return found
        held += bool(found and found.verdict.holds)
        if time.monotonic() > deadline:
            break
    return held


def _further_points(relation: sp.Basic, domain: Domain, seed: int) -> Iterator[Point]:
    yield from special_points([relation], domain, seed, lines=1)
    for point in points(cells_of(domain), domain, 30, seed):
        if all(abs(value) < 10**4 for value in point.values()):
            yield point


def _compare(relation: sp.Basic, point: Point, digits: int) -> Evidence:
    """A failure counts once a second precision repeats it."""
    try:
        sides = [value_at(side, point, digits) for side in relation.args]
        if truth := _satisfies(relation.rel_op, *sides, digits=digits):
            return Evidence("quadrature", Verdict.SUPPORTED, "")
        if truth is None:
            return _undecided(
                f"the sides agree to {digits} digits, which cannot show {relation.rel_op}", point
            )
        again = [value_at(side, point, digits + 15) for side in relation.args]
    except PrecisionError as error:
        return _divergence(relation, point) or _undecided(str(error), point)
    if not all(
        _close(x, y, digits + 2) or str(x) == str(y) == "nan" for x, y in zip(sides, again, strict=True)
    ):
        return _divergence(relation, point) or _undecided("two precisions give different values", point)
    left, right = (_shown(side, digits) for side in again)
    gap = _shown(again[0] - again[1], digits + 8, 4) if left == right != "undefined" else None
    return Evidence(
        "quadrature", Verdict.REFUTED, f"fails at {digits} digits", Witness.at(point, left, right, gap)
    )


def _undecided(reason: str, point: Point | None = None) -> Evidence:
    return Evidence("quadrature", Verdict.UNDECIDED, reason + (f", at {describe(point)}" if point else ""))


def _shown(value: Any, digits: int, kept: int = 12) -> str:
    mp = value.context
    return "undefined" if mp.isnan(value) else str(mp.nstr(mp.chop(value, mp.mpf(10) ** -(digits + 2)), kept))


def _close(left: Any, right: Any, digits: int) -> bool:
    return bool(left == right or abs(left - right) * 10**digits <= max(1, min(abs(left), abs(right))))


def _satisfies(relation: str, left: Any, right: Any, *, digits: int) -> bool | None:
    """None for a tie, which numbers cannot break."""
    if left.context.isnan(left) or left.context.isnan(right):
        return False
    if relation not in ("==", "!=") and not all(_close(side, side.real, digits) for side in (left, right)):
        return False
    if _close(left, right, digits):
        return relation in ("==", "<=", ">=") or None
    return relation == "!=" or (">" if left.real > right.real else "<") in relation


def _divergence(relation: sp.Basic, point: Point) -> Evidence | None:
    """A refutation, if a side holds a series or an integral that is shown to diverge."""
    if relation.has(sp.Piecewise) or {sp.oo, -sp.oo} & set(relation.args):
        return None
    for index, side in enumerate(relation.args):
        for node in side.atoms(sp.Integral, sp.Sum):
            if node.free_symbols <= set(point) and len(node.limits) == 1 and _diverges(node, point):
                values = ["undefined", "not evaluated"]
                with suppress(PrecisionError):
                    values[1] = _shown(value_at(relation.args[1 - index], point, 15), 15)
                witness = Witness.at(point, values[index], values[1 - index])
                return Evidence("quadrature", Verdict.REFUTED, f"{node} diverges, by comparison", witness)
    return None


def _diverges(node: sp.Integral | sp.Sum, point: Point) -> bool:
    """By comparison with 1/x: near some point of the range, f times the distance does not tend to zero."""
    (variable, *ends), t = node.limits[0], sp.Dummy(positive=True)
    lower, upper = (end.xreplace(point) for end in ends)
    f = node.function.xreplace({s: v for s, v in point.items() if s != variable})
    tests = [t * f.xreplace({variable: sp.sign(end) * t}) for end in (lower, upper) if end.is_infinite]
    if isinstance(node, sp.Integral):
        marks = (mark for mark in singular(f) if mark.is_polynomial(variable) and mark.has(variable))
        poles = {lower, upper, *(root for mark in marks for root in sp.roots(mark, variable))}
        for pole, side in product((pole for pole in poles if pole.is_real), (1, -1)):
            if holds((lower <= pole) & (pole <= upper), {}) and pole != (upper if side > 0 else lower):
                tests.append(f.xreplace({variable: pole + side / t}) / t)
    for test in tests:
        test = test.replace(lambda e: isinstance(e, sp.sinh | sp.cosh | sp.tanh), lambda e: e.rewrite(sp.exp))
        if powers := [p for p in test.atoms(sp.Pow) if p.exp.has(t) and p.base.is_negative]:
            if len(powers) > 1 or powers[0] not in sp.Mul.make_args(test):
                continue
            test = test.xreplace({powers[0]: (-powers[0].base) ** powers[0].exp}) / t  # its terms must vanish
        with suppress(Undecided):
            limit = one_sided_limit(test, t, sp.oo) if is_smooth(test) else sp.S.Zero
            if limit.is_infinite or ball_sign(limit):
                return True
    return False
