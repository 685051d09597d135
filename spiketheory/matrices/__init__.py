"""Random matrices, written as SymPy matrix expressions: their draws, exact moments and limits.

This package imports nothing from the theory, so it can check the axioms. The public names are listed in
``__init__.pyi``, and each is imported when it is first used.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
