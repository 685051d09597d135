"""Seeded simulations that a claim can be held against."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np
import sympy as sp
from numpy.random import Generator

from spiketheory.arithmetic.special_function import Special
from spiketheory.decision.numerical.quadrature_values import value_at
from spiketheory.decision.outcome import Settings
from spiketheory.errors import DomainError, InputError, UnknownNameError
from spiketheory.formulas.formula import Formula
from spiketheory.formulas.reading.parsing import number
from spiketheory.matrices.drawing import numbers_sampler
from spiketheory.matrices.language import N, block_sizes, building_blocks
from spiketheory.matrices.moments.averages import covariance, limit, mean
from spiketheory.matrices.sampling import one_matrix, two_matrices
from spiketheory.matrices.sampling.ensembles import Spiked, ViewsEnsemble
from spiketheory.matrices.sampling.runner import Record, Sampler, run
from spiketheory.matrices.sampling.sizes import whole
from spiketheory.noise.density import Noise
from spiketheory.simulation.estimates import Estimate
from spiketheory.theory.defaults import noise_constant
from spiketheory.theory.symbols import NOISE_CONSTANTS, x, x2_h2, x_h3

Observable = str | Callable[[Mapping[str, Any]], Any]
"""The name of a recorded number, or a function from the records (a row for each draw) to a number each.

The records also hold the ``size`` at which they were drawn.
"""

SHRINK = 4
"""A second size, this many times smaller, shows the bias of a finite size."""

DOUBT = 5
"""With one size alone, a gap below ``DOUBT * (1 + |value|) / size`` may be bias, and refutes nothing."""


@dataclass(frozen=True)
class Measurement:
    """A simulated number, and the parameters at which a claim predicts it.

    Measurements of independent experiments can be added, and multiplied by numbers.
    """

    label: str
    values: Mapping[str, object]
    estimate: Callable[[Settings], Estimate]
    prediction: Callable[[sp.Expr], sp.Expr] = field(default=lambda printed: printed)
    kind: Literal["simulation", "moments"] = "simulation"
    """The kind of evidence. An exact moment at a finite size has no draws."""
    as_drawn: Callable[[Settings], Estimate] | None = None
    """The estimate at the size that was drawn, for a claim in `N`. `estimate` is that of the limit."""
    size: int | None = None

    def at(self, **values: object) -> "Measurement":
        """With values for more of the claim's symbols, by name."""
        return replace(self, values={**self.values, **values})

    def through(self, prediction: Callable[[sp.Expr], sp.Expr]) -> "Measurement":
        """For a formula that is not itself what is measured: `prediction` maps it to what is."""
        return replace(self, prediction=prediction)

    def __add__(self, other: "Measurement") -> "Measurement":
        values = {**other.values, **self.values}
        label = f"{self.label}, plus {other.label}"
        first, second = (each.as_drawn or each.estimate for each in (self, other))
        return Measurement(
            label,
            values,
            lambda run: self.estimate(run) + other.estimate(run),
            self.prediction,
            as_drawn=lambda run: first(run) + second(run),
            size=self.size,
        )

    def __rmul__(self, factor: float) -> "Measurement":
        drawn = self.as_drawn or self.estimate
        return replace(
            self, estimate=lambda run: factor * self.estimate(run), as_drawn=lambda run: factor * drawn(run)
        )


class Experiment:
    """Independent draws of some records, made once and shared by every measurement taken from them.

    A claim is usually a limit, and a matrix is finite. `of`, `spiked`, `two_views` and `sized` can draw at
    any size, so they remove the bias of that: exactly where it can be counted, and else by extrapolation.
    This constructor knows one size, so a gap that the size might explain leaves a claim undecided.

    Parameters
    ----------
    name
        Says what is drawn. With the run's seed, it also seeds the draws.
    record
        Maps a NumPy generator to a dict of the numbers or arrays kept of one draw.
    size, draws
        The smallest dimension, and the number of draws.
    values
        The parameters, by the names of the claims' symbols. A `noise` supplies its constants.
    """

    def __init__(
        self,
        name: str,
        record: Callable[[Generator], Record] | Sampler,
        size: int,
        draws: int,
        **values: object,
    ):
        self.name, self.size, self.draws, self.values = name, size, draws, values
        self.sampler = record if isinstance(record, Sampler) else Sampler(name, record)
        self.resized: Callable[[int], Sampler] | None = None
        """The same sampler at another size, if there is one."""
        self.is_rounded = False
        """Whether shares of the size are rounded, which leaves a bias that no other size shows."""
        self._expressions: Mapping[str, sp.Expr] = {}
        self._records: dict[tuple[int, int, int], dict[str, Any]] = {}

    @classmethod
    def sized(
        cls, name: str, record: Callable[[Generator, int], Record], size: int, draws: int, **values: object
    ) -> "Experiment":
        """As the constructor, but `record` takes the size too, so the limit can be extrapolated."""

        def sampler(size: int) -> Sampler:
            return Sampler(f"{name}, size {size}", lambda rng: record(rng, size))

        return cls.over_sizes(sampler, size, draws, values)

    @classmethod
    def over_sizes(
        cls, sampler: Callable[[int], Sampler], size: int, draws: int, values: Mapping[str, object]
    ) -> "Experiment":
        """From the sampler at each size."""
        first = sampler(size := whole("size", size, 1))
        experiment = cls(first.name, first, size, draws, **values)
        experiment.resized = sampler
        return experiment

    @classmethod
    def of(
        cls, expressions: Mapping[str, sp.Expr], *, size: int, draws: int, **values: object
    ) -> "Experiment":
        """Records numbers that are written in the language of `spiketheory.matrices`, by name.

        `size` is the value of `N`. Where the exact moments are known, a tiny size has no bias left. A value
        whose name is in no expression serves the claim alone, as `noise` does.

        Examples
        --------
        >>> from spiketheory import matrices as rm
        >>> W = rm.wigner("W", rm.N)
        >>> run = Experiment.of({"fourth": sp.Trace(W**4) - 2 * rm.N}, size=4, draws=100_000)
        >>> round(run.mean("fourth").estimate(Settings()).mean, 1)
        5.0
        """
        experiment = cls.over_sizes(partial(numbers_sampler, expressions, values), size, draws, values)
        experiment.values, experiment._expressions = {**values, N.name: size}, expressions
        dimensions = {side for block in building_blocks(*expressions.values()) for side in block_sizes(block)}
        experiment.is_rounded = any(experiment.evaluate(side) % 1 for side in dimensions)
        return experiment

    @classmethod
    def spiked(
        cls,
        model: str,
        snr: object,
        *,
        size: int,
        draws: int,
        rank: int | None = None,
        ratio: object = 1,
        noise: Any = "gaussian",
        w2: object = None,
        alpha: object = None,
        prior: str = "rademacher",
    ) -> "Experiment":
        """One of JCL's models, such as ``"spiked_mean"`` or ``"spiked_mean.transformed"``.

        With a `rank`, or a list of SNRs, it records all the ``eigenvalues``. Otherwise there is one spike,
        and it records the ``outlier``, the ``overlap`` and (for a spiked mean) the ``right_overlap``.
        """
        snrs = snr if isinstance(snr, list) else [snr] * (1 if rank is None else rank)
        at = partial(Spiked.of, model, snrs, ratio=ratio, noise=noise, w2=w2, alpha=alpha or 0, prior=prior)
        ensemble = at(size)
        sampler = one_matrix.top_pairs if rank is None and not isinstance(snr, list) else one_matrix.spectrum
        values = {
            "ratio": sp.Rational(size, ensemble.samples),
            "noise": ensemble.noises[0],
            "rank": len(snrs),
        }
        values |= {"w2": ensemble.w2 if w2 is None else w2, "alpha": alpha or 0}
        values |= {} if isinstance(snr, list) else {"snr": snr}
        return cls.over_sizes(lambda size: sampler(at(size)), size, draws, values)

    @classmethod
    def two_views(
        cls, method: str, *, a: object, b: object, q_x: object, q_y: object, size: int, draws: int
    ) -> "Experiment":
        """A two-view method, such as ``"additive.cross"`` or ``"latent.cca"``, on `size` samples.

        It records the ``outlier``, ``overlap_x`` and ``overlap_y``, and for the joint method also the whole
        ``overlap`` and the eigenvector's ``weight_x`` in X.
        """
        model, _, kind = method.partition(".")
        at = partial(ViewsEnsemble.of, model, a=a, b=b, q_x=q_x, q_y=q_y)
        size_x, size_y = at(size).size_x, at(size).size_y
        values = {"a": a, "b": b, "q_x": sp.Rational(size_x, size), "q_y": sp.Rational(size_y, size)}
        return cls.over_sizes(lambda size: two_matrices.pair(at(size), kind), size, draws, values)

    def mean(self, observable: Observable, *, at_edge: bool = False) -> Measurement:
        """The mean of the finite draws. An eigenvalue `at_edge` approaches its limit only as size**(−2/3)."""
        return self._measure("mean", observable, Estimate.of_mean, 2 / 3 if at_edge else 1, mean)

    def variance(self, observable: Observable) -> Measurement:
        """The variance of the finite draws."""
        return self._measure("variance", observable, Estimate.of_variance, 1, lambda x: covariance(x, x))

    def below(self, observable: Observable, level: sp.Expr) -> Measurement:
        """The chance that the observable is at most `level`, an expression in the parameters."""
        return self._measure(
            "distribution", observable, lambda v: Estimate.of_mean(v <= self.evaluate(level))
        )

    def above(self, observable: Observable, level: sp.Expr) -> Measurement:
        """The chance that the observable exceeds `level`, an expression in the parameters."""
        return self._measure("tail", observable, lambda v: Estimate.of_mean(v > self.evaluate(level)))

    def statistic(self, f: sp.Expr, centring: sp.Expr = sp.S.Zero) -> Observable:
        """Σ (f(x) − centring) over the eigenvalues x. It is +∞ where f is not real, as beyond a pole."""

        def observe(kept: Mapping[str, Any]) -> Any:
            bound = f.xreplace(point_for(f, self.values))
            constants = {c: sp.Float(self.evaluate(c)) for c in bound.atoms(Special) if not c.free_symbols}
            function = sp.lambdify(x, bound.xreplace(constants).evalf(20), "scipy")
            with np.errstate(all="ignore"):
                terms = function(kept["eigenvalues"]) - self.evaluate(centring) + 0 * kept["eigenvalues"]
            return np.nan_to_num(terms.sum(axis=1), nan=np.inf, posinf=np.inf)

        return observe

    def evaluate(self, expr: sp.Expr) -> float:
        """An expression at the experiment's parameters."""
        expr = sp.sympify(expr, strict=True)
        return float(value_at(expr, point_for(expr, self.values), 15).real)

    def _measure(
        self,
        what: str,
        observable: Observable,
        summary: Callable[[Any], Estimate],
        rate: float = 1,
        count: Callable[[sp.Expr], Formula] | None = None,
    ) -> Measurement:
        """The `summary` of the observable's values. Its bias falls as size**(−rate), and `count` gives it."""

        def drawn(settings: Settings, size: int = self.size) -> Estimate:
            kept = self._run(settings, size)
            if isinstance(observable, str) and observable not in kept:
                raise UnknownNameError.among("record", observable, kept)
            found = summary(kept[observable] if isinstance(observable, str) else observable(kept))
            return replace(found, mean=float(found.mean), stderr=float(found.stderr))

        def exact_bias() -> float | None:
            if (
                count
                and isinstance(observable, str)
                and observable in self._expressions
                and not self.is_rounded
            ):
                with suppress(InputError):  # it is no polynomial, or it is out of reach
                    exact = count(self._expressions[observable])
                    return self.evaluate(exact.expr - limit(exact).expr)
            return None

        def in_the_limit(settings: Settings) -> Estimate:
            found = drawn(settings)
            if (bias := exact_bias()) is not None:
                return replace(found, mean=found.mean - bias)
            if smaller := self._smaller_size:
                found = found.towards_limit(drawn(settings, smaller), (self.size / smaller) ** rate)
            if smaller and not self.is_rounded:
                return found
            return replace(found, doubt=max(DOUBT / self.size, self.size**-rate) * (1 + abs(found.mean)))

        of = f" {observable}" if isinstance(observable, str) else ""
        size = "" if str(self.size) in re.findall(r"\d+", self.name) else f", size {self.size}"
        return Measurement(
            f"{what}{of} of {self.name}{size}", self.values, in_the_limit, as_drawn=drawn, size=self.size
        )

    @cached_property
    def _smaller_size(self) -> int | None:
        if self.resized and (size := self.size // SHRINK) >= 2:
            with suppress(DomainError):  # a side would be empty, or the spikes would not fit
                self.resized(size)
                return size
        return None

    def _run(self, settings: Settings, size: int) -> dict[str, Any]:
        if (key := (size, settings.effort, settings.seed)) not in self._records:
            sampler = self.resized(size) if self.resized and size != self.size else self.sampler
            draws = self.draws * settings.effort
            self._records[key] = {"size": size, **run([sampler], draws, settings.seed)[0]}
        return self._records[key]


def point_for(expr: sp.Expr, values: Mapping[str, object]) -> dict[sp.Symbol, sp.Expr]:
    """Exact values for those symbols of `expr` that have one. A noise gives its constants."""
    point = {}
    for symbol in expr.free_symbols:
        if symbol.name in values:
            point[symbol] = number(values[symbol.name])
        elif "noise" in values and symbol.name in map(str, (*NOISE_CONSTANTS, x_h3, x2_h2)):
            point[symbol] = noise_constant(Noise(values["noise"]), symbol.name.removesuffix("_diagonal")).expr
    return point
