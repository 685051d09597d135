"""The simulation witness: random matrices and their statistics. It imports no derived formula."""
