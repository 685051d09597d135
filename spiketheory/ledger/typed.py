"""Typed claims: chains of relations, with sums, integrals, derivatives and the catalogue's quantities."""

import ast
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import sympy as sp

from spiketheory.arithmetic.partial_values import Provided, Unknown
from spiketheory.decision.search.landmarks import singular
from spiketheory.errors import ParseError
from spiketheory.formulas.reading.parsing import COMPARISONS, Reader, in_ascii

HIGHEST_DERIVATIVE = 20

_DECLARATION = re.compile(r"(.+?)\s+(?:(?:is|are|in)\s+)?(?:an?\s+|the\s+)?(integer|complex|real)s?")
_KINDS: dict[str, dict[str, bool]] = {"integer": {"integer": True}, "complex": {}, "real": {"real": True}}
_HAVE_POLES = {sp.log, sp.tan, sp.cot, sp.sec, sp.csc, sp.coth, sp.csch, sp.atanh, sp.gamma, sp.zeta}
_HAVE_POLES |= {sp.factorial, sp.besselk, sp.polylog, sp.arg, sp.atan2}
_AMBIGUOUS = {"e": "Euler's number", "i": "the imaginary unit"}
_KINKED = (sp.Abs, sp.sign, sp.Max, sp.Min, sp.Piecewise)


class Steps(sp.Basic):
    """Relations that all hold, in the order of a derivation."""

    def _sympystr(self, printer: Any) -> str:
        return ", ".join(map(printer._print, self.args))

    def _latex(self, printer: Any) -> str:
        return r",\quad ".join(map(printer._print, self.args))


class Bound(sp.Symbol):
    """The variable of a sum or an integral, which differs from any free symbol of its name."""


def read_claim(text: str, where: Iterable[Any]) -> tuple[sp.Basic, list[sp.Basic]]:
    """The statement, and the conditions: those given, and those of the quantities that it names.

    A symbol is real unless a condition such as ``"n integer"`` or ``"z complex"`` declares it. One that
    counts, as the end of a sum or the order of a moment, is an integer. A sum has at least one term, unless
    a condition speaks of its ends.
    """
    symbols: dict[str, sp.Expr] = {}
    conditions = []
    for condition in where:
        if not isinstance(condition, str):
            raise ParseError(f"a typed claim takes typed conditions, such as 'x > 0', and not {condition!r}")
        if declared := _DECLARATION.fullmatch(in_ascii(condition).strip()):
            symbols |= {
                name: sp.Symbol(name, **_KINDS[declared[2]]) for name in re.findall(r"\w+", declared[1])
            }
        else:
            conditions.append(condition)
    reader = ClaimReader(symbols)
    steps = reader.steps(text)
    if counters := {name: sp.Symbol(name, integer=True) for name in reader.counters}:
        reader = ClaimReader(counters | symbols)
        steps = reader.steps(text)
    given = [step for condition in conditions for step in reader.steps(condition, strict=False)]
    if any(condition.has(sp.Sum, sp.Integral) for condition in given):
        raise ParseError("a condition cannot hold a sum or an integral")
    spoken_of = sp.Tuple(*given, *symbols.values()).free_symbols
    implied = [has_terms for has_terms in reader.ranges if not has_terms.free_symbols & spoken_of]
    return steps[0] if len(steps) == 1 else Steps(*steps), [*given, *implied, *reader.conditions]


class ClaimReader(Reader):
    """Reads relations, and keeps every way in which their sides can be undefined, whatever SymPy cancels."""

    def __init__(self, symbols: Mapping[str, sp.Expr]):
        special = {
            "diff": self._derivative,
            "Derivative": self._derivative,
            "Rational": lambda p, q: p * self._power(q, sp.S.NegativeOne),
            "root": lambda x, n: self._power(x, self._power(n, sp.S.NegativeOne)),
        }
        super().__init__({"True": sp.true, **symbols}, special | dict.fromkeys(_SCOPES, sp.Tuple), False)
        self.conditions: list[sp.Basic] = []
        self.counters: set[str] = set()
        self.ranges: list[sp.Basic] = []
        """For each sum whose length depends on free symbols, the condition that it has a term."""
        self._needs: list[sp.Expr] = []

    def steps(self, text: str, *, strict: bool = True) -> list[sp.Basic]:
        """The relations of a chain, or of several that 'and' or commas join, in order."""

        def side(node: ast.expr) -> sp.Expr:
            return self._scoped(node, 1) if strict else self._value(node, 1)

        def links(node: ast.expr) -> list[sp.Basic]:
            match node:
                case ast.Compare():
                    sides = pairwise(map(side, [node.left, *node.comparators]))
                    return [
                        COMPARISONS[type(op)](*two, evaluate=False)
                        for op, two in zip(node.ops, sides, strict=True)
                    ]
                case ast.BoolOp(op=ast.And(), values=parts) | ast.Tuple(elts=parts) if parts:
                    return [link for part in parts for link in links(part)]
                case ast.BoolOp():
                    either = sp.Or(*(sp.And(*links(part)) for part in node.values))
                    return [either if either.args else sp.Eq(0, int(not either), evaluate=False)]
            raise ParseError(f"{text!r} states nothing: write a relation, such as LHS == RHS or LHS < RHS")

        return links(self._tree(text))

    def _scoped(self, node: ast.expr, depth: int) -> sp.Expr:
        """The value, provided that whatever was cancelled in it is defined."""
        outer, self._needs = self._needs, []
        value = self._value(node, depth)
        lost, self._needs = [need for need in dict.fromkeys(self._needs) if _is_lost(need, value)], outer
        return Provided(value, *lost) if lost else value

    def _build(self, node: ast.expr, depth: int) -> Any:
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            name = self._word(node.func.id)
            if "." in name:
                arguments = [self._value(argument, depth + 1) for argument in node.args]
                return self._quantity(name, arguments, dict(self._keyword(k, depth) for k in node.keywords))
            if name in _SCOPES and not node.keywords:
                return (
                    self._piecewise(node.args, depth)
                    if name == "Piecewise"
                    else self._over(name, node.args, depth)
                )
        return super()._build(node, depth)

    def _keyword(self, keyword: ast.keyword, depth: int) -> tuple[str, Any]:
        if not (key := self._word(keyword.arg or "")).startswith("noise"):
            return key, self._value(keyword.value, depth + 1)
        if not isinstance(keyword.value, ast.Name):
            raise ParseError(f"{key}= takes the name of a noise, such as sech")
        return key, self._word(keyword.value.id)

    def _piecewise(self, pieces: Sequence[ast.expr], depth: int) -> sp.Expr:
        pairs = [piece.elts for piece in pieces if isinstance(piece, ast.Tuple) and len(piece.elts) == 2]
        built = [(self._scoped(value, depth + 1), self._build(test, depth + 1)) for value, test in pairs]
        if not 0 < len(built) == len(pieces) or any(isinstance(test, sp.Expr | tuple) for _, test in built):
            raise ParseError("write Piecewise((value, condition), ..., (value, True))")
        return self._needed(sp.Piecewise(*built))

    def _over(self, name: str, arguments: Sequence[ast.expr], depth: int) -> sp.Expr:
        """A sum or an integral. The last range is the outermost."""
        kind = _SCOPES[name]
        match arguments:
            case [body, *inner, ast.Tuple(elts=[ast.Name(id=word), *ends])] if len(ends) == 2:
                variable = self._word(word)
            case _:
                raise ParseError(f"write {name}(expression, (variable, lower, upper))")
        if not variable.isidentifier():
            raise ParseError(f"{variable} cannot be the variable of {name}")
        lower, upper = (self._value(end, depth + 1) for end in ends)
        if kind is sp.Sum:
            self._count(lower, upper)
            if (length := upper - lower).free_symbols and not length.has(Bound, sp.oo, -sp.oo, sp.Sum):
                self.ranges.append(sp.Ge(upper, lower, evaluate=False))
        sign = "positive" if lower.is_positive else "nonnegative" if lower.is_nonnegative else "real"
        bound = Bound(variable, **({"integer": True, sign: True} if kind is sp.Sum else {"real": True}))
        if isinstance(self._names.get(variable), Bound):
            raise ParseError(f"{variable} is already the variable of an outer sum or integral")
        names, self._names = self._names, {**self._names, variable: bound}
        value = self._over(name, [body, *inner], depth + 1) if inner else self._scoped(body, depth + 1)
        self._names = names
        if isinstance(value, Provided):  # an integral does not feel single points
            self._needs += [need for need in value.args[1:] if not need.has(bound)]
            own = [need for need in value.args[1:] if need.has(bound) and kind is sp.Sum]
            value = Provided(value.args[0], *own) if own else value.args[0]
        return self._needed(kind(value, (bound, lower, upper)))

    def _count(self, *values: sp.Expr) -> None:
        for value in values:
            if value.is_number and not (value.is_integer or value in (sp.oo, -sp.oo)):
                raise ParseError(f"{value} stands where an integer is needed")
            self.counters |= {symbol.name for symbol in value.free_symbols if not symbol.is_integer}

    def _needed(self, value: sp.Expr) -> sp.Expr:
        self._needs.append(value)
        return value

    def _power(self, base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
        if not (exponent.is_nonnegative or base.is_nonzero):
            bases = [f.as_base_exp()[0] for f in sp.Mul.make_args(base) if f.is_Pow and f.exp.is_positive]
            bases += [f for f in sp.Mul.make_args(base) if not (f.is_Pow and f.exp.is_positive)]
            if exponent.is_negative:
                self._needs += [
                    sp.Pow(factor, -1, evaluate=False) for factor in bases if not factor.is_nonzero
                ]
            else:
                self._needs.append(sp.Pow(base, exponent, evaluate=False))
        return super()._power(base, exponent)

    def _atom(self, word: str) -> sp.Expr:
        if word in _AMBIGUOUS and word not in self._names:
            raise ParseError(
                f"{word} is ambiguous: write {word.upper()} for {_AMBIGUOUS[word]}, or declare a symbol "
                f"with the condition '{word} real' or '{word} integer'"
            )
        return self._quantity(word, [], {}) if word[0].isalpha() and "." in word else super()._atom(word)

    def _call(self, name: str, arguments: list[Any], named: dict[str, Any]) -> Any:
        value, function = super()._call(name, arguments, named), self._functions[name]
        if function in _HAVE_POLES and not (value.is_number and value.is_finite):
            pieces = [[a] for a in arguments] if function is sp.log else [arguments]
            self._needs += [function(*piece, evaluate=False) for piece in pieces]
            self._needs += [
                sp.Pow(sp.log(b), -1, evaluate=False) for b in arguments[1:] if function is sp.log
            ]
        return value

    def _derivative(self, f: sp.Expr, variable: sp.Expr, order: sp.Expr = sp.S.One) -> sp.Expr:
        if not (
            isinstance(f, sp.Expr)
            and isinstance(variable, sp.Symbol)
            and order in range(HIGHEST_DERIVATIVE + 1)
        ):
            raise ParseError(
                f"write diff(expression, variable, order), with an order up to {HIGHEST_DERIVATIVE}"
            )
        kinks = [
            mark for node in f.atoms(*_KINKED) for mark in singular(node) if variable in mark.free_symbols
        ]
        if kinks and f.has(sp.Sum, sp.Integral):
            raise ParseError("diff cannot pass a kink and a sum or an integral together")
        slope = (f.rewrite(sp.Piecewise) if kinks else f).diff(variable, order)
        if slope.has(sp.Derivative):
            raise ParseError(f"{f} has no derivative that can be written down")
        return sp.Piecewise(*((Unknown(), sp.Eq(kink, 0)) for kink in kinks), (slope, True))

    def _quantity(self, name: str, positional: list[sp.Expr], named: dict[str, Any]) -> sp.Expr:
        """A formula of the catalogue. A parameter that is left out is the symbol of its name."""
        from spiketheory.theory.catalogue import formula

        whole = formula(name)
        options = {key: named.pop(key) for key in whole.options if key in named}
        found = whole.bind(**options)
        values = found._named(tuple(positional), named)
        for key in found.parameters:
            if key not in values and found._symbol(key) in found.expr.free_symbols:
                values[key] = self._atom(key)
        self._count(*(value for key, value in values.items() if found._symbol(key).is_integer))
        found = found.bind(**values)
        given = set().union(*(value.free_symbols for value in values.values()))
        self.conditions += [
            c for c in found.domain.conditions if c.free_symbols <= given and not c.has(Bound)
        ]
        return found.expr


_SCOPES = {"Sum": sp.Sum, "sum": sp.Sum, "Integral": sp.Integral, "integrate": sp.Integral, "Piecewise": None}


def _is_lost(need: sp.Expr, value: sp.Expr) -> bool:
    """Whether the value has forgotten that it is undefined where `need` is."""
    parts, kept = [value], set()
    while parts:  # what lies in one piece or under a sum need not be evaluated
        kept.add(part := parts.pop())
        parts += () if isinstance(part, sp.Piecewise | sp.Sum | sp.Integral) else part.args
    if need.is_Pow and need.exp == -1:
        return not any(part.is_Pow and part.base == need.base and part.exp.is_negative for part in kept)
    return need not in kept
