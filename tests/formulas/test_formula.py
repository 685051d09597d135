import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as some

import spiketheory as st

x = sp.Symbol("x", positive=True)
outlier = st.formula("spiked_mean.outlier")


@pytest.mark.parametrize(
    ("expr", "reference"),
    [
        (sp.sqrt(1 + x) - 1, lambda x: mpmath.sqrt(1 + x) - 1),
        (sp.exp(-x) - 1 + x, lambda x: mpmath.exp(-x) - 1 + x),
        (sp.log(1 + x) - x, lambda x: mpmath.log(1 + x) - x),
        ((1 - sp.cos(1 / (1 + x))) * x, lambda x: (1 - mpmath.cos(1 / (1 + x))) * x),
        (x**30 / (1 + x**31), lambda x: x**30 / (1 + x**31)),
        (1 - sp.erfc(x), mpmath.erf),
    ],
)
def test_floats_are_accurate_in_any_form(expr, reference):
    grid = np.geomspace(1e-12, 1e12, 97)
    with mpmath.workdps(100):
        expected = [float(reference(mpmath.mpf(value))) for value in grid]
    formula = st.Formula(expr)
    np.testing.assert_allclose(formula(x=grid), expected, rtol=1e-13)
    np.testing.assert_allclose([formula(x=float(value)) for value in grid], expected, rtol=1e-13)


def test_arguments_broadcast_whatever_their_type():
    values = outlier(snr=[[1], [4]], ratio=np.array([1, 2, 4]))
    np.testing.assert_allclose(values, [[4, (1 + 2**0.5) ** 2, 9], [6.25, 7.5, 10]], rtol=1e-14)
    assert outlier(snr=np.array([2**62]), ratio=1) == pytest.approx([2.0**62])
    assert outlier(snr=["1/2", "2"], ratio=Fraction(1, 4)) == pytest.approx([2.25, 3.375])
    assert outlier(snr=[], ratio=1).shape == (0,)
    assert isinstance(outlier(snr=2, ratio=1), float)
    assert outlier(4, 4) == 10


def test_a_constant_takes_the_shape_of_its_arguments():
    assert st.formula("spiked_wigner.threshold")(snr=np.zeros((2, 3))).tolist() == [[1.0] * 3] * 2


def test_text_is_exact_and_a_float_is_binary():
    edge = st.MarchenkoPastur().upper_edge
    assert str(edge.evalf(ratio="0.1", digits=40)) == "1.732455532033675866399778708886543706744"
    assert str(edge.evalf(ratio=0.1, digits=40))[:22] == "1.73245553203367588950"
    assert st.formula("spiked_mean.overlap")(snr="1/3", ratio="1/9") == 0


@pytest.mark.parametrize(
    ("value", "digits", "text"),
    [
        ("0.125", 2, "0.12"),
        ("0.135", 2, "0.14"),
        ("9.995", 3, "10.0"),
        ("1e-30", 3, "1.00e-30"),
        ("2", 4, "2.000"),
    ],
)
def test_digits_round_to_even(value, digits, text):
    assert str(st.Formula(sp.sqrt(x**2 + 2 * x + 1) - 1).evalf(x=value, digits=digits)) == text


@given(
    some.fractions(0, 50, max_denominator=1000), some.fractions(Fraction(1, 100), 50, max_denominator=1000)
)
def test_the_four_evaluators_agree(snr, ratio):
    exact = outlier.exact(snr=snr, ratio=ratio)
    with mpmath.workdps(70):
        reference = mpmath.mpf(sp.N(exact, 70))
        assert abs(outlier.evalf(snr=snr, ratio=ratio, digits=50) / reference - 1) < 1e-50
        middle, radius, exponent = map(int, outlier.ball(snr=snr, ratio=ratio, digits=50).mid_rad_10exp(60))
        assert abs(reference / mpmath.mpf(10) ** exponent - middle) <= radius + 1e-3
    assert outlier(snr=float(snr), ratio=float(ratio)) == pytest.approx(float(exact), rel=1e-13)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"snr": -1, "ratio": 1}, "snr = -1 .* snr >= 0"),
        ({"snr": [1, np.nan], "ratio": 1}, "snr = nan"),
        ({"snr": float("nan"), "ratio": 1.0}, "snr = nan"),
        ({"snr": float("inf"), "ratio": 1.0}, "snr must be finite"),
        ({"snr": 1.0, "ratio": [1, -0.1]}, "ratio = -0.1 .* ratio > 0"),
        ({"snr": 1j, "ratio": 1}, "real number"),
    ],
)
def test_a_value_outside_the_domain_is_named(values, message):
    with pytest.raises(st.DomainError, match=message):
        outlier(**values)


def test_mistakes_get_one_clear_error():
    with pytest.raises(st.UnknownNameError, match="did you mean 'ratio'"):
        outlier(snr=1, ration=1)
    with pytest.raises(st.InputError, match="needs a value for ratio"):
        outlier(snr=1)
    with pytest.raises(st.InputError, match="already fixed"):
        st.SpikedMean(ratio=1).outlier(snr=1, ratio=2)
    with pytest.raises(st.InputError, match="do not broadcast"):
        outlier(snr=[1, 2], ratio=[1, 2, 3])
    with pytest.raises(st.InputError, match="digits"):
        outlier.evalf(snr=1, ratio=1, digits=0)
    with pytest.raises(st.UnknownNameError, match=r"did you mean 'spiked_mean\.overlap'"):
        st.formula("spiked_mean.overlapp")


def test_binding_keeps_the_rest_symbolic():
    formula = st.SpikedMean(ratio="1/4").outlier
    assert {symbol.name for symbol in formula.expr.free_symbols} == {"snr"}
    assert formula.bind(snr=x + 1).exact(x=1) == sp.Rational(27, 8)
    assert r"\lambda" in formula._repr_latex_()
    assert pickle.loads(pickle.dumps(formula))(snr=2.0) == formula(snr=2.0) == 3.375


def test_threads_do_not_share_a_precision():
    def digits(count):
        return str(st.Formula(sp.sqrt(x)).evalf(x=2, digits=count))

    counts = [5, 300] * 100
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(digits, counts)) == [str(sp.N(sp.sqrt(2), count)) for count in counts]


def test_importing_loads_no_mathematics():
    code = (
        "import sys, spiketheory.cli; sys.exit(bool({'sympy', 'numpy', 'scipy', 'flint'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
