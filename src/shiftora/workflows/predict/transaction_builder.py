"""Where Safe's Transaction Builder would read a batch otherwise than we do, the batch is refused.

The Builder takes `1e2` for hex, and sends no data at all for a value that it cannot encode.
"""

import json
import re
from typing import Any

from shiftora.builds.values import Parameter, items_of
from shiftora.errors import BadInput
from shiftora.evidence.facts import Json

_INTEGER = r"-?[0-9]+|0x[0-9a-fA-F]+", "plain digits, with no exponent and no unit"
_HEX = r"0x[0-9a-fA-F]*", "0x and hex digits"
_FORMS = {"int": _INTEGER, "uint": _INTEGER, "address": _HEX, "bytes": _HEX}
_MOST_EXACT = 2**53 - 1
"""JavaScript rounds a larger number."""


def require_plain_entry(entry: Json) -> None:
    for key in ("input", "transaction"):
        if entry.get(key):
            raise BadInput(
                f'Safe\'s Transaction Builder ignores "{key}", so the owners would sign another '
                'call; give it as "to", "value" and "data"'
            )
    for key, type_ in (("value", "uint256"), ("data", "bytes")):
        if entry.get(key) not in (None, ""):
            _require_plain_json(f'"{key}"', {"type": type_}, entry[key])


def require_plain_argument(name: str, parameter: Parameter, typed: Any) -> None:
    """For one that we can parse. The Builder reads structs and lists of strings as JSON."""
    type_, name = parameter["type"], f"the argument {name}"
    if not isinstance(typed, str):
        if typed is not True:
            raise _misread(name, "text, in quotes")
    elif type_.startswith(("tuple", "string[")):
        try:
            value = json.loads(typed)
        except ValueError:
            raise _misread(name, "JSON") from None
        _require_plain_json(name, parameter, value)
    elif type_.endswith("]"):
        for item in re.findall(r"""[^][,"']+""", typed):
            if item.strip():
                _require_plain_item(name, type_, item.strip())
    elif type_ not in ("string", "bool"):
        _require_plain_json(name, parameter, typed.strip() if "int" in type_ else typed)


def _require_plain_item(name: str, type_: str, item: str) -> None:
    if type_.startswith("bool"):
        if item.lower() not in ("true", "false"):
            raise _misread(name, "true or false, in square brackets")
    else:
        _require_plain_json(name, {"type": type_.partition("[")[0]}, item)


def _require_plain_json(name: str, parameter: Parameter, value: Any) -> None:
    type_ = parameter["type"]
    if type_ == "tuple" and isinstance(value, dict):
        value = [value[each["name"]] for each in parameter["components"]]
    if type_.endswith(("]", "tuple")):
        if not isinstance(value, list):
            raise _misread(name, "JSON, with each list in square brackets")
        for each, item in zip(items_of(parameter, len(value)) or (), value, strict=False):
            _require_plain_json(name, each, item)
    elif type_ == "bool" and not isinstance(value, bool):  # even "false" counts as true
        raise _misread(name, "true or false, without quotes")
    elif form := _FORMS.get(type_.rstrip("0123456789")):
        if isinstance(value, int) and abs(value) > _MOST_EXACT:
            raise _misread(name, "digits in quotes")
        if not re.fullmatch(form[0], str(value)):
            raise _misread(name, form[1])


def _misread(name: str, form: str) -> BadInput:
    return BadInput(f"Safe's Transaction Builder would read {name} otherwise; write it as {form}")
