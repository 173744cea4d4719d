"""Plans, transactions and receipts that a test writes out, for the judge."""

from shiftora.builds.abi import Abi, AbiEvent, AbiFunction
from shiftora.evidence.checks import PASSED
from shiftora.evidence.cost import FeeCap
from shiftora.evidence.directory import Directory
from shiftora.evidence.effects import Emitted
from shiftora.evidence.facts import (
    Facts,
    Header,
    Log,
    Mined,
    Receipt,
    Transaction,
    TransactionStatus,
)
from shiftora.evidence.judge import judge
from shiftora.evidence.judge.receipt import finding_on
from shiftora.evidence.plan import Plan, PlannedStep

HASH = "0x" + "1" * 64
ME, SHOP, STRANGER, RELAYER = ("0x" + digit * 40 for digit in "2345")
PAY = AbiFunction(
    {"type": "function", "name": "pay", "inputs": [{"name": "amount", "type": "uint256"}]}
)
PAID = AbiEvent(
    {
        "type": "event",
        "name": "Paid",
        "inputs": [
            {"name": "id", "type": "uint256", "indexed": True},
            {"name": "amount", "type": "uint256"},
        ],
    }
)
DIRECTORY = Directory({SHOP: "Shop"}, lambda _: Abi([PAY.entry, PAID.entry]))
TERMS = {"block": 99, "nonce": 7, "fee_cap": FeeCap(max_fee_per_gas=9, max_priority_fee_per_gas=1)}
GAS = {"gas": 50_000, "gas_limit": 60_000}


def mined(transaction, receipt, block=10**6, timestamp=0):
    place = {"transactionHash": HASH, "blockHash": HASH, "blockNumber": hex(block)}
    return Mined(
        Header(block, HASH, timestamp, {}),
        Transaction.from_json({"hash": HASH} | transaction),
        Receipt.from_json({"transactionIndex": "0x0", "gasUsed": "0x1"} | receipt | place),
    )


def paid(amount, id_=1, emitter=SHOP):
    return Log(emitter, *PAID.log({"id": id_, "amount": amount}))


def pay(amount=5, value=0, logged=True, moving=(), **more):
    """An approved call of the shop."""
    call = {"to": SHOP, "value": value, "data": PAY.calldata([amount])}
    events = [Emitted.of(paid(amount), moving)] * logged
    return PlannedStep(**call | GAS | {"events": events} | more)


def but(planned, **changes):
    return planned.model_copy(update=changes)


def unapproved(planned):
    return but(planned, gas=None, gas_limit=None)


def logging(*logs):
    return list(map(Emitted.of, logs))


def plan_of(*steps, chain_id=1, **more):
    terms = TERMS if any(step.approved for step in steps) else {}
    return Plan(chain_id=chain_id, sender=ME, steps=list(steps), **terms | more)


def said_of(landed, *steps, chain_id=1, took_nonce=False, refusal=None):
    """The verdict and its reason."""
    plan = plan_of(*steps, chain_id=chain_id)
    return ": ".join(finding_on(plan, landed, took_nonce, DIRECTORY, refusal))


def sent(step, logs=(), sender=ME, block=100, timestamp=0, status=1, gas_used=1, **fields):
    """A step as it is mined. `fields` are the transaction's other numbers."""
    numbers = {key: hex(n) for key, n in ({"nonce": 7, "value": step.value} | fields).items()}
    transaction = {"from": sender, "to": step.to, "input": "0x" + step.data.hex(), **numbers}
    receipt = {
        "status": hex(status),
        "gasUsed": hex(gas_used),
        "logs": [log.as_json() for log in logs],
    }
    return mined(transaction, receipt, block, timestamp)


def facts(landed, **known):
    return Facts(landed, **{"inclusion": PASSED, "status": TransactionStatus(PASSED)} | known)


def judged(plan, landed, directory=DIRECTORY, **known):
    return judge(plan, facts(landed, **known), directory)
