"""The likelihood ratio between no spike and one Rademacher spike, for any density."""

from spiketheory import Paper

paper = Paper("The likelihood ratio", prefix="likelihood", order=6)
