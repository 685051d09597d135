"""Draws from any density, by inverting its distribution function with a table of cubics."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import NDArray

from spiketheory.noise.score import BLOCK

Floats = NDArray[np.float64]

ERROR = 1e-10
"""The table's largest error in probability."""

_GUIDE = 2**16
_BELOW = np.array([0.25, 0.5, 0.75])[:, None]


def sech(size: tuple[int, ...], rng: np.random.Generator) -> Floats:
    """Draws of sech noise, whose quantile function is elementary and quicker than a table."""
    draws: Floats = rng.random(size)
    draws *= np.pi / 2
    draws += 2.0**-54  # never the end of the line
    np.log(np.tan(draws, out=draws), out=draws)
    draws *= 2 / np.pi
    return draws


class Quantiles:
    """The quantile function of panels (low, high, masses), whose masses sit on the nodes of Gauss's rule."""

    def __init__(self, panels: Iterable[tuple[float, float, Floats]]):
        kept = sorted((panel for panel in panels if panel[2].sum() > 1e-19), key=lambda panel: panel[:2])
        self.edges = np.unique([panel[:2] for panel in kept if panel[2].sum() > 1e-13])
        mass, *cubic = np.concatenate([_cells(*panel) for panel in kept], axis=1)
        self._starts = np.concatenate([[0], np.cumsum(mass)[:-1] / mass.sum()])
        widths = np.diff(self._starts, append=1)
        self._rows = np.column_stack([self._starts, 1 / np.maximum(widths, 1e-300), *cubic])
        first = self._cell(np.arange(_GUIDE + 1) / _GUIDE)
        self._guide = np.where(first[:-1] == first[1:], first[:-1], -1)

    def _cell(self, probabilities: Floats) -> NDArray[np.intp]:
        return np.searchsorted(self._starts, probabilities, side="right") - 1

    def sample(self, size: Any, rng: np.random.Generator) -> Floats:
        """Independent draws."""
        draws: Floats = rng.random(size)
        flat = draws.reshape(-1)
        for start in range(0, flat.size, BLOCK // 4):
            self.invert(flat[start : start + BLOCK // 4])
        return draws

    def invert(self, values: Floats) -> None:
        """Replace probabilities in [0, 1) by their quantiles."""
        cells = self._guide.take((values * _GUIDE).astype(np.intp))
        shared = np.flatnonzero(cells < 0)
        cells[shared] = self._cell(values[shared])
        start, rate, low, *terms = self._rows.take(cells, axis=0).T
        t = values - start
        t *= rate
        np.multiply(terms[2], t, out=values)
        for term in terms[1::-1]:
            values += term
            values *= t
        values += low


@lru_cache(maxsize=64)
def _analysis(count: int) -> Floats:
    """The matrix from the masses on Gauss's nodes to the density's Legendre coefficients."""
    vandermonde = legendre.legvander(legendre.leggauss(count)[0], count - 1)
    return np.asarray(vandermonde * (np.arange(count) + 0.5), float).T


def _cells(low: float, high: float, masses: Floats) -> Floats:
    """For equal cells of a panel, their masses and the monotone Hermite cubics that invert them."""
    density = _analysis(len(masses)) @ masses
    series, count = np.column_stack([legendre.legint(density), np.append(density, 0)]), 8
    while True:
        knots, width = np.linspace(-1, 1, count + 1), 2 / count
        below, height = legendre.legval(knots, series)
        mass = np.maximum(np.diff(below), 1e-300)
        first, last = (np.minimum(mass / width / np.maximum(h, 1e-300), 3) for h in (height[:-1], height[1:]))
        cubic = width * np.array([first, 3 - 2 * first - last, first + last - 2])
        tried = knots[:-1] + _BELOW * (cubic[0] + _BELOW * (cubic[1] + _BELOW * cubic[2]))
        error = abs(legendre.legval(tried, series[:, 0]) - below[:-1] - _BELOW * mass).max()
        if error < ERROR / 2 or count > 4096:
            half = (high - low) / 2
            return np.array([mass, low + half * (knots[:-1] + 1), *(half * cubic)])
        count = int(count * np.clip((4 * error / ERROR) ** 0.25, 1.3, 16)) + 1
