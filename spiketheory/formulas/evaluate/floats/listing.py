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
class Variable:
    """A variable of the code. It has no `interval` unless it is known to be real."""

    listing: "Listing"
    code: str
    """A name or a literal, or a template that the operands' names fill."""
    interval: Interval | None
    operands: tuple["Variable", ...] = ()
    operator: str | None = None
    """For arithmetic on two operands, its symbol."""
    negated: "Variable | None" = None
    """The variable whose negative it is."""
    is_view: bool = False
    """Whether it shares its operand's memory, as the real part of an array does."""
    literal: bool | None = None
    """For the literals True and False, their value."""

    @property
    def sign(self) -> int:
        """1 if it is never negative, −1 if it is never positive, and otherwise 0."""
        return self.interval.sign if self.interval else 0

    @property
    def defined(self) -> bool:
        """Whether it is surely a real number."""
        return self.interval is not None and self.interval.defined

    @property
    def real(self) -> "Variable":
        return (
            self
            if self.interval
            else self.listing.let("{}.real", Interval(defined=False), self, is_view=True)
        )

    @property
    def imag(self) -> "Variable":
        if self.defined:
            return self.listing.number(0.0)
        return self.listing.let("{}.imag", Interval(defined=False), self, is_view=True)

    def __neg__(self) -> "Variable":
        return self.listing.let("-{}", self.interval and -self.interval, self, negated=self)

    def __abs__(self) -> "Variable":
        if self.sign > 0:
            return self
        if self.negated:
            return abs(self.negated)
        interval = abs(self.interval or Interval(defined=False))
        return self.listing.let("abs({})", interval, self)

    def __add__(self, other: "Variable | float") -> "Variable":
        return self._binary("+", add, other)

    def __sub__(self, other: "Variable | float") -> "Variable":
        return self._binary("-", sub, other)

    def __mul__(self, other: "Variable | float") -> "Variable":
        if other is self and self.interval:
            return self.listing.let(
                "{} * {}", abs(self.interval) * abs(self.interval), self, self, operator="*"
            )
        return self if other == 1 else self._binary("*", mul, other)

    def __truediv__(self, other: "Variable | float") -> "Variable":
        return self._binary("/", truediv, other)

    def _binary(
        self, symbol: str, operation: Callable[[Any, Any], Interval], other: "Variable | float"
    ) -> "Variable":
        other = self.listing.value(other)
        interval = self.interval and other.interval and operation(self.interval, other.interval)
        return self.listing.let(f"{{}} {symbol} {{}}", interval, self, other, operator=symbol)

    def compare(self, relation: str, other: "Variable | float") -> "Variable":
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

    def __and__(self, other: "Variable") -> "Variable":
        return self._join("&", other, neutral=True)

    def __or__(self, other: "Variable") -> "Variable":
        return self._join("|", other, neutral=False)

    def _join(self, symbol: str, other: "Variable", neutral: bool) -> "Variable":
        if self is other or self.literal is (not neutral) or other.literal is neutral:
            return self
        if self.literal is neutral or other.literal is (not neutral):
            return other
        return self.listing.let(f"{{}} {symbol} {{}}", _BITS, self, other)

    def choose(self, yes: "Variable", no: "Variable") -> "Variable":
        """`yes` where this truth value holds, and `no` elsewhere."""
        if yes is no or self.literal is not None:
            return no if self.literal is False else yes
        if yes.interval is no.interval is _BITS:
            return (yes if no.literal else self & yes) | (self.listing.call("logical_not", self) & no)
        interval = yes.interval and no.interval and yes.interval | no.interval
        return self.listing.let("where({}, {}, {})", interval, self, yes, no)


_RELATIONS = {"<": lt, "<=": le, ">": gt, ">=": ge, "==": eq, "!=": ne}


class Listing:
    """The lines of a function, each written once. `eps` is the unit roundoff of its arithmetic."""

    def __init__(self, eps: float):
        self.eps = eps
        self._values: dict[tuple[object, ...], Variable] = {}

    @contextmanager
    def exactly(self) -> Iterator[None]:
        """Within it, rounding is taken to make no error. The error bounds' own ingredients are written so."""
        eps, self.eps = self.eps, 0.0
        yield
        self.eps = eps

    def let(self, code: str, interval: Interval | None, *operands: Variable, **facts: Any) -> Variable:
        """The variable that holds this code's value."""
        key = (code, *operands)
        if key not in self._values:
            self._values[key] = Variable(self, code, interval, operands, **facts)
        return self._values[key]

    def number(self, value: float) -> Variable:
        """A literal."""
        interval = Interval(value, value) if value - value == 0 else Interval(defined=False)
        return self.let(f"({float(value)!r})", interval)

    def value(self, operand: Variable | float) -> Variable:
        """A variable as it is, or a number as a literal."""
        return operand if isinstance(operand, Variable) else self.number(operand)

    def truth(self, holds: bool) -> Variable:
        """The literal True or False."""
        return self.let(str(holds), _BITS, literal=holds)

    def call(self, function: str, *arguments: Variable, real: bool = True) -> Variable:
        """A call of a function in the namespace, which is `real` if it gives real numbers for real ones."""
        intervals = [argument.interval for argument in arguments if argument.interval]
        known = real and len(intervals) == len(arguments)
        interval = _BITS if function == "logical_not" else image(function, *intervals) if known else None
        return self.let(f"{function}({', '.join(['{}'] * len(arguments))})", interval, *arguments)

    def source(self, parameters: Sequence[Variable], results: Sequence[Variable]) -> str:
        """The function's text, with only the lines that the results need.

        A name is used again as soon as its value is dead, so that the live arrays fit in cache.
        """
        last_use: dict[Variable, Variable | None] = dict.fromkeys(results)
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
                    lines.append(f"{names[value]} {value.operator}= {names[other]}")
                else:
                    names[value] = free.pop() if free else f"v{len(lines)}"
                    lines.append(f"{names[value]} = {value.code.format(*map(names.get, value.operands))}")
        return "\n    ".join([*lines, f"return {', '.join(names[result] for result in results)}"])


def _overwritten(value: Variable, dying: Sequence[Variable]) -> Variable | None:
    """The operand of real arithmetic whose array can take the result: one that is no view, and no mask."""
    if not (value.operator and value.interval):
        return None
    places = value.operands if value.operator in "+*" else value.operands[:1]
    return next((v for v in dying if v in places and v.interval is not _BITS and not v.is_view), None)
