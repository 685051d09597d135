"""Claims, the papers that hold them, and the runs that examine them."""
