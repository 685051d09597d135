"""SymPy functions for quantities that belong to one object, such as a user's law."""

from collections.abc import Callable
from typing import Any

import numpy as np
import sympy as sp

from spiketheory.arithmetic.special_function import Special


def special(
    name: str,
    enclose: Callable[..., Any],
    floats: Callable[[Any], Any] | None = None,
    exactly: Callable[..., sp.Expr | None] | None = None,
    *,
    slope: type[Special] | None = None,
    certified: bool = True,
) -> type[Special]:
    """A `Special` with these back ends. `floats` takes a flat array of the first argument, in float64."""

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
        members["fdiff"] = lambda self, argindex=1: slope(*self.args)
    return type(name, (Special,), members)
