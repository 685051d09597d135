"""A pencil's numbers as SymPy functions of a model's parameters, and as formulas.

It does not import the solver, so anything can recognise these cheaply.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import sympy as sp
from flint import arb

from spiketheory.errors import PrecisionError, SpikeTheoryError
from spiketheory.formulas.evaluate import digits as precise
from spiketheory.formulas.exact import exact_value
from spiketheory.formulas.formula import Formula
from spiketheory.numerics.object_functions import OwnFunction


class PencilFunction(OwnFunction):
    """The function that a `Computation` defines. Its `doit` gives a closed form, if one is found."""

    computation: ClassVar[Any]

    @classmethod
    def _own(cls, arguments: Any) -> int:
        """How many of the arguments come before the model's parameters."""
        return len(arguments) - len(cls.computation.symbols)

    @classmethod
    def eval(cls, *arguments: sp.Expr) -> sp.Expr | None:
        return cls.computation.by_symmetry(*arguments[: cls._own(arguments)])

    @classmethod
    def floats(cls, *arguments: Any) -> Any:
        columns = np.broadcast_arrays(*arguments)
        shape = columns[0].shape if columns else ()
        values = np.array(columns, np.result_type(float, *columns)).reshape(len(columns), int(np.prod(shape)))
        usable = np.isfinite(values).all(0) & ~values[cls._own(arguments) :].imag.any(0)
        try:
            found = cls.computation.floats(
                values[:, usable] if cls._own(arguments) else values[:, usable].real
            )
        except SpikeTheoryError:
            return np.full(shape, np.nan)
        results = np.full(len(usable), np.nan, found.dtype)
        results[usable] = found
        return results.reshape(shape)

    @classmethod
    def enclose(cls, *arguments: Any) -> Any:
        own, parameters = arguments[: cls._own(arguments)], arguments[cls._own(arguments) :]
        if not all(ball.is_finite() for ball in arguments) or not all(p.imag.is_zero() for p in parameters):
            return arb.nan()
        return cls.computation.ball(np.array([*own, *(p.real for p in parameters)], object).reshape(-1, 1))

    def doit(self, proved: bool = False, **hints: Any) -> sp.Expr:
        own = self._own(self.args)
        given = dict(zip(self.computation.symbols, self.args[own:], strict=True))
        numbers = {symbol: value for symbol, value in given.items() if value.is_number}
        found = (computation := self.computation.at(numbers)).closed_form(*self.args[:own])
        if found is None or (proved and not computation.is_proved(found)):
            return self
        return found.xreplace(given)


def in_closed_form(expr: sp.Basic, proved: bool = False) -> sp.Basic:
    """An expression with a closed form for each of a pencil's functions that has one, or a `proved` one."""
    return expr.xreplace({call: call.doit(proved) for call in expr.atoms(PencilFunction)})


class Reading(Enum):
    """What is read off a draw. The last five have the names of the formulas of a law that they measure."""

    VALUE = auto()
    OUTLIER = auto()
    OVERLAP = auto()
    CDF = auto()
    PPF = auto()
    MOMENT = auto()
    CAUCHY = auto()
    STIELTJES = auto()


@dataclass(frozen=True)
class Subject:
    """What a formula is the limit of: a `reading` of draws of some `expressions`."""

    reading: Reading
    expressions: tuple[sp.Expr, ...]


class PencilFormula(Formula):
    """A formula whose numbers always come from the pencil. Only `expr` and `exact` seek closed forms."""

    threshold_of: str = ""
    """The name of the parameter that it is the threshold of, if it is one."""

    def __init__(
        self,
        expr: sp.Expr,
        where: Iterable[sp.Basic] = (),
        subject: Subject | None = None,
        **description: Any,
    ):
        super().__init__(expr, where, source="a linear pencil", **description)
        self.subject = subject

    @cached_property
    def expr(self) -> sp.Expr:
        """The expression, in closed form as far as elimination finds one."""
        return in_closed_form(self._sympy_())

    def evalf(self, *positional: object, digits: int = 15, **values: object) -> Any:
        try:
            return super().evalf(*positional, digits=digits, **values)
        except PrecisionError:  # no precision tells an exact zero
            if (exact := self.exact(*positional, **values)).has(PencilFunction):
                raise
            return precise.evalf(exact, {}, digits)

    def _sympy_(self) -> sp.Expr:
        """With the pencil's own functions, by which a claim knows its witness."""
        expr, _, fixed = self.unbound
        return exact_value(expr, fixed)
