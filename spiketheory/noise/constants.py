"""Which of a noise's constants exist, and the SymPy symbols for those that have no closed form."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from math import comb
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
import sympy as sp
from flint import arb, ctx
from numpy.typing import NDArray

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.special_function import Special
from spiketheory.errors import NoiseError
from spiketheory.formulas.exact import exact_value
from spiketheory.formulas.notation import latex

Quantity = str | int
"""The name of a constant, or the order of a moment of the standardised noise."""

HIGHEST_MOMENT = 64


def may_vanish(quantity: Quantity) -> bool:
    """Whether a quantity may be negative or zero."""
    return quantity % 2 == 1 if isinstance(quantity, int) else quantity in _SIGNED


_SIGNED = ("shift", "slope", "covariance", "mean")


def symbol_name(quantity: Quantity) -> str:
    """What a quantity is called. The moments are w3, w4, w5, …, as in JCL."""
    return f"w{quantity}" if isinstance(quantity, int) else quantity


class Title(NamedTuple):
    """How a noise is called in print: words, with TeX between dollar signs, and a ``%s`` for each value."""

    template: str
    values: tuple[sp.Basic, ...] = ()

    def at(self, point: dict[sp.Symbol, sp.Expr]) -> "Title":
        """With numbers for the parameters."""
        return Title(self.template, tuple(exact_value(value, point) for value in self.values))

    def within(self, template: str, *values: sp.Basic) -> "Title":
        """A longer title, whose template has ``{}`` for this one, and then takes more values."""
        return Title(template.replace("{}", self.template), (*self.values, *values))

    def __str__(self) -> str:
        text = self.template % tuple(map(_typeset, self.values))
        # A parameter that stays a symbol is not said to equal itself.
        return re.sub(r"\b(\w+) \$\1\$", r"\1", re.sub(r"\$(\S+) = \1\$", r"$\1$", text))


def _typeset(value: sp.Basic) -> str:
    if value.is_Rational and 10**6 % value.q == 0 and abs(value) < 10**9:
        return f"{float(value):f}".rstrip("0").rstrip(".")
    return str(sp.latex(value, fold_short_frac=True))


class NumericalSource(Protocol):
    """Something that computes named quantities numerically, and pickles."""

    @property
    def name(self) -> str: ...
    def is_certified(self, quantity: Any) -> bool: ...
    def value(self, quantity: Any) -> Any: ...
    def __hash__(self) -> int: ...


class IntegralSymbol(Special):
    """A quantity that is known by numerical integration alone. It prints as ``fisher('bimodal')``."""

    source: ClassVar[Any]
    quantity: ClassVar[Quantity]
    is_real = True

    @classmethod
    def eval(cls, *parameters: sp.Expr) -> sp.Expr | None:
        if parameters and all(parameter.is_number for parameter in parameters):
            return cls.source.at(parameters).constant(cls.quantity)[0]
        return None

    @classmethod
    def enclose(cls, *arguments: Any) -> Any:
        if not arguments:
            return cls.source.value(cls.quantity)
        value = balls.constant(cls(*map(nearby_fraction, arguments)))
        return value if not value.is_finite() else value * arb(1, arb(2) ** (24 - ctx.prec))

    def _sympystr(self, printer: Any) -> str:
        arguments = [repr(self.source.name), *map(printer._print, self.args)]
        return f"{symbol_name(self.quantity)}({', '.join(arguments)})"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        words = "".join(_ESCAPES.get(c, c) if c.isascii() else "?" for c in self.source.name)
        text = rf"{latex(sp.Symbol(symbol_name(self.quantity)))}[\texttt{{{words}}}]"
        return text if exp is None else f"{{{text}}}^{{{exp}}}"

    def __reduce_ex__(self, protocol: Any) -> Any:
        return unevaluated, (self.source, self.quantity, *self.args)


_ESCAPES = {c: rf"\symbol{{{ord(c)}}}" for c in "\\{}^~"} | {c: rf"\{c}" for c in "_#$%&"}


def unevaluated(source: NumericalSource, quantity: Quantity, *parameters: sp.Expr) -> sp.Expr:
    """The symbol for a quantity of a source, as a function of the source's parameters."""
    return _function(source, quantity)(*parameters)


@lru_cache(maxsize=4096)
def _function(source: NumericalSource, quantity: Quantity) -> type[IntegralSymbol]:
    facts = {"source": source, "quantity": quantity, "certified": source.is_certified(quantity)}
    return type(
        f"{symbol_name(quantity)}[{source.name}]",
        (IntegralSymbol,),
        facts | ({} if may_vanish(quantity) else {"is_positive": True}),
    )


class Dyadic(Special):
    """mantissa · 2**exponent. Unlike so long a fraction, it is never multiplied out."""

    is_real = True

    @classmethod
    def of(cls, ball: Any) -> sp.Expr:
        """The midpoint of a real ball."""
        return cls(*map(int, ball.real.mid().man_exp()))

    @classmethod
    def enclose(cls, *arguments: Any) -> Any:
        return arguments[0] * arb(2) ** arguments[1]


def nearby_fraction(ball: Any) -> sp.Expr:
    """A short fraction in a ball if there is one, and otherwise its midpoint."""
    if abs(ball.real.mid().man_exp()[1]) > 10**5:
        return Dyadic.of(ball)
    middle = sp.Rational(*map(int, (ball.real.mid().fmpq().p, ball.real.mid().fmpq().q)))
    short = middle.limit_denominator(2**40)
    return short if balls.constant(short).overlaps(ball.real) else middle


class Constants:
    """The rules for a noise's constants. A subclass says which integrals converge, and gives their values.

    It describes the noise as it was given, with any mean and variance. Only `sample` is standardised.
    """

    name: str
    title: Title
    support: tuple[sp.Expr, sp.Expr]
    parameters: tuple[sp.Symbol, ...]
    has_density: ClassVar[bool] = True

    @property
    def conditions(self) -> list[sp.Basic]:
        """What the parameters must meet."""
        return []

    def at(self, values: Iterable[sp.Expr]) -> "Constants":
        """The noise with numbers for its parameters."""
        raise NotImplementedError

    def sample(self, size: tuple[int, ...], rng: np.random.Generator) -> NDArray[np.float64]:
        """Independent draws of the standardised noise."""
        raise NotImplementedError

    def is_finite(self, quantity: Quantity) -> sp.Basic:
        """The condition under which a quantity is finite. For g_h it is that g′ has no jump."""
        raise NotImplementedError

    def finite_value(self, quantity: Quantity) -> sp.Expr:
        """A quantity, where it is finite."""
        raise NotImplementedError

    def constant(self, quantity: Quantity) -> tuple[sp.Expr, list[sp.Basic]]:
        """A quantity, and the conditions on the parameters under which that is its value."""
        quantity = "w4" if quantity == 4 else quantity
        needs: list[tuple[Quantity, str]] = [
            ("scale", "its variance is infinite, so it cannot be standardised")
        ]
        if quantity in ("g_h", "w4_tilde"):
            needs.append(
                ("fisher", "its Fisher information is infinite" if self.has_density else "it has no density")
            )
        if quantity == "g_h":
            needs.append(("g_h", "its density has a kink, where the score has no derivative"))
        if isinstance(quantity, int) and quantity > 2 and quantity % 2:
            needs.append((quantity, "the integral does not converge absolutely"))
        conditions = []
        for needed, reason in needs:
            conditions.append(self.is_finite(needed))
            if conditions[-1] == sp.false:
                raise NoiseError(f"{symbol_name(quantity)} is undefined for the noise {self.name}", reason)
        if quantity in (0, 1, 2):
            return sp.Integer(quantity != 1), conditions
        if quantity not in ("shift", "scale", "mass"):
            own = self.is_finite("w4_tilde" if quantity == "g_h" else quantity)
            if own == sp.false:
                return sp.oo, conditions
            conditions.append(own)
        return self.finite_value(quantity), conditions


def central_moment(order: int, raw_moment: Callable[[int], Any]) -> Any:
    """E[(y − E y)ⁿ] from the function that gives E[yᵏ] for k ≥ 1, in any arithmetic."""
    mean = raw_moment(1)
    total, power = raw_moment(order), -mean
    for k in () if mean == 0 else range(order - 1, -1, -1):
        total, power = total + comb(order, k) * power * (raw_moment(k) if k else 1), -mean * power
    return total


def standardised(moments: list[Any], squares: Any, fourths: Any) -> dict[str, Any]:
    """The quantities, from E[x], …, E[x⁴], E[h²] and E[h⁴] in any arithmetic. None marks what is not known.

    G^H = E[h² g″/g]/(2F), and by parts the mean is 2 E[h⁴]/3 where g′ is continuous.
    """
    variance = central_moment(2, lambda k: moments[k - 1])
    found = {"shift": moments[0], "variance": variance}
    if moments[3] is not None:
        found["w4"] = central_moment(4, lambda k: moments[k - 1]) / variance**2
    if squares is not None:
        found["fisher"] = squares * variance
    if fourths is not None:
        found |= {"w4_tilde": fourths / squares**2, "g_h": variance * fourths / squares / 3}
    return found
