"""``spiketheory table``."""

import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from spiketheory.cli._options import Digits, Json, Settings, settings
from spiketheory.errors import DomainError, InputError


def command(
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="Formulas from the catalogue.")],
    set_: Settings = None,
    noise: Annotated[
        list[str] | None, typer.Option(metavar="SPEC", help="A noise density. Repeatable.")
    ] = None,
    digits: Digits = 15,
    exact: Annotated[bool, typer.Option("--exact", help="Print closed forms.")] = False,
    across: Annotated[
        str | None, typer.Option(metavar="NAME", help="Lay out a grid, with this parameter across the page.")
    ] = None,
    label: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=TEXT", help="Rename a formula, a parameter, a noise or the title."),
    ] = None,
    format: Annotated[str | None, typer.Option(help="text, csv, json, markdown or latex.")] = None,
    output: Annotated[
        Path | None, typer.Option(help="Write a file. Its suffix is the default format.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(help="Also draw the sweep, in a .pdf, .png or .svg file.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Sweep formulas over parameters and noises, with every digit correctly rounded.

    A parameter takes a list, as in --set ratio=1/4,1/2, or an exact range with its ends, as in
    --set snr=0:2:0.1.
    """
    from spiketheory.output.tables.columns import UNDECIDED
    from spiketheory.output.tables.sweep import Table
    from spiketheory.theory.catalogue import formula

    if as_json and format not in (None, "json"):
        raise InputError(f"give either --json or --format {format}, not both")
    format = "json" if as_json else format
    for stray in (name for name in names if "=" in name):
        raise InputError(f"each parameter needs its own option: write --set {stray}")
    parameters: dict[str, Any] = settings(set_)
    if noise and parameters.setdefault("noise", noise) is not noise:
        raise InputError("noise is set twice")
    table = Table(
        list(map(formula, names)), parameters, digits, exact, across, dict(map(_label, label or []))
    )
    if not any(cell.text or UNDECIDED in cell.notes for _, cells in table.rows() for cell in cells):
        values, cells = next(table.rows())
        place = ", ".join(f"{name} = {v.text}" for name, v in zip(table.parameters, values, strict=True))
        raise DomainError(f"no cell has a value{place and f' (at {place})'}: {cells[0].notes[0]}")
    if plot:
        from spiketheory.output.plots.style import save
        from spiketheory.output.plots.sweeps_and_phases import draw_table

        save(draw_table(table).figure, plot)
    if output:
        table.write(output, format)
    else:
        sys.stdout.writelines(f"{line}\n" for line in table.lines(format or "text"))


def _label(pair: str) -> tuple[str, str]:
    """The name and the text. The name of a noise may hold = between its brackets."""
    for sign in re.finditer("=", pair):
        name, text = pair[: sign.start()], pair[sign.end() :]
        if name.count("(") == name.count(")"):
            return name.strip(), text
    raise InputError(f"--label takes NAME=TEXT, not {pair!r}")
