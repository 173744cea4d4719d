"""Decoded values as people and programs read them.

A parameter is an ABI's description of one value: `name`, `type`, and perhaps `components`.
"""

import json
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from types import MappingProxyType
from typing import Any

from eth_utils.address import to_checksum_address
from eth_utils.hexadecimal import encode_hex

Parameter = Mapping[str, Any]

DECIMAL_PLACES = 10
NO_NAMES: Mapping[str, str] = MappingProxyType({})


class ShownAddress(str):
    """Marks an address, so that text which looks like one never gets a contract's name."""


class Unquoted(str):
    """Shown with no quotes. JSON holds a decimal as such a string, since a float would round it."""


class ShownStruct(list[Any]):
    """JSON holds a struct as a list. Text also shows the names of its fields."""

    names: Sequence[str] = ()


def is_decimal(parameter: Parameter) -> bool:
    """Vyper's ABI has a decimal as an integer, with a mark beside it."""
    marked = str(parameter.get("internalType")).partition("[")[0] == "decimal"
    return marked and parameter["type"] == "int168"


def items_of(parameter: Parameter, count: int) -> list[Parameter] | None:
    """The parameters inside an array or a struct. `count` is the length of a dynamic array."""
    item, bracket, length = parameter["type"].rpartition("[")
    if bracket:
        return [{**parameter, "type": item}] * int(length[:-1] or count)
    return list(parameter["components"]) if parameter["type"] == "tuple" else None


def shown(parameter: Parameter, value: Any, decimals: bool = True) -> Any:
    """A decoded value as JSON can hold it. Without `decimals`, each stays its stored integer."""
    if isinstance(value, tuple):
        inside = items_of(parameter, len(value)) or []
        items = [shown(each, item, decimals) for each, item in zip(inside, value, strict=True)]
        if parameter["type"] != "tuple" or not all(each.get("name") for each in inside):
            return items
        struct = ShownStruct(items)
        struct.names = [str(each["name"]) for each in inside]
        return struct
    if isinstance(value, bytes):
        return encode_hex(value)
    if parameter["type"] == "address":
        return ShownAddress(to_checksum_address(value))
    if decimals and is_decimal(parameter):
        whole, fraction = divmod(abs(value), 10**DECIMAL_PLACES)
        places = f"{fraction:0{DECIMAL_PLACES}}".rstrip("0") or "0"
        return Unquoted(f"{'-' * (value < 0)}{whole}.{places}")
    return Unquoted(f"{value:f}") if isinstance(value, Decimal) else value


def value_text(value: Any, names: Mapping[str, str] = NO_NAMES) -> str:
    """A shown value. `names` are those of contracts, by address."""
    if isinstance(value, ShownStruct):
        fields = zip(value.names, value, strict=True)
        return f"({', '.join(f'{name_text(key)}={value_text(it, names)}' for key, it in fields)})"
    if isinstance(value, list):
        return f"[{', '.join(value_text(item, names) for item in value)}]"
    if isinstance(value, ShownAddress) and value in names:
        return f"{names[value]} ({value})"
    return value if isinstance(value, Unquoted) else json.dumps(value, ensure_ascii=False)


def name_text(name: str) -> str:
    """A name from an ABI. Any other text is put in quotes, so that it cannot pass for ours."""
    return name if re.fullmatch(r"[\w$]+", name, re.ASCII) else json.dumps(name)


def call_text(
    name: str,
    fields: Mapping[str, Any],
    names: Mapping[str, str] = NO_NAMES,
    texts: Mapping[str, str] = NO_NAMES,
) -> str:
    """Shown values in the form `name(a=1, b="text")`. `texts` are for fields that say more."""
    pairs = (
        f"{name_text(key)}={texts.get(key) or value_text(it, names)}" for key, it in fields.items()
    )
    return f"{name}({', '.join(pairs)})"
