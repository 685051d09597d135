"""The central limit theorem for the sum of any analytic function over the eigenvalues."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import sympy as sp

from spiketheory.errors import InputError, UnknownNameError
from spiketheory.formulas.formula import Formula
from spiketheory.formulas.reading.parsing import number
from spiketheory.theory.axioms import CentralLimit
from spiketheory.theory.caveats import PLAIN, VARIANCE, Needs
from spiketheory.theory.defaults import NoisyFormula
from spiketheory.theory.family import Family
from spiketheory.theory.spikes import entrywise
from spiketheory.theory.spikes.models import SpikedCovariance, SpikedMean, SpikedWigner
from spiketheory.theory.statistics import clt
from spiketheory.theory.statistics.chebyshev import function_of_x
from spiketheory.theory.statistics.covariance_detection import MultiplicativeTest
from spiketheory.theory.statistics.decomposition import decompose, tidy
from spiketheory.theory.statistics.expansion import Expansion
from spiketheory.theory.statistics.weak_detection import Test
from spiketheory.theory.symbols import NOISE_CONSTANTS, alpha, k1, k2, rank, snr, x


@dataclass(frozen=True)
class LinearStatistic:
    """The Gaussian limit of Σ f(μ_i) − N ∫ f dρ, for the N eigenvalues μ_i and their limiting law ρ."""

    mean: Formula
    variance: Formula


class _Moment(NoisyFormula):
    """With no spike it needs no SNR. With one, the noise sets the threshold, even if not the value."""

    def _needed(self) -> list[str]:
        bounds = sp.Tuple(*(c for c in self._domain.conditions if len(c.free_symbols) > 1)).free_symbols
        hidden = [s.name for s in NOISE_CONSTANTS if s in bounds and s.name in self.parameters]
        return list(dict.fromkeys([*super()._needed(), *hidden]))

    def with_defaults(self, given: frozenset[str], options: Mapping[str, Any]) -> Self:
        formula = super().with_defaults(given, options)
        if formula._fixed.get(rank) == 0:
            formula._expr = formula._expr.xreplace({rank: sp.S.Zero})
        return formula


def lss(model: str | Family, f: sp.Expr | str, /, **parameters: object) -> LinearStatistic:
    """The limiting mean and variance of a linear spectral statistic (JCL Theorems 5.2, 5.3, 5.5 and 5.6).

    Parameters
    ----------
    model
        A model or its name: ``spiked_wigner``, ``spiked_mean`` or ``spiked_covariance``, or its
        ``.transformed``.
    f
        A function of x that is analytic on the bulk, edges included. For `ratio` above 1 the zero
        eigenvalues cancel against the law's atom, so f need not be defined at 0.
    **parameters
        The model's, the function's own, and `rank`: the number of spikes, which is 0 unless it is given.
        Every SNR must be below the threshold. A list for `snr` gives one spike for each entry (JCL Remarks
        5.4 and 5.7). A parameter that is left out stays a symbol.

    Examples
    --------
    >>> lss("spiked_wigner", "x^2").mean
    spiked_wigner.lss.mean = rank*snr + w2 - 1
    >>> lss("spiked_mean", "log(x)", ratio="1/2", snr=["0.2", "0.5"]).mean.evalf(digits=20)
    0.24121307462214635348
    """
    model, test = _with_test(model)
    own = tuple(symbol for symbol in test.parameters if symbol not in (k1, k2))
    if again := model.values.keys() & parameters.keys():
        raise InputError(f"{min(again)} is already fixed")
    values = {**model.values, **parameters}
    noises = {name: values.pop(name) for name in _Moment.options if name in values}
    function = function_of_x(f, own)
    extra = {s: s if s.is_real else sp.Symbol(s.name, real=True) for s in function.free_symbols - {x, *own}}
    spikes = _spikes(values, function)
    symbols = (*spikes, *(s for s in own if s != snr), rank, *sorted(extra.values(), key=str))
    function = function.xreplace(extra)

    # Numbers go into the function first, so that its singularities and branches are decided exactly.
    lower, upper = test.curve.edges
    function = function.xreplace({x: (sp.expand(upper - lower) * x + 2 * sp.expand(upper + lower)) / 4})
    shaping = {s.name: values[s.name] for s in symbols if s.name in values and s in function.free_symbols}
    tau = decompose(Formula(function, parameters=symbols).bind(**shaping).expr)

    limit = test.limit
    each = [
        replace(limit, decay=limit.decay.subs(snr, s), shift=sp.Dict(limit.shift).subs(snr, s))
        for s in spikes
    ]
    subcritical = [spike.decay**2 < 1 for spike in each]

    def total(part: Callable[[CentralLimit, Expansion], sp.Expr], limits: list[CentralLimit]) -> sp.Expr:
        """Without the branches that only a spike above the threshold would take."""
        known = dict.fromkeys(subcritical, sp.true) | {spike.decay**-2 < 1: sp.false for spike in each}
        return sp.Add(*(tidy(sp.S(part(limit, tau)).xreplace(known)) for limit in limits))

    def formula(name: str, expr: sp.Expr, needs: Needs) -> Formula:
        source = test.sources[""] if isinstance(test, MultiplicativeTest) else "JCL Section 5"
        where = [*model.conditions, *subcritical, *tau.conditions]
        moment = _Moment(expr, where, parameters=symbols, name=f"{model.name}.lss.{name}", source=source)
        moment.needs = needs
        if alpha in own and spikes == [snr]:
            best = entrywise.optimum()[0].xreplace({entrywise.gamma: entrywise.GAMMA})
            moment.at_best_alpha = moment.bind(alpha=best)
        return moment.bind(**noises).bind(**values)

    mean, variance = total(clt.null_mean, [limit]), total(clt.variance, [limit])
    is_trace = test.curve.aspect is None and not function.diff(x).has(x)  # a sum over the diagonal alone
    needs = VARIANCE if is_trace and test.hypotheses is PLAIN else test.hypotheses.statistic
    if "rank" in values and number(values["rank"]) == 0:
        return LinearStatistic(formula("mean", mean, needs), formula("variance", variance, needs))
    mean += (rank if spikes == [snr] else 1) * total(clt.mean_shift, each)
    shifted = (*needs, *test.hypotheses.shift)
    return LinearStatistic(formula("mean", mean, shifted), formula("variance", variance, needs))


def _with_test(model: str | Family) -> tuple[Family, Test]:
    """The model, and the part of it that holds its curve and its central limit theorem."""
    if isinstance(model, str):
        plain: list[Any] = [SpikedWigner(), SpikedMean(), SpikedCovariance()]
        known = {family.name: family for base in plain for family in (base, base.transformed)}
        if model not in known:
            raise UnknownNameError.among("model", model, known)
        model = known[model]
    if not isinstance(test := getattr(model, "test", None), Test):
        raise InputError(f"no central limit theorem is known for {model!r}")
    return model, test


def _spikes(values: dict[str, object], function: sp.Expr) -> list[sp.Symbol]:
    """The symbol for each spike's SNR. A list in `values` is spread over them."""
    if not isinstance(listed := values.get("snr"), Sequence | np.ndarray) or isinstance(listed, str):
        return [snr]
    if snr in function.free_symbols:
        raise InputError("the function cannot depend on snr when the spikes have several")
    del values["snr"]
    if number(values.setdefault("rank", len(listed))) != len(listed):
        raise InputError(f"rank is {values['rank']}, but snr lists {len(listed)} spikes")
    spikes = [sp.Symbol(f"snr_{k + 1}", nonnegative=True) for k in range(len(listed))]
    values |= {spike.name: value for spike, value in zip(spikes, listed, strict=True)}
    return spikes
