"""Edges of the bulk, and the eigenvalues that vectors push out of it.

Both are followed in h = 1/g, where g is the Cauchy transform. As a function of h the solution is regular at a
square-root edge: z(h) merely turns there. An outlier is where the small matrix is singular.
"""

from dataclasses import dataclass

import numpy as np
from flint import ctx

from spiketheory.matrices.pencil.eigenproblem import Eigenproblem, once_for_each_bulk
from spiketheory.matrices.pencil.solver import arrays
from spiketheory.matrices.pencil.solver.arrays import UNKNOWN, Array
from spiketheory.matrices.pencil.solver.continuation import (
    controls_at,
    enclosed,
    holds,
    margin,
    moved,
    moved_in_h,
    polished,
)
from spiketheory.matrices.pencil.solver.dyson import STRETCH, State, Z


def lowest_above_bulk(problem: Eigenproblem, values: Array) -> tuple[State, Array]:
    """The solutions at the bulk's upper end, and where that end is a square-root edge that was reached.

    Elsewhere, as under an atom, it gives the lowest point above the bulk that it could reach.
    """

    def solve(distinct: Array) -> Array:
        state = _descended(problem, problem.anchors(distinct))
        edge, beside, is_edge = soft_edge(state)
        is_edge &= (beside.signs == state.signs).all(0) & (edge.z <= state.z)
        return np.vstack([np.where(is_edge, edge.x, state.x), is_edge])

    solved = once_for_each_bulk(problem.dyson, values, solve)
    return State(problem.dyson, problem.dyson.coefficients(values), solved[:-1]), solved[-1] > 0


def _descended(problem: Eigenproblem, anchors: State) -> State:
    """Steps down until z′(h) nearly vanishes. They take z′ to be linear in 1/h², as for a semicircle."""
    x, signs, h, slope = anchors.x.copy(), anchors.signs, 1 / anchors.trace, anchors.along_h[Z].copy()
    h_before, slope_before, boldness = np.full(len(h), np.inf), np.ones(len(h)), np.ones(len(h))
    floor = np.zeros(len(h))  # far below the h at which z′ first falls, the bulk ends in an atom
    for _ in range(70):
        floor = np.where((floor == 0) & (slope < 0.9), 1e-4 * h, floor)
        if not (left := np.flatnonzero((slope > 1e-3) & (boldness > 1e-6) & (h > floor))).size:
            break
        growth = 1 + slope * (1 - (h / h_before) ** 2) / (slope_before - slope)
        factor = np.clip(np.where(growth > 1, growth, 64), None, 4096) ** (-0.47 * boldness)
        there, good = moved_in_h(anchors.at(x)[left], (h * factor)[left])
        good &= there.is_stable & (there.signs == signs[:, left]).all(0)
        boldness[left] = np.where(good, np.minimum(1, 1.5 * boldness[left]), boldness[left] / 2)
        taken = left[good]
        h_before[taken], slope_before[taken] = h[taken], slope[taken]
        x[:, taken], h[taken], slope[taken] = there.x[:, good], 1 / there.trace[good], there.along_h[Z, good]
    return anchors.at(x)


def turning_point(state: State) -> tuple[State, Array]:
    """The nearby solution with z′(h) = 0, and z″ there, by the secant method in the arithmetic of `state`."""
    h, eps = arrays.middles(1 / state.trace), arrays.rounding(state.x)
    step, curvature = h * 1e-7, 0 * h
    for _ in range(10 + (2 * ctx.prec.bit_length() if h.dtype == object else 0)):
        before, h = state.along_h[Z], arrays.middles(h + step)
        state = moved_in_h(state, h)[0]
        resolved = (step * step > h * h * eps) | (curvature == 0)
        curvature = arrays.middles(np.where(resolved, (state.along_h[Z] - before) / step, curvature))
        step = arrays.middles(-state.along_h[Z] / curvature)
        if not np.any(abs(step) > abs(h) * eps * (2**16 if h.dtype == object else 8)):
            break
    return state, curvature


def soft_edge(state: State, in_gap: bool = False) -> tuple[State, State, Array]:
    """The square-root edges near points in floats, stable points just beside them, and where both exist.

    Between bands g may be close to 0. Then z′(h) is small far around the edge, and not because it is hard.
    """
    edge, curvature = turning_point(state)
    h, offset = 1 / edge.trace, 1e-7 / curvature
    offset = np.clip(offset, -1e-4 * abs(h), 1e-4 * abs(h)) if in_gap else offset
    beside, found = moved_in_h(edge, h + offset)
    is_straight = abs(beside.along_h[Z] / (offset * curvature) - 1) < 0.1
    return edge, beside, found & beside.is_stable & is_straight & (abs(offset) < 1e-3 * abs(h))


@dataclass(frozen=True)
class Bracket:
    """Proved solutions at two values of h or z, and for all values between them."""

    below: State
    above: State
    between: State


def _bracket(state: State, in_h: bool) -> Bracket | None:
    centre = arrays.middles(1 / state.trace if in_h else state.z)
    reach = margin(centre[0] or 1)
    places = [centre - reach, centre + reach, centre + (2 * reach).union(-2 * reach)]
    if in_h:
        boxes = [enclosed(moved_in_h(state, place)[0], place) for place in places[:2]] + [
            enclosed(state, places[2])
        ]
    else:
        boxes = [enclosed(moved(state, controls_at(place))[0]) for place in places[:2]]
        boxes.append(enclosed(state.at(np.concatenate([state.x[:Z], controls_at(places[2])]))))
    below, above, between = boxes
    if below is None or above is None or between is None:
        return None
    return Bracket(below, above, between) if holds(between, below, above) else None


def enclose_edge(edge: State, coefficients: Array) -> tuple[State, State] | None:
    """Balls around the solution at an edge that floats found, and around a stable one beside it.

    z′(h) changes sign in the bracket, so the solution loses its stability there.
    """
    state = turning_point(polished(edge, coefficients, arrays.to_balls(1 / edge.trace)))[0]
    if (bracket := _bracket(state, True)) is None:
        return None
    for outside, inside in ((bracket.above, bracket.below), (bracket.below, bracket.above)):
        if inside.along_h[Z, 0] < 0 < outside.along_h[Z, 0] and outside.is_stable[0]:
            return bracket.between, outside
    return None


def eigenpair(problem: Eigenproblem, state: State, index: Array) -> tuple[Array, Array]:
    """The eigenvalue of this index of the balanced small matrix, and the vector that goes with it."""
    matrix, scale = arrays.balanced(problem.small(state.small))
    values, vectors = np.linalg.eigh(matrix)
    points = np.arange(len(state))
    return values[points, index], vectors[points, :, index] * scale


def crossing(
    problem: Eigenproblem, state: State, index: Array, high: Array, in_h: bool
) -> tuple[State, Array]:
    """Where the small matrix's eigenvalue of this index turns positive, between `state` and h or z = `high`.

    It also says where the search ended at a stable solution. Newton's steps are kept inside a bracket.
    """
    x, place = state.x.copy(), 1 / state.trace if in_h else state.z.copy()
    low, high, boldness = place.copy(), high.copy(), np.ones(len(state))
    found, left, here = np.zeros(len(state), bool), np.arange(len(state)), state
    for _ in range(200):
        t = place[left]
        value, vector = eigenpair(problem, here, index[left])
        low[left], high[left] = np.where(value < 0, t, low[left]), np.where(value < 0, high[left], t)
        rate, a, b = arrays.quadratic_form(_slope(problem, here, in_h), vector), low[left], high[left]
        aim, middle = t - value / rate, (a + b) / 2
        if in_h:  # the eigenvalue is more nearly linear in 1/h, and h may have any size
            aim = t / (1 + value / (rate * t))
            middle = np.where(b > 4 * abs(a), np.sqrt(abs(a) * np.minimum(b, 256 * abs(a))), middle)
        is_last = (abs(aim - t) <= 1e-9 * abs(t)) | (b - a <= 1e-15 * abs(t)) | (abs(value) < 1e-15)
        aim = np.where((a <= aim) & (aim <= b), aim, np.where(is_last, t, middle))
        aim = np.where(is_last, aim, t + (aim - t) * boldness[left])
        there, good = moved_in_h(here, aim) if in_h else moved(here, controls_at(aim))
        good &= there.is_stable & (there.signs == state.signs[:, left]).all(0)
        x[:, left[good]], place[left[good]] = there.x[:, good], aim[good]
        found[left] = good & is_last & (abs(rate * t) > 1e-7 if in_h else True)  # not a flicker of rounding
        boldness[left] = np.where(good, np.minimum(1, 4 * boldness[left]), boldness[left] / 4)
        if not (left := left[~is_last & (boldness[left] > 1e-12)]).size:
            break
        here = state.at(x)[left]
    return state.at(x), found


def _slope(problem: Eigenproblem, state: State, in_h: bool) -> Array:
    return problem.small(state.small_slope(state.along_h if in_h else state.along(Z)))


def sharpened(problem: Eigenproblem, rough: State, index: Array, coefficients: Array, in_h: bool) -> State:
    """A crossing in the arithmetic of other coefficients, by Newton's method and inverse iteration."""
    vector, place = eigenpair(problem, rough, index)[1], 1 / rough.trace if in_h else rough.z
    if in_balls := coefficients.dtype == object:
        vector, place = arrays.to_balls(vector), arrays.to_balls(place)
    state = polished(rough, coefficients, place if in_h else None)
    for _ in range(ctx.prec.bit_length() + 4 if in_balls else 1):
        matrix, slope = problem.small(state.small), _slope(problem, state, in_h)
        if in_balls:
            better = arrays.solve(matrix, slope @ vector[..., None], "approx")[..., 0]
            if all(ball.is_finite() for ball in better.flat):
                vector = arrays.middles(better / max(abs(ball).mid() for ball in better.flat))
        step = -arrays.quadratic_form(matrix, vector) / arrays.quadratic_form(slope, vector)
        place = arrays.middles(place + step)
        state = (moved_in_h(state, place) if in_h else moved(state, controls_at(place)))[0]
        if in_balls and not abs(step[0].mid()) > margin(place[0] or 1) * 2.0**-8:
            break
    return state


def enclose_crossing(
    problem: Eigenproblem, rough: State, index: int, coefficients: Array, in_h: bool
) -> State | None:
    """Balls around the solution at which the count of negative eigenvalues is proved to fall to `index`."""
    bracket = _bracket(sharpened(problem, rough, np.array([index]), coefficients, in_h), in_h)
    if bracket is None:
        return None
    ends = bracket.below, bracket.above
    below, above = (arrays.negatives(problem.small(end.small))[0] for end in ends)
    in_gap = all(end.is_stable[0] and (end.signs == rough.signs).all() for end in ends)
    return bracket.between if in_gap and above != UNKNOWN and above <= index < below else None


def squared_product(problem: Eigenproblem, state: State, index: Array) -> Array:
    """(probe · x)² over the squared length of x, for the eigenvector x of a simple outlier. Otherwise NaN."""
    whole, points = state.small, np.arange(len(state))
    matrix, (probe,) = problem.small(whole), set(range(whole.shape[-1])) - set(problem.spikes)
    values, vectors = np.linalg.eigh(arrays.balanced(matrix)[0])
    pivot, unit = abs(vectors[points, :, index]).argmax(1), np.eye(matrix.shape[-1], dtype=int)
    matrix[points, pivot] = unit[
        pivot
    ]  # this entry of the null vector is 1, and the other rows give the rest
    vector = arrays.solve(matrix, unit[pivot][..., None].astype(matrix.dtype), "lu")[..., 0]
    product = (whole[:, probe][:, problem.spikes] * vector).sum(1)
    length = arrays.quadratic_form(problem.small(state.small_slope(state.along(STRETCH))), vector)
    ratio = product * product / length
    return ratio if matrix.dtype == object else np.where((abs(values) < 1e-7).sum(1) > 1, np.nan, ratio)
