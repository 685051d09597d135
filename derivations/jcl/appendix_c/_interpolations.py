"""The interpolations of JCL's Appendix C, simulated.

Both ends of a path share their noise, so the order-one fluctuation of a trace cancels in their difference.
There are three spikes, and z is real.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from sympy import Expr, Rational, lambdify

from spiketheory import Experiment

from .._notation import x

RANK, ROWS, COLUMNS = 3, 240, 400
THETA, Z = Rational(3, 4), Rational(-1, 5)

f = x**2 - 2 * x
"""The test function of the simulated statistics."""

_f = lambdify(x, f)


def experiment(name: str, record: Callable[[Generator], Any], draws: int, **values: object) -> Experiment:
    """On rectangular matrices."""
    shared = {"ratio": Rational(ROWS, COLUMNS), "rank": RANK, "theta": THETA, "z": Z}
    return Experiment(f"{name}, {ROWS} × {COLUMNS}", record, ROWS, draws, **shared | values)


def frame(size: int, rng: Generator) -> Any:
    """Spikes: orthonormal columns, with entries near ±1/√size."""
    return np.linalg.qr(rng.choice([-1.0, 1.0], (size, RANK)))[0]


def inverse(matrix: Any, at: Expr = Z) -> Any:
    """The resolvent."""
    return np.linalg.inv(matrix - float(at) * np.eye(len(matrix)))


def form(left: Any, right: Any) -> Any:
    """⟨left(ℓ), right(ℓ)⟩, averaged over the spikes."""
    return np.vdot(left, right) / RANK


def change(after: str, before: str, term: Callable[[Any], Any] = _f) -> Callable[[Any], Any]:
    """Of Σ f(μ_i), or of the sum of another term, between two recorded spectra."""
    return lambda kept: (term(kept[after]) - term(kept[before])).sum(axis=1)


def trace_change(after: str, before: str, at: Expr = Z) -> Callable[[Any], Any]:
    """Of the trace of the resolvent."""
    return change(after, before, lambda mu: 1 / (mu - float(at)))
