"""Formulas, their domains and evaluators, safe parsing, and exact decisions. No random matrices."""
