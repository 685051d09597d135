"""JCL's letters, and the definitions by integrals that the quadrature witness evaluates."""

from dataclasses import dataclass

from sympy import Expr, Ge, Integral, Rational, S, Sum, Symbol, erfc, exp, oo, pi, sqrt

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


rho, rho_2, weight = Symbol("rho", positive=True), Symbol("rho_2", positive=True), Symbol("c", real=True)
y, far = rho + 1 / rho, rho > 400
resolvent_function = 1 / (y - x)
"""By Cauchy's formula and continuation in y, these span every analytic f, and settle what is linear in f."""

two_resolvents, both_far = (
    resolvent_function + weight * resolvent_function.subs(rho, rho_2),
    [far, rho_2 > 400],
)
"""In the same way, these settle what is quadratic in f."""

g, dg = Symbol("g", positive=True), Symbol("g'", real=True)
fisher_bound = Ge(dg**2 / g, 2 * g - x**2 * g - 2 * (g + x * dg))
"""At each x, for any density. The two sides integrate to F_g and to 1, and differ by (h − x)² g."""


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


def on_bulk(f: Expr) -> Expr:
    """The function whose `tilde` is f."""
    return f.subs(x, (x - 1 - d) / sqrt(d))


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

    def largest_separation(self) -> Expr:
        """The supremum of shift²/variance over all f.

        The shift is Σ a_ℓ τ_ℓ and the variance Σ v_ℓ τ_ℓ², so by Cauchy–Schwarz it is Σ a_ℓ²/v_ℓ.
        """
        first, second, later = (_weight(self.shift, n) ** 2 / _weight(self.variance, n) for n in (1, 2, ell))
        return first + second + Sum(later, (ell, 3, oo))

    def at(self, values: dict[Symbol, Expr | int]) -> "Limit":
        return Limit(*(part.xreplace(values) for part in (self.null_mean, self.shift, self.variance)))


def _weight(total: Expr, order: Expr | int) -> Expr:
    """A sum over the τ's, when τ_order is 1 and the others are 0. A symbol is an order above 2."""
    terms = {
        series: series.function.subs(ell, order) if order == ell or order >= series.limits[0][1] else 0
        for series in total.atoms(Sum)
    }
    return total.xreplace(terms).replace(
        lambda e: isinstance(e, Tau), lambda tau: S(int(tau.args[1] == order))
    )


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
