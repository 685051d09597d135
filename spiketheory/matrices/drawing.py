"""Draws of any expression in the language, as NumPy arrays."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, reduce
from itertools import accumulate
from operator import add, matmul, mul
from typing import Any

import numpy as np
import sympy as sp
from numpy.random import Generator
from numpy.typing import NDArray

from spiketheory.errors import DomainError, InputError, UnknownNameError
from spiketheory.formulas.domain import Domain
from spiketheory.formulas.reading.parsing import named_number
from spiketheory.matrices.language import (
    DiagonalLevels,
    EntryLaw,
    Entrywise,
    N,
    NamedMatrix,
    NoiseMatrix,
    OwnScore,
    UnitVector,
    WignerMatrix,
    building_blocks,
    noise_matrix,
    x,
)
from spiketheory.matrices.sampling.runner import Record, Sampler, fitting
from spiketheory.matrices.sampling.sizes import whole
from spiketheory.noise.expressions.structure import prepared
from spiketheory.noise.score import numpy_function, to_float

Stack = NDArray[Any]
"""Matrices, one for each draw along the first axis. A scalar is a 1 × 1 matrix."""

OnFloats = Callable[[Stack], Stack]


def draw(expression: Any, size: object, seed: Any = None, *, draws: object = None, **values: object) -> Any:
    """One draw of a matrix, or of a number such as a trace.

    Parameters
    ----------
    expression
        An expression in the language, or a list of them. Those in a list share their random matrices.
    size
        The value of `N`. A dimension such as ``ratio * N`` is rounded.
    seed
        A whole number or a NumPy generator. By default every call draws afresh.
    draws
        If it is given, so many independent draws are stacked along a first axis.
    values
        A number for each symbol, by name.

    Returns
    -------
    An array for a matrix, a number for a scalar, and a list for a list. A matrix that is symmetric or
    Hermitian as an expression is exactly so as an array.

    Examples
    --------
    >>> from spiketheory import matrices as rm
    >>> W, u, snr = rm.wigner("W", rm.N), rm.vector("u", rm.N), sp.Symbol("snr")
    >>> matrix, spike = rm.draw([W + sp.sqrt(snr) * u * u.T, u], size=500, seed=0, snr=4)
    >>> matrix.shape, round(float(np.linalg.eigvalsh(matrix)[-1]) * 2) / 2
    ((500, 500), 2.5)
    """
    is_list = isinstance(expression, list | tuple)
    drawer = Drawer(expression if is_list else [expression], size, values)
    count = 1 if draws is None else whole("draws", draws, 1)
    fitting(count * drawer.memory)
    try:
        rng = np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise InputError(f"seed must be a whole number from 0 up, or a generator, and not {seed!r}") from None
    found = [stack[0] if draws is None else stack for stack in drawer(rng, count)]
    return found if is_list else found[0]


def numbers_sampler(expressions: Mapping[str, sp.Expr], values: Mapping[str, object], size: int) -> Sampler:
    """Records each scalar or 1 × 1 matrix under its name. It ignores the values that they do not need."""
    if not isinstance(expressions, Mapping) or not expressions:
        raise InputError("give the numbers to record as a dict from names to expressions")
    numbers = [
        sp.Trace(e) if isinstance(e, sp.MatrixExpr) and e.shape == (1, 1) else e for e in expressions.values()
    ]
    if matrices := [e for e in numbers if isinstance(e, sp.MatrixExpr)]:
        raise InputError(f"{matrices[0]} is a matrix: record its Trace, or a quadratic form such as u.T*M*u")
    needed = {symbol.name for e in numbers for symbol in getattr(e, "free_symbols", ())}
    given = {name: value for name, value in values.items() if name in needed}
    drawer = Drawer(numbers, size, given)

    def stacked(rng: Generator, count: int) -> Record:
        return {
            name: np.real_if_close(stack) for name, stack in zip(expressions, drawer(rng, count), strict=True)
        }

    name = ", ".join(
        [*map(str, building_blocks(*numbers)), f"N = {size}", *(f"{k} = {v}" for k, v in given.items())]
    )
    return Sampler(
        name,
        lambda rng: {k: v[0] for k, v in stacked(rng, 1).items()},
        5e-10 * drawer.memory,
        drawer.memory,
        stacked,
    )


class Drawer:
    """Expressions with a value for every symbol, ready to be drawn many times."""

    def __init__(self, expressions: Sequence[Any], size: object, values: Mapping[str, object]):
        if strange := [e for e in expressions if not isinstance(e, sp.Expr)]:
            raise InputError(f"expected an expression in random matrices, and got {strange[0]!r}")
        self.expressions = tuple(expressions)
        self.blocks = building_blocks(*expressions)
        symbols = {symbol.name: symbol for symbol in sp.Tuple(*expressions).free_symbols - {N}}
        if unknown := values.keys() - symbols.keys():
            raise UnknownNameError.among("parameter", min(unknown), symbols)
        if missing := symbols.keys() - values.keys():
            raise InputError(f"a draw needs a value for {', '.join(sorted(missing))}")
        self._point = {symbols[name]: named_number(name, value) for name, value in values.items()}
        Domain.of(self._point).check(self._point)
        self.size = whole("size", size, 1)
        self._point[N] = sp.Integer(self.size)
        self._numbers: dict[sp.Expr, complex] = {}
        self._transforms: dict[Entrywise, tuple[OnFloats, OnFloats | None]] = {}

    @property
    def memory(self) -> float:
        """Roughly the bytes that one draw needs."""
        nodes = sp.Tuple(*self.expressions).atoms(sp.MatrixExpr)
        return 16.0 * sum(self._length(node.rows) * self._length(node.cols) for node in nodes)

    def __call__(self, rng: Generator, count: int) -> list[NDArray[Any]]:
        """`count` draws of each expression."""
        return self.evaluate({block: self.sample(block, rng, count) for block in self.blocks}, count)

    def evaluate(self, blocks: Mapping[Any, Stack], count: int = 1) -> list[NDArray[Any]]:
        """The expressions, where the building blocks have these values."""
        known: dict[sp.Basic, Stack] = dict(blocks)
        found = []
        for expression in self.expressions:
            with np.errstate(all="ignore"):
                stack = self._value(expression, known)
            if not np.isfinite(stack).all():
                raise DomainError(f"a draw of {expression} is not finite")
            if len(stack) < count:
                stack = np.repeat(stack, count, axis=0)
            if _is_hermitian(expression):
                stack = (stack + _transposed(stack).conj()) / 2
            found.append(stack if expression.is_Matrix else stack[:, 0, 0])
        return found

    def _number(self, expr: sp.Expr) -> Any:
        if expr not in self._numbers:
            value = sp.sympify(expr).xreplace(self._point)
            if not value.is_number or value.has(sp.nan, sp.zoo, sp.oo, -sp.oo):
                raise DomainError(f"{expr} is not a finite number at these values")
            self._numbers[expr] = complex(value)
        found = self._numbers[expr]
        return found if found.imag else found.real

    def _length(self, dimension: sp.Expr) -> int:
        length: float | complex = self._number(dimension)
        if isinstance(length, complex) or round(length) < 1:
            raise DomainError(f"the dimension {dimension} is {length:g} at size {self.size}: it is too small")
        return round(length)

    def sample(self, block: NamedMatrix, rng: Generator, count: int = 1) -> Stack:
        """Draws of one building block."""
        rows, columns = map(self._length, block.shape)
        if isinstance(block, UnitVector):
            return block.prior.vectors(rows, count, rng)[..., None]
        if isinstance(block, DiagonalLevels):
            weights = [self._number(weight) for weight in block.weights]
            if min(weights) < 0:
                raise DomainError(f"a weight of {block} is negative")
            ends = [round(rows * end) for end in accumulate(weights, initial=0)]
            return np.diag(np.repeat([self._number(value) for value in block.values], np.diff(ends)))[None]
        assert isinstance(block, NoiseMatrix)
        entries = _noise(block.law, (count, rows, columns), rng)
        if block.is_complex_valued:
            entries = (entries + 1j * _noise(block.law, entries.shape, rng)) / np.sqrt(2)
        if isinstance(block, WignerMatrix):
            if (w2 := self._number(block.w2)) < 0:
                raise DomainError(f"w2 is a variance, so it cannot be {w2:g}")
            entries = np.triu(entries, 1)
            entries = entries + _transposed(entries).conj()
            index = np.arange(rows)
            entries[:, index, index] = np.sqrt(w2) * _noise(block.diagonal_law, (count, rows), rng)
        return np.asarray(entries / np.sqrt(self.size))

    def _value(self, node: sp.Basic, known: dict[sp.Basic, Stack]) -> Stack:
        if node not in known:
            known[node] = self._matrix(node, known) if node.is_Matrix else self._scalar(node, known)
        return known[node]

    def _scalar(self, node: sp.Expr, known: dict[sp.Basic, Stack]) -> Stack:
        if node in self._numbers or not node.has(sp.MatrixExpr):
            return np.full((1, 1, 1), self._number(node))
        if isinstance(node, sp.Trace | sp.Determinant):
            matrix = self._value(node.arg, known)
            found = np.trace(matrix, 0, 1, 2) if isinstance(node, sp.Trace) else np.linalg.det(matrix)
            return np.asarray(found[:, None, None])
        if isinstance(node, sp.Add | sp.Mul | sp.Pow | sp.log | sp.exp | sp.Abs):
            parts = [self._value(part, known) for part in node.args]
            if isinstance(node, sp.Add | sp.Mul):
                return reduce(add if node.is_Add else mul, parts)
            functions = {sp.Pow: np.power, sp.log: np.log, sp.exp: np.exp, sp.Abs: np.abs}
            return np.asarray(functions[node.func](*parts))
        raise InputError(f"cannot draw {node}: write a number as a Trace, or as a 1 × 1 matrix")

    def _matrix(self, node: sp.MatrixExpr, known: dict[sp.Basic, Stack]) -> Stack:
        def value(part: sp.Basic) -> Stack:
            return self._value(part, known)

        if isinstance(node, sp.Identity):
            return np.eye(self._length(node.rows))[None]
        if isinstance(node, sp.ZeroMatrix | sp.OneMatrix):
            return np.full((1, *map(self._length, node.shape)), float(isinstance(node, sp.OneMatrix)))
        if isinstance(node, sp.Transpose | sp.Adjoint):
            return _transposed(value(node.arg).conj() if isinstance(node, sp.Adjoint) else value(node.arg))
        if isinstance(node, sp.HadamardProduct):
            return reduce(mul, map(value, node.args))
        if isinstance(node, sp.MatAdd):
            return self._sum(node, known)
        if isinstance(node, sp.MatMul):
            factor, matrices = _split(node)
            return np.asarray(value(factor) * _product([value(matrix) for matrix in matrices]))
        if isinstance(node, sp.MatPow) and node.exp.is_Integer:
            base = value(node.base)
            if node.exp < 0 and not (np.linalg.cond(base, 1) < 1e14).all():
                raise DomainError(f"a draw of {node.base} is singular, so it has no inverse")
            return np.linalg.matrix_power(base, int(node.exp))
        if isinstance(node, sp.BlockMatrix):
            rows = [[value(block) for block in row] for row in node.blocks.tolist()]
            count = max(len(block) for row in rows for block in row)
            whole_ = np.block([[np.broadcast_to(b, (count, *b.shape[1:])) for b in row] for row in rows])
            if whole_.shape[1:] != tuple(map(self._length, node.shape)):
                raise DomainError(f"at size {self.size} the rounded blocks do not add up to {node.shape}")
            return whole_
        if isinstance(node, Entrywise):
            entries = value(node.matrix) * np.sqrt(self.size)
            function, on_diagonal = self._functions(node)
            result = function(entries)
            if on_diagonal:
                index = np.arange(entries.shape[1])
                result[:, index, index] = on_diagonal(entries[:, index, index])
            return np.asarray(result / np.sqrt(self.size))
        raise InputError(f"cannot draw {node}: it is not a sum, product, whole power, transpose or block")

    def _sum(self, node: sp.MatAdd, known: dict[sp.Basic, Stack]) -> Stack:
        """The terms of rank one are gathered into a single product."""
        terms, columns, rows = [], [], []
        for term in node.args:
            factor, matrices = _split(term)
            if cut := next((k for k, matrix in enumerate(matrices) if k and matrix.rows == 1), 0):
                values = [self._value(matrix, known) for matrix in matrices]
                columns.append(self._value(factor, known) * _product(values[:cut]))
                rows.append(_product(values[cut:]))
            else:
                terms.append(self._value(term, known))
        if columns:
            left, right = np.broadcast_arrays(*columns), np.broadcast_arrays(*rows)
            terms.append(np.concatenate(left, axis=2) @ np.concatenate(right, axis=1))
        return reduce(add, terms)

    def _functions(self, node: Entrywise) -> tuple[OnFloats, OnFloats | None]:
        """The transform, and the diagonal's if that is another."""
        if node not in self._transforms:
            q, own = (f.xreplace(self._point) for f in (node.function, node.diagonal_function))
            if q.has(OwnScore):
                noise = noise_matrix(node.matrix)
                on_diagonal = (
                    _with_score(own, noise.diagonal_law) if isinstance(noise, WignerMatrix) else None
                )
                self._transforms[node] = _with_score(q, noise.law), on_diagonal
            else:
                self._transforms[node] = _on_floats(q), None if own == q else _on_floats(own)
        return self._transforms[node]


def _on_floats(function: sp.Expr) -> OnFloats:
    return numpy_function(prepared(function), (0, 0))


def _with_score(function: sp.Expr, law: EntryLaw) -> OnFloats:
    """A score transform is a h(cx) + bx, and the noise evaluates h."""
    (score,), noise = function.atoms(OwnScore), law.noise
    assert noise is not None
    parts = (
        function.xreplace({score: sp.S.One, x: 0}),
        function.xreplace({score: sp.S.Zero}).diff(x),
        score.args[0].diff(x),
    )
    (a, b, c), (low, high), h = map(to_float, parts), map(float, noise.support), noise.transform()

    def transform(entries: Stack) -> Stack:
        scaled = entries if c == 1 else c * entries
        result = a * h(scaled)
        if not (low < scaled.min() <= scaled.max() < high and np.isfinite(result).all()):
            raise InputError(f"the signal moved an entry to where the noise {noise.name} has no score")
        return np.asarray(result + b * entries if b else result)

    return transform


@lru_cache(maxsize=4096)
def _split(node: sp.MatrixExpr) -> tuple[sp.Expr, list[sp.MatrixExpr]]:
    """The scalar factor of a product, and its matrices."""
    return node.as_coeff_matrices() if isinstance(node, sp.MatMul) else (sp.S.One, [node])


@lru_cache(maxsize=256)
def _is_hermitian(expression: sp.Expr) -> bool:
    """Whether that is plain from its form."""
    if not expression.is_Matrix or expression.rows != expression.cols:
        return False
    real = {part: part.args[0] for part in expression.adjoint().doit().atoms(sp.conjugate)}
    return not expression.has(sp.I) and bool(expression.adjoint().doit().xreplace(real) == expression.doit())


def _noise(law: EntryLaw, shape: tuple[int, ...], rng: Generator) -> Stack:
    if law.noise is None:
        raise InputError("a matrix of ANY noise cannot be drawn: name its noise")
    return law.noise.sample(shape, rng)


def _transposed(stack: Stack) -> Stack:
    return np.swapaxes(stack, 1, 2)


def _product(factors: list[Stack]) -> Stack:
    """It splits the product at its narrowest place, so that u uᵀ X costs no product of two large matrices."""
    if len(factors) <= 2 or factors[0].shape[1] == 1:
        return reduce(matmul, factors)
    cut = 1 if factors[-1].shape[2] == 1 else min(range(1, len(factors)), key=lambda k: factors[k].shape[1])
    return _product(factors[:cut]) @ _product(factors[cut:])
