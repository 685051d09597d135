"""From a tree to SymPy, with a limit on the size of every number that SymPy would work out."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import cache
from itertools import pairwise
from typing import Any

import sympy as sp

from spiketheory.arithmetic import balls
from spiketheory.errors import InputError, ParseError, PrecisionError, UnknownNameError
from spiketheory.formulas.reading import vocabulary
from spiketheory.formulas.reading.grammar import Parser
from spiketheory.formulas.reading.tokens import typed_tokens
from spiketheory.formulas.reading.tree import (
    Call,
    Chain,
    Keyword,
    Logic,
    Name,
    Node,
    Number,
    Operation,
    Sequence,
)
from spiketheory.formulas.reading.usage import Usage

MOST_NUMBER_DIGITS = 4000
LARGEST_EXPONENT = 10_000
LARGEST_ORDER = 1000

_OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}


class Meaning:
    """Builds the SymPy object that a tree stands for. Relations are left unevaluated.

    `symbols` and `functions` add to the built-in names. Any other name is a new real symbol, or an error if
    `closed`.
    """

    either: type[sp.Or] = sp.Or

    def __init__(
        self,
        symbols: Mapping[str, Any],
        functions: Mapping[str, Callable[..., Any]] | None = None,
        *,
        closed: bool = False,
    ):
        self.names = {**vocabulary.CONSTANTS, **symbols}
        self._functions, self._closed = functions or {}, closed

    def of(self, node: Node) -> Any:
        """An expression, a condition, or a tuple of expressions."""
        match node:
            case Number(digits):
                return _rational(digits)
            case Name(name):
                return self.named(name)
            case Operation(sign, parts):
                return self.operation(sign, [self.operand(part) for part in parts])
            case Chain() | Logic():
                return self.condition(node)
            case Sequence(_, items):
                return tuple(map(self.operand, items))
            case Call():
                return self.call(node)
        raise ParseError(f"{node} stands where a formula is needed")

    def value(self, node: Node) -> sp.Expr:
        """The meaning of a node that must be one number."""
        if not isinstance(built := self.of(node), sp.Expr) or built.is_Matrix:
            raise ParseError(f"{node} stands where a number is needed")
        return built

    def operand(self, node: Node) -> Any:
        """The meaning of a part of a sum, a product or a power."""
        return self.value(node)

    def condition(self, node: Node, *, negated: bool = False) -> sp.Basic:
        """A condition. A negation is moved onto its relations, so that it too fails where
        they are undefined.
        """
        match node:
            case Name("True") if not negated:
                return sp.true
            case Logic("not", (inner,)):
                return self.condition(inner, negated=not negated)
            case Logic(word, parts):
                joined = [self.condition(part, negated=negated) for part in parts]
            case Chain(signs, sides) if ":" not in signs:
                word, pairs = "and", zip(signs.split(), pairwise(sides), strict=True)
                joined = [self.relation(_OPPOSITE[sign] if negated else sign, *two) for sign, two in pairs]
            case _:
                raise ParseError(f"{node} states nothing: write a relation, such as LHS == RHS or x > 0")
        return (
            joined[0]
            if len(joined) == 1
            else (sp.And if (word == "and") != negated else self.either)(*joined, evaluate=False)
        )

    def relation(self, sign: str, left: Node, right: Node) -> sp.Basic:
        """One link of a chain."""
        return sp.Rel(self.side(left), self.side(right), sign, evaluate=False)

    def side(self, node: Node) -> sp.Expr:
        """A value that stands by itself: the side of a relation, or a piece of a `Piecewise`."""
        return self.value(node)

    def named(self, name: str) -> Any:
        """A constant or a symbol."""
        if name in self.names:
            return self.names[name]
        if self._closed or "." in name:
            raise UnknownNameError.among("name", name, self.names)
        return sp.Symbol(name, real=True)

    def operation(self, sign: str, values: list[Any]) -> Any:
        """Arithmetic, in terms of `combined` and `power`."""
        if sign == "^":
            return self.power(*values)
        if sign == "/":
            values = [values[0], self.power(values[1], sp.S.NegativeOne)]
        return self.combined(sp.Add if sign == "+" else sp.Mul, [sp.S.NegativeOne] * (sign == "-") + values)

    def combined(self, kind: type, values: list[sp.Expr]) -> sp.Expr:
        """A sum or a product."""
        if kind is sp.Mul and sum(map(_digits, values)) > 4 * MOST_NUMBER_DIGITS:
            raise ParseError(f"a number has more than {MOST_NUMBER_DIGITS} digits")
        return _bounded(kind(*values))

    def power(self, base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
        """The principal power."""
        _refuse_huge_power(base, exponent)
        return _bounded(base**exponent)

    def call(self, node: Call) -> Any:
        """A function of its arguments."""
        name, parts = node.text, node.parts
        if name in self._functions:
            named = {part.text: self.of(part.parts[0]) for part in parts if isinstance(part, Keyword)}
            positional = [self.of(part) for part in parts if not isinstance(part, Keyword)]
            return _applied(name, self._functions[name], *positional, **named)
        if name == "Piecewise":
            return self.piecewise(parts)
        if name in vocabulary.CALCULUS or "." in name:
            raise ParseError(f"{name}(...) can stand only in a claim")
        values = [self.value(part) for part in parts]
        if definition := _definition(name, len(values)):
            outer, self.names = (
                self.names,
                vocabulary.CONSTANTS | dict(zip(definition[0], values, strict=True)),
            )
            value, self.names = self.value(definition[1]), outer
            return value
        if name not in vocabulary.FUNCTIONS or len(values) not in vocabulary.ARGUMENTS.get(name, (1,)):
            raise ParseError(f"{name} does not take {len(values)} argument{'s' * (len(values) > 1)}")
        _refuse_huge_arguments(name, values)
        return self.function(name, values)

    def function(self, name: str, values: list[sp.Expr]) -> sp.Expr:
        """One of the built-in functions."""
        return _applied(name, vocabulary.FUNCTIONS[name], *values)

    def piecewise(self, pieces: tuple[Node, ...]) -> sp.Expr:
        """The first piece whose condition holds. Where none does, it is undefined."""
        if not all(isinstance(piece, Sequence) and len(piece.parts) == 2 for piece in pieces):
            raise ParseError("write Piecewise((value, condition), ..., (value, True))")
        pairs = [(self.side(piece.parts[0]), self.condition(piece.parts[1])) for piece in pieces]
        return _applied("Piecewise", sp.Piecewise, *pairs, evaluate=False)


@cache
def _definition(name: str, count: int) -> tuple[list[str], Node] | None:
    """The parameters and the tree of a function of so many arguments, if it is defined by others."""
    for (own, parameters), text in vocabulary.DEFINED.items():
        if (own, len(parameters.split())) == (name, count):
            tokens = typed_tokens(text)
            return parameters.split(), Parser(text, tokens, Usage.of([tokens], (), ())).whole()
    return None


def _applied(name: str, function: Callable[..., Any], /, *arguments: Any, **named: Any) -> Any:
    try:
        return function(*arguments, **named)
    except InputError:
        raise
    except (TypeError, ValueError, AttributeError, IndexError, ArithmeticError) as error:
        raise ParseError(f"cannot apply {name}: {error}") from None


def _rational(text: str) -> sp.Rational:
    digits, _, exponent = text.lower().partition("e")
    if len(exponent) > 6 or len(digits) + abs(int(exponent or 0)) > MOST_NUMBER_DIGITS:
        raise ParseError(f"the number {text[:20]} has more than {MOST_NUMBER_DIGITS} digits")
    return sp.Rational(Fraction(text))


def _digits(expr: sp.Expr) -> float:
    """The length of the longest number in an expression."""
    return max((math.log10(max(abs(r.p), r.q)) for r in expr.atoms(sp.Rational)), default=0)


def _bounded(expr: sp.Expr) -> sp.Expr:
    if _digits(expr) > MOST_NUMBER_DIGITS:
        raise ParseError(f"a number has more than {MOST_NUMBER_DIGITS} digits")
    return expr


def _exceeds(value: sp.Expr, limit: int) -> bool:
    """Whether it is a finite constant above the limit in size."""
    with balls.precision(64), suppress(PrecisionError):
        if not value.free_symbols and not value.has(sp.oo, -sp.oo):
            size = abs(balls.constant(value))
            return bool(size.is_finite() and size.upper() > limit and not size.contains(0))
    return False


def _refuse_huge_arguments(name: str, values: list[sp.Expr]) -> None:
    orders = values if name == "binomial" else values[:1] if name in vocabulary.GROWING else []
    if any(_exceeds(order, LARGEST_ORDER) for order in orders):
        raise ParseError(
            f"the {'first argument' if values[1:] else 'argument'} of {name} is limited to {LARGEST_ORDER}"
        )
    if name not in ("log", "Abs") and any(_exceeds(value, 10**MOST_NUMBER_DIGITS) for value in values):
        raise ParseError(
            f"the argument of {name} is too large: numbers are limited to {MOST_NUMBER_DIGITS} digits"
        )
    if name == "exp":
        _refuse_huge_power(sp.E, values[0])


def _refuse_huge_power(base: sp.Expr, exponent: sp.Expr) -> None:
    """Before SymPy multiplies a power out, also one that hides in exp(n log 2) or in a power of a power."""
    too_large = ParseError(f"a power is too large: numbers are limited to {MOST_NUMBER_DIGITS} digits")
    if not exponent.is_Rational and _exceeds(exponent, 10**MOST_NUMBER_DIGITS):
        raise too_large
    powers = [(base, exponent)]
    powers += [(b, e * exponent) for b, e in (factor.as_base_exp() for factor in sp.Mul.make_args(base))]
    for term in [term for b, e in powers[1:] if b == sp.E for term in sp.Add.make_args(e)]:
        powers += [(log.args[0], term.as_coeff_Mul()[0]) for log in term.atoms(sp.log)]
    for b, e in powers:
        size = abs(e.as_coeff_Add()[0])
        if (
            size.is_Rational
            and b != sp.E
            and (size > LARGEST_EXPONENT or size * _digits(b) > 2 * MOST_NUMBER_DIGITS)
        ):
            raise too_large
