"""Cuts a support at every kink, jump, zero and pole, leaving the density analytic and positive between."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import sympy as sp
from flint import arb

from spiketheory.arithmetic import balls
from spiketheory.errors import InputError
from spiketheory.noise.certified.budget import Budget, refusal
from spiketheory.noise.certified.real_zeros import Point, keeps_sign, point, zeros
from spiketheory.noise.expressions.exponential_form import form_near
from spiketheory.noise.expressions.scaled_functions import Scaled, kve
from spiketheory.noise.expressions.structure import coefficients, size, slowest_root, varies, waves, x

SLOWEST_ROOT = 200


@dataclass(frozen=True, eq=False)
class Piece:
    """An interval, with the density there and any functions to be averaged. None has a kink inside."""

    low: Point
    high: Point
    exprs: tuple[sp.Expr, ...]
    is_proved: bool = True
    """Whether it is proved that no cut was missed far out in a tail."""


class EndlessZeros(Exception):
    """Zeros or kinks may go on for ever in a tail."""


def depth(exprs: tuple[sp.Expr, ...]) -> int:
    """Nothing is taken to happen beyond 2**depth, or within 2**-depth of a cut."""
    if (root := slowest_root(exprs)) > SLOWEST_ROOT:
        raise refusal(f"a power of x below 1/{SLOWEST_ROOT} spreads the density over too many scales")
    return 64 + 4 * size(sp.Tuple(*exprs, sympify=False)) + 32 * root


def cut(exprs: tuple[sp.Expr, ...], support: tuple[sp.Expr, sp.Expr], bits: int) -> list[Piece]:
    """The pieces on which the density, the first of `exprs`, is not zero. It must be real and nonnegative.

    `bits` is their `depth`.
    """
    budget = Budget()

    def has_no_zero(factor: sp.Expr, piece: Piece) -> bool:
        if is_sum_of_one_sign(factor, piece):
            return True
        try:
            (low, first), (high, second) = (_last_zero(factor, piece, side, bits) for side in (-1, 1))
        except EndlessZeros:
            return False
        return first and second and not zeros(factor, low, high, bits, budget)

    def is_sum_of_one_sign(total: sp.Expr, piece: Piece) -> bool:
        """Whether it is a mixture whose terms all keep one sign. Their factors are far easier to search."""
        if not total.is_Add or sum(not coefficients(term) for term in total.args) < 2:
            return False
        place = inside(piece)
        values = [form_near(term, place)(0, place)[0] for term in total.args]
        agree = all(value > 0 for value in values) or all(value < 0 for value in values)
        return agree and all(has_no_zero(f, piece) for term in total.args for f in _vanishing_factors(term))

    def divided(piece: Piece, done: frozenset[sp.Basic]) -> Iterator[Piece]:
        task = next((task for task in _tasks(piece.exprs) if task not in done), None)
        if task is None:
            yield piece
        elif isinstance(task, _SWITCHES):
            branch = {task: _branch(task, inside(piece))}
            yield from divided(replace(piece, exprs=tuple(e.xreplace(branch) for e in piece.exprs)), done)
        elif is_sum_of_one_sign(task, piece):
            yield from divided(piece, done | {task})
        else:
            _real_mantissa(task, inside(piece))
            (low, first), (high, second) = (_last_zero(task, piece, side, bits) for side in (-1, 1))
            for a, b in pairwise([piece.low, *zeros(task, low, high, bits, budget), piece.high]):
                yield from divided(
                    Piece(a, b, piece.exprs, piece.is_proved and first and second), done | {task}
                )

    with balls.precision(4 * bits):
        whole = Piece(point(support[0]), point(support[1]), exprs)
        pieces = [piece for piece in divided(whole, frozenset()) if piece.exprs[0] != 0]
        for piece in pieces:
            _check_sign(piece)
    if not pieces:
        raise InputError("the density is zero everywhere")
    return pieces


def inside(piece: Piece) -> Any:
    """An exact ball in the interior of a piece."""
    low, high = piece.low(), piece.high()
    if low.is_finite() and high.is_finite():
        return ((low + high) / 2).mid()
    if low.is_finite() or high.is_finite():
        return (low + 1 + abs(low) if low.is_finite() else high - 1 - abs(high)).mid()
    return arb(0)


_SWITCHES = (sp.Abs, sp.sign, sp.Piecewise)


def _tasks(exprs: tuple[sp.Expr, ...]) -> Iterator[sp.Basic]:
    """Innermost first: the expressions whose zeros are cuts, and the switches that those cuts decide."""
    for expr in exprs:
        yield from _inner_tasks(expr)
    yield from _vanishing_factors(exprs[0])


def _inner_tasks(expr: sp.Basic) -> Iterator[sp.Basic]:
    if coefficients(expr):
        return
    children, watched = expr.args, expr.args[:0]
    if isinstance(expr, sp.Piecewise):
        relations = {relation for _, condition in expr.args for relation in condition.atoms(sp.Rel)}
        children = watched = tuple(sp.ordered(relation.lhs - relation.rhs for relation in relations))
    elif isinstance(expr, sp.Abs | sp.sign | sp.log) or (expr.is_Pow and not _is_natural(expr.exp)):
        watched = expr.args[:1]
    elif isinstance(expr, kve):
        watched = expr.args[1:]
    for child in children:
        yield from _inner_tasks(child)
    for argument in watched:
        yield from _vanishing_factors(argument)
    if isinstance(expr, _SWITCHES):
        yield expr


def _is_natural(number: sp.Expr) -> bool:
    return bool(number.is_Integer and number.p > 0)


def _vanishing_factors(expr: sp.Expr) -> Iterator[sp.Expr]:
    if expr.is_Mul or expr.is_Pow:
        for factor in expr.args:
            yield from _vanishing_factors(factor)
    elif isinstance(expr, sp.log | sp.erf | sp.tanh | sp.atan | sp.asinh):
        yield from _vanishing_factors(expr.args[0] - int(isinstance(expr, sp.log)))
    elif varies(expr) and not _is_plainly_positive(expr):
        yield expr


def _is_plainly_positive(expr: sp.Expr) -> bool:
    if not varies(expr):
        return bool(balls.constant(expr).real > 0)
    if expr.is_Add:
        return any(map(_is_plainly_positive, expr.args)) and all(map(_is_plainly_nonnegative, expr.args))
    if expr.is_Mul or expr.is_Pow:
        return all(map(_is_plainly_positive, expr.args[:1] if expr.is_Pow else expr.args))
    return isinstance(expr, sp.exp | sp.erfc | Scaled)


def _is_plainly_nonnegative(expr: sp.Expr) -> bool:
    factors = sp.Mul.make_args(expr)
    return all((factor.is_Pow and factor.exp.is_even) or _is_plainly_positive(factor) for factor in factors)


def _branch(switch: sp.Expr, place: Any) -> sp.Expr:
    """What a switch equals around a place."""
    if isinstance(switch, sp.Piecewise):
        return next((value for value, holds in switch.args if balls.program(holds, [x])(place)), sp.S.Zero)
    (argument,) = switch.args
    value = _real_mantissa(argument, place)
    sign = sp.Integer((value > 0) - (value < 0))
    return sign * argument if isinstance(switch, sp.Abs) else sign


def _last_zero(expr: sp.Expr, piece: Piece, side: int, bits: int) -> tuple[Any, bool]:
    """A finite place past which a piece holds no zero on one side, and whether that is proved."""
    other, end = (piece.low(), piece.high())[::side]
    if end.is_finite():
        return end, True

    def is_clear(start: Any) -> bool:
        return keeps_sign(expr, *sorted([side * start, end]))

    start = (2 * abs(other) + 1.0137).mid() if other.is_finite() else arb(1.0137)
    if not is_clear(start * 2**bits):
        if waves(expr):
            raise EndlessZeros(expr)
        return side * start * 4 ** (size(expr) + 1), False
    while not is_clear(start):
        start *= 2
    return side * start, True


def _real_mantissa(expr: sp.Expr, place: Any) -> Any:
    """The m of m exp(E), which has the expression's sign. Raises `InputError` unless both are real."""
    mantissa, exponent, _ = form_near(expr, place)(0, place)
    if not all(isinstance(part, arb) and not part.is_nan() for part in (mantissa, exponent)):
        raise InputError(f"{expr} is not a real number at x = {float(place):z.6g}: does it need a support?")
    return mantissa


def _check_sign(piece: Piece) -> None:
    place = inside(piece)
    mantissa, *_ = (_real_mantissa(expr, place) for expr in piece.exprs)
    if not mantissa > 0:
        kind = "negative" if mantissa < 0 else "not positive"
        raise InputError(f"the density is {kind} at x = {float(place):z.6g}: does it need a support?")
