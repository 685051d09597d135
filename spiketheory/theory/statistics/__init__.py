"""Linear spectral statistics: their central limit theorems, and the tests that rest on them."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, ["chebyshev"])
