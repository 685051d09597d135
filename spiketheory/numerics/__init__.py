"""Numerical methods for what has no closed form."""
