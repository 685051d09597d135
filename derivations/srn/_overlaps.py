"""The derived overlaps of each method, as letters in which SRN's prose can be written."""

from sympy import Basic, Eq, Rational, symbols

import spiketheory as st

from ._notation import a, b, q_x, q_y

self_x, self_y, joint_x, joint_y, cross_x, cross_y = letters = symbols(
    "self_x self_y joint_x joint_y cross_x cross_y", real=True
)

additive, latent = (
    {letter: st.formula(f"{model}.{letter.name.replace('_', '.overlap_')}").expr for letter in letters}
    for model in ("additive", "latent")
)


def at(**values: str | int) -> list[Basic]:
    """The conditions that fix some of a, b, q_x and q_y."""
    return [Eq(symbol, Rational(values[symbol.name])) for symbol in (a, b, q_x, q_y) if symbol.name in values]
