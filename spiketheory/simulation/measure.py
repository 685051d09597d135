"""A quantity measured on random matrices, beside its prediction."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np

from spiketheory.errors import DomainError, InputError, UnknownNameError
from spiketheory.formulas.formula import Formula
from spiketheory.matrices.sampling.ensembles import MODELS, Draw, Views
from spiketheory.matrices.sampling.runner import fitting, run
from spiketheory.matrices.sampling.sizes import dimension, real, whole
from spiketheory.simulation.estimates import Estimate, extrapolated
from spiketheory.simulation.model_draws import ModelDraws
from spiketheory.simulation.observables import Observable, observable
from spiketheory.simulation.request import Question


@dataclass(frozen=True)
class Simulation:
    """A measurement and its prediction: numbers, or arrays where a parameter was a list.

    Attributes
    ----------
    predicted
        The limit that the theory gives, at the matrices' actual ratios.
    mean, stderr
        The measurement, and its standard error. That leaves out the bias of a finite size.
    size, draws
        The size, or None for a limit, and the draws of each ensemble.
    not_finite
        The draws, of all ensembles, whose statistic was not finite. Moments leave them out, and a
        test decides for the larger rank.
    notes
        What a reader of the numbers must be told.
    exact
        The exact expectation at this size, where it can be counted, and else None. The mean has no bias
        against it.
    sizes
        For a limit, the simulation at each size.
    """

    name: str
    predicted: Any
    mean: Any
    stderr: Any
    size: int | None
    draws: int
    not_finite: int = 0
    notes: tuple[str, ...] = ()
    sizes: tuple["Simulation", ...] = field(default=(), repr=False)
    exact: Any = None


def simulate(
    name: str | Formula,
    *,
    size: int | Sequence[int],
    draws: int = 100,
    seed: int = 0,
    workers: int | None = None,
    dense: bool = False,
    progress: bool | None = None,
    **values: Any,
) -> Simulation:
    """Measure a quantity of the catalogue, or of a model, on random matrices.

    Parameters
    ----------
    name, **values
        A formula and its parameters. A law's argument may be an array. An `snr` may be a list, which plants
        one spike for each entry in the same matrix, or `rank` repeats it. The `prior` is ``"rademacher"``,
        ``"spherical"``, ``"positive"``, ``"sparse"`` or ``"sparse(SHARE)"``. ``rank_error`` takes a
        `max_rank`, by default 4.
        For a law of your own, pass it as `law`, with a name such as ``"law.additive_spike.outlier"``.
        A formula of a `Model`, or a `limit` with an inverse, is passed itself, and then `size` is N.
    size
        The dimension, with ``round(size/ratio)`` samples, or T for two views. Several sizes are
        extrapolated to the limit.
    draws, seed
        The number of matrices, at each size and each rank that is needed. The seed alone fixes them.
    workers
        The most processes to use. By default, joblib's configured back end, or all cores for long work.
    dense
        Use the plain dense sampler and a full eigendecomposition, which the quick ways equal in law.
    progress
        Show a bar on standard error during long work. By default, if that is a terminal.

    Examples
    --------
    >>> result = simulate("spiked_wigner.overlap", snr=[4, 0.25], size=10_000, draws=20)
    >>> result.predicted, result.mean.round(2)
    (array([0.75, 0.  ]), array([0.75, 0.  ]))
    """
    draws, seed = whole("draws", draws, 1), whole("seed", seed)
    sizes = np.atleast_1d(np.asarray(size, object))
    if not 0 < len(sizes) == len(set(map(dimension, sizes))):
        raise InputError("give one size, or several different ones")
    workers = None if workers is None else whole("workers", workers, 1)
    progress = sys.stderr.isatty() if progress is None else progress
    if isinstance(name, Formula):
        plans = [ModelDraws(name, values, dimension(each)) for each in sizes]
        records = run([plan.sampler for plan in plans], draws, seed, workers, progress)
        results = [
            _of_model(name, plan, Estimate.of_mean(r["value"]))
            for plan, r in zip(plans, records, strict=True)
        ]
        return _limit(results, plans[0].predicted, plans[0].rate) if len(results) > 1 else results[0]
    questions = [replace(Question.of(name, values, each), draws=draws, dense=dense) for each in sizes]
    observables = [observable(question.path[-1], question) for question in questions]
    predictions = [each.question.predict() for each in observables]
    limit = observables[0].question.at(**questions[0].values).predict()  # at the ratios that were asked for
    if len(sizes) > 1 and questions[0].fails_for_its_prior():
        raise DomainError("with skewed noise and a spike of one sign, this has no limit to extrapolate to")
    samplers = [sampler for each in observables for sampler in each.samplers]
    kept = iter(run(samplers, draws, seed, workers, progress))
    with np.errstate(over="ignore", invalid="ignore"):  # a high moment may overflow, and is then reported
        estimates = [each.estimate(*islice(kept, len(each.samplers))) for each in observables]
    results = list(map(_result, questions, observables, predictions, estimates))
    return _limit(results, limit, observables[-1].rate) if len(results) > 1 else results[0]


def draw(model: str, *, size: int, seed: Any = None, **values: Any) -> Any:
    """One dense matrix from a model, with its planted signal.

    Parameters
    ----------
    model, **values
        One of JCL's models, such as ``"spiked_mean"`` or ``"spiked_mean.transformed"``, or ``"additive"`` or
        ``"latent"``, with parameters as in `simulate`. With no `snr` there is no spike.
    size
        The dimension, or T for two views.
    seed
        A whole number or a NumPy generator. With the same number, a transformed matrix is the transform of
        the plain one.

    Returns
    -------
    Draw or Views
        JCL's `matrix`, `data`, `eigenvalues`, `left` and `right`, or SRN's
        `x`, `y`, `covariance`, `v_x` and `v_y`.

    Examples
    --------
    >>> one = draw("spiked_mean", snr=[4, 0.1], ratio="1/2", noise="sech", size=200, seed=0)
    >>> one.matrix.shape, one.left.shape, int(sum(one.eigenvalues > 3.2))
    ((200, 400), (200, 2), 1)
    """
    rng = np.random.default_rng(
        seed if seed is None or isinstance(seed, np.random.Generator) else whole("seed", seed)
    )
    spiked = [*MODELS, *(f"{name}.transformed" for name in MODELS)]
    result: Draw | Views
    if model in spiked:
        question = Question.of(f"{model}.outlier", values, size).allowing("rank", "prior")
        ensemble = question.spiked(question.spikes())[1]
        fitting(40 * ensemble.size * ensemble.samples)
        result = ensemble.draw(rng)
    elif model in (pairs := ["additive", "latent"]):
        pair = Question.of(f"{model}.joint.outlier", values, size).allowing("prior").two_views(model)[1]
        fitting(24 * pair.samples * (pair.size_x + pair.size_y))
        result = pair.draw(rng)
    else:
        raise UnknownNameError.among("model", model, spiked + pairs)
    return result


def _result(asked: Question, shown: Observable, predicted: Any, estimate: Estimate) -> Simulation:
    question, notes = shown.question, [*asked.caveats(), *shown.notes]
    for name in sorted(asked.values.keys() & {"ratio", "q_x", "q_y"}):
        if not math.isclose(real(name, asked.values[name]), actual := question.values[name]):
            notes.append(f"the prediction at size {question.size:,} is at the actual {name}, {actual}")
    if estimate.not_finite:
        total = question.draws * len(shown.samplers)
        cause = "had an eigenvalue beyond the pole" if ".test." in question.name else "gave no finite value"
        use = "were left out" if estimate.draws < question.draws else "count for a higher rank"
        notes.append(
            f"{estimate.not_finite:,} of {total:,} draws at size {question.size:,} {cause}, and {use}"
        )
    if estimate.draws < 2:
        notes.append("a standard error needs two finite draws")
    mean, stderr = map(_plain, (estimate.mean, estimate.stderr))
    lost, exact = int(estimate.not_finite), shown.exact()
    exact = None if exact is None else _plain(np.reshape(exact, np.shape(mean)))
    if asked.fails_for_its_prior():
        predicted = np.full(np.shape(predicted), np.nan)
    return Simulation(
        question.name,
        _plain(predicted),
        mean,
        stderr,
        question.size,
        question.draws,
        lost,
        tuple(notes),
        exact=exact,
    )


def _of_model(formula: Formula, plan: ModelDraws, estimate: Estimate) -> Simulation:
    predicted, mean, stderr = map(_plain, (plan.predicted, estimate.mean, estimate.stderr))
    return Simulation(formula.name, predicted, mean, stderr, plan.size, estimate.draws, notes=plan.notes)


def _limit(results: list[Simulation], predicted: Any, rate: Any) -> Simulation:
    """Each size has its own actual ratios, so it is the gap to its own prediction that is extrapolated."""
    shape, sizes = np.shape(predicted), np.array([result.size for result in results], float)
    gaps = np.array([result.mean - result.predicted for result in results])
    stderrs, rates = np.array([result.stderr for result in results]), np.broadcast_to(rate, shape)
    lines = [extrapolated(sizes ** -rates[at], gaps[:, *at], stderrs[:, *at]) for at in np.ndindex(shape)]
    gap, stderr, fit = (np.reshape(part, shape) for part in zip(*lines, strict=True))
    notes = [note for result in results for note in result.notes]
    if len(results) == 2:
        notes.append("two sizes cannot check how the bias falls: a third can")
    if fit.min() * fit.size < 1e-3:
        notes.append("the bias does not fall as the extrapolation assumes: use larger sizes")
    name, draws, lost = results[0].name, results[0].draws, sum(result.not_finite for result in results)
    limit = map(_plain, (predicted, predicted + gap, stderr))
    return Simulation(name, *limit, None, draws, lost, tuple(dict.fromkeys(notes)), tuple(results))  # type: ignore[call-arg]


def _plain(value: Any) -> Any:
    return value if np.ndim(value) else np.asarray(value).item()
