"""The catalogue's spike formulas, each held against the linear pencil of its own matrices."""

from spiketheory import Paper

paper = Paper("The catalogue against its models", prefix="model", order=5)
