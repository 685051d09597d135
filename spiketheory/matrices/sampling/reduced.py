"""Cheaper draws that are equal in law to the dense ones, in their eigenvalues and overlaps.

Gaussian noise is invariant under the rotations that fix the planted directions. Householder reflections of
that kind leave a band with the spikes in its corner (Dumitriu and Edelman; Bloemendal and Virág), or a
triangle (Bartlett). Whatever they gather into one entry has a χ law.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
from numpy.random import Generator

from spiketheory.matrices.sampling.ensembles import Spiked, Views, ViewsEnsemble
from spiketheory.matrices.sampling.priors import Array
from spiketheory.matrices.sampling.storage import Band, Dense, Triangle

_BLOCK = 2**16
"""Entries are drawn and transformed in blocks that stay in the cache."""


@dataclass(frozen=True)
class Sample:
    """A Wigner matrix or Y Yᵀ, less some null space, with the leading rows of u and of Y v."""

    matrix: Dense
    left: Array
    image: Array | None = None


def is_gaussian(ensemble: Spiked) -> bool:
    """Whether the band model is exact. The transform of Gaussian noise changes nothing."""
    invariant = ensemble.w2 == 2 or not ensemble.is_symmetric
    return invariant and all(noise.name == "gaussian" for noise in ensemble.noises)


def dense(ensemble: Spiked, rng: Generator, storage: type[Dense] = Dense, short: bool = False) -> Sample:
    """The matrix as it is defined. If it may be `short`, Yᵀ Y stands in for a larger Y Yᵀ."""
    draw = ensemble.draw(rng)
    if ensemble.is_symmetric:
        return Sample(storage.of(draw.matrix), draw.left)
    factor = draw.matrix.T if short and ensemble.size > ensemble.samples else draw.matrix
    image = draw.matrix @ draw.right if ensemble.model == "spiked_mean" else None
    return Sample(storage.of(factor @ factor.T), draw.left, image)


def triangle(ensemble: Spiked, rng: Generator) -> Sample:
    """One triangle of a Wigner matrix, with any noise."""
    size, spread = ensemble.size, np.sqrt(ensemble.w2)
    left, packed = ensemble.prior.frame(size, len(ensemble.snrs), rng), np.empty(size * (size + 1) // 2)
    blocks = [packed[start : start + _BLOCK] for start in range(0, len(packed), _BLOCK)]
    for block in blocks:
        block[:] = ensemble.noises[0].sample(len(block), rng)
    amplitudes = np.sqrt(size * np.array(ensemble.snrs))
    for amplitude, direction in zip(amplitudes, left.T, strict=True):
        scipy.linalg.blas.dspr(size, amplitude, direction, packed, lower=1, overwrite_ap=1)
    diagonal = spread * ensemble.noises[1].sample(size, rng) + left**2 @ amplitudes
    if ensemble.transforms:
        diagonal = spread * ensemble.transforms[1](diagonal / spread)
    for block in blocks:
        np.multiply(ensemble.transforms[0](block) if ensemble.transforms else block, size**-0.5, out=block)
    column = np.arange(size)
    packed[column * (2 * size + 1 - column) // 2] = diagonal * size**-0.5
    return Sample(Triangle(packed), left)


def band(ensemble: Spiked, rng: Generator, stack: tuple[int, ...] = ()) -> Sample:
    """For Gaussian noise: a band whose half-width is the rank, or a `stack` of them."""
    snrs, rank = np.array(ensemble.snrs), len(ensemble.snrs)
    width = max(rank, 1)
    if ensemble.is_symmetric:
        entries = hermite(ensemble.size, width, rng, stack)
        entries[..., :rank, 0] += np.sqrt(snrs)
        return Sample(Band(entries), np.eye(rank))

    # Here rows[i, width + d] is Y[i, i + d].
    size, samples = ensemble.size, ensemble.samples
    index, offset = np.arange(min(size, samples + width)), np.arange(-width, width + 1)
    rows = rng.standard_normal((*stack, len(index), len(offset)))
    rows[..., 0] = _chi(size - index, rng, stack)
    rows[..., -1] = _chi(samples - width - index, rng, stack)
    column = index[:, None] + offset
    rows *= ((column >= 0) & (column < samples)) / np.sqrt(samples)
    if ensemble.model == "spiked_mean":
        rows[..., :rank, width] += np.sqrt(snrs)
    else:
        rows[..., :rank, :] *= np.sqrt(1 + snrs[:, None])
    gram = np.zeros_like(rows)
    for d in range(min(len(offset), len(index))):
        above, below = rows[..., : len(index) - d, d:], rows[..., d:, : len(offset) - d]
        gram[..., : len(index) - d, d] = np.einsum("...o,...o", above, below)
    image = None
    if ensemble.model == "spiked_mean":
        i, j = np.ogrid[: min(2 * rank, len(index)), :rank]
        image = np.where(i - j <= width, rows[..., i, width + j - i], 0)
    return Sample(Band(gram), np.eye(rank), image)


def hermite(size: int, width: int, rng: Generator, stack: tuple[int, ...] = (), beta: int = 1) -> Array:
    """The band of a GOE matrix with its edge at 2. At `width` 1, `beta` = 2 or 4 gives the GUE or GSE."""
    entries, scale = np.empty((*stack, size, width + 1)), (beta * size) ** -0.5
    for d in range(width):
        np.multiply(rng.standard_normal((*stack, size)), scale * np.sqrt(1 if d else 2), entries[..., d])
        entries[..., size - d :, d] = 0
    np.multiply(_chi(beta * (size - width - np.arange(size)), rng, stack), scale, entries[..., width])
    return entries


def bartlett(ensemble: ViewsEnsemble, rng: Generator) -> Views:
    """Two views with the signal on their first axes, and no more rows or columns than their rank needs."""
    samples, size_x, size_y = ensemble.samples, ensemble.size_x, ensemble.size_y
    if samples > size_x + size_y + 1:
        latent, x, y = np.split(_factor(1 + size_x + size_y, samples, rng).T, [1, 1 + size_x], axis=1)
    else:
        latent, *signals = rng.standard_normal((3, samples, 1))
        rests = (_factor(samples, size - 1, rng) for size in (size_x, size_y))
        x, y = map(np.hstack, zip(signals, rests, strict=True))
    return ensemble.planted(x, y, np.eye(1, x.shape[1])[0], np.eye(1, y.shape[1])[0], latent[:, 0])


def _factor(rows: int, columns: int, rng: Generator) -> Array:
    """The lower-triangular L with L Lᵀ = G Gᵀ, for a Gaussian G of this shape."""
    rank = min(rows, columns)
    factor, below = np.zeros((rows, rank)), np.tri(rows, rank, -1, bool)
    factor[below] = rng.standard_normal(np.count_nonzero(below))
    np.fill_diagonal(factor, _chi(columns - np.arange(rank), rng))
    return factor


def _chi(degrees: Any, rng: Generator, stack: tuple[int, ...] = ()) -> Any:
    """χ variables, which are 0 where no degree of freedom is left."""
    return np.sqrt(2 * rng.standard_gamma(np.maximum(degrees, 0) / 2, (*stack, len(degrees))))
