"""Fitting the noise of one view: fill its missing cells, whiten it in time, and count its outliers."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from spiketheory.errors import InputError
from spiketheory.inference.data.inputs import Array, Known, Mask
from spiketheory.inference.noise_model.data_theory import WIGNER, Problem
from spiketheory.inference.noise_model.serial_correlation import Autoregression, serial_noise
from spiketheory.inference.noise_model.whitening import Whitened
from spiketheory.inference.one_view.outliers import NoiseModel, Outliers, count_outliers

MOST_MISSING = 0.1

Places = tuple[NDArray[np.intp], NDArray[np.intp]]


@dataclass(frozen=True)
class NoiseFit:
    """The `outliers` of the problem's data. Those are `complete`, and were then whitened by `serial`."""

    problem: Problem
    complete: Array
    missing: int
    serial: Autoregression | None
    outliers: Outliers

    @classmethod
    def of(cls, problem: Problem, level: float, rng: np.random.Generator) -> "NoiseFit":
        """A missing cell first has another value of its column, and then the spikes' fit plus noise.

        The fit takes in only a few more spikes at a time, since a strong one makes false ones until it is in.
        """
        missing = np.isnan(problem.data)
        if not missing.any():
            return cls._of_complete(problem, problem.data, 0, level, rng)
        if missing.mean() > MOST_MISSING:
            raise InputError(
                f"{missing.mean():.0%} of the cells are missing, and at most {MOST_MISSING:.0%} can be "
                "filled in: drop the rows or columns that lack the most"
            )
        donors, fitted = _donors(missing, rng), 0
        data = problem.data.copy()
        data[missing] = data[donors]
        for _ in range(8):
            fit = cls._of_complete(problem, data, int(missing.sum()), level, rng)
            rank = min(fit.outliers.surely_rank(level), 2 * fitted + 1)
            if rank == fitted:
                break
            data, fitted = _filled(problem, data, missing, donors, rank), rank
        return fit

    @classmethod
    def _of_complete(
        cls, problem: Problem, data: Array, missing: int, level: float, rng: np.random.Generator
    ) -> "NoiseFit":
        serial = None if problem.model is WIGNER else serial_noise(data)
        if serial is not None:  # nothing that is known of the entries holds for the filtered ones
            filtered = replace(problem, known=Known(variance=problem.known.variance and "common"))
            found = count_outliers(filtered.whitened(serial.whiten(data)), level, rng)
            # The gap test holds for serial noise too, and a short memory costs it little power.
            if found.noise_model is NoiseModel.WHITE or serial.memory > 1.5:
                return cls(problem, data, missing, serial, found)
        return cls(problem, data, missing, None, count_outliers(problem.whitened(data), level, rng))


def _donors(missing: Mask, rng: np.random.Generator) -> Places:
    """For each missing cell, the place of a random cell of its column that is there."""
    rows, columns = np.nonzero(missing)
    while (again := missing[rows, columns]).any():
        rows[again] = rng.integers(len(missing), size=again.sum())
    return rows, columns


def _filled(problem: Problem, data: Array, missing: Mask, donors: Places, rank: int) -> Array:
    """The data with each missing cell at its fit of this rank, plus the noise of its donor."""
    data, white = data.copy(), problem.whitened(data)
    rows, columns = np.nonzero(missing)
    for _ in range(12):
        signal, scales = _signal(white, rank), white.scales
        heights = np.ones(len(data)) if scales.rows is None else scales.rows
        noise = (white.matrix - signal)[donors]
        step = signal[missing] + noise - white.matrix[missing]
        data[missing] += step * heights[rows] * scales.columns[columns]
        if np.mean(step**2) < 0.01 * np.mean(noise**2):
            break
        white = type(white)(data, white.known, white.refitted(rank), white.lost)
    return data


def _signal(white: Whitened, rank: int) -> Array:
    """The top components, each shrunk by the share of it that the next eigenvalue has."""
    scores, loadings = white.factors(rank)
    return np.asarray(scores * (1 - white.eigenvalues[rank] / white.eigenvalues[:rank]) @ loadings.T)
