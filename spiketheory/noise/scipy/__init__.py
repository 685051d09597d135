"""SciPy distributions as noise."""
