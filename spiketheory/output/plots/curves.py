"""A table as curves against one of its parameters, and the same curves as random matrices show them."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from textwrap import fill
from typing import Any

import numpy as np
import sympy as sp

from spiketheory.errors import DomainError, InputError
from spiketheory.formulas.formula import Formula
from spiketheory.formulas.notation import LETTERS, latex
from spiketheory.output.tables.columns import Cell
from spiketheory.output.tables.grids import Value
from spiketheory.output.tables.sweep import Table, listed_noises
from spiketheory.simulation.measure import Simulation, simulate
from spiketheory.theory.catalogue import formula

MOST_CURVES, MOST_POINTS = 28, 200_000


@dataclass(frozen=True)
class Curve:
    """One formula along the swept parameter, in its order, with the `others` fixed."""

    name: str
    others: Mapping[str, Value]
    points: list[tuple[Value, Cell]]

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


class Curves:
    """The curves of a table, `along` the parameter with the most values unless another is named."""

    def __init__(self, sweep: Table, along: str = ""):
        sizes = {name: grid.size for name, grid in sweep.grids.items()}
        if not along and max(sizes.values(), default=1) == 1:
            raise InputError("a plot needs a parameter with several values")
        self.along = along or max(reversed(sizes), key=sizes.__getitem__)
        if (count := len(sweep) // sizes[self.along] * len(sweep.names)) > MOST_CURVES:
            raise InputError(f"the plot would have {count} curves, and the limit is {MOST_CURVES}")
        if (total := len(sweep) * len(sweep.names)) > MOST_POINTS:
            raise InputError(f"the plot would have {total:,} points, and the limit is {MOST_POINTS:,}")
        points: dict[Any, list[tuple[Value, Cell]]] = defaultdict(list)
        for values, cells in sweep.rows():
            row = dict(zip(sweep.parameters, values, strict=True))
            x = row.pop(self.along)
            for name, cell in zip(sweep.names, cells, strict=True):
                points[name, *row.items()].append((x, cell))
        self.curves = [
            Curve(name, dict(others), sorted(own, key=lambda point: point[0].rounded.real))
            for (name, *others), own in points.items()
        ]
        if not any(cell.text for curve in self.curves for _, cell in curve.points):
            raise DomainError(f"no point has a value: {self.curves[0].points[0][1].notes[0]}")
        self._names = sweep.names
        self._shared = [name for name in row if len({curve.others[name] for curve in self.curves}) == 1]

    @property
    def quantity(self) -> str:
        """What all the curves show: their one name, or the end that their names share."""
        ends = {name.rpartition(".")[2] for name in self._names}
        return self._names[0] if len(self._names) == 1 else ends.pop() if len(ends) == 1 else ""

    @property
    def title(self) -> str:
        """The values that all the curves share."""
        return ", ".join(f"{letter(name)} = {self.curves[0].others[name].text}" for name in self._shared)

    def label(self, curve: Curve) -> str:
        """What sets a curve apart from the others, or else its name."""
        own = [f"{letter(name)} = {v.text}" for name, v in curve.others.items() if name not in self._shared]
        name = [curve.name.removesuffix(f".{self.quantity}")] if len(self._names) > 1 or not own else []
        return fill(", ".join([*name, *own]), 36, break_long_words=False)


def measured(
    curve: Curve, subject: str | Formula, along: str, given: Mapping[str, Any], options: Mapping[str, Any]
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


@cache
def letter(name: str) -> str:
    """A parameter as the papers write it."""
    if name in LETTERS:
        return f"${LETTERS[name]}$"
    return f"${latex(sp.Symbol(name))}$" if len(name) <= 3 else name


def _number(cell: Cell) -> complex:
    return complex(cell.exact if cell.exact is not None else (cell.text or "nan").replace(" ", ""))


def _real(values: list[Any]) -> Any:
    if np.imag(values).any():
        raise InputError("a plot needs real parameters and real values")
    return np.real(values)
