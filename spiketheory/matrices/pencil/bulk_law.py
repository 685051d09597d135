"""The quantities of a model's bulk: its transform, density, distribution function, moments and edges."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property, lru_cache, partial
from typing import Any

import numpy as np
import sympy as sp
from flint import acb, arb, arb_poly, ctx, fmpq, fmpq_mpoly_ctx

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.balls import Ball
from spiketheory.arithmetic.rationals import as_flint, from_flint
from spiketheory.errors import DomainError, InputError, PrecisionError
from spiketheory.matrices.language import has_inverse, unspiked
from spiketheory.matrices.moments.averages import limit as counted_limit
from spiketheory.matrices.pencil.computation import TIE_BITS, Computation
from spiketheory.matrices.pencil.eigenproblem import Eigenproblem
from spiketheory.matrices.pencil.exact import root_choice
from spiketheory.matrices.pencil.exact.elimination import BITS, System, TooLarge, output, z
from spiketheory.matrices.pencil.expression_tree import Inverted, TreeReader, without_vectors
from spiketheory.matrices.pencil.first_moments import first_moments
from spiketheory.matrices.pencil.solver import arrays
from spiketheory.matrices.pencil.solver.arrays import Array
from spiketheory.matrices.pencil.solver.continuation import polished, settled
from spiketheory.matrices.pencil.solver.dyson import State, Z
from spiketheory.matrices.pencil.spectrum import edges, resolvent
from spiketheory.matrices.pencil.spectrum.bands import Boundary, Support
from spiketheory.numerics.algebraic.numbers import by_powers_of, roots_of

HIGHEST_MOMENT = 200


@lru_cache(maxsize=64)
def _read(matrix: sp.MatrixExpr) -> tuple[Eigenproblem, list[sp.Basic]]:
    term = (reader := TreeReader()).square(matrix).build()
    return Eigenproblem.of(term, sorted(reader.symbols, key=str)), reader.conditions


@lru_cache(maxsize=64)
def _bulk(problem: Eigenproblem) -> Eigenproblem:
    """The problem without its spikes, in the symbols that are left."""
    terms = without_vectors(problem.form), without_vectors(problem.metric)
    used = sp.Tuple(*Eigenproblem(*terms, problem.symbols).dyson.expressions).free_symbols
    return Eigenproblem(*terms, [symbol for symbol in problem.symbols if symbol in used])


@lru_cache(maxsize=64)
def exact_support(problem: Eigenproblem, point: tuple[sp.Expr, ...]) -> Support:
    """The spectrum at an exact point."""
    with np.errstate(all="ignore"):
        return Support(problem, point, partial(_poles, problem, point))


def _system_above(problem: Eigenproblem, values: Array) -> System:
    anchor, point = problem.anchors(values), arrays.to_balls(values)
    state, found = settled(problem.dyson, anchor.coefficients, anchor.z * np.pi / 3, anchor.x)
    if not found[0]:
        raise TooLarge
    with balls.precision(BITS):
        return System(polished(state, problem.dyson.coefficients(point)), point)


def _polynomial(system: System) -> sp.Expr:
    return system.relation(system.outputs[len(system.unknowns)])


def _poles(problem: Eigenproblem, point: tuple[sp.Expr, ...]) -> list[sp.Expr]:
    """The real z at which the polynomial of the Cauchy transform lets it be infinite, if that is found."""
    try:
        polynomial = _polynomial(_system_above(problem, np.array(point, float).reshape(-1, 1)))
    except TooLarge:
        return []
    leading = sp.Poly(polynomial, output).LC().xreplace(dict(zip(problem.symbols, point, strict=True)))
    coefficients = sp.Poly(leading, z).all_coeffs()[::-1]
    if not all(c.is_Rational for c in coefficients) or not any(coefficients):
        return []
    return [root.expr for root in roots_of(list(map(as_flint, coefficients))) if root.is_real]


def support_at(problem: Eigenproblem, values: Array) -> Support:
    """The spectrum at the point that some balls stand for."""
    return exact_support(problem, _simplest_point(values))


def _simplest_point(values: Array) -> tuple[sp.Expr, ...]:
    """Short fractions in some balls, or their midpoints. Atoms depend on ties such as 1/3 + 2/3 = 1."""
    point = []
    for ball in values[:, 0]:
        mantissa, exponent = ball.mid().man_exp()
        middle = sp.Integer(int(mantissa)) * sp.Integer(2) ** int(exponent)
        short = middle.limit_denominator(10**9)
        point.append(short if ball.overlaps(balls.constant(short)) else middle)
    return tuple(point)


class SpectralComputation(Computation):
    """A number that belongs to the eigenvalues of a matrix expression."""

    def __init__(self, matrix: sp.MatrixExpr):
        super().__init__(matrix)
        self.problem, self.conditions = _read(matrix)
        self.symbols, self.width = self.problem.symbols, self.problem.dyson.width

    def system(self) -> System:
        """The equations around a solution above the bulk."""
        with np.errstate(all="ignore"):
            values = root_choice.samples(self.symbols, 24, 3)
            return _system_above(self.problem, values[:, [self.problem.reference(values).is_known.argmax()]])

    def cuts(self) -> Iterator[sp.Expr]:
        """The coefficients, and the polynomial whose roots in g meet or diverge at every edge and atom."""
        yield from (c for c in self.problem.dyson.expressions if c.free_symbols)
        if (polynomial := CauchyTransform.of(self.definition[0]).polynomial) is None:
            raise TooLarge
        yield polynomial


class BulkComputation(SpectralComputation):
    """One that the spikes do not change."""

    def __init__(self, matrix: sp.MatrixExpr):
        super().__init__(matrix)
        self.problem = _bulk(self.problem)
        self.symbols, self.width = self.problem.symbols, self.problem.dyson.width


class PointComputation(BulkComputation):
    """A function of a point of the plane, which is its first argument."""

    def value(self, state: State, reference: Array) -> Array:
        """The results, from solutions that are real just if they lie in gaps."""
        raise NotImplementedError

    def at_edge(self, around: State, beside: State, reference: Array) -> Ball:
        """The result at a square-root edge, from balls around the solution there and beside it in the gap."""
        return self.value(beside, reference)[0]

    def at_exact_boundary(self, support: Support, boundary: Boundary, values: Array) -> Ball:
        """The result at an atom or a hard edge."""
        raise NotImplementedError

    def estimate(self, values: Array, precise_values: Array) -> tuple[Array, Array]:
        problem, points, parameters = self.problem, values[0], values[1:].real
        reference, mirrored = problem.reference(parameters), points.imag < 0
        state, arrived = resolvent.solutions(problem, parameters, np.where(mirrored, points.conj(), points))
        arrived &= reference.is_known
        size = abs(state.x).max(0)
        outside = arrived & (points.imag == 0) & (abs(state.x.imag) <= 1e-12 * size).all(0)
        outside[outside] = resolvent.in_gap(state[outside])[1] if outside.any() else []
        inside = arrived & ~outside & (state.trace.imag < 0)
        rough, fine = np.full(len(state), np.nan, complex), np.full(len(state), np.nan, np.clongdouble)
        coefficients = problem.dyson.coefficients(precise_values[1:].real)
        exact = np.where(mirrored, precise_values[0].conj(), precise_values[0])
        for chosen, x in ((outside, state.x.real), (inside, state.x)):
            if chosen.any():
                part = state.at(x)[chosen]
                wide = part.x.astype(np.promote_types(x.dtype, np.longdouble))
                wide[Z] = exact[chosen] if chosen is inside else exact[chosen].real
                sharp = State(problem.dyson, coefficients[:, chosen], wide).corrected()
                rough[chosen], fine[chosen] = (
                    self.value(each, reference.large[:, chosen]) for each in (part, sharp)
                )
        rough, fine = (np.where(mirrored, each.conj(), each) for each in (rough, fine))
        return (rough, fine) if isinstance(self, CauchyTransform) else (rough.real, fine.real)

    def enclose(self, values: Array) -> Ball:
        point, parameters = acb(values[0, 0]), values[1:]
        if point.imag < 0:
            return self.enclose(np.vstack([[point.conjugate()], parameters])).conjugate()
        problem, reference = self.problem, self.problem.checked_reference(parameters).large
        if not point.imag >= 0:
            return arb.nan()
        if (
            point.imag.is_zero()
            and not resolvent.solutions(problem, arrays.to_floats(parameters), np.array([complex(point)]))[1][
                0
            ]
        ):
            for boundary in (support := support_at(problem, parameters)).boundaries:
                if abs(boundary.near - float(point.real)) > 1e-9 * abs(boundary.near):
                    continue
                if boundary.edge is None and support.end(boundary, parameters).overlaps(point.real):
                    return self.at_exact_boundary(support, boundary, parameters)
                edge = boundary.edge and edges.enclose_edge(
                    boundary.edge, problem.dyson.coefficients(parameters)
                )
                if edge and edge[0].z[0].overlaps(point.real):
                    # The solution moves by the square root of the distance, which is about 2^−precision.
                    slack = abs(edge[0].trace[0]).max(1) * arb(0, arb(2) ** (-ctx.prec // 4))
                    return self.at_edge(*edge, reference) + (slack if ctx.prec < TIE_BITS else 0)
        if (state := resolvent.enclose_solution(problem, parameters, point)) is not None:
            return self.value(state, reference)[0]
        if ctx.prec > 500:
            raise PrecisionError(
                f"the solution cannot be followed to {complex(point):.15g}{problem.describe(parameters)}"
            )
        return arb.nan()


class CauchyTransform(PointComputation):
    """The Cauchy transform. It also knows the equations that it solves."""

    name = "cauchy"

    def value(self, state: State, reference: Array) -> Array:
        return state.trace

    def at_edge(self, around: State, beside: State, reference: Array) -> Ball:
        return around.trace[0]

    def at_exact_boundary(self, support: Support, boundary: Boundary, values: Array) -> Ball:
        raise DomainError(f"z = {boundary.place} is an atom or a hard edge, where the transform has no value")

    @property
    def is_small(self) -> bool:
        """Whether the coefficients are rational, and the unknowns so few that elimination is quick."""
        return self.problem.dyson.size <= 6 and all(c.is_Rational for c in self.problem.dyson.expressions)

    @cached_property
    def polynomial(self) -> sp.Expr | None:
        """The irreducible polynomial in z and g, if elimination finds it."""
        try:
            return _polynomial(self.system())
        except TooLarge:
            return None

    def rational_moments(self, count: int) -> list[Any] | None:
        """The first moments of a model of numbers, from its polynomial, or None unless they are rational.

        Each is a root of what the polynomial becomes once the earlier ones are taken out. Where there are
        several roots, an enclosure of the moment chooses.
        """
        if self.symbols or self.polynomial is None:
            return None
        terms = sp.Poly(self.polynomial, z, output).terms()
        if not all(c.is_Rational for _, c in terms):
            return None
        context, top = fmpq_mpoly_ctx.get(("x", 2)), max(i - j for (i, j), _ in terms)
        rest = context.from_dict(
            {(top - i + j, j): as_flint(c) for (i, j), c in terms}
        )  # in w = 1/z and y = z g
        (w, y), moments = context.gens(), list[Any]()
        while True:
            lowest = by_powers_of(0, rest := rest / w ** rest.term_content().degrees()[0])[0]
            if len(moments) >= count and lowest.degree() == 1:
                return moments[:count]
            parts = [part for part, _ in lowest.factor()[1]]
            if len(parts) > 1:
                with balls.precision(64), np.errstate(all="ignore"):
                    ball = (
                        resolvent.moment(self.problem, np.zeros((0, 1), object), len(moments))
                        if moments
                        else arb(1)
                    )
                    parts = [p for p in parts if arb_poly(p)(ball).contains(0)]
            if len(parts) != 1 or parts[0].degree() != 1:
                return None
            moments.append(-fmpq(parts[0][0]) / parts[0][1])
            rest = rest.compose(w, moments[-1] + w * y)


class BulkDensity(PointComputation):
    """The density of the continuous part. It is 0 at an edge."""

    name = "density"

    def value(self, state: State, reference: Array) -> Array:
        pi = arb.pi() if state.x.dtype == object else np.arccos(np.longdouble(-1))
        return np.asarray(0 - arrays.imaginary_parts(state.trace) / pi)

    def at_exact_boundary(self, support: Support, boundary: Boundary, values: Array) -> Ball:
        if all(arrays.is_complex(state.x) for state in boundary.beside):
            raise DomainError(
                f"x = {boundary.place} is a singular point inside the support, where the density has no value"
            )
        return arb(0)


class Distribution(PointComputation):
    """The mass at and below a point."""

    name = "distribution"

    def value(self, state: State, reference: Array) -> Array:
        return resolvent.mass_below(self.problem, state, reference)

    def at_exact_boundary(self, support: Support, boundary: Boundary, values: Array) -> Ball:
        return support.mass_through(boundary)

    def by_symmetry(self, *own: sp.Expr) -> sp.Expr | None:
        if own[0] != 0 or self.symbols or not self.problem.is_plainly_even:
            return None
        return (1 + exact_support(self.problem, ()).atom_at_zero) / 2


class Moment(BulkComputation):
    """The mean of a power of the eigenvalues. The power is the first argument."""

    name = "moment"

    def enclose(self, values: Array) -> Ball:
        if (order := values[0, 0].unique_fmpz()) is None or order < 0:
            return arb.nan()
        if order > HIGHEST_MOMENT:
            raise InputError(f"the moments of this law are computed up to order {HIGHEST_MOMENT}")
        self.problem.checked_reference(values[1:])
        if order % 2 and self.problem.is_plainly_even:
            return arb(0)
        ball = resolvent.moment(self.problem, values[1:], int(order)) if order else arb(1)
        if ball.contains(0):  # no precision tells an exact zero
            point = _simplest_point(values[1:])
            if self.at(dict(zip(self.symbols, point, strict=True))).closed_form(sp.Integer(int(order))) == 0:
                return arb(0)
            if ctx.prec > 300:
                raise PrecisionError(f"moment {order} cannot be told from 0: it is {ball.str(5)}")
        return ball

    def check_branch(self) -> None:
        """Raise an error unless the pencil's solution has the exact moments 0 to 2, at one sample."""
        (matrix,), samples = self.definition, root_choice.samples(self.symbols, 24, 3)
        term = without_vectors(TreeReader().square(matrix).build())
        if any(isinstance(part, Inverted) for part in term.walk()):
            return
        with balls.precision(128), np.errstate(all="ignore"):
            values = samples[:, [self.problem.reference(samples).is_known.argmax()]]
            point, extent = arrays.to_balls(values)[:, 0], resolvent.extent(self.problem, values)
            exact = first_moments(term, cache(lambda scalar: balls.program(scalar, self.symbols)(*point)))
            circle = 8 * extent * np.exp(1j * np.pi * (np.arange(8) + 0.5) / 8)
            transform = resolvent.solutions(self.problem, values.repeat(8, 1), circle)[0].trace
        for order, counted in enumerate(map(float, (1, *exact))):
            solved = (circle ** (order + 1) * transform).real.mean()  # the trapezoid rule for ∮ zⁿ g(z) dz
            if abs(solved - counted) > 1e-10 * extent**order:
                raise PrecisionError(
                    f"the law cannot be found{self.problem.describe(values)}: its moment {order} comes out "
                    f"as {solved:.12g}, and the exact one is {counted:.12g}"
                )

    def exactly(self, *own: sp.Expr) -> sp.Expr | None:
        if not own[0].is_Integer:
            return None
        (matrix,) = self.definition
        if not has_inverse(matrix):
            with suppress(InputError):  # the order is out of reach of counting
                return counted_limit(sp.Trace(unspiked(matrix) ** own[0]) / matrix.rows).expr
        if own[0] % 2 and self.problem.is_plainly_even:
            return sp.S.Zero
        moments = CauchyTransform.of(matrix).rational_moments(int(own[0]) + 1)
        return None if moments is None else from_flint(moments[-1])

    def is_proved(self, closed: sp.Expr) -> bool:  # type: ignore[override]
        return True  # it is counted, and no root is chosen


class NthBoundary(BulkComputation):
    """The boundary of the spectrum with a given number, from the left."""

    name = "edge"

    def enclose(self, values: Array) -> Ball:
        support = support_at(self.problem, values[1:])
        return support.end(support.boundaries[int(values[0, 0].unique_fmpz())], values[1:])


class MassThrough(BulkComputation):
    """The mass at and below the boundary with a given number."""

    name = "mass_through"

    def enclose(self, values: Array) -> Ball:
        support = support_at(self.problem, values[1:])
        return support.mass_through(support.boundaries[int(values[0, 0].unique_fmpz())])


class MassAtZero(BulkComputation):
    """The atom at 0."""

    name = "atom"

    def enclose(self, values: Array) -> Ball:
        return balls.constant(support_at(self.problem, values).atom_at_zero)


class UpperEdge(BulkComputation):
    """The upper end of the continuous part."""

    name = "upper_edge"

    def estimate(self, values: Array, precise_values: Array) -> tuple[Array, Array]:
        edge, found = edges.lowest_above_bulk(self.problem, values)
        sharp = polished(edge, self.problem.dyson.coefficients(precise_values), 1 / edge.trace)
        return np.where(found & self.problem.reference(values).is_known, edge.z, np.nan), sharp.z

    def enclose(self, values: Array) -> Ball:
        self.problem.checked_reference(values)
        edge, found = edges.lowest_above_bulk(self.problem, arrays.to_floats(values))
        if found[0]:
            boxes = edges.enclose_edge(edge, self.problem.dyson.coefficients(values))
            return arb.nan() if boxes is None else boxes[0].z[0]
        support = support_at(self.problem, values)
        ends = [
            end for end, below in zip(support.boundaries, support.zones, strict=False) if below.below is None
        ]
        if not ends:
            raise InputError("the law has no continuous part, and so no edges: see its atoms")
        return support.end(ends[-1], values)

    @cached_property
    def _survey(self) -> tuple[Array, State, Array]:
        values = self.samples()[:, np.isfinite(self.problem.anchors(self.samples()).z)]
        return values, *edges.lowest_above_bulk(self.problem, values)

    def relation(self, variable: sp.Symbol) -> sp.Expr:
        """The irreducible polynomial that z or g satisfies at a square-root edge on top of the bulk."""
        values, edge, found = self._survey
        if not found.any() or (polynomial := CauchyTransform.of(*self.definition).polynomial) is None:
            raise TooLarge
        first = [found.argmax()]
        with balls.precision(BITS):
            boxes = edges.enclose_edge(
                edge[first], self.problem.dyson.coefficients(point := arrays.to_balls(values[:, first]))
            )
            if boxes is None:
                raise TooLarge
            ball = boxes[0].z[0] if variable == z else boxes[0].trace[0]
            parts = root_choice.common_roots(
                polynomial, polynomial.diff(output), output if variable == z else z
            )
            true = [
                p
                for p in parts
                if p.has(variable)
                and balls.program(p, (variable, *self.symbols))(ball, *point[:, 0]).contains(0)
            ]
        if len(true) != 1:
            raise TooLarge
        return true[0]

    @property
    def is_soft(self) -> bool:
        """Whether the bulk ends in a square-root edge at all but the most extreme samples."""
        values, _, found = self._survey
        return bool(found.any() and found[(abs(np.log10(abs(values))) < 1.5).all(0)].all())

    def exactly(self, *own: sp.Expr) -> sp.Expr | None:
        if not self.is_soft:
            return None
        values, edge, found = self._survey
        fine = polished(edge, self.problem.dyson.coefficients(values.astype(np.longdouble)), 1 / edge.trace).z
        sure = found & (abs(edge.z - fine) <= 1e-11 * abs(fine))
        return root_choice.matching_root(self.relation(z), z, self.symbols, values[:, sure], edge.z[sure])

    def highest_exactly(self) -> sp.Expr | None:
        """The top of the bulk, which may be an atom, in closed form or as this function."""
        if not self.is_soft:
            return None if self.symbols else exact_support(self.problem, ()).boundaries[-1].place
        closed = self.closed_form()
        return self.applied() if closed is None else closed
