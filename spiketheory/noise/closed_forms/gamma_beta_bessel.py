"""Laws whose moments are Gamma, Beta or Bessel integrals, each in its plainest variable."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import comb, factorial, prod

import sympy as sp

from spiketheory.noise.expressions.structure import x

HALF = sp.S.Half


class Law:
    """A density proportional to `kernel`. Its score is h = −g′/g."""

    is_symmetric: bool = False
    """Whether it is known to be symmetric about its mean."""

    is_regular: bool = False
    """Whether it is known to be smooth and positive, with every derivative of h polynomially bounded."""

    def conditions(self) -> list[sp.Basic]:
        """What its parameters must meet, beyond their signs, for it to be a density."""
        return []

    def kernel(self) -> sp.Expr:
        raise NotImplementedError

    def mass(self) -> sp.Expr:
        """The integral of the kernel."""
        raise NotImplementedError

    def moment(self, n: int) -> sp.Expr:
        """E[xⁿ], for n ≤ 4."""
        raise NotImplementedError

    def score_moment(self, n: int) -> sp.Expr | None:
        """E[hⁿ] for n = 2 or 4, if it has a closed form."""
        return None

    def has_moment(self, n: sp.Expr | int) -> sp.Basic:
        """The condition for E|x|ⁿ to be finite."""
        return sp.true

    def has_score_moment(self, n: int) -> sp.Basic | None:
        """The condition for E[hⁿ] to be finite, if that is known. A jump makes it infinite."""
        return sp.true if self.is_regular else None

    def is_unkinked(self) -> sp.Basic:
        """The condition for g′ to be continuous, given a finite E[h²]."""
        return sp.true


def _gamma(z: sp.Expr) -> sp.Expr:
    """Γ(z), with a fraction reduced to (0, 1] so that ratios cancel."""
    if not z.is_Rational:
        return sp.gamma(sp.expand(z))
    whole = (z.p - 1) // z.q
    return _rising(z - whole, whole) * sp.gamma(z - whole) if whole < 1000 else sp.gamma(z, evaluate=False)


def _rising(a: sp.Expr, n: int) -> sp.Expr:
    """Γ(a + n)/Γ(a)."""
    p, q = (a.p, a.q) if a.is_Rational else (a, 1)  # Python's integers are far quicker than SymPy's
    top, bottom = (prod(p + k * q for k in range(min(n, 0), max(n, 0))), q ** abs(n))[:: 1 if n >= 0 else -1]
    return sp.Rational(top, bottom) if a.is_Rational else sp.S(top) / bottom


def _beta_mean(a: sp.Expr, b: sp.Expr, i: int, j: int) -> sp.Expr:
    """E[uⁱ (1 − u)ʲ] under the Beta(a, b) law."""
    return _rising(a, i) * _rising(b, j) / _rising(a + b, i + j)


def _beta_function(a: sp.Expr, b: sp.Expr) -> sp.Expr:
    return _gamma(a) * _gamma(b) / _gamma(a + b)


def _binomial(n: int, p: sp.Expr, q: sp.Expr, mean: Callable[[int, int], sp.Expr]) -> sp.Expr:
    """E[(p U + q V)ⁿ] from the mean of Uⁱ Vʲ, which need not exist where its coefficient is zero."""
    factors = ((comb(n, i) * p**i * q ** (n - i), i) for i in range(n + 1))
    return sp.Add(*(factor * mean(i, n - i) for factor, i in factors if factor != 0))


@dataclass
class Gamma(Law):
    """|x|ᵏ exp(−|x|^β), on the line or for x > 0. In t = |x|^β every mean is a Gamma integral."""

    k: sp.Expr
    beta: sp.Expr
    is_symmetric: bool

    def __post_init__(self) -> None:
        self.is_regular = self.is_symmetric and self.k == 0 and bool(self.beta.is_even and self.beta > 0)

    def kernel(self) -> sp.Expr:
        size = sp.Abs(x) if self.is_symmetric else x
        return size**self.k * sp.exp(-(size**self.beta))

    def mass(self) -> sp.Expr:
        return (1 + self.is_symmetric) * _gamma((self.k + 1) / self.beta) / abs(self.beta)

    def _power(self, s: sp.Expr) -> sp.Expr:
        start, step = (self.k + 1) / self.beta, s / self.beta
        return _rising(start, int(step)) if step.is_Integer else _gamma(start + step) / _gamma(start)

    def moment(self, n: int) -> sp.Expr:
        return sp.S.Zero if n % 2 and self.is_symmetric else self._power(n)

    def score_moment(self, n: int) -> sp.Expr:  # |x| h = ±(β |x|^β − k)
        return _binomial(n, self.beta, -self.k, lambda i, _: self._power(i * self.beta - n))

    def has_moment(self, n: sp.Expr | int) -> sp.Basic:
        return sp.true if self.beta.is_positive else self.k + 1 + n < 0

    def has_score_moment(self, n: int) -> sp.Basic:
        if self.beta.is_negative or self.k != 0:
            return sp.true if self.beta.is_negative else self.k > n - 1
        return self.beta > 1 - sp.Rational(1, n) if self.is_symmetric else sp.false

    def is_unkinked(self) -> sp.Basic:
        return self.beta > 1 if self.k == 0 else sp.true


@dataclass
class Beta(Law):
    """x^(a − 1) (1 − x)^(b − 1) on [0, 1]."""

    a: sp.Expr
    b: sp.Expr

    def __post_init__(self) -> None:
        self.is_symmetric = self.a == self.b

    def kernel(self) -> sp.Expr:
        return x ** (self.a - 1) * (1 - x) ** (self.b - 1)

    def mass(self) -> sp.Expr:
        return _beta_function(self.a, self.b)

    def moment(self, n: int) -> sp.Expr:
        return _beta_mean(self.a, self.b, n, 0)

    def score_moment(self, n: int) -> sp.Expr:  # h = (1 − a)/x + (b − 1)/(1 − x)
        return _binomial(n, 1 - self.a, self.b - 1, lambda i, j: _beta_mean(self.a, self.b, -i, -j))

    def has_score_moment(self, n: int) -> sp.Basic:
        return sp.And(self.a > n, self.b > n)


@dataclass
class Student(Law):
    """(1 + x²)^(−(ν + 1)/2). Then u = 1/(1 + x²) is Beta(ν/2, 1/2)."""

    nu: sp.Expr
    is_symmetric = is_regular = True

    def kernel(self) -> sp.Expr:
        return (1 + x**2) ** (-(self.nu + 1) / 2)

    def mass(self) -> sp.Expr:
        return _beta_function(self.nu / 2, HALF)

    def moment(self, n: int) -> sp.Expr:  # x² = (1 − u)/u
        return sp.S.Zero if n % 2 else _beta_mean(self.nu / 2, HALF, -n // 2, n // 2)

    def score_moment(self, n: int) -> sp.Expr:  # h² = (ν + 1)² u (1 − u)
        return (self.nu + 1) ** n * _beta_mean(self.nu / 2, HALF, n // 2, n // 2)

    def has_moment(self, n: sp.Expr | int) -> sp.Basic:
        return self.nu > n


@dataclass
class Logistic(Law):
    """exp(a x)/(1 + exp(x))^(a + b), for a and b in ℕ/2. Then u = 1/(1 + exp(−x)) is Beta(a, b)."""

    a: sp.Expr
    b: sp.Expr
    is_regular = True

    def __post_init__(self) -> None:
        self.is_symmetric = self.a == self.b

    def kernel(self) -> sp.Expr:
        return sp.exp((self.a - self.b) * x / 2) / (2 * sp.cosh(x / 2)) ** (self.a + self.b)

    def mass(self) -> sp.Expr:
        return _beta_function(self.a, self.b)

    def moment(self, n: int) -> sp.Expr:  # E[exp(t x)] = B(a + t, b − t)/B(a, b)
        terms = (
            comb(n - 1, k) * self._cumulants[k] * self.moment(n - 1 - k)
            for k in range(n)
            if self._cumulants[k]
        )
        return sp.Add(*terms) if n else sp.S.One

    @cached_property
    def _cumulants(self) -> list[sp.Expr]:
        pairs = ((k, (-1) ** (k + 1)) for k in range(4))
        return [
            sp.S.Zero
            if sign < 0 and self.is_symmetric
            else _polygamma(k, self.a) + sign * _polygamma(k, self.b)
            for k, sign in pairs
        ]

    def score_moment(self, n: int) -> sp.Expr:  # h = b u − a (1 − u)
        return _binomial(n, self.b, -self.a, lambda i, j: _beta_mean(self.a, self.b, i, j))


_ZETA = {k: sp.zeta(k) for k in (2, 3, 4)}


def _polygamma(k: int, z: sp.Rational) -> sp.Expr:
    """ψ⁽ᵏ⁾(z) for z in ℕ/2, by its recurrence from 1 or 1/2. For k = 0, without Euler's constant."""
    start, half, factor = sp.Rational(1, z.q), z.q == 2, (-1) ** (k + 1) * factorial(k)
    head = factor * (2 ** (k + 1) - 1 if half else 1) * _ZETA[k + 1] if k else -2 * int(half) * sp.log(2)
    return head - factor * sum((start + j) ** -(k + 1) for j in range(z - start))


@dataclass
class Quartic(Law):
    """exp(−x⁴ + b x²). By parts, 4 E[xⁿ⁺³] = 2 b E[xⁿ⁺¹] + n E[xⁿ⁻¹], which leaves E[x²] = d log(mass)/db."""

    b: sp.Expr
    is_symmetric = is_regular = True

    def kernel(self) -> sp.Expr:
        return sp.exp(self.b * x**2 - x**4)

    def _bessel(self, quarters: int) -> sp.Expr:
        order, z = sp.Rational(quarters, 4), self.b**2 / 8
        if self.b.is_negative:
            return sp.besselk(order, z, evaluate=False)
        return sp.besseli(order, z, evaluate=False) + sp.besseli(-order, z, evaluate=False)

    def mass(self) -> sp.Expr:
        factor = sp.sqrt(-self.b) / 2 if self.b.is_negative else sp.pi * sp.sqrt(self.b / 8)
        return factor * sp.exp(self.b**2 / 8) * self._bessel(1)

    @cached_property
    def _even_moments(self) -> list[sp.Expr]:
        ratio = (self._bessel(1) + sp.sign(self.b) * self._bessel(3)) / self._bessel(1)
        known = [sp.S.One, self.b / 4 * ratio]
        for n in range(1, 10, 2):
            known.append(self.b / 2 * known[-1] + n * known[-2] / 4)
        return known

    def moment(self, n: int) -> sp.Expr:
        return sp.S.Zero if n % 2 else self._even_moments[n // 2]

    def score_moment(self, n: int) -> sp.Expr:  # h = 4x³ − 2bx
        return _binomial(n, sp.Integer(4), -2 * self.b, lambda i, j: self.moment(3 * i + j))


@dataclass
class Hyperbolic(Law):
    """exp(−α √(1 + x²)). In x = sinh t its moments are Bessel integrals."""

    alpha: sp.Expr
    is_symmetric = is_regular = True

    def kernel(self) -> sp.Expr:
        return sp.exp(-self.alpha * sp.sqrt(1 + x**2))

    def mass(self) -> sp.Expr:
        return 2 * sp.besselk(1, self.alpha)

    def moment(self, n: int) -> sp.Expr:
        ratio = sp.besselk(1 + n // 2, self.alpha) / sp.besselk(1, self.alpha)
        return normal_moment(n, sp.S.Zero, 1 / self.alpha) * ratio


@lru_cache(maxsize=256)
def normal_moment(n: int, mean: sp.Expr, variance: sp.Expr) -> sp.Expr:
    """E[xⁿ] under a normal law."""
    if n < 2:
        return mean**n
    return mean * normal_moment(n - 1, mean, variance) + (n - 1) * variance * normal_moment(
        n - 2, mean, variance
    )
