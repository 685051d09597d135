import math
import pickle

import mpmath
import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as some

import spiketheory as st
from spiketheory import Law

SIGNS = Law.from_atoms([-1, 1])
THREE = Law.from_population([1, 4, 12], ["1/2", "3/10", "1/5"], ratio="1/20")
z, g = st.symbols.z, sp.Symbol("g")


def close(left, right, tolerance=1e-13):
    np.testing.assert_allclose(left, right, rtol=tolerance, atol=0)


def silverstein(point, values, weights, ratio):
    """The companion's Stieltjes transform: the one root above the axis, in 50 digits."""
    with mpmath.workdps(50):
        m = sp.Symbol("m")
        terms = sum(sp.Rational(w) * t / (1 + t * m) for t, w in zip(values, weights, strict=True))
        polynomial = sp.Poly(
            sp.numer(sp.together(-1 / m + sp.Rational(ratio) * terms - sp.Rational(point))), m
        )
        return complex(
            max(
                mpmath.polyroots(
                    list(map(int, (polynomial.clear_denoms()[1]).all_coeffs())), 200, extraprec=200
                ),
                key=mpmath.im,
            )
        )


@pytest.mark.parametrize(
    "own, built_in",
    [
        (Law.from_r_transform("z"), st.Semicircle()),
        (Law.from_density("sqrt(4 - x^2)", (-2, 2)), st.Semicircle()),
        (Law.from_s_transform("1/(1 + 2z)"), st.MarchenkoPastur(ratio=2)),
        (Law.from_population([1], ratio="1/3"), st.MarchenkoPastur(ratio="1/3")),
        (
            2 * st.MarchenkoPastur(ratio="1/2") * st.MarchenkoPastur(ratio="1/4"),
            st.CrossCovariance(q_x="1/2", q_y=2),
        ),
        (Law.from_s_transform("(5 + z)/(2 + z)"), st.Wachter(q_x="1/5", q_y="2/5")),
        (Law.from_s_transform("(5 + 2z)/(1 + 2z)"), st.Wachter(q_x="2/5", q_y="1/5")),
    ],
    ids=repr,
)
def test_the_general_routines_reproduce_the_closed_forms(own, built_in):
    assert own.equation == built_in.equation and own.atoms == built_in.atoms
    (lower, upper), width = map(float, own.support[0]), built_in.upper_edge() - built_in.lower_edge()
    close([lower, upper], [built_in.lower_edge(), built_in.upper_edge()])
    x = lower + width * np.array([-0.3, 1e-9, 0.013, 0.4, 0.77, 1 - 1e-9, 1.5])
    arguments = {"pdf": x, "cdf": x, "ppf": [0, 0.1, 0.7, 0.99, 1], "moment": range(9)}
    arguments |= {"cauchy": [*x, *(x + 1e-3j), *(x - 2j), 1e9], "r_transform": [-0.05, 0, 0.1]}
    for name, points in arguments.items():
        close(getattr(own, name)(points), getattr(built_in, name)(points), 2e-13)
    for kind in ("additive", "multiplicative", "rectangular"):
        if hasattr(own, name := f"{kind}_spike") and hasattr(built_in, name):
            one, other = getattr(own, name), getattr(built_in, name)
            close(one.threshold(), threshold := other.threshold())
            strengths = threshold * np.array([0, 0.5, 1 + 1e-6, 1.5, 1e4])
            close(one.outlier(strengths), other.outlier(strengths))
            close(one.overlap(strengths), other.overlap(strengths), 2e-13)


def test_the_cross_covariance_is_a_free_product_for_all_ratios():
    q_x, q_y = st.symbols.q_x, st.symbols.q_y
    product = q_y * st.MarchenkoPastur(ratio=q_x) * st.MarchenkoPastur(ratio=q_x / q_y)
    assert product.equation == st.CrossCovariance().equation
    assert product.s_transform.exact(z=0, q_x=1, q_y=3) == sp.Rational(1, 3)
    with pytest.raises(st.InputError, match="needs a number for q_x, q_y"):
        _ = product.pdf


def test_a_population_of_three_atoms():
    edges = [float(end) for interval in THREE.support for end in interval]
    x = [*np.linspace(0.7, 14.6, 12), *(edge * (1 + side * 1e-10) for edge in edges for side in (-1, 1))]
    m = np.array([silverstein(point, [1, 4, 12], ["1/2", "3/10", "1/5"], "1/20") for point in x])
    close(THREE.pdf(x=x), np.where(m.imag > 1e-30, 20 * m.imag / np.pi, 0))
    assert [THREE.cdf.exact(x=x) for x in (0, 2, 7, 15)] == [0, sp.Rational(1, 2), sp.Rational(4, 5), 1]
    assert THREE.ppf.exact(p="1/2") == THREE.support[0][1]
    close(THREE.cdf(x=THREE.ppf(p=[0.1, 0.6, 0.95])), [0.1, 0.6, 0.95])
    assert THREE.moment.exact(n=2) == sp.Rational(341, 10) + sp.Rational(41, 10) ** 2 / 20


def test_edges_are_algebraic_numbers():
    edge = THREE.upper_edge.exact()
    assert (
        abs(edge.rewrite(sp.CRootOf).evalf(45) - sp.Float(str(THREE.upper_edge.evalf(digits=45)), 45)) < 1e-42
    )
    assert sp.rem(sp.discriminant(THREE.equation, g).subs(z, sp.Symbol("x")), edge.polynomial) == 0
    assert pickle.loads(pickle.dumps(edge)) == edge
    assert THREE.pdf.exact(x=edge) == 0
    threshold = THREE.additive_spike.threshold
    close(float(THREE.cauchy.evalf(z=edge)), 1 / threshold())
    assert THREE.additive_spike.overlap.exact(strength=threshold.exact()) == 0


def test_a_spike_in_the_population():
    spike, alpha = Law.from_population([1, 3], ratio="1/2").population_spike, sp.Symbol("alpha")
    psi = alpha * (1 + (1 / (alpha - 1) + 3 / (alpha - 3)) / 4)
    close(spike.threshold(), float(sp.nsolve(psi.diff(alpha), 4.5, prec=30)))
    assert spike.outlier.exact(strength=9) == psi.subs(alpha, 9)
    assert spike.overlap.exact(strength=9) == (alpha * psi.diff(alpha) / psi).subs(alpha, 9)


def test_a_cusp_and_edges_where_the_density_diverges():
    cusp, arcsine = SIGNS + st.Semicircle(), SIGNS + SIGNS
    assert cusp.support == [(-3 * sp.sqrt(3) / 2, 3 * sp.sqrt(3) / 2)] and cusp.pdf(x=0) == 0
    close(cusp.pdf(x=1e-21), math.sqrt(3) / (2 * math.pi) * 1e-7, 1e-12)
    assert cusp.additive_spike.outlier.exact(strength="3/2") == sp.Rational(8, 3)
    close(arcsine.cdf(x=[-1, 0, 1.999]), 0.5 + np.arcsin([-0.5, 0, 0.9995]) / np.pi)
    assert arcsine.additive_spike.threshold.exact() == 0
    with pytest.raises(st.DomainError):
        arcsine.cauchy(z=2)


def test_atoms_beside_and_inside_the_continuous_part():
    quarter = Law.from_atoms([0, 1], ["1/4", "3/4"])
    projections = quarter * Law.from_atoms([0, 1], ["1/3", "2/3"])
    assert projections.atoms == {0: sp.Rational(1, 3), 1: sp.Rational(5, 12)}
    assert projections.additive_spike.outlier(strength=0) == 1 > projections.upper_edge()
    compressed = quarter * st.Semicircle()
    assert compressed.atoms == {0: sp.Rational(1, 4)}
    close(compressed.cdf(x=[-1e-20, 0]), [3 / 8, 5 / 8])
    close(compressed.ppf(p=[0.4, 0.6, 0.625 + 0.75 * 0.3]), [0, 0, 0.75**0.5 * st.Semicircle().ppf(p=0.8)])
    assert list(SIGNS.ppf(p=[0, 0.5, 0.6])) == [-1, -1, 1] and SIGNS.support == []


def test_fuss_catalan_moments_and_many_digits():
    law = Law.from_s_transform("1/(1 + z)^3")
    assert law.moment.exact(n=200) == math.comb(800, 200) // 601
    assert law.multiplicative_spike.threshold.exact() == 3
    shifted, white = Law.from_r_transform("z + 5"), st.Semicircle()
    assert str(shifted.pdf.evalf(x="16/3", digits=400)) == str(white.pdf.evalf(x="1/3", digits=400))
    assert str(shifted.cdf.evalf(x="16/3", digits=100)) == str(white.cdf.evalf(x="1/3", digits=100))


@settings(max_examples=8)
@given(some.lists(some.integers(-6, 6), min_size=2, max_size=3, unique=True), some.integers(1, 4))
def test_a_deformed_semicircle_solves_pastur_s_equation(values, width):
    law, points = Law.from_atoms(values) + st.Semicircle() * width, np.linspace(-9, 9, 7) + 0.01j
    found = law.cauchy(z=points)
    assert np.all(found.imag < 0)  # the equation has no other such root
    close(found, np.mean([1 / (points - width**2 * found - value) for value in values], axis=0), 1e-11)


def test_densities_that_are_algebraic():
    kesten = Law.from_density("sqrt(8 - x^2)/(9 - x^2)", ("-sqrt(8)", "sqrt(8)"))
    assert [kesten.moment.exact(n=n) for n in (2, 4, 6)] == [3, 15, 87]  # closed walks on the 3-regular tree
    assert kesten.equation == (SIGNS + SIGNS + SIGNS).equation


def test_densities_that_are_not():
    uniform, beta = Law.from_density("1", (0, 1)), Law.from_density("x(1 - x)", (0, 1))
    theta = np.array([0.1, 1, 30])
    close(uniform.additive_spike.outlier(theta), -1 / np.expm1(-1 / theta))
    close(uniform.additive_spike.overlap(theta), 1 / (2 * theta * np.sinh(0.5 / theta)) ** 2)
    close(
        uniform.cauchy(z=[2, 0.25, 0.3 - 1j]),
        [np.log(2), np.log(1 / 3) - np.pi * 1j, np.log((0.3 - 1j) / (-0.7 - 1j))],
    )
    assert str((beta / "1/3" - 1).additive_spike.threshold.evalf(digits=30)) == "1." + "0" * 29
    close([beta.cdf(x=0.25), beta.ppf(p=5 / 32), beta.moment(n=2)], [5 / 32, 0.25, 0.3])
    close(Law.from_density("abs(x)", [(-1, 0), (0, 1)]).cdf(x=0.5), 5 / 8)
    for refused in (
        beta.additive_spike.threshold.ball,
        lambda: uniform.additive_spike.overlap(strength=1e-3),
    ):
        with pytest.raises(st.PrecisionError):
            refused()


def test_linear_statistics():
    white, f = Law.from_population([1], ratio="1/3"), "x^4 - 2x + 3log(x) - log(7 - x)"
    for name in ("mean", "variance"):
        expected = getattr(st.lss("spiked_covariance", f, ratio="1/3"), name)
        close(getattr(white.lss(f), name)(w4=[1, 3, 9]), expected(w4=[1, 3, 9]))
    assert THREE.lss("x", noise="sech").variance.exact() == 4 * sp.Rational(341, 200)
    close(THREE.lss("log(x)").variance(), -2 * math.log(0.95))


@pytest.mark.parametrize(
    "law, f",
    [
        (Law.from_population([1, 5], ratio=2), "x^3 + 9log(1 + x)"),
        (st.Wachter(q_x="1/4", q_y="1/5"), None),
        (Law.from_atoms([-1, 2]) * st.MarchenkoPastur(ratio="1/4") - 1, None),
        (Law.from_density("x", [(0, 1), (2, 3)]), None),
    ],
    ids=repr,
)
def test_the_cross_check_supports_true_laws(law, f):
    check = st.cross_check(law, f, size=120, draws=10)
    assert check.verdict == "supported", check
    assert {comparison.witness for comparison in check.comparisons} == {"quadrature", "simulation"}


def test_the_cross_check_refutes_false_formulas():
    law = SIGNS + st.Semicircle()
    law.additive_spike.overlap = (SIGNS * 2 + st.Semicircle() * 2).additive_spike.overlap
    refuted = [c for c in st.cross_check(law, size=200, draws=10).comparisons if c.verdict == "refuted"]
    assert [(c.quantity, c.witness) for c in refuted] == [
        ("additive overlap at 2.3", witness) for witness in ("quadrature", "simulation")
    ]


@pytest.mark.parametrize("ratio", ["1/2", 1, 3, 0.01, "0.999"])
def test_large_marchenko_pastur_arrays_agree_with_single_points(ratio):
    law = st.MarchenkoPastur(ratio=ratio)
    lower, upper = law.lower_edge(), law.upper_edge()
    offsets = (upper - lower) * np.logspace(-15, 0.3, 150)
    x = np.concatenate([lower + offsets, upper - offsets, [lower, upper, 0, -1, 1e300]])
    for formula in (law.pdf, law.cdf):
        close(formula(x=x), [formula(x=float(point)) for point in x])
        close(formula(x=(grid := np.linspace(-3, 9, 10**5)))[::999], formula(x=list(grid[::999])))
        with pytest.raises(st.DomainError):
            formula(x=np.append(x, np.nan))
    p = np.linspace(0, 1, 400)
    close(law.ppf(p=p)[::57], [float(law.ppf.evalf(p=float(share))) for share in p[::57]])


def test_the_boundary_of_the_probability_laws():
    for inside, outside in (("z + z^3/4", "z + z^3*0.2501"), ("z - z^3/12", "z - z^3/11.99")):
        assert len(Law.from_r_transform(inside).support) == 1
        with pytest.raises(st.InputError, match="not the R-transform of a probability law"):
            Law.from_r_transform(outside)


@pytest.mark.parametrize(
    "make, cause",
    [
        (lambda: Law.from_r_transform("-z"), "singular off the real axis"),
        (lambda: Law.from_r_transform("1/z"), "finite at 0"),
        (lambda: Law.from_r_transform("exp(z)"), "rational function"),
        (lambda: Law.from_r_transform("a z"), "one variable"),
        (lambda: Law.from_r_transform("(1 + z)^9999"), "limit is 16"),
        (lambda: Law.from_s_transform("(1 + z)/(3 + z)"), "no proper mass at 0"),
        (lambda: Law.from_s_transform("z"), "not zero at 0"),
        (lambda: Law.from_atoms([1, 2], [0.5, 0.4]), "sum to 1"),
        (lambda: Law.from_atoms([1, 2], [2, -1]), "negative"),
        (lambda: Law.from_atoms([1, 2], [1]), "2 values and 1 weights"),
        (lambda: Law.from_atoms([math.nan]), "rational number"),
        (lambda: Law.from_atoms([]), "not empty"),
        (lambda: Law.from_atoms(range(100)), "limit is 15"),
        (lambda: Law.from_population([-1, 2], ratio=1), "cannot be negative"),
        (lambda: Law.from_population([1, 2], ratio=0), "ratio > 0"),
        (lambda: Law.from_density("x", (-1, 2)), "negative at"),
        (lambda: Law.from_density("1 + exp(-1e12 (x - 1/3)^2)", (0, 1)), "too narrow a peak near 0.33"),
        (lambda: Law.from_density("1/x", (0, 1)), "does not converge"),
        (lambda: Law.from_density("exp(-x)", (0, "oo")), "finite"),
        (lambda: Law.from_density("1", [(0, 2), (1, 3)]), "ascend"),
        (lambda: Law.from_density("1", (0, 1)) + SIGNS, "not known to be algebraic"),
        (lambda: SIGNS * st.Semicircle(), "no mass below 0"),
        (lambda: SIGNS * "sqrt(2)", "rational number"),
        (lambda: SIGNS.multiplicative_spike.threshold, "none below"),
        (lambda: SIGNS.upper_edge, "no continuous part"),
        (lambda: THREE + Law.from_population([1, 2, 3], ratio="1/2"), "limit is"),
        (lambda: THREE.lss("((x + 1)^20 + 1)^20"), "limited to 24"),
        (lambda: THREE.lss("sqrt(x)"), "the term sqrt"),
        (lambda: THREE.lss("log(x - 2)"), "not finite and real"),
        (lambda: st.Wachter(q_x=0.5, q_y=0.5), "q_x \\+ q_y < 1"),
        (lambda: st.cross_check(st.MarchenkoPastur()), "needs a number for ratio"),
    ],
)
def test_what_is_refused(make, cause):
    with pytest.raises(st.InputError, match=cause):
        make()
