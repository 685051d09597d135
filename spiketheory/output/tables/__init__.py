"""Formulas swept over exact grids, in several formats."""
