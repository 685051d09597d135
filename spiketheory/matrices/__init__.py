"""Random matrices. This package imports nothing from the theory, so it can check the axioms."""
