"""Closed forms of definite integrals on one cell: by residues, by reduction, or by a verified primitive."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from itertools import product
from typing import TYPE_CHECKING, TypeVar

import sympy as sp
from sympy.functions.elementary.hyperbolic import HyperbolicFunction

from spiketheory.proof.algebra.generators import Undecided, Undefined
from spiketheory.proof.calculus.summation import by_terms, coefficients, defined, linear_factors

if TYPE_CHECKING:
    from spiketheory.proof.calculus.analysis import Analysis

Answer = TypeVar("Answer")

_RULED = (sp.exp, sp.log, sp.sin, sp.cos, sp.sinh, sp.cosh, sp.Piecewise)
_X, _P = sp.Dummy("x", real=True), sp.Dummy("s", positive=True)


def integral(form: "Analysis", body: sp.Expr, variable: sp.Symbol, lower: sp.Expr, upper: sp.Expr) -> sp.Expr:
    """∫ body, in the cell's parameters. Raises `Undefined` if it diverges, and `Undecided` with no rule."""
    applied = (node for node in body.atoms(sp.Function) if node.has(variable))
    if body.has(sp.Integral, sp.Sum, sp.Lambda) or not (
        form.bold or all(isinstance(f, _RULED) for f in applied)
    ):
        raise Undecided
    if not all(form(end).is_real() for end in (lower, upper) if end not in (sp.oo, -sp.oo)):
        raise Undecided
    if form.truth(sp.Gt(lower, upper, evaluate=False)):
        return -integral(form, body, variable, upper, lower)
    if not form.truth(sp.Lt(lower, upper, evaluate=False)):
        return sp.S.Zero
    span, generic = _Span(form, lower, upper), body.xreplace({variable: _X})
    f = generic.xreplace(form.values)
    while pieces := f.atoms(sp.Piecewise):
        piece = min(pieces, key=sp.count_ops)
        f = f.xreplace({piece: span.branch(piece)})
    if f.has(sp.zoo, sp.nan):
        raise Undefined
    try:
        return defined(form, by_terms(span.by_rule, f, _X))
    except Undecided as undecided:
        if undecided.pivots or not form.bold:
            raise
    return defined(form, span.by_primitive(f, _primitive(generic).xreplace(form.values)))


@lru_cache(maxsize=64)
def _primitive(f: sp.Expr) -> sp.Expr:
    """Only a guess: it counts once its derivative and its continuity are proved."""
    try:
        for rate in (node.args[0].diff(_X) for node in f.atoms(sp.exp, HyperbolicFunction)):
            in_exp = (f.xreplace({_X: sp.log(_P) / rate}).rewrite(sp.exp) / (rate * _P)).expand()
            if not rate.has(_X) and in_exp.is_rational_function(_P):
                return sp.integrate(sp.cancel(in_exp), _P, conds="none").xreplace({_P: sp.exp(rate * _X)})
        return sp.integrate(f, _X, conds="none", meijerg=False)
    except Exception:  # it gives up with errors of many kinds
        return sp.nan


class _Span:
    """The open interval of an integral, on one cell."""

    def __init__(self, form: "Analysis", lower: sp.Expr, upper: sp.Expr):
        self.form, self.lower, self.upper = form, lower, upper

    def by_rule(self, f: sp.Expr) -> sp.Expr:
        """The integral of one product."""
        scale, rest = f.as_independent(_X, as_Add=False)
        if self.form(scale).is_zero() and rest.is_polynomial(_X):
            return sp.S.Zero
        if self.lower.is_infinite or self.upper.is_infinite:
            rule = self._exponential if rest.has(sp.exp) else self._dirichlet
        else:
            rule = self._polynomial if rest.is_polynomial(_X) else self._by_residues
            rule = self._exponential if rest.atoms(sp.exp) else rule
        if any(not power.exp.is_Integer and power.base == _X - self.lower for power in rest.atoms(sp.Pow)):
            with suppress(Undecided):
                return scale * self._euler(rest)
        try:
            return scale * rule(rest)
        except Undefined:
            raise Undecided if self.form.tower.vanishes(self.form(scale).num) else Undefined from None

    def branch(self, piecewise: sp.Piecewise) -> sp.Expr:
        """The piece that applies on the whole interval."""
        for value, condition in piecewise.args:
            truths = {
                self._inside(partial(self.form.truth, condition.xreplace({_X: x}))) for x in self._rays()
            }
            if truths == {True}:
                return value
            if truths != {False}:
                break
        raise Undecided

    def by_primitive(self, f: sp.Expr, primitive: sp.Expr) -> sp.Expr:
        """The sum of the primitive's increments over each ray, on which it is shown to be smooth and real."""
        from spiketheory.proof.calculus.analysis import is_smooth  # it imports this module

        form, total = self.form, sp.S.Zero
        for x in self._rays():
            value = self._inside(partial(form, primitive.xreplace({_X: x})))
            if not (parts := form.parts(value)) or not all(is_smooth(part.expr()) for part in parts):
                raise Undecided
            error = value.expr().diff(_P) - f.xreplace({_X: x}) * x.diff(_P)
            if not self._inside(partial(form, error)).is_zero():
                raise Undecided
            for part, unit in zip(parts, (1, sp.I), strict=True):
                ends = [form.limit(part.expr(), _P, at_zero=at_zero) for at_zero in (True, False)]
                if any(end.is_infinite for end in ends):
                    raise Undefined
                total += unit * (ends[1] - ends[0]) * (-1 if x.diff(_P) == -1 else 1)
        return total

    def _rays(self) -> list[sp.Expr]:
        """The interval, but for one point, as images of the positive numbers."""
        if self.lower.is_infinite:
            return [_P, -_P] if self.upper.is_infinite else [self.upper - _P]
        return [self.lower + (_P if self.upper.is_infinite else (self.upper - self.lower) * _P / (1 + _P))]

    @staticmethod
    def _inside(question: Callable[[], Answer]) -> Answer:
        """The answer at every point of a ray. Only the cell can be split, and not the ray."""
        try:
            return question()
        except Undecided as undecided:
            raise Undecided(*(pivot for pivot in undecided.pivots if not pivot.has(_P))) from None
        except Undefined:
            raise Undecided from None

    def _polynomial(self, f: sp.Expr) -> sp.Expr:
        terms = enumerate(coefficients(f, _X), 1)
        return sp.Add(*(c * (self.upper**n - self.lower**n) / n for n, c in terms))

    def _euler(self, f: sp.Expr) -> sp.Expr:
        """Powers of the distances to the ends, by the beta function, or one and an exponential, by gamma."""
        a, b, rate, scale = sp.S.One, sp.S.One, sp.S.Zero, sp.S.One
        for base, power in (factor.as_base_exp() for factor in sp.Mul.make_args(f)):
            if base == sp.E and self.upper.is_infinite and len(coefficients(power, _X)) == 2:
                rate, scale = rate - power.diff(_X), scale * sp.exp(power.xreplace({_X: self.lower}))
            elif base in (_X - self.lower, self.upper - _X) and not power.has(_X):
                a, b = (a + power, b) if base == _X - self.lower else (a, b + power)
            else:
                raise Undecided
        if min(self.form(a).sign(), self.form(rate if self.upper.is_infinite else b).sign()) <= 0:
            raise Undecided
        if self.upper.is_infinite:
            return scale * sp.gamma(a) / rate**a
        return (self.upper - self.lower) ** (a + b - 1) * sp.gamma(a) * sp.gamma(b) / sp.gamma(a + b)

    def _dirichlet(self, f: sp.Expr) -> sp.Expr:
        """Sines and cosines of multiples of x over xⁿ, if that is even and entire, by the residue at 0."""
        waves = {sp.S.Zero: sp.S.One}  # the product of the sines, as the weight of each exp(i a x)/iⁿ
        sines, order = 0, 0
        for base, power in (factor.as_base_exp() for factor in sp.Mul.make_args(f)):
            if not (
                power.is_Integer and (base == _X or (isinstance(base, sp.sin | sp.cos) and 0 < power < 12))
            ):
                raise Undecided
            if base == _X:
                order = -int(power)
                continue
            if (a := base.args[0] / _X).has(_X) or not self.form(a).is_real() or len(waves) > 2000:
                raise Undecided
            sines += int(power) * isinstance(base, sp.sin)
            for _ in range(power):
                earlier, waves = waves, defaultdict(lambda: sp.S.Zero)
                for (b, weight), side in product(earlier.items(), (1, -1)):
                    waves[b + side * a] += weight * sp.Rational(side if isinstance(base, sp.sin) else 1, 2)
        if (
            not 0 < order <= sines
            or (sines - order) % 2
            or self.lower not in (0, -sp.oo)
            or self.upper != sp.oo
        ):
            raise Undecided
        total = sp.Add(*(weight * self.form(a).sign() * a ** (order - 1) for a, weight in waves.items()))
        return (
            sp.pi * sp.I ** (order - sines) * total / sp.factorial(order - 1) / (2 if self.lower == 0 else 1)
        )

    def _exponential(self, f: sp.Expr) -> sp.Expr:
        """A polynomial times exp(ax² + bx + c), by reduction to the Gaussian integral."""
        form, factors = self.form, sp.Mul.make_args(f)
        power = sp.Add(*(factor.args[0] for factor in factors if isinstance(factor, sp.exp)))
        left = coefficients(sp.Mul(*(factor for factor in factors if not isinstance(factor, sp.exp))), _X)
        c, b, a, *higher = *coefficients(power, _X), sp.S.Zero, sp.S.Zero
        if any(coefficient != 0 for coefficient in higher):
            raise Undecided
        if (curvature := form(a).sign()) > 0 or (not curvature and form.tower.vanishes(form(b).num)):
            raise Undecided
        lead, lag = (2 * a, 1) if curvature else (b, 0)
        highest, primitive = left[-1], sp.S.Zero
        for n in range(len(left) - 1, lag - 1, -1):  # take off the derivative of x^m exp(power)
            weight, m = left[n] / lead, n - lag
            primitive += weight * _X**m * sp.exp(power)
            left[m] -= weight * b * lag
            left[max(m - 1, 0)] -= weight * m

        def at(end: sp.Expr) -> sp.Expr:
            tail = 1 - sp.sign(end) if end.is_infinite else sp.erfc(sp.sqrt(-a) * (end + b / (2 * a)))
            rest = -left[0] * sp.exp(c - b**2 / (4 * a)) * sp.sqrt(-sp.pi / a) / 2 * tail if lag else 0
            if not end.is_infinite:
                return primitive.xreplace({_X: end}) + rest
            if not curvature and form(sp.sign(end) * sp.re(b)).sign() >= 0:
                raise Undecided if form.tower.vanishes(form(highest).num) else Undefined
            return sp.S(rest)

        return at(self.upper) - at(self.lower)

    def _by_residues(self, f: sp.Expr) -> sp.Expr:
        """∫ R(x) L(x)/√((x − lower)(upper − x)), with R rational, and L either 1 or log(A + Bx).

        It is π times the residues of R against the Cauchy transform of the rest.
        """
        logs = [factor for factor in sp.Mul.make_args(f) if isinstance(factor, sp.log)]
        scale, zeros, poles = self._factored(f / sp.Mul(*logs[:1]))
        for pole in poles:
            if (parts := self.form.parts(self.form(pole))) is None:
                raise Undecided
            between = (parts[0] - self.form(self.lower)) * (self.form(self.upper) - parts[0])
            if parts[1].sign() == 0 and between.sign() >= 0:
                cancels = logs or self.form.tower.vanishes(self.form(scale * zeros(pole)).num)
                raise Undecided if cancels else Undefined
        numerator = coefficients(zeros(_X), _X)
        ends = self._root_ends(logs[0].args[0]) if logs else []
        symbols, total = _residues(len(numerator) - 1, tuple(poles.values()), bool(logs))
        values = [self.lower, self.upper, *numerator, *poles, *ends]
        return sp.pi * scale * _verbatim(total, dict(zip(symbols, values, strict=True)))

    def _factored(self, f: sp.Expr) -> tuple[sp.Expr, Callable[[sp.Expr], sp.Expr], dict[sp.Expr, int]]:
        """R as a constant times a polynomial over its poles, which are distinct on the whole cell."""
        form, scale, polynomial = self.form, sp.S.One, sp.S.One
        orders = {self.lower: sp.S.Half, self.upper: sp.S.Half}  # of x − lower, upper − x and each x − root
        for factor in sp.Mul.make_args(f):
            base, power = factor.as_base_exp()
            if factor.is_polynomial(_X):
                polynomial *= factor
                continue
            if not (2 * power).is_Integer:
                raise Undecided
            lead, roots = linear_factors(form, base, _X)
            for root, count in roots:
                root = next(
                    (known for known in orders if form.truth(sp.Eq(known, root, evaluate=False))), root
                )
                if not power.is_Integer and root not in (self.lower, self.upper):
                    raise Undecided
                orders[root] = orders.get(root, 0) + count * power
                lead *= sp.S.NegativeOne**count if root == self.upper else 1
            scale *= lead**power
        if not all(order.is_Integer and order > -5 for order in orders.values()):
            raise Undecided
        polynomial *= sp.Mul(*((_X - root) ** order for root, order in orders.items() if order > 0))
        poles = {root: -int(order) for root, order in orders.items() if order < 0}
        return scale * (-1) ** orders[self.upper], lambda z: polynomial.xreplace({_X: z}), poles

    def _root_ends(self, linear: sp.Expr) -> list[sp.Expr]:
        """The square roots of a logarithm's argument at both ends, if it is linear and positive between."""
        if len(coefficients(linear, _X)) != 2:
            raise Undecided
        ends = [linear.xreplace({_X: end}) for end in (self.lower, self.upper)]
        signs = [self.form(end).sign() for end in ends]
        if min(signs) < 0 or max(signs) == 0:
            raise Undecided
        return [sp.sqrt(end) for end in ends]


@lru_cache(maxsize=64)
def _residues(degree: int, orders: tuple[int, ...], logarithm: bool) -> tuple[list[sp.Symbol], sp.Expr]:
    """The residue at infinity less the others, with its symbols: the ends, coefficients, poles and L's."""
    lower, upper, left, right, z = (sp.Dummy() for _ in range(5))
    weights, poles = [sp.Dummy() for _ in range(degree + 1)], {sp.Dummy(): order for order in orders}
    middle, half = (lower + upper) / 2, (upper - lower) / 2

    def transform(u: sp.Expr, root: sp.Expr) -> sp.Expr:
        """Of L against the arcsine law, at the point u of the unit disc that Joukowski's map takes to z."""
        return (2 * sp.log((left + right) / 2 + (right - left) / 2 * u) if logarithm else 1) / root

    def taylor(f: sp.Expr, centre: sp.Expr, order: int) -> sp.Expr:
        for _ in range(order):
            f = f.diff(z)
        return f.xreplace({z: centre}) / sp.factorial(order)

    root, total = sp.sqrt(z - lower) * sp.sqrt(z - upper), sp.S.Zero
    numerator = sp.Add(*(c * z**n for n, c in enumerate(weights)))
    for pole, order in poles.items():
        others = sp.Mul(*((z - other) ** -count for other, count in poles.items() if other != pole))
        total -= taylor(numerator * others * transform((z - middle - root) / half, root), pole, order - 1)
    # At infinity, R is its polynomial part, and the residue is its mean against L and the arcsine law.
    quotient = sp.quo(numerator, sp.Mul(*((z - pole) ** order for pole, order in poles.items())), z)
    for (n,), c in sp.Poly(quotient.xreplace({z: middle + half * z / 2}), z).terms():
        for ell in range(n % 2, n + 1, 2) if logarithm or n % 2 == 0 else ():  # (2 cos θ)ⁿ holds cos ℓθ
            cosine = -2 * ((left - right) / (left + right)) ** ell / ell if ell and logarithm else 0
            total += c * sp.binomial(n, (n - ell) // 2) * (cosine if ell else transform(sp.S.Zero, sp.S.One))
    return [lower, upper, *weights, *poles, *((left, right) if logarithm else ())], total


def _verbatim(expr: sp.Expr, values: dict[sp.Expr, sp.Expr]) -> sp.Expr:
    """A substitution with none of SymPy's slow simplifications, which the normal form makes anyway."""
    if expr.args and expr not in values:
        values[expr] = expr.func(*(_verbatim(part, values) for part in expr.args), evaluate=False)
    return values.get(expr, expr)
