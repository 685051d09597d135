"""Scores, samples, SciPy's distributions, and the effective SNR of other transforms."""

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, special, stats

import spiketheory as st

NAMES = ("w4", "fisher", "g_h", "w4_tilde")
SKEW = "exp(-x^2/2)*(1+erf(4*x/sqrt(2)))"
THREE = "gaussian_mixture(weights=[1, 2, 1], means=[-2, 0, 5], scales=[1, 0.1, 2])"


@pytest.mark.parametrize(
    "spec",
    ["sech", "bimodal", "logistic", "hyperbolic", "student_t(nu=5)", SKEW, THREE, "erf(x+1)-erf(x-1)"],
)
def test_the_transform_is_the_score_far_into_the_tails(spec):
    noise, points = st.Noise(spec), np.array([-300, -25, -6, -0.5, 0.1, 2, 6, 25, 300])
    numbers = {c: c.evalf(60) for c in noise.density.atoms(sp.Function) if c.is_number}
    slope = (-noise.density.diff(noise.x) / noise.density).xreplace(numbers)
    expected = [st.Formula(st.parse(str(slope))).evalf(x=p) if abs(p) < 30 else None for p in points]
    found = noise.transform(alpha=0.5)(points) - 0.5 * points
    assert found[1:-1] == pytest.approx(np.array(expected[1:-1], float), rel=1e-11)
    assert float(noise.score.subs(noise.x, 2)) == pytest.approx(found[5], rel=1e-11)
    assert np.isfinite(noise.transform()([-1e200, *points, 1e200])).all()


def test_far_values_of_the_score():
    assert st.Noise("bimodal").transform()(25) == pytest.approx(96.5358983848623, rel=1e-14)
    limit = np.sqrt(special.kv(2, 1) / special.kv(1, 1))
    assert st.Noise("hyperbolic").transform()(1e200) == pytest.approx(limit, rel=1e-14)
    with pytest.raises(st.DomainError, match="jumps"):
        st.Noise("1 on 0,1").transform()


@pytest.mark.parametrize(
    ("spec", "law"),
    [
        ("sech", stats.hypsecant()),
        ("1/cosh(x)", stats.hypsecant()),
        ("student_t(nu=2.5)", stats.t(2.5)),
        ("laplace", stats.laplace()),
        (SKEW, stats.skewnorm(4)),
        ("1/sqrt(x*(1-x)) on 0,1", stats.arcsine()),
        ("exp(-log(x)^2/2)/x on 0,oo", stats.lognorm(1)),
        ("x^2*exp(-abs(x))", stats.dgamma(3)),
    ],
)
def test_the_sampler_inverts_the_distribution_function(spec, law):
    draws, uniforms = st.Noise(spec).sample(100_000, 5), np.random.default_rng(5).random(100_000)
    assert abs(law.cdf(law.mean() + law.std() * draws) - uniforms).max() < 1e-9


def test_the_sampler_finds_a_needle_and_honours_its_seed():
    noise = st.Noise("exp(-x^2/2) + 1000*exp(-(x-50)^2*1e8/2)")
    draws = noise.sample((400, 500), np.random.default_rng(1))
    assert (draws == noise.sample((400, 500), 1)).all()
    assert (draws > 2).mean() == pytest.approx(1 / 11, abs=4 * np.sqrt(10 / 121 / draws.size))
    assert draws[draws > 2].std() * float(noise.scale) == pytest.approx(1e-4, rel=0.03)


@pytest.mark.parametrize(
    ("law", "spec"),
    [
        (stats.norm(1000, 0.01), "gaussian"),
        (stats.Normal(mu=1, sigma=2), "gaussian"),
        (stats.t(4), "student_t(nu=4)"),
        (stats.t(4.5), "student_t(nu=4.5)"),
        (stats.cauchy(), "student_t(nu=1)"),
        (stats.laplace(0.3, 2), "laplace"),
        (stats.gennorm(4), "exp(-x^4)"),
        (stats.gumbel_r(), "exp(-x-exp(-x))"),
        (stats.uniform(), "1 on 0,1"),
        (stats.gamma(2), "x*exp(-x) on 0,oo"),
        (stats.gamma(4), "x^3*exp(-x) on 0,oo"),
        (stats.beta(6, 7), "x^5*(1-x)^6 on 0,1"),
        (stats.dgamma(3), "x^2*exp(-abs(x))"),
        (
            stats.Mixture([stats.Normal(), stats.Normal(mu=0, sigma=1e-3)], weights=[0.999, 0.001]),
            "gaussian_mixture([0.999, 0.001], [0, 0], [1, 0.001])",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_scipy_distributions(law, spec):
    floats, exact = st.Noise(law), st.Noise(spec)
    for name in NAMES:
        try:
            expected = getattr(exact, name)()
        except st.DomainError:
            with pytest.raises(st.DomainError):
                getattr(floats, name)
        else:
            assert getattr(floats, name)() == pytest.approx(expected, rel=1e-9)
    assert set(floats.failed_assumptions) <= set(exact.failed_assumptions)


def test_a_scipy_distribution_has_float_precision_only():
    noise, points = st.Noise(stats.logistic(3, 2)), np.array([-40, -1, 0.2, 3])
    assert noise.transform()(points) == pytest.approx(st.Noise("logistic").transform()(points), rel=1e-8)
    assert noise.sample(100_000, 0).var() == pytest.approx(1, abs=4 * np.sqrt(3.2e-5))
    assert st.SpikedWigner(noise=noise).transformed.threshold() == pytest.approx(9 / np.pi**2, rel=1e-10)
    with pytest.raises(st.PrecisionError):
        noise.fisher.evalf(digits=30)
    with pytest.raises(st.InputError, match="floats only"):
        _ = noise.density
    with pytest.raises(st.InputError, match="continuous"):
        st.Noise(stats.poisson(3))


def huber(z):
    return np.clip(z, -1, 1)


@pytest.mark.parametrize(
    ("spec", "law"),
    [
        ("student_t(nu=3)", stats.t(3)),
        (SKEW, stats.skewnorm(4)),
        ("1 on 0,1", stats.uniform()),
        (None, stats.t(3)),
    ],
)
def test_hubers_transform(spec, law):
    mean, scale = law.mean(), law.std()
    cuts = np.clip([-np.inf, mean - scale, mean + scale, np.inf], *law.support())

    def expected(f):
        parts = (
            integrate.quad(lambda y: f((y - mean) / scale) * law.pdf(y), *cuts[k : k + 2]) for k in range(3)
        )
        return sum(part[0] for part in parts)

    slope = law.cdf(mean + scale) - law.cdf(mean - scale)
    variance, covariance = (
        expected(lambda z: huber(z) ** 2) - expected(huber) ** 2,
        expected(lambda z: z * huber(z)),
    )
    assert st.effective_snr("huber(x, 1)", spec or law)(snr=2) == pytest.approx(
        2 * slope**2 / variance, rel=1e-9
    )
    multiplicative = st.effective_snr("huber(x, 1)", spec or law, "spiked_covariance")(snr=3)  # γ = 1
    assert multiplicative == pytest.approx((2 * slope * covariance + slope**2) / variance, rel=1e-9)


def test_the_optimal_transforms_give_the_papers_snr():
    gain = st.effective_snr("tanh(pi*x/2)", "sech").evalf(snr=1, digits=40)
    assert str(gain) == str(st.Noise("sech").fisher.evalf(digits=40))
    own = st.effective_snr(st.Noise("bimodal").score + st.Noise.x / 2, "bimodal", "spiked_covariance")
    known = st.SpikedCovariance(noise="bimodal").transformed.effective_snr
    assert str(own.evalf(snr=1, digits=30)) == str(known.evalf(snr=1, alpha="1/2", digits=30))


def test_transforms_that_jump_or_fail():
    assert st.effective_snr("sign(x)", "laplace")(snr=1) == pytest.approx(2, rel=1e-14)
    assert st.effective_snr("x^2", "sech").exact(snr=1) == 0
    with pytest.raises(st.DomainError, match="infinite"):
        st.effective_snr("x^3", "student_t(nu=5)")
    with pytest.raises(st.InputError):
        st.effective_snr("log(x)")
