"""Formulas that know the package's defaults."""

from collections.abc import Collection, Iterable, Mapping
from copy import copy
from typing import Any, Self

import numpy as np
import sympy as sp

from spiketheory.arithmetic.balls import Point
from spiketheory.arithmetic.special_function import Special
from spiketheory.errors import DomainError, InputError, NoiseError
from spiketheory.formulas.domain import Domain
from spiketheory.formulas.formula import Formula
from spiketheory.formulas.reading.parsing import named_number
from spiketheory.theory import symbols as s
from spiketheory.theory.caveats import Need, Needs

_CONSTANTS = frozenset(symbol.name for symbol in (*s.NOISE_CONSTANTS, s.x_h3, s.x2_h2, s.second_fisher))
_DEFAULTS = {"k1": 0, "k2": 1, "rank": 0, "p_highest": 0}


class NoisyFormula(Formula):
    """A formula of a model with noise. It applies the defaults at evaluation, so they never enter `expr`.

    Noise is Gaussian unless `noise` or its constants are given. `w2` is 2 for Gaussian noise and 1 for any
    other, the diagonal has the density of the rest, the ranks are 0 and 1, and `alpha` is the optimal one.
    A noise that fails one of the `needs` raises `NoiseError`, as soon as that is known.
    """

    options = ("noise", "noise_diagonal")

    noises: Mapping[str, Any] = {}
    """The bound `Noise` objects, by option."""

    at_best_alpha: Formula | None = None
    """The formula that stands in for this one when `alpha` is left out."""

    needs: Needs = ()
    """What the result needs of the noise."""

    is_checked_by_point = False
    """Whether the domain cannot tell for which of its own parameters the noise meets the needs."""

    _bound: Mapping[str, object] = {}
    _refusal_at_best_alpha: NoiseError | None = None

    def needing(self, needs: Needs) -> Self:
        """The same formula, with these `needs`."""
        formula = copy(self)
        formula.needs = needs
        return formula

    def bind(self, **values: object) -> Self:
        specs = {name: spec for name in self.options if (spec := values.pop(name, None)) is not None}
        if again := specs.keys() & self.noises.keys():
            raise InputError(f"{min(again)} is already fixed")
        formula = copy(self)
        formula._bound = {**self._bound, **values}
        formula.noises = {**self.noises, **{name: _noise(spec) for name, spec in specs.items()}}
        refuse_both(formula.noises, formula._bound)
        limits = formula._limits_for_needs(specs)
        if formula.noises:
            formula.refuse_unmet({**self._fixed, **formula._symbols_of(values)})
        if "alpha" in values:
            formula.at_best_alpha = formula._refusal_at_best_alpha = None
        elif self.at_best_alpha is not None:
            try:
                formula.at_best_alpha = self.at_best_alpha.bind(**values, **specs)
            except NoiseError as error:  # an α of 0 may still be given
                formula.at_best_alpha, formula._refusal_at_best_alpha = None, error
        constants = {
            name: constant
            for name in self._needed()
            if (constant := formula._constant_of(name, specs)) is not None
        }
        limits += [condition for constant in constants.values() for condition in constant.domain]
        own = {symbol.name for option in specs for symbol in formula.noises[option].parameters}
        if clash := own & vars(s).keys() & set(self.parameters):
            raise InputError(f"the noise's parameter {min(clash)} is also the formula's: rename it")
        formula._domain = Domain.of(self._domain.symbols, [*limits, *self._domain.conditions])
        return super(NoisyFormula, formula).bind(**values, **constants)

    @property
    def varies_with_noise(self) -> bool:
        """Whether it has needs of a noise with parameters of its own."""
        return any(noise.parameters for _, noise in self._needs_by_noise(self.noises))

    def refuse_unmet(self, point: Point) -> None:
        """Raise `NoiseError` if a need fails for the parameters that have numbers at this point."""
        numbers = {symbol.name: value for symbol, value in point.items() if value.is_number}
        for need, noise in self._needs_by_noise(self.noises):
            names = {symbol.name for symbol in noise.parameters}
            is_spared = need.unless_zero in self._domain.symbols and point.get(need.unless_zero, 0) == 0
            if names <= numbers.keys() and not is_spared:
                need.check(noise.at({name: numbers[name] for name in names}), self.name)

    def _needs_by_noise(self, options: Collection[str]) -> list[tuple[Need, Any]]:
        needs = (need for need in self.needs if isinstance(need, Need) and need.option in options)
        return [(need, self.noises[need.option]) for need in needs]

    @property
    def _deciding(self) -> list[sp.Symbol]:
        """The parameters that the needs may depend on."""
        return [s.alpha, *(symbol for noise in self.noises.values() for symbol in noise.parameters)]

    def _symbols_of(self, values: Mapping[str, object]) -> Point:
        return {d: named_number(d.name, values[d.name]) for d in self._deciding if d.name in values}

    def _limits_for_needs(self, options: Collection[str]) -> list[sp.Basic]:
        """The conditions on the parameters under which the noises for these options meet the needs."""
        limits = []
        for need, noise in self._needs_by_noise(options):
            may_be_spared = need.unless_zero in self._domain.symbols
            try:
                constant = need.check(noise, self.name)
            except NoiseError:
                if not may_be_spared:
                    raise
                limits.append(sp.Eq(need.unless_zero, 0))
                continue
            limits += [sp.Eq(need.unless_zero, 0) | c if may_be_spared else c for c in constant.domain]
            self.is_checked_by_point |= bool(noise.parameters) and constant.expr.has(Special)
        return limits

    def completed(self, given: Iterable[str], options: Mapping[str, Any]) -> Self:
        names = frozenset(given)
        formula = super().completed(names, options)
        own = {str(p) for _, noise in formula._needs_by_noise(formula.noises) for p in noise.parameters}
        if missing := own & set(formula.parameters) - names:
            raise InputError(f"{self.name} needs a value for {', '.join(sorted(missing))}")
        return formula

    def _plan(self, names: Collection[str], options: Mapping[str, Any]) -> Any:
        plan, formula = super()._plan(names, options), self.completed(names, options)
        if not formula.varies_with_noise:
            return plan

        def refuse_each(values: tuple[Any, ...]) -> None:
            given = dict(zip(names, values, strict=True))
            keys = [symbol.name for symbol in formula._deciding if symbol.name in given]
            arrays = np.broadcast_arrays(*(np.asarray(given[key], object) for key in keys))
            for row in dict.fromkeys(zip(*(array.flat for array in arrays), strict=True)):
                formula.refuse_unmet(
                    {**formula._fixed, **formula._symbols_of(dict(zip(keys, row, strict=True)))}
                )

        def checked(values: tuple[Any, ...]) -> Any:
            try:
                result = plan(values)
            except DomainError:  # the domain says what fails, and a need says what happens then
                refuse_each(values)
                raise
            if formula.is_checked_by_point:
                refuse_each(values)
            return result

        return checked

    def with_defaults(self, given: frozenset[str], options: Mapping[str, Any]) -> Self:
        if self._refusal_at_best_alpha and "alpha" not in given:
            raise self._refusal_at_best_alpha
        if isinstance(self.at_best_alpha, type(self)) and "alpha" not in given:
            return self.at_best_alpha.with_defaults(given, options)
        formula = self.bind(**options) if options else self
        refuse_both(formula.noises, given)
        direct = _CONSTANTS & (given | formula._bound.keys()) - {"fisher_diagonal"}
        if "noise" not in formula.noises and not direct and set(formula._needed()) - given:
            formula = formula.bind(noise="gaussian")
        noise = formula.noises.get("noise")
        defaults: dict[str, object] = {
            **_DEFAULTS,
            "w2": 2 if noise is None or noise.name == "gaussian" else 1,
        }
        if "fisher_diagonal" in set(formula._needed()) - given:
            defaults["fisher_diagonal"] = noise.fisher if noise else formula._fixed.get(s.fisher, s.fisher)
        left = [name for name in formula.parameters if name in defaults and name not in given]
        return super(NoisyFormula, formula).bind(**{name: defaults[name] for name in left})

    def _needed(self) -> list[str]:
        """The noise constants that the expression holds and that are not bound."""
        present = {symbol.name for symbol in self._expr.free_symbols}
        return [name for name in self.parameters if name in present & _CONSTANTS]

    def _constant_of(self, name: str, specs: Mapping[str, object]) -> Formula | None:
        option, attribute = ("noise_diagonal", "fisher") if name == "fisher_diagonal" else ("noise", name)
        return noise_constant(self.noises[option], attribute) if option in specs else None


def refuse_both(options: Iterable[str], given: Iterable[str]) -> None:
    """Raise `InputError` if a `given` parameter is a constant of one of the noise `options`."""
    for option in options:
        covered = _CONSTANTS if option == "noise" else {"fisher_diagonal"}
        if both := covered & set(given):
            raise InputError(f"give either {option} or {min(both)}, not both")


def noise_constant(noise: Any, name: str) -> Formula:
    """A constant of the noise. The mixed moments of x and its score h are E[x q] for a suitable q."""
    if name not in ("x_h3", "x2_h2"):
        constant: Formula = getattr(noise, name)
        return constant
    return Formula(
        noise.response(noise.score**3 if name == "x_h3" else noise.x * noise.score**2)["covariance"]
    )


def _noise(spec: object) -> Any:
    from spiketheory.noise.density import Noise  # not needed until some noise is named

    return spec if isinstance(spec, Noise) else Noise(spec)


def formula_class(symbols: tuple[sp.Symbol, ...]) -> type[Formula]:
    """The kind of formula that these parameters need."""
    return NoisyFormula if _CONSTANTS & {symbol.name for symbol in symbols} else Formula
