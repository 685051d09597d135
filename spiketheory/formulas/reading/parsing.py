"""Typed formulas, built from a whitelist over Python's syntax tree. Nothing that is typed runs as code."""

import ast
import keyword
import math
import re
import unicodedata
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache, partial
from itertools import pairwise
from numbers import Complex, Integral, Real
from typing import Any

import mpmath
import sympy as sp

from spiketheory.errors import InputError, ParseError, UnknownNameError

LONGEST_TEXT = 5000
DEEPEST_NESTING = 100
MOST_NUMBER_DIGITS = 4000
LARGEST_EXPONENT = 10_000

CONSTANTS = {"pi": sp.pi, "E": sp.E, "I": sp.I, "oo": sp.oo, "inf": sp.oo}
_PLAIN = (
    "sqrt cbrt exp log sin cos tan cot sec csc asin acos atan atan2 sinh cosh tanh coth sech csch asinh "
    "acosh atanh erf erfc gamma zeta factorial binomial besseli besselj besselk Abs sign floor ceiling re "
    "im arg conjugate Max Min erfi polylog"
)
FUNCTIONS: dict[str, Callable[..., sp.Basic]] = {
    **{name: getattr(sp, name) for name in _PLAIN.split()},
    "ln": sp.log,
    "abs": sp.Abs,
    "max": sp.Max,
    "min": sp.Min,
    "ceil": sp.ceiling,
    "arcsin": sp.asin,
    "arccos": sp.acos,
    "arctan": sp.atan,
}
_GROWING = ("gamma", "zeta", "factorial", "binomial")
COMPARISONS = {ast.Eq: sp.Eq, ast.NotEq: sp.Ne, ast.Lt: sp.Lt, ast.LtE: sp.Le, ast.Gt: sp.Gt, ast.GtE: sp.Ge}
_SIGNS = str.maketrans(
    {"−": "-", "–": "-", "×": "*", "·": "*", "⋅": "*", "≤": "<=", "≥": ">=", "≠": "!=", "∞": " oo "}
)
_HINTS = dict.fromkeys("\\{}$", ": LaTeX is not read") | {"|": ": write abs(x)", "!": ": write factorial(n)"}
_TOKEN = re.compile(
    r"\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    r"|(?P<name>[A-Za-z]\w*(?:\.[A-Za-z]\w*)*)|(?P<sign>\*\*|[<>=!]=|[-+*/^<>=(),\[\]])|(?P<other>\S))",
    re.ASCII,
)


def parse(
    text: str,
    symbols: Mapping[str, sp.Expr] | None = None,
    *,
    functions: Mapping[str, Callable[..., Any]] | None = None,
    closed: bool = False,
) -> Any:
    """The expression or condition that `text` spells. Decimals are exact, and ``^`` is a power.

    `symbols` and `functions` add to the built-in names. Any other name is a new real symbol, or an error if
    `closed`. Relations are left unevaluated.

    >>> parse("2x^2 + 0.1 ω(1 + ω)")
    omega*(omega + 1)/10 + 2*x**2
    """
    return Reader(symbols or {}, functions or {}, closed).read(text)


def number(value: object) -> sp.Expr:
    """A user's value, exactly: text as typed, and a float as the binary number that it is."""
    value = getattr(value, "_sympy_", lambda: value)()
    if isinstance(value, sp.Expr):
        return (
            value.xreplace({f: sp.Rational(f) for f in value.atoms(sp.Float)})
            if value.args or value.is_Float
            else value
        )
    if isinstance(value, str):
        return _typed_number(value)
    if isinstance(value, Integral) and not isinstance(value, bool):
        return sp.Integer(int(value))
    if isinstance(value, Fraction | Decimal):
        return _typed_number(str(value))
    if isinstance(value, Real) and hasattr(value, "_mpf_") and mpmath.isfinite(value):
        return sp.Rational(*map(int, mpmath.libmp.to_rational(value._mpf_)))
    if isinstance(value, Real) and not isinstance(value, bool):
        return sp.Rational(float(value)) if math.isfinite(value) else sp.sympify(float(value))
    if isinstance(value, Complex) and not isinstance(value, bool):
        return number(value.real) + sp.I * number(value.imag)
    raise InputError(f"expected one number, and got {type(value).__name__}")


@lru_cache(maxsize=4096)
def _typed_number(text: str) -> sp.Expr:
    value = parse(text, {"nan": sp.nan, "j": sp.I})
    if not isinstance(value, sp.Expr) or value.free_symbols:
        raise ParseError(f"{text!r} is not a number")
    return value


class Reader:
    """Builds SymPy objects from text."""

    def __init__(
        self, symbols: Mapping[str, sp.Expr], functions: Mapping[str, Callable[..., Any]], closed: bool
    ):
        self._names, self._functions = {**CONSTANTS, **symbols}, {**FUNCTIONS, **functions}
        self._closed = closed
        self._words: list[str] = []
        self._uses: dict[str, str] = {}

    def read(self, text: str) -> Any:
        """The expression or condition that `text` spells."""
        tree = self._tree(text)
        value = self._build(tree, 0)
        if not isinstance(value, sp.Basic) and not isinstance(tree, ast.Call):
            raise ParseError(f"{text!r} is a list, not one formula")
        return value

    def _tree(self, text: str) -> ast.expr:
        if not isinstance(text, str):
            raise ParseError(f"expected a formula as text, and got {type(text).__name__}")
        if len(text) > LONGEST_TEXT:
            raise ParseError(f"the formula has {len(text)} characters, and the limit is {LONGEST_TEXT}")
        try:
            return ast.parse(self._python(text), mode="eval").body
        except SyntaxError as error:
            raise ParseError(f"cannot read {text!r}: {error.msg.split('.')[0]}") from None
        except (RecursionError, MemoryError):
            raise ParseError(f"the formula is nested more than {DEEPEST_NESTING} deep") from None

    def _python(self, text: str) -> str:
        """The text in Python's syntax, with products spelled out and each word replaced by its index."""
        pieces: list[str] = []
        last, depth = None, 0
        for token in _TOKEN.finditer(in_ascii(text)):
            kind, word = token.lastgroup, token.group().strip()
            if kind == "other":
                raise ParseError(f"cannot read {text!r}: unexpected {word!r}{_HINTS.get(word, '')}")
            if word in ("and", "or"):
                kind = "sign"
            elif keyword.iskeyword(word) and word not in ("lambda", *self._names):
                raise ParseError(f"cannot read {text!r}: the word {word!r} has no meaning in a formula")
            ends_value = (
                last and (last.lastgroup != "sign" or pieces[-1] == ")") and pieces[-1] not in ("and", "or")
            )
            if last and ends_value and (kind != "sign" or word == "("):
                before = last.group().strip()
                if kind == "number" and last.lastgroup == "number":
                    raise ParseError(f"cannot read {text!r}: an operator is missing after {before}")
                if before in self._functions and before not in _GROWING and word != "(":
                    raise ParseError(f"cannot read {text!r}: write {before}(...) with brackets")
                is_call = word == "(" and last.lastgroup == "name"
                is_call = is_call and self._is_function(before, token.string[token.end() :])
                if not is_call and len(pieces) > 1 and pieces[-2] == "/":
                    raise ParseError(f"{text!r} is ambiguous after '/{before}': add brackets or '*'")
                pieces += [] if is_call else ["*"]
            depth += (word in "([") - (word in ")]")
            if kind == "sign":
                pieces.append({"^": "**", "=": "=" if depth else "=="}.get(word, word))
            else:
                pieces.append(f"n{len(self._words)}")
                self._words.append(word)
            last = token
        return " ".join(pieces)

    def _is_function(self, name: str, rest: str) -> bool:
        """Whether ``name(rest`` is a call, as m(z) and Phi(1 - z) are. But w(1 + w) is a product."""
        if name in self._functions or name in self._names:
            return name in self._functions
        stem = re.split(r"[_\d]", name)[0]
        is_word = len(stem) > 1 and (stem.lower() not in _GREEK or stem in ("Gamma", "Phi", "Psi"))
        return is_word or name in ("f", "g", "h") or bool(re.match(r"\s*-?\s*[A-Za-z]\w*\s*\)", rest))

    def _build(self, node: ast.expr, depth: int) -> Any:
        if depth > DEEPEST_NESTING:
            raise ParseError(f"the formula is nested more than {DEEPEST_NESTING} deep")

        value = partial(self._value, depth=depth + 1)
        match node:
            case ast.Name():
                return self._atom(self._word(node.id))
            case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
                return -value(node.operand) if isinstance(node.op, ast.USub) else value(node.operand)
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                terms = []
                while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
                    terms.append(value(node.right) if isinstance(node.op, ast.Add) else -value(node.right))
                    node = node.left
                return _bounded(sp.Add(value(node), *terms))
            case ast.BinOp(op=ast.Mult()):
                return _bounded(value(node.left) * value(node.right))
            case ast.BinOp(op=ast.Div()):
                return _bounded(value(node.left) * self._power(value(node.right), sp.S.NegativeOne))
            case ast.BinOp(op=ast.Pow()):
                return self._power(value(node.left), value(node.right))
            case ast.Compare():
                sides = pairwise(map(value, [node.left, *node.comparators]))
                pairs = zip(node.ops, sides, strict=True)
                return sp.And(*(COMPARISONS[type(op)](*pair, evaluate=False) for op, pair in pairs))
            case ast.BoolOp():
                parts = [self._build(child, depth + 1) for child in node.values]
                if not all(isinstance(part, sp.And | sp.Or | sp.Rel) for part in parts):
                    raise ParseError("'and' and 'or' join conditions, such as x > 0")
                return (sp.And if isinstance(node.op, ast.And) else sp.Or)(*parts)
            case ast.List() | ast.Tuple():
                return tuple(value(child) for child in node.elts)
            case ast.Call(func=ast.Name(id=name)):
                arguments = [self._build(child, depth + 1) for child in node.args]
                named = {self._word(k.arg or ""): self._build(k.value, depth + 1) for k in node.keywords}
                return self._call(self._word(name), arguments, named)
        raise ParseError("only arithmetic, comparisons and known functions can be used in a formula")

    def _value(self, node: ast.expr, depth: int) -> sp.Expr:
        built = self._build(node, depth)
        if not isinstance(built, sp.Expr):
            raise ParseError("a condition or a list stands where a number is needed")
        return built

    def _word(self, placeholder: str) -> str:
        if not placeholder:
            raise ParseError("'**' needs a base")
        return self._words[int(placeholder[1:])]

    def _atom(self, word: str) -> sp.Expr:
        if not word[0].isalpha():
            digits, _, exponent = word.lower().partition("e")
            if len(exponent) > 6 or len(digits) + abs(int(exponent or 0)) > MOST_NUMBER_DIGITS:
                raise ParseError(f"the number {word[:20]} has more than {MOST_NUMBER_DIGITS} digits")
            return sp.Rational(Fraction(word))
        if word in self._names:
            return self._names[word]
        if word in self._functions and word not in _GROWING:
            raise ParseError(f"{word} is a function: write {word}(...)")
        if self._closed or "." in word:
            raise UnknownNameError.among("name", word, self._names)
        self._note_use(word, "symbol")
        return sp.Symbol(word, real=True)

    def _note_use(self, word: str, use: str) -> None:
        if self._uses.setdefault(word, use) != use:
            raise ParseError(
                f"{word} is used both as a symbol and as a function: write {word}*(...) for a product"
            )

    def _power(self, base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
        _refuse_huge(base, exponent)
        return _bounded(base**exponent)

    def _call(self, name: str, arguments: list[Any], named: dict[str, Any]) -> Any:
        if name not in self._functions:
            raise UnknownNameError.among("function", name, self._functions)
        if name in _PLAIN.split() or self._functions[name] is FUNCTIONS.get(name):
            if named or not all(isinstance(argument, sp.Expr) for argument in arguments):
                raise ParseError(f"{name} takes plain numbers as its arguments")
            if name in _GROWING and any(a.is_Rational and abs(a) > 1000 for a in arguments):
                raise ParseError(f"the arguments of {name} are limited to 1000")
            if name in ("sqrt", "cbrt") and len(arguments) != 1:
                raise ParseError(f"{name} takes one argument")
            if name == "exp" and arguments:
                _refuse_huge(sp.E, arguments[0])
            self._note_use(name, "function")
        try:
            return self._functions[name](*arguments, **named)
        except InputError:
            raise
        except (TypeError, ValueError, AttributeError, IndexError, ArithmeticError) as error:
            raise ParseError(f"cannot apply {name}: {error}") from None


_GREEK = {unicodedata.name(chr(code)).split()[-1].lower() for code in range(0x3B1, 0x3CA)} | {"lambda", "lam"}


def in_ascii(text: str) -> str:
    """Superscripts as powers, Greek letters by name, and typographic signs as plain ones."""
    text = re.sub("[⁰¹²³⁴-⁹⁻]+", lambda power: f"^({power.group()})", text)
    text = unicodedata.normalize("NFKC", text).translate(_SIGNS)
    text = re.sub(r"√\s*([\w.]+)", r" sqrt(\1)", text).replace("√", " sqrt")

    def spell(letter: re.Match[str]) -> str:
        name = unicodedata.name(letter[1]).split()[-1].lower().replace("lamda", "lambda")
        return f" {name if letter[1].islower() else name.title()}{letter[2] or ''} "

    return re.sub(r"([Α-ΡΣ-Ωα-ω])(_\w+|\d+)?", spell, text)


def _digits(expr: sp.Expr) -> float:
    """The length of the longest number in an expression."""
    return max((math.log10(max(abs(r.p), r.q)) for r in expr.atoms(sp.Rational)), default=0)


def _refuse_huge(base: sp.Expr, exponent: sp.Expr) -> None:
    """Before SymPy multiplies a power out, also one that hides in exp(n log 2) or in a power of a power."""
    powers = [
        (base, exponent),
        *((b, e * exponent) for b, e in (f.as_base_exp() for f in sp.Mul.make_args(base))),
    ]
    for term in (term for b, e in powers[1:] if b == sp.E for term in sp.Add.make_args(e)):
        powers += [(log.args[0], term.as_coeff_Mul()[0]) for log in term.atoms(sp.log)]
    for b, e in powers:
        size = abs(e.as_coeff_Add()[0])
        if (
            size.is_Rational
            and b != sp.E
            and (size > LARGEST_EXPONENT or size * _digits(b) > 2 * MOST_NUMBER_DIGITS)
        ):
            raise ParseError(f"a power is too large: numbers are limited to {MOST_NUMBER_DIGITS} digits")


def _bounded(expr: sp.Expr) -> sp.Expr:
    if _digits(expr) > MOST_NUMBER_DIGITS:
        raise ParseError(f"a number has more than {MOST_NUMBER_DIGITS} digits")
    return expr


def named_number(name: str, value: object) -> sp.Expr:
    """The exact number given for a parameter. An error names the parameter."""
    try:
        return number(value)
    except InputError as error:
        raise type(error)(f"{name}: {error}") from None
