import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import sympy as sp

import spiketheory as st
from spiketheory.ledger.sources import sources_of

ROOT = Path(__file__).parents[2]
w = sp.Symbol("w", positive=True)

USER_FILE = '''
"""My paper."""
import sympy as sp
import spiketheory as st

snr, ratio = st.SpikedMean().symbols("snr", "ratio")
claim = st.Claim("mine:1", "Outlier", derived=st.SpikedMean().outlier, where=["snr^2 > ratio"], {fields})
'''


@pytest.mark.parametrize(
    ("fields", "status", "verdict"),
    [
        ("printed=(1 + snr) * (1 + ratio / snr)", 0, "proved"),
        ("printed=(1 + snr) * (1 - ratio / snr)", 1, "refuted"),
        ("printed=1 + snr, correction=(1 + snr) * (1 + ratio / snr)", 0, "proved"),
        ("printed=1 + snr, correction=2 + snr", 1, "refuted"),
        ("printed=(1 + snr) * (1 + ratio / snr), correction=1 + snr + ratio + ratio / snr", 1, "proved"),
    ],
)
def test_an_erratum_must_be_wrong_and_its_correction_right(cli, tmp_path, fields, status, verdict):
    (tmp_path / "mine.py").write_text(USER_FILE.format(fields=fields))
    run = cli("verify", tmp_path / "mine.py", "--json")
    assert (run.status, json.loads(run.out)["claims"][0]["verdict"]) == (status, verdict)


def test_each_witness_can_refute_alone():
    x, snr = st.symbols.x, st.symbols.snr
    run = st.Experiment.spiked("spiked_wigner", 4, size=10_000, draws=30)
    for wrong, right, witness in (
        (1 / (1 + w), 1 / w, {"quadrature": sp.Integral(sp.exp(-w * x), (x, 0, sp.oo))}),
        (1 - 1 / snr**2, 1 - 1 / snr, {"simulation": run.mean("overlap")}),
    ):
        assert st.examine(st.Claim("a", "", printed=wrong, **witness)).verdict == "refuted"
        assert st.examine(st.Claim("a", "", printed=right, **witness)).verdict == "supported"


def test_simulation_alone_rejects_the_printed_overlap_of_theorem_3_5(cli):
    (claim,) = json.loads(cli("verify", "jcl:Thm3.5-overlap", "--json").out)["claims"]
    printed, correction = (claim["formulas"][0][side]["findings"] for side in ("printed", "correction"))
    assert [finding["verdict"] for finding in printed if finding["kind"] == "simulation"] == ["refuted"]
    assert [finding["verdict"] for finding in correction] == ["proved", "supported"]
    assert (claim["verdict"], claim["erratum"]) == ("supported", True)


@pytest.mark.parametrize(
    ("file", "old", "new", "row"),
    [
        ("derivations/jcl/4b_tests_wigner.py", "(4 / w2 - 2) * omega", "(4 / w2 + 2) * omega", "jcl:4.11"),
        ("spiketheory/theory/axioms.py", "{2: w2 - 2, 4:", "{2: w2 + 2, 4:", "jcl:4.10"),
        ("spiketheory/theory/axioms.py", "(1 + 1 / law.t)", "(1 - 1 / law.t)", "srn:B2"),
    ],
)
def test_a_changed_sign_is_caught(tmp_path, file, old, new, row):
    for folder in ("spiketheory", "derivations"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    text = (tmp_path / file).read_text("utf-8")
    assert old in text
    (tmp_path / file).write_text(text.replace(old, new), "utf-8")
    command = [sys.executable, "-m", "spiketheory", "verify", row]
    run = subprocess.run(
        command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path)}, capture_output=True, text=True
    )
    assert (run.returncode, f"{row}  refuted" in run.stdout) == (1, True)


def test_show_prints_a_claim_or_a_formula(cli):
    claim, formula = cli("show", "srn:B1"), cli("show", "spiked_mean.overlap")
    assert claim.status == formula.status == 0
    assert all(
        word in claim.out for word in ("printed", "correction", "where", "LaTeX", "simulation", "witness")
    )
    assert all(word in formula.out for word in ("snr > sqrt(ratio)", "ratio > 0", "JCL", r"\lambda"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["verify", "jcl:4.111"], "did you mean 'jcl:4.11'"),
        (["verify", "missing.py"], "missing.py"),
        (["show", "spiked_mean.outlyer"], "did you mean 'spiked_mean.outlier'"),
        (["verify", "--jsn"], "--json"),
    ],
)
def test_bad_arguments_exit_2(cli, arguments, message):
    run = cli(*arguments)
    assert (run.status, run.out) == (2, "")
    assert message in run.err


@pytest.mark.parametrize(("pole", "verdict"), [(sp.S.Half, "supported"), (2, "refuted")])
def test_a_contour_integral_counts_only_the_poles_inside(pole, verdict):
    t = sp.Symbol("t", real=True)
    loop = sp.Integral(sp.exp(sp.I * t) / (sp.exp(sp.I * t) - pole), (t, 0, 2 * sp.pi))
    assert st.examine(st.Claim("a", "", printed=2 * sp.pi, quadrature=loop)).verdict == verdict


def test_the_simulated_error_of_4_8_is_told_from_that_of_a_coin_flip():
    (claim,) = sources_of("jcl:4.8")[0].contents().rows["jcl:4.8"]
    coin = st.Claim("a", "", printed=sp.S.One, simulation=claim.simulation)
    assert st.examine(coin).verdict == "refuted"
