"""A user's own model: the pencil's numbers, presented as the theory's laws and formulas."""
