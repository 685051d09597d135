"""The limits of traces and quadratic forms that hold inverses."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp
from flint import arb
from sympy.matrices.expressions.matexpr import MatrixElement

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.balls import Ball
from spiketheory.errors import DomainError, InputError, NoiseError
from spiketheory.formulas.formula import Formula
from spiketheory.matrices.language import N, NoiseMatrix
from spiketheory.matrices.pencil.computation import Computation
from spiketheory.matrices.pencil.eigenproblem import SINGULAR, describe, nested_inverses, signature, solution
from spiketheory.matrices.pencil.exact import root_choice
from spiketheory.matrices.pencil.exact.elimination import BITS, System, TooLarge, output
from spiketheory.matrices.pencil.expression_tree import SINGLE, TreeReader
from spiketheory.matrices.pencil.functions import PencilFormula, Reading, Subject
from spiketheory.matrices.pencil.linearisation import Pencil, blocks_of
from spiketheory.matrices.pencil.solver import arrays
from spiketheory.matrices.pencil.solver.arrays import UNKNOWN, Array
from spiketheory.matrices.pencil.solver.continuation import polished
from spiketheory.matrices.pencil.solver.dyson import Dyson, State


class Average(Computation):
    """The limit of Tr F/N for a square F, or of F itself if it is 1 × 1."""

    name = "limit"

    def __init__(self, matrix: sp.MatrixExpr):
        super().__init__(matrix)
        term = (reader := TreeReader()).square(matrix).build()
        self.symbols, self.conditions = tuple(sorted(reader.symbols, key=str)), reader.conditions
        pencil, self._is_form = Pencil(), term.rows == (SINGLE,)
        if self._is_form:
            pencil.add_symmetric(term, pencil.grow(term.rows))
            trace = {}
        else:  # the inverse of [[0, −1], [−1, F]] has −F in its corner
            corner, inside = pencil.link(term.rows)
            pencil.add_symmetric(term, inside)
            trace = {(block, block): -pencil.pieces[block].share for block in blocks_of(corner)}
        self._dyson, self._nested = Dyson(pencil, self.symbols, trace), nested_inverses(term, self.symbols)
        self.width = self._dyson.width

    def _solution(self, values: Array) -> tuple[State, Array]:
        state, found = solution(self._dyson, values)
        inner = state.small[:, int(self._is_form) :, int(self._is_form) :]
        found &= (arrays.negatives(inner) != UNKNOWN) & (
            arrays.to_floats(state.coefficients[self._dyson.shares]) > 0
        ).all(0)
        for dyson in self._nested:
            found &= signature(dyson, values, ()).is_known
        return state, found

    def _value(self, state: State) -> Array:
        if not self._is_form:
            return state.trace
        small = state.small
        return np.asarray(
            small[:, 0, 0]
            - (small[:, :1, 1:] @ arrays.solve(small[:, 1:, 1:], small[:, 1:, :1], "lu"))[:, 0, 0]
        )

    def estimate(self, values: Array, precise_values: Array) -> tuple[Array, Array]:
        state, found = self._solution(values)
        return np.where(found, self._value(state), np.nan), self._value(
            polished(state, self._dyson.coefficients(precise_values))
        )

    def enclose(self, values: Array) -> Ball:
        self.check(arrays.to_floats(values))
        state, found = self._solution(values)
        return arb(self._value(state)[0]) if found[0] else arb.nan()

    def check(self, values: Array) -> None:
        """Raise an error if there is no limit at a point."""
        with np.errstate(all="ignore"):
            if not self._solution(values)[1][0]:
                raise DomainError(SINGULAR + describe(self.symbols, values))

    def cuts(self) -> Iterator[sp.Expr]:
        yield from (c for c in self._dyson.expressions if c.free_symbols)
        yield self._polynomial

    @cached_property
    def _polynomial(self) -> sp.Expr:
        """The irreducible one that the limit is a root of."""
        values = root_choice.samples(self.symbols)
        with balls.precision(BITS):
            point = arrays.to_balls(values[:, [self._solution(values)[1].argmax()]])
            state, found = self._solution(point)
            if not found[0]:
                raise TooLarge
            system = System(state, point)
            return system.relation(system.complement() if self._is_form else system.outputs[self._dyson.size])

    def exactly(self, *own: sp.Expr) -> sp.Expr | None:
        values = self.samples()
        if self.symbols:
            truth = self.floats(values.astype(np.longdouble)).astype(float)
        else:
            with balls.precision(BITS):
                truth = np.array([float(self.enclose(arrays.to_balls(values)))])
        if not self._polynomial.xreplace({output: 0}):
            return sp.S.Zero
        known = np.isfinite(truth)
        return root_choice.matching_root(
            self._polynomial, output, self.symbols, values[:, known], truth[known]
        )


def limit(expression: sp.Expr) -> Formula:
    """The limit as N → ∞ of a function of traces, 1 × 1 matrices and N.

    Each trace is known to leading order, so a limit that depends on its corrections is refused.
    """
    averages: dict[sp.Symbol, Average] = {}
    corrections: list[sp.Symbol] = []

    def average(matrix: sp.MatrixExpr) -> sp.Expr:
        own = Average.of(matrix)
        name = next((name for name, other in averages.items() if other is own), sp.Dummy(real=True))
        averages[name] = own
        corrections.append(correction := sp.Dummy(real=True))
        return name + correction / (sp.sqrt(N) if matrix.shape == (1, 1) else N)

    def scalar(expr: Any) -> sp.Expr:
        if isinstance(expr, sp.Trace):
            return trace(expr.arg)
        matrix = expr.parent if isinstance(expr, MatrixElement) else expr
        if isinstance(matrix, sp.MatrixExpr):
            if matrix.shape != (1, 1):
                raise InputError(f"a limit is of a number, and {matrix} is a matrix: take its Trace")
            return trace(matrix)
        if not expr.has(sp.MatrixExpr):
            return expr
        is_power = expr.is_Pow and not expr.exp.has(N, sp.MatrixExpr)
        if not (is_power or isinstance(expr, sp.Add | sp.Mul | sp.Abs | sp.exp | sp.log)):
            raise InputError(f"a limit takes sums, products, fixed powers, exp, log and Abs, and not {expr}")
        return expr.func(*map(scalar, expr.args))

    def trace(matrix: sp.MatrixExpr) -> sp.Expr:
        if isinstance(matrix, sp.MatAdd):
            return sp.Add(*map(trace, matrix.args))
        scale, factors = matrix.as_coeff_matrices() if isinstance(matrix, sp.MatMul) else (sp.S.One, [matrix])
        turn = next((k for k, factor in enumerate(factors) if factor.rows == 1), 0)  # Tr(u vᵀ) is vᵀ u
        turned = sp.MatMul(*factors[turn:], *factors[:turn]) if factors[1:] else factors[0]
        return scalar(scale) * average(turned) * (1 if turned.shape == (1, 1) else N)

    leading = scalar(expression)
    _refuse_unstable(leading.xreplace(dict.fromkeys(corrections, 0)), averages)
    value = sp.limit(sp.together(leading), N, sp.oo)
    if value.has(sp.oo, -sp.oo, sp.zoo, sp.nan, sp.Limit, sp.AccumBounds, *corrections):
        raise InputError("with an inverse, a trace is known only to leading order in N: divide it by N")
    for own in averages.values():
        if not own.symbols:
            own.check(np.zeros((0, 1)))
    conditions = [condition for own in averages.values() for condition in own.conditions]
    conditions += _on_the_noises(expression)
    return PencilFormula(
        value.xreplace({name: own.applied() for name, own in averages.items()}),
        conditions,
        Subject(Reading.VALUE, (expression,)),
        name="limit",
    )


def _refuse_unstable(expr: sp.Expr, averages: dict[sp.Symbol, Average]) -> None:
    """SymPy's limit takes the averages to be generic. That fails in x²/(x² + 1/N) if x is 0."""
    small = sp.Dummy(positive=True)
    for node in (node for node in expr.atoms(sp.Pow, sp.exp, sp.log) if node.has(*averages)):
        if node.is_Pow and node.exp.is_positive:
            continue
        term, order = sp.together(node.args[0].xreplace({N: 1 / small})).leadterm(small)
        if order < 0 if isinstance(node, sp.exp) else _vanishes(term, averages):
            raise InputError(
                "with an inverse, a trace is known only to leading order in N, and this limit depends on its "
                "fluctuations: it divides by 0 or takes log 0 at that order, or an exponent grows"
            )


def _vanishes(term: sp.Expr, averages: dict[sp.Symbol, Average]) -> bool:
    """Whether a function of the averages is 0 at the first sample of the parameters where it has a value."""
    term = term.xreplace({name: own.applied() for name, own in averages.items()})
    symbols = sorted(term.free_symbols, key=str)
    for point in arrays.to_balls(root_choice.samples(symbols, 24, 3)).T:
        with suppress(DomainError), balls.precision(256):
            return bool(balls.program(term, symbols)(*point).contains(0))
    return False


def _on_the_noises(expression: sp.Expr) -> Iterator[sp.Basic]:
    """The conditions for a finite fourth moment. A single column or row needs none."""
    for block in expression.atoms(NoiseMatrix):
        if (noise := block.law.noise) is not None and 1 not in block.shape:
            if noise.w4.expr == sp.oo:
                raise NoiseError(
                    f"a limit with an inverse has no value for the noise {noise.name}",
                    "its fourth moment is infinite, so its largest entries make eigenvalues outside the bulk",
                )
            yield from noise.w4.domain
