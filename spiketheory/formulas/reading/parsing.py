"""A user's formula or number as a SymPy object."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from numbers import Complex, Integral, Real
from typing import Any

import mpmath
import sympy as sp

from spiketheory.errors import InputError, ParseError
from spiketheory.formulas.reading.meaning import Meaning
from spiketheory.formulas.reading.notations import parsers
from spiketheory.formulas.reading.tokens import GREEK
from spiketheory.formulas.reading.tree import Call

_FACTORS = frozenset(
    {*"abcdeijklmnopqrstuvwxyzE", *(name for name in GREEK.values() if name.islower()), "lam"}
)
"""Outside a claim these are symbols before a bracket, as in a(1 + x), even if they stand nowhere else."""


def parse(
    text: str,
    symbols: Mapping[str, sp.Expr] | None = None,
    *,
    functions: Mapping[str, Callable[..., Any]] | None = None,
    closed: bool = False,
) -> Any:
    """The expression or condition that `text` spells. Decimals are exact, and ``^`` is a power.

    `symbols` and `functions` add to the built-in names. Any other name is a new real symbol, or an error if
    `closed`. Relations are left unevaluated.

    >>> parse("2x^2 + 0.1 ω(1 + ω)")
    omega*(omega + 1)/10 + 2*x**2
    """
    symbols, functions = symbols or {}, functions or {}
    (parser,) = parsers([text], functions)
    stems = {
        token.text for token in parser.tokens if token.text.split("_")[0].rstrip("0123456789") in _FACTORS
    }
    factors = (stems - {"gamma", "zeta", "psi", "o"}) | symbols.keys()
    parser.usage = replace(parser.usage, symbols=parser.usage.symbols | factors, lone=frozenset())
    tree = parser.whole()
    value = Meaning(symbols, functions, closed=closed).of(tree)
    if not isinstance(value, sp.Basic) and not isinstance(tree, Call):
        raise ParseError(f"{text!r} is a list, not one formula")
    return value


def number(value: object) -> sp.Expr:
    """A user's value, exactly: text as typed, and a float as the binary number that it is."""
    value = getattr(value, "_sympy_", lambda: value)()
    if isinstance(value, sp.Expr):
        return (
            value.xreplace({f: sp.Rational(f) for f in value.atoms(sp.Float)})
            if value.args or value.is_Float
            else value
        )
    if isinstance(value, str):
        return _typed_number(value)
    if isinstance(value, Integral) and not isinstance(value, bool):
        return sp.Integer(int(value))
    if isinstance(value, Fraction | Decimal):
        return _typed_number(str(value))
    if isinstance(value, Real) and hasattr(value, "_mpf_") and mpmath.isfinite(value):
        return sp.Rational(*map(int, mpmath.libmp.to_rational(value._mpf_)))
    if isinstance(value, Real) and not isinstance(value, bool):
        return sp.Rational(float(value)) if math.isfinite(value) else sp.sympify(float(value))
    if isinstance(value, Complex) and not isinstance(value, bool):
        return number(value.real) + sp.I * number(value.imag)
    raise InputError(f"expected one number, and got {type(value).__name__}")


@lru_cache(maxsize=4096)
def _typed_number(text: str) -> sp.Expr:
    value = parse(text, {"nan": sp.nan, "j": sp.I})
    if not isinstance(value, sp.Expr) or value.free_symbols:
        raise ParseError(f"{text!r} is not a number")
    return value


def named_number(name: str, value: object) -> sp.Expr:
    """The exact number given for a parameter. An error names the parameter."""
    try:
        return number(value)
    except InputError as error:
        raise type(error)(f"{name}: {error}") from None
