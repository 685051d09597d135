"""What the benchmarks share. A module's ``comparisons()`` yields `Comparison` objects."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any
from unittest.mock import patch


@dataclass(frozen=True)
class Comparison:
    """Seconds for the same work, done by us and by a baseline, after checking that the results agree."""

    work: str
    baseline: str
    ours: float
    theirs: float
    target: float | None = None


def best_of(run: Callable[[], Any], repeats: int = 3) -> tuple[float, Any]:
    """The shortest wall time of some runs, and the result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = run()
        times.append(time.perf_counter() - start)
    return min(times), result


def scikit_rmt(module: str) -> Any:
    """A module of scikit-rmt, which imports a function that SciPy no longer has."""
    with patch("scipy.misc.derivative", None, create=True):
        return import_module(f"skrmt.{module}")
