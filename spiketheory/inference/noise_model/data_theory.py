"""The theory that belongs to a data matrix: its model, and the formulas at its shape and its noise."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy.optimize import brentq

from spiketheory.errors import InputError, UnknownNameError
from spiketheory.formulas.formula import Formula
from spiketheory.inference.data.datasets import Dataset, as_datasets
from spiketheory.inference.data.exact_structure import Columns, Rows
from spiketheory.inference.data.inputs import FEWEST_ROWS, Array, Known
from spiketheory.inference.noise_model.sample_whitening import SampleMatrix
from spiketheory.inference.noise_model.symmetric_whitening import SymmetricMatrix
from spiketheory.inference.noise_model.whitening import Whitened
from spiketheory.theory.spikes.models import SpikedCovariance, SpikedMean, SpikedWigner

Model = SpikedWigner | SpikedMean | SpikedCovariance
WIGNER, MEAN, COVARIANCE = SpikedWigner(), SpikedMean(), SpikedCovariance()
_MODELS: dict[str, Model] = {model.name: model for model in (WIGNER, MEAN, COVARIANCE)}


@dataclass(frozen=True)
class Problem:
    """The `data` to analyse: a data set without its exact structure, which `rows` and `columns` describe."""

    data: Array
    model: Model
    known: Known
    dataset: Dataset
    rows: Rows
    columns: Columns

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        model: str | None,
        known: Known,
        rows: Rows | None = None,
        name: str = "the data",
    ) -> "Problem":
        """With no `model`, a symmetric matrix is a spiked Wigner matrix, and any other a spiked mean."""
        if model is not None and (not isinstance(model, str) or model not in _MODELS):
            raise UnknownNameError.among("model", str(model), _MODELS)
        data = dataset.values
        symmetric = _is_symmetric(data)
        chosen = _MODELS[model] if model else WIGNER if symmetric else MEAN
        if chosen is WIGNER:
            _check_wigner(data, symmetric, is_chosen=bool(model))
            rows = Rows(np.zeros(len(data), bool), np.zeros(len(data), bool), [])
        elif known.w2 is not None:
            raise InputError("w2 is the variance of a Wigner matrix's diagonal, and the model has none")
        rows = rows or Rows.of(dataset)
        if rows.used.sum() < FEWEST_ROWS:
            raise InputError(f"{name} have fewer than {FEWEST_ROWS} rows that are not blank or repeated")
        data = data if rows.used.all() else data[rows.used]
        columns = Columns.of(dataset, data, only_constant=chosen is WIGNER)
        if (kept := columns.kept).sum() < 2:
            raise InputError(
                " ".join(
                    [f"{name} have fewer than two columns that are not constant or repeated.", *columns.notes]
                )
            )
        if not kept.all():
            data = data[np.ix_(kept, kept)] if chosen is WIGNER else data[:, kept]
        return cls(data, chosen, known, dataset, rows, columns)

    @classmethod
    def complete(cls, data: Any, model: str | None, known: Known) -> "Problem":
        """For the papers' algorithms, which take no missing cells."""
        (dataset,) = as_datasets([data])
        _refuse_missing(dataset.values, "the data")
        return cls.of(dataset, model, known)

    def whitened(self, data: Array | None = None) -> Whitened:
        """The data as pure noise, or these in their place."""
        kind = SymmetricMatrix if self.model is WIGNER else SampleMatrix
        return kind.of(self.data if data is None else data, self.known, lost=self.columns.lost)


def _is_symmetric(data: Array) -> bool:
    if len(data) != data.shape[1]:
        return False
    filled = np.nan_to_num(data)
    return bool(abs(filled - filled.T).max() <= 1e-6 * np.ptp(filled, axis=0).max())


def _check_wigner(data: Array, is_symmetric: bool, *, is_chosen: bool) -> None:
    if not is_symmetric:
        raise InputError("spiked_wigner takes a symmetric matrix, and the data are not symmetric")
    _refuse_missing(data, "a symmetric matrix must be complete, and the data")
    if not is_chosen and _is_covariance(data):
        raise InputError(
            "this symmetric matrix has no negative eigenvalue, like a covariance or correlation matrix, "
            "whose noise is not Wigner's: give the samples themselves, or else the model spiked_wigner"
        )


def _refuse_missing(data: Array, subject: str) -> None:
    for row, column in np.argwhere(np.isnan(data))[:1]:
        raise InputError(
            f"{subject} have no value in row {row + 1}, column {column + 1} (counting from 1): "
            "drop that row or column, or fill it in"
        )


def moments(white: Whitened) -> dict[str, float]:
    """The noise's w4, and w2 if it has one: given, or else estimated. Both are kept off their bounds."""
    known, scales = white.known, white.scales
    w4 = known.w4 or (known.noise.w4() if known.noise else np.inf)
    diagonal = {"w2": known.w2 or max(scales.w2, 1e-3)} if isinstance(white, SymmetricMatrix) else {}
    return {"w4": max(w4 if w4 < np.inf else scales.w4, 1.001), **diagonal}


def value(formula: Formula, **values: Any) -> Any:
    """The formula at those of the values that it takes."""
    return formula(**{name: values[name] for name in _parameters(formula) if name in values})


@cache
def _parameters(formula: Formula) -> tuple[str, ...]:
    return (*formula.parameters, *formula.options)


def inverse(increasing: Callable[[float], float], target: float, least: float) -> float | None:
    """Where a function reaches `target`, from `least` up. None if it is beyond it there already."""
    if increasing(least) >= target:
        return None
    low, high = least, 2 * least + 1e-3
    while increasing(high) < target:
        low, high = high, 4 * high
    return float(brentq(lambda point: increasing(point) - target, low, high, rtol=1e-10))


def _is_covariance(data: Array) -> bool:
    """Whether it is positive semidefinite, up to entries that were rounded to a few digits."""
    if np.diagonal(data).min() < 0:
        return False
    slack = 0.01 * data[np.triu_indices_from(data, 1)].std() * np.sqrt(len(data))
    return bool(np.linalg.eigvalsh(data)[0] > -slack)
