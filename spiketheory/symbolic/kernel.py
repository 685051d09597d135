"""Generates floating-point code that carries a bound on its own rounding error.

The error of each value is ``ulps * eps * |value| + absolute``. `ulps` is counted while the code is generated,
and `absolute` costs run time only downstream of a sum whose terms can cancel. The bounds are of first order.
The source holds generated names and operators alone: numbers and functions come in through its namespace.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import sympy as sp
from sympy.codegen.cfunctions import expm1, log1p

from spiketheory.symbolic.special import Special

TOLERANCE = 8e-14
"""The largest relative error that the generated code accepts."""

FUNCTION_ULPS = 4
FLOAT64_ONLY = (sp.erf, sp.erfc, sp.gamma, sp.besseli, sp.besselk)
ELEMENTARY = (
    *(sp.exp, expm1, sp.log, log1p, sp.sin, sp.cos, sp.tan, sp.asin, sp.acos, sp.atan, sp.atan2),
    *(sp.sinh, sp.cosh, sp.tanh, sp.asinh, sp.atanh),
)
_PROJECTIONS = {sp.re: "{}.real", sp.im: "{}.imag", sp.Abs: "abs({})"}


@dataclass(frozen=True)
class Error:
    """``ulps * eps * |value| + absolute``, where `absolute` names a variable of the generated code."""

    ulps: float = 0
    absolute: str | None = None


class Kernel:
    """The source of ``kernel(*symbols) -> (value, trusted)``.

    A point is trusted when `conditions` surely hold there and its error bound is within `TOLERANCE`.
    """

    def __init__(self, expr: sp.Expr, conditions: Sequence[sp.Basic], symbols: Sequence[sp.Symbol]):
        self.constants: dict[str, sp.Expr] = {}
        self.specials: dict[str, type[Special]] = {}
        self._lines: dict[str, str] = {}
        self._values: dict[sp.Basic, str] = {symbol: f"x{i}" for i, symbol in enumerate(symbols)}
        self._errors: dict[sp.Basic, Error] = dict.fromkeys(symbols, Error())
        arguments = ", ".join(self._values.values())
        expr = _without_trivial_cancellation(expr)
        value, checks = self._value(expr), [self._accurate(expr)]
        for condition in conditions:
            truth, sure = self._condition(condition)
            checks += [truth, *filter(None, [sure])]
        self.source = self._assemble(arguments, f"return {value}, {' & '.join(checks)}")

    def _assemble(self, arguments: str, last: str) -> str:
        """The function's text. Variables are dropped after their last use, so that blocks stay in cache."""
        body, needed = [last], set(re.findall(r"v\d+", last))
        for code, name in reversed(self._lines.items()):
            if name in needed:
                finished = set(re.findall(r"v\d+", code)) - needed
                needed |= finished
                body.append(f"{name} = {code}" + "".join(f"; del {old}" for old in sorted(finished)))
        return "\n    ".join([f"def kernel({arguments}):", *reversed(body)])

    def _let(self, code: str) -> str:
        return code if code.isidentifier() else self._lines.setdefault(code, f"v{len(self._lines)}")

    def _sum(self, terms: Sequence[str | None]) -> str | None:
        present = [term for term in terms if term]
        return self._let(" + ".join(present)) if present else None

    def _size(self, expr: sp.Expr) -> str:
        value = self._value(expr)
        return value if expr.is_nonnegative and not _cancels(expr) else self._let(f"abs({value})")

    def _value(self, expr: sp.Expr) -> str:
        if expr not in self._values:
            if expr.free_symbols:
                self._values[expr] = self._let(self._code(expr))
            else:
                self._values[expr] = f"c{len(self.constants)}"
                self.constants[self._values[expr]] = expr
        return self._values[expr]

    def _code(self, expr: sp.Expr) -> str:
        value = self._value
        if expr.is_Add:
            terms = sorted(expr.args, key=lambda term: term.could_extract_minus_sign())
            signed = (f"- {value(-t)}" if t.could_extract_minus_sign() else f"+ {value(t)}" for t in terms)
            return " ".join(signed).removeprefix("+ ")
        if expr.is_Mul:
            below = [1 / factor for factor in expr.args if factor.is_Pow and factor.exp.is_negative]
            above = [factor for factor in expr.args if not (factor.is_Pow and factor.exp.is_negative)]
            top, bottom = (" * ".join(map(value, part)) for part in (above, below))
            return f"{top or 1} / ({bottom})" if below else top
        if expr.is_Pow:
            return self._power(expr.base, expr.exp)
        if isinstance(expr, sp.Piecewise):
            return self._select(expr, [value(piece) for piece, _ in expr.args], value(sp.nan))
        if isinstance(expr, sp.Max | sp.Min):
            return reduce(lambda x, y: f"{expr.func.__name__}({x}, {y})", map(value, expr.args))
        if expr.func in _PROJECTIONS:
            return _PROJECTIONS[expr.func].format(value(expr.args[0]))
        if isinstance(expr, Special):
            name = f"special{len(self.specials)}"
            self.specials[name] = type(expr)
        elif isinstance(expr, ELEMENTARY + FLOAT64_ONLY):
            name = _prefix(expr) + expr.func.__name__
        else:
            return value(sp.nan)  # left to ball arithmetic
        return f"{name}({', '.join(map(value, expr.args))})"

    def _power(self, base: sp.Expr, exponent: sp.Expr) -> str:
        if exponent.is_Rational and exponent.q <= 2 and abs(exponent) <= 32:
            if exponent < 0:
                return f"1 / {self._value(sp.Pow(base, -exponent))}"
            if exponent == sp.S.Half:
                return f"{_prefix(base)}sqrt({self._value(base)})"
            part = exponent // 2 if exponent.q == 1 else exponent // 1
            return " * ".join(self._value(sp.Pow(base, power)) for power in (part, exponent - part))
        return f"{_prefix(base)}power({self._value(base)}, {self._value(exponent)})"

    def _select(self, expr: sp.Piecewise, choices: Sequence[str], otherwise: str) -> str:
        for (_, condition), choice in zip(expr.args[::-1], choices[::-1], strict=True):
            if condition == sp.true:
                otherwise = choice
            else:
                otherwise = self._let(f"where({self._condition(condition)[0]}, {choice}, {otherwise})")
        return otherwise

    def _condition(self, condition: sp.Basic) -> tuple[str, str | None]:
        """The code for its truth, and for whether that is safe from rounding (None if it always is)."""
        if isinstance(condition, sp.And | sp.Or):
            truths, sure = zip(*map(self._condition, condition.args), strict=True)
            junction = " & " if isinstance(condition, sp.And) else " | "
            return self._let(junction.join(truths)), " & ".join(filter(None, sure)) or None
        if not condition.is_Relational:
            return ("True", None) if condition == sp.true else ("False", "False")
        left, right = self._value(condition.lhs), self._value(condition.rhs)
        truth = self._let(f"{left} {condition.rel_op} {right}")
        error = self._sum([self._bound(side) for side in condition.args])
        gap = self._size(condition.lhs) if condition.rhs == 0 else f"abs({left} - {right})"
        return truth, error and self._let(f"{gap} - 2 * {error} >= 0")

    def _accurate(self, expr: sp.Expr) -> str:
        """The code for whether the value is within the tolerance. It is false at a NaN."""
        if isinstance(expr, sp.Piecewise):
            checks: list[str] = []
            for piece, condition in expr.args[::-1]:
                truth, sure = self._condition(condition)
                rest = checks[-1] if checks else "False"
                chosen = self._accurate(piece)
                if condition != sp.true:
                    chosen = self._let(f"either({truth}, {chosen}, {rest})")
                checks.append(self._let(f"{chosen} & {sure}") if sure else chosen)
            return checks[-1]
        if not expr.free_symbols:
            return "True"
        value, error = self._value(expr), self._error(expr)
        if error.absolute is None and error.ulps * 2.0**-53 < TOLERANCE:
            return self._let(f"{value} == {value}")
        return self._let(
            f"({TOLERANCE} - {error.ulps} * eps) * {self._size(expr)} - {error.absolute or 0} >= 0"
        )

    def _bound(self, expr: sp.Expr, more_ulps: float = 0) -> str | None:
        """The code for the whole absolute error, or None if the value is exact."""
        error = self._error(expr)
        ulps = error.ulps + more_ulps
        return self._sum([f"{ulps} * eps * {self._size(expr)}" if ulps else None, error.absolute])

    def _error(self, expr: sp.Expr) -> Error:
        if expr not in self._errors:
            self._errors[expr] = self._propagate(expr)
        return self._errors[expr]

    def _propagate(self, expr: sp.Expr) -> Error:
        if not expr.free_symbols:
            return Error(0 if _is_binary(expr) else 1)
        if expr.is_Add:
            return self._sum_error(expr)
        if expr.is_Mul:
            return self._product_error(expr)
        if expr.is_Pow and expr.exp.is_Rational and _is_binary(expr.exp):
            base, power = self._error(expr.base), abs(float(expr.exp))
            ulps = power * base.ulps + (power + 2) * (2 if _prefix(expr) else 1)
            if base.absolute is None:
                return Error(ulps)
            size = self._size(expr.base)
            if expr.exp.is_Integer and expr.exp > 0:
                steepest = " * ".join(
                    [str(power), *[self._let(f"{size} + {base.absolute}")] * (expr.exp - 1)]
                )
                return Error(ulps, self._let(f"{steepest} * {base.absolute}"))
            if 0 < expr.exp < 1:  # the root of an exact zero is exact, and that of a rounded one is not
                relative = f"{base.absolute} / ({size} + 1e-250)"
                return Error(ulps, self._let(f"{relative} * (abs({self._value(expr)}) + 1e-125)"))
            return Error(ulps, self._let(f"{power} * {base.absolute} / {size} * {self._size(expr)}"))
        if isinstance(expr, sp.Piecewise):
            bounds = [self._bound(piece) or "0.0" for piece, _ in expr.args]
            bound = self._select(expr, bounds, "0.0")
            sure = " & ".join(filter(None, (self._condition(condition)[1] for _, condition in expr.args)))
            return Error(0, self._let(f"where({sure}, {bound}, {self._value(sp.nan)})" if sure else bound))
        if isinstance(expr, sp.Max | sp.Min):  # only those close to the winner count
            errors = {self._value(part): own for part in expr.args if (own := self._bound(part))}
            total = self._sum(list(errors.values()))
            near = (f"(abs({self._value(expr)} - {part}) <= 2 * {total}) * {e}" for part, e in errors.items())
            return Error(0, self._sum(list(near)))
        if expr.func in _PROJECTIONS:
            return Error(int(isinstance(expr, sp.Abs)), self._sum([self._bound(part) for part in expr.args]))
        return self._function_error(expr)

    def _sum_error(self, expr: sp.Add) -> Error:
        terms = [-term if term.could_extract_minus_sign() else term for term in expr.args]
        errors = [self._error(term) for term in terms]
        if not _mixed_signs(expr):
            ulps = max(error.ulps for error in errors) + len(terms) - 1
            return Error(ulps, self._sum([error.absolute for error in errors]))
        # A lone addition rounds relative to its result, and a chain relative to its partial sums.
        rounding = len(terms) - 2
        ulps = max(error.ulps for error in errors) + rounding
        sizes = [self._size(term) for term, e in zip(terms, errors, strict=True) if e.ulps + rounding]
        own = f"{ulps} * eps * ({' + '.join(sizes)})" if sizes else None
        return Error(1, self._sum([own, *(error.absolute for error in errors)]))

    def _product_error(self, expr: sp.Mul) -> Error:
        errors = {factor: self._error(factor) for factor in expr.args}
        roundings = sum(not _is_binary(factor) or not _is_binary(1 / factor) for factor in expr.args) - 1
        ulps = sum(error.ulps for error in errors.values()) + roundings * (3 if _prefix(expr) else 1)
        size: str | None = None
        absolute: str | None = None
        for factor in sorted(errors, key=lambda factor: errors[factor].absolute is not None):
            own, error = self._size(factor), errors[factor].absolute
            grown = absolute and f"{absolute} * ({own} + {error or 0})".replace(" + 0)", ")")
            absolute = self._sum([grown, error and (f"{size} * {error}" if size else error)])
            size = self._let(f"{size} * {own}") if size else own
        return Error(ulps, absolute)

    def _function_error(self, expr: sp.Expr) -> Error:
        """Each argument's error times the derivative in it. A special function is backward stable."""
        if isinstance(expr, Special) and type(expr).fdiff is sp.Function.fdiff:
            return Error()
        if not (expr.is_Pow or isinstance(expr, (Special, *ELEMENTARY, *FLOAT64_ONLY))):
            return Error()  # its value is NaN
        rounded = isinstance(expr, FLOAT64_ONLY)
        terms = [f"{16 * 2.0**-53} * {self._size(expr)}" if rounded else None]
        for index, argument in enumerate(expr.args):
            if not argument.free_symbols and _is_binary(argument) and not isinstance(expr, Special):
                continue
            cast = f"{2.0**-53} * {self._size(argument)}" if rounded else None
            bound = self._sum([self._bound(argument, 4 if isinstance(expr, Special) else 0), cast])
            if bound:
                terms.append(f"{bound} * abs({self._value(_derivative(expr, index))})")
        return Error(FUNCTION_ULPS, self._sum(terms))


def _derivative(expr: sp.Expr, index: int) -> sp.Expr:
    if expr.is_Pow:
        return expr * (sp.log(expr.base) if index else expr.exp / expr.base)
    return expr.fdiff(index + 1)


def _is_binary(number: sp.Expr) -> bool:
    """Whether float64 holds it exactly."""
    if not number.is_Rational:
        return number in (sp.oo, -sp.oo, sp.nan, sp.I)
    return bool(abs(number.p) <= 2**53 and number.q.bit_count() == 1)


def _mixed_signs(expr: sp.Add) -> bool:
    return not (all(t.is_nonnegative for t in expr.args) or all(t.is_nonpositive for t in expr.args))


def _cancels(expr: sp.Expr) -> bool:
    """Whether rounding could give it a sign that its exact value cannot have."""
    return not expr.is_Pow and any(_mixed_signs(part) for part in expr.atoms(sp.Add))


def _prefix(expr: sp.Expr) -> str:
    """The prefix of the functions to use: complex ones wherever a complex number can enter."""
    if isinstance(expr, sp.re | sp.im | sp.Abs):
        return ""
    if expr.is_Atom:
        return "complex_" if expr == sp.I or (expr.is_Symbol and not expr.is_real) else ""
    return "complex_" if any(map(_prefix, expr.args)) else ""


def _without_trivial_cancellation(expr: sp.Expr) -> sp.Expr:
    """log(1 + x) as log1p(x) for real x, which saves the most common trips to higher precision."""
    return expr.replace(
        lambda node: isinstance(node, sp.log) and node.args[0].as_coeff_Add()[0] == 1 and not _prefix(node),
        lambda node: log1p(node.args[0] - 1),
    )
