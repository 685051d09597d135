"""Moments of any order, the skewed families, and noise with atoms."""

import pickle

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as some
from scipy import integrate, stats

import spiketheory as st

LAWS = {
    "gumbel": stats.gumbel_r(),
    "gamma(shape=7/2)": stats.gamma(3.5),
    "lognormal(sigma=0.3)": stats.lognorm(0.3),
    "skew_normal(shape=-3)": stats.skewnorm(-3),
    "sech": stats.hypsecant(),
    "student_t(nu=12)": stats.t(12),
    "exp(x)/(1+exp(x))^3": stats.genlogistic(2),
    "exp(-x^2/2) on [-1, 2]": stats.truncnorm(-1, 2),
    "bernoulli(p=0.1)": stats.bernoulli(0.1),
    "poisson(mean=3)": stats.poisson(3),
    "atoms(values=[-1, 0, 5], weights=[1, 2, 1])": stats.rv_discrete(values=([-1, 0, 5], [0.25, 0.5, 0.25])),
}


@pytest.mark.filterwarnings("ignore:overflow")  # in SciPy's Gumbel density
@pytest.mark.parametrize("spec", LAWS)
def test_moments_agree_with_scipy(spec):
    law, noise = LAWS[spec], st.Noise(spec)
    mirror = -1 if spec.startswith("exp(x)") else 1
    mean, deviation = law.mean(), mirror * law.std()
    for order in (3, 4, 7):
        expected = law.expect(lambda y, n=order: ((y - mean) / deviation) ** n)
        assert noise.moment(order)() == pytest.approx(expected, rel=1e-6, abs=1e-9)


def test_moments_in_closed_form():
    assert [st.Noise("sech").moment(n).exact() for n in range(0, 13, 2)] == [
        abs(sp.euler(n)) for n in range(0, 13, 2)
    ]
    assert st.Noise("sparse(gaussian, p=1/10)").moment(6).expr == 1500
    assert st.Noise("sparse(exp(-x) on [0, oo], p=1/2)").moment(3).exact() == sp.Rational(14, 9) * sp.sqrt(3)
    assert str(st.Noise("poisson").moment(3).expr) == "1/sqrt(mean)"
    assert st.Noise(stats.gamma(4)).moment(3)() == pytest.approx(1, rel=1e-8)


def test_a_moment_that_diverges():
    for spec in ("student_t(nu=5)", "1/(1+x^6)", "sparse(student_t(nu=5), p=0.5)"):
        assert st.Noise(spec).moment(6).expr == sp.oo and st.Noise(spec).moment(3).expr == 0
        with pytest.raises(st.DomainError, match="does not converge"):
            st.Noise(spec).moment(5)


@settings(max_examples=15)
@given(some.dictionaries(some.integers(-9, 9), some.integers(1, 5), min_size=2, max_size=5))
def test_any_atoms_are_their_own_population(weights):
    noise = st.Noise(f"atoms({list(weights)}, {list(weights.values())})")
    population = stats.zscore(np.repeat(list(weights), list(weights.values())))
    assert noise.moment(5)() == pytest.approx(np.mean(population**5), abs=1e-11)
    assert float(noise.expectation("exp(x)")) == pytest.approx(np.mean(np.exp(population)))
    assert noise.is_symmetric == np.allclose(np.sort(population), -np.sort(population)[::-1])


@pytest.mark.parametrize(
    "spec",
    ["rademacher", "poisson(mean=0.5)", "sparse(gamma(shape=2), p=0.3)", "atoms([1e20, 1e20 + 1, 1e20 + 3])"],
)
def test_draws_have_the_moments(spec):
    noise = pickle.loads(pickle.dumps(st.Noise(spec)))
    powers = noise.sample(100_000, rng=0)[:, None] ** np.arange(1, 4)
    gaps = powers.mean(axis=0) - [noise.moment(n)() for n in (1, 2, 3)]
    assert (abs(gaps) <= 4 * stats.sem(powers) + 1e-12).all()


def test_the_mean_of_any_function():
    assert float(st.Noise("gaussian").expectation("cos(x)")) == pytest.approx(np.exp(-1 / 2), rel=1e-14)
    sparse = st.Noise("sparse(gaussian, p=1/4)")
    assert float(sparse.expectation("cos(x)")) == pytest.approx(3 / 4 + np.exp(-2) / 4, rel=1e-14)
    with pytest.raises(st.DomainError, match="infinite"):
        st.Noise("laplace").expectation("exp(2x)")


@pytest.mark.parametrize(
    ("spec", "ends"),
    [
        ("gumbel", (-3.5, 40)),
        ("gamma(shape=9)", (-3, 40)),
        ("lognormal(sigma=0.2)", (-4.5, 40)),
        ("student_t(nu=6)", (-200, 200)),
        ("logistic", (-30, 30)),
        ("exp(-x^4+x^2)", (-4, 4)),
        ("x^6*(1-x)^8 on [0, 1]", None),
        ("bimodal", (-8, 8)),
    ],
)
def test_the_second_fisher_information_is_its_integral(spec, ends):
    noise = st.Noise(spec)
    integrand = sp.lambdify(noise.x, (noise.density.diff(noise.x, 2) ** 2 / noise.density).evalf())
    expected = integrate.quad(integrand, *(ends or map(float, noise.support)), points=[-1, 0, 1], limit=200)[
        0
    ]
    assert noise.second_fisher() == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize(
    "spec", ["laplace", "exp(-abs(x)^1.5)", "exp(-x^2-abs(x)^1.4)", "gamma(4)", "rademacher"]
)
def test_a_rough_noise_has_no_finite_second_fisher_information(spec):
    assert st.Noise(spec).second_fisher.expr == sp.oo


def test_the_second_fisher_information_of_a_scipy_distribution():
    for law, name in ((stats.logistic(), "logistic"), (stats.gamma(10), "gamma(shape=10)")):
        assert st.Noise(law).second_fisher() == pytest.approx(st.Noise(name).second_fisher(), rel=1e-6)


def test_what_needs_a_density_says_so():
    noise = st.Noise("sparse(gaussian, p=0.1)")
    for ask in (noise.transform, lambda: noise.pdf(0), lambda: st.effective_snr("tanh(x)", noise)):
        with pytest.raises(st.DomainError, match="needs a density"):
            ask()


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("bernoulli(p=1)", "between 0 and 1"),
        ("poisson(mean=0)", "positive"),
        ("atoms([2, 2])", "one value only"),
        ("atoms([1, 2], [0, 0])", "sum of the weights"),
        ("atoms([1, 2], [1])", "one length"),
        ("atoms(3)", "one length"),
        ("sparse(gaussian)", "one other noise and p"),
        ("sparse(gaussian, p=2)", "between 0 and 1"),
        ("rademacher on [0, 1]", "no support"),
        ("gamma(shape=-1)", "positive"),
    ],
)
def test_bad_noises(spec, cause):
    with pytest.raises(st.InputError, match=cause):
        st.Noise(spec).w4.evalf()


def test_gamma_is_still_a_function_in_a_density():
    assert st.Noise("gamma(3)*exp(-x^2)").w4.expr == 3


def test_a_transform_can_be_pickled():
    transform = st.Noise("sech").transform("1/2")
    assert pickle.loads(pickle.dumps(transform))(2.0) == pytest.approx(np.pi / 2 * np.tanh(np.pi) + 1)
