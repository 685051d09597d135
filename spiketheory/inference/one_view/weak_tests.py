"""JCL's Algorithms 1 to 4: tests and rank estimates below the threshold, for spikes of a known SNR."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy.special import ndtr

from spiketheory.errors import DomainError
from spiketheory.inference.data.inputs import Known, real, whole
from spiketheory.inference.noise_model.data_theory import WIGNER, Model, Problem, moments, value
from spiketheory.inference.noise_model.estimated_transform import Score, score_of
from spiketheory.inference.noise_model.p_values import EdgeNull, permutation_p_value, permuted
from spiketheory.inference.noise_model.symmetric_whitening import SymmetricMatrix
from spiketheory.inference.noise_model.whitening import Whitened
from spiketheory.theory.statistics.standardised import Standardised, variance_order
from spiketheory.theory.statistics.weak_detection import Test


@dataclass(frozen=True)
class WeakTest:
    """The test between the ranks `k1` and `k2`, and the estimate of the rank.

    Attributes
    ----------
    decision
        `k2` if the `statistic` exceeds the `critical_value`, and `k1` if not. This minimises `error`, the
        limiting sum of the two error rates, and has no fixed level.
    p_value
        The chance of so large a statistic from pure noise.
    rank, rank_stderr
        Algorithm 4's estimate and its standard error. It counts the eigenvalues `beyond_pole`, which make the
        statistic infinite.
    """

    snr: float
    k1: int
    k2: int
    decision: int
    statistic: float
    critical_value: float
    p_value: float
    error: float
    rank: int
    rank_stderr: float
    beyond_pole: int
    transformed: bool
    calibration: str


def weak_test(
    data: Any,
    snr: Any,
    *,
    model: str | None = None,
    k1: int = 0,
    k2: int = 1,
    max_rank: int | None = None,
    transform: bool | None = None,
    seed: int = 0,
    **known: Any,
) -> WeakTest:
    """Decide between two ranks, and estimate the rank, when every spike has a known, subcritical `snr`.

    With `mean`, `variance` and the noise given, these are JCL's algorithms as printed. Estimating the
    variance loses some of the evidence, and the test is then the one of `Standardised`.

    Parameters
    ----------
    data, model, seed, **known
        As in `detect`.
    snr
        Below the threshold of the model, or of the transformed model.
    k1, k2, max_rank
        The ranks of the two hypotheses, and the largest that the estimate may be.
    transform
        Whether to apply the score to each entry first. By default, if that lowers the limiting error. In
        skewed noise the printed test needs a spike whose entries average to zero, so the default then ignores
        the variance of the transformed entries, which any other spike moves. True gives the printed test.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> noise, signs = rng.standard_normal((400, 200)), rng.choice([-1, 1], (200, 6))
    >>> signal = np.sqrt(0.5 / 200) * rng.standard_normal((400, 6)) @ signs.T
    >>> [weak_test(x, 0.5, k2=6, mean=0, variance=1).decision for x in (noise, noise + signal)]
    [0, 6]
    """
    problem = Problem.complete(data, model, Known.of(**known))
    ranks = (
        whole("k1", k1),
        whole("k2", k2, k1 + 1),
        None if max_rank is None else whole("max_rank", max_rank),
    )
    rng = np.random.default_rng(whole("seed", seed))
    return run_test(problem, real("snr", snr, 0), ranks, transform, 0.05, rng)


def estimate_rank(data: Any, snr: Any, *, max_rank: int | None = None, **options: Any) -> int:
    """JCL's Algorithm 4: the number of spikes of a known, subcritical `snr`. Options are `weak_test`'s.

    Examples
    --------
    >>> data = np.random.default_rng(0).standard_normal((400, 200))
    >>> data[:, :8] *= 3
    >>> estimate_rank(data, 0.5, max_rank=4, mean=0, variance=1)
    4
    """
    return weak_test(data, snr, max_rank=max_rank, **options).rank


def run_test(
    problem: Problem,
    snr: float,
    ranks: tuple[int, int, int | None],
    transform: bool | None,
    level: float,
    rng: np.random.Generator,
) -> WeakTest:
    """The test with the least error, among those that `transform` allows. `ranks` are k1, k2 and the most."""
    k1, k2, max_rank = ranks
    best = min(_candidates(problem, snr, transform), key=lambda candidate: candidate.error)
    white, beyond = best.white, 0
    rest = statistic = best.of(white)
    while rest == np.inf and beyond < white.count - 2:
        beyond += 1
        rest = best.of(white, beyond)
    others = best.at("rank_estimate", statistic=rest) if rest < np.inf else 0
    rank = beyond + max(0, int(np.ceil(others - 0.5)))
    if not white.fits_limit:
        p_value = permutation_p_value(statistic, permuted(white, 0, best.of, level, rng))
    else:  # noise alone can cross the pole, if that is near the edge
        normal = ndtr((best.at("null_mean") - statistic) / np.sqrt(best.at("variance")))
        crossing = EdgeNull(white).p_value(white, 0, top=max(best.at("pole"), white.bulk(0).eigenvalues[0]))
        p_value = max(float(normal), crossing)
    critical = best.at("critical_value", k1=k1, k2=k2)
    return WeakTest(
        snr=snr,
        k1=k1,
        k2=k2,
        decision=k2 if statistic > critical else k1,
        statistic=statistic,
        critical_value=critical,
        p_value=p_value,
        error=best.at("error", k1=k1, k2=k2),
        rank=min(rank, white.count if max_rank is None else max_rank),
        rank_stderr=best.at("variance") ** 0.5 / best.at("mean_shift"),
        beyond_pole=beyond,
        transformed=best.is_transformed,
        calibration="normal" if white.fits_limit else "permutation",
    )


def _candidates(problem: Problem, snr: float, transform: bool | None) -> Iterator["_Statistic"]:
    """The plain test and Algorithm 3, where the SNR is below their thresholds."""
    white, model = problem.whitened(), problem.model
    score = None if transform is False else score_of(white)
    if not (transform and score):
        _check_subcritical(snr, value(model.threshold, **white.shape))
        yield _Statistic(model.test, white, {"snr": snr, **moments(white)})
    if score is None:
        return
    try:
        yield _transformed(white, model, score, snr, is_requested=bool(transform))
    except DomainError:  # it is above its own threshold, or lacks a constant: Laplace noise has no G^H
        if transform:
            raise


def _transformed(
    white: Whitened, model: Model, score: Score, snr: float, *, is_requested: bool
) -> "_Statistic":
    """Algorithm 3: as printed if it `is_requested`, and otherwise in a form that holds for any spike.

    In skewed noise, a spike whose entries do not average to zero moves the variance of the transformed
    entries, and with it the printed statistic, by order √N. A statistic that ignores that variance is immune.
    """
    point: dict[str, Any] = {"snr": snr, "alpha": score.alpha(model, snr), "fisher": score.fisher}
    if is_requested:
        _check_subcritical(snr, value(model.transformed.threshold, **point, **white.shape))
    noise = white.known.noise
    is_symmetric = noise is not None and noise.assumptions["symmetric"] == "holds"
    result = score.applied(white, point["alpha"], trusts_variance=is_requested or is_symmetric)
    test, estimates = model.transformed.test, moments(result)
    if model is not WIGNER and not result.known.has_variance:  # only that set it apart from a plain test
        test, point = model.test, {"snr": value(model.transformed.effective_snr, **point), **estimates}
    elif score.is_exact:
        del point["fisher"], estimates["w4"]
        point |= {"noise": noise, **estimates}
    else:
        point |= {"fisher_diagonal": 1.0, "w4_tilde": estimates["w4"], **estimates}
    return _Statistic(test, result, point, is_transformed=True)


def _check_subcritical(snr: float, threshold: float) -> None:
    if snr >= threshold:
        raise DomainError(f"weak detection needs an snr below the threshold {threshold:.4g}, not {snr:g}")


@cache
def _standardised(test: Test, sides: int, without: frozenset[int]) -> Test:
    return Standardised(test, sides, without=without) if without else test


class _Statistic:
    """A model's test, adapted to what had to be estimated, at the constants of one matrix."""

    def __init__(self, test: Test, white: Whitened, point: dict[str, Any], *, is_transformed: bool = False):
        lost = set() if white.known.has_variance else {variance_order(test)}
        if isinstance(white, SymmetricMatrix) and white.has_own_diagonal:
            lost.add(1)
        self.test = _standardised(test, white.sides, frozenset(lost))
        self.white, self.point, self.is_transformed = white, point | white.shape, is_transformed
        self.error = self.at("error")

    def at(self, name: str, **values: Any) -> Any:
        """One of the test's formulas."""
        return value(getattr(self.test, name), **self.point | values)

    def of(self, white: Whitened, skipped: int = 0) -> float:
        """The centred sum of φ over all but the top eigenvalues: infinite if one is beyond the pole."""
        bulk = white.bulk(skipped)
        # Setting eigenvalues aside changes the ratio. The SNR follows the threshold.
        drift = np.sqrt(bulk.shape.get("ratio", 1) / self.point.get("ratio", 1))
        point = {**bulk.shape, "snr": self.point["snr"] * float(drift)}
        if bulk.eigenvalues[0] >= self.at("pole", **point):
            return np.inf
        eigenvalues = np.pad(bulk.eigenvalues, (0, bulk.size - len(bulk.eigenvalues)))
        total = self.at("function", x=eigenvalues, **point).sum()
        return float(total - bulk.size * self.at("centring", **point))
