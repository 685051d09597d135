"""Work under a time limit. Only killing a process stops a hung SymPy or FLINT call."""

import math
import os
import pickle
import select
import signal
import time
import warnings
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

from spiketheory.arithmetic.balls import precision
from spiketheory.errors import SpikeTheoryError

Result = TypeVar("Result")


class TimeLimitError(SpikeTheoryError):
    """The work was stopped before it gave a result."""


def within(seconds: float, work: Callable[..., Result], *arguments: Any) -> Result:
    """``work(*arguments)`` in a fork of this process, which is killed after `seconds`.

    The fork starts in milliseconds with every module and cache, so `work` may be any callable. Its result or
    exception comes back by pickle, and its side effects are lost. Raises `TimeLimitError` if time runs out.

    >>> within(30, pow, 2, 10)
    1024
    """
    reader, writer = os.pipe()
    with precision(53), warnings.catch_warnings():  # no other thread holds FLINT's lock across the fork
        warnings.filterwarnings("ignore", ".*multi-threaded", DeprecationWarning)
        child = os.fork()
    if child == 0:
        _serve(writer, seconds, work, arguments)
    os.close(writer)
    deadline, chunks = time.monotonic() + seconds, []
    try:
        while select.select([reader], [], [], max(deadline - time.monotonic(), 0))[0]:
            chunks.append(os.read(reader, 1 << 20))
            if not chunks[-1] or chunks[-1].endswith(_END):
                break
    finally:
        os.close(reader)
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
    if not (message := b"".join(chunks)).endswith(_END):
        raise TimeLimitError(f"no result within the time limit of {seconds:g} s")
    result: Result
    result, error = pickle.loads(message)
    if error is not None:
        raise error
    return result


_END = b"end of the result"


def _serve(writer: int, seconds: float, work: Callable[..., Any], arguments: tuple[Any, ...]) -> NoReturn:
    try:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(math.ceil(seconds) + 1)  # it ends even if its parent is killed
        try:
            message = pickle.dumps((work(*arguments), None))
        except Exception as error:
            message = pickle.dumps((None, error))
        with open(writer, "wb") as pipe:
            pipe.write(message + _END)
    finally:
        os._exit(0)
