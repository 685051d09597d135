"""JCL Appendix C.2, C.3: the limits with a variance profile."""

from typing import Any

import numpy as np
from numpy.random import Generator
from sympy import Rational, Symbol

from spiketheory import Claim

from .._notation import F, G, d, k, lam
from ..appendix_b._letters import companion, stieltjes
from ._interpolations import RANK, THETA, Z, experiment, form, frame, inverse
from ._resolvents import M, N, dsigma, frak_s, off_bulk, s, transforms, z
from ._sech import sech, shifted

SNR = Rational(1, 2)


def record(rng: Generator, rows: int, columns: int) -> dict[str, Any]:
    """Of A(θ). The entries H_aα R_aα are those of A(θ) times those of G A(θ)."""
    u, v = frame(rows, rng), frame(columns, rng)
    centred, deviation, _ = shifted(np.sqrt(float(SNR) * columns) * u @ v.T, rng)
    start, step = centred / deviation / np.sqrt(columns), centred * (1 - 1 / deviation) / np.sqrt(columns)
    a = start + float(THETA) * step
    g = inverse(a @ a.T)
    mixed = g @ a
    left, right = (3 / 5 * spikes + 4 / 5 * np.roll(spikes, 1, axis=1) for spikes in (u, v))
    return {
        "⟨x, G y⟩": form(left, g @ u),
        "⟨x, 𝒢 y⟩": form(right, np.linalg.solve(a.T @ a - float(Z) * np.eye(columns), v)),
        "Σ u² H R": np.sum(a * mixed, axis=1) @ np.sum(u**2, axis=1) / RANK,
        "Σ v² H R": np.sum(a * mixed, axis=0) @ np.sum(v**2, axis=1) / RANK,
        "2N Σ (u vᵀ)² H R": 2 * columns * np.sum((u @ v.T) ** 2 * a * mixed),
        "Σ ∂θ A (G A)": np.sum(step * mixed),
        "∂θ Tr G": -2 * np.sum(step * (g @ mixed)),
    }


run = experiment("A(θ) for sech noise", record, 30, snr=SNR, noise=sech, xy="3/5")
xy = Symbol("xy", real=True)  # ⟨x, y⟩

isotropic = [
    Claim(
        row,
        f"The limit of {name}",
        printed=transform * xy,
        let=transforms,
        simulation=run.mean(name),
        special_case="one simulated ensemble, of sech noise",
        uses=[dyson_row, "jcl:C.64"],
    )
    for row, name, transform, dyson_row in (
        ("jcl:C.68", "⟨x, G y⟩", s, "jcl:C.59"),
        ("jcl:C.69", "⟨x, 𝒢 y⟩", frak_s, "jcl:C.60"),
    )
]

# The rest follow by the exact sums of (C.93) and (C.94), since R_aa tends to s, and R_αα to z𝔰. All the rows
# add up to what all the columns do, so a row's sum is also a column's over d.

along_row, along_column = 1 + z * stieltjes, 1 + z * companion
weighted = k * (along_row + along_column / d)
rate = lam * (G - F) / 4 * weighted

limits = [
    Claim(
        row,
        f"The limit of {name}",
        printed=printed,
        let=transforms,
        derived=derived,
        where=[off_bulk],
        simulation=run.mean(name),
        uses=uses,
    )
    for row, name, printed, derived, uses in (
        ("jcl:C.93", "Σ u² H R", 1 + z * s, along_column / d, ["jcl:C.68"]),
        ("jcl:C.94", "Σ v² H R", d * (1 + z * s), along_column, ["jcl:C.69"]),
        ("jcl:C.95", "2N Σ (u vᵀ)² H R", 2 * k * (z * s + 1), weighted, ["jcl:C.93", "jcl:C.94"]),
        ("jcl:C.108", "Σ ∂θ A (G A)", (G - F) * lam * k / 2 * (1 + z * s), rate, ["jcl:C.91", "jcl:C.95"]),
        ("jcl:C.109", "∂θ Tr G", -lam * (G - F) * k * dsigma, -2 * rate.diff(z), ["jcl:C.89", "jcl:C.108"]),
    )
]

# A constant profile S_ij = c/N rescales the matrix, so the solution of the Dyson equations is known.

c, S = Symbol("c", positive=True), Symbol("S_ij", positive=True)
rescaled = {name: transforms[name].xreplace({z: z / c}) / c for name in (s, frak_s)} | {S: c / N, M: d * N}

dyson = [
    Claim(
        row,
        f"The Dyson equation of the {side}, for every constant profile",
        printed=printed,
        let=rescaled,
        derived=-1 / own,
        where=[z < 0],
        special_case="constant variance profiles",
    )
    for row, side, printed, own in (
        ("jcl:C.59", "rows", z + N * S * z * frak_s, s),
        ("jcl:C.60", "columns", z + M * S * z * s, frak_s),
    )
]
