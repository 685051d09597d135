"""Is there a signal in the data, of what rank, and in which view?"""

from dataclasses import replace
from typing import Any, overload

import numpy as np

from spiketheory.errors import InputError
from spiketheory.inference.data.datasets import Selection, as_datasets
from spiketheory.inference.data.inputs import Known, real, whole
from spiketheory.inference.noise_model.data_theory import MEAN, Problem
from spiketheory.inference.one_view.findings import analyse
from spiketheory.inference.one_view.noise_fit import NoiseFit
from spiketheory.inference.one_view.outliers import NoiseModel
from spiketheory.inference.one_view.weak_tests import run_test
from spiketheory.inference.results import Detection, SharedDetection
from spiketheory.inference.two_views import shared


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
    columns: Selection = None,
    drop: Selection = None,
    **known: Any,
) -> Detection | SharedDetection:
    """Count and describe the signals in a data matrix, or those that two views of the same samples share.

    Parameters
    ----------
    data, other
        Arrays, sparse matrices, DataFrames or results of `read_table`, with samples in rows and NaN in any
        missing cells. The units and the offset of each column do not matter. Labelled views are paired by
        label.
    model
        ``"spiked_mean"``, ``"spiked_covariance"`` or ``"spiked_wigner"``, the default for a symmetric matrix.
    snr
        The SNR of a spike below the threshold. It adds the weak-detection test, and changes nothing else.
    level, seed, max_rank
        The chance of a false alarm, the seed of any permutations, and the most signals to report.
    transform
        Whether to apply the noise's score to each entry, where that makes a signal stronger.
    columns, drop
        The names of a DataFrame's columns to take, or to leave out. Text and identifiers are left out anyway.
    **known
        What is known about the noise, and need not be estimated: the `mean` and `variance` of an entry
        (``"common"`` for one unknown variance), `w2`, and `w4` or the density `noise`.

    Returns
    -------
    Detection or SharedDetection
        It prints as a summary, whose first line names the model of the noise that was used.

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
    datasets = as_datasets([data] if other is None else [data, other], columns, drop)
    if other is not None:
        if model is not None or snr is not None:
            raise InputError("model and snr are for one view: two views follow SRN's latent model")
        fits = [NoiseFit.of(problem, level, rng) for problem in shared.problems(datasets, given)]
        return _two_views(fits, level, max_rank, transform, rng)
    snr = None if snr is None else real("snr", snr, 0)
    fit = NoiseFit.of(Problem.of(datasets[0], model, given), level, rng)
    result = analyse(fit, model is not None, level, max_rank, transform, rng)
    if snr is None:
        return result
    if result.noise_model is not NoiseModel.WHITE or fit.serial or fit.missing:
        obstacle = "it needs complete data in white noise"
    elif snr >= result.plain_threshold:
        obstacle = f"at snr = {snr:g} a spike makes an outlier, so the rank decides"
    else:
        choice = None if transform else False
        return replace(result, test=run_test(fit.problem, snr, (0, 1, max_rank), choice, level, rng))
    return replace(result, notes=[*result.notes, f"No weak-detection test: {obstacle}."])


def _two_views(
    fits: list[NoiseFit], level: float, max_rank: int | None, transform: bool, rng: np.random.Generator
) -> SharedDetection:
    (x, y), notes = shared.tested_views(fits, rng)
    p_value, signals, calibration = shared.shared_signals(x, y, level, max_rank, rng)
    thresholds = shared.thresholds(x.ratio, y.ratio)
    alone_x, alone_y = (
        analyse(
            replace(fit, problem=replace(fit.problem, model=MEAN)), False, level, max_rank, transform, rng
        )
        for fit in fits
    )
    return SharedDetection(
        rank=len(signals[:max_rank]),
        p_value=p_value,
        shape=(alone_x.shape, alone_y.shape),
        level=level,
        signals=signals[:max_rank],
        method=min(thresholds, key=thresholds.__getitem__),
        thresholds=thresholds,
        x=alone_x,
        y=alone_y,
        singular_values=np.linalg.svd(x.scores.T @ y.scores, compute_uv=False),
        calibration=calibration,
        is_truncated=len(signals[:max_rank]) < len(signals),
        notes=notes,
    )
