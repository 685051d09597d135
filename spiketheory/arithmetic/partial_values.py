"""Markers that keep SymPy from forgetting where a formula has no value."""

from typing import Any

import sympy as sp
from flint import arb

from spiketheory.arithmetic.special_function import Special


class Provided(Special):
    """Its first argument, provided that the others are defined: z/z is ``Provided(1, 1/z)``.

    It prints as that.
    """

    @classmethod
    def enclose(cls, *arguments: Any) -> Any:
        return arguments[0] if all(need.is_finite() for need in arguments[1:]) else arb.nan()

    def _eval_evalf(self, prec: int) -> None:
        return None

    def _eval_derivative(self, symbol: sp.Symbol) -> sp.Expr:
        return Provided(self.args[0].diff(symbol), *self.args[1:])

    def _sympystr(self, printer: Any) -> str:
        return str(printer._print(self.args[0]))

    _latex = _sympystr


class Either(sp.Or):
    """SymPy's `Or` takes ``a > 0 or a <= 0`` to be true.

    This one is false where a is undefined, or is not real.
    """

    @classmethod
    def _new_args_filter(cls, arguments: Any) -> Any:
        return super(sp.Or, cls)._new_args_filter(arguments, cls)
