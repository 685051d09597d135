"""Long arrays are evaluated in blocks, so that the intermediate arrays stay in cache."""

import os
from collections.abc import Callable
from typing import TypeVar

import numpy as np

Result = TypeVar("Result")

BLOCK = 32768

SHARED_FROM = 500_000
"""From this many points on a second thread takes half, in longer blocks that hand over the GIL less often."""

# Until a large array has been freed, glibc returns each block's memory to the system: that halves the speed.
np.empty(3 * 2**20)


def in_blocks(work: Callable[[slice], Result], size: int, *, shared: bool) -> list[Result]:
    """The result of `work` on each block in turn. If `shared`, it may be called from two threads at once."""

    def between(start: int, stop: int, length: int) -> list[Result]:
        return [work(slice(first, min(first + length, stop))) for first in range(start, stop, length)]

    if not shared or size < SHARED_FROM or os.cpu_count() == 1:
        return between(0, size, BLOCK)
    from concurrent.futures import ThreadPoolExecutor  # slow to import

    with ThreadPoolExecutor(1) as helper:  # no thread outlives the call, so the process may still fork
        later = helper.submit(between, size // 2, size, 4 * BLOCK)
        return between(0, size // 2, 4 * BLOCK) + later.result()
