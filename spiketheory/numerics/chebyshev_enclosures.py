"""Enclosures of the Chebyshev coefficients τ_ℓ of an analytic function on [−2, 2], and of their sums.

τ_ℓ is the coefficient of wˡ in f(w + 1/w). One discrete Fourier transform gives them all, and a Bernstein
ellipse bounds both what it aliases and what it leaves out.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from typing import Any

import sympy as sp
from flint import acb, arb, ctx, fmpq
from sympy.functions.elementary.hyperbolic import HyperbolicFunction
from sympy.functions.elementary.trigonometric import TrigonometricFunction

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.balls import Ball
from spiketheory.errors import InputError, PrecisionError
from spiketheory.formulas.exact import is_zero
from spiketheory.numerics.bernstein_ellipse import Ellipse, SingularError, bernstein_ellipse, continuation
from spiketheory.numerics.functional import Functional, parameters_of, x

MOST_NODES = 2**16
MOST_WORK = 2**25
"""Nodes times bits."""

HIGHEST_CANCELLED_ORDER = 8
_EXPONENTIAL = (HyperbolicFunction, TrigonometricFunction)


class Analytic:
    """A function of `x`, at balls for its other symbols in the order of their names."""

    def __init__(self, function: sp.Expr, values: Sequence[Ball] = ()):
        self._function, self._values = function, values
        self._symbols = (x, *parameters_of(function))
        self._run = balls.column_program(function, self._symbols)

    @cached_property
    def ellipse(self) -> Ellipse:
        """Where the function is analytic. Raises `SingularError` if that is not all of the support."""
        continued = continuation(self._function, self._symbols)

        def direct(box: acb) -> acb | None:
            return continued(box, *self._values)

        def patched(box: acb) -> acb | None:
            values = (patch(box) for patch in (direct, *patches))
            return next((value for value in values if value is not None), None)

        with balls.precision(128):
            try:
                ellipse = bernstein_ellipse(direct)
            except SingularError:
                if not (patches := list(_removable(self._function, self._symbols, self._values))):
                    raise
                ellipse = bernstein_ellipse(patched)
            if self._function.has(sp.Abs, sp.sign):  # Arb continues these from real arguments only
                probe = arb.const_euler()
                if not acb(self._run(probe, *self._values)).overlaps(direct(acb(probe))):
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


def _removable(
    function: sp.Expr, symbols: Sequence[sp.Symbol], values: Sequence[Ball]
) -> Iterator[Callable[[acb], acb | None]]:
    """The function on a box near each point a where it is 0/0, as l'Hôpital would have it.

    If g vanishes to order m at a, then m! g(x)/(x − a)ᵐ is an average of its m-th derivative between a and x.
    """

    def patch(place: Ball, parts: list[Callable[..., Ball]], box: acb) -> acb | None:
        found = [part(box.union(place), *values) for part in parts]
        top, bottom = found[-2:]
        return None if any(value is None for value in found) or bottom.contains(0) else top / bottom

    fraction = sp.fraction(sp.together(function))
    polynomials = (sp.Poly(part, x) for side in fraction for part in _polynomial_parts(side))
    for root in {root for poly in polynomials for root in sp.roots(poly, cubics=False, quartics=False)}:
        derivatives = fraction
        for _ in range(HIGHEST_CANCELLED_ORDER):
            if not all(_vanishes(part.subs(x, root)) for part in derivatives):
                break
            derivatives = tuple(part.diff(x) for part in derivatives)
        if derivatives != fraction:
            parts = [continuation(part, symbols) for part in (*fraction, *derivatives)]
            yield partial(patch, acb(balls.program(root, symbols[1:])(*values)), parts)


def _vanishes(value: sp.Expr) -> bool:
    return bool(sp.expand(value) == 0 or (value.is_number and is_zero(value)))


@lru_cache(maxsize=256)
def _vanishes_from(function: sp.Expr, parity: int) -> float:
    """The order from which the even or odd τ_ℓ vanish, if that part of the function is a short polynomial."""
    try:
        with balls.precision(128):
            if not Analytic(function).coefficients(6)[4 + parity].contains(0):
                return math.inf
    except (SingularError, PrecisionError):
        return math.inf
    part = function + (-1) ** parity * function.xreplace({x: -x})
    for order in range(5):
        exponentials = part.replace(lambda e: isinstance(e, _EXPONENTIAL), lambda e: e.rewrite(sp.exp))
        if sp.cancel(sp.together(exponentials)) == 0:
            return order
        part = part.diff(x)
    return math.inf


@lru_cache(maxsize=256)
def _period(function: sp.Expr) -> tuple[int, int]:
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
        modulus, residue = _period(cls.function)
        if ell % modulus != residue or (not values and ell >= _vanishes_from(cls.function, int(ell % 2))):
            return sp.S.Zero
        return None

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
    """Its argument if the function is analytic on the support, and else `SingularError`. For a domain."""

    notation = ("is_analytic(%(f)s)", r"\operatorname{analytic}\left[%(f)s\right]")

    @classmethod
    def enclose(cls, *arguments: Any) -> Any:
        return arguments[0] if Analytic(cls.function, arguments[1:]).ellipse else arb.nan()


def _widened(value: Ball, radius: Ball) -> Ball:
    error = arb(0, radius.abs_upper())
    return value + (error if isinstance(value, arb) else acb(error, error))
