"""What `detect` found, as JSON."""

import json
import math
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from spiketheory.inference.results import Detection, SharedDetection


def as_json(result: Detection | SharedDetection) -> str:
    """Every attribute, with the loadings and scores. An infinite statistic is the string ``"inf"``."""
    return json.dumps(_plain(result))


def _plain(item: Any) -> Any:
    if is_dataclass(item):
        names = [field.name for field in fields(item) if field.name not in ("components", "frame_axes")]
        names += ["loadings", "scores"] * isinstance(item, Detection)
        return {name: _plain(getattr(item, name)) for name in names}
    if isinstance(item, list | tuple | np.ndarray):
        return [_plain(part) for part in item]
    return str(item) if isinstance(item, float) and not math.isfinite(item) else item
