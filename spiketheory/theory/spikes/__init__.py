"""Thresholds, outliers and overlaps of spiked models."""
