"""Means and covariances that are exact in N, and their limits."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import product
from math import inf
from typing import Any

import sympy as sp

from spiketheory.arithmetic.program import ordered_symbols
from spiketheory.errors import DomainError, InputError
from spiketheory.formulas.formula import Formula
from spiketheory.matrices.language import (
    DiagonalLevels,
    Entrywise,
    N,
    NoiseMatrix,
    building_blocks,
    has_inverse,
    x,
)
from spiketheory.matrices.moments.factors import add_product, times
from spiketheory.matrices.moments.multiplying_out import ROOT_N, Multiplier, order_in_root_n
from spiketheory.matrices.moments.words import Hop, Word, Words

HIGHEST_DEGREE = 14
"""In the matrices of noise, for a value that is exact in N. For a covariance, the two degrees add."""

HIGHEST_IN_A_LIMIT = (48, 48, 18, 16, 16)
"""By the powers of √N that a limit lies below its largest term: 0 for Tr Mᵏ/N, and 2 for Tr Mᵏ − cN."""

MOST_FACTORS = 200
"""Of any kind, in one product."""


class Counted(Formula):
    """A formula that was found by counting walks. A claim that holds one has the evidence ``moments``."""

    @classmethod
    def of(
        cls, value: sp.Expr, subject: sp.Basic, conditions: Iterable[sp.Basic], *sizes: sp.Symbol
    ) -> "Counted":
        """It takes every symbol of its `subject` as a parameter, even one that has dropped out."""
        symbols = sorted(subject.free_symbols - {N}, key=str)
        weights = [weight > 0 for matrix in subject.atoms(DiagonalLevels) for weight in matrix.weights]
        names = [symbol.name for symbol in {*ordered_symbols(value), *symbols}]
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(f"{twice[0]} names both a symbol of yours and a constant of the noise")
        return cls(value, [*sorted(conditions, key=str), *weights], parameters=[*sizes, *symbols])


class CovarianceOf(sp.Expr):
    """The covariance of its two arguments, not yet counted."""

    is_commutative = True

    def _sympystr(self, printer: Any) -> str:
        return f"covariance({printer.stringify(self.args, ', ')})"

    def _latex(self, printer: Any) -> str:
        return rf"\operatorname{{Cov}}\left({', '.join(map(printer._print, self.args))}\right)"


class _Covariance(Counted):
    """It is counted on its first use, since its limit alone costs far less and may be all that exists."""

    _FILLED_BY_COUNTING = frozenset(vars(Formula(sp.S.Zero)))
    is_counted = False

    def __init__(self, pair: CovarianceOf):
        self.pair = pair

    def __getattr__(self, name: str) -> Any:
        if self.is_counted or name not in self._FILLED_BY_COUNTING:
            raise AttributeError(name)
        value, conditions = _covariance(*self.pair.args, -inf)
        vars(self).update(vars(Counted.of(_by_powers(value), self.pair, conditions, N)), is_counted=True)
        return getattr(self, name)

    def _sympy_(self) -> sp.Expr:
        functions = (f for q in self.pair.atoms(Entrywise) for f in (q.function, q.diagonal_function))
        is_exact = self.is_counted or all(f.is_polynomial(x) for f in functions)
        return self.expr if is_exact else self.pair

    def __repr__(self) -> str:
        return str(self.pair) if self._sympy_() is self.pair else super().__repr__()

    def _repr_latex_(self) -> str:
        return f"${sp.latex(self.pair)}$" if self._sympy_() is self.pair else super()._repr_latex_()


def mean(expression: sp.Expr) -> Formula:
    """The expectation of a polynomial in traces and quadratic forms, exact in `N`.

    It holds at every N at which the dimensions, and the shares of any diagonal matrix or sparse vector, are
    whole numbers. The degree in the matrices of noise is at most 14.

    Parameters
    ----------
    expression
        Sums and products of ``Trace(...)``, or a 1 × 1 matrix such as ``u.T * M * u``.

    Examples
    --------
    >>> from spiketheory import matrices as rm
    >>> mean(sp.Trace(rm.wigner("W", N) ** 4)).expr
    2*N + 5 + 5/N
    >>> mean(sp.Trace(rm.wigner("W", N, noise="sech") ** 4)).exact(N=2)
    7
    """
    subject = _checked(expression)
    value, conditions = _mean(subject, -inf)
    return Counted.of(_by_powers(value), subject, conditions, N)


def covariance(first: sp.Expr, second: sp.Expr) -> Formula:
    """E[first × second] − E[first] E[second], exact in `N`, for any two expressions that `mean` takes.

    Nothing is conjugated. After an entrywise function that is no polynomial, a spiked matrix has no exact
    covariance, and the result serves only as an argument of `limit`.

    Examples
    --------
    >>> from spiketheory import matrices as rm
    >>> square = sp.Trace(rm.wigner("W", N) ** 2)
    >>> covariance(square, square).expr
    4 + 4/N
    """
    pair = CovarianceOf(_checked(first), _checked(second))
    building_blocks(pair)
    _check_reach(HIGHEST_IN_A_LIMIT[4], *pair.args)
    return _Covariance(pair)


def limit(expression: sp.Expr | Formula) -> Formula:
    """The limit as N → ∞ of a mean, or of what `covariance` returns.

    Only the patterns that reach the limit are counted, so it goes to higher degrees than `mean`. It also
    takes smooth entrywise functions of spiked matrices. If there is no finite limit, the error gives the term
    that grows. With an inverse, the limit comes from a linear pencil, which knows traces to leading order.

    Examples
    --------
    >>> from spiketheory import matrices as rm
    >>> W, u, theta = rm.wigner("W", N, noise=rm.ANY), rm.vector("u", N), sp.Symbol("theta")
    >>> M = W + theta * u * u.T
    >>> limit(sp.Trace(M**4) - 2 * N).expr
    theta**4 + 4*theta**2 + 4*w2 + w4 - 6
    >>> limit(covariance(sp.Trace(M**2), sp.Trace(M**2))).expr
    2*w4 - 2
    >>> limit(sp.Trace((3 * sp.Identity(N) - M).inv()) / N).exact(theta=1)
    (3 - sqrt(5))/2
    """
    if isinstance(expression, _Covariance) and not expression.is_counted:
        expression = expression.pair
    subject = _checked(expression)
    if has_inverse(subject):
        if subject.has(CovarianceOf):
            raise InputError("a covariance takes polynomials in random matrices, and no inverse")
        from spiketheory.matrices.pencil import trace_limits  # slow to import

        return trace_limits.limit(subject)
    conditions = set(expression.domain.conditions if isinstance(expression, Formula) else ())
    stand_ins = {pair: sp.Dummy() for pair in subject.atoms(CovarianceOf)}
    linear = subject.xreplace(stand_ins)
    value, needed = _mean(linear.xreplace(dict.fromkeys(stand_ins.values(), sp.S.Zero)), 0)
    conditions |= needed
    for pair, stand_in in stand_ins.items():
        if (weight := linear.diff(stand_in)).has(sp.MatrixExpr, *stand_ins.values()):
            raise InputError("a limit takes sums of covariances, and no products of them")
        part, needed = _covariance(*pair.args, -order_in_root_n(weight))
        value, conditions = value + _times(weight, part), conditions | needed
    return Counted.of(_constant_term(value), subject, conditions)


def _checked(expression: Any) -> sp.Expr:
    try:
        subject = sp.sympify(expression, strict=True)
    except sp.SympifyError:
        subject = None
    if not isinstance(subject, sp.Expr):
        raise InputError(f"expected an expression in random matrices, and got {expression!r}")
    building_blocks(subject)
    return subject.xreplace({f: sp.Rational(str(float(f))) for f in subject.atoms(sp.Float)})


def _degree(node: sp.Basic, counted: type) -> int:
    """The most matrices of the `counted` class in one product, once it is multiplied out."""
    if isinstance(node, sp.MatrixSymbol | sp.Identity | sp.OneMatrix):
        return int(isinstance(node, counted))
    degrees = [_degree(part, counted) for part in node.args]
    if isinstance(node, sp.MatPow | sp.Pow) and node.exp.is_Integer:
        return degrees[0] * abs(int(node.exp))
    return sum(degrees) if isinstance(node, sp.Mul | sp.MatMul) else max(degrees, default=0)


def _check_degree(degree: int, highest: int) -> None:
    if degree > highest:
        raise InputError(
            f"degree {degree} in the matrices of noise is out of reach: the limit here is {highest}"
        )


def _check_reach(highest: int, *factors: sp.Expr) -> None:
    _check_degree(sum(_degree(factor, NoiseMatrix) for factor in factors), highest)
    if sum(_degree(factor, sp.MatrixExpr) for factor in factors) > MOST_FACTORS:
        raise InputError(f"a product of more than {MOST_FACTORS} matrices is out of reach")


def _multiplied_out(factors: list[sp.Expr], lowest: float) -> tuple[Multiplier, list[dict[Word, Any]]]:
    """The words that can reach the order `lowest` in the mean of one factor, or the covariance of two."""
    whole, depth, for_mean = sp.Tuple(*factors), inf, len(factors) == 1
    _check_reach(HIGHEST_DEGREE if lowest == -inf else HIGHEST_IN_A_LIMIT[0], *factors)
    if lowest > -inf:
        outlines = list(map(Multiplier(whole, 0, for_mean).number, factors))
        depth = outlines[0].top - lowest
        if not for_mean:  # a word's deviation lies below its order, and is multiplied by the other side's
            deviations = [max([side.top - 2, *map(_deviation, side.terms)]) for side in outlines]
            depth = (
                max(side.top - 1 + other for side, other in zip(outlines, deviations[::-1], strict=True))
                - lowest
            )
    multiplier = Multiplier(whole, max(0, depth), for_mean)
    return multiplier, [multiplier.number(factor).terms for factor in factors]


def _check_words(words: Iterable[Word], lowest: float) -> None:
    for word in words:
        if (slack := word.order - lowest) >= 0:
            highest = HIGHEST_IN_A_LIMIT[int(slack)] if slack < len(HIGHEST_IN_A_LIMIT) else HIGHEST_DEGREE
            _check_degree(sum(isinstance(s, Hop) for walk in word.walks for s in walk.path), highest)


@lru_cache(maxsize=256)
def _mean(expression: sp.Expr, lowest: float) -> tuple[sp.Expr, frozenset[sp.Basic]]:
    """The mean, right down to the order `lowest` in √N, and the conditions on the noise's parameters."""
    multiplier, (words,) = _multiplied_out([expression], lowest)
    _check_words(words, lowest)
    total = multiplier.counter.mean(words.items(), lowest)
    return multiplier.table.expression(total), frozenset(multiplier.conditions)


@lru_cache(maxsize=256)
def _covariance(first: sp.Expr, second: sp.Expr, lowest: float) -> tuple[sp.Expr, frozenset[sp.Basic]]:
    """As `_mean`. By Cauchy–Schwarz, two words matter only if their standard deviations reach the order."""
    multiplier, sides = _multiplied_out([first, second], lowest)
    left, right = map(_by_deviation, sides)
    pairs = [(left[a], right[b]) for a, b in product(left, right) if a + b >= lowest]
    joint: Counter[Word] = Counter()
    for one, other in pairs:
        for (a, c), (b, d) in product(one.terms.items(), other.terms.items()):
            walks = tuple(sorted(a.walks + b.walks))
            joint[Word(a.order + b.order, a.paths, walks, times(a.factors, b.factors))] += c * d
    _check_words(joint, lowest)
    counter = multiplier.counter
    total = counter.mean(joint.items(), lowest)
    for one, other in pairs:
        means = (counter.mean(a.terms.items(), lowest - b.top) for a, b in ((one, other), (other, one)))
        add_product(total, next(means), next(means), -1)
    return multiplier.table.expression(total), frozenset(multiplier.conditions)


def _by_deviation(words: dict[Word, Any]) -> dict[int, Words]:
    """The words that are random, by the order of their standard deviation."""
    groups: dict[int, dict[Word, Any]] = defaultdict(dict)
    for word, coefficient in words.items():
        if word.walks:
            groups[_deviation(word)][word] = coefficient
    return {order: Words(terms, max(word.order for word in terms)) for order, terms in groups.items()}


def _deviation(word: Word) -> int:
    """The order of a word's standard deviation, at most.

    Two copies of it must meet to be correlated, which costs a factor N. Cycles with no vector on them must
    share an entry, which costs another: either it is used four times, or the pattern has a cycle.
    """
    is_bare = all(walk.is_cycle and all(isinstance(s, Hop) for s in walk.path) for walk in word.walks)
    return word.order - (2 if is_bare else 1)


def _times(first: sp.Expr, second: sp.Expr) -> sp.Expr:
    return sp.Add(*(a * b for a, b in product(sp.Add.make_args(first), sp.Add.make_args(second))))


def _grouped(value: sp.Expr) -> dict[sp.Expr, sp.Expr]:
    """The coefficient of each function of N."""
    groups = defaultdict(list)
    for term in sp.Add.make_args(value):
        of_size, others = sp.sift(sp.Mul.make_args(term), lambda factor: factor.has(N), binary=True)
        groups[sp.Mul(*of_size)].append(sp.Mul(*others))
    return {of_size: sp.Add(*coefficients) for of_size, coefficients in groups.items()}


def _by_powers(value: sp.Expr) -> sp.Expr:
    """In powers of N, or as one fraction if a spherical or sparse vector has left other denominators."""
    groups = _grouped(value)
    if any(of_size != 1 and of_size.as_base_exp()[0] != N for of_size in groups):
        return sp.factor(value)
    return sp.Add(*(coefficient * of_size for of_size, coefficient in groups.items()))


def _constant_term(value: sp.Expr) -> sp.Expr:
    """The limit of a sum of rational functions of √N."""
    by_order = defaultdict(list)
    for of_size, coefficient in _grouped(value).items():
        if order_in_root_n(of_size) >= 0:
            growing = sp.quo(*sp.fraction(sp.together(of_size.xreplace({N: ROOT_N**2}))), ROOT_N)
            for (order,), factor in sp.Poly(growing, ROOT_N).terms():
                by_order[order].append(_times(factor, coefficient))
    for order in sorted(by_order.keys() - {0}, reverse=True):
        if (growth := sp.Add(*by_order[order])) != 0 and (growth := sp.simplify(growth)) != 0:
            raise DomainError(f"there is no finite limit: it grows like {growth * sp.sqrt(N) ** order}")
    return sp.Add(*by_order[0])
