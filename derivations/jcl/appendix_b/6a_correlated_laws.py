"""JCL Appendix B.6: local laws for correlated matrices."""

from typing import Any

import numpy as np
from numpy.random import Generator
from sympy import Expr, Identity, MatrixSymbol, S, sqrt

from spiketheory import Claim, Correction, Experiment, Measurement

from .. import _errata
from .._notation import d
from ._letters import (
    E_q,
    M,
    N,
    Record,
    V_q,
    companion,
    correlated,
    delta,
    inner,
    outside,
    points,
    s,
    s_,
    sigma,
    transforms,
    unit_pair,
    w_A,
    w_AB,
    z,
)


def diagonal_and_rest(name: str, matrix: Any) -> Record:
    """The mean of the diagonal entries, and the mean square of the others."""
    diagonal, size = matrix.diagonal(), len(matrix)
    rest = ((matrix**2).sum() - diagonal @ diagonal) / (size * (size - 1))
    return {f"diagonal entry of {name}": diagonal.mean(), f"square off the diagonal of {name}": rest}


def experiment(at: Expr) -> Experiment:
    """A = 3X/2 and B = Q."""
    point = float(at)

    def record(rng: Generator, X: Any, B: Any, resolvent: Any) -> Record:
        A, (x, y) = 1.5 * X, unit_pair(rng, len(X))
        AG, BG = A @ resolvent, B @ resolvent
        AGA, AGB = AG @ A.T, AG @ B.T
        G = np.linalg.inv(B @ B.T - point * np.eye(len(B)))
        matrices = {
            "A𝒢Aᵀ": AGA,
            "A𝒢Bᵀ": AGB,
            "B𝒢Aᵀ": AGB.T,
            "K": AGB.T / 1.5,
            "𝒦": AGA / 1.5**2,
            "G": G,
            "z𝒢": point * resolvent,
        }
        return {
            key: value for item in matrices.items() for key, value in diagonal_and_rest(*item).items()
        } | {
            "square entry of GB": (BG**2).mean(),
            "form of A𝒢Aᵀ": x @ AGA @ y,
            "sum over α = β": ((A * B) @ resolvent.diagonal()).mean(),
            "sum over α = β for A𝒢Aᵀ": ((A * A) @ resolvent.diagonal()).mean(),
        }

    return correlated("A = 3X/2, B = Q", record, at, 40, w_A="9/4", w_AB=6 / (5 * sqrt(S(44) / 35)))


runs = [experiment(at) for at in points]


def means(name: str) -> list[Measurement]:
    return [run.mean(name) for run in runs]


def entries(name: str) -> list[Measurement]:
    """For a formula in δ_ij, on the diagonal and off it."""
    return [
        *(mean.at(delta=1) for mean in means(f"diagonal entry of {name}")),
        *(
            mean.at(delta=0).through(lambda limit: limit**2)
            for mean in means(f"square off the diagonal of {name}")
        ),
    ]


def law(row: str, title: str, printed: Expr, simulation: list[Measurement], *uses: str, **more: Any) -> Claim:
    return Claim(row, title, printed=printed, let=transforms, simulation=simulation, uses=uses, **more)


rho = E_q / sqrt(V_q)
quadratic, mixed = w_A * s_ + w_AB**2 * z * s * s_**2, w_AB * s_ + w_AB * z * s * s_**2
s_tilde = sigma * rho
s_check = z * s * (d * s + (d - 1) / z) ** 2 * E_q**2 / V_q + (d * s + (d - 1) / z)

entrywise = [
    law(
        "jcl:B.28",
        "The entries of A𝒢Aᵀ",
        (w_A * s_ + w_AB**2 * z * s_ * s_**2) * delta,
        entries("A𝒢Aᵀ"),
        "jcl:B.46",
        correction=Correction(quadratic * delta, _errata.fraktur),
    ),
    law("jcl:B.29", "The entries of A𝒢Bᵀ", mixed * delta, entries("A𝒢Bᵀ"), "jcl:B.45", "jcl:B.47"),
    law("jcl:B.30", "The entries of B𝒢Aᵀ", mixed * delta, entries("B𝒢Aᵀ"), "jcl:B.45", "jcl:B.47"),
    law("jcl:B.31", "The entries of K", s_tilde * delta, entries("K"), "jcl:B.30", "jcl:B.32"),
    law("jcl:B.31", "The entries of 𝒦", s_check * delta, entries("𝒦"), "jcl:B.28", "jcl:B.32"),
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

linearisation = [
    law("jcl:B.40", "The Latin entries of R", s * delta, entries("G"), "jcl:B.35"),
    law("jcl:B.40", "The Greek entries of R", z * s_ * delta, entries("z𝒢"), "jcl:B.35"),
    law("jcl:B.40", "The mixed entries of R", S.Zero, means("square entry of GB"), "jcl:B.36"),
]

diagonal = [
    law("jcl:B.42", "The sum over α = β", w_AB * s_, means("sum over α = β"), "jcl:B.40"),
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
        means("diagonal entry of A𝒢Aᵀ"),
        "jcl:B.40",
        "jcl:LemB.10",
    ),
    law("jcl:B.46", "Its sum over α = β", w_A * s_, means("sum over α = β for A𝒢Aᵀ")),
]

isotropic = law(
    "jcl:LemB.12",
    "The isotropic law for A𝒢Aᵀ",
    quadratic * inner,
    means("form of A𝒢Aᵀ"),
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
