"""Numeric kernels for what has no closed form."""
