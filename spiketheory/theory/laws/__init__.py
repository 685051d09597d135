"""Limiting spectral laws: the classical ones, and those that users define."""
