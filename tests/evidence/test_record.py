"""A stored record, altered in every way."""

import copy

import pytest

from shiftora.errors import Refused, ShiftoraError
from shiftora.rpc.flight import Wait
from shiftora.workflows.check.records import verify_record
from tests.support.forging import leaves, sealed
from tests.support.stored import fixture, opened, stored

FIRST_VERSION, FIELDS = stored("record-v1"), fixture("record-v1").as_json()


def altered(path, original=FIELDS):
    fields = parent = copy.deepcopy(original)
    for key in path[:-1]:
        parent = parent[key]
    value = parent[path[-1]]
    if isinstance(value, str):
        parent[path[-1]] = value[:-1] + ("2" if value.endswith("1") else "1")
    elif isinstance(value, bool):
        parent[path[-1]] = not value
    else:
        parent[path[-1]] = value + 1 if isinstance(value, int) else "0x" + "1" * 64
    return fields


def verify(fields):
    return verify_record(opened(fields, kind="record"), None, Wait())


def verify_forged(fields):
    """As a forger would leave it: with both digests made right again."""
    return verify(sealed(fields))


def passes(check, path, fields):
    try:
        outcome = check(altered(path, fields))
    except ShiftoraError:
        return False
    return outcome.exit_status == 0 and not outcome.differences


def test_untouched_record_is_matched_offline():
    told = verify(FIELDS).as_json()
    assert (told["verdict"], told["inclusion"], told["differences"]) == ("matched", "proven", [])
    assert FIELDS["header"]["hash"] in told["reason"]
    assert (told["block"], told["gas_used"]) == tuple(
        int(number, 16) for number in (FIELDS["header"]["number"], FIELDS["receipt"]["gasUsed"])
    )


@pytest.mark.parametrize("fields", [FIRST_VERSION, FIELDS])
def test_any_altered_value_fails(fields):
    assert [path for path in leaves(fields) if passes(verify, path, fields)] == []


@pytest.mark.parametrize(("fields", "estimate"), [(FIRST_VERSION, "gas_estimate"), (FIELDS, "gas")])
def test_forger_can_alter_only_what_no_chain_ever_saw(fields, estimate):
    unseen = {"block", "unmined", estimate, "expires_at", "replaces", "digest"}
    unseen.add("valid_for" if fields is FIELDS else "version")  # version 2 reads the same
    unseen |= {"sender_is_contract"} & fields.get("plan", {}).keys()
    unseen.add("runtime_hash")  # it then names an unknown build, and `rules` is not checked
    assert {path[-1] for path in leaves(fields) if passes(verify_forged, path, fields)} == unseen


def test_stated_verdict_has_to_follow_from_the_evidence():
    with pytest.raises(Refused, match="says reverted, but its evidence says matched"):
        verify_forged(FIELDS | {"verdict": "reverted"})


def test_record_without_proofs_says_so_and_still_checks_the_signature():
    assert verify_forged(FIELDS | {"proofs": None}).as_json()["inclusion"] == "not proven"
    outcome = verify_forged(altered(("transaction", "from")) | {"proofs": None})
    assert (outcome.exit_status, outcome.finding.verdict) == (1, "diverged")
    assert "not signed by its sender" in outcome.reasons("failed")["inclusion"]


@pytest.mark.parametrize("changes", [{}, {"type": "0x71"}], ids=["known type", "unknown type"])
def test_record_that_no_proof_and_no_node_stands_behind_is_not_checked(changes):
    invented = {"receipt": FIELDS["receipt"] | {"gasUsed": "0x1"}, "proofs": None}
    outcome = verify_forged(FIELDS | invented | {"transaction": FIELDS["transaction"] | changes})
    assert (outcome.finding.verdict, outcome.exit_status) == ("not checked", 3)
    assert [write.verdict for write in outcome.writes] == ["not checked"]
    assert outcome.checks["rules"].status == "passed"


@pytest.mark.parametrize("part", ["transaction", "receipt", "header"])
def test_malformed_evidence_without_proofs_is_refused(part):
    with pytest.raises(Refused, match="malformed"):
        verify_forged(FIELDS | {"proofs": None, part: {}})


def test_record_holds_a_batch_or_a_simulation():
    assert [write.verdict for write in verify(stored("record-v2")).writes] == ["matched"] * 3
    assert verify(stored("record-v2-simulated")).as_json()["predicted_by"] == "simulation"


def test_unproven_record_with_a_number_that_is_none_is_refused():
    odd = FIELDS["transaction"] | {"type": "0x71", "gas": "many"}
    with pytest.raises(Refused, match="malformed"):
        verify_forged(FIELDS | {"proofs": None, "transaction": odd})
