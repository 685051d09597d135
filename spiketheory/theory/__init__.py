"""The axioms, and every quantity derived from them. It imports neither witness."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submodules=["symbols"])
