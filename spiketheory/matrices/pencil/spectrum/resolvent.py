"""The Cauchy transform, distribution function and moments of an eigenproblem's bulk."""

from typing import Any

import numpy as np
import scipy.linalg
import sympy as sp
from flint import acb, arb, ctx

from spiketheory.arithmetic import balls
from spiketheory.matrices.pencil.eigenproblem import Eigenproblem
from spiketheory.matrices.pencil.solver import arrays
from spiketheory.matrices.pencil.solver.arrays import Array
from spiketheory.matrices.pencil.solver.continuation import (
    controls_at,
    enclosed,
    follow,
    holds,
    moved,
    newton,
    polished,
    proved,
)
from spiketheory.matrices.pencil.solver.dyson import State, Z


def solutions(problem: Eigenproblem, values: Array, z: Array) -> tuple[State, Array]:
    """The solutions in floats at points with Im z ≥ 0, or the nearest that were reached; and which were."""
    anchors = problem.anchors(values)
    state = anchors.at(anchors.x.astype(complex))
    height = abs(anchors.z)
    while True:
        x = state.x.copy()
        if (rising := np.flatnonzero(state.z.imag < height)).size:
            x[:, rising] = follow(state[rising], controls_at((anchors.z + 1j * height)[rising]))[0].x
        state = state.at(x)
        if not (low := (abs(z) > 4 * height) & (state.z.imag == height)).any():
            return follow(state, controls_at(z.astype(complex)))
        height = np.where(low, 4 * height, height)


def in_gap(state: State) -> tuple[State, Array]:
    """Solutions at real points as real numbers, and which are stable, so that they lie outside the bulk."""
    real, solved = newton(state.at(arrays.real_parts(state.x)))
    return real, solved & real.is_stable


def enclose_solution(problem: Eigenproblem, values: Array, z: Any) -> State | None:
    """Balls around the solution at one point with Im z ≥ 0. They are real if it is proved to lie in a gap."""
    if not (z := acb(z)).is_finite():
        return None
    floats, rough = arrays.to_floats(values), complex(z)
    start, _ = solutions(problem, floats, np.array([rough + 1e-9j * max(abs(rough), 1e-3)]))
    controls = controls_at(np.array([z], object))
    state, arrived = follow(polished(start, problem.dyson.coefficients(values)), arrays.middles(controls))
    if not arrived[0]:
        return None

    def over(solution: State, point: Any) -> State:
        return solution.at(np.concatenate([solution.x[:Z], controls_at(np.array([point], object))]))

    unit, scale = arb(2) ** (-ctx.prec // 2), float(problem.anchors(floats).z[0])
    height = unit * (abs(z).mid() or scale)
    if z.imag > height and (box := proved(over(state, z))) is not None:
        return box
    size = abs(arrays.to_floats(state.x)).max(0)
    is_real = z.imag.is_zero() and (abs(arrays.to_floats(state.x).imag) <= 1e-20 * size).all()
    if is_real and (real := proved(over(state.at(arrays.real_parts(state.x)), z.real))) is not None:
        return real
    # No solution on the spectrum is stable. This one shares a box with a stable one above it.
    sharp = enclosed(over(state, z))
    for lift in (height, unit * scale):
        lifted = proved(moved(state, controls_at(np.array([(z + acb(0, lift)).mid()], object)))[0])
        wide = enclosed(over(state, z + acb(0, arb(0, 2 * lift))))
        if lifted is not None and sharp is not None and wide is not None and holds(wide, lifted, sharp):
            return sharp
    return None


def counts_below(problem: Eigenproblem, state: State, reference: Array) -> Array:
    """At real points in gaps, how many times each piece's dimension is in the number of eigenvalues below."""
    own = np.array([[problem.form.rows.count(piece)] for piece in problem.pieces])
    return np.asarray(own + reference - state.signs_by(problem.pieces))


def exact_mass(problem: Eigenproblem, counts: Any) -> sp.Expr:
    """The mass that such counts stand for."""
    total = sp.Add(*(int(count) * piece.share for count, piece in zip(counts, problem.pieces, strict=True)))
    return sp.cancel(total / problem.length)


def mass_below(problem: Eigenproblem, state: State, reference: Array) -> Array:
    """The distribution function at real points, from the imaginary part of the pencil's log-determinant.

    That is Σ log det(A − η(G)) + ½ tr G η(G), and the eigenvalues of A − η(G) have arguments in [0, π].
    """
    dyson, in_balls = problem.dyson, state.x.dtype == object
    shares = state.coefficients[dyson.shares]
    first = [[dyson.pieces[group[0]] for group in dyson.groups].index(piece) for piece in problem.pieces]
    length = sum(shares[first[problem.pieces.index(piece)]] for piece in problem.form.rows)
    if not arrays.is_complex(state.x):
        return np.asarray((shares[first] * counts_below(problem, state, reference)).sum(0) / length)
    feedback = dyson.feed(state.coefficients, np.concatenate([state.x[:Z], np.zeros((4, len(state)), int)]))
    terms = [
        _argument(matrix, green) - arrays.imaginary_parts((green * part).sum((-2, -1))) / 2
        for matrix, green, part in zip(*map(dyson.stacks, (state.matrix, state.green, feedback)), strict=True)
    ]
    pi = arb.pi() if in_balls else np.arccos(shares.dtype.type(-1))
    above = (shares * np.concatenate(terms, 1).T).sum(0) / pi - (shares[first] * reference).sum(0)
    return np.asarray(1 - above / length)


def _argument(stack: Array, inverses: Array) -> Array:
    """The sum of the arguments of the eigenvalues. Floats give the branch, and the determinant the digits."""
    floats = np.nan_to_num(arrays.to_floats(stack))
    rough = (np.angle(-1j * np.linalg.eigvals(arrays.balanced(floats)[0])) + np.pi / 2).sum(-1)
    if stack.dtype == object:
        turned = (
            acb(arrays.determinant(stack[at])) * acb(0, -rough[at]).exp() for at in np.ndindex(rough.shape)
        )
        return np.array([ball.arg() for ball in turned], object).reshape(rough.shape) + rough
    order, lower, upper = (part.astype(stack.dtype) for part in scipy.linalg.lu(floats))
    determinant = np.linalg.det(order.real.astype(float)).round() * np.diagonal(upper, 0, -2, -1).prod(-1)
    missed = (inverses * (stack - order @ lower @ upper)).sum((-2, -1))
    rough = rough.astype(missed.real.dtype)
    return np.asarray(rough + np.angle(determinant * np.exp(-1j * rough)) + missed.imag)


def extent(problem: Eigenproblem, values: Array) -> float:
    """A bound on the modulus of the bulk, at one point in floats."""
    return float(max(abs(side.anchors(values).z[0]) for side in (problem, problem.mirror)))


def moment(problem: Eigenproblem, values: Array, order: int) -> Any:
    """A ball around a moment, by the trapezoid rule for ∮ zⁿ g(z) dz on a very large circle."""
    floats = arrays.to_floats(values)
    bound = arb(extent(problem, floats))
    count, bits = 2 * max(order // 2 + 1, ctx.prec // 8), ctx.prec
    radius = bound * 2 ** (bits // count + 2)
    total = arb(0)
    with balls.precision(bits + (order + 2) * (bits // count + 3)):
        turns = [acb(arb(2 * k + 1) / count).exp_pi_i() * radius for k in range(count // 2)]
        starts, arrived = solutions(
            problem, np.repeat(floats, len(turns), 1), np.array(list(map(complex, turns)))
        )
        coefficients = problem.dyson.coefficients(values)
        for column, point in enumerate(turns):
            x = arrays.to_balls(starts.x[:, [column]])
            x[Z] = point.mid()
            x = newton(State(problem.dyson, coefficients, x))[0].x
            x[Z] = point
            if not arrived[column] or (box := proved(State(problem.dyson, coefficients, x))) is None:
                return arb.nan()
            total += (point ** (order + 1) * box.trace[0]).real
        return 2 * total / count + arb(0, (2 * bound**order * (bound / radius) ** count).upper())
