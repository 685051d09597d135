"""Symmetric matrices in three storages, each with its quickest way to the same few questions."""

from dataclasses import dataclass
from math import isqrt
from typing import Any

import numpy as np
import scipy

from spiketheory.matrices.sampling.priors import Array

LANCZOS_FROM = 300
"""The size from which the top pairs come from Lanczos iteration."""

RESIDUAL = 1e-6
"""The largest ‖A v − λ v‖/λ of a top pair. The error of λ is of the order of its square."""


@dataclass(frozen=True)
class Dense:
    """The reference: it answers everything by a full decomposition."""

    entries: Array

    @classmethod
    def of(cls, matrix: Array) -> "Dense":
        """From a square array."""
        return cls(matrix)

    def eigenvalues(self) -> Array:
        """All of them, largest first."""
        return np.linalg.eigvalsh(self.entries)[::-1]

    def top(self, count: int) -> tuple[Array, Array]:
        """The largest eigenvalues, largest first, and their vectors in columns."""
        values, vectors = np.linalg.eigh(self.entries)
        return values[::-1][:count], vectors[:, ::-1][:, :count]

    def along(self, directions: Array) -> Any:
        """uᵀ A u for each column u."""
        return np.sum(directions * (self.entries @ directions), axis=0)

    def sums(self, pole: float) -> tuple[Any, Any, Any]:
        """Σ λ, Σ λ² and Σ log(1 − λ/pole). The last is −∞ if an eigenvalue is at or beyond the pole."""
        values = self.eigenvalues()
        return values.sum(), values @ values, np.log1p(-values / pole).sum() if values[0] < pole else -np.inf


class Triangle(Dense):
    """The lower triangle, packed by columns: Lanczos iteration for pairs, and Cholesky's factor for sums."""

    @classmethod
    def of(cls, matrix: Array) -> "Triangle":
        return cls(scipy.linalg.lapack.dtrttp(matrix.T, uplo="L")[0])

    @property
    def size(self) -> int:
        """The number of rows."""
        return isqrt(2 * len(self.entries))

    def eigenvalues(self) -> Array:
        return np.linalg.eigvalsh(self._unpacked())[::-1]

    def top(self, count: int) -> tuple[Array, Array]:
        size = self.size
        if size < LANCZOS_FROM or count > size // 20:
            values, vectors = scipy.linalg.eigh(self._unpacked(), subset_by_index=(size - count, size - 1))
        else:
            product = scipy.sparse.linalg.LinearOperator((size, size), self._times, dtype=float)
            values, vectors = scipy.sparse.linalg.eigsh(
                product, count, which="LA", v0=_generic(size), tol=RESIDUAL
            )
        return values[::-1], vectors[:, ::-1]

    def along(self, directions: Array) -> Any:
        return np.array([u @ self._times(u) for u in directions.T])

    def sums(self, pole: float) -> tuple[Any, Any, Any]:
        shifted = self._unpacked()
        diagonal = shifted.diagonal().copy()
        shifted *= -1 / pole
        np.fill_diagonal(shifted, 1 - diagonal / pole)
        factor, failed = scipy.linalg.lapack.dpotrf(shifted, lower=1, clean=0, overwrite_a=1)
        logarithms = -np.inf if failed else 2 * np.log(factor.diagonal()).sum()
        return diagonal.sum(), 2 * (self.entries @ self.entries) - diagonal @ diagonal, logarithms

    def _times(self, vector: Array) -> Any:
        return scipy.linalg.blas.dspmv(self.size, 1, self.entries, vector, lower=1)

    def _unpacked(self) -> Any:
        return scipy.linalg.lapack.dtpttr(self.size, self.entries, uplo="L")[0]


class Band(Dense):
    """``entries[j, d]`` is A[j + d, j]. For `sums`, a first axis may stack several matrices."""

    def eigenvalues(self) -> Array:
        return np.asarray(scipy.linalg.eigvals_banded(self.entries.T, lower=True)[::-1])

    def top(self, count: int) -> tuple[Array, Array]:
        """The top vectors of a reduced model decay from its corner, so only their leading rows are found.

        At the edge they decay as an Airy function, on a scale of (width² size)^⅓ rows, and outliers faster.
        """
        size, width = self.entries.shape
        rows = int(12 * (width**2 * size) ** (1 / 3))
        while True:
            values, vectors = _top_of_band(self.entries[:rows], count)
            if rows >= size or abs(vectors[-width:]).max() < RESIDUAL / 1000:
                return values, vectors
            rows *= 2

    def along(self, directions: Array) -> Any:
        return self.entries[: directions.shape[1], 0]  # a reduced model's directions are the first axes

    def sums(self, pole: float) -> tuple[Any, Any, Any]:
        diagonal, shifted = self.entries[..., 0], self.entries * (-1 / pole)
        shifted[..., 0] += 1
        bands = shifted.reshape(-1, *shifted.shape[-2:])
        with np.errstate(divide="ignore"):
            logarithms = np.log(_pivots(bands)).sum(axis=-1).reshape(diagonal.shape[:-1])
        flat = self.entries.reshape(*diagonal.shape[:-1], -1)
        return diagonal.sum(axis=-1), 2 * np.vecdot(flat, flat) - np.vecdot(diagonal, diagonal), logarithms


def _pivots(bands: Array) -> Any:
    """The D of L D Lᵀ for each band, which it overwrites: zeros if one is not positive definite."""
    lapack = scipy.linalg.lapack
    if bands.shape[-1] == 2:
        pivots, below = bands[..., 0].copy(), bands[:, :-1, 1].copy()
        failed = [lapack.dpttrf(d, e, True, True)[2] for d, e in zip(pivots, below, strict=True)]
    else:
        failed = [lapack.dpbtrf(band.T, lower=1, overwrite_ab=1)[1] for band in bands]
        pivots = bands[..., 0] ** 2
    pivots[np.flatnonzero(failed)] = 0
    return pivots


def _top_of_band(entries: Array, count: int) -> tuple[Array, Array]:
    """The values by bisection, and the vectors by inverse iteration."""
    size, width = len(entries), entries.shape[1] - 1
    wanted = (size - count, size - 1)
    values = scipy.linalg.eigvals_banded(entries.T, lower=True, select="i", select_range=wanted)[::-1]
    both = np.zeros((2 * width + 1, size))
    for d in range(1, min(width + 1, size)):
        both[width + d, :-d] = both[width - d, d:] = entries[:-d, d]
    vectors = np.empty((size, count))
    for column, value in enumerate(values):
        both[width], vector = entries[:, 0] - value - 1e-14 * (abs(value) + 1), _generic(size)
        for _ in range(2):
            vector = scipy.linalg.solve_banded((width, width), both, vector, check_finite=False)
        vectors[:, column] = vector / np.linalg.norm(vector)
    return values, vectors


def _generic(size: int) -> Any:
    """A fixed vector to start an iteration from."""
    return np.cos(np.arange(size) ** 2.0)
