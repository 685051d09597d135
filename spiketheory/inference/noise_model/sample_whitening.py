"""Whitening a matrix of samples."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from spiketheory.inference.data.inputs import Array, Known
from spiketheory.inference.noise_model.whitening import ROUNDING, Bulk, Scales, Whitened, are_uneven, leverage


class SampleMatrix(Whitened):
    """Samples in rows. Centring the columns costs one sample."""

    _degree = 1

    @property
    def samples(self) -> int:
        return len(self.data) - (self.known.mean is None)

    @property
    def count(self) -> int:
        return min(self.samples, self.dimension)

    @property
    def dimension(self) -> int:
        """The number of columns, less one for each constraint."""
        return int(self.data.shape[1] - self.lost.shape[1])

    @cached_property
    def _lost_basis(self) -> Array:
        directions = self.lost / self.scales.columns[:, None]
        return np.asarray(np.linalg.qr(directions / abs(directions).max(axis=0))[0])

    @property
    def sides(self) -> int:
        return (self.known.variance is None) + (self.scales.rows is not None)

    @property
    def fits_limit(self) -> bool:
        if self.sides:  # scaling tames one large entry, but not two in the same row
            return self.count >= 30 and (self.scales.w4 - 3) ** 2 < self.samples / 10
        return self.count >= 30 and 16 * self.scales.peak**2 < self.data.size and self.scales.w4 < 6

    @cached_property
    def matrix(self) -> Array:
        rows, mean = self.scales.rows, self.known.mean
        weights = np.ones(len(self.data)) if rows is None else rows**-2
        matrix = self.data - (weights / weights.sum() @ self.data if mean is None else mean)
        matrix /= self.scales.columns
        if rows is not None:
            matrix /= rows[:, None]
        if self.lost.size:
            matrix -= matrix @ self._lost_basis @ self._lost_basis.T
        return matrix

    def rescale(self, scales: Scales) -> None:
        """If only the columns change, the matrix and their Gram matrix need not be made again."""
        old, factors = vars(self).copy(), self.scales.columns / scales.columns
        super().rescale(scales)
        if scales.rows is old["scales"].rows and "matrix" in old and not self.lost.size:
            self.matrix = np.multiply(old["matrix"], factors, out=old["matrix"])
            if self._tall and "_square" in old:
                self._square = (old["_square"] * factors * factors[:, None]).astype(self.precision)

    def scale_by_unique_variance(self) -> None:
        """Give each column the scale of what the other columns do not predict of it (Guttman).

        That scale owes nothing to a signal that several columns share, whatever its rank.
        """
        basis, square = self._lost_basis, self._square.astype(float)
        precision = np.linalg.inv(square + basis @ basis.T + ROUNDING * np.diag(np.diagonal(square)))
        self.rescale(replace(self.scales, columns=self.scales.columns / np.sqrt(np.diagonal(precision))))

    @property
    def _tall(self) -> bool:
        return bool(len(self.data) >= self.data.shape[1])

    @cached_property
    def _square(self) -> Array:
        matrix: Array = (self.matrix if self._tall else self.matrix.T).astype(self.precision, copy=False)
        gram = matrix.T @ matrix
        return np.asarray(gram / self.samples)

    @staticmethod
    def _first_scales(data: Array, known: Known) -> Array:
        spread: Array = np.ptp(data, axis=0)
        if isinstance(known.variance, float):
            return np.full_like(spread, np.sqrt(known.variance))
        return np.where((spread > 0) & (known.variance is None), spread, spread.max())

    def _loadings(self, rank: int) -> Array:
        vectors = self._eigenvectors(rank)
        return vectors if self._tall else np.linalg.qr(self.matrix.T @ vectors)[0]

    def refitted(self, rank: int, uneven: bool | None = None) -> Scales:
        sizes, (n, p) = self.noise(rank, dtype=self.precision), self.data.shape
        np.abs(sizes, out=sizes)
        if self.lost.size:
            sizes /= np.sqrt(np.maximum(1 - leverage(self._lost_basis), ROUNDING))
        if self.scales.rows is not None:
            sizes *= self.scales.rows[:, None]
        rows, columns = np.ones(n), np.einsum("ij,ij->j", sizes, sizes).astype(float) / self.samples
        floor = ROUNDING * np.einsum("ij,ij->j", self.matrix, self.matrix) / n + np.finfo(sizes.dtype).tiny
        if self.known.variance is not None:
            columns, uneven = np.full(p, 1.0 if self.known.has_variance else columns.mean()), False
        columns = np.maximum(columns, floor * (not self.known.has_variance))
        if uneven is None:
            uneven = self._may_scale_rows(rank) and are_uneven(sizes, rank)
        squares = np.square(sizes, out=sizes)
        unweighted = columns
        for _ in range(8 if uneven else 0):  # Sinkhorn's iteration
            rows = (squares @ _reciprocal(columns, squares)).astype(float)
            rows = np.maximum(rows / max(np.median(rows), 1e-6 * rows.mean()), 1e-3)
            columns = np.maximum(_reciprocal(rows, squares) @ squares / self.samples, floor)
            # A column that is blank but for a few rows would shrink for ever, and those rows grow.
            columns = np.maximum(columns, 1e-3 * np.median(columns / unweighted) * unweighted)
        squares *= _reciprocal(columns, squares)
        if uneven:
            squares *= _reciprocal(rows, squares)[:, None]
        w4 = float(np.vecdot(squares, squares).mean() / p / max(squares.mean() ** 2, ROUNDING))
        # A column that is nearly a component of its own would shrink for ever (Heywood's case), so it stops.
        taken = np.hstack([self.factors(rank)[1], self._lost_basis])
        is_own = leverage(taken) > max(0.6, 1.5 * taken.shape[1] / p)
        columns = np.where(is_own, np.maximum(columns, np.median(columns)), columns)
        scales = self.scales.columns * np.sqrt(columns)
        return Scales(scales, np.sqrt(rows) if uneven else None, w4, peak=float(squares.max()))

    def bulk(self, rank: int) -> Bulk:
        size, samples = self.dimension - rank, self.samples - rank
        eigenvalues = self.eigenvalues[rank:] * (self.samples / samples)
        variance = self._variance(rank, eigenvalues.sum() / size)
        return Bulk(eigenvalues / variance, size, {"ratio": size / samples}, variance)

    def shuffled(self, entries: Array, rng: np.random.Generator) -> Array:
        return rng.permuted(entries, axis=0)


def _reciprocal(vector: Array, like: Array) -> Array:
    """In the precision of the large array that it multiplies, so that this is not converted."""
    return (1 / vector).astype(like.dtype)
