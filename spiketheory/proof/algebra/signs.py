"""Zeros and signs of polynomials in generators, each decided for a whole cell or not at all."""

from collections.abc import Callable
from contextlib import suppress
from math import prod
from typing import Any

import sympy as sp
from flint import arb

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.rationals import from_flint
from spiketheory.errors import PrecisionError
from spiketheory.proof.algebra.generators import RING, Generators, Polynomial, Undecided, indices


class Signs(Generators):
    """The generators, and the signs known of polynomials in them."""

    def __init__(self) -> None:
        super().__init__()
        self._signs: dict[str, int] = {}
        self._nonzero: set[str] = set()
        self._zeros: list[Polynomial] = []
        self._facts: list[tuple[Polynomial, int]] = []
        self._open: dict[str, tuple[sp.Expr, ...]] = {}
        self.last_resort: Callable[[Polynomial], int] | None = None
        """Finds a sign that algebra does not, or raises `Undecided`."""

    def is_zero(self, polynomial: Polynomial) -> bool:
        """Whether it is proved zero on the whole cell: identically, or because roots are dependent."""
        if polynomial.is_zero():
            return True
        if any((polynomial % zero).is_zero() for zero in self._zeros):
            return True
        if all(g.relation is None for g in self.used(polynomial)) or self._is_nonzero_somewhere(polynomial):
            return False
        split = self._split_root(polynomial)
        if split is None or not self.is_zero(split[2]):
            return False
        plain, rooted = self.try_sign(split[0]), self.try_sign(split[1])
        return plain is not None and rooted is not None and plain == -rooted

    def _is_nonzero_somewhere(self, polynomial: Polynomial) -> bool:
        """By balls at one point, if that lies in the cell. It spares the squaring of most values."""
        with balls.precision(256), suppress(PrecisionError):
            inside = not self._zeros and all(self._sampled(f).real * sign > 0 for f, sign in self._facts)
            return inside and bool(abs(self._sampled(polynomial)) > 0)
        return False

    def _sampled(self, polynomial: Polynomial) -> Any:
        symbols = (g.expr for g in self.generators.values() if g.expr.is_Symbol)
        point = {symbol: sp.Rational(17 + 5 * n, 23 + 2 * n) for n, symbol in enumerate(symbols)}
        if not all(g.expr.free_symbols <= point.keys() for g in self.used(polynomial)):
            raise PrecisionError
        values = {i: balls.enclosure(self.generators[i].expr, point) for i in indices(polynomial)}
        terms = polynomial.terms()
        return sum(prod((v ** int(n[i]) for i, v in values.items() if n[i]), start=arb(c)) for n, c in terms)

    def vanishes(self, polynomial: Polynomial) -> bool:
        """True if it is zero everywhere on the cell, and False if nowhere."""
        if self.is_real(polynomial):
            return self.sign(polynomial) == 0
        for factor, _ in polynomial.factor()[1]:
            if str(factor) in self._nonzero:
                continue
            if self.is_real(factor):
                if self.sign(factor) == 0:
                    return True
            elif (norm := self._norm(factor)) is None or self.vanishes(norm):
                raise Undecided(self.expr(factor))
        return False

    def sign(self, polynomial: Polynomial) -> int:
        """The sign of a polynomial, which is the same at every point of the cell."""
        if polynomial.is_zero():
            return 0
        if (evident := self._evident_sign(polynomial)) is not None:
            return evident
        content, factors = polynomial.factor()
        return sign_of(content) * prod(self._irreducible_sign(f) ** int(n) for f, n in factors)

    def try_sign(self, polynomial: Polynomial) -> int | None:
        """The sign, or None where `sign` would ask for a split."""
        try:
            return self.sign(polynomial)
        except Undecided:
            return None

    def _evident_sign(self, polynomial: Polynomial) -> int | None:
        """The sign that all terms share. An even power of a real number may also vanish."""
        signs, strict = set(), False
        used = [(index, self.generators[index]) for index in indices(polynomial)]
        for powers, coefficient in polynomial.terms():
            sign, sure = sign_of(coefficient), True
            for index, generator in used:
                if generator.sign is not None:
                    sign *= generator.sign ** int(powers[index])
                elif powers[index] % 2 or not generator.real:
                    return None
                elif powers[index]:
                    sure = False
            signs.add(sign)
            strict |= sure
            if len(signs) > 1:
                return None
        return signs.pop() if strict else None

    def _irreducible_sign(self, factor: Polynomial) -> int:
        key = str(factor)
        if key not in self._signs and key not in self._open:
            if not self.is_real(factor):
                raise Undecided
            self._open[key] = ()  # a rule that comes back to this question gets no answer
            pivots: list[sp.Expr] = []
            rules = (self._plain_sign, self._sign_by_squaring, self._sign_by_cubing, self.last_resort)
            for rule in filter(None, rules):
                try:
                    self._signs[key] = rule(factor)
                    break
                except Undecided as inner:
                    pivots += inner.pivots
            else:
                self._open[key] = (self.expr(factor), *pivots)
        if key not in self._signs:
            raise Undecided(*self._open[key])
        return self._signs[key]

    def _plain_sign(self, factor: Polynomial) -> int:
        for rule in (self._evident_sign, self._numeric_sign, self._rootless_sign, self._definite_sign):
            if sign := rule(factor):
                return sign
        raise Undecided

    def _definite_sign(self, polynomial: Polynomial) -> int | None:
        """The sign of a short quadratic in one generator, if its discriminant is negative."""
        for index in indices(polynomial) if len(polynomial) <= 12 else ():
            if polynomial.degrees()[index] == 2:
                slope, variable = polynomial.derivative(index), RING.gen(index)
                curvature = slope.derivative(index)
                discriminant = (slope * slope - 2 * curvature * polynomial) % variable
                if self.try_sign(self.reduced(discriminant)) == -1:
                    return self.try_sign(curvature)
        return None

    def _numeric_sign(self, polynomial: Polynomial) -> int | None:
        """The sign that all coefficients share, when constants such as π count as coefficients."""
        variable = [i for i in indices(polynomial) if self.generators[i].expr.free_symbols]
        if len(variable) == len(indices(polynomial)) or any(self.generators[i].sign != 1 for i in variable):
            return None
        coefficients: dict[tuple[int, ...], dict[tuple[int, ...], Any]] = {}
        for powers, coefficient in polynomial.terms():
            rest = tuple(0 if index in variable else power for index, power in enumerate(powers))
            coefficients.setdefault(tuple(powers[i] for i in variable), {})[rest] = coefficient
        signs = {ball_sign(self.expr(RING.from_dict(terms))) for terms in coefficients.values()}
        return signs.pop() if len(signs) == 1 else None

    def _rootless_sign(self, polynomial: Polynomial) -> int | None:
        """The leading sign of a polynomial in one generator, if it has no root where that generator lies."""
        index, *others = indices(polynomial)
        if others:
            return None
        terms = {(int(powers[index]),): from_flint(c) for powers, c in polynomial.terms()}
        lower = 0 if self.generators[index].sign == 1 else None
        roots = sp.Poly.from_dict(terms, sp.Dummy()).count_roots(lower)
        return None if roots else sign_of(polynomial.leading_coefficient())

    def _sign_by_squaring(self, polynomial: Polynomial) -> int:
        """The sign of A + B√r, from those of A, B and A² − B²r."""
        split = self._split_root(polynomial)
        if split is None:
            raise Undecided
        plain, rooted, norm = split
        with_root = self.sign(rooted)
        if self.try_sign(plain) in (0, with_root) or (excess := self.sign(norm)) < 0:
            return with_root or self.sign(plain)
        without = self.sign(plain)
        return without if without == with_root else without * excess

    def _sign_by_cubing(self, polynomial: Polynomial) -> int:
        """The sign of A + B, which is that of Aⁿ + Bⁿ for odd n, if the power rids B of the newest root."""
        index = indices(polynomial)[0]
        relation, plain = self.generators[index].relation, polynomial % RING.gen(index)
        if (
            relation is not None
            and (degree := int(relation.degrees()[index])) in (3, 5)
            and len(polynomial) < 30
        ):
            raised = self.reduced(plain**degree + (polynomial - plain) ** degree)
            if index not in indices(raised):
                return self.sign(raised)
        raise Undecided


def ball_sign(number: sp.Expr) -> int | None:
    """The sign of a real constant, if ball arithmetic separates it from zero."""
    for bits in (64, 512, 4096):
        try:
            with balls.precision(bits):
                ball = balls.constant(number)
        except PrecisionError:
            return None
        if ball.imag.contains(0) and (ball.real > 0 or ball.real < 0):
            return 1 if ball.real > 0 else -1
    return None


def sign_of(rational: Any) -> int:
    """Of a rational that is not zero."""
    return 1 if rational > 0 else -1
