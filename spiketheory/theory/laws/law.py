"""A limiting spectral law: its formulas, and the ways to make one of your own."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import sympy as sp

from spiketheory.errors import InputError
from spiketheory.formulas.exact import exact_value
from spiketheory.formulas.formula import Formula
from spiketheory.formulas.reading.parsing import number
from spiketheory.theory import axioms, curve
from spiketheory.theory.caveats import PLAIN
from spiketheory.theory.defaults import NoisyFormula
from spiketheory.theory.family import Family, part, quantity
from spiketheory.theory.laws import definitions, free_convolution
from spiketheory.theory.laws.algebraic_curve import AlgebraicCurve
from spiketheory.theory.laws.base_spectrum import PlaneCurve, Quantity, Spectrum
from spiketheory.theory.laws.density_curve import DensityCurve
from spiketheory.theory.laws.law_spikes import RectangularSpike, Spike
from spiketheory.theory.statistics import population
from spiketheory.theory.symbols import n, p, ratio, u, w4, x, z

if TYPE_CHECKING:
    from spiketheory.theory.statistics.linear_statistics import LinearStatistic

HIGHEST_MOMENT = 1000


class Law(Family):
    """A limiting spectral law. On the support, a transform is its limit from above.

    The ``from_`` methods define a law of your own. Between two laws, ``+`` is the free sum and ``*`` the free
    product; with a number they shift and scale.

    Examples
    --------
    >>> from spiketheory import Semicircle
    >>> law = Law.from_atoms([-1, 1]) + Semicircle() * 2
    >>> law.moment.exact(n=4), law.additive_spike.outlier(strength=[1, 5]).round(4)
    (49, array([4.4037, 5.9926]))
    """

    curve: Spectrum

    @quantity(x)
    def pdf(self) -> Quantity:
        """The density of the continuous part."""
        return self.curve.pdf, *self.curve.has_density

    @quantity(x)
    def cdf(self) -> sp.Expr:
        """The mass at and below x, the atom included."""
        return self.curve.cdf

    @quantity(p)
    def ppf(self) -> Quantity:
        """The quantile: 0 within the atom, and the edges at p = 0 and p = 1 otherwise."""
        return self.curve.ppf(f"{self.name}_ppf", self.parameters), p <= 1

    @quantity()
    def lower_edge(self) -> sp.Expr:
        """The lower end of the continuous part."""
        return self.curve.edges[0]

    @quantity()
    def upper_edge(self) -> sp.Expr:
        """The upper end of the continuous part."""
        return self.curve.edges[1]

    @quantity()
    def atom(self) -> sp.Expr:
        """The mass at 0."""
        return self.curve.atom

    @quantity(n)
    def moment(self) -> Quantity:
        """The mean of xⁿ."""
        return self.curve.moment, n <= HIGHEST_MOMENT

    @quantity(z)
    def cauchy(self) -> Quantity:
        """The Cauchy transform, g(z) = ∫ dμ(x)/(z − x)."""
        return self.curve.at(self.curve.g, z), *self.curve.finite

    @quantity(z)
    def stieltjes(self) -> Quantity:
        """The Stieltjes transform, s(z) = ∫ dμ(x)/(x − z) = −g(z)."""
        return -self.curve.at(self.curve.g, z), *self.curve.finite

    @quantity(z)
    def inverse_cauchy(self) -> Quantity:
        """The inverse of the Cauchy transform near z = 0, and its analytic continuation beyond."""
        transform, *where = self.curve.r_transform
        return transform + 1 / z, sp.Ne(z, 0), *where

    @quantity(z)
    def r_transform(self) -> Quantity:
        """The R-transform, inverse_cauchy(z) − 1/z."""
        return self.curve.r_transform

    @quantity(z)
    def s_transform(self) -> Quantity:
        """The S-transform, (1 + z)/(z t⁻¹(z)) with t(z) = z g(z) − 1."""
        return self.curve.s_transform

    @part
    def additive_spike(self) -> Spike:
        """A + strength v vᵀ."""
        return Spike(self, self.curve, axioms.additive)

    @property
    def support(self) -> list[tuple[sp.Expr, sp.Expr]]:
        """The exact ends of each interval of the continuous part, from left to right."""
        return [(self.bound(s.lower), self.bound(s.upper)) for s in self.curve.steps if not s.is_atom]

    @property
    def atoms(self) -> dict[sp.Expr, sp.Expr]:
        """The exact mass at each point that has some."""
        masses = {s.lower: self.bound(s.through - s.below) for s in self.curve.steps if s.is_atom}
        return {point: mass for point, mass in masses.items() if mass != 0}

    @property
    def equation(self) -> sp.Expr:
        """The irreducible polynomial in z and g that vanishes when g is the Cauchy transform at z."""
        polynomial = sp.Poly(self.algebraic_curve.equation.xreplace({u: (g := sp.Symbol("g"))}), g)
        sign = 1 if sp.Poly(polynomial.LC(), z, *self.algebraic_curve.parameters).LC() > 0 else -1
        return sp.Add(*(sp.factor(sign * coefficient) * g**k for (k,), coefficient in polynomial.terms()))

    @property
    def definition(self) -> tuple[Any, ...]:
        """How the law was made: the name of a law or of a method, and then its arguments."""
        return self.name, *map(self.bound, self.parameters)

    def bound(self, expr: sp.Expr) -> sp.Expr:
        """An expression in the parameters, with the values that this law gives them."""
        return exact_value(
            expr, {s: number(self.values[s.name]) for s in self.parameters if s.name in self.values}
        )

    @cached_property
    def algebraic_curve(self) -> AlgebraicCurve:
        """The law as a polynomial equation for g, with its parameters' values in place."""
        if isinstance(self.curve, curve.Curve):
            values = {s: definitions.rational(s.name, self.bound(s), symbolic=True) for s in self.parameters}
            return free_convolution.from_parametrisation(self.curve, values)
        if not isinstance(self.curve, AlgebraicCurve):
            raise InputError(
                f"{self!r} is not known to be algebraic, so it has no equation, free sum or product"
            )
        return self.curve

    # Laws of one's own.

    @staticmethod
    def from_r_transform(transform: object) -> "OwnLaw":
        """The law with a rational R-transform, given as text or an expression in one variable.

        Examples
        --------
        >>> Law.from_r_transform("2z").support
        [(-2*sqrt(2), 2*sqrt(2))]
        """
        function = definitions.transform("the R-transform", transform, z)
        return OwnLaw(free_convolution.from_r_transform(function), "from_r_transform", function)

    @staticmethod
    def from_s_transform(transform: object) -> "OwnLaw":
        """The law with a rational S-transform, given as text or an expression in one variable.

        Examples
        --------
        >>> Law.from_s_transform("1/(1 + z)^3").upper_edge.exact()
        256/27
        """
        function = definitions.transform("the S-transform", transform, z)
        return OwnLaw(free_convolution.from_s_transform(function), "from_s_transform", function)

    @staticmethod
    def from_atoms(values: object, weights: object = None) -> "OwnLaw":
        """The law with these `weights`, or equal ones, at these rational `values`.

        Examples
        --------
        >>> Law.from_atoms([1, 1, 4]).atoms
        {1: 2/3, 4: 1/3}
        """
        masses = definitions.masses(values, weights)
        return OwnLaw(free_convolution.from_atoms(masses), "from_atoms", list(masses), list(masses.values()))

    @staticmethod
    def from_density(density: object, support: object) -> "OwnLaw":
        """The law whose density is proportional to `density` on `support`: a pair of ends, or several.

        A rational multiple of √((x − a)(b − x)) on [a, b] is algebraic, and exact. Any other density has
        numerical formulas with estimated errors, and no equation, free sum or free product.

        Examples
        --------
        >>> Law.from_density("(1 + x) sqrt(1 - x^2)", (-1, 1)).additive_spike.threshold.exact()
        1/3
        >>> Law.from_density("1", (0, 1)).additive_spike.outlier.evalf(strength=1)
        1.58197670686933
        """
        function, ends = definitions.function("the density", density, x), definitions.intervals(support)
        numerical = DensityCurve(function, ends)
        algebraic = free_convolution.from_density(function, *ends[0]) if len(ends) == 1 else None
        return OwnLaw(algebraic or numerical, "from_density", function, ends)

    @staticmethod
    def from_population(values: object, weights: object = None, *, ratio: object) -> "SampleCovariance":
        """The spectrum of a sample covariance at `ratio` = dimension / samples.

        The population's eigenvalues are `values` with `weights`, as in `from_atoms`, or are a law.

        Examples
        --------
        >>> law = Law.from_population([1, 10], ratio="1/10")
        >>> len(law.support), law.population_spike.outlier.exact(strength=20)
        (2, 400/19)
        """
        if isinstance(values, Law) and weights is not None:
            raise InputError("a population that is a law takes no weights")
        return SampleCovariance(values if isinstance(values, Law) else Law.from_atoms(values, weights), ratio)

    def free_sum(self, other: "Law") -> "OwnLaw":
        """The law of A + B, for free A and B."""
        return OwnLaw(
            free_convolution.free_sum(self.algebraic_curve, _law(other).algebraic_curve),
            "free_sum",
            self,
            other,
        )

    def free_product(self, other: "Law") -> "OwnLaw":
        """The law of A^½ B A^½, for free A and B of which one has no mass below 0."""
        return OwnLaw(
            free_convolution.free_product(self.algebraic_curve, _law(other).algebraic_curve),
            "free_product",
            self,
            other,
        )

    def shift(self, amount: object) -> "OwnLaw":
        """The law of A + amount."""
        amount = definitions.rational("the shift", amount, symbolic=True)
        return OwnLaw(self._plane.affine(sp.S.One, amount), "shift", self, amount)

    def scale(self, factor: object) -> "OwnLaw":
        """The law of factor × A."""
        if (factor := definitions.rational("the factor", factor, symbolic=True)) == 0:
            raise InputError("the factor must not be 0")
        return OwnLaw(self._plane.affine(factor, sp.S.Zero), "scale", self, factor)

    @property
    def _plane(self) -> PlaneCurve:
        return self.curve if isinstance(self.curve, PlaneCurve) else self.algebraic_curve

    def __add__(self, other: object) -> "OwnLaw":
        return self.free_sum(other) if isinstance(other, Law) else self.shift(other)

    def __mul__(self, other: object) -> "OwnLaw":
        return self.free_product(other) if isinstance(other, Law) else self.scale(other)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "OwnLaw":
        return self.scale(-1)

    def __truediv__(self, divisor: object) -> "OwnLaw":
        return self.scale(1 / number(divisor))

    def __rsub__(self, other: object) -> "OwnLaw":
        return -self + other

    def __sub__(self, other: object) -> "OwnLaw":
        return self + -(other if isinstance(other, Law) else number(other))


class _WithMultiplicativeSpike(Law):
    @part
    def multiplicative_spike(self) -> Spike:
        """Σ^½ A Σ^½ with Σ = 1 + strength v vᵀ, for an A with no negative eigenvalue."""
        return Spike(self, self.curve, axioms.multiplicative)


class GramLaw(_WithMultiplicativeSpike):
    """The law of the eigenvalues of B Bᵀ, for a rectangular B."""

    @quantity(z)
    def d_transform(self) -> Quantity:
        """The D-transform at a singular value z: z² times the Cauchy transforms of B Bᵀ and Bᵀ B at z²."""
        return self.curve.at(sp.factor(axioms.rectangular(self.curve.functions).transform), z**2), sp.re(
            z
        ) > 0

    @part
    def rectangular_spike(self) -> RectangularSpike:
        """B + √strength v wᵀ."""
        return RectangularSpike(self, self.curve, axioms.rectangular)


class OwnLaw(_WithMultiplicativeSpike):
    """A law that was made by a method of `Law`."""

    name = "law"

    def __init__(self, spectrum: PlaneCurve, *definition: Any):
        super().__init__()
        self.curve, self._definition = spectrum, definition

    @property
    def definition(self) -> tuple[Any, ...]:
        return self._definition

    def __repr__(self) -> str:
        method, *arguments = self._definition
        return f"{method}({', '.join(map(str, arguments))})"


class SampleCovariance(OwnLaw, GramLaw):
    """The spectrum of Σ^½ X Xᵀ Σ^½/samples for white X: the free product of Σ's and Marchenko–Pastur."""

    curve: AlgebraicCurve

    def __init__(self, spectrum: Law, aspect: object):
        value = definitions.rational("ratio", Formula(ratio).exact(aspect), symbolic=True)
        white = free_convolution.from_parametrisation(curve.MARCHENKO_PASTUR, {ratio: value})
        if not spectrum.algebraic_curve.specimen.is_nonnegative:
            raise InputError("a population's eigenvalues cannot be negative")
        product = free_convolution.free_product(spectrum.algebraic_curve, white)
        product.aspect = value
        super().__init__(product, "from_population", spectrum, product.aspect)

    @part
    def population_spike(self) -> Spike:
        """One more eigenvalue of Σ, equal to `strength`."""
        return Spike(self, self.curve, axioms.population)

    def lss(self, f: object, **noise: object) -> "LinearStatistic":
        """The Gaussian limit of Σ f(λ_i) − N ∫ f dμ, for a polynomial plus multiples of log(a x + b).

        The entries of X are real, and Gaussian unless `noise` or `w4` is given. Then Σ must be diagonal.

        Examples
        --------
        >>> statistic = Law.from_population([1, 3], ratio="1/2").lss("x^2 - log(x)")
        >>> statistic.mean.exact()
        (log(2) + 5)/2
        """
        from spiketheory.theory.statistics.linear_statistics import LinearStatistic  # it derives the models

        limit = population.central_limit(self.curve, definitions.function("the function", f, x))
        source = "Bai and Silverstein, Ann. Probab. 32 (2004)"
        mean, variance = (
            NoisyFormula(value, [w4 >= 1], parameters=[w4], name=f"law.lss.{name}", source=source)
            .needing(PLAIN.statistic)
            .bind(**noise)
            for name, value in zip(("mean", "variance"), limit, strict=True)
        )
        return LinearStatistic(mean, variance)


def _law(value: object) -> Law:
    if not isinstance(value, Law):
        raise InputError(f"expected a law, and got {type(value).__name__}")
    return value
