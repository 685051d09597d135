import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as hs
from scipy.stats import binom

import spiketheory as st

BIMODAL, SHAPE = st.Noise("bimodal"), (120, 60)
GIVEN = {"mean": 0, "variance": 1}
STRICT = 1e-3
"""A level at which a false alarm will not spoil an exact count."""


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def frame(rng, size, rank):
    return np.linalg.qr(rng.standard_normal((size, rank)))[0]


def planted(rng, shape, snrs):
    v, u = (frame(rng, size, len(snrs)) for size in shape)
    return v * np.sqrt(shape[0] * np.array(snrs)) @ u.T, u.T


def wigner(rng, size, snrs=(), draw=None):
    upper, u = np.triu((draw or rng.standard_normal)((size, size))), frame(rng, size, len(snrs))
    return upper + np.triu(upper, 1).T + u * np.sqrt(size * np.array(snrs)) @ u.T


def views(rng, a, b, shape=(200, 60, 120)):
    latent, (u, v) = rng.standard_normal((shape[0], 1)), (frame(rng, size, 1)[:, 0] for size in shape[1:])
    x, y = (rng.standard_normal((shape[0], len(w))) + c * latent * w for c, w in ((a, u), (b, v)))
    return x, y, u, v


def plausible(hits, chance):
    """Whether a count lies between the binomial law's quantiles at 1e-4."""
    low, high = binom.interval(1 - 2e-4, len(hits), chance)
    return low <= np.sum(hits) <= high


NULLS = {
    "wide": lambda rng: rng.standard_normal(SHAPE[::-1]),
    "bimodal": lambda rng: BIMODAL.sample(SHAPE, rng),
    "heavy tails and column scales": lambda rng: rng.standard_t(5, SHAPE) * np.geomspace(1, 10, SHAPE[1]),
    "row scales": lambda rng: rng.standard_normal(SHAPE) * np.geomspace(1, 10, SHAPE[0])[:, None],
    "counts": lambda rng: rng.poisson(2, SHAPE),
    "few columns": lambda rng: rng.lognormal(size=(40, 4)),
    "Wigner with an offset": lambda rng: 7 + wigner(rng, 80),
    "graph": lambda rng: (wigner(rng, 80) > 0.5) & ~np.eye(80, dtype=bool),
}


@pytest.mark.parametrize("name", NULLS)
def test_noise_has_uniform_p_values(name, rng):
    results = [st.detect(NULLS[name](rng), level=0.2) for _ in range(40 if name == "few columns" else 100)]
    assert plausible([result.rank > 0 for result in results], 0.2)
    assert all((result.rank > 0) == (result.p_value <= 0.2) for result in results)


@settings(max_examples=10)
@given(hs.integers(0, 2**32), hs.floats(-150, 150))
def test_units_and_offsets_do_not_matter(seed, exponent):
    rng = np.random.default_rng(seed)
    data, scales = rng.standard_normal(SHAPE) + planted(rng, SHAPE, [5])[0], rng.lognormal(size=SHAPE[1])
    first, second = st.detect(data), st.detect((data + 100) * scales * 10**exponent)
    assert first.rank == second.rank
    assert first.spikes[0].snr == pytest.approx(second.spikes[0].snr, rel=1e-6)
    direction = first.spikes[0].direction * scales
    assert abs(direction @ second.spikes[0].direction) == pytest.approx(np.linalg.norm(direction))


def test_a_transpose_has_the_same_test(rng):
    data = rng.standard_normal(SHAPE) + planted(rng, SHAPE, [9, 3])[0]
    tall, wide = (st.detect(x, mean=0, variance="common", level=STRICT) for x in (data, data.T))
    assert tall.rank == wide.rank == 2
    assert [s.p_value for s in tall.spikes] == pytest.approx(
        [s.p_value for s in wide.spikes], rel=0.05, abs=0
    )


@pytest.mark.parametrize("noise", ["gaussian", "bimodal"])
@pytest.mark.parametrize("shape", [(300, 100), (100, 300)])
def test_strong_spikes_make_no_false_ones(noise, shape, rng):
    snrs = [1e5, 300, 10]
    found = st.detect(st.Noise(noise).sample(shape, rng) + planted(rng, shape, snrs)[0], level=STRICT)
    assert found.rank == 3
    assert all(s.interval[0] < snr < s.interval[1] for s, snr in zip(found.spikes, snrs, strict=True))


def test_intervals_and_overlaps(rng):
    covered, gaps = [], []
    for _ in range(100):
        signal, (direction,) = planted(rng, SHAPE, [4])
        spike = st.detect(rng.standard_normal(SHAPE) + signal, model="spiked_mean", level=0.2).spikes[0]
        covered.append(spike.interval[0] < 4 < spike.interval[1])
        gaps.append(spike.overlap - (spike.direction @ direction) ** 2)
    assert plausible(covered, 0.8)
    assert abs(np.mean(gaps)) < 0.02


def test_the_estimated_score_finds_what_pca_misses(rng):
    shape, snr = (2000, 1000), 0.7 * np.sqrt(0.5)
    data = BIMODAL.sample(shape, rng) + planted(rng, shape, [snr] * 3)[0]
    found = st.detect(data, level=STRICT)
    assert (found.rank, st.detect(data, transform=False, level=STRICT).rank) == (3, 0)
    assert found.estimates["fisher"] == pytest.approx(2.508, rel=0.05)
    assert found.threshold == pytest.approx(np.sqrt(0.5) / 2.508, rel=0.05)


def test_a_spiked_covariance_is_told_from_a_spiked_mean(rng):
    noise, u = BIMODAL.sample((800, 200), rng), frame(rng, 200, 1)
    found = st.detect(noise + (np.sqrt(1 + 2) - 1) * noise @ u @ u.T, level=STRICT)
    assert found.model == "spiked_covariance"
    assert found.spikes[0].interval[0] < 2 < found.spikes[0].interval[1]


def test_a_symmetric_matrix_is_a_wigner_matrix(rng):
    scales = np.geomspace(1, 3, 200)
    found = st.detect(5 + wigner(rng, 200, [100, 5]) * scales * scales[:, None], level=STRICT)
    assert (found.model, found.rank) == ("spiked_wigner", 2)
    assert found.spikes[1].interval[0] < 5 < found.spikes[1].interval[1]


def test_what_was_done_is_said(rng):
    data = 1.0 * (rng.random(SHAPE) < 0.05)
    data[:, 2] = 3
    data[:30, 10:30] += 1
    found = st.detect(data)
    assert found.shape == SHAPE
    assert found.spikes[0].direction[2] == 0
    assert any("Constant columns were left out: column 3" in note for note in found.notes)
    small = st.detect(data[:, :8])
    assert small.calibration == "permutation"
    assert any("permutations" in note for note in small.notes)


def test_the_statistics_are_those_printed(rng):
    """JCL (4.3) with more features than samples, (4.9), and (4.26) for sech noise."""

    def gram(y, omega, weight):
        size, d = y.shape[1], y.shape[1] / len(y)
        s = y.T @ y / len(y)
        determinant = np.linalg.slogdet((1 + d / omega) * (1 + omega) * np.eye(size) - s)[1]
        constant = omega / d - np.log(omega / d) - (1 - d) / d * np.log(1 + omega)
        return -determinant + weight / d * (np.trace(s) - size) + size * constant

    y = st.Noise("sech").sample((60, 120), rng)
    assert st.weak_test(y, 0.3, w4=5, transform=False, **GIVEN).statistic == pytest.approx(
        gram(y, 0.3, -0.15)
    )
    fisher, transformed = np.pi**2 / 8, np.sqrt(2) * np.tanh(np.pi * y / 2)
    found = st.weak_test(y, 0.3, noise="sech", **GIVEN)
    assert found.statistic == pytest.approx(gram(transformed, 0.3 * fisher, 0.3 * fisher))

    m = wigner(rng, 80) / np.sqrt(80)
    printed = -np.linalg.slogdet(1.25 * np.eye(80) - 0.5 * m)[1] + 10 + 0.5 * np.trace(m)
    assert st.weak_test(m, 0.25, w2=1, w4=3, mean=0, variance=1 / 80).statistic == pytest.approx(printed)


@pytest.mark.parametrize("known", [GIVEN, {}])
def test_the_error_of_the_weak_test_is_its_limit(known, rng):
    tests = [
        st.weak_test(wigner(rng, 100, [0.2] * rank), 0.2, k2=2, transform=False, **known)
        for rank in (0, 2) * 150
    ]
    wrong = [test.decision != rank for test, rank in zip(tests, (0, 2) * 150, strict=True)]
    assert plausible(wrong, np.mean([test.error for test in tests]) / 2)
    assert plausible([test.p_value < 0.3 for test in tests[::2]], 0.3)


def test_a_one_signed_spike_in_skewed_noise(rng):
    """It lowers the printed transformed statistic, which is worse than a coin, and raises the default one."""
    noise, size = st.Noise("gamma(shape=30)"), 300
    snr, known = 0.4 / noise.fisher(), {**GIVEN, "w2": 1, "noise": noise}
    matrices = [wigner(rng, size, draw=lambda shape: noise.sample(shape, rng)) for _ in range(8)]

    def shift(transform):
        pairs = [
            [st.weak_test(x + c, snr, transform=transform, **known) for c in (0, np.sqrt(snr / size))]
            for x in matrices
        ]
        return np.mean([spiked.statistic - null.statistic for null, spiked in pairs]), pairs[0][0]

    (printed, _), (default, test) = shift(True), shift(None)
    assert printed < 0
    assert default == pytest.approx(2 / test.rank_stderr**2, rel=0.25)  # the mean shift of an optimal test


@pytest.mark.parametrize("model", ["spiked_mean", "spiked_covariance"])
@pytest.mark.parametrize("known", [{**GIVEN, "noise": BIMODAL}, {}])
def test_the_transform_lowers_the_error(model, known, rng):
    data = BIMODAL.sample((200, 100), rng)
    plain, best = (st.weak_test(data, 0.2, model=model, transform=t, **known) for t in (False, None))
    assert best.error < plain.error
    assert st.weak_test(data, 0.2, model=model, transform=True, **known).transformed


def test_an_eigenvalue_beyond_the_pole_is_signal(rng):
    data = wigner(rng, 150, [30, 30])
    test = st.detect(data, snr="1/2").test
    assert (test.statistic, test.decision, test.beyond_pole) == (np.inf, 1, 2)
    assert test.rank >= 2
    assert st.estimate_rank(data, 0.5, max_rank=1) == 1


@pytest.mark.parametrize("model", ["spiked_wigner", "spiked_mean", "spiked_covariance"])
def test_transformed_pca_is_the_printed_transform(model, rng):
    symmetric = model == "spiked_wigner"
    data = wigner(rng, 50) if symmetric else rng.standard_normal((80, 50))
    fisher = np.pi**2 / 8
    alpha = np.sqrt(fisher) * (model == "spiked_covariance")
    y = (np.pi / 2 * np.tanh(np.pi * data / 2) + alpha * data) / np.sqrt(alpha**2 + 2 * alpha + fisher)
    values, vectors = np.linalg.eigh(y / np.sqrt(50) if symmetric else y.T @ y / 80)
    known = {**GIVEN, "w2": 1} if symmetric else GIVEN
    eigenvalues, (direction,) = st.transformed_pca(data, model=model, noise="sech", **known)
    assert eigenvalues == pytest.approx(values[::-1])
    assert abs(direction @ vectors[:, -1]) == pytest.approx(1)


@pytest.mark.parametrize("method", ["self", "joint", "cross"])
def test_the_estimators_of_two_views(method, rng):
    x, y, _, _ = views(rng, 2, 2)
    matrix = {"self": x.T @ x, "joint": np.hstack([x, y]).T @ np.hstack([x, y]), "cross": x.T @ y}[method]
    left, values, _ = np.linalg.svd(matrix / 200)
    outlier, direction, _ = st.shared_directions(x, y, method, **GIVEN)
    assert outlier == pytest.approx(values[0])
    assert abs(direction @ left[:60, 0]) == pytest.approx(np.linalg.norm(left[:60, 0]))


def test_a_shared_signal_is_measured(rng):
    x, y, u, v = views(rng, 1.5, 2.5, (600, 150, 600))
    found = st.detect(x, y, level=0.01)
    signal = found.signals[0]
    assert found.rank == 1
    assert (signal.a, signal.b) == pytest.approx((1.5, 2.5), rel=0.15)
    overlaps = (signal.direction_x @ u) ** 2, (signal.direction_y @ v) ** 2
    assert (signal.overlap_x, signal.overlap_y) == pytest.approx(overlaps, abs=0.06)


def test_a_spike_in_one_view_is_not_shared(rng):
    results = [st.detect(*views(rng, 8, 0, (80, 40, 40))[:2], level=0.2) for _ in range(40)]
    assert plausible([result.rank > 0 for result in results], 0.2)
    assert all(result.x.rank > 0 for result in results)
    assert results[0].method == "joint"


def test_private_spikes_do_not_hide_a_shared_one(rng):
    x, y, u, _ = views(rng, 1.5, 1.5, (300, 40, 600))
    found = st.detect(*(view + planted(rng, view.shape, [900])[0] for view in (x, y)), level=0.01)
    assert (found.signals[0].direction_x @ u) ** 2 > 0.5
    assert found.method == "cross"


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ([np.full((9, 4), np.inf)], {}, "row 1, column 1"),
        ([np.full((9, 4), np.nan)], {}, "missing"),
        ([np.eye(9, 4)], {"drop": "a"}, "slice an array"),
        ([np.ones(9)], {}, "shape"),
        ([np.ones((9, 4))], {}, "constant"),
        ([np.eye(9, 4) * 1j], {}, "real numbers"),
        ([[[1, 2], [3]]], {}, "matrix of real numbers"),
        ([np.outer(np.sin(np.arange(50)), np.arange(1, 41))], {}, "no noise"),
        ([np.eye(9, 4)], {"model": "spiked_wigner"}, "symmetric"),
        ([np.eye(9, 4)], {"model": "spiked_man"}, "spiked_mean"),
        ([np.eye(9, 4)], {"level": 1}, "level"),
        ([np.eye(9, 4)], {"snr": -1}, "snr"),
        ([np.eye(9, 4)], {"varience": 1}, "variance"),
        ([np.eye(9, 4), np.eye(8, 4)], {}, "X has 9 rows"),
    ],
)
def test_bad_input(arguments, options, message):
    with pytest.raises(st.InputError, match=message):
        st.detect(*arguments, **options)


def test_the_command(cli, tmp_path, rng):
    x, y, _, _ = views(rng, 3, 3)
    np.save(tmp_path / "y.npy", y)
    np.savetxt(tmp_path / "x.csv", x, delimiter=",", header=",".join(f"g{i}" for i in range(60)), comments="")
    one = json.loads(cli("detect", tmp_path / "x.csv", "--snr", "0.3", "--level", STRICT, "--json").out)
    assert (one["rank"], one["shape"], one["test"]["statistic"]) == (1, [200, 60], "inf")
    assert one["p_value"] == pytest.approx(st.detect(x).p_value, abs=0)
    assert np.shape(one["loadings"]) == (60, 1)
    assert cli("detect", tmp_path / "x.csv").out == f"{st.detect(st.read_table(tmp_path / 'x.csv'))}\n"
    two = cli("detect", tmp_path / "x.csv", tmp_path / "y.npy", "--plot", tmp_path / "spectrum.svg")
    assert "shared signal at" in two.out
    assert "in X: g" in two.out
    assert (tmp_path / "spectrum.svg").stat().st_size > 0
    assert cli("detect", tmp_path / "absent.csv").status == 2
