"""Float64 evaluation that is right to 1e-13 relative, whatever form the formula is written in.

Generated code bounds its own rounding error. A point that it cannot vouch for is done again in extended
precision, and then in ball arithmetic. So cancellation, overflow and ties cost time, and never digits.
"""

import cmath
import math
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from spiketheory.symbolic import balls
from spiketheory.symbolic.digits import nearest_float
from spiketheory.symbolic.kernel import ELEMENTARY, FLOAT64_ONLY, Kernel

BLOCK = 8192
"""Points evaluated at a time, so that the intermediate arrays stay in cache."""

_SCIPY_NAMES = {"besseli": "iv", "besselk": "kv"}


class FloatEvaluator:
    """`expr` as a function of numbers or arrays. `exactly` evaluates one point that floats cannot."""

    def __init__(
        self,
        expr: sp.Expr,
        conditions: Sequence[sp.Basic],
        symbols: Sequence[sp.Symbol],
        exactly: Callable[..., float | complex],
    ):
        self._kernel, self._exactly = Kernel(expr, conditions, symbols), exactly
        self._code = compile(self._kernel.source, "<formula>", "exec")
        # Python's floats overflow and underflow silently, so they take only arguments that can do neither.
        decades = 200 / max(1, _degree(sp.Tuple(expr, *conditions)))
        self._scalar_range = 10**-decades, 10**decades

    def scalar(self, arguments: Sequence[float | complex]) -> Any:
        """The value at one point."""
        low, high = self._scalar_range
        for argument in arguments:
            if not low < abs(argument) < high and argument != 0:
                break
        else:
            try:
                value, trusted = self._scalar(*arguments)
                if trusted and type(value) is float and value - value == 0:
                    return value if complex not in map(type, arguments) else complex(value)
                if trusted and type(value) is complex and value - value == 0:
                    return value if value.imag or complex in map(type, arguments) else value.real
            except (ArithmeticError, ValueError, TypeError):
                pass  # `math` raises where NumPy gives NaN, perhaps in a piece that does not apply
        return self.array([np.asarray(argument) for argument in arguments]).item()

    def array(self, arguments: Sequence[NDArray[Any]]) -> NDArray[Any]:
        """The values on float64 or complex128 arrays. They are real if all arguments and values are."""
        shape = np.broadcast_shapes(*(argument.shape for argument in arguments))
        flat = [a.flat[0] if a.size == 1 else np.broadcast_to(a, shape).reshape(-1) for a in arguments]
        result = np.empty(math.prod(shape), np.result_type(float, *arguments))
        doubtful = np.zeros(result.shape, bool)

        def store(index: Any, values: Any) -> None:
            nonlocal result
            if np.iscomplexobj(values) and not np.iscomplexobj(result):
                if np.any(np.imag(values)):
                    result = result.astype(complex)
                else:
                    values = np.real(values)
            result[index] = values

        with np.errstate(all="ignore", over="raise", under="raise"):
            for start in range(0, result.size, BLOCK):
                block = slice(start, start + BLOCK)
                values, trusted = _attempt(self._double, _take(flat, block))
                store(block, values)
                if not np.all(trusted):
                    doubtful[block] = np.logical_not(trusted)
        rest = np.flatnonzero(doubtful)
        with np.errstate(all="ignore"):
            for start in range(0, rest.size, BLOCK):
                index = rest[start : start + BLOCK]
                wide = [np.asarray(a, np.promote_types(a.dtype, np.longdouble)) for a in _take(flat, index)]
                with np.errstate(over="raise", under="raise"):
                    values, trusted = _attempt(self._extended, wide)
                store(index, values)
                doubtful[index] = np.logical_not(trusted)
        for position in np.flatnonzero(doubtful) if rest.size else ():
            store(position, self._exactly(*(argument.item() for argument in _take(flat, position))))
        if rest.size and np.iscomplexobj(result) and not any(map(np.iscomplexobj, arguments)):
            result = result if result.imag.any() else result.real.copy()
        return result.reshape(shape)

    @cached_property
    def _scalar(self) -> Callable[..., Any]:
        names = {function.__name__: getattr(math, function.__name__, None) for function in _FUNCTIONS}
        names |= {"where": _choose, "either": _choose, "Max": _larger, "Min": _smaller, "power": math.pow}
        names["sqrt"] = lambda x: math.sqrt(x) if x >= 0 else math.nan
        names["exp"] = lambda x: math.exp(x) if abs(x) < 100 else math.nan
        return self._function(names, cmath, lambda value: nearest_float(value, {}), 2.0**-53)

    @cached_property
    def _double(self) -> Callable[..., Any]:
        return self._function(
            _array_names(), np, lambda value: np.asarray(nearest_float(value, {}))[()], 2.0**-53
        )

    @cached_property
    def _extended(self) -> Callable[..., Any]:
        return self._function(_array_names(), np, _extended_constant, float(np.finfo(np.longdouble).eps) / 2)

    def _function(
        self, names: dict[str, Any], library: Any, convert: Callable[[sp.Expr], Any], eps: float
    ) -> Callable[..., Any]:
        namespace = {**names, "eps": eps, "abs": abs, "__builtins__": {}}
        for name in ("sqrt", "power", *(function.__name__ for function in _FUNCTIONS)):
            namespace[f"complex_{name}"] = _from_above(getattr(library, name, None))
        for name, value in self._kernel.constants.items():
            namespace[name] = math.nan if value.has(sp.nan, sp.zoo) else convert(value)
        for name, special in self._kernel.specials.items():
            namespace[name] = special.floats if library is np else None
        exec(self._code, namespace)
        kernel: Callable[..., Any] = namespace["kernel"]
        return kernel


_FUNCTIONS = ELEMENTARY + FLOAT64_ONLY


@lru_cache(maxsize=4096)
def _degree(expr: sp.Basic) -> float:
    """A bound on the powers of its arguments that an intermediate value can reach."""
    degrees = [_degree(part) for part in expr.args]
    if expr.is_Pow:
        return degrees[0] * abs(float(expr.exp)) if expr.exp.is_Rational else math.inf
    return sum(degrees) if expr.is_Mul else max(degrees, default=float(expr.is_Symbol))


def _take(flat: Sequence[Any], index: Any) -> list[Any]:
    return [argument[index] if argument.ndim else argument for argument in flat]


def _attempt(kernel: Callable[..., Any], arguments: Sequence[Any]) -> tuple[Any, Any]:
    try:
        values, trusted = kernel(*arguments)
    except FloatingPointError:
        return math.nan, False
    return values, trusted


def _from_above(function: Any) -> Callable[..., Any]:
    """A complex function on its principal branch. Adding 0j turns an imaginary part of −0 into +0."""
    return lambda z, *rest: function(z + 0j, *rest) if function else z * math.nan


def _choose(condition: bool, yes: Any, no: Any) -> Any:
    return yes if condition else no


def _larger(x: float, y: float) -> float:
    return x if x >= y or x != x else y


def _smaller(x: float, y: float) -> float:
    return x if x <= y or x != x else y


def _either(condition: Any, yes: Any, no: Any) -> Any:
    """`where` for truth values, at a fraction of its cost."""
    if no is True:
        return yes | ~np.asarray(condition)
    return (condition & yes) | (~np.asarray(condition) & no)


def _scipy_function(name: str) -> Callable[..., Any]:
    def apply(*arguments: Any) -> Any:
        import scipy.special  # slow to import, and most formulas never need it

        with np.errstate(all="ignore"):
            return getattr(scipy.special, name)(*(np.asarray(argument, float) for argument in arguments))

    return apply


@lru_cache(maxsize=1)
def _array_names() -> dict[str, Any]:
    names = {function.__name__: getattr(np, function.__name__) for function in ELEMENTARY}
    names |= {f.__name__: _scipy_function(_SCIPY_NAMES.get(f.__name__, f.__name__)) for f in FLOAT64_ONLY}
    return names | {
        "where": np.where, "either": _either, "Max": np.maximum, "Min": np.minimum,
        "sqrt": np.sqrt, "power": np.power,
    }  # fmt: skip


def _extended_constant(value: sp.Expr) -> Any:
    """The constant as a float64 plus its remainder, added in extended precision."""
    head = nearest_float(value, {})
    if not cmath.isfinite(head):
        return np.longdouble(head.real)
    rest = value - sp.Rational(head.real) - sp.I * sp.Rational(head.imag)
    if balls.is_certified(value):
        tail = nearest_float(rest, {})
    else:  # an estimate cannot show that its remainder is zero
        with balls.precision(128):
            tail = complex(balls.constant(rest).mid())
        tail = tail if tail.imag else tail.real
    return np.asarray(head, np.promote_types(type(head), np.longdouble))[()] + tail
