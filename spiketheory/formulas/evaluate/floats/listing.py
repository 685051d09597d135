"""Straight-line code, written by doing arithmetic on its variables.

The source holds generated names, operators and floats alone: all else comes in through its namespace.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from operator import add, eq, ge, gt, le, lt, mul, ne, sub, truediv
from typing import Any

from spiketheory.formulas.evaluate.floats.intervals import Interval, image

_BITS = Interval(0.0, 1.0)


@dataclass(eq=False, slots=True)
class Value:
    """A variable of the code. It has no `interval` unless it is known to be real."""

    listing: "Listing"
    code: str
    """A name or a literal, or a template that the operands' names fill."""
    interval: Interval | None
    operands: tuple["Value", ...] = ()

    @property
    def sign(self) -> int:
        """1 if it is never negative, −1 if it is never positive, and otherwise 0."""
        return self.interval.sign if self.interval else 0

    @property
    def defined(self) -> bool:
        """Whether it is surely a real number."""
        return self.interval is not None and self.interval.defined

    @property
    def real(self) -> "Value":
        return self if self.interval else self.listing.let("{}.real", Interval(defined=False), self)

    @property
    def imag(self) -> "Value":
        if self.defined:
            return self.listing.number(0.0)
        return self.listing.let("{}.imag", Interval(defined=False), self)

    def __neg__(self) -> "Value":
        return self.listing.let("-{}", self.interval and -self.interval, self)

    def __abs__(self) -> "Value":
        if self.sign > 0:
            return self
        if self.code == "-{}":
            return abs(self.operands[0])
        interval = abs(self.interval or Interval(defined=False))
        return self.listing.let("abs({})", interval, self)

    def __add__(self, other: "Value | float") -> "Value":
        return self._binary("+", add, other)

    def __sub__(self, other: "Value | float") -> "Value":
        return self._binary("-", sub, other)

    def __mul__(self, other: "Value | float") -> "Value":
        if other is self and self.interval:
            return self.listing.let("{} * {}", abs(self.interval) * abs(self.interval), self, self)
        return self if other == 1 else self._binary("*", mul, other)

    def __truediv__(self, other: "Value | float") -> "Value":
        return self._binary("/", truediv, other)

    def _binary(
        self, symbol: str, operation: Callable[[Any, Any], Interval], other: "Value | float"
    ) -> "Value":
        other = self.listing.value(other)
        interval = self.interval and other.interval and operation(self.interval, other.interval)
        return self.listing.let(f"{{}} {symbol} {{}}", interval, self, other)

    def compare(self, relation: str, other: "Value | float") -> "Value":
        """The truth of ``self < other`` and the like. It is a constant if the intervals settle it."""
        other = self.listing.value(other)
        left, right = self.interval, other.interval
        if left and right and left.defined and right.defined:
            test = _RELATIONS[relation]
            below, above = test(left.low, right.high), test(left.high, right.low)
            apart = left.high < right.low or right.high < left.low or left.most == right.most == 0
            if below == above and (apart or relation not in ("==", "!=")):
                return self.listing.truth(below)
        return self.listing.let(f"{{}} {relation} {{}}", _BITS, self, other)

    def __and__(self, other: "Value") -> "Value":
        return self._join("&", other, neutral="True", absorbing="False")

    def __or__(self, other: "Value") -> "Value":
        return self._join("|", other, neutral="False", absorbing="True")

    def _join(self, symbol: str, other: "Value", neutral: str, absorbing: str) -> "Value":
        if self is other or self.code == absorbing or other.code == neutral:
            return self
        if self.code == neutral or other.code == absorbing:
            return other
        return self.listing.let(f"{{}} {symbol} {{}}", _BITS, self, other)

    def choose(self, yes: "Value", no: "Value") -> "Value":
        """`yes` where this truth value holds, and `no` elsewhere."""
        if yes is no or self.code in ("True", "False"):
            return no if self.code == "False" else yes
        if yes.interval is no.interval is _BITS:
            return (yes if no.code == "True" else self & yes) | (self.listing.call("logical_not", self) & no)
        interval = yes.interval and no.interval and yes.interval | no.interval
        return self.listing.let("where({}, {}, {})", interval, self, yes, no)


_RELATIONS = {"<": lt, "<=": le, ">": gt, ">=": ge, "==": eq, "!=": ne}


class Listing:
    """The lines of a function, each written once. `eps` is the unit roundoff of its arithmetic."""

    def __init__(self, eps: float):
        self.eps = eps
        self._values: dict[tuple[object, ...], Value] = {}

    @contextmanager
    def exactly(self) -> Iterator[None]:
        """Within it, rounding is taken to make no error. The error bounds' own ingredients are written so."""
        eps, self.eps = self.eps, 0.0
        yield
        self.eps = eps

    def let(self, code: str, interval: Interval | None, *operands: Value) -> Value:
        """The variable that holds this code's value."""
        key = (code, *operands)
        if key not in self._values:
            self._values[key] = Value(self, code, interval, operands)
        return self._values[key]

    def number(self, value: float) -> Value:
        """A literal."""
        interval = Interval(value, value) if value - value == 0 else Interval(defined=False)
        return self.let(f"({float(value)!r})", interval)

    def value(self, operand: Value | float) -> Value:
        """A variable as it is, or a number as a literal."""
        return operand if isinstance(operand, Value) else self.number(operand)

    def truth(self, holds: bool) -> Value:
        """The literal True or False."""
        return self.let(str(holds), _BITS)

    def call(self, function: str, *arguments: Value, real: bool = True) -> Value:
        """A call of a function in the namespace, which is `real` if it gives real numbers for real ones."""
        intervals = [argument.interval for argument in arguments if argument.interval]
        known = real and len(intervals) == len(arguments)
        interval = _BITS if function == "logical_not" else image(function, *intervals) if known else None
        return self.let(f"{function}({', '.join(['{}'] * len(arguments))})", interval, *arguments)

    def source(self, parameters: Sequence[Value], results: Sequence[Value]) -> str:
        """The function's text, with only the lines that the results need.

        A name is used again as soon as its value is dead, so that the live arrays fit in cache.
        """
        last_use: dict[Value, Value | None] = dict.fromkeys(results)
        for value in reversed(self._values.values()):
            if value in last_use:
                for operand in value.operands:
                    last_use.setdefault(operand, value)
        names = {value: value.code for value in last_use if not value.operands}
        lines, free = [f"def kernel({', '.join(parameter.code for parameter in parameters)}):"], []
        for value in self._values.values():
            if value.operands and value in last_use:
                dying = [v for v in dict.fromkeys(value.operands) if v.operands and last_use[v] is value]
                target = _overwritten(value, dying)
                free += [names[v] for v in dying if v is not target]
                if target:
                    names[value], other = names[target], value.operands[target is value.operands[0]]
                    lines.append(f"{names[value]} {value.code[3]}= {names[other]}")
                else:
                    names[value] = free.pop() if free else f"v{len(lines)}"
                    lines.append(f"{names[value]} = {value.code.format(*map(names.get, value.operands))}")
        return "\n    ".join([*lines, f"return {', '.join(names[result] for result in results)}"])


def _overwritten(value: Value, dying: Sequence[Value]) -> Value | None:
    """The operand of real arithmetic whose array can take the result: one that is no view, and no mask."""
    places = (
        {"{} + {}": 2, "{} * {}": 2, "{} - {}": 1, "{} / {}": 1}.get(value.code, 0) if value.interval else 0
    )
    own = (v for v in dying if v.interval is not _BITS and not v.code.startswith("{}."))
    return next((v for v in own if v in value.operands[:places]), None)
