"""P-values: from the limiting laws where the noise fits them, and otherwise by permutation."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from spiketheory.errors import InputError
from spiketheory.inference.data.inputs import Array
from spiketheory.inference.noise_model.data_theory import MEAN, WIGNER, Model, moments, value
from spiketheory.inference.noise_model.symmetric_whitening import Symmetric
from spiketheory.inference.noise_model.whitening import Whitened
from spiketheory.theory.laws.tracy_widom import TracyWidom
from spiketheory.theory.spikes.fluctuations import Fluctuation

_REAL = TracyWidom(beta=1)
_LOWEST_LEVEL = 1e-3

fluctuation: Callable[[Model, int], Fluctuation] = cache(Fluctuation)


def permutation_count(level: float, cost: float) -> int:
    """Enough for ten to exceed the critical value, or for two if each takes `cost` > 5e9 operations."""
    if level < _LOWEST_LEVEL:
        raise InputError(f"these data need permutations, and so a level of at least {_LOWEST_LEVEL}")
    return math.ceil((2 if cost > 5e9 else 10) / min(level, 0.05)) - 1


def permutation_p_value(observed: float, draws: Array) -> float:
    """The share of the draws, the observed one among them, that are at least as large."""
    return float(1 + np.sum(draws >= observed - 1e-9)) / (1 + len(draws))


def permuted(
    white: Whitened, rank: int, statistic: Callable[[Whitened], float], level: float, rng: np.random.Generator
) -> Array:
    """A statistic on permutations of the noise that is left at this rank, each whitened as the data were.

    At rank 0 they stop once the data's own statistic is clearly not significant (Besag and Clifford).
    """
    noise, uneven = white.noise(rank), white.scales.rows is not None
    count = permutation_count(level, noise.size * white.count)
    observed, enough = (np.inf if rank else statistic(white)), max(2 * level, 0.1) * count
    draws: list[float] = []
    while len(draws) < count and np.sum(np.array(draws) >= observed) < enough:
        draws.append(statistic(white.like(white.shuffled(noise, rng), uneven=uneven)))
    return np.array(draws)


class EdgeNull:
    """The law of the top eigenvalue of the noise that is left at a rank.

    The eigenvalue is centred and scaled for its shape, so that one law serves the neighbouring ranks too.
    """

    def __init__(self, white: Whitened, rank: int, level: float, rng: np.random.Generator):
        self.draws: Array | None = None
        self._moments = moments(white)
        if not white.fits_limit:
            self.draws = permuted(white, rank, lambda noise: self._pivot(noise, 0), level, rng)

    @property
    def method(self) -> str:
        """How the p-values are found."""
        return "tracy_widom" if self.draws is None else "permutation"

    def p_value(self, white: Whitened, rank: int, least: float = -np.inf) -> float:
        """That of the largest eigenvalue but `rank`, or of `least` if it is larger."""
        pivot = self._pivot(white, rank, least)
        return _REAL.sf(x=max(pivot, -8.0)) if self.draws is None else permutation_p_value(pivot, self.draws)

    def _pivot(self, white: Whitened, rank: int, least: float = -np.inf) -> float:
        bulk, symmetric = white.bulk(rank), isinstance(white, Symmetric)
        law = fluctuation(WIGNER if symmetric else MEAN, white.sides)
        point = {"size": float(bulk.size), **bulk.shape, **self._moments}
        offset = bulk.eigenvalues.mean() if symmetric and white.known.mean is None else 0
        top = max(bulk.eigenvalues[0], least) - offset
        return float((top - value(law.centre, **point)) / value(law.scale, **point))
