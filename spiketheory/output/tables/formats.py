"""A table as lines of text, CSV, JSON, Markdown or LaTeX. All but aligned text are written row by row."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import takewhile
from typing import Protocol

import sympy as sp

from spiketheory.formulas.notation import latex
from spiketheory.formulas.reading.parsing import in_ascii
from spiketheory.output.tables.columns import UNDECIDED, Cell
from spiketheory.output.tables.grids import Value

Row = tuple[Sequence[Value], Sequence[Cell]]

_DECIMAL = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d+)?")
_WHOLE = re.compile(r"-?\d+(?![\d*/])")


class Layout(Protocol):
    """What a writer must know before the first row."""

    names: list[str]
    noises: list[str]
    digits: int

    @property
    def parameters(self) -> list[str]: ...
    @property
    def has_caveats(self) -> bool: ...


def notes_by_name(names: Sequence[str], cells: Sequence[Cell]) -> dict[str, list[str]]:
    """The notes of a row."""
    return {name: list(cell.notes) for name, cell in zip(names, cells, strict=True) if cell.notes}


def remarks(names: Sequence[str], cells: Sequence[Cell]) -> str:
    """The notes of a row, on one line."""
    return "; ".join(
        f"{name}: {note}" for name, notes in notes_by_name(names, cells).items() for note in notes
    )


class _Footnotes(dict[str, str]):
    """The letter of each note, in the order that they are met. A digit might be read as part of a number."""

    def marks(self, cell: Cell) -> str:
        for note in cell.notes:
            self.setdefault(note, chr(ord("a") + len(self) % 26) * (len(self) // 26 + 1))
        return ",".join(self[note] for note in cell.notes)

    def marked(self, cell: Cell, spell: Callable[[str], str] = str) -> str:
        text = spell(cell.text) if cell.text else _missing(cell)
        return f"{text} ({self.marks(cell)})" if cell.notes else text


def _missing(cell: Cell) -> str:
    return "undecided" if UNDECIDED in cell.notes else "n/a"


def _text(table: Layout, rows: Iterable[Row]) -> Iterator[str]:
    notes, headings = _Footnotes(), [*table.parameters, *table.names]
    lines = [[*(value.text for value in values), *map(notes.marked, cells)] for values, cells in rows]
    columns = [[name, *_aligned(texts)] for name, *texts in zip(headings, *lines, strict=True)]
    template = "  ".join(f"{{:{max(map(len, column))}}}" for column in columns)
    yield from (template.format(*line).rstrip() for line in zip(*columns, strict=True))
    yield from [""] * bool(notes) + [f"({mark}) {note}" for note, mark in notes.items()]


def _aligned(texts: list[str]) -> list[str]:
    """With the decimal points of the numbers under each other."""
    wholes = [len(whole[0]) if (whole := _WHOLE.match(text)) else None for text in texts]
    widest = max(filter(None, wholes), default=0)
    return [" " * (widest - (whole or widest)) + text for whole, text in zip(wholes, texts, strict=True)]


def _csv(table: Layout, rows: Iterable[Row]) -> Iterator[str]:
    """A cell with no value holds its reason. What is said of the values goes in a last column."""
    caveats = table.has_caveats
    yield ",".join(map(_csv_field, [*table.parameters, *table.names, *["notes"] * caveats]))
    for values, cells in rows:
        fields = [value.text for value in values] + [cell.text or cell.notes[0] for cell in cells]
        if caveats:
            fields.append(remarks(table.names, cells))
        line = ",".join(fields)
        yield line if line.count(",") < len(fields) and _is_bare(line) else ",".join(map(_csv_field, fields))


_is_bare = re.compile(r"[\w./,]*").fullmatch


def _csv_field(text: str) -> str:
    if text[:1] in ("=", "+", "-", "@") and not re.fullmatch(r"-(inf|[\d./]+(e[-+]?\d+)?)", text):
        text = f"({text})"  # a spreadsheet would run it
    return '"{}"'.format(text.replace('"', '""')) if re.search('[,"\n]', text) else text


def _json(table: Layout, rows: Iterable[Row]) -> Iterator[str]:
    """A number that float64 holds is a JSON number, and any other is a string."""

    def parameter(value: Value) -> str:
        short = "" if value.exact is None else repr(value.rounded)
        is_short = _DECIMAL.fullmatch(short) and (value.text == short or value.number == sp.Rational(short))
        return short.removesuffix(".0") if is_short else json.dumps(value.text)

    def entry(cell: Cell) -> str:
        text = cell.text if cell.text and cell.exact is None and table.digits <= 15 else ""
        return (
            text
            if _DECIMAL.fullmatch(text) and abs(Decimal(text).adjusted()) < 308
            else json.dumps(cell.text)
        )

    keys, line = [json.dumps(key) for key in (*table.parameters, *table.names, "notes")], "["
    for k, (values, cells) in enumerate(rows):
        yield line + "," * bool(k)
        notes = notes_by_name(table.names, cells)
        items = [*map(parameter, values), *map(entry, cells), *([json.dumps(notes)] if notes else [])]
        line = "  {" + ", ".join(f"{key}: {item}" for key, item in zip(keys, items, strict=False)) + "}"
    yield from (line, "]")


def _markdown(table: Layout, rows: Iterable[Row]) -> Iterator[str]:
    def spell(text: str) -> str:
        plain = re.fullmatch(r"[A-Za-z\d./+-]*", text)
        return text if plain else "`{}`".format(text.replace("`", "'").replace("|", r"\|"))

    notes, headings = _Footnotes(), [*table.parameters, *table.names]
    yield f"| {' | '.join(map(spell, headings))} |"
    yield "|" + ":--|" * len(table.noises) + "--:|" * (len(headings) - len(table.noises))
    for values, cells in rows:
        fields = [*(spell(value.text) for value in values), *(notes.marked(cell, spell) for cell in cells)]
        yield f"| {' | '.join(fields)} |"
    for note, mark in notes.items():
        yield from ("", f"({mark}) " + re.sub(r"([\\`*_<>\[\]&$])", r"\\\1", note))


def _latex(table: Layout, rows: Iterable[Row]) -> Iterator[str]:
    """A ``tabular`` for the booktabs package. What the names share stands above them."""
    notes, left, count = _Footnotes(), len(table.parameters), len(table.names)

    def entry(cell: Cell) -> str:
        text = _math(cell.text, cell.exact) if cell.text else _missing(cell)
        return rf"{text}\,\textsuperscript{{{notes.marks(cell)}}}" if cell.notes else text

    def parameter(value: Value) -> str:
        if value.exact is None:
            return _escaped(value.text) if value.text.isalpha() else rf"\texttt{{{_escaped(value.text)}}}"
        return _math(value.text, value.number)

    yield rf"\begin{{tabular}}{{{'l' * len(table.noises)}{'r' * (left - len(table.noises))}{'l' * count}}}"
    yield r"\toprule"
    levels = zip(*(name.split(".")[:-1] for name in table.names), strict=False)
    shared = ".".join(level[0] for level in takewhile(lambda level: len(set(level)) == 1 < count, levels))
    if shared:
        yield "& " * left + rf"\multicolumn{{{count}}}{{c}}{{{_escaped(shared)}}} \\"
        yield rf"\cmidrule(l){{{left + 1}-{left + count}}}"
    headings = [_escaped(name) if name in table.noises else _symbol(name) for name in table.parameters]
    headings += [_escaped(name.removeprefix(f"{shared}.")) for name in table.names]
    yield " & ".join(headings) + r" \\"
    yield r"\midrule"
    for values, cells in rows:
        line = " & ".join([*map(parameter, values), *map(entry, cells)])
        yield line + (r" \\[3pt]" if r"\frac" in line else r" \\")
    yield from (r"\bottomrule", r"\end{tabular}")
    for note, mark in notes.items():
        yield rf"\par\smallskip{{\footnotesize\textsuperscript{{{mark}}}\,{_escaped(note)}\par}}"


def _symbol(name: str) -> str:
    return (
        f"${tex}$"
        if not re.search(r"(?<![\\a-z])[a-z]{3}", tex := latex(sp.Symbol(name)))
        else _escaped(name)
    )


def _math(text: str, exact: sp.Expr | None) -> str:
    if exact is not None and not (_DECIMAL.fullmatch(text) or re.fullmatch(r"-?\d+/\d+", text)):
        return f"${latex(exact)}$"
    text = (
        re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", text).replace("j", r"\,i").replace("inf", r"\infty")
    )
    return f"${text}$"


_TEX = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def _escaped(text: str) -> str:
    return in_ascii(text).encode("ascii", "replace").decode().translate(str.maketrans(_TEX))


WRITERS: dict[str, Callable[[Layout, Iterable[Row]], Iterator[str]]] = {
    "text": _text,
    "csv": _csv,
    "json": _json,
    "markdown": _markdown,
    "latex": _latex,
}
SUFFIXES = {".txt": "text", ".csv": "csv", ".json": "json", ".md": "markdown", ".tex": "latex"}
