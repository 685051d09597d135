"""The theory that belongs to a data matrix: its model, and the formulas at its shape and its noise."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq

from spiketheory.errors import InputError, UnknownNameError
from spiketheory.formulas.formula import Formula
from spiketheory.inference.data.inputs import Array, Known, as_matrix
from spiketheory.inference.noise_model.sample_whitening import Rectangular
from spiketheory.inference.noise_model.symmetric_whitening import Symmetric
from spiketheory.inference.noise_model.whitening import Whitened
from spiketheory.theory.spikes.models import SpikedCovariance, SpikedMean, SpikedWigner

Model = SpikedWigner | SpikedMean | SpikedCovariance
WIGNER, MEAN, COVARIANCE = SpikedWigner(), SpikedMean(), SpikedCovariance()
_MODELS: dict[str, Model] = {model.name: model for model in (WIGNER, MEAN, COVARIANCE)}


@dataclass(frozen=True)
class Problem:
    """A checked data matrix without its constant columns, which `kept` marks False."""

    data: Array
    model: Model
    known: Known
    kept: NDArray[np.bool_]

    @classmethod
    def of(cls, data: Any, model: str | None, known: Known, name: str = "the data") -> "Problem":
        """With no `model`, a symmetric matrix is a spiked Wigner matrix, and any other a spiked mean."""
        if model is not None and (not isinstance(model, str) or model not in _MODELS):
            raise UnknownNameError.among("model", str(model), _MODELS)
        data = as_matrix(data, name)
        spread = np.ptp(data, axis=0)
        symmetric = len(data) == len(spread) and bool(abs(data - data.T).max() <= 1e-6 * spread.max())
        chosen = _MODELS[model] if model else WIGNER if symmetric else MEAN
        if chosen is WIGNER and not model and _is_covariance(data):
            raise InputError(
                "this symmetric matrix has no negative eigenvalue, like a covariance or correlation matrix, "
                "whose noise is not Wigner's: give the samples themselves, or else the model spiked_wigner"
            )
        if chosen is WIGNER and not symmetric:
            raise InputError("spiked_wigner takes a symmetric matrix, and the data are not symmetric")
        if chosen is not WIGNER and known.w2 is not None:
            raise InputError("w2 is the variance of a Wigner matrix's diagonal, and the model has none")
        kept = spread > 1e-14 * abs(data[0])
        if kept.sum() < 2:
            raise InputError(f"{name} have fewer than two columns that are not constant")
        if not kept.all():
            data = data[np.ix_(kept, kept)] if chosen is WIGNER else data[:, kept]
        return cls(data, chosen, known, kept)

    def whitened(self) -> Whitened:
        """The data as pure noise."""
        return (Symmetric if self.model is WIGNER else Rectangular).of(self.data, self.known)

    def padded(self, directions: Array) -> Array:
        """Rows of loadings, with 0 for each constant column."""
        result = np.zeros((len(directions), len(self.kept)))
        result[:, self.kept] = directions
        return result


def moments(white: Whitened) -> dict[str, float]:
    """The noise's w4, and w2 if it has one: given, or else estimated. Both are kept off their bounds."""
    known, scales = white.known, white.scales
    w4 = known.w4 or (known.noise.w4() if known.noise else np.inf)
    diagonal = {"w2": known.w2 or max(scales.w2, 1e-3)} if isinstance(white, Symmetric) else {}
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
