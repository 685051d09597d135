"""Values that exist only in part: markers that keep SymPy from forgetting where a formula has no value."""

from typing import Any

import sympy as sp
from flint import arb

from spiketheory.arithmetic.special_function import Special


class Provided(Special):
    """Its first argument, provided that the others are defined: z/z is ``Provided(1, 1/z)``."""

    @classmethod
    def enclose(cls, *arguments: Any) -> Any:
        return arguments[0] if all(need.is_finite() for need in arguments[1:]) else arb.nan()

    def _eval_evalf(self, prec: int) -> None:
        return None

    def _eval_derivative(self, symbol: sp.Symbol) -> sp.Expr:
        return Provided(self.args[0].diff(symbol), *self.args[1:])


class Unknown(Special):
    """A value of which not even the existence is known, such as a derivative at a kink."""

    @classmethod
    def enclose(cls, *arguments: Any) -> Any:
        return arb.nan()
