"""JCL Appendix B: proofs for transformed PCA."""
