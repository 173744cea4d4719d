"""The types of a contract's variables, and the slots that each takes, whatever the compiler."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise
from typing import Literal, NamedTuple

SLOT_BYTES = 32
MOST_ENTRY_SLOTS = 2**64

_MOST_TABLES = 500
_ITEMS_WITH_TABLES = 16
"""Of an array whose items hold maps, only this many items are searched for keys."""

KeyKind = Literal["word", "address", "text", "hashed text", "none"]


class UnreadableType(ValueError):
    """A layout, or the source beside it, does not say for sure what some slots hold."""


class Table(NamedTuple):
    """Entries that lie at the hash of a slot and a key: a map's, or with no key an array's."""

    slot: int
    """Counted from the start of storage, or from the start of the entry that holds this map."""
    key_first: bool
    """Solidity hashes the key and then the slot. Vyper hashes the slot and then the key."""
    entry_slots: int
    inner: Sequence["Table"] = ()
    key: KeyKind = "word"


class Leaf(NamedTuple):
    """A value, or a map, that lies in a slot."""

    name: str
    """As source, such as `.terms[7].cap`."""
    type: "StorageType"
    word: int = 0
    """Which of its slots this is, if it takes several."""
    offset: int = 0
    """In bytes, from the low end of a slot that is packed."""


@dataclass(frozen=True, eq=False)
class StorageType:
    """By itself, this is a type of which only the size is known."""

    slots: int

    def leaves_at(self, slot: int, name: str = "", offset: int = 0) -> Iterator[Leaf]:
        """What one of its slots holds."""
        yield Leaf(name, self, slot, offset)

    @cached_property
    def tables(self) -> list[Table]:
        return list(islice(self._tables(), _MOST_TABLES))

    def _tables(self) -> Iterator[Table]:
        yield from ()

    def _tables_from(self, slot: int) -> Iterator[Table]:
        return (table._replace(slot=slot + table.slot) for table in self.tables)


@dataclass(frozen=True, eq=False)
class Scalar(StorageType):
    abi_type: str
    meaning: Literal["value", "decimal", "flag", "enum", "length", "lock"] = "value"
    size: int = SLOT_BYTES
    flags: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class ByteString(StorageType):
    abi_type: str
    inline: bool
    """Vyper puts the bytes after the length. Solidity puts up to 31 in the length's own slot, and
    more at the hash of that slot."""

    def _tables(self) -> Iterator[Table]:
        if not self.inline:
            yield Table(0, True, MOST_ENTRY_SLOTS, key="none")


@dataclass(frozen=True, eq=False)
class Map(StorageType):
    key: Scalar | ByteString
    value: StorageType
    key_first: bool

    def _tables(self) -> Iterator[Table]:
        kind: KeyKind = "address" if self.key.abi_type == "address" else "word"
        if isinstance(self.key, ByteString):
            kind = "text" if self.key_first else "hashed text"
        size = min(self.value.slots, MOST_ENTRY_SLOTS)
        yield Table(0, self.key_first, size, self.value.tables, kind)


@dataclass(frozen=True, eq=False)
class Array(StorageType):
    item: StorageType
    length: int
    counted: bool
    """Whether its first slot holds how many items are in use, as in Vyper's DynArray."""

    @classmethod
    def of(cls, item: StorageType, length: int, counted: bool = False) -> "Array":
        if length < 1:
            raise UnreadableType("an array has no items")
        rows = -(-length // _items_in_a_slot(item))
        return cls(counted + rows * item.slots, item, length, counted)

    def leaves_at(self, slot: int, name: str = "", offset: int = 0) -> Iterator[Leaf]:
        if self.counted and slot == 0:
            yield Leaf(f"{name}.length", LENGTH)
            return
        row, within = divmod(slot - self.counted, self.item.slots)
        count = _items_in_a_slot(self.item)
        for place, index in enumerate(range(row * count, min((row + 1) * count, self.length))):
            yield from self.item.leaves_at(within, f"{name}[{index}]", place * _size(self.item))

    def _tables(self) -> Iterator[Table]:
        for index in range(min(self.length, _ITEMS_WITH_TABLES)):
            yield from self.item._tables_from(self.counted + index * self.item.slots)


@dataclass(frozen=True, eq=False)
class HashedArray(StorageType):
    """Solidity's dynamic array: its slot holds the length, and the items lie at the slot's hash."""

    items: Array

    def _tables(self) -> Iterator[Table]:
        yield Table(0, True, MOST_ENTRY_SLOTS, self.items.tables, "none")


class Member(NamedTuple):
    name: str
    """With its dot, or for a tuple in its brackets."""
    type: StorageType
    slot: int
    offset: int = 0


@dataclass(frozen=True, eq=False)
class Struct(StorageType):
    members: Sequence[Member]

    def __post_init__(self) -> None:
        edges = [0]
        for each in sorted(self.members, key=lambda it: (it.slot, it.offset)):
            if each.offset and not 0 < each.offset <= SLOT_BYTES - _size(each.type):
                raise UnreadableType(f"{each.name} does not fit its slot")
            start = each.slot * SLOT_BYTES + each.offset
            edges += [start, start + _size(each.type)]
        if any(low > high for low, high in pairwise([*edges, self.slots * SLOT_BYTES])):
            raise UnreadableType("two variables overlap")

    def leaves_at(self, slot: int, name: str = "", offset: int = 0) -> Iterator[Leaf]:
        for each in self.members:
            if 0 <= slot - each.slot < each.type.slots:
                yield from each.type.leaves_at(slot - each.slot, name + each.name, each.offset)

    def _tables(self) -> Iterator[Table]:
        for each in self.members:
            yield from each.type._tables_from(each.slot)


ADDRESS = Scalar(1, "address")
LENGTH = Scalar(1, "uint256", "length")
UNKNOWN_ENTRY = StorageType(16)
"""Stands for a map's value whose type cannot be read, so that its key can still be found."""


def _size(type_: StorageType) -> int:
    return type_.size if isinstance(type_, Scalar) else type_.slots * SLOT_BYTES


def _items_in_a_slot(item: StorageType) -> int:
    return max(SLOT_BYTES // _size(item), 1)
