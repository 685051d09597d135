"""From typed text to expressions and claims. Nothing that is typed runs as code."""
