"""Whatever is typed gives constants that another quadrature confirms, or a true reason."""

import random
import runpy
from pathlib import Path

import pytest

import spiketheory as st

SURVEY = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/survey_densities.py"))
FAMILIES = (
    "burr12",
    "exponnorm",
    "fatiguelife",
    "jf_skew_t",
    "johnsonsu",
    "lognorm",
    "moyal",
    "vonmises_line",
)


def assert_confirmed(text, marks=()):
    found, expected = SURVEY["constants"](text)[0], SURVEY["by_quadpack"](text, marks)
    outcomes = [SURVEY["outcome"](name, found[name], expected[name]) for name in found]
    assert set(outcomes) <= {"agrees", "infinite", "undefined"}, (text, found, expected)
    return outcomes


@pytest.mark.parametrize("seed", range(6))
def test_random_densities(seed):
    assert_confirmed(*SURVEY["random_density"](random.Random(seed)))


@pytest.mark.parametrize(
    "text",
    [
        "1/(exp(3)+x^2+x^6)",
        "exp(-(log(x)-3)^2/2)/x on [0, oo]",
        "exp(-x^2)+exp(-2)*exp(-x^4)",
        "exp(-x^2)+exp(-cosh(x))",
        "exp(-cosh(x))+1/(1+x^6)",
        "exp(sin(x)-x^2)+1/(1+x^6)",
        *(SURVEY["FAMILIES"][name] for name in FAMILIES),
    ],
)
def test_typed_densities(text):
    assert "agrees" in assert_confirmed(text)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("generalized_normal(beta=0.001)", "below 1/200"),
        ("generalized_normal(beta=1e-9)", "below 1/200"),
        ("exp(-x^2)*exp(exp(exp(3)))", "330 digits"),
        ("exp(-x^2)/(log(6)-log(2)-log(3))", "not a real number"),
        ("(-1)^x*exp(-x^2)", "not a real number"),
        ("exp(asin(3)-x^2)", "not a real number"),
        ("exp(-x^(2*pi))", "not a real number at x = -1"),
        ("atanh(acosh(x))*exp(-x) on [0,oo]", "not a real number at x = 0.5"),
    ],
)
def test_a_refusal_gives_the_true_reason(text, reason):
    with pytest.raises(st.SpikeTheoryError, match=reason):
        st.Noise(text).w4.evalf()


@pytest.mark.parametrize("exponent", ["-max(10^9, x)", "-max(1000, x)", "max(1000, x)"])
def test_a_mass_beyond_the_range_of_floats(exponent):
    assert st.Noise(f"exp(-x^2 + {exponent})").pdf(0.0) == pytest.approx(0.3989422804014327)
