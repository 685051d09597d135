"""Judges generated claims with fractions and mpmath. It shares no code with the package.

A formula is a name, a `Fraction`, or a tuple of an operation and its operands.
"""

import math
import operator
from fractions import Fraction
from itertools import pairwise

import mpmath

mp = mpmath.mp.clone()
mp.dps = 120
TINY = mp.mpf(10) ** -90


class NoValue(Exception):
    """The formula is undefined at the point."""


class Unsure(Exception):
    """Rounding decides the answer."""


def inexact(x):
    return mp.mpf(x.numerator) / x.denominator if isinstance(x, Fraction) else x


def sign(x):
    """Of a real number. Comparing any other is undefined."""
    if not isinstance(x, Fraction):
        if abs(mp.im(x)) > TINY:
            raise NoValue
        if abs(x) < TINY or mp.im(x):
            raise Unsure
        x = mp.re(x)
    return (x > 0) - (x < 0)


def is_zero(x):
    if not isinstance(x, Fraction) and abs(x) < TINY:
        raise Unsure
    return x == 0


def arithmetic(op, a, b):
    return op(a, b) if isinstance(a, Fraction) and isinstance(b, Fraction) else op(inexact(a), inexact(b))


def off_the_cut(x):
    if not isinstance(x, Fraction) and mp.re(x) < 0 and 0 < abs(mp.im(x)) < TINY:
        raise Unsure
    return inexact(x)


def power(a, b):
    if is_zero(a):
        if sign(b) < 0:
            raise NoValue
        return Fraction(b == 0)
    if abs(b) > 500:
        raise Unsure
    if isinstance(b, Fraction) and b.denominator == 1:
        return a ** int(b)
    if isinstance(a, Fraction) and isinstance(b, Fraction) and a > 0 and b.denominator == 2:
        root = Fraction(math.isqrt(a.numerator), math.isqrt(a.denominator))
        if root * root == a:
            return root**b.numerator
    return mp.power(off_the_cut(a), inexact(b))


def function(name, x):
    if name == "sqrt":
        return power(x, Fraction(1, 2))
    if name == "abs":
        return abs(x)
    if name in ("sign", "floor"):
        if not isinstance(x, Fraction) and (mp.im(x) or abs(x - mp.nint(x)) < TINY):
            raise Unsure
        return Fraction(sign(x) if name == "sign" else int(mp.floor(inexact(x))))
    if name == "log" and is_zero(x):
        raise NoValue
    if name == "gamma" and abs(inexact(x) - mp.nint(mp.re(inexact(x)))) < TINY and mp.re(inexact(x)) < 0.5:
        raise NoValue if isinstance(x, Fraction) else Unsure
    if abs(x) > 1e5 or (name == "atan" and mp.im(inexact(x))):
        raise Unsure
    if isinstance(x, Fraction) and x == (name == "log"):
        return Fraction(name in ("exp", "cos", "cosh", "erfc"))
    return getattr(mp, name)(off_the_cut(x))


def value(f, at):
    if isinstance(f, Fraction):
        return f
    if isinstance(f, str):
        return +mp.pi if f == "pi" else at[f]
    head, *parts = f
    if head in CALCULUS:
        return CALCULUS[head](at, *parts)
    if head == "cases":
        return value(parts[0] if holds(parts[1], at) else parts[2], at)
    values = [value(part, at) for part in parts]
    if head == "/" and is_zero(values[1]):
        raise NoValue
    if head in "+-*/":
        op = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}[head]
        return arithmetic(op, *values)
    if head in ("max", "min"):
        if any(mp.im(inexact(v)) for v in values):
            raise Unsure
        return (max if head == "max" else min)(values, key=inexact)
    return power(*values) if head == "^" else function(head, *values)


def holds(relation, at):
    """It raises `NoValue` where a side is undefined."""
    head, *parts = relation
    if head in ("and", "or"):
        return (all if head == "and" else any)(is_true(part, at) for part in parts)
    left, right = (value(part, at) for part in parts)
    gap = arithmetic(operator.sub, left, right)
    if not isinstance(gap, Fraction):
        size = max(abs(inexact(left)), abs(inexact(right)), 1)
        if abs(gap) < 1e-22 * size:  # a derivative, a limit or an integral has no more digits here
            if head in ("==", "<=", ">=") and abs(gap) < 1e-26 * size:
                return None
            raise Unsure
    if head in ("==", "!="):
        return (gap == 0) == (head == "==")
    if any(abs(mp.im(inexact(side))) > TINY for side in (left, right)):
        raise NoValue
    return sign(gap) in {"<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}[head]


def is_true(relation, at):
    """Sides that agree to every digit count as equal."""
    try:
        return holds(relation, at) is not False
    except NoValue:
        return False


def limit(at, f, x, point, side):
    """From the values at two tiny distances, on each side that is asked for."""
    centre, values = value(point, at), []
    for s in [side] if side else [1, -1]:
        values += [inexact(value(f, at | {x: arithmetic(operator.add, centre, s * h)})) for h in STEPS]
    if max(abs(v - values[0]) for v in values) < 1e-27:
        return values[1]
    if abs(values[1]) < 2 * abs(values[0]) + 1e-3 and max(abs(v - values[0]) for v in values) < 1e-3:
        raise Unsure
    raise NoValue


STEPS = (Fraction(1, 10**34), Fraction(1, 10**42))


def derivative(at, f, x):
    here = value(f, at)
    quotient = ("/", ("-", f, "here"), ("-", x, "centre"))
    return limit(at | {"here": here, "centre": at[x]}, quotient, x, "centre", 0)


def finite_sum(at, f, k, lower, upper):
    ends = [value(end, at) for end in (lower, upper)]
    if not all(isinstance(end, Fraction) and abs(end) < 200 for end in ends):
        raise Unsure
    total = Fraction(0)
    for index in range(math.ceil(ends[0]), math.floor(ends[1]) + 1):
        total = arithmetic(operator.add, total, value(f, at | {k: Fraction(index)}))
    return total


def power_series(at, ratio, order):
    """Σ ratioᵏ/k^order from k = 1 on."""
    x = value(ratio, at)
    if not isinstance(x, Fraction):
        raise Unsure
    if abs(x) > 1 or (x == 1 and order <= 1) or (x == -1 and order <= 0):
        raise NoValue
    return mp.polylog(int(order), inexact(x))


def integral(at, f, t, lower, upper, special, is_pole):
    """The integrand is analytic but at one `special` point, where it has a kink or a pole."""
    a, b, c = (value(part, at) for part in (lower, upper, special))
    if not all(isinstance(end, Fraction) and abs(end) < 20 for end in (a, b, c)):
        raise Unsure
    if a == b:
        return Fraction(0)
    if is_pole and min(a, b) <= c <= max(a, b):
        raise NoValue
    if is_pole and min(abs(c - a), abs(c - b)) < 0.1:
        raise Unsure
    ends, total = [a, *([c] if min(a, b) < c < max(a, b) else []), b], 0
    with mp.workdps(34 if is_pole else mp.dps):  # the others are differentiated, and cheap
        for left, right in pairwise(map(inexact, ends)):
            part, error = mp.quad(
                lambda s: inexact(value(f, at | {t: s})), [left, right], method="gauss-legendre", error=True
            )
            if error > 1e-28:
                raise Unsure
            total += part
    return total


def laplace(at, rate, order):
    """∫ t^order exp(−rate t) over the half-line."""
    if sign(x := value(rate, at)) <= 0:
        raise NoValue
    return mp.factorial(inexact(order)) / inexact(x) ** int(order + 1)


CALCULUS = {"lim": limit, "diff": derivative, "sum": finite_sum, "series": power_series}
CALCULUS |= {"int": integral, "laplace": laplace}
