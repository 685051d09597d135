"""Values in floats, and to any number of digits."""
