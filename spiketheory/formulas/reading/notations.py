"""Chooses the parser for each text: typed formulas, or LaTeX."""

from collections.abc import Collection, Sequence

from spiketheory.errors import ParseError
from spiketheory.formulas.reading.grammar import Parser, Usage
from spiketheory.formulas.reading.tokens import typed_tokens

LONGEST_TEXT = 5000


def parsers(
    texts: Sequence[str], functions: Collection[str] = (), symbols: Collection[str] = ()
) -> list[Parser]:
    """A parser for each text. They share what the texts show of their names, beside those known."""
    for text in texts:
        if not isinstance(text, str):
            raise ParseError(f"expected a formula as text, such as 'x > 0', and got {type(text).__name__}")
        if len(text) > LONGEST_TEXT:
            raise ParseError(f"the formula has {len(text)} characters, and the limit is {LONGEST_TEXT}")
    tokens = list(map(typed_tokens, texts))
    usage = Usage.of(tokens, functions, symbols)
    return [Parser(text, own, usage) for text, own in zip(texts, tokens, strict=True)]
