"""How the package's symbols are typeset: with the papers' letters."""

from collections.abc import Mapping

import sympy as sp

LETTERS = {
    "snr": r"\lambda",
    "ratio": "d",
    "fisher": "F_{g}",
    "fisher_diagonal": "F_{g,d}",
    "g_h": "G^{H}",
    "w4_tilde": r"\tilde{w}_{4}",
    "second_fisher": "G",
    "ell": r"\ell",
    "d_minus": "d_{-}",
    "d_plus": "d_{+}",
    "f_minus": "f(-2)",
    "f_plus": "f(2)",
}


def latex(expr: sp.Basic, letters: Mapping[str, str] = {}) -> str:
    """LaTeX for an expression or a condition. `letters` gives other ones for the symbols of some names."""
    known = {**LETTERS, **letters}
    names = {symbol: known[symbol.name] for symbol in expr.atoms(sp.Symbol) if symbol.name in known}
    return str(sp.latex(expr, symbol_names={symbol: f"{{{name}}}" for symbol, name in names.items()}))
