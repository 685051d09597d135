"""A table as curves against one of its parameters, and the same curves as random matrices show them."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import filterfalse
from typing import Any

import numpy as np

from spiketheory.errors import DomainError, InputError
from spiketheory.formulas.formula import Formula
from spiketheory.output.labels import capitalised, joined, literal, named_noise
from spiketheory.output.plots.style import can_draw
from spiketheory.output.tables.columns import TableCell
from spiketheory.output.tables.grids import GridValue
from spiketheory.output.tables.sweep import Table, listed_noises
from spiketheory.output.tables.typeset import value_label
from spiketheory.simulation.measure import Simulation, simulate
from spiketheory.theory.catalogue import formula

MOST_CURVES, MOST_POINTS = 28, 200_000
_MARKS = "*†‡§"


@dataclass(frozen=True)
class SweepCurve:
    """One formula along the swept parameter, in its order, with the `others` fixed."""

    name: str
    others: Mapping[str, GridValue]
    points: list[tuple[GridValue, TableCell]]

    @property
    def x(self) -> Any:
        """The swept parameter."""
        return _real([value.rounded for value, _ in self.points])

    @property
    def y(self) -> Any:
        """The formula, or NaN where it has no value."""
        return _real([_number(cell) for _, cell in self.points])

    @property
    def notes(self) -> list[str]:
        """What the reader of its values must be told."""
        return list(dict.fromkeys(note for _, cell in self.points if cell.text for note in cell.notes))

    @property
    def gaps(self) -> list[str]:
        """Why some of its points have no value."""
        return list(dict.fromkeys(cell.notes[0] for _, cell in self.points if not cell.text))

    @property
    def is_empty(self) -> bool:
        """Whether no point has a value."""
        return not any(cell.text for _, cell in self.points)


class Curves:
    """The curves of a table, `along` the parameter with the most values unless another is named."""

    def __init__(self, sweep: Table, along: str = ""):
        for label in filterfalse(can_draw, sweep.labels.chosen.values()):
            raise InputError(f"Matplotlib cannot set the label {label!r}")
        sizes = {name: grid.size for name, grid in sweep.grids.items()}
        if not along and max(sizes.values(), default=1) == 1:
            raise InputError("a plot needs a parameter with several values")
        self.along = along or max(reversed(sizes), key=sizes.__getitem__)
        if (count := len(sweep) // sizes[self.along] * len(sweep.names)) > MOST_CURVES:
            raise InputError(f"the plot would have {count} curves, and the limit is {MOST_CURVES}")
        if (total := len(sweep) * len(sweep.names)) > MOST_POINTS:
            raise InputError(f"the plot would have {total:,} points, and the limit is {MOST_POINTS:,}")
        points: dict[Any, list[tuple[GridValue, TableCell]]] = defaultdict(list)
        for values, cells in sweep.rows_to_plot():
            row = dict(zip(sweep.parameters, values, strict=True))
            x = row.pop(self.along)
            for name, cell in zip(sweep.names, cells, strict=True):
                points[name, *row.items()].append((x, cell))
        self.curves = [
            SweepCurve(name, dict(others), sorted(own, key=lambda point: point[0].rounded.real))
            for (name, *others), own in points.items()
        ]
        if all(curve.is_empty for curve in self.curves):
            raise DomainError(f"no point has a value: {self.curves[0].points[0][1].notes[0]}")
        self.labels, self._names = sweep.labels, sweep.names
        notes = dict.fromkeys(note for curve in self.curves for note in curve.notes)
        self.marks = {
            note: "" if all(note in curve.notes for curve in self.curves) else _MARKS[k % 4] * (k // 4 + 1)
            for k, note in enumerate(notes)
        }
        """The sign of each note on the curves' values. One that holds for them all needs none."""

        self._shared = [name for name in row if len({curve.others[name] for curve in self.curves}) == 1]

    @property
    def quantity(self) -> str:
        """The label of the vertical axis: what all the curves show, if that is one thing."""
        alone = self.labels.formula(self._names[0]) if len(self._names) == 1 else ""
        return self.labels.chosen.get("ylabel", alone or capitalised(self.labels.quantity))

    @property
    def title(self) -> str:
        """The model and the values that all the curves share."""
        settings = (self._setting(name, self.curves[0].others[name]) for name in self._shared)
        shared = joined(self.labels.model, ", ".join(settings), separator="; ")
        return self.labels.chosen.get("title", capitalised(shared))

    def label(self, curve: SweepCurve) -> str:
        """What sets a curve apart from the others, or else what it shows."""
        own = [
            self._noise(value) if name == "noise" else self._setting(name, value)
            for name, value in curve.others.items()
            if name not in self._shared
        ]
        name = self.labels.formula(curve.name) if len(self._names) > 1 or not own else ""
        return joined(name, *own, separator=", ") or self.labels.model

    def _noise(self, value: GridValue) -> str:
        """Matplotlib sets only a part of TeX. A density beyond that is shown as it was typed."""
        label = self.labels.noise(value.text)
        return label if can_draw(label) else literal(value.text)

    def _setting(self, name: str, value: GridValue) -> str:
        if value.exact is None:
            return named_noise(self.labels.parameter(name), self._noise(value))
        is_plain = re.fullmatch(r"[\d./]+", value.text)
        return (
            f"{self.labels.parameter(name)} = {value.text if is_plain else value_label(self.labels, value)}"
        )


def measured(
    curve: SweepCurve,
    subject: str | Formula,
    along: str,
    given: Mapping[str, Any],
    options: Mapping[str, Any],
) -> Any:
    """Rows of x, the curve's value and its `Simulation`, at those points where a matrix can show it."""
    quantity, rows, failures = (
        subject if isinstance(subject, Formula) else formula(subject),
        list[tuple[float, float, Simulation]](),
        [],
    )
    noises: dict[str, Any] = {
        name: next(noise for noise in listed_noises(given[name]) if noise.name == curve.others[name].text)
        for name in quantity.options
        if name in curve.others
    }
    for (value, cell), x, y in zip(curve.points, curve.x, curve.y, strict=True):
        values = {k: v.number for k, v in {**curve.others, along: value}.items() if k in quantity.parameters}
        try:
            if cell.text:
                rows.append((x, y, simulate(subject, **values, **noises, **options)))
        except DomainError as error:  # a test has a limit at an SNR of 0, but no statistic
            failures.append(error)
    if failures and not rows:
        raise failures[0]
    return rows


def _number(cell: TableCell) -> complex:
    return complex(cell.exact if cell.exact is not None else (cell.text or "nan").replace(" ", ""))


def _real(values: list[Any]) -> Any:
    if np.imag(values).any():
        raise InputError("a plot needs real parameters and real values")
    return np.real(values)
