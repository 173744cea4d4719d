"""Reading Vyper's `layout`, from 0.3.7 on. It only names a struct, so the source says the rest."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from shiftora.builds.storage_types import (
    ADDRESS,
    SLOT_BYTES,
    UNKNOWN_ENTRY,
    Array,
    ByteString,
    Map,
    Member,
    Scalar,
    StorageType,
    Struct,
    UnreadableType,
)
from shiftora.builds.vyper_source import VyperFile, expression

_BUILT_IN: dict[str, StorageType] = {
    **{
        name: Scalar(1, name)
        for size in range(1, 33)
        for name in (f"uint{8 * size}", f"int{8 * size}", f"bytes{size}", "bool", "address")
    },
    "decimal": Scalar(1, "int168", "decimal"),
}
_LOCK = Scalar(1, "uint256", "lock")
_INTERFACE = re.compile(r"interface [^\[\],()]+|[^\[\],()]+\.(?:vyi?|json)\b")
_DECORATION = re.compile(r" declaration object|(?:enum|flag) (\w+)\([^()]*\)")
"""Some versions print a struct or a flag with more than its name."""


def vyper_members(layout: Mapping[str, Any], file: VyperFile, module: str = "") -> Iterator[Member]:
    """A variable whose type is not certain is left out. A module's are nested under its name."""
    for name, entry in layout.items():
        if not re.fullmatch(r"[\w$.]+", name, re.ASCII):
            raise UnreadableType("a variable's name is not a name")
        if not isinstance(entry.get("type"), str):
            yield from vyper_members(entry, file.imported(name), f"{module}.{name}")
            continue
        declared = file.variables.get(name, ("", ""))[0]
        with suppress(UnreadableType):
            type_ = _variable(entry["type"], declared, file)
            transient = re.search(r"\btransient *\(", declared)  # 0.3 lists these with the rest
            if entry.get("n_slots", type_.slots) == type_.slots and not transient:
                yield Member(f"{module}.{name}", type_, int(entry["slot"]))


def _variable(printed: str, declared: str, file: VyperFile) -> StorageType:
    if printed == "nonreentrant lock":
        return _LOCK

    def as_declared(name: str) -> StorageType:
        """The layout leaves out a type's module, and two modules may use one name."""
        spellings = set(re.findall(rf"(?:\w+\.)*\b{re.escape(name)}\b", declared))
        if len(spellings) != 1:
            raise UnreadableType(f"the source does not say which {name} is meant")
        return _named(file, spellings.pop())

    plain = _INTERFACE.sub("address", _DECORATION.sub(lambda found: found[1] or "", printed))
    return _type(expression(plain), file, as_declared)


def _type(node: ast.expr, file: VyperFile, named: Callable[[str], StorageType]) -> StorageType:
    match node:
        case ast.Name() | ast.Attribute():
            return _BUILT_IN.get(name := ast.unparse(node)) or named(name)
        case ast.Tuple(items):
            return _in_a_row((f"[{n}]", _type(it, file, named)) for n, it in enumerate(items))
        case ast.Subscript(ast.Name("HashMap"), ast.Tuple([key, value])):
            if isinstance(key_type := _type(key, file, named), Scalar | ByteString):
                with suppress(UnreadableType):
                    return Map(1, key_type, _type(value, file, named), key_first=False)
                return Map(1, key_type, UNKNOWN_ENTRY, key_first=False)
        case ast.Subscript(ast.Name("DynArray"), ast.Tuple([item, length])):
            return Array.of(_type(item, file, named), file.number(length), counted=True)
        case ast.Subscript(ast.Name("String" | "Bytes" as kind), length):
            return ByteString(1 - (-file.number(length) // SLOT_BYTES), kind.lower(), inline=True)
        case ast.Subscript(item, length):
            return Array.of(_type(item, file, named), file.number(length))
    raise UnreadableType("it is not a type")


@lru_cache(maxsize=1024)
def _named(user: VyperFile, dotted: str) -> StorageType:
    """A struct, a flag or an interface, as the file that uses it spells it."""
    file, name = user.owner_of(dotted)
    keyword, lines = file.blocks.get(name, ("", []))
    if keyword == "interface" or name in file.imports or name == "__interface__":
        return ADDRESS
    if keyword in ("flag", "enum") and all(map(str.isidentifier, lines)):
        return Scalar(1, "uint256", "flag", flags=lines)
    members = [re.fullmatch(r"(\w+) *:(.+)", line) for line in lines]
    if keyword != "struct" or not all(members):
        raise UnreadableType(f"the source does not declare {dotted}")
    return _in_a_row(
        (f".{each[1]}", _type(expression(each[2]), file, lambda inner: _named(file, inner)))
        for each in filter(None, members)
    )


def _in_a_row(types: Iterable[tuple[str, StorageType]]) -> Struct:
    """Vyper packs nothing."""
    members, slot = [], 0
    for name, type_ in types:
        members.append(Member(name, type_, slot))
        slot += type_.slots
    if not members:
        raise UnreadableType("a struct has no members")
    return Struct(slot, members)
