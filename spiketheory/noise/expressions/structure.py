"""What can be read off an expression in x: its polynomials, its exponentials and its scale."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial, reduce
from itertools import permutations, zip_longest

import sympy as sp
from flint import arb

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.special_function import Special
from spiketheory.errors import InputError
from spiketheory.noise.expressions.scaled_functions import kve

x = sp.Symbol("x", real=True)

LINE = (-sp.oo, sp.oo)

LARGEST_DEGREE = 40
"""Polynomials are expanded up to this degree."""

Coefficients = tuple[sp.Expr, ...]


@lru_cache(maxsize=8192)
def varies(expr: sp.Basic) -> bool:
    """Whether it holds x."""
    return expr == x if expr.is_Atom else any(map(varies, expr.args))


@lru_cache(maxsize=8192)
def coefficients(expr: sp.Expr) -> Coefficients | None:
    """Those of a polynomial in x, from the constant up, and None for anything else."""
    if not varies(expr):
        return (expr,)
    if expr == x:
        return (sp.S.Zero, sp.S.One)
    if expr.is_Pow and expr.exp.is_Integer and 0 < expr.exp <= LARGEST_DEGREE:
        operands = (expr.base,) * int(expr.exp)
    elif expr.is_Add or expr.is_Mul:
        operands = expr.args
    else:
        return None
    parts = [part for operand in operands if (part := coefficients(operand))]
    if len(parts) < len(operands):
        return None
    if not expr.is_Add:
        return reduce(_product, parts) if sum(len(part) - 1 for part in parts) <= LARGEST_DEGREE else None
    total = [sum(filter(None, column), sp.S.Zero) for column in zip_longest(*parts)]
    while len(total) > 1 and total[-1] == 0:
        total.pop()
    return tuple(total)


def _product(left: Coefficients, right: Coefficients) -> Coefficients:
    total = [sp.S.Zero] * (len(left) + len(right) - 1)
    for i, a in enumerate(left):
        for j, b in enumerate(right):
            if a is not sp.S.Zero and b is not sp.S.Zero:
                total[i + j] += a * b
    return tuple(total)


def expanded(expr: sp.Expr) -> sp.Expr:
    """A polynomial as a sum of powers of x, and anything else as it is."""
    terms = coefficients(expr)
    return (
        sp.Add(*((sp.factor(c) if c.free_symbols else c) * x**power for power, c in enumerate(terms)))
        if terms
        else expr
    )


@lru_cache(maxsize=4096)
def steps(total: sp.Expr) -> tuple[sp.Expr, ...]:
    """The erf, erfc and tanh of x among the terms of a sum, each but for a constant factor."""
    cores = (sp.Mul(*filter(varies, sp.Mul.make_args(term))) for term in total.args if total.is_Add)
    return tuple(core for core in cores if isinstance(core, sp.erf | sp.erfc | sp.tanh))


@lru_cache(maxsize=1024)
def without_limits(total: sp.Expr, signs: tuple[int, ...]) -> sp.Expr:
    """A sum with each of its `steps` as a remainder and its limit on one side, so that limits cancel."""
    parts = {}
    for step, sign in zip(steps(total), signs, strict=True):
        z = sign * step.args[0]
        if sign and not (isinstance(step, sp.erfc) and sign > 0):
            rest = 2 / (1 + sp.exp(2 * z)) if isinstance(step, sp.tanh) else sp.erfc(z, evaluate=False)
            parts[step] = (2, -rest) if isinstance(step, sp.erfc) else (sign, -sign * rest)
    terms = []
    for term in total.args:
        step = next((factor for factor in sp.Mul.make_args(term) if factor in parts), None)
        terms += [term / step * part for part in parts[step]] if step else [term]
    return sp.Add(*terms)


def _one_plus_step(total: sp.Expr) -> sp.Expr:
    """c ± c erf(z) and c ± c tanh(z) as one positive term."""
    forms = (
        without_limits(total, (sign,)) for sign in (1, -1) if len(total.args) == 2 and len(steps(total)) == 1
    )
    return next((form for form in forms if not form.is_Add), total)


def _root_plus_line(total: sp.Expr) -> sp.Expr:
    """√(c + u²) + u, times any factor, by √c exp(asinh(u/√c)). As it stands it cancels in one tail."""
    for first, second in permutations(total.args) if total.is_Add and len(total.args) == 2 else ():
        for square in (base for base, power in powers_of(second / first) if power == -sp.S.Half):
            line = second / first * sp.sqrt(square)
            floor, *rest = coefficients(square - line**2) or (sp.S.Zero,)
            if not rest and floor.is_positive and len(coefficients(line) or ()) == 2:
                return first * sp.sqrt(floor) / sp.sqrt(square) * _exp(sp.asinh(line / sp.sqrt(floor)))
    return total


_exp = partial(sp.exp, evaluate=False)
_REWRITES: dict[type, Callable[..., sp.Expr]] = {
    sp.cosh: lambda z: _exp(z) / 2 + _exp(-z) / 2,
    sp.sinh: lambda z: _exp(z) / 2 - _exp(-z) / 2,
    sp.sech: lambda z: 2 / (_exp(z) + _exp(-z)),
    sp.csch: lambda z: 2 / (_exp(z) - _exp(-z)),
    sp.coth: lambda z: 1 / sp.tanh(z),
    sp.tan: lambda z: sp.sin(z) / sp.cos(z),
    sp.cot: lambda z: sp.cos(z) / sp.sin(z),
    sp.sec: lambda z: 1 / sp.cos(z),
    sp.csc: lambda z: 1 / sp.sin(z),
    sp.sinc: lambda z: sp.sin(z) / z,
    sp.asin: lambda z: sp.atan(z / sp.sqrt(1 - z**2)),
    sp.acos: lambda z: 2 * sp.atan(sp.sqrt((1 - z) / (1 + z))),
    sp.acosh: lambda z: sp.log(z + sp.sqrt(z**2 - 1)),
    sp.atanh: lambda z: sp.log((1 + z) / (1 - z)) / 2,
    sp.besselk: lambda order, z: kve(order, z) * _exp(-z),
    sp.Heaviside: lambda z, _: (1 + sp.sign(z)) / 2,
    sp.Max: lambda *zs: reduce(lambda a, b: (a + b + sp.Abs(a - b, evaluate=False)) / 2, zs),
    sp.Min: lambda *zs: reduce(lambda a, b: (a + b - sp.Abs(a - b, evaluate=False)) / 2, zs),
}


@lru_cache(maxsize=4096)
def prepared(expr: sp.Basic) -> sp.Basic:
    """The same function of real x, in the few operations that the numerics know."""
    if expr.is_Atom or not varies(expr):
        return expr
    arguments = tuple(map(prepared, expr.args))
    if expr.func in _REWRITES:
        return _REWRITES[expr.func](*arguments)
    if expr.is_Pow and varies(expr.exp):
        return _exp(arguments[1] * sp.log(arguments[0]))
    if arguments != expr.args:
        expr = sp.Abs(*arguments, evaluate=False) if isinstance(expr, sp.Abs) else expr.func(*arguments)
    return _root_plus_line(_one_plus_step(expr)) if expr.is_Add else expr


def powers_of(term: sp.Expr) -> list[tuple[sp.Expr, sp.Expr]]:
    """The base and the exponent of each factor that holds x."""
    return [(f.base, f.exp) if f.is_Pow else (f, sp.S.One) for f in sp.Mul.make_args(term) if varies(f)]


def exponential_parts(term: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """m and E, for a product m exp(E)."""
    factors = sp.Mul.make_args(term)
    exponents = [f.args[0] for f in factors if isinstance(f, sp.exp) and varies(f)]
    return sp.Mul(*(f for f in factors if not (isinstance(f, sp.exp) and varies(f)))), sp.Add(*exponents)


def nodes(expr: sp.Basic) -> Iterator[sp.Basic]:
    """Every subexpression, parents first. A constant is not taken apart if it is an integral."""
    yield expr
    for argument in () if isinstance(expr, Special) and not varies(expr) else expr.args:
        yield from nodes(argument)


def waves(expr: sp.Basic) -> list[sp.Expr]:
    """The sines and cosines of x in it."""
    return [node for node in nodes(expr) if isinstance(node, sp.sin | sp.cos) and varies(node)]


def is_even(expr: sp.Expr) -> bool:
    """Whether a prepared expression is seen to be the same at −x."""
    return _signature(expr, 1) == _signature(expr, -1)


def is_odd(expr: sp.Expr) -> bool:
    """Whether a prepared expression is seen to change its sign at −x."""
    (sign, key), mirrored = _signature(expr, 1), _signature(expr, -1)
    return mirrored == (-sign, key)


def _signature(expr: sp.Basic, side: int) -> tuple[int, object]:
    """A sign and a key for the expression at side · x. Equal keys mean equal functions, but for the sign."""
    if isinstance(expr, sp.Expr) and (terms := coefficients(expr)):
        terms = tuple(sp.expand(term) if term.has(sp.Add) else term for term in terms)
        sign = side ** (len(terms) - 1) * (-1 if terms[-1].could_extract_minus_sign() else 1)
        return sign, tuple(term if sign * side**k > 0 else -term for k, term in enumerate(terms))
    parts = [_signature(argument, side) for argument in expr.args]
    if expr.is_Mul:
        factors = [key for _, key in parts if key != (1,)]
        product = (sp.Mul, frozenset(Counter(factors).items())) if factors[1:] else factors[0]
        return math.prod(sign for sign, _ in parts), product
    if expr.is_Add:
        keys = {
            flip: (sp.Add, frozenset(Counter((flip * s, key) for s, key in parts).items()))
            for flip in (1, -1)
        }
        return min(keys.items(), key=lambda item: hash(item[1]))
    if isinstance(expr, sp.cos | sp.Abs) or (expr.is_Pow and expr.exp.is_even):
        return 1, (expr.func, parts[0][1], *parts[1:])
    if isinstance(expr, sp.sin | sp.erf | sp.tanh | sp.atan | sp.asinh | sp.sign) or (
        expr.is_Pow and expr.exp.is_odd
    ):
        return parts[0][0], (expr.func, parts[0][1], *parts[1:])
    return 1, (expr.func, *parts)


@lru_cache(maxsize=1024)
def size(expr: sp.Basic) -> int:
    """The bits in its largest or smallest constant, which limit how far off or narrow a feature is."""
    bits = 1
    for node in nodes(expr):
        if node.is_Rational:
            bits = max(bits, node.p.bit_length(), node.q.bit_length())
        elif (node.args or node is sp.I) and not isinstance(node, Special) and node.is_number:
            bits = max(bits, _binary_exponent(node))
        elif node.is_Add and any(isinstance(t.as_independent(x)[1], sp.log) for t in node.args if varies(t)):
            offset = node.as_independent(x)[0]  # log x − 30 looks at x = exp(30)
            bits = max(bits, math.ceil(1.5 * min(_magnitude(offset), 700)) if offset.is_number else 1)
    return bits


def _magnitude(constant: sp.Expr) -> float:
    with balls.precision(64):
        return float(abs(balls.constant(constant)))


def _binary_exponent(constant: sp.Expr) -> int:
    """|log₂| of a constant's size, rounded up. One that cannot be told from zero counts as zero."""
    for bits in (64, 2048):
        with balls.precision(bits):
            value = balls.constant(constant)
            if isinstance(value, arb) and value.is_finite() and value != 0:
                return math.ceil(min(float(abs(abs(value).log_base(2))), 2.0**40))
    if not (isinstance(value, arb) and value.is_finite()):
        raise InputError(f"{constant} is not a real number of moderate size")
    return 1


def slowest_root(exprs: Iterable[sp.Expr]) -> int:
    """The n of their slowest root x**(1/n), or 1. Such a root spreads a feature over n times more octaves.

    A power that only multiplies a whole expression moves no feature, and does not count.
    """
    factors = (factor for expr in exprs for factor in sp.Mul.make_args(expr))
    inner = (node for factor in factors for part in factor.args for node in nodes(part))
    powers = [node.exp for node in inner if node.is_Pow and node.exp.is_number and varies(node)]
    return max([1, *(int(1 / max(_magnitude(power), 1e-300)) for power in powers)])
