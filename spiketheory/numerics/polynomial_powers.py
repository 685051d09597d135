"""Coefficients of powers of a polynomial, which Lagrange inversion turns into moments."""

from collections.abc import Callable
from typing import Any

import sympy as sp
from flint import arb, arb_poly

from spiketheory.arithmetic.special_function import Special


class PowerCoefficient(Special):
    """The coefficient of ``u**k`` in ``(c₀ + c₁u + ...)**n``, given as (k, n, c₀, c₁, ...)."""

    @classmethod
    def eval(cls, k: sp.Expr, n: sp.Expr, *coefficients: sp.Expr) -> sp.Expr | None:
        if not (k.is_Integer and n.is_Integer):
            return None
        if k < 0 or n < 0:
            return sp.S.Zero
        return sp.factor_terms((sp.Poly(coefficients[::-1], sp.Dummy()) ** int(n)).nth(int(k)))

    @classmethod
    def enclose(cls, *arguments: Any) -> Any:
        k, n = (argument.unique_fmpz() for argument in arguments[:2])
        if k is None or n is None or n < 0:
            return arb.nan()
        return (arb_poly(list(arguments[2:])) ** int(n))[int(k)] if k >= 0 else arb(0)

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        k, n, *coefficients = self.args
        u = sp.Symbol("u")
        polynomial = sp.factor(sum(coefficient * u**power for power, coefficient in enumerate(coefficients)))
        return (
            rf"[u^{{{printer._print(k)}}}]\left({printer._print(polynomial)}\right)^{{{printer._print(n)}}}"
        )


class QuotientCoefficient(Special):
    """The coefficient of ``u**(n − 1)`` in ``(c₀ + c₁u + ...)**n/(pole − u)²``, from (n, pole, c₀, ...)."""

    @classmethod
    def eval(cls, n: sp.Expr, pole: sp.Expr, *coefficients: sp.Expr) -> sp.Expr | None:
        if not n.is_Integer:
            return None
        power = sp.Poly(coefficients[::-1], sp.Dummy()) ** max(int(n), 0)
        return sp.factor(_over_square(power.nth, int(n), pole))

    @classmethod
    def enclose(cls, *arguments: Any) -> Any:
        if (n := arguments[0].unique_fmpz()) is None or n < 0:
            return arb.nan()
        return arb(_over_square((arb_poly(list(arguments[2:])) ** int(n)).__getitem__, int(n), arguments[1]))


def _over_square(coefficient: Callable[[int], Any], n: int, pole: Any) -> Any:
    return sum(k * coefficient(n - k) / pole ** (k + 1) for k in range(1, n + 1))
