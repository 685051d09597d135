"""The entrywise transform of JCL (3.1)–(3.3), from a given density or from one estimated on the data."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from spiketheory.inference.data.inputs import Array
from spiketheory.inference.noise_model.data_theory import COVARIANCE, Model, moments
from spiketheory.inference.noise_model.symmetric_whitening import SymmetricMatrix
from spiketheory.inference.noise_model.whitening import Whitened, blocks

_KNOTS = (2, 3, 5, 8, 12)
_MOST_ENTRIES, _GRID = 100_000, 2**14

_LEAST_GAIN = 1.03
"""A transform that multiplies the SNR by less is not worth its noise."""


@dataclass(frozen=True)
class Score:
    """A function h with E[h′] = E[h²] = `fisher` and E[x h] = 1, as the score −g′/g has."""

    function: Callable[[Array], Array]
    fisher: float
    is_exact: bool

    def alpha(self, model: Model, snr: float | None = None) -> float:
        """0 for an additive model. For a spiked covariance it is α_g, which is √F as the SNR tends to 0."""
        if model is not COVARIANCE:
            return 0.0
        return float(COVARIANCE.transformed.optimal_alpha(snr=snr or 0.0, fisher=self.fisher))

    def normalised(self, alpha: float) -> Callable[[Array], Array]:
        """h + αx, with variance 1."""
        spread = np.sqrt(self.fisher + 2 * alpha + alpha**2)
        return lambda x: (self.function(x) + alpha * x) / spread

    def applied(self, white: Whitened, alpha: float, *, trusts_variance: bool = True) -> Whitened:
        """JCL's transformed matrix. With an estimated score, the diagonal of a Wigner matrix stays.

        An estimated score has also adapted to the variance, which is then as good as unknown.
        """
        entries, transform = white.noise(0), self.normalised(alpha)
        for block in blocks(entries):
            entries[block] = transform(entries[block])
        if isinstance(white, SymmetricMatrix):
            diagonal, spread = np.diagonal(white.matrix), np.sqrt(moments(white)["w2"])
            transforms = self.is_exact and not white.has_own_diagonal
            np.fill_diagonal(entries, spread * transform(diagonal / spread) if transforms else diagonal)
        return white.like(entries, exact=self.is_exact and trusts_variance)


def score_of(white: Whitened, entries: Array | None = None, finest: float = 0.0) -> Score | None:
    """The given score, or that of the `entries` or the matrix. None if a straight line is as good.

    An estimated score has no step narrower than `finest`.
    """
    if white.lost.size:  # a constraint mixes the entries, and a transform would undo it
        return None
    noise = white.known.noise
    if noise is not None and (fisher := noise.fisher()) < np.inf and noise.w4_tilde() < np.inf:
        return Score(noise.transform(), fisher, is_exact=True) if fisher > 1 + 1e-9 else None
    if white.count < 30 or _is_discrete(white.data):
        return None
    return _estimate(sample(white, 0) if entries is None else entries, finest)


def sample(white: Whitened, rank: int) -> Array:
    """Independent entries of the noise at this rank, in a random order that is the same on every call."""
    step = 1 + white.data.size // (4 * _MOST_ENTRIES)
    noise = white.noise(rank, held_out=True, step=step)
    if isinstance(white, SymmetricMatrix):
        noise = noise[np.arange(0, white.count, step)[:, None] < np.arange(white.count)]
    return np.random.default_rng(0).choice(noise.ravel(), min(noise.size, _MOST_ENTRIES), replace=False)


def _is_discrete(data: Array) -> bool:
    """Whether two entries of a column are often equal. Such noise has no density."""
    sample = np.sort(data[:100, :: max(1, data.shape[1] // 200)], axis=0)
    ties = sum((sample[lag:] == sample[:-lag]).sum(axis=0) for lag in range(1, len(sample)))
    return bool(np.mean(ties) > 0.05 * len(sample) * (len(sample) - 1) / 2)


def _estimate(entries: Array, finest: float) -> Score | None:
    """The score by score matching: least squares needs no density, since E[h φ] = E[φ′] for every φ.

    The basis is 1, x and smooth steps at quantiles. Two-fold cross-validation chooses how many.
    """
    best, most = None, _LEAST_GAIN + 100 / entries.size
    ordered = np.sort(entries)
    for count in _KNOTS:
        basis = _Basis(ordered, count, finest)
        first, second = (basis.moments(half) for half in np.array_split(entries, 2))
        gain = (_held_out(first, second) + _held_out(second, first)) / 2 * min(float(np.mean(entries**2)), 1)
        if gain > most:
            best, most = (basis, (first[0] + second[0]) / 2, (first[1] + second[1]) / 2), gain * 1.005
    if best is None:
        return None
    basis, gram, slopes = best
    weights = _fitted(gram, slopes)
    return Score(basis.combination(weights), max(float(weights @ slopes), 1.0), is_exact=False)


def _fitted(gram: Array, slopes: Array) -> Array:
    return np.asarray(np.linalg.lstsq(gram, slopes, rcond=1e-10)[0], float)


def _held_out(training: tuple[Array, Array], other: tuple[Array, Array]) -> float:
    """2 E[h′] − E[h²], which is F less the mean squared error of h."""
    weights, (gram, slopes) = _fitted(*training), other
    return float(2 * weights @ slopes - weights @ gram @ weights)


class _Basis:
    """1, x, and tanh((x − knot)/width) for knots at evenly spaced quantiles."""

    def __init__(self, ordered: Array, count: int, finest: float):
        shares = (np.arange(2 * count + 1) + 0.2) / (2 * count + 0.4)
        quantiles = np.interp(shares * (ordered.size - 1), np.arange(ordered.size), ordered)
        self.knots = quantiles[1::2]
        self.widths = np.diff(quantiles[::2]).clip(max((quantiles[-2] - quantiles[1]) / 16 + 1e-9, finest))

    def _steps(self, x: Array) -> Array:
        return np.asarray(np.tanh((x - self.knots[:, None]) / self.widths[:, None]))

    def moments(self, x: Array) -> tuple[Array, Array]:
        """E[φ φᵀ] and E[φ′]."""
        values = np.vstack([np.ones_like(x), x, self._steps(x)])
        gram = values @ values.T / x.size
        return gram, np.concatenate([[0, 1], (1 - np.diagonal(gram)[2:]) / self.widths])

    def combination(self, weights: Array) -> Callable[[Array], Array]:
        """The weighted sum, with its steps interpolated in a table."""
        low, high = np.min(self.knots - 8 * self.widths), np.max(self.knots + 8 * self.widths)
        table = weights[0] + weights[2:] @ self._steps(np.linspace(low, high, _GRID + 1))
        rises = np.diff(table, append=table[-1])

        def function(x: Array) -> Array:
            position = np.clip((x - low) * (_GRID / (high - low)), 0, _GRID)
            cell = position.astype(np.intp)
            return np.asarray(table[cell] + (position - cell) * rises[cell] + weights[1] * x)

        return function
