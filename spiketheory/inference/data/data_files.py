"""Reading a matrix from a .npy file, or from text as spreadsheets, R and pandas write it."""

import csv
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from spiketheory.errors import InputError
from spiketheory.inference.data.inputs import Array, as_matrix

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "."}
_INDEX_NAMES = {"", "id", "index", "row", "sample", "unnamed: 0"}
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")  # and no error of a spreadsheet
_SUMMARIES = {"total", "totals", "sum", "mean", "average"}
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")

Row = tuple[int, list[str]]
"""A line's number, and its cells."""


@dataclass(frozen=True)
class Table:
    """A file's numbers, with the names of its columns and the labels of its rows where it has them."""

    values: Array
    header: list[str] | None = None
    labels: list[str] | None = None


def read_table(
    path: str | os.PathLike[str], *, header: bool | None = None, labels: bool | None = None
) -> Table:
    """The matrix in a ``.npy`` file, or in UTF-8 text separated by commas, semicolons, tabs or spaces.

    Parameters
    ----------
    path
        The file. Nothing in it is unpickled.
    header, labels
        Whether the first row holds names, and the first column labels. By default they do if they are text,
        or count up from 0 or 1.
    """
    try:
        if Path(path).suffix.lower() == ".npy":
            with open(path, "rb") as file:
                return Table(as_matrix(np.lib.format.read_array(file, allow_pickle=False)))
        return _parse(Path(path).read_text(encoding="utf-8-sig").split("\n"), header, labels)
    except UnicodeDecodeError:
        raise InputError(f"{path} is neither a .npy file nor UTF-8 text: save it as CSV UTF-8") from None
    except (ValueError, MemoryError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None


def read_views(paths: Sequence[str | os.PathLike[str]], **layout: bool | None) -> list[Table]:
    """A table for each file. If two hold the same labels, these must be in the same order."""
    tables = [read_table(path, **layout) for path in paths]
    first, last = tables[0].labels or [], tables[-1].labels or []
    if first != last and sorted(first) == sorted(last):
        row = next(i for i, label in enumerate(first) if label != last[i])
        raise InputError(
            f"the views' samples are in different orders: row {row + 1} is {first[row]!r} in {paths[0]}, "
            f"and {last[row]!r} in {paths[-1]}"
        )
    return tables


def _parse(lines: list[str], header: bool | None, labels: bool | None) -> Table:
    rows = _split(lines)
    width = len(rows[len(rows) // 2][1])
    while len(rows) > 1 and _is_title(rows[0][1], width):
        del rows[0]
    first = rows[0][1]
    if header is None:
        header = _is_text(first[1:] or first) or _counts(first[not first[0] :])
    names = rows.pop(0)[1] if header else None
    if not rows:
        raise InputError("there is a header and no data")
    if names is not None and len(names) == width - 1:  # R leaves the labels' column unnamed
        names = ["", *names]
    for line, cells in rows:
        if len(cells) != (expected := len(names) if names else width):
            raise InputError(f"line {line} has {len(cells)} cells, where the table has {expected}")
    leading = [cells[0] for _, cells in rows]
    if labels is None:
        labels = (
            _is_text(leading) or _counts(leading) or (names is not None and names[0].lower() in _INDEX_NAMES)
        )
    if labels and leading[-1].lower() in _SUMMARIES:
        raise InputError(f"line {rows[-1][0]} is labelled {leading[-1]!r}, and is no sample: remove it")
    start = int(labels)
    return Table(as_matrix(_numbers(rows, start)), names and names[start:], leading if labels else None)


def _split(lines: list[str]) -> list[Row]:
    """The rows that hold something. A comment starts with #."""
    lines = ["" if _COMMENT.match(line) else line.replace("−", "-") for line in lines]
    filled = [line for line in lines if line.strip()]
    typical = re.sub(r'"[^"]*"', "", filled[len(filled) // 2]) if filled else ""
    separator = next((mark for mark in "\t;,|" if mark in typical.strip()), " ")
    if separator == " ":
        lines = [line.strip() for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = [(reader.line_num, list(map(str.strip, cells))) for cells in reader]
    rows = [(line, cells) for line, cells in rows if any(cells)]
    if not rows:
        raise InputError("there are no data")
    used = max(len(cells) - next(i for i, cell in enumerate(reversed(cells)) if cell) for _, cells in rows)
    return [(line, cells[:used]) for line, cells in rows]


def _is_number(cell: str) -> bool:
    try:
        return "_" not in cell and bool(np.isfinite(float(cell.replace(",", "."))))
    except ValueError:
        return False


def _is_text(cells: list[str]) -> bool:
    """Whether most of the cells that are filled are no numbers."""
    filled = [cell for cell in cells if cell.lower() not in _MISSING]
    return 2 * sum(map(_is_number, filled)) < len(filled)


def _is_title(cells: list[str], width: int) -> bool:
    short = len(cells) < width - 1 or (width > 2 and sum(map(bool, cells)) == 1)
    return short and not _is_number(cells[0])


def _counts(cells: list[str]) -> bool:
    return len(cells) > 2 and any(cells == [str(start + i) for i in range(len(cells))] for start in (0, 1))


def _numbers(rows: list[Row], start: int) -> Array:
    """The cells from column `start` on. A comma is a decimal mark, if it cannot be anything else."""
    commas = [
        cell for _, cells in rows if "," in "".join(cells[start:]) for cell in cells[start:] if "," in cell
    ]
    decimal_comma = any(_is_number(cell) and not _GROUPED.fullmatch(cell) for cell in commas)
    swap = str.maketrans(",.", ".," if decimal_comma else ",.")
    values = np.empty((len(rows), len(rows[0][1]) - start))
    for row, (line, cells) in zip(values, rows, strict=True):
        texts = [cell.translate(swap) for cell in cells[start:]] if decimal_comma else cells[start:]
        try:
            row[:] = texts
            if np.isfinite(row).all() and "_" not in "".join(texts):
                continue
        except ValueError:
            pass
        column = next(i for i, text in enumerate(texts, start) if "," in text or not _is_number(text))
        if _is_text([cells[column] for _, cells in rows]) and not any(map(str.isdigit, cells[column][:2])):
            raise InputError(f"column {column + 1} is text, such as {cells[column]!r}: only the first may be")
        raise InputError(f"line {line}, column {column + 1}: {_fault(cells[column])}")
    return values


def _fault(cell: str) -> str:
    if cell.lower() in _MISSING:
        return "the value is missing: drop its row or column, or fill it in"
    if _is_number(re.sub(r"[,.\s]", "", cell)):
        return f"{cell!r} has an unclear decimal mark or thousands separator: write numbers as 1234.5"
    return f"{cell!r} is not a finite number"
