"""A limit on the processor time of a loop whose steps are all short."""

import time
from typing import NoReturn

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
            self.refuse(f"{work} takes more than {self._seconds:g} s")

    @staticmethod
    def refuse(reason: str) -> NoReturn:
        """Give up, and say why."""
        raise PrecisionError(f"the density's integrals cannot be guaranteed: {reason}")
