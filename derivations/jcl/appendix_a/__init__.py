"""JCL Appendix A: examples and simulations."""
