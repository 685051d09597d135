"""The letters of JCL's Appendix B, and the correlated noise on which its local laws are simulated."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator
from sympy import Expr, Identity, MatrixExpr, Ne, Rational, symbols
from sympy.matrices.expressions.matexpr import MatrixElement

import spiketheory as st

from .._notation import d, d_minus, d_plus

M, N = symbols("M N", integer=True, positive=True)
z, E_q, M_q, w_AB, delta, inner = symbols("z E_q M_q w_AB delta inner", real=True)
V_q, w_A = symbols("V_q w_A", positive=True)
s, s_, sigma = symbols("s sfrak sigma", real=True)  # s(z), 𝔰(z) and σ(z)

outside = [(z < d_minus) | (z > d_plus), Ne(z, 0)]
semicircle, stieltjes = (law.stieltjes.bind(z=z).expr for law in (st.Semicircle(), st.MarchenkoPastur()))
transforms = {s: stieltjes, s_: d * stieltjes + (d - 1) / z, sigma: z * stieltjes + 1}  # with (B.39)

# Independent of (B.39): XᵀX/d is a Wishart matrix of ratio 1/d.
companion = stieltjes.xreplace({d: 1 / d, z: z / d}) / d

points = (Rational(-1, 2), Rational(4))  # one on each side of the simulated bulk

Record = dict[str, Any]
entry = MatrixElement  # unlike indexing, it leaves a product as it is written


def without(size: Expr, removed: Sequence[Expr | int]) -> MatrixExpr:
    """The identity matrix with these diagonal entries set to zero."""
    axes = [Identity(size)[:, index] for index in removed]
    return sum((-axis * axis.T for axis in axes), Identity(size))


def unit_pair(rng: Generator, size: int) -> Any:
    """Two unit vectors whose inner product is 4/5."""
    frame = np.linalg.qr(rng.standard_normal((size, 2)))[0]
    return frame[:, 0], frame @ [0.8, 0.6]


def correlated(
    name: str, record: Callable[[Generator, Any, Any, Any], Record], at: Expr, draws: int, **values: object
) -> st.Experiment:
    """`record` takes a generator, X, Q and 𝒢 = (QᵀQ − z)⁻¹, for uniform noise and q(x) = x³ − x."""
    rows, columns, variance = 200, 300, Rational(44, 35)

    def draw(rng: Generator) -> Record:
        noise = rng.uniform(-(3**0.5), 3**0.5, (rows, columns))
        X, Q = noise / columns**0.5, noise * (noise**2 - 1) / float(columns * variance) ** 0.5
        return record(rng, X, Q, np.linalg.inv(Q.T @ Q - float(at) * np.eye(columns)))

    constants = {"ratio": Rational(rows, columns), "z": at, "E_q": "4/5", "V_q": variance, "inner": "4/5"}
    name = f"{name}, {rows} × {columns}, uniform noise, q = x³ − x, z = {at}"
    return st.Experiment(name, draw, rows, draws, **constants, **values)
