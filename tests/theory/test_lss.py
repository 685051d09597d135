"""The CLT for any function, against JCL's theorems as printed and against exact finite-size moments."""

import json

import mpmath
import numpy as np
import pytest
import sympy as sp

import spiketheory as st

SECH = {"w4": 5, "fisher": np.pi**2 / 8, "g_h": np.pi**2 / 16, "w4_tilde": 1.5}


def theorem(model, text, snrs, ratio):
    """Theorems 5.2, 5.3, 5.5 and 5.6 for sech noise, with the coefficients from NumPy's interpolation."""
    f = sp.lambdify(sp.Symbol("x", real=True), st.parse(text))
    wigner, transformed = "wigner" in model, "transformed" in model
    g = f if wigner else lambda y: f(np.sqrt(ratio) * y + 1 + ratio)
    tau = np.polynomial.chebyshev.chebinterpolate(lambda y: g(2 * y), 300) / 2
    ell, (fisher, g_h) = np.arange(301), (SECH["fisher"], SECH["g_h"]) if transformed else (1, 1)
    excess = SECH["w4_tilde" if transformed else "w4"] - 3
    mean, variance = (g(2) + g(-2)) / 4 - tau[0], 2 * ell @ tau**2
    if wigner:  # w2 is 1
        mean += -tau[2] + excess * tau[4]
        mean += sum((s * fisher) ** (ell[1:] / 2) @ tau[1:] + s * (g_h - fisher) * tau[2] for s in snrs)
        return mean, variance - tau[1] ** 2 + 2 * excess * tau[2] ** 2
    strengths = np.array(snrs) / np.sqrt(ratio)
    mean += excess * tau[2] + sum(
        (s * fisher) ** ell[1:] @ tau[1:] + s * (g_h - fisher) * tau[1] for s in strengths
    )
    return mean, variance + excess * tau[1] ** 2


@pytest.mark.parametrize(
    ("model", "ratio"),
    [
        *(("spiked_wigner", None), ("spiked_wigner.transformed", None), ("spiked_mean", 0.25)),
        *(("spiked_covariance", 4.0), ("spiked_mean.transformed", 2.0)),
    ],
)
@pytest.mark.parametrize(
    "text",
    [
        *("x^4 - x", "log(3 + x) + x^2", "1/(x + 3)^2 + log(12 - x)", "exp(x/2) + x^2 + cos(x)", "cosh(x/2)"),
        *("(x + 3) log(x + 3)", "x^2 log(20 + x^2) + 1/(x + 4)", "sqrt(3 + x)", "exp(-x) + log(x + 3)"),
    ],
)
def test_the_theorems(model, ratio, text):
    statistic = st.lss(model, text, snr=[0.125, 0.25], noise="sech", **({"ratio": ratio} if ratio else {}))
    expected = theorem(model, text, [0.125, 0.25], ratio)
    assert (statistic.mean(), statistic.variance()) == pytest.approx(expected, rel=1e-10)


def test_traces_have_their_elementary_moments():
    snr, rank, w2, w4 = st.SpikedWigner().test.symbols("snr", "rank", "w2", "w4")
    ratio = st.SpikedMean().symbols("ratio")
    square, trace = st.lss("spiked_wigner", "x^2"), st.lss("spiked_covariance", "x")
    assert (square.mean.expr, square.variance.expr) == (rank * snr + w2 - 1, 2 * w4 - 2)
    assert (trace.mean.expr, sp.expand(trace.variance.expr)) == (rank * snr, ratio * w4 - ratio)
    assert (square.mean(), square.mean(rank=2, snr=0.25), square.mean(noise="sech")) == (1, 1.5, 0)


@pytest.mark.parametrize("ratio", ["1/3", "3"])
def test_the_log_determinant_on_both_sides_of_ratio_one(ratio):
    statistic = st.lss("spiked_covariance", "log(x)")
    assert sp.expand_log(statistic.mean.exact(ratio=ratio) - sp.log(sp.Rational(2, 3)) / 2) == 0
    assert statistic.variance(ratio=ratio) == pytest.approx(2 * np.log(1.5), rel=1e-13)


@pytest.mark.parametrize("model", [st.SpikedWigner(snr="1/5"), st.SpikedMean(snr="1/5", ratio=2).transformed])
def test_the_optimal_function_gives_the_optimal_test(model):
    statistic = st.lss(model, model.test.function.expr, rank=3, noise="sech")
    assert statistic.mean() == pytest.approx(model.test.mean(rank=3, noise="sech"), rel=1e-13)
    assert statistic.variance() == pytest.approx(model.test.variance(noise="sech"), rel=1e-13)


def test_the_transformed_spiked_covariance_takes_alpha_g():
    model = st.SpikedCovariance(snr="1/5", ratio=2, noise="sech").transformed
    best = model.optimal_alpha()
    statistic = st.lss(model, "x^2", rank=1)
    assert statistic.mean() == pytest.approx(statistic.mean(alpha=best), rel=1e-12)
    assert statistic.mean() != pytest.approx(statistic.mean(alpha=0), rel=1e-3)
    assert "beyond JCL" in statistic.mean.source


def test_any_digits_without_a_closed_form():
    with mpmath.workdps(70):
        expected = mpmath.nsum(lambda k: mpmath.besseli(k, 2) * (2**-k + (k % 2 == 0)), [1, 80])
        ours = st.lss("spiked_wigner", "exp(x)", snr="1/4", rank=1).mean.evalf(digits=60)
        assert abs(ours - expected) < 1e-60


def test_parameters_of_the_function_may_be_left_out():
    statistic = st.lss("spiked_wigner", "tan(a*x)")
    assert statistic.variance(a=0.5) == pytest.approx(
        st.lss("spiked_wigner", "tan(x/2)").variance(), rel=1e-13
    )
    for singular in (statistic.mean, st.lss("spiked_wigner", "1/(x - a)").variance):
        with pytest.raises(st.DomainError):
            singular(a=1.0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["spiked_wigner", "x", "--set", "snr=1", "--set", "rank=1"], "snr < 1"),
        (["spiked_wigner", "x", "--set", "snr=0.5,1.5"], "snr_2 = 3/2"),
        (["spiked_wigner", "x", "--set", "snr=0.5,-1"], "snr_2 = -1"),
        (["spiked_wigner", "x", "--set", "snr=0.1,0.2", "--set", "rank=3"], "lists 2"),
        (["spiked_wigner.transformed", "x", "--set", "snr=0.9", "--noise", "sech"], "outside the domain"),
        (["spiked_mean", "log(x)", "--set", "ratio=1"], "lower edge"),
        (["spiked_mean", "x", "--set", "ration=1"], "did you mean 'ratio'"),
        (["spiked_wiggler", "x"], "did you mean 'spiked_wigner'"),
    ],
)
def test_bad_input_gets_one_message(cli, arguments, message):
    run = cli("lss", *arguments)
    assert (run.status, run.out) == (2, "") and message in run.err


def test_the_command_prints_values_and_exact_forms(cli):
    run = cli("lss", "spiked_wigner", "-x^2", "--set", "snr=0.2,0.5", "--digits", "3", "--json")
    assert json.loads(run.out) == {
        "mean": {"value": "-1.70", "exact": "-17/10"},
        "variance": {"value": "4.00", "exact": "4"},
    }
    assert json.loads(cli("lss", "spiked_mean", "x", "--json").out)["variance"] == {
        "value": None,
        "exact": "2*ratio",
    }
    assert json.loads(cli("lss", "spiked_wigner", "sqrt(3 + x)", "--json").out)["mean"]["exact"] is None
