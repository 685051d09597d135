"""Chebyshev coefficients, against quadrature of their definition."""

import pickle

import mpmath
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as some

import spiketheory as st

x = sp.Symbol("x", real=True)
ell = sp.Symbol("ell", integer=True, nonnegative=True)


def by_quadrature(text, order):
    f = sp.lambdify(x, st.parse(text), "mpmath")
    with mpmath.workdps(30):
        integral = mpmath.quad(lambda t: f(2 * mpmath.cos(t)) * mpmath.cos(order * t), [0, 1, 2, mpmath.pi])
        return integral / mpmath.pi


def value(expr):
    return st.Formula(expr).evalf(digits=30)


CLOSED = [
    *("x^5 - 2x^2 + 1/3", "3exp(1 - x/2)", "sin(2x + 1)", "2^x", "x^2 cosh(x)", "x*log(3 - x)", "log(x - 3)"),
    *("-log(10 - 3x)", "log((x^2 + 1)/(x + 5))", "log(abs(x - 3))", "log(x + I)", "1/(3 + x)^3", "1/(x - I)"),
    *("x^3/(1 + x^2)", "x + exp(x) + 1/(x - 4) + log(5 - x)", "(x^2 - 1)/(x - 1)", "abs(x - 3)"),
]
OPEN = ["exp(sin(x))", "sqrt(3 + x)", "atan(x)", "sin(x)/x", "exp(x)/x - 1/x", "1/(x^3 + x + 20)", "I^(x^2)"]
OPEN += ["x/(exp(x) - 1)", "sin(x - 1)^2/(x - 1)^2"]


@pytest.mark.parametrize("text", CLOSED + OPEN)
def test_every_route_agrees_with_quadrature(text):
    general, numbers = st.chebyshev.tau(text, ell), st.chebyshev.coefficients(text, count=4, digits=30)
    assert ("tau" in str(general)) == (text in OPEN)
    for order in (0, 1, 3):
        expected = by_quadrature(text, order)
        for ours in (value(general.subs(ell, order)), value(st.chebyshev.tau(text, order)), numbers[order]):
            assert abs(ours - expected) < 1e-25


@pytest.mark.parametrize("text", ["-log(1 - r*x + r^2)", "1/(1 - r*x + r^2)^2", "log(9r - x)", "1/(x - 9r)"])
@pytest.mark.parametrize("r", ["1/3", "-1/2", "3", "-5/2"])
def test_a_symbolic_parameter_gets_the_right_branch(text, r):
    general = st.Formula(st.chebyshev.tau(text, ell))
    for order in (0, 3):
        expected = by_quadrature(text.replace("r", f"({r})"), order)
        assert abs(general.evalf(r=r, ell=order, digits=30) - expected) < 1e-25


def test_the_variable_is_x_or_the_only_symbol():
    plain, t, a = sp.symbols("x t a")
    assert st.chebyshev.tau(a * plain**2, 0) == 2 * a
    assert st.chebyshev.tau(sp.exp(t), ell) == sp.besseli(ell, 2)
    with pytest.raises(st.InputError, match="name the variable x"):
        st.chebyshev.tau(a * t, 1)


def test_tiny_coefficients_keep_every_digit():
    with mpmath.workdps(120):
        expected = [mpmath.nstr(mpmath.besseli(k, 2), 100, strip_zeros=False) for k in (0, 99)]
    assert [str(c) for c in st.chebyshev.coefficients("exp(x)", count=100, digits=100)[::99]] == expected


@pytest.mark.parametrize(
    ("text", "nonzero"),
    [
        ("1/(1 + exp(-x))", [0, 1, 3, 5, 7]),
        ("log(1 + exp(x))", [0, 1, 2, 4, 6]),
        ("acos(x/3)", [0, 1, 3, 5, 7]),
        ("tanh(x)^2 + sech(x)^2", [0]),
        ("x^4", [0, 2, 4]),
        ("tanh(x)", [1, 3, 5, 7]),
        ("exp(x^3 - 3x)", [0, 3, 6]),
        ("sin(x^2 - 2)", [2, 6]),
        ("exp(x^2) + x^3", [0, 1, 2, 3, 4, 6]),
        ("log(5/4 - x/2)", [1, 2, 3, 4, 5, 6, 7]),
    ],
)
def test_exact_zeros_are_zero(text, nonzero):
    assert [k for k, c in enumerate(st.chebyshev.coefficients(text, count=8)) if c != 0] == nonzero


def test_a_tie_rounds_to_even():
    assert [str(c) for c in st.chebyshev.coefficients("0.15 + 0.25x", count=2, digits=1)] == ["0.2", "0.2"]


def test_a_closed_form_reaches_a_pole_next_to_the_support():
    (first,) = st.chebyshev.coefficients("1/(2 + 1e-40 - x)", count=1, digits=10)
    assert str(first) == "5.000000000e+19"
    with pytest.raises(st.PrecisionError, match="nearly singular"):
        st.chebyshev.coefficients("sqrt(2 + 1e-9 - x)")


@pytest.mark.parametrize(
    "text",
    [
        *(
            "1/x",
            "1/(x - 2)",
            "log(2 + x)",
            "sqrt(4 - x^2)",
            "abs(x - 1/3)",
            "max(x, 1)",
            "tan(x)",
            "asin(x/2)",
        ),
        *(
            "exp(-1/x^2)",
            "floor(x)",
            "log(I*x - 1)",
            "sin(x)/x^2",
            "x/(1 - cos(x))",
            "x/sin(2x)",
            "exp(x) + 1e-99/(x - 1)",
            "abs(x)^101",
        ),
    ],
)
def test_a_singular_function_is_refused(text):
    for attempt in (lambda: st.chebyshev.coefficients(text), lambda: st.chebyshev.tau(text, 1)):
        with pytest.raises(st.DomainError, match="analytic on the support"):
            attempt()


@pytest.mark.parametrize(
    "arguments", [("x", 0), ("x", 10**9), ("a*x",), ("x > 1",), ("x^9999 + x",), ("x", 4, 0)]
)
def test_bad_input_is_refused(arguments):
    with pytest.raises(st.InputError):
        st.chebyshev.coefficients(*arguments)


def test_an_unevaluated_coefficient_prints_and_pickles():
    tau = st.chebyshev.tau("sqrt(a + x)", 2)
    assert pickle.loads(pickle.dumps(tau)) == tau
    assert sp.latex(tau**2) == r"\left(\tau_{2}\left[\sqrt{a + x}\right]\right)^{2}"


@settings(max_examples=15)
@given(some.fractions(-3, 3, max_denominator=9), some.fractions("21/10", 6, max_denominator=20))
def test_the_series_sums_to_the_function(a, b):
    f = sp.cos(a * x**2) * sp.sqrt(b + x)
    first, *rest = map(float, st.chebyshev.coefficients(f, count=130, digits=15))
    total = first + 2 * sum(c * mpmath.cos(k) for k, c in enumerate(rest, 1))
    assert total == pytest.approx(float(f.subs(x, 2 * sp.cos(1))), abs=1e-13)
