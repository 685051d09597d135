"""What the solutions say about the spectrum: its transform, its edges and outliers, and its bands."""
