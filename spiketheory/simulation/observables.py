"""The join from a quantity to what a matrix shows of it, by the kind of its family."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial, reduce, singledispatch
from operator import add
from typing import Any

import numpy as np
import sympy as sp

from spiketheory.errors import DomainError, InputError
from spiketheory.matrices.moments.averages import mean
from spiketheory.matrices.sampling import one_matrix, spectra, two_matrices
from spiketheory.matrices.sampling.ensembles import Spiked, description
from spiketheory.matrices.sampling.runner import Record, Sampler
from spiketheory.matrices.sampling.sizes import real, side, whole
from spiketheory.simulation.estimates import Estimate
from spiketheory.simulation.law_matrices import law_experiment
from spiketheory.simulation.request import Question
from spiketheory.theory.family import Family, members
from spiketheory.theory.laws.law import Law, OwnLaw
from spiketheory.theory.laws.law_spikes import Spike
from spiketheory.theory.laws.tracy_widom import TracyWidom
from spiketheory.theory.spikes.models import SpikedModel
from spiketheory.theory.statistics.weak_detection import Test
from spiketheory.theory.two_views.methods import Method

AT_EDGE = 2 / 3
"""An extreme eigenvalue of the bulk approaches its limit as size**(−2/3), and most else as 1/size."""

HIGHEST_EXACT = 12
"""The highest degree in the entries at which a moment's exact value is shown. It takes about a second."""

_MODEL_OF = {"semicircle": "spiked_wigner", "marchenko_pastur": "spiked_covariance"}


@dataclass(frozen=True)
class Observable:
    """The samplers to run, and the estimate to make from the records of each.

    `question` has the actual ratios, and the bias falls as size to the power −`rate`. `traces` holds
    what is averaged, for each entry of the result, if it is a polynomial in the matrix, and `samples` is its
    N.
    """

    question: Question
    samplers: Sequence[Sampler]
    estimate: Callable[..., Estimate]
    rate: Any = 1.0
    notes: tuple[str, ...] = ()
    traces: Sequence[sp.Expr] = ()
    samples: int = 0

    def exact(self) -> Any:
        """The expectation at this size, or None if it cannot be counted."""
        with suppress(InputError):  # a moment of the noise is infinite
            return [mean(trace)(N=self.samples) for trace in self.traces] or None
        return None


@singledispatch
def observable(family: Family, question: Question) -> Observable:
    """What a matrix of the question's size shows of its quantity."""
    raise question.unseen()


@observable.register
def _of_model(family: SpikedModel, question: Question) -> Observable:
    question = question.showing("outlier", "overlap", "right_overlap", "effective_snr").allowing(
        "rank", "prior"
    )
    snrs, listed = question.spikes(least=1), question.points("snr") is not None
    question, ensemble = question.spiked(snrs)

    def estimate(kept: Record) -> Estimate:
        if question.attribute != "effective_snr":
            values = kept[question.attribute]
        else:
            values = kept["along"] ** 2 if ensemble.is_symmetric else kept["along"] - 1
        each = values.reshape(len(values), -1)
        return Estimate.of_mean(each if listed else each.mean(axis=1))

    sampler = one_matrix.top_pairs(ensemble, question.dense)
    return Observable(question, [sampler], estimate, _rate(question, "overlap"))


@observable.register
def _of_method(family: Method, question: Question) -> Observable:
    question = question.showing("outlier", "overlap_x", "overlap_y", "overlap").allowing("prior")
    model, method = family.name.split(".")
    question, ensemble = question.two_views(model)
    overlaps = ("overlap_x",) if method == "self" else ("overlap_x", "overlap_y")
    sampler = two_matrices.pair(ensemble, method, question.dense)
    return Observable(question, [sampler], _mean_of(question.attribute), _rate(question, *overlaps))


@observable.register
def _of_spike(family: Spike, question: Question) -> Observable:
    question = question.showing("outlier", "overlap", "right_overlap").allowing()
    kind = family.name.rpartition(".")[2].removesuffix("_spike")
    strength = real("strength", question.needed("strength"))
    if kind == "population":
        sampler = _own(question, kind, strength)
    else:
        question, sampler, (rows, columns) = _spectrum(question)
        step = partial(spectra.spiked, kind, strength, columns)
        sampler = sampler.then(step, 3e-8 * rows**2, 32 * rows**2 + 16 * columns)
    return Observable(question, [sampler], _mean_of(question.attribute), _rate(question, "overlap"))


@observable.register
def _of_law(family: Law, question: Question) -> Observable:
    inverses, transforms = (
        ("inverse_cauchy", "r_transform", "s_transform"),
        ("cauchy", "stieltjes", "d_transform"),
    )
    plain = ("pdf", "cdf", "ppf", "lower_edge", "upper_edge", "atom", "moment")
    question, sampler, (rows, columns) = _spectrum(
        question.showing(*plain, *transforms, *inverses).allowing()
    )
    name = question.attribute
    arguments = [question.numbers(symbol.name) for symbol in members(family)[name].arguments]
    smoothed = name == "pdf"
    if name in transforms:
        x = arguments[0] ** (2 if name == "d_transform" else 1)
        edges = map(question.predict, ("lower_edge", "upper_edge"))
        support = family.support if isinstance(family, OwnLaw) else [edges]
        inside = np.any([(float(low) <= x.real) & (x.real <= float(high)) for low, high in support], axis=0)
        arguments += [on_support := inside & (x.imag == 0), *[rows / columns] * (name == "d_transform")]
        smoothed = on_support.any()
    if name in inverses:
        arguments.append(question.predict())
        _check_branch(question, *arguments)
    grid = np.broadcast(*arguments, 0)
    step = partial(spectra.shown, getattr(spectra, name), [point[:-1] for point in grid])
    extreme = name.endswith("_edge") or (name == "ppf" and np.isin(arguments[0], (0, 1)))
    return Observable(
        question,
        [sampler.then(step, grid.size * (2e-5 + 1e-8 * rows), 64 * grid.size * question.draws)],
        lambda kept: Estimate.of_mean(kept["value"].reshape(-1, *grid.shape)),
        np.where(extreme, AT_EDGE, 1),
        ("the spectrum is smoothed over a window, which biases the result near an edge",) if smoothed else (),
        *(_moments(question, arguments[0]) if name == "moment" else ()),
    )


def _moments(question: Question, orders: Any) -> tuple[list[sp.Expr], int]:
    """The moments of a classical law as traces, if their degree is low enough."""
    law = question.path[0].name
    if law in _MODEL_OF:
        noise = question.spiked([], _MODEL_OF[law])[1]
        matrix, samples, degree = description(noise).square, noise.samples, 1 if noise.is_symmetric else 2
    elif law == "cross_covariance":
        pair = question.two_views("latent")[1]
        cross = pair.description.block(0, 1)
        matrix, samples, degree = cross * cross.T, pair.samples, 4
    else:
        return [], 0
    if degree * np.max(orders) > HIGHEST_EXACT:
        return [], 0
    return [sp.Trace(matrix ** int(k)) / matrix.rows for k in np.ravel(orders)], samples


@observable.register
def _of_tracy_widom(family: TracyWidom, question: Question) -> Observable:
    name = question.showing("pdf", "cdf", "sf", "ppf").allowing().attribute
    at = question.numbers("p" if name == "ppf" else "x")
    if name == "ppf" and np.any(np.minimum(at, 1 - at) * question.draws < 5):
        raise DomainError(
            "a quantile needs five draws or more on each side: raise the draws, or move p inwards"
        )

    def estimate(kept: Record) -> Estimate:
        top, count = kept["top"], question.draws
        if name == "ppf":  # two binomial deviations to each side span four standard errors
            step = 2 * np.sqrt(at * (1 - at) / count)
            low, middle, high = np.quantile(top, [at - step, at, at + step])
            return Estimate(middle, (high - low) / 4, count)
        gaps, reach = np.subtract.outer(top, at), count ** (-1 / 4)
        if name == "pdf":
            return float(1 / (2 * reach)) * Estimate.of_mean(abs(gaps) < reach)
        return Estimate.of_mean(gaps <= 0 if name == "cdf" else gaps > 0)

    sampler = one_matrix.edge(question.size, whole("beta", question.needed("beta")))
    return Observable(
        question, [replace(sampler, memory=sampler.memory + 32 * at.size * question.draws)], estimate, AT_EDGE
    )


@observable.register
def _of_test(family: Test, question: Question) -> Observable:
    moments = ("null_mean", "mean_shift", "mean", "variance", "centring")
    name = question.showing(*moments, "critical_value", "error", "rank_error").attribute
    question.allowing("prior", *{"variance": ["rank"], "rank_error": ["max_rank"]}.get(name, []))
    if question.points("snr") is not None:
        raise InputError("a test is built for one known snr, which each spike has")
    question, null = question.spiked([])
    if name == "rank_error":
        return _rank_error(question, null)
    phi, (k1, k2) = _statistic(question, null), (question.whole("k1", 0), question.whole("k2", 1))

    def means(weight_1: float, weight_2: float) -> Callable[..., Estimate]:
        return lambda one, two: weight_1 * Estimate.of_mean(one) + weight_2 * Estimate.of_mean(two)

    def error(one: Any, two: Any) -> Estimate:
        critical = question.predict("critical_value")
        chances = Estimate.of_mean(one > critical) + Estimate.of_mean(two <= critical)
        return replace(chances, not_finite=np.isinf([one, two]).sum())

    centring, rank = question.predict("centring"), question.whole("rank", 0)
    plans: Mapping[str, tuple[list[int], Callable[..., Estimate]]] = {
        "null_mean": ([0], Estimate.of_mean),
        "centring": ([0], lambda values: Estimate.of_mean(values / null.size + centring)),
        "mean": ([rank], Estimate.of_mean),
        "variance": ([rank], Estimate.of_variance),
        "mean_shift": ([k1, k2], means(-1 / (k2 - k1), 1 / (k2 - k1))),
        "critical_value": ([k1, k2], means(1 / 2, 1 / 2)),
        "error": ([k1, k2], error),
    }
    ranks, estimate = plans[name]
    samplers = [one_matrix.statistic(question.at_rank(k), phi, question.dense) for k in ranks]
    return Observable(question, samplers, lambda *kept: estimate(*(each["statistic"] for each in kept)))


def _rank_error(question: Question, null: Spiked) -> Observable:
    """Algorithm 4 on each rank up to `max_rank`. The ranks between the ends share what chance is left."""
    highest = question.whole("max_rank", 4, least=1)
    if not question.values.keys() & {"p_lowest", "p_highest"}:
        question = question.at(**dict.fromkeys(("p_lowest", "p_highest"), sp.Rational(1, highest + 1)))
    first, last = (real(name, question.values.get(name, 0)) for name in ("p_lowest", "p_highest"))
    if highest == 1 and first + last < 1 - 1e-12:
        raise DomainError("with max_rank = 1, p_lowest and p_highest must add up to 1")
    if highest >= min(null.size, null.samples, 100):
        raise DomainError(f"max_rank = {highest} must be below 100, and below each side of the matrix")
    chances = {0: first, highest: last} | dict.fromkeys(range(1, highest), (1 - first - last) / (highest - 1))
    ranks = [k for k, chance in chances.items() if chance > 0]
    phis = [_statistic(question, null, fewer) for fewer in range(highest)]
    null_mean, shift = question.predict("null_mean"), question.predict("mean_shift")

    def wrong(rank: int, kept: Record) -> Estimate:
        others = np.maximum(0, np.ceil((kept["statistic"] - null_mean) / shift - 0.5))
        errors = Estimate.of_mean(np.minimum(kept["beyond"] + others, highest) != rank)
        return chances[rank] * replace(errors, not_finite=np.sum(kept["beyond"] > 0))

    samplers = [one_matrix.peeled_statistic(question.at_rank(k), phis, question.dense) for k in ranks]
    return Observable(question, samplers, lambda *kept: reduce(add, map(wrong, ranks, kept)))


def _statistic(question: Question, null: Spiked, fewer: int = 0) -> one_matrix.Statistic:
    """The test's centred function as plain numbers, for a matrix with `fewer` rows and columns.

    The SNR follows the change in the ratio, so as to stay as far from the threshold.
    """
    if fewer and not null.is_symmetric:
        ratio = (null.size - fewer) / (null.samples - fewer)
        drift = np.sqrt(ratio * null.samples / null.size)
        question = question.at(ratio=ratio, snr=real("snr", question.values["snr"]) * drift)
    pole, steps = question.predict("pole"), np.array([-0.5, 0, 0.5])
    left, middle, right = question.at(x=pole * steps).predict("function") + np.log1p(-steps)
    linear, quadratic = (right - left) / pole, 2 * (right - 2 * middle + left) / pole**2
    return one_matrix.Statistic(
        null.size - fewer, pole, middle - question.predict("centring"), linear, quadratic
    )


def _spectrum(question: Question) -> tuple[Question, Sampler, tuple[int, int]]:
    """The matrices whose spectrum tends to a law, and the shape of the B that they are B Bᵀ of."""
    own, law = question.path[0], question.path[0].name
    if isinstance(own, OwnLaw):
        sampler, atoms = _own(question), list(map(float, own.atoms))
        if any(atoms) and question.attribute in ("pdf", "lower_edge", "upper_edge"):
            raise InputError(f"{question.name} is not simulated beside an atom off 0: simulate law.cdf")
        columns = side(question.size, "ratio", own.curve.aspect or 1, divides=True)
        return question, sampler.then(partial(spectra.snapped, atoms)), (question.size, columns)
    if law in _MODEL_OF:
        question, noise = question.spiked([], _MODEL_OF[law])
        return question, one_matrix.spectrum(noise, question.dense), (noise.size, noise.samples)
    if law in (methods := {"cross_covariance": "cross", "wachter": "cca"}):
        question, pair = question.two_views("latent")
        return question, two_matrices.spectrum(pair, methods[law], question.dense), (pair.size_x, pair.size_y)
    raise InputError(f"no matrix is known whose spectrum is the law {law}")


def _own(question: Question, *spike: Any) -> Sampler:
    """Dense matrices that are built as a user's law was."""
    law: Any = question.path[0]
    sampler = law_experiment(law, *spike, size=question.size, draws=question.draws).sampler
    return replace(sampler, seconds=1e-4 + 3e-10 * question.size**3)


def _check_branch(question: Question, z: Any, value: Any) -> None:
    """A spectrum shows an inverse transform only at the values that the Cauchy transform takes."""
    z, value = (part[z != 0] for part in np.broadcast_arrays(z, value))
    with np.errstate(all="ignore"):
        point, wanted = {
            "inverse_cauchy": (value, z),
            "r_transform": (value + 1 / z, z),
            "s_transform": ((1 + z) / (z * value), np.where(z == -1, np.nan, z * value)),
        }[question.attribute]
    for at, where, g in zip(z, point, wanted, strict=True):
        if not np.isfinite(where) or not np.isclose(question.at(z=where).predict("cauchy"), g, 1e-6, 0):
            raise InputError(
                f"no matrix shows {question.name} at z = {at:g}: there it is an analytic continuation"
            )


def _mean_of(key: str) -> Callable[[Record], Estimate]:
    return lambda kept: Estimate.of_mean(kept[key])


def _rate(question: Question, *overlaps: str) -> Any:
    """An outlier whose `overlaps` all vanish is the edge of the bulk."""
    if question.attribute != "outlier":
        return 1.0
    return np.where(sum(map(question.predict, overlaps)) == 0, AT_EDGE, 1)
