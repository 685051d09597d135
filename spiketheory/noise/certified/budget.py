"""A limit on the processor time of a loop whose steps are all short."""

import time

from spiketheory.errors import PrecisionError

SECONDS = 15.0


class Budget:
    """`SECONDS` of this thread's processor time, and more for many bits."""

    def __init__(self, bits: int = 0):
        self._seconds = SECONDS * (1 + bits // 600)
        self._deadline = time.thread_time() + self._seconds

    def check(self, work: str) -> None:
        """Raise `PrecisionError` if the time is spent."""
        if time.thread_time() > self._deadline:
            raise refusal(f"{work} takes more than {self._seconds:g} s")


def refusal(reason: str) -> PrecisionError:
    """The error for giving up."""
    return PrecisionError(f"the density's integrals cannot be guaranteed: {reason}")
