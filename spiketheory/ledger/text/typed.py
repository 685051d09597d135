"""Typed claims that name the catalogue's quantities."""

from collections.abc import Iterable, Sequence
from typing import Any

import sympy as sp

from spiketheory.errors import ParseError, UnknownNameError
from spiketheory.formulas.formula import Formula
from spiketheory.formulas.reading.tree import Keyword, Name, Node
from spiketheory.formulas.reading.typed_claim import TypedClaim


class Steps(sp.Basic):
    """Relations that all hold, in the order of a derivation."""

    def _sympystr(self, printer: Any) -> str:
        return ", ".join(map(printer._print, self.args))

    def _latex(self, printer: Any) -> str:
        return r",\quad ".join(map(printer._print, self.args))


def read_claim(text: str, where: Sequence[str]) -> TypedClaim:
    """A claim and its conditions, in typed text or LaTeX."""
    return TypedClaim.read([text], where, quantity)


def read_values(texts: Sequence[str], where: Sequence[str], symbols: Iterable[sp.Symbol]) -> TypedClaim:
    """Expressions and their conditions.

    A name means the one of the `symbols` that has it, if there is one.
    """
    return TypedClaim.read(texts, where, quantity, {symbol.name: symbol for symbol in symbols})


def quantity(name: str, arguments: tuple[Node, ...]) -> tuple[Formula, tuple[Node, ...]]:
    """The formula that a dotted name stands for, with its noises bound, and the arguments that are left.

    Beside the catalogue there are ``MODEL.lss.mean(f=...)``, ``MODEL.lss.variance(f=...)`` and the members of
    ``MODEL.fluctuation``.
    """
    from spiketheory.theory import catalogue  # a claim that names no quantity need not wait for the theory
    from spiketheory.theory.spikes.fluctuations import Fluctuation
    from spiketheory.theory.spikes.models import SpikedCovariance, SpikedMean, SpikedWigner
    from spiketheory.theory.statistics.linear_statistics import lss

    keywords = {part.text: part.parts[0] for part in arguments if isinstance(part, Keyword)}
    noises = {key: _noise(key, node) for key, node in keywords.items() if key.startswith("noise")}
    if "noise" in noises:
        noises.setdefault("noise_diagonal", noises["noise"])
    model, part, member = f"..{name}".rsplit(".", 2)
    model, used = model.strip("."), set(noises)
    if part == "lss" and member in ("mean", "variance"):
        if "f" not in keywords:
            raise ParseError(f"{name} needs a function of x, as in {name}(f=x^2)")
        found, used = getattr(lss(model, str(keywords["f"])), member), used | {"f"}
    elif part == "fluctuation" and isinstance(
        family := catalogue.family(model), SpikedWigner | SpikedMean | SpikedCovariance
    ):
        if member not in (members := ("centre", "scale", "outlier_variance")):
            raise UnknownNameError.among("formula", member, members)
        found = getattr(Fluctuation(family), member)
    else:
        found = catalogue.formula(name)
    return found.bind(**noises), tuple(
        a for a in arguments if not (isinstance(a, Keyword) and a.text in used)
    )


def _noise(key: str, node: Node) -> str:
    if not isinstance(node, Name):
        raise ParseError(f"{key}= takes the name of a noise, such as sech")
    return str(node)
