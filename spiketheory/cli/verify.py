"""``spiketheory verify``."""

import json
from typing import Annotated

import typer

from spiketheory.cli._options import Json


def command(
    targets: Annotated[list[str] | None, typer.Argument(metavar="[ID | PAPER | FILE.py]...")] = None,
    as_json: Json = False,
) -> None:
    """Check the claims of both papers, or only those named."""
    from rich.console import Console
    from rich.progress import Progress

    from spiketheory.output import ledger as output
    from spiketheory.verify.ledger import run_ledger

    console = Console(stderr=True)
    with Progress(console=console, transient=True) as bar:
        task = bar.add_task("Verifying", total=None)

        def progress(done: int, total: int) -> None:
            bar.update(task, completed=done, total=total)
            if not console.is_terminal and total > 1:
                console.print(f"verified {done} of {total} files", highlight=False)

        ledger = run_ledger(*(targets or ()), progress=progress)
    if as_json:
        print(json.dumps(output.as_json(ledger), indent=1))
    else:
        output.print_summary(ledger)
    raise typer.Exit(ledger.verdict.exit_status)
