"""Special functions with their exponential decay taken out, so that they stay in range in a tail."""

from typing import Any, ClassVar

import sympy as sp
from flint import acb, arb, ctx

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.special_function import Special


class Scaled(Special):
    """A Laplace transform of a positive function, in its last argument z. SciPy knows it by the same name.

    So it decreases, and no slope on Re z ≥ t is steeper than that at t. This gives sharp bounds on wide sets.
    """

    decay: ClassVar[sp.Rational]
    """z**decay times the function is monotone for z > 0, and tends to `limit`."""

    limit: ClassVar[sp.Expr]
    is_positive = True

    @classmethod
    def at(cls, *arguments: Any) -> Any:
        """The value on a narrow ball."""
        raise NotImplementedError

    @classmethod
    def slope(cls, value: Any, evaluate: Any, constant: Any, *arguments: Any) -> Any:
        """The derivative in z, in the arithmetic that gave the value, evaluates this and makes constants."""
        raise NotImplementedError

    def plain(self) -> sp.Expr:
        """In SymPy's own functions."""
        raise NotImplementedError

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return self.slope(self, self.func, sp.S, *self.args)

    @classmethod
    def enclose(cls, *arguments: Any) -> Any:
        *others, z = arguments
        if not z.real > 0:
            return cls.at(*arguments)
        value, edge = cls.at(*others, z.mid()), z.real.lower()
        growth = sum(map(abs, others), arb(1)) / edge  # z**(1 + |ν|) times either function rises
        height = cls.at(*others, edge) if isinstance(z, acb) or not growth * z.rad() < 0.25 else 2 * value
        reach = arb(0, (height * growth * z.rad()).abs_upper())
        return value + (acb(reach, reach) if isinstance(z, acb) else reach)


class erfcx(Scaled):
    """exp(z²) erfc(z)."""

    decay, limit = sp.S.One, 1 / sp.sqrt(sp.pi)

    @classmethod
    def at(cls, *arguments: Any) -> Any:
        (z,) = arguments
        if isinstance(z, arb) and z > 2**20:
            return (z * z).hypgeom_u(0.5, 0.5) * balls.constant(cls.limit)
        return (z * z).exp() * z.erfc()

    @classmethod
    def slope(cls, value: Any, evaluate: Any, constant: Any, *arguments: Any) -> Any:
        return (arguments[0] * value + -constant(cls.limit)) * 2

    def plain(self) -> sp.Expr:
        return sp.exp(self.args[0] ** 2) * sp.erfc(*self.args)


class kve(Scaled):
    """exp(z) K_ν(z), as a function of ν and z > 0."""

    decay, limit = sp.S.Half, sp.sqrt(sp.pi / 2)

    @classmethod
    def at(cls, *arguments: Any) -> Any:
        order, z = arguments
        if not z.real > 0:
            return z * arb.nan()
        # Arb's series cancels until its asymptotics hold, and it turns to a slow integral if half is lost.
        spare = 7 * float(abs(z)) if abs(z) < 0.6 * ctx.prec + 20 else 0
        with balls.precision(ctx.prec + int(spare) + 32):
            value = z.bessel_k(order.mid(), scaled=True)
        return value * (1 + arb(0, 2 * order.rad()) * ((2 * abs(order) + 3) / z.real).log1p())  # ∂ log K/∂ν

    @classmethod
    def slope(cls, value: Any, evaluate: Any, constant: Any, *arguments: Any) -> Any:
        order, z = arguments
        return value * (order / z + 1) + -evaluate(order + 1, z)

    def plain(self) -> sp.Expr:
        return sp.exp(self.args[1]) * sp.besselk(*self.args)
