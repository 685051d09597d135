"""The zero of an increasing function, in ball arithmetic."""

from collections.abc import Callable

from flint import arb, ctx

from spiketheory.arithmetic.balls import Ball

Function = Callable[[Ball], Ball]


def zero_between(function: Function, slope: Function, low: Ball, high: Ball) -> Ball:
    """A ball around the zero, which must lie between `low` and `high`.

    Newton's steps start in the middle, and one that would leave the bracket is replaced by halving it. The
    result is proved by the function's signs at its two ends.
    """
    x = ((low + high) / 2).mid()
    for _ in range(ctx.prec):
        value, rate, grain = function(x), slope(x), abs(x) * arb(2) ** (4 - ctx.prec)
        if value.contains(0) or abs(value / rate) < grain:
            reach = (4 * value.abs_upper() / rate + grain).abs_upper()
            if function((x - reach).lower()) < 0 < function((x + reach).upper()):
                return (x - reach).lower().union((x + reach).upper())
            break
        low, high = (low, x) if value > 0 else (x, high)
        step = (x - value / rate).mid()
        x = step if low < step < high else ((low + high) / 2).mid()
    return low.union(high)


def zero_above(function: Function, slope: Function, start: Ball, guess: Ball, closest: Ball) -> Ball:
    """The same for a zero above `start`, or NaN if none is found.

    Its distance from `start` may be of any size, so that is bracketed first, beginning with `guess`. Below
    the distance `closest`, the bracket itself is the result.
    """
    distances = (guess * 16**power for power in range(2 * ctx.prec))
    if (reach := next((reach for reach in distances if function(start + reach) > 0), None)) is None:
        return arb.nan()
    while function(start + reach / 16) > 0:
        if (reach := reach / 16) < closest:
            return start.union(start + reach)
    return zero_between(function, slope, start.lower(), (start + reach).upper())
