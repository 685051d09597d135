"""Reads what a user types to define a law, and refuses what is no law."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import sympy as sp

from spiketheory.errors import InputError
from spiketheory.formulas.exact import holds
from spiketheory.formulas.reading.parsing import number, parse
from spiketheory.theory.derivation_steps import degree_bound
from spiketheory.theory.laws.algebraic_curve import HIGHEST_DEGREE

WEIGHT_TOLERANCE = sp.Rational(1, 10**12)
"""Weights that miss a sum of 1 by less, as floats do, are scaled to it."""

MOST_INTERVALS = 16


def rational(name: str, value: object, *, symbolic: bool = False) -> sp.Expr:
    """A rational number or, if `symbolic`, a rational function of symbols."""
    exact = number(value)
    if exact.is_Rational or (symbolic and exact.free_symbols and _is_rational(exact)):
        return exact
    raise InputError(f"{name} must be a rational number, and is {exact}")


def function(what: str, value: object, variable: sp.Symbol) -> sp.Expr:
    """Text or an expression in one symbol, whatever its name, as a function of `variable`."""
    expr = parse(value) if isinstance(value, str) else number(value)
    if not isinstance(expr, sp.Expr) or expr.has(sp.nan, sp.zoo, sp.oo, -sp.oo):
        raise InputError(f"{what} must be a finite expression, and is {expr}")
    if len(expr.free_symbols) > 1:
        names = ", ".join(sorted(map(str, expr.free_symbols)))
        raise InputError(f"{what} must have one variable and numbers for the rest, and has {names}")
    return expr.xreplace(dict.fromkeys(expr.free_symbols, variable))


def transform(what: str, value: object, variable: sp.Symbol) -> sp.Expr:
    """A rational function with rational coefficients, in lowest terms."""
    expr = function(what, value, variable)
    if not _is_rational(expr):
        raise InputError(f"{what} must be a rational function with rational coefficients, and is {expr}")
    if (degree := degree_bound(expr)) > 4 * HIGHEST_DEGREE:
        raise InputError(f"{what} has degree up to {degree}, and the limit is {HIGHEST_DEGREE}")
    return sp.cancel(expr)


def masses(values: object, weights: object) -> dict[sp.Rational, sp.Rational]:
    """The mass at each distinct value. Without weights, every entry has the same."""
    points = [rational("each value", value) for value in _listed("the values", values)]
    if weights is None:
        shares = [sp.Rational(1, len(points))] * len(points)
    else:
        shares = [rational("each weight", weight) for weight in _listed("the weights", weights)]
    if len(shares) != len(points):
        raise InputError(f"there are {len(points)} values and {len(shares)} weights")
    if min(shares) < 0:
        raise InputError(f"a weight is negative: {min(shares)}")
    if abs((total := sum(shares)) - 1) > WEIGHT_TOLERANCE:
        raise InputError(f"the weights must sum to 1, and sum to {float(total):.12g}")
    found: dict[sp.Rational, sp.Rational] = {}
    for point, share in zip(points, shares, strict=True):
        found[point] = found.get(point, 0) + share / total
    return {point: mass for point, mass in found.items() if mass}


def intervals(support: object) -> list[tuple[sp.Expr, sp.Expr]]:
    """One pair of ends or several, which must be finite and ascending."""
    pairs = _listed("the support", support)
    pairs = [_listed("an interval", pair) for pair in (pairs if _is_list(pairs[0]) else [pairs])]
    if any(len(pair) != 2 for pair in pairs) or len(pairs) > MOST_INTERVALS:
        raise InputError(f"the support must be a pair (lower, upper), or up to {MOST_INTERVALS} such pairs")
    ends = [number(end) for pair in pairs for end in pair]
    if not all(end.is_number and end.is_real for end in ends):
        raise InputError("the ends of the support must be finite real numbers: a spike needs an edge")
    for index, (low, high) in enumerate(pairwise(ends)):
        if not holds((sp.Le if index % 2 else sp.Lt)(low, high, evaluate=False), {}):
            raise InputError(f"the ends of the support must ascend, and {low} comes before {high}")
    return list(zip(ends[::2], ends[1::2], strict=True))


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | dict | set)


def _listed(what: str, value: Any) -> list[Any]:
    if not _is_list(value) or getattr(value, "ndim", 1) == 0 or not (items := list(value)):
        raise InputError(f"{what} must be a list that is not empty, and not {value!r}")
    return items


def _is_rational(expr: sp.Expr) -> bool:
    return all(
        node.is_Symbol
        or node.is_Rational
        or node.is_Add
        or node.is_Mul
        or (node.is_Pow and node.exp.is_Integer)
        for node in sp.preorder_traversal(expr)
    )
