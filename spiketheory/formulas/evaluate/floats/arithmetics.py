"""The three arithmetics in which a generated kernel runs: Python's floats, float64 and extended arrays."""

import cmath
import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import sympy as sp
from sympy.codegen.cfunctions import expm1, log1p

from spiketheory.arithmetic import balls
from spiketheory.formulas.evaluate.digits import ball, nearest_float

FLOAT64_ONLY = (sp.erf, sp.erfc, sp.erfcinv, sp.gamma)
"""Those of SciPy that are accurate enough. Its Bessel functions err by over 1e-13, and are left to balls."""

ELEMENTARY = (
    *(sp.exp, expm1, sp.log, log1p, sp.sin, sp.cos, sp.tan, sp.asin, sp.acos, sp.atan, sp.atan2),
    *(sp.sinh, sp.cosh, sp.tanh, sp.asinh, sp.atanh),
)

_STEEP = (sp.exp, expm1, sp.sinh, sp.cosh, sp.erfc, sp.gamma)
_STEEP_DECADES = 40

_NAMES = [function.__name__ for function in ELEMENTARY + FLOAT64_ONLY]


@dataclass(frozen=True, eq=False)
class Arithmetic:
    """The functions that a kernel calls, its constants' conversion, and the unit roundoff."""

    functions: Mapping[str, Any]
    convert: Callable[[sp.Expr], Any]
    eps: float
    special: Callable[[Any], Any] = operator.attrgetter("floats")
    """Gives the function to call for a subclass of `Special`."""

    def compile(self, source: str, names: Mapping[Any, str]) -> Callable[..., Any]:
        """The function ``kernel`` of the source, with these names for constants and special functions."""
        namespace = {**self.functions, "abs": abs, "inf": math.inf, "nan": math.nan, "__builtins__": {}}
        for thing, name in list(names.items()):
            namespace[name] = self.convert(thing) if isinstance(thing, sp.Basic) else self.special(thing)
        exec(source, namespace)
        function: Callable[..., Any] = namespace["kernel"]
        return function


def _complex_versions(library: Any) -> dict[str, Any]:
    """On their principal branches. Adding 0j turns an imaginary part of −0 into +0.

    One that is missing gives NaN. So does log1p, which NumPy computes as log(1 + z).
    """

    def version(name: str) -> Callable[..., Any]:
        function = None if name in ("atan2", "log1p") else getattr(library, name, None)
        return lambda z, *rest: function(z + 0j, *rest) if function else z * math.nan

    return {f"complex_{name}": version(name) for name in ("sqrt", "power", *_NAMES)}


def _moderate(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """A steep function of Python's numbers, which raises where its value is very large or very small."""

    def checked(argument: Any) -> Any:
        value = function(argument)
        if not 10.0**-_STEEP_DECADES < abs(value) < 10.0**_STEEP_DECADES:
            raise OverflowError
        return value

    return checked


def safe_size(expr: sp.Basic) -> float:
    """A size S such that nothing overflows or underflows while every argument is between 1/S and S.

    Python's floats do both silently, so a single point outside that range is evaluated by NumPy.
    """
    degree, decades = _reach(expr)
    return float(10 ** (max(200 - decades, 0) / max(degree, 1))) if degree < math.inf else 1.0


@lru_cache(maxsize=4096)
def _reach(expr: sp.Basic) -> tuple[float, float]:
    """A degree d and a number k such that no intermediate value exceeds 10^k times the arguments' size^d."""
    if expr.is_number:
        size = abs(nearest_constant(expr))
        return 0.0, abs(math.log10(size)) if 0 < size < math.inf else 0.0
    degrees, decades = zip((float(expr.is_Symbol), 0.0), *map(_reach, expr.args), strict=True)
    if expr.is_Pow:
        power = max(abs(float(expr.exp)), 1) if expr.exp.is_Rational else math.inf
        return (power * degrees[1], power * decades[1]) if power < math.inf else (power, 0.0)
    if expr.is_Mul:
        return sum(degrees), sum(decades)
    return max(degrees), max(*decades, _STEEP_DECADES * isinstance(expr, _STEEP))


def _choose(condition: bool, yes: Any, no: Any) -> Any:
    return yes if condition else no


def _complex_sqrt(z: Any) -> Any:
    """The principal root in real arithmetic, which NumPy vectorises and its own complex root does not."""
    x, y = np.real(z), np.imag(z)
    if np.size(z) < 1024:
        return np.sqrt(z + 0j)
    root = np.empty(x.shape, np.result_type(x, 1j))
    if np.iscomplexobj(z):
        larger = np.sqrt((abs(z) + abs(x)) * 0.5)
        smaller, right = abs(y) / (larger + larger), x > 0
        root.real = np.where(right, larger, smaller)
        root.imag = np.copysign(np.where(right, smaller, larger), y + 0)
    else:
        larger = np.sqrt(abs(x))
        root.real, root.imag = larger * (x > 0), larger * (x < 0)
    return root


def _scipy_function(name: str) -> Callable[..., Any]:
    def apply(*arguments: Any) -> Any:
        import scipy.special  # slow to import, and most formulas never need it

        with np.errstate(all="ignore"):
            values = getattr(scipy.special, name)(*(np.asarray(argument, float) for argument in arguments))
        return values.astype(np.result_type(*arguments), copy=False)

    return apply


@lru_cache(maxsize=4096)
def nearest_constant(value: sp.Expr) -> float | complex:
    """The constant in float64, or NaN if it has no value."""
    return math.nan if value.has(sp.nan, sp.zoo) else nearest_float(value, {})


@lru_cache(maxsize=4096)
def _extended_constant(value: sp.Expr) -> Any:
    """The constant in `numpy.longdouble`, which has 53, 64 or 113 bits by the processor."""
    rough = nearest_constant(value)
    if not (rough and cmath.isfinite(rough)):
        return np.longdouble(rough.real)
    digits = np.finfo(np.longdouble).precision + 5
    with balls.precision(4 * digits + 32):
        close = ball(value, {}, digits) if balls.is_certified(value) else balls.constant(value)
        real, imag = (
            np.longdouble(part.mid().str(digits, radius=False)) for part in (close.real, close.imag)
        )
    return real + 1j * imag if rough.imag else real


_ON_SCALARS = {
    **{name: getattr(math, name, None) for name in _NAMES},
    **_complex_versions(cmath),
    "where": _choose,
    "logical_not": operator.not_,
    "Max": lambda x, y: x if x >= y or x != x else y,
    "Min": lambda x, y: x if x <= y or x != x else y,
    "power": math.pow,
    "sign": lambda x: x and x / abs(x),
    "sqrt": lambda x: math.sqrt(x) if x >= 0 else math.nan,
}
_ON_SCALARS |= {
    name: _moderate(_ON_SCALARS[name]) for f in _STEEP for name in (f.__name__, f"complex_{f.__name__}")
}
_ON_ARRAYS = {
    **{name: getattr(np, name, None) or _scipy_function(name) for name in _NAMES},
    **_complex_versions(np),
    "where": lambda condition, yes, no: np.asarray(np.where(condition, yes, no))[()],
    "logical_not": np.logical_not,
    "Max": np.maximum,
    "Min": np.minimum,
    "power": np.power,
    "sign": np.sign,
    "sqrt": np.sqrt,
    "complex_sqrt": _complex_sqrt,
}

SCALAR = Arithmetic(_ON_SCALARS, nearest_constant, 2.0**-53, special=lambda _: None)  # they need arrays
DOUBLE = Arithmetic(_ON_ARRAYS, lambda value: np.asarray(nearest_constant(value))[()], 2.0**-53)
EXTENDED = Arithmetic(_ON_ARRAYS, _extended_constant, float(np.finfo(np.longdouble).eps) / 2)
