"""An expression with sums, products and integrals as a ball, at one point."""

from functools import lru_cache

import sympy as sp
from flint import acb, arb

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.balls import Ball, Point
from spiketheory.decision.bounds.ball_integrals import Bounded, enclosed_integral
from spiketheory.decision.bounds.ball_series import enclosed_sum
from spiketheory.errors import PrecisionError
from spiketheory.proof.algebra.generators import Undecided, Undefined
from spiketheory.proof.calculus.operators import ACCUMULATIONS, OPERATORS, Slope, outermost, unpacked
from spiketheory.proof.calculus.smoothness import by_chain_rule, real_where, substituted

GUARD_BITS = 120


def enclosed(expr: sp.Expr, point: Point, bits: int) -> tuple[Ball, float]:
    """A proved ball around the value, and the digits to which its worst sum or integral is known.

    It raises `PrecisionError` where it has no bound, and `Undefined` if a term of a sum is.
    """
    nodes = {node: sp.Dummy() for node in outermost(expr)}
    parts = [_enclosed(at_point(node, point), bits) for node in nodes]
    with balls.precision(bits + GUARD_BITS):
        run = balls.program(substituted(expr, nodes), [*point, *nodes.values()])
        value = run(*map(balls.constant, point.values()), *(part.ball for part in parts))
        return value, min(map(_digits, parts), default=bits * 0.3)


def at_point(node: sp.Expr, point: Point) -> sp.Expr:
    """An operator with numbers for its free symbols."""
    return node.xreplace({symbol: value for symbol, value in point.items() if symbol in node.free_symbols})


@lru_cache(maxsize=256)
def _enclosed(node: sp.Expr, bits: int) -> Bounded:
    if not isinstance(node, ACCUMULATIONS):
        raise PrecisionError("no rule gives a derivative or a limit in it")
    body, variable, lower, upper = unpacked(node)
    try:
        body = body.replace(lambda e: isinstance(e, Slope) and not e.body.has(*OPERATORS), _where_smooth)
        if body.has(*OPERATORS, sp.Lambda) or sp.Tuple(lower, upper).has(*OPERATORS):
            raise PrecisionError("there is no error bound for one sum or integral inside another")
        with balls.precision(bits + GUARD_BITS):
            if isinstance(node, sp.Integral):
                ball, mass = enclosed_integral(body, variable, lower, upper, bits)
            elif isinstance(node, sp.Sum):
                ball, mass = enclosed_sum(body, variable, lower, upper, bits)
            else:
                ball = _product(body, variable, lower, upper, bits)
                mass = abs(ball)
            is_real = isinstance(ball, acb) and ball.imag.contains(0) and real_where(body) == sp.true
            return Bounded(ball.real if is_real and not node.has(sp.I) else ball, mass)
    except (Undecided, TypeError, ValueError, RecursionError):  # SymPy, asked to compare what has no value
        raise PrecisionError("no error bound was found") from None


def _product(factor: sp.Expr, k: sp.Symbol, lower: sp.Expr, upper: sp.Expr, bits: int) -> Ball:
    try:
        return enclosed_sum(sp.log(factor, evaluate=False), k, lower, upper, bits).ball.exp()
    except Undefined:  # a factor that is zero has no logarithm
        raise Undecided from None


def _where_smooth(node: Slope) -> sp.Expr:
    return sp.Piecewise(by_chain_rule(node), evaluate=False)


def _digits(part: Bounded) -> float:
    if (radius := acb(part.ball).rad()).is_zero():
        return float("inf")
    return float((part.mass.mid() / radius).log() / arb(10).log()) if part.mass.mid() > 0 else 0
