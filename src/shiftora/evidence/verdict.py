"""The verdict on a mined transaction. Transactions and receipts are JSON-RPC objects."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

from shiftora.evidence.document import Part
from shiftora.evidence.review import Log, Prediction, Review

Verdict = Literal["matched", "diverged", "reverted", "replaced", "reorged", "pending"]
Json = Mapping[str, Any]


class Finding(NamedTuple):
    verdict: Verdict
    reason: str


class Difference(Part):
    field: str
    reviewed: str
    actual: str


def account_topic(account: str) -> str:
    return "0x" + account[2:].lower().rjust(64, "0")


def logs_for(contract: str, account: str, logs: Iterable[Json]) -> list[Log]:
    """The logs that one contract emitted about one account, whoever sent the transaction."""
    topic = account_topic(account)
    return [
        Log(topics=log["topics"], data=log["data"])
        for log in logs
        if log["address"].lower() == contract.lower() and log["topics"][1:2] == [topic]
    ]


def judge_receipt(contract: str, account: str, event: Log, receipt: Json) -> Finding:
    """A receipt matches only if the predicted log is the contract's one log for the account."""
    if receipt["status"] != "0x1":
        return Finding("reverted", "the transaction reverted and changed nothing")
    logs = logs_for(contract, account, receipt["logs"])
    if not logs:
        return Finding("diverged", "the contract logged no event for this account")
    if len(logs) > 1:
        return Finding("diverged", f"the contract logged {len(logs)} events for this account")
    if logs[0] != event:
        return Finding("diverged", "the logged event is not the predicted one")
    return Finding("matched", "the receipt holds exactly the predicted event")


def judge(prediction: Prediction, transaction: Json, receipt: Json, substitute: bool) -> Finding:
    """`substitute` says that the transaction took the nonce of the one that was sent."""
    signed_for = transaction.get("chainId")
    if signed_for is not None and int(signed_for, 16) != prediction.chain_id:
        return Finding("diverged", f"the transaction is for chain {int(signed_for, 16)}")
    finding = judge_receipt(prediction.contract, prediction.account, prediction.event, receipt)
    if finding.verdict != "matched" and substitute and not _carries(prediction, transaction):
        return Finding("replaced", "another action took the nonce")
    return finding


def _carries(prediction: Prediction, transaction: Json) -> bool:
    """Whether a transaction makes the predicted call, itself or inside a smart account's."""
    contract, calldata = prediction.contract.lower(), transaction["input"]
    if transaction["to"] == contract:
        return bool(calldata == prediction.calldata)
    return contract[2:] in calldata and prediction.calldata[2:] in calldata


def differences(review: Review, transaction: Json) -> list[Difference]:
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
