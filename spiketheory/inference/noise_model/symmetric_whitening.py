"""Whitening a symmetric matrix."""

from functools import cached_property

import numpy as np

from spiketheory.errors import InputError
from spiketheory.inference.data.inputs import Array, Known
from spiketheory.inference.noise_model.whitening import Bulk, Scales, Whitened, are_uneven


class SymmetricMatrix(Whitened):
    """A Wigner matrix. Its scales multiply both sides, so an entry's is the product of two."""

    _degree = 0.5

    @property
    def count(self) -> int:
        return len(self.data)

    @property
    def sides(self) -> int:
        return int(self.scales.rows is not None)

    @property
    def fits_limit(self) -> bool:
        scales, size = self.scales, self.count
        return size >= 30 and scales.peak < size / 4 and scales.w4 < 6 and scales.w2 < np.sqrt(size)

    @cached_property
    def has_own_diagonal(self) -> bool:
        """Whether the diagonal's mean is far from that of the rest, as in an adjacency matrix."""
        diagonal = np.diagonal(self._centred)
        return self.known.mean is None and bool(
            abs(diagonal.mean()) * np.sqrt(self.count) >= 6 * diagonal.std()
        )

    @cached_property
    def _centred(self) -> Array:
        columns, mean = self.scales.columns, self.known.mean
        if mean is None:
            weights = (columns.min() / columns) ** 2
            total = weights @ self.data @ weights - weights**2 @ np.diagonal(self.data)
            mean = total / (weights.sum() ** 2 - weights @ weights)
        return np.asarray((self.data - mean) / columns / columns[:, None])

    @cached_property
    def matrix(self) -> Array:
        matrix = self._centred
        if self.has_own_diagonal:
            weights, diagonal = (self.scales.columns.min() / self.scales.columns) ** 2, np.diagonal(matrix)
            np.fill_diagonal(matrix, diagonal - weights * (weights @ diagonal) / (weights @ weights))
        return matrix

    @cached_property
    def _square(self) -> Array:
        return np.asarray(self.matrix / np.sqrt(self.count))

    @staticmethod
    def _first_scales(data: Array, known: Known) -> Array:
        scale = np.sqrt(known.variance) if isinstance(known.variance, float) else np.ptp(data)
        return np.full(len(data), np.sqrt(scale))

    def _loadings(self, rank: int) -> Array:
        return self._eigenvectors(rank)

    def _offset(self, rank: int) -> float:
        return float(self.eigenvalues[rank:].mean()) if self.known.mean is None else 0.0

    def refitted(self, rank: int, uneven: bool | None = None) -> Scales:
        size, columns = self.count, self.scales.columns
        even = np.sqrt(np.mean((columns / columns[0]) ** 2)) * columns[0]
        sizes = self.noise(rank) * (columns / even) * (columns / even)[:, None]
        diagonal = (np.diagonal(sizes) - self.has_own_diagonal * np.trace(sizes) / size) ** 2
        np.abs(sizes, out=sizes)
        np.fill_diagonal(sizes, 0)
        squares, pairs = sizes**2, size * (size - 1)
        if not squares.any():
            raise InputError("the data have no noise off the diagonal")
        if uneven is None:
            uneven = self.known.variance is None and self._may_scale_rows(rank) and are_uneven(sizes, rank)
        rows = np.full(size, 1.0 if self.known.has_variance else np.sqrt(squares.sum() / pairs))
        for _ in range(12 if uneven else 0):
            rows = np.sqrt(rows * (squares @ (1 / rows)) / (size - 1))
            rows = np.maximum(rows, 1e-6 * rows.mean())
        squares /= rows * rows[:, None]
        variance = squares.sum() / pairs
        w4, w2 = np.vdot(squares, squares) / pairs / variance**2, np.mean(diagonal / rows**2) / variance
        columns = even * np.sqrt(rows)
        return Scales(columns, columns if uneven else None, float(w4), float(w2), float(squares.max()))

    def bulk(self, rank: int) -> Bulk:
        size = self.count - rank
        eigenvalues = (self.eigenvalues[rank:] - self.has_own_diagonal * self._offset(rank)) * np.sqrt(
            self.count / size
        )
        variance = self._variance(rank, eigenvalues @ eigenvalues / (size - 1 + self.scales.w2))
        return Bulk(eigenvalues / np.sqrt(variance), size, {}, variance)

    def shuffled(self, entries: Array, rng: np.random.Generator) -> Array:
        upper, result = np.triu_indices(self.count, 1), np.diag(np.diagonal(entries))
        result[upper] = result.T[upper] = rng.permutation(entries[upper])
        return result
