"""A test for outliers that needs no white noise (Onatski; Ding and Yang).

At a square-root edge, the top eigenvalues of any noise are spaced like those of the GOE, up to a shift and a
scale. A gap over the span of the eigenvalues below it is free of both.
"""

from functools import cache

import numpy as np
from scipy.linalg import eigvalsh_tridiagonal

from spiketheory.inference.data.inputs import Array

SPAN = 10
"""A gap is measured against so many gaps below it."""

FEWEST_EIGENVALUES = 16

_DRAWS, _TAIL, _AT_THE_EDGE = 2000, 40, 8


def gap_ratios(levels: Array, count: int) -> Array:
    """(λ_k − λ_{k+1}) / (λ_{k+1} − λ_{k+1+SPAN}) for k up to `count`, along a descending last axis."""
    below = levels[..., 1 : count + 1]
    span = below - levels[..., 1 + SPAN : count + 1 + SPAN]
    return np.asarray((levels[..., :count] - below) / np.maximum(span, 1e-9))


def log_gap_ratios(eigenvalues: Array, count: int) -> Array:
    """Those of the logarithms, which even out a positive spectrum that thins towards its top."""
    return gap_ratios(np.log(eigenvalues.clip(1e-15 * eigenvalues[0])), count)


def gap_p_values(eigenvalues: Array) -> Array:
    """For each k in the top third of a positive spectrum, the p-value of the gap below the k-th eigenvalue.

    Each is held against the largest of the first eight ratios of noise. Later gaps are narrower but many, so
    the k-th has its p-value multiplied by k/8, and together they add next to nothing to the false alarms.
    """
    count = len(eigenvalues) // 3
    penalties = np.maximum(np.arange(1, count + 1) / _AT_THE_EDGE, 1)
    return np.asarray(np.minimum(_largest_ratio_sf(log_gap_ratios(eigenvalues, count)) * penalties, 1))


def _largest_ratio_sf(ratios: Array) -> Array:
    """The chance that the largest gap ratio at the GOE's edge exceeds each of these.

    Beyond the draws' last 2%, it is a power law fitted to those, which overstates the chance.
    """
    draws = _largest_ratios()
    start = draws[-_TAIL - 1]
    tail = (
        _TAIL / _DRAWS * (np.maximum(ratios, start) / start) ** (-1 / np.log(draws[-_TAIL:] / start).mean())
    )
    return np.where(ratios > start, tail, 1 - np.searchsorted(draws, ratios) / _DRAWS)


@cache
def _largest_ratios() -> Array:
    """Sorted draws from the GOE of size 100, in its tridiagonal form. Larger ones have smaller ratios."""
    rng, size = np.random.default_rng(0), 100
    diagonals = np.sqrt(2) * rng.standard_normal((_DRAWS, size))
    beside = np.sqrt(rng.chisquare(np.arange(size - 1, 0, -1), (_DRAWS, size - 1)))
    levels = [
        eigvalsh_tridiagonal(d, e, lapack_driver="sterf") for d, e in zip(diagonals, beside, strict=True)
    ]
    return np.sort(gap_ratios(np.array(levels)[:, ::-1], _AT_THE_EDGE).max(axis=1))
