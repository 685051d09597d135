"""The Tracy–Widom laws, from Fredholm determinants.

With K the operator Ai(s + x + y) on L²(0, ∞) and D∓ = det(1 ∓ K) (Ferrari and Spohn; Bornemann),

    F₁(s) = D₋,    F₂(s) = D₋ D₊,    F₄(s/√2) = (D₋ + D₊)/2.

Nyström's method gives the determinants at even s, at a precision that absorbs the cancellation in both tails.
Painlevé II gives their Taylor series there. Floats come from a table of those series, filled on demand.
"""

import math
from functools import cache, lru_cache
from typing import Any, ClassVar

import numpy as np
import sympy as sp
from flint import arb, arb_mat, arb_poly, ctx
from numpy.typing import NDArray

from spiketheory.arithmetic.balls import precision
from spiketheory.arithmetic.special_function import Special
from spiketheory.numerics.roots import zero_between

MOST_BITS = 256
"""The accuracy stops rising here, so that no request takes long."""

_REACH = (-30, 200)
"""Outside this range of s, only a bound on the tail is known."""

_CELLS, _DEGREE, _FLOAT_BITS = 64, 6, 60
"""The float table has this many cells per unit, each with a polynomial for the logarithm."""

_FLOAT_RANGE = {1: (-26, 108), 2: (-21, 68), 4: (-19, 48)}
"""Beyond these x the tails underflow."""


def _stretch(beta: int) -> Any:
    """The factor from the law's variable x to the determinants' variable s."""
    return arb(2).sqrt() if beta == 4 else arb(1)


def _cancelled_bits(s: int) -> int:
    """The bits lost to cancellation at s: in 1 − ‖K‖ for s < 0, and in the tails of F₂ and F₄ for s > 0."""
    return math.ceil(math.sqrt(abs(s) ** 3) * (2 if s > 0 else 1.4))


def _nystrom(s: int, bits: int) -> list[tuple[Any, Any]]:
    """log det(1 − zK) and its derivative in s, which is z/2 times the resolvent at (0, 0), for z = ±1."""
    depth = bits + _cancelled_bits(min(s, 0))
    length = (max(s, 0) ** 1.5 + 0.75 * math.log(2) * depth) ** (2 / 3) - s  # Ai² is negligible beyond it
    count = math.ceil(0.48 * bits + max(-s, 0) ** 1.5) + 6
    kernel, identity = arb_mat(count, count), arb_mat(count, count)
    with precision(depth + 32):
        rule = [arb.legendre_p_root(count, i, weight=True) for i in range(count)]
        nodes = [(x + 1) * length / 2 for x, _ in rule]
        roots = [(weight * length / 2).sqrt() for _, weight in rule]
        for i in range(count):
            identity[i, i] = 1
            for j in range(i + 1):
                kernel[i, j] = kernel[j, i] = (
                    roots[i] * roots[j] * (s + nodes[i] + nodes[j]).airy_ai()
                ).mid()
        border = arb_mat([[root * (s + x).airy_ai()] for root, x in zip(roots, nodes, strict=True)]).mid()
    results = []
    for z in (1, -1):
        matrix = identity - z * kernel
        resolvent = (
            arb(s).airy_ai().mid() + z * (border.transpose() * matrix.solve(border, algorithm="approx"))[0, 0]
        )
        results.append((matrix.det().log().mid(), (z * resolvent / 2).mid()))
    return results


def _product(left: list[Any], right: list[Any]) -> Any:
    """The next coefficient of a product of two series."""
    return sum(a * b for a, b in zip(left, reversed(right), strict=True))


@lru_cache(maxsize=512)
def _log_determinants(s: int, bits: int) -> tuple[Any, Any]:
    """The Taylor polynomials of log D₋ and log D₊ at s, good within a distance of 1.

    Their difference has the derivative q, and their sum the second derivative −q², where q″ = sq + 2q³.
    """
    bits += math.ceil(6 * max(s, 0) ** 0.5) + 12  # errors grow as the other solution of the equation does
    with precision(bits + _cancelled_bits(s) + 32):
        (minus, minus_slope), (plus, plus_slope) = _nystrom(s, bits)
        q, square = [minus_slope - plus_slope], []
        q.append(-(minus_slope + plus_slope + s * q[0] ** 2 + q[0] ** 4).sqrt())
        for k in range(bits * 3 // 4):
            square.append(_product(q[: k + 1], q[: k + 1]))
            force = s * q[k] + (q[k - 1] if k else 0) + 2 * _product(square, q[: k + 1])
            q.append((force / ((k + 1) * (k + 2))).mid())
        total = (minus_slope + plus_slope - arb_poly(square).integral()).integral()
        difference = arb_poly(q).integral()
        return minus + (total + difference) * 0.5, plus + (total - difference) * 0.5


def _law(x: Any, beta: int, bits: int) -> dict[str, Any]:
    """The pdf, cdf and sf at x."""
    s = 2 * round(float(x * _stretch(beta)) / 2)
    logarithms = _log_determinants(s, bits)
    with precision(bits + _cancelled_bits(s) + 32):
        offset = x.mid() * _stretch(beta) - s
        minus, plus = (polynomial(offset).exp() for polynomial in logarithms)
        minus_rate, plus_rate = (polynomial.derivative()(offset) for polynomial in logarithms)
        cdf, pdf = {
            1: (minus, minus * minus_rate),
            2: (minus * plus, minus * plus * (minus_rate + plus_rate)),
            4: ((minus + plus) / 2, (minus * minus_rate + plus * plus_rate) / arb(2).sqrt()),
        }[beta]
        return {"pdf": pdf, "cdf": cdf, "sf": 1 - cdf}


def _enclose(kind: str, x: Any, beta: int) -> Any:
    """The value, with its distance from a coarser discretisation as the radius."""
    s = x * _stretch(beta)
    if not _REACH[0] <= float(s) <= _REACH[1]:
        tail = arb(0, (-(abs(s) ** 3 / 25 if s < 0 else s**1.5 / 2)).exp().upper())
        return tail + int(kind == ("sf" if s < 0 else "cdf"))
    bits = min(32 * math.ceil(ctx.prec / 32), MOST_BITS)
    coarse, fine = (_law(x, beta, level)[kind] for level in (bits - 32, bits))
    return fine.union(coarse) * (1 + arb(0, x.rad()) * (2 + s**2))  # the last factor bounds the log-slope


class _Table:
    """One function in float64, as ``value * exp(polynomial)`` around the centre of each cell."""

    def __init__(self, kind: str, beta: int):
        self.kind, self.beta = kind, beta
        self.first, self.last = (_CELLS * end for end in _FLOAT_RANGE[beta])
        self.values = np.full(self.last - self.first + 1, np.nan)
        self.coefficients = np.zeros((_DEGREE, self.values.size))
        self.values[[0, -1]] = kind == "sf", kind == "cdf"

    def __call__(self, x: NDArray[Any]) -> Any:
        position = np.clip(x * _CELLS, self.first, self.last)
        centre = np.rint(position)
        offset, index = position - centre, centre.astype(np.intp) - self.first
        if np.isnan(values := self.values.take(index, mode="clip")).any():
            for unit in np.unique(index[np.isnan(values)] // _CELLS):
                self._fill(int(unit))
            values = self.values.take(index, mode="clip")
        logarithm = np.zeros_like(offset)
        for row in self.coefficients[::-1]:
            logarithm += row.take(index, mode="clip")
            logarithm *= offset
        return values * np.exp(logarithm)

    def _fill(self, unit: int) -> None:
        """Interpolate the logarithm on one unit of x, and expand it around each of its cells."""
        start, count = unit * _CELLS, 22
        with precision(160):
            nodes = [((1 + (arb(2 * i + 1) / (2 * count)).cos_pi()) * _CELLS / 2).mid() for i in range(count)]
            exact = (_law((self.first + start + node) / _CELLS, self.beta, _FLOAT_BITS) for node in nodes)
            logarithm = arb_poly.interpolate(nodes, [law[self.kind].log().mid() for law in exact], "newton")
            cells = range(int(unit == 0), _CELLS)
            values = [float(logarithm(cell).exp()) for cell in cells]
            span = slice(start + cells[0], start + _CELLS)
            for order, row in enumerate(self.coefficients, 1):
                logarithm = logarithm.derivative() * (arb(1) / order)
                row[span] = [float(logarithm(cell)) for cell in cells]
            self.values[span] = values


_table = cache(_Table)


class _TracyWidom(Special):
    """A function of (x, β), for β = 1, 2 or 4."""

    nargs, certified, is_real = 2, False, True
    kind: ClassVar[str]
    symbol: ClassVar[str]

    @classmethod
    def enclose(cls, *arguments: Any) -> Any:
        x, beta = arguments
        return _enclose(cls.kind, x.real, round(float(beta.real)))

    @classmethod
    def floats(cls, *arguments: Any) -> Any:
        x, beta = np.asarray(arguments[0], float), arguments[1]
        with np.errstate(all="ignore"):
            if np.ndim(beta) == 0 and float(beta) in _FLOAT_RANGE:
                return cls._on_array(x.ravel(), int(beta)).reshape(x.shape)
            x, beta = np.broadcast_arrays(x, beta)
            values = np.full(x.shape, np.nan)
            for known in _FLOAT_RANGE:
                values[beta == known] = cls._on_array(x[beta == known], known)
            return values

    @classmethod
    def _on_array(cls, x: NDArray[Any], beta: int) -> Any:
        return _table(cls.kind, beta)(x)

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        x, beta = map(printer._print, self.args)
        return rf"{self.symbol}_{{{beta}}}\left({x}\right)" + (f"^{{{exp}}}" if exp else "")


class tracy_widom_pdf(_TracyWidom):
    kind, symbol = "pdf", "F'"


class tracy_widom_cdf(_TracyWidom):
    kind, symbol = "cdf", "F"


class tracy_widom_sf(_TracyWidom):
    kind, symbol = "sf", r"\bar{F}"


class tracy_widom_ppf(_TracyWidom):
    """The quantile at 0 < p < 1, by Newton's steps on the logarithm of the smaller tail, which is concave."""

    symbol = "F^{-1}"

    @classmethod
    def _on_array(cls, x: NDArray[Any], beta: int) -> Any:
        quantiles = np.full(x.shape, np.nan)
        for kind, sign, side in (("cdf", 1, (x > 0) & (x <= 0.5)), ("sf", -1, (x > 0.5) & (x < 1))):
            tail = np.minimum(x[side], 1 - x[side])
            depth = -np.log(tail) / min(beta, 2**1.5)  # the leading asymptotics give the start
            point = -np.cbrt(24 * depth) if kind == "cdf" else depth ** (2 / 3) - 2
            for _ in range(9):
                value = _table(kind, beta)(point)
                point -= sign * np.log(value / tail) * (value / _table("pdf", beta)(point))
                point = np.clip(np.nan_to_num(point), *_FLOAT_RANGE[beta])
            quantiles[side] = np.where((tail > 1e-280) & (abs(point) > 1e-9), point, np.nan)
        return quantiles

    @classmethod
    def enclose(cls, *arguments: Any) -> Any:
        p, beta = arguments[0].real, round(float(arguments[1].real))
        kind, sign, tail = ("cdf", 1, p) if p < 0.5 else ("sf", -1, 1 - p)
        if not tail > 0:
            return arb.nan()
        start = cls.floats(min(max(float(p), 1e-279), 1 - 1e-15), beta)
        x, reach = arb(float(np.nan_to_num(start))), (100 - tail.log()).upper()  # both tails beat exp(−|x|)
        return zero_between(
            lambda x: sign * (_enclose(kind, x, beta) / tail).log(),
            lambda x: _enclose("pdf", x, beta) / _enclose(kind, x, beta),
            (x - reach).mid(),
            (x + reach).mid(),
        )

    @classmethod
    def eval(cls, p: sp.Expr, beta: sp.Expr) -> sp.Expr | None:
        return {sp.S.Zero: -sp.oo, sp.S.One: sp.oo}.get(p)
