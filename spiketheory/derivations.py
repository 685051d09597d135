"""Points `spiketheory.derivations` at the checkout's top-level folder. A wheel holds the folder instead."""

from pathlib import Path

__path__ = [str(Path(__file__).parent.parent / "derivations")]
