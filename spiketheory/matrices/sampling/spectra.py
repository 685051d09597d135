"""What one spectrum shows of its limiting law. Eigenvalues come largest first, and null ones are 0."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy
from numpy.random import Generator

from spiketheory.matrices.sampling.priors import Array, Prior
from spiketheory.matrices.sampling.runner import Record
from spiketheory.matrices.sampling.storage import Triangle


def shown(
    observable: Callable[..., Any], points: list[tuple[Any, ...]], record: Record, rng: Generator
) -> Record:
    """The ``value`` of one of the functions below, with each of `points` as its further arguments."""
    with np.errstate(all="ignore"):
        return {"value": np.array([observable(record["eigenvalues"], *point) for point in points])}


def snapped(atoms: list[float], record: Record, rng: Generator) -> Record:
    """The eigenvalues, with those that miss one of `atoms` only by rounding set to it."""
    values = record["eigenvalues"]
    for point in atoms:
        values = np.where(abs(values - point) <= 1e-12 * abs(values).max(), point, values)
    return {"eigenvalues": values}


def pdf(values: Array, x: float) -> Any:
    """The share of the eigenvalues in a window around x, divided by its width."""
    bulk = values[values != 0]
    reach = _resolution(bulk)
    return np.count_nonzero(abs(bulk - x) < reach) / (2 * reach * len(values))


def cdf(values: Array, x: float) -> Any:
    """The share at and below x."""
    return np.mean(values <= x)


def ppf(values: Array, p: float) -> Any:
    """The least eigenvalue with a share p at and below it."""
    return np.quantile(values, p, method="inverted_cdf")


def lower_edge(values: Array) -> Any:
    """The least eigenvalue that is not null."""
    return values[values != 0][-1]


def upper_edge(values: Array) -> Any:
    """The largest eigenvalue."""
    return values[0]


def atom(values: Array) -> Any:
    """The share that is null."""
    return np.mean(values == 0)


def moment(values: Array, n: float) -> Any:
    """The mean of λⁿ."""
    return np.mean(values**n)


def cauchy(values: Array, z: complex, on_support: bool) -> Any:
    """The mean of 1/(z − λ). On the support it is extrapolated from two points above z."""
    if not on_support:
        return np.mean(1 / (z - values))
    bulk, null = values[values != 0], np.count_nonzero(values == 0)
    step = 1j * _resolution(bulk) / 2
    continuous = np.sum(2 / (z + step - bulk) - 1 / (z + 2 * step - bulk))
    return (continuous + (null and null / z)) / len(values)


def stieltjes(values: Array, z: complex, on_support: bool) -> Any:
    """The mean of 1/(λ − z)."""
    return -cauchy(values, z, on_support)


def d_transform(values: Array, z: complex, on_support: bool, aspect: float) -> Any:
    """z² times the Cauchy transforms of B Bᵀ and Bᵀ B at z², for `aspect` = rows / columns."""
    left = cauchy(values, z**2, on_support)
    return z**2 * left * (aspect * left + (1 - aspect) / z**2)


def r_transform(values: Array, z: complex, start: complex) -> Any:
    """The R near `start` at which the Cauchy transform at R + 1/z is z."""
    return _root(lambda r: np.mean((r - values) / (1 + z * (r - values))), start)


def inverse_cauchy(values: Array, z: complex, start: complex) -> Any:
    """The point near `start` at which the Cauchy transform is z."""
    return r_transform(values, z, start - 1 / z) + 1 / z


def s_transform(values: Array, z: complex, start: complex) -> Any:
    """The S near `start` at which the mean of λ/(w − λ) is z, for w = (1 + z)/(z S)."""
    return _root(lambda s: np.mean(values * s / (1 + z - z * s * values)) - 1, start)


def spiked(kind: str, strength: float, columns: int, record: Record, rng: Generator) -> Record:
    """The top pair after a spike in a uniform direction, which makes the matrix's eigenvectors irrelevant.

    The matrix is diagonal, or B Bᵀ for a diagonal B with this many `columns`. The result is that plus
    weight v vᵀ + v gᵀ + g vᵀ.
    """
    values = record["eigenvalues"]
    v, root = Prior("spherical").frame(len(values), 1, rng)[:, 0], np.sqrt(strength)
    weight, g = strength, 0 * v
    if kind == "multiplicative":
        gamma = np.sqrt(1 + strength) - 1
        weight, g = gamma**2 * (values @ v**2), gamma * values * v
    if kind == "rectangular":
        w = Prior("spherical").frame(columns, 1, rng)[: len(v), 0]
        image = np.sqrt(abs(values)) * np.pad(w, (0, len(v) - len(w)))
        g = root * image
    half = np.outer(v, weight * v / 2 + g)
    (top,), vectors = Triangle.of(half + half.T + np.diag(values)).top(1)
    kept = {"outlier": top, "overlap": (v @ vectors[:, 0]) ** 2}
    if kind == "rectangular":
        kept["right_overlap"] = ((image + root * v) @ vectors[:, 0]) ** 2 / top
    return kept


def _resolution(bulk: Array) -> Any:
    """A length between the eigenvalues' spacing and their range, so that smoothing costs O(1/size)."""
    return (bulk[0] - bulk[-1]) / (4 * np.sqrt(len(bulk)))


def _root(function: Callable[[Any], Any], start: complex) -> Any:
    """By the secant method: NaN if it does not converge."""
    try:
        return scipy.optimize.newton(function, start, tol=1e-12, rtol=1e-12)
    except RuntimeError:
        return np.nan
