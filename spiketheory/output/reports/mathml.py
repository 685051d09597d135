"""LaTeX as MathML that wraps. Browsers break no formula, so it is cut into pieces that flow like words."""

import html
import re
from collections.abc import Iterator
from functools import cache
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

SHORT = 24
"""A group with up to this many characters is never cut."""

_ATTRIBUTES = {
    *("mathvariant", "stretchy", "fence", "form", "accent", "columnalign", "linethickness"),
    *("width", "minsize", "maxsize", "lspace", "rspace", "movablelimits"),
}
_SIGNS = set("≔=<>≤≥≈≡≺→⇒+−±×")
_OPENINGS = set("([{⟨∑∫∮")


@cache
def mathml(latex: str) -> Markup:
    """MathML in which all text is escaped, and no attribute can carry a link or a style."""
    body = re.sub(r"\\(?:begin|end)\{(?:aligned|split)\}", "", latex)
    lines = [latex] if r"\begin" in body else re.sub(r"(?<!\\)&\s*(\\quad)?", "", body).split(r"\\")
    try:
        roots = [convert_to_element(_plainly(line), display="block") for line in lines if line.strip()]
    except Exception:  # a user's symbol may have any name, and the converter's errors share no base class
        return Markup("<code>{}</code>").format(latex)
    for element in (element for root in roots for element in root.iter()):
        element.text = element.text and html.unescape(element.text)
        element.attrib = {name: value for name, value in element.attrib.items() if name in _ATTRIBUTES}
    return Markup(
        "<br>".join("<wbr>".join(tostring(p, encoding="unicode") for p in _pieces(r)) for r in roots)
    )


def _plainly(latex: str) -> str:
    """Browsers know no bold style for a word, and math fonts lack the converter's character for ∖."""
    latex = re.sub(
        r"\\mathbf\{([A-Za-z]{2,})\}", lambda word: "".join(rf"\mathbf{{{c}}}" for c in word[1]), latex
    )
    return latex.replace(r"\setminus", "∖").replace(":=", "≔")


def _pieces(root: Element) -> list[Element]:
    """A new piece starts at a sign outside short brackets, and in a long product at a bracket or a sum."""
    items, pieces = list(_items(root)), [Element("math")]
    long, depth = _length(root) > SHORT, 0
    for item in items:
        sign, filled = "".join(item.itertext())[:1], _length(pieces[-1])
        is_sign = item.tag == "mo" and sign in _SIGNS and filled > (SHORT if depth else 2)
        if long and (is_sign or (sign in _OPENINGS and filled > SHORT // 2) or filled > 2 * SHORT):
            pieces.append(Element("math"))
            if is_sign:
                item.set("form", "infix")
        if item.tag == "mo":
            depth += (sign in "([{") - (sign in ")]}")
        pieces[-1].append(item)
    for piece in pieces:
        piece.set("displaystyle", "true")
    return pieces


def _items(row: Element) -> Iterator[Element]:
    """The children of a row, with long groups opened. Their brackets then have a fixed size."""
    for child in row:
        if child.tag == "mrow" and (len(row) == 1 or _length(child) > SHORT) and child.find("mtable") is None:
            if _length(child) > SHORT:
                for bracket in child.findall("mo[@fence='true']"):
                    bracket.attrib |= {"minsize": "2.2em", "maxsize": "2.2em"}
            yield from _items(child)
        else:
            yield child


def _length(element: Element) -> int:
    return sum(map(len, element.itertext()))
