"""LaTeX as MathML that wraps. Browsers break no formula, so it is cut into pieces that flow like words."""

import html
import re
from collections.abc import Iterator
from functools import cache
from xml.etree.ElementTree import Element, SubElement, tostring

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

SHORT = 24
"""A group with up to this many characters is never cut."""

WIDE = 42
"""A fraction, root, power or table that is more characters wide is written along the line, and can be cut."""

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
        if long and (
            is_sign
            or (sign in _OPENINGS and filled > SHORT // 2)
            or (filled and _width(pieces[-1]) + _width(item) > WIDE)
        ):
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
        is_long = _length(child) > SHORT and (child.find("mtable") is None or _width(child) > WIDE)
        if child.tag in ("mrow", "mstyle", "mtd") and (is_long or len(row) == 1 or child.tag == "mtd"):
            for bracket in child.findall("mo[@fence='true']") if is_long else ():
                bracket.attrib |= {"minsize": "2.2em", "maxsize": "2.2em"}
            yield from _items(child)
        elif (child.tag == "mtr" or _width(child) > WIDE) and (line := _along_the_line(child)):
            yield from _items(_element("mrow", *line))
        else:
            yield child


def _along_the_line(node: Element) -> list[Element | str]:
    match node.tag, list(node):
        case "mfrac", [above, below] if "linethickness" not in node.attrib:
            return ["(", "(", above, ")", "/", "(", below, ")", ")"]
        case "msqrt", inside:
            return ["√", "(", *inside, ")"]
        case "msup" | "msub" | "msubsup", [base, *scripts] if _width(base) > SHORT:
            return ["(", base, _element(node.tag, ")", *scripts)]
        case "mtable", rows:
            return ["[", *[item for row in rows for item in (";", row)][1:], "]"]
        case "mtr", cells:
            return [item for cell in cells for item in (",", cell)][1:]
    return []


def _element(tag: str, *children: Element | str) -> Element:
    """Text among the children is a sign."""
    element = Element(tag)
    for child in children:
        if isinstance(child, str):
            SubElement(element, "mo", stretchy="false").text = child
        else:
            element.append(child)
    return element


def _width(element: Element) -> int:
    """Roughly, in characters."""
    widths = [len(element.text or ""), *map(_width, element)]
    if element.tag in ("msup", "msub", "msubsup"):
        return widths[1] + max(widths[2:]) * 2 // 3
    return max(widths) if element.tag in ("mfrac", "mtable", "munder", "mover", "munderover") else sum(widths)


def _length(element: Element) -> int:
    return sum(map(len, element.itertext()))
