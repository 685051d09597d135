"""The meaning of a claim. It keeps every way in which the tree can be undefined, whatever SymPy cancels."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import reduce
from typing import Any

import sympy as sp

from spiketheory.arithmetic.partial_values import Either, Provided
from spiketheory.errors import ParseError
from spiketheory.formulas.formula import Formula
from spiketheory.formulas.reading import vocabulary
from spiketheory.formulas.reading.meaning import Meaning
from spiketheory.formulas.reading.tree import BINDERS, Call, Keyword, Name, Node, Sequence, free_names
from spiketheory.proof.calculus.operators import Limit, Slope

HIGHEST_DERIVATIVE = 20
LARGEST_MATRIX = 6

Catalogue = Callable[[str, tuple[Node, ...]], tuple[Formula, tuple[Node, ...]]]
"""From a dotted name and its arguments to the formula, and those arguments that are its parameters."""

_LEFT_ALONE = frozenset(
    [
        "re",
        "im",
        "arg",
        "Abs",
        "conjugate",
        "sign",
        "atan2",
        "Max",
        "Min",
        "besselj",
        "besseli",
        "besselk",
        "bessely",
    ]
)
"""SymPy's rewriting of these can change where an expression is defined."""


class BoundVariable(sp.Symbol):
    """The variable of a sum, an integral, a limit or a derivative, which differs from any free symbol."""


class ClaimMeaning(Meaning):
    """Each partial operation leaves a need, and a value that stands by itself is `Provided` its needs.

    With `as_typed`, SymPy simplifies nothing outside sums, integrals, limits and derivatives.
    """

    either = Either

    def __init__(self, symbols: Mapping[str, sp.Symbol], catalogue: Catalogue, *, as_typed: bool = False):
        super().__init__(symbols)
        self._catalogue, self._evaluate = catalogue, not as_typed
        self._needs: list[sp.Expr] = []
        self.counters: set[str] = set()
        """The symbols that count something, and so are integers unless they are declared otherwise."""
        self.ranges: list[sp.Basic] = []
        """For each sum whose length depends on free symbols, the condition that it has a term."""
        self.inherited: list[sp.Basic] = []
        """The conditions of the catalogue's quantities."""

    def side(self, node: Node) -> Any:
        with self.scope() as needs:
            value = self.operand(node)
        return (
            value.applyfunc(lambda entry: provided(entry, needs))
            if value.is_Matrix
            else provided(value, needs)
        )

    @contextmanager
    def scope(self) -> Iterator[list[sp.Expr]]:
        """Collects the needs of what is built meanwhile."""
        outer, self._needs = self._needs, []
        yield self._needs
        self._needs = outer

    def operand(self, node: Node) -> Any:
        if isinstance(node, Sequence) and node.text == "[":
            return self._matrix(node)
        return built if isinstance(built := self.of(node), sp.Expr) else self.value(node)

    def relation(self, sign: str, left: Node, right: Node) -> sp.Basic:
        sides = self.side(left), self.side(right)
        if not any(side.is_Matrix for side in sides):
            return sp.Rel(*sides, sign, evaluate=False)
        if sign != "==" or len({getattr(side, "shape", None) for side in sides}) > 1:
            raise ParseError("a matrix can only be said to equal another of its shape")
        entries = [sp.Eq(*pair, evaluate=False) for pair in zip(*sides, strict=True)]
        return sp.And(*entries, evaluate=False) if entries[1:] else entries[0]

    def named(self, name: str) -> Any:
        return self._quantity(name, ()) if "." in name else super().named(name)

    def combined(self, kind: type, values: list[Any]) -> Any:
        if any(value.is_Matrix for value in values):
            try:
                return reduce(lambda a, b: a + b if kind is sp.Add else a * b, values)
            except (TypeError, sp.ShapeError):
                raise ParseError("the shapes of its matrices do not fit") from None
        return super().combined(kind, values) if self._simplifies(values) else kind(*values, evaluate=False)

    def power(self, base: Any, exponent: Any) -> Any:
        if base.is_Matrix or exponent.is_Matrix:
            return self._matrix_power(base, exponent)
        if not (exponent.is_nonnegative or _is_plainly_nonzero(base) or base.is_infinite):
            self._needs.append(sp.Pow(base, -1 if exponent.is_negative else exponent, evaluate=False))
        if self._simplifies([base, exponent]):
            return super().power(base, exponent)
        return sp.Pow(base, exponent, evaluate=False)

    def function(self, name: str, values: list[sp.Expr]) -> sp.Expr:
        if any(value.has(sp.oo, -sp.oo) and not value.free_symbols and value.is_infinite for value in values):
            if (value := super().function(name, values)).has(sp.AccumBounds):
                raise ParseError(f"{name} has no value at infinity")
            return value
        written = vocabulary.FUNCTIONS[name](*values, evaluate=False)
        is_total = name in vocabulary.TOTAL or (name == "binomial" and values[1].is_integer)
        if not (is_total or (name in _TOTAL_ON_THE_LINE and all(value.is_real for value in values))):
            self._needs.append(written)
        left_alone = name in _LEFT_ALONE and not all(value.is_Rational or value.is_Symbol for value in values)
        if left_alone or not self._evaluate or any(value.has(sp.nan, sp.zoo) for value in values):
            return written
        return super().function(name, values)

    def piecewise(self, pieces: tuple[Node, ...]) -> sp.Expr:
        return self._needed(super().piecewise(pieces))

    def call(self, node: Call) -> Any:
        name, parts = node.text, node.parts
        if "." in name:
            return self._quantity(name, parts)
        if name in BINDERS:
            return self._needed(self._accumulation(name, parts))
        if name in ("diff", "Limit"):
            return self._needed(self._derivative(parts) if name == "diff" else self._limit(parts))
        if name in ("Matrix", "det", "trace", "transpose"):
            return self._of_matrix(name, parts)
        if name in ("O", "o"):
            raise ParseError(f"{name}(...) can stand only in a sum on one side of an equation")
        return super().call(node)

    def bound(self, name: str, body: Callable[[], sp.Expr], **assumptions: bool) -> sp.Lambda:
        """What `body` builds while a name means a new variable."""
        outer, evaluate = self.names, self._evaluate
        shadowed = outer.get(name)
        variable = BoundVariable(
            f"{shadowed}'" if isinstance(shadowed, BoundVariable) else name, **assumptions
        )
        self.names, self._evaluate = {**outer, name: variable}, True
        value = body()
        self.names, self._evaluate = outer, evaluate
        if value.is_Matrix:
            raise ParseError("a matrix cannot stand under a sum, an integral, a limit or a derivative")
        return sp.Lambda(variable, value)

    def _simplifies(self, values: list[sp.Expr]) -> bool:
        return (
            self._evaluate
            or any(value in (sp.oo, -sp.oo) for value in values)
            or all(v.is_Rational and v for v in values)
        )

    def _needed(self, value: sp.Expr) -> sp.Expr:
        self._needs.append(value)
        return value

    def _simplified(self, node: Node) -> sp.Expr:
        evaluate, self._evaluate = self._evaluate, True
        value, self._evaluate = self.value(node), evaluate
        return value

    def _accumulation(self, name: str, parts: tuple[Node, ...]) -> sp.Expr:
        match parts:
            case (body, Sequence(_, (Name(variable), *ends))) if len(ends) == 2:
                lower, upper = map(self._simplified, ends)
            case _:
                raise ParseError(f"write {name}(expression, (variable, lower, upper))")
        if name == "Integral":
            on_line = not any(
                e.has(sp.I) or not all(s.is_real for s in e.free_symbols) for e in (lower, upper)
            )
            assumptions = {"real": True} if on_line else {}
        else:
            lower, upper = self._whole(lower, sp.ceiling), self._whole(upper, sp.floor)
            if (length := upper - lower).free_symbols and not length.has(
                BoundVariable, sp.oo, -sp.oo, sp.Sum
            ):
                self.ranges.append(sp.Ge(upper, lower, evaluate=False))
            sign = "positive" if lower.is_positive else "nonnegative" if lower.is_nonnegative else "real"
            assumptions = {"integer": True, sign: True}
        f = self.bound(variable, lambda: self.side(body), **assumptions)
        return getattr(sp, name)(f.expr, (*f.variables, lower, upper))

    def _whole(self, end: sp.Expr, rounded: Callable[[sp.Expr], sp.Expr]) -> sp.Expr:
        """The last integer that an end admits.

        Only an end such as n or 2n + 1 says that its symbols count.
        """
        if end.is_integer or end in (sp.oo, -sp.oo):
            return end
        if end.has(sp.I, sp.zoo, sp.nan):
            raise ParseError(f"a sum or a product cannot end at {end}")
        symbols = end.free_symbols
        if (
            symbols
            and end.is_polynomial(*symbols)
            and all(c.is_Integer for c in sp.Poly(end, *symbols).coeffs())
        ):
            self.counters |= {symbol.name for symbol in symbols if not symbol.is_integer}
        return rounded(end)

    def _derivative(self, parts: tuple[Node, ...]) -> sp.Expr:
        if len(parts) == 2 and isinstance(parts[1], Sequence):
            parts = (parts[0], *parts[1].parts)
        if len(parts) > 2 and isinstance(parts[-1], Name) and parts[-1].text in free_names(parts[0]):
            return self._derivative((Call("diff", parts[:-1]), parts[-1]))
        order = self._simplified(parts[2]) if len(parts) == 3 else sp.S.One
        point = self.value(parts[1]) if len(parts) in (2, 3) and isinstance(parts[1], Name) else None
        if not (isinstance(point, sp.Symbol) and order in range(HIGHEST_DERIVATIVE + 1)):
            raise ParseError(
                f"write diff(expression, variable, order), with an order up to {HIGHEST_DERIVATIVE}"
            )
        f = self.bound(
            parts[1].text, lambda: self.side(parts[0]), **({"real": True} if point.is_real else {})
        )
        return Slope(f, point, order)

    def _limit(self, parts: tuple[Node, ...]) -> sp.Expr:
        match parts:
            case (body, Name(variable), point, *sides):
                side = 0 if not sides else 1 if "+" in sides[0].text else -1
                return self.limit(Limit, lambda: self.side(body), variable, self._simplified(point), side)
        raise ParseError(
            "write Limit(expression, variable, point), with '+' or '-' after the point for one side"
        )

    def limit(
        self, kind: type[Limit], body: Callable[[], sp.Expr], variable: str, point: sp.Expr, side: int
    ) -> sp.Expr:
        """A limit through the values that the variable has elsewhere: integers, real or complex numbers."""
        outer = self.named(variable)
        is_sequence = point == sp.oo and (outer.is_integer or variable in self.counters)
        facts = (
            {"integer": True, "positive": True} if is_sequence else {"real": True} if outer.is_real else {}
        )
        return kind(self.bound(variable, body, **facts), point, sp.Integer(side))

    def _matrix(self, node: Node) -> sp.ImmutableMatrix:
        rows = [
            row.parts if isinstance(row, Sequence) else (row,)
            for row in (node.parts if isinstance(node, Sequence) else (node,))
        ]
        if len(set(map(len, rows))) > 1 or max(len(rows), len(rows[0])) > LARGEST_MATRIX:
            raise ParseError(
                f"a matrix needs rows of one length, and at most {LARGEST_MATRIX} rows and columns"
            )
        return sp.ImmutableMatrix([[self._simplified(entry) for entry in row] for row in rows])

    def _of_matrix(self, name: str, parts: tuple[Node, ...]) -> Any:
        matrix = self.operand(parts[0])
        if parts[1:] or not matrix.is_Matrix:
            raise ParseError(
                f"{name} takes one matrix with its entries written out, such as [[a, b], [c, d]]"
            )
        if name in ("Matrix", "transpose"):
            return matrix if name == "Matrix" else matrix.T
        if not matrix.is_square:
            raise ParseError(f"{name} takes a square matrix")
        return matrix.trace() if name == "trace" else _determinant(matrix)

    def _matrix_power(self, base: Any, exponent: Any) -> Any:
        if not (base.is_Matrix and base.is_square and exponent.is_Integer and abs(exponent) <= 20):
            raise ParseError("a power of a matrix needs a square one, and a whole exponent from -20 to 20")
        if exponent < 0:
            minors = [
                [_determinant(base.minor_submatrix(j, i)) * (-1) ** (i + j) for j in range(base.cols)]
                for i in range(base.rows)
            ]
            base = sp.ImmutableMatrix(minors) * self.power(_determinant(base), sp.S.NegativeOne)
        return reduce(lambda a, b: a * b, [base] * abs(exponent), sp.ImmutableMatrix.eye(base.rows))

    def _quantity(self, name: str, parts: tuple[Node, ...]) -> sp.Expr:
        """A formula of the catalogue. A parameter that is left out is the symbol of its name."""
        formula, parts = self._catalogue(name, parts)
        positional = [part for part in parts if not isinstance(part, Keyword)]
        given = {part.text: part.parts[0] for part in parts if isinstance(part, Keyword)}
        if len(positional) > len(formula.parameters) or given.keys() & set(
            formula.parameters[: len(positional)]
        ):
            raise ParseError(
                f"too many values for {name}: its parameters are {', '.join(formula.parameters)}"
            )
        given |= dict(zip(formula.parameters, positional, strict=False))
        symbols = {symbol.name: symbol for symbol in formula.domain.symbols}
        present = {symbol.name: Name(symbol.name) for symbol in formula.expr.free_symbols}
        values = {key: self._simplified(node) for key, node in (present | given).items()}
        for key in (key for key in values if key in symbols and symbols[key].is_integer):
            if (
                not self._whole(values[key], lambda value: value).is_integer
                and not values[key].is_polynomial()
            ):
                raise ParseError(f"{values[key]} stands where an integer is needed")
        formula = formula.bind(**values)
        mentioned = sp.Tuple(*values.values()).free_symbols
        conditions = [c for c in formula.domain.conditions if c.free_symbols <= mentioned]
        self.inherited += [condition for condition in conditions if not condition.has(BoundVariable)]
        local = [condition for condition in conditions if condition.has(BoundVariable)]
        if local:
            return self._needed(sp.Piecewise((formula.expr, sp.And(*local)), evaluate=False))
        return formula.expr


_TOTAL_ON_THE_LINE = frozenset(
    ["atan", "asinh", "tanh", "sech", "floor", "ceiling", "asin", "acos", "acosh", "Max", "Min"]
)


def provided(value: sp.Expr, needs: list[sp.Expr]) -> sp.Expr:
    """The value, provided that the needs are defined."""
    others = [need for need in dict.fromkeys(needs) if need != value]
    return Provided(value, *others) if others else value


def _is_plainly_nonzero(value: sp.Expr) -> bool:
    """By SymPy's assumptions, which are not trusted with sums that may cancel."""
    return bool(value.is_positive or value.is_negative) and (
        value.is_Atom or bool(value.free_symbols) or not value.has(sp.Add)
    )


def _determinant(matrix: sp.ImmutableMatrix) -> sp.Expr:
    """Without a division, and so without a need."""
    return matrix.det(method="laplace") if matrix.rows else sp.S.One
