"""Exact values of matrix expressions, with their sums and derivatives, at explicit matrices."""

import operator
from collections.abc import Mapping, Sequence
from functools import lru_cache, reduce
from typing import Any

import sympy as sp
from sympy.matrices.exceptions import NonInvertibleMatrixError
from sympy.matrices.expressions.matexpr import MatrixElement
from sympy.polys.matrices.exceptions import DMNonInvertibleMatrixError

from spiketheory.errors import InputError

Indices = Mapping[sp.Basic, sp.Integer]

_LINEAR = (sp.Add, sp.Transpose, sp.Trace, sp.BlockMatrix)


class Explicit:
    """Evaluates expressions at one set of values, each subexpression once for each value of its indices.

    A `Derivative` is with respect to a scalar symbol or to an entry of a matrix. It is the coefficient of ε
    when that variable gains ε, with ε² = 0, so it rests on no formula for the derivative of a resolvent.

    Examples
    --------
    >>> A, z = sp.MatrixSymbol("A", 2, 2), sp.Symbol("z")
    >>> trace = sp.Trace(sp.Inverse(A - z * sp.Identity(2)))
    >>> Explicit({A: sp.Matrix([[1, 1], [1, 1]]), z: sp.Integer(4)}).value(sp.Derivative(trace, z), {})
    5/16
    """

    def __init__(self, values: Mapping[sp.Basic, Any]):
        self._values = values
        self._known: dict[tuple[Any, ...], Any] = {}

    def value(self, node: sp.Basic, indices: Indices, variable: sp.Basic | None = None) -> Any:
        """The node as an explicit matrix or a number. With a `variable`, its derivative."""
        key = (node, variable, *map(indices.get, _symbols(node, variable)))
        if key not in self._known:
            self._known[key] = self._new(node, indices, variable)
        return self._known[key]

    def _new(self, node: sp.Basic, indices: Indices, variable: sp.Basic | None) -> Any:
        if isinstance(node, sp.Sum):
            *inner, (index, *ends) = node.limits
            body = sp.Sum(node.function, *inner) if inner else node.function
            lower, upper = (self.value(end, indices) for end in ends)
            steps = ({**indices, index: sp.Integer(i)} for i in range(lower, upper + 1))
            return sum(self.value(body, step, variable) for step in steps) + sp.S.Zero
        if isinstance(node, sp.Piecewise):
            piece = next(piece for piece, holds in node.args if self.value(holds, indices))
            return self.value(piece, indices, variable)
        if variable is not None:
            return self._slope(node, indices, variable)
        if node.is_Atom or node in self._values:
            return indices.get(node, self._values.get(node, node))
        if isinstance(node, sp.Derivative) and node.derivative_count == 1:
            return self.value(node.expr, indices, *node.variables)
        return _apply(node, [self.value(part, indices) for part in _parts(node)])

    def _slope(self, node: sp.Basic, indices: Indices, variable: sp.Basic) -> Any:
        moved = variable.parent if isinstance(variable, MatrixElement) else variable
        if node == variable:
            return sp.S.One
        if node == moved or not _holds(node, moved):
            slope = 0 * self.value(node, indices)
            if node == moved:
                slope[self.value(variable.i, indices), self.value(variable.j, indices)] = 1
            return slope
        parts, slopes = ([self.value(p, indices, by) for p in _parts(node)] for by in (None, variable))
        if isinstance(node, _LINEAR):
            return _apply(node, slopes)
        if isinstance(node, MatrixElement):
            return _apply(node, [slopes[0], *parts[1:]])
        if isinstance(node, sp.Mul | sp.HadamardProduct):
            moving = (i for i, part in enumerate(node.args) if _holds(part, moved))
            return reduce(
                operator.add, (_apply(node, [*parts[:i], slopes[i], *parts[i + 1 :]]) for i in moving)
            )
        if isinstance(node, sp.MatPow):  # A + ε B multiplies as the block matrix [[A, B], [0, A]] does
            size = parts[0].rows
            dual = parts[0].row_join(slopes[0]).col_join(sp.zeros(size).row_join(parts[0]))
            return _power(dual, parts[1])[:size, size:]
        if isinstance(node, sp.Pow | sp.Function):
            own = [sp.Dummy(real=True) for _ in parts]
            partials = (node.func(*own).diff(one) * slope for one, slope in zip(own, slopes, strict=True))
            return sp.Add(*partials).xreplace(dict(zip(own, parts, strict=True)))
        raise InputError(f"{type(node).__name__} cannot be differentiated in a matrix identity")


@lru_cache(maxsize=4096)
def _symbols(node: sp.Basic, variable: sp.Basic | None = None) -> tuple[sp.Basic, ...]:
    parts = node.args if variable is None else (node, variable)
    return (node,) if not parts else tuple({s: 0 for part in parts for s in _symbols(part) if s.is_Symbol})


@lru_cache(maxsize=4096)
def _holds(node: sp.Basic, part: sp.Basic) -> bool:
    return node == part or any(_holds(arg, part) for arg in node.args)


def _parts(node: sp.Basic) -> Sequence[sp.Basic]:
    if isinstance(node, sp.Derivative):
        raise InputError("a matrix identity can hold only first derivatives")
    parts: Sequence[sp.Basic] = list(node.blocks) if isinstance(node, sp.BlockMatrix) else node.args
    return parts


def _apply(node: sp.Basic, parts: Sequence[Any]) -> Any:
    match node:
        case sp.Add() | sp.Mul():  # of matrices too
            return reduce(operator.add if isinstance(node, sp.Add) else operator.mul, parts)
        case sp.MatPow():
            return _power(*parts)
        case MatrixElement():
            return parts[0][parts[1], parts[2]]
        case sp.Transpose():
            return parts[0].T
        case sp.Trace():
            return parts[0].trace()
        case sp.BlockMatrix():
            width = node.blocks.cols
            return sp.Matrix.vstack(
                *(sp.Matrix.hstack(*parts[i : i + width]) for i in range(0, len(parts), width))
            )
        case sp.MatrixExpr() | sp.Determinant():
            value = node.func(
                *(sp.ImmutableMatrix(p) if isinstance(p, sp.MatrixBase) else p for p in parts)
            ).doit()
            return sp.Matrix(value) if isinstance(value, sp.MatrixExpr) else value
    return node.func(*parts)


def _power(matrix: sp.Matrix, exponent: sp.Expr) -> sp.Matrix:
    """FLINT inverts a dense rational matrix far faster than `Matrix.inv`."""
    if exponent != -1 or not matrix.is_square:
        return matrix**exponent
    try:
        return matrix.to_DM().to_field().to_dense().inv().to_sparse().to_Matrix()
    except DMNonInvertibleMatrixError:
        raise NonInvertibleMatrixError from None
