"""Swain, Ridout and Nemenman, Better Together (31 July 2025)."""
