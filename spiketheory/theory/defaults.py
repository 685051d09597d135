"""Formulas that know the package's defaults."""

from collections.abc import Iterable, Mapping
from copy import copy
from typing import Any, Self

import sympy as sp

from spiketheory.errors import InputError
from spiketheory.formulas.domain import Domain
from spiketheory.formulas.formula import Formula
from spiketheory.theory import symbols as s

_CONSTANTS = frozenset(symbol.name for symbol in (*s.NOISE_CONSTANTS, s.x_h3, s.x2_h2))
_DEFAULTS = {"k1": 0, "k2": 1, "rank": 0, "p_highest": 0}


class NoisyFormula(Formula):
    """A formula of a model with noise. It applies the defaults at evaluation, so they never enter `expr`.

    Noise is Gaussian unless `noise` or its constants are given. `w2` is 2 for Gaussian noise and 1 for any
    other, the diagonal has the density of the rest, the ranks are 0 and 1, and `alpha` is the optimal one.
    """

    options = ("noise", "noise_diagonal")

    noises: Mapping[str, Any] = {}
    """The bound `Noise` objects, by option."""

    at_best_alpha: Formula | None = None
    """The formula that stands in for this one when `alpha` is left out."""

    _bound: Mapping[str, object] = {}

    def bind(self, **values: object) -> Self:
        specs = {name: spec for name in self.options if (spec := values.pop(name, None)) is not None}
        if again := specs.keys() & self.noises.keys():
            raise InputError(f"{min(again)} is already fixed")
        formula = copy(self)
        formula._bound = {**self._bound, **values}
        formula.noises = {**self.noises, **{name: _noise(spec) for name, spec in specs.items()}}
        refuse_both(formula.noises, formula._bound)
        if self.at_best_alpha is not None:
            formula.at_best_alpha = None if "alpha" in values else self.at_best_alpha.bind(**values, **specs)
        constants = {
            name: constant
            for name in self._needed()
            if (constant := formula._constant_of(name, specs)) is not None
        }
        limits = [condition for constant in constants.values() for condition in constant.domain]
        own = {symbol.name for constant in constants.values() for symbol in constant.domain.symbols}
        if clash := own & vars(s).keys() & set(self.parameters):
            raise InputError(f"the noise's parameter {min(clash)} is also the formula's: rename it")
        formula._domain = Domain.of(self._domain.symbols, [*limits, *self._domain.conditions])
        return super(NoisyFormula, formula).bind(**values, **constants)

    def _with_defaults(self, given: frozenset[str], options: Mapping[str, Any]) -> Self:
        if isinstance(self.at_best_alpha, type(self)) and "alpha" not in given:
            return self.at_best_alpha._with_defaults(given, options)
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
