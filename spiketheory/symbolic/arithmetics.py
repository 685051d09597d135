"""The three arithmetics in which a generated kernel runs: Python's floats, float64 and extended arrays."""

import cmath
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp

from spiketheory.symbolic import balls
from spiketheory.symbolic.digits import nearest_float
from spiketheory.symbolic.kernel import ELEMENTARY, FLOAT64_ONLY, Kernel

_NAMES = [function.__name__ for function in ELEMENTARY + FLOAT64_ONLY]
_SCIPY_NAMES = {"besseli": "iv", "besselk": "kv"}


@dataclass(frozen=True)
class Arithmetic:
    """The functions that a kernel calls, its constants' conversion, and the unit roundoff."""

    functions: Mapping[str, Any]
    convert: Callable[[sp.Expr], Any]
    eps: float

    def compile(self, kernel: Kernel) -> Callable[..., Any]:
        """The kernel as a function."""
        namespace = {**self.functions, "eps": self.eps, "abs": abs, "__builtins__": {}}
        for name, value in kernel.constants.items():
            namespace[name] = math.nan if value.has(sp.nan, sp.zoo) else self.convert(value)
        for name, special in kernel.specials.items():
            namespace[name] = None if self is SCALAR else special.floats
        exec(kernel.source, namespace)
        function: Callable[..., Any] = namespace["kernel"]
        return function


def _complex_versions(library: Any) -> dict[str, Any]:
    """On their principal branches. Adding 0j turns an imaginary part of −0 into +0."""

    def version(function: Any) -> Callable[..., Any]:
        return lambda z, *rest: function(z + 0j, *rest) if function else z * math.nan

    return {f"complex_{name}": version(getattr(library, name, None)) for name in ("sqrt", "power", *_NAMES)}


def _choose(condition: bool, yes: Any, no: Any) -> Any:
    return yes if condition else no


def _where(condition: Any, yes: Any, no: Any) -> Any:
    """`numpy.where`, on the floats' bits where it can: a mask with no pattern defeats branch prediction."""
    yes, no = np.asarray(yes), np.asarray(no)
    if np.size(condition) < 1024 or not yes.dtype == no.dtype == np.float64:
        return np.where(condition, yes, no)
    bits = no.view(np.int64)
    return ((yes.view(np.int64) ^ bits) * condition ^ bits).view(np.float64)


def _either(condition: Any, yes: Any, no: Any) -> Any:
    """`where` for truth values."""
    otherwise = np.logical_not(condition)
    return yes | otherwise if no is True else (condition & yes) | (otherwise & no)


def _complex_sqrt(z: Any) -> Any:
    """The principal root in real arithmetic, which NumPy vectorises and its own complex root does not."""
    x, y = np.real(z), np.imag(z)
    if np.size(z) < 1024:
        return np.sqrt(z + 0j)
    root = np.empty(x.shape, np.result_type(x, 1j))
    if np.iscomplexobj(z):
        larger = np.sqrt((abs(z) + abs(x)) * 0.5)
        smaller, right = abs(y) / (larger + larger), x > 0
        root.real, root.imag = (
            _where(right, larger, smaller),
            np.copysign(_where(right, smaller, larger), y + 0),
        )
    else:
        larger = np.sqrt(abs(x))
        root.real, root.imag = larger * (x > 0), larger * (x < 0)
    return root


def _scipy_function(name: str) -> Callable[..., Any]:
    def apply(*arguments: Any) -> Any:
        import scipy.special  # slow to import, and most formulas never need it

        with np.errstate(all="ignore"):
            return getattr(scipy.special, name)(*(np.asarray(argument, float) for argument in arguments))

    return apply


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


_ON_SCALARS = {
    **{name: getattr(math, name, None) for name in _NAMES},
    **_complex_versions(cmath),
    "where": _choose,
    "either": _choose,
    "Max": lambda x, y: x if x >= y or x != x else y,
    "Min": lambda x, y: x if x <= y or x != x else y,
    "power": math.pow,
    "sqrt": lambda x: math.sqrt(x) if x >= 0 else math.nan,
    "exp": lambda x: math.exp(x) if abs(x) < 100 else math.nan,  # it would underflow silently
}
_ON_ARRAYS = {
    **{name: getattr(np, name, None) or _scipy_function(_SCIPY_NAMES.get(name, name)) for name in _NAMES},
    **_complex_versions(np),
    "where": _where,
    "either": _either,
    "Max": np.maximum,
    "Min": np.minimum,
    "power": np.power,
    "sqrt": np.sqrt,
    "complex_sqrt": _complex_sqrt,
}

SCALAR = Arithmetic(_ON_SCALARS, lambda value: nearest_float(value, {}), 2.0**-53)
DOUBLE = Arithmetic(_ON_ARRAYS, lambda value: np.asarray(nearest_float(value, {}))[()], 2.0**-53)
EXTENDED = Arithmetic(_ON_ARRAYS, _extended_constant, float(np.finfo(np.longdouble).eps) / 2)
