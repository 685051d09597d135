import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as hs
from scipy.special import airy

import spiketheory as st

MOMENTS = {  # Bornemann, "On the numerical evaluation of distributions in random matrix theory"
    1: (-1.2065335745820, 1.607781034581),
    2: (-1.7710868074116, 0.8131947928329),
    4: (-2.306884893241, 0.5177237207726),
}


@pytest.mark.parametrize("beta", MOMENTS)
def test_mass_mean_and_variance(beta):
    x = np.arange(-9, 15, 1 / 16)
    weights = st.TracyWidom(beta=beta).pdf(x) / 16
    mean = weights @ x
    assert weights.sum() == pytest.approx(1, abs=1e-13)
    assert (mean, weights @ (x - mean) ** 2) == pytest.approx(MOMENTS[beta], abs=1e-12)


@pytest.mark.parametrize("s", [-3.3, -1.0, 0.0, 0.99, 2.5])
def test_beta_2_is_the_determinant_of_the_airy_kernel(s):
    nodes, weights = np.polynomial.legendre.leggauss(60)
    x, roots = s + 8 * (nodes + 1), np.sqrt(8 * weights)
    ai, slope, *_ = airy(x)
    kernel = (np.outer(ai, slope) - np.outer(slope, ai)) / (x[:, None] - x + np.eye(60))
    np.fill_diagonal(kernel, slope**2 - x * ai**2)
    expected = np.linalg.det(np.eye(60) - roots[:, None] * kernel * roots)
    assert st.TracyWidom(beta=2).cdf(s) == pytest.approx(expected, abs=1e-13)


@pytest.mark.parametrize("s", [15.3, 58.9])
def test_right_tails_are_the_traces(s):
    with mpmath.workdps(30):
        ai, slope = mpmath.airyai(s), mpmath.airyai(s, 1)
        half_integral = ai * mpmath.quad(lambda t: mpmath.airyai(s + t) / ai, [0, 1, 4, 20]) / 2
        trace = (2 * mpmath.mpf(s) ** 2 * ai**2 - 2 * s * slope**2 - ai * slope) / 3
    assert st.TracyWidom(beta=1).sf(s) == pytest.approx(float(half_integral), rel=1e-13, abs=0)
    assert st.TracyWidom(beta=2).sf(s) == pytest.approx(float(trace), rel=1e-13, abs=0)


def test_left_tail_has_its_asymptotic_series():
    with mpmath.workdps(30):
        s, constant = mpmath.mpf(13), mpmath.root(2, 24) * mpmath.exp(mpmath.zeta(-1, derivative=1))
        series = 1 + 3 / (2**6 * s**3) + 2025 / (2**13 * s**6) + 2470825 / (2**19 * s**9)
        expected = constant * mpmath.exp(-(s**3) / 12) / mpmath.root(s, 8) * series
    assert st.TracyWidom(beta=2).cdf(-13.0) == pytest.approx(float(expected), rel=1e-10, abs=0)


@given(hs.floats(-6, 6), hs.sampled_from([1, 2, 4]))
def test_floats_agree_with_many_digits(x, beta):
    law = st.TracyWidom(beta=beta)
    for formula in (law.pdf, law.cdf, law.sf):
        assert formula(x) == pytest.approx(float(formula.evalf(x, digits=17)), rel=1e-13, abs=0)


@pytest.mark.parametrize("beta", MOMENTS)
def test_quantiles(beta):
    law, p = st.TracyWidom(beta=beta), np.array([1e-30, 1e-3, 0.5, 0.95, 1 - 2.0**-40])
    assert law.cdf(law.ppf(p)) == pytest.approx(p, rel=1e-13, abs=0)
    assert law.sf(law.ppf(p)) == pytest.approx(1 - p, rel=1e-13, abs=0)
    assert list(law.ppf([0, 1])) == [-np.inf, np.inf]
    assert float(law.ppf.evalf(p="0.95", digits=20)) == pytest.approx(law.ppf(0.95), rel=1e-13)


@pytest.mark.parametrize(("beta", "x"), [(1, 103.0), (2, 64.0), (4, 45.0)])
def test_the_table_reaches_underflow(beta, x):
    law = st.TracyWidom(beta=beta)
    assert 0 < law.sf(x) < 1e-290
    assert list(law.sf([-1e300, 1.1 * x, 1e300])) == [1, 0, 0]


def test_limits():
    assert st.formula("tracy_widom.cdf")(x=0, beta=[1, 2]) == pytest.approx([0.8319080662, 0.9693728284])
    with pytest.raises(st.DomainError, match="beta"):
        st.formula("tracy_widom.cdf")(x=0, beta=3)
    with pytest.raises(st.PrecisionError):
        st.TracyWidom(beta=1).cdf.ball(x=0)
