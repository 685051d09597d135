"""JCL Appendix C.2: the moments of a transformed entry.

Each expansion is held against Taylor's series for any even density, and against the closed forms of sech
noise. Each is entered without the terms before it, which would hide it.
p is the entry u_i v_jᵀ of the spike.
"""

from sympy import Expr, Rational, S, exp, factorial, pi, sqrt, symbols

import spiketheory as st
from spiketheory import EPSILON, Claim

from .._notation import F, Fd, G, dg, expectation, fisher_bound, fisher_information, g, lam, w2, x
from ._resolvents import N, lines, spelled, theta
from ._sech import constants, cubic, mean, sech, square

p, S_ij = symbols("p S_ij", positive=True)
Gd, C3, A, centred = symbols("G_d C_3 A_ij centred_ij", real=True)
moved, increment = symbols("g_shifted Delta_g", real=True)
shift = sqrt(N * lam) * p
known = constants | {Fd: constants[F], Gd: constants[G]}
at_one_shift = spelled(
    known
    | {N: S(3), lam: Rational(1, 2), p: Rational(2, 5)}
    | {g: sech.density, dg: sech.density.diff(x), moved: sech.density.subs(x, x - shift)}
    | {increment: moved - g}
)

fisher = [
    Claim("jcl:C.47", "The Fisher information is at least one, by integrating this", printed=fisher_bound),
    Claim(
        "jcl:C.47",
        "Gaussian noise attains the bound",
        printed=S.One,
        derived=st.Noise("gaussian").fisher,
        quadrature=fisher_information(exp(-(x**2) / 2) / sqrt(2 * pi)),
    ),
]

means = [expectation(-dg / g, moved) / sqrt(F * N), -expectation(dg / g, increment) / sqrt(F * N)]
squares = [
    expectation((dg / g) ** 2, moved) / (F * N),
    1 / N + expectation((dg / g) ** 2, increment) / (F * N),
]
sextic, derivatives = (
    sum(c * x**n for n, c in enumerate(symbols("c:7", real=True))),
    symbols("g1:6", real=True),
)
jet = {name: sextic.diff(x, order) for order, name in enumerate(derivatives, 1)}
jet[derivatives[4]] = jet[derivatives[4]].subs(x, x - shift / 6)

moments = [
    *lines(
        "jcl:C.49",
        "The mean of an entry, for sech noise at one shift",
        means,
        let=at_one_shift,
        derived=mean(shift) / sqrt(N),
    ),
    Claim(
        "jcl:C.49",
        "For any density, the integrands of its lines differ by h g = −g′, whose integral is 0",
        printed=-dg / g * (moved - g),
        derived=-dg / g * moved + dg,
    ),
    Claim(
        "jcl:C.50",
        "Taylor's formula for every sextic, with the fifth derivative at θ = 1/6",
        printed=sum(name / factorial(order) * (-shift) ** order for order, name in enumerate(derivatives, 1)),
        let=jet,
        derived=sextic.subs(x, x - shift) - sextic,
        special_case="polynomials of degree 6",
    ),
    *lines(
        "jcl:C.52",
        "The second moment, for sech noise at one shift",
        squares,
        let=at_one_shift,
        derived=square(shift) / N,
    ),
    Claim(
        "jcl:C.57",
        "The interpolation rescales each entry",
        printed=(1 - theta + theta * sqrt(N * S_ij)) * A,
        let={A: centred / sqrt(N * S_ij)},  # (C.55)
        derived=(1 - theta) * A + theta * centred,
    ),
]

# For any even density, ∫ hⁿ g⁽ᵐ⁾ vanishes when n + m is odd. F_g and G^H name three of the others.

third, fourth = symbols("∫hg‴ ∫h²g⁗", real=True)
series_of_mean = (F * shift - third * shift**3 / 6) / sqrt(F)  # ∫ h g′ = −F_g
series_of_square = (F + 2 * F * G * shift**2 / 2 + fourth * shift**4 / 24) / F  # ∫ h² g″ = 2 F_g G^H


def expansions(noise: str, first: Expr, second: Expr, let: dict[Expr, Expr]) -> list[Claim]:
    """From the first two moments of h(X + shift)/√F_g."""
    entry, variance = first / sqrt(N), (second - first**2) / N
    diagonal, stretch = w2 * (variance.subs(p, p / sqrt(w2)) - 1 / N), sqrt(N * variance) - 1
    return [
        Claim(
            f"jcl:{label}",
            f"{title}, for {noise}",
            printed=printed,
            let=let,
            derived=derived,
            approximation={p: EPSILON},
            where=[lam > 0, (G - F) ** 2 > 0, G > 0],
            uses=[f"jcl:{used}"],
        )
        for label, title, printed, derived, used in (
            ("C.51", "The leading term of the mean", sqrt(lam * F) * p, entry, "C.49"),
            ("C.51", "The next term", C3 * N * (sqrt(lam) * p) ** 3, entry - sqrt(lam * F) * p, "C.50"),
            ("C.52", "The second moment, less 1/N", lam * G * p**2, (second - 1) / N, "C.50"),
            ("C.2-Sij", "The variance, less 1/N", lam * (G - F) * p**2, variance - 1 / N, "C.52"),
            ("C.2-Sij", "On the diagonal, less w₂/N", lam * (Gd - Fd) * p**2, diagonal, "3.2"),
            ("C.54", "The variance, less 1/N", (G - F) * (sqrt(lam) * p) ** 2, variance - 1 / N, "C.52"),
            ("C.57", "Its factor, less 1", theta * N * lam * (G - F) * p**2 / 2, theta * stretch, "C.54"),
            (
                "C.91",
                "The weight of H R",
                N * lam * (G - F) / 2 * p**2,
                stretch / (1 + theta * stretch),
                "C.54",
            ),
        )
    ]


any_noise = expansions(
    "any noise", series_of_mean, series_of_square, {C3: -third / (6 * sqrt(F)), Fd: F, Gd: G}
)
sech_noise = expansions("sech noise", mean(shift), square(shift), known | {C3: cubic})
