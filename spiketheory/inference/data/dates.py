"""Row labels that are dates: reading them, pairing by them, and the seasons that they imply."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any

import numpy as np

from spiketheory.inference.data.inputs import Array

_DAYS = [
    mark.join([*order, year])
    for order in (("%d", "%m"), ("%m", "%d"), ("%d", "%b"))
    for year in ("%Y", "%y")
    for mark in "/.- "
]
_FORMATS = [
    *(day + time for day in _DAYS for time in ("", " %H:%M", " %H:%M:%S")),
    *("%b-%y", "%b-%Y", "%b %Y", "%B %Y", "%m/%Y", "%Y-%b", "%Y-%B", "%b %d, %Y"),
]


def as_dates(labels: list[str]) -> Any:
    """The labels as a DatetimeIndex, or None if they are no dates.

    Where the day and the month could be swapped, the reading counts only if it alone has even steps.
    """
    import pandas as pd

    labels = [re.sub(r"^(\d{4})[ -]?Q([1-4])$", lambda q: f"{q[1]}-{3 * int(q[2])}", text) for text in labels]
    formats = ["ISO8601"] if re.match(r"[12]\d{3}[-/]\d", labels[0]) else []
    for form in _FORMATS:
        with suppress(ValueError):
            datetime.strptime(labels[0], form)
            formats.append(form)
    parsed = (pd.to_datetime(labels, format=form, errors="coerce", utc=True) for form in formats)
    readings = [dates.tz_localize(None) for dates in parsed if not dates.hasnans]
    if any(not dates.equals(readings[0]) for dates in readings):
        readings = [dates for dates in readings if _steps(dates).max() < 5 * np.median(_steps(dates))]
        return readings[0] if len(readings) == 1 else None
    return readings[0] if readings else None


def date_keys(first: Any, second: Any) -> list[list[str]]:
    """Names under which the same dates agree. Any day may stand for its year, quarter or month."""
    for unit in "YQM":
        periods = [dates.to_period(unit) for dates in (first, second)]
        if all(part.is_unique for part in periods):
            return [list(map(str, part)) for part in periods]
    return [[str(date).removesuffix(" 00:00:00") for date in dates] for dates in (first, second)]


def seasons(dates: Any) -> Array:
    """Columns that span the cycles of the year, the week and the day, where the dates cover two."""
    step, span = np.median(_steps(dates)), _steps(dates).sum()
    columns = [np.zeros((len(dates), 0))]
    for days, phase in ((365, dates.month), (7, dates.day_of_week), (1, dates.hour)):
        if 2 * step <= days <= (span + step) / 2:
            columns.append(np.equal.outer(np.asarray(phase), np.unique(phase)))
    if step < 28 and span > 365:  # the year does not go by in twelve jumps
        angles = np.outer(dates.day_of_year, [1, 2, 3]) * (2 * np.pi / 365.25)
        columns += [np.cos(angles), np.sin(angles)]
    return np.hstack(columns)


def _steps(dates: Any) -> Array:
    """The days from each date to the next."""
    return np.asarray(np.diff(np.sort(dates.to_numpy())) / np.timedelta64(1, "D"))
