"""Statements with sums and integrals that have no closed form, tried in numbers."""
