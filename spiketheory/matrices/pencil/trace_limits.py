"""The limits of traces and quadratic forms that hold inverses."""

from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp
from flint import arb
from sympy.matrices.expressions.matexpr import MatrixElement

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.balls import Ball
from spiketheory.errors import DomainError, InputError
from spiketheory.formulas.formula import Formula
from spiketheory.matrices.language import N
from spiketheory.matrices.pencil.computation import Computation
from spiketheory.matrices.pencil.eigenproblem import SINGULAR, describe, nested_inverses, signature, solution
from spiketheory.matrices.pencil.exact import root_choice
from spiketheory.matrices.pencil.exact.elimination import BITS, System, output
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

    @cached_property
    def _samples(self) -> tuple[Array, Array]:
        truth = self.floats((values := root_choice.samples(self.symbols)).astype(np.longdouble))
        return values[:, np.isfinite(truth)], truth[np.isfinite(truth)].astype(float)

    def exactly(self, *own: sp.Expr) -> sp.Expr | None:
        values, truth = self._samples
        if not self.symbols:
            self.check(values := np.zeros((0, 1)))
        elif not truth.size:
            return None
        with balls.precision(BITS):
            state, found = self._solution(point := arrays.to_balls(values[:, :1]))
            if not found[0]:
                return None
            system, ball = System(state, point), arb(self._value(state)[0])
            equation = system.defining(
                system.complement() if self._is_form else system.outputs[self._dyson.size], ball
            )
            polynomial = system.expression(system.eliminated([equation]))
        if not polynomial.xreplace({output: 0}):
            return sp.S.Zero
        truth = truth if self.symbols else np.array([float(ball)])
        return root_choice.matching_root(polynomial, output, self.symbols, values, truth)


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
        return expr.func(*map(scalar, expr.args)) if expr.has(sp.MatrixExpr) else expr

    def trace(matrix: sp.MatrixExpr) -> sp.Expr:
        if isinstance(matrix, sp.MatAdd):
            return sp.Add(*map(trace, matrix.args))
        scale, factors = matrix.as_coeff_matrices() if isinstance(matrix, sp.MatMul) else (sp.S.One, [matrix])
        turn = next((k for k, factor in enumerate(factors) if factor.rows == 1), 0)  # Tr(u vᵀ) is vᵀ u
        turned = sp.MatMul(*factors[turn:], *factors[:turn]) if factors[1:] else factors[0]
        return scalar(scale) * average(turned) * (1 if turned.shape == (1, 1) else N)

    leading = scalar(expression)
    value = sp.limit(sp.together(leading), N, sp.oo)
    if value.has(sp.oo, -sp.oo, sp.zoo, sp.nan, sp.Limit, sp.AccumBounds, *corrections):
        raise InputError("with an inverse, a trace is known only to leading order in N: divide it by N")
    for own in averages.values():
        if not own.symbols:
            own.check(np.zeros((0, 1)))
    conditions = [condition for own in averages.values() for condition in own.conditions]
    return PencilFormula(
        value.xreplace({name: own.applied() for name, own in averages.items()}),
        conditions,
        Subject(Reading.VALUE, (expression,)),
        name="limit",
    )
