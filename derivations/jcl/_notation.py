"""JCL's letters, and the definitions by integrals that the quadrature witness evaluates."""

from dataclasses import dataclass

from sympy import Expr, Integral, Rational, S, Sum, Symbol, erfc, exp, oo, pi, sqrt

import spiketheory as st
from spiketheory import Tau

x, omega, d, alpha = st.symbols.x, st.symbols.snr, st.symbols.ratio, st.symbols.alpha
lam = omega  # JCL write λ for the SNR, and ω for its value under the alternative
w2, w4, w4t, G = st.symbols.w2, st.symbols.w4, st.symbols.w4_tilde, st.symbols.g_h
F, Fd = st.symbols.fisher, st.symbols.fisher_diagonal
k, k1, k2 = st.symbols.rank, st.symbols.k1, st.symbols.k2
gamma = Symbol("gamma", positive=True)
ell = Symbol("ell", integer=True, positive=True)
half, quarter = Rational(1, 2), Rational(1, 4)

d_minus, d_plus = (1 - sqrt(d)) ** 2, (1 + sqrt(d)) ** 2
semicircle = sqrt(4 - x**2) / (2 * pi)
marchenko_pastur = sqrt((x - d_minus) * (d_plus - x)) / (2 * pi * d * x)


lambda_alpha = (  # the effective SNR of h_α, as Appendix B.5.2 prints it
    2 * gamma * (1 + alpha) * (F + alpha) + gamma**2 * (alpha + F) ** 2
) / (alpha**2 + 2 * alpha + F)

true_snr = Symbol("lambda", positive=True)
"""λ, in a formula that has ω as well."""


def expectation(f: Expr, density: Expr) -> Expr:
    """∫ f g over the line."""
    return Integral(f * density, (x, -oo, oo))


def fisher_information(g: Expr) -> Expr:
    """F_g, as defined below (3.2)."""
    return expectation((g.diff(x) / g) ** 2, g)


def gaussian_tail(level: Expr) -> Expr:
    """P(Z > level), for a standard Gaussian Z."""
    return Integral(exp(-(x**2) / 2), (x, level, oo)) / sqrt(2 * pi)


def tilde(f: Expr) -> Expr:
    """f on the Marchenko–Pastur support, carried to [−2, 2]."""
    return f.subs(x, sqrt(d) * x + 1 + d)


def ends(f: Expr) -> Expr:
    """(f(2) + f(−2))/4."""
    return (f.subs(x, 2) + f.subs(x, -2)) / 4


def power_series(decay: Expr, f: Expr, start: int = 1) -> Expr:
    """Σ decayˡ τ_ℓ(f)."""
    return Sum(decay**ell * Tau(f, ell), (ell, start, oo))


def energy(f: Expr) -> Expr:
    """Σ ℓ τ_ℓ(f)²."""
    return Sum(ell * Tau(f, ell) ** 2, (ell, 1, oo))


@dataclass(frozen=True)
class Limit:
    """The Gaussian limit of a statistic, in integrals. `shift` is the term of its mean that k multiplies."""

    null_mean: Expr
    shift: Expr
    variance: Expr

    def mean(self, rank: Expr | int) -> Expr:
        return self.null_mean + rank * self.shift

    def error(self, gap: Expr = S.One) -> Expr:
        """Of the test at the midpoint between two ranks that are `gap` apart."""
        return erfc(gap * self.shift / (2 * sqrt(2 * self.variance)))

    def at(self, values: dict[Symbol, Expr | int]) -> "Limit":
        return Limit(*(part.xreplace(values) for part in (self.null_mean, self.shift, self.variance)))


def theorem_5_2(f: Expr) -> Limit:
    return Limit(
        ends(f) - Tau(f, 0) / 2 + (w2 - 2) * Tau(f, 2) + (w4 - 3) * Tau(f, 4),
        power_series(sqrt(omega), f),
        (w2 - 2) * Tau(f, 1) ** 2 + 2 * (w4 - 3) * Tau(f, 2) ** 2 + 2 * energy(f),
    )


def theorem_5_3(f: Expr) -> Limit:
    return Limit(
        ends(f) - Tau(f, 0) / 2 + (w2 - 2) * Tau(f, 2) + (w4t - 3) * Tau(f, 4),
        sqrt(omega * Fd) * Tau(f, 1) + omega * G * Tau(f, 2) + power_series(sqrt(omega * F), f, start=3),
        (w2 - 2) * Tau(f, 1) ** 2 + 2 * (w4t - 3) * Tau(f, 2) ** 2 + 2 * energy(f),
    )


def theorem_5_5(f: Expr) -> Limit:
    f = tilde(f)
    return Limit(
        ends(f) - Tau(f, 0) / 2 + (w4 - 3) * Tau(f, 2),
        power_series(omega / sqrt(d), f),
        2 * energy(f) + (w4 - 3) * Tau(f, 1) ** 2,
    )


def theorem_5_6(f: Expr) -> Limit:
    f = tilde(f)
    return Limit(
        ends(f) - Tau(f, 0) / 2 + (w4t - 3) * Tau(f, 2),
        omega / sqrt(d) * (G - F) * Tau(f, 1) + power_series(omega * F / sqrt(d), f),
        2 * energy(f) + (w4t - 3) * Tau(f, 1) ** 2,
    )
