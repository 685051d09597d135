"""Is there a signal in the data, of what rank, and in which view?"""

from dataclasses import dataclass, field, replace
from typing import Any, overload

import numpy as np

from spiketheory.errors import InputError
from spiketheory.inference.data.inputs import Array, Known, real, whole
from spiketheory.inference.noise_model.data_theory import COVARIANCE, MEAN, WIGNER, Problem, moments, value
from spiketheory.inference.noise_model.whitening import in_units
from spiketheory.inference.one_view.outliers import Outliers, count_outliers
from spiketheory.inference.one_view.pca import Spike, describe, plain_gain, transformed_outliers
from spiketheory.inference.one_view.weak_tests import WeakTest, run_test
from spiketheory.inference.two_views import shared


@dataclass(frozen=True)
class Detection:
    """What one data matrix shows.

    Attributes
    ----------
    rank, p_value
        The number of outliers, and the top eigenvalue's p-value. `calibration` says how that was found.
    threshold, plain_threshold
        The weakest SNR that makes an outlier at this shape: as analysed, and with no entrywise transform.
    estimates, notes
        The noise's constants, and what was assumed, estimated and done to the data.
    eigenvalues, ratio
        The spectrum that was tested, in the units of the limiting law, and that law's ratio if it has one.
    test
        The weak-detection test, if an SNR was given.
    """

    rank: int
    p_value: float
    shape: tuple[int, int]
    model: str
    level: float
    spikes: list[Spike]
    threshold: float
    plain_threshold: float
    calibration: str
    transformed: bool
    estimates: dict[str, float]
    notes: list[str]
    ratio: float | None
    eigenvalues: Array = field(repr=False)
    test: WeakTest | None = None


@dataclass(frozen=True)
class SharedDetection:
    """What two views of the same samples show.

    Attributes
    ----------
    rank, p_value
        The number of shared `signals`, and the p-value for independent views.
    x, y
        What each view shows alone.
    method, thresholds
        The one of SRN's methods that suits these dimensions, and the least amplitude a = b that each finds.
    singular_values
        Those of the cross covariance of the whitened views.
    """

    rank: int
    p_value: float
    shape: tuple[tuple[int, int], tuple[int, int]]
    level: float
    signals: list[shared.SharedSignal]
    method: str
    thresholds: dict[str, float]
    x: Detection
    y: Detection
    singular_values: Array = field(repr=False)
    calibration: str = "permutation"


@overload
def detect(data: Any, other: None = None, **options: Any) -> Detection: ...
@overload
def detect(data: Any, other: Any, **options: Any) -> SharedDetection: ...
def detect(
    data: Any,
    other: Any = None,
    *,
    model: str | None = None,
    snr: Any = None,
    level: Any = 0.05,
    seed: int = 0,
    max_rank: int | None = None,
    transform: bool = True,
    **known: Any,
) -> Detection | SharedDetection:
    """Count and describe the signals in a data matrix, or those that two views of the same samples share.

    Parameters
    ----------
    data, other
        Real matrices with samples in rows. The units and the offset of each column do not matter.
    model
        ``"spiked_mean"``, ``"spiked_covariance"`` or ``"spiked_wigner"``, the default for a symmetric matrix.
    snr
        The SNR of a spike below the threshold. It adds the weak-detection test, and changes nothing else.
    level, seed, max_rank
        The chance of a false alarm, the seed of any permutations, and the most signals to look for.
    transform
        Whether to apply the noise's score to each entry, where that makes a signal stronger.
    **known
        What is known about the noise, and need not be estimated: the `mean` and `variance` of an entry
        (``"common"`` for one unknown variance), `w2`, and `w4` or the density `noise`.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> noise, signal = rng.standard_normal((400, 100)), np.outer(rng.standard_normal(400), np.ones(100) / 10)
    >>> [detect(noise + np.sqrt(snr) * signal).rank for snr in (0.1, 2)]
    [0, 1]
    """
    given, level = Known.of(**known), real("level", level, 0, 1)
    rng = np.random.default_rng(whole("seed", seed))
    max_rank = None if max_rank is None else whole("max_rank", max_rank)
    if other is not None:
        if model is not None or snr is not None:
            raise InputError("model and snr are for one view: two views follow SRN's latent model")
        return _two_views(shared.paired(data, other, given), level, max_rank, transform, rng)
    snr = None if snr is None else real("snr", snr, 0)
    problem = Problem.of(data, model, given)
    result = _one_view(problem, model is not None, level, max_rank, transform, rng)
    if snr is None:
        return result
    if snr >= result.plain_threshold:
        note = f"No weak-detection test: at snr = {snr:g} a spike makes an outlier, so the rank decides."
        return replace(result, notes=[*result.notes, note])
    return replace(result, test=run_test(problem, snr, (0, 1, max_rank), transform and None, level, rng))


def _one_view(
    problem: Problem,
    is_model_given: bool,
    level: float,
    max_rank: int | None,
    may_transform: bool,
    rng: np.random.Generator,
    plain: Outliers | None = None,
) -> Detection:
    found, model = plain or count_outliers(problem.whitened(), level, max_rank, rng), problem.model
    notes = _notes(problem, found)
    estimates = {"sd": float(np.median(found.deviations)), **moments(found.white)}
    if may_transform and (better := transformed_outliers(found, model, is_model_given, level, max_rank, rng)):
        scales, (found, gain) = found.white.scales.columns, better
        assert gain.score is not None
        estimates["fisher"], source = gain.score.fisher, "given" if gain.score.is_exact else "estimated"
        notes.append(f"The noise is not Gaussian: each entry was transformed by the {source} score.")
        loadings = in_units(found.white.directions(found.rank), scales)
    else:
        gain, loadings = plain_gain(found, model), found.white.directions(found.rank)
    widest = problem.model if is_model_given or problem.model is WIGNER else COVARIANCE
    if found.null.draws is not None:
        notes.append(
            "The data are too small or too heavy-tailed for the Tracy–Widom law: "
            f"the p-values come from {len(found.null.draws)} permutations."
        )
    if found.is_capped:
        notes.append(f"The search stopped at rank {found.rank}: there may be more spikes.")
    if not found.white.is_low(found.rank):
        notes.append("The signal is not of low rank: the count and the SNRs are rough.")
    shape = found.white.shape
    return Detection(
        rank=found.rank,
        p_value=found.p_values[0],
        shape=(len(problem.kept if problem.model is WIGNER else problem.data), len(problem.kept)),
        model=gain.model.name,
        level=level,
        spikes=describe(found, gain, widest, problem.padded(loadings), level),
        threshold=replace(gain, efficiency=1.0).snr(value(model.threshold, **shape)),
        plain_threshold=value(problem.model.threshold, **shape),
        calibration=found.null.method,
        transformed=gain.score is not None,
        estimates=estimates,
        notes=notes,
        ratio=shape.get("ratio"),
        eigenvalues=found.eigenvalues,
    )


def _notes(problem: Problem, found: Outliers) -> list[str]:
    """What was assumed, estimated and done before any transform."""
    known, scales = problem.known, found.white.scales
    names = ("mean", "variance", *(["w2"] if problem.model is WIGNER else []), "w4", "noise")
    given = [name for name in names if getattr(known, name) not in (None, "common")]
    estimated = [name for name in names if name not in given and not (name == "w4" and known.noise)]
    notes = ["Assumed: independent noise, and spikes that are spread over many columns."]
    notes += [
        f"{kind}: {', '.join(part)}." for kind, part in (("Given", given), ("Estimated", estimated)) if part
    ]
    if known.variance is None and problem.model is not WIGNER:
        low, high = scales.columns.min(), scales.columns.max()
        notes.append(f"Each column was scaled by the sd of its noise, from {low:.3g} to {high:.3g}.")
    if scales.rows is not None:
        notes.append("The rows differ in variance, and were scaled too.")
    if problem.model is WIGNER and found.eigenvalues[-1] < -2 - 6 * found.white.count ** (-2 / 3):
        notes.append("An eigenvalue lies below the bulk. Spikes are positive here: negate the matrix for it.")
    if len(constant := np.flatnonzero(~problem.kept) + 1):
        listed = ", ".join(map(str, constant[:10])) + ", …" * (len(constant) > 10)
        notes.append(f"Constant columns were left out: {listed} (counting from 1).")
    return notes


def _two_views(
    problems: tuple[Problem, Problem],
    level: float,
    max_rank: int | None,
    transform: bool,
    rng: np.random.Generator,
) -> SharedDetection:
    fits = [(problem, count_outliers(problem.whitened(), level, max_rank, rng)) for problem in problems]
    x, y = (shared.View(*fit) for fit in fits)
    p_value, signals = shared.shared_signals(x, y, level, max_rank, rng)
    thresholds = shared.thresholds(x.ratio, y.ratio)
    alone_x, alone_y = (
        _one_view(replace(problem, model=MEAN), False, level, max_rank, transform, rng, found)
        for problem, found in fits
    )
    return SharedDetection(
        rank=len(signals),
        p_value=p_value,
        shape=(alone_x.shape, alone_y.shape),
        level=level,
        signals=signals,
        method=min(thresholds, key=thresholds.__getitem__),
        thresholds=thresholds,
        x=alone_x,
        y=alone_y,
        singular_values=np.linalg.svd(x.scores.T @ y.scores, compute_uv=False),
    )
