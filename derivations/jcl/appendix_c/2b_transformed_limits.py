"""JCL Appendix C.2: the CLTs after the transform."""

from typing import Any

import numpy as np
from numpy.random import Generator
from sympy import I, Rational, Symbol, pi, sqrt, symbols

import spiketheory as st
from spiketheory import Claim, Correction, Experiment, Tau

from .. import _errata
from .._notation import F, Fd, G, d, k, lam, power_series, x
from ._interpolations import COLUMNS, RANK, ROWS, change, experiment, f, frame, trace_change
from ._resolvents import (
    cauchy,
    circle,
    contour,
    ds_sc,
    dsigma,
    far,
    geometric,
    off_semicircle,
    pulled_back,
    resolvent_function,
    s,
    s_sc,
    transforms,
    y,
    z,
)
from ._sech import cubic, sech, shifted

SNR, SIZE, Z = Rational(1, 2), 240, Rational(-9, 4)


def wigner_record(rng: Generator) -> dict[str, Any]:
    """The spectra of W̃(0) and W̃(1)."""
    u = frame(SIZE, rng)
    centred, deviation, _ = shifted(np.sqrt(float(SNR) * SIZE) * u @ u.T, rng)
    ends = {"W(0)": centred / deviation, "W(1)": centred}
    return {name: np.linalg.eigvalsh(end / np.sqrt(SIZE)) for name, end in ends.items()}  # reads one triangle


def record(rng: Generator) -> dict[str, Any]:
    """The spectra on the way from A to Ỹ."""
    u, v = frame(ROWS, rng), frame(COLUMNS, rng)
    shift = np.sqrt(float(SNR) * COLUMNS) * u @ v.T
    centred, deviation, mean = shifted(shift, rng)
    b = centred + sech.fisher() ** 0.5 * shift
    steps = {
        "A(0)": centred / deviation,
        "A(1)": centred,
        "B(1)": b,
        "B′": b + float(cubic) * shift**3,
        "Ỹ": centred + mean,
    }
    return {name: np.linalg.eigvalsh(step @ step.T / COLUMNS) for name, step in steps.items()}


wigner = Experiment(f"W̃(θ), {SIZE} × {SIZE}", wigner_record, SIZE, 30, snr=SNR, rank=RANK, z=Z, noise=sech)
run = experiment("A, B and Ỹ for sech noise", record, 40, snr=SNR, noise=sech)

transformed_wigner = [
    Claim(
        "jcl:C.44",
        "The change of the trace from the variance profile",
        printed=k * lam * (G - F) * ds_sc * s_sc,
        let=transforms,
        simulation=wigner.mean(trace_change("W(1)", "W(0)", Z)),
        uses=["jcl:C.2-Sij"],
    ),
    Claim(
        "jcl:C.2-total-shift",
        "The whole change is the shift of Theorem 5.3 for f = 1/(x − z)",
        printed=k * lam * (G - F) * ds_sc * s_sc
        - k * sqrt(lam * F) * ds_sc / (1 + sqrt(lam * F) * s_sc)
        - k * sqrt(lam) * (sqrt(Fd) - sqrt(F)) * ds_sc,
        let=transforms,
        derived=k * st.lss("spiked_wigner.transformed", 1 / (x - z)).mean.expr.diff(k),
        where=[off_semicircle, lam * F < 1],
        uses=["jcl:C.6", "jcl:C.44"],
    ),
]

g, on_gamma = Symbol("f"), circle(20, f=f)
profile_term = contour(g * dsigma) / (2 * pi * I)
spike_term = k / (2 * pi * I) * contour(g * lam * F * dsigma / (lam * F * (z * s + 1) + 1))
C_72, C_75 = symbols("C_72 C_75")
spike_trace = -k * lam * F * dsigma / (lam * F * z * s + lam * F + 1)

# By Cauchy's formula, (1/2πi) ∮ f Tr G is −Σ f(μ_i).

steps = [
    Claim(
        "jcl:C.70",
        "The change of the trace from the variance profile",
        printed=-lam * (G - F) * k * dsigma,
        let=transforms,
        simulation=run.mean(trace_change("A(1)", "A(0)")),
        uses=["jcl:C.109"],
    ),
    Claim(
        "jcl:C.72",
        "Its contour integral",
        printed=-lam * (G - F) * k * profile_term,
        let=on_gamma,
        simulation=-1 * run.mean(change("A(1)", "A(0)")),
        uses=["jcl:C.70"],
    ),
    Claim(
        "jcl:C.74",
        "The change of the trace from the spikes",
        printed=spike_trace,
        let=transforms,
        simulation=run.mean(trace_change("B(1)", "A(1)")),
        uses=["jcl:C.27", "jcl:C.68", "jcl:C.69"],
    ),
    Claim(
        "jcl:C.75",
        "Its contour integral",
        printed=-spike_term,
        let=on_gamma,
        simulation=-1 * run.mean(change("B(1)", "A(1)")),
        uses=["jcl:C.74"],
    ),
    Claim(
        "jcl:C.77",
        "The cubic term of the mean adds nothing",
        printed=spike_trace,
        let=transforms,
        simulation=run.mean(trace_change("B′", "A(1)")),
        uses=["jcl:C.51", "jcl:C.74"],
    ),
    Claim(
        "jcl:C.83",
        "The contour integral of the whole change, in the right sides of (C.72) and (C.75)",
        printed=C_75,
        let={
            C_72: (-lam * (G - F) * k * profile_term).xreplace(on_gamma),
            C_75: -spike_term.xreplace(on_gamma),
        },
        simulation=-1 * run.mean(change("Ỹ", "A(0)")),
        correction=Correction(C_72 + C_75, _errata.missing_profile_term),
        uses=["jcl:C.72", "jcl:C.75", "jcl:C.77"],
    ),
    Claim(
        "jcl:C.85",
        "The change of the mean",
        printed=(G - F) * lam * k * profile_term + spike_term,
        let=on_gamma,
        simulation=run.mean(change("Ỹ", "A(0)")),
        uses=["jcl:C.80", "jcl:C.83"],
    ),
]

tau_1, series = Tau(resolvent_function, 1), power_series(lam * F / sqrt(d), resolvent_function)
exactly = {tau_1: st.chebyshev.tau(resolvent_function, 1)} | geometric(series)

coefficients = [
    Claim(
        row,
        f"{title}, for every f̃ = 1/(y − x)",
        printed=printed,
        let=exactly,
        derived=pulled_back(kernel).xreplace({z: y}),
        quadrature=cauchy(pulled_back(kernel)),
        where=[far, *where],
        uses=["jcl:C.28"],
    )
    for row, title, printed, kernel, where in (
        ("jcl:C.72-tau1", "The profile's integral is one coefficient", tau_1 / sqrt(d), dsigma, []),
        (
            "jcl:C.86",
            "Both integrals as a series",
            lam * k / sqrt(d) * (G - F) * tau_1 + k * series,
            k * dsigma * (lam * (G - F) + lam * F / (lam * F * (z * s + 1) + 1)),
            [lam * F < sqrt(d)],
        ),
    )
]
