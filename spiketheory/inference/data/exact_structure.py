"""Structure that is exact, and so neither signal nor noise: it is set aside before anything is tested.

Rows may be blank, repeated or interpolated. Columns may be constant, repeated, or tied by a linear
constraint. Random projections find the suspects, in a few passes over the data.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from spiketheory.errors import InputError
from spiketheory.inference.data.datasets import Dataset
from spiketheory.inference.data.inputs import Array, Mask, listed

_EXACT = 1e-8
"""A relation is exact if it leaves less than this share of the variance, as rounding to five digits does."""

_PROBES = 8


@dataclass(frozen=True)
class Rows:
    """The rows that are no independent samples: `blank` ones say nothing, and the `derived` repeat others."""

    blank: Mask
    derived: Mask
    notes: list[str]

    @property
    def used(self) -> Mask:
        """The others."""
        return ~(self.blank | self.derived)

    @classmethod
    def of(cls, dataset: Dataset) -> "Rows":
        """Where the entries take so few values that rows agree by chance, only empty ones are set aside."""
        data, missing = dataset.values, np.isnan(dataset.values)
        empty = np.zeros(len(data), bool)
        if missing.any():
            filled = missing[:, missing.mean(axis=0) <= 0.5]
            data, empty = _with_means(data), 2 * filled.sum(axis=1) > filled.shape[1]
        blank, repeated, interpolated = (found & ~empty for found in _suspect_rows(data))
        if (blank | repeated | interpolated).any() and _agree_by_chance(data):
            blank = repeated = interpolated = np.zeros(len(data), bool)
        kinds = {
            "Rows that are mostly missing": empty,
            "Blank or filled-in rows": blank,
            "Repeats of earlier rows": repeated & ~blank,
            "Rows interpolated between their neighbours": interpolated & ~blank & ~repeated,
        }
        notes = [
            f"{kind} were set aside: {listed(dataset.row_names(np.flatnonzero(found)))}."
            for kind, found in kinds.items()
            if found.any()
        ]
        return cls(blank | empty, repeated | interpolated, notes)


def _suspect_rows(data: Array) -> tuple[Mask, Mask, Mask]:
    """The rows that are blank, that repeat an earlier one, and that lie midway between their neighbours."""
    spread = np.ptp(data[:: 1 + len(data) // 200], axis=0)
    prints = data @ (_probes(data.shape[1]) / np.where(spread > 0, spread, np.inf)[:, None])
    prints -= prints.mean(axis=0)
    sizes = np.linalg.norm(prints, axis=1)
    order = np.argsort(prints[:, 0])
    ties = np.flatnonzero(np.diff(prints[order, 0]) <= 1e-9 * sizes.mean())
    suspects = np.unique(order[np.concatenate([ties, ties + 1])])
    first_seen: dict[bytes, int] = {}
    original = np.arange(len(data))
    original[suspects] = [first_seen.setdefault(data[row].tobytes(), row) for row in suspects]

    blank = data[:, 0] == data[:, -1]
    blank[blank] = np.ptp(data[blank], axis=1) == 0
    # A row that was filled in with the columns' means or medians lies at the centre.
    blank |= sizes < np.where(np.bincount(original)[original] > 1, 0.25, 1e-4) * np.quantile(sizes, 0.75)
    steps, bends = (np.linalg.norm(np.diff(prints, n, axis=0), axis=1) for n in (1, 2))
    return blank, original != np.arange(len(data)), np.pad(bends < 1e-3 * steps[1:], 1)


def _agree_by_chance(data: Array) -> bool:
    """Whether any two rows might be equal if the columns were independent."""
    rows = {row.tobytes(): row for row in data[:: 1 + len(data) // 200]}
    tallies = (np.unique_counts(column).counts for column in np.transpose([*rows.values()])[:2000])
    log_chance = sum(np.log(counts @ counts / len(rows) ** 2) for counts in tallies)
    return bool(log_chance + 2 * np.log(len(data)) > np.log(0.01))


@dataclass(frozen=True)
class Columns:
    """The columns that are `kept` for analysis, and how all the others follow from them.

    Up to a constant, column j is ``factor[j]`` times column ``source[j]``. Each column w of `constraints` has
    a constant ``data @ w``. That was brought about by subtracting multiples of the same column of `removed`.
    """

    kept: Mask
    source: NDArray[np.intp]
    factor: Array
    constraints: Array
    removed: Array
    notes: list[str]

    @classmethod
    def of(cls, dataset: Dataset, data: Array, *, only_constant: bool = False) -> "Columns":
        """Those of `data`, which are some rows of the `dataset`."""
        size, missing = data.shape[1], np.isnan(data)
        empty, held = np.zeros(size, bool), _held(data) & (not only_constant)
        if missing.any():
            empty = missing.mean(axis=0) > 0.5
            complete = ~missing[:, ~empty].any(axis=1)
            data = _with_means(data)
        spread = np.ptp(data, axis=0)
        varies = (spread > 1e-14 * abs(data[0])) & ~empty & ~held
        kinds = {
            "Mostly missing columns": empty,
            "Columns that hold each value for several rows, as if sampled less often,": held & ~empty,
            "Constant columns": ~(varies | empty | held),
        }
        notes = [
            f"{kind} were left out: {listed(dataset.column_names(np.flatnonzero(found)))}."
            for kind, found in kinds.items()
            if found.any()
        ]
        source, factor, none = np.arange(size), 1.0 * varies, np.zeros((size, 0))
        if only_constant or varies.sum() < 2:
            return cls(varies, source, factor, none, none, notes)
        if missing.any() and complete.sum() >= 30:
            data = data[complete]
        spread = np.where(varies, spread, np.inf)
        for copy, original, multiple in _copies(data, spread):
            source[copy], factor[copy] = original, multiple
        kept = varies & (source == np.arange(size))
        if len(copies := np.flatnonzero(varies & ~kept)):
            pairs = zip(dataset.column_names(copies), dataset.column_names(source[copies]), strict=True)
            notes.append(f"Repeated columns were set aside: {listed([f'{a} (as {b})' for a, b in pairs])}.")

        constraints, removed, derived, note = _constraints(data, np.where(kept, spread, np.inf))
        kept[derived] = False
        if derived:
            names = listed(dataset.column_names(sorted(derived)))
            notes.append(f"Columns that are linear combinations of others were set aside: {names}.")
        return cls(kept, source, factor, constraints, removed, notes + note)

    @property
    def lost(self) -> Array:
        """As columns, the directions among the kept columns that the constraints took from the noise."""
        removed = self.removed[self.kept]
        return removed[:, removed.any(axis=0)]

    def padded(self, vectors: Array) -> Array:
        """Rows with an entry for each kept column, with 0 put in for the others."""
        result = np.zeros((len(vectors), len(self.kept)))
        result[:, self.kept] = vectors
        return result

    def restored(self, vectors: Array) -> Array:
        """Rows in the data's units, extended to all the columns so that they obey the exact structure."""
        result = self.padded(vectors)
        if self.constraints.size:
            weights = np.linalg.solve(self.constraints.T @ self.removed, (result @ self.constraints).T)
            result -= (self.removed @ weights).T
        return result[:, self.source] * self.factor


def _held(data: Array) -> Mask:
    """The columns that repeat each new value for some rows, as quarterly figures do among monthly ones.

    Their steps come together and look like spikes. One or two do no harm, and a majority sets the pace.
    """
    top = data[:1000]
    steps = abs(np.diff(top, axis=0))
    changes = np.sum(steps > 0, axis=0)
    held = (changes >= 5) & (changes <= np.sum(steps == 0, axis=0))
    values = np.sum(np.diff(np.sort(top[:, held], axis=0), axis=0) > 0, axis=0)
    held[held] = values > 0.8 * changes[held]
    return np.asarray(held & (3 <= held.sum() <= len(held) / 2))


def _copies(data: Array, spread: Array) -> list[tuple[int, int, float]]:
    """Each column that repeats an earlier one in other units, with that one and the factor between them."""
    if len(data) < 10:
        return []
    probes = _probes(len(data))
    prints = ((probes - probes.mean(axis=0)).T @ data / spread).T
    prints /= np.copysign(np.linalg.norm(prints, axis=1), prints[:, 0])[:, None] + np.finfo(float).tiny
    _, first, group = np.unique(prints.round(2), axis=0, return_index=True, return_inverse=True)
    found = []
    for copy in np.flatnonzero((first[group] != np.arange(len(spread))) & np.isfinite(spread)):
        pair = [copy, first[group[copy]]]
        (own, cross), (_, other) = np.cov(data[:, pair].T / spread[pair, None])
        if cross**2 > (1 - _EXACT) * own * other:
            found.append((int(copy), int(pair[1]), cross / other * spread[copy] / spread[pair[1]]))
    return found


def _constraints(data: Array, spread: Array) -> tuple[Array, Array, list[int], list[str]]:
    """The constraints among the columns of finite `spread`, and the direction that each removed.

    Also the columns that others determine, and a note on the constraints that single out no column.
    """
    inside = np.isfinite(spread)
    null, deviations = _null_space(data, spread)
    if 2 * null.shape[1] > inside.sum() or inside.sum() - null.shape[1] < 2:
        raise InputError(
            f"the data have no noise: to within rounding, their rank is {inside.sum() - len(null.T)}"
        )
    if null.shape[1] <= 1 and inside.sum() > 2 and (fixed := _fixed_total(data, inside, deviations)):
        return 1.0 * inside[:, None], fixed[0][:, None], [], [fixed[1]]
    constraints, derived = null / deviations[:, None], []
    # A column that weighs as much as the others together is their total, or their mean.
    while null.size and (weights := np.sum(null**2, axis=1)).max() > 0.4:
        derived.append(int(np.flatnonzero(weights > 0.95 * weights.max())[-1]))
        null = null @ np.linalg.svd(null[derived[-1:]])[2][1:].T
    spread_out = null * (deviations[inside].min() / deviations)[:, None]
    spread_out[derived] = 0
    removed = np.hstack([np.arange(len(spread))[:, None] == np.array(derived, int), spread_out])
    count = null.shape[1]
    note = f"The columns obey {count} exact linear constraint{'s' * (count > 1)}, which the test allows for."
    return constraints, removed, derived, [note] * bool(count)


def _null_space(data: Array, spread: Array) -> tuple[Array, Array]:
    """The combinations of the standardised columns that vanish, orthonormal, and the columns' deviations.

    With too few rows, some vanish in any case, and none is returned. A few more rows than columns clear most
    data of suspicion.
    """
    inside = np.flatnonzero(np.isfinite(spread))
    size, deviations = len(inside), np.full(len(spread), np.inf)
    is_tall = len(data) >= size + 8
    some = np.linspace(0, len(data) - 1, min(len(data), size + 50 if is_tall else 200)).astype(int)
    for rows in (some, np.arange(len(data))):
        part = data[rows][:, inside] if size < len(spread) else data[rows]
        part /= spread[inside]
        part -= part.mean(axis=0)
        norms = np.maximum(np.sqrt(np.einsum("ij,ij->j", part, part)), 1e-100)
        deviations[inside] = norms * spread[inside] / np.sqrt(len(rows))
        if not is_tall:
            return np.zeros((len(spread), 0)), deviations
        correlations = part.T @ part / norms / norms[:, None]
        try:
            np.linalg.cholesky(correlations - _EXACT * np.eye(size))
            return np.zeros((len(spread), 0)), deviations
        except np.linalg.LinAlgError:
            continue
    values, vectors = np.linalg.eigh(correlations)
    null = np.zeros((len(spread), int(np.sum(values < _EXACT))))
    null[inside] = vectors[:, : null.shape[1]]
    return null, deviations


def _fixed_total(data: Array, inside: Mask, deviations: Array) -> tuple[Array, str] | None:
    """If every row has the same total: the direction that was removed to make it so, and a note."""
    unit = deviations[inside].max()
    totals, chance = data @ (inside / unit), np.sum((deviations[inside] / unit) ** 2)
    total = totals.mean() * unit
    are_shares = min(abs(total - 1), abs(total / 100 - 1)) < 0.01  # and are often printed with few digits
    if totals.var() > (1e-2 if are_shares else 1e-6) * chance:
        return None
    if data[:, inside].min() >= 0:
        removed, kind = (
            inside * data.mean(axis=0) / total,
            f"The rows are proportions of a total of {total:.3g}",
        )
    else:
        removed, kind = inside, "Every row has the same mean, as with an average reference"
    return np.asarray(removed, float), f"{kind}, which the test allows for."


def _probes(size: int) -> Array:
    return np.random.default_rng(0).standard_normal((size, _PROBES))


def _with_means(data: Array) -> Array:
    """Each missing cell has the mean of its column."""
    missing = np.isnan(data)
    return np.where(missing, np.nansum(data, axis=0) / np.maximum((~missing).sum(axis=0), 1), data)
