"""Rational numbers, between SymPy and FLINT."""

from typing import Any

import sympy as sp
from flint import fmpq


def as_flint(number: sp.Rational) -> Any:
    """A SymPy rational as one of FLINT."""
    return fmpq(number.p, number.q)


def from_flint(number: Any) -> sp.Rational:
    """A FLINT rational as one of SymPy."""
    return sp.Rational(int(number.p), int(number.q))
