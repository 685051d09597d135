"""LaTeX, as it stands in the source of a paper. TeX is never run."""
