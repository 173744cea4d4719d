"""Facts: what a node or a record says about a mined transaction, as typed values.

Every address is checksummed and every hash is lower-case hex, so `==` compares them. A value that
proofs are made from also keeps its JSON-RPC object, as `raw`.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from eth_utils.hexadecimal import decode_hex, encode_hex

from shiftora.builds.abi import RawLog
from shiftora.builds.build import Build
from shiftora.evidence.checks import PASSED, Check, Checks, Finding
from shiftora.evidence.document import checksummed
from shiftora.evidence.labels import Label
from shiftora.evidence.manifest import Deployed
from shiftora.evidence.release_log import ReleaseLog

if TYPE_CHECKING:
    from shiftora.evidence.effects import Effects, NewContract

Json = dict[str, Any]
NOBODY = "0x" + "00" * 20

_HASH = re.compile(r"0x[0-9a-f]{64}")


def quantity(text: Any) -> int:
    return int(text, 16)


def hash_from(text: str) -> str:
    if not _HASH.fullmatch(text := text.lower()):
        raise ValueError("not a hash")
    return text


def account_topic(account: str) -> bytes:
    return decode_hex(account).rjust(32, b"\0")


def _optional_quantity(fields: Mapping[str, Any], key: str) -> int | None:
    return None if fields.get(key) is None else quantity(fields[key])


def _optional_address(fields: Mapping[str, Any], key: str) -> str | None:
    return checksummed(fields[key]) if fields.get(key) else None


class Log(NamedTuple):
    address: str
    topics: tuple[bytes, ...]
    data: bytes

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        topics = tuple(decode_hex(hash_from(topic)) for topic in fields["topics"])
        return cls(checksummed(fields["address"]), topics, decode_hex(fields["data"]))

    def as_json(self) -> Json:
        topics = list(map(encode_hex, self.topics))
        return {"topics": topics, "data": encode_hex(self.data), "address": self.address}

    @property
    def raw(self) -> RawLog:
        return RawLog(self.topics, self.data)

    @property
    def account(self) -> str | None:
        """The address in its first indexed field. A move's event names its account there."""
        indexed = self.topics[1] if self.topics[1:] else None
        return checksummed(encode_hex(indexed[12:])) if indexed and not any(indexed[:12]) else None


@dataclass(frozen=True)
class Transaction:
    hash: str
    sender: str | None
    """A chain's own kinds of transaction may lack any field but the hash."""
    nonce: int
    to: str | None
    value: int
    data: bytes
    chain_id: int | None
    gas_limit: int | None
    max_fee: int | None
    """The gas price, if it is a legacy transaction."""
    tip: int | None
    index: int
    raw: Json = field(repr=False, compare=False)

    @classmethod
    def from_json(cls, fields: Json) -> Self:
        price = "gasPrice" if fields.get("maxFeePerGas") is None else "maxFeePerGas"
        return cls(
            hash=hash_from(fields["hash"]),
            sender=_optional_address(fields, "from"),
            nonce=_optional_quantity(fields, "nonce") or 0,
            to=_optional_address(fields, "to"),
            value=_optional_quantity(fields, "value") or 0,
            data=decode_hex(fields.get("input") or "0x"),
            chain_id=_optional_quantity(fields, "chainId"),
            gas_limit=_optional_quantity(fields, "gas"),
            max_fee=_optional_quantity(fields, price),
            tip=_optional_quantity(fields, "maxPriorityFeePerGas"),
            index=_optional_quantity(fields, "transactionIndex") or 0,
            raw=fields,
        )


@dataclass(frozen=True)
class Receipt:
    transaction_hash: str
    block: int
    block_hash: str
    index: int
    succeeded: bool
    gas_used: int
    logs: tuple[Log, ...]
    contract_address: str | None
    raw: Json = field(repr=False, compare=False)

    @classmethod
    def from_json(cls, fields: Json) -> Self:
        return cls(
            transaction_hash=hash_from(fields["transactionHash"]),
            block=quantity(fields["blockNumber"]),
            block_hash=hash_from(fields["blockHash"]),
            index=quantity(fields["transactionIndex"]),
            succeeded=quantity(fields["status"]) == 1,
            gas_used=quantity(fields["gasUsed"]),
            logs=tuple(map(Log.from_json, fields["logs"])),
            contract_address=_optional_address(fields, "contractAddress"),
            raw=fields,
        )


@dataclass(frozen=True)
class Header:
    number: int
    hash: str
    timestamp: int
    raw: Json = field(repr=False, compare=False)

    @classmethod
    def from_json(cls, fields: Json) -> Self:
        number, timestamp = quantity(fields["number"]), quantity(fields["timestamp"])
        return cls(number, hash_from(fields["hash"]), timestamp, fields)

    @property
    def transaction_hashes(self) -> list[str]:
        listed = self.raw.get("transactions") or ()
        return [hash_from(each if isinstance(each, str) else each["hash"]) for each in listed]


class Mined(NamedTuple):
    """A transaction in its block."""

    header: Header
    transaction: Transaction
    receipt: Receipt

    @property
    def position(self) -> tuple[int, int]:
        """The block's number, and the transaction's index in it."""
        return self.header.number, self.receipt.index


class Origin(NamedTuple):
    """How a contract came to be."""

    block: int
    transaction: Transaction | None = None
    """None if the node shows the block in which the code appeared, but not what created it."""
    init_code: bytes | None = None
    recorded: "NewContract | None" = None
    """What the transaction's record says of it, where the node cannot show the init code."""

    @property
    def position(self) -> tuple[int, int]:
        return self.block, self.transaction.index if self.transaction else 0


class KnownContract(NamedTuple):
    """What a manifest, or the package, says about an address."""

    name: str
    address: str
    runtime_hash: str
    builds: list[Build]
    """The builds that it may be. There are none if this Shiftora does not know its code."""
    entry: Deployed | None


class ContractOnChain(NamedTuple):
    """What a node says about an address."""

    code: bytes
    origin: Origin | None = None
    fault: str | None = None
    """Why its rules could not read a new contract, although its code is right."""
    code_before: bytes | None = None
    """What was there before the transaction's block, if that was asked and the node still knows."""


class TransactionStatus(NamedTuple):
    """Where a transaction's block stands on a node's chain."""

    canonical: Check
    finding: Finding | None = None
    """The verdict, if the fate of the block decides it: `pending` or `reorged`."""
    confirmations: int | None = None


class Listing(NamedTuple):
    """What a manifest says."""

    chain_id: int
    contracts: Mapping[str, KnownContract]
    """By address."""
    labels: Mapping[str, Label] = MappingProxyType({})
    """What it, or an address book, says of contracts that have no build. By address."""
    releases: Sequence[ReleaseLog] = ()


@dataclass(frozen=True)
class Facts:
    """All that the judge is told. The mappings are by address, and hold what could be learned."""

    mined: Mined
    inclusion: Check
    status: TransactionStatus
    took_nonce: bool = False
    """Whether it was mined in place of the transaction that was first sent."""
    rechecked: bool = False
    """Whether the runner checked the plan just before signing. Then only its effects are judged."""
    missing: str = "the node was not asked"
    """Why a fact that only a node has is absent."""
    listing: Listing | None = None
    known: Mapping[str, KnownContract] = field(default_factory=dict)
    """The contracts that the plan calls or creates."""
    contracts: Mapping[str, ContractOnChain] = field(default_factory=dict)
    observed: "Effects | None" = None
    """What a trace or a replay shows of the plan's steps."""
    observation: Check = PASSED
    """Whether that can be believed; or why there is none."""
    by_rules: Checks = field(default_factory=dict)
    """The checks `rules` and `before`, which only a contract's rules can make."""
    refusal: str | None = None
    """Why its rules say that the transaction should have reverted."""
    cause: str | None = None
    """Why a step did not happen, if the rules or a second run could tell."""
