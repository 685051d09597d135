"""Loadings, scores, the denoised matrix, the covariance, and the scikit-learn transformer."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import toeplitz
from scipy.signal import lfilter
from sklearn.utils.estimator_checks import check_estimator

import spiketheory as st

STRICT = 2e-3


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def unit(rng, size):
    vector = rng.standard_normal(size)
    return vector / np.linalg.norm(vector)


def planted(rng, shape, snr):
    return np.sqrt(snr * shape[0]) * np.outer(unit(rng, shape[0]), unit(rng, shape[1]))


def least_error(estimate, truth):
    """The estimate's squared error, and that of its best multiple, as shares of the truth's squared norm."""
    cosine = np.vdot(estimate, truth) / np.linalg.norm(estimate) / np.linalg.norm(truth)
    return np.sum((estimate - truth) ** 2) / np.sum(truth**2), 1 - cosine**2


@pytest.mark.parametrize(("noise", "limit"), [("gaussian", 0.592), ("bimodal", 0.272)])
def test_denoising_reaches_its_limit(noise, limit, rng):
    signal, units = planted(rng, (800, 400), 2), rng.lognormal(size=400)
    data = (signal + st.Noise(noise).sample(signal.shape, rng) + 7) * units
    denoised = st.detect(data, level=STRICT).denoised()
    assert denoised.mean(axis=0) == pytest.approx(data.mean(axis=0))
    error, least = least_error((denoised - data.mean(axis=0)) / units, signal)
    assert error == pytest.approx(limit, abs=0.05)
    assert error < least + 0.01


def test_means_that_are_only_noise_are_removed(rng):
    noise = rng.standard_normal((100, 40))
    assert not st.detect(noise, level=STRICT).denoised().any()
    assert st.detect(noise + 0.2, level=STRICT).denoised()[0] == pytest.approx(noise.mean(axis=0) + 0.2)


NOISES = {
    "serial": lambda rng: lfilter([0.8], [1, -0.6], rng.standard_normal((600, 200)), 0),
    "correlated": lambda rng: lfilter([0.8], [1, -0.6], rng.standard_normal((600, 200)), 1),
    "uneven rows": lambda rng: rng.standard_normal((600, 200)) * np.geomspace(0.7, 1.4, 600)[:, None],
}


@pytest.mark.parametrize("name", NOISES)
def test_no_other_shrinkage_would_do_better(name, rng):
    signal = planted(rng, (600, 200), 6 if name == "correlated" else 2)
    denoised = st.detect(signal + NOISES[name](rng), level=STRICT).denoised()
    error, least = least_error(denoised - denoised.mean(axis=0), signal)
    assert error < least + 0.015 < 0.7


def test_a_symmetric_matrix_is_denoised(rng):
    upper, u = rng.standard_normal((400, 400)), unit(rng, 400)
    signal = np.sqrt(4 * 400) * np.outer(u, u)
    found = st.detect(3 + 10 * (signal + (upper + upper.T) / np.sqrt(2)), level=STRICT)
    error, least = least_error((found.denoised() - 3) / 10, signal)
    assert error == pytest.approx(1 - (1 - 1 / 4) ** 2, abs=0.08)
    assert error < least + 0.01
    with pytest.raises(st.InputError, match="no covariance"):
        found.covariance()


@pytest.mark.parametrize(("rho", "shape"), [(0, (300, 200)), (0.6, (300, 100)), (0.6, (80, 160))])
def test_the_covariance_is_nearly_the_best_with_these_eigenvectors(rho, shape, rng):
    u, units = unit(rng, shape[1]), rng.lognormal(size=shape[1])
    population = toeplitz(rho ** np.arange(shape[1])) + 20 * np.outer(u, u)
    data = rng.standard_normal(shape) @ np.linalg.cholesky(population).T
    ours = st.detect(data * units, level=STRICT).covariance() / units / units[:, None]
    vectors = np.linalg.eigh(np.cov(data.T))[1]
    best = vectors * np.diagonal(vectors.T @ population @ vectors) @ vectors.T
    assert np.linalg.eigvalsh(ours)[0] > 0
    assert np.linalg.norm(ours - population) < 1.2 * np.linalg.norm(best - population)


def test_loadings_are_on_the_scale_of_the_noise(rng):
    latent, data = rng.standard_normal(300), rng.standard_normal((300, 30))
    data[:, :10] += latent[:, None]
    frame = pd.DataFrame(data * np.where(np.arange(30) == 29, 1000, 1)).add_prefix("v")
    found = pickle.loads(pickle.dumps(st.detect(frame, level=STRICT)))
    assert set(found.loadings["spike 1"].nlargest(10).index) == {f"v{j}" for j in range(10)}
    assert "v29" not in repr(found)
    assert np.corrcoef(found.scores["spike 1"], latent)[0, 1] ** 2 == pytest.approx(10 / 11, abs=0.03)
    assert found.spikes[0].variance_share == pytest.approx(10 / 40, abs=0.04)
    assert found.covariance().loc["v29", "v29"] == pytest.approx(1e6, rel=0.2)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learn_accepts_the_transformer():
    check_estimator(st.SpikedPCA())


def test_the_transformer_gives_the_scores_of_detect(rng):
    signal = planted(rng, (200, 50), 30)
    data = 5 + 3 * (signal + rng.standard_normal(signal.shape))
    pca = st.SpikedPCA(level=STRICT).fit(data)
    assert pca.transform(data) == pytest.approx(st.detect(data, level=STRICT).scores)
    assert np.std(pca.inverse_transform(pca.transform(data)) - 5 - 3 * signal) < 0.7
    assert list(pca.get_feature_names_out()) == ["spikedpca0"]
