"""Quantiles, by inverting a distribution function."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import sympy as sp
from flint import arb

from spiketheory.arithmetic import balls
from spiketheory.formulas.exact import exact_value, is_zero
from spiketheory.formulas.formula import Formula
from spiketheory.numerics.object_functions import OwnFunction
from spiketheory.numerics.roots import zero_between

TABLE = 256
"""For more probabilities than this in one law, a table of so many masses gives the brackets."""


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
            """A quantile of exactly 0 is found by algebra, since no ball around 0 has a right digit."""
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
                x = np.full(p.shape, np.nan)
                if valid.any():
                    law = [
                        c[valid] if np.ndim(a) else float(a) for c, a in zip(columns, arguments, strict=True)
                    ]
                    x[valid] = _in_floats(float_cdf, float_pdf, p[valid], law[1:])
                return x.reshape(np.broadcast_shapes(*map(np.shape, arguments)))

        @classmethod
        def enclose(cls, *arguments: Any) -> Any:
            p, lower, upper, below, through, *parameters = arguments
            if p <= below or p >= through:
                return arb.nan()
            distribution, density = (balls.program(expr, symbols) for expr in (cdf, pdf))
            return zero_between(
                lambda x: distribution(x, *parameters).real - p,
                lambda x: density(x, *parameters).real,
                lower.real.lower(),
                upper.real.upper(),
            )

    return type(name, (Quantile,), {})


def _in_floats(cdf: Formula, pdf: Formula, p: Any, law: list[Any]) -> Any:
    """The quantiles, with NaN where floats cannot give them. Each of `law` is a number, or one for each p."""
    from scipy.optimize.elementwise import find_root  # slow to import

    def at(places: Any, columns: list[Any]) -> list[Any]:
        return [column[places] if np.ndim(column) else column for column in columns]

    def mass(x: Any, places: Any) -> Any:
        """At the ends it is known, and the formula would need ball arithmetic."""
        lower, upper, below, through, *parameters = at(places, law)
        masses, inside = np.where(x <= lower, below, through), (lower < x) & (x < upper)
        if inside.any():
            masses[inside] = cdf(x[inside], *at(inside, parameters))
        return masses

    low, high = lower, upper = law[:2]
    if p.size > TABLE and not any(map(np.ndim, law)):
        nodes = lower + (upper - lower) * np.sin(np.linspace(0, np.pi / 2, TABLE)) ** 2  # dense at the edges
        nodes[-1] = upper
        cells = np.searchsorted(mass(nodes, None), p)
        low, high = nodes[cells - 1], nodes[cells]
    found = find_root(
        lambda x, places: mass(x, places) - p[places],
        (low, high),
        args=(np.arange(p.size),),
        tolerances={"xrtol": 1e-14},
        maxiter=200,
    )
    x = np.where(found.success, found.x, (lower + upper) / 2)
    flat = p > 200 * pdf(x, *law[4:]) * abs(x)  # the rounding of the mass would show in x
    return np.where(found.success & ~flat, x, np.nan)
