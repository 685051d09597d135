"""Exact arithmetic on one cell of a domain: rational functions in a tower of generators.

A generator is a symbol, a root with its polynomial relation, or a transcendental value that is treated as
independent of the others. So a zero found here is a true zero, and a sign a true sign. What cannot be
settled on the whole cell raises `Undecided`, and the caller splits the cell.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod
from typing import Any

import sympy as sp

from spiketheory.arithmetic.rationals import as_flint
from spiketheory.proof.algebra.generators import (
    GENERATORS,
    MOST_TERMS,
    ONE,
    RING,
    Generator,
    Polynomial,
    Undecided,
    Undefined,
)
from spiketheory.proof.algebra.signs import Signs, sign_of


@dataclass(frozen=True, eq=False)
class Element:
    """A quotient of polynomials, reduced by the tower's relations. `den` does not vanish on the cell."""

    tower: "Tower"
    num: Polynomial
    den: Polynomial

    def __add__(self, other: "Element") -> "Element":
        shared = self.den.gcd(other.den)
        left, right = self.den / shared, other.den / shared
        return self.tower.element(self.num * right + other.num * left, self.den * right)

    def __neg__(self) -> "Element":
        return Element(self.tower, -self.num, self.den)

    def __sub__(self, other: "Element") -> "Element":
        return self + -other

    def __mul__(self, other: "Element") -> "Element":
        return self.tower.element(self.num * other.num, self.den * other.den)

    def __pow__(self, exponent: int) -> "Element":
        if exponent < 0:
            if self.tower.vanishes(self.num):
                raise Undefined
            return self.tower.element(self.den, self.num) ** -exponent
        if exponent < 2:
            return self if exponent else self.tower.element(ONE)
        half = self ** (exponent // 2)
        return half * half * self ** (exponent % 2)

    def sign(self) -> int:
        """The sign, which is the same at every point of the cell."""
        top = self.tower.sign(self.num)
        return top and top * self.tower.sign(self.den)

    def is_zero(self) -> bool:
        """Whether it is zero on the whole cell. False only means that this is not proved."""
        return self.tower.is_zero(self.num)

    def is_real(self) -> bool:
        """Whether all its generators are real."""
        return self.tower.is_real(self.num) and self.tower.is_real(self.den)

    def expr(self) -> sp.Expr:
        """The element as a SymPy expression."""
        return self.tower.expr(self.num) / self.tower.expr(self.den)


class Tower(Signs):
    """Makes the elements, and adjoins the generators that they need."""

    def adjoin(self, expr: sp.Expr, *, real: bool, sign: int | None = None, relation: Any = None) -> Element:
        """A new generator. `relation` maps it to a monic polynomial that vanishes."""
        index = GENERATORS - 1 - len(self.generators)  # later generators lead in the monomial order
        if index < 0:
            raise Undecided
        variable = RING.gen(index)
        self.generators[index] = Generator(expr, real, sign, relation and relation(variable))
        return Element(self, variable, ONE)

    def element(self, num: Polynomial, den: Polynomial = ONE) -> Element:
        """The quotient in lowest terms."""
        num, den = self.reduced(num), self.reduced(den)
        if len(num) + len(den) > MOST_TERMS or den.is_zero():  # the latter only on a cell that is empty
            raise Undecided
        shared = num.gcd(den)
        shared *= (den / shared).leading_coefficient()
        return Element(self, num / shared, den / shared)

    def rational(self, value: sp.Rational) -> Element:
        """A rational number."""
        return Element(self, RING.constant(as_flint(value)), ONE)

    def rationalised(self, value: Element) -> Element:
        """The same value with no square root in its denominator, as far as conjugates can remove them."""
        while (split := self._split_root(value.den)) and self._never_vanishes(split[2]):
            value = self.element(value.num * (split[0] - split[1]), split[2])
        return value

    def _never_vanishes(self, polynomial: Polynomial) -> bool:
        try:
            return not self.vanishes(polynomial)
        except Undecided:
            return False

    def assume(self, value: Element, sign: int | None) -> None:
        """Take a sign as given on the cell. None says only that the value is not zero."""
        content, factors = value.num.factor()
        self._nonzero |= {str(factor) for factor, _ in factors} if sign != 0 else set()
        self._zeros += [value.num] if sign == 0 and not value.num.is_zero() else []
        unknown = [(factor, power) for factor, power in factors if self.try_sign(factor) is None]
        if sign is not None and len(unknown) == 1 and unknown[0][1] % 2:
            rest = prod(self.sign(f) ** int(n) for f, n in factors if f != unknown[0][0])
            self._facts.append((unknown[0][0], sign * rest * sign_of(content) * self.sign(value.den)))
            self._signs[str(unknown[0][0])] = self._facts[-1][1]
        self._open.clear()

    def factors(self, value: Element) -> Iterator[tuple[Polynomial, int]]:
        """Irreducible polynomials and constants, with powers, whose product is the value."""
        for polynomial, direction in ((value.num, 1), (value.den, -1)):
            content, factors = polynomial.factor()
            yield RING.constant(content), direction
            yield from ((factor, direction * int(power)) for factor, power in factors)
