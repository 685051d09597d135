"""Formulas swept over exact grids of parameters and over noises."""

import math
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from itertools import chain, islice, product
from pathlib import Path
from typing import Any

import numpy as np

from spiketheory.errors import InputError, UnknownNameError
from spiketheory.formulas.evaluate.digits import bits_for
from spiketheory.formulas.formula import Formula
from spiketheory.noise.density import Noise
from spiketheory.output.files import replacing
from spiketheory.output.labels import Labels
from spiketheory.output.tables import formats, typeset
from spiketheory.output.tables.columns import Column, TableCell
from spiketheory.output.tables.grids import Grid, GridValue, split
from spiketheory.output.tables.layout import Heading, Layout, Row
from spiketheory.theory.catalogue import formula
from spiketheory.theory.defaults import NoisyFormula, refuse_both

MOST_CELLS = 10**7
_BLOCK = 512
"""Rows that are computed together."""

Quantities = str | Formula | Iterable[str | Formula]


WRITERS: dict[str, Callable[[Layout], Iterator[str]]] = {
    "text": formats.as_text,
    "csv": formats.as_csv,
    "json": formats.as_json,
    "markdown": typeset.as_markdown,
    "latex": typeset.as_latex,
}
SUFFIXES = {".txt": "text", ".csv": "csv", ".json": "json", ".md": "markdown", ".tex": "latex"}


def table(
    *names: Quantities,
    digits: int = 15,
    exact: bool = False,
    across: str | None = None,
    labels: Mapping[str, str] | None = None,
    **parameters: object,
) -> "Table":
    """Sweep formulas over every combination of the parameters' values. The last parameter varies fastest.

    Every digit is correctly rounded. A cell that is outside its domain, whose noise fails the result's
    conditions, or whose rounding cannot be decided, has no value and says why.

    Parameters
    ----------
    *names
        Names from the catalogue, or formulas. Each takes those of the parameters that it has.
    digits
        Significant digits. Ties round to even.
    exact
        Give closed forms, and digits only where there is none.
    across
        A parameter, or ``"noise"``, whose values run across the page. The others run down.
    labels
        Headings of your own, by the name of a formula, a parameter or a noise, or for the ``"title"``. They
        may hold TeX between dollar signs.
    **parameters
        A number, a sequence, or text such as ``"1/4,1/2"`` or ``"0:1:0.1"``. A range is exact and includes
        its ends. `noise` and `noise_diagonal` take one noise or a sequence of them.

    Examples
    --------
    >>> table("spiked_mean.overlap", ratio="1/4", snr="0.25:1:0.25", digits=5)
    ratio  snr   spiked_mean.overlap
    1/4    0.25  0
    1/4    0.50  0
    1/4    0.75  0.41667
    1/4    1.00  0.60000
    >>> table("spiked_mean.transformed.threshold", noise="gaussian,sech", ratio="1,4", across="ratio",
    ...       digits=4)
    spiked_mean.transformed.threshold
    noise     ratio=1  ratio=4
    gaussian  1.000    2.000
    sech      0.8106   1.621
    """
    listed = [item for name in names for item in ([name] if isinstance(name, str | Formula) else name)]
    formulas = [item if isinstance(item, Formula) else formula(str(item)) for item in listed]
    return Table(formulas, parameters, digits, exact, across, labels)


class Table:
    """What `table` returns. Rows are computed as they are read, and a long table keeps none.

    Iterating gives a dictionary of text for each row, with None for a cell that has no value. A row with
    something to say has the key ``notes``, which maps a formula's name to a list of remarks.
    """

    def __init__(
        self,
        formulas: Sequence[Formula],
        parameters: Mapping[str, object],
        digits: int,
        exact: bool,
        across: str | None = None,
        labels: Mapping[str, str] | None = None,
    ):
        bits_for(digits)
        self.digits = digits
        self.names = [f.name or str(f.expr) for f in formulas]
        if not formulas or len(set(self.names)) < len(formulas):
            raise InputError("a table needs at least one formula, and each only once")
        given = {name: value for name, value in parameters.items() if value is not None}
        self.grids = {name: Grid(name, v) for name, v in given.items() if name not in NoisyFormula.options}
        noises = {name: listed_noises(given[name]) for name in NoisyFormula.options if name in given}
        self.noises = list(noises)
        """The columns that name a noise. They come first, and then those of the `grids`."""

        self._shape = [*map(len, noises.values()), *(grid.size for grid in self.grids.values())]
        self._length = math.prod(self._shape)
        if not 0 < self._length * len(formulas) <= MOST_CELLS:
            raise InputError(f"a table has from 1 to {MOST_CELLS:,} cells")
        known = {name for f in formulas for name in (*f.parameters, *f.options)}
        known |= {s.name for listed in noises.values() for noise in listed for s in noise.parameters}
        for name in given.keys() - known:
            raise UnknownNameError.among("parameter", name, known)
        refuse_both(noises, self.grids)
        if across is not None and across not in self.parameters:
            raise UnknownNameError.among("parameter to run across", str(across), self.parameters)
        self._across = across
        by_name = dict(zip(self.names, formulas, strict=True))
        self.labels = Labels(by_name, self.parameters, chain.from_iterable(noises.values()), labels)
        self._sheets = [
            (
                tuple(GridValue(noise.name, None) for noise in chosen),
                [
                    Column(f, list(self.grids), dict(zip(noises, chosen, strict=True)), digits, exact)
                    for f in formulas
                ],
            )
            for chosen in product(*noises.values())
        ]

    @property
    def parameters(self) -> list[str]:
        """The heading of each column that comes before the formulas'."""
        return [*self.noises, *self.grids]

    @property
    def has_caveats(self) -> bool:
        """Whether the values of some formula and noise carry a note."""
        return any(column.notes for _, columns in self._sheets for column in columns)

    def rows(self) -> Iterator[Row]:
        """The parameters' values and the cells of each row."""
        return iter(self._kept) if len(self) <= 4 * _BLOCK else self._computed()

    def rows_to_plot(self) -> Iterator[Row]:
        """The same, with floats in place of correctly rounded digits if all formulas are of typed models."""
        is_slow = all(column.is_typed_model for _, columns in self._sheets for column in columns)
        return self._computed(Column.floats) if is_slow else self.rows()

    @cached_property
    def _kept(self) -> list[Row]:
        return list(self._computed())

    def _computed(self, compute: Callable[..., list[TableCell]] = Column.cells) -> Iterator[Row]:
        for labels, columns in self._sheets:
            points = _combinations(list(self.grids.values()))
            while block := list(islice(points, _BLOCK)):
                cells = zip(*(compute(column, block) for column in columns), strict=True)
                yield from zip((labels + point for point in block) if labels else block, cells, strict=True)

    def _layout(self, format: str) -> Layout:
        """JSON is records, so it has no grid."""
        columns, about = list(map(Heading, self.names)), (self.labels, self.digits, self.has_caveats)
        if self._across is None or format == "json":
            return Layout(self.parameters, columns, self.rows(), *about)
        rows, axis = list(self.rows()), self.parameters.index(self._across)
        down = [k for k, size in enumerate(self._shape) if k != axis and size > 1]
        fixed = [(name, rows[0][0][k]) for k, name in enumerate(self.parameters) if k not in (axis, *down)]
        order = np.moveaxis(np.arange(len(rows)).reshape(self._shape), axis, -1).reshape(
            -1, self._shape[axis]
        )
        columns = [Heading(name, rows[k][0][axis]) for name in self.names for k in order[0]]
        lines = [
            (
                [rows[line[0]][0][k] for k in down],
                [rows[k][1][c] for c in range(len(self.names)) for k in line],
            )
            for line in order.tolist()
        ]
        return Layout([self.parameters[k] for k in down], columns, lines, *about, self._across, fixed)

    def lines(self, format: str = "text") -> Iterator[str]:
        """The lines of the table as ``text``, ``csv``, ``json``, ``markdown`` or ``latex``."""
        format = SUFFIXES.get(f".{format}", format)
        if format not in WRITERS:
            raise UnknownNameError.among("format", format, WRITERS)
        return WRITERS[format](self._layout(format))

    def render(self, format: str = "text") -> str:
        """The whole table in one of the formats of `lines`."""
        return "\n".join(self.lines(format))

    def write(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Write a file, by default in the format that its suffix names, or as text if it has none."""
        suffix = Path(path).suffix.lower() or ".txt"
        if not format and suffix not in SUFFIXES:
            raise InputError(f"a table is not a {suffix} file: use {', '.join(SUFFIXES)}, or a format")
        lines = self.lines(format or SUFFIXES[suffix])
        with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
            file.writelines(f"{line}\n" for line in lines)

    def to_pandas(self) -> Any:
        """A data frame of floats, of `Decimal` above 15 digits, or of exact forms, with NaN for no value."""
        try:
            import pandas as pd
        except ImportError:
            raise InputError("a data frame needs pandas, which is not installed") from None

        def entry(cell: TableCell) -> object:
            if cell.text is None or cell.exact is not None:
                return math.nan if cell.text is None else cell.exact
            return complex(cell.text.replace(" ", "")) if "j" in cell.text else number(cell.text)

        number, records = Decimal if self.digits > 15 else float, []
        for values, cells in self.rows():
            entries = [
                *(value.text if value.exact is None else value.rounded for value in values),
                *map(entry, cells),
            ]
            records.append([*entries, formats.remarks(self.names, cells)])
        frame = pd.DataFrame(records, columns=[*self.parameters, *self.names, "notes"])
        return frame if frame["notes"].ne("").any() else frame.drop(columns="notes")

    def __iter__(self) -> Iterator[dict[str, Any]]:
        headings = [*self.parameters, *self.names]
        for values, cells in self.rows():
            row: dict[str, Any] = dict(zip(headings, (item[0] for item in (*values, *cells)), strict=True))
            notes = formats.notes_by_name(self.names, cells)
            yield row | {"notes": notes} if notes else row

    def __len__(self) -> int:
        return self._length

    __str__ = render

    def _preview(self, format: str) -> str:
        layout = self._layout(format)
        left = len(self) * len(self.names) // len(layout.columns) - 100
        lines = WRITERS[format](replace(layout, rows=islice(layout.rows, 100)))
        return "\n".join([*lines, *([f"\n... and {left:,} more rows"] if left > 0 else [])])

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_kept"}

    def __repr__(self) -> str:
        return self._preview("text")

    def _repr_markdown_(self) -> str:
        return self._preview("markdown")


def listed_noises(specs: Any) -> list[Noise]:
    """One noise, or several: in a sequence, or in text with commas between them."""
    if isinstance(specs, list | tuple):
        return [noise for spec in specs for noise in listed_noises(spec)]
    is_list = isinstance(specs, str) and not re.search(r"\son\s+[^\s[(]", specs)  # as in "x on 0,1"
    return list(map(Noise, split(specs) if is_list else [specs]))


def _combinations(grids: Sequence[Grid]) -> Iterator[tuple[GridValue, ...]]:
    """Their product, without storing any of them."""
    if not grids:
        return iter([()])
    return ((*start, value) for start in _combinations(grids[:-1]) for value in grids[-1])
