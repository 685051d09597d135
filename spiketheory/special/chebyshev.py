"""Enclosures of the Chebyshev coefficients τ_ℓ of an analytic function on [−2, 2], and of their sums.

τ_ℓ is the coefficient of wˡ in f(w + 1/w). One discrete Fourier transform gives them all, and a Bernstein
ellipse bounds both what it aliases and what it leaves out.
"""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

import sympy as sp
from flint import acb, arb, ctx, fmpq

from spiketheory.errors import InputError, PrecisionError
from spiketheory.special.ellipse import Ellipse, SingularError, bernstein_ellipse, continuation
from spiketheory.special.functional import Functional, parameters_of, x
from spiketheory.symbolic import balls
from spiketheory.symbolic.balls import Ball
from spiketheory.symbolic.exact import is_zero

MOST_NODES = 2**16
MOST_WORK = 2**25
"""Nodes times bits."""


class Analytic:
    """A function of `x`, at balls for its other symbols in the order of their names."""

    def __init__(self, function: sp.Expr, values: Sequence[Ball] = ()):
        self._function, self._values = function, values
        self._symbols = (x, *parameters_of(function))
        self._run = balls.column_program(function, self._symbols)

    @cached_property
    def ellipse(self) -> Ellipse:
        """Where the function is analytic. Raises `SingularError` if that is not all of the support."""
        with balls.precision(128):
            try:
                return self._ellipse(self._function)
            except SingularError:
                regular, zeros = _without_removable_poles(self._function, self._symbols, self._values)
                if not zeros:
                    raise
            # The maximum lies on the boundary, which comes closest to the support at its edges.
            ellipse = self._ellipse(regular)
            gaps = (2 * arb(ellipse.height).cosh() - abs(zero).max(2) for zero in zeros)
            return Ellipse(ellipse.height, (ellipse.bound / math.prod(gaps)).abs_upper())

    def _ellipse(self, function: sp.Expr) -> Ellipse:
        continued = continuation(function, self._symbols)
        ellipse = bernstein_ellipse(lambda box: continued(box, *self._values))
        if function.has(sp.Abs, sp.sign):  # Arb continues these from real arguments only
            probe, plain = arb.const_euler(), balls.program(function, self._symbols)
            if not acb(plain(probe, *self._values)).overlaps(continued(acb(probe), *self._values)):
                raise InputError("Abs and sign need real arguments here")
        return ellipse

    def coefficients(self, count: int) -> list[Ball]:
        """τ_0, ..., τ_(count − 1), with an error near 2 to the minus working precision."""
        height, bound = arb(self.ellipse.height), self.ellipse.bound
        wanted = max(count, (count + self.ellipse.order(ctx.prec)) / 2, 2)
        if wanted > min(MOST_NODES, MOST_WORK / ctx.prec):
            raise PrecisionError(
                f"the Chebyshev coefficients need {wanted:.3g} nodes at {ctx.prec} bits, which is past the "
                "limit: the function is nearly singular on the support, or a value is a hidden zero"
            )
        unit = 2 << max(int(math.log2(wanted)) - 3, 0)
        size = unit * math.ceil(wanted / unit)  # even, and with small prime factors
        nodes, phases = _grid(size, ctx.prec)
        samples = self._run(nodes, *self._values)
        samples = samples if isinstance(samples, list) else [samples] * size
        spectrum = acb.dft(samples)
        # The nodes confuse ℓ with 2 j size ± ℓ, for every j ≥ 1.
        aliased = 2 * bound * (height * (count - 2 * size)).exp() / -(-2 * size * height).expm1()
        error = arb(0, aliased.abs_upper())
        if all(isinstance(sample, arb) for sample in samples):
            return [(phases[ell] * spectrum[ell]).real + error for ell in range(count)]
        return [
            (phases[ell] * spectrum[ell] + phases[ell].conjugate() * spectrum[-ell]) / 2 + acb(error, error)
            for ell in range(count)
        ]

    def series(self) -> tuple[list[Ball], Ball]:
        """The coefficients that matter at the working precision, and a bound on Σ ℓ |τ_ℓ| over the rest."""
        count = math.ceil(min(self.ellipse.order(ctx.prec), 2 * MOST_NODES)) + 1
        rate = (-arb(self.ellipse.height)).exp()
        return self.coefficients(count), self.ellipse.bound * count * rate**count / (1 - rate) ** 2


@lru_cache(maxsize=8)
def _grid(size: int, bits: int) -> tuple[list[arb], list[acb]]:
    """The nodes 2 cos(2π (j + ¼)/size), none of them rational, and the phases that undo the quarter."""
    nodes = [2 * arb.cos_pi_fmpq(fmpq(4 * j + 1, 2 * size)) for j in range(size // 2)]
    phases = [acb(fmpq(-ell, 2 * size)).exp_pi_i() / size for ell in range(size)]
    return nodes + [-node for node in nodes], phases


def _without_removable_poles(
    function: sp.Expr, symbols: Sequence[sp.Symbol], values: Sequence[Ball]
) -> tuple[sp.Expr, list[Ball]]:
    """f · Π(x − a) and the points a, over the roots of its denominator that its numerator cancels."""
    top, bottom = sp.fraction(sp.together(function))
    orders: dict[sp.Expr, int] = {}
    rest = sp.S.One
    for factor in sp.Mul.make_args(bottom):
        if not (factor.has(x) and factor.is_polynomial(x)):
            rest *= factor
            continue
        polynomial = sp.Poly(factor, x)
        roots = sp.roots(polynomial, cubics=False, quartics=False)
        complete = sum(roots.values()) == polynomial.degree()
        rest *= polynomial.LC() if complete else factor
        orders |= {root: orders.get(root, 0) + order for root, order in roots.items() if complete}
    zeros = []
    for root, order in orders.items():
        place = balls.program(root, symbols[1:])(*values)
        derivatives = (sp.expand(top.diff(x, k).subs(x, root)) for k in range(order))
        inside = isinstance(place, arb) and not abs(place) > 2
        if inside and all(d == 0 or (d.is_number and is_zero(d)) for d in derivatives):
            zeros += [place] * order
        else:
            rest *= (x - root) ** order
    return top / rest, zeros


@lru_cache(maxsize=256)
def period(function: sp.Expr) -> tuple[int, int]:
    """(k, j) such that, by symmetry, τ_ℓ vanishes unless ℓ = j modulo k."""
    inner = {part: laurent(part) for part in _polynomial_parts(function)}
    k = math.gcd(*(ell for coefficients in inner.values() for ell in coefficients)) or 1
    # The function depends on wᵏ + w⁻ᵏ alone, and turning w by π/k flips the sign of that.
    plain, mirror = (
        function.xreplace(
            {
                part: sum(sign ** (ell // k) * c * _monic_chebyshev(ell) for ell, c in coefficients.items())
                for part, coefficients in inner.items()
            }
        )
        for sign in (1, -1)
    )
    return (2 * k, 0) if mirror == plain else (2 * k, k) if mirror == -plain else (k, 0)


def _polynomial_parts(expr: sp.Expr) -> list[sp.Expr]:
    """The largest subexpressions that are polynomials in x."""
    if expr.is_polynomial(x):
        return [expr] if expr.has(x) else []
    return [part for argument in expr.args for part in _polynomial_parts(argument)]


def _monic_chebyshev(ell: int) -> sp.Expr:
    """wˡ + w⁻ˡ as a polynomial in x, and 1 for ℓ = 0."""
    return sp.expand(2 * sp.chebyshevt(ell, x / 2)) if ell else sp.S.One


def laurent(polynomial: sp.Expr) -> dict[int, sp.Expr]:
    """The nonzero τ_ℓ of a polynomial in x, by the binomial theorem."""
    terms: dict[int, list[sp.Expr]] = {}
    for (power,), coefficient in sp.Poly(polynomial, x).terms():
        for ell in range(power, -1, -2):
            terms.setdefault(ell, []).append(coefficient * math.comb(power, (power - ell) // 2))
    return {ell: total for ell, parts in terms.items() if (total := sp.Add(*parts)) != 0}


class Coefficient(Functional):
    """τ_ℓ, for the argument ℓ."""

    notation = ("tau(%(f)s, %(argument)s)", r"\tau_{%(argument)s}\left[%(f)s\right]")

    @classmethod
    def eval(cls, ell: sp.Expr, *values: sp.Expr) -> sp.Expr | None:
        if not ell.is_Integer:
            return None
        modulus, residue = period(cls.function)
        return sp.S.Zero if ell % modulus != residue else None

    @classmethod
    def enclose(cls, *arguments: Any) -> Any:
        ell = arguments[0].unique_fmpz()
        if ell is None:
            return arb.nan()
        return Analytic(cls.function, arguments[1:]).coefficients(abs(int(ell)) + 1)[-1]


class GeometricSum(Functional):
    """Σ rˡ τ_ℓ over ℓ ≥ 1, for an argument r with |r| ≤ 1."""

    notation = (
        "Sum((%(argument)s)**ell*tau(%(f)s, ell), (ell, 1, oo))",
        r"\sum_{\ell \geq 1} \left(%(argument)s\right)^{\ell} \tau_{\ell}\left[%(f)s\right]",
    )

    @classmethod
    def eval(cls, rate: sp.Expr, *values: sp.Expr) -> sp.Expr | None:
        return sp.S.Zero if rate == 0 else None

    @classmethod
    def enclose(cls, *arguments: Any) -> Any:
        rate, (coefficients, rest) = arguments[0], Analytic(cls.function, arguments[1:]).series()
        total = arb(0)
        for coefficient in coefficients[:0:-1]:
            total = (total + coefficient) * rate
        # The terms left out are within the bound for |r| ≤ 1. It has room for the radius of r.
        return _widened(total, 2 * rest) if abs(rate) < 1 + arb(2) ** -30 else arb.nan()


class Energy(Functional):
    """Σ ℓ τ_ℓ² over ℓ ≥ the argument, which is 1."""

    notation = (
        "Sum(ell*tau(%(f)s, ell)**2, (ell, %(argument)s, oo))",
        r"\sum_{\ell \geq %(argument)s} \ell\, \tau_{\ell}\left[%(f)s\right]^{2}",
    )

    @classmethod
    def enclose(cls, *arguments: Any) -> Any:
        coefficients, rest = Analytic(cls.function, arguments[1:]).series()
        return _widened(sum(ell * tau * tau for ell, tau in enumerate(coefficients)), rest * rest)


class IsAnalytic(Functional):
    """Its argument, or else `SingularError`. It carries the demand for analyticity into a domain."""

    notation = ("is_analytic(%(f)s)", r"\operatorname{analytic}\left[%(f)s\right]")

    @classmethod
    def enclose(cls, *arguments: Any) -> Any:
        return arguments[0] if Analytic(cls.function, arguments[1:]).ellipse else arb.nan()


def _widened(value: Ball, radius: Ball) -> Ball:
    error = arb(0, radius.abs_upper())
    return value + (error if isinstance(value, arb) else acb(error, error))
