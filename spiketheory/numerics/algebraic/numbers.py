"""Algebraic numbers: roots of integer polynomials, told apart by Arb."""

from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import count, islice, pairwise
from typing import Any, ClassVar

import sympy as sp
from flint import acb, arb, ctx, fmpq_poly, fmpz_poly

from spiketheory.arithmetic.balls import Ball, precision
from spiketheory.arithmetic.special_function import Special
from spiketheory.errors import InputError

MOST_WORK = 2 * 10**7
"""A limit on the degree times the bits of a resultant, which is some ten seconds of work."""


@dataclass(frozen=True)
class Algebraic:
    """A root of an irreducible polynomial. `index` counts from 0, with the real roots first and ascending."""

    coefficients: tuple[int, ...]
    index: int

    @property
    def is_real(self) -> bool:
        """Whether it is real, which root isolation decides."""
        return bool(_roots(self.coefficients, 0)[self.index].imag.is_zero())

    def ball(self) -> Ball:
        """A complex ball around it, at the working precision."""
        return _roots(self.coefficients, 1 << (ctx.prec - 1).bit_length())[self.index]

    @property
    def expr(self) -> sp.Expr:
        """The number in square roots if its degree is at most two, or that of its square is."""
        return _expression(self)


def roots_of(polynomial: Any) -> list[Algebraic]:
    """The distinct roots of a FLINT polynomial with rational coefficients."""
    factors = (tuple(map(int, factor.coeffs())) for factor, _ in fmpq_poly(polynomial).numer().factor()[1])
    return [Algebraic(factor, index) for factor in factors for index in range(len(factor) - 1)]


def by_powers_of(variable: int, polynomial: Any) -> list[Any]:
    """The coefficients of a FLINT polynomial in two variables, as polynomials in the other one."""
    rows = [fmpq_poly() for _ in range(polynomial.degrees()[variable] + 1)]
    for powers, coefficient in polynomial.terms():
        rows[powers[variable]][powers[1 - variable]] = coefficient
    return rows


def resultant(variable: int, *pair: Any) -> Any:
    """Eliminates one of two variables. Interpolation avoids the swell of FLINT's own method."""
    first, second = (by_powers_of(variable, polynomial) for polynomial in pair)
    degree = sum((len(a) - 1) * max(row.degree() for row in b) for a, b in ((first, second), (second, first)))
    bits = max(max(abs(c.p), c.q).bit_length() for polynomial in pair for c in polynomial.coeffs())
    if degree * bits * (len(first) + len(second)) > MOST_WORK:
        raise InputError(
            "this is past the limit on exact algebra: use fewer atoms, or shorter numbers, such as the text "
            "'0.1' in place of the float 0.1"
        )
    result, basis = fmpq_poly(), fmpq_poly([1])
    nodes = (k // 2 * (-1) ** k for k in count(1))
    for node in islice((node for node in nodes if first[-1](node) and second[-1](node)), degree + 1):
        value = fmpq_poly([row(node) for row in first]).resultant(fmpq_poly([row(node) for row in second]))
        result += basis * ((value - result(node)) / basis(node))
        basis *= fmpq_poly([-node, 1])
    return result


def ascending(numbers: list[Algebraic]) -> list[Algebraic]:
    """The real ones among distinct numbers, in order."""
    real, bits = [number for number in numbers if number.is_real], 64
    while True:
        with precision(bits):
            real.sort(key=lambda number: number.ball().real.mid())
            if all(a.ball().real < b.ball().real for a, b in pairwise(real)):
                return real
        bits *= 2


def between(low: Algebraic, high: Algebraic) -> Ball:
    """An exact point between two real numbers, and off their middle, where symmetry may put something."""
    bits = 64
    while True:
        with precision(bits):
            a, b = low.ball().real, high.ball().real
            if a < (point := (a + (b - a) * (arb(2).sqrt() - 1)).mid()) < b:
                return acb(point)
        bits *= 2


class Root(Special):
    """An algebraic number as an expression. A real one prints, and rewrites, as SymPy's `CRootOf`."""

    number: ClassVar[Algebraic]

    @classmethod
    def enclose(cls, *arguments: Any) -> Any:
        return cls.number.ball().real if cls.number.is_real else cls.number.ball()

    def monic_coefficients(self) -> tuple[sp.Expr, ...]:
        *lower, leading = self.number.coefficients
        return tuple(sp.Rational(coefficient, leading) for coefficient in lower)

    @property
    def polynomial(self) -> sp.Expr:
        """Its minimal polynomial, in x."""
        return sp.Poly(self.number.coefficients[::-1], sp.Symbol("x")).as_expr()

    def _eval_is_finite(self) -> bool:
        return True

    def _eval_is_extended_real(self) -> bool:
        return self.number.is_real

    def _eval_rewrite(self, rule: Any, args: Any, **hints: Any) -> sp.Expr | None:
        return rule(self.polynomial, self.number.index) if rule is sp.CRootOf and self.is_real else None

    def _sympystr(self, printer: Any) -> str:
        if self.is_real:
            return f"CRootOf({printer._print(self.polynomial)}, {self.number.index})"
        return f"Root({printer._print(self.polynomial)}, near {self.evalf(8)})"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        near, polynomial = printer._print(self.evalf(8)), printer._print(self.polynomial)
        return rf"\operatorname{{root}}_{{\approx {near}}}\left({polynomial}\right)" + (
            f"^{{{exp}}}" if exp else ""
        )

    def __reduce_ex__(self, protocol: Any) -> Any:
        return _expression, (self.number,)


@cache
def _expression(number: Algebraic) -> sp.Expr:
    coefficients, index = number.coefficients, number.index
    if len(coefficients) == 2:
        return sp.Rational(-coefficients[0], coefficients[1])
    if len(coefficients) == 3:
        c, b, a = map(sp.Integer, coefficients)
        return -b / (2 * a) + (1 if index else -1) * sp.sqrt(b**2 - 4 * a * c) / (2 * a)
    if len(coefficients) == 5 and not any(coefficients[1::2]) and number.is_real:
        value = number.ball()
        squares = [root for root in roots_of(list(coefficients[::2])) if root.ball().overlaps(value * value)]
        if len(squares) == 1:
            return (1 if value.real > 0 else -1) * sp.sqrt(squares[0].expr)
    return type(f"Root{hash(number) % 2**64}", (Root,), {"number": number})()


@lru_cache(maxsize=2048)
def _roots(coefficients: tuple[int, ...], bits: int) -> list[Ball]:
    """Disjoint balls, in an order that is fixed once (at `bits` = 0) and kept at every precision."""
    with precision(max(bits, 64)):
        found = [root for root, _ in fmpz_poly(list(coefficients)).complex_roots()]
        if not bits:
            return sorted(found, key=lambda z: (not z.imag.is_zero(), z.real.mid(), z.imag.mid()))
        matches = [[root for root in found if root.overlaps(rough)] for rough in _roots(coefficients, 0)]
    if any(len(match) != 1 for match in matches):
        return _roots(coefficients, 2 * bits)
    return [match[0] for match in matches]
