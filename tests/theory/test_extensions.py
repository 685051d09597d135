import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as some
from scipy.optimize import minimize_scalar

import spiketheory as st

multiplicative = st.SpikedCovariance(ratio="1/2").transformed.test


@pytest.mark.parametrize("name", ["null_mean", "mean_shift", "error"])
@pytest.mark.parametrize("alpha", [{}, {"alpha": -0.5}, {"alpha": 3.0}])
def test_no_transform_changes_the_test_for_gaussian_noise(name, alpha):
    plain = getattr(st.SpikedCovariance(ratio="1/2").test, name)
    assert getattr(multiplicative, name)(snr=0.3, **alpha) == pytest.approx(plain(snr=0.3), rel=1e-12)


def test_the_best_alpha_minimises_the_error():
    values = {"snr": 0.4, "noise": "sech"}
    found = minimize_scalar(lambda alpha: multiplicative.error(alpha=alpha, **values), bounds=(-0.9, 20))
    assert multiplicative.best_alpha(**values) == pytest.approx(found.x, abs=1e-4)
    assert found.fun < st.SpikedCovariance(ratio="1/2").test.error(**values)
    with pytest.raises(st.PrecisionError):
        multiplicative.best_alpha.ball(**values)


@given(some.floats(0.1, 3), some.floats(0.02, 0.49), some.floats(0.02, 0.49))
def test_the_optimal_method_has_the_lowest_threshold(b, q_x, q_y):
    others = [
        st.formula(f"latent.{method}.threshold")(b=b, q_x=q_x, q_y=q_y)
        for method in ("self", "joint", "cross", "cca")
    ]
    assert st.formula("latent.optimal.threshold")(b=b, q_x=q_x, q_y=q_y) <= min(others) * (1 + 1e-12)


@pytest.mark.parametrize("method", ["optimal", "cca"])
def test_the_outlier_leaves_the_edge_at_the_threshold(method):
    views = getattr(st.Latent(b="9/10", q_x="1/10", q_y="7/10" if method == "optimal" else "1/10"), method)
    a = views.threshold() * np.array([1 - 1e-9, 1 + 1e-9])
    below, above = views.outlier(a=a)
    assert below == pytest.approx(above, rel=1e-7)
    assert (views.overlap_y(a=a) > 0).tolist() == [False, True]


def test_estimated_weights_find_what_joint_pca_misses():
    rng, gains = np.random.default_rng(0), []
    for _ in range(6):
        latent = rng.standard_normal((400, 1))
        x, y = (rng.standard_normal((400, n)) + a * latent / np.sqrt(n) for a, n in ((0.9, 60), (0.6, 800)))
        optimal, joint = (
            st.shared_directions(x, y, method)[1].sum() ** 2 / 60 for method in ("optimal", "joint")
        )
        gains.append(optimal - joint)
    assert np.mean(gains) > 0.2
