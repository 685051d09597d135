"""The totals of a ledger, in the words that the terminal and the pages share."""

from collections import Counter
from collections.abc import Iterable
from statistics import median

from spiketheory.decision.outcome import Verdict
from spiketheory.ledger.entries import Entry, Ledger

HEADINGS = {
    "result": "Errata that change a result",
    "slip": "Slips that change no result",
    "transcription": "Likely faults of the transcription",
}
SPECIAL = "in a special case"

_COUNTED = {
    "result": ("changes a result", "change a result"),
    "slip": ("is a slip", "are slips"),
    "transcription": ("is likely the transcription's", "are likely the transcription's"),
}


def tally(entries: Iterable[Entry]) -> dict[str, int]:
    """The rows by their verdict. Those that hold in a special case alone are counted apart."""
    counts = Counter(SPECIAL if e.special_cases and e.standing.holds else e.standing for e in entries)
    return {name: counts[name] for name in Verdict} | ({SPECIAL: counts[SPECIAL]} if counts[SPECIAL] else {})


def errata_count(ledger: Ledger) -> str:
    """A sentence that counts the errata by kind, or nothing if there are none."""
    kinds = Counter(mistake.erratum.kind for mistake in ledger.mistakes)
    each = ", ".join(f"{count} {_COUNTED[kind][count > 1]}" for kind, count in kinds.items())
    return f"{kinds.total()} {'errata' if kinds.total() > 1 else 'erratum'}: {each}." if kinds else ""


def resolutions(ledger: Ledger) -> str:
    """A sentence on how sharp the simulations were, or nothing if there were none."""
    found = [entry.resolution for entry in ledger.entries if entry.resolution is not None]
    return f"Simulated rows: {len(found)}, with a median resolution of {median(found):.1%}." if found else ""
