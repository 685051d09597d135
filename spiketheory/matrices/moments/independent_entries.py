"""The families of independent entries that words are written in: the parts of each matrix and vector."""

from dataclasses import dataclass, field
from functools import cached_property

import sympy as sp

from spiketheory.matrices.language import N, NamedMatrix, NoiseMatrix, UnitVector, WignerMatrix, x
from spiketheory.matrices.moments.entry_moments import Variate

PLAIN, CONJUGATED = 0, 1
"""The variants that every source has. The others are centred functions of a real entry."""


@dataclass(eq=False)
class EntrySource:
    """The part of a matrix between two index ranges, or of a vector in one. Its entries are of order one.

    `sizes` holds the length of each range. A part `is_mirrored` if it lies on a Wigner matrix's diagonal.
    """

    matrix: NamedMatrix
    sizes: tuple[sp.Expr, ...]
    is_mirrored: bool
    conditions: set[sp.Basic]
    variants: list[tuple[sp.Expr, sp.Expr]] = field(default_factory=list)
    """The function of x that each variant is, off the diagonal and on it."""

    def __post_init__(self) -> None:
        self.is_own_transpose = self.is_mirrored and not self.matrix.is_complex_valued
        self.variants += [(x, self.on_diagonal.scale * x if self.is_mirrored else x)] * 2

    @cached_property
    def off_diagonal(self) -> Variate:
        """The variable behind an entry."""
        assert isinstance(self.matrix, NoiseMatrix)
        return Variate(self.matrix.law, conditions=self.conditions)

    @cached_property
    def on_diagonal(self) -> Variate:
        """The variable behind a diagonal entry of a mirrored part."""
        assert isinstance(self.matrix, WignerMatrix)
        return Variate(self.matrix.diagonal_law, sp.sqrt(self.matrix.w2), True, self.conditions)

    def variant(self, off_diagonal: sp.Expr, on_diagonal: sp.Expr) -> int:
        """The number of a centred function."""
        if (off_diagonal, on_diagonal) not in self.variants:
            self.variants.append((off_diagonal, on_diagonal))
        return self.variants.index((off_diagonal, on_diagonal))

    def moment(self, variants: tuple[int, ...], is_loop: bool) -> sp.Expr:
        """The mean of a product of variants of one entry."""
        if is_loop:
            return self.on_diagonal.mean(sp.prod(self.variants[k][1] for k in variants))
        if self.matrix.is_complex_valued:
            return self.off_diagonal.complex_moment(variants.count(PLAIN), variants.count(CONJUGATED))
        return self.off_diagonal.mean(sp.prod(self.variants[k][0] for k in variants))

    def is_symmetric(self, highest: int) -> bool:
        """Whether the odd moments of a plain entry vanish, up to the `highest`. That one must be finite."""
        if isinstance(self.matrix, UnitVector):
            return self.matrix.prior.is_centred
        variates = [self.off_diagonal, *([self.on_diagonal] if self.is_mirrored else [])]
        moments = [[variate.moment(k) for k in range(highest + 1)] for variate in variates]
        return all(moment == 0 for each in moments for moment in each[1::2])

    @property
    def unit(self) -> sp.Expr:
        """The size of the matrix's own entries."""
        return 1 / sp.sqrt(self.matrix.rows if isinstance(self.matrix, UnitVector) else N)
