"""Which of a noise's constants exist, and the SymPy symbols for those that have no closed form."""

from functools import lru_cache
from typing import Any, ClassVar, Protocol

import sympy as sp
from flint import arb, ctx

from spiketheory.arithmetic import balls
from spiketheory.arithmetic.special_function import Special
from spiketheory.errors import DomainError
from spiketheory.formulas.notation import latex

SIGNED = ("shift", "slope", "covariance")
"""The quantities that may be negative or zero."""


class Source(Protocol):
    """Something that computes named quantities numerically, and pickles."""

    @property
    def name(self) -> str: ...
    @property
    def certified(self) -> bool: ...
    def value(self, quantity: str) -> Any: ...
    def __hash__(self) -> int: ...


class Quadrature(Special):
    """A quantity that is known by numerical integration alone. It prints as ``fisher('bimodal')``."""

    source: ClassVar[Any]
    quantity: ClassVar[str]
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
        return f"{self.quantity}({', '.join([repr(self.source.name), *map(printer._print, self.args)])})"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        words = "".join(_ESCAPES.get(c, c) if c.isascii() else "?" for c in self.source.name)
        text = rf"{latex(sp.Symbol(self.quantity))}[\texttt{{{words}}}]"
        return text if exp is None else f"{{{text}}}^{{{exp}}}"

    def __reduce_ex__(self, protocol: Any) -> Any:
        return unevaluated, (self.source, self.quantity, *self.args)


_ESCAPES = {c: rf"\symbol{{{ord(c)}}}" for c in "\\{}^~"} | {c: rf"\{c}" for c in "_#$%&"}


def unevaluated(source: Source, quantity: str, *parameters: sp.Expr) -> sp.Expr:
    """The symbol for a quantity of a source, as a function of the source's parameters."""
    return _function(source, quantity)(*parameters)


@lru_cache(maxsize=4096)
def _function(source: Source, quantity: str) -> type[Quadrature]:
    facts = {"source": source, "quantity": quantity, "certified": source.certified}
    return type(
        f"{quantity}[{source.name}]",
        (Quadrature,),
        facts | ({} if quantity in SIGNED else {"is_positive": True}),
    )


def nearby_fraction(ball: Any) -> sp.Rational:
    """A short fraction in a ball if there is one, and otherwise its midpoint."""
    middle = sp.Rational(*map(int, (ball.real.mid().fmpq().p, ball.real.mid().fmpq().q)))
    short = middle.limit_denominator(2**40)
    return short if balls.constant(short).overlaps(ball.real) else middle


class Constants:
    """The rules for a noise's constants. A subclass says which integrals converge, and gives their values."""

    name: str

    def is_finite(self, quantity: str) -> sp.Basic:
        """The condition under which scale, w4, fisher or w4_tilde is finite. For g_h: that g′ has no jump."""
        raise NotImplementedError

    def finite_value(self, quantity: str) -> sp.Expr:
        """A quantity, where it is finite."""
        raise NotImplementedError

    def constant(self, quantity: str) -> tuple[sp.Expr, list[sp.Basic]]:
        """A quantity, and the conditions on the parameters under which that is its value."""
        needs = [("scale", "its variance is infinite, so it cannot be standardised")]
        if quantity in ("g_h", "w4_tilde"):
            needs.append(("fisher", "its Fisher information is infinite"))
        if quantity == "g_h":
            needs.append(("g_h", "the density has a kink, where g'' has a delta and g' no value"))
        conditions = []
        for needed, reason in needs:
            conditions.append(self.is_finite(needed))
            if conditions[-1] == sp.false:
                raise DomainError(f"{quantity} is undefined for the noise {self.name}: {reason}")
        if quantity in ("w4", "fisher", "g_h", "w4_tilde"):
            own = self.is_finite("w4_tilde" if quantity == "g_h" else quantity)
            if own == sp.false:
                return sp.oo, conditions
            conditions.append(own)
        return self.finite_value(quantity), conditions


def standardised(moments: list[Any], squares: Any, fourths: Any) -> dict[str, Any]:
    """The quantities, from E[x], …, E[x⁴], E[h²] and E[h⁴] in any arithmetic. None marks what is not known.

    G^H = E[h² g″/g]/(2F), and by parts the mean is 2 E[h⁴]/3 where g′ is continuous.
    """
    mean, second, third, fourth = moments
    variance = second if mean == 0 else second - mean * mean
    found = {"shift": mean, "variance": variance}
    if fourth is not None:
        central = fourth if mean == 0 else fourth - mean * (4 * third - mean * (6 * second - 3 * mean * mean))
        found["w4"] = central / variance**2
    if squares is not None:
        found["fisher"] = squares * variance
    if fourths is not None:
        found |= {"w4_tilde": fourths / squares**2, "g_h": variance * fourths / squares / 3}
    return found
