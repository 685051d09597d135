import joblib
import numpy as np
import pytest
import scipy.stats
from hypothesis import given, settings
from hypothesis import strategies as some
from matplotlib.figure import Figure
from scipy.special import erfc

import spiketheory as st


def axes():
    return Figure(layout="constrained").subplots()


def curve(ax, label):
    (line,) = (line for line in ax.lines if line.get_label().startswith(label))
    return line.get_xdata(), line.get_ydata()


def measured(container):
    """The x, the means and the half lengths of the bars."""
    x, y = container[0].get_data()
    return x.astype(float), y.astype(float), np.ptp(container[2][0].get_segments(), axis=1)[:, 1] / 2


def small_print(ax):
    return " ".join(" ".join(text.get_text() for text in ax.texts).split())


def assert_tidy(figure):
    """No legend hides a panel, and nothing is cut off."""
    figure.draw_without_rendering()
    for legend in filter(None, [*figure.legends, *(ax.get_legend() for ax in figure.axes)]):
        assert not any(legend.get_window_extent().overlaps(ax.get_window_extent()) for ax in figure.axes)
    drawn, paper = figure.get_tightbbox(), figure.bbox_inches.padded(0.02)
    assert paper.contains(*drawn.min) and paper.contains(*drawn.max)


@pytest.fixture(autouse=True)
def one_process():
    with joblib.parallel_config(n_jobs=1):
        yield


@pytest.mark.parametrize(("id", "edge"), [("jcl:1", 2), ("jcl:5", 2.9142), ("jcl:6", 2.9142)])
def test_three_eigenvalues_leave_the_bulk_after_the_transform(id, edge):
    figure = st.figure(id)
    plain, transformed = (measured(container)[1] for container in figure.axes[2].containers)
    assert plain[0] < 1.01 * edge < transformed[2] and transformed[3] < 1.01 * edge
    limits = [segment[0, 1] for segment in figure.axes[2].collections[-1].get_segments()]
    assert transformed[:3] == pytest.approx(limits, rel=0.03)
    assert_tidy(figure)


@pytest.mark.parametrize(
    ("id", "label", "printed"),
    [
        ("jcl:2", "$k_{2}$ = 4", lambda s: erfc(3 / 4 * np.sqrt(-np.log(1 - s)))),
        ("jcl:3", "plain", lambda s: erfc(np.sqrt(-np.log(1 - s) + s - s**2 / 4) / 2)),
        ("jcl:4", "Algorithm 4", lambda s: 0.8 * erfc(np.sqrt(-np.log(1 - s)) / 4)),
        ("jcl:7", "plain", lambda s: erfc(np.sqrt(-np.log(1 - 2 * s**2) - s**2) / 4)),
    ],
)
def test_error_curves_are_those_of_the_paper_and_meet_their_points(id, label, printed):
    figure = st.figure(id)
    (ax,) = figure.axes
    *lines, erratum = ax.get_legend_handles_labels()[0]
    index = [line.get_label() for line in lines].index(label)
    assert lines[index].get_ydata() == pytest.approx(printed(lines[index].get_xdata()))
    x, mean, bar = measured(ax.containers[index])
    assert (abs(mean - printed(x)) < 4 * bar)[x <= 0.4].all()
    assert erratum.get_ydata()[0] / lines[-1].get_ydata()[0] == pytest.approx(0.886227)
    assert_tidy(figure)


@pytest.mark.parametrize(
    ("id", "label", "threshold"),
    [("srn:1", "joint", np.sqrt(4.75 + np.sqrt(5))), ("srn:3", "cross", 2.59), ("srn:5", "joint", 4.40)],
)
def test_overlaps_meet_their_points_beyond_the_threshold(id, label, threshold):
    figure = st.figure(id)
    (ax,) = figure.axes
    assert curve(ax, f"{label} threshold")[0][0] == pytest.approx(threshold, abs=0.01)
    for line, container in zip(ax.get_legend_handles_labels()[0], ax.containers, strict=False):
        x, mean, _ = measured(container)
        assert abs(mean - np.interp(x, *line.get_data()))[x > threshold + 1].max() < 0.04
    assert_tidy(figure)


def test_the_latent_figure_has_the_printed_curve_the_corrected_one_and_the_cross():
    figure = st.figure("srn:7")
    (ax,) = figure.axes
    a, printed = curve(ax, "joint, $Y$, as printed")
    assert not printed[a < 1.82].any() and np.isnan(printed[(a > 1.83) & (a < 5.37)]).all()
    assert printed[-1] == pytest.approx(0.006214, abs=1e-6)  # (A8), where the square of (B2) is 0.149185
    cross, joint = ax.get_legend_handles_labels()[0][:2]
    assert (cross.get_ydata() >= joint.get_ydata()).all() and joint.get_ydata()[-1] > 0.09
    for line, container in zip((cross, joint), ax.containers, strict=True):
        x, mean, deviation = measured(container)
        assert (abs(mean - np.interp(x, *line.get_data())) < 1.5 * deviation)[x > 2].all()
    assert_tidy(figure)


@pytest.mark.parametrize(
    ("id", "a", "b", "methods"),
    [
        ("srn:2", 3, 1, {"joint"}),
        ("srn:2", 3, 3, {"joint", "self"}),
        ("srn:4", 1.38, 4.85, {"cross"}),
        ("srn:6", 3.5, 2.5, {"cross"}),
        ("srn:6", 6, 0.5, {"joint"}),
        ("ext:methods", 0.65, 0.1, {"optimal"}),
    ],
)
def test_a_phase_diagram_fills_the_regions_of_the_methods_that_succeed(id, a, b, methods):
    figure = st.figure(id)
    (ax,) = figure.axes
    regions = zip(ax.get_legend().get_texts(), ax.collections, strict=True)
    assert {
        text.get_text() for text, area in regions if area.get_paths()[0].contains_point((b, a))
    } == methods
    assert_tidy(figure)


def test_phases_take_any_threshold():
    ax = st.plot_phases(["spiked_mean", "spiked_mean.transformed"], axes(), ratio="0.1:2:0.1", noise="sech")
    ratio, threshold = curve(ax, "transformed")
    assert threshold == pytest.approx(np.sqrt(ratio) * 8 / np.pi**2) and ax.get_ylabel() == r"$\lambda$"
    ax = st.plot_phases(st.Latent(b=2, q_y="1/2").cca.threshold, axes(), q_x="0.1:1:0.1")
    assert np.isnan(ax.lines[0].get_ydata()).sum() == 6 and "has a gap" in small_print(ax)


def test_points_are_those_of_simulate():
    values = {"ratio": "1/2", "noise": scipy.stats.logistic()}
    options = {"size": 20, "draws": 9, "seed": 3, "prior": "spherical"}
    runs = [st.simulate("spiked_mean.overlap", snr=snr, **values, **options) for snr in (1, 3)]
    for bars, scale in (("stderr", 1), ("deviation", 3)):
        points = options | {"snr": "3,1", "bars": bars}
        ax = st.plot_sweep("spiked_mean.overlap", axes(), snr="0:4:0.1", simulation=points, **values)
        expected = [(1, 3), [run.mean for run in runs], [scale * run.stderr for run in runs]]
        np.testing.assert_allclose(measured(ax.containers[0]), expected)


def test_points_leave_out_what_no_matrix_shows_and_say_what_moves_them():
    points = {"size": 11, "draws": 20}
    ax = st.plot_sweep("spiked_mean.test.error", axes(), snr="0:1:0.25", ratio=0.6, simulation=points)
    assert list(measured(ax.containers[0])[0]) == [0.25, 0.5, 0.75]
    assert "rounds a ratio" in small_print(ax) and "infinite" in small_print(ax)
    ax = st.plot_sweep("semicircle.cdf", axes(), x="-2:2:0.01", simulation={"size": [20, 40], "draws": 5})
    assert len(measured(ax.containers[0])[0]) == 8 and "two sizes" in small_print(ax)


@settings(max_examples=6)
@given(ratio=some.sampled_from([0.1, 0.5, 1, 2, 5]), singular=some.booleans())
def test_a_histogram_and_its_law_have_the_same_mass_without_the_atom(ratio, singular):
    noise = np.random.default_rng(0).standard_normal((200, round(200 / ratio)))
    values = abs(np.linalg.eigvalsh(noise @ noise.T / noise.shape[1])) ** (0.5 if singular else 1)
    ax = st.plot_law("marchenko_pastur", values, axes(), ratio=ratio, singular=singular)
    x, density = curve(ax, "limiting law")
    left, width, height = np.array([(bar.get_x(), bar.get_width(), bar.get_height()) for bar in ax.patches]).T
    assert width @ height == pytest.approx(1) and np.trapezoid(density, x) == pytest.approx(1, abs=0.04)
    assert (left + width / 2) @ (width * height) == pytest.approx(np.trapezoid(x * density, x), rel=0.04)


def test_each_interval_of_a_law_has_its_own_bins_and_a_gap_shows_its_eigenvalues():
    rows = np.random.default_rng(0).standard_normal((200, 2000)) * np.repeat([1, 5], 100)[:, None]
    values = [*np.linalg.eigvalsh(rows @ rows.T / 2000), 8]
    ax = st.plot_law(st.Law.from_population([1, 25], ratio="1/10"), values, axes())
    density = curve(ax, "limiting law")[1]
    assert max(bar.get_height() for bar in ax.patches) == pytest.approx(density.max(), rel=0.3)
    assert 8 in curve(ax, "beyond")[0]


def test_a_far_outlier_leaves_the_bulk_visible():
    values = st.draw("spiked_wigner", snr=1e6, size=50, seed=0).eigenvalues
    ax = st.plot_law(st.Semicircle(), values, axes(), outliers=[1000])
    assert ax.get_xscale() == "symlog" and max(curve(ax, "beyond")[0]) == values[0]


@pytest.mark.parametrize(
    ("plot", "message"),
    [
        (lambda: st.plot_law("semicirle", [0], axes()), "did you mean 'semicircle'"),
        (lambda: st.plot_law("marchenko_pastur", [1], axes()), "needs a value for ratio"),
        (lambda: st.plot_law("marchenko_pastur", [0, 0], axes(), ratio=2), "nothing to draw"),
        (lambda: st.plot_law("semicircle", [0, np.nan], axes()), "finite real"),
        (lambda: st.plot_law("semicircle", [0], Figure()), "ax must be"),
        (
            lambda: st.plot_phases(["latent.cca", "latent.self"], axes(), b="1,2", q_x=1, q_y=1),
            "cca.* no value",
        ),
        (lambda: st.plot_phases(["latent.self", "spiked_mean"], axes(), b="1,2"), "same parameter"),
        (lambda: st.plot_phases(st.SpikedMean().overlap, axes(), ratio="1,2"), "takes thresholds"),
        (lambda: st.plot_phases("spiked_mean", axes(), ratio="1,2", snr=1), "vertical axis"),
        (lambda: st.plot_sweep("spiked_wigner.overlap", axes(), snr="-2,-1"), "no point has a value"),
        (lambda: st.plot_sweep("spiked_wigner.overlap", axes(), snr="0:1:1e-6"), "limit is 200,000"),
        (lambda: st.plot_sweep("spiked_wigner.overlap", axes(), snr="1,2", simulation={}), "needs a size"),
        (lambda: st.plot_sweep("spiked_wigner.overlap", axes(), snr="1,2", simulation={"size": 0}), "size"),
        (lambda: st.plot_sweep(st.SpikedWigner().overlap, axes(), snr="1,2", simulation={}), "not formulas"),
        (lambda: st.figure("jcl:8"), "unknown figure"),
    ],
)
def test_bad_plots_are_refused(plot, message):
    with pytest.raises(st.SpikeTheoryError, match=message):
        plot()


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")])
def test_the_command_writes_each_format(cli, tmp_path, caplog, suffix, start):
    folder = tmp_path / "new"
    for arguments, path in (
        (["--output", folder, "--format", suffix], folder / f"srn-2.{suffix}"),
        (["--output", tmp_path / f"own.{suffix}"], tmp_path / f"own.{suffix}"),
    ):
        run = cli("figure", "srn:2", *arguments)
        assert (run.status, run.out) == (0, f"{path}\n") and path.read_bytes().startswith(start)
    assert not caplog.messages


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["srn:9", "--output", "new"], "unknown figure"),
        (["jcl:3", "--full", "--output", "plot.txt"], "a plot is a"),
        (["jcl:3", "--full", "--output", "missing/plot.png"], "folder does not exist"),
        (["all", "--output", "plot.png"], "need a folder"),
        (["srn:2", "--output", "plot.png", "--format", "pdf"], "not a .pdf"),
        (["srn:2", "--format", "gif"], "png, pdf or svg"),
    ],
)
def test_the_command_refuses_before_it_draws(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    run = cli("figure", *arguments)
    assert (run.status, run.out) == (2, "") and message in run.err and not list(tmp_path.iterdir())
