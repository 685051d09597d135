"""The spectrum of a random matrix that is built as a law was: free parts are rotated at random."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from spiketheory.matrices.sampling.priors import Array
from spiketheory.matrices.sampling.runner import Record
from spiketheory.matrices.sampling.sizes import side

Definition = tuple[Any, ...]
"""The name of a law or of an operation, and then its numbers and the definitions of its parts."""


def spectrum(definition: Definition, size: int, rng: Generator) -> Record:
    """The ``eigenvalues``, largest first."""
    return {"eigenvalues": np.sort(_eigenvalues(definition, size, rng))[::-1]}


def spiked_population(definition: Definition, size: int, strength: float, rng: Generator) -> Record:
    """The top pair of a sample covariance, when one eigenvalue of its population is `strength`."""
    _, population, ratio = definition
    variances = rng.permutation(_eigenvalues(population, size, rng))
    variances[0] = strength
    values, vectors = np.linalg.eigh(_covariance(variances, ratio, rng))
    return {"outlier": values[-1], "overlap": vectors[0, -1] ** 2}


def counts(weights: Sequence[float], size: int) -> Any:
    """How many of `size` eigenvalues each atom has."""
    return np.diff(np.round(np.cumsum([0, *weights]) * size)).astype(int)


def _eigenvalues(definition: Definition, size: int, rng: Generator) -> Any:
    match definition:
        case ("quantiles", values):
            return values
        case ("from_atoms", values, weights):
            return np.repeat(values, counts(weights, size))
        case ("shift", law, amount):
            return _eigenvalues(law, size, rng) + amount
        case ("scale", law, factor):
            return _eigenvalues(law, size, rng) * factor
        case ("semicircle",):
            noise = rng.standard_normal((size, size))
            matrix = (noise + noise.T) / np.sqrt(2 * size)
        case ("marchenko_pastur", ratio):
            matrix = _covariance(np.ones(size), ratio, rng)
        case ("from_population", law, ratio):
            matrix = _covariance(_eigenvalues(law, size, rng), ratio, rng)
        case ("cross_covariance" | "wachter" as name, q_x, q_y):
            samples = side(size, "q_x", q_x, divides=True)
            x, y = (rng.standard_normal((samples, width)) for width in (size, side(samples, "q_y", q_y)))
            cross = (
                x.T @ y / samples if name == "cross_covariance" else np.linalg.qr(x)[0].T @ np.linalg.qr(y)[0]
            )
            matrix = cross @ cross.T
        case (operation, first, second):
            a, b = sorted(
                (_eigenvalues(law, size, rng) for law in (first, second)),
                key=lambda v: -v.min() / abs(v).max(),
            )
            rotation = np.linalg.qr(rng.standard_normal((size, size)))[0]
            rotated, root = rotation * b @ rotation.T, _root(a)
            matrix = np.diag(a) + rotated if operation == "free_sum" else root[:, None] * rotated * root
    return np.linalg.eigvalsh(matrix)


def _covariance(variances: Array, ratio: float, rng: Generator) -> Any:
    samples = side(len(variances), "ratio", ratio, divides=True)
    data = _root(variances)[:, None] * rng.standard_normal((len(variances), samples))
    return data @ data.T / samples


def _root(values: Array) -> Any:
    """Of eigenvalues that are negative only by rounding or by the finite size."""
    return np.sqrt(np.maximum(values, 0))
