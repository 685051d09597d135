"""A pencil's equations as rational functions, and the elimination of their unknowns by resultants.

A resultant has spurious factors. One very precise solution tells which factor is the true one, so the degrees
stay as low as they can.
"""

import math
import time
from collections.abc import Iterable, Sequence
from functools import cached_property, reduce
from operator import add, mul
from typing import Any

import numpy as np
import sympy as sp
from flint import arb, fmpq, fmpq_mpoly_ctx

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.rationals import as_flint, from_flint
from spiketheory.matrices.pencil.solver.arrays import Array
from spiketheory.matrices.pencil.solver.dyson import State, Z

BITS = 384
"""The precision of the solution that chooses the factors."""

SECONDS = 5
"""Of processor time, for one elimination."""

MOST_TERMS = 20_000

z, output = sp.Symbol("z"), sp.Symbol("g")
"""The spectral parameter, and the Cauchy transform or whatever else is solved for."""

Polynomial = Any


class TooLarge(Exception):
    """The algebra would take too long."""


class Ratio:
    """A quotient of FLINT's polynomials, in lowest terms. It mixes with whole numbers."""

    def __init__(self, top: Polynomial, bottom: Polynomial):
        if len(top) + len(bottom) > MOST_TERMS // 4:
            raise TooLarge
        common = top.gcd(bottom)
        common *= (bottom / common).leading_coefficient()
        self.top, self.bottom = top / common, bottom / common

    def _parts(self, other: "Ratio | int") -> tuple[Any, Any]:
        return (other.top, other.bottom) if isinstance(other, Ratio) else (int(other), 1)

    def __add__(self, other: "Ratio | int") -> "Ratio":
        top, bottom = self._parts(other)
        return Ratio(self.top * bottom + self.bottom * top, self.bottom * bottom)

    def __mul__(self, other: "Ratio | int") -> "Ratio":
        top, bottom = self._parts(other)
        return Ratio(self.top * top, self.bottom * bottom)

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: "Ratio | int") -> "Ratio":
        return self + other * -1

    def __pow__(self, power: int) -> "Ratio":
        top, bottom = (self.top, self.bottom) if power >= 0 else (self.bottom, self.top)
        return Ratio(top ** abs(power), bottom ** abs(power))

    def __bool__(self) -> bool:
        return not self.top.is_zero()


def _inverse_and_determinant(matrix: Array, one: Ratio) -> tuple[Array | None, Ratio]:
    """By Gauss and Jordan. The determinant is right up to its sign."""
    size, determinant = len(matrix), one
    rows = [
        [one * entry for entry in row] + [one * (i == j) for j in range(size)] for i, row in enumerate(matrix)
    ]
    for column in range(size):
        if not (choices := [i for i in range(column, size) if rows[i][column]]):
            return None, one * 0
        best = min(choices, key=lambda i: len(rows[i][column].top) + len(rows[i][column].bottom))
        rows[column], rows[best] = rows[best], rows[column]
        determinant *= rows[column][column]
        pivot = rows[column] = [entry * rows[column][column] ** -1 for entry in rows[column]]
        for i in (i for i in range(size) if i != column and rows[i][column]):
            rows[i] = [a - rows[i][column] * b if b else a for a, b in zip(rows[i], pivot, strict=True)]
    return np.array([row[size:] for row in rows], object), determinant


class System:
    """The equations of a pencil around one solution, in balls of `BITS`, at these values of its parameters.

    Unknowns that vanish or agree at that solution are dropped, provided that the equations keep them so. A
    root of a parameter stands in for the parameter, and any other irrational coefficient is a new variable.
    """

    def __init__(self, state: State, values: Array):
        self.state, self._deadline = state, time.process_time() + SECONDS
        dyson = state.dyson
        self._meaning: dict[sp.Symbol, sp.Expr] = {}
        self._inner: dict[sp.Basic, sp.Expr] = {}
        powers = sp.Tuple(*dyson.expressions).atoms(sp.Pow)
        for symbol in dyson.symbols:
            order = math.lcm(
                *(power.exp.q for power in powers if power.base == symbol and power.exp.is_Rational)
            )
            root = sp.Dummy(symbol.name, positive=True)
            self._meaning[root], self._inner[symbol] = sp.root(symbol, order), root**order
        self._coefficients = [self._rational(c) for c in dyson.expressions]
        self.unknowns = [sp.Dummy(f"s{k}") for k in range(dyson.size)]
        self.variables = [*self.unknowns, z, output, *self._meaning]
        self._context = fmpq_mpoly_ctx.get(("x", len(self.variables)))
        self._one = Ratio(*[self._context.constant(1)] * 2)
        meanings = [balls.program(value, dyson.symbols)(*values[:, 0]) for value in self._meaning.values()]
        self._point = [_exact(ball) for ball in (*state.x[:Z, 0], state.z[0], state.trace[0], *meanings)]
        self.same = self._coincidences()
        self._evaluate()
        if any(
            self.outputs[k] * self._one - (0 if j is None else self.outputs[j])
            for k, j in enumerate(self.same)
        ):
            self.same = list(range(dyson.size))
            self._evaluate()

    def _rational(self, expr: sp.Expr) -> sp.Expr:
        """The expression as a rational function of the variables."""
        if (
            expr.is_Rational
            or expr.is_Symbol
            or (expr.is_Pow and expr.base.is_Symbol and expr.exp.is_Rational)
        ):
            return expr.xreplace({symbol: self._inner[symbol] for symbol in expr.free_symbols})
        if expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer):
            return expr.func(*map(self._rational, expr.args))
        if expr.is_Pow and expr.exp.is_Rational and expr.exp.p != 1:
            return self._rational(sp.Pow(expr.base, sp.Rational(1, expr.exp.q), evaluate=False)) ** expr.exp.p
        if expr not in self._inner:
            self._inner[expr] = sp.Dummy()
            self._meaning[self._inner[expr]] = expr.doit()
        return self._inner[expr]

    def _coincidences(self) -> list[int | None]:
        """For each unknown, the first that equals it, or None if it is zero."""
        values, tiny = self._point[: len(self.unknowns)], fmpq(1, 2 ** (BITS // 2))
        return [
            None
            if abs(value) < tiny
            else next(j for j, other in enumerate(values) if abs(value - other) < tiny)
            for value in values
        ]

    def _evaluate(self) -> None:
        dyson, one = self.state.dyson, self._one
        self._c = np.array([[self.ratio(c)] for c in self._coefficients], object)
        x = [
            *(one * 0 if j is None else self.ratio(self.unknowns[j]) for j in self.same),
            self.ratio(z),
            0,
            0,
            1,
        ]
        self._x = np.array(x, object)[:, None]
        matrix, inverses = dyson.feed(self._c, self._x), []
        for stack in dyson.stacks(matrix):
            for block in stack[0]:
                self._check_time()
                if (inverse := _inverse_and_determinant(block, one)[0]) is None:
                    raise TooLarge
                inverses.append(inverse[None])
        self.green = dyson.flat(inverses, matrix)
        self.outputs = dyson.read(self._c, self.green)[:, 0]

    @cached_property
    def small(self) -> Array:
        """The small matrix."""
        dyson = self.state.dyson
        entries = dyson.border(self._c, np.concatenate([self.outputs[:, None], self._x[-4:]]))
        return entries.reshape((len(dyson.singles),) * 2)

    def determinant(self, matrix: Array) -> Ratio:
        """That of a matrix of ratios, up to its sign."""
        return _inverse_and_determinant(matrix, self._one)[1]

    def complement(self) -> Ratio:
        """The Schur complement of the small matrix on its first entry."""
        inverse = _inverse_and_determinant(self.small[1:, 1:], self._one)[0]
        result: Ratio = self._one * self.small[0, 0]
        return result if len(self.small) == 1 else result - self.small[0, 1:] @ inverse @ self.small[1:, 0]

    @property
    def fixed_point(self) -> list[Ratio]:
        """What must vanish, for each unknown that is kept."""
        return [self.ratio(self.unknowns[k]) - self.outputs[k] for k, j in enumerate(self.same) if j == k]

    def defining(self, value: Ratio | int, ball: Any = None) -> Ratio:
        """What vanishes when `output` is a ratio, whose value here is the `ball` or else the trace."""
        self._point[len(self.unknowns) + 1] = _exact(self.state.trace[0] if ball is None else ball)
        return self.ratio(output) - value

    def relation(self, value: Ratio) -> sp.Expr:
        """The irreducible polynomial in z and `output` that a ratio satisfies on the whole branch."""
        with balls.precision(BITS):
            here = arb(value.top(*self._point) / value.bottom(*self._point))
        return self.expression(self.eliminated([self.defining(value, here)]))

    def ratio(self, expr: sp.Expr) -> Ratio:
        """A rational expression in the variables."""
        if expr.is_Rational:
            return Ratio(self._context.constant(as_flint(expr)), self._one.top)
        if expr.is_Symbol:
            return Ratio(self._context.gen(self.variables.index(expr)), self._one.top)
        if expr.is_Pow:
            return self.ratio(expr.base) ** int(expr.exp)
        return reduce(add if expr.is_Add else mul, map(self.ratio, expr.args))

    def expression(self, polynomial: Polynomial) -> sp.Expr:
        """A polynomial in SymPy, with the parameters as they were given."""
        names = [self._meaning.get(variable, variable) for variable in self.variables]
        terms = (
            from_flint(c) * sp.Mul(*map(pow, names, map(int, powers))) for powers, c in polynomial.terms()
        )
        return sp.Add(*terms)

    def factored(self, ratio: Ratio) -> sp.Expr:
        """A ratio in SymPy, as a product of irreducible factors."""
        top, bottom = (
            from_flint(number) * sp.Mul(*(self.expression(part) ** int(power) for part, power in parts))
            for number, parts in (ratio.top.factor(), ratio.bottom.factor())
        )
        return top / bottom

    def eliminated(self, equations: Iterable[Ratio], unknowns: Sequence[sp.Symbol] = ()) -> Polynomial:
        """An irreducible consequence of these equations and the pencil's, free of s and the `unknowns`."""
        self._deadline = time.process_time() + SECONDS  # the system may have been set up long ago
        places = [self.variables.index(unknown) for unknown in (*self.unknowns, *unknowns)]
        polynomials = [
            self._true_factor(equation.top) for equation in (*self.fixed_point, *equations) if equation
        ]
        while choices := [(p, k) for p in polynomials for k in places if p.degrees()[k]]:
            holders = {k: [p for p in polynomials if p.degrees()[k]] for k in places}
            pivot, k = min(
                choices,
                key=lambda c: (
                    len(holders[c[1]]) > 1,
                    c[0].degrees()[c[1]],
                    sum(map(len, holders[c[1]])) * len(c[0]),
                ),
            )
            results = (resultant(pivot, other, k) for other in holders[k] if other is not pivot)
            polynomials = [p for p in polynomials if not p.degrees()[k]] + [
                self._true_factor(r) for r in results if r
            ]
        own = len(self.unknowns)
        if not (useful := [p for p in polynomials if any(p.degrees()[own : own + 2])]):
            raise TooLarge
        return min(useful, key=len)

    def _true_factor(self, polynomial: Polynomial) -> Polynomial:
        """The factor that vanishes at the solution: there it is far smaller than at a point close by."""
        if len(polynomial) > MOST_TERMS:
            raise TooLarge
        self._check_time()
        beside = [value + fmpq(1, 2**40 + 7919 * k**3) for k, value in enumerate(self._point)]
        parts = [part for part, _ in polynomial.factor()[1]]
        vanishing = [p for p in parts if len(parts) == 1 or abs(p(*self._point)) * 2**100 < abs(p(*beside))]
        if not vanishing:
            raise TooLarge
        return reduce(mul, vanishing)

    def _check_time(self) -> None:
        if time.process_time() > self._deadline:
            raise TooLarge


def resultant(first: Polynomial, second: Polynomial, place: int) -> Polynomial:
    """The resultant in one variable, unless a bound on its size is too large."""
    a, b = int(first.degrees()[place]), int(second.degrees()[place])
    if min(a, b) < 0:
        raise TooLarge  # a polynomial that vanishes identically says nothing
    dense = math.prod(
        int(p * b + q * a + 1)
        for k, (p, q) in enumerate(zip(first.degrees(), second.degrees(), strict=True))
        if k != place
    )
    sparse = math.comb(len(first) + b - 1, b) * math.comb(len(second) + a - 1, a)
    if min(dense, sparse) * min(a, b) ** 2 > 50 * MOST_TERMS:
        raise TooLarge
    return first.resultant(second, place)


def _exact(ball: Any) -> Any:
    mantissa, exponent = arb(ball).mid().man_exp()
    return fmpq(mantissa) * fmpq(2) ** int(exponent)
