"""Ball arithmetic over SymPy expressions, and work under a time limit. Everything else stands on it."""
