"""The package's axioms, each held against exact moments of the matrices that it speaks of."""

from spiketheory import Paper

paper = Paper("The axioms", prefix="axiom", order=4)
