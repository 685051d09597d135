"""PCA of two views side by side, with the relative weight estimated from the data."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import sympy as sp

from spiketheory.formulas.formula import Formula
from spiketheory.inference.data.inputs import Array
from spiketheory.theory.two_views import weighted_views as theory

SCANNED = np.linspace(0.02, 0.98, 13)
"""The shares of X in the squared weights that are tried, after each view is scaled to its own noise."""

REFINEMENTS = 3


@dataclass(frozen=True)
class _Fit:
    """The top eigenpair at some weights. `steepness` is 0 at the edge, and tends to 1 far beyond it."""

    outlier: float
    vector: Array
    steepness: float
    better: tuple[float, float] | None


def optimal_pair(scores_x: Array, scores_y: Array, q_x: float, q_y: float) -> tuple[float, Array, Array]:
    """The top eigenvalue, and its vector's part in each view, for white views scaled by 1/√samples.

    A scan finds the weights at which the eigenvalue stands out most. The eigenvalue and the vector's length
    in X then give the amplitudes, and those give the best weights.
    """
    from scipy.optimize import brentq
    from scipy.sparse.linalg import svds

    turning, outlier, slope, *best = _formulas()
    split = scores_x.shape[1]

    def fit(weight_x: float, weight_y: float) -> _Fit:
        point = {"q_x": q_x, "q_y": q_y, "weight_x": float(weight_x), "weight_y": float(weight_y)}
        data = np.hstack([scores_x * weight_x**0.5, scores_y * weight_y**0.5])
        _, (singular,), (vector,) = svds(data, k=1, tol=1e-8, v0=np.ones(min(data.shape)))
        top, least = float(singular**2), turning(**point)
        if top <= outlier(theta=least, **point):
            return _Fit(top, vector, top / outlier(theta=least, **point) - 1, None)
        point["theta"] = brentq(lambda theta: outlier(theta=theta, **point) - top, least, top)
        squares = [formula(length=float(vector[:split] @ vector[:split]), **point) for formula in best]
        weights = [max(square, 1e-3 * max(squares)) for square in squares]
        better = (weights[0] / (weights[0] + q_x), weights[1] / (weights[1] + q_y))
        return _Fit(top, vector, slope(**point), better)

    found = max(
        (fit(s / (1 + q_x**0.5), (1 - s) / (1 + q_y**0.5)) for s in SCANNED), key=lambda f: f.steepness
    )
    for _ in range(REFINEMENTS):
        if found.better is not None and (refined := fit(*found.better)).better is not None:
            found = refined
    return found.outlier, found.vector[:split], found.vector[split:]


@cache
def _formulas() -> list[Formula]:
    outlier, length = theory.OUTLIER, sp.Symbol("length", real=True)
    exprs = [theory.turning_point(), outlier, outlier.diff(theory.theta), *theory.amplitudes(length)]
    return [Formula(expr, parameters=sorted(outlier.free_symbols, key=str)) for expr in exprs]
