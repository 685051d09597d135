"""P-values: from the limiting laws where the noise fits them, and otherwise by permutation."""

import math
from collections.abc import Callable, Iterator
from enum import StrEnum
from functools import cache

import numpy as np

from spiketheory.errors import InputError
from spiketheory.inference.data.inputs import Array
from spiketheory.inference.noise_model.data_theory import MEAN, WIGNER, Model, moments, value
from spiketheory.inference.noise_model.symmetric_whitening import SymmetricMatrix
from spiketheory.inference.noise_model.whitening import Whitened
from spiketheory.theory.laws.tracy_widom import TracyWidom
from spiketheory.theory.spikes.fluctuations import Fluctuation

_REAL = TracyWidom(beta=1)
_LOWEST_LEVEL = 1e-3

fluctuation: Callable[[Model, int], Fluctuation] = cache(Fluctuation)


class Calibration(StrEnum):
    """Where p-values come from."""

    TRACY_WIDOM = "tracy_widom"
    PERMUTATION = "permutation"
    GAP = "gap"
    SIGN_FLIPS = "sign_flips"


def permutation_count(level: float, cost: float) -> int:
    """Enough for ten to exceed the critical value, or for two if each takes `cost` > 5e9 operations."""
    if level < _LOWEST_LEVEL:
        raise InputError(f"these data need permutations, and so a level of at least {_LOWEST_LEVEL}")
    return math.ceil((2 if cost > 5e9 else 10) / min(level, 0.05)) - 1


def permutation_p_value(observed: float, draws: Array) -> float:
    """The share of the draws, the observed one among them, that are at least as large."""
    return float(1 + np.sum(draws >= observed - 1e-9)) / (1 + len(draws))


def permuted_noise(white: Whitened, rank: int, count: int, rng: np.random.Generator) -> Iterator[Whitened]:
    """Permutations of the noise that is left at this rank, each whitened as the data were."""
    noise, uneven = white.noise(rank), white.scales.rows is not None
    return (white.like(white.shuffled(noise, rng), uneven=uneven) for _ in range(count))


def permuted(
    white: Whitened, rank: int, statistic: Callable[[Whitened], float], level: float, rng: np.random.Generator
) -> Array:
    """A statistic on permutations of the noise that is left at this rank.

    At rank 0 they stop once the data's own statistic is clearly not significant (Besag and Clifford).
    """
    count = permutation_count(level, white.data.size * white.count)
    observed, enough = (np.inf if rank else statistic(white)), max(2 * level, 0.1) * count
    draws: list[float] = []
    for noise in permuted_noise(white, rank, count, rng):
        draws.append(statistic(noise))
        if np.sum(np.array(draws) >= observed) >= enough:
            break
    return np.array(draws)


def _tracy_widom_sf(x: float) -> float:
    """Beyond 8, where it is under 1e-8, by its leading term: the exact table is slow to fill there."""
    far = max(x, 8.0)
    decay = math.exp(2 / 3 * (8**1.5 - far**1.5)) * (8 / far) ** 0.75
    return float(_REAL.sf(x=max(x, -8.0)) if x < 8 else _tail_start() * decay)


@cache
def _tail_start() -> float:
    return float(_REAL.sf(x=8.0))


class EdgeNull:
    """The law of the top eigenvalue of the noise that is left at a rank.

    The eigenvalue is centred and scaled for its shape, so that one law serves the neighbouring ranks too.
    """

    def __init__(self, white: Whitened):
        self.draws: Array | None = None
        self._moments = moments(white)

    @classmethod
    def fitted(cls, white: Whitened, rank: int, level: float, rng: np.random.Generator) -> "EdgeNull":
        """Tracy and Widom's law, as the constructor gives it, or permutations where that does not hold."""
        null = cls(white)
        if not white.fits_limit:
            null.draws = permuted(white, rank, lambda noise: null._pivot(noise, 0), level, rng)
        return null

    @property
    def method(self) -> Calibration:
        """How the p-values are found."""
        return Calibration.TRACY_WIDOM if self.draws is None else Calibration.PERMUTATION

    @property
    def resolution(self) -> float:
        """The least p-value that it can give."""
        return 0.0 if self.draws is None else 1 / (len(self.draws) + 1)

    def p_value(self, white: Whitened, rank: int, top: float | None = None) -> float:
        """That of the largest eigenvalue but `rank`, or of `top` in its place."""
        pivot = self._pivot(white, rank, top)
        return _tracy_widom_sf(pivot) if self.draws is None else permutation_p_value(pivot, self.draws)

    def _pivot(self, white: Whitened, rank: int, top: float | None = None) -> float:
        bulk, symmetric = white.bulk(rank), isinstance(white, SymmetricMatrix)
        law = fluctuation(WIGNER if symmetric else MEAN, white.sides)
        point = {"size": float(bulk.size), **bulk.shape, **self._moments}
        offset = bulk.eigenvalues.mean() if symmetric and white.known.mean is None else 0
        top = (bulk.eigenvalues[0] if top is None else top) - offset
        return float((top - value(law.centre, **point)) / value(law.scale, **point))
