"""The Dyson equation of a pencil, and its solution in floats and in balls."""
