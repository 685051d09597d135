"""The inverse questions: each answer, put back into the forward formula, meets the goal."""

import mpmath
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as some

import spiketheory as st

RECTANGULAR = [f"spiked_{kind}{part}" for kind in ("mean", "covariance") for part in ("", ".transformed")]
MODELS = ["spiked_wigner", "spiked_wigner.transformed", *RECTANGULAR]
goals, scales = some.floats(0.01, 0.99), some.floats(0.01, 100)


def at(name, **values):
    formula = st.formula(name)
    return formula(**{key: v for key, v in values.items() if key in (*formula.parameters, *formula.options)})


@pytest.mark.parametrize("model", MODELS)
@settings(max_examples=10)
@given(goal=goals, scale=scales, alpha=some.sampled_from([{}, {"alpha": 0.5}]))
def test_overlaps_are_reached(model, goal, scale, alpha):
    fixed = {"noise": "sech", **alpha}
    snr = at(f"{model}.snr_for_overlap", overlap=goal, ratio=scale, **fixed)
    assert at(f"{model}.overlap", snr=snr, ratio=scale, **fixed) == pytest.approx(goal, rel=1e-10)
    if model in RECTANGULAR:
        samples = at(f"{model}.samples_for_overlap", overlap=goal, snr=snr, dimension=300, **fixed)
        needed = at(f"{model}.samples_needed", snr=snr, dimension=300, **fixed)
        assert samples == pytest.approx(300 / scale, rel=1e-10)
        assert at(f"{model}.threshold", ratio=300 / needed, **fixed) == pytest.approx(snr, rel=1e-10)


@pytest.mark.parametrize("model", MODELS[:-1])
@settings(max_examples=8)
@given(goal=some.floats(0.1, 0.999), ratio=scales)
def test_errors_are_reached(model, goal, ratio):
    fixed = {"noise": "sech", "k1": 1, "k2": 3}
    snr = at(f"{model}.test.snr_for_error", error=goal, ratio=ratio, **fixed)
    assert at(f"{model}.test.error", snr=snr, ratio=ratio, **fixed) == pytest.approx(goal, rel=1e-10)
    if model in RECTANGULAR:
        samples = at(f"{model}.test.samples_for_error", error=goal, snr=snr, dimension=300, **fixed)
        assert samples == pytest.approx(300 / ratio, rel=1e-10)


@pytest.mark.parametrize("error", ["0.5", "1e-30", "0.999999999999999999999999"])
def test_the_goe_test_inverts_in_closed_form(error):
    with mpmath.workdps(150):
        expected = -mpmath.expm1(-16 * mpmath.erfinv(1 - mpmath.mpf(error)) ** 2)
        ours = st.SpikedWigner().test.snr_for_error.evalf(error=error, digits=60)
        assert abs(ours / expected - 1) < 1e-60


@pytest.mark.parametrize(
    "method", [f"{m}.{k}" for m in ("additive", "latent") for k in ("self", "joint", "cross")]
)
@settings(max_examples=8)
@given(a=some.floats(0.05, 5), b=some.floats(0.05, 5), size=some.integers(1, 10**5))
def test_two_views_detect_just_above_the_samples_needed(method, a, b, size):
    needed = at(f"{method}.samples_needed", a=a, b=b, dimension_x=200, dimension_y=size)
    for factor in (1e-3, 0.5, 1 - 1e-9, 1 + 1e-9, 2, 1e3):
        point = {"a": a, "b": b, "q_x": 200 / (factor * needed), "q_y": size / (factor * needed)}
        assert (min(at(f"{method}.overlap_{view}", **point) for view in "xy") > 0) == (factor > 1)


def test_exact_answers():
    assert st.SpikedWigner().snr_for_overlap.exact(overlap="0.9") == 10
    assert st.SpikedMean().snr_for_overlap.exact(overlap=0, ratio=2) == sp.sqrt(2)
    assert st.SpikedCovariance().samples_needed.exact(snr="1/2", dimension=100) == 400


@pytest.mark.parametrize(
    ("name", "goal"), [("snr_for_overlap", {"overlap": 1}), ("test.snr_for_error", {"error": 0})]
)
def test_a_goal_that_cannot_be_met_is_refused(name, goal):
    with pytest.raises(st.DomainError):
        at(f"spiked_wigner.{name}", **goal)
