"""JCL Appendix C.2: the CLTs after the transform."""

from typing import Any

import numpy as np
from numpy.random import Generator
from sympy import Expr, Rational, Symbol, sqrt

import spiketheory as st
from spiketheory import Claim, Correction, Experiment, Tau

from .. import _errata
from .._notation import F, Fd, G, d, far, k, lam, power_series, resolvent_function, y
from ._interpolations import RANK, experiment, frame, trace_change
from ._resolvents import (
    ON_AN_INTERVAL,
    cauchy,
    ds_sc,
    dsigma,
    geometric,
    off_semicircle,
    pulled_back,
    s,
    s_sc,
    trace_shift,
    transforms,
    z,
)
from ._sech import cubic, sech, shifted

SNR, Z = Rational(1, 2), Rational(-9, 4)


def wigner_record(rng: Generator, size: int) -> dict[str, Any]:
    """The spectra of W̃(0) and W̃(1)."""
    u = frame(size, rng)
    centred, deviation, _ = shifted(np.sqrt(float(SNR) * size) * u @ u.T, rng)
    ends = {"W(0)": centred / deviation, "W(1)": centred}
    return {name: np.linalg.eigvalsh(end / np.sqrt(size)) for name, end in ends.items()}  # reads one triangle


def record(rng: Generator, rows: int, columns: int) -> dict[str, Any]:
    """The spectra on the way from A to Ỹ."""
    u, v = frame(rows, rng), frame(columns, rng)
    shift = np.sqrt(float(SNR) * columns) * u @ v.T
    centred, deviation, mean = shifted(shift, rng)
    b = centred + sech.fisher() ** 0.5 * shift
    steps = {
        "A(0)": centred / deviation,
        "A(1)": centred,
        "B(1)": b,
        "B′": b + float(cubic) * shift**3,
        "Ỹ": centred + mean,
    }
    return {name: np.linalg.eigvalsh(step @ step.T / columns) for name, step in steps.items()}


wigner = Experiment.sized("W̃(θ)", wigner_record, 240, 30, snr=SNR, rank=RANK, z=Z, noise=sech)
run = experiment("A, B and Ỹ for sech noise", record, 40, snr=SNR, noise=sech)

# To first order, a variance profile acts on a trace as its mean does, and that only rescales the matrix.
# The variances S_ij exceed 1/N by `excess` in all.

c, excess = Symbol("c", positive=True), k * lam * (G - F)


def rescaling(transform: Symbol, power: Expr | int) -> Expr:
    """The change of the trace, where the spectrum scales as this power of the variance."""
    return excess * (transforms[transform].subs(z, z / c**power) / c**power).diff(c).subs(c, 1)


transformed_wigner = [
    Claim(
        "jcl:C.44",
        "The change of the trace from the variance profile",
        printed=k * lam * (G - F) * ds_sc * s_sc,
        let=transforms,
        derived=rescaling(s_sc, Rational(1, 2)),
        where=[off_semicircle],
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
        derived=k * trace_shift("spiked_wigner.transformed"),
        where=[off_semicircle, lam * F < 1],
        uses=["jcl:C.6", "jcl:C.44"],
    ),
]

profile_trace = -lam * (G - F) * k * dsigma
spike_trace = -k * lam * F * dsigma / (lam * F * z * s + lam * F + 1)
spike_kernel = k * lam * F * dsigma / (lam * F * (z * s + 1) + 1)
from_spikes, whole = (
    k * trace_shift("spiked_mean").subs(lam, lam * F),
    k * trace_shift("spiked_mean.transformed"),
)
subcritical = [z < 0, lam * F < sqrt(d)]


def step(row: str, title: str, printed: Expr, derived: Expr, uses: list[str], **more: Any) -> Claim:
    return Claim(
        row,
        title,
        printed=printed,
        let=transforms,
        derived=derived,
        where=subcritical,
        reading=ON_AN_INTERVAL,
        uses=uses,
        **more,
    )


# Two contour integrals agree for every f when the factors of f(z) do. By Cauchy's formula,
# (1/2πi) ∮ f Tr G is −Σ f(μ_i).

steps = [
    step(
        "jcl:C.70",
        "The change of the trace from the variance profile",
        profile_trace,
        rescaling(s, 1),
        ["jcl:C.109"],
        simulation=run.mean(trace_change("A(1)", "A(0)")),
    ),
    step(
        "jcl:C.72",
        "The factor of f(z) in its contour integral",
        profile_trace,
        rescaling(s, 1),
        ["jcl:C.70"],
        simulation=run.mean(trace_change("A(1)", "A(0)")),
    ),
    step(
        "jcl:C.74",
        "The change of the trace from the spikes",
        spike_trace,
        from_spikes,
        ["jcl:C.27", "jcl:C.68", "jcl:C.69"],
        simulation=run.mean(trace_change("B(1)", "A(1)")),
    ),
    step(
        "jcl:C.75",
        "The factor of f(z) in its contour integral",
        -spike_kernel,
        from_spikes,
        ["jcl:C.74"],
        simulation=run.mean(trace_change("B(1)", "A(1)")),
    ),
    step(
        "jcl:C.77",
        "The cubic term of the mean adds nothing",
        spike_trace,
        whole - rescaling(s, 1),
        ["jcl:C.51", "jcl:C.74"],
        simulation=run.mean(trace_change("B′", "A(1)")),
    ),
    step(
        "jcl:C.83",
        "The factor of f(z) in the contour integral of the whole change",
        -spike_kernel,
        whole,
        ["jcl:C.72", "jcl:C.75", "jcl:C.77"],
        simulation=run.mean(trace_change("Ỹ", "A(0)")),
        correction=Correction(profile_trace - spike_kernel, _errata.missing_profile_term),
    ),
    step(
        "jcl:C.85",
        "The factor of f(z) in the change of the mean",
        (G - F) * lam * k * dsigma + spike_kernel,
        -whole,
        ["jcl:C.80", "jcl:C.83"],
        simulation=run.mean(trace_change("A(0)", "Ỹ")),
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
