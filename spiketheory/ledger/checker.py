"""The part of `check` that runs in the worker process."""

from collections.abc import Sequence

from spiketheory.decision.outcome import Settings
from spiketheory.ledger.checking import Checked
from spiketheory.ledger.claim import Claim
from spiketheory.ledger.mutation import suggestion
from spiketheory.ledger.witnesses import examine


def decide(text: str, where: str | Sequence[str], settings: Settings) -> Checked:
    """The verdict on a typed claim."""
    settings = settings.started()
    domain = (claim := _read(text, where)).domain
    return Checked(examine(claim, settings).findings, domain=str(domain) if domain.symbols else "")


def suggest(text: str, where: str | Sequence[str], settings: Settings) -> str | None:
    """A repair of a refuted claim, if one is found in a quarter of the time limit."""
    return settings.patiently(0.25, lambda: suggestion(_read(text, where), settings))


def _read(text: str, where: str | Sequence[str]) -> Claim:
    return Claim("the claim", text, printed=text, where=where)
