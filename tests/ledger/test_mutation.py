import json
from decimal import Decimal

import sympy as sp

import spiketheory as st
from spiketheory.ledger.alterations import mutants
from spiketheory.ledger.mutation import try_mutants

a, b = sp.symbols("a b", positive=True)


def claim(printed, **witnesses):
    return st.Claim("a", "", printed=printed, **witnesses)


def test_signs_coefficients_terms_and_symbols_are_altered():
    altered = {mutant.formula for mutant in mutants(claim(sp.log(1 + a) - b / 2, derived=0), 99, 0)}
    assert altered >= {
        sp.log(1 + a) + b / 2,
        sp.log(1 - a) - b / 2,
        sp.log(1 + a) - b,
        sp.log(a) - b / 2,
        sp.log(1 + b) - a / 2,
    }


def test_a_mutant_is_dropped_only_if_it_is_proved_equal():
    symmetric = claim(a / (a + b) - a * b + b / (a + b), derived=1 - a * b)
    hidden = claim((a + 1) * b + a, derived=a * b + a + b)  # the swap looks different, but is equal
    for case, equal in ((symmetric, 0), (hidden, 1)):
        found = try_mutants(case, st.Settings(effort=9))
        assert (found.tried, found.survived) == (len(mutants(case, 999, 0)) - equal, ())


def test_a_check_that_cannot_feel_a_term_has_survivors(cli, tmp_path):
    (path := tmp_path / "weak.py").write_text(
        "from sympy import *\nfrom spiketheory import Claim\nx = Symbol('x')\n"
        "weak = Claim('my:1', '', printed=1 + exp(-500), quadrature=Integral(1, (x, 0, 1)))"
    )
    run = cli("verify", path, "--mutate", "--json")
    assert run.status == 3
    assert "my:1: `exp(-500)` is dropped" in json.loads(run.out)["mutants"]["survived"]


def test_inequalities_are_contradicted_and_decimals_move_by_a_unit():
    assert [str(m) for m in mutants(claim(sp.Ge(a + 1 / a, 2)), 9, 0)] == ["`>=` is `<`"]
    printed = claim(Decimal("3.142"), derived=sp.pi)
    assert {m.formula for m in mutants(printed, 9, 0)} >= {Decimal("3.141"), Decimal("3.143")}
    assert try_mutants(printed).survived == ()


def test_a_simulation_kills_what_lies_beyond_its_resolution_and_lists_the_rest():
    run = st.Experiment("normal", lambda rng: {"x": rng.normal(2, 0.1)}, size=10_000, draws=400, a="1/1000")
    simulated = claim(2 + a, simulation=run.mean("x"))
    resolution = 2.001 * st.examine(simulated).findings[0].resolution
    moves = {str(m): abs((m.formula - 2 - a).subs(a, 0.001)) for m in mutants(simulated, 99, 0)}
    found = try_mutants(simulated)
    assert set(found.below_resolution) == {text for text, move in moves.items() if move < resolution} != set()
    assert (found.tried, found.survived) == (len(moves), ())


def test_an_approximation_lists_changes_of_higher_order():
    found = try_mutants(claim(a + a**2, derived=sp.exp(a) - 1, approximation={a: st.EPSILON}))
    assert "`a**2` is dropped" in found.below_resolution
    assert "`a` is dropped" not in found.below_resolution


def test_a_claim_of_the_ledger_has_no_survivors(cli):
    run = cli("verify", "jcl:4.11", "--mutate", "--json")
    document = json.loads(run.out)
    assert document["mutants"] == document["claims"][0]["mutants"]
    assert document["mutants"]["tried"] >= 15
    assert (run.status, document["mutants"]["survived"], document["mutants"]["below_resolution"]) == (
        0,
        [],
        [],
    )
