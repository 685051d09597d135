"""The quadrature witness: mpmath integrals of the definitions. It imports no derived formula."""
