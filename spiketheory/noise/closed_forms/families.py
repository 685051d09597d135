"""Laws whose moments are Gamma, Beta or Bessel integrals, each in its plainest variable."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from math import comb, factorial, prod

import sympy as sp

from spiketheory.noise.expressions.structure import x

HALF = sp.S.Half


class ClosedForm:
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
        """E[xⁿ]."""
        raise NotImplementedError

    def score_moment(self, n: int) -> sp.Expr | None:
        """E[hⁿ] for n = 2 or 4, if it has a closed form."""
        return None

    def score_slope_square(self) -> sp.Expr | None:
        """E[h′²], if it has a closed form."""
        return None

    def has_score_slope(self) -> sp.Basic | None:
        """The condition for g′ to be continuous and for E[h⁴] and E[h′²] to be finite, if that is known."""
        return self.has_score_moment(4)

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
class Gamma(ClosedForm):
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
        is_short = step.is_Integer and abs(step) < 1000
        return _rising(start, int(step)) if is_short else _gamma(start + step) / _gamma(start)

    def moment(self, n: int) -> sp.Expr:
        return sp.S.Zero if n % 2 and self.is_symmetric else self._power(n)

    def score_moment(self, n: int) -> sp.Expr:  # |x| h = ±(β |x|^β − k)
        return _binomial(n, self.beta, -self.k, lambda i, _: self._power(i * self.beta - n))

    def score_slope_square(self) -> sp.Expr:  # x² h′ = β (β − 1) |x|^β + k
        return _binomial(2, self.beta * (self.beta - 1), self.k, lambda i, _: self._power(i * self.beta - 4))

    def has_score_slope(self) -> sp.Basic:
        has_cusp = self.k == 0 and self.is_symmetric and not self.beta.is_negative
        return self.beta > sp.Rational(3, 2) if has_cusp else self.has_score_moment(4)

    def has_moment(self, n: sp.Expr | int) -> sp.Basic:
        return sp.true if self.beta.is_positive else self.k + 1 + n < 0

    def has_score_moment(self, n: int) -> sp.Basic:
        if self.beta.is_negative or self.k != 0:
            return sp.true if self.beta.is_negative else self.k > n - 1
        return self.beta > 1 - sp.Rational(1, n) if self.is_symmetric else sp.false

    def is_unkinked(self) -> sp.Basic:
        return self.beta > 1 if self.k == 0 else sp.true


@dataclass
class Beta(ClosedForm):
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

    def score_slope_square(self) -> sp.Expr:  # h′ = (a − 1)/x² + (b − 1)/(1 − x)²
        return _binomial(2, self.a - 1, self.b - 1, lambda i, j: _beta_mean(self.a, self.b, -2 * i, -2 * j))

    def has_score_moment(self, n: int) -> sp.Basic:
        return sp.And(self.a > n, self.b > n)


@dataclass
class Student(ClosedForm):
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

    def score_slope_square(self) -> sp.Expr:  # h′ = (ν + 1) u (u − (1 − u))
        return _binomial(2, self.nu + 1, -self.nu - 1, lambda i, j: _beta_mean(self.nu / 2, HALF, 2 + i, j))

    def has_moment(self, n: sp.Expr | int) -> sp.Basic:
        return self.nu > n


@dataclass
class Logistic(ClosedForm):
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

    def moment(self, n: int) -> sp.Expr:
        return _logit_moment(n, self.a, self.b)

    def score_moment(self, n: int) -> sp.Expr:  # h = b u − a (1 − u)
        return _binomial(n, self.b, -self.a, lambda i, j: _beta_mean(self.a, self.b, i, j))

    def score_slope_square(self) -> sp.Expr:  # h′ = (a + b) u (1 − u)
        return (self.a + self.b) ** 2 * _beta_mean(self.a, self.b, 2, 2)


@dataclass
class LogGamma(ClosedForm):
    """exp(a x − exp(x)), for a in ℕ/2. Then t = exp(x) is Gamma(a). Gumbel's law is the mirror of a = 1."""

    a: sp.Expr

    def kernel(self) -> sp.Expr:
        return sp.exp(self.a * x - sp.exp(x))

    def mass(self) -> sp.Expr:
        return _gamma(self.a)

    def moment(self, n: int) -> sp.Expr:
        return _logit_moment(n, self.a, None)

    def score_moment(self, n: int) -> sp.Expr:  # h = t − a
        return _binomial(n, sp.S.One, -self.a, lambda i, _: _rising(self.a, i))

    def score_slope_square(self) -> sp.Expr:  # h′ = t
        return _rising(self.a, 2)

    def has_score_moment(self, n: int) -> sp.Basic:
        return sp.true


@dataclass
class LogNormal(ClosedForm):
    """The law of exp(y), for a normal y with mean 0. With u = 1 + y/variance, the score is u/x."""

    variance: sp.Expr

    def kernel(self) -> sp.Expr:
        return sp.exp(-(sp.log(x) ** 2) / (2 * self.variance)) / x

    def mass(self) -> sp.Expr:
        return sp.sqrt(2 * sp.pi * self.variance)

    def moment(self, n: int) -> sp.Expr:
        return sp.exp(n**2 * self.variance / 2)

    def score_moment(self, n: int) -> sp.Expr:  # the weight x⁻ⁿ moves the mean of u from 1 to 1 − n
        return self.moment(-n) * normal_moment(n, sp.Integer(1 - n), 1 / self.variance)

    def score_slope_square(self) -> sp.Expr:  # x² h′ = 1/variance − u
        return self.moment(-4) * normal_moment(2, 1 / self.variance + 3, 1 / self.variance)

    def has_score_moment(self, n: int) -> sp.Basic:
        return sp.true


@lru_cache(maxsize=256)
def _logit_moment(n: int, a: sp.Rational, b: sp.Rational | None) -> sp.Expr:
    """E[(log s − log t)ⁿ] for independent Gamma variables of shapes a and b. With no b, t is 1."""

    def cumulant(k: int) -> sp.Expr:
        if a == b and k % 2:
            return sp.S.Zero
        return _polygamma(k - 1, a) + ((-1) ** k * _polygamma(k - 1, b) if b else 0)

    terms = ((comb(n - 1, k) * cumulant(k + 1), n - 1 - k) for k in range(n))
    return sp.Add(*(c * _logit_moment(rest, a, b) for c, rest in terms if c != 0)) if n else sp.S.One


_zeta = cache(sp.zeta)


def _polygamma(k: int, z: sp.Rational) -> sp.Expr:
    """ψ⁽ᵏ⁾(z) for z in ℕ/2, by its recurrence from 1 or 1/2."""
    start, half, factor = sp.Rational(1, z.q), z.q == 2, (-1) ** (k + 1) * factorial(k)
    if k:
        head = factor * (2 ** (k + 1) - 1 if half else 1) * _zeta(k + 1)
    else:
        head = -sp.EulerGamma - 2 * int(half) * sp.log(2)
    return head - factor * sum((start + j) ** -(k + 1) for j in range(z - start))


@dataclass
class Quartic(ClosedForm):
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
        """Those that are known so far."""
        ratio = (self._bessel(1) + sp.sign(self.b) * self._bessel(3)) / self._bessel(1)
        return [sp.S.One, self.b / 4 * ratio]

    def moment(self, n: int) -> sp.Expr:
        known = self._even_moments
        while len(known) <= n // 2:
            known.append(self.b / 2 * known[-1] + (2 * len(known) - 3) * known[-2] / 4)
        return sp.S.Zero if n % 2 else known[n // 2]

    def score_slope_square(self) -> sp.Expr:  # h′ = 12x² − 2b
        return _binomial(2, sp.Integer(12), -2 * self.b, lambda i, _: self.moment(2 * i))

    def score_moment(self, n: int) -> sp.Expr:  # h = 4x³ − 2bx
        return _binomial(n, sp.Integer(4), -2 * self.b, lambda i, j: self.moment(3 * i + j))


@dataclass
class Hyperbolic(ClosedForm):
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
