"""Matrix identities, tried in exact rational arithmetic on small random matrices of several shapes."""

import operator
import random
from functools import reduce
from typing import Any

import sympy as sp
from sympy.matrices.exceptions import NonInvertibleMatrixError
from sympy.matrices.expressions.matexpr import MatrixElement

from spiketheory.symbolic.domain import Domain
from spiketheory.symbolic.exact import is_zero
from spiketheory.verify.algebra import witness_at
from spiketheory.verify.outcome import Evidence, Settings, Verdict

TRIALS = 6


class Symmetric(sp.MatrixSymbol):
    """A symbol for any symmetric matrix."""


class Diagonal(sp.MatrixSymbol):
    """A symbol for any diagonal matrix with positive entries."""


class Frame(sp.MatrixSymbol):
    """A symbol for any matrix with orthonormal columns, such as a unit vector."""


def has_matrices(statement: sp.Basic) -> bool:
    """Whether a statement is about matrix symbols."""
    return bool(statement.has(sp.MatrixSymbol))


def try_matrices(statement: sp.Eq, domain: Domain, settings: Settings) -> Evidence:
    """The evidence on an equation. Its integer symbols are dimensions or indices, and the others scalars."""
    matrices = sorted(statement.atoms(sp.MatrixSymbol), key=str)
    dimensions = {symbol for matrix in matrices for side in matrix.shape for symbol in side.free_symbols}
    scalars = sorted(dimensions | set(domain.symbols), key=str)
    frames = [matrix.rows - matrix.cols for matrix in matrices if isinstance(matrix, Frame)]
    rng, shapes = random.Random(settings.seed), []
    for _ in range(100 * TRIALS * settings.effort):
        point = {symbol: _scalar(symbol, symbol in dimensions, rng) for symbol in scalars}
        conditions = [*domain.conditions, *(spare >= 0 for spare in frames)]
        if not all(sp.sympify(condition).xreplace(point) for condition in conditions):
            continue
        values = point | {matrix: _matrix(matrix, point, rng) for matrix in matrices}
        try:
            left, right = (_as_matrix(_explicit(side, values)) for side in statement.args)
        except (NonInvertibleMatrixError, IndexError):
            continue
        except sp.ShapeError:
            return Evidence(
                "exact", Verdict.REFUTED, "the shapes do not fit", witness_at(point, "undefined", "defined")
            )
        if left.has(sp.zoo, sp.nan) or right.has(sp.zoo, sp.nan):
            continue
        if left.shape != right.shape:
            return Evidence(
                "exact", Verdict.REFUTED, "the shapes differ", witness_at(point, left.shape, right.shape)
            )
        for one, other in zip(left, right, strict=True):
            if one != other and not is_zero(one - other):
                shown = point | {matrix: values[matrix].tolist() for matrix in matrices}
                return Evidence("exact", Verdict.REFUTED, "an entry differs", witness_at(shown, one, other))
        shapes.append(tuple(point[symbol] for symbol in scalars if symbol in dimensions))
        if len(shapes) == TRIALS * settings.effort:
            detail = f"equal on {len(shapes)} draws of rational matrices, in {len(set(shapes))} shapes"
            return Evidence("exact", Verdict.SUPPORTED, detail)
    return Evidence("exact", Verdict.UNDECIDED, "found too few matrices at which both sides are defined")


def _scalar(symbol: sp.Symbol, is_dimension: bool, rng: random.Random) -> sp.Rational:
    if symbol.is_integer:
        return sp.Integer(
            rng.randint(2, 5) if is_dimension else rng.randint(int(bool(symbol.is_positive)), 4)
        )
    root = sp.Rational(rng.randint(1, 30), rng.randint(1, 30))
    return root**2 * (1 if symbol.is_nonnegative else rng.choice([-1, 1]))


def _matrix(symbol: sp.MatrixSymbol, point: dict[sp.Symbol, Any], rng: random.Random) -> sp.Matrix:
    rows, columns = (int(side.xreplace(point)) for side in symbol.shape)
    width = rows if isinstance(symbol, Frame) else columns
    entries = sp.Matrix(rows, width, lambda *_: sp.Rational(rng.randint(-20, 20), rng.randint(1, 3)))
    if isinstance(symbol, Symmetric):
        return entries + entries.T
    if isinstance(symbol, Diagonal):
        return sp.diag(*(sp.Rational(rng.randint(1, 20), 3) ** 2 for _ in range(rows)))
    if isinstance(symbol, Frame):  # the Cayley transform of a skew matrix is orthogonal
        skew = entries - entries.T + sp.eye(rows)
        rotation = skew.T * skew.inv()
        return rotation[:, :columns] * rng.choice([-1, 1])
    return entries


def _explicit(node: sp.Basic, values: dict[sp.Basic, Any]) -> Any:
    """The node as an explicit matrix or a number."""
    if node in values:
        return values[node]
    if node.is_Atom:
        return node
    if isinstance(node, sp.Sum):
        *inner, (index, lower, upper) = node.limits
        body = sp.Sum(node.function, *inner) if inner else node.function
        indices = range(_explicit(lower, values), _explicit(upper, values) + 1)
        return sp.Add(*(_explicit(body, values | {index: sp.Integer(i)}) for i in indices))
    if isinstance(node, sp.BlockMatrix):
        rows = ([_explicit(block, values) for block in row] for row in node.blocks.tolist())
        return sp.Matrix.vstack(*(sp.Matrix.hstack(*row) for row in rows))
    if isinstance(node, sp.Piecewise):
        return next(_explicit(value, values) for value, holds in node.args if _explicit(holds, values))
    parts = [_explicit(part, values) for part in node.args]
    match node:
        case sp.MatAdd() | sp.MatMul():
            return reduce(operator.add if isinstance(node, sp.MatAdd) else operator.mul, parts)
        case sp.MatPow():
            return parts[0] ** parts[1]
        case MatrixElement():
            return parts[0][parts[1], parts[2]]
        case sp.MatrixExpr() | sp.Trace() | sp.Determinant():
            return _evaluated(
                node.func(*(sp.ImmutableMatrix(p) if isinstance(p, sp.MatrixBase) else p for p in parts))
            )
    return node.func(*parts)


def _as_matrix(value: Any) -> sp.Matrix:
    return value if isinstance(value, sp.MatrixBase) else sp.Matrix([value])


def _evaluated(node: sp.Basic) -> Any:
    value = node.doit()
    return sp.Matrix(value) if isinstance(value, sp.MatrixExpr) else value
