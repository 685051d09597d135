"""From a table to a matrix: which columns are variables, which one labels the rows, and how views pair."""

import re
import sys
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from spiketheory.errors import InputError, UnknownNameError
from spiketheory.inference.data.dates import as_dates, date_keys
from spiketheory.inference.data.inputs import FEWEST_ROWS, Array, as_matrix, listed

Selection = Iterable[Hashable] | str | None
"""The names of some columns, or of one."""

_IDENTIFIER = re.compile(
    r"(?i:|index|row|sample|subject|patient|participant|unnamed: 0|(.*[ _.-])?id|id[ _.-].*"
    r"|(row|sample|subject|patient|participant)[ _.-]?(id|no|nr|number))|.*[a-z](Id|ID)"
)
_UNCLEAR_NUMBER = re.compile(r"[+-]?(\d{1,3}([,.'’\s]\d{3})+([.,]\d+)?|\d*,\d+)")
_FORMATTED_NUMBER = re.compile(r"[$€£]\s?[+-]?[\d.,]+|[+-]?[\d.,]+\s?[-%$€£]|\([\d.,]+\)")
_SUMMARIES = {"total", "totals", "sum", "mean", "average"}
_CALENDAR = ("year", "quarter", "month", "week", "day")


@dataclass(frozen=True)
class Dataset:
    """A matrix with NaN in its missing cells, and the names of its columns and rows where it has them.

    `notes` say what was left out.
    """

    values: Array
    header: list[str] | None = None
    labels: list[str] | None = None
    notes: list[str] = field(default_factory=list)
    frame_axes: tuple[Any, Any] | None = field(default=None, repr=False)
    """The index and the columns, if the data came as a DataFrame."""

    @cached_property
    def dates(self) -> Any:
        """The labels as a DatetimeIndex, or None if they are no dates."""
        return as_dates(self.labels) if self.labels else None

    def column_names(self, indices: Iterable[int]) -> list[str]:
        """Their names, or their places counting from 1."""
        return [(self.header and self.header[i]) or f"column {i + 1}" for i in indices]

    def row_names(self, indices: Iterable[int]) -> list[str]:
        """Their labels, or their places counting from 1."""
        return [self.labels[i] if self.labels else f"row {i + 1}" for i in indices]

    def with_rows(self, rows: Sequence[int]) -> "Dataset":
        """Only these rows, in this order."""
        axes = self.frame_axes and (self.frame_axes[0][rows], self.frame_axes[1])
        labels = self.labels and self.row_names(rows)
        return replace(self, values=self.values[rows], labels=labels, frame_axes=axes)


def as_datasets(views: Sequence[Any], columns: Selection = None, drop: Selection = None) -> list[Dataset]:
    """Arrays, sparse matrices or DataFrames as data sets. Two are paired row by row."""
    pandas = sys.modules.get("pandas")  # whoever holds a DataFrame has imported it
    frames = [view for view in views if pandas and isinstance(view, pandas.DataFrame)]
    if not frames and (columns is not None or drop is not None):
        raise InputError("columns and drop name the columns of a DataFrame: slice an array instead")
    chosen = iter(selections(frames, columns, drop))
    names = ["the data"] if len(views) == 1 else ["the data of X", "the data of Y"]
    datasets = []
    for view, name in zip(views, names, strict=True):
        if any(view is frame for frame in frames):
            view = from_frame(view, *next(chosen))
        datasets.append(view if isinstance(view, Dataset) else Dataset(as_matrix(view, name)))
    return datasets if len(datasets) == 1 else _paired(*datasets)


def selections(frames: Sequence[Any], columns: Selection, drop: Selection) -> list[tuple[set[str], set[str]]]:
    """For each frame, those of the `columns` and of the names to `drop` that it has."""
    wanted, dropped = (
        {names} if isinstance(names, str) else set(map(str, () if names is None else names))
        for names in (columns, drop)
    )
    headers = [set(map(str, frame.columns)) for frame in frames]
    if unknown := (wanted | dropped).difference(*headers):
        raise UnknownNameError.among("column", min(unknown), set().union(*headers))
    return [(wanted & header, dropped & header) for header in headers]


def from_frame(
    frame: Any, wanted: set[str], dropped: set[str], labels: bool | None = None, lines: Sequence[int] = ()
) -> Dataset:
    """The variables of a DataFrame: the `wanted` columns, or else all but text and identifiers.

    `labels` says whether the first column labels the rows. `lines` are the rows' places in a file.
    """
    variables: dict[int, Array] = {}
    identifiers: list[int] = []
    left_out: list[str] = []
    names, calendar = list(map(str, frame.columns)), _calendar_columns(frame)
    for place, (name, (_, column)) in enumerate(zip(names, frame.items(), strict=True)):
        says_labels = labels if place == 0 else None
        if name in dropped:
            continue
        if wanted and name not in wanted:
            is_text = column.dtype.kind not in "biuf"
            identifiers += [place] * bool(says_labels or is_text or _IDENTIFIER.fullmatch(name))
            continue
        numbers = None if says_labels else _numbers(column, place, lines)
        if numbers is None and name in wanted:
            raise InputError(f"the column {name!r} does not hold numbers")
        is_open = not wanted and says_labels is None
        if numbers is None or (is_open and (place in calendar or _is_identifier(name, numbers, place))):
            identifiers.append(place)
            left_out.append(name or f"column {place + 1}")
        else:
            variables[place] = numbers
    if len(variables) < 2:
        others = f", besides text and identifiers ({listed(left_out)})" * bool(left_out)
        raise InputError(f"the data need two columns of numbers, and have {len(variables)}{others}")
    row_labels = None if labels is False else _labels(frame, identifiers, calendar)
    if row_labels and row_labels[-1].lower() in _SUMMARIES:
        last = f"line {lines[-1]}" if lines else "the last row"
        raise InputError(f"{last} is labelled {row_labels[-1]!r}, and is no sample: remove it")
    return Dataset(
        as_matrix(np.array(list(variables.values())).T.copy()),
        [names[place] for place in variables],
        row_labels,
        [f"Text and identifier columns were left out: {listed(left_out)}."] * bool(left_out),
        (frame.index, frame.columns[list(variables)]),
    )


def _numbers(column: Any, place: int, lines: Sequence[int]) -> Array | None:
    """The column's numbers, or None if it is text. A few cells of text among numbers are an error."""
    import pandas as pd

    if column.dtype.kind in "biuf":
        numbers: Array = column.to_numpy(float, na_value=np.nan)
        faulty = np.isinf(numbers)
    elif column.dtype.kind in "mM" or isinstance(column.dtype, pd.CategoricalDtype):
        return None
    elif column.dtype.kind == "c":
        raise InputError(f"the column {column.name!r} must hold real numbers")
    else:
        numbers = pd.to_numeric(column.astype(object), errors="coerce").to_numpy(float, na_value=np.nan)
        faulty = column.notna().to_numpy() & ~np.isfinite(numbers)
        cells = column[faulty].astype(str).str.strip()
        words = ~(cells.str.fullmatch(_UNCLEAR_NUMBER) | cells.str.fullmatch(_FORMATTED_NUMBER))
        if 2 * words.sum() > column.count():
            return None
    if not faulty.any():
        return numbers
    row = int(np.argmax(faulty))
    cell, where = str(column.iloc[row]).strip(), f"line {lines[row]}" if lines else f"row {row + 1}"
    if _UNCLEAR_NUMBER.fullmatch(cell):
        fault = "has an unclear decimal mark or thousands separator: write numbers as 1234.5"
    else:
        fault = f"is not a finite number: mend it, or leave the column out with --drop {column.name!r}"
    raise InputError(f"{where}, column {place + 1}: {cell!r} {fault}")


def _is_identifier(name: str, numbers: Array, place: int) -> bool:
    """Whether its name or its counting says so. A column that could be either is an error."""
    steps, are_whole = np.diff(numbers), bool(np.all(numbers == np.round(numbers)))
    if (_IDENTIFIER.fullmatch(name) and (are_whole or place == 0)) or (place == 0 and counts_up(numbers)):
        return True
    if len(numbers) >= 10 and np.all(steps > 0) and (are_whole or np.ptp(steps) < 0.01 * steps.mean()):
        flags = "--labels or --no-labels, or " * (place == 0)
        raise InputError(
            f"the column {name!r} rises from {numbers[0]:g} to {numbers[-1]:g} like a label or a time, and "
            f"could be data: say which, with {flags}--drop or --columns (in Python, drop= or columns=)"
        )
    return False


def counts_up(numbers: Any) -> bool:
    """Whether they are 0, 1, 2, … or 1, 2, 3, …"""
    return len(numbers) > 2 and numbers[0] in (0, 1) and bool(np.all(np.diff(numbers) == 1))


def _calendar_columns(frame: Any) -> list[int]:
    """The places of a column of years, and of any quarters, months, weeks and days that go with it."""
    names = [str(name).strip().lower() for name in frame.columns]
    if "year" not in names or not frame.iloc[:, names.index("year")].isin(range(1000, 3000)).all():
        return []
    return [names.index(name) for name in _CALENDAR if name in names]


def _labels(frame: Any, identifiers: list[int], calendar: list[int]) -> list[str] | None:
    """The frame's own index, or else the first of the identifiers that tells all the rows apart."""
    columns = [frame.iloc[:, place] for place in identifiers]
    if calendar:
        parts = {
            str(name).strip().lower(): part.astype(str) for name, part in frame.iloc[:, calendar].items()
        }
        for name in sorted(parts.keys() & {"quarter", "week"}):  # as in 2003-Q1, unless a month says more
            part, mark = parts.pop(name), name[0].upper()
            if "month" not in parts:
                parts[name] = mark + part.str.lstrip(mark)
        year, *others = parts.values()
        columns.append(year.str.cat(others, sep="-") if others else year)
    distinct = [column for column in columns if column.is_unique]
    if frame.index.dtype.kind not in "iu" or frame.index.name is not None:
        found = frame.index
    elif distinct:
        found = distinct[0]
    elif not np.array_equal(frame.index, np.arange(len(frame))):
        found = frame.index
    elif identifiers[:1] == [0]:
        found = columns[0]
    else:
        return None
    return [str(label).strip() for label in found]


def _paired(x: Dataset, y: Dataset) -> list[Dataset]:
    """The samples that both views have, in the order of X."""
    are_dated = x.dates is not None and y.dates is not None
    first, second = date_keys(x.dates, y.dates) if are_dated else (_keys(x, y), _keys(y, x))
    if first is None or second is None or first == second or (_are_places(x) and _are_places(y, len(first))):
        if len(x.values) != len(y.values):
            raise InputError(
                f"the views must hold the same samples in their rows: X has {len(x.values)} rows, "
                f"and Y has {len(y.values)}"
            )
        return [x, y]
    by_position = "to pair the rows by position, give --no-labels (in Python, arrays)"
    places = [{label: row for row, label in enumerate(keys)} for keys in (first, second)]
    for name, keys, rows in zip("XY", (first, second), places, strict=True):
        if len(rows) < len(keys):
            twice = next(label for row, label in enumerate(keys) if rows[label] != row)
            raise InputError(f"the views' labels differ, and {name} has {twice!r} twice: {by_position}")
    shared = [label for label in first if label in places[1]]
    if len(shared) < FEWEST_ROWS:
        raise InputError(
            f"the views share {len(shared)} labels, where X has {first[0]!r} and Y has {second[0]!r}: "
            + by_position
        )
    paired, kind = [], "dates" if are_dated else "labels"
    for view, own, other in zip((x, y), places, places[::-1], strict=True):
        alone = [label for label in own if label not in other]
        note = f"The rows were paired with the other view's by their {kind}, {len(shared)} in all."
        note += f" Dropped, since only this view has them: {listed(alone)}." * bool(alone)
        paired.append(replace(view.with_rows([own[label] for label in shared]), notes=[*view.notes, note]))
    return paired


def _keys(view: Dataset, other: Dataset) -> list[str] | None:
    """The labels to pair by. A DataFrame's default index serves if the other view's was made from one."""
    if view.labels or not (view.frame_axes and other.frame_axes and other.frame_axes[0].dtype.kind in "iu"):
        return view.labels
    default = list(map(str, view.frame_axes[0]))
    return default if other.labels and set(other.labels) <= set(default) else None


def _are_places(view: Dataset, count: int | None = None) -> bool:
    """Whether the labels only number `count` rows, as R does from 1 and pandas from 0."""
    count = count or len(view.values)
    return any(view.labels == list(map(str, range(start, start + count))) for start in (0, 1))
