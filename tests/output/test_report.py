import re
import shutil

import pytest

import spiketheory as st
from spiketheory.ledger.sources import derivations
from spiketheory.output.reports.mathml import mathml
from spiketheory.output.reports.pages import write_report

RECORD = r"""
from spiketheory import Paper
paper = Paper("P", "A <b>paper</b>", prefix="p", letters={"x": [r"\xi"]}, statements={"Lemma 7": "4.1"})
"""
DISPLAYS = r"""
"4.1" = ['(\xi + 1)^2 = \xi^2 + 1']
"4.11" = ['\binom{4}{2} + \frac{%s}{2} + %s']
""" % (" + ".join(["a"] * 25), " + ".join(f"b_{{{i}}}" for i in range(60)))  # noqa: UP031
CLAIMS = r"""
import sympy as sp
from spiketheory import Claim, Correction, Erratum, Unchecked

x, evil = sp.Symbol("x", positive=True), sp.Symbol("<img src=x onerror=alert(1)>`", positive=True)
square = Erratum("The [cross](x) term", "(4.1), (4.2)", r"\xi^2 + 1", r"\xi^2 + 2 \xi + 1")
mend = Correction(x**2 + 2 * x + 1, square)
wrong = [
    Claim(row, "A square", printed=x**2 + 1, derived=(x + 1) ** 2, correction=mend)
    for row in ("p:4.1", "p:4.2")
]
title = "</summary><script>alert(1)</script>"
later = Claim("p:4.11", title, printed=sp.sqrt(evil**2) / 2, derived=evil / 2, uses=["p:4.1"])
slip = Claim("p:a*b*", title, printed=evil + 1, derived=evil, correction=Correction(evil, "# Why", slip=True))
integral = sp.Integral(sp.exp(-x), (x, 0, sp.oo))
theorem = Claim("p:Thm3.5-mass", "Mass", printed=sp.S.One, quadrature=integral, special_case="rate 1")
rest = Unchecked("p:5", "a definition")
"""


def write_paper(folder, claims=CLAIMS):
    for name, text in {"__init__.py": RECORD, "displays.toml": DISPLAYS, "claims.py": claims}.items():
        (folder / name).write_text(text, "utf-8")
    return folder


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = write_paper(tmp_path_factory.mktemp("paper"))
    ledger = st.run_ledger(folder)
    for name in ("report.html", "report.md"):
        write_report(ledger, folder / name)
    return folder / "report.html"


def test_the_report_opens_with_the_errata_stands_alone_and_keeps_text_as_text(report):
    page = report.read_text("utf-8")
    order = [
        "A &lt;b&gt;paper",
        "2 errata: 1 changes a result, 1 is a slip",
        "#erratum-2",
        "All rows",
        "Seed 0",
    ]
    assert sorted(order, key=page.index) == order
    assert re.search(r"1&nbsp;<span[^>]*>in a special case", page)
    assert re.search(r"rests on errata</dt><dd><a href=\"#p:4.1\">", page)
    assert re.search(r"At <math[^>]*>(<mrow>)?<mi>ξ</mi>", page)
    assert '<mfrac linethickness="0">' in page
    assert not re.search(r"<img|<script>alert|(src|href)=\"[^#]", page)


def test_markdown_has_one_entry_for_a_mistake_and_keeps_text_as_text(report):
    page = report.with_suffix(".md").read_text("utf-8")
    assert page.count("###") == 2
    assert r"For $`\xi^2 + 1`$ read $`\xi^2 + 2 \xi + 1`$" in page
    assert "- Rows: p:4.1, p:4.2\n- Rows that rest on it: p:4.11" in page
    prose = re.sub(r"\$`[^`\n]*`\$|`spiketheory[^`]*`|\\.", "", page)
    assert not re.search(r"[<>*`\[]|^# Why", prose, re.MULTILINE)


def test_an_erratum_must_quote_the_page(cli, tmp_path):
    run = cli("verify", write_paper(tmp_path, CLAIMS.replace(r'r"\xi^2 + 1"', '"x^2 + 1"')))
    assert run.status == 2 and "p:4.1: its erratum quotes x^2 + 1" in run.err


def test_every_display_of_the_papers_is_typeset():
    displays = [
        display for paper in derivations().values() for own in paper.displays.values() for display in own
    ]
    assert len(displays) > 400
    assert [display for display in displays if re.search(r"<code>|\\|&amp;", mathml(display))] == []


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def phone(browser, report):
    page = browser.new_page(viewport={"width": 390, "height": 700})
    page.goto(report.as_uri())
    yield page
    page.close()


def shown(page, selector="details:not([hidden])"):
    return page.eval_on_selector_all(selector, "rows => rows.map(row => row.id)")


def test_rows_are_found_and_filtered(phone):
    for words, rows in {
        "(4.1)": ["p:4.1"],
        "Eq. (4.11)": ["p:4.11"],
        "Theorem 3.5": ["p:Thm3.5-mass"],
        "lemma 7": ["p:4.1"],
        "(5)": ["p:5"],
    }.items():
        phone.fill("#words", words)
        assert shown(phone) == rows
    phone.fill("#words", "")
    for control, value, rows in (
        ("#kind", "erratum", ["p:4.1", "p:4.2", "p:a*b*"]),
        ("#evidence", "quadrature", ["p:Thm3.5-mass"]),
        ("#scope", "special case", ["p:Thm3.5-mass"]),
    ):
        phone.select_option(control, value)
        assert shown(phone) == rows
        phone.select_option(control, "")


def test_a_link_shows_its_row_and_back_restores_the_filter_and_the_row(phone):
    phone.fill("#words", "(4.11)")
    phone.click("[id='p:4.11'] > summary b")
    phone.click("[id='p:4.11'] dd a")
    phone.wait_for_selector("[id='p:4.1'][open]")
    on_top = "row => row.contains(document.elementFromPoint(100, row.getBoundingClientRect().top + 12))"
    assert phone.eval_on_selector("[id='p:4.1']", on_top)
    phone.go_back()
    phone.wait_for_selector("[id='p:4.1']", state="hidden")
    assert (phone.input_value("#words"), shown(phone, "details[open]")) == ("(4.11)", ["p:4.11"])


@pytest.mark.parametrize(("media", "width"), [("screen", 390), ("print", 688)])  # A4 less its margins
def test_no_formula_is_cut_off(phone, media, width):
    phone.evaluate("dispatchEvent(new Event('beforeprint'))")
    phone.emulate_media(media=media)
    phone.set_viewport_size({"width": width, "height": 700})
    ends = phone.eval_on_selector_all("math *", "parts => parts.map(p => p.getBoundingClientRect().right)")
    assert shown(phone, "details:not([open])") == []
    assert width / 2 < max(ends) <= width
