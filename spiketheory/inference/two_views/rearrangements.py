"""Rearrangements of one view's rows that keep its own structure, and break any tie to the other view."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
from scipy.fft import dct
from scipy.special import ndtri

from spiketheory.inference.data.inputs import Array
from spiketheory.inference.noise_model.p_values import Calibration
from spiketheory.inference.noise_model.serial_correlation import autocorrelations


class Rearrangements(ABC):
    """`count` orthogonal maps of the samples. The first is the identity, and the others are random."""

    calibration: ClassVar[Calibration]
    count: int

    def prepared(self, scores: Array) -> Array:
        """The scores in the basis that the maps act in. Their cross covariance stays as it is."""
        return scores

    @abstractmethod
    def apply(self, vectors: Array) -> Array:
        """Each column under its own map."""

    @abstractmethod
    def undo(self, vectors: Array) -> Array:
        """Each column under the inverse of its map."""


class Permutations(Rearrangements):
    """For rows that are exchangeable."""

    calibration = Calibration.PERMUTATION

    def __init__(self, samples: int, draws: int, rng: np.random.Generator):
        orders = np.column_stack([np.arange(samples), *(rng.permutation(samples) for _ in range(draws))])
        self.count = draws + 1
        self._forth, self._back = (
            rows * self.count + np.arange(self.count) for rows in (orders, np.argsort(orders, axis=0))
        )

    def apply(self, vectors: Array) -> Array:
        return vectors.take(self._forth)

    def undo(self, vectors: Array) -> Array:
        return vectors.take(self._back)


class SignFlips(Rearrangements):
    """For recordings: a random sign for each frequency of the cosine transform.

    The frequencies of a stationary series, or of a random walk, are nearly independent and symmetric. So this
    keeps the spectrum of every column, and the covariances between the columns.
    """

    calibration = Calibration.SIGN_FLIPS

    def __init__(self, samples: int, draws: int, rng: np.random.Generator):
        self.count = draws + 1
        self._signs = rng.choice(np.array([-1, 1], np.int8), (samples, self.count))
        self._signs[:, 0] = 1

    def prepared(self, scores: Array) -> Array:
        return np.asarray(dct(scores, axis=0, norm="ortho"))

    def apply(self, vectors: Array) -> Array:
        return np.asarray(vectors * self._signs)

    undo = apply


class BlockSigns(SignFlips):
    """A random sign for each run of rows.

    This keeps what is local in time and not stationary, such as several rows from one subject.
    """

    FEWEST_BLOCKS = 16

    def __init__(self, samples: int, draws: int, rng: np.random.Generator):
        blocks = max(self.FEWEST_BLOCKS, round(np.sqrt(samples)))
        super().__init__(blocks, draws, rng)
        self._signs = self._signs[np.arange(samples) * blocks // samples]

    def prepared(self, scores: Array) -> Array:
        return scores


def is_serial(scores: Array) -> bool:
    """Whether any of a view's top components, or all of them together, depend on the rows before."""
    samples, top = len(scores), scores[:, :50]
    z = (autocorrelations(top - top.mean(axis=0), min(12, samples // 10) or 1) + 1 / samples) * np.sqrt(
        samples
    )
    together = z.sum(axis=1) / np.sqrt(z.shape[1])
    # The likeliest case, the first lag of the first few components, needs the least evidence.
    # So does a short series, which can give no more.
    chance = 0.01 if samples > 40 else 0.2
    return any(abs(part).max() > -ndtri(chance / part.size) for part in (z, together, z[0, :3]))
