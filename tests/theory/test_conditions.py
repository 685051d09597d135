"""Each result has its own conditions on the noise: no number where they fail, and no note where they hold."""

import pickle

import pytest
import sympy as sp

import spiketheory as st
from spiketheory import matrices as rm

VALUES = {"snr": "1/50", "ratio": "1/2"}


def entry(name, noise, **more):
    values = {key: value for key, value in VALUES.items() if key in st.formula(name).parameters}
    (row,) = st.table(name, noise=noise, digits=6, **values | more)
    return row[name], row.get("notes", {}).get(name, [])


@pytest.mark.parametrize(
    ("name", "noise", "instead"),
    [
        ("spiked_wigner.outlier", "student_t(nu=3)", "top eigenvalue .* diverges"),
        ("spiked_mean.overlap", "student_t(nu=4)", "top eigenvalue .* diverges"),
        ("spiked_covariance.threshold", "1/(1+x^4)", "top eigenvalue .* diverges"),
        ("spiked_wigner.outlier", "1/(1+x^2)", "variance is infinite"),
        ("spiked_wigner.transformed.outlier", "x^2*exp(-x) on [0,oo]", "transformed entries .* diverges"),
        ("spiked_mean.transformed.threshold", "gamma(shape=4)", "transformed entries .* diverges"),
        ("spiked_covariance.transformed.outlier", "student_t(nu=3)", "top eigenvalue .* diverges"),
        ("spiked_mean.transformed.effective_snr", "1 on [0,1]", "no bound"),
        ("spiked_wigner.transformed.overlap", "poisson(mean=2)", "needs a density"),
        ("spiked_wigner.test.error", "student_t(nu=3)", "fluctuations grow"),
        ("spiked_mean.test.error", "rademacher", "no error"),
        ("spiked_wigner.transformed.test.error", "laplace", "kink"),
        ("spiked_wigner.likelihood_ratio.error", "laplace", "tends to 0"),
        ("spiked_mean.likelihood_ratio.error", "bernoulli(p=0.2)", "tends to 0"),
    ],
)
def test_no_number_where_the_theory_fails(name, noise, instead):
    formula = st.formula(name)
    values = {key: value for key, value in VALUES.items() if key in formula.parameters}
    for evaluate in (formula, formula.evalf, formula.exact):
        with pytest.raises(st.DomainError, match=instead) as caught:
            evaluate(noise=noise, **values)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    value, notes = entry(name, noise)
    assert value is None and len(notes) == 1


@pytest.mark.parametrize(
    ("name", "noise"),
    [
        ("spiked_wigner.transformed.outlier", "gamma(shape=10)"),
        ("spiked_wigner.transformed.effective_snr", "gamma(shape=3)"),
        ("spiked_mean.transformed.overlap", "student_t(nu=3)"),
        ("spiked_mean.transformed.threshold", "laplace"),
        ("spiked_covariance.transformed.outlier", "gumbel"),
        ("spiked_wigner.outlier", "rademacher"),
        ("spiked_wigner.test.error", "student_t(nu=9)"),
        ("spiked_mean.test.error", "sparse(gaussian, p=0.1)"),
        ("spiked_wigner.test.error", "gumbel"),
        ("spiked_wigner.transformed.test.error", "student_t(nu=3)"),
        ("spiked_wigner.transformed.test.variance", "gumbel"),
    ],
)
def test_no_note_where_it_holds(name, noise):
    value, notes = entry(name, noise)
    assert value and not notes


def test_the_transformed_test_needs_a_centred_spike_for_skewed_noise(cli):
    value, (note,) = entry("spiked_mean.transformed.test.error", "gumbel")
    assert value and "average to zero" in note
    command = ("lss", "spiked_wigner.transformed", "x^2", "--noise", "gumbel", "--set", "snr=0.1")
    assert "average to zero" in cli(*command, "--set", "rank=1").out
    assert "average to zero" not in cli(*command, "--set", "rank=0").out


def test_the_exact_moments_show_why_skewed_noise_needs_a_centred_spike():
    def excess(noise, prior):
        u = rm.vector("u", rm.N, prior=prior)
        spiked = rm.wigner("W", rm.N, noise=noise, w2=1) + u * u.T / 2
        return rm.limit(sp.Trace(rm.score_transform(spiked) ** 2) - rm.N)

    assert excess("gumbel", "rademacher")() == pytest.approx(st.Noise("gumbel").g_h() / 4)
    assert excess("sech", "positive")() == pytest.approx(st.Noise("sech").g_h() / 4)
    with pytest.raises(st.SpikeTheoryError, match="grows like"):
        excess("gumbel", "positive")


def test_the_score_alone_tames_a_heavy_tail():
    outlier = st.SpikedCovariance(ratio=1, noise="student_t(nu=3)").transformed.outlier
    assert outlier(snr=3, alpha=0) == pytest.approx(outlier.evalf(snr=3, alpha=0))
    for alpha in ({}, {"alpha": 1}, {"alpha": [0, 1]}):
        with pytest.raises(st.DomainError):
            outlier(snr=3, **alpha)


@pytest.mark.parametrize(("noise", "good", "bad"), [("student_t(nu=c)", 5, 4), ("1/(1+abs(x)^c)", 6, 5)])
def test_a_parameter_of_the_noise_decides(noise, good, bad):
    outlier = st.SpikedWigner(noise=noise).outlier
    assert outlier(snr=4, c=good) == outlier.evalf(snr=4, c=good) == 2.5
    for evaluate, c in ((outlier, [good, bad]), (outlier.evalf, bad)):
        with pytest.raises(st.DomainError, match="diverges"):
            evaluate(snr=4, c=c)
    with pytest.raises(st.InputError, match="needs a value for c"):
        outlier(snr=4)
    rows = list(st.table("spiked_wigner.outlier", noise=noise, c=[2, bad, good], snr=4, digits=2))
    assert [row["spiked_wigner.outlier"] for row in rows] == [None, None, "2.5"]
    assert "variance" in str(rows[0]["notes"]) and "diverges" in str(rows[1]["notes"])


def test_the_diagonal_needs_less():
    assert st.SpikedWigner(noise_diagonal="student_t(nu=3)").outlier(snr=4) == 2.5
    with pytest.raises(st.DomainError, match=r"diagonal noise .* needs a density"):
        st.SpikedWigner(noise="sech", noise_diagonal="rademacher").transformed.outlier(snr=4)


def test_linear_statistics():
    assert st.lss("spiked_wigner", "x^2", noise="rademacher").variance.exact() == 0
    assert st.lss("spiked_wigner", "x", noise="student_t(nu=3)").variance.exact() == 1
    assert st.lss("spiked_wigner.transformed", "x^2", noise="laplace", rank=0).mean.exact() == 0
    with pytest.raises(st.DomainError, match="fluctuations grow"):
        st.lss("spiked_wigner", "x^3", noise="student_t(nu=3)")


@pytest.mark.parametrize(
    "model", [st.SpikedWigner(snr="1/5"), st.SpikedMean(snr="1/5", ratio="1/2")], ids=str
)
def test_the_spectral_test_is_the_best_of_all_only_for_some_noises(model):
    def loss(noise):
        best, spectral = (
            part.error.evalf(noise=noise, digits=30)
            for part in (model.likelihood_ratio, model.transformed.test)
        )
        return float(spectral - best)

    assert [loss(noise) for noise in ("gaussian", "sech", "logistic")] == [0, 0, 0]
    assert loss("bimodal") > loss("student_t(nu=5)") > 0


def test_the_likelihood_ratio_says_where_it_is_a_theorem():
    value, (note,) = entry("spiked_wigner.likelihood_ratio.error", "gaussian", snr="1/2")
    assert (
        float(value) == pytest.approx(float(sp.erfc(sp.sqrt(sp.log(2)) / 4)), abs=1e-6) and "theorem" in note
    )
    assert entry("spiked_wigner.likelihood_ratio.error", "sech", snr="0.9")[0] is None
