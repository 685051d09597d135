"""Closed forms of sums on one cell. A hypergeometric series is summed only where it converges."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import product, zip_longest

import mpmath
import sympy as sp

from spiketheory.arithmetic.partial_values import Provided
from spiketheory.proof.algebra.generators import Undecided, Undefined
from spiketheory.proof.algebra.normal_form import NormalForm

MOST_TERMS = 200
HIGHEST_DEGREE = 16
_WAVES = (sp.sin, sp.cos, sp.sinh, sp.cosh)
_ARGUMENT = sp.Dummy("t")


def series(form: NormalForm, term: sp.Expr, k: sp.Symbol, lower: sp.Expr, upper: sp.Expr) -> sp.Expr:
    """Σ term, in the cell's parameters. Raises `Undefined` if it diverges, and `Undecided` with no rule."""
    if lower == -sp.oo and not upper.is_infinite:
        return series(form, term.xreplace({k: -k}), k, -upper, sp.oo)
    if (lower, upper) == (-sp.oo, sp.oo):
        return series(form, term, k, lower, sp.S.NegativeOne) + series(form, term, k, sp.S.Zero, upper)
    if lower.is_infinite or upper == -sp.oo:
        raise Undecided
    if isinstance(term, Provided):
        powers = (need.is_Pow and not need.base.has(k) and need.base for need in term.args[1:])
        if any(base is False or form.tower.vanishes(form(base).num) for base in powers):
            raise Undecided
        term = term.args[0]
    shifted = term.xreplace({k: k + lower})
    if upper == sp.oo:
        return by_terms(lambda part: _infinite(form, part, k), shifted, k)
    count = form(upper - lower + 1)
    if count.sign() <= 0:
        return sp.S.Zero
    if count.expr().is_Integer and count.expr() <= MOST_TERMS:
        return _head(form, shifted, k, int(count.expr()))
    return by_terms(lambda part: _finite(form, part, k, count.expr()), shifted, k)


def by_terms(rule: Callable[[sp.Expr], sp.Expr], expr: sp.Expr, variable: sp.Symbol) -> sp.Expr:
    """A linear rule on the whole, or else on each term. Terms that diverge say nothing: they may cancel."""
    try:
        return rule(expr)
    except Undecided as whole:
        if not whole.pivots and any(f.has(variable) for f in expr.atoms(*_WAVES)):
            expr = sp.expand(
                expr.replace(lambda f: isinstance(f, _WAVES), lambda f: f.rewrite(sp.exp)),
                power_exp=False,
                log=False,
            )
        factors = sp.Mul.make_args(expr)
        sums = [f for f in factors if f.is_Add and not f.is_rational_function(variable)]
        if whole.pivots or not sums:
            raise
    rest = sp.Mul(*(factor for factor in factors if factor != sums[0]))
    try:
        return sp.Add(*(by_terms(rule, rest * part, variable) for part in sums[0].args))
    except Undefined:
        raise Undecided from None


def defined(form: NormalForm, formula: sp.Expr) -> sp.Expr:
    """A closed form, unless it has no value on the cell, which says nothing of what it stands for."""
    try:
        form(formula)
    except Undefined:
        raise Undecided from None
    return formula


def coefficients(expr: sp.Expr, variable: sp.Symbol) -> list[sp.Expr]:
    """Those of a polynomial, from the constant up. Unlike SymPy's `Poly`, it does not expand them."""
    if not expr.has(variable) or expr == variable:
        return [sp.S.Zero, sp.S.One] if expr == variable else [expr]
    if expr.is_Add:
        columns = zip_longest(*(coefficients(term, variable) for term in expr.args), fillvalue=sp.S.Zero)
        return [sp.Add(*column) for column in columns]
    if not (expr.is_Mul or (expr.is_Pow and expr.exp in range(1, HIGHEST_DEGREE))):
        raise Undecided
    found = [sp.S.One]
    for factor in expr.args if expr.is_Mul else [expr.base] * int(expr.exp):
        pairs = list(product(enumerate(found), enumerate(coefficients(factor, variable))))
        if (degree := pairs[-1][0][0] + pairs[-1][1][0]) > HIGHEST_DEGREE:
            raise Undecided
        found = [sp.Add(*(a * b for (i, a), (j, b) in pairs if i + j == n)) for n in range(degree + 1)]
    return found


def linear_factors(
    form: NormalForm, expr: sp.Expr, x: sp.Symbol
) -> tuple[sp.Expr, list[tuple[sp.Expr, int]]]:
    """A rational function that splits by square roots, as c Π(x − root)ⁿ: c, and each root with its n."""
    lead, roots = sp.S.One, list[tuple[sp.Expr, int]]()
    for factor in sp.Mul.make_args(expr):
        base, count = factor.as_base_exp() if factor.has(x) else (factor, sp.S.One)
        if not count.is_Integer:
            raise Undecided
        match coefficients(base, x) if base.is_polynomial(x) else []:
            case [a]:
                found = []
            case [b, a]:
                found = [(-b / a, 1)]
            case [c, b, a]:
                found = [((s * sp.sqrt(form(b**2 - 4 * a * c).expr()) - b) / (2 * a), 1) for s in (1, -1)]
            case _ if base.is_rational_function(x) and (split := sp.factor(base)) != base:
                a, found = linear_factors(form, split, x)
            case _:
                raise Undecided
        defined(form, 1 / a)
        lead, roots = lead * a**count, roots + [(form(root).expr(), n * int(count)) for root, n in found]
    return lead, roots


@dataclass
class _Ratio:
    """The quotient of consecutive terms, x Π(k + a)/Π(k + b), which holds from the index `start` on."""

    x: sp.Expr = sp.S.One
    above: list[sp.Expr] = field(default_factory=list)
    below: list[sp.Expr] = field(default_factory=list)
    start: int = 1

    def include(self, form: NormalForm, factor: sp.Expr, k: sp.Symbol) -> None:
        """Multiply the term by one more factor."""
        base, power = factor.as_base_exp()
        if not base.has(k):
            slope, offset = _affine(power, k)
            self.x *= base**slope
            if form.tower.vanishes(form(base).num):
                self._beyond(form, offset / slope)
        elif not power.is_Integer:
            raise Undecided
        elif isinstance(base, sp.binomial) and not base.args[0].has(k) and power > 0:
            slope, offset = _affine(base.args[1], k)
            if slope != 1 or not offset.is_Integer:
                raise Undecided
            self._beyond(form, offset)
            self.x *= (-1) ** power
            self._extend([offset - base.args[0]], [offset + 1], power)
        elif isinstance(base, sp.binomial):
            n, m = base.args
            for argument, sign in ((n, 1), (m, -1), (n - m, -1)):
                self._gamma(form, argument + 1, k, sign * power)
        elif isinstance(base, sp.factorial | sp.gamma):
            self._gamma(form, base.args[0] + int(isinstance(base, sp.factorial)), k, power)
        else:
            for root, count in linear_factors(form, base, k)[1]:
                self._beyond(form, -root)
                self._extend([1 - root], [-root], count * power)

    def _gamma(self, form: NormalForm, argument: sp.Expr, k: sp.Symbol, power: sp.Expr) -> None:
        slope, offset = _affine(argument, k)
        if not (slope.is_Integer and 0 <= slope <= 12):
            raise Undecided
        if slope:
            self._beyond(form, offset / slope)
        self.x *= slope ** (slope * power)
        self._extend([(offset + j) / slope for j in range(slope)], [], power)

    def _extend(self, above: Iterable[sp.Expr], below: Iterable[sp.Expr], power: sp.Expr) -> None:
        self.above += list(above if power > 0 else below) * abs(int(power))
        self.below += list(below if power > 0 else above) * abs(int(power))

    def _beyond(self, form: NormalForm, offset: sp.Expr) -> None:
        """Start where k + offset has no zero left to pass."""
        value = form(offset)
        if value.expr().is_Rational and value.expr() > -MOST_TERMS:
            self.start = max(self.start, int(sp.floor(-value.expr())) + 1)
        elif form(offset + self.start).sign() <= 0:
            raise Undecided


def _affine(expr: sp.Expr, k: sp.Symbol) -> tuple[sp.Expr, sp.Expr]:
    offset, *rest = coefficients(expr, k)
    if len(rest) > 1:
        raise Undecided
    return rest[0] if rest else sp.S.Zero, offset


def _head(form: NormalForm, term: sp.Expr, k: sp.Symbol, count: int) -> sp.Expr:
    terms = [term.xreplace({k: sp.Integer(i)}) for i in range(count)]
    for one in terms:
        form(one)  # before SymPy cancels one that is undefined
    return sp.Add(*terms)


def _infinite(form: NormalForm, term: sp.Expr, k: sp.Symbol) -> sp.Expr:
    scale, moving = term.as_independent(k, as_Add=False)
    base, power = moving.as_base_exp()
    if (base - k).is_Integer and 0 < base - k < MOST_TERMS and not (power.is_Integer or power.has(k)):
        if form(-power - 1).sign() <= 0:
            raise Undecided if form.tower.vanishes(form(scale).num) else Undefined
        return scale * (sp.zeta(-power) - sum(sp.Integer(n) ** power for n in range(1, base - k)))
    ratio = _Ratio()
    for factor in sp.Mul.make_args(term):
        if factor.has(k):
            ratio.include(form, factor, k)
    first = term.xreplace({k: sp.Integer(ratio.start)})
    head = _head(form, term, k, ratio.start)
    if form(first).is_zero() or form.tower.vanishes(form(first).num):
        return head
    above, below = ([form(c + ratio.start).expr() for c in side] for side in (ratio.above, ratio.below))
    if not _converges(form, ratio.x, above, below):
        if any(form(a).sign() <= 0 and not (a.is_Rational and a.q > 1) for a in above):
            raise Undecided  # it may terminate
        raise Undefined
    x, sides = form(ratio.x).expr(), ((*above, sp.S.One), tuple(below))
    inside = _hypergeometric(*sides, x if x == 1 else _ARGUMENT)  # on the unit circle, by Abel's theorem
    return head + first * defined(form, inside.xreplace({_ARGUMENT: x}))


def _converges(form: NormalForm, x: sp.Expr, above: list[sp.Expr], below: list[sp.Expr]) -> bool:
    """By the ratio test, and on the unit circle by Gauss's."""
    if len(above) != len(below):
        return len(above) < len(below)
    parts = form.parts(form(x))
    if room := (
        form(sp.S.One) - (parts[0] ** 2 + parts[1] ** 2 if parts else form(x * sp.conjugate(x)))
    ).sign():
        return room > 0
    decay = sum(below) - sum(above) - int(form.truth(sp.Eq(x, 1, evaluate=False)))
    return form(sp.S(decay)).sign() > 0


@lru_cache(maxsize=256)
def _hypergeometric(above: tuple[sp.Expr, ...], below: tuple[sp.Expr, ...], x: sp.Expr) -> sp.Expr:
    """By contiguous relations and a table of sums. The branches of the result are held against the series."""
    if len(above) > 6 or any(c.is_number and not (c.is_Rational and abs(c) < 30) for c in (*above, *below)):
        raise Undecided
    found = sp.hyperexpand(sp.hyper(above, below, x)).replace(sp.exp_polar, sp.exp)
    if found.has(sp.hyper, sp.lerchphi, sp.polar_lift, sp.zoo, sp.nan):
        raise Undecided
    symbols, mp = sp.Tuple(*above, *below).free_symbols, mpmath.mp.clone()
    mp.dps = 30
    for trial in [x] if x == 1 else [sp.Rational(1, 3), -sp.Rational(1, 3), (sp.I - 1) / 3]:
        point = {symbol: sp.Rational(13 + i, 11) for i, symbol in enumerate(sorted(symbols, key=str))}
        numbers = (sp.Tuple(*side).xreplace(point) for side in (above, below, [found.xreplace({x: trial})]))
        try:
            a, b, [value] = ([mp.mpmathify(c.evalf(30)) for c in side] for side in numbers)
            if x != 1 and abs(mp.hyper(a, b, mp.mpmathify(trial.evalf(30))) - value) > 1e-20 * abs(value):
                raise Undecided
        except TypeError:
            raise Undecided from None
    return found


def _finite(form: NormalForm, term: sp.Expr, k: sp.Symbol, count: sp.Expr) -> sp.Expr:
    """A polynomial times a geometric term, from 0 to count − 1."""
    powers = [f for f in sp.Mul.make_args(term) if f.as_base_exp()[1].has(k)]
    polynomial = sp.Mul(*(f for f in sp.Mul.make_args(term) if f not in powers))
    if any(f.as_base_exp()[0].has(k) for f in powers):
        raise Undecided
    x = sp.Mul(*(base ** _affine(power, k)[0] for base, power in (f.as_base_exp() for f in powers)))
    if form.tower.vanishes(form(defined(form, x)).num):
        if all(form(_affine(f.exp, k)[1]).sign() >= 0 for f in powers if f.is_Pow):
            return _head(form, term, k, 1)  # every later term holds a positive power of zero
        raise Undecided
    flat = form.truth(sp.Eq(x, 1, evaluate=False))
    moments, total = (1 - _ARGUMENT**count) / (1 - _ARGUMENT), sp.S.Zero
    for n, coefficient in enumerate(coefficients(polynomial, k)):
        faulhaber = (sp.bernoulli(n + 1, count) - sp.bernoulli(n + 1, sp.S.Zero)) / (n + 1)
        total += coefficient * (faulhaber if flat else moments.xreplace({_ARGUMENT: x}))
        moments = _ARGUMENT * moments.diff(_ARGUMENT)
    return defined(form, sp.Mul(*powers).xreplace({k: sp.S.Zero}) * total)
