import json
import os
import signal
import subprocess
import sys
import time

import joblib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as hs

import spiketheory as st
from spiketheory.simulation.estimates import extrapolated

SHOWN = {
    *("pdf", "cdf", "sf", "ppf", "lower_edge", "upper_edge", "atom", "moment", "cauchy", "stieltjes"),
    *("inverse_cauchy", "r_transform", "s_transform", "d_transform", "effective_snr"),
    *("outlier", "overlap", "right_overlap", "overlap_x", "overlap_y"),
    *("null_mean", "mean_shift", "mean", "variance", "centring", "critical_value", "error", "rank_error"),
}


def agrees(result, expected, bias=0.0):
    return np.all(abs(result.mean - np.array(expected)) <= 4.5 * result.stderr + bias)


@pytest.mark.parametrize("name", st.names())
def test_every_quantity_is_measured_or_refused(name):
    attribute, is_test = name.rpartition(".")[2], ".test." in name
    if attribute not in SHOWN or ".likelihood_ratio." in name:
        with pytest.raises(st.InputError, match=f"no matrix shows {name}"):
            st.simulate(name, size=100)
        return
    z = 0.2 if attribute in ("inverse_cauchy", "r_transform", "s_transform") else 1 + 1j
    values = {"x": 0.4, "p": 0.6, "n": 2, "z": z, "ratio": "1/2", "q_x": "1/5", "q_y": "1/4", "beta": 1}
    values |= {"strength": 3, "snr": 0.2 if is_test else 2, "a": 2, "b": 3}
    values = {key: values[key] for key in st.formula(name).parameters if key in values}
    size = 40 if is_test else 200
    result = st.simulate(name, size=size, draws=60 if is_test else 20, **values)
    bias = size ** (-2 / 3) if "edge" in name else 1 / size
    assert agrees(result, result.predicted, bias * (1 + abs(result.predicted)))


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("spiked_wigner.overlap", {"snr": [2, 0.5, 4, 2]}, [0.5, 0, 0.75, 0.5]),
        ("spiked_mean.right_overlap", {"snr": 1, "rank": 2, "ratio": "1/4"}, 3 / 8),
        ("spiked_covariance.outlier", {"snr": [4, 2], "ratio": 2}, [7.5, 6]),
    ],
)
def test_large_gaussian_outliers(name, values, expected):
    result = st.simulate(name, size=100_000, draws=10, **values)
    assert result.predicted == pytest.approx(expected)
    assert agrees(result, expected, 1e-3)
    assert np.all(result.stderr < 0.02)


def test_the_transform_lifts_an_outlier_from_the_bulk():
    values = {"snr": 0.9, "noise": "bimodal", "size": 400, "draws": 12, "prior": "sparse(1/2)"}
    root = np.sqrt(0.9 * 2.508185171354304)
    assert agrees(st.simulate("spiked_wigner.transformed.outlier", **values), root + 1 / root, 0.02)
    assert st.simulate("spiked_wigner.outlier", **values).mean < 2.03


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("spiked_wigner.test.variance", {"snr": 0.2, "rank": 1}),
        ("spiked_wigner.transformed.test.mean_shift", {"snr": 0.1, "k2": 3}),
        ("spiked_mean.transformed.test.mean_shift", {"snr": 0.2, "k2": 3, "ratio": 2}),
        ("spiked_covariance.transformed.test.mean_shift", {"snr": 0.2, "k2": 3, "ratio": 1, "alpha": 1}),
    ],
)
def test_statistics_with_sech_noise(name, values):
    result = st.simulate(name, noise="sech", size=64, draws=800, **values)
    assert agrees(result, result.predicted, 0.05 * result.predicted)
    assert result.stderr < result.predicted / 6


def test_the_error_of_the_test():
    result = st.simulate("spiked_wigner.test.error", snr=0.3, k1=1, k2=3, size=1000, draws=3000)
    assert result.predicted == pytest.approx(0.67281, abs=1e-5)  # JCL (A.6)
    assert agrees(result, result.predicted)
    assert result.stderr == pytest.approx(np.sqrt(2 * 0.3364 * 0.6636 / 3000), rel=0.03)


def test_draws_beyond_the_pole_are_counted():
    values = {"snr": 0.7, "size": 256, "draws": 1000}
    result = st.simulate("spiked_wigner.test.mean", rank=5, **values)
    assert 350 < result.not_finite < 490
    assert np.isfinite(result.mean)
    assert "left out" in result.notes[0]
    assert "higher rank" in st.simulate("spiked_wigner.test.error", k2=5, **values).notes[0]


def test_the_rank_estimate_counts_eigenvalues_beyond_the_pole():
    values = {"snr": 0.8, "size": 32, "draws": 300, "max_rank": 3}
    result = st.simulate("spiked_wigner.test.rank_error", **values)
    assert result.not_finite > 300

    def estimate(rank, seed):
        values = st.draw("spiked_wigner", snr=0.8, rank=rank, size=32, seed=seed).eigenvalues
        while (gaps := 1.8 - np.sqrt(0.8 * 32 / len(values)) * values)[0] <= 0:
            values = values[1:]
        statistic = -np.log(gaps).sum() + 0.4 * len(values)  # JCL (A.5)
        return min(3, 32 - len(values) + max(0, round(statistic / -np.log(0.2) - 0.5)))

    wrong = np.mean([estimate(seed % 4, seed) != seed % 4 for seed in range(1200)])
    assert abs(result.mean - wrong) < 4.5 * np.sqrt(2) * result.stderr


def test_the_atom_and_the_actual_ratio():
    result = st.simulate("marchenko_pastur.cdf", x=[-1, 0, 0.01, 20], ratio=3, size=100, draws=3)
    assert result.predicted == pytest.approx([0, 0.67, 0.67, 1])
    assert result.mean == pytest.approx(result.predicted)
    assert "100/33" in result.notes[0]


def test_a_transform_on_the_support_is_its_limit_from_above():
    assert agrees(st.simulate("semicircle.stieltjes", z=1, size=400, draws=50), -0.5 + 0.8660254j, 0.005)


@pytest.mark.parametrize(("beta", "median"), [(1, -1.26857), (2, -1.80491), (4, -2.32709)])
def test_tracy_widom(beta, median):
    assert agrees(st.simulate("tracy_widom.ppf", p=0.5, beta=beta, size=100, draws=1000), median, 0.02)


def test_a_law_of_ones_own():
    signs, run = st.Law.from_atoms([-1, 1]), {"size": 100, "draws": 30}
    assert agrees(
        st.simulate("law.additive_spike.outlier", law=signs, strength=1, **run), (1 + 5**0.5) / 2, 0.01
    )
    assert agrees(st.simulate("law.moment", law=signs + st.Semicircle(), n=4, **run), 7, 0.1)
    assert st.simulate("law.cauchy", law=signs, z=0.5, **run).mean == pytest.approx(-2 / 3)
    wide = st.Law.from_population([1, 2], ratio=2)
    assert st.simulate("law.cdf", law=wide, x=[-1e-20, 0], **run).mean == pytest.approx([0, 0.5])
    with pytest.raises(st.InputError, match="atom"):
        st.simulate("law.upper_edge", law=signs, **run)


def test_sizes_are_extrapolated():
    result = st.simulate("semicircle.moment", n=4, size=[10, 15, 30], draws=1000)  # 2 + 5/N + 5/N²
    assert result.sizes[-1].mean - 2 > 10 * result.sizes[-1].stderr
    assert agrees(result, 2, 0.02)
    edge = st.simulate("spiked_wigner.outlier", snr=0, size=[50, 200, 800], draws=300)
    assert not agrees(edge.sizes[-1], 2)
    assert agrees(edge, 2)


def test_a_bias_of_another_form_is_noticed():
    steps, errors = np.array([1, 0.5, 0.25]), np.full(3, 1e-3)
    assert extrapolated(steps, 3 + steps, errors) == pytest.approx((3, 1e-3 * np.sqrt(1.5), 1))
    _, stderr, p_value = extrapolated(steps, 3 + steps**2, errors)
    assert stderr > 0.1
    assert p_value < 1e-9
    result = st.simulate("marchenko_pastur.lower_edge", ratio=1, size=[4, 8, 16], draws=500)
    assert "does not fall" in result.notes[0]


def test_no_prediction_is_made_for_a_noise_that_breaks_the_theory():
    with pytest.raises(st.DomainError, match="diverges"):
        st.simulate("spiked_wigner.outlier", snr=2, noise="student_t(nu=3)", size=20, draws=2)


def test_a_chance_that_is_never_met_still_has_an_error():
    assert st.simulate("tracy_widom.sf", x=10, beta=1, size=20, draws=50).stderr == 1 / 50


RUN = {"name": "spiked_wigner.transformed.test.error", "snr": 0.3, "noise": "sech", "size": 150, "draws": 700}


@pytest.fixture(scope="module")
def alone():
    return st.simulate(**RUN, workers=1)


def test_the_seed_alone_fixes_the_draws(alone):
    assert st.simulate(**RUN, workers=2) == alone
    few = RUN | {"name": "spiked_wigner.test.null_mean", "draws": 5}
    assert st.simulate(**few, seed=1).mean != st.simulate(**few).mean


def test_a_dask_cluster_makes_the_same_draws(alone):
    distributed = pytest.importorskip("distributed")
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster,
        distributed.Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        assert st.simulate(**RUN) == alone
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) >= 2


@settings(max_examples=25)
@given(
    model=hs.sampled_from(["spiked_mean", "spiked_covariance"]),
    size=hs.integers(3, 12),
    samples=hs.integers(3, 12),
    snrs=hs.lists(hs.floats(0, 1e4), min_size=1, max_size=3),
)
def test_overlaps_of_any_shape_are_squared_cosines(model, size, samples, snrs):
    result = st.simulate(f"{model}.overlap", snr=snrs, ratio=size / samples, size=size, draws=3)
    assert np.all((result.mean >= 0) & (result.mean <= 1 + 1e-12))


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("spiked_wigner.outlier", {"snr": 2, "noise": "sech", "size": 10**7}, "GB of memory"),
        ("spiked_wigner.outlier", {"snr": 2, "size": 10**13}, "GB of memory"),
        ("spiked_wigner.outlier", {"snr": 2, "draws": 10**13}, "GB of memory"),
        ("semicircle.cdf", {"x": 0, "size": 10**6}, "eigenvalues"),
        ("spiked_wigner.outlier", {}, "snr"),
        ("spiked_wigner.outlier", {"snr": -1}, "snr"),
        ("spiked_wigner.outlier", {"snr": float("nan")}, "snr"),
        ("spiked_wigner.outlier", {"snr": []}, "empty"),
        ("spiked_wigner.transformed.outlier", {"snr": 20, "noise": "(1 - x^2)^5 on [-1, 1]"}, "no score"),
        ("spiked_wigner.outlier", {"snr": 2, "rank": 21}, "orthogonal"),
        ("spiked_wigner.outlier", {"snr": [1, 2], "rank": 3}, "rank"),
        ("spiked_wigner.outlier", {"snr": 2, "prior": "spare"}, "sparse"),
        ("spiked_wigner.outlier", {"snr": 2, "ratio": 1}, "unknown parameter"),
        ("spiked_wigner.outlier", {"snr": 2, "draws": 0}, "draws"),
        ("spiked_wigner.outlier", {"snr": 2, "size": 2.5}, "size"),
        ("spiked_wigner.outlier", {"snr": 2, "size": [20, 20]}, "different"),
        ("spiked_wigner.transformed.outlier", {"snr": 2, "fisher": 2}, "density"),
        ("spiked_mean.outlier", {"snr": 2, "ratio": [1, 2]}, "one value"),
        ("spiked_mean.outlier", {"snr": 2, "ratio": 100}, "too small"),
        ("spiked_wigner.test.error", {"snr": 1}, "snr"),
        ("spiked_wigner.test.error", {"snr": 0.5, "k1": 1}, "k1"),
        ("spiked_wigner.test.error", {"snr": [0.1, 0.2]}, "one known snr"),
        ("semicircle.inverse_cauchy", {"z": 2}, "continuation"),
        ("tracy_widom.ppf", {"p": 0.999, "beta": 1}, "draws"),
        ("latent.cca.outlier", {"a": 1, "b": 1, "q_x": 1, "q_y": 1}, "CCA"),
    ],
)
def test_bad_input_is_refused(name, values, cause):
    with pytest.raises(st.InputError, match=cause):
        st.simulate(name, **{"size": 20} | values)


def test_the_command(cli):
    arguments = ["simulate", "spiked_mean.outlier", "--set", "ratio=1/4", "--draws", 5, "--seed", 2]
    done = cli(*arguments, "--set", "snr=1", "--size", 100, "--json")
    expected = st.simulate("spiked_mean.outlier", ratio="1/4", snr=1, size=100, draws=5, seed=2)
    assert [json.loads(done.out)[key] for key in ("predicted", "mean", "stderr")] == [
        2.5,
        expected.mean,
        expected.stderr,
    ]
    lines = cli(*arguments, "--set", "snr=1,2", "--size", "40,80,160").out.splitlines()
    assert lines[4].split()[:3] == ["1", "limit", "2.5"]
    assert cli(*arguments, "--set", "size=3", "--size", 100).status == 2


def test_one_draw_has_no_standard_error(cli):
    out = json.loads(
        cli("simulate", "semicircle.cauchy", "--set", "z=I", "--size", 50, "--draws", 1, "--json").out
    )
    assert out["stderr"] is None
    assert out["predicted"] == {"real": 0, "imag": pytest.approx(-0.618034)}


def started(*arguments, **options):
    command = [sys.executable, "-m", "spiketheory", "simulate", "spiked_wigner.outlier", "--set", "snr=4"]
    return subprocess.Popen([*command, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_million_rows_fit_in_500_megabytes():
    code = (
        "import spiketheory as st;"
        "print(st.simulate('spiked_wigner.outlier', snr=4, size=10**6, draws=3).mean);"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    mean, kilobytes = map(float, subprocess.check_output([sys.executable, "-c", code], timeout=100).split())
    assert mean == pytest.approx(2.5, abs=0.005)
    assert kilobytes < 500_000


def test_ctrl_c_stops_cleanly():
    options = {"start_new_session": True, "env": os.environ | {"TTY_COMPATIBLE": "1", "TERM": "xterm"}}
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # background jobs ignore it
    with started("--size", "1000", "--draws", "1000000", "--workers", "2", **options) as process:
        try:
            assert b"\x1b" in process.stderr.read1()  # the progress bar is up
            time.sleep(0.5)
            os.killpg(process.pid, signal.SIGINT)
            out, err = process.communicate(timeout=60)  # the pipes close only when every worker has gone
        finally:
            process.kill()
    assert process.returncode in (130, -signal.SIGINT)  # the same status, to a shell
    assert not out
    assert b"Traceback" not in err
