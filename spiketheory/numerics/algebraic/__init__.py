"""Algebraic numbers, and the branches of algebraic functions."""
