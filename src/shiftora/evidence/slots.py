"""Finding the keys that lead to a slot. A map hashes them, so the words at hand are tried."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from eth_hash.auto import keccak

from shiftora.builds.storage_types import KeyKind, Table
from shiftora.evidence.document import Data, Part, Uint

FIRST_HASHED = 2**128
"""No declared variable lies this far up, and no hash this far down."""

ERC_1967 = {
    int.from_bytes(keccak(f"eip1967.proxy.{name}".encode())) - 1: name
    for name in ("implementation", "admin", "beacon")
}

_MOST_DEPTH = 5
_HASHES_A_DEPTH = 10_000
_MORE_HASHES_A_SLOT = 20
_LONGEST_TEXT_KEY = 1024
_ANY_MAPS = [
    Table(slot, key_first, 16, [Table(0, key_first, 16)])
    for slot in range(24)
    for key_first in (False, True)
]
"""What is tried for a contract with no layout."""


class Lookup(Part):
    """One step of the way to a slot: a key of a map."""

    slot: Uint
    """The map's, counted from the entry that the last lookup gave."""
    key: Data
    """Empty for the items of Solidity's dynamic array, and for the bytes of its long string."""
    key_first: bool
    hashed: bool = False
    """Whether the key's hash stands for it, as Vyper has it for a string."""
    moves: bool = False
    """Whether the key differs from block to block."""


@lru_cache(maxsize=2**16)
def _entry(slot: int, key: bytes, key_first: bool) -> int:
    word = (slot % 2**256).to_bytes(32)
    return int.from_bytes(keccak(key + word if key_first else word + key))


def entry_at(path: Iterable[Lookup], moved_key: bytes | None = None) -> int:
    """The first slot of the entry that a path leads to."""
    at = 0
    for each in path:
        key = moved_key if each.moves and moved_key is not None else each.key
        at = _entry(at + each.slot, keccak(key) if each.hashed else key, each.key_first)
    return at


def texts_in(encoded: bytes) -> Iterator[bytes]:
    """What may be strings among ABI-encoded values: a length, the bytes, and zeros to pad them."""
    for start in range(32, len(encoded), 32):
        length = int.from_bytes(encoded[start - 32 : start])
        end = start + length
        padded = end + -end % 32
        fits = 0 < length <= _LONGEST_TEXT_KEY and padded <= len(encoded)
        if fits and not any(encoded[end:padded]):
            yield encoded[start:end]


class _Opened(NamedTuple):
    """A map that is reached by some keys."""

    table: Table
    start: int
    path: tuple[tuple[Table, bytes], ...]


def _kinds_of(words: Iterable[bytes], texts: Iterable[bytes]) -> Iterator[tuple[KeyKind, bytes]]:
    """Each key, once for each kind of table that it may open."""
    yield "none", b""
    for text in dict.fromkeys([b"", *texts]):
        yield "text", text
        yield "hashed text", text
    for word in dict.fromkeys(each for each in words if len(each) == 32):
        if not any(word[:12]):
            yield "address", word
        yield "word", word


def _lookups(path: Iterable[tuple[Table, bytes]]) -> list[Lookup]:
    return [
        Lookup(slot=it.slot, key=key, key_first=it.key_first, hashed=it.key == "hashed text")
        for it, key in path
    ]


def find_paths(
    slots: Collection[int],
    tables: Sequence[Table] | None,
    words: Sequence[bytes],
    texts: Sequence[bytes] = (),
) -> dict[int, list[Lookup]]:
    """For those of one contract's slots that these keys lead to. The likeliest keys come first."""
    wanted = sorted(slot for slot in slots if slot >= FIRST_HASHED and slot not in ERC_1967)
    found: dict[int, list[Lookup]] = {}
    level = outermost = _ANY_MAPS if tables is None else tables
    for depth in range(1, _MOST_DEPTH + 1):
        if not (wanted and level):
            break
        level = list({id(inner): inner for table in level for inner in table.inner}.values())
        opened: dict[KeyKind, list[_Opened]] = defaultdict(list)
        tried: dict[KeyKind, list[bytes]] = defaultdict(list)
        for table in outermost:
            opened[table.key].append(_Opened(table, 0, ()))
        hashes_left = _HASHES_A_DEPTH + _MORE_HASHES_A_SLOT * len(wanted)
        for kind, new_key in _kinds_of(words, texts):
            tried[kind].append(new_key)
            trials = [(each, new_key) for each in opened[kind]]
            while trials and wanted and (hashes_left := hashes_left - 1) > 0:
                (table, start, path), key = trial = trials.pop()
                word = keccak(key) if table.key == "hashed text" else key
                entry = _entry(start + table.slot, word, table.key_first)
                path = (*path, (table, key))
                first, end = (bisect_left(wanted, at) for at in (entry, entry + table.entry_slots))
                if first < end:
                    found |= dict.fromkeys(wanted[first:end], _lookups(path))
                    del wanted[first:end]
                    if table.key == "word":  # a loop counts its keys up
                        trials.append((trial[0], ((int.from_bytes(key) + 1) % 2**256).to_bytes(32)))
                for inner in table.inner if len(path) < depth else ():
                    opened[inner.key].append(each := _Opened(inner, entry, path))
                    trials += [(each, earlier) for earlier in tried[inner.key]]
            if not wanted or hashes_left <= 0:
                break
    return found
