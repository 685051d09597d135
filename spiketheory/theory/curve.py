"""Everything about a law, from the parametrisation of its spectral curve.

The physical branch runs from u = 0, where z = ∞, to the first critical point of z(u): the upper edge.
It has Im u < 0 where Im z > 0, and is the root of least modulus.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import sympy as sp

from spiketheory.numerics.algebraic.cubic import LeastRoot
from spiketheory.numerics.polynomial_powers import PowerCoefficient, QuotientCoefficient
from spiketheory.theory import axioms
from spiketheory.theory.derivation_steps import (
    at_root,
    by_powers,
    factor_roots,
    numerator,
    off_the_poles,
    regular_root,
    solve_linear,
)
from spiketheory.theory.laws.base_spectrum import Quantity, Spectrum, Step
from spiketheory.theory.symbols import n, u, x, z


@dataclass(frozen=True)
class Curve(axioms.Parametrisation, Spectrum):
    """The derivations for a curve whose z(u) has degree two or three, and real zeros or none.

    Its t is a monomial in u, or u over a linear function.
    """

    @cached_property
    def equation(self) -> sp.Poly:
        """The monic polynomial in u that vanishes when z(u) = z."""
        return sp.Poly(sp.cancel(u * self.z) - u * z, u)

    def __reduce__(self) -> Any:
        return _curve, (self.functions,)

    # The support.

    @cached_property
    def critical_points(self) -> tuple[sp.Expr, sp.Expr]:
        """The values of 1/u at the lower and the upper edge: roots of a depressed quadratic or cubic."""
        leading, _, *rest = numerator(self.z.diff(u), u).all_coeffs()[::-1]
        if len(rest) == 1:
            return -sp.sqrt(-rest[0] / leading), sp.sqrt(-rest[0] / leading)
        scale = sp.sqrt(sp.factor(-rest[0] / (3 * leading)))
        cosine = -rest[1] / (2 * leading * scale**3)
        return -2 * scale * sp.cos(sp.acos(-cosine) / 3), 2 * scale * sp.cos(sp.acos(cosine) / 3)

    def at_edge(self, function: sp.Expr, side: int = 1) -> sp.Expr:
        """A function on the curve, at the upper edge or (side 0) the lower."""
        v, point = sp.Dummy(), self.critical_points[side]
        if self._poles:
            return at_root(function, u, 1 / point**2, 2 * side - 1)
        value = sp.factor(function.subs(u, 1 / v)).xreplace({v: point})
        return value if point.has(sp.cos) else factor_roots(value)

    @cached_property
    def edges(self) -> tuple[sp.Expr, sp.Expr]:
        """The ends of the continuous part."""
        return self.at_edge(self.z, 0), self.at_edge(self.z, 1)

    @cached_property
    def zeros(self) -> list[sp.Expr]:
        """The real values of −u at which z = 0."""
        factors = (factor for factor, _ in sp.factor_list(sp.numer(sp.together(self.z)), u)[1])
        return [-solve_linear(factor, u) for factor in factors if sp.degree(factor, u) == 1]

    @cached_property
    def atom(self) -> sp.Expr:
        """The mass at 0: z g = 1 + t at the first zero of z on the physical branch."""
        return sp.Max(*map(self._mass, self.zeros)) if self.zeros else sp.S.Zero

    @cached_property
    def steps(self) -> list[Step]:
        """The atom at 0, if there can be one, and the continuous part."""
        bulk = Step(*self.edges, self.atom, sp.S.One)
        return [Step(sp.S.Zero, sp.S.Zero, sp.S.Zero, self.atom), bulk] if self.zeros else [bulk]

    @cached_property
    def finite(self) -> list[sp.Basic]:
        """z ≠ 0, unless 0 is neither an atom nor an edge at which the density diverges."""
        massless = [zero for zero in self.zeros if self._mass(zero) == 0]
        others = (_less(zero, other) for zero in massless for other in self.zeros if other != zero)
        return [sp.Ne(z, 0) | sp.And(*others)]

    def _mass(self, zero: sp.Expr) -> sp.Expr:
        return 1 + sp.factor(self.t.subs(u, -zero))

    @cached_property
    def _poles(self) -> list[sp.Expr]:
        """The values of u at which t is infinite."""
        return [solve_linear(sp.denom(self.t), u)] if sp.denom(self.t).has(u) else []

    # Transforms.

    def at(self, function: sp.Expr, point: sp.Expr) -> sp.Expr:
        """A function on the curve, on the physical branch above z = `point`."""
        if self.equation.degree() == 3:
            return function.xreplace({u: self._least_root(point)})
        radical, (lower, upper) = sp.Dummy(), self.edges
        value = sp.factor(function.subs(u, regular_root(self.equation, radical)))
        return value.xreplace({z: point, radical: sp.sqrt(point - lower) * sp.sqrt(point - upper)})

    def _least_root(self, point: sp.Expr) -> sp.Expr:
        return LeastRoot(*(c.xreplace({z: point}) for c in self.equation.all_coeffs()[:0:-1]))

    def where_equal(self, transform: sp.Expr, function: sp.Expr) -> sp.Expr:
        """A function on the curve, at the point near u = 0 where `transform` takes the value z."""
        equation = numerator(transform - z, u)
        if equation.degree() == 1:
            return sp.factor(function.subs(u, solve_linear(equation.as_expr(), u)))
        if self._poles:
            return self._by_principal_root(equation, function)
        # The discriminant is 1 at z = 0, and its cuts run outwards from its two real roots.
        equation = equation if equation.nth(0).subs(z, 1).is_positive else -equation
        discriminant = sp.Poly(equation.discriminant(), z)
        slope, spread = discriminant.nth(1), sp.sqrt(sp.factor(discriminant.discriminant()))
        factors = (sp.sqrt(1 + z * factor_roots((slope + sign * spread) / 2)) for sign in (1, -1))
        radical = sp.Dummy()
        return sp.factor(function.subs(u, regular_root(equation, radical))).xreplace(
            {radical: sp.Mul(*factors)}
        )

    def _by_principal_root(self, equation: sp.Poly, function: sp.Expr) -> sp.Expr:
        """The same, for an equation that is simplest in t and whose discriminant has no positive root."""
        t, radical = sp.Dummy(), sp.Dummy()
        point = solve_linear(self.t - t, u)
        a, b, c = numerator(equation.as_expr().subs(u, point), t).all_coeffs()
        quadratic = sp.Poly([sp.factor(-k / b.subs(z, 0)) for k in (a, b, c)], t)
        value = sp.factor(sp.factor(function.subs(u, point)).subs(t, regular_root(quadratic, radical)))
        return value.xreplace({radical: sp.sqrt(by_powers(quadratic.discriminant(), z))})

    @cached_property
    def r_transform(self) -> Quantity:
        """R(g) = z − 1/g = t/g, with z as its argument."""
        transform = self.where_equal(self.g, self.t / z)
        return transform, *off_the_poles(transform, z)

    @cached_property
    def s_transform(self) -> Quantity:
        """S(t) = (1 + t)/(t z) = g/t, with z as its argument."""
        scale, power = self.t.as_coeff_exponent(u)
        if self._poles:
            transform = self.where_equal(self.t, self.g / self.t)
        else:
            transform = sp.factor(self.g / self.t).xreplace({u: (z / scale) ** (1 / power)})
        return transform, *off_the_poles(transform, z)

    @cached_property
    def moment(self) -> sp.Expr:
        """The coefficient of z⁻ⁿ in t, by Lagrange inversion of u = (u z(u))/z."""
        scale, power = self.t.as_coeff_exponent(u)
        coefficients = sp.Poly(sp.cancel(u * self.z), u).all_coeffs()[::-1]
        coefficient = scale * power / n * PowerCoefficient(n - power, n, *coefficients)
        for pole in self._poles:
            slope = sp.factor(self.t.diff(u) * (pole - u) ** 2)
            coefficient = slope / n * QuotientCoefficient(n, pole, *map(sp.factor, coefficients))
        return sp.Piecewise((coefficient, n > 0), (1, True))

    # The logarithmic potential ∫ log(z − y) dμ(y) = ∫ g dz, and the distribution as its imaginary part.

    @cached_property
    def _potential_parts(self) -> tuple[sp.Expr, dict[sp.Expr, sp.Expr]]:
        """A polynomial P and residues c, for the potential P(u) − log u + Σ c log(u + zero) + constant."""
        form = sp.cancel(self.g * self.z.diff(u))
        zeros = [*self.zeros, *(-pole for pole in self._poles)]
        residues = {zero: sp.factor(sp.cancel(form * (u + zero)).subs(u, -zero)) for zero in zeros}
        polynomial = sp.Poly(sp.quo(*sp.fraction(form), u), u).integrate().as_expr()
        return polynomial, {zero: residue for zero, residue in residues.items() if residue != 0}

    @cached_property
    def potential(self) -> sp.Expr:
        """The potential on the curve. Its constant makes it log z + o(1) at infinity."""
        polynomial, residues = self._potential_parts
        logarithms = sum(residue * sp.log(1 + u / zero) for zero, residue in residues.items())
        return polynomial + logarithms + sp.log(sp.cancel(u * self.z).subs(u, 0) / u)

    @cached_property
    def _on_support(self) -> tuple[sp.Expr, sp.Expr]:
        """Re u and −Im u, just above a point x of the support."""
        if self.equation.degree() == 3:
            return sp.re(self._least_root(x)), -sp.im(self._least_root(x))
        lower, upper = self.edges
        return -self.equation.nth(1).xreplace({z: x}) / 2, sp.sqrt((x - lower) * (upper - x)) / 2

    def _depth(self, polynomial: sp.Expr) -> sp.Expr:
        """−Im of a polynomial in u, just above x."""
        real, depth = sp.Dummy(real=True), sp.Dummy(real=True)
        value = sp.factor(-sp.im(sp.expand(polynomial.subs(u, real - sp.I * depth))))
        return value.xreplace(dict(zip((real, depth), self._on_support, strict=True)))

    @cached_property
    def pdf(self) -> sp.Expr:
        """−Im g/π = −Im t/(π x) between the edges."""
        lower, upper = self.edges
        inside = (x > lower) & (x < upper) & (x > 0 if self.zeros else sp.true)
        depth = self._depth(sp.numer(self.t)) / sp.denom(self.t)
        for pole in self._poles:  # Im t = t′ Im u (pole − u)²/|pole − u|², and the equation gives the modulus
            depth = self._depth(u) * sp.factor(
                self.t.diff(u) * (pole - u) ** 2 / self.equation.eval(pole).xreplace({z: x})
            )
        return sp.Piecewise((depth / (sp.pi * x), inside), (0, True))

    @cached_property
    def cdf(self) -> sp.Expr:
        """The mass above x is the imaginary part of the potential, over π."""
        (lower, upper), (real, depth), (polynomial, residues) = (
            self.edges,
            self._on_support,
            self._potential_parts,
        )
        signs = {zero: 1 if zero in self.zeros else -1 for zero in residues}  # for the angle of 1 + u/zero
        angles = sum(
            sign * residues[zero] * sp.atan2(2 * depth, 2 * sign * (real + zero))
            for zero, sign in signs.items()
        )
        inside = (sp.atan2(2 * depth, -2 * real) + self._depth(polynomial) + angles) / sp.pi
        below = [(0, x < 0), (self.atom, x <= 0)] if self.zeros else []
        return sp.Piecewise(*below, (self.atom, x <= lower), (inside, x < upper), (1, True))


def _less(left: sp.Expr, right: sp.Expr) -> sp.Basic:
    """left < right, without the terms that they share."""
    terms = sp.Add.make_args(sp.expand(right - left))
    negative = sp.Add(*(term for term in terms if term.could_extract_minus_sign()))
    return -negative < sp.Add(*terms) - negative


@cache
def _curve(functions: axioms.Parametrisation) -> Curve:
    return Curve(functions.z, functions.t, functions.aspect)


SEMICIRCLE = _curve(axioms.SEMICIRCLE)
MARCHENKO_PASTUR = _curve(axioms.MARCHENKO_PASTUR)
CROSS_COVARIANCE = _curve(axioms.CROSS_COVARIANCE)
WACHTER = _curve(axioms.WACHTER)
