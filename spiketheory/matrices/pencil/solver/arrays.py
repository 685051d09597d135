"""Linear algebra on stacks of small matrices, in floats, in extended floats, and in Arb's balls.

Balls are held in arrays of objects, so one piece of code serves all three. A singular matrix gives NaN.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from flint import acb, acb_mat, arb, arb_mat, ctx, fmpq, fmpq_mat

from spiketheory.arithmetic.balls import precision

Array = Any
"""A NumPy array of any of the three kinds, or of booleans."""

UNKNOWN = -1
"""The count of negative eigenvalues of a matrix that may be singular."""


def each(function: Callable[[Any], Any], values: Array, kind: Any = object) -> Array:
    """A function of every entry."""
    return np.array([function(value) for value in values.flat], kind).reshape(values.shape)


def is_complex(values: Array) -> bool:
    """Whether the entries are of a complex type."""
    return (
        any(isinstance(v, acb | complex) for v in values.flat)
        if values.dtype == object
        else np.iscomplexobj(values)
    )


def to_floats(values: Array) -> Array:
    """The nearest float64 or complex128."""
    kind = complex if is_complex(values) else float
    return each(kind, values, kind) if values.dtype == object else values.astype(kind, copy=False)


def to_balls(values: Array) -> Array:
    """Floats as exact balls."""
    return each(
        acb if is_complex(values) else arb, values if values.dtype == object else values.astype(object)
    )


def middles(values: Array) -> Array:
    """The midpoints of balls. Floats stay as they are."""
    return each(lambda ball: ball.mid(), to_balls(values)) if values.dtype == object else values


def real_parts(values: Array) -> Array:
    """The real parts."""
    return each(lambda ball: ball.real, values) if values.dtype == object else values.real


def imaginary_parts(values: Array) -> Array:
    """The imaginary parts."""
    return each(lambda ball: ball.imag, values) if values.dtype == object else values.imag


def conjugates(values: Array) -> Array:
    """The complex conjugates."""
    return each(lambda ball: acb(ball).conjugate(), values) if values.dtype == object else values.conj()


def rounding(values: Array) -> Any:
    """The relative rounding error of their arithmetic."""
    return arb(2) ** -ctx.prec if values.dtype == object else np.finfo(values.dtype).eps


def quadratic_form(stack: Array, vectors: Array) -> Array:
    """vᵀ A v for each matrix A and row v."""
    return np.asarray((vectors[:, None, :] @ stack @ vectors[:, :, None])[:, 0, 0])


def inverse(stack: Array) -> Array:
    """The inverse of each matrix."""
    if stack.shape[-1] == 1:
        return 1 / (to_balls(stack) if stack.dtype == object else stack)
    if stack.dtype in (float, complex):
        return _unless_singular(np.linalg.inv, stack)
    return solve(stack, np.broadcast_to(np.eye(stack.shape[-1], dtype=int), stack.shape))


def solve(stack: Array, right: Array, algorithm: str | None = None) -> Array:
    """The solution of each system, for a stack of matrices on the right.

    For balls, Arb's `algorithm` ``"approx"`` gives no error bound, and ``"lu"`` keeps exact zeros.
    """
    if not right.size:
        return right.astype(stack.dtype)
    if stack.dtype == object:
        kind, shape = acb_mat if is_complex(stack) or is_complex(right) else arb_mat, right.shape
        pairs = zip(stack.reshape(-1, *stack.shape[-2:]), right.reshape(-1, *shape[-2:]), strict=True)
        solved = [
            kind(a.tolist()).solve(kind(b.tolist()), nonstop=True, algorithm=algorithm) for a, b in pairs
        ]
        entries = np.array([matrix.entries() for matrix in solved], object).reshape(shape)
        return middles(entries) if algorithm == "approx" else entries
    rough = _unless_singular(np.linalg.solve, to_floats(stack), to_floats(right))
    if stack.dtype in (float, complex):
        return rough
    return rough + _unless_singular(np.linalg.solve, to_floats(stack), to_floats(right - stack @ rough))


def determinant(matrix: Array) -> Any:
    """A ball around the determinant of one matrix of balls."""
    return (acb_mat if is_complex(matrix) else arb_mat)(*matrix.shape, list(matrix.flat)).det()


def log_determinant(stack: Array) -> Array:
    """A logarithm of each determinant, in complex128."""
    if stack.dtype == object:
        logs = [complex(acb(determinant(stack[at])).mid().log()) for at in np.ndindex(stack.shape[:-2])]
        return np.array(logs).reshape(stack.shape[:-2])
    sign, size = np.linalg.slogdet(to_floats(stack))
    return np.asarray(size + 1j * np.angle(sign))


def balanced(stack: Array) -> tuple[Array, Array]:
    """D A D and the diagonal of D, such that each row's largest entry is about 1. The signs are kept."""
    stack, scale = np.nan_to_num(to_floats(stack), posinf=0, neginf=0), np.ones(stack.shape[:-1])
    for _ in range(8):
        largest = abs(stack).max(-1, initial=0)
        if np.all((largest > 0.1) & (largest < 10)):
            break
        step = 1 / np.sqrt(np.where(largest > 0, largest, 1))
        stack, scale = stack * step[..., None] * step[..., None, :], scale * step
    return stack, scale


def negatives(stack: Array, least: float = 1e-14) -> Array:
    """How many eigenvalues of each Hermitian matrix are negative, or `UNKNOWN`.

    For balls that is proved. For floats it is not known if a balanced eigenvalue is below `least`.
    """
    if not stack.shape[-1]:
        return np.zeros(stack.shape[:-2], int)
    if stack.dtype == object:
        counts = [_proved_negatives(stack[at]) for at in np.ndindex(stack.shape[:-2])]
        return np.array(counts, int).reshape(stack.shape[:-2])
    values = np.linalg.eigvalsh(balanced(stack)[0])
    return np.where(abs(values).min(-1) > least, (values < 0).sum(-1), UNKNOWN)


def _proved_negatives(matrix: Array) -> int:
    """If no matrix in the balls is singular, all have the midpoint's signs. Descartes' rule counts them."""
    if is_complex(matrix):
        real, imaginary = real_parts(matrix), imaginary_parts(matrix)
        return _proved_negatives(np.block([[real, -imaginary], [imaginary, real]])) // 2
    matrix = to_balls(matrix)
    matrix = np.where(np.tri(len(matrix), dtype=bool), matrix, matrix.T)
    with precision(4 * ctx.prec):
        is_regular = abs(determinant(matrix)) > 0
    if not is_regular:
        return UNKNOWN
    exact = [
        fmpq(mantissa) * fmpq(2) ** int(power) for mantissa, power in (v.mid().man_exp() for v in matrix.flat)
    ]
    signs = [c > 0 for c in (-fmpq_mat(*matrix.shape, exact)).charpoly().coeffs() if c]
    return sum(a != b for a, b in pairwise(signs))


def _unless_singular(routine: Callable[..., Array], stack: Array, *right: Array) -> Array:
    try:
        return routine(stack, *right)
    except np.linalg.LinAlgError:
        regular = np.isfinite(np.linalg.slogdet(stack)[1])[..., None, None]
        return np.where(regular, routine(np.where(regular, stack, np.eye(stack.shape[-1])), *right), np.nan)
