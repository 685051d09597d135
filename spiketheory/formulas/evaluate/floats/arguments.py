"""The arguments of a float evaluation: as arrays, within their symbols' plain bounds."""

import math
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from spiketheory.errors import InputError
from spiketheory.formulas.domain import Domain
from spiketheory.formulas.evaluate.digits import nearest_float
from spiketheory.formulas.evaluate.floats.intervals import Interval
from spiketheory.formulas.reading.parsing import named_number, number

_PART = 65536


@dataclass
class Parameter:
    """A symbol, and the floats that its plain bounds allow. Other conditions are the kernel's to check."""

    symbol: sp.Symbol
    low: float = -sys.float_info.max
    high: float = sys.float_info.max

    @property
    def interval(self) -> Interval:
        """All its real values."""
        return Interval(self.low, self.high)

    def take_bound(self, condition: sp.Basic) -> bool:
        """Whether the condition compares the symbol with an integer. If so, it narrows the bounds."""
        if not isinstance(condition, sp.Lt | sp.Le | sp.Gt | sp.Ge) or self.symbol not in condition.args:
            return False
        is_upper = condition.lts == self.symbol
        end = condition.gts if is_upper else condition.lts
        if not (end.is_Integer and abs(end) < 2**53):
            return False
        inward = -math.inf if is_upper else math.inf
        bound = math.nextafter(float(end), inward) if condition.rel_op in "<>" else float(end)
        self.low, self.high = (
            (self.low, min(self.high, bound)) if is_upper else (max(self.low, bound), self.high)
        )
        return True

    def array(self, value: Any, domain: Domain) -> tuple[NDArray[Any], Interval | None]:
        """The value in float64 and an interval around it, or in complex128 and None."""
        array = self._numeric(value)
        if array.dtype == complex:
            with np.errstate(all="ignore"):
                if not np.isfinite(array.sum()):
                    self._refuse(array[~np.isfinite(array)], domain)
            if not self.symbol.is_real:
                return array, None
            self._refuse(array[array.imag != 0], domain)
            array = array.real
        least, most = _extremes(array) if array.size else (self.low, self.high)
        if not self.low <= least <= most <= self.high:
            self._refuse(array[~((self.low <= array) & (array <= self.high))], domain)
        if self.symbol.is_integer:
            self._refuse(array[array != np.round(array)], domain)
        around = Interval(least, most).coarse()
        return array, Interval(max(around.low, self.low), min(around.high, self.high))

    def _numeric(self, value: Any) -> NDArray[Any]:
        try:
            array = np.asarray(value)
        except ValueError:
            raise InputError(f"{self.symbol}: the rows of the array differ in length") from None
        if array.dtype.kind not in "iufc":
            numbers = [named_number(self.symbol.name, item) for item in array.ravel().tolist()]
            array = np.reshape([nearest_float(item, {}) for item in numbers], array.shape)
        return array.astype(complex if array.dtype.kind == "c" else float, copy=False)

    def _refuse(self, suspects: NDArray[Any], domain: Domain) -> None:
        if suspects.size:
            domain.check({self.symbol: number(suspects[0].item())})


def _extremes(array: NDArray[Any]) -> tuple[float, float]:
    """The least and the greatest, or NaNs. A long array goes in parts, so that it is fetched only once."""
    if array.size <= _PART or not array.flags.c_contiguous:
        return float(array.min()), float(array.max())
    flat = array.reshape(-1)
    parts = (flat[start : start + _PART] for start in range(0, flat.size, _PART))
    return _extremes(np.array([(np.minimum.reduce(part), np.maximum.reduce(part)) for part in parts]))
