"""A table as lines of text, CSV or JSON, which keep the names that a program would use."""

import json
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

import sympy as sp

from spiketheory.output.tables.columns import TableCell
from spiketheory.output.tables.grids import DECIMAL, GridValue
from spiketheory.output.tables.layout import Footnotes, Layout, Region

_WHOLE = re.compile(r"-?\d+(?![\d*/])")


def notes_by_name(names: Sequence[str], cells: Sequence[TableCell]) -> dict[str, list[str]]:
    """The notes of a row."""
    return {name: list(cell.notes) for name, cell in zip(names, cells, strict=True) if cell.notes}


def remarks(names: Sequence[str], cells: Sequence[TableCell]) -> str:
    """The notes of a row, on one line."""
    return "; ".join(
        f"{name}: {note}" for name, notes in notes_by_name(names, cells).items() for note in notes
    )


def _headings(table: Layout) -> tuple[list[str], list[str]]:
    """Those of the parameters and of the cells: the names, unless the user has chosen labels."""
    chosen, is_alone = table.labels.chosen, len(table.groups) == 1
    columns = []
    for name, value in table.columns:
        place = (
            f"{chosen.get(table.across, table.across)}={chosen.get(value.text, value.text)}" if value else ""
        )
        columns.append(place if value and is_alone else f"{chosen.get(name, name)} {place}".rstrip())
    return [chosen.get(name, name) for name in table.down], columns


def as_text(table: Layout) -> Iterator[str]:
    """Aligned columns, and then the notes."""
    rows, chosen = list(table.rows), table.labels.chosen
    notes = Footnotes(table, rows, [Region.TABLE] if table.across else [])

    def marked(text: str, region: Region, which: object = None) -> str:
        return f"{text} ({marks})" if notes.letters and (marks := notes.on(region, which)) else text

    if table.across:
        names = ", ".join(chosen.get(name, name) for name in table.groups)
        fixed = [f"{chosen.get(name, name)}={chosen.get(v.text, v.text)}" for name, v in table.fixed]
        yield marked(", ".join([chosen.get("title", names), *fixed]), Region.TABLE)
    lines = []
    for r, (values, cells) in enumerate(rows):
        stubs = [chosen.get(value.text, value.text) for value in values]
        stubs[-1:] = [marked(last, Region.ROW, r) for last in stubs[-1:]]
        lines.append([*stubs, *(marked(cell.shown, Region.CELL, (r, c)) for c, cell in enumerate(cells))])
    down, headings = _headings(table)
    headings = [*down, *(marked(heading, Region.COLUMN, c) for c, heading in enumerate(headings))]
    columns = [[name, *_aligned(texts)] for name, *texts in zip(headings, *lines, strict=True)]
    template = "  ".join(f"{{:{max(map(len, column))}}}" for column in columns)
    yield from (template.format(*line).rstrip() for line in zip(*columns, strict=True))
    yield from [""] * bool(notes.letters) + [f"({mark}) {note}" for note, mark in notes.letters.items()]


def _aligned(texts: list[str]) -> list[str]:
    """With the decimal points of the numbers under each other."""
    wholes = [len(whole[0]) if (whole := _WHOLE.match(text)) else None for text in texts]
    widest = max(filter(None, wholes), default=0)
    return [" " * (widest - (whole or widest)) + text for whole, text in zip(wholes, texts, strict=True)]


def as_csv(table: Layout) -> Iterator[str]:
    """A cell with no value holds its reason. What is said of the values goes in a last column."""
    caveats, (down, names) = table.has_caveats, _headings(table)
    yield ",".join(map(_csv_field, [*(name for name, _ in table.fixed), *down, *names, *["notes"] * caveats]))
    fixed = [value.text for _, value in table.fixed]
    for values, cells in table.rows:
        fields = fixed + [value.text for value in values] + [cell.text or cell.notes[0] for cell in cells]
        if caveats:
            fields.append(remarks(names, cells))
        line = ",".join(fields)
        yield line if line.count(",") < len(fields) and _is_bare(line) else ",".join(map(_csv_field, fields))


_is_bare = re.compile(r"[\w./,]*").fullmatch


def _csv_field(text: str) -> str:
    if text[:1] in ("=", "+", "-", "@") and not re.fullmatch(r"-(inf|[\d./]+(e[-+]?\d+)?)", text):
        text = f"({text})"  # a spreadsheet would run it
    return '"{}"'.format(text.replace('"', '""')) if re.search('[,"\n]', text) else text


def as_json(table: Layout) -> Iterator[str]:
    """A number that float64 holds is a JSON number, and any other is a string."""

    def parameter(value: GridValue) -> str:
        short = "" if value.exact is None else repr(value.rounded)
        is_short = DECIMAL.fullmatch(short) and (value.text == short or value.number == sp.Rational(short))
        return short.removesuffix(".0") if is_short else json.dumps(value.text)

    def entry(cell: TableCell) -> str:
        text = cell.text if cell.text and cell.exact is None and table.digits <= 15 else ""
        return (
            text if DECIMAL.fullmatch(text) and abs(Decimal(text).adjusted()) < 308 else json.dumps(cell.text)
        )

    names = list(table.groups)
    keys, line = [json.dumps(key) for key in (*table.down, *names, "notes")], "["
    for k, (values, cells) in enumerate(table.rows):
        yield line + "," * bool(k)
        notes = notes_by_name(names, cells)
        items = [*map(parameter, values), *map(entry, cells), *([json.dumps(notes)] if notes else [])]
        line = "  {" + ", ".join(f"{key}: {item}" for key, item in zip(keys, items, strict=False)) + "}"
    yield from (line, "]")
