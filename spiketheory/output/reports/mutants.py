"""What became of the mutants of a ledger, as terminal text and as JSON."""

from dataclasses import asdict
from typing import Any

from spiketheory.decision.outcome import Mutants
from spiketheory.ledger.entries import Ledger


def with_mutants(document: dict[str, Any], ledger: Ledger) -> dict[str, Any]:
    """The ledger's JSON, with the mutants of each claim and of the whole run."""
    pairs = zip(document["claims"], ledger.entries, strict=True)
    claims = [claim | {"mutants": asdict(entry.mutants or Mutants())} for claim, entry in pairs]
    return document | {"claims": claims, "mutants": asdict(ledger.mutants or Mutants())}


def print_mutants(mutants: Mutants) -> None:
    """Those that were not refuted, and then the counts."""
    for heading, left in (
        ("Mutants below the resolution of a simulation or an approximation", mutants.below_resolution),
        ("Mutants that survived", mutants.survived),
    ):
        if left:
            print(f"\n{heading}", *left, sep="\n  ")
    unseen, survived = len(mutants.below_resolution), len(mutants.survived)
    refuted = mutants.tried - unseen - survived
    print(f"\n{mutants.tried} mutants: {refuted} refuted, {unseen} below resolution, {survived} survived.")
