"""Derivatives and limits as nodes of an expression. SymPy never works them out: only our rules do."""

from collections.abc import Iterator
from typing import Any

import sympy as sp


class _Operator(sp.Expr):
    """It acts on a function of one variable, which is its first argument, at a point."""

    is_commutative = True

    @property
    def variable(self) -> sp.Symbol:
        return self.args[0].variables[0]

    @property
    def body(self) -> sp.Expr:
        return self.args[0].expr

    @property
    def point(self) -> sp.Expr:
        return self.args[1]

    def _eval_evalf(self, prec: int) -> None:
        return None


class Slope(_Operator):
    """``Slope(Lambda(x, f), point, order)``: a derivative. It is undefined wherever it does not exist."""

    def _sympystr(self, printer: Any) -> str:
        order = "" if self.args[2] == 1 else f", {self.args[2]}"
        return f"diff({printer._print(self.body)}, {printer._print(self.variable)}{order})"

    def _latex(self, printer: Any) -> str:
        order = "" if self.args[2] == 1 else f"^{{{self.args[2]}}}"
        operator = rf"\frac{{d{order}}}{{d {printer._print(self.variable)}{order}}}"
        return rf"{operator} \left({printer._print(self.body)}\right)"


class Limit(_Operator):
    """``Limit(Lambda(x, f), point, side)``: from the right (1), from the left (−1), or
    from both sides (0).
    """

    def _sympystr(self, printer: Any) -> str:
        side = "" if self.point.is_infinite else ["", "+", "-"][self.args[2]]
        return f"Limit({printer._print(self.body)}, {self.variable}, {printer._print(self.point)}{side})"

    def _latex(self, printer: Any) -> str:
        side = "" if self.point.is_infinite else ["", "^+", "^-"][self.args[2]]
        approach = rf"{printer._print(self.variable)} \to {printer._print(self.point)}{side}"
        return rf"\lim_{{{approach}}} \left({printer._print(self.body)}\right)"


class Ceiling(Limit):
    """Some bound on the size of a function near a point, which is infinite only if there is none."""


ACCUMULATIONS = (sp.Sum, sp.Product, sp.Integral)
OPERATORS = (*ACCUMULATIONS, Slope, Limit)


def unpacked(node: sp.Expr) -> tuple[sp.Expr, sp.Symbol, sp.Expr, sp.Expr]:
    """The body of a sum, a product or an integral, and the variable and the ends of its outermost range."""
    *inner, (variable, lower, upper) = node.limits
    return node.func(node.function, *inner) if inner else node.function, variable, lower, upper


def outermost(expr: sp.Basic) -> Iterator[sp.Expr]:
    """The operators that lie inside no other."""
    if isinstance(expr, OPERATORS):
        yield expr
    else:
        for part in expr.args:
            yield from outermost(part)


def certainly_evaluated(expr: sp.Basic) -> Iterator[sp.Expr]:
    """The outermost operators that lie in no piece of a `Piecewise`.

    Without them, the expression has no value.
    """
    if isinstance(expr, OPERATORS):
        yield expr
    elif not isinstance(expr, sp.Piecewise):
        for part in expr.args:
            yield from certainly_evaluated(part)
