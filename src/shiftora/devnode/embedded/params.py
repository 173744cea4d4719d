"""JSON-RPC parameters, read into Python values. Whatever does not fit is an `InvalidParams`."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from eth.vm.forks.prague.transactions import Authorization
from eth_typing import Address
from eth_utils.hexadecimal import encode_hex

from shiftora.devnode.embedded.blockchain import GAS_LIMIT
from shiftora.devnode.embedded.execution import EvmCall
from shiftora.devnode.embedded.faults import InvalidParams

T = TypeVar("T")

_HEX = re.compile("0x[0-9a-fA-F]*")


def quantity(value: object, name: str) -> int:
    """A hex quantity. A JSON integer passes too, since some clients send one."""
    if isinstance(value, str) and _HEX.fullmatch(value) and value != "0x":
        value = int(value, 16)
    if type(value) is not int or not 0 <= value < 2**256:
        raise InvalidParams(f"{name} must be a hex number of at most 256 bits, such as 0x1a")
    return value


def data(value: object, name: str, size: int | None = None) -> bytes:
    if not isinstance(value, str) or not _HEX.fullmatch(value) or len(value) % 2:
        raise InvalidParams(f"{name} must be 0x and an even number of hex digits")
    if size is not None and len(value) != 2 + 2 * size:
        raise InvalidParams(f"{name} must be {size} bytes long")
    return bytes.fromhex(value[2:])


def address(value: object, name: str) -> Address:
    return Address(data(value, name, 20))


def hash32(value: object, name: str) -> bytes:
    return data(value, name, 32)


def flag(value: object, name: str) -> bool:
    if not isinstance(value, bool):
        raise InvalidParams(f"{name} must be true or false")
    return value


def fields(value: object, name: str) -> dict[str, Any]:
    """An object, less its nulls: clients send null for a field that they leave open."""
    if not isinstance(value, dict):
        raise InvalidParams(f"{name} must be an object")
    return {key: field for key, field in value.items() if field is not None}


def each(read: Callable[[object, str], T], value: object, name: str) -> list[T]:
    if not isinstance(value, list):
        raise InvalidParams(f"{name} must be a list")
    return [read(item, f"an item of {name}") for item in value]


def percentile(value: object, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 100:
        raise InvalidParams(f"{name} must be a number from 0 to 100")
    return value


def message(value: object) -> EvmCall:
    """A call object. Its fees and nonce are left out: a dry run pays nothing."""
    call = fields(value, "the transaction")
    payloads = {data(call[name], name) for name in ("input", "data") if name in call}
    if len(payloads) > 1:
        raise InvalidParams("input and data are both set, and differ")
    if "blobVersionedHashes" in call or "blobs" in call:
        raise InvalidParams("this chain carries no blobs")
    return EvmCall(
        sender=address(call["from"], "from") if "from" in call else Address(bytes(20)),
        to=address(call["to"], "to") if "to" in call else Address(b""),
        gas=min(quantity(call.get("gas", GAS_LIMIT), "gas"), GAS_LIMIT),
        value=quantity(call.get("value", 0), "value"),
        data=payloads.pop() if payloads else b"",
        access_list=each(_access, call.get("accessList", []), "accessList"),
        authorization_list=each(
            _authorization, call.get("authorizationList", []), "authorizationList"
        ),
    )


def single_call(value: object) -> EvmCall:
    """The one call of a simulation. Any option that would change its result is refused."""
    request = fields(value, "the simulation")
    blocks = each(fields, request.pop("blockStateCalls", None), "blockStateCalls")
    calls = [call for block in blocks for call in each(fields, block.pop("calls", []), "calls")]
    if len(blocks) != 1 or len(calls) != 1 or any([*request.values(), *blocks[0].values()]):
        raise InvalidParams("this chain simulates one call, with no overrides or options")
    return message(calls[0])


def _access(value: object, name: str) -> tuple[Address, list[int]]:
    entry = fields(value, name)
    slots = each(hash32, entry.get("storageKeys"), "storageKeys")
    return address(entry.get("address"), "address"), [int.from_bytes(slot) for slot in slots]


def _authorization(value: object, name: str) -> Authorization:
    entry = fields(value, name)
    chain_id, *rest = (
        quantity(entry.get(key), key) for key in ("chainId", "nonce", "yParity", "r", "s")
    )
    return Authorization(chain_id, address(entry.get("address"), "address"), *rest)


class LogFilter(NamedTuple):
    """The values allowed for the emitter and at each topic's position. An empty set allows any."""

    emitters: set[str]
    topics: list[set[str]]

    def matches(self, log: dict[str, Any]) -> bool:
        wanted, found = [self.emitters, *self.topics], [log["address"], *log["topics"]]
        return len(wanted) <= len(found) and all(
            not allowed or value in allowed for allowed, value in zip(wanted, found, strict=False)
        )


def log_filter(query: dict[str, Any]) -> LogFilter:
    topics = each(
        lambda value, name: _any_of(hash32, value, name), query.get("topics", []), "topics"
    )
    if len(topics) > 4:
        raise InvalidParams("a log has at most four topics")
    return LogFilter(_any_of(address, query.get("address"), "address"), topics)


def _any_of(read: Callable[[object, str], bytes], value: object, name: str) -> set[str]:
    choices = value if isinstance(value, list) else [value]
    return set() if None in choices else {encode_hex(read(choice, name)) for choice in choices}
