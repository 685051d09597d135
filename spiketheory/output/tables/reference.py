"""The catalogue as a Markdown page."""

from collections.abc import Iterator
from itertools import groupby

from spiketheory.formulas.notation import latex
from spiketheory.theory.catalogue import formula, names

LONGEST = 420
"""Longer LaTeX is left to ``spiketheory show``."""


def reference() -> Iterator[str]:
    """The lines of the page: a table for each family."""
    yield "# Formula reference\n"
    yield "`spiketheory show --all` generates this page. `spiketheory show NAME` adds the domain."
    yield "[conventions.md](conventions.md) explains the parameters. λ stands for `snr`, and d for `ratio`."
    ordered = sorted(names(), key=lambda name: name.rpartition(".")[0])
    for family, members in groupby(ordered, lambda name: name.rpartition(".")[0]):
        yield f"\n## `{family}`\n\n| name | meaning | formula | source |\n|---|---|---|---|"
        for member in map(formula, members):
            needed = {symbol.name for symbol in member.expr.free_symbols}
            arguments = ", ".join(name for name in member.parameters if name in needed)
            typeset = latex(member.expr)
            cells = (
                f"`{member.name.rpartition('.')[2]}({arguments})`",
                member.summary,
                f"$`{typeset}`$" if len(typeset) <= LONGEST else "see `show`",
                member.source,
            )
            yield "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"
