"""The normal form of complex roots and logarithms, and of inverse, Gamma and other special functions."""

from collections.abc import Mapping
from contextlib import suppress

import sympy as sp

from spiketheory.proof.algebra.generators import Undecided, Undefined
from spiketheory.proof.algebra.normal_form import NormalForm
from spiketheory.proof.algebra.tower import Element

LARGEST_ARGUMENT = 1000
"""A special function is worked out exactly at rational numbers up to this size."""

_LOGARITHMIC = {
    sp.asinh: lambda x: sp.log(x + sp.sqrt(x**2 + 1)),
    sp.acosh: lambda x: sp.log(x + sp.sqrt(x + 1) * sp.sqrt(x - 1)),
    sp.atanh: lambda x: (sp.log(1 + x) - sp.log(1 - x)) / 2,
}


class FunctionForm(NormalForm):
    """Knows more functions. If `bold`, it also takes steps whose time has no bound."""

    def __init__(self, values: Mapping[sp.Symbol, sp.Expr], *, bold: bool = False):
        super().__init__(values)
        self.bold = bold
        self.facts: tuple[tuple[sp.Expr, int | None], ...] = ()
        """The signs that its cell assumes."""

    def _function(self, expr: sp.Function) -> Element:
        if isinstance(expr, sp.factorial):
            return self._gamma(self(expr.args[0] + 1))
        if isinstance(expr, sp.gamma):
            return self._gamma(self(expr.args[0]))
        if isinstance(expr, sp.binomial):
            return self._binomial(*map(self, expr.args))
        if isinstance(expr, sp.re | sp.im | sp.conjugate | sp.Abs | sp.arg):
            value = self(expr.args[0])
            if (parts := self.parts(value)) and (isinstance(expr, sp.arg) or not value.is_real()):
                return self._of_parts(expr.func, *parts)
        if expr.func in (sp.atan, sp.atan2, sp.asin, sp.acos, *_LOGARITHMIC):
            arguments = [self(argument) for argument in expr.args]
            if all(a.is_real() for a in arguments) and (inverse := self._inverse(expr, *arguments)):
                return inverse
        if isinstance(expr, sp.erfc) and (x := self(expr.args[0])).num.leading_coefficient() < 0:
            return self(sp.Integer(2)) - self._opaque(sp.erfc, -x, real=x.is_real(), sign=x.is_real() or None)
        if isinstance(expr, sp.hermite | sp.chebyshevt) and (degree := self(expr.args[0]).expr()) in range(
            60
        ):
            return self(expr.func(degree, expr.args[1]))
        if isinstance(expr, sp.erfcinv) and (x := self(expr.args[0])).is_real():
            if self(expr.args[0] * (2 - expr.args[0])).sign() <= 0:
                raise Undefined
            return self._opaque(sp.erfcinv, x, real=True)
        if isinstance(expr, sp.LambertW) and (x := self(expr.args[0])).is_real() and x.sign() >= 0:
            return self._opaque(sp.LambertW, x, real=True, sign=1)
        if isinstance(
            expr, sp.zeta | sp.polylog | sp.besseli | sp.besselj | sp.besselk | sp.bessely | sp.polygamma
        ):
            return self._special(expr)
        return super()._function(expr)

    def _of_parts(self, function: type, x: Element, y: Element) -> Element:
        if function is sp.Abs:
            return self._root(x * x + y * y, 2)
        if function is sp.arg:
            return self._angle(y, x)
        return x if function is sp.re else y if function is sp.im else x - self(sp.I) * y

    def _inverse(self, expr: sp.Function, x: Element, *others: Element) -> Element | None:
        """An inverse function of real numbers, as a logarithm or an arctangent."""
        one = self(sp.S.One)
        if expr.func in _LOGARITHMIC:
            return self(_LOGARITHMIC[expr.func](x.expr()))
        if isinstance(expr, sp.atan | sp.atan2):
            return self._angle(x, *(others or [one]))
        if (one - x * x).sign() < 0:
            return None
        angle = self._angle(x, self._root(one - x * x, 2))
        return angle if isinstance(expr, sp.asin) else self(sp.pi / 2) - angle

    def _angle(self, y: Element, x: Element) -> Element:
        """The argument of x + iy, in (−π, π]."""
        across, up = x.sign(), y.sign()
        if not across and not up:
            raise Undefined
        if not across or not up:
            return self(up * sp.pi / 2 if up else sp.pi * int(across < 0))
        slope = self(sp.Integer(across * up)) * y * x**-1
        known = sp.atan(slope.expr())
        acute = self._opaque(sp.atan, slope, real=True, sign=1) if known.has(sp.atan) else self(known)
        return self(sp.Integer(up)) * (acute if across > 0 else self(sp.pi) - acute)

    def _gamma(self, x: Element) -> Element:
        if is_small(x.expr()) and not (known := sp.gamma(x.expr())).has(sp.gamma):
            return self(known)
        if not x.is_real() or (x.sign() <= 0 and not is_small(x.expr())):
            raise Undecided
        for (earlier,), value in self._applied.get(sp.gamma, []):
            if (steps := (x - earlier).expr()).is_Integer and is_small(steps):
                return value * self(sp.rf(earlier.expr(), steps))
        return self._opaque(sp.gamma, x, real=True, sign=1 if x.sign() > 0 else None)

    def _binomial(self, n: Element, k: Element) -> Element:
        if (count := k.expr()).is_Integer and is_small(count):
            return self(sp.ff(n.expr(), count) / sp.factorial(count) if count >= 0 else sp.S.Zero)
        one = self(sp.S.One)
        try:
            return self._gamma(n + one) * (self._gamma(k + one) * self._gamma(n - k + one)) ** -1
        except Undefined:  # a pole of the denominator is a zero
            raise Undecided from None

    def _special(self, expr: sp.Function) -> Element:
        arguments = [self(argument) for argument in expr.args]
        order = arguments[0].expr()
        if all(is_small(argument.expr()) for argument in arguments):
            known = sp.expand_func(expr.func(*(argument.expr() for argument in arguments)))
            if known.is_infinite:
                raise Undefined
            if not known.has(expr.func, sp.exp_polar):
                return self(known)
        entire = isinstance(expr, sp.besseli | sp.besselj) and order.is_Integer
        if entire or (
            (isinstance(expr, sp.polylog) or (expr.func is sp.zeta and not expr.args[1:]))
            and (order - 1).is_positive
        ):
            return self._opaque(expr.func, *arguments, real=entire and arguments[1].is_real())
        return super()._function(expr)

    def _root(self, value: Element, degree: int) -> Element:
        if value.is_real():
            if degree > 2 and value.sign() < 0:
                return self._turn(sp.Rational(1, degree)) * super()._root(-value, degree)
            return super()._root(value, degree)
        if (parts := self._workable_parts(value)) is None:
            return super()._root(value, degree)
        x, y = parts
        if y.sign() == 0:
            return self._root(x, degree)
        if degree > 2:
            return super()._root(x + self(sp.I) * y, degree)
        half = self(sp.S.Half)
        real = self._root(half * (self._root(x * x + y * y, 2) + x), 2)
        return real + self(sp.I) * half * y * real**-1

    def _log(self, value: Element) -> Element:
        if value.is_real() or (parts := self._workable_parts(value)) is None:
            return super()._log(value)
        x, y = parts
        return self(sp.S.Half) * super()._log(x * x + y * y) + self(sp.I) * self._angle(y, x)

    def _workable_parts(self, value: Element) -> tuple[Element, Element] | None:
        """Roots and logarithms in real terms decide branches, but can swell far beyond the opaque ones."""
        return self.parts(value) if self.bold or value.expr().is_number else None

    def _known_exp(self, multiple: sp.Rational, term: sp.Expr) -> Element | None:
        if term == sp.I * sp.pi and multiple.q <= 120:
            return self._turn(multiple)
        if isinstance(angle := term / sp.I, sp.atan):
            return self._power((1 + sp.I * angle.args[0]) / sp.sqrt(1 + angle.args[0] ** 2), multiple)
        if self.bold and angle.free_symbols and angle.is_real and multiple.q <= 12:
            with suppress(Undecided):
                return self._on_half_circle(self(angle / multiple.q)) ** int(multiple.p)
        return super()._known_exp(multiple, term)

    def _on_half_circle(self, angle: Element) -> Element:
        """exp(i angle) by the tangent of half the angle, which is real and has a sign, if 0 < |angle| < π."""
        one, side = self(sp.S.One), self(sp.Integer(angle.sign()))
        if not angle.sign() or (self(sp.pi) - side * angle).sign() <= 0:
            raise Undecided
        tangent = self._opaque(sp.tan, self(sp.S.Half) * side * angle, real=True, sign=1)
        with suppress(Undecided):
            self.tower.assume(one - tangent, (self(sp.pi / 2) - side * angle).sign())
        return (one + self(sp.I) * side * tangent) ** 2 * (one + tangent * tangent) ** -1

    def _turn(self, fraction: sp.Rational) -> Element:
        """exp(iπ fraction), in square roots or as a power of a root of unity."""
        known = sp.cos(sp.pi * fraction) + sp.I * sp.sin(sp.pi * fraction)
        if not known.has(sp.cos, sp.sin):
            return self(known)
        terms = sp.cyclotomic_poly(2 * fraction.q, polys=True).terms()
        root = self._opaque(
            sp.exp,
            self(sp.I * sp.pi / fraction.q),
            real=False,
            relation=lambda y: sum(int(c) * y**n for (n,), c in terms),
        )
        return root ** int(fraction.p % (2 * fraction.q))


def is_small(value: sp.Expr) -> bool:
    """Whether it is a rational number at which to work out a function."""
    return bool(value.is_Rational and abs(value) <= LARGEST_ARGUMENT)
