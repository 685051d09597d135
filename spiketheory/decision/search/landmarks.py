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
from spiketheory.proof.calculus.operators import Slope, unpacked

HIGHEST_DEGREE = 40
BITS = 600
_SIZES = [Fraction(n, 8) * Fraction(4) ** e for e in range(-4, 5) for n in (9, 11, 14, 18, 23, 29)] + [
    Fraction(10) ** e for e in (-30, -15, -8, -5, -3, 4, 6, 10, 20, 40)
]
_GRID = sorted([*_SIZES, *(-size for size in _SIZES)])


def singular(expr: sp.Basic) -> list[sp.Expr]:
    """Expressions at whose zeros `expr` may have a pole, a branch point or a kink."""
    found: list[sp.Expr] = []
    for node in sp.preorder_traversal(expr):
        if isinstance(node, Slope):
            found += (mark.xreplace({node.variable: node.point}) for mark in singular(node.body))
        elif isinstance(node, sp.Sum | sp.Product | sp.Integral):
            found += _at_ends(node)
        elif isinstance(node, sp.gamma | sp.factorial | sp.polygamma | sp.loggamma | sp.floor | sp.ceiling):
            found += [node.args[-1], node.args[-1] + 1]
        elif isinstance(node, sp.zeta | sp.polylog | sp.erfcinv):
            found += [node.args[-1] - 1, node.args[-1]]
        elif isinstance(node, sp.besseli | sp.besselj | sp.besselk | sp.bessely | sp.Ei):
            found.append(node.args[-1])
        elif node.is_Pow and not (node.exp.is_Integer and node.exp > 0):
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


def divisors(expr: sp.Basic) -> list[sp.Expr]:
    """The bases of its negative powers."""
    return [power.base for power in expr.atoms(sp.Pow) if power.exp.is_negative]


def _at_ends(node: sp.Expr) -> list[sp.Expr]:
    """A sum or an integral changes its nature where a coefficient vanishes, or a
    singularity reaches an end.
    """
    body, x, *ends = unpacked(node)
    marks = [mark.xreplace({x: end}) for mark in singular(body) for end in ends if not end.is_infinite]
    for part in (part for part in sp.preorder_traversal(body) if part.is_Mul and part.has(x)):
        marks += [
            factor.as_base_exp()[0] for factor in part.args if factor.free_symbols and not factor.has(x)
        ]
    return marks


def breakpoints(f: sp.Expr, x: sp.Symbol, lower: sp.Expr, upper: sp.Expr) -> list[sp.Expr]:
    """Exact points strictly between two ends, in order, at which a function of x alone may be singular."""
    found = {sp.S.Zero} if lower.is_infinite and upper.is_infinite else set()
    marks = [mark for node in singular(f) if node.free_symbols == {x} for mark in sp.Mul.make_args(node)]
    for mark in (mark.as_base_exp()[0] for mark in marks if mark.has(x)):
        if isinstance(mark, sp.log | sp.Abs):
            mark = mark.args[0] - int(isinstance(mark, sp.log))
        if mark.is_rational_function(x):
            polynomial = sp.Poly(sp.numer(sp.together(mark)), x)
            if polynomial.degree() in (1, 2):
                found.update(sp.roots(polynomial))
            elif polynomial.domain.is_QQ or polynomial.domain.is_ZZ:
                found.update(_zeros(polynomial.as_expr(), x))
        elif isinstance(mark, sp.sin | sp.cos) and (rate := mark.args[0].diff(x)).is_number:
            quarters = range(-40 + isinstance(mark, sp.cos), 41, 2)
            if not (lower.is_infinite or upper.is_infinite):
                found.update((n * sp.pi / 2 - mark.args[0].xreplace({x: 0})) / rate for n in quarters)
    with balls.precision(BITS):
        ends = [balls.constant(end) for end in (lower, upper)]
        values = {point: balls.constant(point) for point in sorted(found, key=sp.count_ops, reverse=True)}
        inside = [p for p, v in values.items() if isinstance(v, arb) and ends[0] < v and v < ends[1]]
        by_place = {values[point].mid().str(60): point for point in inside}
    return sorted(by_place.values(), key=_fraction)


def landmarks(marks: Sequence[sp.Expr], base: Point, symbol: sp.Symbol, reach: int = 64) -> Iterator[Point]:
    """Points that differ from `base` in one symbol: the zeros and least values of the marks, and the gaps.

    An integer symbol also takes every value up to `reach`.
    """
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
        values = [
            sp.Integer(n)
            for n in (*range(-min(reach, 6), reach), *(int(e) + i for e in ends for i in (-1, 0, 1)))
        ]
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
            yield from (root.expr for root in roots if root.is_real or not symbol.is_real)
            return
    for near in turning_points(mark, symbol):
        yield from (sp.Rational(near.limit_denominator(10**n)) for n in (1, 3, 8, 20, 45))
        if mark.has(TrigonometricFunction):
            yield sp.pi * sp.Rational((near / _fraction(sp.pi)).limit_denominator(100))


def turning_points(mark: sp.Expr, symbol: sp.Symbol) -> list[Fraction]:
    """Numbers very near to where a function of one symbol changes sign, or comes closest to doing so."""
    with balls.precision(BITS):
        run = balls.program(mark, [symbol])
        return list(_scan(lambda x: run(arb(fmpq(x.numerator, x.denominator))).real))


def _scan(f: Callable[[Fraction], Ball]) -> Iterator[Fraction]:
    """The few sign changes and local minima of |f| that lie nearest to zero."""
    samples = [(x, y) for x in _GRID if (y := f(x)).is_finite() and not y.contains(0)]
    brackets = [(a, b) for (a, u), (b, v) in pairwise(samples) if u * v < 0]
    for (a, u), (_, v), (b, w) in zip(samples, samples[1:], samples[2:], strict=False):
        if u * v > 0 and v * w > 0 and abs(v) < abs(u) and abs(v) < abs(w):
            brackets.append((a, b))
    for ends in sorted(brackets, key=lambda ends: abs(ends[0] + ends[1]))[:6]:
        if f(ends[0]) * f(ends[1]) < 0:
            yield _bisected(f, *ends)
            continue
        side = 1 if f(ends[0]) > 0 else -1
        yield (least := _bisected(lambda x: f(x + (ends[1] - ends[0]) / 2**190) - f(x), *ends))  # noqa: B023
        if f(least) * side < 0:
            yield from (_bisected(f, least, end) for end in ends)


def _bisected(f: Callable[[Fraction], Ball], a: Fraction, b: Fraction) -> Fraction:
    side = 1 if f(a) > 0 else -1
    for _ in range(150):
        middle = (a + b) / 2
        a, b = (middle, b) if f(middle) * side > 0 else (a, middle)
    return a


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
