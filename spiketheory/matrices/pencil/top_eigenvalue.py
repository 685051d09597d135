"""A model's largest eigenvalue, its eigenvector's overlap, and the threshold at which it leaves the bulk."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import sympy as sp
from flint import arb, ctx
from scipy.optimize.elementwise import find_root
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.balls import Ball
from spiketheory.errors import DomainError, InputError, PrecisionError
from spiketheory.matrices.language import UnitVector
from spiketheory.matrices.pencil.bulk_law import SpectralComputation, UpperEdge, support_at
from spiketheory.matrices.pencil.computation import TIE_BITS
from spiketheory.matrices.pencil.eigenproblem import Eigenproblem, describe
from spiketheory.matrices.pencil.exact import root_choice
from spiketheory.matrices.pencil.exact.elimination import BITS, Ratio, System, TooLarge, output, z
from spiketheory.matrices.pencil.expression_tree import SINGLE, Fixed, Term, TreeReader, chain, combination
from spiketheory.matrices.pencil.functions import PencilFormula, PencilFunction
from spiketheory.matrices.pencil.solver import arrays
from spiketheory.matrices.pencil.solver.arrays import UNKNOWN, Array
from spiketheory.matrices.pencil.solver.continuation import margin, polished
from spiketheory.matrices.pencil.solver.dyson import State
from spiketheory.matrices.pencil.spectrum import edges
from spiketheory.matrices.pencil.trace_limits import Average


@dataclass(frozen=True)
class Top:
    """The largest eigenvalue at some points, in floats.

    `state` is the solution there. It is `separate` where an outlier was found, and `merged` where the bulk
    ends in a square-root edge with clearly nothing above it. `lowest` is the solution at that edge.
    """

    lowest: State
    is_edge: Array
    index: Array
    state: State
    separate: Array
    merged: Array


def top(problem: Eigenproblem, values: Array) -> Top:
    """The largest eigenvalue's solution."""
    reference = problem.reference(values)
    lowest, is_edge = edges.lowest_above_bulk(problem, values)
    index, x = np.maximum(reference.small, 0), lowest.x.copy()
    valid, separate = reference.is_known & np.isfinite(lowest.x).all(0), np.zeros(len(lowest), bool)
    sign = _deciding_eigenvalue(problem, lowest, index)
    if (above := np.flatnonzero(valid & (sign < 0))).size:
        there, separate[above] = edges.crossing(
            problem, lowest[above], index[above], np.full(above.size, np.inf), True
        )
        x[:, above] = there.x
    return Top(
        lowest,
        is_edge & valid,
        index,
        lowest.at(x),
        separate & (sign < -1e-13),
        valid & is_edge & (sign > 1e-9),
    )


def _deciding_eigenvalue(problem: Eigenproblem, state: State, index: Array) -> Array:
    """The eigenvalue of the balanced small matrix that is negative just if there is an outlier above."""
    if not (size := len(problem.spikes)):
        return np.ones(len(state))
    return np.where(index < size, edges.eigenpair(problem, state, np.minimum(index, size - 1))[0], 1)


def enclose_top(problem: Eigenproblem, values: Array) -> tuple[Ball, State | None, bool | None]:
    """Balls around the largest eigenvalue and its solution, and whether it is an outlier, or None."""
    index, floats = int(problem.checked_reference(values).small[0]), arrays.to_floats(values)
    found, coefficients = top(problem, floats), problem.dyson.coefficients(values)
    start, in_h = found.state, True
    if not found.separate[0] and not found.is_edge[0]:
        support = support_at(problem, values)
        if not (above := support.outliers_in(len(support.zones) - 1)):
            end = support.boundaries[-1]
            return support.end(end, values), None, False
        start, in_h = above[-1].state, above[-1].in_h
    elif not found.separate[0]:
        if (edge := edges.enclose_edge(found.lowest, coefficients)) is None:
            return arb.nan(), None, None
        around, beside = (int(arrays.negatives(problem.small(state.small))[0]) for state in edge)
        if beside in (index, UNKNOWN):
            return arb.nan() if beside == UNKNOWN else edge[0].z[0], None, False if around == index else None
    box = edges.enclose_crossing(problem, start, index, coefficients, in_h)
    return (arb.nan(), None, None) if box is None else (box.z[0], box, True)


class Largest(SpectralComputation):
    """The limit of the largest eigenvalue."""

    name = "outlier"

    def estimate(self, values: Array, precise_values: Array) -> tuple[Array, Array]:
        found = top(self.problem, values)
        return found.state.z, self._refined(found, precise_values)

    def _refined(self, found: Top, values: Array) -> Array:
        coefficients, fine = (
            self.problem.dyson.coefficients(values),
            np.full(len(found.state), np.nan, values.dtype),
        )
        if (above := found.separate).any():
            state, index = found.state[above], found.index[above]
            fine[above] = edges.sharpened(self.problem, state, index, coefficients[:, above], True).z
        if (edge := found.merged).any():  # z is stationary there, so h needs no refinement
            fine[edge] = polished(found.state[edge], coefficients[:, edge], 1 / found.state.trace[edge]).z
        return fine

    def enclose(self, values: Array) -> Ball:
        return enclose_top(self.problem, values)[0]

    def cuts(self) -> Iterator[sp.Expr]:
        yield from super().cuts()
        yield from self._all_outliers

    @cached_property
    def _all_outliers(self) -> list[sp.Expr]:
        """Polynomials in z among whose roots is every outlier, whichever spike makes it."""
        if not self.problem.spikes:
            return []
        system = self.system()
        determinant = system.determinant(system.small).top
        parts = (Ratio(part, part**0) for part, _ in determinant.factor()[1])
        return [system.relation(part).xreplace({output: 0}) for part in parts]

    @cached_property
    def survey(self) -> tuple[Array, Array, Array]:
        """The samples at which floats are sure, which have an outlier, and the largest eigenvalues."""
        return self._surveyed(self.samples())

    def _surveyed(self, values: Array) -> tuple[Array, Array, Array]:
        found = top(self.problem, values)
        fine = self._refined(found, values.astype(np.longdouble))
        sure = abs(found.state.z - fine) <= 1e-11 * abs(fine)
        return values[:, sure], found.separate[sure], fine[sure].astype(float)

    @cached_property
    def _system(self) -> System:
        values, separate, _ = self.survey
        if not separate.any():
            raise TooLarge
        return outlier_system(self.problem, values[:, [separate.argmax()]])

    @cached_property
    def meetings(self) -> list[sp.Expr]:
        """Polynomials in the symbols, of which one vanishes wherever the outlier meets the edge."""
        system = self._system
        equations = [
            system.determinant(system.small),
            system.defining(system.outputs[self.problem.dyson.size]),
        ]
        at_outlier = system.expression(system.eliminated(equations, [z]))
        return root_choice.common_roots(at_outlier, UpperEdge.of(*self.definition).relation(output), output)

    @cached_property
    def separates(self) -> sp.Basic:
        """Where there is an outlier, in closed form if one is found."""
        condition = None
        if UpperEdge.of(*self.definition).is_soft:
            with suppress(TooLarge):
                aimed = root_choice.between_roots(self.meetings, self.symbols, self.survey[0][:, ::8])
                values, separate, _ = map(np.hstack, zip(self.survey, self._surveyed(aimed), strict=True))
                condition = root_choice.matching_condition(self.meetings, self.symbols, values, separate)
        return Separation.of(*self.definition).applied() > 0 if condition is None else condition

    @property
    def has_rivals(self) -> bool:
        """Whether spikes that do not interact compete for the top, so that no one formula gives it."""
        dyson, size = self.problem.dyson, len(self.problem.spikes)
        rows, columns = np.divmod(dyson.border.table[:, 0], size)
        links = coo_array((np.ones(len(rows)), (rows, columns)), (size, size))
        return bool(self.symbols and connected_components(links, return_labels=False) > 1)

    def exactly(self, *own: sp.Expr) -> sp.Expr | None:
        edge = UpperEdge.of(*self.definition)
        if not self.symbols:
            with balls.precision(256):
                ball, state, _ = enclose_top(self.problem, np.zeros((0, 1), object))
            if state is None:
                return edge.highest_exactly() if ball.is_finite() else None
            system = outlier_system(self.problem, np.zeros((0, 1)), state)
            polynomial = system.expression(system.eliminated([system.determinant(system.small)]))
            return root_choice.matching_root(polynomial, z, (), np.zeros((0, 1)), np.array([float(ball)]))
        if not self.problem.spikes:
            return edge.highest_exactly()
        if self.has_rivals:
            return self._best_of_rivals()
        values, separate, largest = self.survey
        polynomial = self._system.expression(
            self._system.eliminated([self._system.determinant(self._system.small)])
        )
        root = root_choice.matching_root(polynomial, z, self.symbols, values[:, separate], largest[separate])
        if root is None:
            return None
        below = edge.highest_exactly()
        return sp.Piecewise((root, self.separates), (self.applied() if below is None else below, True))

    def _best_of_rivals(self) -> sp.Expr | None:
        """The largest of the outliers that the vectors make one at a time, if that fits."""
        (matrix,), (values, _, largest) = self.definition, self.survey
        vectors = sorted(matrix.atoms(UnitVector), key=str)
        zeros = [{v: sp.ZeroMatrix(*v.shape) for v in vectors if v != kept} for kept in vectors]
        forms = [self.of(matrix.xreplace(others)).closed_form() for others in zeros if others]
        if not forms or any(form is None or form.has(PencilFunction) for form in forms):
            return None
        best = sp.Max(*forms, evaluate=False)
        return best if largest.size and root_choice.fits(best, self.symbols, values, largest) else None


def outlier_system(problem: Eigenproblem, values: Array, state: State | None = None) -> System:
    """The equations around the top outlier at one point."""
    found, point = top(problem, values), arrays.to_balls(values)
    if state is None and not found.separate[0]:
        raise TooLarge
    with balls.precision(BITS):
        return System(
            edges.sharpened(problem, found.state, found.index, problem.dyson.coefficients(point), True), point
        )


class NthOutlier(SpectralComputation):
    """The outlier with a given number, from the lowest."""

    name = "nth_outlier"

    def enclose(self, values: Array) -> Ball:
        support = support_at(self.problem, values[1:])
        return support.enclose(support.outliers[int(values[0, 0].unique_fmpz())])


class Separation(SpectralComputation):
    """1 if an outlier lies above the bulk, and 0 otherwise."""

    name = "has_outlier"

    def estimate(self, values: Array, precise_values: Array) -> tuple[Array, Array]:
        found = top(self.problem, values)
        answer = np.where(found.separate, 1, np.where(found.merged, 0, np.nan))
        return answer, answer

    def enclose(self, values: Array) -> Ball:
        separate = enclose_top(self.problem, values)[2]
        return arb(0.5, 0.5) if separate is None else arb(int(separate))


class Overlap(SpectralComputation):
    """The squared cosine between a column and a fixed matrix times the top eigenvector."""

    name = "overlap"

    def __init__(self, matrix: sp.MatrixExpr, column: sp.MatrixExpr, part: sp.MatrixExpr):
        whole, direction, fixed = (
            (reader := TreeReader()).square(matrix),
            reader.read(column),
            reader.read(part),
        )
        reader.identify(whole.rows, fixed.columns)
        reader.identify(fixed.rows, direction.rows)
        probe, factor = direction.build(), fixed.build()
        if not isinstance(factor, Fixed) or probe.columns != (SINGLE,):
            raise InputError(
                "an overlap is with one column, and the part that is taken of the eigenvector is fixed"
            )
        self.definition, self.conditions = (matrix, column, part), reader.conditions
        self.symbols = tuple(sorted(reader.symbols, key=str))
        plain = Eigenproblem.of(whole.build(), self.symbols)
        self._probe, self._part = chain([factor.adjoint, probe]), chain([factor.adjoint, factor])
        assert isinstance(self._part, Fixed)
        self.problem = Eigenproblem(
            *plain.for_eigenvectors(), self.symbols, probe=self._probe, part=self._part
        )
        self.width, self._length = self.problem.dyson.width, Average.of(sp.MatMul(sp.Adjoint(column), column))
        self._own = [self.symbols.index(symbol) for symbol in self._length.symbols]

    def estimate(self, values: Array, precise_values: Array) -> tuple[Array, Array]:
        problem, found = self.problem, top(self.problem, values)
        rough = np.where(found.merged, 0, np.nan)
        fine = rough.astype(np.longdouble)
        if (above := found.separate).any():
            state, index = found.state[above], found.index[above]
            sharp = edges.sharpened(
                problem, state, index, problem.dyson.coefficients(precise_values[:, above]), True
            )
            rough[above], fine[above] = (
                edges.squared_product(problem, each, index) for each in (state, sharp)
            )
        lengths = self._length.estimate(values[self._own], precise_values[self._own])
        return rough / lengths[0], fine / lengths[1]

    def enclose(self, values: Array) -> Ball:
        length = self._length.enclose(values[self._own])
        if length.is_zero():
            raise DomainError(f"the column of an overlap is zero{self.problem.describe(values)}")
        ball, state, separate = enclose_top(self.problem, values)
        if state is None:
            is_zero = ball.is_finite() and (separate is False or ctx.prec >= TIE_BITS)
            return arb(0) if is_zero else arb.nan()
        product = edges.squared_product(
            self.problem, state, self.problem.reference(arrays.to_floats(values)).small
        )[0]
        if not arb(product).is_finite() and ctx.prec > 500:
            raise DomainError(
                f"the top outlier is multiple, so its eigenvector has no limit{self.problem.describe(values)}"
            )
        return product / length

    def cuts(self) -> Iterator[sp.Expr]:
        yield from (c for c in self.problem.dyson.expressions if c.free_symbols)
        yield from Largest.of(self.definition[0]).cuts()

    def exactly(self, *own: sp.Expr) -> sp.Expr | None:
        """The ratio of the outlier's derivatives when the probe's square is added, and when the part's is."""
        largest = Largest.of(self.definition[0])
        if not self.symbols:
            if PencilFormula(self.applied())() == 0:
                return sp.S.Zero
        elif not largest.problem.spikes or largest.has_rivals:
            return None
        values = self.samples()
        truth = self.floats(values.astype(np.longdouble)).astype(float)
        if not (chosen := truth > 0).any():
            return None
        if (length := self._length.closed_form()) is None:
            return None
        point, values, truth = values[:, [chosen.argmax()]], values[:, chosen], truth[chosen]
        level, along = self._response(chain([self._probe, self._probe.adjoint]), point)
        is_plain = self._part == self.problem.metric
        around = sp.S.One if is_plain else self._response(self._part, point)[1]
        for polynomial in root_choice.common_roots(level, output * around * length - along, z):
            root = root_choice.matching_root(polynomial, output, self.symbols, values, truth)
            if root is not None:
                return sp.Piecewise((root, largest.separates), (0, True)) if largest.symbols else root
        return None

    def _response(self, term: Term, point: Array) -> tuple[sp.Expr, sp.Expr]:
        """The outlier's polynomial in z, and its derivative when a small multiple of a term is added."""
        amount = sp.Dummy(real=True)
        form = combination([(sp.S.One, self.problem.form), (amount, term)])
        moved = Eigenproblem(form, self.problem.metric, (*self.symbols, amount))
        system = outlier_system(moved, np.vstack([point, [[1e-7 * np.pi]]]))
        relation = system.expression(system.eliminated([system.determinant(system.small)]))
        level, rise = (part.xreplace({amount: 0}) for part in (relation, relation.diff(amount)))
        if not level.has(z):
            raise TooLarge
        return level, -rise / level.diff(z)


SCAN = np.unique([*2.0 ** np.arange(-20, 21), *(1 - 2.0 ** np.arange(-10, -1))]) * (1 - 2.0**-14 * np.pi)
"""The values of a parameter among which a threshold is sought. None is round, so none is a threshold."""


class Threshold(SpectralComputation):
    """The positive value of one parameter at which the top outlier meets the edge."""

    name = "threshold"

    def __init__(self, matrix: sp.MatrixExpr, symbol: sp.Symbol):
        super().__init__(matrix)
        self.definition, self._symbol, self._row = (matrix, symbol), symbol, self.symbols.index(symbol)
        self.symbols, self.width = (
            tuple(other for other in self.symbols if other != symbol),
            self.width * len(SCAN),
        )
        self.unknowns = (symbol, *self.unknowns)

    def cuts(self) -> Iterator[sp.Expr]:
        return Largest.of(self.definition[0]).cuts()

    def _with(self, values: Array, strength: Any) -> Array:
        return np.insert(values, self._row, strength, 0)

    def _margin(self, values: Array, strength: Array) -> Array:
        """Negative where there is an outlier, positive where there is none, and NaN where in doubt."""
        reference = self.problem.reference(point := self._with(values, strength))
        edge, is_edge = edges.lowest_above_bulk(self.problem, point)
        value = _deciding_eigenvalue(self.problem, edge, np.maximum(reference.small, 0))
        return np.where(
            reference.is_known & np.isfinite(edge.x).all(0) & (is_edge | (value < 0)), value, np.nan
        )

    def _brackets(self, values: Array) -> list[list[tuple[float, float]]]:
        """For each point, the neighbours in the scan between which the outlier appears or vanishes."""
        margins = self._margin(values.repeat(len(SCAN), 1), np.tile(SCAN, values.shape[1])).reshape(
            -1, len(SCAN)
        )
        known = [np.flatnonzero(abs(row) > 1e-12) for row in margins]
        return [
            [(SCAN[a], SCAN[b]) for a, b in pairwise(k) if row[a] * row[b] < 0]
            for row, k in zip(margins, known, strict=True)
        ]

    def _root(self, values: Array, brackets: list[list[tuple[float, float]]]) -> Array:
        ends = np.array([found[0] if len(found) == 1 else (np.nan, np.nan) for found in brackets]).T
        roots = np.full(values.shape[1], np.nan)
        if (single := np.flatnonzero(np.isfinite(ends[0]))).size:
            result = find_root(
                lambda t, k: self._margin(values[:, k.astype(int)], t), tuple(ends[:, single]), args=(single,)
            )
            roots[single] = np.where(result.success, result.x, np.nan)
        return roots

    def _edge_matrix(self, edge: State, values: Array, strength: Array) -> Array:
        """The small matrix at the edge, in the arithmetic of the values."""
        h = 1 / edge.trace
        state = polished(
            edge,
            self.problem.dyson.coefficients(self._with(values, strength)),
            arrays.to_balls(h) if values.dtype == object else h,
        )
        return self.problem.small(edges.turning_point(state)[0].small)

    def _null_vector(self, values: Array, roots: Array) -> tuple[State, Array]:
        edge, _ = edges.lowest_above_bulk(self.problem, point := self._with(values, roots))
        index = np.clip(self.problem.reference(point).small, 0, len(self.problem.spikes) - 1)
        return edge, edges.eigenpair(self.problem, edge, index)[1]

    def estimate(self, values: Array, precise_values: Array) -> tuple[Array, Array]:
        roots = self._root(values, self._brackets(values))
        fine = roots.astype(np.longdouble)
        if (found := np.isfinite(roots)).any():
            edge, vector = self._null_vector(values[:, found], roots[found])
            here, beside = (
                arrays.quadratic_form(
                    self._edge_matrix(edge, precise_values[:, found], fine[found] * (1 + step)), vector
                )
                for step in (0, 2.0**-24)
            )
            fine[found] *= 1 - here / (beside - here) * 2.0**-24
        return roots, fine

    def enclose(self, values: Array) -> Ball:
        (brackets,) = self._brackets(floats := arrays.to_floats(values))
        if len(brackets) != 1:
            raise DomainError(self._refusal(floats, brackets))
        if not np.isfinite(root := self._root(floats, [brackets])).all():
            raise PrecisionError(
                f"the threshold in {self._symbol} is not at a square-root edge, and cannot be found"
            )
        edge, vector = self._null_vector(floats, root)
        vector, strength, step = arrays.to_balls(vector), arrays.to_balls(root), arb(root[0] * 2.0**-50)
        before = self._edge_matrix(edge, values, strength - step)
        for _ in range(2 * ctx.prec.bit_length()):  # the secant method, with inverse iteration
            slope = ((matrix := self._edge_matrix(edge, values, strength)) - before) / step
            better = arrays.solve(matrix, slope @ vector[..., None], "approx")[..., 0]
            if all(ball.is_finite() for ball in better.flat):
                vector = arrays.middles(better / max(abs(ball).mid() for ball in better.flat))
            step = (-arrays.quadratic_form(matrix, vector) / arrays.quadratic_form(slope, vector))[0].mid()
            strength, before = arrays.middles(strength + step), matrix
            if not abs(step) > margin(strength[0]):
                break
        reach = margin(strength[0]) * arb(2) ** (ctx.prec // 8)
        sides = {self._has_outlier(edge, self._with(values, strength + sign * reach)) for sign in (-1, 1)}
        return strength[0] + arb(0, reach) if sides == {True, False} else arb.nan()

    def _has_outlier(self, edge: State, point: Array) -> bool | None:
        found = edges.enclose_edge(edge, self.problem.dyson.coefficients(point))
        count = UNKNOWN if found is None else arrays.negatives(self.problem.small(found[0].small))[0]
        return None if count == UNKNOWN else bool(count > self.problem.checked_reference(point).small[0])

    def _refusal(self, values: Array, brackets: list[tuple[float, float]]) -> str:
        symbol, where = self._symbol, describe(self.symbols, values)
        if brackets:
            places = ", ".join(f"{self._root(values, [[bracket]])[0]:.6g}" for bracket in brackets)
            return f"the outlier meets the edge at several values of {symbol}{where}: near {places}"
        margins = self._margin(values.repeat(len(SCAN), 1), SCAN)
        if not (known := SCAN[np.isfinite(margins)]).size:
            self.problem.checked_reference(self._with(values, SCAN[len(SCAN) // 3]))
            return f"the bulk does not end in a square-root edge, so no threshold can be found{where}"
        state = "an outlier at each" if np.nanmin(margins) < 0 else "no outlier at any"
        tried = f"{known.size} values of {symbol} from {known[0]:.2g} to {known[-1]:.2g}"
        return f"no threshold was found{where}: there is {state} of {tried}"

    def exactly(self, *own: sp.Expr) -> sp.Expr | None:
        values = self.samples(24, 1.5)
        if not self.symbols:
            with balls.precision(128):
                truth = np.array([float(self.enclose(arrays.to_balls(values)))])
        else:
            truth = self._root(values, self._brackets(values))
            valid = self.problem.reference(
                self._with(values.repeat(len(SCAN), 1), np.tile(SCAN, values.shape[1]))
            ).is_known
            valid = valid.reshape(-1, len(SCAN)).any(1)
            values, truth = values[:, valid], truth[valid]
        if (
            not truth.size
            or not np.isfinite(truth).all()
            or ((largest := Largest.of(self.definition[0])).has_rivals and self.symbols)
        ):
            return None
        found = (
            root_choice.matching_root(p, self._symbol, self.symbols, values, truth) for p in largest.meetings
        )
        return next((root for root in found if root is not None), None)
