"""A statement at one exact point: its truth, and the simplest record of its failure."""

from collections.abc import Callable
from contextlib import suppress
from decimal import Context
from fractions import Fraction

import sympy as sp

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.balls import Ball, Point
from spiketheory.decision.outcome import Witness
from spiketheory.decision.search.points import admits
from spiketheory.errors import PrecisionError, SpikeTheoryError
from spiketheory.formulas.domain import Domain
from spiketheory.formulas.evaluate.digits import ball_text, decimal
from spiketheory.proof.algebra.generators import Undecided, Undefined
from spiketheory.proof.calculus.analysis import Analysis
from spiketheory.proof.calculus.operators import OPERATORS, outermost
from spiketheory.proof.calculus.smoothness import substituted

MOST_DIGITS = 1000
_SIMPLE = [sp.Rational(text) for text in ["1", "2", "3", "4", "-1", "-2", "-3", "1/2", "1/4", "3/2"]]


def truth_at(statement: sp.Basic, point: Point, most_digits: int, *, exactly: bool = False) -> bool | None:
    """False only when that is certain. An equation counts as true once no ball can separate its sides.

    `exactly` also looks for a difference that is too small for any ball around the sides.
    """
    try:
        if isinstance(statement, sp.And | sp.Or):
            decisive = isinstance(statement, sp.Or)
            truths = [truth_at(part, point, most_digits, exactly=exactly) for part in statement.args]
            return decisive if decisive in truths else None if None in truths else not decisive
        if (statement := with_closed_forms(statement, point)).has(*OPERATORS):
            return False if any(_is_undefined(side, point) for side in statement.args) else None
        if statement.has(sp.oo, -sp.oo) and all(side.is_infinite for side in statement.args):
            return bool(statement.func(*statement.args))
        for digits in (60, most_digits + 150):
            with balls.precision(int(3.33 * digits)):
                if (truth := balls.enclosure(statement, point)) is not None:
                    certain = truth or all(map(balls.is_certified, (statement, *point.values())))
                    return bool(truth) if certain else _clearly_false(statement, point)
                if _compares_complex(statement, point):
                    return False
                if isinstance(statement, sp.Eq) and digits >= most_digits and _agree(statement, point):
                    return not (exactly and _gap(statement, point) is not None)
        if any(_is_undefined(side, point) for side in statement.args):
            return False
        form = Analysis(point)
        if not isinstance(statement, sp.Eq):
            return _tied_or_true(form, statement, point)
        return form.is_zero(form(statement.lhs) - form(statement.rhs)) or None
    except Undefined:
        return False
    except (PrecisionError, Undecided, OverflowError):
        return None


def _tied_or_true(form: Analysis, relation: sp.Basic, point: Point) -> bool:
    """Sides that no ball and no algebra can tell apart count as equal, which is enough for ``<=``."""
    try:
        return form.truth(relation)
    except Undecided:
        with balls.precision(4 * MOST_DIGITS):
            if isinstance(relation, sp.Le | sp.Ge) and _agree(relation, point):
                return True
        raise


def _is_undefined(expr: sp.Basic, point: Point) -> bool:
    """Whether exact steps show a part to be undefined that the whole cannot do without."""
    with balls.precision(200), suppress(PrecisionError):
        if not expr.has(*OPERATORS) and balls.enclosure(expr, point).is_finite():
            return False
    if not isinstance(expr, (sp.Piecewise, *OPERATORS)) and any(
        _is_undefined(part, point) for part in expr.args
    ):
        return True
    try:
        if not expr.has(*OPERATORS):
            Analysis(point)(expr)
    except Undefined:
        return True
    except Undecided:
        pass
    return False


def counterexample(statement: sp.Basic, point: Point, domain: Domain) -> Witness:
    """Both sides of the relation that fails, at this point or at a simpler one."""
    point = _simpler(point, lambda p: admits(domain, p) and truth_at(statement, p, 0) is False)
    while not statement.is_Relational:
        failing = (part for part in statement.args if truth_at(part, point, MOST_DIGITS) is False)
        statement = next(failing, statement.args[0])
    relation = with_closed_forms(statement, point)
    if relation.has(*OPERATORS):
        return Witness.at(
            point, *("undefined" if _is_undefined(s, point) else "not evaluated" for s in relation.args)
        )
    for digits in (10, 30):
        left, right = (_shown(side, point, digits) for side in relation.args)
        if left != right:
            return Witness.at(point, left, right)
    gap = _gap(relation, point)
    with balls.precision(64):
        difference = None if gap is None else ball_text(gap, 4)
    left, right = (_shown(side, point, 10) for side in relation.args)
    return Witness.at(point, left, right, difference)


def sidewise(statement: sp.Basic, change: Callable[[sp.Expr], sp.Expr]) -> sp.Basic:
    """The statement with each side changed. SymPy is not asked whether it then holds."""
    if isinstance(statement, sp.Expr):
        return change(statement)
    parts = [sidewise(part, change) for part in statement.args]
    if parts == list(statement.args):
        return statement
    is_lazy = isinstance(statement, sp.Rel | sp.And | sp.Or)
    return statement.func(*parts, evaluate=False) if is_lazy else statement.func(*parts)


def with_closed_forms(statement: sp.Basic, point: Point) -> sp.Basic:
    """With the value at the point of each operator that a rule gives, and NaN for each that has none."""
    form, closed = Analysis(point), {}
    for node in outermost(statement):
        try:
            closed[node] = with_closed_forms(form.closed_form(node), point)
        except Undefined:
            closed[node] = sp.nan
        except (Undecided, OverflowError, RecursionError):
            continue
    return substituted(statement, closed) if closed else statement


def _clearly_false(statement: sp.Basic, point: Point) -> bool | None:
    """With an estimated radius in play, the sides must lie a thousand radii apart."""
    if not statement.is_Relational:
        return None
    gap = balls.enclosure(statement.lhs, point) - balls.enclosure(statement.rhs, point)
    return False if gap.rel_accuracy_bits() > 10 else None


def _compares_complex(statement: sp.Basic, point: Point) -> bool:
    ordered = isinstance(statement, sp.Lt | sp.Le | sp.Gt | sp.Ge)
    return ordered and any(abs(balls.enclosure(side, point).imag) > 0 for side in statement.args)


def _agree(equation: sp.Eq, point: Point) -> bool:
    left, right = (balls.enclosure(side, point) for side in equation.args)
    scale = abs(left).abs_upper() if not left.contains(0) else 1
    return bool(abs(left - right) * 10**50 < scale)


def _gap(relation: sp.Basic, point: Point) -> Ball | None:
    """The left side less the right, if that is certainly not zero. Exact algebra cancels what they share."""
    gap, form = relation.lhs - relation.rhs, Analysis(point)
    with suppress(Undecided, Undefined, OverflowError):
        gap = (form(relation.lhs) - form(relation.rhs)).expr()
    with balls.precision(4 * MOST_DIGITS + 200), suppress(PrecisionError):
        if balls.is_certified(gap) and abs(value := balls.enclosure(gap, point)) > 0:
            return value
    return None


def _simpler(point: Point, fails: Callable[[Point], bool]) -> Point:
    """Rounds each coordinate in turn as far as the failure survives."""
    for symbol in [*sorted(point, key=str)] * 2:
        simpler = (value for value in _roundings(point[symbol]) if _length(value) < _length(point[symbol]))
        trials = ({**point, symbol: value} for value in sorted(simpler, key=_length))
        point = next(filter(fails, trials), point)
    return point


def _roundings(value: sp.Expr) -> list[sp.Expr]:
    """Small numbers, close fractions, and a close fraction plus the first digit of what is left."""
    with balls.precision(1000):
        mantissa, exponent = balls.constant(value).real.mid().man_exp()
    exact = int(mantissa) * Fraction(2) ** max(min(int(exponent), 4000), -4000)
    near = [exact.limit_denominator(10**n) for n in (0, 1, 2, 3, 5, 8, 12, 20, 30, 50)]
    for anchor in (Fraction(0), near[1]):
        near += [anchor + Fraction(Context(prec=1).divide(*(exact - anchor).as_integer_ratio()))]
    return list(dict.fromkeys([*_SIMPLE, *map(sp.Rational, near)]))


def _length(value: sp.Expr) -> int:
    return len(str(value)) + len(str(value).replace("0", ""))


def _shown(side: sp.Expr, point: Point, digits: int) -> str:
    for bits in (256, 4 * MOST_DIGITS + 200):
        with balls.precision(bits):
            if text := ball_text(balls.enclosure(side, point), digits):
                return text
    try:
        form = Analysis(point)
        return "0" if form.is_zero(value := form(side)) else decimal(value.expr(), {}, digits)
    except Undefined:
        return "undefined"
    except (Undecided, SpikeTheoryError):
        with balls.precision(256):
            value = balls.enclosure(side, point)
            return "undefined" if _is_undefined(side, point) else str(value.str(digits))
