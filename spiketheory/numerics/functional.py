"""Numbers that are defined by a whole function of x, as SymPy functions of that function's parameters."""

from functools import cache
from typing import Any, ClassVar

import sympy as sp

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.program import Program, ordered_symbols
from spiketheory.arithmetic.special_function import Special

x = sp.Symbol("x", real=True)


def parameters_of(function: sp.Expr) -> tuple[sp.Symbol, ...]:
    """The symbols besides `x`, by name."""
    return tuple(symbol for symbol in ordered_symbols(function) if symbol != x)


@cache
def derivatives(function: sp.Expr, order: int) -> tuple[Program, ...]:
    """Ball programs of `x` and the parameters, for the function and its derivatives up to this order."""
    chain, symbols = [function], (x, *parameters_of(function))
    for _ in range(order):
        chain.append(chain[-1].diff(x))
    return tuple(balls.program(expr, symbols) for expr in chain)


class Functional(Special):
    """A number that `function` defines. Its arguments are one of its own, then the parameters."""

    function: ClassVar[sp.Expr]
    notation: ClassVar[tuple[str, str]]
    """Templates for text and for LaTeX, which take the argument and the function."""

    @classmethod
    def of(cls, function: sp.Expr, argument: sp.Expr | int) -> sp.Expr:
        """The functional of this function of `x`."""
        return _applied(cls, function, argument, *parameters_of(function))

    def _printed(self, printer: Any, template: str) -> str:
        function = self.function.xreplace(dict(zip(parameters_of(self.function), self.args[1:], strict=True)))
        return template % {"argument": printer._print(self.args[0]), "f": printer._print(function)}

    def _sympystr(self, printer: Any) -> str:
        return self._printed(printer, self.notation[0])

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        text = self._printed(printer, self.notation[1])
        return rf"\left({text}\right)^{{{exp}}}" if exp else text

    def __reduce_ex__(self, protocol: Any) -> Any:
        return _applied, (type(self).__base__, self.function, *self.args)


def _applied(kind: Any, function: sp.Expr, *arguments: sp.Expr | int) -> sp.Expr:
    return _subclass(kind, function)(*arguments)


@cache
def _subclass(kind: type[Functional], function: sp.Expr) -> type[Functional]:
    return type(f"{kind.__name__}[{function}]", (kind,), {"function": function})
