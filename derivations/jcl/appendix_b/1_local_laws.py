"""JCL Appendix B.1: the isotropic local laws."""

import numpy as np
from numpy.random import Generator
from sympy import Le, Symbol, sqrt

from spiketheory import Claim, Correction, Experiment

from .. import _errata
from .._notation import d, d_minus, d_plus, x
from .._statistics import marchenko_pastur_mean, semicircle_mean
from ._letters import (
    Record,
    correlated,
    inner,
    outside,
    points,
    s,
    semicircle,
    stieltjes,
    transforms,
    unit_pair,
    z,
)

N, chance = Symbol("N", positive=True), Symbol("P(Ω)")
overwhelming_probability = Claim(
    "jcl:DefB.1",
    "An event that fails with chance N⁻³ meets the definition, at D = 2",
    printed=Le(chance, N**-2),
    let={chance: 1 - N**-3},
    where=[N >= 1],
    special_case="one event, since this is a definition",
    correction=Correction(Le(1 - chance, N**-2), _errata.complement),
)

semicircle_transform = Claim(
    "jcl:B.1",
    "The Stieltjes transform of the semicircle",
    printed=(-z + sqrt(z**2 - 4)) / 2,
    derived=semicircle,
    quadrature=semicircle_mean(1 / (x - z)),
    where=[(z < -2) | (z > 2)],
    correction=Correction((-z + sqrt(z - 2) * sqrt(z + 2)) / 2, _errata.semicircle_branch),
    uses=["jcl:2.2"],
)


def wigner(at: float) -> Experiment:
    def record(rng: Generator) -> Record:
        upper = np.triu(rng.choice([-0.05, 0.05], (400, 400)))
        u, v = unit_pair(rng, 400)
        return {"form": u @ np.linalg.solve(upper + np.triu(upper, 1).T - at * np.eye(400), v)}

    return Experiment(f"400 × 400 random signs, z = {at}", record, 400, 40, z=at, inner="4/5")


isotropic_semicircle = Claim(
    "jcl:LemB.3",
    "The isotropic semicircle law",
    printed=s * inner,
    let={s: semicircle},
    simulation=[wigner(at).mean("form") for at in (2.5, -3)],
    uses=["jcl:B.1"],
)

marchenko_pastur_transform = Claim(
    "jcl:B.2",
    "The Stieltjes transform of the Marchenko–Pastur law",
    printed=((1 - d - z) + sqrt((1 - d - z) ** 2 - 4 * d * z)) / (2 * d * z),
    derived=stieltjes,
    quadrature=marchenko_pastur_mean(1 / (x - z)),
    where=outside,
    correction=Correction(
        ((1 - d - z) + sqrt(z - d_minus) * sqrt(z - d_plus)) / (2 * d * z), _errata.marchenko_pastur_branch
    ),
    uses=["jcl:2.4"],
)


def forms(rng: Generator, _: np.ndarray, X: np.ndarray, resolvent: np.ndarray) -> Record:
    (u1, u2), (v1, v2) = (unit_pair(rng, size) for size in X.shape)
    return {"right form": v1 @ resolvent @ v2, "left form": u1 @ X @ resolvent @ (X.T @ u2)}


runs = [correlated("a resolvent", forms, at, 30) for at in points]
isotropic_marchenko_pastur = [
    Claim(
        "jcl:LemB.4",
        f"The isotropic Marchenko–Pastur law, for {side} vectors",
        printed=limit * inner,
        let=transforms,
        simulation=[run.mean(f"{side} form") for run in runs],
        uses=["jcl:B.2"],
    )
    for side, limit in (("right", -(1 / (z * s) + 1)), ("left", z * s + 1))
]
