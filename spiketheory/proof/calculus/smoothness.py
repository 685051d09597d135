"""Where an expression is real, where it is analytic, and the chain rule, which holds there."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import combinations

import sympy as sp

from spiketheory.arithmetic.partial_values import Either, Provided
from spiketheory.proof.algebra.generators import Undecided
from spiketheory.proof.calculus.operators import Slope

MEROMORPHIC = (
    *(
        sp.exp,
        sp.sin,
        sp.cos,
        sp.tan,
        sp.cot,
        sp.sec,
        sp.csc,
        sp.sinh,
        sp.cosh,
        sp.tanh,
        sp.coth,
        sp.sech,
        sp.csch,
    ),
    *(
        sp.erf,
        sp.erfc,
        sp.erfi,
        sp.Si,
        sp.airyai,
        sp.airybi,
        sp.airyaiprime,
        sp.airybiprime,
        sp.gamma,
        sp.factorial,
    ),
    *(sp.zeta, sp.polygamma),
)
"""They have no branch cut, and are real on the real line."""

CUTS = {
    **dict.fromkeys(
        (sp.log, sp.loggamma, sp.Ei, sp.besseli, sp.besselj, sp.besselk, sp.bessely), lambda u: u
    ),
    **dict.fromkeys((sp.asin, sp.acos, sp.atanh), lambda u: 1 - u**2),
    **dict.fromkeys((sp.atan, sp.asinh), lambda u: 1 + u**2),
    sp.acosh: lambda u: u - 1,
    sp.polylog: lambda u: 1 - u,
    sp.LambertW: lambda u: u + sp.exp(-1),
    sp.erfcinv: lambda u: u * (2 - u),
}
"""For a function with a cut: what its last argument must keep off the ray from −∞ to 0."""

KINKED = (sp.Abs, sp.sign, sp.floor, sp.ceiling, sp.Max, sp.Min, sp.Piecewise, sp.atan2)


def has_cut(node: sp.Basic) -> bool:
    """Whether this application of a function has a branch cut."""
    if isinstance(node, sp.besseli | sp.besselj | sp.hermite | sp.chebyshevt):
        return not node.args[0].is_integer
    return node.func in CUTS


@lru_cache(maxsize=4096)
def real_where(expr: sp.Expr) -> sp.Basic:
    """A condition under which the expression, if it is defined, is real at a point and all around it."""
    if expr.is_Atom:
        return sp.S(bool(expr.is_extended_real))
    if isinstance(expr, sp.Abs | sp.re | sp.im | sp.arg):
        return sp.true
    if isinstance(expr, sp.Piecewise | Provided):
        return _all(
            map(real_where, [piece.expr for piece in expr.args] if expr.is_Piecewise else expr.args[:1])
        )
    if not (expr.is_Add or expr.is_Mul or expr.is_Pow or isinstance(expr, (*_REAL, *CUTS))):
        return sp.S(bool(expr.is_number and expr.is_real))
    own = []
    if expr.is_Pow and not (expr.exp.is_integer or expr.base.is_nonnegative):
        own = [_positive(expr.base)]
    elif has_cut(expr):
        own = [_positive(CUTS[expr.func](expr.args[-1])) if expr.func in CUTS else sp.false]
    return _all([*map(real_where, expr.args), *own])


_REAL = (*MEROMORPHIC, *KINKED, sp.conjugate, sp.binomial, sp.hermite, sp.chebyshevt)


@lru_cache(maxsize=4096)
def analytic_where(expr: sp.Expr, x: sp.Symbol) -> sp.Basic:
    """A condition under which the expression, if it is defined at a point, is analytic in x there.

    For a real x that is along the real line, where |x| and √x are analytic at −1.
    """
    if not expr.has(x) or expr == x:
        return sp.true
    if isinstance(expr, Slope):
        return analytic_where(by_chain_rule(expr)[0], x) & by_chain_rule(expr)[1]
    if isinstance(expr, sp.Piecewise):
        return _piecewise_analytic(expr, x)
    inner = [analytic_where(part, x) for part in expr.args if isinstance(part, sp.Expr)]
    return _all([*inner, _analytic_itself(expr, x)])


def _analytic_itself(node: sp.Expr, x: sp.Symbol) -> sp.Basic:
    last = node.args[-1]
    if node.is_Add or node.is_Mul or isinstance(node, (*MEROMORPHIC, Provided)):
        return sp.true
    if node.is_Pow and node.exp.is_integer and (node.exp.is_Integer or node.exp.is_positive):
        return sp.true
    if node.is_Pow or isinstance(node, sp.log):
        base = node.args[0]
        if not base.has(x) or (node.is_Pow and node.exp.is_integer):
            return _nonzero(base)
        return _any([off_cut(base), _all([real_where(base), _nonzero(base)]) if x.is_real else sp.false])
    if isinstance(node, sp.Max | sp.Min) and x.is_real:
        return _all(_nonzero(a - b) for a, b in combinations(node.args, 2))
    if isinstance(node, sp.atan2 | sp.arg) and x.is_real:
        return off_cut(last + sp.I * node.args[0] if node.args[1:] else last)
    if any(part.has(x) for part in node.args[:-1]):
        return sp.false
    if node.func in CUTS or isinstance(node, sp.hermite | sp.chebyshevt):
        return (
            sp.true
            if not has_cut(node)
            else off_cut(CUTS[node.func](last))
            if node.func in CUTS
            else sp.false
        )
    if not x.is_real:
        return sp.false
    if isinstance(node, sp.floor | sp.ceiling):
        return _nonzero(last - sp.floor(last, evaluate=False))
    if isinstance(node, sp.Abs | sp.sign):
        return _all([_nonzero(last), sp.true if isinstance(node, sp.Abs) else real_where(last)])
    return sp.S(isinstance(node, sp.re | sp.im | sp.conjugate))


def _piecewise_analytic(expr: sp.Piecewise, x: sp.Symbol) -> sp.Basic:
    """No condition is about to change, and the piece that applies is analytic."""
    relations = {r for _, condition in expr.args for r in condition.atoms(sp.Rel) if r.has(x)}
    gaps = [relation.lhs - relation.rhs for relation in sorted(relations, key=str)]
    applies = sp.false
    for value, condition in reversed(expr.args):
        here = analytic_where(value, x)
        applies = (
            here if condition == sp.true else _any([_all([condition, here]), _all([~condition, applies])])
        )
    return _all([*(_all([_nonzero(gap), analytic_where(gap, x)]) for gap in gaps), applies])


@lru_cache(maxsize=1024)
def by_chain_rule(node: Slope) -> tuple[sp.Expr, sp.Basic]:
    """The formula for a derivative, and the condition under which it is right."""
    formula, conditions, at = node.body, [], {node.variable: node.point}
    for _ in range(node.args[2]):
        conditions.append(analytic_where(formula, node.variable))
        formula = derivative(formula, node.variable)
    return Provided(substituted(formula, at), substituted(node.body, at)), substituted(_all(conditions), at)


def derivative(expr: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """The chain rule. Unlike SymPy's, its result is defined wherever `analytic_where` holds."""
    if not expr.has(x) or expr == x:
        return sp.Integer(int(expr == x))
    if isinstance(expr, Slope):
        return derivative(by_chain_rule(expr)[0], x)
    if isinstance(expr, Provided):
        return derivative(expr.args[0], x)
    if isinstance(expr, sp.Max | sp.Min):
        order = sp.Ge if isinstance(expr, sp.Max) else sp.Le
        firsts = [_all(order(a, b, evaluate=False) for b in expr.args if b != a) for a in expr.args]
        return sp.Piecewise(
            *((derivative(a, x), c) for a, c in zip(expr.args, firsts, strict=True)), evaluate=False
        )
    if isinstance(expr, sp.Piecewise):
        return sp.Piecewise(*((derivative(value, x), holds) for value, holds in expr.args), evaluate=False)
    if not (expr.is_Add or expr.is_Mul or expr.is_Pow or isinstance(expr, sp.Function)):
        raise Undecided
    u, slopes = expr.args[-1], [derivative(part, x) for part in expr.args]
    if expr.is_Add or isinstance(expr, sp.re | sp.im | sp.conjugate):
        return sp.Add(*slopes) if expr.is_Add else expr.func(*slopes, evaluate=False)
    if isinstance(expr, sp.Abs):
        if real_where(u) == sp.true:
            return sp.sign(u, evaluate=False) * slopes[0]
        return sp.re(sp.conjugate(u, evaluate=False) * slopes[0], evaluate=False) / expr
    if isinstance(expr, sp.arg):
        return sp.im(slopes[0] / u, evaluate=False)
    return sp.Add(*(_partial(expr, index) * slope for index, slope in enumerate(slopes) if slope != 0))


def _partial(node: sp.Expr, index: int) -> sp.Expr:
    """The derivative in one argument."""
    if node.is_Mul:
        return sp.Mul(*node.args[:index], *node.args[index + 1 :])
    if node.is_Pow:
        return node * sp.log(node.base) if index else node.exp * node.base ** (node.exp - 1)
    if isinstance(node, sp.sign | sp.floor | sp.ceiling):
        return sp.S.Zero
    if isinstance(node, sp.LambertW):
        return sp.exp(-node) / (1 + node)
    if isinstance(node, sp.polylog | sp.Si):
        at_zero = sp.Eq(node.args[-1], 0, evaluate=False)
        slope = sp.expand_func(node.fdiff(index + 1)) if index else sp.sin(node.args[0]) / node.args[0]
        return sp.Piecewise((1, at_zero), (slope, True), evaluate=False)
    free = [sp.Dummy() if i == index else part for i, part in enumerate(node.args)]
    slope = node.func(*free).diff(free[index])
    if slope.has(sp.Derivative, sp.Subs, sp.chebyshevu):
        raise Undecided
    return slope.xreplace({free[index]: node.args[index]})


def substituted(expr: sp.Basic, values: dict[sp.Symbol, sp.Expr]) -> sp.Basic:
    """With values in place of symbols, and none of the simplifications that could move its domain."""
    if expr in values or not expr.has(*values):
        return values.get(expr, expr)
    parts = [substituted(part, values) for part in expr.args]
    is_lazy = isinstance(expr, sp.Add | sp.Mul | sp.Pow | sp.Rel | sp.core.function.Application)
    return expr.func(*parts, evaluate=False) if is_lazy else expr.func(*parts)


def _positive(u: sp.Expr) -> sp.Basic:
    return (
        sp.true if u.is_positive else sp.Gt(u if u.is_real else sp.re(u, evaluate=False), 0, evaluate=False)
    )


def _nonzero(u: sp.Expr) -> sp.Basic:
    return sp.true if u.is_positive or u.is_negative else sp.Ne(u, 0, evaluate=False)


def off_cut(u: sp.Expr) -> sp.Basic:
    """That a number avoids the ray from −∞ to 0."""
    return _any([_positive(u), sp.false if u.is_real else _nonzero(sp.im(u, evaluate=False))])


def _all(conditions: Iterable[sp.Basic]) -> sp.Basic:
    return _joined(sp.And, conditions)


def _any(conditions: Iterable[sp.Basic]) -> sp.Basic:
    return _joined(Either, conditions)


def _joined(kind: type[sp.And], conditions: Iterable[sp.Basic]) -> sp.Basic:
    parts = list(dict.fromkeys(condition for condition in conditions if condition != kind.identity))
    if kind.zero in parts:
        return kind.zero
    return kind(*parts, evaluate=False) if len(parts) > 1 else parts[0] if parts else kind.identity
