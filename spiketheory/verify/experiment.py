"""Seeded simulations that a claim can be held against."""

import math
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import sympy as sp
from numpy.random import Generator

from spiketheory.noise.density import Noise
from spiketheory.sampling import ensembles, records
from spiketheory.symbolic.parsing import number
from spiketheory.theory.symbols import NOISE_CONSTANTS, x
from spiketheory.verify.integrals import value_at
from spiketheory.verify.outcome import Settings

Observable = str | Callable[[Mapping[str, Any]], Any]
"""The name of a recorded number, or a function from the records (a row for each draw) to a number each."""

FALSE_ALARM = 1e-5
"""The chance that one comparison rejects a true claim, so that 1,000 of them stay below 1%."""

BIAS = 5
"""A limit may be off by ``BIAS * (1 + |value|) / size`` at a finite size."""


@dataclass(frozen=True)
class Estimate:
    """A simulated value. A prediction agrees with it when it lies within `tolerance`."""

    mean: float
    stderr: float
    draws: int
    bias: float

    @property
    def tolerance(self) -> float:
        """Student's quantile of standard errors, plus the allowance for the finite size."""
        from scipy.special import stdtrit

        return float(-stdtrit(self.draws - 1, FALSE_ALARM / 2) * self.stderr + self.bias)


@dataclass(frozen=True)
class Measurement:
    """A simulated number, and the parameters at which a claim predicts it.

    Measurements of independent experiments can be added, and multiplied by numbers.
    """

    label: str
    values: Mapping[str, object]
    estimate: Callable[[Settings], Estimate]
    prediction: Callable[[sp.Expr], sp.Expr] = field(default=lambda printed: printed)

    def at(self, **values: object) -> "Measurement":
        """With values for more of the claim's symbols, by name."""
        return replace(self, values={**self.values, **values})

    def through(self, prediction: Callable[[sp.Expr], sp.Expr]) -> "Measurement":
        """For a formula that is not itself what is measured: `prediction` maps it to what is."""
        return replace(self, prediction=prediction)

    def __add__(self, other: "Measurement") -> "Measurement":
        def estimate(settings: Settings) -> Estimate:
            a, b = self.estimate(settings), other.estimate(settings)
            return Estimate(
                a.mean + b.mean, math.hypot(a.stderr, b.stderr), min(a.draws, b.draws), a.bias + b.bias
            )

        return replace(self, values={**other.values, **self.values}, estimate=estimate)

    def __rmul__(self, factor: float) -> "Measurement":
        def estimate(settings: Settings) -> Estimate:
            one = self.estimate(settings)
            return Estimate(factor * one.mean, abs(factor) * one.stderr, one.draws, abs(factor) * one.bias)

        return replace(self, estimate=estimate)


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
        record: Callable[[Generator], records.Record],
        size: int,
        draws: int,
        **values: object,
    ):
        self.name, self.size, self.draws, self.values = name, size, draws, values
        self._record = record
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
    ) -> "Experiment":
        """One of JCL's models, such as ``"spiked_mean"`` or ``"spiked_mean.transformed"``.

        With a `rank`, or a list of SNRs, it records all the ``eigenvalues``. Otherwise there is one spike,
        and it records the ``outlier``, the ``overlap`` and (for a spiked mean) the ``right_overlap``.
        """
        kind, _, transformed = model.partition(".")
        noise = noise if isinstance(noise, Noise) else Noise(noise)
        w2 = (2 if noise.name == "gaussian" else 1) if w2 is None else w2
        snrs = snr if isinstance(snr, list) else [snr] * (1 if rank is None else rank)
        samples = round(size / _float(ratio))
        shift = _float(alpha or 0) if transformed else None
        ensemble = ensembles.Spiked(kind, size, samples, tuple(map(_float, snrs)), noise, _float(w2), shift)  # type: ignore[arg-type]
        record = records.top_pair if rank is None and not isinstance(snr, list) else records.spectrum
        values = {"ratio": sp.Rational(size, samples), "noise": noise, "w2": w2, "alpha": alpha or 0}
        values |= {"rank": len(snrs)} | ({} if isinstance(snr, list) else {"snr": snr})
        name = (
            f"{model}, {size} × {samples}, {noise.name} noise, w2 = {w2}, SNRs [{', '.join(map(str, snrs))}]"
        )
        return cls(name, partial(record, ensemble), min(size, samples), draws, **values)

    @classmethod
    def two_views(
        cls, method: str, *, a: object, b: object, q_x: object, q_y: object, size: int, draws: int
    ) -> "Experiment":
        """One of SRN's methods, such as ``"latent.cross"``, on `size` samples.

        It records the ``outlier``, ``overlap_x`` and ``overlap_y``, and for the joint method also the whole
        ``overlap`` and the eigenvector's ``weight_x`` in X.
        """
        model, _, covariance = method.partition(".")
        size_x, size_y = (round(size * _float(q)) for q in (q_x, q_y))
        ensemble = ensembles.TwoViews(model, size, size_x, size_y, _float(a), _float(b))  # type: ignore[arg-type]
        name = f"{method}, T = {size}, N = ({size_x}, {size_y}), a = {a}, b = {b}"
        values = {"a": a, "b": b, "q_x": sp.Rational(size_x, size), "q_y": sp.Rational(size_y, size)}
        record = partial(records.two_view_pair, ensemble, covariance)  # type: ignore[arg-type]
        return cls(name, record, min(size, size_x, size_y), draws, **values)

    def mean(self, observable: Observable, *, at_edge: bool = False) -> Measurement:
        """The mean of the finite draws. An eigenvalue `at_edge` approaches its limit only as size**(−2/3)."""
        return self._measure("mean", observable, _finite, self.size ** (-2 / 3) if at_edge else None)

    def variance(self, observable: Observable) -> Measurement:
        """The variance of the finite draws."""
        return self._measure("variance", observable, _squared_deviations)

    def below(self, observable: Observable, level: sp.Expr) -> Measurement:
        """The chance that the observable is at most `level`, an expression in the parameters."""
        return self._measure("distribution", observable, lambda values: values <= self.evaluate(level))

    def above(self, observable: Observable, level: sp.Expr) -> Measurement:
        """The chance that the observable exceeds `level`, an expression in the parameters."""
        return self._measure("tail", observable, lambda values: values > self.evaluate(level))

    def statistic(self, f: sp.Expr, centring: sp.Expr = sp.S.Zero) -> Observable:
        """Σ (f(x) − centring) over the eigenvalues x. It is +∞ where f is not real, as beyond a pole."""

        def observe(kept: Mapping[str, Any]) -> Any:
            function = sp.lambdify(x, f.xreplace(point_for(f, self.values)).evalf(20), "scipy")
            with np.errstate(all="ignore"):
                terms = function(kept["eigenvalues"]) - self.evaluate(centring) + 0 * kept["eigenvalues"]
            return np.nan_to_num(terms.sum(axis=1), nan=np.inf, posinf=np.inf)

        return observe

    def evaluate(self, expr: sp.Expr) -> float:
        """An expression at the experiment's parameters."""
        expr = sp.sympify(expr, strict=True)
        return float(value_at(expr, point_for(expr, self.values), 15).real)

    def _measure(
        self, what: str, observable: Observable, terms: Callable[[Any], Any], bias: float | None = None
    ) -> Measurement:
        """The mean of `terms`, which maps the observable's values to one term for each draw."""

        def estimate(settings: Settings) -> Estimate:
            kept = self._run(settings)
            values = np.asarray(
                terms(kept[observable] if isinstance(observable, str) else observable(kept)), float
            )
            mean, allowance = float(values.mean()), BIAS / self.size if bias is None else bias
            return Estimate(
                mean,
                float(values.std(ddof=1)) / math.sqrt(len(values)),
                len(values),
                allowance * (1 + abs(mean)),
            )

        of = f" {observable}" if isinstance(observable, str) else ""
        return Measurement(f"{what}{of} of {self.name}", self.values, estimate)

    def _run(self, settings: Settings) -> dict[str, Any]:
        if settings not in self._records:
            rng = np.random.default_rng([settings.seed, zlib.crc32(self.name.encode())])
            drawn = [self._record(rng) for _ in range(self.draws * settings.effort)]
            self._records[settings] = {key: np.array([record[key] for record in drawn]) for key in drawn[0]}
        return self._records[settings]


def point_for(expr: sp.Expr, values: Mapping[str, object]) -> dict[sp.Symbol, sp.Expr]:
    """Exact values for those symbols of `expr` that have one. A noise gives its constants."""
    point = {}
    for symbol in expr.free_symbols:
        if symbol.name in values:
            point[symbol] = number(values[symbol.name])
        elif "noise" in values and symbol.name in map(str, NOISE_CONSTANTS):
            point[symbol] = getattr(values["noise"], symbol.name.removesuffix("_diagonal")).expr
    return point


def _finite(values: Any) -> Any:
    return values[np.isfinite(values)]


def _squared_deviations(values: Any) -> Any:
    values = _finite(values)
    return (values - values.mean()) ** 2 * len(values) / (len(values) - 1)


def _float(value: object) -> float:
    return float(number(value))
