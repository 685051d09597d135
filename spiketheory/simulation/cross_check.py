"""A law and its spikes, held against quadrature and against random matrices in one call."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import pairwise
from typing import Any

import mpmath
import numpy as np
import sympy as sp

from spiketheory.decision.outcome import Settings, Verdict
from spiketheory.errors import DomainError, InputError, PrecisionError
from spiketheory.formulas.evaluate.digits import evalf
from spiketheory.formulas.formula import Formula
from spiketheory.matrices.language import UnitVector, has_inverse, same_size
from spiketheory.matrices.moments.averages import limit as counted_limit
from spiketheory.matrices.pencil.bulk_law import Moment
from spiketheory.matrices.sampling import free_parts
from spiketheory.matrices.sampling.runner import run
from spiketheory.matrices.sampling.sizes import side, whole
from spiketheory.models.model import Model
from spiketheory.models.model_law import ModelLaw
from spiketheory.quadrature.law_integrals import Measure, central_limit
from spiketheory.simulation.estimates import Estimate
from spiketheory.simulation.experiment import Measurement
from spiketheory.simulation.law_matrices import (
    aspect_of,
    law_experiment,
    spike_kinds,
    with_numbers,
)
from spiketheory.simulation.model_draws import ModelDraws
from spiketheory.theory.laws import definitions
from spiketheory.theory.laws.algebraic_curve import AlgebraicCurve
from spiketheory.theory.laws.law import Law, SampleCovariance
from spiketheory.theory.symbols import n, x

TOLERANCE = 1e-9
"""For quadrature, on quantities that are scaled to be of order one."""


@dataclass(frozen=True)
class Comparison:
    """What a law predicts, and what a witness measured. That is NaN if its integral did not converge."""

    quantity: str
    witness: str
    predicted: float
    measured: float
    tolerance: float

    @property
    def verdict(self) -> Verdict:
        """Supported if they agree within the tolerance."""
        if not math.isfinite(self.measured + self.tolerance):
            return Verdict.UNDECIDED
        return Verdict.SUPPORTED if abs(self.predicted - self.measured) <= self.tolerance else Verdict.REFUTED


@dataclass(frozen=True)
class CrossCheck:
    """The comparisons of one law. It prints as a table."""

    comparisons: tuple[Comparison, ...]

    @property
    def verdict(self) -> Verdict:
        """The worst of the comparisons' verdicts."""
        return Verdict.worst(comparison.verdict for comparison in self.comparisons)

    def __repr__(self) -> str:
        width = max(len(c.quantity) for c in self.comparisons)
        line = f"{{:{width}}}  {{:10}}  {{:>12}}  {{:>12}}  {{:>9}}  {{}}".format
        rows = (
            line(
                c.quantity,
                c.witness,
                f"{c.predicted:.6g}",
                f"{c.measured:.6g}",
                f"{c.tolerance:.2g}",
                c.verdict,
            )
            for c in self.comparisons
        )
        return "\n".join(
            [line("quantity", "witness", "predicted", "measured", "tolerance", "verdict"), *rows]
        )


def cross_check(
    law: Law | Model, f: object = None, *, size: int = 400, draws: int = 20, seed: int = 0
) -> CrossCheck:
    """Hold a law against the integrals of its density, and against matrices that are built as it was.

    It compares the mass, four moments, the distribution function and the Cauchy transform, and for each kind
    of spike the threshold, and the outlier and overlap above it. For a population of atoms, `f` adds the
    mean and variance of that linear statistic, whose simulation needs some hundreds of `draws` to be sharp.

    A `Model` of numbers, or its law, is held against the exact moments of its expression if that has no
    inverse, and against draws of it: the distribution function, the outlier, and each vector's overlap.

    Examples
    --------
    >>> law = Law.from_r_transform("z + z^2/10")
    >>> print(cross_check(law, size=200, draws=10).verdict)
    supported
    """
    draws, settings = whole("draws", draws, 5), Settings(seed=whole("seed", seed))
    if isinstance(law, Model | ModelLaw):
        if f is not None:
            raise InputError("a linear statistic is checked only for a population of atoms")
        model = law if isinstance(law, Model) else Model(law.definition[1])
        if model.parameters:
            raise InputError(f"the model needs a number for {', '.join(model.parameters)}: see its bind()")
        return CrossCheck((*_counted(model), *_drawn(model, whole("size", size, 20), draws, settings.seed)))
    checker = _Checker(law, size, draws, settings)
    statistic = [] if f is None else list(checker.statistic(f))
    return CrossCheck(
        (*checker.bulk(), *(c for kind in spike_kinds(law) for c in checker.spike(kind)), *statistic)
    )


def _counted(model: Model) -> Iterator[Comparison]:
    """The moments of the pencil's own solution, beside those that counting walks gives."""
    matrix = model.expression
    if has_inverse(matrix):
        return
    solved = Formula(Moment.of(matrix).applied(n))
    for order in range(1, 7):
        try:
            counted = counted_limit(sp.Trace(matrix**order) / matrix.rows)()
        except InputError:  # the order is out of reach
            return
        yield Comparison(f"moment {order}", "moments", solved(n=order), counted, 1e-12 * abs(counted))


def _drawn(model: Model, size: int, draws: int, seed: int) -> Iterator[Comparison]:
    """The allowance for the size is 2.5 times the change from half of it, which covers a bias of 1/√size."""
    vectors = sorted(model.expression.atoms(UnitVector), key=str)
    overlaps = [model.overlap(v) for v in vectors if same_size(v.rows, model.expression.rows)]
    points = [float(f"{point:.4g}") + 1e-5 for point in model.law.ppf(p=[0.2, 0.7])]
    cases = [(f"cdf({point:.4g})", model.law.cdf.bind(x=point)) for point in points]
    for label, formula in [
        *cases,
        *((f.name.removeprefix(f"{model.name}."), f) for f in (model.outlier, *overlaps)),
    ]:
        try:
            plans = [ModelDraws(formula, {}, each) for each in (size, size // 2)]
        except DomainError:  # a multiple outlier has no overlap
            continue
        full, half = (Estimate.of_mean(r["value"]) for r in run([p.sampler for p in plans], draws, seed))
        allowance = 2.5 * abs(full.mean - half.mean) + 2 * (1 + abs(full.mean)) / size
        yield Comparison(label, "simulation", plans[0].predicted, full.mean, full.tolerance + allowance)


class _Checker:
    def __init__(self, law: Law, size: int, draws: int, settings: Settings):
        self.law, self.settings, self.size = with_numbers(law), settings, size
        self.experiment = partial(law_experiment, law, size=size, draws=draws)
        self.noise = self.experiment()
        self._step = 1 / (size * min(1, 1 / (aspect_of(law) or 1)))
        self.mp = mpmath.mp.clone()
        self.mp.dps = 23
        self.mean = self._number(law.moment.exact(n=1))
        self.spread = self.mp.sqrt(self._number(law.moment.exact(n=2) - law.moment.exact(n=1) ** 2)) or 1

    def _number(self, value: sp.Expr) -> Any:
        return self.mp.convert(evalf(value, {}, self.mp.dps))

    @cached_property
    def measure(self) -> Measure:
        """The intervals are cut wherever the density may not be smooth."""
        law, cuts = self.law, []
        if isinstance(law.curve, AlgebraicCurve):
            cuts = [self._number(point.expr) for point in law.curve.branch.singular if point.is_real]
        ends = [tuple(map(self._number, interval)) for interval in law.support]
        parts = [pairwise(sorted({low, high, *(c for c in cuts if low < c < high)})) for low, high in ends]
        atoms = {self._number(point): self._number(mass) for point, mass in law.atoms.items()}
        density = cache(lambda point: self.mp.convert(law.pdf.evalf(x=point, digits=15)))
        return Measure(self.mp, density, [piece for part in parts for piece in part], atoms, aspect_of(law))

    def _integral(self, quantity: str, predicted: Any, measure: Callable[[], Any]) -> Comparison:
        measured = math.nan
        with suppress(PrecisionError):
            measured = float(measure())
        return Comparison(
            quantity, "quadrature", float(predicted), measured, TOLERANCE * max(1, abs(float(predicted)))
        )

    def _simulated(
        self,
        quantity: str,
        predicted: Any,
        measured: Measurement,
        unit: Any = 1,
        origin: Any = 0,
        step: float = 0,
    ) -> Comparison:
        """`step` is what one eigenvalue can change: the atoms and ratios of a finite matrix are rounded."""
        found, unit = measured.estimate(self.settings), float(unit)
        return Comparison(
            quantity,
            "simulation",
            float(predicted),
            float(origin) + unit * found.mean,
            unit * found.tolerance + step,
        )

    def _both(self, quantity: str, predicted: Any, f: Callable[[Any], Any]) -> Iterator[Comparison]:
        """The mean of a function of the standardised eigenvalue."""
        yield self._integral(
            quantity, predicted, lambda: self.measure.mean(lambda y: f((y - self.mean) / self.spread))
        )
        mean, spread = float(self.mean), float(self.spread)
        observed = self.noise.mean(lambda kept: f((kept["eigenvalues"] - mean) / spread).mean(axis=1))
        values = f((np.linspace(self.law.ppf(p=0), self.law.ppf(p=1), 101) - mean) / spread)
        yield self._simulated(quantity, predicted, observed, step=self._step * np.ptp(values))

    def bulk(self) -> Iterator[Comparison]:
        law, mean, spread = self.law, self.mean, self.spread
        yield self._integral("mass", 1, lambda: self.measure.mean(lambda _: 1))
        raw, centre = [law.moment.exact(n=k) for k in range(5)], law.moment.exact(n=1)
        for k in range(1, 5):
            central = sp.Add(*(math.comb(k, j) * raw[j] * (-centre) ** (k - j) for j in range(k + 1)))
            predicted = float(central.evalf(30, maxn=60)) / spread**k
            yield from self._both(f"standardised moment {k}", predicted, lambda y, k=k: y**k)  # type: ignore[misc]
        g = spread * law.cauchy(z=complex(mean, spread))
        yield from self._both("spread × Im cauchy(mean + i spread)", g.imag, lambda y: (1 / (1j - y)).imag)
        mass = law.cdf(x=(point := float(mean + spread / math.pi)))
        quantity = f"cdf({point:.4g})"
        yield self._integral(quantity, mass, lambda: self.measure.mean(lambda _: 1, point))
        yield self._simulated(
            quantity,
            mass,
            self.noise.mean(lambda kept: (kept["eigenvalues"] <= point).mean(axis=1)),
            step=self._step,
        )

    def spike(self, kind: str) -> Iterator[Comparison]:
        spike, measure = getattr(self.law, f"{kind}_spike"), self.measure
        threshold, edge = spike.threshold(), self._number(spike.outlier.exact(strength=0))
        typical = {"additive": self.spread, "multiplicative": 1}.get(kind, self.mean)
        strength = float(f"{max(2 * threshold, float(typical)):.2g}")
        outlier, overlap = (
            self._number(spike.outlier.exact(strength=strength)),
            spike.overlap(strength=strength),
        )
        if threshold:
            yield self._integral(f"{kind} threshold", threshold, lambda: 1 / measure.transform(kind, edge))
            weak = self.experiment(kind, threshold / 2)
            yield self._simulated(f"{kind} overlap at half the threshold", 0, weak.mean("overlap"))
        strong, origin, unit = self.experiment(kind, strength), float(self.mean), float(self.spread)
        yield self._integral(
            f"{kind} strength for outlier {float(outlier):.4g}",
            strength,
            lambda: 1 / measure.transform(kind, outlier),
        )
        observed = strong.mean(lambda kept: (kept["outlier"] - origin) / unit)
        yield self._simulated(f"{kind} outlier at {strength:g}", outlier, observed, unit, origin)
        yield self._integral(
            quantity := f"{kind} overlap at {strength:g}",
            overlap,
            lambda: measure.overlap(kind, outlier, strength),
        )
        yield self._simulated(quantity, overlap, strong.mean("overlap"))

    def statistic(self, f: object) -> Iterator[Comparison]:
        law = self.law
        if not isinstance(law, SampleCovariance) or law.definition[1].support:
            raise InputError("a linear statistic is checked only for a population of atoms")
        (_, population, ratio), limit, function = law.definition, law.lss(f), definitions.function("f", f, x)
        atoms = {float(point): float(mass) for point, mass in population.atoms.items()}
        c, at = float(ratio), sp.lambdify(x, function + 0 * x, "numpy")
        singular = [float(sp.solve(log.args[0], x)[0]) for log in function.atoms(sp.log) if log.has(x)]
        ends = float(law.ppf(p=0)), law.upper_edge()
        contours = cache(
            lambda: central_limit(
                at, lambda z: c * law.stieltjes(z=z) - (1 - c) / z, atoms, c, *ends, *singular
            )
        )
        mean, variance = limit.mean(), limit.variance()
        yield self._integral("mean of the statistic", mean, lambda: contours()[0])
        yield self._integral("variance of the statistic", variance, lambda: contours()[1])

        # The centring is of order size, so it needs the law of the matrices as they are.
        counts = free_parts.counts(list(atoms.values()), self.size)
        weights = [sp.Rational(int(count), self.size) for count in counts]
        samples = side(self.size, "ratio", ratio, divides=True)
        actual = Law.from_population(list(population.atoms), weights, ratio=sp.Rational(self.size, samples))
        in_mpmath = sp.lambdify(x, function, [{"log": self.mp.log}, "mpmath"])
        centring = float(_Checker(actual, self.size, 5, self.settings).measure.mean(in_mpmath))
        unit = math.sqrt(variance) or 1

        def observe(kept: Any) -> Any:
            return (at(kept["eigenvalues"]) - centring + 0 * kept["eigenvalues"]).sum(axis=1) / unit

        yield self._simulated("mean of the statistic", mean, self.noise.mean(observe), unit)
        yield self._simulated("variance of the statistic", variance, self.noise.variance(observe), unit**2)
