"""Where a claim that fails on a thin set does so: at and between the zeros of what it is built from."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations, pairwise

import sympy as sp
from flint import arb, fmpq
from sympy.functions.elementary.trigonometric import TrigonometricFunction

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.balls import Ball, Point
from spiketheory.arithmetic.rationals import as_flint
from spiketheory.numerics.algebraic.numbers import roots_of

HIGHEST_DEGREE = 40
BITS = 400
_SIZES = [Fraction(n, 8) * Fraction(4) ** e for e in range(-4, 5) for n in (9, 11, 14, 18, 23, 29)] + [
    Fraction(10) ** e for e in (-30, -15, -8, -5, -3, 4, 6, 10, 20, 40)
]
_GRID = sorted([*_SIZES, *(-size for size in _SIZES)])


def singular(expr: sp.Basic) -> list[sp.Expr]:
    """Expressions at whose zeros `expr` may have a pole, a branch point or a kink."""
    found: list[sp.Expr] = []
    for node in sp.preorder_traversal(expr):
        if node.is_Pow and not (node.exp.is_Integer and node.exp > 0):
            found.append(node.base)
        elif isinstance(node, sp.log | sp.Abs | sp.sign | sp.arg | sp.atan2 | sp.coth | sp.csch):
            found += node.args
        elif isinstance(node, sp.asin | sp.acos | sp.atanh | sp.acosh):
            found.append(node.args[0] ** 2 - 1)
        elif isinstance(node, sp.tan | sp.sec | sp.cot | sp.csc):
            found.append((sp.cos if isinstance(node, sp.tan | sp.sec) else sp.sin)(*node.args))
        elif isinstance(node, sp.Max | sp.Min) or (node.is_Relational and node != expr):
            found += [a - b for a, b in combinations(node.args, 2)]
    return list(dict.fromkeys(found))


def landmarks(marks: Sequence[sp.Expr], base: Point, symbol: sp.Symbol) -> Iterator[Point]:
    """Points that differ from `base` in one symbol: the zeros and least values of the marks, and the gaps."""
    others = {other: value for other, value in base.items() if other != symbol}
    special = {sp.S.Zero, sp.S.One, sp.S.NegativeOne}
    for mark in marks:
        if symbol in mark.free_symbols and mark.free_symbols <= set(base):
            special.update(_zeros(mark.xreplace(others), symbol))
            if mark.has(TrigonometricFunction):  # the scan is too coarse for a wave that is far from zero
                turns = round(2 * _fraction(base[symbol]) / _fraction(sp.pi))
                special.update(sp.pi * (turns + n) / 2 for n in range(-2, 4))
    ordered = sorted((_fraction(value), i, value) for i, value in enumerate(sorted(special, key=str)))
    ends = [ordered[0][0] * 2, *(near for near, _, _ in ordered), ordered[-1][0] * 2]
    values = [value for _, _, value in ordered] + [_between(a, b) for a, b in pairwise(ends) if a < b]
    if symbol.is_integer:
        values = [sp.Integer(n) for n in (*range(-6, 64), *(int(e) + i for e in ends for i in (-1, 0, 1)))]
    yield from (
        {**others, symbol: value} for value in sorted(set(values), key=lambda v: (len(str(v)), str(v)))
    )


def _zeros(mark: sp.Expr, symbol: sp.Symbol) -> Iterator[sp.Expr]:
    """Exact for a rational function. Otherwise simple numbers near the zeros that a scan finds."""
    if mark.has(sp.nan, sp.zoo, sp.oo, -sp.oo):
        return
    degrees = (abs(power.exp) for power in mark.atoms(sp.Pow) if power.exp.is_Integer)
    if mark.is_rational_function(symbol) and sum(degrees) <= 4 * HIGHEST_DEGREE:
        coefficients = sp.Poly(sp.numer(sp.together(mark)), symbol).all_coeffs()[::-1]
        if len(coefficients) <= HIGHEST_DEGREE and all(c.is_Rational for c in coefficients):
            roots = roots_of([as_flint(c) for c in coefficients]) if len(coefficients) > 1 else []
            yield from (root.expr for root in roots if root.is_real)
            return
    with balls.precision(BITS):
        run = balls.program(mark, [symbol])
        found = list(_scan(lambda x: run(arb(fmpq(x.numerator, x.denominator))).real))
    for near in found:
        yield from (sp.Rational(near.limit_denominator(10**n)) for n in (1, 3, 8, 20, 45))
        if mark.has(TrigonometricFunction):
            yield sp.pi * sp.Rational((near / _fraction(sp.pi)).limit_denominator(100))


def _scan(f: Callable[[Fraction], Ball]) -> Iterator[Fraction]:
    """The few sign changes and local minima of |f| that lie nearest to zero."""
    samples = [(x, y) for x in _GRID if (y := f(x)).is_finite() and not y.contains(0)]
    brackets = [(a, b) for (a, u), (b, v) in pairwise(samples) if u * v < 0]
    for (a, u), (_, v), (b, w) in zip(samples, samples[1:], samples[2:], strict=False):
        if u * v > 0 and v * w > 0 and abs(v) < abs(u) and abs(v) < abs(w):
            brackets.append((a, b))
    for a, b in sorted(brackets, key=lambda ends: abs(ends[0] + ends[1]))[:6]:
        side = 1 if f(a) > 0 else -1
        crosses = f(b) * side < 0
        for _ in range(150):
            middle, step = (a + b) / 2, (b - a) / 2**20
            onward = f(middle) * side > 0 if crosses else (f(middle + step) - f(middle)) * side < 0
            a, b = (middle, b) if onward else (a, middle)
        yield a


def _fraction(value: sp.Expr) -> Fraction:
    if value.is_Rational:
        return Fraction(value.p, value.q)
    with balls.precision(4 * BITS):
        mantissa, exponent = balls.constant(value).real.mid().man_exp()
    return int(mantissa) * Fraction(2) ** int(exponent)


def _between(low: Fraction, high: Fraction) -> sp.Rational:
    """A simple fraction in the middle half of an interval."""
    middle, most = (low + high) / 2, 1
    while abs(middle.limit_denominator(most) - middle) * 4 > high - low:
        most *= 2 if most < 1000 else most
    return sp.Rational(middle.limit_denominator(most))
