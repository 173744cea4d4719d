"""A contract's functions and events, encoded and decoded as its ABI says."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, Self

import eth_abi.abi
from eth_abi.exceptions import DecodingError, EncodingError, ParseError
from eth_abi.grammar import TupleType, normalize, parse
from eth_hash.auto import keccak
from eth_utils.abi import collapse_if_tuple
from eth_utils.hexadecimal import encode_hex

from shiftora.builds.values import Parameter, shown
from shiftora.errors import BadInput

_HASHED = ("string", "bytes")
"""A topic holds only the hash of such a value."""
_SIGNATURE = re.compile(r"([A-Za-z_$][\w$]*)(\(.*?\))(?:(?:returns)?(\(.*\)))?", re.ASCII)
_LONGEST_SIGNATURE = 300
_MOST_BYTES_REMEMBERED = 1024


class RawLog(NamedTuple):
    """A log, less its emitter."""

    topics: tuple[bytes, ...]
    data: bytes


class AbiEntry:
    def __init__(self, entry: Mapping[str, Any]) -> None:
        self.entry = dict(entry)
        self.name: str = entry.get("name", "constructor")
        self.types = [collapse_if_tuple(each) for each in entry["inputs"]]
        self.names = [each.get("name") or f"arg{n}" for n, each in enumerate(entry["inputs"])]
        if len(set(self.names)) < len(self.names):  # one value would hide another
            self.names = [f"arg{n}" for n in range(len(self.names))]
        self.signature = f"{self.name}({','.join(self.types)})"
        self.hash = keccak(self.signature.encode())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AbiEntry) and self.entry == other.entry

    def __hash__(self) -> int:
        return hash(self.hash)

    def shown(self, values: Sequence[Any], decimals: bool = True) -> dict[str, Any]:
        """Decoded values by name, as JSON can hold them."""
        fields = zip(self.names, self.entry["inputs"], values, strict=True)
        return {name: shown(parameter, value, decimals) for name, parameter, value in fields}

    def decode(self, encoded: bytes) -> tuple[Any, ...] | None:
        """None unless the bytes fit its inputs."""
        return _decoded(self.types, encoded)

    def encode(self, values: Sequence[Any], types: list[str] | None = None) -> bytes:
        try:
            return eth_abi.abi.encode(self.types if types is None else types, values)
        except EncodingError as error:
            wanted = f"{self.name}({', '.join(self.types)})"
            raise BadInput(f"the arguments do not fit {wanted}") from error


class AbiFunction(AbiEntry):
    @classmethod
    def from_signature(cls, text: str) -> Self | None:
        """`name(types)`, or with what it returns, `name(types)(types)`, as cast takes it."""
        text = "".join(text.split())
        if len(text) > _LONGEST_SIGNATURE or not (found := _SIGNATURE.fullmatch(text)):
            return None
        try:
            inputs, outputs = (_parameters(each or "()") for each in found.groups()[1:])
        except (ParseError, ValueError, RecursionError):
            return None
        return cls({"type": "function", "name": found[1], "inputs": inputs, "outputs": outputs})

    @property
    def writes(self) -> bool:
        return self.entry.get("stateMutability") not in ("view", "pure")

    @property
    def names_anything(self) -> bool:
        """Whether its inputs say more than its signature does."""
        return _say_more_than_types(self.entry["inputs"])

    @property
    def unnamed(self) -> "AbiFunction":
        """With no more than its signature says, and the types that it returns."""
        outputs = ",".join(map(collapse_if_tuple, self.entry.get("outputs", ())))
        inputs, returned = (_parameters(f"({each})") for each in (",".join(self.types), outputs))
        return AbiFunction(
            {"type": "function", "name": self.name, "inputs": inputs, "outputs": returned}
        )

    def calldata(self, args: Sequence[Any]) -> bytes:
        return self.hash[:4] + self.encode(args)

    def arguments(self, calldata: bytes) -> tuple[Any, ...] | None:
        """None unless the calldata calls this function."""
        return self.decode(calldata[4:]) if calldata[:4] == self.hash[:4] else None

    def results(self, returned: bytes) -> tuple[Any, ...] | None:
        outputs = self.entry.get("outputs", ())
        return _decoded([collapse_if_tuple(each) for each in outputs], returned)

    def shown_result(self, returned: bytes) -> Any:
        """One value, a list of several, or None. Bytes that its outputs do not fit stay hex."""
        values = self.results(returned) if self.entry.get("outputs") else None
        if values is None:
            return encode_hex(returned) if returned else None
        results = list(map(shown, self.entry["outputs"], values))
        return results if results[1:] else results[0]


class AbiEvent(AbiEntry):
    def __init__(self, entry: Mapping[str, Any]) -> None:
        super().__init__(entry)
        fields = list(zip(self.names, self.types, entry["inputs"], strict=True))
        self._indexed = {name: type_ for name, type_, each in fields if each.get("indexed")}
        self._data = {name: type_ for name, type_, each in fields if not each.get("indexed")}

    def log(self, fields: Mapping[str, Any]) -> RawLog:
        topics = [self._topic(type_, fields[name]) for name, type_ in self._indexed.items()]
        data = self.encode([fields[name] for name in self._data], list(self._data.values()))
        return RawLog(tuple(topics) if self.entry.get("anonymous") else (self.hash, *topics), data)

    def log_like(self, fields: Mapping[str, Any], other: RawLog, copied: Collection[str]) -> RawLog:
        """The log of `fields`, but with the `copied` ones as another log of this event has them."""
        if self.fields(other) is None:
            return self.log(fields)
        theirs = {k: v for k, v in (self.data_fields(other.data) or {}).items() if k in copied}
        ours = self.log({**fields, **theirs})
        topics = zip([None, *self._indexed], ours.topics, other.topics, strict=True)
        return RawLog(
            tuple(their if name in copied else our for name, our, their in topics), ours.data
        )

    def data_fields(self, data: bytes) -> dict[str, Any] | None:
        """The fields that are not indexed."""
        values = _decoded(list(self._data.values()), data)
        return None if values is None else dict(zip(self._data, values, strict=True))

    def fields(self, log: RawLog) -> dict[str, Any] | None:
        """Every field, for showing; None unless the log is of this event."""
        if log.topics[:1] != (self.hash,) or len(log.topics) != 1 + len(self._indexed):
            return None
        types = ["bytes32" if type_ in _HASHED else type_ for type_ in self._indexed.values()]
        indexed, data = _decoded(types, b"".join(log.topics[1:])), self.data_fields(log.data)
        if indexed is None or data is None:
            return None
        fields = data | dict(zip(self._indexed, indexed, strict=True))
        return self.shown([fields[name] for name in self.names])

    def field_of_each_word(self, log: RawLog) -> list[str | None]:
        """For each topic, and then each 32 bytes of data, the field that it holds a part of."""
        values = self.data_fields(log.data) or {}
        heads: list[str | None] = []
        tails: list[str | None] = []
        for name, type_ in self._data.items():
            words = len(self.encode([values[name]], [type_])) // 32
            if parse(type_).is_dynamic:  # its offset, and later its length and its content
                heads.append(None)
                tails += [None, *[name] * (words - 2)]
            else:
                heads += [name] * words
        return [None, *self._indexed, *heads, *tails]

    def _topic(self, type_: str, value: Any) -> bytes:
        encoded = self.encode([value], [type_])
        if type_ in _HASHED:
            return keccak(value.encode() if isinstance(value, str) else bytes(value))
        if type_.endswith(("]", ")")):
            raise BadInput(f"{self.name} indexes an array or a struct, which is not supported")
        return encoded


class Abi:
    def __init__(self, entries: Iterable[Mapping[str, Any]]) -> None:
        entries = list(entries)
        self.functions = [AbiFunction(each) for each in entries if each["type"] == "function"]
        self.events = [AbiEvent(each) for each in entries if each["type"] == "event"]
        self.errors = [AbiFunction(each) for each in entries if each["type"] == "error"]
        constructors = (each for each in entries if each["type"] == "constructor")
        self.constructor = AbiEntry(next(constructors, {"inputs": []}))
        self.has_fallback = any(each["type"] == "fallback" for each in entries)
        self._by_topic = {event.hash: event for event in self.events}

    def event_of(self, topics: Sequence[bytes]) -> AbiEvent | None:
        return self._by_topic.get(topics[0]) if topics else None

    def function_for(self, calldata: bytes) -> AbiFunction | None:
        return next((each for each in self.functions if each.arguments(calldata) is not None), None)

    def event_for(self, log: RawLog) -> AbiEvent | None:
        return next((event for event in self.events if event.fields(log) is not None), None)


def require_well_formed(entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """For functions and events from a file. Raises `ValueError` unless each can be used."""
    try:
        abi = Abi(entries)
        outputs = [each for it in abi.functions for each in it.entry.get("outputs", ())]
        used = [*abi.functions, *abi.events]
        types = [*map(collapse_if_tuple, outputs), *(each for it in used for each in it.types)]
        named = all(isinstance(name, str) for it in used for name in (it.name, *it.names))
        if named and len(used) == len(entries) and all(map(eth_abi.abi.is_encodable_type, types)):
            return entries
    except Exception:  # eth-abi turns down a malformed type in many ways
        pass
    raise ValueError("the ABI does not describe functions and events")


def _parameters(types: str) -> list[Parameter]:
    """Those of `(uint256,(bool,address)[])`. They have no names."""

    def parameter(type_: Any) -> Parameter:
        text = type_.to_type_str()
        if isinstance(type_, TupleType):
            components = list(map(parameter, type_.components))
            return {"type": "tuple" + text.rpartition(")")[2], "components": components}
        if type_.base == "decimal" and type_.sub is None:
            return {"type": text.replace("decimal", "int168"), "internalType": "decimal"}
        if not eth_abi.abi.is_encodable_type(text):
            raise ValueError(text)
        return {"type": text}

    canonical = normalize(types)  # type: ignore[no-untyped-call]
    return [] if types == "()" else list(parameter(parse(canonical))["components"])


def _say_more_than_types(parameters: Sequence[Parameter]) -> bool:
    return any(
        each.get("name")
        or "internalType" in each
        or _say_more_than_types(each.get("components", ()))
        for each in parameters
    )


def _decoded(types: Sequence[str], data: bytes) -> tuple[Any, ...] | None:
    """Short data is remembered, as showing a plan decodes each call and log many times."""
    decode = _remembered if len(data) <= _MOST_BYTES_REMEMBERED else _decode
    return decode(tuple(types), bytes(data))


def _decode(types: tuple[str, ...], data: bytes) -> tuple[Any, ...] | None:
    try:
        return eth_abi.abi.decode(types, data)
    except (DecodingError, OverflowError, UnicodeDecodeError):
        return None


_remembered = lru_cache(maxsize=4096)(_decode)
