"""Prints every ratio from one run: ``python benchmarks/run.py [TOPIC]...``."""

import sys
from importlib import import_module
from pathlib import Path

if __name__ == "__main__":
    found = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
    topics = sys.argv[1:] or [*found, "features"]
    print("| work | baseline | ours | baseline's | ratio | target |\n|---|---|---|---|---|---|")
    for topic in (topic for topic in topics if topic != "features"):
        for row in import_module(f"bench_{topic}").comparisons():
            ratio = row.theirs / row.ours
            target = (
                "" if row.target is None else f"{row.target:,g}×{'' if ratio >= row.target else ', missed'}"
            )
            shown = f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.3g}"
            cells = (row.work, row.baseline, f"{row.ours:.3g} s", f"{row.theirs:.3g} s", f"{shown}×", target)
            print(f"| {' | '.join(cells)} |", flush=True)
    if "features" in topics:
        print(flush=True)
        for line in import_module("features").table():
            print(line, flush=True)
