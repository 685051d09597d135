"""Typed text as tokens: numbers, names, the words of conditions, and signs."""

import re
import unicodedata
from dataclasses import dataclass, field
from typing import Literal

from spiketheory.errors import ParseError

WORDS = frozenset(
    [
        "and",
        "or",
        "not",
        "in",
        "is",
        "are",
        "an",
        "the",
        "if",
        "else",
        "for",
        "where",
        "when",
        "mod",
        "integer",
        "real",
        "complex",
        "natural",
        "number",
        "positive",
        "negative",
        "nonnegative",
        "nonpositive",
        "nonzero",
        "even",
        "odd",
    ]
)
"""They are never symbols. A plural has the meaning of its singular."""

GREEK = {
    chr(code): unicodedata.name(chr(code)).split()[-1].lower().replace("lamda", "lambda")
    for code in range(0x3B1, 0x3CA)
}
GREEK |= {letter.upper(): name.title() for letter, name in GREEK.items()} | {"Π": "Pi_"}

_SIGNS = {
    "−": "-",
    "–": "-",
    "×": "*",
    "·": "*",
    "⋅": "*",
    "∗": "*",
    "÷": "/",
    "⁄": "/",
    "**": "^",
    "→": "->",
}
_SIGNS |= {"≤": "<=", "⩽": "<=", "≥": ">=", "⩾": ">=", "≠": "!=", ";": ",", "&": "and", "∧": "and", "∨": "or"}
_SPELLED = {"∈": " in ", "∉": " not in ", "∞": " oo ", "ℝ": " real ", "ℂ": " complex ", "ℤ": " integer "}
_SPELLED |= {"ℕ": " natural ", "ℯ": " E ", "ⅈ": " I ", "ℓ": " ell "}
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    r"|(?P<name>[A-Za-z][A-Za-z0-9_]*(?:(?<=_)[Α-Ωα-ω][A-Za-z0-9_]*)*(?:\.[A-Za-z][A-Za-z0-9_]*)*)"
    r"|(?P<letter>[Α-ΡΣ-Ωα-ω])(?P<index>_\w+|[0-9]+)?"
    r"|(?P<sign>\*\*|->|!=(?!=)|[<>=]=|['\"][-+]{1,2}['\"]|[-+*/^<>=(),\[\]{}|!√⌊⌋⌈⌉]|["
    + "".join(s for s in _SIGNS if len(s) == 1)
    + "])"
    r"|(?P<other>\S)"
)


@dataclass(frozen=True)
class Token:
    """One piece of a formula. A `letter` is a name that was written as one letter, as γ
    is and gamma is not.
    """

    kind: Literal["number", "name", "word", "sign", "command", "end"]
    text: str
    letter: bool = False
    indices: frozenset[str] = frozenset()
    """The letters of a LaTeX subscript."""
    spaced: bool = field(default=False, compare=False)
    """Whether LaTeX sets it apart from the last token: by a thin space, a closing brace or a new line."""


def typed_tokens(text: str) -> list[Token]:
    """The tokens of text as it is typed or pasted, with Unicode letters, scripts and signs."""
    plain = _on_one_line(text)
    may_count = re.search(r"!(?!=)|[Gg]amma\(|factorial|binomial|[Pp]rod|\b\d+!=", plain)
    if re.search(r"[\w)]!=(?!=)" if may_count else r"[\w)]!= ", plain):
        raise ParseError(
            f"'!=' is ambiguous in {text!r}: write ' != ' for unequal, or '! == ' for a factorial"
        )
    tokens = []
    for found in _TOKEN.finditer(re.sub(r"\bnon-(?=negative|positive|zero)", "non", plain)):
        if found["other"]:
            raise ParseError(f"cannot read {text!r}: unexpected {found[0]!r}")
        if found["number"]:
            tokens.append(Token("number", found[0]))
        elif found["sign"]:
            sign = _SIGNS.get(found[0], found[0].strip("'\""))
            tokens.append(Token("word" if sign in WORDS else "sign", sign))
        else:
            tokens.append(
                name_token("".join(GREEK.get(c, c) for c in found[0]), letter=bool(found["letter"]))
            )
    return tokens


def name_token(name: str, *, letter: bool = False) -> Token:
    """A name, unless it is one of the words of conditions."""
    word = name.removesuffix("s") if name in ("integers", "reals", "naturals", "numbers") else name
    return Token("word", word) if word in WORDS else Token("name", name, letter)


def _on_one_line(text: str) -> str:
    """Raised and lowered characters and fractions, spelled out before Unicode's normal form flattens them."""

    def position(character: str) -> str:
        tag = unicodedata.decomposition(character).partition(" ")[0]
        return {"<super>": "^", "<sub>": "_", "<fraction>": "/"}.get(tag, " ")

    text, pieces, done = text.translate(str.maketrans(_SPELLED)), [], 0
    for run in re.finditer(r"\^+|_+|/", "".join(map(position, text))):
        inner = unicodedata.normalize("NFKC", text[run.start() : run.end()])
        if run[0] == "/" and text[: run.start()].rstrip()[-1:].isdigit():
            raise ParseError(f"{text!r} is ambiguous at {text[run.start()]}: write + or * before it")
        if run[0][0] == "_" and not inner.isalnum():
            raise ParseError(f"cannot read the subscript {text[run.start() : run.end()]} in {text!r}")
        forms = {"^": f"^({inner})", "/": f"({inner})", "_": f"{'' if inner.isdigit() else '_'}{inner} "}
        pieces += [text[done : run.start()], forms[run[0][0]]]
        done = run.end()
    return unicodedata.normalize("NFKC", "".join([*pieces, text[done:]]))
