"""Claims that fail at one number that cannot be written down, such as the root of exp(x) = 3x."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import product

import sympy as sp
from flint import arb

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.balls import Point
from spiketheory.arithmetic.partial_values import Provided
from spiketheory.decision.outcome import Evidence, Verdict, Witness
from spiketheory.decision.search.landmarks import BITS, turning_points
from spiketheory.decision.search.points import spread
from spiketheory.errors import PrecisionError
from spiketheory.formulas.domain import Domain
from spiketheory.formulas.evaluate.digits import ball_text
from spiketheory.proof.calculus.operators import OPERATORS
from spiketheory.proof.calculus.smoothness import analytic_where, real_where

WIDTH = Fraction(1, 10**25)
_STRICT = (sp.Ne, sp.Lt, sp.Gt)


def crossing(statement: sp.Basic, domain: Domain, seed: int) -> Evidence | None:
    """A refutation by the intermediate value theorem, of a strict relation or at a zero of a denominator.

    If the sides seem to touch without crossing, the evidence is undecided.
    """
    if not statement.is_Relational:
        parts = statement.args if isinstance(statement, sp.And) else ()
        return next(filter(None, (crossing(part, domain, seed) for part in parts)), None)
    with suppress(PrecisionError), balls.precision(BITS):
        for mark, what, sides in _must_not_vanish(statement):
            for base, at, symbol, ends in _candidates(mark, domain, seed):
                if ends[0] * ends[1] < 0:
                    values = [ball_text(_value(side, at), 10) or "0" for side in statement.args]
                    witness = Witness.at(
                        {**base, symbol: f"{ball_text(at[symbol], 15)}..."}, *(sides or values)
                    )
                    return Evidence(
                        "ball", Verdict.REFUTED, f"{what} is continuous and changes sign", witness
                    )
        margin = statement.lhs - statement.rhs if isinstance(statement, _STRICT) else sp.S.One
        for _, at, symbol, _ in _candidates(margin, domain, seed):
            least, beside = (abs(_value(margin, {**at, symbol: at[symbol].mid() + h})) for h in (0, 1e-3))
            if least < beside * 1e-40:
                where = f"{symbol} = {ball_text(at[symbol], 15)}..."
                return Evidence("ball", Verdict.UNDECIDED, f"the sides seem to touch at {where}")
    return None


def _must_not_vanish(relation: sp.Basic) -> Iterator[tuple[sp.Expr, str, tuple[str, ...] | None]]:
    """Each with what it is, and the two values to show at its zero, unless those are the sides' own."""
    if isinstance(relation, sp.Ne):
        yield relation.lhs - relation.rhs, "the difference of the sides", None
    if isinstance(relation, _STRICT) and 0 in relation.args:
        for factor in _factors(relation.lhs if relation.rhs == 0 else relation.rhs):
            yield factor, f"the factor {factor}", ("0", "0")
    for index, side in enumerate(relation.args):
        shown = ("undefined", "not evaluated")[:: -1 if index else 1]
        for need in side.args[1:] if isinstance(side, Provided) else ():
            if need.is_Pow and need.exp.is_negative and not need.base.is_polynomial():
                yield from ((factor, f"the denominator {factor}", shown) for factor in _factors(need.base))


def _factors(expr: sp.Expr) -> list[sp.Expr]:
    """Parts at whose zeros it is zero, or else undefined."""
    if isinstance(expr, sp.Abs | Provided) or (expr.is_Pow and expr.exp.is_positive):
        return _factors(expr.args[0])
    return [factor for part in expr.args for factor in _factors(part)] if expr.is_Mul else [expr]


def _candidates(
    mark: sp.Expr, domain: Domain, seed: int
) -> Iterator[tuple[Point, dict[sp.Symbol, arb], sp.Symbol, list[arb]]]:
    """Tiny intervals of the domain in one symbol, on which the mark is real, continuous and nearest to zero.

    Each comes as a point, that point with the interval in it, the symbol, and the mark's values at both ends.
    """
    moving = [s for s in domain.symbols if s.is_real and not s.is_integer and mark.has(s)]
    if mark.has(*OPERATORS, sp.Lambda) or not moving:
        return
    for base, symbol in product(spread(domain, 3 if domain.symbols[1:] else 1, seed), moving):
        fixed = {other: balls.constant(value) for other, value in base.items()}
        others = {other: value for other, value in base.items() if other != symbol}
        conditions = (*domain, real_where(mark), analytic_where(mark, symbol))
        with suppress(PrecisionError):
            for near in turning_points(mark.xreplace(others), symbol):
                ends = [
                    balls.constant(sp.Rational(near + side * WIDTH * (abs(near) + WIDTH))) for side in (-1, 1)
                ]
                below, above, around = ({**fixed, symbol: x} for x in (*ends, ends[0].union(ends[1])))
                if _value(mark, around).is_finite() and all(_value(c, around) is True for c in conditions):
                    yield base, around, symbol, [_value(mark, below).real, _value(mark, above).real]


def _value(expr: sp.Basic, at: dict[sp.Symbol, arb]) -> balls.Ball:
    return balls.program(expr, list(at))(*at.values())
