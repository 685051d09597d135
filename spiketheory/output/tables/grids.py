"""The exact values that a parameter sweeps: a number, a list, or ``start:stop:step``."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain
from typing import Any, NamedTuple

import sympy as sp
from flint import fmpq

from spiketheory.arithmetic.rationals import as_flint
from spiketheory.errors import InputError
from spiketheory.formulas.evaluate.digits import nearest_float
from spiketheory.formulas.exact import simplest
from spiketheory.formulas.reading.parsing import number

DECIMAL = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d+)?")


class GridValue(NamedTuple):
    """Text that spells a number exactly, and the number: FLINT's if it is rational, and else SymPy's."""

    text: str
    exact: Any

    @classmethod
    def of(cls, value: sp.Expr, text: str = "") -> "GridValue":
        return cls(text or str(value), as_flint(value) if value.is_Rational else value)

    @property
    def number(self) -> sp.Expr:
        return sp.Rational(int(self.exact.p), int(self.exact.q)) if type(self.exact) is fmpq else self.exact

    @property
    def rounded(self) -> float | complex:
        if type(self.exact) is fmpq and self.exact.height_bits() < 1000:
            return int(self.exact.p) / int(self.exact.q)
        return nearest_float(self.number, {}) if self.number.is_finite else math.nan


@dataclass(frozen=True)
class _Range:
    start: sp.Expr
    step: sp.Expr
    count: int
    places: int | None
    """How many decimals spell every point, if any number of them does."""

    def __iter__(self) -> Iterator[GridValue]:
        if self.places is None:
            yield from (GridValue.of(self.start + k * self.step) for k in range(self.count))
            return
        scale = 10**self.places
        start, step = int(self.start * scale), int(self.step * scale)
        for scaled in range(start, start + step * self.count, step):
            yield GridValue(f"{Decimal(f'{scaled}e-{self.places}'):f}", fmpq(scaled, scale))


class Grid:
    """The values of one parameter. A range is exact and includes its ends. A long one is never stored."""

    def __init__(self, name: str, values: object):
        if isinstance(values, str):
            items: Iterable[object] = split(values)
        else:
            items = values if isinstance(values, Iterable) and getattr(values, "ndim", 1) != 0 else [values]
        try:
            self._runs = [_run(item) for item in items]
        except InputError as error:
            raise type(error)(f"{name}: {error}") from None
        self.size = sum(run.count if isinstance(run, _Range) else 1 for run in self._runs)
        if not self.size:
            raise InputError(f"{name} has no values")
        if self.size <= 4096:
            self._runs = [list(self)]

    def __iter__(self) -> Iterator[GridValue]:
        return chain.from_iterable(self._runs)


def split(text: str) -> list[str]:
    """The parts between the commas that are outside all brackets."""
    parts, depth = [""], 0
    for character in text:
        depth += (character in "([") - (character in ")]")
        if character == "," and not depth:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts]


def _run(item: object) -> _Range | list[GridValue]:
    if not isinstance(item, str):
        item = getattr(item, "item", lambda: item)()  # NumPy's scalars
        return [GridValue.of(_number(item), repr(item) if isinstance(item, float) else "")]
    if ":" not in item:
        return [GridValue.of(_number(item), " ".join(item.split()))]
    if item.count(":") != 2:
        raise InputError(f"a range is start:stop:step, not {item!r}")
    start, stop, step = map(_number, item.split(":"))
    steps = simplest((stop - start) / step)
    if not (steps.is_real and steps.is_nonnegative and step.is_real and start.is_real):
        raise InputError(f"the steps of {item!r} never reach its end")
    if 0 < steps < 1:
        raise InputError(f"a range is start:stop:step, and the first step of {item!r} passes its end")
    places = None if "/" in item else _places(start, step)
    return _Range(start, step, int(sp.floor(steps)) + 1, places)


def _number(item: object) -> sp.Expr:
    if isinstance(item, str) and not item.strip():
        raise InputError("a value is missing")
    if (value := number(item)).free_symbols:
        raise InputError(f"a table needs numbers, not {value}")
    return value


def _places(*values: sp.Expr) -> int | None:
    if not all(value.is_Rational for value in values):
        return None
    denominator = sp.ilcm(*(value.q for value in values))
    places = max(sp.multiplicity(prime, denominator) for prime in (2, 5))
    return int(places) if 10**places % denominator == 0 else None
