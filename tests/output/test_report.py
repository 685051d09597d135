import os
import re
import shutil
import subprocess

import pytest

CLAIMS = """
"A <b>paper</b>."
import sympy as sp
from spiketheory import Claim, Unchecked

x, evil = sp.Symbol("x", positive=True), sp.Symbol("<img src=x onerror=alert(1)>", positive=True)
wrong = Claim("p:1", "A square", printed=x**2 + 1, derived=(x + 1) ** 2, correction=x**2 + 2 * x + 1)
title = "</summary><script>alert(1)</script>"
later = Claim("p:2", title, printed=sp.sqrt(evil**2) / 2, derived=evil / 2, uses=["p:1"])
rest = Unchecked("p:3", "a definition")
"""


@pytest.fixture
def report(cli, tmp_path):
    (tmp_path / "paper.py").write_text(CLAIMS)
    assert cli("verify", tmp_path / "paper.py", "--report", tmp_path / "report.html").status == 0
    return tmp_path / "report.html"


def test_the_report_stands_alone_and_keeps_text_as_text(report):
    page = report.read_text("utf-8")
    assert page.index("Errata that change a result") < page.index("A &lt;b&gt;paper") < page.index("Seed 0")
    assert "<mfrac>" in page
    assert re.search(r"rests on errata</dt><dd><a href=\"#p:1\">", page)
    assert not re.search(r"<img|<script>alert|(src|href)=\"[^#]", page)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
@pytest.mark.parametrize(
    ("control", "value", "shown"), [("kind", "erratum", ["p:1"]), ("words", "P:2", ["p:2"])]
)
def test_the_filters_work_in_a_browser(report, tmp_path, control, value, shown):
    event = "change" if control == "kind" else "input"
    act = f'<script>{control}.value = "{value}"; {control}.dispatchEvent(new Event("{event}"))</script>'
    report.write_text(report.read_text("utf-8") + act, "utf-8")
    flags = (
        "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update"
    )
    sandbox = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = ["chromium", *flags.split(), *sandbox, f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"]
    dom = subprocess.run(
        [*command, report.as_uri()], capture_output=True, text=True, timeout=90, check=True
    ).stdout
    rows = re.findall(r'<details id="([^"]+)"(.*?)>\s*<summary>', dom)
    assert [row for row, attributes in rows if "hidden" not in attributes] == shown
