"""What is kept of one drawn matrix: its eigenvalues, largest first, and its squared overlaps."""

from typing import Any, Literal

import numpy as np
from numpy.random import Generator

from spiketheory.sampling.ensembles import Spiked, TwoViews

Record = dict[str, Any]
Method = Literal["self", "joint", "cross"]


def spectrum(ensemble: Spiked, rng: Generator) -> Record:
    """The eigenvalues of a Wigner matrix, or of Y Yᵀ."""
    matrix = ensemble.draw(rng).matrix
    if ensemble.model != "spiked_wigner":
        matrix = matrix @ matrix.T if ensemble.size <= ensemble.samples else matrix.T @ matrix
    return {"eigenvalues": np.pad(np.linalg.eigvalsh(matrix)[::-1], (0, ensemble.size - len(matrix)))}


def top_pair(ensemble: Spiked, rng: Generator) -> Record:
    """The largest eigenvalue, and its vectors' overlaps with the first spike."""
    draw = ensemble.draw(rng)
    if ensemble.model == "spiked_wigner":
        value, vector = _top(draw.matrix)
    else:
        value, vector = _top(draw.matrix @ draw.matrix.T)
    record = {"outlier": value, "overlap": (vector @ draw.left[:, 0]) ** 2}
    if ensemble.model == "spiked_mean":
        record["right_overlap"] = (vector @ draw.matrix @ draw.right[:, 0]) ** 2 / value
    return record


def two_view_pair(ensemble: TwoViews, method: Method, rng: Generator) -> Record:
    """The outlier of one of SRN's methods, and the overlaps of its estimates."""
    covariance, split = ensemble.covariance(rng), ensemble.size_x
    record = {}
    if method == "self":
        (value, in_x), (_, in_y) = _top(covariance[:split, :split]), _top(covariance[split:, split:])
    elif method == "joint":
        value, vector = _top(covariance)
        in_x, in_y = vector[:split], vector[split:]
        overlap = (vector @ ensemble.signal) ** 2 / (ensemble.a**2 + ensemble.b**2)
        record = {"overlap": overlap, "weight_x": in_x @ in_x}
    else:
        cross = covariance[:split, split:]
        square, in_x = _top(cross @ cross.T)
        value, in_y = np.sqrt(square), in_x @ cross
    overlap_x, overlap_y = (part[0] ** 2 / (part @ part) for part in (in_x, in_y))
    return record | {"outlier": value, "overlap_x": overlap_x, "overlap_y": overlap_y}


def _top(matrix: Any) -> tuple[Any, Any]:
    from scipy.linalg import eigh

    values, vectors = eigh(matrix, subset_by_index=[len(matrix) - 1] * 2)
    return values[0], vectors[:, 0]
