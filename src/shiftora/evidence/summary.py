"""What some steps come to in all: each slot's net change, and each account's."""

from collections import Counter
from itertools import groupby
from typing import Any

from shiftora.builds.abi import AbiEvent
from shiftora.evidence.directory import Directory
from shiftora.evidence.effects import Effects, Slot, StorageWrite, ether_changes
from shiftora.evidence.facts import Log
from shiftora.evidence.safe import NOBODY

ETHER = "ether"

_TRANSFER = AbiEvent(
    {
        "name": "Transfer",
        "inputs": [
            {"name": "payer", "type": "address", "indexed": True},
            {"name": "payee", "type": "address", "indexed": True},
            {"name": "amount", "type": "uint256"},
        ],
    }
)


def token_transfer(log: Log) -> dict[str, Any] | None:
    """The `payer`, the `payee` and the `amount` of an ERC-20's log."""
    return _TRANSFER.fields(log.raw)


def net_writes(effects: Effects) -> list[StorageWrite]:
    """One for each slot that ends other than it began, or that may."""
    net: dict[Slot, StorageWrite] = {}
    for write in effects.storage or ():
        first = net.get(write.place, write)
        varies = first.approximate or write.approximate
        marks = (
            {"approximate": True, "by_amount": False, "follows": None, "at": 0} if varies else {}
        )
        net[write.place] = write.model_copy(update={"before": first.before, **marks})
    return [each for each in net.values() if each.before != each.after or each.approximate]


def net_balances(effects: Effects) -> dict[tuple[str, str], int]:
    """By account and asset, without the fee. A mint or a burn is nobody's loss or gain."""
    changes = Counter(
        {(at, ETHER): wei for at, wei in ether_changes(effects.payments or ()).items()}
    )
    for emitted in effects.events or ():
        if transfer := token_transfer(emitted.log):
            for role, sign in (("payer", -1), ("payee", 1)):
                if transfer[role] != NOBODY:
                    changes[transfer[role], emitted.address] += sign * transfer["amount"]
    return {key: change for key, change in changes.items() if change}


def summary_json(effects: Effects, directory: Directory) -> dict[str, Any]:
    by_contract = groupby(
        sorted(net_writes(effects), key=lambda it: it.place), lambda it: it.address
    )
    return {
        "storage": [
            {"contract": directory.name(address), **each._asdict(), "slot": hex(each.slot)}
            for address, writes in by_contract
            for each in directory.variables(address).assignments(list(writes))
        ],
        "balances": [
            {"account": account, "asset": asset, "change": str(change)}
            for (account, asset), change in net_balances(effects).items()
        ],
    }
