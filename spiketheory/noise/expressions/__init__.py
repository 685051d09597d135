"""What can be read off, bounded or evaluated in a density that is given as an expression in x."""
