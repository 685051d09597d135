"""What people type at the command line before they have read the manual."""

import json
import os
from importlib.metadata import version

import pytest

THRESHOLD = "spiked_wigner.transformed.threshold"
SIMULATE = ["simulate", "spiked_wigner.overlap", "--set", "snr=2", "--size", 20]


def test_version(cli):
    run = cli("--version")
    assert (run.status, run.out) == (0, f"spiketheory {version('spiketheory')}\n")


@pytest.mark.parametrize(
    "typed", [["ratio=1/4,snr=1,2"], ["ratio=1/4 snr=1, 2"], ["ratio = 1/4", "--set", "snr=[1, 2]"]]
)
def test_spellings_of_settings(cli, typed):
    rows = json.loads(cli("table", "spiked_mean.outlier", "--set", *typed, "--json").out)
    assert [row["spiked_mean.outlier"] for row in rows] == [2 * 1.25, 3 * 1.125]


def test_a_noises_own_keywords_are_not_settings(cli):
    noise = "noise=gaussian_mixture(weights=[1], means=[sqrt(2)], scales=[3]),snr=4"
    rows = json.loads(cli("table", "spiked_wigner.overlap", "--set", noise, "--json").out)
    assert [row["spiked_wigner.overlap"] for row in rows] == [0.75]


def test_noises_between_commas(cli):
    run = cli("table", THRESHOLD, "--noise", "gaussian,laplace", "--noise", "(1-x^2)^4 on -1,1", "--json")
    assert [row[THRESHOLD] for row in json.loads(run.out)] == pytest.approx([1, 1 / 2, 11 / 12])


def test_a_suffix_names_a_format(cli):
    assert cli("table", THRESHOLD, "--format", "tex").out.startswith(r"\begin{tabular}")


def test_the_scale_needs_a_variance(cli):
    assert json.loads(cli("noise", "student_t", "--json").out)["scale"]["where"] == "nu > 2"
    assert "shift 0 scale 1" in " ".join(cli("noise", "gaussian").out.split())


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["table", THRESHOLD, "--noise", "sech", "--set", "fisher=2"], "either noise or fisher"),
        (["table", THRESHOLD, "--json", "--format", "csv"], "not both"),
        (["table", THRESHOLD, "--output", "table.xlsx"], "not a .xlsx file"),
        (["table", "spiked_mean.outlier", "--set", "ratio=1", "snr=2"], "--set snr=2"),
        (["lss", "spiked_wigner", "x^2", "--set", "noise=sech", "--noise", "sech"], "noise is set twice"),
        ([*SIMULATE, "--noise", "sech", "--noise", "laplace"], "noise is set twice"),
        (["tabel", THRESHOLD], "No such command"),
        (["table", THRESHOLD, "--digits", "many"], "--digits"),
        (["simulate", "spiked_wigner.overlap"], "--size"),
        (["table", "threshold"], "give the full name"),
        (["detect", "absent.csv"], "absent.csv: No such file"),
        (["detect", "data.csv", "--noise", "sech", "--noise", "laplace"], "noise is set twice"),
        (["table", "spiked_wigner.overlap", "--set", "snr=0:0.1:2"], "start:stop:step"),
        (["noise", "x^4*exp(-x)"], "on [0, oo]"),
    ],
)
def test_slips_get_one_line(cli, tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    run = cli(*arguments)
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert words in run.err and not list(tmp_path.iterdir())


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such files")
def test_a_stream_is_never_replaced(cli, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(log := tmp_path / "log", "w") as stream:
        print("earlier output", file=stream, flush=True)
        for path in (pipe, f"/dev/fd/{stream.fileno()}"):
            run = cli("table", THRESHOLD, "--output", path)
            assert run.status == 2 and "a stream or a device" in run.err
    assert pipe.is_fifo() and log.read_text() == "earlier output\n"
