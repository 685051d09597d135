"""Integrals inside integrals, in floats, by two unrelated product rules."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import sympy as sp
from scipy import special

from spiketheory.arithmetic.partial_values import Provided
from spiketheory.errors import PrecisionError
from spiketheory.proof.calculus.operators import OPERATORS, outermost, unpacked
from spiketheory.proof.calculus.smoothness import substituted

NODES = {1: 400, 2: 400, 3: 96}
"""Along each axis, by the number of axes."""

Nodes = tuple[Any, Any, Any]
"""Points of (0, 1), their distances from 1, and their weights."""


def depth(expr: sp.Basic) -> int:
    """How deeply its integrals are nested."""
    inner = (1 + max(map(depth, unpacked(node))) for node in outermost(expr) if isinstance(node, sp.Integral))
    return max(inner, default=0)


def by_two_rules(expr: sp.Expr) -> tuple[complex, float]:
    """The value of an expression in numbers, and how far apart Gauss's rule and the tanh-sinh rule put it."""
    if (axes := depth(expr)) not in NODES or any(
        not isinstance(n, sp.Integral) for n in expr.atoms(*OPERATORS)
    ):
        raise PrecisionError(
            "quadrature takes integrals that are nested at most three deep, with no sum among them"
        )
    with np.errstate(all="ignore"):
        try:
            one, other = (complex(_value(expr, {}, rule(NODES[axes]))) for rule in (_tanh_sinh, _gauss))
        except (NameError, TypeError, NotImplementedError):
            raise PrecisionError("nested quadrature has no rule for one of its functions") from None
    if not np.isfinite(one + other):
        raise PrecisionError("nested quadrature met a value that is not a finite real number")
    return one, abs(one - other)


def _value(expr: sp.Expr, values: Mapping[sp.Symbol, Any], nodes: Nodes) -> Any:
    inner = {node: sp.Dummy() for node in outermost(expr)}
    known = {**values, **{symbol: _integral(node, values, nodes) for node, symbol in inner.items()}}
    plain = substituted(expr, inner).replace(Provided, lambda value, *needs: value)
    function: Callable[..., Any] = sp.lambdify(list(known), plain, ["scipy", "numpy"], dummify=True)
    return function(*known.values())


def _integral(node: sp.Integral, values: Mapping[sp.Symbol, Any], nodes: Nodes) -> Any:
    """Along a new last axis."""
    body, x, *ends = unpacked(node)
    lower, upper = (np.asarray(_value(end, values, nodes), float)[..., None] for end in ends)
    t, rest, weights = nodes
    if ends[0].is_infinite and ends[1].is_infinite:
        points, slope = (
            np.sign(upper) * (t - rest) / (t * rest),
            np.sign(upper) * (t**2 + rest**2) / (t * rest) ** 2,
        )
    elif ends[1].is_infinite:
        points, slope = lower + np.sign(upper) * t / rest, np.sign(upper) / rest**2
    elif ends[0].is_infinite:
        points, slope = upper + np.sign(lower) * t / rest, -np.sign(lower) / rest**2
    else:
        points, slope = lower * rest + upper * t, upper - lower
    terms = (
        _value(body, {**{s: np.asarray(v)[..., None] for s, v in values.items()}, x: points}, nodes)
        * slope
        * weights
    )
    at_an_end = np.minimum(t, rest) < 1e-5  # where rounding may put a node just outside a root's domain
    return np.where(np.isfinite(terms) | ~at_an_end, terms, 0).sum(axis=-1)


def _gauss(count: int) -> Nodes:
    """After t = sin²(θ), which removes square roots at the ends."""
    x, weights = special.roots_legendre(count)
    angle = np.pi * (x + 1) / 4
    return np.sin(angle) ** 2, np.cos(angle) ** 2, weights * np.pi / 4 * np.sin(2 * angle)


def _tanh_sinh(count: int) -> Nodes:
    s, step = np.linspace(-3.1, 3.1, count, retstep=True)
    t, rest = special.expit(np.pi * np.sinh(s)), special.expit(-np.pi * np.sinh(s))
    return t, rest, step * np.pi * np.cosh(s) * t * rest
