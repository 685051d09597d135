"""The branch of a cubic spectral curve that vanishes at infinity."""

from collections.abc import Callable
from typing import Any

import numpy as np
import sympy as sp
from flint import acb, arb

from spiketheory.arithmetic.special_function import Special


class LeastRoot(Special):
    """The root of least modulus of ``u³ + c₂u² + c₁u + c₀``, given as (c₀, c₁, c₂), with c₀ and c₂ real.

    Of a conjugate pair it is the one below the real axis, which is the limit as c₁ comes from below.
    """

    nargs = 3

    def monic_coefficients(self) -> tuple[sp.Expr, ...]:
        return tuple(self.args)

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        _, c1, c2 = self.args
        return -(self ** (argindex - 1)) / (c1 + 2 * c2 * self + 3 * self**2)

    @classmethod
    def floats(cls, *arguments: Any) -> Any:
        c0, c1, c2 = arguments
        with np.errstate(all="ignore"):
            roots = _reciprocal_roots(
                c0, c1 + 0j, c2, np.sqrt, lambda w: w ** (1 / 3), np.where, -0.5 + 0.75**0.5 * 1j
            )
            largest = roots[0]
            for root in roots[1:]:
                largest = np.where(abs(root) > abs(largest), root, largest)
            u, height = 1 / largest, np.imag(c1)
            side = np.where(height > 0, 1, np.where((height == 0) & (abs(u.imag) < 1e-9 * abs(u)), 0, -1))
            u = u.real + 1j * side * abs(u.imag)  # rounding cannot choose within a conjugate pair
            for _ in range(2):
                step = (((u + c2) * u + c1) * u + c0) / ((3 * u + 2 * c2) * u + c1)
                u = u - step
            return np.where(abs(step) < 1e-12 * abs(u), u, np.nan)

    @classmethod
    def enclose(cls, *arguments: Any) -> Any:
        c0, c1, c2 = map(acb, arguments)
        roots = _reciprocal_roots(
            c0,
            c1,
            c2,
            lambda w: (-w).sqrt() * 1j if w.real.mid() < 0 else w.sqrt(),  # any root will do: avoid the cut
            lambda w: -(-w).root(3) if w.real.mid() < 0 else w.root(3),
            lambda condition, yes, no: yes if condition else no,
            (acb(2) / 3).exp_pi_i(),
        )
        first, *tied = (1 / v for v in roots if not any(abs(other) > abs(v) for other in roots))
        if not c1.imag.is_zero():
            return arb.nan() if tied else first
        if not tied:
            return first.real
        real, height = first.real, abs(first.imag)
        for root in tied:
            real, height = real.union(root.real), height.union(abs(root.imag))
        return acb(real, -height)

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        u = sp.Symbol("u")
        cubic = u**3 + sum(coefficient * u**power for power, coefficient in enumerate(self.args))
        return rf"\operatorname{{least\,root}}\left({printer._print(cubic)}\right)" + (
            f"^{{{exp}}}" if exp else ""
        )


def _reciprocal_roots(
    c0: Any, c1: Any, c2: Any, sqrt: Callable[[Any], Any], cbrt: Callable[[Any], Any], where: Any, turn: Any
) -> list[Any]:
    """The three values of 1/u by Cardano's formula, which is stable for the largest."""
    first, second = c1 * c1 - 3 * c0 * c2, 2 * c1 * c1 * c1 - 9 * c0 * c1 * c2 + 27 * c0 * c0
    root = sqrt(second * second - 4 * first * first * first)
    base = cbrt(where(abs(second + root) > abs(second - root), second + root, second - root) / 2)
    return [-(c1 + c + first / c) / (3 * c0) for c in (base, base * turn, base * turn * turn)]
