"""One point in each region into which some polynomials cut the space of the parameters.

This is a cylindrical algebraic decomposition, of its open cells only. The real roots of some polynomials in
one variable keep their number and their order wherever the leading coefficients, the discriminants and the
pairwise resultants do not vanish. Those cut the space of the other variables, and so on down to a line.
"""

import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, pairwise

import sympy as sp
from flint import fmpq, fmpq_mpoly_ctx, fmpq_poly, fmpz

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.rationals import as_flint, from_flint
from spiketheory.matrices.pencil.exact.elimination import Polynomial, TooLarge, resultant

MOST_CELLS, HIGHEST_DEGREE, SECONDS = 300, 60, 1

GENERIC = fmpq(381_966, 1_000_003)
"""How far into a cell its point lies. It is not round, lest two different formulas agree there by chance."""


def cell_points(
    cuts: Iterable[sp.Expr], symbols: Sequence[sp.Symbol], unknowns: Sequence[sp.Symbol] = ()
) -> list[tuple[sp.Rational, ...]]:
    """A point in each region of the symbols where the `cuts` keep their signs, or else `TooLarge`.

    A cut is a rational expression, which may hold radicals. It may also hold `unknowns`: its real roots in
    them then keep their order, and are analytic, over each region.

    >>> a, x = sp.symbols("a x", positive=True)
    >>> [round(float(value), 2) for (value,) in cell_points([x**2 - a, x - 3], [a], [x])]
    [3.44, 12.82]
    """
    variables, deadline = [*symbols, *unknowns], time.process_time() + SECONDS
    signs = [symbol for symbol in variables if symbol.is_nonnegative]
    polynomials = [part for cut in {*cuts, *signs} for part in _without_radicals(cut, variables)]
    levels = []
    for place in reversed(range(len(variables))):
        polynomials = _irreducible(polynomials)
        levels.append(own := [p for p in polynomials if p.degrees()[place]])
        polynomials = [p for p in polynomials if not p.degrees()[place]]
        for shadow in _projection(own, place) if place else ():
            polynomials.append(shadow)
            if time.process_time() > deadline or shadow.total_degree() > 4 * HIGHEST_DEGREE:
                raise TooLarge
    points: list[tuple[fmpq, ...]] = [()]
    for symbol, own in zip(symbols, reversed(levels), strict=False):
        points = [
            (*point, value)
            for point in points
            for value in _between_roots(own, point)
            if value > 0 or not symbol.is_nonnegative
        ]
        if len(points) > MOST_CELLS:
            raise TooLarge
    return [tuple(map(from_flint, point)) for point in points]


def _without_radicals(cut: sp.Expr, variables: Sequence[sp.Symbol]) -> Iterator[Polynomial]:
    """Polynomials of which one vanishes wherever an expression vanishes, has a pole or branches."""
    radicals: dict[tuple[sp.Expr, int], sp.Dummy] = {}

    def named(power: sp.Pow) -> sp.Expr:
        return radicals.setdefault((power.base, power.exp.q), sp.Dummy()) ** power.exp.p

    cut = cut.replace(lambda e: e.is_Pow and e.exp.is_Rational and not e.exp.is_Integer, named)
    names = [*variables, *radicals.values()]
    context = fmpq_mpoly_ctx.get(("x", len(names)))

    def fraction(expr: sp.Expr) -> list[Polynomial]:
        try:
            parts = [sp.Poly(part, *names, domain=sp.QQ) for part in expr.as_numer_denom()]
        except sp.polys.polyerrors.BasePolynomialError:  # it holds π, or a function such as exp
            raise TooLarge from None
        return [context.from_dict({powers: as_flint(c) for powers, c in part.terms()}) for part in parts]

    parts = fraction(cut) if cut != 0 else []
    for (base, order), name in reversed(radicals.items()):
        place, (top, bottom) = names.index(name), fraction(base)
        relation = context.gen(place) ** order * bottom - top
        parts = [top, bottom, *(resultant(p, relation, place) if p.degrees()[place] else p for p in parts)]
        if not all(parts):
            raise TooLarge
    for part in parts:
        yield part.project_to_context(fmpq_mpoly_ctx.get(("x", len(variables))))


def _irreducible(polynomials: Iterable[Polynomial]) -> list[Polynomial]:
    """The distinct irreducible factors."""
    parts = {str(part): part for polynomial in polynomials for part, _ in polynomial.factor()[1]}
    if any(part.total_degree() > HIGHEST_DEGREE for part in parts.values()):
        raise TooLarge
    return list(parts.values())


def _projection(polynomials: Sequence[Polynomial], place: int) -> Iterator[Polynomial]:
    """The resultant of a polynomial and its derivative is its leading coefficient times its discriminant."""
    yield from (resultant(p, p.derivative(place), place) for p in polynomials)
    yield from (resultant(first, second, place) for first, second in combinations(polynomials, 2))


def _between_roots(polynomials: Sequence[Polynomial], point: tuple[fmpq, ...]) -> list[fmpq]:
    """A value of the next variable below, between and above their real roots, over a point."""
    product = fmpq_poly([1])
    for polynomial in polynomials:
        terms = polynomial.subs(dict(enumerate(point))).terms()
        by_power = {powers[len(point)]: coefficient for powers, coefficient in terms}
        product *= fmpq_poly([by_power.get(power, 0) for power in range(max(by_power) + 1)])
    with balls.precision(64):  # the balls around the roots are disjoint at any precision
        roots = [root.real for root, _ in product.complex_roots() if root.imag.is_zero()]
    ends = sorted(
        (root.mid().fmpq() - root.rad().fmpq(), root.mid().fmpq() + root.rad().fmpq()) for root in roots
    )
    if not ends:
        return [GENERIC]
    inner = [_generic_between(low, high) for (_, low), (high, _) in pairwise(ends)]
    lowest, highest = ends[0][0], ends[-1][1]
    return [
        _generic_between(lowest - abs(lowest) - 1, lowest),
        *inner,
        _generic_between(highest, highest + abs(highest) + 1),
    ]


def _generic_between(low: fmpq, high: fmpq) -> fmpq:
    """A fraction with no more digits than it takes to be generic."""
    scale = fmpz(2) ** (20 + (1 / (high - low)).ceil().bit_length())
    return fmpq(((low + (high - low) * GENERIC) * scale).floor(), scale)
