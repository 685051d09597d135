"""A table arranged for reading: which parameters run down and across, and where each note is marked."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import groupby, product, starmap
from typing import NamedTuple

from spiketheory.output.labels import Labels
from spiketheory.output.tables.columns import TableCell
from spiketheory.output.tables.grids import GridValue

Row = tuple[Sequence[GridValue], Sequence[TableCell]]
Place = tuple[int, int]
"""The row and the column of a cell."""


class Heading(NamedTuple):
    """A column of cells: its formula, and in a grid the value of the parameter that runs across."""

    name: str
    value: GridValue | None = None


@dataclass(frozen=True)
class Layout:
    """The parameters that run `down`, and then the `columns`. In a grid, the `fixed` ones join the title."""

    down: Sequence[str]
    columns: Sequence[Heading]
    rows: Iterable[Row]
    labels: Labels
    digits: int
    has_caveats: bool
    across: str = ""
    fixed: Sequence[tuple[str, GridValue]] = ()

    @property
    def groups(self) -> dict[str, range]:
        """The columns of each formula."""
        names = list(dict.fromkeys(column.name for column in self.columns))
        width = len(self.columns) // len(names)
        return {name: range(k * width, (k + 1) * width) for k, name in enumerate(names)}


class Region(Enum):
    """What a note can be marked on, from the largest to the smallest. The first three are in the heading."""

    TABLE = auto()
    FORMULA = auto()
    COLUMN = auto()
    NOISE = auto()
    ROW = auto()
    CELL = auto()


Extent = tuple[Region, object, range, range]
"""A region, which one of its kind it is, and its rows and columns."""


class Footnotes:
    """The letters of the notes. Each is marked on the largest regions that it holds throughout.

    A format names the `regions` that it has a place to mark, besides columns, rows and cells.
    """

    def __init__(self, layout: Layout, rows: Sequence[Row], regions: Collection[Region] = ()):
        self._cells = [cells for _, cells in rows]
        self._marks: dict[tuple[Region, object], list[str]] = defaultdict(list)
        places: dict[str, set[Place]] = defaultdict(set)
        for r, cells in enumerate(self._cells):
            for c, cell in enumerate(cells):
                for note in cell.notes:
                    places[note].add((r, c))
        allowed = {*regions, Region.COLUMN, *([Region.ROW] if layout.down else [])}
        extents = [extent for extent in _extents(layout, rows) if extent[0] in allowed] if places else []
        for note, own in places.items():
            self._place(note, own, extents)
        in_heading = [
            n for key, notes in self._marks.items() if key[0].value <= Region.COLUMN.value for n in notes
        ]
        self.letters = {
            note: chr(ord("a") + k % 26) * (k // 26 + 1)
            for k, note in enumerate(dict.fromkeys([*in_heading, *places]))
        }
        """By note, in the order of reading. A digit might be read as part of a number."""

    def on(self, region: Region, which: object = None) -> str:
        """The letters on a formula by its name, on a cell by its place, or on another region by its index."""
        return ",".join(sorted(self.letters[note] for note in self._marks.get((region, which), ())))

    def _place(self, note: str, places: set[Place], extents: Sequence[Extent]) -> None:
        left, (row, column) = set(places), min(places)
        is_about_values = bool(self._cells[row][column].text)

        def holds(r: int, c: int) -> bool:
            return (r, c) in places or (is_about_values and not self._cells[r][c].text)

        for region, which, rows, columns in extents:
            is_throughout = len(left) > 1 and all(starmap(holds, product(rows, columns)))
            if is_throughout and len(covered := left & set(product(rows, columns))) > 1:
                self._marks[region, which].append(note)
                left -= covered
        for place in left:
            self._marks[Region.CELL, place].append(note)


def _extents(layout: Layout, rows: Sequence[Row]) -> Iterator[Extent]:
    down, across = range(len(rows)), range(len(layout.columns))
    yield Region.TABLE, None, down, across
    yield from ((Region.FORMULA, name, down, columns) for name, columns in layout.groups.items())
    yield from ((Region.COLUMN, c, down, range(c, c + 1)) for c in across)
    yield from ((Region.NOISE, block.start, block, across) for block in blocks(rows))
    yield from ((Region.ROW, r, range(r, r + 1), across) for r in down)


def blocks(rows: Sequence[Row]) -> Iterator[range]:
    """The runs of rows that have one value of the first parameter."""
    start = 0
    for _, run in groupby(rows, lambda row: row[0][:1]):
        yield (block := range(start, start + len(list(run))))
        start = block.stop
