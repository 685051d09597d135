"""A paper is one folder."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import spiketheory as st

ROOT = Path(__file__).parents[2]

RECORD = """
from spiketheory import Paper, Section
paper = Paper("BBP", "Baik, Ben Arous and Péché", prefix="bbp", sections=[Section("Squares", {"1_a": "1 2"})])
"""
FIRST = """
from spiketheory import Claim
from ._letters import x
right = Claim("bbp:1", "A square", printed=x**2 + 2 * x + 1, derived=(x + 1) ** 2, special_case="two terms")
wrong = Claim("bbp:2", "Another", printed=x**2 - 1, derived=(x - 1) ** 2, correction=x**2 - 2 * x + 1)
"""
SECOND = '''"""Cubes."""
from spiketheory import Claim
from ._letters import x
later = Claim("bbp:3", "A cube", printed=x**3 - 1, derived=(x - 1) * (x**2 + x + 1), uses=["bbp:2"])
'''


def write_paper(folder):
    folder.mkdir()
    letters = "import sympy\nx = sympy.Symbol('x', positive=True)"
    for name, text in {"__init__": RECORD, "2_b": SECOND, "1_a": FIRST, "_letters": letters}.items():
        (folder / f"{name}.py").write_text(text, "utf-8")
    return folder


def test_a_folder_gets_its_summary_errata_and_report(cli, tmp_path):
    run = cli("verify", write_paper(tmp_path / "mine"), "--json", "--report", tmp_path / "report.html")
    rows = [(c["id"], c["verdict"], c["erratum"], c["scope"]) for c in json.loads(run.out)["claims"]]
    assert rows == [
        ("bbp:1", "proved", False, "special case"),
        ("bbp:2", "proved", True, "full"),
        ("bbp:3", "proved", False, "full"),
    ]
    page = (tmp_path / "report.html").read_text("utf-8")
    assert all(words in page for words in ("Ben Arous and Péché", "Squares", "Cubes"))
    assert "JCL" not in page


def test_a_folder_needs_no_record_and_is_read_afresh(tmp_path):
    folder = write_paper(tmp_path / "mine")
    (folder / "__init__.py").unlink()
    assert st.run_ledger(folder).verdict == "proved"
    (folder / "2_b.py").write_text(SECOND.replace("x**3 - 1", "x**3 + 1"))
    assert st.run_ledger(folder).verdict == "refuted"


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("__init__.py", RECORD.replace('"1 2"', '"1"'), "disagree about bbp:2"),
        ("2_b.py", "\n1 / 0", "2_b.py failed: ZeroDivisionError: division by zero (line 2)"),
    ],
)
def test_a_faulty_folder_is_bad_input(cli, tmp_path, file, text, message):
    (write_paper(tmp_path / "mine") / file).write_text(text, "utf-8")
    run = cli("verify", tmp_path / "mine")
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_a_new_folder_of_the_derivations_is_found_and_one_row_runs_few_files(tmp_path):
    for folder in ("spiketheory", "derivations"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    write_paper(tmp_path / "derivations/bbp")
    script = """
import sys, spiketheory as st
print(*(entry.id for entry in st.run_ledger("bbp:3").entries), any("bbp.1_a" in name for name in sys.modules))
print(*(entry.id for entry in st.run_ledger("bbp").entries))
"""
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert run.stdout.splitlines() == ["bbp:3 False", "bbp:1 bbp:2 bbp:3"], run.stderr
