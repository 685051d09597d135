"""SymPy functions that belong to one object, such as the Cauchy transform of a user's law.

Each is a class that is made at run time, so pickle cannot find it by name. A pickle holds the owner and the
method that made the class instead.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, ClassVar

import numpy as np
import sympy as sp

from spiketheory.arithmetic.special_function import Special

Origin = tuple[Any, ...]
"""A function, and after it the arguments for which it returns the class."""


class OwnFunction(Special):
    """A function that was made by a method marked with `own_function`."""

    origin: ClassVar[Origin]
    slope: ClassVar["type[OwnFunction] | None"] = None

    def __reduce_ex__(self, protocol: Any) -> Any:
        return _applied, (self.origin, self.args)


def own_function(method: Callable[..., type[OwnFunction]]) -> Callable[..., type[OwnFunction]]:
    """Marks a method that makes a function. It then makes each only once, and its values can be pickled."""

    @wraps(method)
    def once(owner: object, *arguments: Any) -> type[OwnFunction]:
        made: dict[Any, type[OwnFunction]] = vars(owner).setdefault("_own_functions", {})
        if (key := (method, arguments)) not in made:
            function = made[key] = method(owner, *arguments)
            function.origin = (once, owner, *arguments)
            if function.slope:
                function.slope.origin = (_slope_of, *function.origin)
        return made[key]

    return once


def special(
    name: str,
    enclose: Callable[..., Any],
    floats: Callable[[Any], Any] | None = None,
    exactly: Callable[..., sp.Expr | None] | None = None,
    *,
    slope: type[OwnFunction] | None = None,
    certified: bool = True,
) -> type[OwnFunction]:
    """A function with these back ends. `floats` takes a flat array of the first argument, in float64."""

    def in_floats(first: Any, *_: Any) -> Any:
        points = np.asarray(first)
        if floats is None or points.dtype not in (float, complex):
            return np.full(points.shape, np.nan)
        return floats(points.reshape(-1)).reshape(points.shape)

    members: dict[str, Any] = {
        "certified": certified,
        "enclose": staticmethod(enclose),
        "floats": staticmethod(in_floats),
        "eval": classmethod(lambda _, *arguments: exactly(*arguments) if exactly else None),
    }
    if slope:
        members |= {"slope": slope, "fdiff": lambda self, argindex=1: slope(*self.args)}
    return type(name, (OwnFunction,), members)


def _applied(origin: Origin, arguments: tuple[sp.Expr, ...]) -> sp.Expr:
    return origin[0](*origin[1:])(*arguments)


def _slope_of(make: Callable[..., type[OwnFunction]], *arguments: Any) -> type[OwnFunction] | None:
    return make(*arguments).slope
