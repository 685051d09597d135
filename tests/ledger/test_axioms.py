"""An error in any axiom fails `verify axioms`, and a user's own limit gets exact evidence."""

import json
import runpy
from pathlib import Path
from types import ModuleType

import pytest
import sympy as sp

import spiketheory as st
from spiketheory import matrices as rm
from spiketheory import theory
from spiketheory.ledger.mutation import try_mutants
from spiketheory.theory import axioms

FOLDER = Path(__file__).parents[2] / "derivations" / "axioms"
SOURCE = Path(axioms.__file__).read_text("utf-8")

ERRORS = {
    "semicircle": ("t=u**2)", "t=u**2 + u**8 / 100)"),
    "marchenko_pastur": ("(u + ratio) / u, t", "(u + ratio * 101 / 100) / u, t"),
    "cross_covariance": ("t=u / q_x, aspect", "t=u / q_y, aspect"),
    "free_sum": ("second - 1 / g", "second - 1 / g + g**3 / 100"),
    "free_product": ("t / (1 + t)", "t / (1 + t * 99 / 100)"),
    "additive": ("(sp.S.One,)", "(sp.Rational(101, 100),)"),
    "multiplicative": ("(1 + 1 / law.t)", "(1 - 1 / law.t)"),
    "rectangular": ("(left / transform, right / transform)", "(right / transform, left / transform)"),
    "population": ("transform = (1 + law.aspect * law.t)", "transform = (1 + law.t)"),
    "additive_snr": ("snr * slope**2 / variance", "snr * slope**2 / variance**2"),
    "multiplicative_snr": ("2 * gamma * slope * covariance", "2 * gamma * slope"),
    "multiplicative_trace": ("curvature / 2", "curvature * 101 / 200"),
    "wigner": ("4: w4 - 3}", "4: 3 - w4}"),
    "gram": ("{1: w4 - 3}", "{1: (w4 - 3) * 101 / 100}"),
    "transformed_wigner": ("sp.sqrt(snr * fisher_diagonal)", "sp.sqrt(snr * fisher_diagonal) * w2**5"),
    "transformed_gram": ("(g_h - fisher) / sp.sqrt(ratio)", "(g_h - fisher) / ratio"),
    "population_limit": ("excess = (w4 - 3)", "excess = (3 - w4)"),
}


def claims_in(path):
    values = runpy.run_module(f"derivations.axioms.{path.stem}").values()
    listed = (each for value in values for each in (value if isinstance(value, list) else [value]))
    return [each for each in listed if isinstance(each, st.Claim)]


@pytest.fixture(scope="module")
def files():
    """The file of each row."""
    return {claim.id: path for path in FOLDER.glob("[0-9]*.py") for claim in claims_in(path)}


@pytest.mark.parametrize("name", ERRORS)
def test_a_planted_error_is_refuted(name, files, monkeypatch):
    old, new = ERRORS[name]
    assert SOURCE.count(old) == 1
    altered = ModuleType(axioms.__name__)
    exec(SOURCE.replace(old, new), vars(altered))
    monkeypatch.setattr(theory, "axioms", altered)
    row = [claim for claim in claims_in(files[f"axiom:{name}"]) if claim.id == f"axiom:{name}"]
    assert any(st.examine(claim).verdict == "refuted" for claim in row)


def test_mutation_alters_each_term_by_one_percent():
    x, y = sp.symbols("x y", positive=True)
    blind = st.Count("the term in x alone", lambda: 2 * x, lambda printed: printed.subs(y, 0))
    assert "`y` is `101*y/100`" in try_mutants(st.Claim("a", "", printed=2 * x + y, moments=blind)).survived


def test_a_file_states_a_limit_for_its_own_matrix(cli, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import sympy as sp, spiketheory as st\n"
        "from spiketheory import matrices as rm\n"
        "a = sp.Symbol('a', positive=True)\n"
        "W, V = rm.wigner('W', rm.N), rm.wigner('V', rm.N)\n"
        "second = rm.limit(sp.Trace((W * V + V * W + a * W) ** 2) / rm.N)\n"
        "right = st.Claim('my:1', 'Right', printed=2 + a**2, derived=second)\n"
        "wrong = st.Claim('my:2', 'Wrong', printed=4 + a**2, moments=second)\n"
    )
    found = json.loads(cli("verify", str(tmp_path / "mine.py"), "--json").out)["claims"]
    assert [(c["verdict"], c["evidence"]) for c in found] == [
        ("proved", ["moments"]),
        ("refuted", ["moments"]),
    ]


def test_a_count_must_predict_as_many_values_as_it_counts():
    count = st.Count("two", lambda: [rm.N, rm.N])
    with pytest.raises(st.InputError, match="1 values are predicted, and 2 counted"):
        st.examine(st.Claim("a", "", printed=rm.N, moments=count))
