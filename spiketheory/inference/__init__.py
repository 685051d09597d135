"""The papers' algorithms, on data."""
