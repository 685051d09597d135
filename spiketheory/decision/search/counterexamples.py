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

MOST_DIGITS = 1000
_SIMPLE = [sp.Rational(text) for text in ["1", "2", "3", "4", "-1", "-2", "-3", "1/2", "1/4", "3/2"]]


def truth_at(statement: sp.Basic, point: Point, most_digits: int, *, exactly: bool = False) -> bool | None:
    """False only when that is certain. An equation counts as true once no ball can separate its sides.

    `exactly` also looks for a difference that is too small for any ball around the sides.
    """
    try:
        statement = _closed(statement, point)
        for digits in (60, most_digits + 150):
            with balls.precision(int(3.33 * digits)):
                if (truth := balls.enclosure(statement, point)) is not None:
                    certain = truth or all(map(balls.is_certified, (statement, *point.values())))
                    return bool(truth) if certain else _clearly_false(statement, point)
                if _compares_complex(statement, point):
                    return False
                if isinstance(statement, sp.Eq) and digits >= most_digits and _agree(statement, point):
                    return not (exactly and _gap(statement, point) is not None)
        form = Analysis(point)
        if not isinstance(statement, sp.Eq):
            return form.truth(statement)
        return form.is_zero(form(statement.lhs) - form(statement.rhs)) or None
    except Undefined:
        return False
    except (PrecisionError, Undecided, OverflowError):
        return None


def counterexample(statement: sp.Basic, point: Point, domain: Domain) -> Witness:
    """Both sides of the relation that fails, at this point or at a simpler one."""
    point = _simpler(point, lambda p: admits(domain, p) and truth_at(statement, p, 0) is False)
    while not statement.is_Relational:
        failing = (part for part in statement.args if truth_at(part, point, MOST_DIGITS) is False)
        statement = next(failing, statement.args[0])
    relation = _closed(statement, point)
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
    return statement.func(*parts, evaluate=False) if statement.is_Relational else statement.func(*parts)


def _closed(statement: sp.Basic, point: Point) -> sp.Basic:
    """With closed forms for its series and integrals at the point, and NaN for those that diverge."""
    if not statement.has(sp.Integral, sp.Sum):
        return statement
    form = Analysis(point)

    def close(node: sp.Basic) -> sp.Basic:
        if isinstance(node, sp.Integral | sp.Sum):
            try:
                return form.closed_form(node)
            except Undefined:
                return sp.nan
        return node.func(*map(close, node.args)) if node.has(sp.Integral, sp.Sum) else node

    return sidewise(statement, close)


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
            return str(balls.enclosure(side, point).str(digits))
