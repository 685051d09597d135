import numpy as np
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as some
from scipy.integrate import quad

import spiketheory as st

LAWS = [
    st.Semicircle(),
    *(st.MarchenkoPastur(ratio=ratio) for ratio in ("1/3", 1, 3)),
    *(st.CrossCovariance(q_x=q_x, q_y=q_y) for q_x, q_y in (("1/3", 2), (3, "1/2"), (2, 5), ("1/2", "1/5"))),
]
laws = pytest.mark.parametrize("law", LAWS, ids=repr)
ratios = some.floats(0.05, 20)


def average(law, f, upto=None):
    lower, width = law.lower_edge(), (upto or law.upper_edge()) - law.lower_edge()

    def integrand(angle):
        x = lower + width * np.sin(angle) ** 2
        return f(x) * law.pdf(x=float(x)) * width * np.sin(2 * angle)

    return quad(integrand, 0, np.pi / 2, complex_func=True, epsabs=1e-12)[0] + law.atom() * f(0.0)


@pytest.mark.parametrize(
    ("z", "value"),
    [
        (-3, 0.381966011250105),
        (-1j, -0.618033988749895j),
        (1e9, -1e-9),
        (1.0, -0.5 + 0.75**0.5 * 1j),
        (np.conj(-3 + 0j), 0.381966011250105),
    ],
)
def test_semicircle_stieltjes_takes_the_right_branch(z, value):
    assert st.Semicircle().stieltjes(z=z) == pytest.approx(value, rel=1e-13)
    assert st.Semicircle().stieltjes(z=np.array([z, z]))[1] == pytest.approx(value, rel=1e-13)


def test_marchenko_pastur_where_other_packages_fail():
    half, wide = st.MarchenkoPastur(ratio=0.5), st.MarchenkoPastur(ratio=2)
    assert half.stieltjes(z=[0, 1e-12, 4]) == pytest.approx([2, 2, -0.3596117967977924])
    assert half.pdf(x=0) == 0
    assert wide.cdf(x=[-1, 0, 0.1, 1]) == pytest.approx([0, 0.5, 0.5, 0.6591549430918954], rel=1e-13)
    assert wide.ppf(p=[0, 0.5]).tolist() == [0, 0]
    assert st.MarchenkoPastur(ratio=1).cdf(x=1) == pytest.approx(0.6089977810442293, rel=1e-13)
    with pytest.raises(st.DomainError):
        wide.stieltjes(z=0)


@laws
def test_the_density_gives_every_other_quantity(law):
    middle = (2 * law.lower_edge() + law.upper_edge()) / 3
    for n in range(4):
        assert average(law, lambda x, n=n: x**n) == pytest.approx(law.moment(n=n), abs=1e-9)
    assert average(law, lambda x: 1, upto=middle) == pytest.approx(law.cdf(x=middle), abs=1e-9)
    for z in (-2.5, law.upper_edge() + 1, 1 + 1j, 0.3 - 2j, -4 + 0.1j):
        assert average(law, lambda x, z=z: 1 / (x - z)) == pytest.approx(law.stieltjes(z=z), abs=1e-9)
    assert law.stieltjes(z=middle) == pytest.approx(law.stieltjes(z=middle + 1e-20j))
    assert law.stieltjes(z=middle).imag == pytest.approx(np.pi * law.pdf(x=middle))


@laws
def test_inverse_transforms_invert(law):
    z = np.array([law.upper_edge() + 0.1, 50 + 9j, 3 * law.upper_edge()])
    g = law.cauchy(z=z)
    t = z * g - 1
    np.testing.assert_allclose(law.inverse_cauchy(z=g), z, rtol=1e-11)
    np.testing.assert_allclose(law.r_transform(z=g), z - 1 / g, rtol=1e-9)
    np.testing.assert_allclose(law.s_transform(z=t), (1 + t) / (t * z), rtol=1e-9)


@laws
def test_quantiles_invert_the_distribution(law):
    p = law.atom() + (1 - law.atom()) * np.array([0.01, 0.4, 0.999])
    np.testing.assert_allclose(law.cdf(x=law.ppf(p=p)), p, rtol=1e-12)
    assert law.ppf(p=1) == law.upper_edge()
    assert float(law.ppf.ball(p=p[1], digits=30)) == pytest.approx(law.ppf(p=p[1]), rel=1e-13)


@pytest.mark.parametrize(("n_x", "n_y"), [(150, 600), (600, 150), (450, 600)])
def test_cross_covariance_is_the_law_of_its_matrix(n_x, n_y):
    rng = np.random.default_rng(0)
    cross = rng.standard_normal((n_x, 300)) @ rng.standard_normal((300, n_y)) / 300
    eigenvalues = np.linalg.eigvalsh(cross @ cross.T).round(9)
    law, grid = st.CrossCovariance(q_x=n_x / 300, q_y=n_y / 300), np.linspace(0, eigenvalues[-1], 30)
    np.testing.assert_allclose((eigenvalues[:, None] <= grid).mean(axis=0), law.cdf(x=grid), atol=0.02)
    assert eigenvalues[-1] == pytest.approx(law.upper_edge(), rel=0.08)


@given(ratios, ratios)
def test_d_transform_is_the_product_of_both_sides(q_x, q_y):
    left, right = st.formula("cross_covariance.cauchy"), st.formula("cross_covariance.d_transform")
    sigma = 1.1 * st.formula("cross_covariance.upper_edge")(q_x=q_x, q_y=q_y) ** 0.5
    product = sigma**2 * left(z=sigma**2, q_x=q_x, q_y=q_y) * left(z=sigma**2, q_x=q_y, q_y=q_x)
    assert right(z=sigma, q_x=q_x, q_y=q_y) == pytest.approx(product, rel=1e-12)


def test_exact_values():
    assert [st.Semicircle().moment.exact(n=n) for n in range(7)] == [1, 0, 1, 0, 2, 0, 5]
    assert st.CrossCovariance(q_x=1, q_y=1).moment.exact(n=4) == sp.binomial(12, 4) / 9  # Fuss–Catalan
    assert st.CrossCovariance(q_x="1/2", q_y="1/2").lower_edge.exact() == 0
    assert st.Semicircle().cdf.exact(x=1).expand() == sp.Rational(2, 3) + sp.sqrt(3) / (4 * sp.pi)


def test_a_quantile_near_zero_keeps_its_relative_accuracy():
    """The semicircle's mass is 1/2 + x/π − x³/(24π) + ..., so that x = y + y³/24 + ... at y = π (p − 1/2)."""
    p = 0.5 + np.array([1e-5, -1e-7, 1e-9])
    y = np.pi * (p - 0.5)
    np.testing.assert_allclose(st.Semicircle().ppf(p=p), y + y**3 / 24, rtol=1e-13)


@pytest.mark.parametrize("ratio", ["1/1000", "1/2", 1, 1.000001, 3])
def test_a_long_array_of_marchenko_pasturs_cdf_keeps_its_digits_up_to_the_edges(ratio):
    law = st.MarchenkoPastur(ratio=ratio)
    lower, upper, shares = law.lower_edge(), law.upper_edge(), np.geomspace(1e-12, 0.5, 20)
    x = np.r_[-1, 0, lower, upper, 20, lower + (upper - lower) * shares, upper - (upper - lower) * shares]
    expected = [float(law.cdf.evalf(x=point, digits=17)) for point in x]
    np.testing.assert_allclose(law.cdf(x=np.tile(x, 6))[: x.size], expected, rtol=1e-13, atol=0)
