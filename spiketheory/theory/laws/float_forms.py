"""Float forms that are chosen by hand, for speed alone. The ledger proves each, or its key step.

The Marchenko–Pastur density and distribution function have one for large arrays. Each edge is held as two
floats, so that the distance to it is right to the last digit and needs no error bound. A point that the form
does not vouch for is NaN, and goes to the generated code.
"""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy as np
import sympy as sp

from spiketheory.formulas.evaluate.digits import nearest_float
from spiketheory.formulas.evaluate.floats.evaluator import BLOCK
from spiketheory.formulas.formula import Formula
from spiketheory.formulas.reading.parsing import number
from spiketheory.theory.curve import CROSS_COVARIANCE, MARCHENKO_PASTUR, Curve
from spiketheory.theory.symbols import q_x, q_y, ratio

SERIES_TERMS = 15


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


class _Bulk:
    """The Marchenko–Pastur law at one rational ratio."""

    def __init__(self, value: sp.Rational):
        edges = [edge.xreplace({ratio: value}) for edge in MARCHENKO_PASTUR.edges]
        self.lower, self.upper = (nearest_float(edge, {}).real for edge in edges)
        self.rests = [nearest_float(edge - sp.Rational(nearest_float(edge, {})), {}).real for edge in edges]
        self.ratio, self.less_one, self.atom = float(value), float(value - 1), float(max(1 - 1 / value, 0))

    def distances(self, x: Any, out: Any, inner: bool) -> tuple[Any, Any]:
        """x − lower and upper − x. `inner` points are too far from the edges to feel their rounding."""
        above, below = np.subtract(x, self.lower, out), self.upper - x
        if not inner:
            above -= self.rests[0]
            below += self.rests[1]
        return above, below

    def pdf(self, x: Any, out: Any, inner: bool) -> bool:
        """Writes the density into `out`. Returns whether it may have left NaN at some point."""
        out *= self.distances(x, out, inner)[1]
        np.sqrt(out, out)
        out /= x
        out *= 1 / (2 * np.pi * self.ratio)
        if not inner:
            np.fmax(out, 0, out)
        return False

    def cdf(self, x: Any, out: Any, inner: bool) -> bool:
        """The closed form, which cancels towards the lower edge. There it is a series."""
        above, below = self.distances(x, None, False)
        root = np.sqrt(np.maximum(above * below, 0))
        first, second = np.arctan2(root, 1 + self.ratio - x), np.arctan2(root, x - self.less_one)
        second *= self.less_one / self.ratio
        root /= 2 * self.ratio
        np.divide(first + root + second, np.pi, out)
        if not inner:
            out[below <= 0], out[above <= 0], out[x < 0] = 1, self.atom, 0
        cancels = (above > 0) & (below > 0) & (first + (2 + self.ratio) * root - second > 300 * out)
        if not cancels.any():
            return False
        out[cancels] = self._near_the_edge(above[cancels] / below[cancels])
        return True

    def _near_the_edge(self, square: Any) -> Any:
        """The density is (upper − lower)² τ²/(π ratio (1 + τ²)² (lower + upper τ²)) in τ = √square.

        The series alternates, and its terms fall by more than 16/3 at first and 14 at last.
        """
        k, spread = np.arange(SERIES_TERMS), self.upper / self.lower if self.lower else np.inf
        terms = np.convolve((k + 1) / spread**k, np.ones(SERIES_TERMS))[:SERIES_TERMS] / (2 * k + 3)
        mass = 16 / (np.pi * self.lower) * square**1.5 * np.polyval(terms[::-1], -spread * square)
        return np.where((spread * square < 1 / 16) & (square > 1e-100), self.atom + mass, np.nan)


_bulk = lru_cache(maxsize=64)(_Bulk)
_FORMS = {"marchenko_pastur.pdf": _Bulk.pdf, "marchenko_pastur.cdf": _Bulk.cdf}


class _WithFloatForm(Formula):
    """Takes the float form for a large float64 array of x at one moderate ratio."""

    derived: sp.Expr

    def __call__(self, *positional: Any, **values: Any) -> Any:
        values = self._named(positional, values) if positional else values
        x = values.get("x")
        if type(x) is not np.ndarray or x.size < 256 or x.dtype != float or self._expr is not self.derived:
            return super().__call__(**values)
        value = values.get("ratio", self._fixed.get(ratio))
        exact = number(value) if isinstance(value, float | int | str | sp.Rational) else sp.nan
        if values.keys() != set(self.parameters) or not (exact.is_Rational and 1e-6 < float(exact) < 1e6):
            return super().__call__(**values)
        return self._in_blocks(_FORMS[self.name], _bulk(exact), x.reshape(-1), values).reshape(x.shape)

    def _in_blocks(self, form: Callable[..., bool], bulk: _Bulk, x: Any, values: dict[str, Any]) -> Any:
        result = np.empty(x.size)

        def left_open(part: slice) -> Any:
            block, out, places = x[part], result[part], np.arange(0)
            with np.errstate(all="ignore"):
                least, most = float(block.min()), float(block.max())
                if not most - least < np.inf:
                    places = np.arange(block.size)
                elif least > bulk.upper * 1.01 or most < min(bulk.lower * 0.99, 0 if bulk.atom else np.inf):
                    out[:] = form is _Bulk.cdf and least > bulk.upper
                elif form(bulk, block, out, bulk.lower * 1.01 < least and most < bulk.upper * 0.99):
                    places = np.flatnonzero(np.isnan(out))
            return part.start + places

        if (index := np.concatenate([left_open(slice(k, k + BLOCK)) for k in range(0, x.size, BLOCK)])).size:
            result[index] = super().__call__(**{**values, "x": x[index]})
        return result


def with_float_form(formula: Formula, curve: Curve) -> Formula:
    """The same formula of the law with this curve, with its float form if it has one."""
    if formula.name.endswith(".lower_edge"):
        formula.float_forms = {curve.edges[0]: _lower_edge(curve)}
    if formula.name not in _FORMS:
        return formula
    faster = object.__new__(_WithFloatForm)
    vars(faster).update(vars(formula), derived=formula.unbound[0])
    return faster
