"""Signals in one data matrix."""
