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

_DRAWS, _TAIL = 3000, 60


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

    Each is held against the largest ratio that noise has anywhere, so looking at them all costs no level.
    """
    return largest_ratio_sf(log_gap_ratios(eigenvalues, len(eigenvalues) // 3))


def largest_ratio_sf(ratios: Array) -> Array:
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
    """Sorted draws. The top of a GOE matrix of size 100 is that of a corner of its tridiagonal form."""
    rng, size, corner = np.random.default_rng(0), 100, 60
    diagonals = np.sqrt(2) * rng.standard_normal((_DRAWS, corner))
    beside = np.sqrt(rng.chisquare(size - np.arange(1, corner), (_DRAWS, corner - 1)))
    levels = [
        eigvalsh_tridiagonal(d, e, lapack_driver="sterf") for d, e in zip(diagonals, beside, strict=True)
    ]
    return np.sort(gap_ratios(np.array(levels)[:, ::-1], 8).max(axis=1))
