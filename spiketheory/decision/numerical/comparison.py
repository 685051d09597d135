"""A statement with sums or integrals at one point.

It fails only by a proved bound, or by two unrelated methods.
"""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import sympy as sp

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.balls import Ball, Point
from spiketheory.decision.bounds.enclosures import GUARD_BITS, at_point, enclosed
from spiketheory.decision.numerical import cubature
from spiketheory.decision.numerical.divergence import diverges, may_hide_a_pole
from spiketheory.decision.numerical.quadrature_values import Tau, value_at
from spiketheory.decision.outcome import Evidence, Verdict, Witness
from spiketheory.decision.search.counterexamples import truth_at, with_closed_forms
from spiketheory.errors import PrecisionError
from spiketheory.formulas.exact import describe
from spiketheory.proof.algebra.generators import Undefined
from spiketheory.proof.calculus.operators import ACCUMULATIONS, Limit, certainly_evaluated, outermost

FEWEST_DIGITS = 12
"""Sides that are known to fewer digits are not said to agree."""

NESTED_DIGITS = 8
MARGIN = 10**4
"""How many times the gap between the sides must exceed that between two methods."""


def by_any_method(
    statement: sp.Basic, point: Point, digits: int, *, closed_forms: bool = True
) -> tuple[Evidence, int]:
    """The evidence at a point, from the most rigorous method that applies, and the digits
    to which it holds.
    """
    if not statement.is_Relational:
        parts = [by_any_method(part, point, digits, closed_forms=closed_forms) for part in statement.args]
        pick = max if isinstance(statement, sp.And) else min
        return pick(parts, key=lambda part: list(Verdict).index(part[0].verdict))
    relation = with_closed_forms(statement, point) if closed_forms else statement
    if any(side.has(sp.nan) and not side.has(sp.Piecewise) for side in relation.args):
        return _undefined("a side is undefined", point), 0
    if found := _by_bounds(relation, point, digits):
        return found
    if divergent := _divergence(relation, point):
        return divergent, 0
    if any(isinstance(n, sp.Integral) and may_hide_a_pole(at_point(n, point)) for n in outermost(relation)):
        return _undecided("an integrand may have a pole inside its range", point), 0
    if cubature.depth(relation) > 1:
        return _by_cubature(relation, point), NESTED_DIGITS
    return _by_quadrature(relation, point, min(digits, 20)), min(digits, 20)


def by_definition(relation: sp.Basic, point: Point, digits: int) -> Evidence:
    """The evidence of mpmath's quadrature, which uses no closed form. A failure must be confirmed."""
    with suppress(PrecisionError):
        sides = [value_at(side, point, digits) for side in relation.args]
        if _satisfies(relation.rel_op, *sides, tolerance=_tolerance(relation, point, digits, sides)):
            return _supported()
    if not relation.has(Tau) and (found := _by_bounds(relation, point, digits + 10)):
        return replace(
            found[0],
            kind="quadrature",
            verdict=max(found[0].verdict, Verdict.SUPPORTED, key=list(Verdict).index),
        )
    return _divergence(relation, point) or _by_quadrature(relation, point, digits)


def _by_bounds(relation: sp.Basic, point: Point, digits: int) -> tuple[Evidence, int] | None:
    bits = int(3.33 * digits) + 10
    try:
        (left, known), (right, also) = (enclosed(side, point, bits) for side in relation.args)
    except Undefined:
        return None if relation.has(sp.Piecewise) else (_undefined("a term of a sum is undefined", point), 0)
    except PrecisionError:
        return None
    known = min(known, also, digits)
    with balls.precision(bits + GUARD_BITS):
        truth, gap = balls.compare(relation.rel_op, left, right), left - right
        if relation.rel_op not in ("==", "!=") and any(abs(side.imag) > 0 for side in (left, right)):
            truth = False
        if truth is False:
            shown = [_ball_text(side) for side in (left, right)]
            witness = Witness.at(
                point, shown[0], shown[1], _ball_text(gap, 4) if shown[0] == shown[1] else None
            )
            return Evidence(
                "ball", Verdict.REFUTED, "it fails, with every error and tail bounded", witness
            ), 0
        if truth:
            is_sure = relation.rel_op in ("==", "!=") or all(side.imag.is_zero() for side in (left, right))
            return Evidence("ball", Verdict.PROVED if is_sure else Verdict.SUPPORTED, ""), digits
        size = abs(left).max(abs(right))
        if not size.contains(0):
            known = min(known, -float((gap.rad() / size).log()) / 2.31 if gap.rad() > 0 else digits)
    if not (gap.is_finite() and known >= min(FEWEST_DIGITS, digits)):
        return None
    if relation.rel_op in ("==", "<=", ">="):
        return Evidence("ball", Verdict.SUPPORTED, ""), int(known)
    return _tie(relation, point, int(known)), 0


def _by_quadrature(relation: sp.Basic, point: Point, digits: int) -> Evidence:
    """By mpmath. A series has no second method here, so only a finite one refutes."""
    try:
        sides = [value_at(side, point, digits) for side in relation.args]
        tolerance = _tolerance(relation, point, digits, sides)
        if (truth := _satisfies(relation.rel_op, *sides, tolerance=tolerance)) is not False:
            return _supported() if truth else _tie(relation, point, digits)
        if any(n.has(sp.oo, -sp.oo) and not n.has(Tau) for n in relation.atoms(sp.Sum, sp.Product)):
            return _undecided(
                "the first terms of a series disagree, but no bound on its tail was found", point
            )
        if relation.has(Limit):
            return _undecided("the values near a limit disagree with it, but no rule finds the limit", point)
        again = [value_at(side, point, digits + 5, rule="second") for side in relation.args]
    except PrecisionError as error:
        return _undecided(str(error), point)
    if any(side != side for side in (*sides, *again)):  # rounding may have made a zero
        if truth_at(relation, point, 0) is False:
            return _undefined("a side is undefined", point)
        return _undecided("quadrature met a value that is not finite", point)
    if any(
        MARGIN * max(abs(a - b), tolerance) > abs(sides[0] - sides[1])
        for a, b in zip(sides, again, strict=True)
    ):
        return _undecided("two methods of quadrature do not tell the sides apart", point)
    left, right = (_shown(side) for side in sides)
    gap = _shown(sides[0] - sides[1], 4) if left == right else None
    return Evidence(
        "quadrature",
        Verdict.REFUTED,
        "it fails by two methods that agree",
        Witness.at(point, left, right, gap),
    )


def _by_cubature(relation: sp.Basic, point: Point) -> Evidence:
    try:
        (left, one), (right, other) = (
            cubature.by_two_rules(at_point(side, point))
            if side.has(sp.Integral)
            else (complex(value_at(side, point, 17)), 0.0)
            for side in relation.args
        )
    except PrecisionError as error:
        return _undecided(str(error), point)
    size, gap = max(abs(left), abs(right)), abs(left - right)
    if 0 in relation.args:  # what is left of a cancellation is measured against what cancelled
        absolute = at_point(relation.lhs + relation.rhs, point).replace(
            sp.Integral, lambda f, *limits: sp.Integral(sp.Abs(f, evaluate=False), *limits)
        )
        with suppress(PrecisionError):
            size = max(size, abs(cubature.by_two_rules(absolute)[0]))
    spread = one + other + 1e-14 * size
    if gap > MARGIN * spread and (0 in relation.args or (left and right)):
        if _satisfies(relation.rel_op, left, right, tolerance=spread):
            return _supported()
        witness = Witness.at(
            point, *(f"{side.real if not side.imag else side:.10g}" for side in (left, right))
        )
        return Evidence("quadrature", Verdict.REFUTED, "it fails by two rules that agree", witness)
    if max(gap, spread) > 10.0**-NESTED_DIGITS * size or not size:
        return _undecided("two rules for the nested integrals do not agree closely enough", point)
    return _supported() if relation.rel_op in ("==", "<=", ">=") else _tie(relation, point, NESTED_DIGITS)


def _tolerance(relation: sp.Basic, point: Point, digits: int, sides: list[Any]) -> Any:
    """Relative to the sides or, if they cancel to nothing, to the integrals of the
    absolute values in them.
    """
    mp = sides[0].context
    size = max(map(abs, sides)) if all(map(mp.isfinite, sides)) else mp.zero
    if size < 1 and abs(sides[0] - sides[1]) * 10**digits > size:
        size = max(size, *(abs(value_at(side, point, 15, rule="sizes")) for side in relation.args))
    return size / 10**digits


def _satisfies(relation: str, left: Any, right: Any, *, tolerance: Any) -> bool | None:
    """None for a tie, which numbers cannot break."""
    if left != left or right != right:
        return False
    if relation not in ("==", "!=") and max(abs(left.imag), abs(right.imag)) > tolerance:
        return False
    if left == right or abs(left - right) <= tolerance:
        return relation in ("==", "<=", ">=") or None
    return relation == "!=" or (">" if left.real > right.real else "<") in relation


def _divergence(relation: sp.Basic, point: Point) -> Evidence | None:
    """A refutation, if a side needs a series or an integral that is shown to diverge."""
    for index, side in enumerate(relation.args):
        for node in certainly_evaluated(side):
            if isinstance(node, ACCUMULATIONS) and not node.has(Tau) and diverges(at_point(node, point)):
                if any(other.is_infinite for other in relation.args):
                    return _undecided(
                        "a series or an integral that diverges has no value, not even an infinite one"
                    )
                values = ["undefined", "not evaluated"]
                with suppress(PrecisionError, Undefined):
                    values[1] = _ball_text(enclosed(relation.args[1 - index], point, 50)[0])
                witness = Witness.at(point, values[index], values[1 - index])
                return Evidence("exact", Verdict.REFUTED, f"{node} diverges, by comparison", witness)
    return None


def _supported() -> Evidence:
    return Evidence("quadrature", Verdict.SUPPORTED, "")


def _undefined(why: str, point: Point) -> Evidence:
    return Evidence("exact", Verdict.REFUTED, why, Witness.at(point, "undefined", "not evaluated"))


def _tie(relation: sp.Basic, point: Point, digits: int) -> Evidence:
    return _undecided(f"the sides agree to {digits} digits, which cannot show {relation.rel_op}", point)


def _undecided(reason: str, point: Point | None = None) -> Evidence:
    return Evidence("quadrature", Verdict.UNDECIDED, reason + (f", at {describe(point)}" if point else ""))


def _ball_text(value: Ball, digits: int = 12) -> str:
    """Only digits that are right, or else the whole ball."""
    value = value.real if value.imag.contains(0) else value
    return str(value.str(digits, radius=value.rel_accuracy_bits() < 10))


def _shown(value: Any, kept: int = 12) -> str:
    return str(value.context.nstr(value, kept))
