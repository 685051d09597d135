"""Decides one statement on one domain: by proof, by a counterexample, or by quadrature."""
