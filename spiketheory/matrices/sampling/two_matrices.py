"""Samplers for the methods that look for a signal in two views."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy
from numpy.random import Generator

from spiketheory.errors import DomainError, UnknownNameError
from spiketheory.matrices.sampling.ensembles import Views, ViewsEnsemble
from spiketheory.matrices.sampling.implicit import ImplicitViews, top_of_operator
from spiketheory.matrices.sampling.one_matrix import check_spectrum
from spiketheory.matrices.sampling.priors import Array
from spiketheory.matrices.sampling.reduced import bartlett
from spiketheory.matrices.sampling.runner import Record, Sampler
from spiketheory.matrices.sampling.storage import Dense, Triangle

IMPLICIT_FROM = 10_000
"""The size from which the matrices are no longer stored."""

_Top = Callable[[Array], tuple[Any, Array]]
_Found = tuple[Any, Array, Array]
"""The outlier, and the estimated directions in X and in Y, at any length."""


def pair(ensemble: ViewsEnsemble, method: str, dense: bool = False) -> Sampler:
    """A method's ``outlier``, ``overlap_x`` and ``overlap_y``.

    The joint method also has the whole ``overlap``, and its eigenvector's ``weight_x`` in X.
    """
    if method not in _METHODS:
        raise UnknownNameError.among("method", method, _METHODS)
    if method == "optimal" and not (ensemble.a or ensemble.b):
        raise DomainError("the optimal weights vanish at a = b = 0, and leave no matrix")
    if (
        min(ensemble.samples, max(ensemble.size_x, ensemble.size_y)) >= IMPLICIT_FROM
        and method != "cca"
        and not dense
    ):
        return implicit_pair(ensemble, method)
    return _sampler(
        ensemble, method, dense, partial(_pair, method, partial(_top, Dense if dense else Triangle))
    )


def implicit_pair(ensemble: ViewsEnsemble, method: str) -> Sampler:
    """The same at a cost that is free of the size, for a method that has an outlier and inverts nothing."""
    record = partial(_record, ImplicitViews, ensemble, partial(_pair, method, top_of_operator))
    return Sampler(f"{method} of {ensemble}", record, 1e-2, 2e7)


def spectrum(ensemble: ViewsEnsemble, method: str, dense: bool = False) -> Sampler:
    """The N_X ``eigenvalues`` of C Cᵀ: for ``"cca"``, C is the cross covariance of the whitened views."""
    check_spectrum(min(ensemble.size_x, ensemble.samples))
    return _sampler(ensemble, method, dense, partial(_spectrum, method))


def _sampler(ensemble: ViewsEnsemble, method: str, dense: bool, keep: Callable[[Views], Record]) -> Sampler:
    samples, sizes = ensemble.samples, (ensemble.size_x, ensemble.size_y)
    if method == "cca" and sum(sizes) > samples:
        raise DomainError(f"CCA needs N_X + N_Y ≤ T, and the sizes are {sizes} and {samples}")
    columns = sum(size if dense else min(size, samples + 1) for size in sizes)
    rows = samples if dense else min(samples, columns + 1)
    seconds = 3e-4 + columns * (1e-8 * rows + 2e-11 * columns * (rows + columns * (5 if dense else 0)))
    record = partial(_record, ViewsEnsemble.draw if dense else bartlett, ensemble, keep)
    return Sampler(f"{method} of {ensemble}", record, seconds, 8 * columns * (3 * rows + 4 * columns))


def _record(
    draw: Callable[..., Any], ensemble: ViewsEnsemble, keep: Callable[[Views], Record], rng: Generator
) -> Record:
    return keep(draw(ensemble, rng))


def _top(storage: type[Dense], matrix: Array) -> tuple[Any, Array]:
    values, vectors = storage.of(matrix).top(1)
    return values[0], vectors[:, 0]


def _pair(method: str, top: _Top, views: Views) -> Record:
    value, in_x, in_y = _METHODS[method](views, top)
    along_x, along_y, a, b = in_x @ views.v_x, in_y @ views.v_y, views.ensemble.a, views.ensemble.b
    record = {
        "outlier": value,
        "overlap_x": along_x**2 / (in_x @ in_x),
        "overlap_y": along_y**2 / (in_y @ in_y),
    }
    if method == "joint":
        angle = np.arctan2(b, a)
        record |= {
            "overlap": (np.cos(angle) * along_x + np.sin(angle) * along_y) ** 2,
            "weight_x": in_x @ in_x,
        }
    return record


def _spectrum(method: str, views: Views) -> Record:
    cross = _whitened(views)[0] if method == "cca" else views.block(0, 1)
    ensemble = views.ensemble
    rank = min(ensemble.samples, ensemble.size_x, ensemble.size_y)
    values = Dense(cross @ cross.T).eigenvalues()[:rank]
    return {"eigenvalues": np.pad(values, (0, ensemble.size_x - rank))}


def _self(views: Views, top: _Top) -> _Found:
    (value, in_x), (_, in_y) = top(views.block(0, 0)), top(views.block(1, 1))
    return value, in_x, in_y


def _joint(views: Views, top: _Top) -> _Found:
    value, vector = top(views.covariance)
    return value, vector[: len(views.v_x)], vector[len(views.v_x) :]


def _optimal(views: Views, top: _Top) -> _Found:
    """PCA with the views weighted by a/√(a² + q_x) and b/√(b² + q_y). Each is projected on the scores."""
    model, split, covariance = views.ensemble, len(views.v_x), views.covariance
    amplitudes, ratios = np.array([model.a, model.b]), np.array([model.size_x, model.size_y]) / model.samples
    weights = np.repeat(amplitudes / np.sqrt(amplitudes**2 + ratios), [split, len(views.v_y)])
    if isinstance(covariance, np.ndarray):
        value, vector = top(weights[:, None] * covariance * weights)
    else:
        diagonal = scipy.sparse.linalg.aslinearoperator(scipy.sparse.diags_array(weights))
        value, vector = top(diagonal @ covariance @ diagonal)
    projection = covariance @ (weights * vector)
    return value, projection[:split], projection[split:]


def _cross(views: Views, top: _Top) -> _Found:
    square, in_x, in_y = _singular(views.block(0, 1), top)
    return np.sqrt(square), in_x, in_y


def _cca(views: Views, top: _Top) -> _Found:
    cross, root_x, root_y = _whitened(views)
    square, in_x, in_y = _singular(cross, top)
    return square, scipy.linalg.solve_triangular(root_x, in_x), scipy.linalg.solve_triangular(root_y, in_y)


def _singular(matrix: Array, top: _Top) -> _Found:
    square, left = top(matrix @ matrix.T)
    return square, left, matrix.T @ left


def _whitened(views: Views) -> tuple[Array, Array, Array]:
    """The cross covariance of the whitened views, and the upper Cholesky factors that whiten them."""
    root_x, root_y = scipy.linalg.cholesky(views.block(0, 0)), scipy.linalg.cholesky(views.block(1, 1))
    half = scipy.linalg.solve_triangular(root_x, views.block(0, 1), trans="T")
    return scipy.linalg.solve_triangular(root_y, half.T, trans="T").T, root_x, root_y


_METHODS = {"self": _self, "joint": _joint, "cross": _cross, "optimal": _optimal, "cca": _cca}
