"""The package in the conditions of other systems, of pipelines and of batch schedulers."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from spiketheory.arithmetic.workers import in_parallel
from spiketheory.errors import SpikeTheoryError

COMMAND = [sys.executable, "-m", "spiketheory"]
posix = pytest.mark.skipif(os.name == "nt", reason="Windows has no such signals")

WITHOUT_UNIX = """
import os, signal, sys
sys.modules.update(dict.fromkeys(["resource", "fcntl", "pwd", "grp", "termios"]))
for module, names in [(os, "fork sysconf"), (signal, "alarm setitimer SIGALRM")]:
    for name in names.split():
        vars(module).pop(name, None)
"""

UNGUARDED_SCRIPT = """
import os, signal
import spiketheory as st

print("started once")
if os.name == "posix":
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    files = [os.open(os.devnull, os.O_RDONLY) for _ in range({files})]
print(st.check("x^2 >= 0").verdict)
print(st.run_ledger("claims.py").entries[0].verdict)
print(st.Law.from_density("1", (0, 1)).cauchy.evalf(z=2, digits=5))
print(st.simulate("spiked_wigner.outlier", snr=4, size=20, draws=4) is not None)
"""

CLAIMS = """
import sympy as sp
import spiketheory as st

x = sp.Symbol("x", real=True)
claim = st.Claim("mine", "A square", printed=(x + 1) ** 2, derived=x**2 + 2 * x + 1)
"""


def test_a_script_needs_no_guard_no_fork_and_no_unix_module(tmp_path):
    files = 0
    with suppress(ImportError):
        import resource

        files = 1100 if resource.getrlimit(resource.RLIMIT_NOFILE)[0] > 1200 else 0
    (tmp_path / "sitecustomize.py").write_text(WITHOUT_UNIX)  # so it holds in the workers too
    (tmp_path / "claims.py").write_text(CLAIMS)
    (tmp_path / "script.py").write_text(UNGUARDED_SCRIPT.format(files=files))
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    run = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("started once\nproved\nproved\n0.69315\nTrue\n", "")


def test_check_leaves_sympy_to_its_worker_even_in_a_daemon():
    script = """if True:
        import multiprocessing, sys
        import spiketheory as st
        multiprocessing.current_process().daemon = True  # as a worker of Dask is
        print(st.check("x + 1 == x").verdict, "sympy" in sys.modules)
    """
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "refuted False\n"


@pytest.mark.parametrize("arguments", [["--version"], ["show", "semicircle.pdf"]])
def test_a_closed_pipe_is_no_refutation(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    run = subprocess.run([*COMMAND, *arguments], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert run.returncode == 2 and b"Traceback" not in run.stderr


def test_an_encoding_without_greek_is_no_refutation(tmp_path):
    (claims := tmp_path / "claims.py").write_text(CLAIMS.replace("mine", "λ"), "utf-8")
    env = os.environ | {"PYTHONIOENCODING": "cp1252"}
    run = subprocess.run([*COMMAND, "verify", claims], env=env, capture_output=True)
    assert run.returncode == 0 and rb"\u03bb" in run.stdout


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@posix
@pytest.mark.parametrize(
    "arguments, stop",
    [
        ("check Sum(zeta(k+1/3)*besselk(1/3,k),(k,1,90000))==1 --time-limit 600", "SIGTERM"),
        ("simulate spiked_wigner.outlier --set snr=2 --size 1000 --draws 1000000 --workers 2", "SIGKILL"),
    ],
)
def test_workers_end_with_their_command(arguments, stop):
    command = psutil.Popen([*COMMAND, *arguments.split()], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    try:
        wait_for(lambda: any(child.cpu_times().user > 0.7 for child in command.children()))
    finally:
        command.send_signal(getattr(signal, stop))
    command.communicate(timeout=60)  # the pipes close only when every worker has gone
    assert command.returncode in (143, -9)


@posix
def test_a_terminated_table_leaves_nothing(tmp_path):
    arguments = "table spiked_wigner.overlap --set snr=1:100:0.001 --digits 1000 --output table.csv"
    with subprocess.Popen([*COMMAND, *arguments.split()], cwd=tmp_path) as command:
        try:
            wait_for(lambda: any(tmp_path.glob(".*/table.csv")))
        finally:
            command.terminate()
    assert (command.returncode, list(tmp_path.iterdir())) == (143, [])


def test_a_crashed_worker_is_one_clear_error():
    with pytest.raises(SpikeTheoryError, match="crashed"):
        list(in_parallel(os._exit, [(134,)], workers=2))
