"""Signals that two views of the same samples share."""
