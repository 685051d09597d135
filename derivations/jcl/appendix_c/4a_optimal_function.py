"""JCL Appendix C.4: the optimal function for unequal SNRs.

There are two spikes. The optimum is the sum of the derived optimal function at each SNR, and every
printed form is held against it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from sympy import (
    Add,
    Expr,
    Sum,
    Symbol,
    acos,
    cancel,
    chebyshevt,
    cos,
    log,
    oo,
    sqrt,
    symbols,
)

import spiketheory as st
from spiketheory import Claim, Tau

from .._notation import d, ell, energy, half, omega, power_series, theorem_5_5, tilde, w4, x
from ._interpolations import COLUMNS, ROWS, change, experiment, frame
from ._interpolations import f as quadratic
from ._resolvents import lines

omegas = omega_1, omega_2 = symbols("omega_1 omega_2", positive=True)
C, c0 = Symbol("C", positive=True), Symbol("c_0", real=True)
subcritical = [*(each < sqrt(d) for each in omegas), w4 > 1]
kurtosis = 2 / (w4 - 1) - 1


def over_spikes(term: Expr) -> Expr:
    """Σ_s, of a term in ω."""
    return Add(*(term.subs(omega, each) for each in omegas))


def over_pairs(term: Callable[[Expr], Expr]) -> Expr:
    """Σ_pq, of a term in ω_p ω_q/d."""
    return Add(*(term(p * q / d) for p in omegas for q in omegas))


optimum = over_spikes(st.formula("spiked_mean.test.function").expr)
f = tilde(optimum)
under_h1 = st.lss("spiked_mean", optimum, snr=list(omegas))
null_mean, variance = st.lss("spiked_mean", optimum, rank=0).mean.expr, under_h1.variance.expr
by_integrals = theorem_5_5(optimum)


def record(rng: Generator) -> dict[str, Any]:
    noise = rng.standard_normal((ROWS, COLUMNS)) / np.sqrt(COLUMNS)
    spiked = noise + frame(ROWS, rng) * np.sqrt([2 / 3, 1 / 4, 0]) @ frame(COLUMNS, rng).T
    return {"H0": np.linalg.eigvalsh(noise @ noise.T), "H1": np.linalg.eigvalsh(spiked @ spiked.T)}


run = experiment("two unequal spikes", record, 60, omega_1="2/3", omega_2="1/4")
means = [st.lss("spiked_mean", quadratic, snr=snrs).mean.expr for snrs in ([0, 0], list(omegas))]
quartic = sum(c * x**n for n, c in enumerate(symbols("a:5", real=True)))
taus = [st.chebyshev.tau(quartic, n) for n in range(5)]
tail = Sum(ell * Tau(quartic, ell) ** 2, (ell, 2, oo))
below_threshold = {each**2 / d < 1: True for each in omegas}
moment = over_spikes((omega / sqrt(d)) ** ell)

separation = [
    Claim(
        "jcl:C.132",
        "The shift of the mean, for two spikes and a quadratic f",
        printed=over_spikes(power_series(omega / sqrt(d), tilde(quadratic))),
        derived=means[1] - means[0],
        where=subcritical[:2],
        simulation=run.mean(change("H1", "H0")),
        uses=["jcl:C.30"],
    ),
    Claim(
        "jcl:C.133",
        "The variance (C.31) regrouped, for every quartic",
        printed=2 * tail + (w4 - 1) * Tau(quartic, 1) ** 2,
        let={tail: sum(n * taus[n] ** 2 for n in range(2, 5)), Tau(quartic, 1): taus[1]},
        derived=2 * sum(n * tau**2 for n, tau in enumerate(taus)) + (w4 - 3) * taus[1] ** 2,
        quadrature=2 * energy(quartic) + (w4 - 3) * Tau(quartic, 1) ** 2,
        uses=["jcl:C.31"],
    ),
    Claim(
        "jcl:C.134",
        "Cauchy's bound on the squared separation, which the optimum attains for two spikes",
        printed=over_pairs(lambda r: r * (1 / (w4 - 1) - half) - log(1 - r) / 2),
        derived=cancel(((under_h1.mean.expr - null_mean) ** 2 / variance).subs(below_threshold)),
        quadrature=moment.subs(ell, 1) ** 2 / (w4 - 1) + Sum(moment**2 / (2 * ell), (ell, 2, oo)),
        where=subcritical,
        uses=["jcl:C.132", "jcl:C.133"],
    ),
]

tau_1, tau_ell = symbols("tau_1 tau_ell", real=True)
exact = {tau_1: C * st.chebyshev.tau(f, 1), tau_ell: C * st.chebyshev.tau(f, ell)}

coefficients = [
    Claim(
        "jcl:C.135",
        "The optimum meets the condition for equality, for two spikes",
        printed=2 * ell * sqrt(d) ** ell * tau_ell / over_spikes(omega**ell),
        let=exact,
        derived=sqrt(d) * (w4 - 1) * tau_1 / over_spikes(omega),
        where=[*subcritical, ell >= 2],
        uses=["jcl:C.134"],
    ),
    Claim(
        "jcl:C.136",
        "Its first coefficient, for two spikes",
        printed=2 * C / (sqrt(d) * (w4 - 1)) * over_spikes(omega),
        derived=exact[tau_1],
        quadrature=C * Tau(f, 1),
        where=subcritical,
        uses=["jcl:C.135"],
    ),
    Claim(
        "jcl:C.136",
        "The others",
        printed=C / (ell * sqrt(d) ** ell) * over_spikes(omega**ell),
        derived=exact[tau_ell],
        quadrature=C * Tau(f, ell),
        where=[*subcritical, ell >= 2],
    ),
]

# The function itself. Its constant c₀ is arbitrary, so each form is matched to the optimum in its own way.

r, T = omega / sqrt(d), chebyshevt(ell, x / 2)
from_1, from_2 = (Sum(r**ell / ell * T, (ell, start, oo)) for start in (1, 2))
generating = -log(1 - r * x + r**2) / 2  # (C.140)
summed = {
    series.subs(omega, each): value.subs(omega, each)
    for each in omegas
    for series, value in ((from_1, generating), (from_2, generating - r * x / 2))
}
centred = f - st.chebyshev.tau(f, 0)
bracket = r * kurtosis * x - log((d - omega * sqrt(d) * x + omega**2) / d)
in_bulk = [*subcritical, x**2 <= 4]
pole = (1 + d / omega) * (1 + omega)
below_poles = [*subcritical, x <= (1 + sqrt(d)) ** 2]
constant = over_spikes((1 + d) / d * kurtosis * omega + log(omega / d))

function = [
    *lines(
        "jcl:C.139",
        "The optimum as a Chebyshev series, for two spikes",
        [
            c0 + 2 * C * over_spikes(2 * r / (w4 - 1) * x / 2 + from_2),
            c0 + 2 * C * over_spikes(r * kurtosis * x / 2 + from_1),
        ],
        let=summed,
        derived=c0 + C * centred,
        where=in_bulk,
        uses=["jcl:C.136", "jcl:C.138", "jcl:C.140"],
    ),
    Claim(
        "jcl:C.141",
        "The series summed, for two spikes",
        printed=c0 + C * over_spikes(bracket),
        derived=c0 + C * centred,
        quadrature=c0 + 2 * C * over_spikes(r * kurtosis * x / 2 + from_1.subs(T, cos(ell * acos(x / 2)))),
        where=in_bulk,
        uses=["jcl:C.139", "jcl:C.140"],
    ),
    Claim(
        "jcl:C.142",
        "In the original variable, for two spikes",
        printed=c0
        + C * over_spikes(omega / d * kurtosis * x - omega * (1 + d) / d * kurtosis)
        - C * over_spikes(log(omega / d * (pole - x))),
        derived=c0 + C * (optimum - st.chebyshev.tau(f, 0)),
        where=below_poles,
        uses=["jcl:C.141"],
    ),
    Claim(
        "jcl:C.144",
        "The optimal function on [−2, 2], for two spikes",
        printed=c0 + over_spikes(bracket),
        derived=c0 + centred,
        where=in_bulk,
        uses=["jcl:C.141"],
    ),
    Claim(
        "jcl:C.4-c0",
        "The constant that gives (4.2), for two spikes",
        printed=constant,
        derived=st.chebyshev.tau(f, 0),
        quadrature=Tau(f, 0),
        where=subcritical,
        uses=["jcl:C.144"],
    ),
    Claim(
        "jcl:C.145",
        "With it, the function is the sum of (4.2) over two spikes",
        printed=over_spikes(omega / d * kurtosis * x - log(pole - x)),
        derived=constant + over_spikes(bracket).subs(x, (x - 1 - d) / sqrt(d)),
        where=below_poles,
        uses=["jcl:4.2", "jcl:C.144", "jcl:C.4-c0"],
    ),
]

h0 = -over_spikes(log(1 - omega**2 / d)) / 2 + (w4 - 3) / (2 * d) * over_spikes(omega**2)
pairs = over_pairs(lambda r: -log(1 - r) + r * kurtosis)

moments = [
    Claim(
        row,
        title,
        printed=printed,
        derived=derived,
        quadrature=integrals,
        where=subcritical,
        uses=["jcl:C.145", used],
    )
    for row, title, printed, derived, integrals, used in (
        ("jcl:C.146", "Its null mean, for two spikes", h0, null_mean, by_integrals.null_mean, "jcl:C.32"),
        (
            "jcl:C.147",
            "Its mean with two spikes",
            h0 + pairs,
            under_h1.mean.expr,
            by_integrals.null_mean + over_spikes(by_integrals.shift),
            "jcl:C.132",
        ),
        (
            "jcl:C.148",
            "Its variance, for two spikes",
            2 * pairs,
            variance,
            by_integrals.variance,
            "jcl:C.133",
        ),
    )
]
