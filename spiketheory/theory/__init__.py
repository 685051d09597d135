"""The axioms, and every quantity derived from them. It imports neither witness."""
