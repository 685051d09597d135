"""Plots of formulas, spectra and simulations."""
