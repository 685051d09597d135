"""What the caller gives: the data, the model, and whatever is known about the noise."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from spiketheory.errors import InputError, UnknownNameError

if TYPE_CHECKING:
    from spiketheory.noise.density import Noise

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]

FEWEST_ROWS, FEWEST_COLUMNS = 4, 2
MOST_SPARSE_CELLS = 200_000_000


def as_matrix(data: Any, name: str = "the data") -> Array:
    """A float64 matrix that is large enough to analyse, with NaN in its missing cells.

    An array that is one already is not copied.
    """
    if hasattr(data, "toarray"):
        if math.prod(data.shape) > MOST_SPARSE_CELLS:
            raise InputError(
                f"{name} are sparse, and centring would fill all their {math.prod(data.shape):,} cells: "
                f"select at most {MOST_SPARSE_CELLS:,}"
            )
        data = data.toarray()
    try:
        array = np.asarray(data)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"their type is {array.dtype}")
        array = array.astype(float, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a matrix of real numbers: {error}") from None
    if np.ma.is_masked(data):
        array = np.where(data.mask, np.nan, array)
    if array.ndim != 2:
        raise InputError(f"{name} must be a matrix with samples in rows, and their shape is {array.shape}")
    if len(array) < FEWEST_ROWS or array.shape[1] < FEWEST_COLUMNS:
        rows, columns = array.shape
        raise InputError(
            f"{name} are {rows} × {columns}, and need {FEWEST_ROWS} rows and {FEWEST_COLUMNS} columns"
        )
    if (infinite := np.isinf(array)).any():
        row, column = np.argwhere(infinite)[0]
        raise InputError(
            f"{name} have {array[row, column]} in row {row + 1}, column {column + 1} (counting from 1): "
            "drop that row or column, or mark the cell as missing"
        )
    return array


def listed(names: Sequence[str]) -> str:
    """The first few names for a message, and how many more there are."""
    shown = ", ".join(name if name.isprintable() else repr(name) for name in names[:6])
    return shown if len(names) <= 6 else f"{shown} and {len(names) - 6} more"


def real(name: str, value: object, low: float = -np.inf, high: float = np.inf) -> float:
    """A number, or text such as ``"1/2"``, strictly between two bounds."""
    from spiketheory.formulas.reading.parsing import number  # reading a file needs no SymPy

    try:
        result = float(number(value))
    except (InputError, TypeError):
        result = np.nan
    if not low < result < high:
        raise InputError(f"{name} must be a number in ({low:g}, {high:g}), not {value!r}")
    return result


def whole(name: str, value: object, least: int = 0) -> int:
    """A whole number, from `least` up."""
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number from {least} up, not {value!r}")
    return int(value)


@dataclass(frozen=True)
class Known:
    """What is known about the noise. None stands for unknown, and `mean` and `variance` are in data units."""

    mean: float | None = None
    variance: float | Literal["common"] | None = None
    w2: float | None = None
    w4: float | None = None
    noise: "Noise | None" = None

    @classmethod
    def of(cls, **given: Any) -> "Known":
        """The caller's keywords, checked."""
        from spiketheory.noise.density import Noise

        lowest = {"mean": -np.inf, "variance": 0, "w2": 0, "w4": 1}
        known: dict[str, Any] = {}
        for name, value in given.items():
            if name not in (*lowest, "noise"):
                raise UnknownNameError.among("keyword", name, [*lowest, "noise"])
            if value is None or (name, str(value)) == ("variance", "common"):
                known[name] = value
            elif name == "noise":
                known[name] = value if isinstance(value, Noise) else Noise(value)
            else:
                known[name] = real(name, value, lowest[name])
        if known.get("noise") and known.get("w4"):
            raise InputError("give either noise or w4, not both")
        return cls(**known)

    @property
    def has_variance(self) -> bool:
        """Whether the variance is a given number."""
        return isinstance(self.variance, float)
