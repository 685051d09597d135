"""Polynomial equations and closed forms, by elimination."""
