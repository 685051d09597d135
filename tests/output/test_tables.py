"""Tables: exact grids, correct rounding, marked cells, and every format."""

import csv
import io
import itertools
import json
import pickle
import re
import shutil
import subprocess
import tracemalloc
from decimal import ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as some
from matplotlib import pyplot
from matplotlib.figure import Figure
from matplotlib.text import Text

import spiketheory as st
from spiketheory.output.labels import Labels

FORMATS = ("text", "csv", "json", "markdown", "latex")
x = sp.Symbol("x", real=True)


def column(name, **arguments):
    return [row[getattr(name, "name", name)] for row in st.table(name, **arguments)]


def grid(values):
    return [row["x"] for row in st.table(st.Formula(x, name="same"), x=values)]


def test_grids_are_exact_and_include_their_ends():
    assert grid("0:1:0.1") == [f"{k / 10:.1f}" for k in range(11)]
    assert grid("1:0:-1/3, 7") == ["1", "2/3", "1/3", "0", "7"]
    assert grid("-0.5:0.6:0.5") == ["-0.5", "0.0", "0.5"]
    assert grid("0:pi:pi/2,max(1, 2)") == ["0", "pi/2", "pi", "max(1, 2)"]
    assert grid(np.array([0.5, 1])) == ["0.5", "1.0"]
    assert column(st.Formula(x, name="x1"), x=[0.1, "0.1"], digits=20) == [
        "0.10000000000000000555",
        "0.10000000000000000000",
    ]


@given(
    some.lists(some.fractions(max_denominator=2000), min_size=2, max_size=20),
    some.sampled_from([0, 0, -8, -5, 3, 400]),
    some.integers(1, 25),
)
def test_fractions_round_as_decimal_arithmetic_does(fractions, power, digits):
    values = [fraction * Fraction(10) ** power for fraction in fractions]
    context = Context(prec=digits, rounding=ROUND_HALF_EVEN)
    for value, text in zip(values, column(st.Formula(x, name="same"), x=values, digits=digits), strict=True):
        assert Decimal(text) == context.divide(value.numerator, value.denominator)
        assert len(Decimal(text).as_tuple().digits) == (digits if value else 1)


def test_ties_and_powers_of_ten():
    values = "0.125,0.135,-0.145,0.0999,0.0994,9.95,99.5,1e-7,0.125+1e-90"
    expected = ["0.12", "0.14", "-0.14", "0.10", "0.099", "10", "1.0e+2", "1.0e-7", "0.13"]
    assert column(st.Formula(x, name="same"), x=values, digits=2) == expected


def test_a_thousand_digits_at_and_around_a_threshold():
    snrs = "8/pi^2 - 1e-500, 8/pi^2, 8/pi^2 + 1e-500, 1"
    below, at, above, one = column("spiked_wigner.transformed.overlap", snr=snrs, noise="sech", digits=1000)
    with mpmath.workdps(1600):
        assert (below, at, one) == ("0", "0", mpmath.nstr(1 - 8 / mpmath.pi**2, 1000, strip_zeros=False))
        assert above == mpmath.nstr(1 - 1 / (1 + mpmath.pi**2 / 8 / 10**500), 1000, strip_zeros=False)


def test_a_long_table_agrees_with_single_values():
    rows = list(st.table("latent.cross.overlap_x", a="0:3:0.001", b=1, q_x="1/2", q_y="2,3", digits=30))
    assert len(rows) == 6002
    for row in rows[::397]:
        value = row.pop("latent.cross.overlap_x")
        assert value == str(st.Latent().cross.overlap_x.evalf(digits=30, **row))


def test_exact_forms(cli):
    run = cli(
        "table", "spiked_mean.transformed.threshold", "--set", "ratio=1/2", "--noise", "sech", "--exact"
    )
    assert run.out.split()[-1] == "4*sqrt(2)/pi**2"
    (row,) = st.table("semicircle.ppf", p="1/3", exact=True, digits=5)
    assert row["semicircle.ppf"] == "-0.52986" and row["notes"] == {
        "semicircle.ppf": ["no closed form is known"]
    }


@pytest.mark.parametrize("format", FORMATS)
def test_a_cell_outside_its_domain_is_marked_and_the_table_goes_on(cli, format):
    names = ("spiked_wigner.test.variance", "spiked_wigner.outlier")
    run = cli("table", *names, "--set", "snr=4,-1,1/2", "--digits", 6, "--format", format)
    assert run.status == 0 and "2.50000" in run.out and "1.38629" in run.out
    assert "outside the domain: it needs " + ("$" if format in ("markdown", "latex") else "snr") in run.out


@pytest.mark.parametrize("format", FORMATS)
def test_a_cell_that_cannot_be_rounded_says_so(format):
    tie = st.Formula(sp.besselk(2, x) - sp.besselk(0, x) - 2 * sp.besselk(1, x) / x + x / 8, name="tie")
    text = st.table(tie, x="1,4", digits=2).render(format)
    assert "undecided" in text and "0.50" in text and "0.12" not in text and "0.13" not in text


@pytest.mark.parametrize("format", FORMATS)
def test_a_cell_says_what_happens_where_the_theory_fails(format):
    text = st.table("spiked_wigner.outlier", snr=4, noise="student_t(nu=3),sech", digits=4).render(format)
    assert text.count("2.500") == 1 and text.count("diverges") == 1


def test_an_undefined_constant_spoils_only_its_own_cells():
    sech, laplace = st.table("spiked_wigner.transformed.test.error", snr="1/4", noise=["sech", "laplace"])
    assert "notes" not in sech and laplace["spiked_wigner.transformed.test.error"] is None


def test_a_parameter_of_the_noise_can_be_swept():
    swept = column("spiked_wigner.transformed.threshold", noise="bimodal(a=a)", a="0.5,0.8")
    assert swept == column("spiked_wigner.transformed.threshold", noise="bimodal(a=0.5),bimodal(a=0.8)")


def test_json_and_csv_read_back():
    arguments = {"b": "1/3,2", "q_x": "1/16", "q_y": 1}
    short, long = (
        json.loads(st.table("latent.self.threshold", digits=d, **arguments).render("json")) for d in (15, 16)
    )
    assert short == [
        {"b": "1/3", "q_x": 0.0625, "q_y": 1, "latent.self.threshold": "inf"},
        {"b": 2, "q_x": 0.0625, "q_y": 1, "latent.self.threshold": 0.5},
    ]
    assert long[1]["latent.self.threshold"] == "0.5000000000000000"
    text = st.table("semicircle.pdf", x="max(3, 1),-pi,-3").render("csv")
    assert [row[0] for row in csv.reader(io.StringIO(text))] == ["x", "max(3, 1)", "(-pi)", "-3"]


def test_latex_is_booktabs_with_text_kept_as_text():
    lines = st.table(st.Formula(x, name="a_b & 5%"), x="1e-9,sqrt(2)", digits=2).render("latex").splitlines()
    assert lines[1:7] == [
        *(r"\toprule", r"$x$ & a\_b \& 5\% \\", r"\midrule"),
        *(r"$1 \times 10^{-9}$ & $1.0 \times 10^{-9}$ \\", r"$\sqrt{2}$ & $1.4$ \\", r"\bottomrule"),
    ]


THRESHOLD = "spiked_mean.transformed.threshold"
ERRORS = [f"spiked_wigner.{test}.error" for test in ("test", "transformed.test", "likelihood_ratio")]


@pytest.mark.parametrize("format", ["latex", "markdown"])
def test_print_has_words_symbols_and_typeset_densities(format):
    text = st.table(THRESHOLD, noise="student_t(nu=5),exp(-x^4)", ratio="1/4,1", digits=4).render(format)
    for part in ("Threshold: spiked mean, transformed", "$d$", r"Student $t$ ($\nu = 5$)", "e^{- x^{4}}"):
        assert text.count(part) == 1
    assert not re.search(r"texttt|\\_|`", text)


def test_a_noise_with_a_free_parameter_names_it_once():
    assert [st.Noise(name).title for name in ("student_t", "gamma")] == [
        r"Student $t$ ($\nu$)",
        "Gamma (shape)",
    ]


def test_every_name_in_the_catalogue_has_a_title():
    for name in st.names():
        labels = Labels({name: None}, [], [])
        assert labels.title and not re.search(r"[_.]", re.sub(r"\$.*?\$", "", labels.title)), name


def test_a_typed_model_has_titles_too():
    W, u = st.matrices.wigner("W", st.matrices.N), st.matrices.vector("u", st.matrices.N)
    model = st.matrices.Model(W + st.symbols.snr * u * u.T)
    table = st.table(model.outlier, model.overlap(u), snr="2,4", digits=4)
    assert "| Outlier | Overlap with $u$ |" in table.render("markdown")


def test_a_grid_holds_the_cells_of_the_long_table():
    names, values = (
        ["spiked_mean.overlap", "spiked_mean.transformed.overlap"],
        {"snr": "1,2", "ratio": "1,2,3"},
    )
    long = list(st.table(names, noise="sech,logistic", **values))
    for across in ("snr", "ratio", "noise"):
        grid = st.table(names, noise="sech,logistic", across=across, **values)
        rows = list(csv.DictReader(io.StringIO(grid.render("csv"))))
        for cell, name in itertools.product(long, names):
            (row,) = (r for r in rows if all(r[k] == cell[k] for k in ("noise", *values) if k != across))
            assert row[f"{name} {across}={cell[across]}"] == cell[name]
        assert list(grid) == long


def test_a_grid_in_latex(cli):
    arguments = ("--noise", "gaussian,gamma(shape=3)", "--set", "ratio=1,100", "--across", "ratio")
    labels = ("--label", "ratio=$d_0$", "--label", "gamma(shape=3)=Skewed, 5% of λ", "--label", "title=BBP")
    lines = cli("table", THRESHOLD, *arguments, *labels, "--digits", 3, "--format", "latex").out.splitlines()
    assert lines[2:8] == [
        *(r"\multicolumn{3}{c}{BBP} \\", r"\midrule", r"Noise & $d_0 = 1$ & $d_0 = 100$ \\", r"\midrule"),
        *(r"Gaussian & $1.00$ & $10.0$ \\", r"Skewed, 5\% of $\lambda$\textsuperscript{a} & n/a & n/a \\"),
    ]


@pytest.mark.parametrize(("format", "mark"), [("text", "(a)"), ("markdown", "(a)"), ("latex", "script{a}")])
def test_a_note_on_a_whole_row_or_column_is_marked_once(format, mark):
    column = st.table(ERRORS, snr="0.1:0.5:0.1", noise="sech")
    row = st.table(THRESHOLD, noise="sech,gamma(shape=3)", ratio="1:4:1", across="ratio")
    for table in (column, row):
        assert table.render(format).count(mark) == 2  # and once more in front of the note
    assert st.table(ERRORS[:2], snr="0.1,0.2", noise="sech,gumbel").render(format).count(mark) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"across": "snr"}, "run across"),
        ({"labels": {"ratoi": "d"}}, "did you mean 'ratio'"),
        ({"labels": {"ratio": "$d"}}, "lone"),
        ({"labels": ["d"]}, "maps names to text"),
    ],
)
def test_bad_layouts(options, message):
    with pytest.raises(st.InputError, match=message):
        st.table(THRESHOLD, ratio=1, **options)


def test_a_typed_name_stays_text():
    table = st.table(st.Formula(x, name=r"$\input{a}$ <b>|\$"), x=1)
    assert r"\input" not in table.render("latex") and not re.search(r"[^\\]<b", table.render("markdown"))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="it needs TeX")
def test_tex_compiles_the_tables(tmp_path):
    noises = "sech,gumbel,bernoulli(p=0.1),(1-x^2)^5 on [-1,1],atoms([0,1,3]),sparse(laplace,p=1/3)"
    tables = [
        st.table(ERRORS, noise=noises, snr="0.2,0.9", digits=4, labels={"title": "50% of λ & more"}),
        st.table(ERRORS, noise=noises, snr="0.2,0.9", digits=4, across="snr"),
        st.table(THRESHOLD, noise="sech", ratio="1/2,sqrt(2)", exact=True),
    ]
    body = "\n\n".join(table.render("latex") for table in tables)
    head = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "t.tex").write_text(head + body + r"\end{document}", "utf-8")
    run = subprocess.run(
        ["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, input=b"", capture_output=True
    )
    assert run.returncode == 0, run.stdout[-500:]


def test_a_table_can_be_pickled():
    table = st.table(ERRORS, noise="bimodal", snr="0.2,0.9", across="snr")
    assert table.render("latex") == pickle.loads(pickle.dumps(table)).render("latex")


@pytest.mark.parametrize("figure", [lambda: Figure(layout="constrained"), lambda: None], ids=["given", "own"])
def test_a_plot_is_fit_to_print(figure):
    noises = [
        "sech",
        "exp(-x^4)",
        "gamma(shape=3)",
        sp.Piecewise((sp.exp(x), x < 0), (sp.exp(-(x**2)), True)),
    ]
    given = figure()
    ax = st.plot_sweep(
        THRESHOLD, given and given.subplots(), noise=noises, ratio="0.1:1:0.1", labels={"sech": "$g_1$"}
    )
    ax.figure.draw_without_rendering()
    legend, texts = ax.get_legend(), [text for text in ax.figure.findobj(Text) if text.get_text()]
    assert [text.get_text() for text in legend.get_texts()][:2] == ["$g_1$", r"$\propto e^{- x^{4}}$"]
    assert (ax.get_ylabel(), ax.get_title()) == ("Threshold", "Spiked mean, transformed")
    assert "diverges" in ax.texts[0].get_text()
    assert len({(*text.get_fontfamily(), text.get_math_fontfamily()) for text in texts}) == 1
    assert legend.get_window_extent().height < ax.figure.bbox.height / 6
    pyplot.close(ax.figure)


def test_a_data_frame():
    frame = st.table("spiked_wigner.test.variance", snr="1/2,1").to_pandas()
    np.testing.assert_allclose(frame.iloc[:, :2], [[0.5, 2 * np.log(2)], [1, np.nan]], rtol=1e-14)
    assert "snr < 1" in frame["notes"][1]
    assert st.table("spiked_wigner.outlier", snr=4, digits=40).to_pandas().iloc[0, 1] == Decimal("2.5")


def test_csv_keeps_no_rows(tmp_path):
    def peak(rows):
        tracemalloc.start()
        st.table("spiked_wigner.overlap", snr=f"1:{rows}:1").write(tmp_path / "table.csv")
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(4500) * 1.5 > peak(12_500)
    assert (tmp_path / "table.csv").read_text().splitlines()[-1] == "12500,0.999920000000000"


def test_a_plot_has_a_curve_for_each_combination(cli, tmp_path):
    ax = st.plot_sweep("spiked_mean.test.error", Figure().subplots(), snr="0:1:0.25", ratio="1/4,4")
    assert [np.isnan(line.get_ydata()).sum() for line in ax.lines] == [3, 0]
    run = cli("table", "semicircle.pdf", "--set", "x=-2:2:0.5", "--plot", tmp_path / "law.svg")
    assert run.status == 0 and "<svg" in (tmp_path / "law.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "snr=0:1"], "start:stop:step"),
        (["--set", "snr=0:1:0"], "never reach"),
        (["--set", "snr=1:0:1"], "never reach"),
        (["--set", "snr=1,,2"], "missing"),
        (["--set", "snr=0:1:1e-30"], "cells"),
        (["--set", "snr=-1"], "snr >= 0"),
        (["--set", "snrr=1"], "did you mean 'snr'"),
        ([], "needs a value for snr"),
        (["--set", "snr=1", "--format", "xlsx"], "unknown format"),
        (["--set", "snr=1", "--digits", "0"], "digits"),
        (["--set", "snr=1", "--noise", "sech", "--set", "w4=3"], "not both"),
        (["--set", "snr=1", "--plot", "plot.png"], "several values"),
    ],
)
def test_bad_input_gets_one_message(cli, arguments, message):
    run = cli("table", "spiked_wigner.outlier", *arguments)
    assert (run.status, run.out) == (2, "") and message in run.err
