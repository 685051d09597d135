"""``python -m spiketheory``."""

from spiketheory.cli import main

if __name__ == "__main__":
    main()
