"""Samplers for JCL's models: what is kept of each matrix, and the cheapest exact way to draw it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from spiketheory.errors import InputError
from spiketheory.matrices.sampling import reduced
from spiketheory.matrices.sampling.ensembles import Spiked
from spiketheory.matrices.sampling.priors import Array
from spiketheory.matrices.sampling.reduced import Sample
from spiketheory.matrices.sampling.runner import Record, Sampler
from spiketheory.matrices.sampling.storage import Band, Dense, Triangle

LARGEST_SPECTRUM = 50_000
"""The most eigenvalues that are found of one matrix. The time grows at least as their square."""


@dataclass(frozen=True)
class Statistic:
    """The sum over `size` eigenvalues of constant + linear λ + quadratic λ² − log(1 − λ/pole)."""

    size: int
    pole: float
    constant: float
    linear: float
    quadratic: float

    def of(self, matrix: Dense) -> Any:
        """It is +∞ if an eigenvalue is at or beyond the pole."""
        return self._total(*matrix.sums(self.pole))

    def on(self, eigenvalues: Array) -> Any:
        """The same from eigenvalues below the pole."""
        return self._total(
            eigenvalues.sum(), eigenvalues @ eigenvalues, np.log1p(-eigenvalues / self.pole).sum()
        )

    def _total(self, first: Any, second: Any, logarithms: Any) -> Any:
        return self.size * self.constant + self.linear * first + self.quadratic * second - logarithms


def spectrum(ensemble: Spiked, dense: bool = False) -> Sampler:
    """All the ``eigenvalues`` of a Wigner matrix or of Y Yᵀ, largest first."""
    return _sampler(ensemble, _spectrum, dense, "spectrum")


def top_pairs(ensemble: Spiked, dense: bool = False) -> Sampler:
    """Each spike's ``outlier``, ``overlap``, ``right_overlap`` (for a spiked mean) and uᵀ A u, ``along`` it.

    Spikes of equal SNR mix, so an overlap is taken with the span of them all.
    """
    return _sampler(ensemble, _top_pairs, dense, "pairs")


def statistic(ensemble: Spiked, phi: Statistic, dense: bool = False) -> Sampler:
    """A test's ``statistic``."""
    return _sampler(ensemble, partial(_statistic, phi), dense, "sums")


def peeled_statistic(ensemble: Spiked, phis: Sequence[Statistic], dense: bool = False) -> Sampler:
    """The number of eigenvalues ``beyond`` the pole, and the ``statistic`` of the rest.

    ``phis[j]`` is the statistic of a matrix with j rows and columns fewer, and the rest is scaled as one.
    If they run out, the statistic is −∞.
    """
    return _sampler(ensemble, partial(_peeled, phis), dense, "spectrum")


def edge(size: int, beta: int) -> Sampler:
    """The ``top`` eigenvalue of the GOE, GUE or GSE, centred and scaled for the Tracy–Widom law."""
    return Sampler(f"β = {beta}, {size}", partial(_edge, size, beta), 3e-4 + 3e-8 * size, 100 * size)


def check_spectrum(count: int) -> None:
    """Refuse a spectrum that would take hours."""
    if count > LARGEST_SPECTRUM:
        raise InputError(
            f"this needs all {count:,} eigenvalues, and the limit is {LARGEST_SPECTRUM:,}: lower the size"
        )


def _sampler(ensemble: Spiked, keep: Callable[[Spiked, Sample], Record], dense: bool, needs: str) -> Sampler:
    """Chooses how to draw for a `keep` that needs the "spectrum", "pairs" or "sums", and estimates costs."""
    size, samples, rank = ensemble.size, ensemble.samples, len(ensemble.snrs)
    if needs == "spectrum":
        check_spectrum(min(size, samples))
    if reduced.is_gaussian(ensemble) and rank < min(size, samples) and not dense:
        rows = min(size, samples + rank)
        entries = rows * (max(rank, 1) * (1 if ensemble.is_symmetric else 2) + 1)
        solving = {"spectrum": 5e-9 * rows * entries, "pairs": 3e-4 * rank**2, "sums": 0}[needs]
        band = partial(_record, ensemble, reduced.band, keep)
        stacked = partial(_stacked, ensemble, keep) if needs == "sums" else None
        return Sampler(str(ensemble), band, 2e-8 * entries + solving, 48 * entries, stacked)

    draw: Callable[[Spiked, Generator], Sample]
    rows = size if dense or needs == "pairs" else min(size, samples)
    if dense:
        draw, needs, floats = reduced.dense, "spectrum", 4 * size * samples + 5 * rows**2
    elif ensemble.is_symmetric:
        draw, floats = reduced.triangle, size**2 * {"spectrum": 3, "pairs": 1, "sums": 2}[needs]
    else:
        draw = partial(reduced.dense, storage=Triangle, short=needs != "pairs")
        floats = 4 * size * samples + 3 * rows**2
    solving = {"spectrum": 1e-10 * rows, "pairs": 2e-8, "sums": 1e-11 * rows}[needs] * rows**2
    seconds = 1e-4 + 6e-9 * size * samples + solving
    return Sampler(str(ensemble), partial(_record, ensemble, draw, keep), seconds, 8 * floats)


def _record(
    ensemble: Spiked, draw: Callable[..., Sample], keep: Callable[..., Record], rng: Generator
) -> Record:
    return keep(ensemble, draw(ensemble, rng))


def _stacked(ensemble: Spiked, keep: Callable[..., Record], rng: Generator, count: int) -> Record:
    return keep(ensemble, reduced.band(ensemble, rng, (count,)))


def _spectrum(ensemble: Spiked, sample: Sample) -> Record:
    rank = min(ensemble.size, ensemble.samples)
    return {"eigenvalues": np.pad(sample.matrix.eigenvalues()[:rank], (0, ensemble.size - rank))}


def _top_pairs(ensemble: Spiked, sample: Sample) -> Record:
    snrs = np.array(ensemble.snrs)
    places, alike = np.argsort(np.argsort(-snrs, kind="stable")), snrs == snrs[:, None]
    values, vectors = (part[..., places] for part in sample.matrix.top(len(snrs)))

    def overlap(directions: Array) -> Any:
        return np.sum(alike * (directions.T @ vectors[: len(directions)]) ** 2, axis=0)

    record = {"outlier": values, "overlap": overlap(sample.left), "along": sample.matrix.along(sample.left)}
    if sample.image is not None:
        record["right_overlap"] = overlap(sample.image) / values
    return {key: np.squeeze(value) for key, value in record.items()}


def _statistic(phi: Statistic, ensemble: Spiked, sample: Sample) -> Record:
    return {"statistic": phi.of(sample.matrix)}


def _peeled(phis: Sequence[Statistic], ensemble: Spiked, sample: Sample) -> Record:
    if (value := phis[0].of(sample.matrix)) < np.inf:
        return {"beyond": 0, "statistic": value}
    eigenvalues = sample.matrix.eigenvalues()
    for beyond, phi in enumerate(phis[1:], 1):
        scale = (ensemble.samples / (ensemble.samples - beyond)) ** (0.5 if ensemble.is_symmetric else 1)
        if eigenvalues[beyond] * scale < phi.pole:
            return {"beyond": beyond, "statistic": phi.on(eigenvalues[beyond:] * scale)}
    return {"beyond": len(phis), "statistic": -np.inf}


def _edge(size: int, beta: int, rng: Generator) -> Record:
    """Half a row more or less removes the bias of order size^(−⅓). Bornemann's scale at β = 4 has 2^⅙."""
    (top,), _ = Band(reduced.hermite(size, 1, rng, beta=beta)).top(1)
    rows = size + 1 / 2 - 1 / beta
    return {"top": (top * np.sqrt(size / rows) - 2) * rows ** (2 / 3) * (2 ** (1 / 6) if beta == 4 else 1)}
