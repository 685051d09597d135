"""TeX source as pieces: characters, commands, braces and comments."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pylatexenc.latexwalker import LatexWalker, LatexWalkerEndOfStream, LatexWalkerParseError
from pylatexenc.macrospec import LatexContextDb

from spiketheory.errors import ParseError

_FORMS = {
    "macro": "\\{}",
    "comment": "%{}",
    "begin_environment": "\\begin{{{}}}",
    "end_environment": "\\end{{{}}}",
}


class TexPiece(NamedTuple):
    """Its text, such as ``x``, ``\\frac`` or ``\\begin{aligned}``, and the line on which it stands."""

    text: str
    line: int = 0


def pieces(source: str) -> list[TexPiece]:
    """All of them, with one blank for each run of white space."""
    walker, position, line, found = (
        LatexWalker(source, latex_context=LatexContextDb()),
        0,
        1,
        list[TexPiece](),
    )
    state = walker.make_parsing_state()
    while True:
        try:
            token = walker.get_token(position, parsing_state=state)
        except LatexWalkerEndOfStream:
            return found
        except LatexWalkerParseError as error:
            raise ParseError(f"line {line} is not LaTeX: {error.msg}") from None
        line += source.count("\n", position, token.pos)
        found += [TexPiece(" ", line)] if token.pre_space else []
        found.append(
            TexPiece(_FORMS.get(token.tok, "{}").format(token.arg if token.arg.strip() else " "), line)
        )
        position = token.pos + token.len
        line += source.count("\n", token.pos, position)


def joined(parts: Iterable[TexPiece]) -> str:
    """The source again, without comments."""
    texts = (part.text for part in parts if not part.text.startswith("%"))
    return "".join(f"{text} " if text[0] == "\\" and text[-1].isalpha() else text for text in texts).strip()


class Stream:
    """Pieces that are read from left to right."""

    def __init__(self, parts: Iterable[TexPiece]):
        self._left = list(parts)[::-1]

    def __iter__(self) -> Iterator[TexPiece]:
        while self._left:
            yield self._left.pop()

    def push(self, parts: list[TexPiece]) -> None:
        """Puts pieces in front, to be read next."""
        self._left += parts[::-1]

    def peek(self) -> str:
        """The text of the next piece that is no blank, or the empty string at the end."""
        return next((piece.text for piece in reversed(self._left) if piece.text != " "), "")

    def take(self) -> TexPiece:
        """The next piece that is no blank."""
        for piece in self:
            if piece.text != " ":
                return piece
        raise ParseError("the LaTeX ends too soon")

    def accept(self, *texts: str) -> bool:
        """Reads the next piece if it is one of these."""
        return self.peek() in texts and bool(self.take())

    def argument(self) -> list[TexPiece]:
        """What the next pair of braces holds, or else the next piece."""
        first = self.take()
        return self.until("}", "{") if first.text == "{" else [first]

    def until(self, closing: str, opening: str = "") -> list[TexPiece]:
        """The pieces before the `closing` one, which is read too."""
        depth, found = 1, list[TexPiece]()
        for piece in self:
            depth += (piece.text == opening) - (piece.text == closing)
            if not depth:
                return found
            found.append(piece)
        raise ParseError(f"{closing} is missing")


def braced(parts: list[TexPiece]) -> list[TexPiece]:
    """As one argument."""
    return [TexPiece("{"), *parts, TexPiece("}")]


def split(parts: Iterable[TexPiece], separator: str) -> list[list[TexPiece]]:
    """The runs between the separators that stand in no group and no environment."""
    depth, runs = 0, [list[TexPiece]()]
    for piece in parts:
        depth += (piece.text == "{" or piece.text.startswith("\\begin{")) - (
            piece.text == "}" or piece.text.startswith("\\end{")
        )
        if piece.text == separator and not depth:
            runs.append([])
        else:
            runs[-1].append(piece)
    return runs
