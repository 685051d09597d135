"""The point where a function of one positive variable reaches a level."""

from typing import Any

from flint import arb, ctx

from spiketheory.special.functional import Functional, derivatives
from spiketheory.special.quantile import invert


class Crossing(Functional):
    """The x > 0 at which `function` reaches the argument. It must be below before, and above after."""

    is_positive = True
    notation = (
        "root(%(f)s = %(argument)s, x > 0)",
        r"\operatorname*{root}_{x > 0}\left[%(f)s = %(argument)s\right]",
    )

    @classmethod
    def enclose(cls, *arguments: Any) -> Any:
        (level, *values), (function, slope) = arguments, derivatives(cls.function, 1)

        def excess(point: arb) -> arb:
            return (function(point, *values) - level).real

        # A bracket of the root's own size, however large or small that is.
        high, tries = arb(1), 8 * ctx.prec
        while not excess(high) > 0:
            high, tries = 2 * high, tries - 1
            if not tries:
                return arb.nan()
        while tries and excess(high / 2) > 0:
            high, tries = high / 2, tries - 1
        return invert(excess, lambda point: slope(point, *values).real, arb(0), high)
