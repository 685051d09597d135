import numpy as np
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as some
from scipy.optimize import brentq, minimize_scalar

import spiketheory as st

moderate = some.floats(0.1, 10)


def test_defaults_apply_at_evaluation_only():
    variance = st.SpikedWigner().test.variance
    assert {symbol.name for symbol in variance.expr.free_symbols} == {"snr", "w2", "w4"}
    assert variance.exact(snr="1/2") == variance.exact(snr="1/2", noise="gaussian") == 2 * sp.log(2)
    assert variance(snr=0.5, noise="sech") == pytest.approx(variance(snr=0.5, w2=1, w4=5), rel=1e-14)
    assert variance(snr=0.5, w4=5) == pytest.approx(2 * np.log(2) - 1 / 8)
    assert st.SpikedWigner(noise="sech").test.variance(snr=0.5) == pytest.approx(2 * np.log(2) + 7 / 8)


def test_noise_and_its_constants_exclude_each_other():
    with pytest.raises(st.InputError, match="either noise or w4"):
        st.SpikedWigner(noise="sech").test.variance(snr=0.5, w4=5)
    with pytest.raises(st.InputError, match="either noise or fisher"):
        st.SpikedMean(noise="sech", fisher=2)
    with pytest.raises(st.InputError, match="needs a value for g_h"):
        st.SpikedMean().transformed.test.error(snr=0.1, ratio=1, fisher=2, w4_tilde=2)


def test_the_diagonal_has_the_density_of_the_rest_unless_given():
    shift = st.SpikedWigner(snr="1/4", w2=1).transformed.test.mean_shift
    gain = shift(noise="sech") - shift(noise="sech", noise_diagonal="gaussian")
    assert gain == pytest.approx(2 * (np.pi**2 / 8 - 1) / 4)
    assert shift(fisher=2, g_h=1, w4_tilde=2) == shift(fisher=2, fisher_diagonal=2, g_h=1, w4_tilde=2)


def test_thresholds_are_exact():
    assert st.SpikedMean(ratio="1/2", noise="sech").transformed.threshold.exact() == 4 * sp.sqrt(2) / sp.pi**2
    assert st.SpikedCovariance(ratio=1, fisher=2).transformed.threshold.exact() == sp.Rational(7, 9)


def test_tests_hold_only_below_the_threshold():
    with pytest.raises(st.DomainError, match="snr = 1"):
        st.SpikedWigner().test.error(snr=1)
    with pytest.raises(st.DomainError, match="k1 = 2, k2 = 1"):
        st.SpikedWigner().test.error(snr=0.5, k1=2)
    assert st.SpikedWigner().test.error(snr=0) == 1


def test_cancellation_costs_no_digits():
    assert st.SpikedWigner().test.variance(snr=1e-17, w2=4) == pytest.approx(1e-17, rel=1e-13)
    alpha = st.SpikedCovariance().transformed.optimal_alpha(snr=1e12 + 2e6, fisher=1e12)
    assert alpha == pytest.approx(1e-6, rel=1e-11)


@given(moderate, some.floats(1.1, 20), moderate)
def test_the_default_alpha_is_the_best(snr, fisher, ratio):
    def formula(name, **values):
        return st.formula(f"spiked_covariance.transformed.{name}")(fisher=fisher, **values)

    best = minimize_scalar(lambda alpha: -formula("effective_snr", snr=snr, alpha=alpha), bounds=(-0.5, 6))
    assert formula("optimal_alpha", snr=snr) == pytest.approx(best.x, abs=1e-4)
    assert formula("effective_snr", snr=snr) == pytest.approx(-best.fun, rel=1e-9)
    for alpha in ({}, {"alpha": 0.5}):
        threshold = formula("threshold", ratio=ratio, **alpha)
        assert formula("effective_snr", snr=threshold, **alpha) == pytest.approx(ratio**0.5, rel=1e-12)


@pytest.mark.parametrize("model", ["additive", "latent"])
@pytest.mark.parametrize("method", ["self", "joint", "cross"])
@given(b=moderate, q_x=moderate, q_y=moderate)
def test_a_threshold_is_where_both_overlaps_begin(model, method, b, q_x, q_y):
    def value(name, **values):
        return st.formula(f"{model}.{method}.{name}")(b=b, q_x=q_x, q_y=q_y, **values)

    def detected(a):
        return value("overlap_x", a=a) > 0 and value("overlap_y", a=a) > 0

    threshold = value("threshold")
    if np.isinf(threshold):
        assert not detected(1e6)
    else:
        assert detected(threshold * 1.000001 + 1e-9)
        assert not detected(threshold * 0.999999)


@given(moderate, moderate)
def test_the_cross_outlier_solves_the_cubic_of_srn(q_x, q_y):
    theta = 1.5 * st.formula("additive.cross.threshold")(b=1.0, q_x=q_x, q_y=q_y)
    p_x, p_y = 1 / q_x, 1 / q_y

    def d_transform(z):
        cubic = [
            z**2 * p_x * p_y,
            z * (p_x + p_y - 2 * p_x * p_y),
            (1 - p_x) * (1 - p_y) - z**2 * p_x * p_y,
            z * p_x * p_y,
        ]
        f = min(np.roots(cubic).real, key=lambda f: abs(z * f - 1))
        return (p_x * f + (1 - p_x) / z) * (p_y * f + (1 - p_y) / z)

    edge = st.formula("additive.cross.outlier")(a=0.0, b=1.0, q_x=q_x, q_y=q_y)
    expected = brentq(lambda z: d_transform(z) - 1 / theta**2, edge * 1.0001, 10 * edge)
    assert st.formula("additive.cross.outlier")(a=theta, b=1.0, q_x=q_x, q_y=q_y) == pytest.approx(expected)
