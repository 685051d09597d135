"""The Chebyshev expansion of a function on [−2, 2], term by term.

With x = w + 1/w, τ_ℓ is the coefficient of wˡ. A point z off the support is r + 1/r for one |r| < 1, and
z − x = (1 − r w)(1 − r/w)/r. Logarithms and resolvents follow from that, and exponentials from the
generating function of the Bessel functions.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import product

import sympy as sp

from spiketheory.errors import InputError
from spiketheory.formulas.exact import holds, simplest
from spiketheory.numerics.bernstein_ellipse import SingularError
from spiketheory.numerics.chebyshev_enclosures import Coefficient, Energy, GeometricSum, IsAnalytic, laurent
from spiketheory.numerics.functional import x
from spiketheory.theory.derivation_steps import shortest
from spiketheory.theory.statistics.expansion import Expansion
from spiketheory.theory.statistics.terms import by_kernel, degree_bound

HIGHEST_DEGREE, HIGHEST_SYMBOLIC_DEGREE = 200, 40
HIGHEST_POLE = 12
"""A rational function with more poles than this, counted by their orders, is left to the transform."""


@dataclass(frozen=True)
class Product:
    """A polynomial times a `kernel`, whose own coefficients `tau` gives."""

    polynomial: sp.Expr
    kernel: sp.Expr
    tau: Callable[[sp.Expr], sp.Expr]

    def __getitem__(self, ell: sp.Expr) -> sp.Expr:
        """Multiplying by wᵏ + w⁻ᵏ shifts the coefficients both ways."""
        shifts = [
            (ell + sign * k, c) for k, c in laurent(self.polynomial).items() for sign in (1, -1)[: k + 1]
        ]
        return sp.Add(*(c * self.tau(abs(order) if order.is_number else order) for order, c in shifts))


@dataclass(frozen=True)
class Decomposition(Expansion):
    """The expansion of `function`: a part whose series have closed forms, and the other `products`.

    It holds where the `conditions` do, which keep poles and branch points off the support.
    """

    function: sp.Expr = sp.S.Zero
    products: tuple[Product, ...] = ()
    waves: Mapping[sp.Expr, sp.Expr] = field(default_factory=dict)
    """The products as Σ waves[a] exp(a x), if they are all of that form."""

    conditions: tuple[sp.Basic, ...] = ()

    @property
    def degree(self) -> int:
        """The last ℓ that may be an exception to the general formula."""
        return int(max([0, *self.head, *(sp.degree(part.polynomial, x) for part in self.products)]))

    @property
    def _rest(self) -> sp.Expr:
        return sp.Add(*(part.polynomial * part.kernel for part in self.products))

    def _rest_at(self, ell: int | sp.Expr) -> sp.Expr:
        return sp.Add(*(part[sp.S(ell)] for part in self.products))

    def __getitem__(self, ell: int | sp.Expr) -> sp.Expr:
        return super().__getitem__(ell) + self._rest_at(ell)

    def even_sum(self) -> sp.Expr:
        """At x = ±2, w is ±1."""
        ends = sp.Add(*(self._rest.xreplace({x: sp.Integer(end)}) for end in (2, -2)))
        if ends.has(sp.nan, sp.zoo):  # a removable singularity
            return super().even_sum() + sum(GeometricSum.of(self._rest, sign) for sign in (1, -1)) / 2
        return super().even_sum() + ends / 4 - self._rest_at(0) / 2

    def geometric_sum(self, decay: sp.Expr) -> sp.Expr:
        return super().geometric_sum(decay) + (GeometricSum.of(self._rest, decay) if self.products else 0)

    def energy(self) -> sp.Expr:
        # The closed form has a term for each pair, and many for a pair of shifted ones.
        size = (len(self.tails) + 3 * len(self.shifted) + 2 * len(self.waves)) ** 2
        if size > 500 or (self.products and (self.tails or self.shifted or not self.waves)):
            return Energy.of(self.function, 1)
        if not self.products:
            return super().energy()
        mixed = sum(2 * ell * value * self._rest_at(ell) for ell, value in self.head.items())
        pairs = product(self.waves.items(), repeat=2)
        return (
            super().energy() + mixed + sp.expand(sum(c * d * _bessel_sum(a, b) for (a, c), (b, d) in pairs))
        )


def _bessel_sum(a: sp.Expr, b: sp.Expr) -> sp.Expr:
    """Σ ℓ I_ℓ(2a) I_ℓ(2b), which telescopes."""
    t = sp.Dummy()
    top = a * t * (sp.besseli(0, 2 * a) * sp.besseli(1, 2 * t) + sp.besseli(1, 2 * a) * sp.besseli(0, 2 * t))
    return top.diff(t).subs(t, b) if a + b == 0 else sp.factor_terms(top.subs(t, b) / (a + b))


@lru_cache(maxsize=64)
def decompose(function: sp.Expr) -> Decomposition:
    """The expansion of a function of `x`. Raises `SingularError` if it is known not to be analytic."""
    if function.has(sp.nan, sp.zoo, sp.oo, -sp.oo):
        raise InputError("the function is not finite")
    limit = HIGHEST_SYMBOLIC_DEGREE if function.free_symbols - {x} else HIGHEST_DEGREE
    if degree_bound(function) > limit:
        raise InputError(
            f"the degree is limited to {HIGHEST_DEGREE}, or {HIGHEST_SYMBOLIC_DEGREE} with a free parameter"
        )
    try:
        return _Builder(_without_abs(function)).build()
    except SingularError:
        if function.free_symbols - {x}:
            raise
    # The singularities of its terms may cancel.
    _require_analytic(function)
    return Decomposition(
        function=function, products=(Product(sp.S.One, function, partial(Coefficient.of, function)),)
    )


def tidy(expr: sp.Expr) -> sp.Expr:
    """A result with each branch chosen once, outside all else, and with its products in lowest terms."""
    for choice in sorted(expr.atoms(sp.Piecewise), key=sp.default_sort_key)[:1]:
        condition = choice.args[0].cond
        yes, no = (tidy(expr.xreplace({condition: truth})) for truth in (sp.true, sp.false))
        return sp.Piecewise((yes, condition), (no, True))
    roots = {power.base for power in expr.atoms(sp.Pow) if power.exp.is_Rational and not power.exp.is_Integer}
    nested = any(not root.is_Atom for root in roots)
    if len(roots) > 3 or sp.count_ops(expr) > (100 if nested else 2000):
        return expr  # expanding it would take long, and make it no shorter
    if dilogarithms := expr.atoms(sp.polylog):  # they often cancel
        expr = sp.collect(sp.expand(expr, log=False), [*dilogarithms, *expr.atoms(sp.log)], sp.factor)
    if turns := [wave for wave in expr.atoms(sp.exp) if wave.has(sp.I)]:
        real = sp.expand(expr.xreplace({wave: sp.expand_complex(wave) for wave in turns}))
        expr = expr if real.has(sp.I) else real
    if expr.is_number:
        return simplest(expr)
    return sp.Add(*(shortest(term, _factored(term)) for term in sp.Add.make_args(expr)))


def _factored(term: sp.Expr) -> sp.Expr:
    algebraic = [f for f in sp.Mul.make_args(term) if f.is_algebraic_expr() and not f.has(sp.I, sp.Function)]
    product = sp.Mul(*algebraic)
    if sp.count_ops(product) > 100:
        return term
    rest = sp.Mul(*(f for f in sp.Mul.make_args(term) if f not in algebraic))
    return rest * sp.factor(product)


def _bessel(rate: sp.Expr, ell: sp.Expr) -> sp.Expr:
    """The τ_ℓ of exp(rate · x), with the sign and the imaginary unit taken out of its argument."""
    if rate.could_extract_minus_sign():
        return (-1) ** ell * _bessel(-rate, ell)
    turned = rate.extract_multiplicatively(sp.I)
    return sp.besseli(ell, 2 * rate) if turned is None else sp.I**ell * sp.besselj(ell, 2 * turned)


def _require_analytic(function: sp.Expr) -> list[sp.Basic]:
    """Raise `SingularError` now, or give the condition that will once the parameters have values."""
    condition = sp.Gt(IsAnalytic.of(function, 1), 0, evaluate=False)
    return [condition] if condition.free_symbols or not holds(condition, {}) else []


def _without_abs(function: sp.Expr) -> sp.Expr:
    """Where a real function has no zero, its modulus is analytic."""

    def signed(modulus: sp.Abs) -> sp.Expr:
        _require_analytic(modulus)
        return modulus.args[0] * (1 if holds(modulus.args[0] > 0, {x: sp.S.EulerGamma}) else -1)

    def is_modulus(expr: sp.Expr) -> bool:
        return isinstance(expr, sp.Abs) and expr.has(x) and bool(expr.args[0].is_real)

    function = function.replace(lambda e: is_modulus(e) and e.free_symbols == {x}, signed)
    return function.replace(
        lambda e: isinstance(e, sp.log) and is_modulus(e.args[0]),
        lambda e: sp.log(e.args[0].args[0] ** 2) / 2,
    )


class _Builder:
    """Sorts the terms of a function by their kind, and collects the conditions that they need."""

    def __init__(self, function: sp.Expr):
        self._function = function
        self._conditions: list[sp.Basic] = []

    def build(self) -> Decomposition:
        closed, products, rates = Expansion(), [], {}
        for kernel, factor in by_kernel(self._function).items():
            if kernel.is_rational_function(x) and (rational := self._rational(factor * kernel)) is not None:
                closed += rational
            elif isinstance(kernel, sp.log) and (logarithm := self._logarithm(kernel.args[0])) is not None:
                closed += logarithm.times(laurent(factor))
            elif isinstance(kernel, sp.exp) and not (rate := kernel.args[0] / x).has(x):
                products.append(Product(factor, kernel, partial(_bessel, rate)))
                rates[rate] = factor
            else:
                self._conditions += _require_analytic(kernel)
                products.append(Product(factor, kernel, partial(Coefficient.of, kernel)))
        waves = rates if len(rates) == len(products) and not sp.Tuple(*rates.values()).has(x) else {}
        conditions = tuple(self._conditions)
        return Decomposition(
            closed.head, closed.tails, closed.shifted, self._function, tuple(products), waves, conditions
        )

    def _rational(self, function: sp.Expr) -> Expansion | None:
        """Partial fractions. The resolvent 1/(z − x) has τ_ℓ = rˡ/(1/r − r), and d/dz gives its powers."""
        if function.is_polynomial(x):
            return Expansion(laurent(function))
        top, bottom = sp.fraction(sp.cancel(function))
        if (poles := _roots(sp.Poly(bottom, x))) is None:
            return None
        total = Expansion(laurent(sp.quo(top, bottom, x)))
        z, gap, ell = sp.Dummy(), sp.Dummy(), sp.Dummy()
        for pole, order in poles.items():
            others = sp.Mul(*((x - other) ** m for other, m in poles.items() if other != pole))
            regular, (r, root) = top / (sp.LC(bottom, x) * others), self._inside(pole)
            weight = -1 / gap
            for power in range(1, order + 1):  # weight · rˡ is the τ_ℓ of (x − pole)^−power
                residue = regular.diff(x, order - power).subs(x, pole) / sp.factorial(order - power)
                terms = {
                    m: simplest(residue * c.xreplace({z: pole, gap: root}))
                    for (m,), c in sp.Poly(weight, ell).terms()
                }
                total += Expansion({0: terms.get(0, 0)}, {(r, m): c for m, c in terms.items()})
                weight = sp.expand((weight.diff(z) + (z * weight.diff(gap) - ell * weight) / gap) / power)
        return total

    def _logarithm(self, argument: sp.Expr) -> Expansion | None:
        """Of a rational function K Π((1 − r w)(1 − r/w))ᵐ. Unless it crosses the cut, τ_0 is log K."""
        slope = argument.diff(x) if argument.has(sp.I) else sp.S.One
        if not argument.is_rational_function(x) or slope.has(x) or not slope.is_real:
            return None
        fraction = (argument, 1) if argument.is_polynomial(x) else sp.fraction(sp.cancel(argument))
        top, bottom = (sp.Poly(side, x) for side in fraction)
        zeros, poles = _roots(top), _roots(bottom)
        if zeros is None or poles is None:
            return None
        orders = {self._inside(z)[0]: m for z, m in (zeros | {z: -m for z, m in poles.items()}).items()}
        constant = top.LC() / bottom.LC() * sp.Mul(*((-1 / r) ** m for r, m in orders.items()))
        tails = {(r, -1): -sp.Integer(m) for r, m in orders.items()}
        return Expansion({0: sp.log(simplest(constant))}, tails)

    def _inside(self, z: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        """The r in the unit disc with r + 1/r = z, and 1/r − r. The cut of √(1 − 4/z²) is the support."""
        if z.is_number:
            real = z.is_real or holds(sp.Eq(sp.im(z), 0, evaluate=False), {})
            if real and holds(sp.Le(z**2, 4, evaluate=False), {}):
                raise SingularError(complex(z).real)
            root = sp.expand(z * sp.sqrt(simplest(1 - 4 / z**2)))
            return simplest((z - root) / 2), simplest(root)
        top, bottom = sp.fraction(sp.together(z))
        constant, product = sp.factor(sp.expand(top**2 - 4 * bottom**2)).as_coeff_Mul()
        factors = [factor.as_base_exp() for factor in sp.Mul.make_args(product)]
        if all(
            power % 2 == 0 for _, power in factors
        ):  # r is rational in the parameters, on either side of 1
            square = sp.sqrt(constant) * sp.Mul(*(factor ** (power // 2) for factor, power in factors))
            roots = (sp.factor((top + sign * square) / (2 * bottom)) for sign in (1, -1))
            r = min(roots, key=lambda root: (len(sp.denom(root).free_symbols), sp.count_ops(root)))
            size = r**2 if r.is_real else sp.Abs(r**2)
            self._conditions.append(sp.Ne(size, 1))
            gap = sp.factor(1 / r - r)
            return sp.Piecewise((r, size < 1), (1 / r, True)), sp.Piecewise((gap, size < 1), (-gap, True))
        real = top.is_real and bottom.is_real
        distance = sp.Abs(top - 2 * bottom) + sp.Abs(top + 2 * bottom)
        self._conditions.append(top**2 > 4 * bottom**2 if real else distance > 4 * sp.Abs(bottom))
        radical = sp.sqrt(1 - 4 / z**2)
        return 2 / (z * (1 + radical)), z * radical


def _roots(poly: sp.Poly) -> dict[sp.Expr, int] | None:
    """All the roots with their orders, if square roots give them."""
    if (degree := poly.degree()) > HIGHEST_POLE:
        return None
    if degree <= 1:
        return {-poly.nth(0) / poly.nth(1): 1} if degree == 1 else {}
    roots: dict[sp.Expr, int] = sp.roots(poly, cubics=False, quartics=False)
    return roots if sum(roots.values()) == degree else None
