"""The limiting law of a model: algebraic where elimination gives a small equation, and else numerical."""

from functools import cached_property
from typing import Any, Self

import sympy as sp
from flint import arb, ctx

from spiketheory.arithmetic import balls
from spiketheory.errors import InputError, SpikeTheoryError
from spiketheory.formulas.formula import Formula
from spiketheory.matrices.language import unspiked
from spiketheory.matrices.pencil import bulk_law
from spiketheory.matrices.pencil.exact.elimination import output
from spiketheory.matrices.pencil.functions import PencilFormula, Reading, Subject
from spiketheory.matrices.pencil.spectrum.bands import Support
from spiketheory.numerics.object_functions import OwnFunction, own_function, special
from spiketheory.numerics.roots import zero_above
from spiketheory.theory.laws.algebraic_curve import AlgebraicCurve
from spiketheory.theory.laws.base_spectrum import PlaneCurve, Step
from spiketheory.theory.laws.law import OwnLaw
from spiketheory.theory.symbols import n, strength, u, x, z

HIGHEST_DEGREE, MOST_BITS = 5, 48
"""Beyond this degree, or with longer coefficients, an algebraic law is slower than the pencil."""


class PencilCurve(PlaneCurve):
    """The law of the bulk of a matrix expression, from its pencil."""

    def __init__(self, matrix: sp.MatrixExpr):
        self.matrix, self._cauchy = matrix, bulk_law.CauchyTransform.of(matrix)
        self.parameters = self._cauchy.symbols
        self.pdf, self.moment = (
            bulk_law.BulkDensity.of(matrix).applied(x),
            bulk_law.Moment.of(matrix).applied(n),
        )

    def arguments(self) -> tuple[Any, ...]:
        return (self.matrix,)

    def affine(self, scale: sp.Expr, shift: sp.Expr) -> Self:
        if scale.free_symbols or shift.free_symbols:
            raise InputError(
                "the law of a model is shifted and scaled only by numbers: put symbols in the model"
            )
        return type(self)(scale * self.matrix + shift * sp.Identity(self.matrix.rows))

    def cauchy(self, point: sp.Expr) -> sp.Expr:
        return self._cauchy.applied(point)

    def mass_below(self, point: sp.Expr) -> sp.Expr:
        return bulk_law.Distribution.of(self.matrix).applied(point)

    @cached_property
    def cdf(self) -> sp.Expr:
        return self.mass_below(x)

    @property
    def finite(self) -> list[sp.Basic]:
        return []

    @cached_property
    def atom(self) -> sp.Expr:
        if self.parameters:
            return bulk_law.MassAtZero.of(self.matrix).applied()
        return self._support.atom_at_zero

    @property
    def edges(self) -> tuple[sp.Expr, sp.Expr]:
        return -bulk_law.UpperEdge.of(-self.matrix).applied(), bulk_law.UpperEdge.of(self.matrix).applied()

    @property
    def _support(self) -> Support:
        if self.parameters:
            names = ", ".join(map(str, self.parameters))
            raise InputError(f"this needs a number for {names}: give it to the model's bind()")
        return bulk_law.exact_support(self._cauchy.problem, ())

    @cached_property
    def steps(self) -> list[Step]:
        support, steps = self._support, list[Step]()
        below, lower = sp.S.Zero, sp.S.Zero
        for number, end in enumerate(support.boundaries):
            before, after = (support.mass(zone) for zone in support.zones[number : number + 2])
            if before is None and after is None and end.atom == 0:
                continue  # the density is singular here, and the band goes on
            place = bulk_law.NthBoundary.of(self.matrix).applied(number) if end.place is None else end.place
            if after is None:
                after = (
                    bulk_law.MassThrough.of(self.matrix).applied(number)
                    if before is None
                    else before + end.atom
                )
            steps += [Step(lower, place, below, after - end.atom)] * (before is None)
            steps += [Step(place, place, after - end.atom, after)] * (end.atom != 0)
            below, lower = after, place
        return steps

    def inverse(self, function: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        top = self.steps[-1].upper
        if top.is_Rational and not self.steps[-1].is_atom:
            raise InputError("the law ends in a hard edge: put the spike in the model instead")
        least = (
            sp.limit(function.subs(z, top), u, sp.oo) if self.steps[-1].is_atom else self.at(function, top)
        )
        return least, self._inverse(function, least)(strength)

    @own_function
    def _inverse(self, function: sp.Expr, least: sp.Expr) -> type[OwnFunction]:
        value, edge = balls.program(self.at(function, z), (z,)), self.steps[-1].upper

        def slope(point: Any) -> Any:
            """An estimate, by a difference."""
            step = ((point - balls.constant(edge)) * arb(2) ** (-ctx.prec // 3)).mid()
            return ((value(point + step) - value(point - step)) / (2 * step)).real

        def outlier(theta: Any) -> Any:
            if not theta.real > balls.constant(least).real:
                return arb.nan()
            start, closest = balls.constant(edge), arb(2) ** -(ctx.prec // 2)
            return zero_above(lambda point: (value(point) - theta).real, slope, start, arb(1), closest)

        derivative = special("outlier_derivative", lambda theta: 1 / slope(outlier(theta)), certified=False)
        return special("outlier", outlier, slope=derivative)


def _algebraic(cauchy: bulk_law.CauchyTransform) -> AlgebraicCurve | None:
    """The same law from its polynomial, if that is small and the moments are rational."""
    if cauchy.symbols or not cauchy.is_small or (polynomial := cauchy.polynomial) is None:
        return None
    equation = sp.Poly(polynomial.xreplace({output: u}), z, u)
    if not equation.domain.is_ZZ or max(equation.degree_list()) > HIGHEST_DEGREE:
        return None
    if max(abs(c) for c in equation.coeffs()) > 2**MOST_BITS or cauchy.rational_moments(1) is None:
        return None
    shares = [piece.share / cauchy.problem.length for piece in cauchy.problem.pieces]
    grain = (
        int(sp.ilcm(1, *(share.q for share in shares)))
        if all(share.is_Rational for share in shares)
        else None
    )
    try:
        curve = AlgebraicCurve([equation.as_expr()], cauchy.rational_moments, grain)  # type: ignore[arg-type]
        return curve if curve.steps else None
    except SpikeTheoryError:
        return None


class ModelLaw(OwnLaw):
    """The law of a model's eigenvalues. Its parameters are those that the spikes alone do not use."""

    def __init__(self, matrix: sp.MatrixExpr, name: str):
        self._cauchy, self.name = bulk_law.CauchyTransform.of(matrix), name
        self.parameters = self._cauchy.symbols
        self.conditions = tuple(c for c in self._cauchy.conditions if c.free_symbols <= set(self.parameters))
        if clash := {symbol.name for symbol in self.parameters} & {"x", "z", "n"}:
            raise InputError(f"a law's formulas take {min(clash)} as their argument: rename that parameter")
        bulk_law.Moment.of(matrix).check_branch()
        super().__init__(_algebraic(self._cauchy) or PencilCurve(matrix), "from_model", matrix)

    def formula(
        self, name: str, expr: sp.Expr, *arguments: sp.Symbol, where: Any = (), summary: str = ""
    ) -> Formula:
        (matrix,), reading = self._cauchy.definition, Reading.__members__.get(name.upper())
        return PencilFormula(
            expr,
            (*self.conditions, *where),
            reading and Subject(reading, (unspiked(matrix),)),
            parameters=(*arguments, *self.parameters),
            name=f"{self.name}.{name}",
            summary=summary,
        )

    @property
    def equation(self) -> sp.Expr:
        if (polynomial := self._cauchy.polynomial) is None:
            raise InputError("elimination finds no polynomial within its limits: see the model's equations")
        terms = sp.Poly(polynomial, output).terms()
        sign = -1 if terms[0][1].could_extract_minus_sign() else 1
        return sp.Add(*(sp.factor(sign * coefficient) * output**k for (k,), coefficient in terms))
