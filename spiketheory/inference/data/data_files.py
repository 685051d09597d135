"""Reading a table from a file. pandas reads the cells, and this finds the table among titles and comments."""

import csv
import io
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spiketheory.errors import InputError
from spiketheory.inference.data.datasets import Dataset, Selection, counts_up, from_frame, selections
from spiketheory.inference.data.inputs import Array, as_matrix, listed

File = str | os.PathLike[str]

_MISSING = ["", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "."]
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")  # and no error of a spreadsheet
_DECIMAL_COMMA = re.compile(r"[+-]?(?![1-9]\d{0,2},\d{3}$)\d*,\d+([eE][+-]?\d+)?")
_UNUSED = "\x1f"
_VERBATIM: dict[str, Any] = {"sep": _UNUSED, "quoting": csv.QUOTE_NONE, "skip_blank_lines": False}
_NUMERIC_CELL = re.compile(r"(?<![^\x1f\n])(?!\d\d?[.]\d\d?[.])[-+\d.,eE]+(?![^\x1f\n])")  # and no date


@dataclass(frozen=True)
class _Contents:
    """A file's cells, and the line of each row. Columns that have no names are numbered from 1."""

    frame: Any
    has_header: bool
    lines: Sequence[int] = ()


def read_table(
    path: File,
    *,
    header: bool | None = None,
    labels: bool | None = None,
    columns: Selection = None,
    drop: Selection = None,
) -> Dataset:
    """The variables in a file, with samples in rows. Text and identifier columns are left out.

    Parameters
    ----------
    path
        A ``.npy``, Excel or Parquet file, or UTF-8 text separated by commas, semicolons, tabs or spaces,
        which may be compressed. Nothing in it is unpickled.
    header, labels
        Whether the first row holds names, and the first column labels. By default they do if they are text,
        or count up from 0 or 1. Where they could be either, the choice is required.
    columns, drop
        The names of the columns to take, or to leave out. With no header, the names are 1, 2, 3, …

    Returns
    -------
    Dataset
        Its `values` have NaN in the missing cells. `detect` takes it whole, with its `header` and `labels`.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "a.csv").write_text("x,y,kind\\n5,2,a\\n3,,b\\n4,1,a\\n8,7,b\\n")
    ...     table = read_table(Path(folder, "a.csv"))
    >>> table.header, table.values[1], table.notes
    (['x', 'y'], array([ 3., nan]), ['Text and identifier columns were left out: kind.'])
    """
    return read_views([path], header, labels, columns, drop)[0]


def read_views(
    paths: Sequence[File], header: bool | None, labels: bool | None, columns: Selection, drop: Selection
) -> list[Dataset]:
    """A data set for each file. A name in `columns` or `drop` applies to the files that have it."""
    files = [_read(path, header) for path in paths]
    datasets = []
    for path, file, chosen in zip(
        paths, files, selections([f.frame for f in files], columns, drop), strict=True
    ):
        with _naming(path):
            # An array holds variables alone, unless the caller says otherwise.
            names = set(file.frame.columns) if Path(path).suffix.lower() == ".npy" and not labels else set()
            dataset = from_frame(file.frame, chosen[0] or names, chosen[1], labels, file.lines)
        assert dataset.header is not None
        if not file.has_header:
            is_whole = dataset.header == list(file.frame.columns)
            dataset = replace(dataset, header=None if is_whole else [f"column {n}" for n in dataset.header])
        datasets.append(replace(dataset, frame_axes=None))
    return datasets


@contextmanager
def _naming(path: File) -> Iterator[None]:
    """Whatever a reader raises becomes one error that names the file. Each format has errors of its own."""
    try:
        yield
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text, .npy, Excel or Parquet: save it as CSV UTF-8") from None
    except (FileNotFoundError, IsADirectoryError, PermissionError):
        raise
    except Exception as error:
        raise InputError(f"{path}: {error}") from None


def _read(name: File, header: bool | None) -> _Contents:
    path = Path(name).absolute()  # pandas would fetch a name that looks like an address
    suffix = path.suffix.lower()
    with _naming(name):
        if suffix == ".npy":
            with open(path, "rb") as file:
                values = as_matrix(np.lib.format.read_array(file, allow_pickle=False))
            return _Contents(pd.DataFrame(values, columns=_numbered(values.shape[1]), copy=False), False)
        if suffix in (".parquet", ".pq"):
            return _Contents(pd.read_parquet(path), True)
        if suffix in (".xlsx", ".xlsm", ".xls", ".ods"):
            sheet = pd.read_excel(path, header=None, dtype=object, na_filter=False)
            return _parse(sheet.to_csv(sep="\t", header=False, index=False).splitlines(), header)
        text = pd.read_csv(
            path, names=["line"], dtype=str, na_filter=False, encoding="utf-8-sig", **_VERBATIM
        )
        return _parse(text["line"].tolist(), header)


def _parse(lines: list[str], header: bool | None) -> _Contents:
    rows = _split(lines)
    width = len(rows[len(rows) // 2][1])
    while len(rows) > 1 and _is_title(rows[0][1], width):
        del rows[0]
    while len(rows) > 1 and not any(rows[-1][1][1:]) and _is_title(rows[-1][1], width):  # a footnote
        del rows[-1]
    has_header = _is_header([cells for _, cells in rows], width) if header is None else header
    names = rows.pop(0)[1] if has_header else _numbered(width)
    if has_header and len(rows) > 2 and _is_units(rows[0][1], rows[len(rows) // 2][1]):
        del rows[0]
    if not rows:
        raise InputError("there is a header and no data")
    if len(names) == width - 1:  # R leaves the labels' column unnamed
        names = ["", *names]
    for line, cells in rows:
        if len(cells) != len(names):
            raise InputError(f"line {line} has {len(cells)} cells, where the table has {len(names)}")
    body = "\n".join(_UNUSED.join(cells) for _, cells in rows)
    if "," in body and any(_DECIMAL_COMMA.fullmatch(cell) for _, cells in rows for cell in cells):
        body = _NUMERIC_CELL.sub(lambda cell: cell[0].translate(str.maketrans(",.", ".,")), body)
    missing = [spelling for word in _MISSING for spelling in (word, word.upper(), word.title())]
    frame = pd.read_csv(
        io.StringIO(body),
        header=None,
        na_values=missing,
        low_memory=False,
        **_VERBATIM,
    )
    if header is None and not has_header and _may_be_names(frame.select_dtypes("number").to_numpy(float)):
        raise InputError(
            f"line {rows[0][0]} ({listed(rows[0][1])}) could be the columns' names or a sample: "
            "say which, with --header or --no-header"
        )
    return _Contents(frame.set_axis(names, axis=1), has_header, [line for line, _ in rows])


def _split(lines: list[str]) -> list[tuple[int, list[str]]]:
    """The number and the cells of each line that holds something. A comment starts with #."""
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


def _numbered(count: int) -> list[str]:
    return [str(place + 1) for place in range(count)]


def _as_numbers(cells: list[str]) -> Array:
    """NaN for each cell that is no number, with either decimal mark."""
    return np.asarray(pd.to_numeric([cell.replace(",", ".") for cell in cells], errors="coerce"), float)


def _is_title(cells: list[str], width: int) -> bool:
    is_short = len(cells) < width - 1 or (width > 2 and sum(map(bool, cells)) == 1)
    return is_short and bool(np.isnan(_as_numbers(cells[:1])[0]))


def _is_units(cells: list[str], typical: list[str]) -> bool:
    """Whether a row has words and no number above the columns of numbers, as a second line of the header."""
    above = [cell for cell, number in zip(cells, _as_numbers(typical), strict=False) if not np.isnan(number)]
    words = [cell for cell in above if cell.lower() not in _MISSING]
    return bool(words) and not any(
        re.fullmatch(r"[-+$€£(\s]*\d[-\d.,eE%$€£)\s]*|#.+", cell) for cell in words
    )


def _is_header(rows: list[list[str]], width: int) -> bool:
    """Whether the first row counts the columns, or is mostly text above the columns of numbers."""
    first, typical = rows[0], rows[len(rows) // 2]
    numbers = _as_numbers(first)
    if len(first) == width - 1 or counts_up(numbers[not first[0] :]):
        return True
    is_filled = np.array([cell.lower() not in _MISSING for cell in first])
    if len(first) == width and (above_numbers := is_filled & ~np.isnan(_as_numbers(typical))).any():
        is_filled = above_numbers
    return bool(2 * np.isnan(numbers[is_filled]).sum() > is_filled.sum())


def _may_be_names(values: Array) -> bool:
    """Whether a first row of numbers is unlike the others, as wavelengths, years or gene numbers are."""
    values = values[:, np.isfinite(values[0]) & (np.isfinite(values[1:]).sum(axis=0) > 1)]
    first, rest = values[0], values[1:]
    if len(first) < 3:
        return False
    steps = np.diff(values, axis=1) * np.sign(first[-1] - first[-2])
    are_ordered = np.all(steps[:, 1:] > 0, axis=1)  # the first column may hold labels
    are_even = are_ordered & (np.ptp(steps[:, 1:], axis=1) < 0.01 * steps[:, -1])
    is_far = np.mean(abs(first - np.nanmean(rest, axis=0)) > 6 * np.nanstd(rest, axis=0)) > 0.6
    is_alone_whole = np.all(first % 1 == 0) and np.mean(rest % 1 == 0) < 0.5
    return bool(
        (is_far and (are_ordered[0] or is_alone_whole))
        or (len(first) >= 9 and are_ordered[0] and are_ordered.mean() < 0.5)
        or (len(first) >= 6 and are_even[0] and not are_even[1:].any())
    )
