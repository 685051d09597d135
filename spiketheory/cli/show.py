"""``spiketheory show``."""

from typing import Annotated

import typer

from spiketheory.errors import InputError


def command(
    name: Annotated[str | None, typer.Argument(metavar="ID | NAME")] = None,
    everything: Annotated[bool, typer.Option("--all", help="List every formula, in Markdown.")] = False,
) -> None:
    """Show one claim, such as jcl:4.11, or one formula, such as spiked_mean.overlap."""
    if everything == (name is not None):
        raise InputError("give a claim's id, a formula's name, or --all")
    if name is None:
        from spiketheory.output.tables.reference import reference

        print(*reference(), sep="\n")
    elif ":" not in name:
        from spiketheory.output.reports.terminal import print_formula
        from spiketheory.theory.catalogue import formula

        print_formula(formula(name))
    else:
        from spiketheory.ledger.run import run_ledger
        from spiketheory.output.reports.terminal import print_entry

        ledger = run_ledger(name)
        for entry in ledger.entries:
            print_entry(entry, ledger)
        for row, reason in ledger.unchecked.items():
            print(f"{row}  unchecked: {reason}")
        raise typer.Exit(ledger.verdict.exit_status)
