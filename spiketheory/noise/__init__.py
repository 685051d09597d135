"""Noise densities: the catalogue, their constants, scores and samplers."""
