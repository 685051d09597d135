"""The score −g′/g, written so that no exponential overflows, and NumPy functions of such expressions."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import sympy as sp

from spiketheory.arithmetic import balls
from spiketheory.errors import SpikeTheoryError
from spiketheory.formulas.evaluate.digits import nearest_float
from spiketheory.formulas.evaluate.floats.kernel import Kernel
from spiketheory.noise.constants import IntegralSymbol, nearby_fraction
from spiketheory.noise.expressions.scaled_functions import Scaled, erfcx
from spiketheory.noise.expressions.structure import (
    coefficients,
    expanded,
    exponential_parts,
    prepared,
    steps,
    varies,
    without_limits,
    x,
)

BLOCK = 16384
"""Points evaluated at a time, so that the intermediate arrays stay in cache."""

_FAR = 1e15
"""Beyond this a power may overflow unseen, so the value comes from ball arithmetic."""


def score(density: sp.Expr) -> sp.Expr:
    """−g′/g away from any jump. It may hold `Scaled` functions, which `in_plain_functions` spells out."""
    return -_log_slope(prepared(density))


def in_plain_functions(expr: sp.Expr) -> sp.Expr:
    """With each scaled special function spelled out."""
    return expr.replace(lambda node: isinstance(node, Scaled), lambda node: node.plain())


class _Size(sp.Function):
    """|u| for a real u, whatever SymPy can prove about u."""

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return sp.sign(self.args[0], evaluate=False)


class _Sign(sp.Function):
    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return sp.S.Zero


def derivative(expr: sp.Expr) -> sp.Expr:
    """The derivative of a real function, away from its kinks and jumps."""
    if coefficients(expr):
        return expanded(expr).diff(x) if len(coefficients(expr) or ()) < 4 else expr.diff(x)
    slope = expr.replace(sp.Abs, _Size).replace(sp.sign, _Sign).diff(x)
    return sp.powsimp(slope.replace(_Size, partial(sp.Abs, evaluate=False)).replace(_Sign, sp.sign))


def _log_slope(expr: sp.Expr) -> sp.Expr:
    if not varies(expr):
        return sp.S.Zero
    if expr.is_Mul:
        return sp.Add(*map(_log_slope, expr.args))
    if expr.is_Pow or isinstance(expr, sp.Abs):
        return _log_slope(expr.args[0]) * (expr.exp if expr.is_Pow else 1)
    if isinstance(expr, sp.exp):
        return derivative(expr.args[0])
    if isinstance(expr, sp.erfc):
        return -2 * derivative(expr.args[0]) / (sp.sqrt(sp.pi) * erfcx(*expr.args))
    if isinstance(expr, sp.Piecewise):
        return sp.Piecewise(*((_log_slope(value), condition) for value, condition in expr.args))
    if len(steps(expr)) > 1:  # such as erf(x + 1) − erf(x − 1), which cancels in both tails
        rising = [
            1 if to_float(derivative(step.args[0]).xreplace({x: 1})) > 0 else -1 for step in steps(expr)
        ]
        right, left = (without_limits(expr, tuple(side * sign for sign in rising)) for side in (1, -1))
        return sp.Piecewise((_sum_slope(right), x > 0), (_sum_slope(left), True))
    return _sum_slope(expr)


def _sum_slope(expr: sp.Expr) -> sp.Expr:
    """Each term of a sum counts by its share, which comes from differences of exponents."""
    scaled = expr.replace(sp.erfc, lambda z: erfcx(z) * sp.exp(-(z**2))) if len(steps(expr)) > 1 else expr
    parts = [exponential_parts(term) for term in scaled.args] if expr.is_Add else []
    if all(exponent == 0 for _, exponent in parts):
        return derivative(expr) / expr
    slopes = [derivative(exponent) for _, exponent in parts]
    if len(parts) == 2 and not any(varies(m) for m, _ in parts) and (parts[0][0] / parts[1][0]).is_positive:
        (c, first), (d, second) = parts
        step = sp.tanh(expanded((first - second + sp.log(c / d)) / 2))
        return expanded((slopes[0] + slopes[1]) / 2) + expanded((slopes[0] - slopes[1]) / 2) * step
    return sp.Add(*(
        (derivative(m) + m * slope) / sp.Add(*(other * sp.exp(expanded(e - exponent)) for other, e in parts))
        for (m, exponent), slope in zip(parts, slopes, strict=True)
    ))  # fmt: skip


def numpy_function(expr: sp.Expr, support: tuple[float, float]) -> Callable[[Any], Any]:
    """The expression on floats, with no error bound. Inside the support, what overflows is done in balls."""
    program = Kernel(_with_rounded_constants(expr), [], [x]).unchecked(_from_scipy)
    with balls.precision(136):  # so that a far point never asks for more digits of an integral
        rounded = {c: nearby_fraction(balls.constant(c)) for c in expr.atoms(IntegralSymbol)}

    def evaluate(points: Any) -> Any:
        points = np.asarray(points, float)
        flat, values = points.reshape(-1), np.empty(points.size)
        with np.errstate(all="ignore"):
            for start in range(0, flat.size, BLOCK):
                block, result = flat[start : start + BLOCK], values[start : start + BLOCK]
                result[:] = program(block)
                if not (np.isfinite(result.sum()) and block.min() > -_FAR and block.max() < _FAR):
                    doubtful = ~np.isfinite(result) | (abs(block) >= _FAR)
                    for index in np.flatnonzero(doubtful & (support[0] < block) & (block < support[1])):
                        with suppress(SpikeTheoryError):  # a true pole keeps its infinity or NaN
                            result[index] = nearest_float(
                                expr.xreplace(rounded), {x: sp.Rational(block[index])}
                            ).real
        return values.reshape(points.shape)[()]

    return evaluate


def to_float(constant: sp.Expr) -> float:
    """A constant's nearest float. One that cannot be told from zero is zero."""
    for bits in (136, 544):
        with balls.precision(bits):
            value = balls.constant(constant).real
        if value.rel_accuracy_bits() > 53:
            break
    return 0.0 if value.contains(0) else float(value)


def _with_rounded_constants(node: sp.Basic) -> sp.Basic:
    """Each constant becomes its `to_float`, so that no digits are sought of one that is secretly zero."""
    if node == x or node.is_Number or node in (sp.true, sp.false, sp.zoo):
        return node
    if isinstance(node, sp.Expr) and not varies(node):
        return _rounded(node)
    if node.is_Add or node.is_Mul:
        constant = node.func(*(part for part in node.args if not varies(part)))
        factor, *rest = map(_with_rounded_constants, (constant, *filter(varies, node.args)))
        whole = node.func(factor, *rest)
        return sp.powsimp(whole, combine="exp") if node.is_Mul and factor.has(sp.exp) else whole
    parts = map(_with_rounded_constants, node.args)
    return sp.Abs(*parts, evaluate=False) if isinstance(node, sp.Abs) else node.func(*parts)


def _rounded(constant: sp.Expr) -> sp.Expr:
    """Beyond the range of floats it is an exponential, which a density's own exponential may then cancel."""
    value = to_float(constant)
    with balls.precision(136):
        ball = balls.constant(constant).real
        if ball.contains(0) or 1e-300 < abs(value) < 1e300:
            return sp.Rational(value)
        return (1 if ball > 0 else -1) * sp.exp(nearby_fraction(abs(ball).log()))


def _from_scipy(function: type[Scaled]) -> Any:
    import scipy.special  # slow to import

    return getattr(scipy.special, function.__name__)
