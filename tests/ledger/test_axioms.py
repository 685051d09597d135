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

SOURCE = Path(axioms.__file__).read_text("utf-8")

ERRORS = [  # the file, the axiom, and an edit to its source
    ("1_laws", "semicircle", "t=u**2)", "t=u**2 + u**8 / 100)"),
    ("1_laws", "marchenko_pastur", "(u + ratio) / u, t", "(u + ratio * 101 / 100) / u, t"),
    ("1_laws", "cross_covariance", "t=u / q_x, aspect", "t=u / q_y, aspect"),
    ("1_laws", "free_sum", "second - 1 / g", "second - 1 / g + g**3 / 100"),
    ("1_laws", "free_product", "t / (1 + t)", "t / (1 + t * 99 / 100)"),
    ("2_spikes", "additive", "(sp.S.One,)", "(sp.Rational(101, 100),)"),
    ("2_spikes", "multiplicative", "(1 + 1 / law.t)", "(1 - 1 / law.t)"),
    (
        "2_spikes",
        "rectangular",
        "(left / transform, right / transform)",
        "(right / transform, left / transform)",
    ),
    ("2_spikes", "population", "transform = (1 + law.aspect * law.t)", "transform = (1 + law.t)"),
    ("3_transforms", "additive_snr", "snr * slope**2 / variance", "snr * slope**2 / variance**2"),
    ("3_transforms", "multiplicative_snr", "2 * gamma * slope * covariance", "2 * gamma * slope"),
    ("3_transforms", "multiplicative_trace", "curvature / 2", "curvature * 101 / 200"),
    ("4_limit_theorems", "wigner", "4: w4 - 3}", "4: 3 - w4}"),
    ("4_limit_theorems", "gram", "{2: w4 - 3}, {1", "{2: (w4 - 3) * 101 / 100}, {1"),
    (
        "4_limit_theorems",
        "transformed_wigner",
        "sp.sqrt(snr * fisher_diagonal)",
        "sp.sqrt(snr * fisher_diagonal) * w2**5",
    ),
    ("4_limit_theorems", "transformed_gram", "(g_h - fisher) / sp.sqrt(ratio)", "(g_h - fisher) / ratio"),
    ("5_beyond_jcl", "population_limit", "excess = (w4 - 3)", "excess = (3 - w4)"),
    ("6_two_views", "wachter", "(1 - q_y) - u)", "(1 - q_y) - u * 101 / 100)"),
    ("6_two_views", "wishart_sum", "size / g + sum", "size / g * 101 / 100 + sum"),
    (
        "6_two_views",
        "block_overlap",
        "(1 - overlap) * dimension_share",
        "(1 - overlap) * dimension_share * 101 / 100",
    ),
    ("6_two_views", "latent_as_additive", "return amplitude**2 + q,", "return amplitude**2 + q * 101 / 100,"),
    ("7_likelihood", "wigner_cycles", "snr * fisher_diagonal / w2", "snr * fisher_diagonal / w2 * 101 / 100"),
    ("7_likelihood", "mean_cycles", "second_fisher / (4 * ratio)", "second_fisher / (4 * ratio) * 101 / 100"),
]


@pytest.mark.parametrize(("file", "name", "old", "new"), ERRORS, ids=[error[1] for error in ERRORS])
def test_a_planted_error_is_refuted(file, name, old, new, monkeypatch):
    assert SOURCE.count(old) == 1
    altered = ModuleType(axioms.__name__)
    exec(SOURCE.replace(old, new), vars(altered))
    monkeypatch.setattr(theory, "axioms", altered)
    values = runpy.run_module(f"derivations.axioms.{file}").values()
    listed = (each for value in values for each in (value if isinstance(value, list) else [value]))
    row = [each for each in listed if isinstance(each, st.Claim) and each.id == f"axiom:{name}"]
    assert any(st.examine(claim).verdict == "refuted" for claim in row)


def test_an_error_is_planted_in_every_axiom():
    own = {
        name.lower()
        for name, value in vars(axioms).items()
        if getattr(value, "__module__", None) == axioms.__name__ and not isinstance(value, type)
    }
    assert own - {"wigner_limit", "gram_limit"} == {
        error[1] for error in ERRORS
    }  # those two build the others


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
