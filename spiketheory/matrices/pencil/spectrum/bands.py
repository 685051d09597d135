"""The whole spectrum of one model: its bands, gaps and atoms, and the outliers in each gap.

The real axis is halved again and again, with a solution above each cell, until the solution is plainly
analytic on the cell. What is left are the singular points. The mass in each gap is known exactly, so no band
or atom can hide in a gap, however light it is.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from itertools import groupby, pairwise
from typing import Any

import numpy as np
import sympy as sp
from flint import acb, arb

from spiketheory.arithmetic import balls
from spiketheory.errors import PrecisionError
from spiketheory.matrices.pencil.eigenproblem import Eigenproblem
from spiketheory.matrices.pencil.expression_tree import Fixed, Term, summands
from spiketheory.matrices.pencil.solver import arrays
from spiketheory.matrices.pencil.solver.arrays import UNKNOWN, Array
from spiketheory.matrices.pencil.solver.continuation import controls_at, follow, moved, polished
from spiketheory.matrices.pencil.solver.dyson import State, Z
from spiketheory.matrices.pencil.spectrum import edges, resolvent

RESOLUTION = 2.0**-27
"""Singular points are told apart down to this share of their size."""

CLOSENESS, BITS = 100, 768
"""An atom or a hard edge is placed to within 2^−CLOSENESS of the spectrum's width, with this precision."""

NARROWEST = 66
"""Between two bands, a gap is sought down to 2^−NARROWEST of the spectrum's width."""

MOST_CELLS = 20_000

Counts = tuple[int, ...]


@dataclass(frozen=True)
class Zone:
    """Real points, in order, that lie in one band or in one gap. `below` is the exact mass below a gap."""

    state: State
    lower: float
    upper: float
    below: Counts | None

    def joined(self, later: "Zone") -> "Zone":
        """One zone for both."""
        coefficients = np.hstack([self.state.coefficients, later.state.coefficients])
        state = State(self.state.dyson, coefficients, np.hstack([self.state.x, later.state.x]))
        return Zone(state, self.lower, later.upper, self.below)


def _without_splinters(zones: list[Zone]) -> list[Zone]:
    """Without the zones that rounding cuts off beside a singular point.

    They are hardly longer than the breaks beside them, or they pass for a band that meets a gap with no edge
    between. The masses on both sides are compared afterwards, so nothing is lost unnoticed.
    """

    def is_splinter(before: Zone, zone: Zone, after: Zone) -> bool:
        width, breaks = zone.upper - zone.lower, (zone.lower - before.upper, after.lower - zone.upper)
        pairs = zip((before, after), breaks, strict=True)
        meets_gap = any(other.below is not None and space < 1e-6 * width for other, space in pairs)
        is_tiny = width < 1e-6 * (zones[-1].upper - zones[0].lower)
        return width <= 4 * sum(breaks) or (zone.below is None and meets_gap and is_tiny)

    inner = [three[1] for three in zip(zones, zones[1:], zones[2:], strict=False) if not is_splinter(*three)]
    kept = [zones[0], *inner, zones[-1]]
    return kept if len(kept) >= len(zones) else _without_splinters(kept)


@dataclass(frozen=True)
class Boundary:
    """A singular point between two zones.

    A square-root `edge` has its solution. Any other point has an exact `place`, the mass of its `atom`, and
    enclosures of the solution `beside` it.
    """

    near: float
    edge: State | None = None
    place: sp.Expr | None = None
    atom: sp.Expr = sp.S.Zero
    beside: tuple[State, ...] = ()


@dataclass(frozen=True)
class Outlier:
    """The solution where the small matrix's eigenvalue of this `index` vanishes, and how to refine it."""

    state: State
    index: int
    in_h: bool


class Support:
    """The spectrum at one point of the parameters: `zones`, with one of the `boundaries` between each two.

    `poles` is asked for more places where an atom or a hard edge may be, if no simple number is one.
    """

    def __init__(self, problem: Eigenproblem, point: tuple[sp.Expr, ...], poles: Callable[[], list[sp.Expr]]):
        self.problem, self._point = problem, dict(zip(problem.symbols, point, strict=True))
        self._floats, self._poles = np.array(point, float).reshape(-1, 1), cache(poles)
        self.reference = problem.checked_reference(self._floats)
        ends = [edges.lowest_above_bulk(side, self._floats) for side in (problem, problem.mirror)]
        top, bottom = (state.z[0] for state, _ in ends)
        is_point = top + bottom < 1e-4 * (abs(top) + 1) and not any(is_edge[0] for _, is_edge in ends)
        self._width = abs(top) + 1 if is_point else top + bottom
        if not np.isfinite(self._width):
            raise self._unresolved("its ends cannot be found")
        first, *others = _without_splinters(
            list(self._cells(-bottom - 0.37 * self._width, top + 0.29 * self._width))
        )
        self.zones, self.boundaries = [first], list[Boundary]()
        for zone in others:
            if (boundary := self._boundary(self.zones[-1], zone)) is None:
                self.zones[-1] = self.zones[-1].joined(zone)
            else:
                self.zones.append(zone)
                self.boundaries.append(boundary)
        if [self.mass(zone) for zone in (self.zones[0], self.zones[-1])] != [0, 1]:
            raise self._unresolved("its mass does not add up")

    @property
    def values(self) -> Array:
        """The parameters as balls, at the working precision."""
        return np.array([balls.constant(value) for value in self._point.values()], object).reshape(-1, 1)

    def mass(self, zone: Zone) -> sp.Expr | None:
        """The exact mass below a gap, or None for a band."""
        return (
            None
            if zone.below is None
            else resolvent.exact_mass(self.problem, zone.below).xreplace(self._point)
        )

    @property
    def atom_at_zero(self) -> sp.Expr:
        """The mass at 0."""
        return sp.Add(*(end.atom for end in self.boundaries if end.place is not None and end.near == 0))

    def _unresolved(self, reason: str) -> PrecisionError:
        return PrecisionError(
            f"the spectrum cannot be resolved{self.problem.describe(self._floats)}: {reason}"
        )

    def _cells(self, lowest: float, highest: float) -> Iterator[Zone]:
        """The runs of neighbouring cells on which the solution is analytic."""
        radius, centres = (highest - lowest) / 2, np.array([(lowest + highest) / 2])
        nodes, reached = resolvent.solutions(self.problem, self._floats, centres + 1j * radius)
        landed: list[tuple[float, float, Array]] = []
        while (live := np.flatnonzero(reached)).size:
            nodes, centres, sides = nodes[live], centres[live], np.repeat([0, -1, 1], live.size)
            thrice = np.tile(np.arange(live.size), 3)
            feet, good = moved(nodes[thrice], controls_at(centres[thrice] + radius * sides + 0j))
            smooth = (good & feet.is_near(nodes.gauges[:, thrice])).reshape(3, -1).all(0)
            landed += [(centres[k], radius, feet.x[:, k]) for k in np.flatnonzero(smooth)]
            twice = np.flatnonzero(
                ~smooth & (radius > RESOLUTION * np.maximum(abs(centres), self._width / 1024))
            ).repeat(2)
            if len(landed) + twice.size > MOST_CELLS:
                raise self._unresolved("it has too many singular points")
            if not twice.size:
                break
            radius /= 2
            centres = centres[twice] + radius * np.resize([-1, 1], twice.size)
            nodes, reached = follow(nodes[twice], controls_at(centres + 1j * radius))
        if not landed:
            raise self._unresolved("no solution reaches the real axis")
        centres, radii, columns = map(np.array, zip(*sorted(landed, key=lambda cell: cell[0]), strict=True))
        state = State(self.problem.dyson, nodes.coefficients[:, [0] * len(centres)], columns.T)
        real, outside = resolvent.in_gap(state)
        outside &= real.is_near(state.gauges) & (real.signs != UNKNOWN).all(0)
        counts = resolvent.counts_below(self.problem, real, self.reference.large)
        labels = [tuple(counts[:, k]) if outside[k] else None for k in range(len(centres))]
        runs = np.cumsum([0, *(np.diff(centres) > (radii[1:] + radii[:-1]) * (1 + 1e-4))])
        for (_, label), group in groupby(range(len(centres)), lambda k: (runs[k], labels[k])):
            cells = list(group)
            yield Zone(
                (state if label is None else real)[cells],
                centres[cells[0]] - radii[cells[0]],
                centres[cells[-1]] + radii[cells[-1]],
                label,
            )

    def _boundary(self, left: Zone, right: Zone) -> Boundary | None:
        """What lies between two zones, or None if they are one."""
        if left.below is not None and self.mass(left) == self.mass(right):
            return None
        ends = left.state[[-1]], right.state[[0]]
        low, high = (float(end.z[0].real) for end in ends)
        masses = [resolvent.mass_below(self.problem, end, self.reference.large)[0] for end in ends]
        density = max(-end.trace[0].imag for end in ends) / np.pi
        is_steady = abs(masses[1] - masses[0]) <= 1.5 * density * (high - low) + 1e-13
        if is_steady and (left.below is None) != (right.below is None):
            start = ends[left.below is None]
            edge, beside, found = edges.soft_edge(start, in_gap=True)
            if found[0] and low < edge.z[0] < high and (beside.signs == start.signs).all():
                return Boundary(edge.z[0], edge)
        is_bounded = density * self._width < 1 and is_steady and left.below is None and right.below is None
        fractions = (sp.Rational(Fraction((low + high) / 2).limit_denominator(10**k)) for k in range(4))
        likely = [] if is_bounded else dict.fromkeys([*self._simple_points(), *fractions])
        if (boundary := self._among(likely, left, right)) is not None:
            return boundary
        if is_steady and left.below is None and right.below is None:
            pole = next((place for place in likely if low < float(place.xreplace(self._point)) < high), None)
            if self._hides_gap(ends[0], low, high) if pole is None else not self._is_in_band(pole):
                raise self._unresolved(f"near {low:.7g} it seems to have a gap too narrow to be measured")
            return None  # a cusp, or a pole of the density with no atom
        if (boundary := self._among(self._poles(), left, right)) is not None:
            return boundary
        raise self._unresolved(
            f"near {low:.7g} it has an atom, a pole of the density, or edges too close to tell apart, and "
            "the exact place is not found"
        )

    def _is_in_band(self, place: sp.Expr) -> bool:
        """Whether the density is proved to be positive just beside an exact point."""
        with balls.precision(BITS):
            point = balls.constant(place.xreplace(self._point)) + self._width * 2.0**-NARROWEST
            state = resolvent.enclose_solution(self.problem, self.values, point)
            return state is not None and arrays.is_complex(state.x)

    def _hides_gap(self, start: State, low: float, high: float) -> bool:
        """Whether a gap may lie between two points of bands that are too close for floats to tell.

        This zooms in, with more digits, on the point where the equations are most nearly singular. It keeps
        above the real axis, at a height that shrinks with the interval, and then drops to the axis.
        """
        with balls.precision(BITS // 2):
            state = polished(start, self.problem.dyson.coefficients(self.values))[[0] * 5]
            centre, radius = arb(low + high) / 2, arb(high - low) / 2
            while radius > self._width * 2.0**-NARROWEST:
                places = np.array([acb(centre + k * radius / 2, radius / 4).mid() for k in range(-2, 3)])
                state, reached = follow(state, controls_at(places))
                feet = np.concatenate([state.x[:Z], controls_at(arrays.real_parts(places))])
                if not reached.all() or resolvent.in_gap(state.at(feet))[1].any():
                    return True
                nearest = abs(arrays.to_floats(state.along(Z))).max(0).argmax()
                state, centre, radius = state[[nearest] * 5], places[nearest].real, radius / 3
        return False

    def _simple_points(self) -> Iterator[sp.Expr]:
        """Likely places for an atom or a hard edge: 0, and the values of the model's fixed part."""
        form, metric = map(_fixed_diagonal, (self.problem.form, self.problem.metric))
        yield sp.S.Zero
        yield from (value / metric.get(place, 1) for place, value in form.items())

    def _among(self, places: Iterable[sp.Expr], left: Zone, right: Zone) -> Boundary | None:
        low, high = left.state.z[-1].real, right.state.z[0].real
        between = (place for place in places if low < float(place.xreplace(self._point)) < high)
        return next(filter(None, (self._at_simple_point(place, left, right) for place in between)), None)

    def _at_simple_point(self, place: sp.Expr, left: Zone, right: Zone) -> Boundary | None:
        """The boundary at an exact point, if both zones are found to reach it."""
        with balls.precision(BITS):
            centre, reach = (
                balls.constant(place.xreplace(self._point)),
                arb(self._width) * arb(2) ** -CLOSENESS,
            )
            beside, masses = [], []
            for zone, side in ((left, -1), (right, 1)):
                state = resolvent.enclose_solution(self.problem, self.values, centre + side * reach)
                if state is None or arrays.is_complex(state.x) != (zone.below is None):
                    return None
                if zone.below is None and not state.trace[0].imag < 0:
                    return None
                if (
                    zone.below is not None
                    and tuple(resolvent.counts_below(self.problem, state, self.reference.large)[:, 0])
                    != zone.below
                ):
                    return None
                beside.append(state)
                masses.append(resolvent.mass_below(self.problem, state, self.reference.large)[0])
        below, above = self.mass(left), self.mass(right)
        atom = self._rank(float(masses[1] - masses[0])) if below is None or above is None else above - below
        return Boundary(float(centre), None, place, atom, tuple(beside))

    def _rank(self, mass: float) -> sp.Expr:
        """The mass of an atom that touches a band. It is a rank, and so a sum of the pieces' dimensions."""
        shares = [(piece.share / self.problem.length).xreplace(self._point) for piece in self.problem.pieces]
        sums = {sp.S.Zero}
        for share, piece in zip(shares, self.problem.pieces, strict=True):
            most = self.problem.dyson.pieces.count(piece)
            if len(sums := {total + k * share for total in sums for k in range(-most, most + 1)}) > 10**4:
                break
        else:
            if len(matches := [total for total in sums if abs(float(total) - mass) < 1e-5]) == 1:
                return matches[0]
        raise self._unresolved(f"the mass of an atom, about {mass:.4g}, cannot be told exactly")

    def end(self, boundary: Boundary, values: Array) -> Any:
        """A ball around a boundary."""
        if boundary.place is not None:
            return balls.program(boundary.place, self.problem.symbols)(*values[:, 0])
        assert boundary.edge is not None
        found = edges.enclose_edge(boundary.edge, self.problem.dyson.coefficients(values))
        return arb.nan() if found is None else found[0].z[0]

    def mass_through(self, boundary: Boundary) -> Any:
        """A ball around the mass at and below an atom or a hard edge."""
        number = next(k for k, other in enumerate(self.boundaries) if other is boundary)
        below, above = (self.mass(zone) for zone in self.zones[number : number + 2])
        if below is not None or above is not None:
            return balls.constant(below + boundary.atom if above is None else above)
        with balls.precision(BITS):
            low, high = (
                resolvent.mass_below(self.problem, state, self.reference.large)[0]
                for state in boundary.beside
            )
            return high.union(low + balls.constant(boundary.atom))

    def enclose(self, outlier: Outlier) -> Any:
        """A ball around an outlier, at the working precision."""
        coefficients = self.problem.dyson.coefficients(self.values)
        box = edges.enclose_crossing(self.problem, outlier.state, outlier.index, coefficients, outlier.in_h)
        return arb.nan() if box is None else box.z[0]

    @cached_property
    def outliers(self) -> list[Outlier]:
        """Every outlier, from the lowest, as often as its multiplicity."""
        return [outlier for number in range(len(self.zones)) for outlier in self.outliers_in(number)]

    def outliers_in(self, number: int) -> list[Outlier]:
        """Those in one zone."""
        if self.zones[number].below is None or not self.problem.spikes:
            return []
        ends: list[Boundary | None] = [None, *self.boundaries, None]
        return list(self._in_gap(self.zones[number], ends[number], ends[number + 1]))

    def _in_gap(self, gap: Zone, below: Boundary | None, above: Boundary | None) -> Iterator[Outlier]:
        problem = self.problem
        counts = arrays.negatives(problem.small(gap.state.small), least=1e-6)
        points = [(gap.state[[k]], int(count), False) for k, count in enumerate(counts) if count != UNKNOWN]
        for boundary, side in ((below, 0), (above, -1)):
            if boundary is not None and boundary.edge is not None:
                points.insert(
                    0 if side == 0 else len(points),
                    (boundary.edge, self._count_at_edge(boundary.edge, side), True),
                )
            elif boundary is not None:
                with balls.precision(BITS):
                    if (
                        not points
                        or arrays.negatives(problem.small(boundary.beside[1 + side].small))[0]
                        != points[side][1]
                    ):
                        raise self._unresolved(f"an outlier lies too close to {boundary.near:.7g}")
        if below is None:
            yield from self._beyond(points[0][0], points[0][1], downwards=True)
        for (low, more, from_edge), (high, fewer, to_edge) in pairwise(points):
            in_h = from_edge or to_edge
            for index in range(more - 1, fewer - 1, -1):
                yield self._crossing(low, index, 1 / high.trace if in_h else high.z, in_h)
        if above is None:
            yield from self._beyond(points[-1][0], points[-1][1], downwards=False)

    def _count_at_edge(self, edge: State, side: int) -> int:
        """The count just outside an edge. An outlier that is at the edge to 50 digits does not count."""
        with balls.precision(256):
            found = edges.enclose_edge(edge, self.problem.dyson.coefficients(self.values))
            count = UNKNOWN if found is None else int(arrays.negatives(self.problem.small(found[1].small))[0])
        if count == UNKNOWN:
            raise self._unresolved(f"the outliers at the edge {edge.z[0]:.7g} cannot be counted")
        return count

    def _beyond(self, last: State, count: int, downwards: bool) -> Iterator[Outlier]:
        """The outliers outside the cells. Those below are the mirrored problem's above."""
        if not downwards:
            for index in range(count - 1, self.reference.small[0] - 1, -1):
                yield self._crossing(last, index, np.array([np.inf]), True)
            return
        mirror = self.problem.mirror
        start = resolvent.in_gap(resolvent.solutions(mirror, self._floats, -last.z)[0])[0]
        first, least = arrays.negatives(mirror.small(start.small))[0], mirror.reference(self._floats).small[0]
        for rank, index in enumerate(range(least, first)):
            there, found = edges.crossing(mirror, start, np.array([index]), np.array([np.inf]), True)
            state, outside = resolvent.in_gap(resolvent.solutions(self.problem, self._floats, -there.z)[0])
            if not (found & outside)[0]:
                raise self._unresolved("an outlier below the bulk cannot be reached")
            yield Outlier(state, count + first - least - 1 - rank, True)

    def _crossing(self, start: State, index: int, high: Array, in_h: bool) -> Outlier:
        state, found = edges.crossing(self.problem, start, np.array([index]), high, in_h)
        if not found[0] and not in_h:
            raise self._unresolved(f"an outlier above {start.z[0]:.7g} cannot be reached")
        return Outlier(state, index, in_h)


def _fixed_diagonal(term: Term) -> dict[int, sp.Expr]:
    entries = (entry for _, part in summands(term) if isinstance(part, Fixed) for entry in part.entries)
    return {i: value for i, j, value in entries if i == j}
