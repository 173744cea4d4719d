"""Finding the keys that lead to a slot. A map hashes them, so the words at hand are tried."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from eth_hash.auto import keccak

from shiftora.builds.layout import Table
from shiftora.evidence.document import Data, Part, Uint

FIRST_HASHED = 2**128
"""No declared variable lies this far up, and no hash this far down."""
MOST_ENTRY_SLOTS = 2**64

ERC_1967 = {
    int.from_bytes(keccak(f"eip1967.proxy.{name}".encode())) - 1: name
    for name in ("implementation", "admin", "beacon")
}

_MOST_DEPTH = 3
_HASHES_A_DEPTH = 10_000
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
    key_first: bool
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
        at = _entry(at + each.slot, key, each.key_first)
    return at


class _Opened(NamedTuple):
    """A map that is reached by some keys."""

    table: Table
    start: int
    path: tuple[tuple[Table, bytes], ...]


def find_paths(
    slots: Collection[int], tables: Sequence[Table] | None, keys: Sequence[bytes]
) -> dict[int, list[Lookup]]:
    """For those of one contract's slots that these keys lead to. The likeliest keys come first."""
    wanted = sorted(slot for slot in slots if slot >= FIRST_HASHED and slot not in ERC_1967)
    found: dict[int, list[Lookup]] = {}
    for depth in range(1, _MOST_DEPTH + 1):
        opened = [_Opened(table, 0, ()) for table in (_ANY_MAPS if tables is None else tables)]
        hashes_left = _HASHES_A_DEPTH + 2 * len(wanted)
        for count, new_key in enumerate(keys, 1):
            trials = [(each, new_key) for each in opened]
            while trials and wanted and (hashes_left := hashes_left - 1) > 0:
                (table, start, path), key = trial = trials.pop()
                entry, path = (
                    _entry(start + table.slot, key, table.key_first),
                    (*path, (table, key)),
                )
                first, end = (bisect_left(wanted, at) for at in (entry, entry + table.entry_slots))
                if first < end:
                    way = [Lookup(slot=it.slot, key=k, key_first=it.key_first) for it, k in path]
                    found |= dict.fromkeys(wanted[first:end], way)
                    del wanted[first:end]
                    following = (int.from_bytes(key) + 1) % 2**256  # a loop counts its keys up
                    trials.append((trial[0], following.to_bytes(32)))
                inner = [_Opened(each, entry, path) for each in table.inner if len(path) < depth]
                opened += inner
                trials += [(each, earlier) for each in inner for earlier in keys[:count]]
            if not wanted or hashes_left <= 0:
                break
    return found
