"""A matrix expression as a tree of sums, products and inverses, on spaces that are cut into pieces.

Blocks and diagonal matrices cut a space into pieces. On those, every fixed matrix is a small matrix of
scalars, and only the random matrices are left as letters.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

import sympy as sp

from spiketheory.errors import InputError
from spiketheory.matrices import language
from spiketheory.matrices.language import N

MOST_PIECES = 400
HIGHEST_POWER = 40


class SpacePiece:
    """A stretch of coordinates, `share` × N long. Once it is cut or identified, its `parts` stand for it."""

    def __init__(self, share: sp.Expr):
        self.share = share
        self.parts: list[SpacePiece] = []


SINGLE = SpacePiece(sp.S.Zero)
"""One coordinate, such as a vector's only column."""

Axis = tuple[SpacePiece, ...]


@dataclass(frozen=True)
class Term:
    """A matrix, with the pieces of its rows and of its columns."""

    rows: Axis
    columns: Axis

    @property
    def adjoint(self) -> "Term":
        """The conjugate transpose."""
        raise NotImplementedError

    @property
    def children(self) -> Sequence["Term"]:
        """The terms that it is made of."""
        return ()

    def walk(self) -> Iterator["Term"]:
        """Itself and every term within it."""
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def has_vector(self) -> bool:
        """Whether a vector occurs in it."""
        return any(SINGLE in term.rows + term.columns for term in self.walk())


@dataclass(frozen=True)
class Fixed(Term):
    """A matrix whose block (i, j) is a multiple of the identity. `entries` are (i, j, that multiple)."""

    entries: tuple[tuple[int, int, sp.Expr], ...]

    @classmethod
    def of(cls, rows: Axis, columns: Axis, entries: Iterable[tuple[int, int, sp.Expr]]) -> "Fixed":
        """From entries in any order. Those in one place add up."""
        total: dict[tuple[int, int], sp.Expr] = {}
        for i, j, value in entries:
            total[i, j] = total.get((i, j), sp.S.Zero) + value
        return cls(
            rows, columns, tuple((*place, total[place]) for place in sorted(total) if total[place] != 0)
        )

    @classmethod
    def identity(cls, axis: Axis) -> "Fixed":
        """The identity on these pieces."""
        return cls(axis, axis, tuple((i, i, sp.S.One) for i in range(len(axis))))

    @property
    def adjoint(self) -> "Fixed":
        return Fixed.of(self.columns, self.rows, ((j, i, value) for i, j, value in self.entries))

    @property
    def scalar(self) -> sp.Expr | None:
        """The number that it multiplies by, if it is a multiple of the identity."""
        value = self.entries[0][2] if self.entries else None
        diagonal = tuple((i, i, value) for i in range(len(self.rows)))
        return value if self.rows == self.columns and self.entries == diagonal else None


@dataclass(frozen=True)
class Letter(Term):
    """A random matrix or vector, or its adjoint."""

    matrix: language.NamedMatrix
    is_adjoint: bool = False

    @property
    def adjoint(self) -> "Letter":
        if isinstance(self.matrix, language.WignerMatrix):
            return self
        return Letter(self.columns, self.rows, self.matrix, not self.is_adjoint)


@dataclass(frozen=True)
class Combination(Term):
    """A sum of terms, each with a coefficient. Their order does not matter to equality."""

    summands: tuple[tuple[sp.Expr, Term], ...] = field(compare=False)
    unordered: frozenset[tuple[sp.Expr, Term]]

    @property
    def adjoint(self) -> Term:
        return combination([(c, term.adjoint) for c, term in self.summands])

    @property
    def children(self) -> Sequence[Term]:
        return [term for _, term in self.summands]


@dataclass(frozen=True)
class FactorChain(Term):
    """A product of two or more factors."""

    factors: tuple[Term, ...]

    @property
    def adjoint(self) -> Term:
        return chain([factor.adjoint for factor in reversed(self.factors)])

    @property
    def children(self) -> Sequence[Term]:
        return self.factors


@dataclass(frozen=True)
class Inverted(Term):
    """The inverse of a term that is not fixed."""

    base: Term

    @property
    def adjoint(self) -> Term:
        return Inverted(self.columns, self.rows, self.base.adjoint)

    @property
    def children(self) -> Sequence[Term]:
        return (self.base,)


def summands(term: Term) -> Sequence[tuple[sp.Expr, Term]]:
    """The coefficients and terms of a sum, or the term itself."""
    return term.summands if isinstance(term, Combination) else [(sp.S.One, term)]


def factors(term: Term) -> tuple[sp.Expr, tuple[Term, ...]]:
    """The coefficient and factors of a product, or the term itself."""
    scale, core = summands(term)[0] if len(summands(term)) == 1 else (sp.S.One, term)
    return scale, core.factors if isinstance(core, FactorChain) else (core,)


def combination(parts: Sequence[tuple[sp.Expr, Term]]) -> Term:
    """A flat sum, with equal terms collected and the fixed ones added up."""
    rows, columns = parts[0][1].rows, parts[0][1].columns
    collected: dict[Term, sp.Expr] = {}
    entries = []
    for outer, part in parts:
        for inner, term in summands(part):
            if isinstance(term, Fixed):
                entries += [(i, j, outer * inner * value) for i, j, value in term.entries]
            else:
                collected[term] = collected.get(term, sp.S.Zero) + outer * inner
    fixed = Fixed.of(rows, columns, entries)
    kept = [(c, term) for term, c in collected.items() if c != 0]
    kept += [(sp.S.One, fixed)] if fixed.entries or not kept else []
    if len(kept) == 1 and kept[0][0] == 1:
        return kept[0][1]
    return Combination(rows, columns, tuple(kept), frozenset(kept))


def chain(parts: Sequence[Term]) -> Term:
    """A flat product, with its scalars in front and neighbouring fixed factors multiplied."""
    rows, columns, scale = parts[0].rows, parts[-1].columns, sp.S.One
    kept: list[Term] = []
    for coefficient, own in map(factors, parts):
        scale *= coefficient
        for factor in own:
            if isinstance(factor, Fixed) and kept and isinstance(last := kept[-1], Fixed):
                products = ((i, k, a * b) for i, j, a in last.entries for m, k, b in factor.entries if j == m)
                factor = Fixed.of(kept.pop().rows, factor.columns, products)
            if isinstance(factor, Fixed) and not factor.entries:
                return Fixed(rows, columns, ())
            if isinstance(factor, Fixed) and factor.scalar is not None:
                scale *= factor.scalar
            else:
                kept.append(factor)
    core = FactorChain(rows, columns, tuple(kept)) if kept[1:] else kept[0] if kept else Fixed.identity(rows)
    return combination([(scale, core)])


def inverted(term: Term) -> Term:
    """The inverse of a square term."""
    if isinstance(term, Fixed):
        matrix = sp.SparseMatrix(len(term.rows), len(term.rows), {(i, j): v for i, j, v in term.entries})
        if any(matrix[block, block].det() == 0 for block in matrix.connected_components()):
            raise InputError("a fixed matrix that is inverted is singular")
        entries = (
            (block[i], block[j], value)
            for block in matrix.connected_components()
            for (i, j), value in matrix[block, block].inv().todok().items()
        )
        return Fixed.of(term.columns, term.rows, entries)
    return Inverted(term.columns, term.rows, term)


def without_vectors(term: Term) -> Term:
    """The term with every vector set to zero. That changes it by a matrix of finite rank."""
    if SINGLE in term.rows + term.columns:
        return Fixed(term.rows, term.columns, ()) if set(term.rows + term.columns) != {SINGLE} else term
    if isinstance(term, Combination):
        return combination([(c, without_vectors(part)) for c, part in term.summands])
    if isinstance(term, FactorChain):
        return chain([without_vectors(factor) for factor in term.factors])
    return inverted(without_vectors(term.base)) if isinstance(term, Inverted) else term


def negated(term: Term, matrices: Collection[sp.Basic]) -> Term:
    """The term with the sign of some random matrices changed."""
    if isinstance(term, Combination):
        return combination([(c, negated(part, matrices)) for c, part in term.summands])
    if isinstance(term, FactorChain):
        return chain([negated(factor, matrices) for factor in term.factors])
    if isinstance(term, Inverted):
        return inverted(negated(term.base, matrices))
    return (
        combination([(sp.S.NegativeOne, term)])
        if isinstance(term, Letter) and term.matrix in matrices
        else term
    )


def is_zero(term: Term) -> bool:
    """Whether it vanishes once its products are multiplied out, with each inverse taken as a letter."""
    return all(sp.expand(value) == 0 or sp.cancel(value) == 0 for value in _words(term).values())


Word = tuple[object, ...]


def _words(term: Term) -> dict[tuple[int, Word, int], sp.Expr]:
    """The coefficient of each word in the blocks of the letters, by the block of the term that holds it."""
    found: dict[tuple[int, Word, int], sp.Expr] = {}
    if isinstance(term, Fixed):
        return {(i, (), j): value for i, j, value in term.entries}
    if isinstance(term, Combination):
        for c, part in term.summands:
            for key, value in _words(part).items():
                found[key] = found.get(key, 0) + c * value
    elif isinstance(term, FactorChain):
        first, rest = _words(term.factors[0]), _words(chain(term.factors[1:]))
        if len(first) * len(rest) > 10**5:
            raise InputError("this is too large to be multiplied out: write it as A + A.T or as A*B*A.T")
        for (i, left, j), a in first.items():
            for (m, right, k), b in rest.items():
                if j == m:
                    found[i, left + right, k] = found.get((i, left + right, k), 0) + a * b
    else:
        blocks = ((i, j) for i in range(len(term.rows)) for j in range(len(term.columns)))
        return {(i, ((term, i, j),), j): sp.S.One for i, j in blocks}
    return found


@dataclass(frozen=True)
class Draft:
    """A matrix whose spaces may still be cut. `build` makes its term once all cuts are known."""

    rows: Axis
    columns: Axis
    build: Callable[[], Term]


class TreeReader:
    """Reads expressions that share their matrices. It collects their `symbols`, and `conditions` on those."""

    def __init__(self) -> None:
        self.conditions: list[sp.Basic] = []
        self.symbols: set[sp.Symbol] = set()
        self._axes: dict[sp.Basic, tuple[Axis, Axis]] = {}
        self._cuts = 0

    def square(self, expr: sp.MatrixExpr) -> Draft:
        """A matrix whose rows and columns are one space."""
        draft = self.read(expr)
        self.identify(draft.rows, draft.columns)
        return draft

    def read(self, expr: sp.Basic, transposed: bool = False, conjugated: bool = False) -> Draft:
        """An expression, or its transpose, conjugate or adjoint."""
        if isinstance(expr, sp.Transpose | sp.Adjoint):
            return self.read(expr.arg, not transposed, conjugated ^ isinstance(expr, sp.Adjoint))
        if isinstance(expr, sp.MatAdd):
            return self._sum([self.read(term, transposed, conjugated) for term in expr.args])
        if isinstance(expr, sp.MatMul):
            scale, matrices = expr.as_coeff_matrices()
            parts = [self.read(matrix, transposed, conjugated) for matrix in matrices]
            return self._product(self._scalar(scale), parts[::-1] if transposed else parts)
        if isinstance(expr, sp.MatPow):
            return self._power(self.read(expr.base, transposed, conjugated), expr)
        if isinstance(expr, sp.BlockMatrix):
            grid = [
                [self.read(block, transposed, conjugated) for block in row] for row in expr.blocks.tolist()
            ]
            return self._blocks(list(zip(*grid, strict=True)) if transposed else grid)
        if getattr(expr, "is_complex_valued", False) and transposed != conjugated:
            raise InputError(f"{expr} is complex, so a limit takes {expr}.adjoint() and not its transpose")
        leaf = self._leaf(expr)
        return Draft(leaf.columns, leaf.rows, lambda: leaf.build().adjoint) if transposed else leaf

    def identify(self, first: Axis, second: Axis) -> None:
        """Make two axes of equal length one space, by cutting each wherever the other is cut."""
        while (first := _uncut(first)) and (second := _uncut(second)):
            a, b = first[0], second[0]
            if a is not b:
                if SINGLE in (a, b):
                    raise InputError("a dimension of 1 meets one that is a multiple of N")
                if (excess := sp.cancel(a.share - b.share)) == 0:
                    a.parts = [b]
                elif len(first) == 1 or (len(second) > 1 and excess.is_positive):
                    a.parts = [b, self._piece(excess)]
                elif len(second) == 1 or excess.is_negative:
                    b.parts = [a, self._piece(-excess)]
                else:
                    raise InputError(
                        f"blocks of sizes {a.share * N} and {b.share * N} start together, and it is not "
                        "known which is longer: give numbers for them"
                    )
            first, second = _uncut(first)[1:], _uncut(second)[1:]

    def _piece(self, share: sp.Expr) -> SpacePiece:
        self.conditions.append(share > 0)
        self._cuts += 1
        if self._cuts > 50 * MOST_PIECES:
            raise InputError("the blocks cut one another into too many pieces")
        return SpacePiece(share)

    def _axis(self, size: sp.Expr) -> Axis:
        if size.is_Integer and size <= MOST_PIECES:
            return (SINGLE,) * int(size)
        if (share := sp.cancel(size / N)).has(N):
            raise InputError(f"a dimension is a multiple of N, or 1, and not {size}")
        return (self._piece(self._scalar(share)),)

    def _scalar(self, value: sp.Expr) -> sp.Expr:
        if value.has(N, sp.Trace, sp.MatrixExpr):
            raise InputError(f"a coefficient cannot hold N or a matrix, and {value} does")
        if value.has(sp.I, sp.nan, sp.zoo, sp.oo, -sp.oo) or value.is_real is False:
            raise InputError(f"a coefficient must be a finite real number, and {value} is not")
        self.symbols |= value.free_symbols
        return value.xreplace({f: sp.Rational(str(float(f))) for f in value.atoms(sp.Float)})

    def _leaf(self, expr: sp.Basic) -> Draft:
        if isinstance(expr, language.DiagonalLevels):
            size = self._axis(expr.rows)[0].share
            if len(expr.values) > MOST_PIECES:
                raise InputError(f"{expr} has {len(expr.values)} values, and the limit is {MOST_PIECES}")
            axis = tuple(self._piece(size * self._scalar(weight)) for weight in expr.weights)
            return _diagonal(axis, [self._scalar(value) for value in expr.values])
        if isinstance(expr, sp.Identity):
            axis = self._axis(expr.rows)
            return _diagonal(axis, [sp.S.One] * len(axis))
        if isinstance(expr, language.NamedMatrix):
            if expr not in self._axes:
                rows = self._axis(expr.rows)
                self._axes[expr] = (
                    rows,
                    rows if isinstance(expr, language.WignerMatrix) else self._axis(expr.cols),
                )
            rows, columns = self._axes[expr]
            if isinstance(expr, language.IidMatrix) and rows == columns:
                raise InputError(f"{expr} is a single random number, which has no limit")
            if isinstance(expr, language.UnitVector) and expr.args[3] == _ONES.args[3] and rows != columns:
                return Draft(rows, columns, lambda: _equal_entries(_uncut(rows)))
            return Draft(rows, columns, lambda: Letter(_uncut(rows), _uncut(columns), expr))
        if isinstance(expr, sp.ZeroMatrix | sp.MatrixBase):
            rows, columns = self._axis(sp.S(expr.rows)), self._axis(sp.S(expr.cols))
            given = expr.todok().items() if isinstance(expr, sp.MatrixBase) else ()
            entries = [(i, j, self._scalar(value)) for (i, j), value in given]
            return Draft(rows, columns, lambda: Fixed.of(_uncut(rows), _uncut(columns), entries))
        raise InputError(f"{expr} is not made of sums, products, transposes, inverses and blocks")

    def _sum(self, parts: Sequence[Draft]) -> Draft:
        for part in parts[1:]:
            self.identify(parts[0].rows, part.rows)
            self.identify(parts[0].columns, part.columns)
        return Draft(
            parts[0].rows, parts[0].columns, lambda: combination([(sp.S.One, p.build()) for p in parts])
        )

    def _product(self, scale: sp.Expr, parts: Sequence[Draft]) -> Draft:
        for left, right in pairwise(parts):
            self.identify(left.columns, right.rows)
        return Draft(
            parts[0].rows,
            parts[-1].columns,
            lambda: combination([(scale, chain([p.build() for p in parts]))]),
        )

    def _power(self, base: Draft, expr: sp.MatPow) -> Draft:
        self.identify(base.rows, base.columns)
        exponent = self._scalar(expr.exp)

        def build() -> Term:
            term = base.build()
            if (
                isinstance(term, Fixed)
                and not exponent.is_Integer
                and all(i == j for i, j, _ in term.entries)
            ):
                term = term if exponent.is_positive else inverted(term)
                size = exponent if exponent.is_positive else -exponent
                assert isinstance(term, Fixed)
                return Fixed.of(
                    term.rows, term.columns, ((i, j, self._scalar(v**size)) for i, j, v in term.entries)
                )
            if not exponent.is_Integer or abs(exponent) > HIGHEST_POWER:
                raise InputError(
                    f"a power must be a whole number up to {HIGHEST_POWER}, and {expr} has {exponent}"
                )
            return chain(
                [Fixed.identity(term.rows), *[inverted(term) if exponent < 0 else term] * abs(exponent)]
            )

        return Draft(base.rows, base.columns, build)

    def _blocks(self, grid: Sequence[Sequence[Draft]]) -> Draft:
        for row in grid:
            for block, top in zip(row, grid[0], strict=True):
                self.identify(row[0].rows, block.rows)
                self.identify(top.columns, block.columns)
        heights, widths = [row[0].rows for row in grid], [block.columns for block in grid[0]]

        def build() -> Term:
            lefts, rights = _embeddings(heights), [embedding.adjoint for embedding in _embeddings(widths)]
            placed = (
                chain([left, block.build(), right])
                for left, row in zip(lefts, grid, strict=True)
                for right, block in zip(rights, row, strict=True)
            )
            return combination([(sp.S.One, term) for term in placed])

        return Draft(sum(heights, ()), sum(widths, ()), build)


def _uncut(axis: Sequence[SpacePiece]) -> Axis:
    """The pieces that an axis consists of now."""
    pieces, waiting = [], list(reversed(axis))
    while waiting:
        if (piece := waiting.pop()).parts:
            waiting += reversed(piece.parts)
        else:
            pieces.append(piece)
    if len(pieces) > MOST_PIECES:
        raise InputError(f"the blocks cut a space into more than {MOST_PIECES} pieces")
    return tuple(pieces)


_ONES = language.vector("ones", N, "positive")


def _equal_entries(axis: Axis) -> Term:
    """The unit vector of equal entries. On any one piece, all such vectors are multiples of one letter."""
    length, embeddings = sp.Add(*(piece.share for piece in axis)), _embeddings([(piece,) for piece in axis])
    return combination(
        [
            (sp.sqrt(sp.cancel(piece.share / length)), chain([embedding, Letter((piece,), (SINGLE,), _ONES)]))
            for piece, embedding in zip(axis, embeddings, strict=True)
        ]
    )


def _diagonal(axis: Axis, values: Sequence[sp.Expr]) -> Draft:
    def build() -> Term:
        spread = [value for piece, value in zip(axis, values, strict=True) for _ in _uncut([piece])]
        return Fixed.of(_uncut(axis), _uncut(axis), ((i, i, value) for i, value in enumerate(spread)))

    return Draft(axis, axis, build)


def _embeddings(axes: Sequence[Axis]) -> list[Fixed]:
    """The maps from each of some spaces into their direct sum."""
    parts = [_uncut(axis) for axis in axes]
    whole, starts = sum(parts, ()), accumulate(map(len, parts), initial=0)
    return [
        Fixed(whole, part, tuple((start + k, k, sp.S.One) for k in range(len(part))))
        for part, start in zip(parts, starts, strict=False)
    ]
