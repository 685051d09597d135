"""The point where a function of one positive variable reaches a level."""

from functools import cache
from typing import Any

import numpy as np
import sympy as sp
from flint import arb, ctx

from spiketheory.errors import SpikeTheoryError
from spiketheory.formulas.formula import Formula
from spiketheory.numerics.functional import Functional, derivatives, parameters_of, x
from spiketheory.numerics.roots import zero_above

FEW_POINTS = 32
"""So few are quicker in ball arithmetic, one by one."""

_REACH = np.array([2.0**-64, 2.0**64]).view(np.int64)


class Crossing(Functional):
    """The x > 0 at which `function` reaches the argument. It must be below before, and above after."""

    is_positive = True
    notation = (
        "root(%(f)s = %(argument)s, x > 0)",
        r"\operatorname*{root}_{x > 0}\left[%(f)s = %(argument)s\right]",
    )

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        """By the implicit function theorem. The first piece of a function is the one that crosses."""
        function = self.function.args[0].expr if self.function.is_Piecewise else self.function
        parameters = parameters_of(self.function)
        pull = 1 if argindex == 1 else -function.diff(parameters[argindex - 2])
        return (pull / function.diff(x)).xreplace(
            dict(zip((x, *parameters), (self, *self.args[1:]), strict=True))
        )

    @classmethod
    def floats(cls, *arguments: Any) -> Any:
        """Bisection down to neighbouring floats. Positive floats are in the order of their bits.

        It asks only on which side of the level a point is, which a formula answers exactly and quickly.
        """
        valid = np.isfinite(sum(arguments))
        roots = np.full(valid.shape, np.nan)
        if valid.sum() < FEW_POINTS or np.result_type(*arguments) != np.float64:
            return roots
        columns = [argument[valid] if np.ndim(argument) else argument for argument in arguments]
        low, width = np.full(valid.sum(), _REACH[0]), _REACH[1] - _REACH[0]
        try:
            while width := width // 2:
                low += width * (_is_below(cls.function)((low + width).view(float), *columns) > 0)
        except SpikeTheoryError:
            return roots
        roots[valid] = np.where((_REACH[0] < low) & (low + 1 < _REACH[1]), low.view(float), np.nan)
        return roots

    @classmethod
    def enclose(cls, *arguments: Any) -> Any:
        (level, *values), (function, slope) = arguments, derivatives(cls.function, 1)

        def excess(point: arb) -> arb:
            return (function(point, *values) - level).real

        return zero_above(
            excess, lambda point: slope(point, *values).real, arb(0), arb(1), arb(2) ** (-8 * ctx.prec)
        )


@cache
def _is_below(function: sp.Expr) -> Formula:
    """1 where the function is below a level, and 0 elsewhere. A formula's comparisons are exact."""
    level = sp.Dummy("level", real=True)
    parameters = {symbol: sp.Dummy(symbol.name, real=True) for symbol in parameters_of(function)}
    pieces = function.args if function.is_Piecewise else [(function, sp.true)]
    steps = [(sp.Piecewise((1, piece < level), (0, True)), where) for piece, where in pieces]
    return Formula(sp.Piecewise(*steps).xreplace(parameters), parameters=[x, level, *parameters.values()])
