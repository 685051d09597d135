"""Work under a time limit, in a worker process that is kept for the next call.

Only killing a process stops a call into FLINT or GMP, so the outermost limit is kept by killing the worker.
The limits inside it are kept by interrupting the work where it stands, as Ctrl-C would, which costs nothing.

This module imports neither SymPy nor NumPy, so that a command can leave both to the worker.
"""

import _thread
import faulthandler
import gc
import math
import multiprocessing
import os
import pickle
import pkgutil
import queue
import signal
import sys
import threading
import time
import traceback
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from types import FrameType
from typing import Any, TypeVar

import cloudpickle

from spiketheory.errors import InputError, SpikeTheoryError

Result = TypeVar("Result")


class TimeLimitError(SpikeTheoryError):
    """The work gave no result: its time ran out, or its process crashed. The message says which."""


def within(seconds: float, work: Callable[..., Result], *arguments: Any) -> Result:
    """``work(*arguments)``, or `TimeLimitError` after `seconds`.

    The work, which may be a closure, goes to another process by pickle, and so does its result or exception.
    The clock starts once that process has imported what the work refers to. A call from inside such work
    runs in place, and copies nothing.

    >>> within(30, pow, 2, 10)
    1024
    """
    if threading.current_thread() is _serving:
        return _in_place(seconds, work, arguments)
    try:
        request = pickle.dumps((seconds, sys.path, _dumps((work, arguments))))
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(f"the work cannot be sent to the process that limits its time: {error}") from error
    worker = _Worker.idle() or _Worker()
    result: Result
    failure: Exception | None
    result, failure = pickle.loads(worker.reply(request, seconds))
    if failure is not None:
        raise failure
    return result


@dataclass(frozen=True)
class Deferred:
    """The function ``"module:name"``, as work for `within`. Only the worker imports its module.

    >>> within(30, Deferred("math:factorial"), 5)
    120
    """

    name: str

    def __call__(self, *arguments: Any) -> Any:
        return pkgutil.resolve_name(self.name)(*arguments)

    def __reduce__(self) -> Any:
        return pkgutil.resolve_name, (self.name,)


def _out_of_time(seconds: float) -> TimeLimitError:
    return TimeLimitError(f"no result within the time limit of {seconds:g} s")


class _VerbatimPickler(cloudpickle.Pickler):
    """Keeps expressions as they are written. SymPy's own pickles would evaluate ``x/x`` and ``1 < 2``."""

    def reducer_override(self, value: Any) -> Any:
        if (sp := sys.modules.get("sympy")) and isinstance(value, sp.Basic):
            evaluating = (sp.Add, sp.Mul, sp.Pow, sp.Rel, sp.core.function.Application)
            if isinstance(value, evaluating) and type(value).__reduce_ex__ is sp.Basic.__reduce_ex__:
                kind: Any = type(value)
                return partial(kind, evaluate=False), value.args
        return super().reducer_override(value)


def _dumps(value: Any) -> bytes:
    _VerbatimPickler(stream := BytesIO()).dump(value)
    return stream.getvalue()


class _Worker:
    """The caller's handle on a worker process."""

    _idle: dict[int, list["_Worker"]] = defaultdict(list)
    """By the id of the process that started them: a fork of that process must start its own."""

    def __init__(self) -> None:
        from loky.backend import get_context

        context = get_context("loky")  # a new interpreter, which does not run the user's script again
        self._connection, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs,), daemon=True)
        # The workers of Dask and of multiprocessing.Pool are daemons, which may not start processes lest they
        # leave orphans. Ours ends with its parent.
        caller = multiprocessing.current_process()
        was_daemon, caller.daemon = caller.daemon, False
        try:
            self._process.start()
        finally:
            caller.daemon = was_daemon
            theirs.close()

    @classmethod
    def idle(cls) -> "_Worker | None":
        """A worker from an earlier call, if one is free and still alive."""
        with suppress(IndexError):
            while True:
                worker = cls._idle[os.getpid()].pop()
                with suppress(OSError):
                    if not worker._connection.poll():  # an idle worker is silent, so this would be its end
                        return worker
        return None

    def reply(self, request: bytes, seconds: float) -> bytes:
        """The reply to one request. The worker is then idle again, or killed if there was no reply."""
        deadline = math.inf
        try:
            self._connection.send_bytes(request)
            self._connection.recv_bytes()  # it has loaded the work
            deadline = time.monotonic() + seconds
            if not self._connection.poll(seconds):
                raise _out_of_time(seconds)
            reply: bytes = self._connection.recv_bytes()
        except BaseException as error:
            self._process.terminate()
            self._process.join()
            self._connection.close()
            if not isinstance(error, EOFError | OSError):
                raise
            if time.monotonic() > deadline:  # its own watchdog came first
                raise _out_of_time(seconds) from None
            raise TimeLimitError(
                "the calculation crashed its process: a library aborted, or the memory ran out"
            ) from None
        self._idle[os.getpid()].append(self)
        return reply


# The rest runs in the worker.

_TICK = 0.02
"""Seconds between two looks at the deadlines."""

_serving: threading.Thread | None = None
"""The thread that does the work, if this process is a worker."""

_steps: list["_Interruption"] = []
"""One for each call of `within` that is running in place, the outermost first."""


class _Interruption(BaseException):
    """Ends the step with this deadline. It is no `Exception`, so that the work does not catch it."""

    def __init__(self, deadline: float):
        self.deadline = deadline


def _serve(connection: Any) -> None:
    global _serving
    _serving = threading.current_thread()
    signal.signal(signal.SIGINT, _interrupt_if_late)  # a real Ctrl-C is for the caller, which then kills us
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    gc.set_threshold(50_000)  # collecting would take a quarter of the time of importing SymPy
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    busy = threading.Event()
    threading.Thread(target=_listen, args=(connection, requests, busy), daemon=True).start()
    with open(os.devnull, "w") as nowhere, suppress(OSError):
        while True:
            seconds, sys.path[:], job = pickle.loads(requests.get())
            try:
                try:
                    work, arguments = pickle.loads(job)
                finally:
                    connection.send_bytes(b"loaded")
                # This watchdog needs no interpreter lock, so it ends an orphan that is stuck in FLINT.
                faulthandler.dump_traceback_later(seconds + 1, exit=True, file=nowhere)
                reply = _dumps((work(*arguments), None))
            except Exception as error:
                if not isinstance(error, SpikeTheoryError):
                    error.add_note(f"In the worker process:\n{traceback.format_exc()}")
                reply = _dumps((None, error))
            faulthandler.cancel_dump_traceback_later()
            busy.clear()
            connection.send_bytes(reply)


def _listen(connection: Any, requests: "queue.SimpleQueue[bytes]", busy: threading.Event) -> None:
    """Passes requests on, has late steps interrupted, and ends the process once the caller is gone."""
    with suppress(EOFError, OSError):
        while True:
            if connection.poll(_TICK if busy.is_set() else None):
                busy.set()
                requests.put(connection.recv_bytes())
            elif _late_step():
                _thread.interrupt_main()
    os._exit(0)


def _late_step() -> _Interruption | None:
    return next((step for step in tuple(_steps) if step.deadline <= time.monotonic()), None)


def _interrupt_if_late(_signal: int, frame: FrameType | None) -> None:
    """Waits for the next tick if the step is importing, since half a module cannot be imported again."""
    late = _late_step()
    if late is None or frame is None or frame.f_code is _in_place.__code__:
        return
    for caller, _ in traceback.walk_stack(frame):
        if caller.f_globals.get("__name__") == "importlib._bootstrap":
            return
        is_its_step = caller.f_code is _in_place.__code__ and caller.f_locals.get("step") is late
        if is_its_step:
            raise late


def _in_place(seconds: float, work: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
    settings = [(owner, name, getattr(owner, name)) for owner, name in _global_settings()]
    step, depth = _Interruption(time.monotonic() + seconds), len(_steps)
    try:
        _steps.append(step)
        return work(*arguments)
    except _Interruption as interruption:
        if interruption is not step:
            raise
    finally:
        del _steps[depth:]
    step.__traceback__ = None  # the work's unfinished context managers close now, and not at some later time
    for owner, name, value in settings:
        setattr(owner, name, value)
    raise _out_of_time(seconds)


def _global_settings() -> list[tuple[Any, str]]:
    """What libraries change for a while. An interruption can fall just before they would change it back."""
    import flint
    import mpmath
    from sympy.core.parameters import global_parameters

    return [
        (flint.ctx, "prec"),
        (flint.ctx, "cap"),
        (mpmath.mp, "prec"),
        (global_parameters, "evaluate"),
        (global_parameters, "distribute"),
    ]
