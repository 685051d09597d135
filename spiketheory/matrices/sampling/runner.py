"""Seeded draws in batches, on any number of workers.

Each batch has its own seed, and the batches depend on the sampler alone. So the draws are the same
wherever they are made.
"""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.random import Generator

from spiketheory.arithmetic.workers import in_parallel, memory_limit
from spiketheory.errors import InputError

Record = dict[str, Any]
"""What is kept of one draw, by name. The records of several draws have a row for each."""

_BATCH, _TASK, _WORTH_WORKERS = 0.003, 0.2, 2.0
"""In seconds: the work that shares a seed, that a worker takes at once, and that repays starting workers."""


@dataclass(frozen=True)
class Sampler:
    """A way to draw records.

    `name` seeds the draws. `seconds` and `memory` are rough costs of one draw. `stacked`, if there is one,
    makes a given number of records at once.
    """

    name: str
    record: Callable[[Generator], Record]
    seconds: float = 1e-3
    memory: float = 0
    stacked: Callable[[Generator, int], Record] | None = None

    def then(
        self, step: Callable[[Record, Generator], Record], seconds: float = 0, memory: float = 0
    ) -> "Sampler":
        """The sampler that keeps what `step` makes of each record."""
        record = partial(_chained, self.record, step)
        return replace(
            self, record=record, seconds=self.seconds + seconds, memory=self.memory + memory, stacked=None
        )

    def batch(self, seed: int, start: int, count: int) -> Record:
        """The records of the `count` draws that begin at the index `start`."""
        entropy = np.random.SeedSequence(seed, spawn_key=(zlib.crc32(self.name.encode()), start))
        rng = Generator(np.random.SFC64(entropy))
        if self.stacked:
            return self.stacked(rng, count)
        return _joined([self.record(rng) for _ in range(count)], np.array)


def run(
    samplers: Sequence[Sampler], draws: int, seed: int, workers: int | None = 1, progress: bool = False
) -> list[Record]:
    """The records of `draws` draws from each sampler.

    With `workers` None, it takes joblib's configured back end if there is one, and else as many cores as the
    work repays and the memory holds.
    """
    room = fitting(max(sampler.memory for sampler in samplers) + 64 * draws * len(samplers))
    seconds = draws * sum(sampler.seconds for sampler in samplers)
    tasks = (
        (index, sampler, seed, starts)
        for index, sampler in enumerate(samplers)
        for starts in _shares(sampler, draws)
    )
    results = _executed(tasks, workers, seconds, room)
    if progress and seconds > 0.5:
        results = _shown(results, draws * len(samplers))
    parts: list[list[Record]] = [[] for _ in samplers]
    for index, _, records in results:
        parts[index].append(records)
    return [_joined(part, np.concatenate) for part in parts]


def fitting(memory: float) -> int:
    """How many times this many bytes fit in the memory that the process may use. It refuses if none do."""
    usable = 0.75 * memory_limit()
    if memory > usable:
        raise InputError(
            f"this needs about {memory / 1e9:.3g} GB of memory, and {usable / 1e9:.3g} GB can be used: "
            "lower the size or the draws"
        )
    return int(usable // max(memory, 1))


_Task = tuple[int, Sampler, int, range]
_Result = tuple[int, int, Record]


def _shares(sampler: Sampler, draws: int) -> Iterator[range]:
    """The draws of each task. The step of a range is the size of a batch."""
    batch = max(1, int(_BATCH / sampler.seconds))
    share = batch * max(1, int(_TASK / (batch * sampler.seconds)))
    return (range(start, min(start + share, draws), batch) for start in range(0, draws, share))


def _executed(tasks: Iterable[_Task], workers: int | None, seconds: float, room: int) -> Iterator[_Result]:
    import joblib

    backend, configured = joblib.parallel.get_active_backend()
    if type(backend).__module__.startswith("joblib._parallel_backends"):  # the workers share this machine
        automatic = joblib.cpu_count() if seconds > _WORTH_WORKERS else 1
        workers = min(room, joblib.effective_n_jobs(workers or configured or automatic))
    with _threads().limit(limits=1):
        yield from in_parallel(_task, tasks, workers or -1)


def _task(index: int, sampler: Sampler, seed: int, starts: range) -> _Result:
    with _threads().limit(limits=1):  # more threads would compete with the workers, and change the rounding
        batches = [sampler.batch(seed, start, min(starts.step, starts.stop - start)) for start in starts]
    return index, starts.stop - starts.start, _joined(batches, np.concatenate)


def _shown(results: Iterable[_Result], total: int) -> Iterator[_Result]:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=console.is_terminal, redirect_stdout=False) as bar:
        task = bar.add_task("Drawing", total=total)
        for result in results:
            bar.advance(task, result[1])
            yield result


@cache
def _threads() -> Any:
    import scipy.linalg  # noqa: F401  (its BLAS must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _chained(
    record: Callable[[Generator], Record], step: Callable[[Record, Generator], Record], rng: Generator
) -> Record:
    return step(record(rng), rng)


def _joined(records: Sequence[Record], join: Callable[[list[Any]], Any]) -> Record:
    return {key: join([record[key] for record in records]) for key in records[0]}
