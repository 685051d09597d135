"""Two views of the same samples: SRN's estimators, and a test for a signal that the views share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.linalg import orth

from spiketheory.errors import UnknownNameError
from spiketheory.inference.data.datasets import Dataset, as_datasets
from spiketheory.inference.data.dates import seasons
from spiketheory.inference.data.exact_structure import Rows
from spiketheory.inference.data.inputs import Array, Known, whole
from spiketheory.inference.noise_model.data_theory import COVARIANCE, Problem, inverse
from spiketheory.inference.noise_model.p_values import Calibration, permutation_count, permutation_p_value
from spiketheory.inference.noise_model.serial_correlation import serial_noise
from spiketheory.inference.one_view.noise_fit import NoiseFit
from spiketheory.inference.one_view.outliers import NoiseModel
from spiketheory.inference.results import SharedSignal
from spiketheory.inference.two_views.rearrangements import (
    BlockSigns,
    Permutations,
    Rearrangements,
    SignFlips,
    is_serial,
)
from spiketheory.inference.two_views.weighted_pca import optimal_pair
from spiketheory.theory.laws.classical import CrossCovariance
from spiketheory.theory.two_views.methods import Latent

METHODS = ("self", "joint", "cross")
_LATENT, _CROSS = Latent(), CrossCovariance()
_LANCZOS_STEPS = 12


class View:
    """The last `samples` rows of one whitened view, over √samples, as its `scores` times its `loadings`."""

    def __init__(self, fit: NoiseFit, samples: int, series: Array | None = None):
        """A `series` takes the place of the data that were fitted."""
        white, rank = fit.outliers.white, fit.outliers.rank
        self.is_spiked = (
            series is None and fit.outliers.noise_model is NoiseModel.WHITE and white.is_low(rank)
        )
        if not self.is_spiked:  # no noise can be told from the rest: the total variance sets the scales
            data, known = (white.data, white.known) if series is None else (series, Known())
            white, rank = white.of(data, known, uneven=False), 0
        self.is_spiked &= fit.serial is None
        self.is_series = series is not None
        self.columns, self.scales = fit.problem.columns, white.scales.columns
        self.ratio, self.samples = white.shape["ratio"], samples
        spread = np.sqrt(white.bulk(rank).variance * white.bulk(0).size / self.ratio)
        self.loadings = white.principal_axes()
        self.scores = white.matrix[-samples:] @ (self.loadings.T / spread)

    def loading(self, weights: Array) -> Array:
        """A combination of the components, as a unit vector on the noise's scale."""
        vector = weights @ self.loadings
        return np.asarray(self.columns.padded(vector[None] / np.linalg.norm(vector))[0])

    def direction(self, weights: Array) -> Array:
        """The same in the data's units."""
        (vector,) = self.columns.restored(weights[None] @ self.loadings * (self.scales / self.scales.max()))
        return np.asarray(vector / np.linalg.norm(vector))

    @property
    def damping(self) -> Array:
        """The weights that bring the view's own outliers down to the edge."""
        edge = np.sqrt(COVARIANCE.outlier(snr=0.0, ratio=self.ratio))
        return np.asarray(edge / np.maximum(np.linalg.norm(self.scores, axis=0), edge))


def problems(datasets: list[Dataset], known: Known) -> list[Problem]:
    """Two checked views. A row that is set aside in one is set aside in both."""
    x, y = (Rows.of(dataset) for dataset in datasets)
    found = []
    for dataset, own, other, name in zip(datasets, (x, y), (y, x), "XY", strict=True):
        count = np.sum(own.used & ~other.used)
        notes = [f"Rows that the other view sets aside were set aside here too: {count}."] * bool(count)
        rows = replace(own, derived=own.derived | ~other.used, notes=own.notes + notes)
        found.append(Problem.of(dataset, COVARIANCE.name, known, rows, f"the data of {name}"))
    return found


def views(fits: list[NoiseFit]) -> list[View]:
    """The rows that both views have left, since whitening in time uses up the first few."""
    return [View(fit, min(len(fit.outliers.white.data) for fit in fits)) for fit in fits]


def tested_views(fits: list[NoiseFit], rng: np.random.Generator) -> tuple[list[View], list[str]]:
    """The views to test, and a note if they are time series.

    Unrelated series have the same straight line for a trend, and the same seasons. So those are taken out,
    and each view has a filter that cancels whatever else its past predicts.
    """
    plain, problem = views(fits), fits[0].problem
    dates = next((fit.problem.dataset.dates for fit in fits if fit.problem.dataset.dates is not None), None)
    are_serial = [
        fit.serial is not None or (dates is not None and is_serial(view.scores))
        for fit, view in zip(fits, plain, strict=True)
    ]
    if not all(are_serial):
        return plain, []
    times = np.flatnonzero(problem.rows.used)
    cycles = np.zeros((len(times), 0)) if dates is None else seasons(dates[times])
    # Seasons may grow with the trend, which may bend, as far as there are rows to fit that.
    degree = min(2, len(times) // (6 * cycles.shape[1])) if cycles.size else 0
    powers = np.vander(times / times[-1], degree + 2, increasing=True)
    basis = orth(np.hstack([powers, *(cycles * power[:, None] for power in powers.T[:-1])]))
    series = []
    for fit in fits:
        rest = _without_course(fit.complete, basis, times / times[-1])
        rest += 1e-6 * fit.complete.std(axis=0) * rng.standard_normal(rest.shape)  # a column may have no rest
        serial = serial_noise(rest, spares_signals=False)
        series.append(_refilled(rest if serial is None else serial.whiten(rest), basis, rng))
    removed = "A trend and the calendar's seasons were" if cycles.size else "A straight trend was"
    note = f"{removed} taken out of each view first, since unrelated series have the same."
    return [View(fit, min(map(len, series)), part) for fit, part in zip(fits, series, strict=True)], [note]


def _without_course(data: Array, basis: Array, times: Array) -> Array:
    """Each column less its part in the basis, or in the basis times the column's own exponential growth.

    Its noise may grow with it, and is then levelled too. Of these three, the smallest rest is the likeliest.
    """
    centred = (times - times.mean())[:, None]
    is_positive = data.min(axis=0) > 0
    logarithms = np.log(np.where(is_positive, data, 1))
    growth = np.exp(centred * (centred.T @ logarithms) / np.sum(centred**2))
    plain, levelled = (part - basis @ (basis.T @ part) for part in (data, data / growth))
    steady = plain.copy()
    for j in np.flatnonzero(is_positive):
        own = np.linalg.qr(growth[:, [j]] * basis)[0]
        steady[:, j] = data[:, j] - own @ (own.T @ data[:, j])
    rests = np.array([plain, levelled, steady])
    return np.asarray(np.choose(np.sum(rests**2, axis=1).argmin(axis=0), rests))


def _refilled(white: Array, basis: Array, rng: np.random.Generator) -> Array:
    """With noise of its own, from shuffled rows, in the directions that were taken out.

    Two views that lack the same directions are closer than any rearrangement of them, and would seem tied.
    """
    lacking = orth(basis[-len(white) :])
    noise = rng.permutation(white) / np.sqrt(1 - lacking.shape[1] / len(white))
    return np.asarray(white + lacking @ (lacking.T @ (noise - white)))


def thresholds(q_x: float, q_y: float) -> dict[str, float]:
    """For each method, the least amplitude a = b at which it finds both directions in the latent model."""

    def least(method: str) -> float:
        formula = getattr(_LATENT, method).threshold
        return inverse(lambda a: a - min(formula(b=a, q_x=q_x, q_y=q_y), 2 * a), 0.0, 1e-6) or 0.0

    return {method: least(method) for method in METHODS}


def shared_signals(
    x: View, y: View, level: float, max_rank: int | None, rng: np.random.Generator
) -> tuple[float, list[SharedSignal], Calibration]:
    """The p-value for independent views, and the pairs of directions that are significant in turn.

    The null rearranges one view in a way that keeps the structure of each. The statistic is the top singular
    value of the cross covariance, as it is and with each view's own outliers damped, which would otherwise
    hide the rest. The search goes one signal past `max_rank`, to show whether there are more.
    """
    scores, dampings = [x.scores, y.scores], [x.damping, y.damping]
    most = min(x.samples - 2, *(part.shape[1] for part in scores))
    most = most if max_rank is None else min(most, max_rank + 1)
    count = permutation_count(level, 50 * (x.scores.size + y.scores.size))
    kinds: list[type[Permutations | SignFlips]] = [Permutations]  # exact if either view is exchangeable
    if x.is_series or all(map(is_serial, scores)):
        kinds = [SignFlips, BlockSigns] if x.samples >= 3 * BlockSigns.FEWEST_BLOCKS else [SignFlips]
    nulls = [kind(x.samples, count, rng) for kind in kinds]
    signals: list[SharedSignal] = []
    while True:
        versions = [scores, [part * damping for part, damping in zip(scores, dampings, strict=True)]]
        p_value, is_hidden = _p_value(versions, nulls, level, rng)
        if p_value > level or len(signals) >= most:
            return signals[0].p_value if signals else p_value, signals, nulls[0].calibration
        singular, *weights = _top_pair(*versions[is_hidden])
        is_latent = x.is_spiked and y.is_spiked and not is_hidden
        estimates = _latent_estimates(singular, scores, weights, x.ratio, y.ratio) if is_latent else {}
        left, right = weights
        signal = SharedSignal(
            p_value,
            singular,
            x.direction(left),
            y.direction(right),
            x.loading(left),
            y.loading(right),
            **estimates,
        )
        signals.append(signal)
        scores = [
            part - np.outer(part @ weight, weight) for part, weight in zip(scores, weights, strict=True)
        ]


def _p_value(
    versions: list[list[Array]], nulls: Sequence[Rearrangements], level: float, rng: np.random.Generator
) -> tuple[float, bool]:
    """The largest over the nulls, and whether only the damped version of the views is significant."""
    p_value, is_hidden = 0.0, False
    for null in nulls:
        tops = (_top_singular_values(null.prepared(a), null.prepared(b), null, rng) for a, b in versions)
        statistics = np.array([_standing(values) for values in tops])
        larger = statistics.max(axis=0)
        p_value = max(p_value, permutation_p_value(larger[0], larger[1:]))
        is_hidden |= permutation_p_value(statistics[0, 0], larger[1:]) > level
        if p_value > level:
            break
    return p_value, is_hidden


def _standing(values: Array) -> Array:
    """Each value's rank, so that two statistics can be compared. Its standard score breaks their ties."""
    values = values.round(9)
    standard = (values - values.mean()) / (values.std() + 1e-12)
    return np.asarray(np.searchsorted(np.sort(values), values) + standard / (2 * len(values)))


def _top_pair(first: Array, second: Array) -> tuple[float, Array, Array]:
    left, singular, right = np.linalg.svd(first.T @ second, full_matrices=False)
    return float(singular[0]), left[:, 0], right[0]


def _top_singular_values(
    first: Array, second: Array, null: Rearrangements, rng: np.random.Generator
) -> Array:
    """That of firstᵀ second for every rearrangement at once, by Golub and Kahan's bidiagonalisation.

    All take the same steps, so the test is exact whether or not those have converged.
    Large views have no ties to resolve, and single precision nearly halves their time.
    """
    kind = np.float32 if first.size + second.size > 10**6 else float
    first, second = first.astype(kind, copy=False), second.astype(kind, copy=False)
    start = rng.standard_normal((second.shape[1], 1)).astype(kind)
    before, now = np.zeros(1, kind), np.repeat(start, null.count, axis=1)
    now /= np.linalg.norm(now, axis=0)
    bidiagonal, norm = np.zeros((null.count, _LANCZOS_STEPS, _LANCZOS_STEPS + 1)), 0.0
    for step in range(2 * _LANCZOS_STEPS):
        source, target, move = (first, second, null.undo) if step % 2 else (second, first, null.apply)
        image = target.T @ move(source @ now) - norm * before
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
    checked = problems(as_datasets([x, y]), Known.of(**known))
    first, second = views([NoiseFit.of(problem, 0.05, rng) for problem in checked])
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
