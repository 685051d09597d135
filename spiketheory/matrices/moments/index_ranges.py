"""Cuts each dimension into ranges, inside which no block ends and no diagonal matrix changes its value."""

from collections import defaultdict
from functools import cmp_to_key
from itertools import accumulate, pairwise, product

import sympy as sp

from spiketheory.errors import InputError
from spiketheory.matrices.language import DiagonalLevels, N

MOST_RANGES = 64


class IndexRanges:
    """The ranges of every dimension in an expression."""

    def __init__(self, expression: sp.Basic):
        self._cuts: dict[sp.Expr, set[sp.Expr]] = defaultdict(set)
        for matrix in expression.atoms(DiagonalLevels):
            ends = accumulate(weight * matrix.rows for weight in matrix.weights)
            self._cuts[sp.expand(matrix.rows)].update(map(sp.expand, ends))
        sides = [
            [sp.expand(size) for size in sizes]
            for matrix in expression.atoms(sp.BlockMatrix)
            for sizes in (matrix.rowblocksizes, matrix.colblocksizes)
        ]
        while any([self._share(sizes) for sizes in sides]):  # noqa: C419 (every side must take its turn)
            if max(map(len, self._cuts.values())) > MOST_RANGES:
                raise InputError(
                    f"the blocks and diagonals cut a dimension into more than {MOST_RANGES} parts"
                )

    def ends(self, dimension: sp.Expr) -> list[sp.Expr]:
        """Where each range of a dimension ends, in order."""
        size = sp.expand(dimension)
        inner = sorted(self._cuts[size] - {size}, key=cmp_to_key(_compare))
        return [*inner, size]

    def sizes(self, dimension: sp.Expr) -> list[sp.Expr]:
        """The length of each range."""
        return [end - start for start, end in pairwise([0, *self.ends(dimension)])]

    def _share(self, sizes: list[sp.Expr]) -> bool:
        """Passes the cuts between a block matrix's side and its blocks. It says whether any was new."""
        before = sum(map(len, self._cuts.values()))
        whole = self._cuts[sp.Add(*sizes)]
        blocks = list(zip(accumulate(sizes, initial=sp.S.Zero), sizes, strict=False))
        from_blocks = {start + cut for start, size in blocks for cut in {*self._cuts[size], size}}
        for cut, (start, size) in product(whole - from_blocks, blocks):
            if _compare(cut, start) > 0 > _compare(cut, start + size):
                self._cuts[size].add(cut - start)
        whole |= from_blocks
        return sum(map(len, self._cuts.values())) > before


def _compare(first: sp.Expr, second: sp.Expr) -> int:
    """The order of two places at large N."""
    gap = sp.factor(sp.expand(first - second).coeff(N) or first - second)
    if gap == 0 or gap.is_positive or gap.is_negative:
        return int(sp.sign(gap))
    raise InputError(
        f"cannot tell whether the index {first} comes before {second}: give their symbols values"
    )
