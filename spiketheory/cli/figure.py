"""``spiketheory figure``."""

from pathlib import Path
from typing import Annotated

import typer

from spiketheory.cli._options import Seed
from spiketheory.errors import InputError


def command(
    id: Annotated[str, typer.Argument(help="PAPER:NUMBER, such as jcl:1, or all.")],
    full: Annotated[bool, typer.Option("--full", help="Use the papers' own sizes and draws.")] = False,
    output: Annotated[
        Path, typer.Option(metavar="PATH", help="A .png, .pdf or .svg file, or a folder.")
    ] = Path(),
    format: Annotated[
        str | None, typer.Option(help="png, pdf or svg, for files in a folder. By default, png.")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Redraw the papers' figures, with the theory over a new simulation, and print each file's path."""
    from spiketheory.output.plots.figures import figure, figures

    if format not in (None, "png", "pdf", "svg"):
        raise InputError(f"the format is png, pdf or svg, not {format!r}")
    is_file = bool(output.suffix) and not output.is_dir()
    if is_file and id == "all":
        raise InputError(f"all the figures need a folder, not the file {output}")
    if is_file and format and output.suffix.lower() != f".{format}":
        raise InputError(f"{output} is not a .{format} file")
    if not is_file and id in ("all", *figures()):
        output.mkdir(parents=True, exist_ok=True)
    for each in figures() if id == "all" else [id]:
        path = output if is_file else output / f"{each.replace(':', '-')}.{format or 'png'}"
        figure(each, path, full=full, seed=seed)
        print(path, flush=True)
