"""JCL Appendix C: proofs of the central limit theorems."""
