"""Formulas as text and as LaTeX. To order a sum, SymPy would evaluate each constant integral in it."""

from collections.abc import Callable, Mapping

import sympy as sp

from spiketheory.decision.search.counterexamples import sidewise
from spiketheory.formulas.notation import latex


def plain(value: object) -> str:
    """On one line."""
    return " ".join(str(_opaque(value, str) if isinstance(value, sp.Basic) else value).split())


def typeset(expr: sp.Basic, letters: Mapping[str, str] = {}) -> str:
    """As LaTeX, with a paper's letters."""
    return latex(_opaque(expr, lambda node: rf"{{\left({latex(node, letters)}\right)}}"), letters)


def _opaque(expr: sp.Basic, name: Callable[[sp.Basic], str]) -> sp.Basic:
    constants = {node for node in expr.atoms(sp.Integral, sp.Sum) if node.is_number}
    if not any(term.has(*constants) for total in expr.atoms(sp.Add) for term in total.args):
        return expr
    return sidewise(expr, lambda side: side.xreplace({node: sp.Symbol(name(node)) for node in constants}))
