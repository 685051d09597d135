"""What `detect` rests on beyond white noise: its null laws, and its estimates."""

from spiketheory import Paper, Section

paper = Paper(
    "Estimates from data",
    prefix="est",
    order=7,
    sections=[
        Section("Null laws", {"null_laws": "bulk-fit bulk-fit-wigner gap sign-flips"}),
        Section("Estimates", {"shrinkage": "shrinker shrinkage-error own-spectrum"}),
    ],
)
