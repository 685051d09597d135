"""JCL Appendix B.6: local laws for correlated matrices."""

from typing import Any

import numpy as np
from numpy.random import Generator
from sympy import Expr, Identity, MatrixSymbol, S, Trace, sqrt

from spiketheory import Claim, Correction, Count, Experiment
from spiketheory import matrices as rm

from .. import _errata
from .._counting import mean_diagonal, resolvent_count
from .._notation import d
from ._letters import (
    E_q,
    M,
    N,
    V_q,
    along_u,
    companion,
    correlated,
    delta,
    inner,
    noise_B,
    outside,
    s,
    s_,
    sigma,
    transforms,
    w_A,
    w_AB,
    z,
)

# The rows are exchangeable, so every diagonal entry has the mean of the diagonal. The others are small in
# mean square, since the matrices are bounded.


def entries(name: str, left: str, right: str, of_Q: bool = False) -> Count:
    return correlated(f"the diagonal of {name}", mean_diagonal, left, right, of_Q)


def law(row: str, title: str, printed: Expr, moments: Count, *uses: str, **more: Any) -> Claim:
    return Claim(row, title, printed=printed, let=transforms, moments=moments, uses=uses, **more)


rho = E_q / sqrt(V_q)
quadratic, mixed = w_A * s_ + w_AB**2 * z * s * s_**2, w_AB * s_ + w_AB * z * s * s_**2
s_tilde = sigma * rho
s_check = z * s * (d * s + (d - 1) / z) ** 2 * E_q**2 / V_q + (d * s + (d - 1) / z)

entrywise = [
    law(
        "jcl:B.28",
        "The entries of A𝒢Aᵀ",
        (w_A * s_ + w_AB**2 * z * s_ * s_**2) * delta,
        entries("A𝒢Aᵀ", "A", "A"),
        "jcl:B.46",
        correction=Correction(quadratic * delta, _errata.fraktur),
    ),
    law("jcl:B.29", "The entries of A𝒢Bᵀ", mixed * delta, entries("A𝒢Bᵀ", "A", "B"), "jcl:B.45", "jcl:B.47"),
    law("jcl:B.30", "The entries of B𝒢Aᵀ", mixed * delta, entries("B𝒢Aᵀ", "B", "A"), "jcl:B.45", "jcl:B.47"),
    law(
        "jcl:B.31",
        "The entries of K",
        s_tilde * delta,
        entries("K", "B", "A", of_Q=True),
        "jcl:B.30",
        "jcl:B.32",
    ),
    law(
        "jcl:B.31",
        "The entries of 𝒦",
        s_check * delta,
        entries("𝒦", "A", "A", of_Q=True),
        "jcl:B.28",
        "jcl:B.32",
    ),
]

Q, X = MatrixSymbol("Q", M, N), MatrixSymbol("X", M, N)
G, G_ = (Q * Q.T - z * Identity(M)).I, (Q.T * Q - z * Identity(N)).I
definition_of_K = Claim(
    "jcl:B.31",
    "K is the mixed matrix of Lemma B.6",
    printed=Q * G * X.T,
    derived=G * Q * X.T,
    correction=Correction(Q * G_ * X.T, _errata.wrong_resolvent),
)


def exact(row: str, title: str, printed: Expr, derived: Expr, *uses: str, **more: Any) -> Claim:
    """The derived side takes 𝔰 from the law of the companion matrix."""
    derived = derived.xreplace({s_: companion})
    return Claim(
        row, title, printed=printed, let=transforms, derived=derived, where=outside, uses=uses, **more
    )


diagonal_limits = [
    exact("jcl:B.32", "s̃ is (B.29) for X and Q", s_tilde, mixed.subs(w_AB, rho), "jcl:B.29"),
    exact("jcl:B.32", "š is (B.28) for X and Q", s_check, quadratic.subs({w_A: 1, w_AB: rho}), "jcl:B.28"),
]

on_diagonal = {delta: S.One}
latin = resolvent_count("the diagonal of G", lambda n: mean_diagonal((noise_B * noise_B.T) ** n), on_diagonal)
greek = resolvent_count(
    "the diagonal of 𝒢", lambda n: mean_diagonal((noise_B.T * noise_B) ** n), on_diagonal, 1 / z
)
across = Count(
    "the mean square entry of the terms (BBᵀ)ⁿB of GB, up to n = 2",
    lambda: sum(rm.limit(Trace((noise_B * noise_B.T) ** (2 * n + 1)) / rm.N**2).expr for n in range(3)),
)
linearisation = [
    law("jcl:B.40", "The Latin entries of R", s * delta, latin, "jcl:B.35"),
    law("jcl:B.40", "The Greek entries of R", z * s_ * delta, greek, "jcl:B.35"),
    law("jcl:B.40", "The mixed entries of R", S.Zero, across, "jcl:B.36"),
]


def record(rng: Generator, rows: int) -> dict[str, float]:
    columns = 3 * rows // 2
    B = rng.uniform(-(3**0.5), 3**0.5, (rows, columns))
    resolvent = np.linalg.inv(B.T @ B / columns + np.eye(columns) / 2)
    return {"sum over α = β": (B**4 @ resolvent.diagonal()).mean() / columns}


run = Experiment.sized(
    "uniform noise B, with A = B³ entrywise", record, 160, 40, ratio="2/3", z="-1/2", w_AB="9/5"
)

diagonal = [
    Claim(
        "jcl:B.42",
        "The sum over α = β",
        printed=w_AB * s_,
        let=transforms,
        simulation=run.mean("sum over α = β"),
        special_case="one simulated ensemble",
        uses=["jcl:B.40"],
    ),
    exact(
        "jcl:B.45",
        "The limit of a diagonal entry of A𝒢Bᵀ",
        w_AB * sigma * rho,
        mixed,
        "jcl:B.41",
        "jcl:B.42",
        "jcl:B.43",
        "jcl:B.45-identity",
        correction=Correction(w_AB * sigma, _errata.correlation_twice),
    ),
    exact("jcl:B.45-identity", "The product z s(z) 𝔰(z)", -sigma, z * s * s_, "jcl:B.17"),
    law(
        "jcl:B.46",
        "The limit of a diagonal entry of A𝒢Aᵀ",
        quadratic,
        entries("A𝒢Aᵀ", "A", "A"),
        "jcl:B.40",
        "jcl:LemB.10",
    ),
]

isotropic = law(
    "jcl:LemB.12",
    "The isotropic law for A𝒢Aᵀ",
    quadratic * inner,
    correlated("⟨u, A𝒢Aᵀ u⟩", along_u, "A", "A"),
    "jcl:B.28",
    "jcl:B.49",
    "jcl:B.6.3-op-a",
    "jcl:B.6.3-op-b-AGA",
    "jcl:B.6.3-op-b-AGB",
    "jcl:B.50",
    "jcl:B.51",
)

# Lemma B.12 for A = Q + X, less the same for A = Q and for A = X.
polarised = sum(
    sign * quadratic.subs({w_A: i**2 + 2 * i * j * rho + j**2, w_AB: i + j * rho})
    for sign, i, j in ((1, 1, 1), (-1, 1, 0), (-1, 0, 1))
)
polarisation = [
    exact("jcl:B.6-polarisation", title, step, polarised, "jcl:LemB.12")
    for title, step in (
        (
            "Twice the mixed form, by polarisation",
            2 * s_ * (1 + rho)
            + z * s * s_**2 * (1 + rho) ** 2
            - s_
            - z * s * s_**2
            - s_
            - z * s * s_**2 * rho**2,
        ),
        ("The same, collected", 2 * rho * (s_ + z * s * s_**2)),
        ("The same, in s(z) alone", 2 * rho * (z * s + 1)),
    )
]
