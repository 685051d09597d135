"""Exact proofs: an algebraic core, and rules of calculus that call it."""
