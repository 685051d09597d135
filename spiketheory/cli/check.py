"""``spiketheory check``."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from spiketheory.cli._options import Json, Seed

CONTEXT = {"ignore_unknown_options": True}  # a claim may begin with a minus sign


def command(
    claim: Annotated[str, typer.Argument(metavar='"LHS == RHS"', help="An equation, inequality or chain.")],
    where: Annotated[
        list[str] | None,
        typer.Option("--where", metavar="CONDITION", help='Such as "0 < w < 1", "n integer" or "z complex".'),
    ] = None,
    time_limit: Annotated[float, typer.Option(metavar="SECONDS", help="Then the verdict is undecided.")] = 10,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Prove or refute a formula of your own.

    It may hold Sum(f, (k, a, b)), Integral(f, (x, a, b)), diff(f, x), and quantities such as
    spiked_mean.outlier(snr=w, ratio=d).
    """
    from spiketheory.ledger.text.checking import check

    outcome = check(claim, where or (), time_limit=time_limit, seed=seed)
    names = ("verdict", "evidence", "witness", "read_as", "step", "suggestion", "domain", "findings")
    keys = {name: getattr(outcome, name) for name in names}
    print(json.dumps(keys, default=asdict, indent=1) if as_json else outcome)
    raise typer.Exit(outcome.verdict.exit_status)
