"""Float forms that are chosen by hand, for speed alone: lower edges, and Marchenko–Pastur's pdf and cdf."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy as np
import sympy as sp

from spiketheory.formulas.evaluate.digits import nearest_float
from spiketheory.formulas.evaluate.floats.evaluator import BLOCK
from spiketheory.formulas.evaluate.floats.kernel import FUNCTION_ROUNDINGS
from spiketheory.formulas.evaluate.floats.rounded import TOLERANCE
from spiketheory.formulas.formula import Formula
from spiketheory.formulas.reading.parsing import number
from spiketheory.theory import symbols
from spiketheory.theory.curve import CROSS_COVARIANCE, MARCHENKO_PASTUR, Curve
from spiketheory.theory.symbols import q_x, q_y, ratio

_TERM_ERROR = (FUNCTION_ROUNDINGS + 15) * 2.0**-53
"""The roundings of one arctangent, of its argument, and of the products and sums after it."""


@cache
def _lower_edge(curve: Curve) -> sp.Expr:
    """The lower edge with no cancellation: the product of both edges, which is rational, over the upper."""
    lower, upper = curve.edges
    return _cubic_lower_edge() if curve == CROSS_COVARIANCE else sp.factor(sp.expand(lower * upper)) / upper


def _cubic_lower_edge() -> sp.Expr:
    """The edge with its double zero in plain sight: it vanishes when the two least of 1, q_x, q_y meet.

    It is z(−w) = (w − least)(middle − w)(most − w)/w at the critical point w between those two. There
    1/(w − least) − 1/(middle − w) = 1/r with r = w (most − w)/most, which gives the first two factors.
    """
    w = -1 / CROSS_COVARIANCE.critical_points[0]
    pair = sp.Min(q_x, q_y), sp.Max(q_x, q_y)
    least, most = sp.Min(1, pair[0]), sp.Max(1, pair[1])
    middle = sp.Max(pair[0], sp.Min(1, pair[1]), evaluate=False)
    gap, r = middle - least, w * (most - w) / most
    edge = gap**2 * (most - w) ** 2 / (most * (2 * r + sp.sqrt(4 * r**2 + gap**2)))
    return sp.Piecewise((edge, sp.Gt(middle, least, evaluate=False)), (0, True), evaluate=False)


@lru_cache(maxsize=64)
def _edges_in_two_floats(value: sp.Rational) -> list[tuple[float, float]]:
    """Each edge of the Marchenko–Pastur law at this ratio, as its nearest float and the remainder."""
    edges = [edge.xreplace({ratio: value}) for edge in MARCHENKO_PASTUR.edges]
    heads = [nearest_float(edge, {}).real for edge in edges]
    rests = [
        nearest_float(edge - sp.Rational(head), {}).real for edge, head in zip(edges, heads, strict=True)
    ]
    return list(zip(heads, rests, strict=True))


def _density(x: Any, value: sp.Rational) -> Any:
    """The distances to the edges are right to the last digit, so nothing here needs an error bound."""
    (lower, lower_rest), (upper, upper_rest) = _edges_in_two_floats(value)
    result, scale = np.empty(x.size), 1 / (2 * np.pi * float(value))
    with np.errstate(all="ignore"):
        for start in range(0, x.size, BLOCK):
            block, out = x[start : start + BLOCK], result[start : start + BLOCK]
            np.subtract(block, lower, out)
            out -= lower_rest
            out *= upper - block + upper_rest
            np.sqrt(out, out)
            out /= block
            out *= scale
            np.fmax(out, 0, out)  # outside the support the root is NaN
    return result


def _distribution(x: Any, value: sp.Rational) -> Any:
    """With t² = (x − lower)/(upper − x), the mass is the atom plus 1/(π ratio) times

        t (upper − x)/2 + (1 + ratio) atan(t) − |1 − ratio| atan(t √(upper/lower)).

    Each term errs by at most `_TERM_ERROR` of itself. Where they cancel too far for that, the result is NaN.
    """
    (lower, lower_rest), (upper, upper_rest) = _edges_in_two_floats(value)
    result, atom, scale = np.empty(x.size), float(max(0, 1 - 1 / value)), 1 / (np.pi * float(value))
    plus, minus, stretch = float(1 + value), float(abs(1 - value)), np.sqrt(upper / (lower or 1))
    with np.errstate(all="ignore"):
        for start in range(0, x.size, BLOCK):
            block, out = x[start : start + BLOCK], result[start : start + BLOCK]
            above, below = block - lower - lower_rest, upper - block + upper_rest
            t = np.sqrt(above / below)
            gain = t * below / 2 + plus * np.arctan(t)
            out[:] = (gain - minus * np.arctan(stretch * t)) * scale + atom
            out[(gain * (2 * scale * _TERM_ERROR / TOLERANCE) > out) | (block < 1e-290)] = np.nan
            out[above <= 0], out[block < 0], out[below <= 0] = atom, 0, 1
    return result


class _MarchenkoPasturFormula(Formula):
    """Takes a `quick` form for a long float64 array of x at one moderate ratio, where it gives no NaN."""

    derived: sp.Expr
    quick: Callable[[Any, sp.Rational], Any]

    def __call__(self, *positional: Any, **values: Any) -> Any:
        values = self._named(positional, values) if positional else values
        x, value = values.get("x"), values.get("ratio", self._fixed.get(ratio))
        is_long = type(x) is np.ndarray and x.size >= 256 and x.dtype == float and np.isfinite(x).all()
        if is_long and self._expr is self.derived and values.keys() == set(self.parameters):
            exact = number(value) if isinstance(value, float | int | str | sp.Rational) else sp.nan
            if exact.is_Rational and 1e-6 < float(exact) < 1e6:
                result = self.quick(values["x"].ravel(), exact).reshape(values["x"].shape)
                if (doubtful := np.isnan(result)).any():
                    result[doubtful] = super().__call__(**values | {"x": values["x"][doubtful]})
                return result
        return super().__call__(**values)


def with_float_form(formula: Formula, curve: Curve) -> Formula:
    """The same formula of the law with this curve, with its float form if it has one."""
    expr = formula.unbound[0]
    if expr == curve.edges[0]:
        formula.float_forms = {expr: _lower_edge(curve)}
    if curve != MARCHENKO_PASTUR or not expr.has(symbols.x):
        return formula
    faster = object.__new__(_MarchenkoPasturFormula)
    vars(faster).update(vars(formula), derived=expr, quick=_density if expr == curve.pdf else _distribution)
    return faster if expr == curve.pdf or expr == curve.cdf else formula
