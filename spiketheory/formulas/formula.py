"""One expression, four evaluators."""

from collections.abc import Collection, Iterable, Mapping
from copy import copy
from functools import cached_property
from typing import Any, ClassVar, Self

import sympy as sp

from spiketheory.arithmetic.balls import Ball, Point
from spiketheory.arithmetic.program import ordered_symbols
from spiketheory.errors import InputError, UnknownNameError
from spiketheory.formulas.domain import Domain
from spiketheory.formulas.evaluate import digits as precise
from spiketheory.formulas.evaluate.floats.evaluator import FloatEvaluator
from spiketheory.formulas.exact import exact_value, simplest
from spiketheory.formulas.notation import latex
from spiketheory.formulas.reading.parsing import named_number


class Formula:
    """A SymPy expression with the domain where it holds, and evaluators generated from it.

    Every evaluator takes the parameters by name. Text such as ``"1/3"`` or ``"0.1"`` is exact, and a float
    is the binary number that it is. A value outside the domain raises `DomainError`.

    Parameters
    ----------
    expr
        The expression. Its symbols' assumptions (real, integer, positive) are part of the domain.
    where
        Further conditions on the symbols.
    parameters
        The symbols in their positional order. One that `expr` lacks may be given, but need not be.
    name, summary, source
        What the quantity is, and where it is published.

    Examples
    --------
    >>> x = sp.Symbol("x", positive=True)
    >>> f = Formula(sp.sqrt(1 + x) - 1, where=[x < 4])
    >>> f(x=1e-20), f.exact(x="5/4"), f.evalf(x=1, digits=30)
    (5e-21, 1/2, 0.414213562373095048801688724210)
    """

    options: ClassVar[tuple[str, ...]] = ()
    """Keywords that are not symbols. A subclass gives them their meaning in `with_defaults`."""

    float_forms: Mapping[sp.Expr, sp.Expr] = {}
    """For parts of the expression, equal ones that cancel less. Only the float evaluator uses them."""

    def __init__(
        self,
        expr: sp.Expr,
        where: Iterable[sp.Basic] = (),
        *,
        parameters: Iterable[sp.Symbol] = (),
        name: str = "",
        summary: str = "",
        source: str = "",
    ):
        self._expr = sp.sympify(expr, strict=True)
        self._domain = Domain.of([*parameters, *ordered_symbols(self._expr)], where)
        self._fixed: dict[sp.Symbol, sp.Expr] = {}
        self._plans: dict[object, FloatEvaluator] = {}
        self.name, self.summary, self.source = name, summary, source

    @cached_property
    def expr(self) -> sp.Expr:
        """The expression, with the bound parameters in place."""
        return exact_value(self._expr, self._fixed) if self._fixed else self._expr

    @cached_property
    def domain(self) -> Domain:
        """Where the formula holds, in the parameters that are not bound."""
        return self._domain.at(self._fixed) if self._fixed else self._domain

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names of the parameters that are not bound."""
        return tuple(symbol.name for symbol in self._domain.symbols if symbol not in self._fixed)

    @property
    def unbound(self) -> tuple[sp.Expr, Domain, dict[sp.Symbol, sp.Expr]]:
        """The expression and the domain with the bound parameters still as symbols, and their values."""
        return self._expr, self._domain, self._fixed

    def bind(self, **values: object) -> Self:
        """The formula with some parameters fixed, at numbers or at expressions in new symbols."""
        point = {self._symbol(name): named_number(name, value) for name, value in values.items()}
        symbolic = {symbol: value for symbol, value in point.items() if value.free_symbols}
        bound = copy(self)
        vars(bound).pop("expr", None)
        vars(bound).pop("domain", None)
        bound._plans = {}
        bound._fixed = self._fixed | {symbol: point[symbol] for symbol in point if symbol not in symbolic}
        if symbolic:
            bound._expr, bound._domain = exact_value(self._expr, symbolic), self._domain.at(symbolic)
        bound._domain.check(bound._fixed)
        return bound

    def __call__(self, *positional: Any, **values: Any) -> Any:
        """The value in float64, right to 1e-13 relative. Arrays broadcast, and one point gives one number."""
        options = [values.pop(name, None) for name in self.options] if self.options else ()
        key = (len(positional), *values, *options)
        try:
            plan = self._plans[key]
        except (KeyError, TypeError):
            plan = self._plan(self._named(positional, values), dict(zip(self.options, options, strict=True)))
            if len(self._plans) > 64:
                self._plans.clear()
            self._plans[key] = plan
        return plan((*positional, *values.values()))

    def exact(self, *positional: object, **values: object) -> sp.Expr:
        """The value as a SymPy number, or as an expression if some values are symbols."""
        return simplest(self.at(*positional, **values).expr)

    def evalf(self, *positional: object, digits: int = 15, **values: object) -> Any:
        """The value as an mpmath number. All the `digits` are right, or it raises `PrecisionError`."""
        return precise.evalf(*self._constant(positional, values), digits)

    def ball(self, *positional: object, digits: int = 15, **values: object) -> Ball:
        """An Arb ball that is proved to contain the value, and is accurate to `digits`."""
        return precise.ball(*self._constant(positional, values), digits)

    def at(self, *positional: object, **values: object) -> Self:
        """The formula with these values bound, and every default applied."""
        values = self._named(positional, values)
        options = {name: values.pop(name, None) for name in self.options}
        return self.completed(values, options).bind(**values)

    def _plan(self, names: Collection[str], options: Mapping[str, Any]) -> FloatEvaluator:
        """The float evaluator that takes these parameters, in this order."""
        formula = self.completed(names, options)
        symbols, fixed = tuple(map(formula._symbol, names)), frozenset(formula._fixed.items())
        return FloatEvaluator.of(formula._expr.xreplace(self.float_forms), formula._domain, symbols, fixed)

    def with_defaults(self, given: frozenset[str], options: Mapping[str, Any]) -> Self:
        """The formula with `options` applied, and a default bound for whatever is not `given`."""
        return self

    def completed(self, given: Iterable[str], options: Mapping[str, Any]) -> Self:
        """The formula with its defaults applied. Raises `InputError` if it needs more than is `given`."""
        names = frozenset(given)
        formula = self.with_defaults(names, {k: v for k, v in options.items() if v is not None})
        for name in sorted(names):
            formula._symbol(name)
        needed = {symbol.name for symbol in formula._expr.free_symbols}
        if missing := [name for name in formula.parameters if name in needed - names]:
            raise InputError(f"{self.name or 'the formula'} needs a value for {', '.join(missing)}")
        return formula

    def _constant(self, positional: tuple[object, ...], values: dict[str, object]) -> tuple[sp.Expr, Point]:
        formula = self.at(*positional, **values)
        if free := formula._expr.free_symbols - set(formula._fixed):
            raise InputError(f"digits need a number for {', '.join(sorted(map(str, free)))}")
        return formula._expr, formula._fixed

    def _named(self, positional: tuple[object, ...], values: dict[str, Any]) -> dict[str, Any]:
        names = self.parameters[: len(positional)]
        if len(names) < len(positional) or values.keys() & set(names):
            raise InputError(f"too many values: the parameters are {', '.join(self.parameters) or 'none'}")
        return dict(zip(names, positional, strict=True)) | values

    def _symbol(self, name: str) -> sp.Symbol:
        for symbol in self._domain.symbols:
            if symbol.name == name:
                if symbol in self._fixed:
                    raise InputError(f"{name} is already fixed at {self._fixed[symbol]}")
                return symbol
        raise UnknownNameError.among("parameter", name, [*self.parameters, *self.options])

    def _sympy_(self) -> sp.Expr:
        return self.expr

    def __repr__(self) -> str:
        return f"{self.name} = {self.expr}" if self.name else f"Formula({self.expr})"

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {latex(self.expr)}$"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_plans": {}}
