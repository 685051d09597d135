"""Float quadrature of a density that is known only by its logarithm's values.

The logarithm is fitted by polynomials on panels, which gives the score too. Towards a rough spot or an end
the panels shrink or grow geometrically, and the ratio of their integrals tells whether the sum converges.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from spiketheory.noise.certified.budget import refusal
from spiketheory.noise.sampler import Floats

MOST_PANELS = 20_000
_EPSILON = 2.0**-52
_UNDERFLOW = -650.0


class Fit(NamedTuple):
    """Panels, one a row: their nodes, the masses and scores there, and the interval that each came from."""

    nodes: Floats
    masses: Floats
    scores: Floats
    owners: Any

    @property
    def widths(self) -> Floats:
        return self.nodes[:, -1] - self.nodes[:, 0]


@lru_cache(maxsize=4)
def _rule(count: int) -> tuple[Any, ...]:
    """Chebyshev's nodes with the ends, and the maps from values to coefficients, slopes and the integral."""
    nodes = chebyshev.chebpts2(count)
    analysis = np.linalg.inv(chebyshev.chebvander(nodes, count - 1))
    slopes = chebyshev.chebval(nodes, chebyshev.chebder(analysis))
    return nodes, analysis.T, slopes, chebyshev.chebval(1.0, chebyshev.chebint(analysis, lbnd=-1))


def fit(logpdf: Callable[[Floats], Floats], edges: Floats, count: int, scale: float, halvings: int) -> Fit:
    """The intervals between rising edges, each halved until it is resolved, or `scale` is halved so often."""
    finest = scale * 2.0**-halvings
    unit, analysis, slopes, weights = _rule(count)
    low, high, owners = edges[:-1], edges[1:], np.arange(len(edges) - 1)
    done: list[list[Any]] = []
    while len(low):
        if len(low) > MOST_PANELS or len(done) > 200:
            raise refusal("the distribution's logpdf is too rough or too noisy")
        half = (high - low)[:, None] / 2
        nodes = low[:, None] + half * (1 + unit)
        values = logpdf(nodes)
        top, spread = values.max(axis=1), np.ptp(values, axis=1)
        centred = values - top[:, None]
        noise = 16 * _EPSILON * (1 + abs(top) + spread * (1 + abs(nodes).max(axis=1) / half[:, 0]))
        error = abs(centred @ analysis)[:, -3:].max(axis=1)
        is_last = (half[:, 0] < np.maximum(finest, 64 * _EPSILON * abs(low))) | (top < _UNDERFLOW)
        is_faint = (error < 1e-3) & (
            error * np.exp(top) * scale < 1e-16
        )  # SciPy's pdf may cancel near a zero
        is_done = ((error < noise) | is_faint) & (spread < 8) | is_last
        scores = np.where(top[:, None] < _UNDERFLOW, 0, -centred @ slopes / half)
        kept = is_done & np.isfinite(spread)
        done.append([part[kept] for part in (nodes, np.exp(values) * weights * half, scores, owners)])
        is_open = ~is_done & ~np.isnan(values).all(axis=1)
        low, high, owners = low[is_open], high[is_open], np.tile(owners[is_open], 2)
        middle = low + 0.4921 * (high - low)
        low, high = np.concatenate([low, middle]), np.concatenate([middle, high])
    found = Fit(*map(np.concatenate, zip(*done, strict=True)))
    return Fit(*(part[np.argsort(found.nodes[:, 0])] for part in found))


def differentiated(scores: Floats, nodes: Floats, scale: float) -> Floats:
    """The score's derivative at the nodes. It is 0 on a sliver of a panel, which shows only rounding."""
    widths = nodes[:, -1:] - nodes[:, :1]
    slopes = (scores - scores[:, :1]) @ _rule(nodes.shape[1])[2] * 2 / widths
    return np.where((widths < 1e-8 * scale) & (widths * abs(scores).max(1, keepdims=True) < 1e-6), 0, slopes)


def rough_spots(found: Fit, edges: Floats, scale: float) -> list[float]:
    """The places where halving went on for long, each rounded to a short number if one is close."""
    deep = np.flatnonzero(
        (found.widths < 2.0**-22 * np.diff(edges)[found.owners]) & (found.nodes[:, 0] > edges[0])
    )
    places = found.nodes[deep].mean(axis=1)
    groups = np.split(deep, np.flatnonzero(np.diff(places) > 1e-5 * scale) + 1) if len(deep) else []
    spots = []
    for group in groups:
        finest = group[found.widths[group].argmin()]
        place, reach = float(found.nodes[finest].mean()), 8 * found.widths[finest]
        spots.append(
            next((short for d in range(13) if abs((short := round(place, d)) - place) <= reach), place)
        )
    return spots


class Stretch:
    """The part of the line between two rough spots or ends, with `depth` halvings towards each finite one."""

    def __init__(
        self, logpdf: Any, low: float, high: float, knots: Floats, scale: float, count: int, depth: int
    ):
        inner = knots[(low < knots) & (knots < high)]
        middle = (
            (low + high) / 2
            if np.isfinite(high - low)
            else np.clip(np.median(knots), low + scale / 4, high - scale / 4)
        )
        shells = [
            end + (middle - end) * 2.0 ** -np.arange(depth * (1 if end else 2))
            if np.isfinite(end)
            else middle + np.sign(end) * scale * 2.0 ** np.arange(4 * depth)
            for end in (low, high)
        ]
        self.ends, self._shells = (low, high), shells
        edges = np.unique(np.concatenate([*shells, inner]).clip(shells[0][-1], shells[1][-1]))
        self.fit = fit(logpdf, edges, count, scale, 200)

    def outermost(self, values: Any, side: int) -> Floats:
        """The integrals of values at the nodes over the last three shells towards one end, 0 or 1."""
        centres, totals = self.fit.nodes.mean(axis=1), (values * self.fit.masses).sum(axis=1)
        shells = pairwise(self._shells[side][-4:])
        return np.array([totals[(min(pair) < centres) & (centres < max(pair))].sum() for pair in shells])

    def integral(self, values: Floats) -> float:
        """Of values at the nodes, with the geometric remainder at each end, which may be infinite."""
        total = float((values * self.fit.masses).sum())
        size = float((abs(values) * self.fit.masses).sum())
        if np.isnan(total):
            raise refusal("an integrand overflows")
        for side in (0, 1):
            first, second, last = self.outermost(values, side)
            if abs(last) <= 1e-17 * size and abs(last) <= abs(second):
                continue
            ratio = last / second
            if abs(last) > 1e-11 * size and not abs(ratio * first / second - 1) < 1e-3:
                raise refusal(f"the distribution does not settle towards {self.ends[side]:.6g}")
            if ratio > 1 - 1e-5 and abs(last) > 1e-11 * size:
                return np.inf
            total += last * ratio / (1 - ratio) if abs(ratio) < 1 else 0.0
        return total
