"""The lines of a display: which continue a statement, and which begin a new one."""

import re
from collections.abc import Iterator

from spiketheory.errors import ParseError
from spiketheory.formulas.reading.grammar import RELATIONS
from spiketheory.formulas.reading.latex import commands
from spiketheory.formulas.reading.latex.source import Stream, TexPiece, joined, split

_SILENT = commands.SPACES | commands.WIDE_SPACES | commands.IGNORED - {"&"}
_RELATIONS = {*RELATIONS, ":", ":=", "=:"}


def statements(display: list[TexPiece], *, is_one_formula: bool = False) -> list[list[list[TexPiece]]]:
    """Each statement, as its lines.

    A line goes on from the last if it begins with a relation or an operator, or if one of the two has no
    relation. `is_one_formula` says that lines are broken only for lack of room.
    """
    found: list[list[list[TexPiece]]] = []
    before, has_relation = "", False
    for line in split(_with_plain_relations(display), "\\\\"):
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
        goes_on = is_term or seen[0] in _RELATIONS or before in (*_RELATIONS, "+", "-", "*", "/")
        if found and not goes_on and before not in (",", ".") and seen[0] not in commands.UPRIGHT:
            goes_on = not (has_relation and _RELATIONS & set(seen))
            if not goes_on and (is_one_formula or re.match(r"\s*&\s*\\(q?quad|hspace)", joined(line))):
                raise ParseError("a line with no sign before it may go on with a product, or begin a formula")
        if found and goes_on:
            found[-1].append(line)
        else:
            found.append([line])
        before, has_relation = seen[-1], bool(_RELATIONS & set(seen)) or (goes_on and has_relation)
    return found


def _with_plain_relations(display: list[TexPiece]) -> Iterator[TexPiece]:
    """Without the prose between lines, and without the remark over a relation if it changes no meaning."""
    stream = Stream(display)
    for piece in stream:
        if piece.text in ("\\intertext", "\\shortintertext"):
            stream.argument()
            yield TexPiece("\\\\", piece.line)
        elif piece.text == "\\not" and stream.accept("="):
            yield TexPiece("\\neq", piece.line)
        elif piece.text in ("\\stackrel", "\\overset"):
            remark, sign = joined(stream.argument()), stream.argument()
            if re.search(r"\bdef\b|\\triangle|\\Delta", remark) and joined(sign) == "=":
                yield TexPiece("\\coloneqq", piece.line)
            elif re.search(r"\((?:[\w.]+|\\ast |\*)\)|\\(?:eq)?ref ", remark):
                yield from sign
            else:
                raise ParseError(f"{joined(sign)} with {remark} over it is not read")
        else:
            yield piece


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
