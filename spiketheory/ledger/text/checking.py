"""One typed claim, from text to verdict, under a time limit. Only the worker imports SymPy."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Real

from spiketheory.arithmetic.time_limit import Deferred, TimeLimitError, within
from spiketheory.decision.outcome import Evidence, Outcome, Settings, Verdict
from spiketheory.errors import InputError

LONGEST_LIMIT = 86_400
READING_SECONDS = 10


@dataclass(frozen=True, repr=False)
class Checked(Outcome):
    """The outcome of `check`, with how the claim and its conditions were read, and its `domain`."""

    domain: str = ""
    read_as: str = ""

    def __str__(self) -> str:
        verdict, _, rest = super().__str__().partition("\n")
        return f"{verdict}\n  read as: {self.read_as}\n{rest}"

    __repr__ = __str__


def check(
    claim: str,
    where: str | Sequence[str] = (),
    *,
    time_limit: float = 10,
    seed: int = 0,
    suggest: bool = True,
) -> Checked:
    """Proves, supports or refutes a typed relation, or says why it is undecided.

    Parameters
    ----------
    claim
        An equation, an inequality or a chain of them. It is typed text or LaTeX, and may hold
        sums, products, integrals, derivatives, limits and the catalogue's quantities by name. Roots and
        logarithms are principal, and decimals exact. It is false wherever a side is undefined.
    where
        Conditions. Symbols are real, unless one such as ``"n integer"`` or ``"z complex"`` says otherwise.
    time_limit
        In seconds. Then the work is killed, and the verdict is undecided.
    seed
        For the points at which the claim is tried.
    suggest
        Whether to look for a small repair of a refuted claim, which can take longer than the verdict.

    Returns
    -------
    Checked
        With `verdict`, `evidence`, `witness`, `read_as`, the failing `step` of a chain, and a `suggestion`.

    Examples
    --------
    >>> print(check("sqrt(z^2-4) == sqrt(z-2)*sqrt(z+2)", where="z > 2").verdict)
    proved
    >>> check("sqrt(z^2-4) == sqrt(z-2)*sqrt(z+2)", where="z < -2").suggestion
    'holds if `+sqrt(z - 2)*sqrt(z + 2)` is `-sqrt(z - 2)*sqrt(z + 2)` (proved)'
    """
    if not isinstance(claim, str):
        raise InputError(f"check takes text, not {type(claim).__name__}: st.examine takes a Claim in SymPy")
    text = claim, [where] if isinstance(where, str) else list(where)
    settings = Settings(seed=seed, seconds=valid_limit(time_limit))
    try:
        checked: Checked = within(max(time_limit, READING_SECONDS), _in_worker("read"), *text)
    except TimeLimitError:
        raise InputError("the claim is too large to be read in time") from None
    except ArithmeticError:
        raise InputError("the claim holds a number that cannot be worked with") from None
    try:
        checked = replace(checked, findings=within(time_limit, _in_worker("decide"), *text, settings))
    except TimeLimitError as error:
        return replace(checked, findings=(Evidence("exact", Verdict.UNDECIDED, str(error)),))
    if suggest and checked.verdict is Verdict.REFUTED:
        with suppress(TimeLimitError):
            return replace(checked, suggestion=within(time_limit / 2, _in_worker("suggest"), *text, settings))
    return checked


def _in_worker(name: str) -> Deferred:
    return Deferred(f"spiketheory.ledger.text.checker:{name}")


def valid_limit(seconds: float) -> float:
    """A time limit, if it is one."""
    if not (isinstance(seconds, Real) and 0 < seconds <= LONGEST_LIMIT):
        raise InputError(
            f"the time limit must be above 0 and at most {LONGEST_LIMIT} seconds, not {seconds!r}"
        )
    return seconds
