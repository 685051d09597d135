"""Sums and integrals in ball arithmetic, with proved bounds on their errors and their tails."""
