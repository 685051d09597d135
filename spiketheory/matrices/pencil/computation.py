"""A number that a pencil gives, as a SymPy function of the model's parameters, and as a formula."""

from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from typing import Any, ClassVar, Self

import numpy as np
import sympy as sp
from flint import arb

from spiketheory.arithmetic.balls import Ball
from spiketheory.errors import PrecisionError, SpikeTheoryError
from spiketheory.formulas.evaluate import digits as precise
from spiketheory.formulas.formula import Formula
from spiketheory.matrices.pencil.exact.elimination import TooLarge
from spiketheory.matrices.pencil.solver.arrays import Array
from spiketheory.numerics.object_functions import OwnFunction

MOST_ENTRIES = 400_000
"""Points are taken in batches whose Jacobians have so many terms."""


class Computation:
    """How one number is computed. It is made from SymPy objects, its `definition`, by `of`.

    Arrays of `values` have a row for each argument, and a column for each point. The arguments are some of
    the computation's own, such as x for a density, and then the `symbols`.
    """

    name: ClassVar[str]
    symbols: tuple[sp.Symbol, ...]

    width: int = 1
    """The number of terms that one point takes."""

    def __init__(self, *definition: sp.Basic):
        self.definition = definition

    @classmethod
    def of(cls, *definition: sp.Basic) -> Self:
        """The one computation with this definition."""
        computation: Self = _made(cls, *definition)
        return computation

    def estimate(self, values: Array, precise_values: Array) -> tuple[Array, Array]:
        """The results in float64, and after one refinement in extended floats. NaN where in doubt."""
        return np.full(values.shape[1], np.nan), np.full(values.shape[1], np.nan)

    def enclose(self, values: Array) -> Ball:
        """A ball around the result at one point, or NaN."""
        raise NotImplementedError

    def by_symmetry(self, *own: sp.Expr) -> sp.Expr | None:
        """The result, if it is known with no computation."""
        return None

    def exactly(self, *own: sp.Expr) -> sp.Expr | None:
        """A closed form in the symbols, if one is found. It may raise `TooLarge`."""
        return None

    def floats(self, values: Array) -> Array:
        """The results where they are right to 1e-13, and NaN elsewhere.

        The change that the refinement makes measures how sensitive a result is to rounding. Values that come
        in extended floats were rounded less, so they can bear a larger one.
        """
        tolerance = 2e-14 * min(100, float(np.finfo(float).eps / np.finfo(values.dtype).eps))
        results, batch = [np.zeros(0)], max(1, MOST_ENTRIES // self.width)
        for start in range(0, values.shape[1], batch):
            part = values[:, start : start + batch]
            with np.errstate(all="ignore"):
                rough, fine = self.estimate(
                    part.astype(complex if np.iscomplexobj(part) else float),
                    part.astype(np.promote_types(part.dtype, np.longdouble)),
                )
                results.append(
                    np.where(abs(rough - fine) <= tolerance * abs(fine), fine, np.nan).astype(
                        np.promote_types(rough.dtype, values.real.dtype)
                    )
                )
        return np.concatenate(results)

    @cached_property
    def function(self) -> type["PencilFunction"]:
        """The SymPy function."""
        members = {"computation": self, "origin": (_function, type(self), *self.definition)}
        return type(self.name, (PencilFunction,), members)

    def applied(self, *own: sp.Expr) -> sp.Expr:
        """The function, at its own arguments and the symbols."""
        return self.function(*own, *self.symbols)

    def at(self, point: Mapping[sp.Symbol, sp.Expr]) -> Self:
        """The computation with numbers for some symbols."""
        return self.of(*(part.xreplace(point) for part in self.definition)) if point else self

    @lru_cache(maxsize=256)  # noqa: B019 (the computations themselves are kept as long)
    def closed_form(self, *own: sp.Expr) -> sp.Expr | None:
        """What `exactly` finds within its limits."""
        try:
            with np.errstate(all="ignore"):
                return self.exactly(*own)
        except TooLarge:
            return None


@lru_cache(maxsize=256)
def _made(kind: Any, *definition: sp.Basic) -> Any:
    return kind(*definition)


def _function(kind: type[Computation], *definition: sp.Basic) -> type["PencilFunction"]:
    return kind.of(*definition).function


class PencilFunction(OwnFunction):
    """The function that a `computation` defines."""

    computation: ClassVar[Computation]

    @classmethod
    def eval(cls, *arguments: sp.Expr) -> sp.Expr | None:
        return cls.computation.by_symmetry(*arguments[: len(arguments) - len(cls.computation.symbols)])

    @classmethod
    def floats(cls, *arguments: Any) -> Any:
        columns = np.broadcast_arrays(*arguments)
        shape = columns[0].shape if columns else ()
        values = np.array(columns, np.result_type(float, *columns)).reshape(len(columns), int(np.prod(shape)))
        finite = np.isfinite(values).all(0)
        try:
            found = cls.computation.floats(values[:, finite])
        except SpikeTheoryError:
            return np.full(shape, np.nan)
        results = np.full(len(finite), np.nan, found.dtype)
        results[finite] = found
        return results.reshape(shape)

    @classmethod
    def enclose(cls, *arguments: Any) -> Any:
        own = len(arguments) - len(cls.computation.symbols)
        if not all(ball.is_finite() for ball in arguments) or not all(
            ball.imag.is_zero() for ball in arguments[own:]
        ):
            return arb.nan()
        with np.errstate(all="ignore"):
            values = np.array([*arguments[:own], *(ball.real for ball in arguments[own:])], object)
            return cls.computation.enclose(values.reshape(-1, 1))

    def closed_form(self) -> sp.Expr:
        own = len(self.args) - len(self.computation.symbols)
        given = dict(zip(self.computation.symbols, self.args[own:], strict=True))
        numbers = {symbol: value for symbol, value in given.items() if value.is_number}
        found = self.computation.at(numbers).closed_form(*self.args[:own])
        return self if found is None else found.xreplace(given)


def in_closed_form(expr: sp.Basic) -> sp.Basic:
    """An expression with a closed form for each of a pencil's functions that has one."""
    return expr.xreplace({call: call.closed_form() for call in expr.atoms(PencilFunction)})


class PencilFormula(Formula):
    """A formula whose numbers always come from the pencil. Only `expr` and `exact` seek closed forms."""

    def __init__(self, expr: sp.Expr, where: Iterable[sp.Basic] = (), **description: Any):
        super().__init__(expr, where, **{"source": "a linear pencil", **description})

    @cached_property
    def numerical(self) -> Formula:
        """The same formula, with no closed forms."""
        plain = Formula(self._expr, self._domain.conditions, parameters=self._domain.symbols, name=self.name)
        return plain.bind(**{symbol.name: value for symbol, value in self._fixed.items()})

    @cached_property
    def expr(self) -> sp.Expr:
        """The expression, in closed form as far as elimination finds one."""
        return in_closed_form(self.numerical.expr)

    def bind(self, **values: object) -> Self:
        bound = super().bind(**values)
        vars(bound).pop("numerical", None)
        return bound

    def evalf(self, *positional: object, digits: int = 15, **values: object) -> Any:
        try:
            return super().evalf(*positional, digits=digits, **values)
        except PrecisionError:  # no precision tells an exact zero, as at a threshold
            if (exact := self.exact(*positional, **values)).has(PencilFunction):
                raise
            return precise.evalf(exact, {}, digits)
