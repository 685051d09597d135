"""A density's constants by quadrature, with error bounds."""
