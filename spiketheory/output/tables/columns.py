"""The cells of one column of a table, many rows at a time."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from flint import arb, fmpq

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.balls import Point
from spiketheory.arithmetic.special_function import Special
from spiketheory.errors import DomainError, NoiseError, PrecisionError
from spiketheory.formulas.evaluate import digits as precise
from spiketheory.formulas.exact import exact_value, holds, simplest
from spiketheory.formulas.formula import Formula
from spiketheory.formulas.notation import latex
from spiketheory.matrices.pencil.functions import PencilFormula, in_closed_form
from spiketheory.output.labels import literal
from spiketheory.output.tables.grids import GridValue
from spiketheory.theory.caveats import caveats
from spiketheory.theory.defaults import NoisyFormula

UNDECIDED = "undecided: the rounding of these digits could not be settled"
ESTIMATED = "estimated: no enclosure proves these digits"
NO_CLOSED_FORM = "no closed form is known"


class TableCell(NamedTuple):
    """Correctly rounded digits or an `exact` form. With no `text`, the first of the `notes` says why."""

    text: str | None
    notes: tuple[str, ...] = ()
    exact: sp.Expr | None = None

    @property
    def shown(self) -> str:
        """The text, or what stands in its place."""
        return self.text or ("undecided" if UNDECIDED in self.notes else "n/a")


class _Typeset(str):
    """A note that has a `label` of its own, with its mathematics in TeX."""

    label: str


def note_label(note: str) -> str:
    """A note as it is printed."""
    return note.label if isinstance(note, _Typeset) else literal(note)


class Column:
    """A formula under one choice of noise, as a function of the table's parameters `names`."""

    def __init__(
        self, formula: Formula, names: Sequence[str], noises: Mapping[str, object], digits: int, exact: bool
    ):
        self._arguments = (formula, names, noises, digits, exact)
        self._digits, self._exact = digits, exact
        self.is_typed_model = isinstance(formula, PencilFormula)
        self._failure: TableCell | None = None
        self.notes: tuple[str, ...] = ()
        """What holds of every cell."""
        try:
            formula = formula.bind(**{name: noises[name] for name in formula.options if name in noises})
            self._positions = [k for k, name in enumerate(names) if name in formula.parameters]
            formula = formula.completed([names[k] for k in self._positions], {})
        except (DomainError, PrecisionError) as error:  # the noise lacks a constant that the formula needs
            self._failure = TableCell(None, (_reason(error),))
            return
        self._by_noise = formula if isinstance(formula, NoisyFormula) and formula.varies_with_noise else None
        self._formula = formula
        self._expr, self._domain, self._fixed = formula.unbound
        self._swept = [formula._symbol(names[k]) for k in self._positions]
        symbols = [*self._swept, *self._fixed]
        self._run = balls.column_program(self._expr, symbols)
        self._conditions = [balls.column_program(c, symbols) for c in self._domain.among(symbols)]
        self._outside: dict[int, TableCell] = {}
        certified = all(map(balls.is_certified, (self._expr, *self._fixed.values())))
        self.notes = (*caveats(formula), *([] if certified else [ESTIMATED]))

    def __reduce__(self) -> Any:
        return Column, self._arguments  # its ball programs cannot be pickled

    def cells(self, rows: Sequence[Sequence[GridValue]]) -> list[TableCell]:
        """One pass of ball arithmetic settles nearly all. Thresholds, zeros and ties are done one by one."""
        if self._failure:
            return [self._failure] * len(rows)
        columns = [[row[k].exact for row in rows] for k in self._positions]
        by_point = self._by_noise and self._by_noise.is_checked_by_point
        if self._exact or by_point or not all(map(_is_plain, self._swept, columns)):
            return [self._careful(row) for row in rows]
        with balls.precision(precise.bits_for(self._digits) + 48):
            try:
                values, broken = self._pass(columns, len(rows))
            except (DomainError, PrecisionError):
                return [self._careful(row) for row in rows]
            texts = [precise.ball_text(value, self._digits) for value in values]
        return [
            TableCell(text, self.notes) if text and k not in broken else self._unusual(rows[k], broken.get(k))
            for k, text in enumerate(texts)
        ]

    def floats(self, rows: Sequence[Sequence[GridValue]]) -> list[TableCell]:
        """The cells of a typed model in floats, for a plot. Floats solve for all the rows at once."""
        if not self._failure:
            places = zip(self._swept, self._positions, strict=True)
            values = {s.name: np.real_if_close([row[k].rounded for row in rows]) for s, k in places}
            with suppress(DomainError, PrecisionError):  # `cells` says which rows have no value
                found = np.broadcast_to(self._formula(**values), len(rows))
                return [TableCell(str(value), self.notes) for value in found.tolist()]
        return self.cells(rows)

    def _pass(self, columns: list[list[fmpq]], count: int) -> tuple[list[Any], dict[int, int | None]]:
        """The values, and by row the index of the first condition that fails, or None for one in doubt."""
        fixed = [balls.constant(value) for value in self._fixed.values()]
        swept = [arb(c[0]) if c.count(c[0]) == count else list(map(arb, c)) for c in columns]
        hulls = [reduce(arb.union, c) if isinstance(c, list) else c for c in swept]
        broken: dict[int, int | None] = {}
        for index, condition in enumerate(self._conditions):
            if not condition(*hulls, *fixed):
                for k, truth in enumerate(_spread(condition(*swept, *fixed), count)):
                    if not truth:
                        broken.setdefault(k, None if truth is None else index)
        # A row outside the domain borrows the values of one inside, so that no function is led astray.
        if (good := next((k for k in range(count) if k not in broken), None)) is None:
            return [arb.nan()] * count, broken
        for column in swept:
            for k in broken if isinstance(column, list) else ():
                column[k] = column[good]
        return _spread(self._run(*swept, *fixed), count), broken

    def _unusual(self, row: Sequence[GridValue], condition: int | None) -> TableCell:
        if condition is None or self._by_noise:
            return self._careful(row)
        if condition not in self._outside:
            self._outside[condition] = self._careful(row)
        return self._outside[condition]

    def _careful(self, row: Sequence[GridValue]) -> TableCell:
        point = self._fixed | {s: row[k].number for s, k in zip(self._swept, self._positions, strict=True)}
        try:
            if self._by_noise:
                self._by_noise.refuse_unmet(point)
            self._domain.check(point)
            if not self._exact:
                return TableCell(precise.decimal(self._expr, point, self._digits), self.notes)
            exact = in_closed_form(exact_value(self._expr, point))
            if exact.has(Special, sp.nan, sp.zoo):
                return TableCell(
                    precise.decimal(self._expr, point, self._digits), (*self.notes, NO_CLOSED_FORM)
                )
            exact = simplest(exact)
            return TableCell(str(exact), self.notes, exact)
        except NoiseError as error:
            return TableCell(None, (_reason(error),))
        except DomainError as error:
            return TableCell(None, (self._outside_note(_reason(error), point),))
        except PrecisionError:
            return TableCell(None, (UNDECIDED,))

    def _outside_note(self, text: str, point: Point) -> str:
        """With the condition typeset, if one of the domain's is what fails."""
        if any(
            not value.is_real or (symbol.is_integer and not value.is_integer)
            for symbol, value in point.items()
        ):
            return text
        if (failed := next((c for c in self._domain.among(point) if not holds(c, point)), None)) is None:
            return text
        note = _Typeset(text)
        note.label = f"outside the domain: it needs ${latex(failed)}$"
        return note


def _reason(error: Exception) -> str:
    """Why a cell has no value, without the names and values that its row already shows."""
    if isinstance(error, NoiseError):
        return f"no value for this {error.whose}: {error.reason}"
    return re.sub(r"^.* is (?=outside the domain)|(?<=undefined) at .*", "", str(error))


def _is_plain(symbol: sp.Symbol, column: list[Any]) -> bool:
    """Whether the values are rational, and whole if they must be."""
    return set(map(type, column)) == {fmpq} and not (symbol.is_integer and any(v.q != 1 for v in column))


def _spread(value: Any, count: int) -> list[Any]:
    return value if isinstance(value, list) else [value] * count
