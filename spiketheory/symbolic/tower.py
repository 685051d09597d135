"""Exact arithmetic on one cell of a domain: rational functions in a tower of generators.

A generator is a symbol, a root with its polynomial relation, or a transcendental value that is treated as
independent of the others. So a zero found here is a true zero, and a sign a true sign. What cannot be
settled on the whole cell raises `Undecided`, and the caller splits the cell.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from math import prod
from typing import Any

import sympy as sp
from flint import arb, fmpq, fmpq_mpoly_ctx

from spiketheory.errors import PrecisionError
from spiketheory.symbolic import balls

Polynomial = Any
"""A `fmpq_mpoly` in the generators."""

GENERATORS = 48
RING = fmpq_mpoly_ctx.get(("g", GENERATORS), "lex")
ONE = RING.constant(1)
MOST_TERMS = 50_000


class Undecided(Exception):
    """A sign is not known on the whole cell. `pivots` are expressions whose signs would help."""

    def __init__(self, *pivots: sp.Expr):
        self.pivots = pivots


class Undefined(Exception):
    """The expression divides by zero, or takes the logarithm of zero, on the whole cell."""


@dataclass(frozen=True)
class Generator:
    """A number that the tower adjoins. A root satisfies `relation == 0`, which is monic in it."""

    expr: sp.Expr
    real: bool
    sign: int | None = None
    relation: Polynomial | None = None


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


class Tower:
    """The generators adjoined so far, and the signs known of polynomials in them."""

    def __init__(self) -> None:
        self.generators: dict[int, Generator] = {}
        self._signs: dict[str, int] = {}
        self._nonzero: set[str] = set()
        self._zeros: list[Polynomial] = []
        self._facts: list[tuple[Polynomial, int]] = []
        self._open: dict[str, tuple[sp.Expr, ...]] = {}
        self.last_resort: Callable[[Polynomial], int] | None = None
        """Finds a sign that algebra does not, or raises `Undecided`."""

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
        return Element(self, RING.constant(fmpq(value.p, value.q)), ONE)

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

    def reduced(self, polynomial: Polynomial) -> Polynomial:
        """The remainder by every root's relation."""
        for generator in reversed(self.generators.values()):
            if generator.relation is not None:
                polynomial %= generator.relation
        return polynomial

    def expr(self, polynomial: Polynomial) -> sp.Expr:
        """The polynomial as a SymPy expression."""
        return sp.Add(*(
            sp.Mul(_rational(c), *(self.generators[i].expr ** int(n) for i, n in enumerate(powers) if n))
            for powers, c in polynomial.terms()
        ))  # fmt: skip

    def assume(self, value: Element, sign: int | None) -> None:
        """Take a sign as given on the cell. None says only that the value is not zero."""
        content, factors = value.num.factor()
        self._nonzero |= {str(factor) for factor, _ in factors} if sign != 0 else set()
        self._zeros += [value.num] if sign == 0 and not value.num.is_zero() else []
        unknown = [(factor, power) for factor, power in factors if self.try_sign(factor) is None]
        if sign is not None and len(unknown) == 1 and unknown[0][1] % 2:
            rest = prod(self.sign(f) ** int(n) for f, n in factors if f != unknown[0][0])
            self._facts.append((unknown[0][0], sign * rest * _sign(content) * self.sign(value.den)))
            self._signs[str(unknown[0][0])] = self._facts[-1][1]
        self._open.clear()

    def used(self, polynomial: Polynomial) -> list[Generator]:
        """The generators that occur in it."""
        return [self.generators[index] for index in _indices(polynomial)]

    def is_real(self, polynomial: Polynomial) -> bool:
        """Whether all its generators are real."""
        return all(generator.real for generator in self.used(polynomial))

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
        values = {i: balls.enclosure(self.generators[i].expr, point) for i in _indices(polynomial)}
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

    def _norm(self, polynomial: Polynomial) -> Polynomial | None:
        """The product over the conjugates of its newest root, which vanishes wherever it does."""
        for index in _indices(polynomial):
            if (relation := self.generators[index].relation) is not None:
                return self.reduced(polynomial.resultant(relation, index))
        return None

    def sign(self, polynomial: Polynomial) -> int:
        """The sign of a polynomial, which is the same at every point of the cell."""
        if polynomial.is_zero():
            return 0
        if (evident := self._evident_sign(polynomial)) is not None:
            return evident
        content, factors = polynomial.factor()
        return _sign(content) * prod(self._irreducible_sign(f) ** int(n) for f, n in factors)

    def try_sign(self, polynomial: Polynomial) -> int | None:
        """The sign, or None where `sign` would ask for a split."""
        try:
            return self.sign(polynomial)
        except Undecided:
            return None

    def _evident_sign(self, polynomial: Polynomial) -> int | None:
        """The sign that all terms share. An even power of a real number may also vanish."""
        signs, strict = set(), False
        used = [(index, self.generators[index]) for index in _indices(polynomial)]
        for powers, coefficient in polynomial.terms():
            sign, sure = _sign(coefficient), True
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
        for index in _indices(polynomial) if len(polynomial) <= 12 else ():
            if polynomial.degrees()[index] == 2:
                slope, variable = polynomial.derivative(index), RING.gen(index)
                curvature = slope.derivative(index)
                discriminant = (slope * slope - 2 * curvature * polynomial) % variable
                if self.try_sign(self.reduced(discriminant)) == -1:
                    return self.try_sign(curvature)
        return None

    def _numeric_sign(self, polynomial: Polynomial) -> int | None:
        """The sign that all coefficients share, when constants such as π count as coefficients."""
        variable = [i for i in _indices(polynomial) if self.generators[i].expr.free_symbols]
        if len(variable) == len(_indices(polynomial)) or any(self.generators[i].sign != 1 for i in variable):
            return None
        coefficients: dict[tuple[int, ...], dict[tuple[int, ...], Any]] = {}
        for powers, coefficient in polynomial.terms():
            rest = tuple(0 if index in variable else power for index, power in enumerate(powers))
            coefficients.setdefault(tuple(powers[i] for i in variable), {})[rest] = coefficient
        signs = {ball_sign(self.expr(RING.from_dict(terms))) for terms in coefficients.values()}
        return signs.pop() if len(signs) == 1 else None

    def _rootless_sign(self, polynomial: Polynomial) -> int | None:
        """The leading sign of a polynomial in one generator, if it has no root where that generator lies."""
        index, *others = _indices(polynomial)
        if others:
            return None
        terms = {(int(powers[index]),): _rational(c) for powers, c in polynomial.terms()}
        lower = 0 if self.generators[index].sign == 1 else None
        roots = sp.Poly.from_dict(terms, sp.Dummy()).count_roots(lower)
        return None if roots else _sign(polynomial.leading_coefficient())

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
        index = _indices(polynomial)[0]
        relation, plain = self.generators[index].relation, polynomial % RING.gen(index)
        if (
            relation is not None
            and (degree := int(relation.degrees()[index])) in (3, 5)
            and len(polynomial) < 30
        ):
            raised = self.reduced(plain**degree + (polynomial - plain) ** degree)
            if index not in _indices(raised):
                return self.sign(raised)
        raise Undecided

    def _split_root(self, polynomial: Polynomial) -> tuple[Polynomial, Polynomial, Polynomial] | None:
        """A, B√r and A² − B²r, for the polynomial written as A + B√r in its newest square root."""
        for index in _indices(polynomial):
            relation = self.generators[index].relation
            if relation is not None and relation.degrees()[index] == 2:
                plain = polynomial % RING.gen(index)
                rooted = polynomial - plain
                if len(polynomial) ** 2 > 100 * MOST_TERMS:
                    return None
                return plain, rooted, self.reduced(plain * plain - rooted * rooted)
        return None

    def factors(self, value: Element) -> Iterator[tuple[Polynomial, int]]:
        """Irreducible polynomials and constants, with powers, whose product is the value."""
        for polynomial, direction in ((value.num, 1), (value.den, -1)):
            content, factors = polynomial.factor()
            yield RING.constant(content), direction
            yield from ((factor, direction * int(power)) for factor, power in factors)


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


def _indices(polynomial: Polynomial) -> list[int]:
    """The generators that occur, newest first."""
    return [index for index, degree in enumerate(polynomial.degrees()) if degree > 0]


def _sign(rational: Any) -> int:
    return 1 if rational > 0 else -1


def _rational(value: Any) -> sp.Rational:
    return sp.Rational(int(value.p), int(value.q))
