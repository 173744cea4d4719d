"""The verdict and the checks before signing, each at its boundary."""

from types import SimpleNamespace

import pytest

from shiftora.errors import Refused
from shiftora.evidence import cost
from shiftora.evidence.directory import Directory
from shiftora.evidence.judge.differences import alterations
from shiftora.evidence.judge.receipt import finding_on
from shiftora.evidence.record import Record
from shiftora.rpc.flight import ONE_LOOK
from shiftora.workflows.check.records import verify_record
from shiftora.workflows.predict import recheck
from shiftora.workflows.predict.proposal import Proposal
from shiftora.workflows.store.contracts import Contracts
from tests.support.forging import sealed
from tests.support.judging import but, mined
from tests.support.stored import fixture

RECORD = fixture("record-v1")
REVIEW, TX, RECEIPT = RECORD.plan, RECORD.transaction, RECORD.receipt
(LOG,) = RECEIPT["logs"]
ELSEWHERE = "0x" + "e" * 40
FOREIGN = LOG | {"address": ELSEWHERE}
NEIGHBOUR = LOG | {"topics": [LOG["topics"][0], "0x" + "0" * 63 + "1"]}
FAILED = RECEIPT | {"status": "0x0", "logs": []}


def judge(plan, transaction, receipt, substitute):
    return finding_on(plan, mined(transaction, receipt), substitute, Directory())


@pytest.mark.parametrize(
    ("logs", "verdict", "named"),
    [
        ([LOG], "matched", "exactly"),
        ([FOREIGN, NEIGHBOUR, LOG, LOG | {"topics": []}], "matched", "exactly"),
        ([], "diverged", "no event"),
        ([FOREIGN], "diverged", "no event"),
        ([NEIGHBOUR], "diverged", "no event"),
        ([LOG, LOG], "diverged", "2 events"),
        ([LOG | {"data": LOG["data"] + "00"}], "diverged", "not the predicted"),
        ([LOG | {"topics": LOG["topics"] * 2}], "diverged", "not the predicted"),
    ],
)
def test_only_the_one_exact_log_matches(logs, verdict, named):
    finding = judge(REVIEW, TX, RECEIPT | {"logs": logs}, substitute=False)
    assert (finding.verdict, named in finding.reason) == (verdict, True)


@pytest.mark.parametrize(
    ("changes", "receipt", "substitute", "verdict"),
    [
        ({}, FAILED, False, "reverted"),
        ({}, FAILED, True, "reverted"),
        ({"input": "0x"}, FAILED, False, "reverted"),
        ({"input": "0x"}, FAILED, True, "replaced"),
        ({"input": "0x"}, RECEIPT, True, "matched"),
        ({"to": ELSEWHERE}, FAILED, True, "replaced"),
        ({"to": ELSEWHERE, "input": TX["to"]}, FAILED, True, "replaced"),
        ({"to": ELSEWHERE, "input": TX["to"] + TX["input"][2:]}, FAILED, True, "reverted"),
        ({"chainId": "0x1"}, RECEIPT, False, "diverged"),
        ({"chainId": None}, RECEIPT, False, "matched"),
    ],
)
def test_only_another_action_with_our_nonce_is_a_replacement(changes, receipt, substitute, verdict):
    assert judge(REVIEW, TX | changes, receipt, substitute).verdict == verdict


def test_wallet_that_switched_to_a_legacy_price_is_listed():
    legacy = {key: value for key, value in TX.items() if "FeePerGas" not in key}
    listed = alterations(
        REVIEW, mined(legacy | {"gasPrice": "0x7", "nonce": "0x63"}, RECEIPT).transaction
    )
    assert [(each.field, each.actual) for each in listed] == [
        ("nonce", "99"),
        ("max_fee_per_gas", "7"),
        ("max_priority_fee_per_gas", "none"),
    ]


CAP = cost.FeeCap(max_fee_per_gas=10**9, max_priority_fee_per_gas=0)
LEGACY = cost.FeeCap(max_fee_per_gas=10**9, max_priority_fee_per_gas=None)


def require_unexpired_with(seconds_left):
    with pytest.MonkeyPatch.context() as patch:
        clock = SimpleNamespace(time=lambda: REVIEW.expires_at - seconds_left)
        patch.setattr(recheck, "time", clock)
        recheck._require_unexpired(Proposal(REVIEW, REVIEW.digest, Contracts()))


@pytest.mark.parametrize(
    ("check", "last_good", "first_bad", "named"),
    [
        (lambda n: cost.require_gas(n, 5, ""), 5, 6, "estimates 6 gas"),
        (lambda n: cost.require_fee(n, CAP, ""), 10**9, 10**9 + 1, "base fee is 1.000000001 gwei"),
        (lambda n: cost.require_fee(n, LEGACY, ""), 10**9, 10**10, "gas price is 10 gwei"),
        (lambda n: cost.require_funds("A", n, 10**18), 10**18, 10**17, "at least 0.9 ETH"),
        (require_unexpired_with, 0.5, 0, "expired 0 s ago"),
        (require_unexpired_with, 60, 60.5, "in the future"),
    ],
)
def test_check_passes_at_its_limit_and_refuses_past_it(check, last_good, first_bad, named):
    check(last_good)
    with pytest.raises(Refused, match=named):
        check(first_bad)


def test_worst_cost_is_the_gas_limit_at_the_cap_and_the_rollup_fees():
    rollup = cost.RollupFees(l1_data_fee=20, operator_fee=3)
    assert cost.worst_cost(5, CAP, rollup) == 5 * 10**9 + 23
    assert REVIEW.worst_wei == int(TX["gas"], 16) * int(TX["maxFeePerGas"], 16)


@pytest.mark.parametrize(
    ("replaces", "verdict"), [(None, "reverted"), ("0x" + "1" * 64, "replaced")]
)
def test_record_is_of_a_replacement_only_if_it_names_the_hash_first_sent(replaces, verdict):
    other = {"transaction": TX | {"input": "0x", "type": "0x71"}, "receipt": FAILED, "proofs": None}
    fields = sealed(RECORD.as_json() | other | {"replaces": replaces, "verdict": verdict})
    assert verify_record(Record.from_json(fields), None, ONE_LOOK).finding.verdict == verdict


SIMULATED = fixture("record-v2-simulated")
(COUNTED,) = SIMULATED.receipt["logs"]


@pytest.mark.parametrize(
    ("changes", "logs", "named"),
    [
        ({}, [COUNTED], "exactly the predicted event"),
        ({"from": ELSEWHERE}, [COUNTED], "not the reviewed call"),
        ({"to": ELSEWHERE}, [COUNTED], "not the reviewed call"),
        ({"input": "0x"}, [COUNTED], "not the reviewed call"),
        ({"value": "0x1"}, [COUNTED], "sent other ether"),
        ({}, [], "is not the predicted one"),
        ({}, [COUNTED, FOREIGN], "is not the predicted one"),
        ({}, [COUNTED | {"address": ELSEWHERE}], "is not the predicted one"),
    ],
)
def test_simulation_matches_only_that_very_call_with_those_very_logs(changes, logs, named):
    evidence = SIMULATED.transaction | changes, SIMULATED.receipt | {"logs": logs}
    finding = judge(SIMULATED.plan, *evidence, substitute=False)
    assert named in finding.reason
    assert (finding.verdict == "matched") == (named == "exactly the predicted event")


def test_cancel_is_not_a_simulated_call_that_logs_nothing():
    silent = but(SIMULATED.plan, steps=[but(SIMULATED.plan.steps[0], events=[])])
    sent, receipt = SIMULATED.transaction, SIMULATED.receipt | {"logs": []}
    assert judge(silent, sent, receipt, substitute=True).verdict == "matched"
    cancel = sent | {"to": sent["from"], "input": "0x"}
    assert judge(silent, cancel, receipt, substitute=True).verdict == "replaced"
