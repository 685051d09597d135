"""The ledger as one self-contained page for a referee, or its errata as Markdown."""

import os
import platform
import re
from collections.abc import Mapping
from importlib.metadata import version
from itertools import groupby
from pathlib import Path

import sympy as sp
from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from spiketheory.decision.outcome import Verdict
from spiketheory.ledger.display import typeset
from spiketheory.ledger.entries import Ledger
from spiketheory.output.files import replacing
from spiketheory.output.reports import totals
from spiketheory.output.reports.mathml import mathml

PACKAGES = ("spiketheory", "sympy", "mpmath", "python-flint", "numpy", "scipy")


def write_report(ledger: Ledger, path: str | os.PathLike[str]) -> None:
    """Write the HTML report, which works offline, or the page of errata if `path` ends in ``.md``."""
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {
        "mathml": mathml,
        "letter": _letter,
        "words": _markdown_words,
        "tex": _markdown_math,
    }
    sections = groupby(ledger.entries, lambda entry: (entry.paper.name, entry.section))
    papers = {entry.paper.name: entry.paper for entry in ledger.entries}
    readings: dict[str, list[str]] = {}
    for entry in ledger.entries:
        for reading in entry.readings:
            readings.setdefault(reading, []).append(entry.id)
    page = templates.get_template("errata.md" if Path(path).suffix == ".md" else "report.html").render(
        ledger=ledger,
        totals=totals,
        papers=list(papers.values()),
        sections=[(*heading, list(entries)) for heading, entries in sections],
        readings=readings,
        mistakes=ledger.mistakes,
        failures=[entry for entry in ledger.entries if not entry.standing.holds],
        verdicts=list(Verdict),
        kinds_of_evidence=sorted({kind for entry in ledger.entries for kind in entry.evidence}),
        known={*(entry.id for entry in ledger.entries), *ledger.unchecked},
        versions={"Python": platform.python_version()} | {name: version(name) for name in PACKAGES},
    )
    with replacing(path) as draft:
        draft.write_text(page, "utf-8")


def _letter(name: str, letters: Mapping[str, str]) -> str:
    """The LaTeX for one name of a counterexample. One that is no symbol's, such as "seed", is a word."""
    latex = typeset(sp.Symbol(name), letters)
    return rf"\text{{{name}}}" if latex == name and len(name) > 1 and name.isalpha() else latex


def _markdown_words(text: object) -> str:
    """Text on one line that Markdown shows as it is."""
    return re.sub(r"([\\`*_\[\]<>&$|~#])", r"\\\1", " ".join(str(text).split()))


def _markdown_math(latex: str) -> str:
    """An inline formula that cannot end early."""
    return "$`" + " ".join(latex.replace("`", "'").split()) + "`$"
