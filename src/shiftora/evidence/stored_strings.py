"""Reading a string, or bytes, from those of its slots that were seen."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from shiftora.builds.storage_types import ByteString
from shiftora.evidence.effects import WORD
from shiftora.text import plural

_GAP = "…"
"""Stands for a part of a string that was not written, and so was not seen."""


class Value(NamedTuple):
    json: Any
    """As in an event's fields."""
    text: str


def string_value(type_: ByteString, words: Mapping[int, int]) -> tuple[Value, bool]:
    """And whether `words`, which are by their place in the string, hold all of it."""
    length = words.get(0)
    if length is not None and not type_.inline:
        if length % 2 == 0:
            return bytes_value(type_.abi_type, [length.to_bytes(WORD)[: length % 256 // 2]]), True
        length //= 2
    runs, end = [b""], 0
    for index in sorted(words.keys() - {0}):
        if length is not None and (index - 1) * WORD >= length:
            break
        runs += [b""] * (end < (index - 1) * WORD)
        end = index * WORD if length is None else min(index * WORD, length)
        runs[-1] += words[index].to_bytes(WORD)[: end - (index - 1) * WORD]
    if length is None and type_.abi_type == "string" and runs[-1].endswith(b"\0"):
        runs[-1] = runs[-1].rstrip(b"\0")
    elif end != length:
        runs.append(b"")
    value = bytes_value(type_.abi_type, runs)
    if runs[1:] and length is not None:
        value = value._replace(text=f"{value.text} ({plural(length, 'byte')})")
    return value, not runs[1:]


def bytes_value(abi_type: str, runs: Sequence[bytes]) -> Value:
    """There is a gap between each run of bytes and the next."""
    if abi_type == "string":
        text = _GAP.join(run.decode(errors="backslashreplace") for run in runs)
        return Value(text, json.dumps(text, ensure_ascii=False))
    text = "0x" + _GAP.join(run.hex() for run in runs)
    return Value(text, text)
