"""A simulation passes no error that it could have seen, and refutes nothing that the finite size explains."""

import json
import re

import numpy as np
import pytest
import sympy as sp

import spiketheory as st
from spiketheory import matrices as rm

N, snr = rm.N, st.symbols.snr
W = rm.wigner("W", N)


def examined(printed, simulation):
    return st.examine(st.Claim("a", "", printed=sp.sympify(printed), simulation=simulation))


def test_a_reduced_model_at_a_large_size_sees_one_percent():
    one = st.Experiment.spiked("spiked_wigner", 4, size=100_000, draws=30).mean("outlier")
    two = st.Experiment.two_views("latent.cross", a=2, b=2, q_x=1, q_y=2, size=10**8, draws=6).mean(
        "overlap_x"
    )
    for formula, measured in [(sp.sqrt(snr) + 1 / sp.sqrt(snr), one), (st.Latent().cross.overlap_x, two)]:
        verdicts = [
            examined(factor * sp.sympify(formula), measured).verdict for factor in (1, sp.Rational(101, 100))
        ]
        assert verdicts == ["supported", "refuted"]
    detail = examined(sp.Rational(5, 2), one).findings[0].detail
    assert "100000" in detail and "SNRs [4]" in detail and re.search(r"resolution 0\.\d+%", detail)


def test_a_blunt_simulation_is_undecided_and_its_advice_is_enough():
    def outcome(size, draws):
        run = st.Experiment.spiked("spiked_wigner", 4, size=size, draws=draws)
        return examined(1 - 1 / snr, run.mean("overlap"))

    blunt = outcome(100, 20)
    size, draws = re.search(r"size (\d+) and (\d+) draws would", blunt.findings[0].detail).groups()
    assert (blunt.verdict, outcome(int(size), int(draws)).verdict) == ("undecided", "supported")


def test_a_tiny_matrix_tests_both_its_exact_moment_and_the_limit():
    run = st.Experiment.of({"trace": sp.Trace(W**4) - 2 * N}, size=3, draws=200_000)
    verdicts = [
        examined(printed, run.mean("trace")).verdict for printed in (5 + 5 / N, 5, 5 + 4 / N, "53/10")
    ]
    assert verdicts == ["supported", "supported", "refuted", "refuted"]
    square = st.Experiment.of({"trace": sp.Trace(W**2)}, size=3, draws=200_000).variance("trace")
    assert [examined(printed, square).verdict for printed in (4, "43/10")] == ["supported", "refuted"]


def test_a_bias_is_extrapolated_where_the_size_can_change_and_else_refutes_nothing():
    def record(rng, size=100):
        return {"x": rng.normal(1 + 1 / size, 0.01)}

    sized, fixed = (make("a", record, 100, 400).mean("x") for make in (st.Experiment.sized, st.Experiment))
    assert [examined(1, each).verdict for each in (sized, fixed)] == ["supported", "undecided"]
    assert [examined(printed, sized).verdict for printed in ("103/100", "97/100")] == ["refuted"] * 2
    assert examined(2, fixed).verdict == "refuted"


def test_simulate_shows_the_exact_value_beside_the_limit(cli):
    result = st.simulate("semicircle.moment", n=[2, 4], size=5, draws=3000)
    assert np.allclose(result.exact, [1 + 1 / 5, 2 + 5 / 5 + 5 / 25]) and result.predicted.tolist() == [1, 2]
    assert (abs(result.mean - result.exact) < 4 * result.stderr).all()
    wide = ["simulate", "marchenko_pastur.moment", "--set", "n=2", "--set", "ratio=2", "--size", "8"]
    assert json.loads(cli(*wide, "--json").out)["exact"] == 3.25 and "exact" in cli(*wide).out
    assert st.simulate("spiked_wigner.outlier", snr=2, size=5, draws=2).exact is None


def test_a_spike_of_one_sign_in_skewed_noise_gets_no_prediction():
    options = {"snr": "1/5", "noise": "gumbel", "size": 20, "draws": 5, "rank": 1}
    signs, positive = (
        st.simulate("spiked_wigner.transformed.test.mean", prior=prior, **options)
        for prior in ("rademacher", "positive")
    )
    assert np.isfinite(signs.predicted) and np.isnan(positive.predicted)
    assert (st.draw("spiked_wigner", snr=[2, 1], prior="positive", size=9).left[:, 0] > 0.33).all()


def test_a_huge_size_with_no_outlier_is_refused():
    with pytest.raises(st.DomainError, match="clear of the bulk"):
        st.simulate("latent.cross.outlier", a="1/10", b="1/10", q_x=1, q_y=2, size=10**6, draws=2)
