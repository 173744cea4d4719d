"""A Safe's transaction: the calls inside it, and the hash that its owners sign."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple, Self

import eth_abi.abi
from eth_abi.exceptions import DecodingError
from eth_hash.auto import keccak
from eth_utils.hexadecimal import decode_hex, encode_hex

from shiftora.errors import Refused
from shiftora.evidence.document import checksummed, hash_of
from shiftora.evidence.facts import NOBODY, account_topic
from shiftora.evidence.plan import Step

CALL, DELEGATE_CALL = 0, 1

_MULTI_SEND_CODE = {
    "0xa9865ac2d9c7a1591619b188c4d88167b50df6cc0c5327fcbd1c8c75f7c066ad": "MultiSendCallOnly 1.3.0",
    "0xecd5bd14a08c5d2122379900b2f272bdf107a7e92423c10dd5fe3254386c9939": "MultiSendCallOnly 1.4.1",
    "0xcdbdcec38d2f1c7d961b0029ff8416b7e86e9974d6f0e9c9580c7d17fcfb6663": "MultiSendCallOnly 1.5.0",
    "0xea3cd4564369cbf8fc26ee65c7f0ba817895866824160662a75f266ef84e45cf": "MultiSend 1.3.0",
    "0xbe8c0a076af4c2555e37ce30e86a260c5d695e7f1f372621e64eb3b8f91afcea": "MultiSend 1.4.1",
    "0x6162351242f2689768583ab62161154ad1e0454a1f7706f20ec2346dfd0e157d": "MultiSend 1.5.0",
}
"""By the hash of the runtime code. A MultiSend holds its own address, which is zero in these."""

CALL_ONLY_BY_VERSION = {
    "1.3.0": (
        "0x40A2aCCbd92BCA938b02010E17A5b8929b49130D",
        "0xA1dabEF33b3B82c7814B6D82A79e50F4AC44102B",
    ),
    "1.4.1": ("0x9641d764fc13c8B624c04430C7356C1C7C8102e2",),
    "1.5.0": ("0xA83c336B20401Af773B6219BA5027174338D1836",),
}
"""Where Safe's app finds MultiSendCallOnly for a Safe of each version, from safe-deployments.

The addresses follow from the init code, so no other code can have stood at one.
"""

_FIELDS = ["address", "uint256", "bytes", "uint8", *["uint256"] * 3, "address", "address"]
_EXEC_TRANSACTION = keccak(f"execTransaction({','.join(_FIELDS)},bytes)".encode())[:4]
_GET_HASH = keccak(f"getTransactionHash({','.join(_FIELDS)},uint256)".encode())[:4]
MULTI_SEND = keccak(b"multiSend(bytes)")[:4]
_DOMAIN_TYPE = keccak(b"EIP712Domain(uint256 chainId,address verifyingContract)")
_SAFE_TX_TYPE = keccak(
    b"SafeTx(address to,uint256 value,bytes data,uint8 operation,uint256 safeTxGas,"
    b"uint256 baseGas,uint256 gasPrice,address gasToken,address refundReceiver,uint256 nonce)"
)

EXECUTION_SUCCESS = keccak(b"ExecutionSuccess(bytes32,uint256)")
EXECUTION_FAILURE = keccak(b"ExecutionFailure(bytes32,uint256)")
L2_ANNOUNCEMENT = keccak(f"SafeMultiSigTransaction({','.join(_FIELDS)},bytes,bytes)".encode())
"""An L2 Safe logs this before it makes the call."""
MODULE_EXECUTION = keccak(b"ExecutionFromModuleSuccess(address)")
HASH_APPROVAL = keccak(b"ApproveHash(bytes32,address)")

NONCE_SLOT, _APPROVALS_SLOT = 5, 8
GUARD_SLOT = int.from_bytes(keccak(b"guard_manager.guard.address"))

_MOST_NONCES = 20_000
_MOST_CARRIED = 16


class SafeTransaction(NamedTuple):
    """What the owners sign, less the Safe's nonce."""

    to: str
    value: int
    data: bytes
    operation: int = CALL
    safe_tx_gas: int = 0
    base_gas: int = 0
    gas_price: int = 0
    """Above zero, the Safe pays whoever executes the transaction."""
    gas_token: str = NOBODY
    refund_receiver: str = NOBODY

    @classmethod
    def of(cls, calls: Sequence[Step], multi_send: str) -> Self:
        """As Safe's app makes it from a Transaction Builder's batch."""
        if len(calls) == 1:
            return cls(str(calls[0].to), calls[0].value, calls[0].data)
        return cls(multi_send, 0, multi_send_calldata(calls), DELEGATE_CALL)

    @classmethod
    def from_calldata(cls, calldata: bytes) -> Self | None:
        if not calldata.startswith(_EXEC_TRANSACTION):
            return None
        try:  # Solidity does not mind missing padding, so neither may this.
            to, *rest = eth_abi.abi.decode(_FIELDS, calldata[4:], strict=False)
        except (DecodingError, OverflowError):
            return None
        return cls(checksummed(to), *rest)

    @classmethod
    def carried_in(cls, calldata: bytes) -> Iterator[Self]:
        """Those that a relayer's calldata holds. Only the Safe's log says which was executed."""
        at = -1
        for _ in range(_MOST_CARRIED):
            if (at := calldata.find(_EXEC_TRANSACTION, at + 1)) < 0:
                return
            if found := cls.from_calldata(calldata[at:]):
                yield found

    def message_hashes(self, nonces: Sequence[int]) -> Iterator[bytes]:
        types = ["bytes32" if each == "bytes" else each for each in _FIELDS]
        start = _SAFE_TX_TYPE + eth_abi.abi.encode(types, self._replace(data=keccak(self.data)))
        return (keccak(start + nonce.to_bytes(32)) for nonce in nonces)

    def hash_query(self, nonce: int) -> bytes:
        """The calldata that asks a Safe for its hash."""
        return _GET_HASH + eth_abi.abi.encode([*_FIELDS, "uint256"], [*self, nonce])

    def calldata(self, approved_by: Sequence[str]) -> bytes:
        """What executes it, once these owners have approved its hash on the chain."""
        owners = sorted(map(account_topic, approved_by))
        signatures = b"".join(owner + bytes(32) + b"\x01" for owner in owners)
        return _EXEC_TRANSACTION + eth_abi.abi.encode([*_FIELDS, "bytes"], [*self, signatures])

    def calls(self, safe: str) -> list[Step] | None:
        """None if it makes a delegate call, other than one that asks for a batch of plain calls."""
        if self.operation == CALL:
            return [Step(self.to, self.value, self.data)]
        if not self.data.startswith(MULTI_SEND):
            return None
        try:
            (packed,) = eth_abi.abi.decode(["bytes"], self.data[4:], strict=False)
        except (DecodingError, OverflowError):
            return None
        calls = _unpacked(packed)
        if not (calls and any(call.to == NOBODY for call in calls)):
            return calls
        # Since 1.5.0, a zero recipient is the Safe itself. Only a known address shows the version.
        meant = safe if self.to in CALL_ONLY_BY_VERSION["1.5.0"] else NOBODY
        read = [call._replace(to=meant) if call.to == NOBODY else call for call in calls]
        return read if is_official(self.to) else None


def multi_send_calldata(calls: Sequence[Step]) -> bytes:
    packed = b"".join(
        bytes([CALL]) + decode_hex(str(to)) + value.to_bytes(32) + len(data).to_bytes(32) + data
        for to, value, data in calls
    )
    return MULTI_SEND + eth_abi.abi.encode(["bytes"], [packed])


def require_unambiguous(calls: Sequence[Step]) -> None:
    for number, call in enumerate(calls if calls[1:] else (), 1):
        if call.to == NOBODY:
            raise Refused(
                f"step {number} goes to the zero address, which in a batch MultiSend 1.5.0 takes "
                "for the Safe itself; write the Safe's address, or send that step alone"
            )


def approval_slot(owner: str, hash_: bytes) -> int:
    """Of `approvedHashes[owner][hash_]`."""
    owners_map = keccak(account_topic(owner) + _APPROVALS_SLOT.to_bytes(32))
    return int.from_bytes(keccak(hash_ + owners_map))


def domain_hash(chain_id: int, safe: str) -> bytes:
    """For a Safe of version 1.3.0 or later."""
    return keccak(_DOMAIN_TYPE + eth_abi.abi.encode(["uint256", "address"], [chain_id, safe]))


def signed_hash(domain: bytes, message: bytes) -> bytes:
    """What the owners sign (EIP-712)."""
    return keccak(b"\x19\x01" + domain + message)


@lru_cache(maxsize=8)
def relayed(
    calldata: bytes, domain: bytes, hashes: tuple[bytes, ...]
) -> list[SafeTransaction] | None:
    """The transactions with these hashes, if a relayer's calldata holds them all.

    Neither the calldata nor the receipt need have the Safe's nonce, so each is tried in turn.
    """
    carried, found = list(SafeTransaction.carried_in(calldata)), {}
    for messages in zip(
        *(each.message_hashes(range(_MOST_NONCES)) for each in carried), strict=True
    ):
        for each, message in zip(carried, messages, strict=True):
            if (hash_ := signed_hash(domain, message)) in hashes:
                found[hash_] = each
        if len(found) == len(hashes):
            return [found[hash_] for hash_ in hashes]
    return None


def is_official(multi_send: str) -> bool:
    return any(multi_send in each for each in CALL_ONLY_BY_VERSION.values())


def is_multi_send(address: str, code: bytes) -> bool:
    return hash_of(code.replace(decode_hex(address), bytes(20))) in _MULTI_SEND_CODE


def _unpacked(packed: bytes) -> list[Step] | None:
    """Each call is: operation (1 byte) | to (20) | value (32) | length (32) | data."""
    calls, at = [], 0
    while at < len(packed):
        head, start = packed[at : at + 85], at + 85
        at = start + int.from_bytes(head[53:])
        if head[0] != CALL or at > len(packed):
            return None
        to = checksummed(encode_hex(head[1:21]))
        calls.append(Step(to, int.from_bytes(head[21:53]), packed[start:at]))
    return calls
