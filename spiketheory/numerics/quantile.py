"""Quantiles, by inverting a distribution function."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import sympy as sp
from flint import arb, ctx

from spiketheory.arithmetic import balls
from spiketheory.formulas.exact import exact_value, is_zero
from spiketheory.formulas.formula import Formula
from spiketheory.numerics.object_functions import OwnFunction

TABLE = 256


def quantile_function(
    name: str, cdf: sp.Expr, pdf: sp.Expr, symbols: Sequence[sp.Symbol]
) -> type[OwnFunction]:
    """The function (p, lower, upper, below, through, *parameters) ↦ the x at which `cdf` equals p.

    `symbols` are x and then the parameters. From `lower` to `upper` the distribution function must increase
    from `below` to `through`, and p must lie between those.
    """
    float_cdf, float_pdf = (Formula(expr, parameters=symbols) for expr in (cdf, pdf))

    class Quantile(OwnFunction):
        certified = balls.is_certified(cdf)

        @classmethod
        def eval(cls, *arguments: sp.Expr) -> sp.Expr | None:
            """Zero is the one value that no precision can tell."""
            p, lower, upper, _, _, *parameters = arguments
            point = dict(zip(symbols, (sp.S.Zero, *parameters), strict=True))
            inside = p.is_number and lower.is_number and (lower * upper).is_negative
            return sp.S.Zero if inside and is_zero(exact_value(cdf, point) - p) else None

        @classmethod
        def floats(cls, *arguments: Any) -> Any:
            columns = np.broadcast_arrays(*(np.atleast_1d(np.asarray(a, float)) for a in arguments))
            p, lower, upper, below, through = columns[:5]
            with np.errstate(all="ignore"):
                # Close to a nonzero end of the mass, a float distribution function resolves too little.
                resolved = (p - below > 1e-5 * below) & (through - p > 1e-5 * through)
                valid = resolved & (lower < upper) & np.isfinite(upper - lower)
                angle = np.full(p.shape, np.nan)
                if valid.any():
                    law = [
                        c[valid] if np.ndim(a) else float(a) for c, a in zip(columns, arguments, strict=True)
                    ]
                    angle[valid] = _angles(float_cdf, float_pdf, p[valid], *law[1:])
                x = _between(lower, upper, angle)
                x[abs(x) < -1e-9 * lower] = np.nan  # the change of variable has no digits left here
                return x.reshape(np.broadcast_shapes(*map(np.shape, arguments)))

        @classmethod
        def enclose(cls, *arguments: Any) -> Any:
            p, lower, upper, below, through, *parameters = arguments
            if p <= below or p >= through:
                return arb.nan()
            distribution, density = (balls.program(expr, symbols) for expr in (cdf, pdf))
            return invert(
                lambda x: distribution(x, *parameters).real - p,
                lambda x: density(x, *parameters).real,
                lower.real.lower(),
                upper.real.upper(),
            )

    return type(name, (Quantile,), {})


def _between(lower: Any, upper: Any, angle: Any) -> Any:
    """A change of variable in which a density with square-root edges is smooth."""
    return lower + (upper - lower) * np.sin(angle) ** 2


def _angles(cdf: Formula, pdf: Formula, p: Any, *law: Any) -> Any:
    """Newton's steps inside a bracket, in the angle. For one law, they start from a table."""

    def straightened(mass: Any) -> Any:
        """A mass grows as the cube of the angle from a square-root edge."""
        return np.cbrt(mass - law[2]) - np.cbrt(law[3] - mass)

    angle = np.pi / 4 * (1 + 0.99 * straightened(p) / straightened(law[3])) + 1e-3
    if p.size > TABLE and not any(map(np.ndim, law)):
        nodes = np.linspace(0, np.pi / 2, TABLE)
        masses = np.array([law[2], *cdf(_between(law[0], law[1], nodes[1:-1]), *law[4:]), law[3]])
        angle = np.interp(straightened(p), straightened(masses), nodes)
    result, left = np.full(p.shape, np.nan), np.arange(p.size)
    low, high, before = np.zeros(p.shape), np.full(p.shape, np.pi / 2), np.zeros(p.shape)
    for _ in range(100):
        lower, upper, _, _, *parameters = (column[left] if np.ndim(column) else column for column in law)
        x = _between(lower, upper, angle)
        excess = cdf(x, *parameters) - p[left]
        density = pdf(x, *parameters)
        step = excess / (density * (upper - lower) * np.sin(2 * angle))
        low, high = np.where(excess <= 0, angle, low), np.where(excess >= 0, angle, high)
        newton = (low <= angle - step) & (angle - step <= high)
        angle, step = np.where(newton, angle - step, (low + high) / 2), np.where(newton, abs(step), 0)
        # Each step is about the square of the last, and the next would be below the rounding.
        settled = (
            newton & (step < 1e-8 * angle) & (step**3 <= 1e-17 * angle * before**2 + (1e-16 * angle) ** 3)
        )
        settled |= high - low <= 1e-15 * angle
        flat = p[left] > 200 * density * np.maximum(abs(x), -lower)  # the rounding of the mass would show
        result[left[settled]] = np.where(flat, np.nan, angle)[settled]
        left, angle, low, high, before = (column[~settled] for column in (left, angle, low, high, step))
        if not left.size:
            break
    return result


def invert(excess: Any, slope: Any, low: Any, high: Any) -> Any:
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
