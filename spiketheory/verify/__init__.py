"""Claims, and the witnesses that decide them."""
