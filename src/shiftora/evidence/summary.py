"""What some steps come to in all: each slot's net change, and each account's."""

from collections import Counter, defaultdict
from typing import Any

from shiftora.evidence.directory import Directory
from shiftora.evidence.effects import Effects, Slot, StorageWrite, ether_changes
from shiftora.evidence.facts import NOBODY
from shiftora.evidence.tokens import token_transfers
from shiftora.evidence.variables import Assignment

ETHER = "ether"


def account_text(address: str, directory: Directory) -> str:
    """A name that is only an address book's word comes with its address."""
    name = "nobody" if address == NOBODY else directory.name(address)
    return f"{name} at {address}" if address in directory.booked else name


def token_amount(units: int | None, token: str, directory: Directory) -> str:
    """None is no limit. A symbol is a stranger's text, so the token itself is always named too."""
    name = account_text(token, directory)
    if units is None:
        return f"any amount of {name}"
    if token not in directory.tokens:
        return f"{units:,} of the smallest unit of {name}"
    return f"{directory.amount(token, units)} (token {name})"


def net_assignments(
    effects: Effects, directory: Directory, unchanged: bool = False
) -> list[Assignment]:
    """One for each variable that ends other than it began, or that may, contract by contract."""
    by_contract = defaultdict(list)
    for write in _net_writes(effects):
        by_contract[write.address].append(write)
    return [
        assignment
        for address, writes in by_contract.items()
        for assignment in directory.variables(address).assignments(writes, unchanged)
    ]


def _net_writes(effects: Effects) -> list[StorageWrite]:
    net: dict[Slot, StorageWrite] = {}
    for write in effects.storage or ():
        if first := net.get(write.place):
            marks: dict[str, Any] = {"by_amount": first.by_amount and write.by_amount}
            if first.approximate or write.approximate:
                marks = {"approximate": True, "by_amount": False, "follows": None, "at": 0}
                marks["steady_bits"] = first.compared_bits & write.compared_bits
            path = write.path if write.path or write.key_moves or first.key_moves else first.path
            write = write.model_copy(update={"before": first.before, "path": path, **marks})
        net[write.place] = write
    return list(net.values())


def net_balances(effects: Effects, directory: Directory) -> dict[tuple[str, str], int]:
    """By account and asset, without the fee. A mint or a burn is nobody's loss or gain."""
    changes = Counter(
        {(at, ETHER): wei for at, wei in ether_changes(effects.payments or ()).items()}
    )
    for transfer in token_transfers(effects, directory.tokens):
        for account, sign in (transfer.payer, -1), (transfer.payee, 1):
            if account != NOBODY:
                changes[account, transfer.token] += sign * transfer.amount
    return {key: change for key, change in changes.items() if change}


def summary_json(effects: Effects, directory: Directory) -> dict[str, Any]:
    return {
        "storage": [
            {
                "contract": directory.name(each.writes[0].address),
                "slot": hex(each.slot),
                "variable": each.variable,
                "before": each.before,
                "after": each.after,
                **({"partial": True} if each.partial else {}),
            }
            for each in net_assignments(effects, directory)
        ],
        "balances": [
            {"account": account, "asset": asset, "change": str(change)}
            for (account, asset), change in net_balances(effects, directory).items()
        ],
    }
