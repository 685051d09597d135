"""Multiplies an expression out into words, down to a given depth below its highest order.

An entrywise function is expanded about the noise. Each entry √N M_ij is c ξ_ij + ε_ij, where ξ is the noise
and ε, of order 1/√N, comes from the spikes. So q(√N M_ij) = Σ q⁽ᵐ⁾(c ξ_ij) ε_ijᵐ/m!. Each q⁽ᵐ⁾ is its mean
plus a centred rest, and the vectors in εᵐ become marks and hairs at i and j.
"""

from collections import defaultdict
from dataclasses import replace
from functools import reduce
from itertools import accumulate, product
from math import inf
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from spiketheory.arithmetic.rationals import as_flint
from spiketheory.errors import InputError
from spiketheory.matrices.language import (
    DiagonalLevels,
    Entrywise,
    N,
    NamedMatrix,
    OwnScore,
    UnitVector,
    WignerMatrix,
    x,
)
from spiketheory.matrices.moments.factors import FactorTable, expanded
from spiketheory.matrices.moments.independent_entries import CONJUGATED, PLAIN, EntrySource
from spiketheory.matrices.moments.index_ranges import IndexRanges
from spiketheory.matrices.moments.walks import WalkCounter
from spiketheory.matrices.moments.words import (
    CUT,
    NOTHING,
    Hair,
    Hop,
    Mark,
    Path,
    Word,
    WordAlgebra,
    Words,
    backwards,
)

Parts = dict[tuple[int, int], Words]
"""A matrix, by its range of rows and its range of columns. A part that is left out is zero."""

ROOT_N = sp.Dummy("root_N", positive=True)


class Multiplier:
    """Writes expressions as words. It drops those that lie more than `depth` below the highest order."""

    def __init__(self, expression: sp.Basic, depth: float, for_mean: bool):
        """If only the mean is wanted, words whose mean is plainly too small are dropped early."""
        self.table, self._ranges = FactorTable(), IndexRanges(expression)
        self.sources: list[EntrySource] = []
        self.counter = WalkCounter(self.sources, self.table)
        self.algebra = WordAlgebra(self.table, depth, self.counter.alone if for_mean else lambda *_: True)
        self.conditions: set[sp.Basic] = set()
        self._numbers: dict[tuple[str, int, int], int] = {}
        self._known: dict[tuple[sp.Basic, bool, bool], Parts] = {}

    def number(self, node: sp.Expr, conjugate: bool = False) -> Words:
        """A polynomial in traces, or a 1 × 1 matrix."""
        if node.is_Matrix:
            if node.shape != (1, 1):
                raise InputError(f"{node} is a matrix: take its Trace, or a quadratic form such as u.T*M*u")
            return self._matrix(node, conjugate).get((0, 0), NOTHING)
        if not node.has(sp.MatrixExpr):
            return self._constant(sp.conjugate(node) if conjugate else node)
        if isinstance(node, sp.Trace):
            sizes = self._ranges.sizes(node.arg.rows)
            parts = self._matrix(node.arg, conjugate, is_traced=1 not in sizes)
            return self.algebra.add(
                self.algebra.trace(part, sizes[a]) for (a, b), part in parts.items() if a == b
            )
        if isinstance(node, sp.conjugate | sp.adjoint | sp.transpose):
            return self.number(node.args[0], conjugate == isinstance(node, sp.transpose))
        if node.is_Add:
            return self.algebra.add(self.number(term, conjugate) for term in node.args)
        if node.is_Mul:
            return reduce(self.algebra.scaled, (self.number(factor, conjugate) for factor in node.args))
        if node.is_Pow and node.exp.is_Integer and node.exp > 0:
            return reduce(self.algebra.scaled, [self.number(node.base, conjugate)] * int(node.exp))
        raise InputError(f"{node} is not a polynomial in traces and 1 × 1 matrices such as u.T*M*u")

    def _constant(self, value: sp.Expr, order: int | None = None) -> Words:
        coefficient, rest = value.as_coeff_Mul(rational=True)
        if value == 0:
            return NOTHING
        if order is None:
            order = order_in_root_n(rest) if self.algebra.depth < inf else 0
        return Words.of(Word(order, CUT, (), self.table.product(rest)), as_flint(coefficient))

    def _matrix(self, node: sp.MatrixExpr, conjugate: bool, is_traced: bool = False) -> Parts:
        if (key := (node, conjugate, is_traced)) not in self._known:
            self._known[key] = self._multiplied_out(*key)
        return self._known[key]

    def _multiplied_out(self, node: sp.MatrixExpr, conjugate: bool, is_traced: bool) -> Parts:
        rows, columns = map(self._ranges.sizes, node.shape)
        places = list(product(range(len(rows)), range(len(columns))))
        if isinstance(node, sp.ZeroMatrix):
            return {}
        if isinstance(node, sp.Identity) or (isinstance(node, sp.MatPow) and node.exp == 0):
            return {(a, a): Words.of(Word(0, CUT if size == 1 else ((),))) for a, size in enumerate(rows)}
        if isinstance(node, sp.OneMatrix):
            return {(a, b): Words.of(Word((rows[a] != 1) + (columns[b] != 1), CUT)) for a, b in places}
        if isinstance(node, DiagonalLevels):
            return self._levels(node)
        if isinstance(node, NamedMatrix):
            return {(a, b): self._entries(node, a, b, conjugate) for a, b in places}
        if isinstance(node, sp.Transpose | sp.Adjoint):
            parts = self._matrix(node.arg, conjugate != isinstance(node, sp.Adjoint))
            return {(b, a): _transposed(part) for (a, b), part in parts.items()}
        if isinstance(node, sp.MatAdd):
            terms = [self._matrix(term, conjugate, is_traced) for term in node.args]
            return {
                at: self.algebra.add(term.get(at, NOTHING) for term in terms) for at in set().union(*terms)
            }
        if isinstance(node, sp.MatMul):
            factor, matrices = node.as_coeff_matrices()
            number, parts = self.number(factor, conjugate), self._chain(matrices, conjugate, is_traced)
            return {at: self.algebra.scaled(number, part) for at, part in parts.items()}
        if isinstance(node, sp.MatPow) and node.exp.is_Integer and node.exp > 0:
            return self._chain([node], conjugate, is_traced)
        if isinstance(node, sp.BlockMatrix):
            return self._blocks(node, conjugate)
        if isinstance(node, Entrywise):
            if 1 in (*rows, *columns):
                raise InputError("moments take an entrywise function of a matrix whose sides all grow with N")
            parts = self._matrix(node.matrix, False)
            return {(a, b): self._taylor(node, parts.get((a, b), NOTHING), a == b) for a, b in places}
        raise InputError(f"{node} is not a polynomial in random matrices")

    def _levels(self, matrix: DiagonalLevels) -> Parts:
        changes = [sp.expand(end * matrix.rows) for end in accumulate(matrix.weights)]
        parts, level = {}, 0
        for a, end in enumerate(self._ranges.ends(matrix.rows)):
            parts[a, a] = self.algebra.scaled(self._constant(matrix.values[level]), Words.of(Word(0, ((),))))
            level += end == changes[level]
        return parts

    def _entries(self, matrix: NamedMatrix, a: int, b: int, conjugate: bool) -> Words:
        is_wigner = isinstance(matrix, WignerMatrix)
        if is_wigner and (a > b or (a == b and conjugate)):
            return _transposed(self._entries(matrix, b, a, not conjugate))
        sizes = self._ranges.sizes(matrix.rows)[a], self._ranges.sizes(matrix.cols)[b]
        if sizes == (1, 1) or (is_wigner and 1 in sizes):
            raise InputError(f"moments cannot take a single row or entry out of {matrix}")
        number = self._numbers.setdefault((matrix.name, a, b), len(self.sources))
        if number == len(self.sources):
            growing = tuple(size for size in sizes if size != 1)
            self.sources.append(EntrySource(matrix, growing, is_wigner and a == b, self.conditions))
        source = self.sources[number]
        variant = CONJUGATED if conjugate and matrix.is_complex_valued else PLAIN
        paths: tuple[Path, ...]
        if 1 in sizes:
            mark = (Mark(number, variant),)
            if isinstance(matrix, UnitVector) and (
                matrix.prior.is_flat or len(self._ranges.sizes(matrix.rows)) == 1
            ):
                self.algebra.counting.add(mark + mark)
            paths = (mark, ()) if sizes[1] == 1 else ((), mark)
        else:
            paths = ((Hop(number, variant, int(not source.is_own_transpose)),),)
        return Words.of(Word(0, paths, (), self.table.product(source.unit)))

    def _chain(self, matrices: list[sp.MatrixExpr], conjugate: bool, is_traced: bool) -> Parts:
        first, *others = (factor for matrix in matrices for factor in _factors(matrix))
        result = self._matrix(first, conjugate)
        for matrix in others:
            inner, sums = self._ranges.sizes(matrix.rows), defaultdict(list)
            for ((a, b), left), ((c, d), right) in product(
                result.items(), self._matrix(matrix, conjugate).items()
            ):
                if b == c:
                    sums[a, d].append(self.algebra.series(left, right, inner[b], is_traced))
            result = {at: self.algebra.add(terms) for at, terms in sums.items()}
        return result

    def _blocks(self, matrix: sp.BlockMatrix, conjugate: bool) -> Parts:
        first_rows, first_columns = (
            list(accumulate((len(self._ranges.sizes(size)) for size in sizes), initial=0))
            for sizes in (matrix.rowblocksizes, matrix.colblocksizes)
        )
        return {
            (first_rows[i] + a, first_columns[j] + b): part
            for i, row in enumerate(matrix.blocks.tolist())
            for j, block in enumerate(row)
            for (a, b), part in self._matrix(block, conjugate).items()
        }

    def _taylor(self, node: Entrywise, part: Words, meets_diagonal: bool) -> Words:
        """One part of an entrywise function, as the module's docstring describes it."""
        hop, scale, epsilon = self._noise_and_spikes(node, part)
        source = None if hop is None else self.sources[hop.source]
        is_mirrored = source is not None and source.is_mirrored
        q, q_diagonal = node.function, node.diagonal_function if meets_diagonal else node.function
        if q != q_diagonal and source is not None and not is_mirrored:
            raise InputError("moments take a function of the diagonal's own only for a Wigner matrix")
        if epsilon.terms:
            for function in {q, q_diagonal}:
                self._check_expansion(function, source)

        terms, power, m = [Words({}, 0)], Words.of(Word(0, CUT)), 0
        while power.terms and power.top + 1 >= -self.algebra.depth and (q, q_diagonal) != (0, 0):
            centred, mean, diagonal_mean = self._centred(q, q_diagonal, hop, scale)
            if centred is not None:
                terms.append(self._carrying(power, sp.S.One, 0, ((centred,),)))
            terms.append(self._carrying(power, mean, 1, CUT))
            terms.append(self._carrying(power, expanded(diagonal_mean - mean), -1, ((),)))
            m += 1
            q, q_diagonal = q.diff(x) / m, q_diagonal.diff(x) / m
            power = self.algebra.product(power, epsilon, _side_by_side)
        return self.algebra.add(terms)

    def _centred(
        self, q: sp.Expr, q_diagonal: sp.Expr, hop: Hop | None, scale: sp.Expr
    ) -> tuple[Hop | None, sp.Expr, sp.Expr]:
        """q(c ξ) less its mean, if that is random, and the mean off the diagonal and on it."""
        if hop is None:
            return None, q.subs(x, 0), q_diagonal.subs(x, 0)
        source = self.sources[hop.source]
        noise_off, noise_on = source.variants[hop.variant]
        off, on = q.subs(x, scale * noise_off), q_diagonal.subs(x, scale * noise_on)
        mean = source.off_diagonal.mean(off)
        diagonal_mean = source.on_diagonal.mean(on) if source.is_mirrored else mean
        if not (off.has(x) or on.has(x)):
            return None, mean, diagonal_mean
        return hop._replace(variant=source.variant(off - mean, on - diagonal_mean)), mean, diagonal_mean

    def _noise_and_spikes(self, node: Entrywise, part: Words) -> tuple[Hop | None, sp.Expr, Words]:
        """ξ, c and ε. In ε, each word's two paths hang from i and from j."""
        noise = {word: c for word, c in part.terms.items() if len(word.paths) == 1}
        scale = sp.expand(sp.sqrt(N) * self.table.expression({word.factors: c for word, c in noise.items()}))
        match list({(*word.paths, *word.walks) for word in noise}):
            case []:
                hop, is_simple = None, True
            case [[[Hop() as hop]]]:
                is_simple = not scale.has(N)
            case _:
                hop, is_simple = None, False
        if not is_simple or (part.top > 0 and self.algebra.depth < inf):
            raise InputError(
                "moments take an entrywise function of one matrix of noise, plus or times spikes of bounded "
                f"size, and {node.matrix} is not of that form"
            )
        spikes = {}
        for word, c in part.terms.items():
            if word not in noise:  # its entries are N times smaller than its norm
                hanging = Hair.along(word.paths[0]), Hair.along(backwards(word.paths[1]))
                spikes[word._replace(order=word.order - 2, paths=hanging)] = c
        return hop, scale, self.algebra.scaled(self._constant(sp.sqrt(N), 1), Words(spikes, part.top - 2))

    def _check_expansion(self, q: sp.Expr, source: EntrySource | None) -> None:
        if self.algebra.depth == inf and not q.is_polynomial(x):
            raise InputError(
                f"with a spike, the function {q} has no exact moments at a finite N: take rm.limit"
            )
        if not _is_smooth(q):
            raise InputError(
                f"with a spike, an entrywise function must be smooth on the whole line, and {q} is not"
            )
        if q.has(OwnScore) and source is not None:
            for variate in [source.off_diagonal, *([source.on_diagonal] if source.is_mirrored else [])]:
                noise = variate.law.noise
                if noise and (noise.support != (-sp.oo, sp.oo) or noise.g_h.expr.is_infinite):
                    raise InputError(f"the score of the noise {noise.name} is not smooth on the whole line")

    def _carrying(self, power: Words, factor: sp.Expr, order: int, paths: tuple[Path, ...]) -> Words:
        """A power of ε times the entries of a matrix with these `paths`, each of the size factor/√N."""
        carrier = self.algebra.scaled(self._constant(factor / sp.sqrt(N), order), Words.of(Word(0, paths)))

        def join(hanging: tuple[Path, ...], middle: tuple[Path, ...]) -> Any:
            return hanging if middle == CUT else (hanging[0] + middle[0] + hanging[1],), (), ()

        return self.algebra.product(power, carrier, join)


def order_in_root_n(value: sp.Expr) -> int:
    """The k for which a value grows like N^(k/2)."""
    if not value.has(N):
        return 0
    rational = value.xreplace({N: ROOT_N**2})
    if not rational.is_rational_function(ROOT_N):
        raise InputError(f"a limit takes factors that are rational in √N, and {value} is not")
    top, bottom = sp.fraction(sp.together(rational))
    return int(sp.degree(top, ROOT_N) - sp.degree(bottom, ROOT_N))


def _factors(node: sp.MatrixExpr) -> list[sp.MatrixExpr]:
    """A product's factors, with powers written out. Taken one by one, they keep the words few."""
    if isinstance(node, sp.MatPow) and node.exp.is_Integer and node.exp > 0:
        return _factors(node.base) * int(node.exp)
    if isinstance(node, sp.MatMul) and all(factor.is_Matrix for factor in node.args):
        return [factor for part in node.args for factor in _factors(part)]
    return [node]


def _transposed(part: Words) -> Words:
    terms = {w._replace(paths=tuple(map(backwards, reversed(w.paths)))): c for w, c in part.terms.items()}
    return replace(part, terms=terms)


def _side_by_side(first: tuple[Path, ...], second: tuple[Path, ...]) -> Any:
    return tuple(tuple(sorted(a + b)) for a, b in zip(first, second, strict=True)), (), ()


_ENTIRE = (sp.Add, sp.Mul, sp.exp, sp.sin, sp.cos, sp.sinh, sp.cosh, sp.erf, sp.erfc)
_SMOOTH_ON_THE_LINE = (sp.tanh, sp.sech, sp.atan, sp.asinh, OwnScore)


def _is_smooth(q: sp.Expr) -> bool:
    """Whether that is plain from its form. An unknown function of x stands for any smooth one."""
    if q == x or not q.has(x) or (isinstance(q, AppliedUndef) and q.args == (x,)):
        return True
    if q.is_Pow or isinstance(q, sp.log):
        safe = q.args[0].is_positive or (q.is_Pow and q.exp.is_Integer and q.exp > 0)
    else:
        safe = isinstance(q, (*_ENTIRE, *_SMOOTH_ON_THE_LINE))
    return bool(safe) and all(map(_is_smooth, q.args))
