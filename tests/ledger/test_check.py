import json
import os
import subprocess
import sys
import time

import pytest
import sympy as sp

import spiketheory as st

PAPER = """
from sympy import symbols, log, sqrt, Sum, oo
from spiketheory import Claim, Correction

w = symbols("w", positive=True)
steps = Claim("my:1", "A chain", printed=[1 - w**2, (1 - w) * (1 + w), 1 - w * w])
typed = Claim("my:2", "Typed", printed="sqrt(w) + 1/sqrt(w) >= 2", where="w > 0", uses=["my:3"])
wrong = Claim("my:3", "An erratum", printed=1 + w**2, derived=(1 + w) ** 2, correction=1 + 2 * w + w**2)
"""


def paper(folder, more=""):
    (path := folder / "my_paper.py").write_text(PAPER + more)
    return str(path)


def test_a_refutation_shows_a_simple_witness_and_both_values(cli):
    run = cli("check", "-sqrt(z^2) == -z", "--where", "z < 5", "--json")
    result = json.loads(run.out)
    assert (run.status, result["verdict"], result["evidence"]) == (1, "refuted", ["ball"])
    z = int(result["witness"]["point"]["z"])
    assert z < 0
    assert (float(result["witness"]["left"]), float(result["witness"]["right"])) == (z, -z)


def test_exit_statuses(cli):
    assert cli("check", "x^2 >= 0").status == 0
    assert cli("check", "x == 1", "--where", "1 < x < 0").status == 2
    assert cli("check", "Sum(1/k, (k, 1, oo)) == oo").status == 3
    for arguments in (["x + 1"], ["x == 1", "--where", "x"], ["x == 1", "--time-limit", "0"]):
        run = cli("check", *arguments)
        assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)


def test_a_chain_reports_its_first_false_step():
    outcome = st.check("(a+b)^2 = a^2 + 2a*b + b^2 = (a-b)^2 + 2a*b = 7")
    assert (outcome.verdict, outcome.step) == ("refuted", 2)
    assert str(outcome).startswith("refuted at step 2")


def test_a_chain_is_proved_only_if_every_step_is():
    assert st.check("x - 1 < x <= x + 1 + sin(x)").verdict == "supported"


@pytest.mark.parametrize(
    ("claim", "hint"),
    [
        ("m + tau0/2 == (2m - tau0)/2", "holds if `-tau0` is `+tau0` (proved)"),
        ("(1+w)^2 == 1 + w + w^2", "holds if `w` is `2*w` (proved)"),
        ("w^2 + 1 > 2w", "holds if `>` is `>=` (proved)"),
        ("exp(w) == 17w^5", None),
    ],
)
def test_a_small_change_that_holds_is_offered(claim, hint):
    assert st.check(claim, time_limit=60).suggestion == hint


def test_quantities_by_name_bring_their_domains():
    outcome = st.check("spiked_mean.outlier(snr=w) == (1+w)(1+ratio/w)", where=["w^2 > ratio"], time_limit=60)
    assert outcome.verdict == "proved"
    assert "ratio > 0" in outcome.domain
    assert st.check("spiked_wigner.outlier == sqrt(snr) + 1/sqrt(snr)", where="snr > 0").verdict == "refuted"
    with pytest.raises(st.UnknownNameError, match="did you mean"):
        st.check("spiked_wigner.outlyer > 0")


def test_a_difference_of_1e_428_in_a_series_is_found():
    outcome = st.check("Sum(exp(-k^2/100), (k, -oo, oo)) == 10sqrt(pi)", time_limit=120)
    assert outcome.witness.difference == "8.282e-428"  # 20 √π exp(−100 π²), by Poisson summation


@pytest.mark.parametrize("claim", ["Integral(1/x^2, (x, -1, 1)) == -2", "Sum(log(k)/k, (k, 1, oo)) == 1"])
def test_divergence_refutes(claim):
    assert st.check(claim, time_limit=20).witness.left == "undefined"


def test_the_time_limit_stops_the_work():
    st.check("1 == 1")
    start = time.monotonic()
    outcome = st.check("Sum(zeta(k + 1/3)*besselk(1/3, k), (k, 1, 90000)) == 1", time_limit=0.3)
    assert time.monotonic() - start < 3
    assert outcome.verdict == "undecided"


def test_a_users_file(cli, tmp_path):
    run = cli("verify", paper(tmp_path), "--json", "--thorough", "--seed", "fresh")
    claims = [(c["id"], c["verdict"], c["erratum"]) for c in json.loads(run.out)["claims"]]
    assert claims == [("my:1", "proved", False), ("my:2", "proved", False), ("my:3", "proved", True)]
    assert run.status == 0
    assert run.err == f"seed {json.loads(run.out)['seed']}\n"


def test_a_users_claims_under_pytest(tmp_path):
    slip = 'slip = Claim("my:4", "A slip", printed=1 + w**2, derived=(1 - w) * (1 + w), uses=["my:2"])'
    ledger = st.run_ledger(paper(tmp_path, slip))
    ledger.entries[0].assert_holds()
    with pytest.raises(AssertionError, match=r"(?s)my:4, A slip: refuted.*holds if `\+w\*\*2` is `-w\*\*2`"):
        ledger.entries[-1].assert_holds()
    assert ledger.errata_behind("my:4") == ["my:3"]
    assert ledger.resting_on("my:3") == ["my:2", "my:4"]
    assert ledger.errata_behind("my:1") == ledger.resting_on("my:4") == []


def test_a_claim_of_a_file_has_a_time_limit(tmp_path):
    slow = 'slow = Claim("my:4", "Slow", printed=Sum(sqrt(log(k := symbols("k"))), (k, 1, 19000)), derived=1)'
    assert st.run_ledger(paper(tmp_path, slow), time_limit=0.01).entries[-1].verdict == "undecided"


def test_an_unknown_use_is_an_error(tmp_path):
    with pytest.raises(st.UnknownNameError, match="my:4 uses an unknown claim 'my:33': did you mean 'my:3'"):
        st.run_ledger(paper(tmp_path, 'more = Claim("my:4", "", printed=w, derived=w, uses=["my:33"])'))


def test_an_unwritable_report_is_refused_before_the_run(cli, tmp_path):
    run = cli("verify", "--report", tmp_path / "missing" / "report.html")
    assert (run.status, run.out) == (2, "")
    assert "verified" not in run.err


def test_a_result_knows_the_errata_behind_it_without_examining_them():
    ledger = st.run_ledger("srn:B2")
    assert [entry.id for entry in ledger.entries] == ["srn:B2"]
    assert "srn:B1" in ledger.errata_behind("srn:B2")


def test_a_wrong_decimal_is_shown_beside_the_true_one():
    from decimal import Decimal

    witness = st.examine(st.Claim("a", "", printed=Decimal("3.1415"), derived=sp.pi)).witness
    assert (witness.left, witness.right) == ("3.1415", "3.1415927")


def test_a_witness_of_matrices_names_shapes_and_one_entry():
    n = sp.Symbol("n", integer=True, positive=True)
    A, B = sp.MatrixSymbol("A", n, n), sp.MatrixSymbol("B", n, n)
    witness = st.examine(st.Claim("a", "", printed=A * B, derived=B * A)).witness
    assert set(witness.point) == {"n", "A", "B", "seed", "entry"}
    assert len(str(witness)) < 120
    assert st.examine(st.Claim("a", "", printed=sp.Ge(sp.Trace(A * A.T), 0))).verdict == "supported"


def test_a_sum_has_a_term_unless_a_condition_speaks_of_its_ends():
    claim = "Sum(k, (k, 1, n)) == n*(n+1)/2"
    assert (st.check(claim).verdict, st.check(claim).domain) == ("proved", "n >= 1, n an integer")
    assert st.check(claim, where="n integer").verdict == st.check(claim, where="n < 9").verdict == "refuted"


def test_quadrature_alone_tries_integers_beyond_two():
    n, t = sp.Symbol("n", integer=True, positive=True), sp.Symbol("t", real=True)
    integral = sp.Integral(t**n * sp.exp(-t), (t, 0, sp.oo))
    right, wrong = (st.Claim("n!", "", printed=value, quadrature=integral) for value in (sp.factorial(n), n))
    assert (st.examine(right).verdict, st.examine(wrong).verdict) == ("supported", "refuted")


def test_a_seed_gives_the_same_witness_in_every_process():
    claim = ["check", "x*y*z == x + y*z", "--where", "0 < x < y < z < 1", "--json"]
    witnesses = [
        json.loads(
            subprocess.run(
                [sys.executable, "-m", "spiketheory", *claim],
                env=os.environ | {"PYTHONHASHSEED": str(hashing)},
                capture_output=True,
                check=False,
            ).stdout
        )["witness"]
        for hashing in range(4)
    ]
    assert witnesses[0] and witnesses == witnesses[:1] * 4
