"""Finds the stable solution of a pencil's equations, follows it along paths, and encloses it in balls."""

from typing import Any

import numpy as np
from flint import acb, arb, ctx

from spiketheory.matrices.pencil.solver import arrays
from spiketheory.matrices.pencil.solver.arrays import Array
from spiketheory.matrices.pencil.solver.dyson import SHIFT, Dyson, State, Z


def newton(state: State, h: Array | None = None) -> tuple[State, Array]:
    """The points that Newton's method reaches, and which of them are solutions."""
    x, solved, left = state.x.copy(), np.zeros(len(state), bool), np.arange(len(state))
    for _ in range(8 + (ctx.prec.bit_length() if x.dtype == object else 0)):
        if not left.size:
            break
        here, target = state.at(x)[left], None if h is None else h[left]
        close, x[:, left] = here.is_solved(target), here.corrected(target).x
        finite = np.isfinite(arrays.to_floats(x[:, left])).all(0)
        solved[left] = close & finite
        left = left[finite & ~close]
    return state.at(x), solved


def moved(state: State, controls: Array) -> tuple[State, Array]:
    """The solutions at nearby controls, from the tangent."""
    x = state.x + state.tangent(controls - state.x[Z:])
    x[Z:] = controls
    return newton(state.at(arrays.middles(x)))


def moved_in_h(state: State, h: Array) -> tuple[State, Array]:
    """The solutions at a nearby h = 1/trace, from the tangent."""
    return newton(state.at(arrays.middles(state.x + state.along_h * (h - 1 / state.trace))), h)


def follow(state: State, controls: Array) -> tuple[State, Array]:
    """Carry stable solutions along straight lines to other controls, and say which arrived.

    Every point on the way must be stable. The end may lie on the spectrum, where no solution is, so it is
    taken only from a point that is much nearer to it than any singular point.
    """
    count, way = len(state), state.x[Z:] - controls
    x, gauges = state.x.copy(), state.gauges.copy()
    rest, ratio = (
        np.ones(count),
        np.full(count, 0.25),
    )  # the share of the way that is left, and its next factor
    landing, arrived, left = np.ones(count, bool), np.zeros(count, bool), np.arange(count)
    is_inside = arrays.to_floats(controls).imag.any(0)
    rounds, least = (80 + 2 * ctx.prec, 1e-280) if x.dtype == object else (60, 1e-30)
    for _ in range(rounds):
        if not left.size:
            break
        here, factor = state.at(x)[left], np.where(landing[left], 0, ratio[left])
        guess = _extrapolated(here.x, here.tangent(way[:, left] * rest[left]), factor)
        guess[Z:] = controls[:, left] + way[:, left] * (rest[left] * factor)
        there, good = newton(here.at(arrays.middles(guess)))
        near = there.is_near(gauges[:, left])
        if (on_axis := landing[left] & ~is_inside[left]).all():
            good &= near
        else:
            good &= np.where(on_axis, near, there.at(arrays.middles(there.x)).is_stable)
        x[:, left[good]], gauges[:, left[good]] = there.x[:, good], there.gauges[:, good]
        rest[left[good]] *= factor[good]
        arrived[left] = good & landing[left]
        bolder = np.where(good, np.maximum(ratio[left] ** 1.5, 1e-3), np.sqrt(ratio[left]))
        ratio[left] = np.where(landing[left], ratio[left], bolder)
        landing[left] = good & (near | is_inside[left]) & (factor < 0.6)
        left = left[~arrived[left] & (ratio[left] < 0.98) & (rest[left] > least)]
    return state.at(x), arrived


def _extrapolated(x: Array, change: Array, factor: Array) -> Array:
    """The points when the rest of the way shrinks by a factor. Near a pole they follow a power law."""
    power = arrays.to_floats(change) / arrays.to_floats(x)
    steep = (factor > 0) & (abs(power) > 0.2) & (abs(power) < 8) & (abs(power.imag) < 0.1)
    return np.where(steep, x * np.where(steep, factor**power.real, 1), x + change * (factor - 1))


def settled(dyson: Dyson, coefficients: Array, z: Array, guess: Array | None = None) -> tuple[State, Array]:
    """The stable solutions at real points, and where there is one.

    Where Newton's method does not find it at once, a large imaginary multiple of the identity is added to the
    pencil, and is then taken away by degrees.
    """
    x = np.zeros((dyson.size + 3, len(z)))
    x[:Z], x[Z] = 0 if guess is None else guess[:Z], z
    state, found = newton(State(dyson, coefficients, x))
    if (left := np.flatnonzero(~(found & state.is_stable))).size:
        start = np.zeros((len(x), left.size), complex)
        start[Z], start[SHIFT] = (
            z[left],
            100j * (1 + abs(z[left])) * abs(coefficients[:, left]).max(0, initial=1),
        )
        end, _ = follow(newton(state[left].at(start))[0], x[Z:, left].astype(complex))
        x = state.x.copy()
        x[:Z, left] = end.x[:Z].real
        x[Z:] = [z, 0 * z, 0 * z]
        state, found = newton(state.at(x))
    return state, found & state.is_stable


def controls_at(z: Array) -> Array:
    """The controls of the plain pencil at z."""
    return np.array([z, 0 * z, 0 * z])


def polished(state: State, coefficients: Array, h: Array | None = None) -> State:
    """A solution in floats, carried to the precision of other coefficients: extended floats, or balls."""
    if coefficients.dtype == object:
        return newton(State(state.dyson, coefficients, arrays.to_balls(state.x)), h)[0]
    return State(state.dyson, coefficients, state.x.astype(np.result_type(state.x, coefficients))).corrected(
        h
    )


def enclosed(state: State, h: Array | None = None) -> State | None:
    """Balls that are proved to hold one solution for every value of the controls, h and coefficients.

    This is Krawczyk's test, around the approximate solution in `state`, which is a single point.
    """
    size = state.dyson.size + (h is not None)
    if not size:
        return state
    centre = state.at(np.concatenate([arrays.middles(state.x[:size]), state.x[size:]]))
    residual = centre.residual() if h is None else np.concatenate([centre.residual(), [centre.trace - 1 / h]])
    inverse = arrays.solve(centre.system(h is not None), np.eye(size, dtype=int)[None], "approx")[0]
    first = reach = inverse @ residual
    floor = max(abs(ball).upper() for ball in (*first.flat, arb(2) ** (-2 * ctx.prec))) * arb(2) ** (
        -ctx.prec // 16
    )
    unit = acb(arb(0, 1), arb(0, 1)) if arrays.is_complex(state.x) else arb(0, 1)

    def around(offsets: Array) -> State:
        return state.at(np.concatenate([centre.x[:size] + offsets, state.x[size:]]))

    for _ in range(6):
        box = arrays.each(lambda ball: unit * (2 * abs(ball).upper() + floor), reach)
        reach = first + (np.eye(size, dtype=int) - inverse @ around(box).system(h is not None)[0]) @ box
        if all(r.is_finite() and b.contains_interior(r) for b, r in zip(box.flat, reach.flat, strict=True)):
            return around(box)
    return None


def holds(box: State, *others: State) -> bool:
    """Whether the unknowns of some enclosures lie in those of another, so that they are on its branch."""
    pairs = (pair for other in others for pair in zip(box.x[:Z].flat, other.x[:Z].flat, strict=True))
    return all(whole.contains(part) for whole, part in pairs)


def proved(state: State, h: Array | None = None) -> State | None:
    """Balls around the solution near a point, if it is proved to be the stable one."""
    box = enclosed(state, h)
    return box if box is not None and box.is_stable[0] else None


def margin(size: Any) -> Any:
    """A share of `size` that is tiny, and still far above the rounding at the working precision."""
    return (abs(size) * arb(2) ** (-3 * ctx.prec // 4)).mid()
