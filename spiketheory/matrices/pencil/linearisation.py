"""A symmetric block matrix, linear in the random matrices, whose Schur complement is a given expression.

Each product and each inverse gets new blocks. The blocks are symmetric, so the
signs of the pencil's eigenvalues count those of the expression.
"""

from collections import defaultdict
from collections.abc import Collection

import sympy as sp

from spiketheory.errors import InputError
from spiketheory.matrices.pencil.expression_tree import (
    Axis,
    Combination,
    FactorChain,
    Fixed,
    Inverted,
    Letter,
    SpacePiece,
    Term,
    chain,
)

MOST_BLOCKS = 2000

z = sp.Dummy("z")
"""The spectral parameter. It enters only the constants of a pencil, and those linearly."""

Port = tuple[tuple[tuple[int, sp.Expr], ...], ...]
"""Where an axis enters a pencil: for each of its pieces, the blocks that it enters and a factor for each."""


class Pencil:
    """A symmetric matrix of blocks.

    Attributes
    ----------
    pieces
        The space of each block row.
    constants
        The multiple of the identity in each block.
    letters
        For each random matrix X, the coefficient of P X Qᵀ for each pair of ports P and Q.
    """

    def __init__(self) -> None:
        self.pieces: list[SpacePiece] = []
        self.constants: dict[tuple[int, int], sp.Expr] = defaultdict(lambda: sp.S.Zero)
        self.letters: dict[Letter, dict[tuple[Port, Port], sp.Expr]] = {}

    def grow(self, axis: Axis) -> Port:
        """Add a block row and column for each piece of an axis."""
        start = len(self.pieces)
        self.pieces += axis
        if len(self.pieces) > MOST_BLOCKS:
            raise InputError(f"the expression is too large: its pencil has more than {MOST_BLOCKS} blocks")
        return tuple(((block, sp.S.One),) for block in range(start, len(self.pieces)))

    def add_symmetric(self, term: Term, port: Port, scale: sp.Expr = sp.S.One) -> None:
        """Add scale × the symmetric part of a term to the Schur complement, at a port."""
        if isinstance(term, Combination):
            left = {part: c for c, part in term.summands}
            for c, part in term.summands:
                if left.pop(part, None) is None:
                    continue
                if left.get(mirror := part.adjoint) == c:
                    del left[mirror]
                    self.add(part, port, port, scale * c)
                else:
                    self.add_symmetric(part, port, scale * c)
        elif isinstance(term, FactorChain) and term.factors[0] == term.factors[-1].adjoint:
            first, *middle, _ = term.factors
            if isinstance(first, Fixed):
                inner = _through(port, first)
            else:
                end, inner = self.link(first.columns)
                self.add(first, port, end)
            self.add_symmetric(chain([Fixed.identity(first.columns), *middle]), inner, scale)
        elif isinstance(term, Inverted) and scale.is_nonzero and term == term.adjoint:
            inner = self.grow(term.rows)
            self.add(Fixed.identity(term.rows), port, inner)
            self.add_symmetric(term.base, inner, -1 / scale)
        else:
            self.add(term, port, port, scale / 2)

    def add(self, term: Term, left: Port, right: Port, scale: sp.Expr = sp.S.One) -> None:
        """Add scale × a term to the Schur complement between two ports, and its adjoint opposite."""
        if isinstance(term, Fixed):
            for i, j, value in term.entries:
                for row, a in left[i]:
                    for column, b in right[j]:
                        self.constants[row, column] += scale * value * a * b
                        self.constants[column, row] += scale * value * a * b
        elif isinstance(term, Combination):
            for c, part in term.summands:
                self.add(part, left, right, scale * c)
        elif isinstance(term, FactorChain):
            self._add_product(term, left, right, scale)
        elif scale.has(z) or isinstance(term, Inverted):
            end, start = (
                self.grow(term.rows),
                self.grow(term.columns if isinstance(term, Inverted) else term.rows),
            )
            self.add(Fixed.identity(term.rows), left, end, scale)
            if isinstance(term, Inverted):
                self.add(term.base, start, end, sp.S.NegativeOne)
                self.add(Fixed.identity(term.columns), start, right)
            else:
                self.add(Fixed.identity(term.rows), start, end, sp.S.NegativeOne)
                self.add(term, start, right)
        else:
            assert isinstance(term, Letter)
            for letter, ports in ((term, (left, right)), (term.adjoint, (right, left))):
                places = self.letters.setdefault(letter, {})
                places[ports] = places.get(ports, sp.S.Zero) + scale

    def without(self, blocks: Collection[int]) -> "Pencil":
        """The pencil that is left when some block rows and columns are struck out."""
        kept = [block for block in range(len(self.pieces)) if block not in blocks]
        new = {block: place for place, block in enumerate(kept)}

        def renumbered(port: Port) -> Port:
            return tuple(tuple((new[block], c) for block, c in piece if block in new) for piece in port)

        rest = Pencil()
        rest.pieces = [self.pieces[block] for block in kept]
        rest.constants.update(
            {(new[i], new[j]): c for (i, j), c in self.constants.items() if i in new and j in new}
        )
        for letter, places in self.letters.items():
            for (left, right), c in places.items():
                if any(left := renumbered(left)) and any(right := renumbered(right)):
                    own = rest.letters.setdefault(letter, {})
                    own[left, right] = own.get((left, right), sp.S.Zero) + c
        return rest

    def link(self, axis: Axis) -> tuple[Port, Port]:
        """Two new ports. What ends at the first is multiplied by what starts at the second."""
        end, start = self.grow(axis), self.grow(axis)
        self.add(Fixed.identity(axis), end, start, sp.S.NegativeOne)
        return end, start

    def _add_product(self, term: FactorChain, left: Port, right: Port, scale: sp.Expr) -> None:
        first, *_, last = term.factors
        if isinstance(first, Fixed):
            self.add(chain(term.factors[1:]), _through(left, first), right, scale)
        elif isinstance(last, Fixed):
            self.add(chain(term.factors[:-1]), left, _through(right, last.adjoint), scale)
        else:  # the scale goes to a vector if it can, so that the bulk does not depend on a spike's strength
            rest, (end, start) = chain(term.factors[1:]), self.link(first.columns)
            later = rest.has_vector and not first.has_vector
            self.add(first, left, end, sp.S.One if later else scale)
            self.add(rest, start, right, scale if later else sp.S.One)


def blocks_of(port: Port) -> list[int]:
    """The blocks that a port enters."""
    return [block for piece in port for block, _ in piece]


def _through(port: Port, matrix: Fixed) -> Port:
    """The port of a fixed matrix's columns, when its rows are at a given port."""
    columns: list[dict[int, sp.Expr]] = [{} for _ in matrix.columns]
    for i, j, value in matrix.entries:
        for block, c in port[i]:
            columns[j][block] = columns[j].get(block, sp.S.Zero) + c * value
    return tuple(tuple(sorted(column.items())) for column in columns)
