"""Limiting spectra of rational expressions in random matrices, by linear pencils.

`expression_tree` reads an expression, `linearisation` turns it into a symmetric block matrix that is linear
in the random matrices, and `eigenproblem` puts the spectral parameter in. `solver` solves the equations for
that matrix's inverse, `spectrum` reads edges and outliers off the solutions, and `exact` finds closed forms.
`computation` is the base of the results, which are in `trace_limits`, `bulk_law` and `top_eigenvalue`, and
`functions` presents them to SymPy. `first_moments` checks a law with no pencil.
"""
