"""`verify` on a .tex file."""

import json
from pathlib import Path

import pytest

NOTES = Path(__file__).parents[2] / "docs/notes.tex"


@pytest.fixture
def verify(cli, tmp_path):
    def run(source, *options):
        (path := tmp_path / "paper" / "notes.tex").parent.mkdir(exist_ok=True)
        path.write_text(source, "utf-8")
        ledger = json.loads(cli("verify", path, "--json", *options).out)
        return {
            row["id"]: row.get("verdict") or row["reason"] for row in ledger["claims"] + ledger["unchecked"]
        }

    return run


def test_the_manuals_notes_have_one_wrong_step(cli, tmp_path):
    run = cli("verify", NOTES, "--json", "--report", tmp_path / "report.html")
    verdicts = {row["id"]: row["verdict"] for row in json.loads(run.out)["claims"]}
    assert (run.status, verdicts) == (
        1,
        {"eq:root": "proved", "eq:secular": "proved", "eq:overlap": "refuted"},
    )
    assert "eq:overlap" in (tmp_path / "report.html").read_text("utf-8")


def test_a_step_is_refuted_only_where_its_symbols_have_conditions(verify):
    source = r"\[ \sqrt{x^2} = x \]"
    assert verify(source) == {"line 1": "undecided"}
    assert verify(source, "--where", "x < 1") == {"line 1": "refuted"}
    changing = f"% spiketheory: x > 0\n{source}\n% spiketheory: x < 0\n{source}"
    assert verify(changing) == {"line 2": "proved", "line 4": "refuted"}


def test_macros_and_definitions_are_followed(verify):
    rows = verify(
        r"""\def\sq#1{\left(#1\right)^2} \DeclareMathOperator{\erfc}{erfc}
        $$ f(t) := \sq{t + 1} $$
        $$ f(x - 1) + \erfc(0) = x^2 + 1 $$
        $$ f(t) := \mathbb{E}[t] $$
        $$ f(x - 1) = x^2 $$"""
    )
    assert rows["line 3"] == "proved"
    assert "whose definition could not be read" in rows["line 5"]


def test_a_macro_without_end_and_a_file_outside_the_folder_are_not_read(verify, tmp_path):
    (tmp_path / "outside.tex").write_text(r"\[ 1 = 2 \]")
    (tmp_path / "paper").mkdir()
    (tmp_path / "paper" / "part.tex").write_text(r"\[ 1 + 1 = 2 \]")
    rows = verify("\\def\\a{\\a\\a}\\[ \\a = 1 \\]\n\\input{../outside}\n\\input{part}")
    assert "without end" in rows["line 1"] and "is not read" in rows["line 2"]
    assert rows["part.tex line 1"] == "proved" and len(rows) == 3


@pytest.mark.parametrize(
    ("source", "last"),
    [
        (r"$$ f(t) := t + c $$ | $$ c := 2 $$ | $$ f(1) = 3 $$", "proved"),
        (r"$$ a \equiv x^2 $$ | $$ g(t) \equiv 2t $$ | $$ g(a) \equiv 2x^2 $$", "proved"),
        (r"$$ a := x + 1 $$ | $$ f(x) := ax $$ | $$ f(1 + 1) = 6 $$", "could not be read"),
        (r"$$ b := 1 $$ | $$ a := 1, \quad b := \mathbb{E} x $$ | $$ b = 1 $$", "could not be read"),
        (r"$$ c^2 := \frac12, \quad s^2 := 1 - c^2 $$ | $$ s^2 = c^2 $$", "proved"),
        (r"$$ c^2 := 4 $$ | $$ c = 2 $$", "is not complete"),
        (r"% spiketheory: x > a, a > 0 | $$ x + a = x + O(1), \quad x \to \infty $$", "proved"),
        (r"$$ x := x + 1 $$ | $$ x = 1 $$", "could not be read"),
        (r"$$ f(t) := t, \quad t > 0 $$ | $$ f(2) = 2 $$", "proved"),
        (r"$$ f(t) := t, \quad t > 0 $$ | $$ f(-2) = -2 $$", "refuted"),
        (
            r"% spiketheory: x > 0, n integer | $$ n := 2x $$ | $$ \sin(\pi n) = 0 $$",
            "supported",
        ),
        (r"% spiketheory: x > 0, n real | $$ n := 2x $$ | $$ \sqrt{n^2} = 2x $$", "proved"),
        (r"\def\c{1} {\def\c{2}} \begin{proof}\def\c{3}\end{proof} | $$ \c = 1 $$", "proved"),
        (r"\def\c{1} \AtBeginDocument{\def\c{2}} \let\k\c \def\c{3} | $$ \k = 2 $$", "proved"),
        (r"\iffalse $$ 1 = 2 $$ \else | $$ 1 = 1 $$ \fi", "proved"),
        (r"\def\w{\omega} | % spiketheory: \w > 0 | $$ |\w| = \w $$", "proved"),
        (r"\begin{align} 2 &= 1 + 1 \\ \intertext{and so} &= 4 - 2 \end{align}", "proved"),
    ],
)
def test_a_step_means_what_the_file_has_said_before_it(verify, source, last):
    found = verify(source.replace(" | ", "\n"))[f"line {source.count(' | ') + 1}"]
    assert last in found
