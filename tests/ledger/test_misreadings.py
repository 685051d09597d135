"""Input that has an obvious meaning to its author never gets a verdict on some other meaning."""

import numpy as np
import pytest
import sympy as sp

import spiketheory as st
from spiketheory.errors import InputError


@pytest.mark.parametrize(
    "claim, words",
    [
        ("diff(e^x, x) == e^x", "write E"),
        ("exp(i*pi) == -1", "write I"),
        ("G(θ + 1/θ) == 1/θ", "unknown function 'G'"),
        ("m(z)^2 + z*m(z) + 1 == 0", "unknown function 'm'"),
        ("(x + y)^2 == x^2 + 2xy + y^2", "write x*y"),
    ],
)
def test_notation_is_not_refuted(cli, claim, words):
    run = cli("check", claim)
    assert run.status == 2 and words in run.err


def test_declared_and_bound_letters_are_symbols():
    assert st.check("e > 0", where=["e real"]).verdict == "refuted"
    assert st.check("Sum(i, (i, 1, n)) == n(n+1)/2", where=["n >= 1"]).verdict == "proved"


def test_e_in_a_function_of_x():
    assert st.chebyshev.tau("e^x", 2) == sp.besseli(2, 2)


def test_a_rounded_float_is_refused_with_its_line(cli, tmp_path):
    file = tmp_path / "mine.py"
    file.write_text(
        "import spiketheory as st\nw = st.symbols.snr\nc = st.Claim('a:1', '', printed=1/3*w, derived=w/3)"
    )
    run = cli("verify", file)
    assert run.status == 2 and "Rational(1, 3)" in run.err and "line 3" in run.err


def test_a_correlation_matrix_is_not_a_wigner_matrix():
    rng = np.random.default_rng(1)
    for samples in (200, 20):
        with pytest.raises(InputError, match="give the samples"):
            st.detect(np.corrcoef(rng.standard_normal((50, samples))).round(4))
    noise = rng.standard_normal((50, 50))
    assert st.detect(1000 + 0.01 * (noise + noise.T)).model == "spiked_wigner"


@pytest.mark.parametrize("typed", ["jcl:4.111", "JCL:4.11", "jlc"])
def test_a_mistyped_id_gets_a_suggestion(cli, typed):
    run = cli("verify", typed)
    assert run.status == 2 and "did you mean 'jcl" in run.err
