"""Reading Solidity's `storageLayout`, which describes every type that it uses."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from shiftora.builds.storage_types import (
    MOST_ENTRY_SLOTS,
    SLOT_BYTES,
    Array,
    ByteString,
    HashedArray,
    Map,
    Member,
    Scalar,
    StorageType,
    Struct,
    UnreadableType,
)

_MOST_DEPTH = 12
"""A struct may hold a map of its own type."""
_COMMENT_OR_STRING = re.compile(r"""("(?:[^"\\\n]|\\.)*"|'[^'\n]*')|//.*|/\*[\s\S]*?\*/""")
_CONSTANT = re.compile(r"\bbytes32\s+(?:\w+\s+)?constant\s+(?:\w+\s+)?(\w+)\s*=\s*([^;]+);")


def solidity_members(layout: Mapping[str, Any]) -> list[Member]:
    def members(entries: Iterable[Mapping[str, Any]], depth: int) -> list[Member]:
        return [
            Member(_name(it["label"]), read(it["type"], depth), int(it["slot"]), int(it["offset"]))
            for it in entries
        ]

    @cache
    def read(identifier: str, depth: int) -> StorageType:
        entry = layout["types"][identifier]
        label, size, encoding = entry["label"], int(entry["numberOfBytes"]), entry["encoding"]
        slots = -(-size // SLOT_BYTES)
        found = StorageType(slots)
        if depth > _MOST_DEPTH:
            return found
        if encoding == "mapping":
            if isinstance(key := read(entry["key"], depth + 1), Scalar | ByteString):
                found = Map(1, key, read(entry["value"], depth + 1), key_first=True)
        elif encoding == "dynamic_array":
            found = HashedArray(1, Array.of(read(entry["base"], depth + 1), MOST_ENTRY_SLOTS))
        elif encoding == "bytes":
            found = ByteString(1, "string" if label == "string" else "bytes", inline=False)
        elif "members" in entry:
            found = Struct(slots, members(entry["members"], depth + 1))
        elif "base" in entry:
            found = Array.of(read(entry["base"], depth + 1), int(label.rpartition("[")[2][:-1]))
        else:
            found = _scalar(label, size)
        if size < 1 or found.slots != slots:
            raise UnreadableType(f"{label} does not take {size} bytes")
        return found

    return members(layout["storage"], 0)


def solidity_constants(source: str) -> list[tuple[str, str]]:
    """The name and the expression of each `bytes32` constant."""
    return _CONSTANT.findall(_COMMENT_OR_STRING.sub(lambda found: found[1] or " ", source))


def _name(label: str) -> str:
    if not re.fullmatch(r"[\w$]+", label, re.ASCII):
        raise UnreadableType("a variable's name is not a name")
    return f".{label}"


def _scalar(label: str, size: int) -> Scalar:
    if label.startswith("enum "):
        return Scalar(1, f"uint{8 * size}", "enum", size)
    label = "address" if label.startswith(("address ", "contract ")) else label
    fitting = [f"uint{8 * size}", f"int{8 * size}", {1: "bool", 20: "address"}.get(size)]
    return Scalar(1, label if label in fitting else f"bytes{size}", size=size)
