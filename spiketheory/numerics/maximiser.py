"""The point where a smooth function of one variable is largest."""

from typing import Any

from flint import arb

from spiketheory.numerics.functional import Functional, derivatives
from spiketheory.numerics.roots import zero_between

GRID = 400


class Maximiser(Functional):
    """The x above the argument at which `function` is largest, and ∞ if it keeps rising.

    Its digits are proved, but that no higher peak hides between the points of a grid is not.
    """

    certified = False
    notation = (
        "argmax(%(f)s, x > %(argument)s)",
        r"\operatorname*{argmax}_{x > %(argument)s}\left[%(f)s\right]",
    )

    @classmethod
    def enclose(cls, *arguments: Any) -> Any:
        (start, *values), (function, slope, curvature) = arguments, derivatives(cls.function, 2)
        grid = [(start + arb(2) ** (arb(step - GRID // 2) / 8)).mid() for step in range(GRID + 1)]
        heights = [function(point, *values).real for point in grid]
        best = max(range(GRID + 1), key=lambda step: heights[step].mid())
        if best == GRID and heights[-1] > heights[-2]:
            return arb.pos_inf()
        if best in (0, GRID) or not slope(grid[best - 1], *values) > 0 > slope(grid[best + 1], *values):
            return arb.nan()
        return zero_between(
            lambda p: -slope(p, *values).real,
            lambda p: -curvature(p, *values).real,
            grid[best - 1],
            grid[best + 1],
        )
