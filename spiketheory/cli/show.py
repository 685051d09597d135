"""``spiketheory show``."""

from typing import Annotated

import typer


def command(name: Annotated[str, typer.Argument(metavar="ID | NAME")]) -> None:
    """Show one claim, such as jcl:4.11, or one formula, such as spiked_mean.overlap."""
    from spiketheory.output import ledger as output
    from spiketheory.theory.catalogue import formula
    from spiketheory.verify.ledger import run_ledger

    if ":" not in name:
        return output.print_formula(formula(name))
    ledger = run_ledger(name)
    for entry in ledger.entries:
        output.print_entry(entry)
    for row, reason in ledger.unchecked.items():
        print(f"{row}  unchecked: {reason}")
    raise typer.Exit(ledger.verdict.exit_status)
