"""The eigenvalues of B⁻¹A, for a symmetric A and a positive B: where the pencil of z B − A is singular.

At a real z outside the spectrum, the pencil has one more negative eigenvalue than its inner blocks alone for
each eigenvalue above z. So the signs of the large blocks give the mass of the bulk above z, and the signs of
the small matrix count the outliers above z. No band and no outlier can be stepped over unnoticed.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TypeVar

import numpy as np
import sympy as sp

from spiketheory.errors import DomainError, InputError, PrecisionError
from spiketheory.matrices.pencil.exact.root_choice import samples
from spiketheory.matrices.pencil.expression_tree import (
    SINGLE,
    Fixed,
    Inverted,
    Letter,
    SpacePiece,
    Term,
    chain,
    combination,
    factors,
    inverted,
    is_zero,
    negated,
    summands,
)
from spiketheory.matrices.pencil.linearisation import Pencil, blocks_of, z
from spiketheory.matrices.pencil.solver import arrays
from spiketheory.matrices.pencil.solver.arrays import UNKNOWN, Array
from spiketheory.matrices.pencil.solver.continuation import polished, proved, settled
from spiketheory.matrices.pencil.solver.dyson import Dyson, State, Z

Result = TypeVar("Result")

SINGULAR = "a matrix that is inverted is singular in the limit, or too nearly so"
INDEFINITE = "the spectrum need not be real, since neither factor is positive definite"


@dataclass(frozen=True)
class Signature:
    """The numbers of negative eigenvalues of a pencil, on each large piece and in the small matrix."""

    large: Array
    small: Array

    @property
    def is_known(self) -> Array:
        """Where the pencil is invertible."""
        return np.asarray((self.small != UNKNOWN) & (self.large != UNKNOWN).all(0))

    def __getitem__(self, columns: Array) -> "Signature":
        return Signature(self.large[:, columns], self.small[columns])


def describe(symbols: Sequence[sp.Symbol], values: Array) -> str:
    """A point, for the end of a message."""
    pairs = zip(symbols, arrays.to_floats(values)[:, 0], strict=True)
    return f", at {', '.join(f'{symbol} = {value:.15g}' for symbol, value in pairs)}" if symbols else ""


def once_for_each_bulk(dyson: Dyson, values: Array, solve: Callable[[Array], Array]) -> Array:
    """The columns of `solve(values)`, computed once for all points that differ only in their spikes."""
    _, first, which = np.unique(
        np.vstack([values[dyson.bulk], np.zeros(values.shape[1])]), True, True, axis=1
    )
    return solve(values[:, first])[:, which.ravel()]


def solution(dyson: Dyson, values: Array) -> tuple[State, Array]:
    """The stable solution of a pencil that has no z, and where it has one. For balls it is an enclosure."""

    def solve(distinct: Array) -> Array:
        coefficients = dyson.coefficients(distinct)
        guess = settled(dyson, coefficients[:, :1], np.zeros(1))[0].x if distinct.shape[1] > 8 else None
        state, found = settled(dyson, coefficients, np.zeros(distinct.shape[1]), guess)
        return np.vstack([state.x, found])

    solved = once_for_each_bulk(dyson, floats := arrays.to_floats(values), solve)
    state, found = State(dyson, dyson.coefficients(floats), solved[:-1]), solved[-1] > 0
    if values.dtype != object or not found[0]:
        return state, found
    box = proved(polished(state, dyson.coefficients(values)))
    return state if box is None else box, np.array([box is not None])


def signature(dyson: Dyson, values: Array, pieces: Sequence[SpacePiece]) -> Signature:
    """That of a pencil that has no z."""
    state, found = solution(dyson, values)
    return Signature(state.signs_by(pieces), np.where(found, arrays.negatives(state.small), UNKNOWN))


def nested_inverses(term: Term, symbols: Sequence[sp.Symbol]) -> list[Dyson]:
    """A pencil for each matrix that is inverted inside an inverse, which could hide that it is singular."""
    outer = (part for part in term.walk() if isinstance(part, Inverted))
    bases = dict.fromkeys(
        part.base for whole in outer for part in whole.base.walk() if isinstance(part, Inverted)
    )
    pencils = []
    for base in bases:
        rows = (pencil := Pencil()).grow(base.rows)
        if base == base.adjoint:
            pencil.add_symmetric(base, rows)
        else:
            pencil.add(base, rows, pencil.grow(base.columns))
        pencils.append(Dyson(pencil, symbols))
    return pencils


def _is_plainly_symmetric(term: Term) -> bool:
    return term == term.adjoint


def _is_symmetric_multiplied_out(term: Term) -> bool:
    is_square = term.rows == term.columns
    return is_square and is_zero(combination([(sp.S.One, term), (sp.S.NegativeOne, term.adjoint)]))


class Eigenproblem:
    """z `metric` − `form`, as a pencil.

    Parameters
    ----------
    form, metric
        A and B.
    symbols
        The parameters. Arrays of `values` have a row for each, and a column for each point.
    multiplies
        Whether the matrix of interest is A B⁻¹, whose eigenvectors are B times those of B⁻¹A.
    probe, part
        A column and a fixed symmetric matrix. The pencil can then give the product of an eigenvector with
        the first, and its squared length in the second.
    """

    def __init__(
        self,
        form: Term,
        metric: Term,
        symbols: Sequence[sp.Symbol],
        multiplies: bool = False,
        probe: Term | None = None,
        part: Fixed | None = None,
    ):
        self.form, self.metric, self.symbols, self.multiplies = form, metric, tuple(symbols), multiplies
        pencil = Pencil()
        port = pencil.grow(form.rows)
        outer = blocks_of(port)
        pencil.add_symmetric(metric, port, z)
        pencil.add_symmetric(form, port, sp.S.NegativeOne)
        if probe is not None:
            pencil.add(probe, port, last := pencil.grow(probe.columns))
            outer += blocks_of(last)
        self.length = sp.Add(*(piece.share for piece in form.rows))
        slopes = {place: sp.expand(c).coeff(z) for place, c in pencil.constants.items() if c.has(z)}
        trace = {(i, j): c * pencil.pieces[i].share / self.length for (i, j), c in slopes.items()}
        self.dyson = Dyson(pencil, symbols, trace, {(i, j): c for i, j, c in part.entries} if part else {})
        self._inner = Dyson(pencil.without(outer), symbols)
        self.pieces = [piece for piece in dict.fromkeys(pencil.pieces) if piece is not SINGLE]
        self.spikes = [place for place, block in enumerate(self.dyson.singles) if block not in outer]
        self._anchors, self._references = _remembered(self._find_anchors), _remembered(self._find_reference)

    @staticmethod
    def of(term: Term, symbols: Sequence[sp.Symbol]) -> "Eigenproblem":
        """The eigenproblem of a term, or an error if its spectrum is real at no sample point."""
        if SINGLE in term.rows:
            raise InputError("the size of a model is a multiple of N")
        values, candidates = samples(symbols, 24, 3), []
        with np.errstate(all="ignore"):
            for problem in Eigenproblem._candidates(term, symbols):
                if any(problem.reference(part).is_known.any() for part in (values[:, :2], values)):
                    return problem
                candidates.append(problem)
            if candidates and not isinstance(candidates[0].metric, Inverted):
                candidates[0].checked_reference(values[:, :1])
        raise InputError(
            "the spectrum need not be real: a model is a symmetric matrix, or such a one times a positive "
            "definite one or its inverse"
        )

    @staticmethod
    def _candidates(term: Term, symbols: Sequence[sp.Symbol]) -> Iterator["Eigenproblem"]:
        """The ways to write a term as a symmetric matrix, or as one times another that might be positive."""
        fixed = [part for _, part in summands(term) if isinstance(part, Fixed)]
        shift = (fixed[0].scalar if fixed else None) or sp.S.Zero
        scale, parts = factors(combination([(sp.S.One, term), (-shift, Fixed.identity(term.rows))]))
        halves = [(chain(parts[:cut]), chain(parts[cut:])) for cut in range(1, len(parts))]
        for is_symmetric in (_is_plainly_symmetric, _is_symmetric_multiplied_out):
            if is_symmetric(term):
                yield Eigenproblem(term, Fixed.identity(term.rows), symbols)
                return
            splits = [(left, right) for left, right in halves if is_symmetric(left) and is_symmetric(right)]
            ways = [way for left, right in splits for way in ((left, right, False), (right, left, True))]
            for positive, other, multiplies in sorted(ways, key=lambda way: not isinstance(way[0], Inverted)):
                try:
                    metric = _inverse(positive)
                except InputError:  # a fixed factor is singular
                    continue
                form = combination([(scale, other), (shift, metric)])
                yield Eigenproblem(form, metric, symbols, multiplies)
            halves = [half for half in halves if half not in splits]

    @cached_property
    def mirror(self) -> "Eigenproblem":
        """The problem whose eigenvalues have the other sign."""
        return Eigenproblem(combination([(sp.S.NegativeOne, self.form)]), self.metric, self.symbols)

    @cached_property
    def is_plainly_even(self) -> bool:
        """Whether changing the signs of one or all random matrices mirrors the problem, and so its bulk."""
        matrices = {part.matrix for part in self.form.walk() if isinstance(part, Letter)}
        mirrored = combination([(sp.S.NegativeOne, self.form)]), self.metric
        choices = [matrices, *({matrix} for matrix in matrices if len(matrices) <= 10)]
        return any((negated(self.form, some), negated(self.metric, some)) == mirrored for some in choices)

    def for_eigenvectors(self) -> tuple[Term, Term]:
        """A form and a metric whose null vectors are the eigenvectors of the matrix of interest."""
        if not self.multiplies:
            return self.form, self.metric
        positive = _inverse(self.metric)
        return chain([positive, self.form, positive]), positive

    def small(self, matrices: Array) -> Array:
        """Small matrices without the probe's row and column."""
        return matrices[:, self.spikes][:, :, self.spikes]

    def reference(self, values: Array) -> Signature:
        """The signature above the whole spectrum. It is not known where the model fails its conditions."""
        return (self._find_reference if values.dtype == object else self._references)(values)

    def _find_reference(self, values: Array) -> Signature:
        inner = signature(self._inner, values, self.pieces)
        failed = np.any([~passed for passed, _ in self._conditions(values)], 0)
        return Signature(inner.large, np.where(failed, UNKNOWN, inner.small))

    def checked_reference(self, values: Array) -> Signature:
        """The same at one point, or an error that names what fails there."""
        if (reference := self.reference(values)).is_known[0]:
            return reference
        floats = arrays.to_floats(values)
        if self.reference(floats).is_known[0]:
            raise PrecisionError(f"the model's inverses cannot be enclosed{self.describe(floats)}")
        failed = [reason for passed, reason in self._conditions(floats) if not passed[0]]
        raise DomainError(f"{(*failed, SINGULAR)[0]}{self.describe(floats)}")

    def describe(self, values: Array) -> str:
        """A point, for a message."""
        return describe(self.symbols, values)

    def _conditions(self, values: Array) -> Iterator[tuple[Array, str]]:
        coefficients = arrays.to_floats(self.dyson.coefficients(values))
        yield np.isfinite(coefficients).all(0), "a coefficient of the model is not a finite real number"
        yield (coefficients[self.dyson.shares] > 0).all(0), "a dimension of the model is not positive"
        for dyson in self._nested:
            yield signature(dyson, values, ()).is_known, SINGULAR
        if self._metric_pencils:
            whole, inner = (signature(dyson, values, self.pieces) for dyson in self._metric_pencils)
            yield whole.is_known & inner.is_known, SINGULAR
            yield (whole.large == inner.large).all(0) & (whole.small == inner.small), INDEFINITE

    @cached_property
    def _nested(self) -> list[Dyson]:
        return [dyson for term in (self.form, self.metric) for dyson in nested_inverses(term, self.symbols)]

    @cached_property
    def _metric_pencils(self) -> list[Dyson]:
        if self.metric == Fixed.identity(self.metric.rows):
            return []
        port = (pencil := Pencil()).grow(self.metric.rows)
        pencil.add_symmetric(self.metric, port)
        return [Dyson(pencil, self.symbols), Dyson(pencil.without(blocks_of(port)), self.symbols)]

    def anchors(self, values: Array) -> State:
        """Solutions at real points above the bulk, in floats. They are NaN where there is none."""
        x = once_for_each_bulk(self.dyson, values, self._anchors)
        return State(self.dyson, self.dyson.coefficients(values), x)

    def _find_anchors(self, values: Array) -> Array:
        inner, coefficients = self.reference(values), self.dyson.coefficients(values)
        x, left = np.full((self.dyson.size + 3, values.shape[1]), np.nan), np.flatnonzero(inner.is_known)
        guess = self.anchors(values[:, left[[left.size // 2]]]).x if left.size > 8 else None
        point = 16.0 if guess is None or np.isnan(guess).any() else guess[Z, 0]
        for attempt in range(12):
            if not left.size:
                break
            state, found = settled(self.dyson, coefficients[:, left], np.full(left.size, point), guess)
            found &= (state.signs_by(self.pieces) == inner.large[:, left]).all(0)
            x[:, left[found]] = state.x[:, found]
            left, point, guess = left[~found], point * 8 * 2**attempt, None
        return x


def _remembered(function: Callable[[Array], Result]) -> Callable[[Array], Result]:
    """A function of an array of floats, which keeps its last few results."""
    by_bytes = lru_cache(maxsize=16)(lambda data, shape: function(np.frombuffer(data).reshape(shape)))
    return lambda values: by_bytes(values.tobytes(), values.shape)


def _inverse(term: Term) -> Term:
    """The inverse, with no inverse of an inverse."""
    _, parts = factors(term)
    if all(part.rows == part.columns and isinstance(part, Inverted | Fixed) for part in parts):
        return chain(
            [part.base if isinstance(part, Inverted) else inverted(part) for part in reversed(parts)]
        )
    return inverted(term)
