"""Where a contract keeps its variables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from shiftora.builds.build import Build


class Table(NamedTuple):
    """A map, whose entries lie at the hash of its slot and a key."""

    slot: int
    """Counted from the start of storage, or from the start of the entry that holds this map."""
    key_first: bool
    """Solidity hashes the key and then the slot. Vyper hashes the slot and then the key."""
    entry_slots: int
    inner: Sequence["Table"] = ()


@dataclass(frozen=True)
class Layout:
    tables: Sequence[Table]


def layout_of(build: Build) -> Layout | None:
    return None
