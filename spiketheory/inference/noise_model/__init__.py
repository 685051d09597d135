"""The noise in the data: its scales, its density, and the null laws that follow."""
