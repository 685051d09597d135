"""Runs a kernel on numbers or arrays, and does the points that it doubts again in higher precision."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import sympy as sp
from flint import acb, arb
from numpy.typing import NDArray

from spiketheory.arithmetic import balls
from spiketheory.errors import InputError
from spiketheory.formulas.domain import Domain
from spiketheory.formulas.evaluate.digits import nearest_float
from spiketheory.formulas.evaluate.floats.arguments import Parameter
from spiketheory.formulas.evaluate.floats.arithmetics import DOUBLE, EXTENDED, SCALAR, safe_size
from spiketheory.formulas.evaluate.floats.kernel import Kernel
from spiketheory.formulas.exact import exact_value
from spiketheory.formulas.reading.parsing import named_number, number

BLOCK = 32768
"""Points evaluated at a time, so that the intermediate arrays stay in cache."""

MANY_DOUBTS = 200
"""With more points than this left for ball arithmetic, it pays to compile the scalar arguments in."""


class FloatEvaluator:
    """`expr` as a function of numbers or arrays for `symbols`, with `fixed` values for the others."""

    def __init__(self, expr: sp.Expr, domain: Domain, symbols: tuple[sp.Symbol, ...], fixed: balls.Point):
        self._expr, self._domain, self._symbols, self._fixed = expr, domain, symbols, fixed
        self._parameters = [Parameter(symbol) for symbol in symbols]
        self._conditions = [
            condition.func(*(exact_value(part, fixed) for part in condition.args), evaluate=False)
            for condition in domain.among([*symbols, *fixed])
            if not condition.free_symbols <= fixed.keys()
            and not any(parameter.take_bound(condition) for parameter in self._parameters)
        ]
        self._bound_expr = exact_value(expr, fixed)
        self._kernel = Kernel(self._bound_expr, self._conditions, symbols)
        self._at = lru_cache(maxsize=16)(self._fixing)
        self._largest = safe_size(sp.Tuple(self._bound_expr, *self._conditions))
        self._checks = [
            (p.low, p.high, bool(p.symbol.is_real), bool(p.symbol.is_integer)) for p in self._parameters
        ]

    @staticmethod
    @lru_cache(maxsize=1024)
    def of(
        expr: sp.Expr, domain: Domain, symbols: tuple[sp.Symbol, ...], fixed: frozenset[Any]
    ) -> "FloatEvaluator":
        """The evaluator, generated once. `fixed` holds the items of the mapping."""
        return FloatEvaluator(expr, domain, symbols, dict(fixed))

    def __call__(self, arguments: Sequence[Any]) -> Any:
        """The values: real if all arguments and values are, and one number if every argument is."""
        if (value := self._at_one_point(arguments)) is not None:
            return value
        if typed := [place for place, value in enumerate(arguments) if not _is_numeric(value)]:
            return self._with_constants(typed, arguments)  # so that no rounding moves them across a threshold
        arrays = [p.array(value, self._domain) for p, value in zip(self._parameters, arguments, strict=True)]
        try:
            shape = np.broadcast_shapes(*(array.shape for array in arrays))
        except ValueError:
            shapes = ", ".join(f"{s} {a.shape}" for s, a in zip(self._symbols, arrays, strict=True))
            raise InputError(f"the shapes do not broadcast: {shapes}") from None
        if any(array.dtype == object for array in arrays):
            values = self._on_exact_arrays(arrays, shape)
        elif not shape and (value := self._at_one_point([array.item() for array in arrays])) is not None:
            return value
        else:
            values = self._on_arrays(arrays, shape)
        return values if shape else values.item()

    def _with_constants(self, places: Sequence[int], arguments: Sequence[Any]) -> Any:
        """The values, with the arguments in these places compiled in."""
        constants = [(self._symbols[place], arguments[place]) for place in places]
        exact = ((s, v if type(v) is str else named_number(s.name, v)) for s, v in constants)
        return self._at(*exact)([value for place, value in enumerate(arguments) if place not in places])

    def _fixing(self, *constants: tuple[sp.Symbol, object]) -> "FloatEvaluator":
        point = {**self._fixed, **{s: named_number(s.name, value) for s, value in constants}}
        self._check(point)
        rest = tuple(symbol for symbol in self._symbols if symbol not in point)
        return self.of(self._expr, self._domain, rest, frozenset(point.items()))

    def _check(self, point: balls.Point) -> None:
        if any(value.free_symbols for value in point.values()):
            raise InputError("a float evaluation needs numbers: use exact() for symbols")
        self._domain.check(point)

    def _at_one_point(self, arguments: Sequence[Any]) -> float | complex | None:
        """The value at one point of Python's own numbers, or None if arrays have to take over."""
        is_complex, largest, point = False, self._largest, []
        for argument, (low, high, is_real, is_integer) in zip(arguments, self._checks, strict=False):
            if isinstance(argument, float) or (type(argument) is int and abs(argument) <= 2**53):
                if not low <= argument <= high or (is_integer and argument % 1):
                    return None
                argument = float(argument)
            elif type(argument) is complex and not is_real:
                is_complex = True
            else:
                return None
            if argument and not 1 / largest < abs(argument) < largest:
                return None
            point.append(argument)
        try:
            value, trusted = (self._complex_scalar if is_complex else self._real_scalar)(*point)
        except (ArithmeticError, ValueError, TypeError):
            return None  # `math` raises where NumPy gives NaN, perhaps in a piece that does not apply
        if not trusted:
            value = self._exactly(point)
        return complex(value) if is_complex or value.imag else value.real

    def _on_exact_arrays(self, arguments: Sequence[NDArray[Any]], shape: tuple[int, ...]) -> NDArray[Any]:
        """Point by point, or with each exact entry compiled in if it meets many floats."""
        full, values = np.broadcast_arrays(*arguments), np.empty(shape, complex)
        exact = np.broadcast_shapes((1,) * len(shape), *(a.shape for a in arguments if a.dtype == object))
        if values.size > MANY_DOUBTS * math.prod(exact):
            for entry in np.ndindex(exact):
                part = tuple(
                    index if size > 1 else slice(None) for index, size in zip(entry, exact, strict=True)
                )
                values[part] = self([a[part].flat[0] if a.dtype == object else a[part] for a in full])
        else:
            for entry in np.ndindex(shape):
                values[entry] = self._by_exact_algebra([array.item(entry) for array in full])
        is_complex = values.imag.any() or any(array.dtype == complex for array in arguments)
        return values if is_complex else values.real.copy()

    def _on_arrays(self, arguments: Sequence[NDArray[Any]], shape: tuple[int, ...]) -> NDArray[Any]:
        flat = [a.flat[0] if a.size == 1 else np.broadcast_to(a, shape).reshape(-1) for a in arguments]
        kind = np.result_type(float, *arguments)
        result = _Result(math.prod(shape), kind)
        box = tuple(
            None if a.dtype == complex else p.interval for p, a in zip(self._parameters, flat, strict=True)
        )
        rest = result.fill(self._kernel.function(DOUBLE, box), flat)
        if rest.size:
            wide = [a.astype(np.promote_types(a.dtype, np.longdouble)) for a in _take(flat, rest)]
            rest = result.fill(self._kernel.function(EXTENDED, box), wide, rest)
        scalars = [place for place, argument in enumerate(flat) if not argument.ndim]
        if rest.size > MANY_DOUBTS and scalars:
            result.store(rest, self._with_constants(scalars, [a[rest] if a.ndim else a.item() for a in flat]))
        else:
            for position in rest:
                result.store(position, self._exactly([argument.item() for argument in _take(flat, position)]))
        values = result.values
        return (values if values.dtype == kind or values.imag.any() else values.real.copy()).reshape(shape)

    def _exactly(self, arguments: Sequence[float | complex]) -> float | complex:
        """One point in ball arithmetic. Exact algebra joins in only if a first try fails."""
        with balls.precision(160):
            value = self._in_balls(*[acb(a) if isinstance(a, complex) else arb(a) for a in arguments])
            if value.is_finite() and value.rel_accuracy_bits() >= 56:
                return float(value.real) if value.imag.is_zero() else complex(value)
        return self._by_exact_algebra(arguments)

    def _by_exact_algebra(self, arguments: Sequence[Any]) -> float | complex:
        point = {**self._fixed, **dict(zip(self._symbols, map(number, arguments), strict=True))}
        self._check(point)
        return nearest_float(self._expr, point)

    @cached_property
    def _in_balls(self) -> Callable[..., Any]:
        value, *conditions = (balls.program(e, self._symbols) for e in (self._bound_expr, *self._conditions))
        return lambda *point: value(*point) if all(holds(*point) for holds in conditions) else arb.nan()

    @cached_property
    def _real_scalar(self) -> Callable[..., Any]:
        return self._kernel.function(SCALAR, tuple(p.interval for p in self._parameters))

    @cached_property
    def _complex_scalar(self) -> Callable[..., Any]:
        return self._kernel.function(
            SCALAR, tuple(p.interval if p.symbol.is_real else None for p in self._parameters)
        )


class _Result:
    """A flat array that is filled in several passes, and turns complex if it has to."""

    def __init__(self, size: int, kind: np.dtype[Any]):
        self.size, self.values = size, np.empty(size, kind)

    def store(self, index: Any, values: Any) -> None:
        with np.errstate(all="ignore"):  # extended precision has the wider range
            if self.values.dtype != complex and np.iscomplexobj(values):
                self.values = self.values.astype(complex)
            self.values[index] = values

    def fill(self, kernel: Callable[..., Any], flat: Sequence[Any], places: Any = None) -> NDArray[np.intp]:
        """Evaluates at all places or at some, and returns those that are not trusted."""
        size, doubts = self.size if places is None else places.size, [np.arange(0)]
        for start in range(0, size, BLOCK):
            block = slice(start, min(start + BLOCK, size))
            try:
                with np.errstate(all="ignore", over="raise", under="raise"):
                    values, trusted = kernel(*_take(flat, block))
            except FloatingPointError:
                values, trusted = math.nan, False
            self.store(block if places is None else places[block], values)
            if not np.all(trusted):
                doubts.append(start + np.flatnonzero(~np.broadcast_to(trusted, block.stop - start)))
        return np.concatenate(doubts) if places is None else np.asarray(places[np.concatenate(doubts)])


def _is_numeric(value: object) -> bool:
    """Whether it is for NumPy to convert. Text, fractions and SymPy's numbers are exact."""
    return isinstance(value, int | float | complex | list | tuple | range) or hasattr(value, "__array__")


def _take(flat: Sequence[Any], index: Any) -> list[Any]:
    return [argument[index] if argument.ndim else argument for argument in flat]
