"""Matrix identities, tried in exact rational arithmetic on small random matrices of several shapes."""

import random
from functools import lru_cache
from typing import Any

import sympy as sp
from sympy.matrices.exceptions import NonInvertibleMatrixError

from spiketheory.arithmetic.balls import Point
from spiketheory.decision.explicit_matrices import Explicit
from spiketheory.decision.outcome import Evidence, Settings, Verdict, Witness
from spiketheory.errors import InputError
from spiketheory.formulas.domain import Domain
from spiketheory.formulas.evaluate.digits import decimal
from spiketheory.formulas.exact import holds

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


def try_matrices(statement: sp.Basic, domain: Domain, settings: Settings) -> Evidence:
    """The evidence on a relation. Its integer symbols are dimensions or indices, and the others scalars."""
    if not statement.is_Relational:
        raise InputError("a claim about matrices is one equation, or one inequality between scalars")
    matrices = tuple(sorted(statement.atoms(sp.MatrixSymbol), key=str))
    shapes = []
    for attempt in range(100 * TRIALS * settings.effort):
        if (drawn := _draw(matrices, domain, f"{settings.seed}/{attempt}")) is None:
            continue
        point, explicit = drawn
        shape = {str(m): "random {}×{}".format(*(side.xreplace(point) for side in m.shape)) for m in matrices}
        place = {**point, **shape, "seed": settings.seed}
        try:
            left, right = (_as_matrix(explicit.value(side, {})) for side in statement.args)
        except (NonInvertibleMatrixError, IndexError):
            continue
        except sp.ShapeError:
            return _refuted("the shapes do not fit", place, "undefined", "defined")
        if left.has(sp.zoo, sp.nan) or right.has(sp.zoo, sp.nan):
            continue
        if left.shape != right.shape:
            return _refuted("the shapes differ", place, left.shape, right.shape)
        if len(left) > 1 and not isinstance(statement, sp.Eq):
            raise InputError(f"{statement.rel_op} compares scalars, and not matrices")
        for index, pair in enumerate(zip(left, right, strict=True)):
            if not _satisfies(statement.func, *pair):
                place |= {"entry": divmod(index, left.cols)} if len(left) > 1 else {}
                return _refuted("it fails in exact arithmetic", place, *map(_short, pair))
        shapes.append(tuple(shape.values()))
        if len(shapes) == TRIALS * settings.effort:
            detail = f"holds on {len(shapes)} draws of rational matrices, in {len(set(shapes))} shapes"
            return Evidence("exact", Verdict.SUPPORTED, detail)
    return Evidence("exact", Verdict.UNDECIDED, "found too few matrices at which both sides are defined")


@lru_cache(maxsize=64)  # the mutants of a claim share its draws, and the values worked out on them
def _draw(matrices: tuple[sp.MatrixSymbol, ...], domain: Domain, seed: str) -> tuple[Point, Explicit] | None:
    dimensions = {symbol for matrix in matrices for side in matrix.shape for symbol in side.free_symbols}
    rng, scalars = random.Random(seed), sorted(dimensions | set(domain.symbols), key=str)
    point = {symbol: _scalar(symbol, symbol in dimensions, rng) for symbol in scalars if symbol.is_Symbol}
    frames = [matrix.rows >= matrix.cols for matrix in matrices if isinstance(matrix, Frame)]
    if not all(sp.sympify(condition).xreplace(point) for condition in (*domain.conditions, *frames)):
        return None
    return point, Explicit(point | {matrix: _matrix(matrix, point, rng) for matrix in matrices})


def _satisfies(relation: type, left: sp.Expr, right: sp.Expr) -> bool:
    return (relation is sp.Eq and left == right) or holds(relation(left, right, evaluate=False), {})


def _refuted(detail: str, place: dict[Any, Any], left: object, right: object) -> Evidence:
    witness = Witness({str(name): str(value) for name, value in place.items()}, str(left), str(right))
    return Evidence("exact", Verdict.REFUTED, detail, witness)


def _short(value: sp.Expr) -> str:
    return str(value) if len(str(value)) <= 12 else decimal(value, {}, 10)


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


def _as_matrix(value: Any) -> sp.Matrix:
    return value if isinstance(value, sp.MatrixBase) else sp.Matrix([value])
