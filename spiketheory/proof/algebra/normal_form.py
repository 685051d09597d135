"""SymPy expressions as elements of a tower, by rules that hold on the whole cell."""

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import reduce

import sympy as sp
from sympy.functions.elementary.hyperbolic import HyperbolicFunction
from sympy.functions.elementary.trigonometric import TrigonometricFunction

from spiketheory.arithmetic.partial_values import Provided
from spiketheory.arithmetic.special_function import Special
from spiketheory.proof.algebra.generators import ONE, RING, Polynomial, Undecided, Undefined
from spiketheory.proof.algebra.tower import Element, Tower

EXPONENTIAL_UNIT = 12
"""exp(m/12) is the generator for a monomial m, so that exp(m/2) and exp(m/3) are powers of it."""

LARGEST_POWER = 2000

_HOLDS = {"<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}
_INFINITE = (sp.oo, -sp.oo)
_EXPONENTIAL = (TrigonometricFunction, HyperbolicFunction)
_ENTIRE = (sp.erf, sp.erfc, sp.erfi, sp.Si, sp.airyai, sp.airybi, sp.airyaiprime, sp.airybiprime)


class NormalForm:
    """Converts expressions, with `values` in place of their symbols, into one tower."""

    def __init__(self, values: Mapping[sp.Symbol, sp.Expr]):
        self.tower = Tower()
        self.values = values
        self._known: dict[sp.Expr, Element] = {}
        self._applied: dict[object, list[tuple[tuple[Element, ...], Element]]] = {}

    def __call__(self, expr: sp.Expr) -> Element:
        if expr not in self._known:
            try:
                self._known[expr] = self._convert(expr)
            except OverflowError:  # SymPy cannot factor a number of more than about 300 digits
                raise Undecided from None
        return self._known[expr]

    def truth(self, condition: sp.Basic) -> bool:
        """Whether a condition holds. The answer is the same at every point of the cell."""
        if condition in (sp.true, sp.false):
            return bool(condition)
        if isinstance(condition, sp.Not):
            return not self.truth(condition.args[0])
        if isinstance(condition, sp.And | sp.Or):
            return self._junction(condition)
        if not condition.is_Relational:
            raise Undecided
        left, right = self.branch(condition.lhs), self.branch(condition.rhs)
        ordered = condition.rel_op in _HOLDS
        sides = [self._real(s) if ordered else self(s) for s in (left, right) if s not in _INFINITE]
        if len(sides) < 2:
            return bool(condition.func(*(s if s in _INFINITE else sp.S.Zero for s in (left, right))))
        difference = sides[0] - sides[1]
        if ordered:
            return difference.sign() in _HOLDS[condition.rel_op]
        return (difference.is_zero() or self._vanishes(difference)) == isinstance(condition, sp.Eq)

    def parts(self, value: Element) -> tuple[Element, Element] | None:
        """The real and the imaginary part, if i is the only generator that is not real."""
        if value.is_real():
            return value, self(sp.S.Zero)
        tower, i = self.tower, self(sp.I).num
        a, b, c, d = (part for p in (value.num, value.den) for part in (p % i, p // i))
        if not all(map(tower.is_real, (a, b, c, d))):
            return None
        if d.is_zero():
            return tower.element(a, c), tower.element(b, c)
        return tower.element(a * c + b * d, c * c + d * d), tower.element(b * c - a * d, c * c + d * d)

    def _real(self, expr: sp.Expr) -> Element:
        """A number that is compared in size, which has no meaning off the real line."""
        if (parts := self.parts(self(expr))) is None:
            raise Undecided
        if not parts[1].is_zero() and parts[1].sign():
            raise Undefined
        return parts[0]

    def _vanishes(self, value: Element) -> bool:
        parts = None if value.is_real() else self.parts(value)
        return not any(part.sign() for part in parts) if parts else self.tower.vanishes(value.num)

    def branch(self, expr: sp.Expr) -> sp.Expr:
        """The piece of a piecewise expression that applies on the cell."""
        if not isinstance(expr, sp.Piecewise):
            return expr
        for value, condition in expr.args:
            if self.truth(condition):
                return self.branch(value)
        raise Undefined

    def _junction(self, condition: sp.Basic) -> bool:
        """An And or an Or, which one decided part may settle whatever the others do."""
        decisive, doubts = isinstance(condition, sp.Or), list[Exception]()
        for part in sorted(condition.args, key=sp.count_ops):
            try:
                if self.truth(part) == decisive:
                    return decisive
            except (Undecided, Undefined) as question:
                doubts.append(question)
        if doubts:
            raise min(doubts, key=lambda doubt: isinstance(doubt, Undefined))
        return not decisive

    def _convert(self, expr: sp.Expr) -> Element:
        tower = self.tower
        if expr in self.values:
            return self(self.values[expr])
        if expr.is_Rational or expr.is_Float:
            return tower.rational(sp.Rational(expr))
        if expr in (sp.zoo, sp.nan):
            raise Undefined
        if expr == sp.I:
            return tower.adjoin(expr, real=False, relation=lambda i: i * i + 1)
        if expr == sp.E:
            return self._exp(self(sp.S.One))
        if expr.is_Symbol or expr.is_NumberSymbol:
            return tower.adjoin(expr, real=bool(expr.is_real), sign=1 if expr.is_positive else None)
        if expr.is_Add or expr.is_Mul:
            return reduce(operator.add if expr.is_Add else operator.mul, map(self, expr.args))
        if expr.is_Pow:
            return self._power(expr.base, expr.exp)
        if isinstance(expr, sp.Piecewise):
            return self(self.branch(expr))
        if isinstance(expr, sp.Max | sp.Min):
            larger = 1 if isinstance(expr, sp.Max) else -1
            return reduce(lambda x, y: y if (y - x).sign() == larger else x, map(self._real, expr.args))
        if isinstance(expr, Provided):
            return [self(argument) for argument in expr.args][0]  # noqa: RUF015
        if isinstance(expr, sp.KroneckerDelta):
            return self(sp.S.One if self.truth(sp.Eq(*expr.args, evaluate=False)) else sp.S.Zero)
        if isinstance(expr, sp.Function):
            return self._function(expr)
        raise Undecided

    def _function(self, expr: sp.Function) -> Element:
        if isinstance(expr, sp.cos) and isinstance(3 * expr.args[0], sp.acos):
            cosine = (3 * expr.args[0]).args[0]
            if self(cosine).is_real() and self(1 - cosine**2).sign() >= 0:
                return self._algebraic(expr, (-cosine / 4, sp.Rational(-3, 4), sp.S.Zero), sign=1)
        if isinstance(expr, Special) and expr.monic_coefficients():
            return self._algebraic(expr, expr.monic_coefficients(), sign=None)
        if isinstance(expr, _EXPONENTIAL):
            return self(expr.rewrite(sp.exp, deep=False))
        arguments = [self(argument) for argument in expr.args]
        real = all(argument.is_real() for argument in arguments)
        if isinstance(expr, sp.exp):
            return self._exp(*arguments)
        if isinstance(expr, sp.log):
            return self._log(*arguments)
        if real and isinstance(expr, sp.Abs | sp.sign):
            sign = self(sp.Integer(arguments[0].sign()))
            return sign * arguments[0] if isinstance(expr, sp.Abs) else sign
        if real and isinstance(expr, sp.re | sp.conjugate | sp.im):
            return self(sp.S.Zero) if isinstance(expr, sp.im) else arguments[0]
        if isinstance(expr, sp.erf):
            return self(1 - sp.erfc(*expr.args))
        if isinstance(expr, sp.re | sp.im | sp.Abs):
            return self._opaque(expr.func, *arguments, real=True)
        if isinstance(expr, _ENTIRE) or (
            real and isinstance(expr, sp.atan | sp.asinh | sp.floor | sp.ceiling)
        ):
            positive = real and isinstance(expr, sp.erfc)
            return self._opaque(expr.func, *arguments, real=real, sign=1 if positive else None)
        if isinstance(expr, sp.gamma) and real and arguments[0].sign() > 0:
            return self._opaque(sp.gamma, *arguments, real=True, sign=1)
        if isinstance(expr, sp.acos | sp.asin) or (isinstance(expr, sp.besseli) and expr.args[0].is_integer):
            return self._opaque(expr.func, *arguments, real=False)
        if not expr.free_symbols and expr.is_finite:
            return self._opaque(expr.func, *arguments, real=bool(expr.is_real))
        raise Undecided  # it may have a pole on the cell

    def _opaque(
        self,
        function: Callable[..., sp.Expr],
        *arguments: Element,
        real: bool,
        sign: int | None = None,
        relation: Callable[[Polynomial], Polynomial] | None = None,
    ) -> Element:
        """The generator for a function's value. Equal arguments share one."""
        applied = self._applied.setdefault(function, [])
        for earlier, generator in applied:
            if all((x - y).is_zero() for x, y in zip(earlier, arguments, strict=True)):
                return generator
        expr = function(*(argument.expr() for argument in arguments))
        if expr.is_Rational:
            return self(expr)
        applied.append((arguments, self.tower.adjoin(expr, real=real, sign=sign, relation=relation)))
        return applied[-1][1]

    def _power(self, base: sp.Expr, exponent: sp.Expr) -> Element:
        value, power = self(base), self(exponent).expr()
        if not power.is_Rational:
            if self.tower.vanishes(value.num):
                if (sign := self(exponent).sign()) < 0:
                    raise Undefined
                return value if sign else self(sp.S.One)
            return self._exp(self(exponent) * self._log(value))
        if abs(power.p) > LARGEST_POWER:
            raise Undecided
        degree = int(power.q)
        while degree % 2 == 0:
            value, degree = self._root(value, 2), degree // 2
        return (self._root(value, degree) if degree > 1 else value) ** int(power.p)

    def _root(self, value: Element, degree: int) -> Element:
        """The principal root, with every perfect power taken out."""
        tower = self.tower
        if not value.is_real():
            if tower.sign(value.den) < 0:
                value = Element(tower, -value.num, -value.den)
            scale = abs(value.num.leading_coefficient())
            outside = self._root(tower.element(RING.constant(scale), value.den), degree)
            return outside * self._radical(value.num / scale, degree, positive=False)
        if value.sign() == 0:
            return self(sp.S.Zero)
        if value.sign() < 0:
            if degree > 2:
                raise Undecided
            return self(sp.I) * self._root(-value, 2)
        result = self(sp.S.One)
        for factor, power in self._positive_factors(value):
            result *= tower.element(factor) ** (power // degree)
            if power % degree:
                result *= self._radical(factor, degree, positive=True) ** (power % degree)
        return result

    def _radical(self, radicand: Polynomial, degree: int, *, positive: bool) -> Element:
        return self._opaque(
            sp.root,
            self.tower.element(radicand),
            self(sp.Integer(degree)),
            real=positive,
            sign=1 if positive else None,
            relation=lambda root: root**degree - radicand,
        )

    def _positive_factors(self, value: Element) -> list[tuple[Polynomial, int]]:
        """Positive integers and irreducible polynomials, with powers, whose product is the absolute value."""
        found = []
        for factor, power in self.tower.factors(self.tower.rationalised(value)):
            if factor.is_constant():
                size = abs(factor.leading_coefficient())
                for whole, direction in ((size.p, power), (size.q, -power)):
                    found += [(RING.constant(p), int(n) * direction) for p, n in whole.factor_smooth(15)]
            else:
                found.append((factor * self.tower.sign(factor), power))
        return found

    def _log(self, value: Element) -> Element:
        """The principal logarithm, as a sum over the factors of a real value."""
        if self.tower.vanishes(value.num):
            raise Undefined
        if not value.is_real():
            return self._opaque(sp.log, value, real=False)
        total = self(sp.S.Zero if value.sign() > 0 else sp.I * sp.pi)
        for factor, power in self._positive_factors(value):
            inner = self.tower.expr(factor)
            if isinstance(inner, sp.exp):
                logarithm = self(inner.args[0])
            elif inner.is_Pow and inner.exp.is_Rational and not inner.exp.is_Integer:
                logarithm = self(inner.exp) * self._log(self(inner.base))
            else:
                sign = self.tower.try_sign(factor - 1) or None
                logarithm = self._opaque(sp.log, self.tower.element(factor), real=True, sign=sign)
            total += self(sp.Integer(power)) * logarithm
        return total

    def _exp(self, value: Element) -> Element:
        """The exponential, as a product over the terms of its argument."""
        result = self(sp.S.One)
        for powers, coefficient in value.num.terms():
            whole_term = self.tower.element(RING.from_dict({powers: coefficient}), value.den).expr()
            if known := self._known_exp(*whole_term.as_coeff_Mul()):
                result *= known
                continue
            units = coefficient * EXPONENTIAL_UNIT
            whole = units.q == 1 and abs(units) <= LARGEST_POWER
            count = int(units.p) if whole else 1 if units > 0 else -1
            term = self.tower.element(RING.from_dict({powers: coefficient / count}), value.den)
            real = term.is_real()
            generator = self._opaque(sp.exp, term, real=real, sign=1 if real else None)
            self.tower.assume(generator, None)
            result *= generator**count
        return result

    def _known_exp(self, multiple: sp.Rational, term: sp.Expr) -> Element | None:
        """exp(multiple * term), if it is algebraic in what the term is made of."""
        return self._power(term.args[0], multiple) if isinstance(term, sp.log) else None

    def _algebraic(self, expr: sp.Expr, coefficients: Sequence[sp.Expr], sign: int | None) -> Element:
        """A root of the monic polynomial with these coefficients. Its generator has no denominators."""
        lower = [self(coefficient) for coefficient in coefficients]
        scale = reduce(lambda x, y: x * y / x.gcd(y), (coefficient.den for coefficient in lower))
        degree = len(lower)
        applied = self._applied.setdefault((expr.func, "root"), [])
        key = (*lower, *map(self, expr.args if isinstance(expr, Special) else ()))  # which root it is
        for earlier, root in applied:
            if all((x - y).is_zero() for x, y in zip(earlier, key, strict=True)):
                return root
        scaled = self.tower.adjoin(
            expr.xreplace(self.values) * self.tower.expr(scale),
            real=sign is not None or bool(expr.is_number and expr.is_real),
            sign=sign and sign * self.tower.sign(scale),
            relation=lambda y: (
                y**degree + sum(c.num * (scale ** (degree - n) / c.den) * y**n for n, c in enumerate(lower))
            ),
        )
        applied.append((key, scaled * Element(self.tower, ONE, scale)))
        return applied[-1][1]
