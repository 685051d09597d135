"""Chooses the parser for each text: typed formulas, or LaTeX."""

import re
from collections.abc import Collection, Sequence

from spiketheory.errors import ParseError
from spiketheory.formulas.reading.grammar import Parser
from spiketheory.formulas.reading.tokens import typed_tokens
from spiketheory.formulas.reading.usage import Usage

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
    is_latex = [bool(re.search(r"[\\$]|[_^]\{", text)) for text in texts]
    if not any(is_latex):
        tokens, kinds = list(map(typed_tokens, texts)), [Parser] * len(texts)
    else:  # only LaTeX needs its library
        from spiketheory.formulas.reading.latex.latex_grammar import (
            LatexParser,
            with_constants,
            with_differentials,
        )
        from spiketheory.formulas.reading.latex.lexer import latex_tokens

        own = zip(texts, is_latex, strict=True)
        tokens = with_constants(
            [with_differentials(latex_tokens(t)) if latex else typed_tokens(t) for t, latex in own]
        )
        kinds = [LatexParser if latex else Parser for latex in is_latex]
    usage = Usage.of(tokens, functions, symbols)
    return [kind(text, own, usage) for kind, text, own in zip(kinds, texts, tokens, strict=True)]
