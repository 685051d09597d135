"""The float evaluator on formulas that nobody tuned, against mpmath at 200 digits."""

from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy as sp
from hypothesis import assume, given, settings
from hypothesis import strategies as some
from sympy.codegen.cfunctions import log1p

import spiketheory as st

x, y, z = sp.Symbol("x", positive=True), sp.Symbol("y", real=True), sp.Symbol("z")

UNARY = [
    *(lambda a: a**2, lambda a: sp.sqrt(a**2 + x), lambda a: sp.log(1 + a**2), lambda a: sp.Max(0, a)),
    *(lambda a: a - 1, lambda a: a / 3, lambda a: sp.exp(sp.atan(a)), sp.cos, sp.erf),
]
BINARY = [
    *(lambda a, b: a + b, lambda a, b: a - b, lambda a, b: a * b, lambda a, b: a / (x + b**2)),
    lambda a, b: sp.Piecewise((a, x > 2 * y - 1), (b, True)),
]
expressions = some.recursive(
    some.sampled_from([x, y, sp.sqrt(x), x * y, sp.sqrt(2) * y]),
    lambda parts: (
        some.builds(lambda f, a: f(a), some.sampled_from(UNARY), parts)
        | some.builds(lambda f, a, b: f(a, b), some.sampled_from(BINARY), parts, parts)
    ),
    max_leaves=6,
)


def reference(expr, symbols, *columns):
    function = sp.lambdify(symbols, expr, "mpmath")
    with mpmath.workdps(200):
        return [complex(function(*map(mpmath.mpmathify, point))) for point in zip(*columns, strict=True)]


@settings(max_examples=150)
@given(expressions, some.sampled_from([1e-14, 1e-7, 1e-2, 1, 20]), some.integers(0, 100))
def test_any_formula_is_accurate_near_its_cancellations(expr, spread, seed):
    assume(expr.free_symbols)
    xs, ys = np.exp(spread * np.random.default_rng(seed).uniform(-1, 1, (2, 8)))
    formula, expected = st.Formula(expr, parameters=[x, y]), reference(expr, [x, y], xs, ys)
    np.testing.assert_allclose(formula(xs, ys), expected, rtol=1e-13, atol=1e-180)
    np.testing.assert_allclose(formula(xs[0], ys[0]), expected[0], rtol=1e-13, atol=1e-180)


@pytest.mark.parametrize(
    ("expr", "point"),
    [
        (sp.sqrt((z - 2) * (z + 2)), -1e-17 + 1j),  # the radicand's imaginary part is lost to rounding
        (sp.log((z - 2) * (z + 2)), -1e-17 + 1j),
        (sp.asin(z), 2 + 0j),  # NumPy takes the other side of this cut
        (sp.acos(z), 2 + 0j),
        (sp.erf((-1) ** sp.Rational(1, 4) * z), 0.5),
    ],
)
def test_a_branch_is_never_left_to_rounding(expr, point):
    (expected,) = reference(expr, [z], [point])
    assert st.Formula(expr)(point) == pytest.approx(expected, rel=1e-13)
    assert st.Formula(expr)([point] * 2000) == pytest.approx([expected] * 2000, rel=1e-13)


@pytest.mark.parametrize(
    ("expr", "point"),
    [
        (x**2 / (1 + sp.Integer(10) ** 280 * x**2), 1e50),
        (x / (1 + sp.exp(x)) ** 8 * sp.cosh(x) ** 8, 90.0),
        (sp.erfc(x) ** 2 * sp.cosh(x**2), 20.0),
    ],
)
def test_an_overflow_on_the_way_costs_no_digits(expr, point):
    (expected,) = reference(expr, [x], [point])
    assert st.Formula(expr)(point) == pytest.approx(expected, rel=1e-13, abs=0)
    assert st.Formula(expr)([point, point])[0] == pytest.approx(expected, rel=1e-13, abs=0)


def test_a_large_array_is_checked_against_the_domain():
    snr = np.linspace(0, 0.7, 200_000)
    assert st.formula("spiked_mean.test.error")(snr=snr, ratio=0.5)[0] == 1
    for bad, message in ((0.71, "snr = 0.71"), (np.nan, "snr = nan"), (-1e-300, "snr >= 0")):
        with pytest.raises(st.DomainError, match=message):
            st.formula("spiked_mean.test.error")(snr=np.insert(snr, 150_000, bad), ratio=0.5)


@pytest.mark.parametrize("expr", [y, -y, 2 * y + 1, sp.Abs(y) * y, sp.re(z), sp.re(z) * 2 + sp.im(z)])
def test_the_arguments_are_neither_changed_nor_returned(expr):
    argument = np.linspace(-1, 1, 150_000) + (1j if expr.has(z) else 0)
    before, values = argument.copy(), st.Formula(expr)(argument)
    assert not np.shares_memory(values, argument)
    np.testing.assert_array_equal(argument, before)


@pytest.mark.parametrize(
    "name", ["marchenko_pastur.pdf", "marchenko_pastur.cdf", "marchenko_pastur.stieltjes"]
)
def test_a_million_points_agree_with_a_few_at_a_time(name):
    formula, points = st.formula(name), np.linspace(4, 0.001, 1_000_003)  # real at first, and then complex
    few = [formula(points[start::10_007], ratio=0.5) for start in (0, 9_309)]
    values = formula(points, ratio=0.5)
    np.testing.assert_allclose([values[0::10_007], values[9_309::10_007]], few, rtol=2e-13)
    with pytest.raises(st.DomainError, match="nan"):
        formula(np.append(points, np.nan), ratio=0.5)


def test_the_imaginary_part_of_a_root_that_turns_complex():
    assert st.Formula(sp.im(sp.sqrt(y), evaluate=False))([4, -9]).tolist() == [0, 3]
    values = st.Formula(sp.im(sp.atanh(x + sp.S.Half)))(np.linspace(0.1, 0.4, 100_000))
    values += 1
    assert (values == 1).all()
    mixed = st.Formula(sp.im(sp.atanh(x + y ** sp.Rational(1, 4))))(x=[0.25, 2], y=1 / 16)
    assert mixed.tolist() == pytest.approx([0, -np.pi / 2], rel=1e-13, abs=0)


def test_text_fractions_and_long_integers_are_exact_in_an_array():
    overlap, near = st.formula("spiked_wigner.overlap"), "1.0000000001"
    assert overlap(snr=[near, Fraction(near), 0.5]).tolist() == [9.999999999e-11, 9.999999999e-11, 0]
    assert st.Formula(y - sp.Rational(1, 10))([0.1, "0.1"]).tolist() == [5.551115123125783e-18, 0]
    assert st.Formula(y - 2**53)(2**53 + 1) == st.Formula(y - 2**53)([2**53 + 1])[0] == 1
    wide = st.Formula(x * (y - 1))(x=np.arange(1.0, 301), y=[[near], ["3"]])
    np.testing.assert_allclose(wide, np.outer([1e-10, 2], np.arange(1, 301)), rtol=1e-13)
    with pytest.raises(st.DomainError, match="x > 0"):
        st.Formula(x)(["1", "-1e-400"])


@pytest.mark.parametrize(
    ("expr", "points"),
    [
        (sp.besselk(sp.Rational(1, 4), x) ** 4, np.linspace(1.8, 2.1, 60)),
        (sp.besseli(-sp.Rational(1, 4), x) ** 4, np.linspace(1, 25, 60)),
        (sp.erfc(x) ** 3 * sp.Integer(10) ** 200, np.linspace(12, 15, 60)),
        (sp.gamma(y) ** 8, np.linspace(-27.9, -27.1, 60)),
        ((2 * z + 1) ** (sp.S(11) / 4) - 6 * z ** (sp.S(11) / 4), np.geomspace(1e40, 1e90, 60) * (1 + 1j)),
        (log1p(z), np.geomspace(1e-9, 1e-3, 60) * (2 - 1j)),
    ],
)
def test_the_errors_of_the_libraries_own_functions_are_allowed_for(expr, points):
    expected = reference(expr, list(expr.free_symbols), points)
    np.testing.assert_allclose(st.Formula(expr)(points), expected, rtol=1e-13)


def test_constants_have_every_bit_of_extended_precision():
    """Where `longdouble` has 113 bits, the first point is trusted in it. Where it has 64, the second."""
    points, expr = np.array([1.33e-20, 1e-4]), sp.sqrt(2 + x) - sp.sqrt(2)
    np.testing.assert_allclose(st.Formula(expr)(points), reference(expr, [x], points), rtol=1e-13)


def test_a_sign_and_a_negated_condition_are_never_left_to_rounding():
    points = [0.1, np.nextafter(0.1, 0), 2, 0.5]
    assert st.Formula(sp.sign(10 * y - 1) * sp.sign(y - 2))(points).tolist() == [-1, 1, 0, -1]
    outside = st.Formula(sp.Piecewise((1, ~((10 * y > 1) & (y < 2))), (0, True)))
    assert outside(points).tolist() == [outside(point) for point in points] == [0, 1, 1, 0]
