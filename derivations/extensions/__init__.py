"""Results beyond the two papers."""
