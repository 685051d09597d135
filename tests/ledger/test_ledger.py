"""The whole ledger, run once."""

import json
from pathlib import Path

ROOT = Path(__file__).parents[2]

ROWS = {"jcl": 373, "srn": 87}
CHANGE_A_RESULT = (
    "jcl:Thm3.5-overlap jcl:4.3 jcl:5.2 jcl:5.3 jcl:C.84 jcl:1.9 jcl:3.2 jcl:Thm5.3-phi jcl:Rem5.7-mean "
    "jcl:A.1.1-Fg jcl:B.1 jcl:B.2 srn:B1 srn:B2 srn:qY-over-qX-suffices"
)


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
    assert [row for row in CHANGE_A_RESULT.split() if not claims[row]["erratum"]] == []
    assert [
        row for row, c in claims.items() if "simulation" in c["evidence"] and c["verdict"] == "proved"
    ] == []
    assert (tmp_path / "errata.md").read_text("utf-8") == (ROOT / "docs/errata.md").read_text("utf-8")
