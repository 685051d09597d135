"""Tasks side by side on joblib's workers, and the memory that they share."""

import ctypes
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, TypeVar

from spiketheory.errors import SpikeTheoryError

Result = TypeVar("Result")


def in_parallel(
    work: Callable[..., Result], tasks: Iterable[tuple[Any, ...]], workers: int, *, ordered: bool = True
) -> Iterator[Result]:
    """``work(*task)`` for each task, on joblib's configured back end, which may be Dask.

    By default the workers are new processes. They leave Ctrl-C to this one, and end when it does.

    >>> list(in_parallel(pow, [(2, 3), (3, 2)], workers=1))
    [8, 9]
    """
    import joblib

    backend = joblib.parallel.get_active_backend()[0]
    options: dict[str, Any] = {"batch_size": 1}
    if backend.supports_return_generator:
        options["return_as"] = "generator" if ordered else "generator_unordered"
    if starts_processes := isinstance(backend, joblib.parallel.LokyBackend) and workers != 1:
        options |= {"initializer": _follow, "initargs": (os.getpid(),)}
    with joblib.Parallel(workers, **options) as parallel:
        with ExitStack() as starting:
            if starts_processes and hasattr(signal, "pthread_sigmask"):
                _hold_back_ctrl_c(starting)
            results = parallel(joblib.delayed(work)(*task) for task in tasks)
        try:
            yield from results
        except BrokenExecutor as error:
            raise SpikeTheoryError("a worker crashed: a library aborted, or the memory ran out") from error


def _hold_back_ctrl_c(starting: ExitStack) -> None:
    """New processes inherit this, and so print no traceback if Ctrl-C comes while they are importing."""
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # starting it later would lift the mask
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    starting.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)


def _follow(parent: int) -> None:
    """Runs first in each worker: it ends the worker once its parent has gone, even by being killed."""

    def watch() -> None:
        if sys.platform == "win32":
            multiprocessing.parent_process().join()
        else:
            while os.getppid() == parent:  # an orphan gets a new parent
                time.sleep(0.5)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def memory_limit() -> int:
    """The bytes that this process may use: the least that the machine, the shell and a container allow."""
    limits = [sys.maxsize]
    if sys.platform == "win32":
        kilobytes = ctypes.c_ulonglong()
        ctypes.windll.kernel32.GetPhysicallyInstalledSystemMemory(ctypes.byref(kilobytes))
        limits.append(1024 * kilobytes.value)
    with suppress(AttributeError, ImportError):  # Windows has neither
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
        import resource

        limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
    for path in ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limit for limit in limits if limit > 0)
