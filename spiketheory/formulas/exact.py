"""Exact values: substitution that decides every condition, ties included."""

import sympy as sp

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.balls import Point
from spiketheory.errors import PrecisionError
from spiketheory.proof.algebra.generators import Undecided, Undefined
from spiketheory.proof.algebra.normal_form import NormalForm
from spiketheory.proof.algebra.signs import ball_sign


def exact_value(expr: sp.Basic, point: Point) -> sp.Basic:
    """`expr` at a point. A piece whose condition still holds a symbol is kept."""
    if expr in point:
        return point[expr]
    if expr.is_Atom or isinstance(expr, sp.Integral | sp.Sum | sp.Lambda):
        return expr.xreplace({symbol: point[symbol] for symbol in expr.free_symbols if symbol in point})
    if isinstance(expr, sp.Piecewise):
        pieces = []
        for value, condition in expr.args:
            if not all(symbol in point and point[symbol].is_number for symbol in condition.free_symbols):
                pieces.append((exact_value(value, point), condition.xreplace(point)))
            elif holds(condition, point):
                return sp.Piecewise(*pieces, (exact_value(value, point), True))
        return sp.Piecewise(*pieces) if pieces else sp.nan
    value = expr.func(*(exact_value(argument, point) for argument in expr.args))
    return _solved_trisection(value) if isinstance(value, sp.cos) else value


def holds(condition: sp.Basic, point: Point) -> bool:
    """Whether a condition holds at a point. One that is undefined there does not."""
    for bits in (64, 512):
        with balls.precision(bits):
            truth: bool | None = balls.enclosure(condition, point)
        if truth is not None:
            return truth
    if isinstance(condition, sp.And | sp.Or):
        return (all if isinstance(condition, sp.And) else any)(holds(c, point) for c in condition.args)
    if isinstance(condition, sp.Not):
        return not holds(condition.args[0], point)
    sides = [exact_value(side, point) for side in condition.args]
    if any(side.has(sp.zoo, sp.nan) for side in sides):
        return False
    try:
        return NormalForm({}).truth(condition.func(*sides, evaluate=False))
    except Undefined:
        return False
    except Undecided:
        raise PrecisionError(f"cannot decide whether {condition} at {describe(point)}") from None


def is_zero(number: sp.Expr) -> bool:
    """Whether a constant is proved to be zero."""
    try:
        return NormalForm({})(number).is_zero()
    except (Undecided, Undefined):
        return False


def simplest(number: sp.Expr) -> sp.Expr:
    """The shortest of a few equal ways to write a constant."""
    if number.is_Atom or number.free_symbols:
        return number
    try:
        value = NormalForm({})(number)
    except (Undecided, Undefined):
        return number
    if value.is_zero():
        return sp.S.Zero
    if any(g.relation is not None and g.expr.has(sp.Function) for g in value.tower.used(value.den)):
        return number  # conjugates cannot clear a cubic's root from a denominator
    normal = value.tower.rationalised(value).expr()
    return min((number, normal, sp.factor_terms(normal)), key=sp.count_ops)


def describe(point: Point) -> str:
    """A point as text, such as ``ratio = 1/2, snr = 3``."""
    return ", ".join(f"{symbol} = {point[symbol]}" for symbol in sorted(point, key=str))


def _solved_trisection(cosine: sp.cos) -> sp.Expr:
    """cos(acos(x)/3) in square roots, when its cubic has a rational root."""
    angle = 3 * cosine.args[0]
    if not (isinstance(angle, sp.acos) and (angle.args[0] ** 2).is_Rational):
        return cosine
    x, y = angle.args[0], sp.Dummy()
    factors = sp.factor_list(y * (4 * y - 3) ** 2 - x**2)[1]  # y is the cosine squared
    if len(factors) == 1:
        return cosine
    squares = [root for factor, _ in factors for root in sp.roots(factor, y)]
    matches = [square for square in squares if ball_sign(cosine**2 - square) is None]
    return (
        ball_sign(cosine) * sp.sqrtdenest(sp.sqrt(matches[0]))
        if len(matches) == 1 and ball_sign(cosine)
        else cosine
    )
