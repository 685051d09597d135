"""rm.Model, against closed forms, exact moments and draws."""

import pickle
import time
from types import SimpleNamespace

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as some
from matplotlib.figure import Figure
from pytest import approx
from spiketheory.derivations.models import _views
from sympy import Identity, Trace, sqrt

import spiketheory as st
from spiketheory import matrices as rm
from spiketheory.matrices.pencil.spectrum import resolvent

N, snr, ratio = rm.N, st.symbols.snr, st.symbols.ratio
W, V, u, t = rm.wigner("W", N), rm.wigner("V", N), rm.vector("u", N), rm.vector("t", N)
P, ONE = u * u.T, Identity(N)
A, B, v = rm.iid("A", N, N / 4), rm.iid("B", N, N / 4), rm.vector("v", N / 4)
SPIKED = A * (Identity(N / 4) + 2 * v * v.T)
X = rm.iid("X", ratio * N, N)
GREEN = (3 * ONE - W).inv()
WIGNER = rm.Model(W + sqrt(snr) * P)


def anticommutator(first, second):
    return first * second + second * first


@pytest.mark.parametrize(
    ("matrix", "column", "outlier", "overlap"),
    [
        (anticommutator(W + 2 * P, V), u, 3.35410196624968, 0.1),
        (anticommutator(W + 2 * P, V + 1.5 * P), u, 7.32145080945244, 0.817724994866),
        ((W + 1.5 * P) ** 2 + V, u, 5.00213675213675, 0.490011632023),
        (SPIKED.T * SPIKED - B.T * B, v, 8.31066176470588, 0.962553738073),
        ((B.T * B).inv() * SPIKED.T * SPIKED, v, 12.9130434782609, 0.659090909091),
    ],
)
def test_outliers_and_overlaps_that_another_program_found(matrix, column, outlier, overlap):
    model = rm.Model(matrix)
    assert (model.outlier(), model.overlap(column)()) == (approx(outlier, 1e-13), approx(overlap, 1e-11))


def test_the_spiked_wigner_matrix_prints_the_textbook_formulas():
    assert WIGNER.outlier.expr == sp.Piecewise((sqrt(snr) + 1 / sqrt(snr), snr > 1), (2, True))
    assert WIGNER.overlap(u).expr == sp.Piecewise((1 - 1 / snr, snr > 1), (0, True))
    assert WIGNER.threshold(snr).expr == 1
    assert str(WIGNER.equations) == "g = 1/(z - g)"


def test_closed_forms_of_rival_spikes_and_of_a_fisher_matrix():
    rivals = rm.Model(W + snr * P + ratio * t * t.T).outlier.expr
    assert [rivals.subs({snr: 2, ratio: value}) for value in (1, 4)] == [
        sp.Rational(5, 2),
        sp.Rational(17, 4),
    ]
    assert rm.Model((B.T * B).inv() * SPIKED.T * SPIKED).overlap(v).exact() == sp.Rational(29, 44)


def test_floats_keep_their_digits_at_and_beside_a_threshold():
    values = np.array([0, 0.5, 1, 1 + 1e-12, 1.001, 4, 1e12])
    expected = st.SpikedWigner().overlap(snr=values), st.SpikedWigner().outlier(snr=values)
    np.testing.assert_allclose((WIGNER.overlap(u)(snr=values), WIGNER.outlier(snr=values)), expected, 1e-13)
    assert WIGNER.overlap(u)(snr="1.0000000001") == approx(9.999999999e-11, rel=1e-13, abs=0)


@settings(max_examples=10, derandomize=True, deadline=None, database=None)
@given(some.floats(1e-3, 1e3), some.floats(1e-3, 1e3))
def test_a_spiked_mean_has_the_catalogues_values(strength, aspect):
    w = rm.vector("w", ratio * N)
    data, values = X + sqrt(snr) * w * u.T, {"snr": strength, "ratio": aspect}
    model, known = rm.Model(data * data.T), st.SpikedMean()
    assert model.outlier(**values) == approx(known.outlier(**values), rel=1e-13, abs=0)
    assert model.overlap(w)(**values) == approx(known.overlap(**values), rel=1e-13, abs=0)


def test_digits_are_enclosed():
    assert str(WIGNER.outlier.evalf(snr=2, digits=100)) == str(st.Formula(3 / sqrt(2)).evalf(digits=100))
    assert WIGNER.threshold(snr).ball(digits=40).contains(1)


@pytest.mark.parametrize("scale", [sp.Rational(1, 10**8), 10**8])
def test_the_scale_of_a_model_does_not_matter(scale):
    assert rm.Model(scale * (W + 2 * P)).outlier() == approx(2.5 * float(scale), rel=1e-13, abs=0)


def test_a_light_band_on_top_is_not_stepped_over():
    """A share of 1e-6 lies at 10, so the spike's eigenvalue at 2.5 is in a gap and is not the largest."""
    model = rm.Model(W + rm.diagonal("D", N, [10, 0], ["1/1000000", "999999/1000000"]) + 2 * P)
    assert model.outlier() == approx(10.1, abs=0.01) and model.overlap(u)() == 0
    assert model.outliers() == approx([2.5], abs=1e-4)


def test_outliers_below_between_and_above_the_bands_are_those_of_a_draw():
    matrix = rm.diagonal("D", N, [-4, 4]) + W / 2 + 6 * P - 5 * t * t.T
    model, spectrum = rm.Model(matrix), np.linalg.eigvalsh(rm.draw(matrix, 300, 0))
    (a, b), (c, d) = np.array(model.law.support, float)
    outside = spectrum[
        ((spectrum < a - 0.2) | (spectrum > b + 0.2)) & ((spectrum < c - 0.2) | (spectrum > d + 0.2))
    ]
    assert len(outside) == 4 and model.outliers() == approx(list(outside), abs=0.4)


def test_an_inner_edge_at_which_the_cauchy_transform_nearly_vanishes():
    Y, D = rm.iid("Y", N, 2 * N), rm.diagonal("D", N, [1, 4, "1/2"], ["1/4", "1/4", "1/2"])
    exact, numerical = (rm.Model(scale * (D + Y * Y.T)).law.support for scale in (1, sp.pi))
    assert np.array(numerical, float) == approx(np.pi * np.array(exact, float), 1e-13)


def test_spikes_on_atoms_and_equal_spikes():
    fixed = rm.Model(rm.diagonal("D", N, [-1, 1]) + P)
    assert fixed.outliers() == approx([(1 - 5**0.5) / 2, (1 + 5**0.5) / 2], 1e-14)
    assert rm.Model(rm.diagonal("D", N, [-1, 1]) - P).outlier() == 1
    twice = rm.Model(W + 2 * P + 2 * t * t.T)
    assert twice.outliers() == [2.5, 2.5]
    with pytest.raises(st.DomainError, match="multiple"):
        twice.overlap(u)()
    assert rm.Model(W + 2 * P + 3 * t * t.T).overlap(u)() == 0


def test_the_eigenvector_of_a_product_depends_on_its_order():
    metric = ONE + 3 * P
    for matrix in (metric.inv() * (W + 20 * P), (W + 20 * P) * metric.inv()):
        drawn = st.simulate(rm.Model(matrix).overlap(u), size=200, draws=5)
        assert drawn.mean == approx(drawn.predicted, abs=0.02)


@pytest.mark.parametrize("method", ["optimal", "cca"])
def test_the_latent_thresholds_are_the_pencils(method):
    matrix = {
        "optimal": _views.side_by_side(_views.latent, weighted=True),
        "cca": _views.canonical(_views.latent),
    }[method]
    values = {"b": "0.55" if method == "optimal" else "1.5", "q_x": "0.1", "q_y": "0.3"}
    expected = st.formula(f"latent.{method}.threshold")(**values)
    assert rm.Model(matrix).bind(**values).threshold("a")() == approx(expected, 1e-13)


def test_a_threshold_in_a_parameter_of_the_bulk_and_one_that_does_not_exist():
    w = rm.vector("w", ratio * N)
    data = X + sqrt(snr) * w * u.T
    assert rm.Model(data * data.T).threshold(ratio)(snr=[0.5, 2]) == approx([0.25, 4], 1e-13)
    with pytest.raises(st.DomainError, match=r"no threshold.*no outlier"):
        rm.Model(W - snr * P).threshold(snr)()
    with pytest.raises(st.DomainError, match="several values"):
        rm.Model(W + (snr - 3) ** 2 * P).threshold(snr)()


def test_a_small_equation_gives_an_algebraic_law():
    law, (z, g) = rm.Model(anticommutator(W, V)).law, sp.symbols("z g")
    assert isinstance(law, st.Law) and sp.expand(law.equation) == z * g**3 + g**2 - z * g + 1
    assert law.upper_edge.exact() == sqrt(sp.Rational(11, 2) + 5 * sqrt(5) / 2)
    assert (law + st.Semicircle()).moment.exact(n=2) == 3


@pytest.mark.parametrize("value", [0.25, 2])
def test_a_law_with_a_parameter_is_marchenko_pastur(value):
    ours, known = rm.Model(X * X.T).law, st.MarchenkoPastur()
    x, z = np.array([-1, 0, 0.3, 1, 2.2, 9]), np.array([1j, 1 - 1e-9j, 1, 9, -1e6])
    for name, arguments in (
        ("pdf", {"x": x}),
        ("cdf", {"x": x}),
        ("cauchy", {"z": z}),
        ("moment", {"n": 5}),
        ("atom", {}),
        ("upper_edge", {}),
    ):
        pair = (getattr(law, name)(ratio=value, **arguments) for law in (ours, known))
        np.testing.assert_allclose(*pair, 1e-13)


def test_a_numerical_law_has_the_bands_and_quantiles_of_the_algebraic_one():
    population = rm.diagonal(
        "D", N / 10, [sqrt(2), 10 * sqrt(2)]
    )  # irrational, so the pencil's own law is used
    Y = rm.iid("Y", N / 10, N)
    ours, known = rm.Model(population * Y * Y.T).law, st.Law.from_population([1, 10], ratio="1/10")
    assert np.array(ours.support, float) == approx(2**0.5 * np.array(known.support, float), 1e-13)
    assert ours.ppf(p=[0.3, 0.5]) == approx(2**0.5 * known.ppf(p=[0.3, 0.5]), 1e-12)
    assert pickle.loads(pickle.dumps(ours)).cdf(x=5) == 0.5


def test_vectors_of_equal_entries_are_not_independent():
    p, q = (rm.vector(name, N, "positive") for name in "pq")
    assert rm.Model(W + 2 * p * p.T + 2 * q * q.T).outliers() == [4.25]
    same, zero = Identity(N / 2), sp.ZeroMatrix(N / 2, N / 2)
    swap = sp.BlockMatrix([[zero, same], [same, zero]])  # it leaves p as it is
    assert rm.limit(p.T * swap * GREEN * p)() == approx((3 - 5**0.5) / 2, 1e-13)


def test_complex_matrices_have_the_same_limits():
    Z = rm.iid("Z", N, 2 * N, beta=2)
    assert rm.Model(Z * Z.adjoint() + 5 * P).outlier() == approx(5 + 2 * 5 / 4, 1e-13)
    with pytest.raises(st.InputError, match="adjoint"):
        rm.Model(Z * Z.T)


def random_polynomial(rng, depth):
    """A symmetric polynomial in Wigner, Wishart and diagonal matrices, with spikes."""
    number = sp.Rational(rng.choice([-5, -3, -1, 1, 2, 3, 5]), 2)
    if not depth:
        Y = rm.iid("Y", N, N / 2) + number * u * rm.vector("s", N / 2).T
        D = rm.diagonal("D", N, [-1, 2], ["1/4", "3/4"])
        return [W + number * P, V, D + number * t * t.T, Y * Y.T][rng.integers(4)]
    a, b = random_polynomial(rng, depth - 1), random_polynomial(rng, 0)
    return [a + number * b, anticommutator(a, b), b * a * b][rng.integers(3)]


@pytest.mark.parametrize("seed", range(4))
def test_random_expressions_have_the_exact_moments_and_the_spectrum_of_a_draw(seed):
    """The mass and the moments come from the transform near the spectrum, so a wrong branch would show."""
    matrix = (
        random_polynomial(np.random.default_rng(seed), 2)
        + sqrt(2) * rm.wigner("U", N) / 2
        + 4 * P
        + sp.pi * ONE / 7
    )
    model, drawn = rm.Model(matrix), rm.draw([matrix, u], 300, 0, draws=4)
    spectra, vectors = np.linalg.eigh(drawn[0])
    points = 1.3 * abs(spectra).max() * np.exp(1j * np.pi * (np.arange(64) + 0.5) / 64)
    transform = model.law.cauchy(z=points)
    for order in range(4):
        exact = rm.limit(Trace(matrix**order) / N)() if order else 1
        assert (points ** (order + 1) * transform).real.mean() == approx(
            exact, abs=1e-11 * abs(points[0]) ** order
        )
    x = np.quantile(spectra, [0.1, 0.5, 0.9])
    assert model.law.cdf(x=x) == approx([0.1, 0.5, 0.9], abs=0.01)
    assert model.outlier() == approx(spectra[:, -1].mean(), abs=0.05 * np.ptp(spectra))
    is_clear = (spectra[:, -1] - spectra[:, -2]).mean() > 0.08 * np.ptp(spectra)
    cosines = (vectors[..., -1] * drawn[1][..., 0]).sum(1)
    # Eigenvectors mix with close neighbours. At a threshold that falls only as the cube root of the size.
    allowance = 2 * (cosines**2).std(ddof=1) + (0.02 if is_clear else 2 * 300 ** (-1 / 3))
    assert model.overlap(u)() == approx((cosines**2).mean(), abs=allowance)


def test_limits_with_inverses():
    penalty = sp.Symbol("penalty", positive=True)
    inverse = (X * X.T + penalty * Identity(ratio * N)).inv()
    expected = 2 * st.MarchenkoPastur(ratio=2).stieltjes(z=[-1, -3])
    assert rm.limit(Trace(inverse) / N)(ratio=2, penalty=[1, 3]) == approx(expected, 1e-13)
    resolvent = (3 * ONE - W - P / 2).inv()
    g = (3 - sqrt(5)) / 2
    assert sp.simplify(rm.limit(Trace(resolvent * P)).exact() - g / (1 - g / 2)) == 0
    assert rm.limit(u.T * resolvent * t).exact() == 0
    assert rm.limit(Trace((X * X.T).inv()) / N).expr.equals(ratio / (1 - ratio))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: rm.Model(W * V), "need not be real"),
        (lambda: rm.Model(W + rm.iid("Z", N, N)), "need not be real"),
        (lambda: rm.Model((W + 10 * P - 3 * ONE).inv() * V), "need not be real"),
        (lambda: rm.Model(W.inv()), "singular in the limit"),
        (lambda: rm.Model((ONE - P).inv()), "singular in the limit"),
        (lambda: rm.Model((3 * ONE + W.inv()).inv()), "singular in the limit"),
        (lambda: rm.Model((X * X.T).inv()).outlier(ratio=[0.5, 1]), "singular in the limit.*ratio = 1"),
        (lambda: rm.Model(X), "square"),
        (lambda: rm.Model(X * X.T + W), "do not agree"),
        (lambda: rm.Model((W + V) ** 30 + V), "too large"),
        (lambda: rm.Model(N * W), "cannot hold N"),
        (lambda: rm.Model(rm.entrywise("tanh(x)", W)), "not made of"),
        (lambda: rm.Model(2), "matrix expression"),
        (lambda: rm.Model(rm.wigner("T", N, noise="student_t(nu=3)") + P).outlier, "fourth moment"),
        (lambda: WIGNER.overlap(v), "column of length N"),
        (lambda: WIGNER.threshold("srn"), "did you mean 'snr'"),
        (lambda: WIGNER.outliers(), "need a number for snr"),
        (lambda: rm.Model(X * X.T).law.support, "needs a number for ratio"),
        (lambda: rm.limit(Trace((3 * ONE - W).inv())), "leading order"),
        (lambda: rm.limit(Trace(W.inv()) / N), "singular in the limit"),
        (lambda: rm.limit(1 / (1 + Trace(GREEN * V) ** 2)), "depends on its fluctuations"),
        (lambda: rm.limit(sp.sign(Trace(u.T * GREEN * t))), "sums, products, fixed powers"),
        (
            lambda: rm.limit(Trace(GREEN * rm.wigner("T", N, noise="student_t(nu=3)") ** 4) / N),
            "fourth moment",
        ),
        (lambda: rm.Model(rm.wigner("T", N, noise="1/(1 + x^2)")).law, "variance is infinite"),
        (lambda: st.simulate(WIGNER.threshold(snr), size=10), "no matrix shows"),
    ],
)
def test_what_has_no_answer_is_refused(make, message):
    with pytest.raises(st.InputError, match=message):
        make()


def test_tables_simulations_and_plots_take_a_models_formulas():
    rows = st.table(WIGNER.overlap(u), snr="1,3", exact=True)
    assert [row["model.overlap(u)"] for row in rows] == ["0", "2/3"]
    drawn = st.simulate(WIGNER.outlier, snr=4, size=[50, 100], draws=20)
    assert drawn.predicted == 2.5 and abs(drawn.mean - 2.5) < 4 * drawn.stderr < 0.4
    assert st.cross_check(WIGNER.bind(snr=4), size=60, draws=8).verdict is st.Verdict.SUPPORTED
    ax = st.plot_sweep(
        WIGNER.overlap(u), Figure().subplots(), snr="2,4", simulation={"size": 100, "draws": 5}
    )
    assert ax.containers[0][0].get_ydata() == approx([0.5, 0.75], abs=0.15)
    ax = st.plot_phases(rm.Model(ratio * W + snr * P).threshold(snr), Figure().subplots(), ratio="1,2")
    assert list(ax.lines[0].get_ydata()) == [1, 2]
    ax = st.plot_law(rm.Model(ratio * W + snr * P).law, [-1.0, 0.0, 1.0], Figure().subplots(), ratio=3)
    assert ax.lines[0].get_xdata().max() == approx(6, 1e-6)


@pytest.mark.parametrize(
    ("printed", "where", "verdict"),
    [
        (1 - 1 / snr, "snr > 1", "proved"),
        (1 - 1 / snr, None, "refuted"),
        (1 - 1 / snr + sp.Rational(1, 10**40), "snr > 1", "refuted"),
        (sp.Piecewise((1 - 1 / snr, snr < 10**9), (1, True)), "snr > 1", "refuted"),
    ],
)
def test_a_claim_is_held_against_the_pencil(printed, where, verdict):
    outcome = st.examine(
        st.Claim("mine", "An overlap", printed=printed, derived=WIGNER.overlap(u), where=where)
    )
    assert (outcome.verdict, outcome.evidence) == (verdict, ["pencil"])


@pytest.mark.parametrize(
    "scale",
    [1 - sp.pi * snr / 10**9, (snr - 5) ** 2 + (ratio - 3) ** 2 - sp.Rational(1, 100)],
    ids=["far", "small"],
)
def test_a_formula_that_fails_in_a_region_that_samples_miss_is_not_proved(scale):
    """The top eigenvalue is 2 |scale|."""
    outlier = rm.Model(scale * W).outlier
    assert sp.expand(outlier.expr - 2 * scale) != 0
    assert st.examine(st.Claim("mine", "An edge", printed=2 * scale, derived=outlier)).verdict != "proved"


def test_a_closed_form_knows_a_small_region_with_no_outlier():
    strength = (snr - 5) ** 2 + (ratio - 3) ** 2 + sp.Rational(99, 100)
    assert rm.Model(W + strength * P).outlier.expr.subs({snr: 5, ratio: 3}) == 2


def test_a_root_that_only_samples_chose_is_supported():
    trace = rm.limit(Trace((X * X.T).inv()) / N)
    claim = st.Claim("mine", "A trace", printed=ratio / (1 - ratio), derived=trace, where="ratio < 1")
    assert st.examine(claim).verdict is st.Verdict.SUPPORTED


def test_a_law_on_the_wrong_branch_is_refused(monkeypatch):
    def other_root(problem, values, z):
        """The two roots of g² − z g + 1 have the product 1."""
        state, arrived = solutions(problem, values, z)
        return SimpleNamespace(trace=1 / state.trace), arrived

    solutions = resolvent.solutions
    monkeypatch.setattr(resolvent, "solutions", other_root)
    with pytest.raises(st.PrecisionError, match="moment 0 comes out as"):
        _ = rm.Model(W).law


@pytest.mark.parametrize("side", [-1, 1])
def test_a_gap_that_floats_cannot_see_is_not_passed_over(side):
    """W + diag(−a, a) splits at a = 1, and the gap grows as the power 3/2 of a − 1."""
    a = 1 + sp.Rational(side, 10**8)
    law = rm.Model(sp.pi * (W + rm.diagonal("D", N, [-a, a])) + ONE).law
    if side < 0:
        assert len(law.support) == 1
    else:
        with pytest.raises(st.PrecisionError, match="gap too narrow"):
            _ = law.support


def test_a_claim_where_the_model_has_no_value_is_undecided():
    claim = st.Claim(
        "mine", "A trace", printed=ratio / (1 - ratio), derived=rm.limit(Trace((X * X.T).inv()) / N)
    )
    assert st.examine(claim).verdict is st.Verdict.UNDECIDED


def test_a_closed_form_does_not_depend_on_how_long_ago_the_model_was_first_used(monkeypatch):
    s = sp.Symbol("s", positive=True)
    v = rm.vector("v", rm.N)
    model = rm.Model(3 * rm.wigner("W", rm.N) + s * v * v.T)
    assert model.threshold(s).exact() == 3
    clock = time.process_time
    monkeypatch.setattr(time, "process_time", lambda: clock() + 1000)
    assert model.outlier.expr.subs(s, 9) == 10 and not model.outlier.expr.atoms(
        sp.Function
    ) - model.outlier.expr.atoms(sp.Piecewise)
