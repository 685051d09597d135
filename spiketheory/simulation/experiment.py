"""Seeded simulations that a claim can be held against."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import sympy as sp
from numpy.random import Generator

from spiketheory.arithmetic.special_function import Special
from spiketheory.decision.outcome import Settings
from spiketheory.decision.quadrature_values import value_at
from spiketheory.formulas.reading.parsing import number
from spiketheory.matrices.sampling import one_matrix, two_matrices
from spiketheory.matrices.sampling.ensembles import Spiked, TwoViews
from spiketheory.matrices.sampling.runner import Record, Sampler, run
from spiketheory.simulation.estimates import Estimate
from spiketheory.theory.defaults import noise_constant
from spiketheory.theory.symbols import NOISE_CONSTANTS, x, x2_h2, x_h3

Observable = str | Callable[[Mapping[str, Any]], Any]
"""The name of a recorded number, or a function from the records (a row for each draw) to a number each."""

BIAS = 5
"""A limit may be off by ``BIAS * (1 + |value|) / size`` at a finite size."""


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

    def at(self, **values: object) -> "Measurement":
        """With values for more of the claim's symbols, by name."""
        return replace(self, values={**self.values, **values})

    def through(self, prediction: Callable[[sp.Expr], sp.Expr]) -> "Measurement":
        """For a formula that is not itself what is measured: `prediction` maps it to what is."""
        return replace(self, prediction=prediction)

    def __add__(self, other: "Measurement") -> "Measurement":
        values = {**other.values, **self.values}
        label = f"{self.label}, plus {other.label}"
        return Measurement(
            label, values, lambda run: self.estimate(run) + other.estimate(run), self.prediction
        )

    def __rmul__(self, factor: float) -> "Measurement":
        return replace(self, estimate=lambda run: factor * self.estimate(run))


class Experiment:
    """Independent draws of some records, made once and shared by every measurement taken from them.

    Parameters
    ----------
    name
        Says what is drawn. With the run's seed, it also seeds the draws.
    record
        Maps a NumPy generator to a dict of the numbers or arrays kept of one draw.
    size, draws
        The smallest dimension, which sets the allowance for finite size, and the number of draws.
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
        self._records: dict[Settings, dict[str, Any]] = {}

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
        ensemble = Spiked.of(
            model, snrs, size, ratio=ratio, noise=noise, w2=w2, alpha=alpha or 0, prior=prior
        )
        sampler = one_matrix.top_pairs if rank is None and not isinstance(snr, list) else one_matrix.spectrum
        values = {
            "ratio": sp.Rational(size, ensemble.samples),
            "noise": ensemble.noises[0],
            "rank": len(snrs),
        }
        values |= {"w2": ensemble.w2 if w2 is None else w2, "alpha": alpha or 0}
        values |= {} if isinstance(snr, list) else {"snr": snr}
        return cls(str(ensemble), sampler(ensemble), min(size, ensemble.samples), draws, **values)

    @classmethod
    def two_views(
        cls, method: str, *, a: object, b: object, q_x: object, q_y: object, size: int, draws: int
    ) -> "Experiment":
        """A two-view method, such as ``"additive.cross"`` or ``"latent.cca"``, on `size` samples.

        It records the ``outlier``, ``overlap_x`` and ``overlap_y``, and for the joint method also the whole
        ``overlap`` and the eigenvector's ``weight_x`` in X.
        """
        model, _, kind = method.partition(".")
        ensemble = TwoViews.of(model, size, a=a, b=b, q_x=q_x, q_y=q_y)
        sampler, size_x, size_y = two_matrices.pair(ensemble, kind), ensemble.size_x, ensemble.size_y
        values = {"a": a, "b": b, "q_x": sp.Rational(size_x, size), "q_y": sp.Rational(size_y, size)}
        return cls(sampler.name, sampler, min(size, size_x, size_y), draws, **values)

    def mean(self, observable: Observable, *, at_edge: bool = False) -> Measurement:
        """The mean of the finite draws. An eigenvalue `at_edge` approaches its limit only as size**(−2/3)."""
        return self._measure("mean", observable, Estimate.of_mean, self.size ** (-2 / 3) if at_edge else None)

    def variance(self, observable: Observable) -> Measurement:
        """The variance of the finite draws."""
        return self._measure("variance", observable, Estimate.of_variance)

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
        self, what: str, observable: Observable, summary: Callable[[Any], Estimate], bias: float | None = None
    ) -> Measurement:
        """The `summary` of the observable's values, with the allowance for the size."""

        def estimate(settings: Settings) -> Estimate:
            kept = self._run(settings)
            found = summary(kept[observable] if isinstance(observable, str) else observable(kept))
            mean, allowance = float(found.mean), BIAS / self.size if bias is None else bias
            return replace(found, mean=mean, stderr=float(found.stderr), bias=allowance * (1 + abs(mean)))

        of = f" {observable}" if isinstance(observable, str) else ""
        return Measurement(f"{what}{of} of {self.name}", self.values, estimate)

    def _run(self, settings: Settings) -> dict[str, Any]:
        if settings not in self._records:
            (self._records[settings],) = run([self.sampler], self.draws * settings.effort, settings.seed)
        return self._records[settings]


def point_for(expr: sp.Expr, values: Mapping[str, object]) -> dict[sp.Symbol, sp.Expr]:
    """Exact values for those symbols of `expr` that have one. A noise gives its constants."""
    point = {}
    for symbol in expr.free_symbols:
        if symbol.name in values:
            point[symbol] = number(values[symbol.name])
        elif "noise" in values and symbol.name in map(str, (*NOISE_CONSTANTS, x_h3, x2_h2)):
            point[symbol] = noise_constant(values["noise"], symbol.name.removesuffix("_diagonal")).expr
    return point
