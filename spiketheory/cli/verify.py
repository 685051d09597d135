"""``spiketheory verify``."""

import json
import os
import secrets
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from spiketheory.cli._options import Json
from spiketheory.errors import InputError


def command(
    targets: Annotated[
        list[str] | None, typer.Argument(metavar="[ID | PAPER | FOLDER | FILE.py | FILE.tex]...")
    ] = None,
    thorough: Annotated[bool, typer.Option("--thorough", help="More digits, points and draws.")] = False,
    mutate: Annotated[bool, typer.Option("--mutate", help="Confirm that altered formulas fail.")] = False,
    seed: Annotated[str, typer.Option(metavar="N | fresh", help="The seed of points and draws.")] = "0",
    noise: Annotated[
        str | None, typer.Option(metavar="SPEC", help="Check the papers' results for this noise density.")
    ] = None,
    where: Annotated[
        list[str] | None,
        typer.Option("--where", metavar="CONDITION", help="For all the displays of a FILE.tex."),
    ] = None,
    time_limit: Annotated[float, typer.Option(metavar="SECONDS", help="For each claim of your own.")] = 30,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Write a page for a referee.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Check the claims of all the papers, or only those named, or those of your own file or folder."""
    from rich.console import Console
    from rich.progress import Progress

    from spiketheory.decision.outcome import Settings, Verdict
    from spiketheory.ledger.run import run_ledger
    from spiketheory.output.reports import terminal as output
    from spiketheory.output.reports.mutants import print_mutants, with_mutants

    console = Console(stderr=True, highlight=False)
    settings = replace(Settings.thorough() if thorough else Settings(), seed=_seed(seed))
    if seed == "fresh":
        console.print(f"seed {settings.seed}")
    if report and (report.is_dir() or not (report.parent.is_dir() and os.access(report.parent, os.W_OK))):
        raise InputError(f"cannot write the report to {report}")
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Verifying", total=None)

        def progress(done: int, total: int) -> None:
            bar.update(task, completed=done, total=total)
            if not console.is_terminal and total > 1:
                console.print(f"verified {done} of {total} files")

        ledger = run_ledger(
            *(targets or ()),
            settings=settings,
            mutate=mutate,
            noise=noise,
            where=where or (),
            time_limit=time_limit,
            formulas=bool(report or as_json),
            progress=progress,
        )
    if report:
        from spiketheory.output.reports.pages import write_report

        write_report(ledger, report)
    if as_json:
        document = output.as_json(ledger) | {"seed": settings.seed}
        print(json.dumps(with_mutants(document, ledger) if mutate else document, indent=1))
    else:
        output.print_summary(ledger)
        if ledger.mutants:
            print_mutants(ledger.mutants)
    survivors = [Verdict.UNDECIDED] if ledger.mutants and ledger.mutants.survived else []
    raise typer.Exit(Verdict.worst([ledger.verdict, *survivors]).exit_status)


def _seed(text: str) -> int:
    if text != "fresh" and not (text.isascii() and text.isdigit() and len(text) < 40):
        raise InputError(f"--seed takes a whole number from 0 on, or 'fresh', and not {text!r}")
    return secrets.randbelow(10**9) if text == "fresh" else int(text)
