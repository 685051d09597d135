"""Integrals against the arcsine weight of an interval, by residues. The semicircle's and its kin are such."""

from collections.abc import Callable
from functools import lru_cache

import sympy as sp

from spiketheory.proof.algebra.generators import Undecided, Undefined
from spiketheory.proof.calculus.local_form import LocalForm
from spiketheory.proof.calculus.polynomials import coefficients, linear_factors


class ArcsineIntegral:
    """Integrals in `x` from `lower` to `upper`, on one cell."""

    def __init__(self, form: LocalForm, x: sp.Symbol, lower: sp.Expr, upper: sp.Expr):
        self.form, self.x, self.lower, self.upper = form, x, lower, upper

    def of(self, f: sp.Expr) -> sp.Expr:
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
        numerator = coefficients(zeros(self.x), self.x)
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
            if factor.is_polynomial(self.x):
                polynomial *= factor
                continue
            if not (2 * power).is_Integer:
                raise Undecided
            lead, roots = linear_factors(form, base, self.x)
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
        polynomial *= sp.Mul(*((self.x - root) ** order for root, order in orders.items() if order > 0))
        poles = {root: -int(order) for root, order in orders.items() if order < 0}
        return scale * (-1) ** orders[self.upper], lambda z: polynomial.xreplace({self.x: z}), poles

    def _root_ends(self, linear: sp.Expr) -> list[sp.Expr]:
        """The square roots of a logarithm's argument at both ends, if it is linear and positive between."""
        if len(coefficients(linear, self.x)) != 2:
            raise Undecided
        ends = [linear.xreplace({self.x: end}) for end in (self.lower, self.upper)]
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
    terms = sp.Poly(quotient, z).terms()
    for n in range(degree + 1):  # z is middle + half cos θ, and c the coefficient of (2 cos θ)ⁿ
        c = (half / 2) ** n * sp.Add(
            *(a * sp.binomial(m, n) * middle ** (m - n) for (m,), a in terms if m >= n)
        )
        for ell in range(n % 2, n + 1, 2) if logarithm or n % 2 == 0 else ():  # (2 cos θ)ⁿ holds cos ℓθ
            cosine = -2 * ((left - right) / (left + right)) ** ell / ell if ell and logarithm else 0
            total += c * sp.binomial(n, (n - ell) // 2) * (cosine if ell else transform(sp.S.Zero, sp.S.One))
    return [lower, upper, *weights, *poles, *((left, right) if logarithm else ())], total


def _verbatim(expr: sp.Expr, values: dict[sp.Expr, sp.Expr]) -> sp.Expr:
    """A substitution with none of SymPy's slow simplifications, which the normal form makes anyway."""
    if expr.args and expr not in values:
        values[expr] = expr.func(*(_verbatim(part, values) for part in expr.args), evaluate=False)
    return values.get(expr, expr)
