"""Each quick sampler against the dense one, in law, and each solver against a full decomposition.

The matrices are tiny, so that one degree of freedom too many or too few would show.
"""

import numpy as np
import pytest
from scipy import stats

import spiketheory as st
from spiketheory.matrices.sampling import one_matrix, reduced, two_matrices
from spiketheory.matrices.sampling.ensembles import Spiked, Transform, ViewsEnsemble
from spiketheory.matrices.sampling.runner import run
from spiketheory.matrices.sampling.storage import Band, Dense, Triangle

DRAWS = 700
LEVEL = 1e-5
"""Of each comparison. There are about 200."""


def columns(sampler, seed, draws):
    (kept,) = run([sampler], draws, seed)
    return np.column_stack(list(kept.values())).T.round(9)


def least_p_value(one, other, draws=DRAWS):
    pairs = zip(columns(one, 1, draws), columns(other, 2, draws), strict=True)
    return min(stats.ks_2samp(a, b, method="asymp").pvalue for a, b in pairs)


SPIKED = [
    ("spiked_wigner", [2], 4, {}),
    ("spiked_wigner.transformed", [1, 4, 1], 6, {"prior": "spherical"}),
    ("spiked_mean", [2], 3, {"ratio": "3/5"}),
    ("spiked_mean", [1, 3], 7, {"ratio": "7/3", "prior": "sparse(1/3)"}),
    ("spiked_covariance", [3, 1], 4, {"ratio": "1/2"}),
    ("spiked_covariance.transformed", [2], 6, {"ratio": 2, "alpha": 1}),
    ("spiked_wigner", [1], 4, {"w2": 5}),
    ("spiked_wigner.transformed", [2, 1], 4, {"noise": "bimodal", "noise_diagonal": "sech", "w2": 3}),
    ("spiked_mean.transformed", [2], 4, {"noise": "sech", "ratio": 2}),
]


@pytest.mark.parametrize("sampler", [one_matrix.top_pairs, one_matrix.spectrum])
@pytest.mark.parametrize(("name", "snrs", "size", "values"), SPIKED)
def test_spiked_models_equal_the_dense_ones_in_law(name, snrs, size, values, sampler):
    ensemble = Spiked.of(name, snrs, size, **values)
    assert least_p_value(sampler(ensemble), sampler(ensemble, dense=True)) > LEVEL


@pytest.mark.parametrize(
    ("model", "method", "samples", "q_x", "q_y"),
    [
        ("additive", "self", 3, 2, 1),
        ("additive", "cross", 3, "2/3", 3),
        ("additive", "joint", 8, "1/4", "3/8"),
        ("latent", "joint", 3, 2, 3),
        ("latent", "cross", 8, "3/8", "1/4"),
        ("latent", "optimal", 4, "1/2", 2),
        ("latent", "cca", 7, "2/7", "3/7"),
    ],
)
def test_bartlett_views_equal_the_dense_ones_in_law(model, method, samples, q_x, q_y):
    ensemble = ViewsEnsemble.of(model, samples, a=1, b=2, q_x=q_x, q_y=q_y)
    assert (
        least_p_value(two_matrices.pair(ensemble, method), two_matrices.pair(ensemble, method, dense=True))
        > LEVEL
    )


@pytest.mark.parametrize("name", ["additive.joint", "latent.cross"])
def test_implicit_views_equal_the_dense_ones_in_law(name):
    model, method = name.split(".")
    ensemble = ViewsEnsemble.of(model, 4, a=1, b=2, q_x="1/2", q_y="5/4")
    samplers = two_matrices.implicit_pair(ensemble, method), two_matrices.pair(ensemble, method, dense=True)
    assert least_p_value(*samplers, draws=150) > LEVEL


@pytest.mark.parametrize(("name", "snrs", "size", "values"), [SPIKED[0], SPIKED[1], SPIKED[3], SPIKED[8]])
def test_statistics_equal_the_dense_ones_in_law(name, snrs, size, values):
    ensemble, phi = Spiked.of(name, snrs, size, **values), one_matrix.Statistic(size, 6, 0.1, 0.2, 0.3)
    assert (
        least_p_value(one_matrix.statistic(ensemble, phi), one_matrix.statistic(ensemble, phi, dense=True))
        > LEVEL
    )


def test_the_comparison_sees_one_sample_too_many():
    one, other = (Spiked.of("spiked_mean", [2], 3, ratio=ratio) for ratio in ("3/5", "3/6"))
    assert least_p_value(one_matrix.spectrum(one), one_matrix.spectrum(other, dense=True)) < LEVEL


def full(band):
    lower = sum(np.diag(band[: len(band) - d, d], -d) for d in range(band.shape[1]))
    return lower + np.tril(lower, -1).T


@pytest.mark.parametrize(
    ("name", "snrs", "ratio"),
    [("spiked_wigner", [0.2], 1), ("spiked_wigner", [3, 3, 1], 1), ("spiked_mean", [1e6, 0.1], 0.5)],
)
def test_solvers_agree_with_a_full_decomposition(name, snrs, ratio):
    band = reduced.band(Spiked.of(name, snrs, 700, ratio=ratio), np.random.default_rng(0)).matrix
    reference = Dense(full(band.entries))
    values, vectors = reference.top(len(snrs))
    for matrix in (band, Triangle.of(reference.entries)):
        found, leading = matrix.top(len(snrs))
        assert found == pytest.approx(values, rel=1e-9)
        assert abs(np.sum(leading * vectors[: len(leading)], axis=0)) == pytest.approx(1, abs=1e-6)
        assert matrix.sums(1.01 * values[0]) == pytest.approx(reference.sums(1.01 * values[0]), rel=1e-9)
        assert matrix.sums(0.99 * values[0])[2] == -np.inf


@pytest.mark.parametrize("width", [1, 3])
def test_a_stack_of_bands_marks_only_those_beyond_the_pole(width):
    stack = reduced.hermite(20, width, np.random.default_rng(0), (50,))
    expected = np.transpose([Dense(full(band)).sums(1.8) for band in stack])
    assert 5 < np.isinf(expected).sum() < 45
    assert np.array(Band(stack).sums(1.8)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("noise", "alpha", "variance"),
    [
        ("sech", 0, np.pi**2 / 8),
        ("bimodal", 2, 8 + 2.508185171354304),
        ("laplace", 0, 2),
        ("student_t(nu=3)", 0, 2),
        ("(1 - x^2)^3 on [-1, 1]", 0, 7 / 6),
        ("bimodal(a=0.9999)", 0, 1 / (1 - 0.9999**2)),
    ],
)
def test_the_transform_is_normalised_from_the_density(noise, alpha, variance):
    assert Transform.of(st.Noise(noise), alpha).deviation ** 2 == pytest.approx(variance, rel=1e-8)


@pytest.mark.parametrize("prior", ["rademacher", "spherical", "sparse(1/20)"])
def test_a_drawn_matrix_carries_its_signal(prior):
    one = st.draw("spiked_mean", snr=[400, 100], ratio="1/2", size=200, prior=prior, seed=1)
    assert one.left.T @ one.left == pytest.approx(np.eye(2), abs=1e-12)
    assert one.left.T @ one.matrix @ one.right == pytest.approx(np.diag([20, 10]), abs=0.3)
    assert one.eigenvalues[:2] == pytest.approx([400, 100], rel=0.05)
    assert one.data.shape == (400, 200)
    kurtosis = {"rademacher": 1, "spherical": 3, "sparse(1/20)": 20}[prior]
    assert np.mean(one.right**4) * 400**2 == pytest.approx(kurtosis, rel=0.25)


def test_a_transformed_matrix_is_the_transform_of_the_plain_one():
    plain, after = (
        st.draw(f"spiked_wigner{suffix}", snr=2, noise="sech", size=50, seed=3)
        for suffix in ("", ".transformed")
    )
    assert np.array_equal(after.matrix, after.matrix.T)
    assert after.data == pytest.approx(np.sqrt(2) * np.tanh(np.pi / 2 * plain.data))


def test_drawn_views_carry_their_signal():
    values = {"a": 3, "b": 2, "q_x": "1/200", "q_y": "1/100", "size": 2000, "seed": 0}
    latent, additive = (st.draw(model, **values) for model in ("latent", "additive"))
    assert (latent.x.shape, latent.y.shape) == ((2000, 10), (2000, 20))
    for one in (latent, additive):
        signal = np.r_[3 * one.v_x, 2 * one.v_y]
        assert one.covariance == pytest.approx(np.eye(30) + np.outer(signal, signal), abs=0.4)
    with pytest.raises(st.InputError, match="no data matrix"):
        _ = additive.x
