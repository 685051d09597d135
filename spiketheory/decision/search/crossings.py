"""Where something that must not vanish does so at no number that can be written down, it
still changes sign.
"""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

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


def crossing(statement: sp.Basic, domain: Domain, seed: int) -> Evidence | None:
    """A refutation by the intermediate value theorem: of ``!=``, or at a zero of a denominator."""
    if not statement.is_Relational:
        parts = statement.args if isinstance(statement, sp.And) else ()
        return next(filter(None, (crossing(part, domain, seed) for part in parts)), None)
    for mark, sides in _must_not_vanish(statement):
        if mark.has(*OPERATORS, sp.Lambda):
            continue
        for base in spread(domain, 3 if domain.symbols[1:] else 1, seed):
            for symbol in (s for s in domain.symbols if s.is_real and not s.is_integer and mark.has(s)):
                with suppress(PrecisionError), balls.precision(BITS):
                    for zero in _zeros(mark, domain, base, symbol):
                        at = {s: zero if s == symbol else balls.constant(value) for s, value in base.items()}
                        values = [_value(side, at) for side in statement.args]
                        shown = [ball_text(value, 10) or "0" for value in values] if sides is None else sides
                        witness = Witness.at({**base, symbol: f"{ball_text(zero, 15)}..."}, *shown)
                        what = "the difference of the sides" if sides is None else f"the denominator {mark}"
                        return Evidence(
                            "ball", Verdict.REFUTED, f"{what} is continuous and changes sign", witness
                        )
    return None


def _must_not_vanish(relation: sp.Basic) -> Iterator[tuple[sp.Expr, tuple[str, str] | None]]:
    """Each with the two values to show at its zero, unless those are the sides' own."""
    if isinstance(relation, sp.Ne):
        yield relation.lhs - relation.rhs, None
    for index, side in enumerate(relation.args):
        shown = ("undefined", "not evaluated")[:: -1 if index else 1]
        for need in side.args[1:] if isinstance(side, Provided) else ():
            if need.is_Pow and need.exp.is_negative and not need.base.is_polynomial():
                yield need.base, (shown[0], shown[1])


def _zeros(mark: sp.Expr, domain: Domain, base: Point, symbol: sp.Symbol) -> Iterator[arb]:
    """Tiny intervals of the domain on which the mark is real and continuous, and has both signs."""
    fixed = {other: balls.constant(value) for other, value in base.items()}
    others = {other: value for other, value in base.items() if other != symbol}
    for near in turning_points(mark.xreplace(others), symbol):
        ends = [balls.constant(sp.Rational(near * (1 + side * WIDTH))) for side in (-1, 1)]
        below, above, around = ({**fixed, symbol: x} for x in (*ends, ends[0].union(ends[1])))
        conditions = (*domain, real_where(mark), analytic_where(mark, symbol))
        if (
            _value(mark, below).real * _value(mark, above).real < 0
            and _value(mark, around).is_finite()
            and all(_value(condition, around) is True for condition in conditions)
        ):
            yield around[symbol]


def _value(expr: sp.Basic, at: dict[sp.Symbol, arb]) -> balls.Ball:
    return balls.program(expr, list(at))(*at.values())
