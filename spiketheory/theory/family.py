"""Laws, models and methods: objects whose attributes are formulas, derived when first asked for."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from inspect import getdoc
from typing import Any, ClassVar, Generic, Self, TypeVar, overload

import sympy as sp

from spiketheory.errors import UnknownNameError
from spiketheory.formulas.formula import Formula
from spiketheory.theory.caveats import Needs
from spiketheory.theory.defaults import NoisyFormula, formula_class

Member = TypeVar("Member")


class Family:
    """Formulas that share parameters. A parameter that is given no value stays a symbol."""

    name: str
    """Its path in the catalogue."""

    parameters: tuple[sp.Symbol, ...] = ()
    conditions: tuple[sp.Basic, ...] = ()

    sources: Mapping[str, str] = {}
    """The publication and equation of each formula. The key "" serves the others."""

    needs: Mapping[str, Needs] = {}
    """What each formula needs of the noise. The key "" serves the others."""

    default_alpha: sp.Expr | None = None
    """What `alpha` is when it is left out, in a formula that has no simpler form there."""

    def __init__(self, **values: object):
        self.values = values
        checked = formula_class(self.parameters)(sp.S.Zero, self.conditions, parameters=self.parameters)
        checked.bind(**values)

    def symbols(self, *names: str) -> Any:
        """The symbols with these names, as they appear in the formulas: one symbol, or a tuple."""
        own = (symbol for member in members(self).values() for symbol in getattr(member, "arguments", ()))
        known = {symbol.name: symbol for symbol in (*own, *self.parameters)}
        for name in names:
            if name not in known:
                raise UnknownNameError.among("parameter", name, known)
        return known[names[0]] if len(names) == 1 else tuple(known[name] for name in names)

    def spelled_out(self, expr: sp.Basic) -> sp.Basic:
        """An expression of the family's derivations in its own parameters, if they use a shorthand."""
        return expr

    def formula(
        self,
        name: str,
        expr: sp.Expr,
        *arguments: sp.Symbol,
        where: Iterable[sp.Basic] = (),
        summary: str = "",
    ) -> Formula:
        """An expression in the family's symbols, as a formula with the family's values bound."""
        parameters = (*arguments, *self.parameters)

        def build(expr: sp.Expr, parameters: tuple[sp.Symbol, ...]) -> Formula:
            conditions = [
                c
                for c in (*self.conditions, *map(self.spelled_out, where))
                if c.free_symbols <= set(parameters)
            ]
            source = self.sources.get(name, self.sources.get("", ""))
            built = formula_class(parameters)(
                expr,
                conditions,
                parameters=parameters,
                name=f"{self.name}.{name}",
                summary=summary,
                source=source,
            )
            needs = self.needs.get(name, self.needs.get("", ()))
            return built.needing(needs) if isinstance(built, NoisyFormula) else built

        if isinstance(expr, Alternatives):
            formula = build(expr.given, parameters)
            assert isinstance(formula, NoisyFormula)
            formula.at_best_alpha = build(expr.best, tuple(p for p in parameters if p.name != "alpha"))
        else:
            formula = build(self.spelled_out(expr), parameters)
            if self.default_alpha is not None and isinstance(formula, NoisyFormula):
                formula.at_best_alpha = formula.bind(alpha=self.default_alpha)
        return formula.bind(**self.values) if self.values else formula

    def names(self) -> Iterator[str]:
        """The catalogue's name for each formula of this family and of its parts. Nothing is derived."""
        for name, member in members(self).items():
            yield from getattr(self, name).names() if isinstance(member, part) else [f"{self.name}.{name}"]

    def __repr__(self) -> str:
        return f"{self.name}({', '.join(f'{name}={value!r}' for name, value in self.values.items())})"


class Part(Family):
    """A family that belongs to another, and has its parameters and values."""

    extra: ClassVar[tuple[sp.Symbol, ...]] = ()

    def __init__(self, owner: Family, name: str, source: str = ""):
        self.name, self.values = f"{owner.name}.{name}", owner.values
        self.parameters, self.conditions = (*self.extra, *owner.parameters), owner.conditions
        self.sources = {"": source, **self.sources} if source else self.sources


class Alternatives:
    """A quantity at a `given` α, and its simpler form at the `best` one."""

    def __init__(self, given: sp.Expr, best: sp.Expr):
        self.given, self.best = given, best


class _Member(Generic[Member]):
    """An attribute of a family that is built once, when it is first read."""

    def __init__(self, derive: Callable[[Any], Any]):
        self.derive, self.name, self.__doc__ = derive, derive.__name__, getdoc(derive)

    @overload
    def __get__(self, family: None, owner: type) -> Self: ...
    @overload
    def __get__(self, family: Family, owner: type) -> Member: ...
    def __get__(self, family: Family | None, owner: type) -> Any:
        return self if family is None else vars(family).setdefault(self.name, self._build(family))

    def _build(self, family: Family) -> Any:
        return self.derive(family)


class part(_Member[Member]):
    """Marks a method that returns a `Part`."""

    def __init__(self, derive: Callable[[Any], Member]):
        super().__init__(derive)


class _Quantity(_Member[Formula]):
    def __init__(self, derive: Callable[[Any], Any], arguments: tuple[sp.Symbol, ...]):
        super().__init__(derive)
        self.arguments = arguments

    def _build(self, family: Family) -> Formula:
        derived = self.derive(family)
        expr, *where = derived if isinstance(derived, tuple) else (derived,)
        summary = (self.__doc__ or "").partition("\n")[0]
        return family.formula(self.name, expr, *self.arguments, where=where, summary=summary)


def quantity(*arguments: sp.Symbol) -> Callable[[Callable[[Any], Any]], _Quantity]:
    """Marks a method that derives a formula: it returns the expression, and after it any conditions.

    `arguments` are the symbols that it takes besides the family's parameters.
    """
    return lambda derive: _Quantity(derive, arguments)


def members(family: Family) -> dict[str, Any]:
    """The family's formulas and parts, unbuilt, in the order of their definition."""
    classes = reversed(type(family).__mro__)
    return {
        name: member for cls in classes for name, member in vars(cls).items() if isinstance(member, _Member)
    }
