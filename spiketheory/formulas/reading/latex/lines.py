"""The lines of a display: which continue a statement, and which begin a new one."""

from spiketheory.errors import ParseError
from spiketheory.formulas.reading.grammar import RELATIONS
from spiketheory.formulas.reading.latex import commands
from spiketheory.formulas.reading.latex.source import Stream, TexPiece, split

_SILENT = commands.SPACES | commands.WIDE_SPACES | commands.IGNORED - {"&"}
_RELATIONS = {*RELATIONS, ":", ":=", "=:"}


def statements(display: list[TexPiece]) -> list[list[list[TexPiece]]]:
    """Each statement, as its lines.

    A line goes on from the last if it begins with a relation or an operator.
    """
    found: list[list[list[TexPiece]]] = []
    before = ""
    for line in split(display, "\\\\"):
        if line[:1] and line[0].text == "[" and _is_length(line):
            line = line[[piece.text for piece in line].index("]") + 1 :]
        signs = [commands.SIGNS.get(text, text) for text in _visible(line)]
        if not (seen := [sign for sign in signs if sign != "&"]):
            continue
        if before == seen[0] == "-":
            raise ParseError(
                "a line ends with a minus sign and the next begins with one, which may be the same"
            )
        if before == seen[0] and before in _RELATIONS:
            line = line[[commands.SIGNS.get(piece.text) for piece in line].index(before) + 1 :]
        is_term = seen[0] in ("+", "-", "*", "/") and (signs[0] == "&" or not _RELATIONS & set(seen))
        if found and (is_term or seen[0] in _RELATIONS or before in (*_RELATIONS, "+", "-", "*", "/")):
            found[-1].append(line)
        else:
            found.append([line])
        before = seen[-1]
    return found


def _visible(line: list[TexPiece]) -> list[str]:
    stream, texts = Stream(line), []
    for piece in stream:
        if piece.text in commands.IGNORED_WITH_ARGUMENT:
            stream.argument()
        elif piece.text not in _SILENT and piece.text not in "{}" and not piece.text.startswith("%"):
            texts.append(piece.text)
    return texts


def _is_length(line: list[TexPiece]) -> bool:
    """Whether a line begins with the [2pt] of the break before it."""
    return "".join(piece.text for piece in line).partition("]")[0].endswith(("pt", "ex", "em", "mm", "cm"))
