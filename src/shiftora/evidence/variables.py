"""A contract's storage as its source names it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from eth_utils.hexadecimal import encode_hex

from shiftora.builds.layout import Layout
from shiftora.evidence.effects import StorageWrite
from shiftora.evidence.slots import find_paths


class Assignment(NamedTuple):
    """One variable's change, with values as in an event's fields."""

    slot: int
    variable: str | None
    before: Any
    after: Any


@dataclass(frozen=True)
class Variables:
    """Of one contract."""

    contract: str
    layout: Layout | None
    names: Mapping[str, str]
    """Of contracts, by address."""

    def with_paths(
        self, writes: Sequence[StorageWrite], keys: Sequence[bytes]
    ) -> list[StorageWrite]:
        """Each with the keys that lead to its slot, where they are among these."""
        tables = self.layout.tables if self.layout else None
        paths = find_paths([write.slot for write in writes], tables, keys)
        return [write.model_copy(update={"path": paths.get(write.slot, [])}) for write in writes]

    def holds_an_amount(self, write: StorageWrite) -> bool:
        """Whether a slot is an integer, or a word of unknown type."""
        return True

    def assignments(self, writes: Sequence[StorageWrite]) -> list[Assignment]:
        return [Assignment(each.slot, None, hex(each.before), hex(each.after)) for each in writes]

    def name(self, write: StorageWrite) -> str:
        keys = "".join(f"[{encode_hex(each.key)}]" for each in write.path)
        return f"{self.contract} slot {write.path[0].slot if write.path else write.slot:#x}{keys}"

    def change(self, write: StorageWrite) -> str:
        return f"{write.before} -> {write.after}"
