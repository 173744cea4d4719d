"""The judge's comparison of a direct call: its ether, gas, block, logs and the chain's own."""

import pytest

from shiftora.evidence.chain_logs import chains_own
from shiftora.evidence.checks import Finding, failed
from shiftora.evidence.effects import Moving
from shiftora.evidence.facts import Log, TransactionStatus, account_topic
from shiftora.evidence.judge.differences import alterations
from shiftora.evidence.plan import Step
from tests.support.judging import (
    ME,
    SHOP,
    STRANGER,
    but,
    judged,
    paid,
    pay,
    plan_of,
    said_of,
    sent,
    unapproved,
)

PLANNED = pay(5, value=3)
STEP = PLANNED.step


@pytest.mark.parametrize(
    ("landed", "said"),
    [
        (sent(STEP, [paid(5)]), "matched: the receipt holds exactly the predicted event"),
        (sent(STEP, [paid(5)], chainId=2), "diverged: the transaction is for chain 2"),
        (
            sent(STEP, [paid(6)]),
            "event 1 is not the predicted one: Paid.amount: 5 predicted, 6 actual",
        ),
        (
            sent(STEP, [paid(6, 2)]),
            "Paid.id: 1 predicted, 2 actual; Paid.amount: 5 predicted, 6 actual",
        ),
        (sent(STEP, [paid(5, emitter=STRANGER)]), f"amount=5) from {STRANGER} actual"),
        (sent(STEP, [paid(5)._replace(data=paid(5).data + b"\0")]), "raw topics or data differ"),
        (sent(STEP), "from Shop predicted, nothing actual"),
        (sent(STEP, [paid(5)] * 2), "event 2 is not the predicted one: nothing predicted, Paid("),
        (
            sent(STEP, [paid(5)], sender=STRANGER),
            "diverged: the transaction is not the reviewed call from",
        ),
        (sent(STEP._replace(to=STRANGER), [paid(5)]), f"it goes to {STRANGER}, not to {SHOP}"),
        (sent(STEP._replace(to=None), [paid(5)]), "it goes to a new contract"),
        (
            sent(STEP._replace(value=0), [paid(5)]),
            "sent other ether than was reviewed: 0 ETH, not 0.0",
        ),
        (sent(pay(6, 3).step, [paid(5)]), "pay.amount: 5 predicted, 6 actual"),
        (sent(STEP._replace(data=STEP.data + b"\0"), [paid(5)]), "it has other data"),
        (sent(STEP._replace(data=b""), [paid(5)]), "it has other data"),
        (sent(STEP, status=0), "reverted: the transaction reverted and changed nothing"),
        (sent(STEP, status=0, gas=9, gas_used=9), "reverted: it ran out of gas, at 9"),
        (sent(STEP, [paid(5)], block=99, nonce=6), "diverged: it was mined in block 99, before"),
        (sent(STEP, [paid(5)], block=99), "matched"),  # its nonce shows that a reorg put it there
        (sent(STEP, [paid(5)], block=100, nonce=8), "matched"),
    ],
)
def test_only_the_very_call_with_the_very_logs_matches(landed, said):
    assert said in said_of(landed, PLANNED)
    assert said_of(landed, PLANNED).startswith("matched") == said.startswith("matched")


def test_ether_is_the_cause_of_a_revert_only_if_none_was_reviewed():
    assert "it sent ether (3 wei)" in said_of(sent(STEP, status=0), pay(5))
    assert "changed nothing" in said_of(sent(STEP._replace(to=STRANGER), status=0), pay(5))
    assert "changed nothing" in said_of(sent(pay(5).step, status=0), pay(5))


def test_step_that_should_be_refused_never_matches():
    planned = pay()
    assert said_of(sent(planned.step, [paid(5)]), planned, refusal="no") == "diverged: no"
    assert said_of(sent(planned.step, status=0), planned, refusal="no") == "reverted: no"


def test_only_another_call_that_took_the_nonce_is_a_replacement():
    assert said_of(sent(Step(ME, 0, b"")), PLANNED, took_nonce=True).startswith("replaced")
    assert said_of(sent(STEP), PLANNED, took_nonce=True).startswith("diverged")
    assert said_of(sent(STEP, [paid(5)]), PLANNED, took_nonce=True).startswith("matched")


def test_with_no_plan_nothing_is_matched():
    assert said_of(sent(STEP)).startswith("not checked")
    assert said_of(sent(STEP, status=0)).startswith("reverted")
    assert said_of(sent(STEP), took_nonce=True).startswith("replaced")
    assert judged(plan_of(), sent(STEP)).checks["rules"].status == "not checked"


def test_two_accounts_steps_are_not_one_accounts_calls():
    theirs = but(PLANNED, account=STRANGER)
    assert "from this account" in said_of(sent(STEP, [paid(5)]), PLANNED, theirs)


@pytest.mark.parametrize(("gas", "verdict"), [(499, "diverged"), (500, "matched")])
def test_gas_limit_has_to_reach_the_least_that_gives_the_whole_run(gas, verdict):
    planned = pay(logged=False, least_gas=500)
    assert said_of(sent(planned.step, gas=gas, gas_used=450), planned).startswith(verdict)


@pytest.mark.parametrize(
    ("follows", "logged", "verdict"),
    [
        ("timestamp", 3_600 + 5_000, "matched"),
        ("timestamp", 3_600 + 5_001, "diverged"),
        ("timestamp", 3_600 + 40, "diverged"),  # as it was simulated
        ("number", 3_600 + 100, "matched"),
        ("number", 3_600 + 5_000, "diverged"),
    ],
)
def test_field_that_follows_the_block_is_compared_with_the_mined_header(follows, logged, verdict):
    planned = pay(3_640, moving=[Moving(word=2, follows=follows, at=40)])
    assert said_of(sent(planned.step, [paid(logged)], timestamp=5_000), planned).startswith(verdict)


def test_varied_field_is_the_only_one_that_is_not_compared():
    planned = pay(moving=[Moving(word=2)])
    assert said_of(sent(planned.step, [paid(9)]), planned).endswith("leaving out Paid.amount")
    for logs in (
        [paid(9, 2)],
        [paid(9)._replace(data=b"")],
        [paid(9)._replace(data=bytes(64))],
        [],
    ):
        assert said_of(sent(planned.step, logs), planned).startswith("diverged")


POLYGON_TOKEN, SYSTEM = "0x" + "0" * 36 + "1010", "0xffffFFFfFFffffffffffffffFfFFFfffFFFfFFfE"
# As bor's core/bor_fee_log.go has them.
BOR_FEE = "4dfe1bbbcf077ddc3e01291eea2d5c70c2b422b415d95645b9adcfd678cb1d63"
BOR_TRANSFER = "e6497e3ee548a3372136af2fcb0696db31fc6cf20260707645068bd3fe97f3c4"


def bor_log(event):
    topics = bytes.fromhex(event), *map(account_topic, (POLYGON_TOKEN, ME, SHOP))
    return Log(POLYGON_TOKEN, topics, (3).to_bytes(32) + bytes(128))


@pytest.mark.parametrize(
    ("chain_id", "extra", "verdict"),
    [
        (137, bor_log(BOR_FEE), "matched"),
        (80002, bor_log(BOR_TRANSFER), "matched"),
        (1, bor_log(BOR_FEE), "diverged"),
        (137, bor_log(BOR_FEE)._replace(address=STRANGER), "diverged"),
        (137, paid(1, emitter=POLYGON_TOKEN), "diverged"),
        (137, Log(POLYGON_TOKEN, (), b""), "diverged"),
        (1, paid(1, emitter=SYSTEM), "matched"),
    ],
)
def test_only_the_chain_can_add_a_log(chain_id, extra, verdict):
    landed = sent(STEP, [extra, paid(5), extra])
    assert said_of(landed, PLANNED, chain_id=chain_id).startswith(verdict)


def test_chains_own_log_is_read_by_name():
    event = chains_own(bor_log(BOR_FEE), 137)
    assert (event.name, event.fields["from"], event.fields["amount"]) == ("LogFeeTransfer", ME, 3)


def test_what_a_wallet_altered_is_listed():
    terms = {"gas": 60_000, "maxFeePerGas": 9, "maxPriorityFeePerGas": 1}
    assert alterations(plan_of(PLANNED), sent(STEP, **terms).transaction) == []
    altered = sent(STEP._replace(data=b"\xab"), **terms | {"nonce": 8}).transaction
    assert alterations(plan_of(PLANNED), altered) == [
        ("calldata", f"0x{STEP.data.hex()}", "0xab"),
        ("nonce", "7", "8"),
    ]
    assert alterations(plan_of(unapproved(PLANNED)), altered) == []


@pytest.mark.parametrize(
    ("known", "verdict"),
    [
        ({}, "matched"),
        ({"inclusion": failed("forged")}, "diverged"),
        ({"status": TransactionStatus(failed("another block"))}, "diverged"),
        ({"status": TransactionStatus(failed("gone"), Finding("reorged", ""))}, "reorged"),
    ],
)
def test_no_write_is_matched_on_evidence_that_is_in_doubt(known, verdict):
    judgement = judged(plan_of(PLANNED), sent(STEP, [paid(5)]), **known)
    assert [judgement.finding.verdict, *(w.verdict for w in judgement.writes)] == [verdict] * 2


def test_cause_is_added_only_to_a_failure_that_has_none():
    def reason(landed):
        return judged(plan_of(PLANNED), landed, cause="why").finding.reason

    assert reason(sent(STEP, status=0)).endswith("; why")
    assert reason(sent(STEP)).endswith("; why")
    assert "why" not in reason(sent(STEP, [paid(5)])) + reason(sent(STEP, status=0, gas=1))
