"""Formulas with their domains: how they are read from text, and how they are evaluated."""
