"""The normal form on a cell, with further variables that range over an interval or are large enough."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from typing import Self

import sympy as sp

from spiketheory.arithmetic.partial_values import Provided
from spiketheory.proof.algebra.function_form import FunctionForm
from spiketheory.proof.algebra.generators import Undecided, Undefined
from spiketheory.proof.algebra.tower import Element
from spiketheory.proof.calculus.asymptotics import Asymptotics
from spiketheory.proof.calculus.operators import OPERATORS
from spiketheory.proof.calculus.smoothness import KINKED, real_where


@dataclass(frozen=True)
class Ranging:
    """A `variable` that covers an open interval as a `ray` in a positive `parameter`, and the `inverse` map.

    A variable that is merely large enough is its own parameter.
    """

    variable: sp.Symbol
    parameter: sp.Symbol
    ray: sp.Expr
    inverse: sp.Expr


class LocalForm(FunctionForm):
    """What the rules of calculus work in. Each adds its name to `rules` once its conditions are proved."""

    def __init__(self, values: Mapping[sp.Symbol, sp.Expr], *, bold: bool = False):
        super().__init__(values, bold=bold)
        self.rules: dict[str, None] = {}
        self.ranging: tuple[Ranging, ...] = ()

    def closed_form(self, node: sp.Expr) -> sp.Expr:
        """The value of one of the `OPERATORS` on this cell. It raises `Undefined` if there is none."""
        raise NotImplementedError

    def by_rule(self, name: str, value: sp.Expr) -> sp.Expr:
        """Records the rule that gave a value."""
        self.rules[name] = None
        return value

    def between(self, lower: sp.Expr, upper: sp.Expr) -> tuple[Self, sp.Symbol]:
        """A form with one more variable, which is any number strictly between two ends, and that variable."""
        x, p = sp.Dummy("x", real=True), sp.Dummy("s", positive=True)
        if lower.is_infinite:
            ranging = Ranging(x, p, upper - p, upper - x)
        elif upper.is_infinite:
            ranging = Ranging(x, p, lower + p, x - lower)
        else:
            ranging = Ranging(x, p, lower + (upper - lower) * p / (1 + p), (x - lower) / (upper - x))
        return self._extended(ranging), x

    def far(self) -> tuple[Self, sp.Symbol]:
        """A form with one more variable, which is positive and as large as any question needs, and that
        variable.
        """
        x = sp.Dummy("x", positive=True)
        return self._extended(Ranging(x, x, x, x)), x

    def _extended(self, newest: Ranging) -> Self:
        form = type(self)(self.values, bold=self.bold)
        form.rules, form.ranging = self.rules, (*self.ranging, newest)
        for expr, sign in self.facts:
            form.tower.assume(form(expr), sign)
        form.facts = self.facts
        return form

    @contextmanager
    def throughout(self) -> Iterator[None]:
        """For questions about the newest variable.

        Only the cell can be split, and not that variable's range.
        """
        try:
            yield
        except Undecided as undecided:
            own = (self.ranging[-1].variable, self.ranging[-1].parameter)
            raise Undecided(*(pivot for pivot in undecided.pivots if not pivot.has(*own))) from None

    def in_variable(self, expr: sp.Expr) -> sp.Expr:
        """With the newest variable in place of its parameter."""
        newest = self.ranging[-1]
        if newest.parameter == newest.variable or not expr.has(newest.parameter):
            return expr
        if expr.is_rational_function(newest.parameter) and not expr.has(*OPERATORS):
            return sp.factor(expr.xreplace({newest.parameter: newest.inverse}))
        return expr.func(*map(self.in_variable, expr.args))

    def large_variable(self, expr: sp.Basic) -> sp.Symbol | None:
        """The large variable that decides a question, if no variable that was introduced after it enters."""
        present = [r for r in self.ranging if expr.has(r.variable, r.parameter)]
        return present[-1].variable if present and present[-1].variable == present[-1].parameter else None

    def truth(self, condition: sp.Basic) -> bool:
        if not condition.is_Relational or (x := self.large_variable(condition)) is None:
            return super().truth(condition)
        if any(side.is_infinite for side in condition.args):
            return super().truth(condition)
        gap = self.settled(condition.lhs, x) - self.settled(condition.rhs, x)
        if condition.rel_op in ("==", "!="):
            return bool(condition.func(int(Asymptotics(self, x).leading(gap) != 0), 0))
        if not self.truth(real_where(gap)):
            raise Undecided
        return bool(condition.func(Asymptotics(self, x).sign(gap), 0))

    def settled(self, expr: sp.Expr, x: sp.Symbol) -> sp.Expr:
        """An equal expression in which x meets no kink and no operator, for every value that x has in this
        form.
        """
        if expr.is_Atom or not (expr.has(x) or expr.has(Provided, *OPERATORS)):
            return expr
        if isinstance(expr, OPERATORS):
            return self.settled(self.in_variable(self.closed_form(expr)), x)
        if isinstance(expr, sp.Piecewise):
            return self.settled(self.branch(expr), x)
        parts = [self.settled(part, x) for part in expr.args]
        if any(part.has(sp.nan, sp.zoo) for part in parts):
            raise Undefined
        if isinstance(expr, Provided):
            for need in parts[1:]:
                self.require(need)
            return parts[0]
        if isinstance(expr, (*KINKED, sp.re, sp.im, sp.conjugate, sp.arg)) and any(
            part.has(x) for part in parts
        ):
            return self._unkinked(expr.func, x, *parts)
        return expr.func(*parts)

    def require(self, need: sp.Expr) -> None:
        """Returns only if an expression with no kink is defined for every value that the variables have."""
        if (x := self.large_variable(need)) is None:
            self(need)
        elif need.is_Pow or isinstance(need, sp.log):
            if self.truth(sp.Eq(need.args[0], 0, evaluate=False)):
                self(need.func(sp.S.Zero, *need.args[1:], evaluate=False))
        else:
            Asymptotics(self, x).limit(need)

    def _unkinked(self, function: type, x: sp.Symbol, u: sp.Expr, *others: sp.Expr) -> sp.Expr:
        def sign(value: sp.Expr) -> int:
            return self.truth(sp.Gt(value, 0, evaluate=False)) - self.truth(sp.Lt(value, 0, evaluate=False))

        if not all(self.truth(real_where(part)) for part in (u, *others)):
            raise Undecided
        if function in (sp.Max, sp.Min):
            return reduce(
                lambda a, b: b if sign(b - a) == (1 if function is sp.Max else -1) else a, others, u
            )
        if function in (sp.floor, sp.ceiling):
            if (
                self.large_variable(u) != x
                or not (end := Asymptotics(self, x).limit(u)).is_finite
                or end.free_symbols
            ):
                raise Undecided
            return function(end + (sp.Rational(sign(u - end), 2) if end.is_integer else 0))
        if function in (sp.atan2, sp.arg):
            up, across = (u, *others) if others else (sp.S.Zero, u)
            if not sign(across) and not sign(up):
                raise Undefined
            half_turns = sign(up) / sp.S(2) if not sign(across) else (sign(up) or 1) * (sign(across) < 0)
            return half_turns * sp.pi + (sp.atan(up / across) if sign(across) else 0)
        if function in (sp.Abs, sp.sign):
            return sign(u) * (u if function is sp.Abs else sp.S.One)
        return sp.S.Zero if function is sp.im else u

    def _convert(self, expr: sp.Expr) -> Element:
        for ranging in self.ranging:
            if expr == ranging.variable != ranging.parameter:
                return self(ranging.ray)
        if isinstance(expr, OPERATORS):
            return self(self.closed_form(expr))
        return super()._convert(expr)
