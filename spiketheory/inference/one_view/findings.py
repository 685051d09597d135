"""From the fitted noise of one view to its `Detection`."""

from dataclasses import replace

import numpy as np

from spiketheory.inference.data.inputs import Array
from spiketheory.inference.noise_model.data_theory import COVARIANCE, WIGNER, moments, value
from spiketheory.inference.one_view.components import Components, SymmetricComponents, shrunk
from spiketheory.inference.one_view.noise_fit import NoiseFit
from spiketheory.inference.one_view.outliers import NoiseModel, Outliers
from spiketheory.inference.one_view.pca import plain_gain, transformed_outliers
from spiketheory.inference.one_view.strengths import Strength, by_own_spectrum, by_white_law, unfiltered
from spiketheory.inference.results import DetectedSpike, Detection


def analyse(
    fit: NoiseFit,
    is_model_given: bool,
    level: float,
    max_rank: int | None,
    may_transform: bool,
    rng: np.random.Generator,
) -> Detection:
    """Transform the entries where that helps, and describe the spikes."""
    problem, found, model = fit.problem, fit.outliers, fit.problem.model
    notes, shape, gain = _notes(fit), found.white.shape, plain_gain(found, model)
    estimates, is_white = moments(found.white), found.noise_model is NoiseModel.WHITE
    # A filter mixes the entries, so that their score no longer bears on the signal in each.
    may_transform = may_transform and is_white and fit.serial is None
    if may_transform and (better := transformed_outliers(found, model, is_model_given, level, rng)):
        found, gain = better
        assert gain.score is not None
        estimates["fisher"], source = gain.score.fisher, "given" if gain.score.is_exact else "estimated"
        notes.append(f"The noise is not Gaussian: each entry was transformed by the {source} score.")
    if is_white:
        widest = model if is_model_given or model is WIGNER else COVARIANCE
        strengths = by_white_law(found, gain, widest, level)
        plain_threshold = value(model.threshold, **shape)
        threshold = replace(gain, efficiency=1.0).snr(plain_threshold)
    else:
        strengths, threshold = by_own_spectrum(found, level)
        plain_threshold = threshold
    parts = (_symmetric_components if model is WIGNER else _components)(fit, found, strengths)
    if fit.serial is not None:
        parts, variance = _before_the_filter(parts, fit, level)
        # The filter strengthens a signal that is itself white in time.
        threshold = plain_threshold = float(threshold / variance / np.sum(fit.serial.taps**2))
    total = len(parts.loadings) + sum(strength.snr for strength in parts.strengths)
    parts = parts.first(max_rank)
    if found.resolution:
        notes.append(
            "The data are too small or too heavy-tailed for the Tracy–Widom law: "
            f"the rank rests on {round(1 / found.resolution) - 1} permutations."
        )
    if not found.white.is_low(found.rank):
        notes.append("The signal is not of low rank: the SNRs are rough.")
    directions = parts.directions / parts.deviations.max()
    spikes = [
        DetectedSpike(
            eigenvalue,
            p_value,
            s.snr,
            s.interval,
            s.overlap,
            s.snr / total,
            direction / np.linalg.norm(direction),
        )
        for s, eigenvalue, p_value, direction in zip(
            parts.strengths, found.eigenvalues.tolist(), found.p_values, directions, strict=False
        )
    ]
    dataset = problem.dataset
    return Detection(
        rank=len(spikes),
        p_value=found.p_values[0],
        shape=(len(dataset.values), dataset.values.shape[1]),
        model=gain.model.name,
        level=level,
        spikes=spikes,
        threshold=threshold,
        plain_threshold=plain_threshold,
        calibration=found.calibration,
        noise_model=found.noise_model,
        autoregression=[] if fit.serial is None else fit.serial.coefficients.tolist(),
        transformed=gain.score is not None,
        estimates={"sd": float(np.median(parts.deviations)) ** (2 if model is WIGNER else 1), **estimates},
        notes=notes,
        ratio=shape.get("ratio"),
        eigenvalues=found.eigenvalues,
        columns=dataset.header,
        omitted=found.rank - len(spikes),
        components=parts,
        frame_axes=dataset.frame_axes,
    )


def _oriented(found: Outliers) -> tuple[Array, Array]:
    """The scores and loadings of the tested matrix, each with its largest loading positive."""
    scores, loadings = found.white.factors(found.rank)
    signs = np.sign(loadings[abs(loadings).argmax(axis=0), np.arange(found.rank)])
    return scores * signs, loadings * signs


def _components(fit: NoiseFit, found: Outliers, strengths: list[Strength]) -> Components:
    """`found` is the fit's own outliers, or those after the transform."""
    problem, plain, means = fit.problem, fit.outliers, _column_means(fit)
    kept, rows, deviations = problem.columns.kept, problem.rows, plain.deviations
    tested, loadings = _oriented(found)
    scores, weights = np.zeros((len(rows.used), found.rank)), loadings / deviations[:, None]
    if found is plain:
        scores[rows.used] = fit.complete @ weights - means[kept] @ weights
    else:  # the transformed entries know the scores better
        tested = tested / np.sqrt(found.white.bulk(found.rank).variance)
        for heights in (found.white.scales.rows, plain.white.scales.rows):
            tested = tested if heights is None else tested * heights[:, None]
        scores[rows.used] = tested - tested.mean(axis=0) * (problem.known.mean is None)
    derived = rows.derived & ~rows.blank
    scores[derived] = np.nan_to_num(problem.dataset.values[derived][:, kept] - means[kept]) @ weights
    amplitudes = [shrunk(np.sqrt(s.snr), np.sqrt(s.overlap * s.score_overlap)) for s in strengths]
    heights = plain.white.scales.rows
    return Components(
        problem.columns,
        means,
        deviations,
        loadings,
        scores,
        strengths,
        shrinkage=amplitudes / np.sqrt(found.eigenvalues[: found.rank]),
        noise_variance=1.0 if heights is None else float(np.mean(heights**2)),
        correlated=None if plain.noise_model is NoiseModel.WHITE else fit.complete - means[kept],
    )


def _before_the_filter(parts: Components, fit: NoiseFit, level: float) -> tuple[Components, float]:
    """The spikes on the scale of the noise as it was recorded, and its variance over the whitened noise's."""
    assert fit.serial is not None
    found, samples = fit.outliers, len(fit.complete) - 1
    scores = parts.scores[fit.problem.rows.used]
    energies = np.sum(scores**2, axis=0) / samples
    step = 1 + len(parts.loadings) // 200
    rest = (fit.complete[:, ::step] / parts.deviations[::step] - scores @ parts.loadings[::step].T).var(
        0, ddof=1
    )
    rest /= np.maximum(1 - np.sum(parts.loadings[::step] ** 2, axis=1), 0.1)
    variance = float(
        np.mean(rest.clip(max=5 * np.median(rest)))
    )  # a nearly constant column has no true scale
    stretches = energies / found.eigenvalues[: found.rank] / variance
    strengths = [
        unfiltered(strength, stretch, fit.serial.memory, samples, level)
        for strength, stretch in zip(parts.strengths, stretches, strict=True)
    ]
    factors = [new.snr / old.snr for new, old in zip(strengths, parts.strengths, strict=True)]
    return replace(
        parts,
        deviations=parts.deviations * np.sqrt(variance),
        scores=parts.scores / np.sqrt(variance),
        strengths=strengths,
        shrinkage=parts.shrinkage * factors / stretches,
        noise_variance=1.0,
    ), variance


def _column_means(fit: NoiseFit) -> Array:
    """Those of all the columns, over the rows that were used. A column with no value has NaN."""
    problem = fit.problem
    kept, means = problem.columns.kept, np.empty(len(problem.columns.kept))
    others = np.ma.masked_invalid(problem.dataset.values[:, ~kept][problem.rows.used])
    means[~kept] = others.mean(axis=0).filled(np.nan)
    means[kept] = fit.complete.mean(axis=0) if problem.known.mean is None else problem.known.mean
    return means


def _symmetric_components(fit: NoiseFit, found: Outliers, strengths: list[Strength]) -> Components:
    problem, data = fit.problem, fit.complete
    mean = (data.sum() - np.trace(data)) / (data.size - len(data))
    deviations, loadings = np.sqrt(fit.outliers.deviations), _oriented(found)[1]
    return SymmetricComponents(
        problem.columns,
        np.array(mean if problem.known.mean is None else problem.known.mean),
        deviations,
        loadings,
        problem.columns.padded(loadings.T).T * found.eigenvalues[: len(strengths)] * np.sqrt(len(data)),
        strengths,
        np.ones(len(strengths)),
    )


def _notes(fit: NoiseFit) -> list[str]:
    """What was set aside, assumed, estimated and done before any transform."""
    problem, found = fit.problem, fit.outliers
    known, scales = found.white.known, found.white.scales
    notes = [*problem.dataset.notes, *problem.rows.notes, *problem.columns.notes]
    if fit.missing:
        notes.append(
            f"Missing cells were filled in with the fit plus noise: {fit.missing} of {fit.complete.size}."
        )
    if fit.serial is not None:
        notes.append("The noise is correlated from row to row, and an autoregression whitened it.")
    if found.noise_model is NoiseModel.CORRELATED:
        notes.append(
            "A few spikes in white noise do not fit the spectrum. Only eigenvalues above a gap count as "
            "signal, and structure that fades with no gap counts as noise."
        )
    names = ("mean", "variance", *(["w2"] if problem.model is WIGNER else []), "w4", "noise")
    given = [name for name in names if getattr(known, name) not in (None, "common")]
    estimated = [name for name in names if name not in given and not (name == "w4" and known.noise)]
    notes += [
        f"{kind}: {', '.join(part)}." for kind, part in (("Given", given), ("Estimated", estimated)) if part
    ]
    if known.variance is None and problem.model is not WIGNER:
        notes.append("Each column was scaled by the sd of its noise, so a spike must be spread over several.")
    if scales.rows is not None:
        notes.append("The rows differ in variance, and were scaled too.")
    if problem.model is WIGNER and found.eigenvalues[-1] < -2 - 6 * found.white.count ** (-2 / 3):
        notes.append("An eigenvalue lies below the bulk. Spikes are positive here: negate the matrix for it.")
    return notes
