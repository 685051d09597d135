"""Claims that come as text: `check`, its repairs, and the displays of a .tex file."""
