"""The displays of a .tex file, with its own macros expanded and the conditions that its comments state."""

from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from spiketheory.errors import InputError, ParseError
from spiketheory.formulas.reading.latex import commands
from spiketheory.formulas.reading.latex.source import Stream, TexPiece, braced, joined, pieces, split

LARGEST_FILE = 2_000_000
MOST_EXPANSIONS = 2000
"""In one display."""

_DEFINING = {"\\newcommand", "\\renewcommand", "\\providecommand", "\\DeclareRobustCommand"}
_DEFINING |= {"\\def", "\\let", "\\DeclareMathOperator"}
_UNREAD = ("verbatim", "comment", "lstlisting", "minted")
_MARK = "spiketheory:"


@dataclass(frozen=True)
class Display:
    """Its pieces, or why they could not be had.

    `file` names an included file, and is empty for the main one.
    """

    body: list[TexPiece]
    line: int
    file: str
    problem: str = ""
    is_one_equation: bool = True
    """Whether one label names all its lines, as it does not in ``align``."""
    is_one_formula: bool = False
    """Whether its lines are broken only for lack of room, as in ``multline``."""


@dataclass(frozen=True)
class Condition:
    """The text of a comment ``% spiketheory: ...``."""

    text: str
    line: int
    file: str


class Document:
    """Reads a file, and those in its folder that it includes."""

    def __init__(self, path: Path):
        self._main, self._read = path.resolve(), set[Path]()
        self._macros = ChainMap[str, tuple[int, list[TexPiece]] | None]()
        """One map for each group that is open."""

    def __iter__(self) -> Iterator[Display | Condition]:
        return self._of_file(self._main)

    def _of_file(self, path: Path) -> Iterator[Display | Condition]:
        self._read.add(path)
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(f"{path.name} is larger than the limit of {LARGEST_FILE:,} bytes")
        name = "" if path == self._main else path.relative_to(self._main.parent).as_posix()
        stream = Stream(pieces(path.read_text("utf-8-sig", errors="replace")))
        before = ""
        for piece in stream:
            environment = piece.text[7:-1] if piece.text.startswith("\\begin{") else ""
            try:
                if piece.text == "\\end{document}":
                    return
                if piece.text in _DEFINING:
                    self._define(piece.text, stream)
                elif piece.text in ("\\input", "\\include"):
                    yield from self._included(joined(stream.argument()), piece.line, name)
                elif environment in _UNREAD:
                    stream.until(f"\\end{{{environment}}}")
                elif piece.text == "\\iffalse":
                    stream.push([part for run in split(stream.until("\\fi"), "\\else")[1:] for part in run])
                elif environment.rstrip("*") in (*commands.LINES, "alignat") or piece.text in ("\\[", "$$"):
                    closing = {"\\[": "\\]", "$$": "$$"}.get(piece.text) or f"\\end{{{environment}}}"
                    if environment.startswith("alignat"):
                        stream.argument()
                    body = stream.until(closing)
                    yield from self._conditions(body, name)
                    is_one = not environment.startswith(("align", "gather", "eqnarray", "flalign"))
                    yield replace(
                        self._display(body, piece.line, name),
                        is_one_equation=is_one,
                        is_one_formula=environment.startswith("multline"),
                    )
                elif (
                    (macro := self._macros.get(piece.text))
                    and not macro[0]
                    and "\\begin{" in joined(macro[1])
                ):
                    yield Display([], piece.line, name, f"the macro {piece.text} begins an environment")
                elif environment or piece.text in ("{", "\\begingroup"):
                    is_argument = piece.text == "{" and (before in ("}", "]") or before[1:].isalpha())
                    self._macros = self._macros.new_child(self._macros.maps[0] if is_argument else {})
                elif piece.text in ("}", "\\endgroup") or piece.text.startswith("\\end{"):
                    self._macros = self._macros.parents if self._macros.maps[1:] else self._macros
                else:
                    yield from self._conditions([piece], name)
                before = piece.text
            except ParseError as error:
                raise ParseError(f"{path.name}, from line {piece.line} on: {error}") from None

    def _included(self, name: str, line: int, file: str) -> Iterator[Display | Condition]:
        folder = self._main.parent
        path = (folder / (name if name.endswith(".tex") else f"{name}.tex")).resolve()
        if not (path.is_relative_to(folder) and path.is_file()):
            yield Display(
                [], line, file, f"{name} is not read, since it is no file in the folder of {self._main.name}"
            )
        elif path not in self._read:
            yield from self._of_file(path)

    def _define(self, how: str, stream: Stream) -> None:
        """A macro with optional or delimited arguments is kept as None, and a display that uses it is not
        read.
        """
        stream.accept("*")
        name, count, is_simple = joined(stream.argument()), "0", True
        if how == "\\let":
            stream.accept("=")
            body = [stream.take()]
            body = self.expanded(body) if (self._macros.get(body[0].text) or (1,))[0] == 0 else body
        elif how == "\\def":
            pattern = joined(stream.until("{"))
            count, body = str(len(pattern) // 2), stream.until("}", "{")
            is_simple = pattern == "#1#2#3#4#5#6#7#8#9"[: len(pattern)]
        else:
            count = joined(stream.until("]")) if stream.accept("[") else count
            if stream.accept("["):
                stream.until("]")
                is_simple = False
            body = stream.argument()
        if how == "\\DeclareMathOperator":
            body = [TexPiece("\\operatorname"), *braced(body)]
        if how != "\\providecommand" or name not in self._macros:
            self._macros[name] = (int(count), body) if is_simple and count.isdigit() else None

    def expanded(self, parts: list[TexPiece]) -> list[TexPiece]:
        """With each of the file's macros replaced by what it stands for."""
        stream, found, count = Stream(parts), [], 0
        for piece in stream:
            if piece.text not in self._macros:
                found.append(piece)
                continue
            if (macro := self._macros[piece.text]) is None:
                raise ParseError(f"the macro {piece.text} has optional or delimited arguments")
            arguments, body, replaced = [stream.argument() for _ in range(macro[0])], Stream(macro[1]), []
            for part in body:
                is_parameter = part.text == "#" and body.peek() in tuple("123456789"[: len(arguments)])
                replaced += (
                    arguments[int(body.take().text) - 1]
                    if is_parameter
                    else [TexPiece(part.text, piece.line)]
                )
            if (count := count + 1 + len(replaced) // 10) > MOST_EXPANSIONS:
                raise ParseError(f"the macro {piece.text} expands without end")
            stream.push(replaced)
        return found

    def _display(self, body: list[TexPiece], line: int, file: str) -> Display:
        try:
            return Display(self.expanded(body), line, file)
        except ParseError as error:
            return Display(body, line, file, str(error))

    def _conditions(self, parts: list[TexPiece], file: str) -> Iterator[Condition]:
        for piece in parts:
            if piece.text.startswith("%") and (text := piece.text.lstrip("% \t")).startswith(_MARK):
                text = text.removeprefix(_MARK).strip()
                text = f"$ {joined(self.expanded(pieces(text)))} $" if "\\" in text else text
                yield Condition(text, piece.line, file)
