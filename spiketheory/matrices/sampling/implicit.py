"""Gaussian matrices of any size, of which only the products with a few vectors are ever drawn.

A new product with a Gaussian matrix is what the earlier products imply, plus a fresh Gaussian vector. By
invariance under rotation, all that this vector has outside the coordinates used so far can be gathered into
one new coordinate, which has a χ law. So k products need k coordinates, and their joint law is exact.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
from numpy.random import Generator

from spiketheory.errors import DomainError
from spiketheory.matrices.sampling.ensembles import ViewsEnsemble
from spiketheory.matrices.sampling.priors import Array

COORDINATES = 400
"""The length at which vectors are stored. It allows about a hundred steps of Lanczos iteration."""


@dataclass
class Space:
    """A space of some `dimension`, whose vectors so far lie in its first `used` coordinates."""

    dimension: int
    rng: Generator
    used: int = 1

    def gaussian(self) -> Array:
        """A new standard Gaussian vector."""
        if self.used == COORDINATES - 1:
            raise DomainError(
                "at this size only an outlier well clear of the bulk can be found, and there is none: "
                "lower the size to a few thousand"
            )
        vector = np.zeros(COORDINATES)
        vector[: self.used] = self.rng.standard_normal(self.used)
        if self.used < self.dimension:
            vector[self.used] = np.sqrt(self.rng.chisquare(self.dimension - self.used))
            self.used += 1
        return vector


class ImplicitGaussian:
    """A matrix G with standard Gaussian entries. Side 0 is that of its rows, and side 1 of its columns."""

    def __init__(self, rows: Space, columns: Space):
        self._spaces, self._counts = (rows, columns), [0, 0]
        # On each side: the orthonormal vectors that it has been multiplied with, and the products.
        self._asked, self._answers = np.empty((2, 2, COORDINATES, COORDINATES))

    def times(self, vector: Array, side: int) -> Array:
        """G v for a vector on side 1, or Gᵀ v for one on side 0."""
        (asked, _), (others, their_answers) = self._known(side), self._known(1 - side)
        rest = vector - asked @ vector @ asked
        rest -= asked @ rest @ asked
        if (length := np.linalg.norm(rest)) > 1e-12 * np.linalg.norm(vector):
            fresh, new = self._spaces[1 - side].gaussian(), self._counts[side]
            self._asked[side, new] = rest / length
            self._answers[side, new] = fresh + (their_answers @ rest / length - others @ fresh) @ others
            self._counts[side] += 1
        asked, answers = self._known(side)
        return np.asarray(asked @ vector @ answers)

    def _known(self, side: int) -> tuple[Array, Array]:
        return self._asked[side, : self._counts[side]], self._answers[side, : self._counts[side]]


class ImplicitViews:
    """Stands in for `Views`, with the signal on the first axes. Its covariances are linear operators."""

    def __init__(self, ensemble: ViewsEnsemble, rng: Generator):
        self.ensemble, samples = ensemble, Space(ensemble.samples, rng)
        self.v_x = self.v_y = np.eye(1, COORDINATES)[0]
        self._latent = samples.gaussian() if ensemble.model == "latent" else np.zeros(COORDINATES)
        self._noises = [ImplicitGaussian(samples, Space(n, rng)) for n in (ensemble.size_x, ensemble.size_y)]

    @property
    def covariance(self) -> Any:
        """The joint sample covariance, with X first."""
        return _operator(2, lambda v: np.concatenate(self._images((0, 1), dict(enumerate(np.split(v, 2))))))

    def block(self, row: int, column: int) -> Any:
        """A block of the covariance."""
        return _operator(
            1, lambda v: self._images([row], {column: v})[0], lambda v: self._images([column], {row: v})[0]
        )

    def _images(self, views: Sequence[int], parts: Mapping[int, Array]) -> list[Array]:
        """In these views, the covariance times the vector that has these parts."""
        amplitudes, model = (self.ensemble.a, self.ensemble.b), self.ensemble
        along = sum(amplitudes[view] * part[0] for view, part in parts.items())
        scores = sum(self._noises[view].times(part, 1) for view, part in parts.items()) + along * self._latent
        signal = along if model.model == "additive" else self._latent @ scores / model.samples
        return [
            self._noises[view].times(scores, 0) / model.samples + amplitudes[view] * signal * self.v_x
            for view in views
        ]


def top_of_operator(operator: Any) -> tuple[Any, Array]:
    """The top pair, by Lanczos iteration from the planted directions."""
    start = np.zeros(operator.shape[0])
    start[::COORDINATES] = 1
    values, vectors = scipy.sparse.linalg.eigsh(operator, 1, which="LA", v0=start, ncv=12, tol=1e-7)
    return values[0], vectors[:, 0]


def _operator(
    views: int, times: Callable[[Array], Array], transposed: Callable[[Array], Array] | None = None
) -> Any:
    shape = (views * COORDINATES,) * 2
    return scipy.sparse.linalg.LinearOperator(
        shape, lambda v: times(v.ravel()), lambda v: (transposed or times)(v.ravel()), dtype=float
    )
