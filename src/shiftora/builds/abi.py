"""A contract's functions and events, encoded and decoded as its ABI says."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import eth_abi.abi
from eth_abi.exceptions import DecodingError, EncodingError
from eth_hash.auto import keccak
from eth_utils.abi import collapse_if_tuple

from shiftora.errors import BadInput


class RawLog(NamedTuple):
    """A log, less its emitter."""

    topics: tuple[bytes, ...]
    data: bytes


class AbiEntry:
    def __init__(self, entry: Mapping[str, Any]) -> None:
        self.entry = entry
        self.name: str = entry.get("name", "constructor")
        self.types = [collapse_if_tuple(each) for each in entry["inputs"]]
        self.names: list[str] = [each["name"] for each in entry["inputs"]]
        self.signature = f"{self.name}({','.join(self.types)})"
        self.hash = keccak(self.signature.encode())

    def _encode(self, types: list[str], values: Sequence[Any]) -> bytes:
        try:
            return eth_abi.abi.encode(types, values)
        except EncodingError as error:
            wanted = f"{self.name}({', '.join(self.types)})"
            raise BadInput(f"the arguments do not fit {wanted}") from error


class AbiFunction(AbiEntry):
    @property
    def writes(self) -> bool:
        return self.entry.get("stateMutability") not in ("view", "pure")

    def calldata(self, args: Sequence[Any]) -> bytes:
        return self.hash[:4] + self._encode(self.types, args)

    def arguments(self, calldata: bytes) -> tuple[Any, ...] | None:
        """None unless the calldata calls this function."""
        return _decoded(self.types, calldata[4:]) if calldata[:4] == self.hash[:4] else None

    def results(self, returned: bytes) -> tuple[Any, ...] | None:
        return _decoded([collapse_if_tuple(each) for each in self.entry["outputs"]], returned)


class AbiEvent(AbiEntry):
    def __init__(self, entry: Mapping[str, Any]) -> None:
        super().__init__(entry)
        fields = list(zip(self.names, self.types, entry["inputs"], strict=True))
        self._indexed = {name: type_ for name, type_, each in fields if each.get("indexed")}
        self._data = {name: type_ for name, type_, each in fields if not each.get("indexed")}

    def log(self, fields: Mapping[str, Any]) -> RawLog:
        topics = [self._encode([type_], [fields[name]]) for name, type_ in self._indexed.items()]
        data = self._encode(list(self._data.values()), [fields[name] for name in self._data])
        return RawLog((self.hash, *topics), data)

    def data_fields(self, data: bytes) -> dict[str, Any] | None:
        """The fields that are not indexed."""
        values = _decoded(list(self._data.values()), data)
        return None if values is None else dict(zip(self._data, values, strict=True))


class Abi:
    def __init__(self, entries: Iterable[Mapping[str, Any]]) -> None:
        entries = list(entries)
        self.functions = [AbiFunction(each) for each in entries if each["type"] == "function"]
        self.events = [AbiEvent(each) for each in entries if each["type"] == "event"]
        self._by_topic = {event.hash: event for event in self.events}

    def event_of(self, topics: Sequence[bytes]) -> AbiEvent | None:
        return self._by_topic.get(topics[0]) if topics else None


def _decoded(types: list[str], data: bytes) -> tuple[Any, ...] | None:
    try:
        return eth_abi.abi.decode(types, data)
    except (DecodingError, OverflowError, UnicodeDecodeError):
        return None
