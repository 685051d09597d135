"""The papers' random matrices, drawn densely and exactly as they are defined."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np
import sympy as sp
from numpy.random import Generator
from numpy.typing import NDArray

from spiketheory.noise.density import Noise

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Draw:
    """A matrix as JCL scale it, with its planted directions in columns."""

    matrix: Array
    left: Array
    right: Array


@dataclass(frozen=True)
class Spiked:
    """One of JCL's three models, with one spike for each of `snrs`. An `alpha` asks for the transform h_α."""

    model: Literal["spiked_wigner", "spiked_mean", "spiked_covariance"]
    size: int
    samples: int
    snrs: tuple[float, ...]
    noise: Noise
    w2: float = 2.0
    alpha: float | None = None

    def draw(self, rng: Generator) -> Draw:
        """JCL (1.1)–(1.3), and then (3.2) or (3.3)."""
        snrs, scale = np.array(self.snrs), np.sqrt(self.samples)
        left = right = orthonormal_signs(self.size, len(snrs), rng)
        matrix = self.noise.sample((self.size, self.samples), rng)
        if self.model == "spiked_wigner":
            matrix = np.triu(matrix, 1) + np.triu(matrix, 1).T + np.diag(np.sqrt(self.w2) * matrix.diagonal())
        if self.model == "spiked_mean":
            right = orthonormal_signs(self.samples, len(snrs), rng)
        if self.model == "spiked_covariance":
            matrix += left * (np.sqrt(1 + snrs) - 1) @ (left.T @ matrix)
        else:
            matrix += left * (np.sqrt(snrs) * scale) @ right.T
        if self.alpha is not None:
            matrix = self._transformed(matrix, self.alpha)
        return Draw(matrix / scale, left, right)

    def _transformed(self, entries: Array, alpha: float) -> Array:
        transform, deviation = self.noise.transform(alpha), _deviation(self.noise, alpha)
        result: Array = transform(entries) / deviation
        if self.model == "spiked_wigner":
            spread = np.sqrt(self.w2)
            result = (result + result.T) / 2
            np.fill_diagonal(result, spread * transform(entries.diagonal() / spread) / deviation)
        return result


@dataclass(frozen=True)
class TwoViews:
    """SRN's additive model (7) or latent model (1), (2). By symmetry the directions are the first axes."""

    model: Literal["additive", "latent"]
    samples: int
    size_x: int
    size_y: int
    a: float
    b: float

    @property
    def signal(self) -> Array:
        """(a v_x, b v_y)."""
        signal = np.zeros(self.size_x + self.size_y)
        signal[[0, self.size_x]] = self.a, self.b
        return signal

    def covariance(self, rng: Generator) -> Array:
        """The joint sample covariance."""
        data = rng.standard_normal((self.samples, self.size_x + self.size_y))
        if self.model == "latent":
            data += np.outer(rng.standard_normal(self.samples), self.signal)
        spike = np.outer(self.signal, self.signal) if self.model == "additive" else 0
        covariance: Array = data.T @ data / self.samples + spike
        return covariance


def orthonormal_signs(size: int, rank: int, rng: Generator) -> Array:
    """Rademacher columns, made exactly orthonormal by the smallest change."""
    columns, _, rotation = np.linalg.svd(rng.choice([-1.0, 1.0], (size, rank)), full_matrices=False)
    frame: Array = columns @ rotation
    return frame


@cache
def _deviation(noise: Noise, alpha: float) -> Any:
    """The standard deviation of a transformed entry, from the density and not from the noise's constants."""
    from scipy.integrate import quad

    density, transform = sp.lambdify(noise.x, noise.density, "scipy"), noise.transform(alpha)
    with np.errstate(all="ignore"):
        variance, _ = quad(
            lambda x: np.nan_to_num(transform(np.array([x]))[0] ** 2 * density(x)), -np.inf, np.inf
        )
    return np.sqrt(variance)
