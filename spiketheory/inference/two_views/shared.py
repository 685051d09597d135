"""Two views of the same samples: SRN's estimators, and a test for a signal that the views share."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from spiketheory.errors import InputError, UnknownNameError
from spiketheory.inference.data.inputs import Array, Known, whole
from spiketheory.inference.noise_model.data_theory import COVARIANCE, Problem, inverse
from spiketheory.inference.noise_model.p_values import permutation_count, permutation_p_value
from spiketheory.inference.one_view.outliers import Outliers, count_outliers
from spiketheory.inference.two_views.weighted_pca import optimal_pair
from spiketheory.theory.laws.classical import CrossCovariance
from spiketheory.theory.two_views.methods import Latent

METHODS = ("self", "joint", "cross")
_LATENT, _CROSS = Latent(), CrossCovariance()
_LANCZOS_STEPS = 12


@dataclass(frozen=True)
class SharedSignal:
    """A pair of directions, in the data's units, whose scores are correlated.

    The amplitudes `a` and `b` of SRN's latent model and the expected squared cosines are None where that
    model gives none: below the cross covariance's edge, behind a stronger signal that only one view has, or
    if a view is not of low rank.
    """

    p_value: float
    singular_value: float
    direction_x: Array = field(repr=False)
    direction_y: Array = field(repr=False)
    a: float | None = None
    b: float | None = None
    overlap_x: float | None = None
    overlap_y: float | None = None


class View:
    """One view with white noise and over √samples, as its `scores` times its `loadings`."""

    def __init__(self, problem: Problem, found: Outliers):
        white, rank = found.white, found.rank
        if not white.is_low(rank):  # no noise can be told from the rest: the total variance sets the scales
            white, rank = white.of(white.data, white.known, uneven=False), 0
        self.problem, self.scales, self.is_spiked = problem, white.scales.columns, white is found.white
        self.ratio, self.samples = white.shape["ratio"], len(problem.data)
        spread = np.sqrt(white.bulk(rank).variance * white.data.shape[1] / self.ratio)
        self.loadings = white.principal_axes()
        self.scores = white.matrix @ (self.loadings.T / spread)

    def direction(self, weights: Array) -> Array:
        """A combination of the components, in the data's units."""
        vector = weights @ self.loadings * (self.scales / self.scales.max())
        return np.asarray(self.problem.padded(vector[None] / np.linalg.norm(vector))[0])

    @property
    def damping(self) -> Array:
        """The weights that bring the view's own outliers down to the edge."""
        edge = np.sqrt(COVARIANCE.outlier(snr=0.0, ratio=self.ratio))
        return np.asarray(edge / np.maximum(np.linalg.norm(self.scores, axis=0), edge))


def paired(x: Any, y: Any, known: Known) -> tuple[Problem, Problem]:
    """Two checked views."""
    first, second = (
        Problem.of(data, COVARIANCE.name, known, f"the data of {name}") for data, name in ((x, "X"), (y, "Y"))
    )
    if len(first.data) != len(second.data):
        raise InputError(
            f"the views must hold the same samples in their rows: X has {len(first.data)} rows, "
            f"and Y has {len(second.data)}"
        )
    return first, second


def thresholds(q_x: float, q_y: float) -> dict[str, float]:
    """For each method, the least amplitude a = b at which it finds both directions in the latent model."""

    def least(method: str) -> float:
        formula = getattr(_LATENT, method).threshold
        return inverse(lambda a: a - min(formula(b=a, q_x=q_x, q_y=q_y), 2 * a), 0.0, 1e-6) or 0.0

    return {method: least(method) for method in METHODS}


def shared_signals(
    x: View, y: View, level: float, max_rank: int | None, rng: np.random.Generator
) -> tuple[float, list[SharedSignal]]:
    """The p-value for independent views, and the pairs of directions that are significant in turn.

    Permuting the rows of one view keeps the structure of each. The statistic is the top singular value of the
    cross covariance, as it is and with each view's own outliers damped, which would otherwise hide the rest.
    """
    scores, dampings = [x.scores, y.scores], [x.damping, y.damping]
    most = min(
        x.samples - 2, *(part.shape[1] for part in scores), x.samples if max_rank is None else max_rank
    )
    count = permutation_count(level, 50 * (x.scores.size + y.scores.size))
    orders = np.column_stack([np.arange(x.samples), *(rng.permutation(x.samples) for _ in range(count))])
    signals: list[SharedSignal] = []
    while True:
        versions = [scores, [part * damping for part, damping in zip(scores, dampings, strict=True)]]
        statistics = np.array(
            [_top_singular_values(first, second, orders, rng) for first, second in versions]
        )
        statistics -= statistics.mean(axis=1, keepdims=True)
        statistics /= statistics.std(axis=1, keepdims=True) + 1e-12
        larger = statistics.max(axis=0)
        p_value = permutation_p_value(larger[0], larger[1:])
        if p_value > level or len(signals) >= most:
            return signals[0].p_value if signals else p_value, signals
        is_hidden = permutation_p_value(statistics[0, 0], larger[1:]) > level
        singular, *weights = _top_pair(*versions[is_hidden])
        is_latent = x.is_spiked and y.is_spiked and not is_hidden
        estimates = _latent_estimates(singular, scores, weights, x.ratio, y.ratio) if is_latent else {}
        signals.append(
            SharedSignal(p_value, singular, x.direction(weights[0]), y.direction(weights[1]), **estimates)
        )
        scores = [
            part - np.outer(part @ weight, weight) for part, weight in zip(scores, weights, strict=True)
        ]


def _top_pair(first: Array, second: Array) -> tuple[float, Array, Array]:
    left, singular, right = np.linalg.svd(first.T @ second, full_matrices=False)
    return float(singular[0]), left[:, 0], right[0]


def _top_singular_values(first: Array, second: Array, orders: Any, rng: np.random.Generator) -> Array:
    """That of firstᵀ second[order] for every order at once, by Golub and Kahan's bidiagonalisation.

    All orders take the same steps, so the permutation test is exact whether or not those have converged.
    Large views have no ties to resolve, and single precision nearly halves their time.
    """
    kind = np.float32 if first.size + second.size > 10**6 else float
    first, second = first.astype(kind, copy=False), second.astype(kind, copy=False)
    rows = orders * orders.shape[1] + np.arange(orders.shape[1])
    back = np.argsort(orders, axis=0) * orders.shape[1] + np.arange(orders.shape[1])
    start = rng.standard_normal((second.shape[1], 1)).astype(kind)
    before, now = np.zeros(1, kind), np.repeat(start, orders.shape[1], axis=1)
    now /= np.linalg.norm(now, axis=0)
    bidiagonal, norm = np.zeros((orders.shape[1], _LANCZOS_STEPS, _LANCZOS_STEPS + 1)), 0.0
    for step in range(2 * _LANCZOS_STEPS):
        source, target, index = (first, second, back) if step % 2 else (second, first, rows)
        image = target.T @ (source @ now).take(index) - norm * before
        norm = np.linalg.norm(image, axis=0)
        before, now = now, image / np.where(norm > 1e-9, norm, np.inf)
        bidiagonal[:, step // 2, (step + 1) // 2] = norm
    return np.asarray(np.linalg.svd(bidiagonal, compute_uv=False)[:, 0])


def _latent_estimates(
    singular: float, scores: list[Array], weights: list[Array], q_x: float, q_y: float
) -> dict[str, float]:
    """The amplitudes and overlaps from the two score vectors, by a cavity argument.

    The direction in X was fitted to Y's scores t, so X's scores s hold a share c = q_x σ g(σ²) of them.
    The noise in that direction is c²‖t‖²/q_x, and s − c t is what new samples would give: its variance is
    1 + a² overlap.
    """
    if singular**2 <= _CROSS.upper_edge(q_x=q_x, q_y=q_y):
        return {}
    s, t = (part @ weight for part, weight in zip(scores, weights, strict=True))
    estimates: dict[str, float] = {}
    for names, own, other, q, q_other in (("ax", s, t, q_x, q_y), ("by", t, s, q_y, q_x)):
        share = q * singular * _CROSS.cauchy(z=singular**2, q_x=q, q_y=q_other).real
        overlap, excess = 1 - share**2 * (other @ other) / q, np.sum((own - share * other) ** 2) - 1
        if overlap <= 0 or excess <= 0:
            return {}
        estimates |= {names[0]: float(np.sqrt(excess / overlap)), f"overlap_{names[1]}": float(overlap)}
    return estimates


def shared_directions(
    x: Any, y: Any, method: str = "cross", *, seed: int = 0, **known: Any
) -> tuple[float, Array, Array]:
    """SRN's estimate of the directions that two views share. Each view's noise is whitened first.

    Parameters
    ----------
    x, y, seed, **known
        As in `detect`.
    method
        ``"self"`` is PCA of each view, ``"joint"`` is PCA of both side by side, and ``"cross"`` takes the top
        singular vectors of XᵀY/T. ``"optimal"`` is ``"joint"`` with estimated weights on the views.

    Returns
    -------
    outlier, direction_x, direction_y
        The top eigenvalue (X's for ``"self"``, a singular value for ``"cross"``), and unit vectors.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> latent = rng.standard_normal((500, 1))
    >>> x, y = (rng.standard_normal((500, n)) + 2 * latent / np.sqrt(n) for n in (50, 100))
    >>> _, direction, _ = shared_directions(x, y, "joint")
    >>> bool(direction.sum() ** 2 / 50 > 0.9)
    True
    """
    if method not in (methods := (*METHODS, "optimal")):
        raise UnknownNameError.among("method", str(method), methods)
    rng = np.random.default_rng(whole("seed", seed))
    first, second = (
        View(problem, count_outliers(problem.whitened(), 0.05, None, rng))
        for problem in paired(x, y, Known.of(**known))
    )
    if method == "cross":
        outlier, *weights = _top_pair(first.scores, second.scores)
    elif method == "optimal":
        outlier, *weights = optimal_pair(first.scores, second.scores, first.ratio, second.ratio)
    elif method == "joint":
        _, singular, right = np.linalg.svd(np.hstack([first.scores, second.scores]), full_matrices=False)
        outlier, weights = float(singular[0] ** 2), np.split(right[0], [first.scores.shape[1]])
    else:
        outlier = float(np.sum(first.scores[:, 0] ** 2))
        weights = [np.eye(1, view.scores.shape[1])[0] for view in (first, second)]
    return outlier, first.direction(weights[0]), second.direction(weights[1])
