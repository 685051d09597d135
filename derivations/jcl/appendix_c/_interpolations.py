"""The interpolations of JCL's Appendices C.2 and C.3, simulated. Their entries have a profile of variances.

Both ends of a path share their noise, so the order-one fluctuation of a trace cancels in their difference.
There are three spikes, and z is real.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from sympy import Expr, Rational

from spiketheory import Experiment

RANK, ROWS, RATIO = 3, 240, Rational(3, 5)
THETA, Z = Rational(3, 4), Rational(-1, 5)


def experiment(
    name: str, record: Callable[[Generator, int, int], Any], draws: int, **values: object
) -> Experiment:
    """On rectangular matrices. `record` takes the rows and the columns."""
    shared = {"ratio": RATIO, "rank": RANK, "theta": THETA, "z": Z}
    return Experiment.sized(
        name, lambda rng, rows: record(rng, rows, int(rows / RATIO)), ROWS, draws, **shared | values
    )


def frame(size: int, rng: Generator) -> Any:
    """Spikes: orthonormal columns, with entries near ±1/√size."""
    return np.linalg.qr(rng.choice([-1.0, 1.0], (size, RANK)))[0]


def inverse(matrix: Any, at: Expr = Z) -> Any:
    """The resolvent."""
    return np.linalg.inv(matrix - float(at) * np.eye(len(matrix)))


def form(left: Any, right: Any) -> Any:
    """⟨left(ℓ), right(ℓ)⟩, averaged over the spikes."""
    return np.vdot(left, right) / RANK


def trace_change(after: str, before: str, at: Expr = Z) -> Callable[[Any], Any]:
    """Of the trace of the resolvent, between two recorded spectra."""
    return lambda kept: (1 / (kept[after] - float(at)) - 1 / (kept[before] - float(at))).sum(axis=1)
