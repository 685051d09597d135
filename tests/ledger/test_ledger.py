"""The whole ledger, run once."""

import json
from pathlib import Path

from spiketheory.ledger.sources import sources_of

ROOT = Path(__file__).parents[2]

ROWS = {"jcl": 373, "srn": 87}
CHANGE_A_RESULT = [
    "jcl:2.8 jcl:4.3 jcl:5.2 jcl:5.3 jcl:C.84",
    *("jcl:3.2", "jcl:Thm3.5-overlap", "jcl:Thm5.3-phi", "jcl:Rem5.7-mean", "srn:B1", "srn:B2"),
]


def without_counterexamples(path):
    """They depend on the search for points, and those of a simulation on the machine."""
    return [line for line in path.read_text("utf-8").splitlines() if not line.startswith("- Counterexample")]


def test_all_papers_verify_and_the_errata_page_is_current(cli, tmp_path):
    run = cli("verify", "--json", "--report", tmp_path / "errata.md")
    ledger = json.loads(run.out)
    claims = {claim["id"]: claim for claim in ledger["claims"]}
    assert [row for row, claim in claims.items() if claim["verdict"] not in ("proved", "supported")] == []
    assert run.status == 0

    rows = [row["id"] for row in ledger["claims"] + ledger["unchecked"]]
    assert len(rows) == len(set(rows))
    assert {paper: sum(row.startswith(f"{paper}:") for row in rows) for paper in ROWS} == ROWS
    reasons = [row["reason"] for row in ledger["unchecked"] if row["id"].partition(":")[0] in ROWS]
    assert all("definition" in reason or "bound" in reason for reason in reasons)
    in_papers = [claim for row, claim in claims.items() if row.partition(":")[0] in ROWS]
    assert sum(claim["scope"] == "special case" for claim in in_papers) <= 40
    assert all(claim["scope"] == "special case" for claim in in_papers if claim["evidence"] == ["simulation"])
    serious = [
        e for e in ledger["errata"] if e["kind"] == "result" and e["rows"][0].partition(":")[0] in ROWS
    ]
    assert [" ".join(erratum["rows"]) for erratum in serious] == CHANGE_A_RESULT
    assert not claims["srn:qY-over-qX-suffices"]["erratum"]
    assert [
        row for row, c in claims.items() if "simulation" in c["evidence"] and c["verdict"] == "proved"
    ] == []
    assert without_counterexamples(tmp_path / "errata.md") == without_counterexamples(ROOT / "docs/errata.md")

    # `show` runs one row, and takes the rows that rest on its erratum from the erratum's own list.
    for erratum in serious:
        first, resting = erratum["rows"][0], list(erratum["rows"])
        for used in resting:
            resting += [row for row in claims if used in claims[row]["uses"] and row not in resting]
        (declared,) = {c.erratum for s in sources_of(first) for c in s.contents().rows[first]} - {None}
        own = {row for row in resting if row.partition(":")[0] == first.partition(":")[0]}
        assert own == {*declared.affects, *erratum["rows"]}
