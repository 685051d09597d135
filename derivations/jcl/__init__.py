"""Jung, Chung and Lee, Detection problems in the spiked matrix models (16 January 2023)."""
