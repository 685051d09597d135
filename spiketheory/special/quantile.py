"""Quantiles, by inverting a distribution function."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import sympy as sp
from flint import arb, ctx

from spiketheory.symbolic import balls
from spiketheory.symbolic.exact import exact_value, is_zero
from spiketheory.symbolic.formula import Formula
from spiketheory.symbolic.special import Special


def quantile_function(name: str, cdf: sp.Expr, pdf: sp.Expr, symbols: Sequence[sp.Symbol]) -> type[Special]:
    """The function (p, atom, lower, upper, *parameters) ↦ the x at which `cdf` equals p, for atom < p < 1.

    `symbols` are x and then the parameters. The distribution function must increase between the edges.
    """
    float_cdf = Formula(cdf, parameters=symbols)

    class Quantile(Special):
        @classmethod
        def eval(
            cls, p: sp.Expr, atom: sp.Expr, lower: sp.Expr, upper: sp.Expr, *parameters: sp.Expr
        ) -> sp.Expr | None:
            """Zero is the one value that no precision can tell."""
            point = dict(zip(symbols, (sp.S.Zero, *parameters), strict=True))
            inside = p.is_number and lower.is_number and (lower * upper).is_negative
            return sp.S.Zero if inside and is_zero(exact_value(cdf, point) - p) else None

        @classmethod
        def floats(cls, *arguments: Any) -> Any:
            from scipy.optimize.elementwise import find_root  # slow to import

            def excess(angle: Any, p: Any, lower: Any, upper: Any, *parameters: Any) -> Any:
                inside = (angle > 0) & (angle < np.pi / 2)
                values = np.where(angle > 0, 1.0, -1.0)
                x = _between(lower, upper, angle)
                values[inside] = float_cdf(*(column[inside] for column in (x, *parameters))) - p[inside]
                return values

            columns = np.broadcast_arrays(*(np.atleast_1d(np.asarray(a, float)) for a in arguments))
            p, atom, lower, upper, *parameters = columns
            with np.errstate(all="ignore"):
                valid = (atom < p) & (p < 1) & (lower < upper) & np.isfinite(upper - lower)
                angle = np.full(p.shape, np.nan)
                found = find_root(
                    excess, (0.0, np.pi / 2), args=[c[valid] for c in (p, lower, upper, *parameters)]
                )
                angle[valid] = np.where(found.success, found.x, np.nan)
                x = _between(lower, upper, angle)
                x[abs(x) < -1e-9 * lower] = np.nan  # the change of variable has no digits left here
                return x.reshape(np.broadcast_shapes(*map(np.shape, arguments)))

        @classmethod
        def enclose(cls, *arguments: Any) -> Any:
            p, atom, lower, upper, *parameters = arguments
            if p <= atom or p >= 1:
                return arb.nan()
            distribution, density = (balls.program(expr, symbols) for expr in (cdf, pdf))
            return _invert(
                lambda x: distribution(x, *parameters).real - p,
                lambda x: density(x, *parameters).real,
                lower.real.lower(),
                upper.real.upper(),
            )

    return type(name, (Quantile,), {})


def _between(lower: Any, upper: Any, angle: Any) -> Any:
    """A change of variable in which a density with square-root edges is smooth."""
    return lower + (upper - lower) * np.sin(angle) ** 2


def _invert(excess: Any, slope: Any, low: Any, high: Any) -> Any:
    """A ball around the zero of an increasing function: Newton's steps, inside a bracket that is proved."""
    x = ((low + high) / 2).mid()
    for _ in range(ctx.prec):
        value, rate, grain = excess(x), slope(x), abs(x) * arb(2) ** (4 - ctx.prec)
        if value.contains(0) or abs(value / rate) < grain:
            reach = (4 * value.abs_upper() / rate + grain).abs_upper()
            if excess((x - reach).lower()) < 0 < excess((x + reach).upper()):
                return (x - reach).lower().union((x + reach).upper())
            break
        low, high = (low, x) if value > 0 else (x, high)
        step = (x - value / rate).mid()
        x = step if low < step < high else ((low + high) / 2).mid()
    return low.union(high)
