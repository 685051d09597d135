"""Random matrices, written as SymPy matrix expressions: their draws, exact moments and limits.

This package imports nothing from the theory, so it can check the axioms. The public names are listed in
``__init__.pyi``, and each is imported when it is first used.
"""

from typing import Any

import lazy_loader

_own, _, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = sorted([*_names, "Model"])


def __getattr__(name: str) -> Any:
    """`Model` joins a pencil to the theory's `Law`, so it lives above both and is only exported here."""
    if name != "Model":
        return _own(name)
    from spiketheory.models.model import Model

    return Model


def __dir__() -> list[str]:
    return __all__
