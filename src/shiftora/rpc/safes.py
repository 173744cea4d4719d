"""What a Safe says about itself, and which MultiSendCallOnly its chain has for it."""

from typing import NamedTuple

from shiftora.builds.abi import AbiFunction
from shiftora.evidence import safe
from shiftora.evidence.document import checksummed
from shiftora.rpc import calls
from shiftora.rpc.snapshot import Snapshot

_VIEWS = [
    AbiFunction({"name": name, "inputs": [], "outputs": [{"type": type_}]})
    for name, type_ in (
        ("VERSION", "string"),
        ("nonce", "uint256"),
        ("getThreshold", "uint256"),
        ("domainSeparator", "bytes32"),
        ("getOwners", "address[]"),
    )
]


class SafeAccount(NamedTuple):
    version: str
    nonce: int
    threshold: int
    domain: bytes
    owners: list[str]
    is_guarded: bool


def safe_account(snapshot: Snapshot) -> SafeAccount | None:
    """None unless the snapshot's account is a Safe."""
    account, block = snapshot.account, snapshot.head.number
    guard, *returned = snapshot.read(
        calls.storage(account, safe.GUARD_SLOT, block),
        *(calls.read(account, view.calldata([]), block).optional() for view in _VIEWS),
    )
    results = [view.results(data or b"") for view, data in zip(_VIEWS, returned, strict=True)]
    if not all(results):
        return None
    version, nonce, threshold, domain, owners = (values[0] for values in results if values)
    return SafeAccount(version, nonce, threshold, domain, [*map(checksummed, owners)], bool(guard))


def multi_sends(snapshot: Snapshot, account: SafeAccount, named: str | None = None) -> list[str]:
    """Those that Safe's app may use, and that have the genuine code."""
    known = [named] if named else safe.CALL_ONLY_BY_VERSION.get(account.version, ())
    return [address for address in known if safe.is_multi_send(address, snapshot.code(address))]
