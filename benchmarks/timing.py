"""What the benchmarks share. A module's ``comparisons()`` yields `Comparison` objects."""

import os
import subprocess
import sys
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


def new_process(*arguments: str, repeats: int = 5) -> tuple[float, str]:
    """The shortest wall time of Python with these arguments, and what it prints.

    Bytecode is cached, as it is for an installed package, whatever the environment says.
    """
    command, env = [sys.executable, *arguments], os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    return best_of(
        lambda: subprocess.check_output(command, env=env, text=True, stderr=subprocess.DEVNULL), repeats
    )


def scikit_rmt(module: str) -> Any:
    """A module of scikit-rmt, which imports a function that SciPy no longer has."""
    with patch("scipy.misc.derivative", None, create=True):
        return import_module(f"skrmt.{module}")
