"""JCL Appendix C.1: the CLT for a spiked mean."""

from typing import Any

import numpy as np
from numpy.random import Generator
from sympy import Integral, Matrix, Rational, sqrt, symbols

import spiketheory as st
from spiketheory import Claim, Experiment, Tau

from .._notation import (
    d,
    d_plus,
    ends,
    energy,
    far,
    k,
    lam,
    on_bulk,
    power_series,
    resolvent_function,
    tilde,
    w4,
    y,
)
from .._statistics import marchenko_pastur_mean
from ._interpolations import (
    COLUMNS,
    ROWS,
    THETA,
    Z,
    experiment,
    f,
    form,
    frame,
    inverse,
    trace_change,
)
from ._resolvents import (
    ON_AN_INTERVAL,
    N,
    X,
    by_z,
    cauchy,
    ds_sc,
    dsigma,
    entry,
    frak_s,
    off_bulk,
    phi,
    pulled_back,
    resolvent,
    s,
    s_sc,
    theta,
    transforms,
    z,
)

SNR = Rational(2, 3)


def record(rng: Generator) -> dict[str, Any]:
    noise = rng.standard_normal((ROWS, COLUMNS)) / np.sqrt(COLUMNS)
    u, v = frame(ROWS, rng), frame(COLUMNS, rng)
    spike = float(SNR) ** 0.5 * u @ v.T
    moved, spiked = noise + float(THETA) * spike, noise + spike
    null, g = inverse(noise @ noise.T), inverse(moved @ moved.T)
    linearised = np.block([[-float(Z) * np.eye(ROWS), noise], [noise.T, -np.eye(COLUMNS)]])
    first, second = np.vstack([3 * u, 4 * v]) / 5, np.vstack([12 * u, -5 * v]) / 13
    return {
        "⟨x, R y⟩": form(first, np.linalg.solve(linearised, second)),
        "A": form(u, null @ u),
        "C": form(noise @ v, null @ (noise @ v)),
        "⟨u, G u⟩": form(u, g @ u),
        "⟨u, G X v⟩": form(g @ u, noise @ v),
        "⟨u, G Y v⟩": form(g @ u, moved @ v),
        "null": np.linalg.eigvalsh(noise @ noise.T),
        "spiked": np.linalg.eigvalsh(spiked @ spiked.T),
    }


run = experiment("Y(θ) of a spiked mean", record, 40, snr=SNR)
left, right = symbols("xy_left xy_right", real=True)  # ⟨x, y⟩ over the first M places, and over the last N
v = st.Frame("v", N, 1)

null_forms = [
    Claim(
        "jcl:C.21",
        "The isotropic law for the linearisation",
        printed=s * left + z * frak_s * right,
        let=transforms,
        simulation=run.mean("⟨x, R y⟩").at(xy_left="36/65", xy_right="-20/65"),
        uses=["jcl:B.2"],
    ),
    Claim(
        "jcl:C.24", "The limit of A", printed=s, let=transforms, simulation=run.mean("A"), uses=["jcl:C.21"]
    ),
    Claim(
        "jcl:C.24",
        "C through the other resolvent",
        printed=z * entry(v.T * resolvent(X.T * X) * v) + 1,
        derived=entry(v.T * X.T * resolvent(X * X.T) * X * v),
        uses=["jcl:C.23"],
    ),
    Claim(
        "jcl:C.24",
        "The limit of C",
        printed=d * (z * s + 1),
        let=transforms,
        derived=z * frak_s + 1,
        where=[off_bulk],
        simulation=run.mean("C"),
    ),
]

# (C.18) and (C.19) with B = 0 are two linear equations, solved here by Cramer's rule.

amplitude, A, C = theta * sqrt(lam), s, d * (z * s + 1)
system = Matrix([[1 + amplitude**2 * A, amplitude * A], [amplitude * C, 1]])
uGu, uGXv = system.adjugate() * Matrix([A, 0]) / system.det()
denominator = theta**2 * lam * z * s + theta**2 * lam + 1

spiked_forms = [
    Claim(
        row,
        f"The limit of {name}, for z > d₊",
        printed=printed,
        let=transforms,
        derived=solved,
        where=[z > d_plus, theta**2 * lam < sqrt(d)],
        reading=ON_AN_INTERVAL,
        simulation=run.mean(name),
        uses=["jcl:C.18", "jcl:C.19", "jcl:C.24"],
    )
    for row, name, printed, solved in (
        ("jcl:C.25", "⟨u, G X v⟩", -theta * d * sqrt(lam) * s * (z * s + 1) / denominator, uGXv),
        ("jcl:C.25", "⟨u, G u⟩", s / denominator, uGu),
        ("jcl:C.26", "⟨u, G Y v⟩", (amplitude * z * s + amplitude) / denominator, amplitude * uGu + uGXv),
    )
]

kernel = lam * dsigma / (lam * z * s + lam + 1)
semicircle_kernel = lam * ds_sc / (lam * s_sc + sqrt(d))

shift = [
    Claim(
        "jcl:C.27",
        "The change of the trace, for z < 0",
        printed=-k * kernel,
        let=transforms,
        quadrature=Integral(-2 * k * sqrt(lam) * by_z(amplitude * uGu + uGXv), (theta, 0, 1)),
        where=[z < 0],
        reading=ON_AN_INTERVAL,
        simulation=run.mean(trace_change("spiked", "null")),
        uses=["jcl:C.16", "jcl:C.26"],
    ),
    Claim(
        "jcl:C.28",
        "The Marchenko–Pastur transform as the semicircle's",
        printed=sqrt(d) * (z * s + 1),
        let=transforms,
        derived=transforms[s_sc].xreplace({z: phi}),
        where=[off_bulk],
        uses=["jcl:B.1", "jcl:B.2"],
    ),
    Claim(
        "jcl:C.29",
        "The integral in the variable φ, for every f̃ = 1/(y − x)",
        printed=semicircle_kernel,
        let={name: transforms[name].xreplace({z: y}) for name in (s_sc, ds_sc)},
        derived=pulled_back(kernel).xreplace({z: y}),
        quadrature=cauchy(pulled_back(kernel)),
        where=[far, lam < sqrt(d)],
        uses=["jcl:C.28"],
    ),
    Claim(
        "jcl:C.30",
        "The change of the statistic, for every f̃ = 1/(y − x)",
        printed=k * cauchy(semicircle_kernel),
        derived=k * st.lss("spiked_mean", on_bulk(resolvent_function)).mean.expr.diff(k),
        where=[far, lam < sqrt(d)],
        uses=["jcl:C.13", "jcl:C.27", "jcl:C.29"],
    ),
]

# Theorem 5.5 again. It is an axiom, so `lss` is compared by quadrature alone.
# The noise is bimodal: at this size, the higher moments of sech noise still add an eighth to the variance.

g, limit = tilde(f), st.lss("spiked_mean", f)
bimodal = Experiment.spiked("spiked_mean", "2/5", rank=1, ratio="1/2", noise="bimodal", size=100, draws=800)
centred = bimodal.statistic(f, marchenko_pastur_mean(f))

theorem = [
    Claim(
        "jcl:C.31",
        "The variance, which the spikes leave alone, for a quadratic f",
        printed=2 * energy(g) + (w4 - 3) * Tau(g, 1) ** 2,
        derived=limit.variance,
        where=[w4 > 1],
        simulation=bimodal.variance(centred),
        uses=["jcl:C.30"],
    ),
    Claim(
        "jcl:C.32",
        "The mean, for a quadratic f",
        printed=ends(g) - Tau(g, 0) / 2 + (w4 - 3) * Tau(g, 2) + k * power_series(lam / sqrt(d), g),
        derived=limit.mean,
        where=[lam < sqrt(d), w4 > 1],
        simulation=bimodal.mean(centred),
        uses=["jcl:C.10", "jcl:C.30"],
    ),
]
