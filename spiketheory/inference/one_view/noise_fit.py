"""Fitting the noise of one view: fill its missing cells, whiten it in time, and count its outliers."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.linalg import factorized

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
        A filter is fitted again too, since the first values break the series.
        """
        missing = np.isnan(problem.data)
        if not missing.any():
            return cls._of_complete(problem, problem.data, 0, level, rng)
        if missing.mean() > MOST_MISSING:
            raise InputError(
                f"{missing.mean():.0%} of the cells are missing, and at most {MOST_MISSING:.0%} can be "
                "filled in: drop the rows or columns that lack the most"
            )
        data, fitted, serial_rounds = problem.data.copy(), 0, 0
        data[missing] = data[_donors(missing, np.nonzero(missing)[1], rng)]
        for _ in range(8):
            fit = cls._of_complete(problem, data, int(missing.sum()), level, rng)
            rank = min(fit.outliers.surely_rank(level), 2 * fitted + 1)
            if rank == fitted and (fit.serial is None or serial_rounds >= 2):
                break
            if fit.serial is not None:
                data = data if serial_rounds else _interpolated(problem.data)
                serial_rounds += 1
            data, fitted = _filled(fit, data, missing, rank, rng), rank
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


def _donors(missing: Mask, columns: NDArray[np.intp], rng: np.random.Generator) -> Places:
    """For each of the `columns`, the place of a random cell in it that is not missing."""
    rows = rng.integers(len(missing), size=len(columns))
    while (again := missing[rows, columns]).any():
        rows[again] = rng.integers(len(missing), size=again.sum())
    return rows, columns


def _interpolated(data: Array) -> Array:
    """Each missing cell lies on the line between its neighbours in the column."""
    rows = np.arange(len(data))
    return np.column_stack([np.interp(rows, rows[~np.isnan(x)], x[~np.isnan(x)]) for x in data.T])


def _filled(fit: NoiseFit, data: Array, missing: Mask, rank: int, rng: np.random.Generator) -> Array:
    """The data with each missing cell at its fit of this rank, plus the noise of a donor.

    In serial noise that is asked of the whitened rows, by least squares. This draws the missing cells given
    their neighbours. The rows that the filter uses up keep their values.
    """
    serial = fit.serial or Autoregression(np.zeros(0))
    data, missing = data.copy(), missing[serial.order :]
    if not missing.any():
        return data
    (rows, columns), effects = _effects(missing, serial)
    donors, solve = _donors(missing, columns, rng), factorized((effects.T @ effects).tocsc())
    model = fit.outliers.white
    white = model.of(serial.whiten(data), model.known, lost=model.lost)
    for _ in range(12):
        noise, scales = white.matrix - _signal(white, rank), white.scales
        heights = np.ones(len(noise)) if scales.rows is None else scales.rows
        units = heights[rows] * scales.columns[columns]
        step = solve(effects.T @ ((noise[donors] - noise[rows, columns]) * units))
        data[serial.order :][missing] += step
        if np.mean((effects @ step / units) ** 2) < 0.01 * np.mean(noise[donors] ** 2):
            break
        white = type(white)(serial.whiten(data), white.known, white.refitted(rank), white.lost)
    return data


def _effects(missing: Mask, serial: Autoregression) -> tuple[Places, Any]:
    """The whitened cells that depend on missing ones, and the sparse matrix of that dependence."""
    cells, width = np.flatnonzero(missing), missing.shape[1]
    reached = cells[:, None] + width * np.arange(serial.order + 1)
    cell, lag = np.nonzero(reached < missing.size)
    touched, place = np.unique(reached[cell, lag], return_inverse=True)
    return np.divmod(touched, width), csr_array((serial.taps[lag], (place, cell)))


def _signal(white: Whitened, rank: int) -> Array:
    """The top components, each shrunk by the share of it that the next eigenvalue has."""
    scores, loadings = white.factors(rank)
    return np.asarray(scores * (1 - white.eigenvalues[rank] / white.eigenvalues[:rank]) @ loadings.T)
