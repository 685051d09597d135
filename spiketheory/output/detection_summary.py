"""What `detect` found, as a report for a terminal and as JSON."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from spiketheory.inference.data.inputs import Array
from spiketheory.inference.detection import Detection, SharedDetection
from spiketheory.inference.one_view.weak_tests import WeakTest

_MOST_LISTED = 10

Names = Sequence[str] | None
"""Those of a view's columns."""


def as_json(result: Detection | SharedDetection) -> str:
    """Every attribute. An infinite statistic is the string ``"inf"``."""

    def plain(item: Any) -> Any:
        if isinstance(item, dict):
            return {key: plain(part) for key, part in item.items()}
        if isinstance(item, list | tuple | np.ndarray):
            return [plain(part) for part in item]
        return str(item) if isinstance(item, float) and not math.isfinite(item) else item

    return json.dumps(plain(asdict(result)))


def report(result: Detection | SharedDetection, names: Sequence[Names] = (None, None)) -> str:
    """The findings in words, with the `names` of each view's columns where it has them."""
    lines = _one_view(result, names[0]) if isinstance(result, Detection) else _two_views(result, *names)
    return "\n".join(lines)


def _one_view(result: Detection, names: Names) -> Iterator[str]:
    rows, columns = result.shape
    method = {"tracy_widom": "Tracy–Widom"}.get(result.calibration, result.calibration)
    yield f"{rows} × {columns}, {result.model}: {_count(result.rank, 'outlier')} at level {result.level:g}"
    yield f"The top eigenvalue has p {_p(result.p_value)} ({method})."
    for index, spike in enumerate(result.spikes[:_MOST_LISTED], 1):
        low, high = spike.interval
        yield (
            f"  {index}. eigenvalue {spike.eigenvalue:.4g}, p {_p(spike.p_value)}, SNR {spike.snr:.3g} "
            f"({100 * (1 - result.level):g}%: {low:.3g} to {high:.3g}), expected overlap {spike.overlap:.2f}"
        )
        yield f"     largest loadings: {_loadings(spike.direction, names)}"
    if result.rank > _MOST_LISTED:
        yield f"  … and {result.rank - _MOST_LISTED} more, which the JSON has"
    plain = f" ({result.plain_threshold:.3g} without the transform)" * result.transformed
    yield f"The weakest SNR that makes an outlier at this shape is {result.threshold:.3g}{plain}."
    if result.test:
        yield from _weak_test(result.test)
    yield "Noise: " + ", ".join(f"{name} = {value:.3g}" for name, value in result.estimates.items()) + "."
    yield from result.notes


def _weak_test(test: WeakTest) -> Iterator[str]:
    kind = ", transformed" * test.transformed
    yield f"Weak detection at SNR {test.snr:g}{kind}: rank {test.k1} or {test.k2}?"
    yield (
        f"  statistic {test.statistic:.3g} against {test.critical_value:.3g}, so rank {test.decision}; "
        f"the two error rates of that rule sum to {test.error:.2f}"
    )
    beyond = f", with {_count(test.beyond_pole, 'eigenvalue')} beyond the pole" * bool(test.beyond_pole)
    yield f"  p {_p(test.p_value)} for pure noise; rank about {test.rank} ± {test.rank_stderr:.2g}{beyond}"


def _two_views(result: SharedDetection, names_x: Names, names_y: Names) -> Iterator[str]:
    yield f"Two views: {_count(result.rank, 'shared signal')} at level {result.level:g}"
    yield f"Independent views have p {_p(result.p_value)} (permuting the rows of one view)."
    for index, signal in enumerate(result.signals, 1):
        estimates = signal.a is not None and (
            f", a = {signal.a:.3g}, b = {signal.b:.3g}, "
            f"expected overlaps {signal.overlap_x:.2f} in X and {signal.overlap_y:.2f} in Y"
        )
        yield f"  {index}. singular value {signal.singular_value:.4g}, p {_p(signal.p_value)}" + (
            estimates or ""
        )
        yield f"     largest loadings in X: {_loadings(signal.direction_x, names_x)}"
        yield f"     largest loadings in Y: {_loadings(signal.direction_y, names_y)}"
    yield f"The {result.method} covariance suits these dimensions. The least amplitude a = b that each finds:"
    yield "  " + ", ".join(f"{method} {least:.3g}" for method, least in result.thresholds.items())
    for label, view, names in (("X", result.x, names_x), ("Y", result.y, names_y)):
        yield f"\n{label} alone"
        yield from (f"  {line}" for line in _one_view(view, names))


def _count(number: int, noun: str) -> str:
    return f"{number or 'no'} {noun}{'s' * (number > 1)}"


def _p(p_value: float) -> str:
    """The limiting laws do not describe a finite matrix's far tail."""
    return f"= {p_value:.2g}" if p_value >= 1e-10 else "< 1e-10"


def _loadings(direction: Array, names: Names) -> str:
    largest = np.argsort(-abs(direction))[:4]
    labels = (
        names[i] if names and names[i].isprintable() and names[i] else f"column {i + 1}" for i in largest
    )
    return ", ".join(f"{label} ({direction[i]:+.2f})" for label, i in zip(labels, largest, strict=True))
