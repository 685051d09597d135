"""Data, centred and scaled so that their noise has unit variance, and the spectrum that they then have.

Scales are fitted to the noise, which is what is left without the top eigenvectors, as in factor analysis.
Scaling by the total variance would make the noise uneven wherever a spike is strong, and add false spikes.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.linalg import eigh, eigvalsh
from scipy.sparse.linalg import eigsh

from spiketheory.errors import InputError
from spiketheory.inference.data.inputs import Array, Known

ROUNDING = 1e-10
"""A share of the variance below this is lost to rounding in the Gram matrix."""

_LARGE = 4_000_000
"""From so many entries on, products are in single precision, unless the spectrum spans too wide a range."""


@dataclass(frozen=True)
class Scales:
    """The noise's standard deviation in each column, and its moments. `rows` is None if they are even."""

    columns: Array
    rows: Array | None = None
    w4: float = 3.0
    w2: float = 2.0
    peak: float = 0.0
    """The largest squared entry."""


@dataclass(frozen=True)
class Bulk:
    """The spectrum without its top eigenvalues, scaled to follow the limiting law of this `shape`."""

    eigenvalues: Array
    size: int
    shape: dict[str, float]
    variance: float
    """That of the noise, in the units of the whitened matrix."""


class Whitened(ABC):
    """A data matrix with the scales of its noise."""

    _degree: float
    """The power of the variance that the eigenvalues scale with."""

    def __init__(self, data: Array, known: Known, scales: Scales, lost: Array | None = None):
        self.data, self.known, self.scales = data, known, scales
        self.lost = np.zeros((data.shape[1], 0)) if lost is None else lost
        self.precision: type = (
            np.float32 if data.size > _LARGE and min(data.shape) < max(data.shape) / 2 else float
        )

    @classmethod
    def of(cls, data: Array, known: Known, *, uneven: bool | None = None, lost: Array | None = None) -> Self:
        """The data as pure noise. Whether their rows are `uneven` is tested, unless it is given.

        The columns of `lost` are directions, in the data's units, in which a constraint left no noise.
        """
        white = cls(data, known, Scales(cls._first_scales(data, known)), lost)
        white.rescale(white.refitted(0, uneven))
        # The mean is weighted by the rows' scales, and the lost directions depend on the columns'.
        for _ in range(2 if white.lost.size else int(white.scales.rows is not None)):
            white.rescale(white.refitted(0, uneven=white.scales.rows is not None))
        return white

    def rescale(self, scales: Scales) -> None:
        """Take these scales, and forget what was computed with the old ones."""
        kept = {name: vars(self)[name] for name in ("data", "known", "lost", "precision")}
        vars(self).clear()
        vars(self).update(kept, scales=scales)

    def like(self, entries: Array, *, uneven: bool | None = None, exact: bool = True) -> Self:
        """Standardised entries in place of the data. A known variance stays known if they are `exact`."""
        mean = None if self.known.mean is None else 0.0
        variance: Any = self.known.variance and (1.0 if self.known.has_variance and exact else "common")
        return self.of(entries, Known(mean, variance, self.known.w2), uneven=uneven)

    @cached_property
    def eigenvalues(self) -> Array:
        """In descending order, without the zeros that the shape forces."""
        # NumPy's, like the products: SciPy has a BLAS of its own, and their idle threads fight for the cores.
        # But only SciPy's works in single precision.
        solve = np.linalg.eigvalsh if self.precision is float else eigvalsh
        values = np.asarray(solve(self._square)[::-1][: self.count], float)
        if self.precision is not float and values[0] > min(1e3 * np.median(values), 1e5 * values[-1]):
            self.precision = float
            del self._square
            return self.eigenvalues
        return values

    def _eigenvectors(self, rank: int) -> Array:
        order = len(self._square)
        if order > 40 * max(rank, 10):
            vectors = eigsh(self._square, rank, which="LA", v0=np.cos(np.arange(order)))[1]
        else:
            vectors = eigh(self._square, subset_by_index=(order - rank, order - 1))[1]
        return np.ascontiguousarray(vectors[:, ::-1], float)

    def principal_axes(self) -> Array:
        """All the right singular vectors of the matrix, as rows, from the top."""
        if len(self._square) == self.matrix.shape[1]:
            return np.asarray(np.linalg.eigh(self._square)[1].T[::-1], float)
        return np.asarray(np.linalg.svd(self.matrix, full_matrices=False)[2])

    def directions(self, rank: int) -> Array:
        """The top eigenvectors in the data's own units, as rows."""
        return in_units(self.factors(rank)[1].T, self.scales.columns)

    def noise(self, rank: int, *, held_out: bool = False, step: int = 1, dtype: type = float) -> Array:
        """The matrix without its top components, as a new array, with the variance that they took restored.

        If `held_out`, each entry is what a fit to all the other entries would leave. `step` skips rows.
        """
        if not rank:
            return self.matrix[::step].astype(dtype)
        scores, loadings = self.factors(rank)
        rows, columns = (
            1 / (np.maximum(left, 0.5) if held_out else np.sqrt(np.maximum(left, ROUNDING)))
            for left in (1 - leverage(scores), 1 - leverage(loadings))
        )
        matrix, scores, rows = self.matrix[::step], scores[::step], rows[::step, None]
        noise: Array = np.empty(matrix.shape, dtype)
        for block in blocks(noise):
            noise[block] = (matrix[block] - scores[block] @ loadings.T) * (rows[block] * columns)
        return noise

    def factors(self, rank: int) -> tuple[Array, Array]:
        """Scores, and orthonormal loadings, whose product is the part of the matrix in its top components."""
        scores, loadings = vars(self).get("_factors", (self.data[:, :0], self.data.T[:, :0]))
        if rank > loadings.shape[1]:
            loadings = self._loadings(rank)
            self._factors = scores, loadings = self.matrix @ loadings, loadings
        return scores[:, :rank], loadings[:, :rank]

    def unevenness(self, rank: int) -> tuple[float, float]:
        """The relative variance of the squared norms that this rank leaves: the columns', and the rows'."""
        scores, loadings = self.factors(rank)
        columns = np.einsum("ij,ij->j", self.matrix, self.matrix) - loadings**2 @ np.sum(scores**2, axis=0)
        rows = np.einsum("ij,ij->i", self.matrix, self.matrix) - np.sum(scores**2, axis=1)
        return float(np.var(columns / columns.mean())), float(np.var(rows / rows.mean()))

    @property
    def shape(self) -> dict[str, float]:
        """The parameters of the limiting law."""
        return self.bulk(0).shape

    @property
    def positive_spectrum(self) -> Array:
        """The eigenvalues, moved up if need be so that none is negative."""
        return self.eigenvalues - min(float(self.eigenvalues[-1]), 0.0)

    def spectrum(self, rank: int) -> Array:
        """All the eigenvalues, for noise of variance 1 at this rank."""
        return np.asarray((self.eigenvalues - self._offset(rank)) / self.bulk(rank).variance ** self._degree)

    def is_low(self, rank: int) -> bool:
        """Whether so many spikes are few, as the theory has them."""
        return rank <= self.highest_low_rank

    @property
    def highest_low_rank(self) -> int:
        """A fifth of the eigenvalues, or five."""
        return max(5, self.count // 5)

    def _may_scale_rows(self, rank: int) -> bool:
        """Whether enough of each row is left to show its variance. A component may sit on a few rows."""
        if rank == 0:
            return True
        is_spread = self.scales.rows is not None or leverage(self.factors(rank)[0]).max() < 0.4
        return self.is_low(rank) and self.data.shape[1] - rank >= 8 and is_spread

    def _offset(self, rank: int) -> float:
        """How far the bulk is from where the law has it."""
        return 0.0

    def _variance(self, rank: int, estimate: float) -> float:
        if self.known.has_variance:
            return 1.0
        if estimate < ROUNDING * self._total_variance / 10:
            raise InputError(f"the data have no noise: to within rounding, their rank is {rank}")
        return estimate

    @cached_property
    def _total_variance(self) -> float:
        return float(np.vdot(self.matrix, self.matrix)) / self.matrix.size

    @property
    @abstractmethod
    def count(self) -> int:
        """The number of eigenvalues that are not zero."""

    @property
    @abstractmethod
    def sides(self) -> int:
        """On how many sides the norms were made equal, as in `Standardised`."""

    @property
    @abstractmethod
    def fits_limit(self) -> bool:
        """Whether the noise is large and light-tailed enough for the limiting laws."""

    @cached_property
    @abstractmethod
    def matrix(self) -> Array:
        """The centred and scaled entries."""

    @cached_property
    @abstractmethod
    def _square(self) -> Array:
        """The symmetric matrix that has the spectrum."""

    @staticmethod
    @abstractmethod
    def _first_scales(data: Array, known: Known) -> Array:
        """Scales that keep the squares from overflowing."""

    @abstractmethod
    def _loadings(self, rank: int) -> Array: ...

    @abstractmethod
    def refitted(self, rank: int, uneven: bool | None = None) -> Scales:
        """The scales of the noise that is left at this rank."""

    @abstractmethod
    def bulk(self, rank: int) -> Bulk:
        """What is left of the spectrum at this rank."""

    @abstractmethod
    def shuffled(self, entries: Array, rng: np.random.Generator) -> Array:
        """The entries, permuted in a way that leaves the law of pure noise unchanged."""


def leverage(factor: Array) -> Array:
    """Each row's share in the span of orthogonal columns."""
    return np.asarray((factor**2 / (factor**2).sum(axis=0)).sum(axis=1))


def are_uneven(sizes: Array, rank: int) -> bool:
    """Whether the rows of these absolute values differ by more than chance, and by enough to move the edge.

    Either their means are spread widely, or one exceeds Bernstein's bound. Large entries are clipped, so that
    heavy tails do not pass for uneven rows.
    """
    (n, p), clip = sizes.shape, 2.5
    unit = sizes.mean(axis=0) + np.finfo(sizes.dtype).tiny
    clipped = (np.minimum(sizes[block] / unit, clip) for block in blocks(sizes))
    sums = [
        (block.mean(axis=1), float(np.vdot(block, block)), block.sum(axis=0).astype(float))
        for block in clipped
    ]
    means, centres = np.concatenate([part[0] for part in sums]), sum(part[2] for part in sums) / n
    expected = max(sum(part[1] for part in sums) / sizes.size - np.mean(centres**2), 0) / (p - rank)
    depth = np.log(n) + 6
    return bool(
        means.var() - expected > max(3.5 * np.sqrt(2 / n) * expected, 0.08 / p, (rank / n) ** 3)
        or means.max() - means.mean()
        > np.sqrt(2 * depth * (expected + (rank / n) ** 3)) + depth * clip / (2 * (p - rank))
    )


def blocks(matrix: Array) -> list[slice]:
    """Runs of rows that fit in the cache."""
    length = 1 + 2**15 // matrix.shape[1]
    return [slice(start, start + length) for start in range(0, len(matrix), length)]


def in_units(loadings: Array, scales: Array) -> Array:
    """Rows of loadings times the columns' scales, as unit vectors whose largest entry is positive."""
    vectors = loadings * (scales / scales.max())
    largest = np.take_along_axis(vectors, abs(vectors).argmax(axis=1)[:, None], axis=1)
    return np.asarray(vectors * np.sign(largest) / np.linalg.norm(vectors, axis=1, keepdims=True))
