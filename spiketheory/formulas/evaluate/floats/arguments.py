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
from spiketheory.formulas.evaluate.floats.intervals import Interval
from spiketheory.formulas.reading.parsing import named_number, number

_LARGEST_WHOLE = 2**53
"""Float64 holds every whole number up to this one."""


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
        if not (end.is_Integer and abs(end) < _LARGEST_WHOLE):
            return False
        inward = -math.inf if is_upper else math.inf
        bound = math.nextafter(float(end), inward) if condition.rel_op in "<>" else float(end)
        self.low, self.high = (
            (self.low, min(self.high, bound)) if is_upper else (max(self.low, bound), self.high)
        )
        return True

    def array(self, value: Any, domain: Domain) -> NDArray[Any]:
        """The value in float64 or complex128. If that would round it, it is an array of SymPy's numbers."""
        try:
            array = np.asarray(value)
        except ValueError:
            raise InputError(f"{self.symbol}: the rows of the array differ in length") from None
        if not _fits_floats(array):
            items = np.asarray(value, object).ravel()  # beside text, NumPy has turned floats into text
            return np.array([named_number(self.symbol.name, item) for item in items], object).reshape(
                array.shape
            )
        array = array.astype(complex if array.dtype.kind == "c" else float, copy=False)
        if array.dtype == complex:
            self._refuse(array[~np.isfinite(array)], domain)
            if not self.symbol.is_real:
                return array
            self._refuse(array[array.imag != 0], domain)
            array = array.real
        if array.size and not self.low <= array.min() <= array.max() <= self.high:
            self._refuse(array[~((self.low <= array) & (array <= self.high))], domain)
        if self.symbol.is_integer:
            self._refuse(array[array != np.round(array)], domain)
        return array

    def _refuse(self, suspects: NDArray[Any], domain: Domain) -> None:
        if suspects.size:
            domain.check({self.symbol: number(suspects[0].item())})


def _fits_floats(array: NDArray[Any]) -> bool:
    if array.dtype.kind in "iu":
        return bool(((array >= -_LARGEST_WHOLE) & (array <= _LARGEST_WHOLE)).all())
    return array.dtype.kind in "fc" or not array.size
