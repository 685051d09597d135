import os
import time

import flint
import mpmath
import psutil
import pytest
import sympy as sp

import spiketheory as st
from spiketheory.arithmetic.balls import precision
from spiketheory.arithmetic.time_limit import TimeLimitError, within


def test_the_worker_is_kept_and_survives_an_exception():
    worker = within(30, os.getpid)
    with pytest.raises(ZeroDivisionError):
        within(30, divmod, 1, 0)
    assert within(30, lambda: within(30, os.getpid)) == worker != os.getpid()


def test_a_call_into_flint_is_killed():
    worker = within(30, os.getpid)
    with pytest.raises(TimeLimitError, match=r"time limit of 0\.1 s"):
        within(0.1, lambda: flint.fmpz.fac_ui(10**8))
    assert not psutil.pid_exists(worker)


def test_a_crash_is_an_error_and_the_next_call_works():
    with pytest.raises(TimeLimitError, match="crashed"):
        within(30, os._exit, 134)
    assert within(30, pow, 2, 3) == 8


def test_nested_limits_stop_the_right_step_and_restore_the_precision():
    def endless():
        with precision(999):
            mpmath.mp.prec = 999
            while True:
                try:  # noqa: SIM105
                    time.sleep(0.001)
                except Exception:
                    pass

    def limited(seconds, work):
        try:
            return within(seconds, work)
        except TimeLimitError:
            return f"stopped at {seconds}"

    def steps():
        inner = limited(20, lambda: ["went on", limited(0.01, endless)])
        outer = limited(0.01, lambda: ["went on", limited(20, endless)])
        return inner, outer, flint.ctx.prec, mpmath.mp.prec

    assert within(60, steps) == (["went on", "stopped at 0.01"], "stopped at 0.01", 53, 53)


def test_loading_the_work_is_not_timed():
    class SlowToLoad:
        def __reduce__(self):
            return time.sleep, (1.1,)

    assert within(1, str, SlowToLoad()) == "None"


def test_expressions_arrive_as_they_are_written():
    x = sp.Symbol("x", positive=True)
    with sp.evaluate(False):
        written = sp.Eq(x / x + sp.Abs(x), sp.sqrt(x**2) + 1)
    assert within(30, lambda same: same, written) == written


def test_work_that_cannot_be_sent_is_refused():
    with pytest.raises(st.InputError, match="generator"):
        within(30, list, (n for n in range(3)))
