"""One typed claim, from text to verdict, under a time limit. Only the worker imports SymPy."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Real

from spiketheory.arithmetic.time_limit import Deferred, TimeLimitError, within
from spiketheory.decision.outcome import Evidence, Outcome, Settings, Verdict
from spiketheory.errors import InputError, SpikeTheoryError

LONGEST_LIMIT = 86_400


@dataclass(frozen=True, repr=False)
class Checked(Outcome):
    """The outcome of `check`, with the `domain` on which the claim was read."""

    domain: str = ""

    def __str__(self) -> str:
        verdict, _, rest = super().__str__().partition("\n")
        return f"{verdict}\n  where: {self.domain}\n{rest}" if self.domain else f"{verdict}\n{rest}"

    __repr__ = __str__


def check(claim: str, where: str | Sequence[str] = (), *, time_limit: float = 10, seed: int = 0) -> Checked:
    """Proves, supports or refutes a typed relation, or says why it is undecided.

    Parameters
    ----------
    claim
        An equation, an inequality or a chain of them. It may hold ``Sum(f, (k, a, b))``,
        ``Integral(f, (x, a, b))``, ``diff(f, x)`` and the catalogue's quantities by name. Roots and
        logarithms are principal, and decimals exact. It is false wherever a side is undefined.
    where
        Conditions. Symbols are real, unless one such as ``"n integer"`` or ``"z complex"`` says otherwise.
    time_limit
        In seconds. Then the work is killed, and the verdict is undecided.
    seed
        For the points at which the claim is tried.

    Returns
    -------
    Checked
        With `verdict`, `evidence`, `witness`, the failing `step` of a chain, and a `suggestion`.

    Examples
    --------
    >>> print(check("sqrt(z^2-4) == sqrt(z-2)*sqrt(z+2)", where="z > 2").verdict)
    proved
    >>> check("sqrt(z^2-4) == sqrt(z-2)*sqrt(z+2)", where="z < -2").suggestion
    'holds if `+sqrt(z - 2)*sqrt(z + 2)` is `-sqrt(z - 2)*sqrt(z + 2)` (proved)'
    """
    if not isinstance(claim, str):
        raise InputError(f"check takes text, not {type(claim).__name__}: st.examine takes a Claim in SymPy")
    task = claim, where, Settings(seed=seed, seconds=valid_limit(time_limit))
    try:
        outcome: Checked = within(time_limit, Deferred("spiketheory.ledger.checker:decide"), *task)
    except InputError:
        raise
    except Exception as error:  # on what is typed, SymPy can fail in any way
        why = str(error) if isinstance(error, SpikeTheoryError) else f"the algebra failed: {error!r}"
        return Checked((Evidence("exact", Verdict.UNDECIDED, why),))
    if outcome.verdict is not Verdict.REFUTED:
        return outcome
    with suppress(TimeLimitError):
        hint = within(time_limit / 2, Deferred("spiketheory.ledger.checker:suggest"), *task)
        return replace(outcome, suggestion=hint)
    return outcome


def valid_limit(seconds: float) -> float:
    """A time limit, if it is one."""
    if not (isinstance(seconds, Real) and 0 < seconds <= LONGEST_LIMIT):
        raise InputError(
            f"the time limit must be above 0 and at most {LONGEST_LIMIT} seconds, not {seconds!r}"
        )
    return seconds
