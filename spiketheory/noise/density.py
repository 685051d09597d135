"""Noise densities, standardised to mean 0 and variance 1."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import numpy as np
import sympy as sp
from flint import acb, arb, ctx

from spiketheory.errors import InputError
from spiketheory.symbolic.formula import Formula
from spiketheory.symbolic.parsing import parse
from spiketheory.symbolic.special import Special

x = sp.Symbol("x", real=True)
_t = sp.Dummy("t")


class bimodal_score_moment(Special):
    """E[h**n] for the bimodal density with parameter a, as a function of (n, a)."""

    is_positive = True

    @classmethod
    def enclose(cls, *arguments: Any) -> Any:
        n, a = int(arguments[0].unique_fmpz()), arguments[1]
        v, reach = 1 - a * a, ctx.prec

        def integrand(z: Any, _: bool) -> Any:
            y = a + v.sqrt() * z
            return ((y - a * (a * y / v).tanh()) / v) ** n * (-z * z / 2).exp()

        end = arb(2 * reach + 64).sqrt().mid()
        tail = 4 * ((end + 2) / v) ** n * (-end * end / 2).exp()
        return (acb.integral(integrand, -end, end).real + arb(0, tail.upper())) / (2 * arb.pi()).sqrt()


def _gaussian_mean(polynomial: sp.Expr) -> sp.Expr:
    return sum(c * sp.factorial2(n - 1) for (n,), c in sp.Poly(polynomial, x).terms() if n % 2 == 0)


@cache
def _read(spec: str) -> tuple[str, sp.Expr]:
    if spec in ("gaussian", "sech", "bimodal"):
        return spec, sp.sqrt(3) / 2
    if spec.startswith("bimodal("):
        return "bimodal", parse(spec, functions={"bimodal": lambda a: a})
    raise InputError(f"unknown noise {spec!r}")


class Noise:
    """A noise density, standardised to mean 0 and variance 1."""

    x, support, shift, scale = x, (-sp.oo, sp.oo), sp.S.Zero, sp.S.One
    failed_assumptions: tuple[str, ...] = ()

    def __init__(self, spec: Any, support: Any = None):
        self.spec = spec
        self.name, self._a = _read(spec)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Noise) and self.spec == other.spec

    def __hash__(self) -> int:
        return hash(self.spec)

    def __repr__(self) -> str:
        return f"Noise({self.spec!r})"

    @cached_property
    def density(self) -> sp.Expr:
        if self.name == "sech":
            return 1 / (2 * sp.cosh(sp.pi * x / 2))
        a = self._a if self.name == "bimodal" else sp.S.Zero
        v = 1 - a**2
        return sum(sp.exp(-((x - m) ** 2) / (2 * v)) for m in (a, -a)) / (2 * sp.sqrt(2 * sp.pi * v))

    @cached_property
    def score(self) -> sp.Expr:
        if self.name == "sech":
            return sp.pi / 2 * sp.tanh(sp.pi * x / 2)
        a = self._a if self.name == "bimodal" else sp.S.Zero
        return (x - a * sp.tanh(a * x / (1 - a**2))) / (1 - a**2)

    def _score_moment(self, n: int) -> sp.Expr:
        if self.name == "sech":
            return (sp.pi / 2) ** n * sp.binomial(n, n // 2) / 2**n
        return bimodal_score_moment(n, self._a) if self.name == "bimodal" else _gaussian_mean(x**n)

    @cached_property
    def w4(self) -> Formula:
        if self.name == "sech":
            return Formula(sp.euler(4))
        a = self._a if self.name == "bimodal" else sp.S.Zero
        return Formula(sp.expand(_gaussian_mean((a + sp.sqrt(1 - a**2) * x) ** 4)))

    @cached_property
    def fisher(self) -> Formula:
        return Formula(self._score_moment(2))

    @cached_property
    def w4_tilde(self) -> Formula:
        return Formula(self._score_moment(4) / self._score_moment(2) ** 2)

    @cached_property
    def g_h(self) -> Formula:
        return Formula(self.fisher.expr * self.w4_tilde.expr / 3)

    def transform(self, alpha: Any = 0) -> Callable[[Any], Any]:
        if self.name == "sech":
            return lambda y: np.pi / 2 * np.tanh(np.pi / 2 * y) + alpha * y
        a = float(self._a) if self.name == "bimodal" else 0.0
        return lambda y: (y - a * np.tanh(a * y / (1 - a * a))) / (1 - a * a) + alpha * y

    def sample(self, size: Any, rng: Any = None) -> Any:
        rng = np.random.default_rng(rng)
        if self.name == "sech":
            return 2 / np.pi * np.log(np.tan(np.pi / 2 * (1 - rng.random(size))))
        if self.name == "gaussian":
            return rng.standard_normal(size)
        a = float(self._a)
        return a * (2 * rng.integers(0, 2, size) - 1) + np.sqrt(1 - a * a) * rng.standard_normal(size)
