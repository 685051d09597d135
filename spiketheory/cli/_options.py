"""Options that several commands share."""

import re
from typing import Annotated

import typer

from spiketheory.errors import InputError

Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Give a parameter its value.")
]
Noises = Annotated[list[str] | None, typer.Option("--noise", metavar="SPEC", help="The noise density.")]
Digits = Annotated[int, typer.Option("--digits", help="Significant digits.")]
Seed = Annotated[int, typer.Option("--seed", min=0, help="The seed of the random draws.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def settings(pairs: list[str] | None, noises: list[str] | None = None) -> dict[str, str]:
    """The text given for each parameter by ``--set``, which may hold several, and by ``--noise``."""
    values: dict[str, str] = {}
    pairs = [pair for several in pairs or [] for pair in _assignments(several.strip())]
    for pair in [*pairs, *(f"noise={noise}" for noise in noises or [])]:
        name, _, value = (part.strip() for part in pair.partition("="))
        if not name or not value:
            raise InputError(f"--set takes NAME=VALUE, not {pair!r}")
        if name in values:
            raise InputError(f"{name} is set twice")
        values[name] = re.sub(r"^\[([^][]+)]$", r"\1", value)
    return values


def _assignments(text: str) -> list[str]:
    """The text, cut before each NAME= that is outside all round brackets."""
    gaps = re.finditer(r"[,\s]+(?=\w+\s*=)", text)
    for gap in (gap for gap in gaps if text.count("(", 0, gap.start()) == text.count(")", 0, gap.start())):
        return [text[: gap.start()], *_assignments(text[gap.end() :])]
    return [text]
