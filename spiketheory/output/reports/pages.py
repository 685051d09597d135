"""The ledger as one self-contained page for a referee, or its errata as Markdown."""

import html
import os
import platform
from collections import Counter
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from xml.etree import ElementTree

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape
from latex2mathml.converter import convert_to_element
from markupsafe import Markup

from spiketheory.decision.outcome import Verdict
from spiketheory.ledger.entries import Ledger
from spiketheory.output.files import replacing

PACKAGES = ("spiketheory", "sympy", "mpmath", "python-flint", "numpy", "scipy")

LONGEST_FORMULA = 2500
"""LaTeX beyond this many characters is not typeset, since nobody could read it."""

_MATHML_ATTRIBUTES = {"display", "mathvariant", "stretchy", "fence", "form", "accent", "width", "columnalign"}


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
    templates.filters["mathml"] = _mathml
    errata = [(entry, part) for entry in ledger.entries for part in entry.errata]
    page = templates.get_template("errata.md" if Path(path).suffix == ".md" else "report.html").render(
        ledger=ledger,
        papers={entry.paper.name: entry.paper for entry in ledger.entries}.values(),
        sections=[
            (section, list(entries))
            for section, entries in groupby(ledger.entries, lambda e: f"{e.paper.name}: {e.section}")
        ],
        errata={
            slip: [(entry, part) for entry, part in errata if part.slip == slip] for slip in (False, True)
        },
        counts=Counter(entry.standing for entry in ledger.entries),
        verdicts=list(Verdict),
        known={entry.id for entry in ledger.entries},
        rests_on={entry.id: ledger.errata_behind(entry.id) for entry in ledger.entries},
        versions={"Python": platform.python_version()} | {name: version(name) for name in PACKAGES},
    )
    with replacing(path) as draft:
        draft.write_text(page, "utf-8")


def _mathml(latex: str) -> Markup:
    """MathML in which all text is escaped, and no attribute can carry a link or a style."""
    if len(latex) > LONGEST_FORMULA:
        return Markup("<i>too long to typeset</i>")
    try:
        root = convert_to_element(latex)
    except Exception:  # a user's symbol may have any name, and the converter's errors share no base class
        return Markup("<code>{}</code>").format(latex)
    for element in root.iter():
        element.text = element.text and html.unescape(element.text)
        element.attrib = {name: value for name, value in element.attrib.items() if name in _MATHML_ATTRIBUTES}
    root.set("displaystyle", "true")
    return Markup(ElementTree.tostring(root, encoding="unicode"))
