"""Options that several commands share."""

from typing import Annotated

import typer

from spiketheory.errors import InputError

Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Give a parameter its value.")
]
NoiseSpec = Annotated[str | None, typer.Option("--noise", metavar="SPEC", help="The noise density.")]
Digits = Annotated[int, typer.Option("--digits", help="Significant digits.")]
Seed = Annotated[int, typer.Option("--seed", min=0, help="The seed of the random draws.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def settings(pairs: list[str] | None) -> dict[str, str]:
    """The text given for each parameter by ``--set``."""
    values: dict[str, str] = {}
    for pair in pairs or []:
        name, _, value = (part.strip() for part in pair.partition("="))
        if not name or not value:
            raise InputError(f"--set takes NAME=VALUE, not {pair!r}")
        if name in values:
            raise InputError(f"{name} is set twice")
        values[name] = value
    return values
