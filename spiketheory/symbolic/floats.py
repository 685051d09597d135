"""Float64 evaluation that is right to 1e-13 relative, whatever form the formula is written in.

Generated code bounds its own rounding error. A point that it cannot vouch for is done again in extended
precision, and then in ball arithmetic. So cancellation, overflow and ties cost time, and never digits.
"""

import math
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import sympy as sp
from flint import acb, arb
from numpy.typing import NDArray

from spiketheory.errors import InputError
from spiketheory.symbolic import arithmetics, balls
from spiketheory.symbolic.digits import nearest_float
from spiketheory.symbolic.domain import Domain
from spiketheory.symbolic.exact import exact_value
from spiketheory.symbolic.kernel import Kernel
from spiketheory.symbolic.parsing import number

BLOCK = 16384
"""Points evaluated at a time, so that the intermediate arrays stay in cache."""

MANY_DOUBTS = 200
"""With more points than this left for ball arithmetic, it pays to compile the scalar arguments in."""

_NUMERIC = (int, float, complex, np.generic, list, tuple, range)


class FloatEvaluator:
    """`expr` as a function of numbers or arrays for `symbols`, with `fixed` values for the others."""

    def __init__(self, expr: sp.Expr, domain: Domain, symbols: tuple[sp.Symbol, ...], fixed: balls.Point):
        self._expr, self._domain, self._symbols, self._fixed = expr, domain, symbols, fixed
        # Plain bounds are checked on each argument's extremes, and the other conditions in the kernel.
        self._bounds = {symbol: [-sys.float_info.max, sys.float_info.max] for symbol in symbols}
        self._conditions = []
        for condition in domain.among([*symbols, *fixed]):
            if not condition.free_symbols <= fixed.keys() and not self._take_bound(condition):
                self._conditions.append(
                    condition.func(*(exact_value(part, fixed) for part in condition.args), evaluate=False)
                )
        self._bound_expr = exact_value(expr, fixed)
        self._kernel = Kernel(self._bound_expr, self._conditions, symbols)
        # Python's floats overflow and underflow silently, so they take only arguments that can do neither.
        self._largest = 10 ** (200 / max(1, _degree(sp.Tuple(self._bound_expr, *self._conditions))))
        self._checks = [(*self._bounds[s], bool(s.is_real), bool(s.is_integer)) for s in symbols]

    @staticmethod
    @lru_cache(maxsize=1024)
    def of(
        expr: sp.Expr, domain: Domain, symbols: tuple[sp.Symbol, ...], fixed: frozenset[Any]
    ) -> "FloatEvaluator":
        """The evaluator, generated once. `fixed` holds the items of the mapping."""
        return FloatEvaluator(expr, domain, symbols, dict(fixed))

    def __call__(self, arguments: Sequence[Any]) -> Any:
        """The values: real if all arguments and values are, and one number if every argument is."""
        if (value := self._quickly(arguments)) is not None:
            return value
        given = dict(zip(self._symbols, arguments, strict=True))
        typed = {s: v for s, v in given.items() if not (isinstance(v, _NUMERIC) or hasattr(v, "__array__"))}
        if typed:  # as constants, so that no rounding moves them across a threshold
            return self._with_constants(typed, given)
        arrays = [self._array(symbol, value) for symbol, value in given.items()]
        if any(array.ndim for array in arrays):
            return self._on_arrays(arrays)
        value = self._quickly([array.item() for array in arrays])
        return self._on_arrays(arrays).item() if value is None else value

    def _take_bound(self, condition: sp.Basic) -> bool:
        if not isinstance(condition, sp.Lt | sp.Le | sp.Gt | sp.Ge):
            return False
        is_upper = condition.gts.is_Integer
        symbol, end = (condition.lts, condition.gts) if is_upper else (condition.gts, condition.lts)
        if not (symbol in self._bounds and end.is_Integer and abs(end) < 2**53):
            return False
        inward = -math.inf if is_upper else math.inf
        bound = math.nextafter(float(end), inward) if condition.rel_op in "<>" else float(end)
        self._bounds[symbol][is_upper] = (min if is_upper else max)(self._bounds[symbol][is_upper], bound)
        return True

    def _with_constants(self, constants: Mapping[sp.Symbol, object], given: Mapping[sp.Symbol, Any]) -> Any:
        point = {**self._fixed, **{s: named_number(s.name, value) for s, value in constants.items()}}
        if any(value.free_symbols for value in point.values()):
            raise InputError("a float evaluation needs numbers: use exact() for symbols")
        self._domain.check(point)
        rest = tuple(symbol for symbol in self._symbols if symbol not in point)
        return self.of(self._expr, self._domain, rest, frozenset(point.items()))([given[s] for s in rest])

    def _quickly(self, arguments: Sequence[Any]) -> float | complex | None:
        """The value at one point of Python's own numbers, or None if that is not enough."""
        kind, largest = float, self._largest
        for argument, (low, high, is_real, is_integer) in zip(arguments, self._checks, strict=True):
            if type(argument) is complex and not is_real:
                kind = complex  # type: ignore[assignment]
            elif type(argument) not in (float, int) or not low <= argument <= high:
                return None
            if (argument and not 1 / largest < abs(argument) < largest) or (is_integer and argument % 1):
                return None
        try:
            value, trusted = self._scalar(*[argument * 1.0 for argument in arguments])
        except (ArithmeticError, ValueError, TypeError):
            return None  # `math` raises where NumPy gives NaN, perhaps in a piece that does not apply
        if not (trusted and value - value == 0):
            return None
        return complex(value) if kind is complex or value.imag else float(value.real)

    def _array(self, symbol: sp.Symbol, value: Any) -> NDArray[Any]:
        """The value as a float64 or complex128 array, within the symbol's own bounds."""
        try:
            array = np.asarray(value)
        except ValueError:
            raise InputError(f"{symbol}: the rows of the array differ in length") from None
        if array.dtype.kind not in "iufc":
            numbers = [nearest_float(named_number(symbol.name, item), {}) for item in array.ravel().tolist()]
            array = np.reshape(numbers, array.shape)
        array = array.astype(complex if array.dtype.kind == "c" else float, copy=False)
        (low, high), suspects = self._bounds[symbol], []
        if np.iscomplexobj(array):
            suspects.append(array[~np.isfinite(array) | (array.imag != 0 if symbol.is_real else False)])
            array = array.real if symbol.is_real else array
        if not np.iscomplexobj(array) and array.size and not low <= array.min() <= array.max() <= high:
            suspects.append(array[~((low <= array) & (array <= high))])
        if symbol.is_integer:
            suspects.append(array[array != np.round(array)])
        for suspect in suspects:
            if suspect.size:
                self._domain.check({symbol: number(suspect[0].item())})
        return array

    def _on_arrays(self, arguments: Sequence[NDArray[Any]]) -> NDArray[Any]:
        try:
            shape = np.broadcast_shapes(*(argument.shape for argument in arguments))
        except ValueError:
            shapes = ", ".join(f"{s} {a.shape}" for s, a in zip(self._symbols, arguments, strict=True))
            raise InputError(f"the shapes do not broadcast: {shapes}") from None
        flat = [a.flat[0] if a.size == 1 else np.broadcast_to(a, shape).reshape(-1) for a in arguments]
        kind = np.result_type(float, *arguments)
        result = np.empty(math.prod(shape), kind)

        def store(index: Any, values: Any) -> None:
            nonlocal result
            if np.iscomplexobj(values) and not np.iscomplexobj(result):
                result = result.astype(complex)
            result[index] = values

        def doubts(kernel: Callable[..., Any], index: Any, arguments: Sequence[Any], count: int) -> Any:
            """Evaluates one block, and returns the places in it that are not trusted."""
            try:
                with np.errstate(all="ignore", over="raise", under="raise"):
                    values, trusted = kernel(*arguments)
            except FloatingPointError:
                return np.arange(count)
            store(index, values)
            return np.flatnonzero(~trusted) if np.ndim(trusted) else np.arange(0 if trusted else count)

        with np.errstate(all="ignore"):
            left = [np.arange(0)]
            for start in range(0, result.size, BLOCK):
                block = slice(start, min(start + BLOCK, result.size))
                left.append(start + doubts(self._double, block, _take(flat, block), block.stop - start))
            rest, left = np.concatenate(left), left[:1]
            for start in range(0, rest.size, BLOCK):
                index = rest[start : start + BLOCK]
                wide = [np.asarray(a, np.promote_types(a.dtype, np.longdouble)) for a in _take(flat, index)]
                left.append(index[doubts(self._extended, index, wide, index.size)])
        rest = np.concatenate(left)
        scalars = {s: a.item() for s, a in zip(self._symbols, flat, strict=True) if not a.ndim}
        if rest.size > MANY_DOUBTS and scalars:
            store(
                rest, self._with_constants(scalars, dict(zip(self._symbols, _take(flat, rest), strict=True)))
            )
        else:
            for position in rest:
                store(position, self._exactly([argument.item() for argument in _take(flat, position)]))
        return (result if result.dtype == kind or result.imag.any() else result.real.copy()).reshape(shape)

    def _exactly(self, arguments: Sequence[float | complex]) -> float | complex:
        """One point in ball arithmetic. Exact algebra joins in only if a first try fails."""
        with balls.precision(160):
            value = self._in_balls(*[acb(a) if isinstance(a, complex) else arb(a) for a in arguments])
            if value.is_finite() and value.rel_accuracy_bits() >= 56 and value.imag.is_zero():
                return float(value.real)
        point = {**self._fixed, **dict(zip(self._symbols, map(number, arguments), strict=True))}
        self._domain.check(point)
        return nearest_float(self._expr, point)

    @cached_property
    def _in_balls(self) -> Callable[..., Any]:
        value, *conditions = (balls.program(e, self._symbols) for e in (self._bound_expr, *self._conditions))
        return lambda *point: value(*point) if all(holds(*point) for holds in conditions) else arb.nan()

    @cached_property
    def _scalar(self) -> Callable[..., Any]:
        return arithmetics.SCALAR.compile(self._kernel)

    @cached_property
    def _double(self) -> Callable[..., Any]:
        return arithmetics.DOUBLE.compile(self._kernel)

    @cached_property
    def _extended(self) -> Callable[..., Any]:
        return arithmetics.EXTENDED.compile(self._kernel)


def _take(flat: Sequence[Any], index: Any) -> list[Any]:
    return [argument[index] if argument.ndim else argument for argument in flat]


@lru_cache(maxsize=4096)
def _degree(expr: sp.Basic) -> float:
    """A bound on the powers of its arguments that an intermediate value can reach."""
    degrees = [_degree(part) for part in expr.args]
    if expr.is_Pow:
        return degrees[0] * abs(float(expr.exp)) if expr.exp.is_Rational else math.inf
    return sum(degrees) if expr.is_Mul else max(degrees, default=float(expr.is_Symbol))


def named_number(name: str, value: object) -> sp.Expr:
    """The exact number given for a parameter. An error names the parameter."""
    try:
        return number(value)
    except InputError as error:
        raise type(error)(f"{name}: {error}") from None
