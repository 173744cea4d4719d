"""The verdict on a mined transaction. Transactions and receipts are JSON-RPC objects."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from shiftora.evidence.document import Part
from shiftora.evidence.review import (
    NODES_WORD,
    AnyReview,
    Claim,
    Log,
    Prediction,
    Review,
    Simulation,
)
from shiftora.text import plural

Verdict = Literal["matched", "diverged", "reverted", "replaced", "reorged", "pending"]
Json = Mapping[str, Any]


class Finding(NamedTuple):
    verdict: Verdict
    reason: str


class Difference(Part):
    field: str
    reviewed: str
    actual: str


class Pairing(NamedTuple):
    """One write: what was predicted for it, and what it logged. Addresses are in lower case."""

    contract: str
    account: str
    claim: Prediction | None
    log: Log | None

    @property
    def as_predicted(self) -> bool:
        return self.claim is not None and self.claim.event == self.log


REVERTED = Finding("reverted", "the transaction reverted and changed nothing")


def account_topic(account: str) -> str:
    return "0x" + account[2:].lower().rjust(64, "0")


def logs_for(contract: str, account: str, logs: Iterable[Json]) -> list[Log]:
    """The logs that one contract emitted about one account, whoever sent the transaction."""
    topic = account_topic(account)
    return [
        _bare(log)
        for log in logs
        if log["address"].lower() == contract.lower() and log["topics"][1:2] == [topic]
    ]


def pair_up(
    claims: Sequence[Prediction], logs: Iterable[Json], contracts: Iterable[str] = ()
) -> list[Pairing]:
    """The writes to the claims' contracts and to `contracts`, in the order of their logs.

    A log goes to the claim that predicted it, or else to another one for the same wallet's game.
    Claims that are left with no log come last.
    """
    emitters = {address.lower() for address in (*contracts, *(each.contract for each in claims))}
    writes = [
        Pairing(log["address"], "0x" + log["topics"][1][-40:], None, _bare(log))
        for log in logs
        if log["address"] in emitters and len(log["topics"]) > 1
    ]
    waiting: dict[tuple[str, str], deque[Prediction]] = defaultdict(deque)
    for claim in claims:
        waiting[claim.contract.lower(), claim.account.lower()].append(claim)
    for exact in (True, False):
        for index, write in enumerate(writes):
            left = waiting[write.contract, write.account]
            fitting = (claim for claim in left if not exact or claim.event == write.log)
            if write.claim is None and (found := next(fitting, None)):
                left.remove(found)
                writes[index] = write._replace(claim=found)
    return writes + [Pairing(*key, claim, None) for key, left in waiting.items() for claim in left]


def unapproved(writes: Sequence[Pairing]) -> list[Pairing]:
    """The writes with no review, for an account that has one."""
    reviewed = {write.account for write in writes if isinstance(write.claim, Review)}
    return [w for w in writes if w.account in reviewed and not isinstance(w.claim, Review)]


def judge(
    claim: Claim,
    transaction: Json,
    receipt: Json,
    substitute: bool,
    batch: Sequence[Prediction] = (),
    contracts: Iterable[str] = (),
) -> Finding:
    """`substitute` says that the transaction took the nonce of the one that was sent.

    `batch` predicts its other writes. `contracts` are games that it may have written to as well.
    """
    signed_for = int(transaction.get("chainId") or hex(claim.chain_id), 16)
    if any(each.chain_id != signed_for for each in (claim, *batch)):
        return Finding("diverged", f"the transaction is for chain {signed_for}")
    if receipt["status"] != "0x1":
        finding = reverted(transaction, receipt, transaction["to"] == claim.contract.lower())
    elif isinstance(claim, Simulation):
        finding = _judge_call(claim, transaction, receipt)
    else:
        finding = _judge_writes([claim, *batch], receipt, contracts)
    if finding.verdict != "matched" and substitute and not _carries(claim, transaction):
        return Finding("replaced", "another action took the nonce")
    return finding


def reverted(transaction: Json, receipt: Json, direct: bool) -> Finding:
    """The cause, where a receipt shows it. `direct` says that it called a contract of ours."""
    if value := int(transaction.get("value", "0x0"), 16) if direct else 0:
        return Finding("reverted", f"it sent ether ({value:,} wei), and a write takes none")
    if receipt["gasUsed"] == transaction.get("gas"):
        return Finding("reverted", f"it ran out of gas, at {int(receipt['gasUsed'], 16):,}")
    return REVERTED


def _judge_writes(claims: list[Prediction], receipt: Json, contracts: Iterable[str]) -> Finding:
    writes = pair_up(claims, receipt["logs"], contracts)
    for contract, account in dict.fromkeys(write[:2] for write in writes if write.claim):
        predicted = [w.claim.event for w in writes if w.claim and w[:2] == (contract, account)]
        finding = _judge_logs(predicted, logs_for(contract, account, receipt["logs"]))
        if finding.verdict != "matched":
            return finding
    if extra := unapproved(writes):
        count = plural(len(extra), "write")
        return Finding("diverged", f"it also made {count} for this account that had no review")
    if len(claims) > 1:
        return Finding("matched", f"the receipt holds exactly the {len(claims)} predicted events")
    return finding


def _judge_logs(predicted: list[Log], logs: list[Log]) -> Finding:
    if not logs:
        return Finding("diverged", "the contract logged no event for this account")
    if len(logs) != len(predicted):
        count = plural(len(logs), "event")
        return Finding("diverged", f"the contract logged {count} for this account")
    if logs != predicted:
        return Finding("diverged", "the logged event is not the predicted one")
    return Finding("matched", "the receipt holds exactly the predicted event")


def _judge_call(simulation: Simulation, transaction: Json, receipt: Json) -> Finding:
    """Logs alone say too little here, as many calls log nothing, and so does a cancel."""
    if not _carries(simulation, transaction):
        return Finding("diverged", "the transaction is not the simulated call from this account")
    if transaction.get("value") != "0x0":
        return Finding("diverged", "the transaction sent ether, and the simulated call did not")
    logs = [(log["address"], _bare(log)) for log in receipt["logs"]]
    if logs != [(each.address.lower(), _bare(dict(each))) for each in simulation.events]:
        return Finding("diverged", "the receipt's logs are not the simulated ones, in order")
    return Finding("matched", f"the receipt holds exactly the simulated events ({NODES_WORD})")


def _bare(log: Json) -> Log:
    return Log(topics=log["topics"], data=log["data"])


def _carries(claim: Claim, transaction: Json) -> bool:
    """Whether a transaction makes the predicted call. A game's may be inside a smart account's."""
    contract, calldata = claim.contract.lower(), transaction["input"]
    if isinstance(claim, Simulation):
        call = transaction["from"], transaction["to"], calldata
        return call == (claim.account.lower(), contract, claim.calldata)
    if transaction["to"] == contract:
        return bool(calldata == claim.calldata)
    return contract[2:] in calldata and claim.calldata[2:] in calldata


def differences(review: AnyReview, transaction: Json) -> list[Difference]:
    """What a wallet changed between the review and the mined transaction."""

    def number(key: str) -> int | None:
        return int(transaction[key], 16) if key in transaction else None

    cap = review.fee_cap
    price = "maxFeePerGas" if "maxFeePerGas" in transaction else "gasPrice"
    pairs = {
        "from": (review.account.lower(), transaction["from"]),
        "to": (review.contract.lower(), transaction["to"]),
        "calldata": (review.calldata, transaction["input"]),
        "value": (0, number("value")),
        "nonce": (review.nonce, number("nonce")),
        "gas_limit": (review.gas_limit, number("gas")),
        "max_fee_per_gas": (cap.max_fee_per_gas, number(price)),
        "max_priority_fee_per_gas": (cap.max_priority_fee_per_gas, number("maxPriorityFeePerGas")),
    }
    return [
        Difference(field=field, reviewed=_shown(reviewed), actual=_shown(actual))
        for field, (reviewed, actual) in pairs.items()
        if reviewed != actual
    ]


def _shown(value: object) -> str:
    return "none" if value is None else str(value)
