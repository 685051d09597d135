"""A test for outliers that needs no white noise (Onatski; Ding and Yang).

At a square-root edge, the top eigenvalues of any noise are spaced like those of the GOE, up to a shift and a
scale. A gap over the span of the eigenvalues below it is free of both.
"""

from functools import cache

import numpy as np
from scipy.linalg import eigvalsh_tridiagonal

from spiketheory.inference.data.inputs import Array

SPAN = 10
"""A gap is measured against so many gaps below it, or against all that there are."""

FEWEST_EIGENVALUES = 4

SHORT = 16
"""A spectrum with fewer eigenvalues has too few for that span."""

_DRAWS, _TAIL, _AT_THE_EDGE = 2000, 40, 8


def gap_ratios(levels: Array, count: int) -> Array:
    """(λ_k − λ_{k+1}) / (λ_{k+1} − λ_{k+1+SPAN}) for k up to `count`, along a descending last axis."""
    below = levels[..., 1 : count + 1]
    span = below - levels.take(np.arange(1, count + 1) + SPAN, axis=-1, mode="clip")
    return np.asarray((levels[..., :count] - below) / np.maximum(span, 1e-9))


def log_gap_ratios(eigenvalues: Array, count: int) -> Array:
    """Those of the logarithms, which even out a positive spectrum that thins towards its top."""
    return gap_ratios(np.log(eigenvalues.clip(1e-15 * eigenvalues[0])), count)


def gap_p_values(eigenvalues: Array) -> Array:
    """For each k in the top third of a positive spectrum, the p-value of the gap below the k-th eigenvalue.

    Each is held against the largest of the first eight ratios of noise. Later gaps are narrower but many, so
    the k-th has its p-value multiplied by k/8, and together they add next to nothing to the false alarms.
    """
    size = len(eigenvalues)
    if size < SHORT:
        return _short_p_values(eigenvalues)
    count = size // 3
    penalties = np.maximum(np.arange(1, count + 1) / _AT_THE_EDGE, 1)
    largest = _goe_ratios(100, _AT_THE_EDGE).max(axis=1)  # larger matrices have smaller ratios
    return np.asarray(np.minimum(_exceeding(largest, log_gap_ratios(eigenvalues, count)) * penalties, 1))


def _short_p_values(eigenvalues: Array) -> Array:
    """The same for the top half of a short spectrum, where the spans differ.

    The k-th ratio is held against the first of a GOE that lacks the k − 1 eigenvalues above it, and its
    p-value is multiplied by k³: a correlated spectrum flattens towards its bottom, which widens later ratios.
    """
    size = len(eigenvalues)
    ratios = enumerate(log_gap_ratios(eigenvalues, (size - 1) // 2), 1)
    return np.minimum([k**3 * _exceeding(_goe_ratios(size + 1 - k, 1)[:, 0], r) for k, r in ratios], 1)


def _exceeding(draws: Array, ratios: Array) -> Array:
    """The chance that a draw exceeds each of the ratios.

    Beyond the draws' last 2%, it is a power law fitted to those, which overstates the chance.
    """
    draws = np.sort(draws)
    start = draws[-_TAIL - 1]
    tail = (
        _TAIL / _DRAWS * (np.maximum(ratios, start) / start) ** (-1 / np.log(draws[-_TAIL:] / start).mean())
    )
    return np.where(ratios > start, tail, 1 - np.searchsorted(draws, ratios) / _DRAWS)


@cache
def _goe_ratios(size: int, count: int) -> Array:
    """Draws of the first gap ratios of the GOE, from its tridiagonal form."""
    rng = np.random.default_rng(0)
    diagonals = np.sqrt(2) * rng.standard_normal((_DRAWS, size))
    beside = np.sqrt(rng.chisquare(np.arange(size - 1, 0, -1), (_DRAWS, size - 1)))
    levels = [
        eigvalsh_tridiagonal(d, e, lapack_driver="sterf") for d, e in zip(diagonals, beside, strict=True)
    ]
    return gap_ratios(np.array(levels)[:, ::-1], count)
