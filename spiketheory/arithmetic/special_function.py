"""The protocol for functions that have no closed form."""

from typing import Any

import sympy as sp

from spiketheory.arithmetic import balls


class Special(balls.SelfEnclosing):
    """A SymPy function that declares its own numeric back ends.

    A subclass defines `enclose`, and `floats` if it has something faster. One that also defines SymPy's
    `fdiff` gets the rounding errors of its arguments tracked through it.
    """

    @classmethod
    def floats(cls, *arguments: Any) -> Any:
        """The values on arrays that broadcast. A NaN hands that point over to `enclose`."""
        return float("nan")

    def monic_coefficients(self) -> tuple[sp.Expr, ...]:
        """If the value is a root of ``u**n + ... + c1*u + c0``, then c0, c1, ...: the prover uses them."""
        return ()

    def _eval_evalf(self, prec: int) -> sp.Expr | None:
        for bits in () if self.free_symbols else (prec + 32, 4 * prec + 256):
            with balls.precision(bits):
                value = balls.constant(self)
            if value.is_finite() and value.rel_accuracy_bits() >= prec:
                real, imag = (part.mid().man_exp() for part in (value.real, value.imag))
                parts = (sp.Float(int(m) * sp.Integer(2) ** int(e), precision=prec) for m, e in (real, imag))
                return sum(part * unit for part, unit in zip(parts, (1, sp.I), strict=True))
        return None
