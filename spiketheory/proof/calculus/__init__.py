"""Sums, integrals, derivatives and limits. A rule is applied only where its conditions are proved."""
