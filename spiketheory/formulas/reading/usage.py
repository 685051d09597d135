"""What the tokens around a name show of it: whether it is a symbol, or may be a function or a stray word."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise

from spiketheory.formulas.reading.tokens import Token

SHOWN = ("(", "[", "{")
"""The opening brackets that show on the page."""

END = Token("end", "")


@dataclass(frozen=True)
class Usage:
    """What a claim and its conditions together show of their names.

    ``w(1 + w)`` is a product because w also stands alone, as one of the `symbols`. In ``G(1 + w)``, nothing
    shows that G is no function. A name among the `lone` ones occurs just once, and may be a stray word.
    """

    symbols: frozenset[str]
    functions: frozenset[str] = frozenset()
    lone: frozenset[str] = frozenset()
    unraised: frozenset[str] = frozenset()
    """The names that occur as more than the whole superscript of a symbol."""
    defined: frozenset[str] = frozenset()
    """The symbols and functions that a file has defined."""

    @classmethod
    def of(
        cls, texts: Collection[list[Token]], functions: Collection[str], symbols: Collection[str]
    ) -> "Usage":
        """From the tokens of every text, and the functions and symbols that the caller defines."""
        pairs = [
            (token, tokens[end] if (end := after_power(tokens, at + 1)) < len(tokens) else END)
            for tokens in texts
            for at, token in enumerate(tokens)
            if token.kind == "name"
        ]
        alone = {name.text for name, after in pairs if after.text not in SHOWN}
        counts = Counter(name.text for name, _ in pairs if not name.letter)
        lone = (name for name, count in counts.items() if count == 1 and len(name) > 1 and name.isalpha())
        unraised = {
            token.text
            for tokens in texts
            for at, token in enumerate(tokens)
            if [t.text for t in tokens[at - 2 : at + 2]] != ["^", "⟨", token.text, "⟩"]
            or (tokens[at - 3].kind != "name" and token.text != "T")
        }
        known = frozenset(symbols)
        return cls(
            known | alone | {"pi", "I"}, frozenset(functions), frozenset(lone) - known, known | unraised
        )


def after_power(tokens: list[Token], at: int) -> int:
    """The position after the exponent that begins here, as in f^2(x). With none, the same position."""
    if [token.text for token in tokens[at : at + 1]] != ["^"]:
        return at
    depth = 0
    for end, token in enumerate(tokens[at + 1 :], at + 2):
        depth += (token.text in ("(", "⟨")) - (token.text in (")", "⟩"))
        if not depth and token.text != "-":
            return at if token.kind == "name" else end
    return at


def in_brackets(tokens: list[Token]) -> tuple[list[str], str]:
    """The tokens directly inside the bracket that comes first, and the one after it.

    An inner bracket counts as its two ends.
    """
    depth, inside = 0, []
    for token, after in pairwise([*tokens, END]):
        depth -= token.text in (")", "]", "}")
        if depth == 1:
            inside.append(token.text)
        depth += token.text in SHOWN
        if not depth:
            return inside, after.text
    return inside, ""
