"""The judge on a Safe's transactions. tests/workflows/test_safe_calls.py has real Safes."""

import pytest
from eth_utils import decode_hex, keccak

from shiftora.evidence import safe
from shiftora.evidence.document import hash_of
from shiftora.evidence.facts import ContractOnChain, Log
from shiftora.evidence.judge.execution import calls_inside, safes_in
from shiftora.evidence.plan import Step
from shiftora.evidence.safe import SafeTransaction
from tests.support.judging import (
    ME,
    RELAYER,
    SHOP,
    STRANGER,
    judged,
    logging,
    paid,
    pay,
    plan_of,
    said_of,
    sent,
    unapproved,
)
from tests.support.safe import CALL_ONLY, calldata, packed

FIELDS = "address,uint256,bytes,uint8,uint256,uint256,uint256,address,address"
LOUD, QUIET, OFFICIAL = pay(5), pay(6, value=2, logged=False), CALL_ONLY["1.4.1"]
ONE = SafeTransaction(*LOUD.step)
ANNOUNCED = Log(ME, (safe.L2_ANNOUNCEMENT,), b"")
BY_MODULE = Log(ME, (keccak(text="ExecutionFromModuleSuccess(address)"), bytes(32)), b"")
APPROVED = Log(ME, (keccak(text="ApproveHash(bytes32,address)"), bytes(32), bytes(32)), b"")


def batch(*steps, to=OFFICIAL, operation=0):
    return SafeTransaction(to, 0, packed([(*step, operation) for step in steps]), 1)


def executing(asked):
    return calldata("execTransaction", f"{FIELDS},bytes", *asked, b"signatures")


def end(asked=ONE, nonce=3, event=safe.EXECUTION_SUCCESS, indexed=True, emitter=ME):
    hash_ = safe.signed_hash(safe.domain_hash(1, ME), next(asked.message_hashes([nonce])))
    return (
        Log(emitter, (event, hash_), bytes(32))
        if indexed
        else Log(emitter, (event,), hash_ + bytes(32))
    )


def direct(asked, *logs, **fields):
    return sent(Step(ME, 0, executing(asked)), logs, STRANGER, **fields)


def relayed(carried, *logs, to=RELAYER, **fields):
    return sent(Step(to, 0, b"relay" + b"".join(map(executing, carried))), logs, STRANGER, **fields)


def finding(landed, *planned):
    return said_of(landed, *planned or [LOUD])


@pytest.mark.parametrize(
    "landed",
    [
        direct(ONE, paid(5), end()),
        direct(ONE, ANNOUNCED, paid(5), end(), paid(1, emitter=STRANGER)),
        direct(ONE._replace(safe_tx_gas=9), paid(5), end()),
        direct(batch(LOUD.step), paid(5), end()),
        relayed([ONE], paid(5), end(indexed=False)),
        relayed([ONE], paid(5), end(nonce=0)),
        relayed([batch(), ONE], paid(1, emitter=RELAYER), APPROVED, paid(5), end(), paid(9)),
        relayed([ONE], paid(9), end(emitter=STRANGER), ANNOUNCED, paid(5), end()),
    ],
)
def test_honest_execution_matches(landed):
    assert finding(landed).startswith("matched")


@pytest.mark.parametrize(
    ("landed", "said"),
    [
        (direct(ONE, paid(5)), "logged 0 executions"),
        (direct(ONE, paid(5), end(emitter=STRANGER)), "logged 0 executions"),
        (direct(ONE, paid(5), end(), end()), "logged 2 executions"),
        (direct(ONE, end(), paid(5)), "nothing actual"),
        (direct(ONE, paid(5), paid(5), end()), "event 2"),
        (direct(ONE, ANNOUNCED._replace(address=STRANGER), paid(5), end()), "event 1"),
        (direct(ONE._replace(gas_price=1), paid(5), end()), "paid a refund"),
        (direct(ONE._replace(operation=1), paid(5), end()), "delegate call to other code"),
        (direct(batch(LOUD.step, operation=1), paid(5), end()), "delegate call to other code"),
        (direct(batch(LOUD.step)._replace(operation=0), paid(5), end()), f"it goes to {OFFICIAL}"),
        (
            direct(batch(LOUD.step, QUIET.step), paid(5), end()),
            "call 2 of the Safe was not reviewed",
        ),
        (direct(batch(), paid(5), end()), "call 1 of the Safe is missing: call Shop.pay(amount=5)"),
        (direct(ONE._replace(value=1), paid(5), end()), "call 1 of the Safe sent other ether"),
        (direct(ONE, paid(5), end(), BY_MODULE), "for a module"),
        (direct(ONE, paid(5), end(), block=99), "before the review was made"),
        (relayed([ONE], BY_MODULE, ANNOUNCED, paid(5), end()), "for a module"),
        (relayed([ONE], paid(5)), "not the reviewed call from this account"),
        (relayed([ONE], paid(5), end(batch())), "does not show which calls"),
        (relayed([], paid(5), end()), "does not show which calls"),
        (relayed([ONE], paid(5), end(), end(batch(), 4)), "does not show which calls"),
        (relayed([ONE], paid(5), end(), end(nonce=4)), "call 2 of the Safe was not reviewed"),
        (relayed([ONE], paid(1, emitter=STRANGER), paid(5), end()), "event 1"),
        (relayed([ONE], paid(5), paid(1, emitter=RELAYER), end()), "event 2"),
    ],
)
def test_any_other_execution_diverges(landed, said, monkeypatch):
    monkeypatch.setattr(safe, "_MOST_NONCES", 9)
    assert (finding(landed).startswith("diverged"), said in finding(landed)) == (True, True)


def test_failure_inside_is_a_revert():
    assert finding(direct(ONE, end(event=safe.EXECUTION_FAILURE))).startswith("reverted")


def test_several_executions_are_one_list_of_calls():
    first, second = SafeTransaction(*QUIET.step), batch(LOUD.step, LOUD.step)
    logs = ANNOUNCED, end(first), paid(1), ANNOUNCED, paid(5), paid(5), end(second, 4)
    assert "exactly the 2 predicted" in finding(relayed([second, first], *logs), QUIET, LOUD, LOUD)
    assert "call 1 of the Safe" in finding(relayed([second, first], *logs), LOUD, LOUD, QUIET)
    failing = end(first, event=safe.EXECUTION_FAILURE), *logs[3:]
    assert finding(relayed([first, second], *failing), QUIET, LOUD, LOUD).startswith("reverted")


def test_logs_of_a_relayer_that_is_called_are_compared():
    assert finding(relayed([ONE], paid(5), end(), to=SHOP)).startswith("matched")
    silent = SafeTransaction(*QUIET.step)
    assert "event 1" in finding(relayed([silent], paid(5), end(silent), to=SHOP), QUIET)
    echoed = pay(5, events=logging(paid(5, emitter=RELAYER)))
    assert finding(relayed([ONE], paid(5, emitter=RELAYER), end()), echoed).startswith("matched")


def test_event_that_differs_in_a_batch_is_named_by_its_field():
    asked = batch(LOUD.step, QUIET.step)
    assert "Paid.amount: 5 predicted" in finding(direct(asked, paid(7), end(asked)), LOUD, QUIET)


def test_reviewed_call_may_make_the_safe_act_for_a_module():
    planned = pay(5, events=logging(BY_MODULE))
    assert finding(direct(ONE, BY_MODULE, end()), planned).startswith("matched")


@pytest.mark.parametrize(
    ("gas", "used", "verdict"),
    [(899, 600, "diverged"), (900, 600, "matched"), (499, 100, "diverged"), (500, 100, "matched")],
)
def test_call_that_hides_a_lack_of_gas_needs_gas_to_spare(gas, used, verdict):
    hiding = pay(5, least_gas=500)
    assert finding(direct(ONE, paid(5), end(), gas=gas, gas_used=used), hiding).startswith(verdict)
    assert "a relayer chose" in finding(relayed([ONE], paid(5), end(), gas=10**7), hiding)


@pytest.mark.parametrize(
    ("multi_send", "meant"),
    [(OFFICIAL, safe.NOBODY), (*safe.CALL_ONLY_BY_VERSION["1.5.0"], ME), (STRANGER, None)],
)
def test_zero_recipient_is_read_as_its_multi_send_reads_it(multi_send, meant):
    batch = SafeTransaction.of([LOUD.step, Step(safe.NOBODY, 0, b"\x01")], multi_send)
    assert batch.calls(ME) == (meant and [LOUD.step, Step(meant, 0, b"\x01")])


@pytest.mark.parametrize("cut", [1, 36, 37, 120])
def test_batch_that_is_cut_short_has_no_calls(cut):
    whole = b"\0" + decode_hex(SHOP) + bytes(32) + (36).to_bytes(32) + LOUD.step.data
    assert SafeTransaction(OFFICIAL, 0, calldata("multiSend", "bytes", whole), 1).calls(OFFICIAL)
    short = SafeTransaction(OFFICIAL, 0, calldata("multiSend", "bytes", whole[:-cut]), 1)
    assert short.calls(ME) is None
    assert SafeTransaction(OFFICIAL, 0, safe.MULTI_SEND, 1).calls(OFFICIAL) is None
    assert SafeTransaction.from_calldata(executing(ONE)[:cut]) is None


@pytest.mark.parametrize(
    ("address", "found", "status"),
    [
        (STRANGER, None, "not checked"),
        (STRANGER, ContractOnChain(b"", code_before=b"multi"), "passed"),
        (STRANGER, ContractOnChain(b"multi", code_before=b""), "failed"),
        (STRANGER, ContractOnChain(b"multi"), "not checked"),
        (OFFICIAL, ContractOnChain(b"multi"), "passed"),
        (OFFICIAL, ContractOnChain(b"other"), "failed"),
    ],
)
def test_delegate_has_to_have_been_a_multi_send(address, found, status, monkeypatch):
    monkeypatch.setitem(safe._MULTI_SEND_CODE, hash_of(b"multi"), "a stand-in")
    landed = direct(batch(LOUD.step, to=address), paid(5), end())
    for planned in (LOUD, unapproved(LOUD)):
        judgement = judged(plan_of(planned), landed, contracts={address: found})
        assert judgement.checks["safe"].status == status
        assert judgement.finding.verdict == ("diverged" if status == "failed" else "matched")
    assert "safe" not in judged(plan_of(LOUD), direct(ONE, paid(5), end())).checks


def test_calls_are_read_with_no_plan_only_where_no_code_is_in_doubt():
    for asked, calls in (
        (ONE, 1),
        (batch(LOUD.step, LOUD.step), 2),
        (batch(LOUD.step, to=STRANGER), 0),
    ):
        assert list(calls_inside(direct(asked).transaction)) == [LOUD.step] * calls
    assert safes_in([paid(5), end(), end(event=safe.EXECUTION_FAILURE, emitter=SHOP)]) == [ME]
