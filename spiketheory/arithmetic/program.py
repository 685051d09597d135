"""An expression as a straight-line program over any arithmetic."""

from collections.abc import Callable, Sequence
from typing import Any

import sympy as sp

Step = tuple[Callable[..., Any], Sequence[sp.Basic]]
"""An operation, and the subexpressions whose values it takes."""


class Program:
    """Evaluates `expr` from values for `symbols`, computing each distinct subexpression once.

    `step` is the arithmetic: it says how to compute one node. No source text is generated or run.
    """

    def __init__(self, expr: sp.Basic, symbols: Sequence[sp.Symbol], step: Callable[[sp.Basic], Step]):
        slots = {symbol: index for index, symbol in enumerate(symbols)}
        self._steps: list[tuple[Callable[..., Any], list[int]]] = []

        def slot(node: sp.Basic) -> int:
            if node not in slots:
                operation, operands = step(node)
                self._steps.append((operation, [slot(operand) for operand in operands]))
                slots[node] = len(slots)
            return slots[node]

        self._result = slot(expr)

    def __call__(self, *arguments: Any) -> Any:
        values = list(arguments)
        for operation, operands in self._steps:
            values.append(operation(*[values[index] for index in operands]))
        return values[self._result]


def ordered_symbols(expr: sp.Basic) -> tuple[sp.Symbol, ...]:
    """The free symbols by name, and dummies of one name by age: an order that every process shares."""
    return tuple(sorted(expr.free_symbols, key=lambda s: (str(s), getattr(s, "dummy_index", 0))))
