"""A contract's storage as its source names it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from operator import or_
from typing import Any, NamedTuple

import eth_abi.abi
from eth_abi.exceptions import DecodingError
from eth_utils.hexadecimal import encode_hex

from shiftora.builds.layout import Layout
from shiftora.builds.roles import role_name
from shiftora.builds.storage_types import (
    ADDRESS,
    LENGTH,
    ByteString,
    HashedArray,
    Leaf,
    Map,
    Scalar,
    StorageType,
)
from shiftora.builds.values import ShownAddress, shown, value_text
from shiftora.evidence.effects import WORD, Slot, StorageWrite
from shiftora.evidence.slots import ERC_1967, FIRST_HASHED, Lookup, entry_at, find_paths
from shiftora.evidence.stored_strings import Value, bytes_value, string_value

_SMALL_NUMBERS = [number.to_bytes(WORD) for number in range(16)]
_LARGEST_AMOUNT = 2**128
"""A word of unknown type above this is likely an address, a hash or several packed values."""


class Assignment(NamedTuple):
    """One variable's change, with values as in an event's fields."""

    slot: int
    variable: str | None
    before: Any
    after: Any
    name: str
    """For people: with its contract, with names for addresses, and as a slot if need be."""
    before_text: str
    after_text: str
    writes: Sequence[StorageWrite]
    """Several for a string."""
    type: StorageType | None = None
    keys: Sequence[Any] = ()
    """Of the maps that lead to it."""
    offset: int = 0
    partial: bool = False
    """Whether it is a string, of which a part was not seen."""

    @property
    def changes(self) -> bool:
        """Or may change, in another block. Only the low end of a packed slot follows the block."""
        follows = not self.offset and any(each.follows for each in self.writes)
        return self.before != self.after or self.approximate or follows

    @property
    def approximate(self) -> bool:
        return not all(each.compared_bits >> 8 * self.offset & 1 for each in self.writes)


class _Place(NamedTuple):
    """A value in a slot. The leaf's name is for people, and `variable` is for programs."""

    leaf: Leaf
    variable: str
    keys: tuple[Any, ...] = ()


@dataclass(frozen=True)
class Variables:
    """Of one contract."""

    contract: str
    layout: Layout | None
    names: Mapping[str, str]
    """Of contracts, by address."""

    def with_paths(
        self, writes: Sequence[StorageWrite], keys: Sequence[bytes], texts: Sequence[bytes] = ()
    ) -> list[StorageWrite]:
        """Each with the keys that lead to its slot, where they are among these words and texts."""
        layout, tables, words = self.layout, None, [*keys, *_SMALL_NUMBERS]
        if layout:
            tables, texts = layout.tables, [*texts, *layout.texts]
            words = [*layout.constants, *words, *layout.words]
        paths = find_paths([write.slot for write in writes], tables, words, texts)
        return [write.model_copy(update={"path": paths.get(write.slot, [])}) for write in writes]

    def rest_of_strings(
        self, writes: Sequence[StorageWrite], reached: Mapping[Slot, tuple[int, int]]
    ) -> list[StorageWrite]:
        """The slots of these writes' strings that were reached, and left as they were."""
        written, rest = {write.slot for write in writes}, {}
        for write in writes:
            for slots, path in self._parts_of_string(write):
                for slot in slots:
                    if (place := Slot(write.address, slot)) not in reached or slot in rest:
                        break
                    same = StorageWrite.of(place, *reached[place])
                    rest[slot] = same.model_copy(update={"path": path})
        return [write for slot, write in rest.items() if slot not in written]

    def _parts_of_string(self, write: StorageWrite) -> list[tuple[range, list[Lookup]]]:
        """If it writes to a string: each run of slots that the string may take, with its path."""
        leaf = next((place.leaf for place in self._places(write)), None)
        if not (leaf and isinstance(leaf.type, ByteString)):
            return []
        if leaf.type.inline:
            first = write.slot - leaf.word
            return [(range(first, first + leaf.type.slots), write.path)]
        path = write.path[:-1] if leaf.word else write.path
        slot = write.path[-1].slot if leaf.word else write.slot - entry_at(path)
        to_bytes = [*path, Lookup(slot=slot, key=b"", key_first=True)]
        head, start = entry_at(path) + slot, entry_at(to_bytes)
        return [(range(head, head + 1), path), (range(start, 2**256), to_bytes)]

    def _start_of_string(self, write: StorageWrite) -> int:
        slots, _ = self._parts_of_string(write)[0]
        return slots.start

    def holds_an_amount(self, write: StorageWrite) -> bool:
        """Whether a slot is an integer, or a word of unknown type."""
        match [place.leaf.type for place in self._places(write)]:
            case [Scalar(abi_type=abi_type, meaning="value")]:
                return "int" in abi_type
            case types:
                return not types

    def steady_bits(self, write: StorageWrite, ends: Iterable[int]) -> int:
        """Those of the variables in a slot that are the same in each of the values that it `ends`
        with. An owner is not left open by the time that is packed beside it."""
        differing = reduce(or_, (end ^ write.after for end in ends), 0)
        masks = (_mask(place.leaf) for place in self._places(write))
        return sum(mask for mask in masks if not mask & differing)

    def assignments(
        self, writes: Iterable[StorageWrite], unchanged: bool = False
    ) -> list[Assignment]:
        """One for each variable that changes, or may; or with `unchanged`, for all in the slots."""
        found: dict[object, tuple[_Place | None, dict[int, StorageWrite]]] = {}
        for write in writes:
            places = self._places(write)
            if not places:
                found[write.slot] = None, {0: write}
            for place in places:
                leaf = place.leaf
                whole = self._start_of_string(write) if leaf.word else write.slot
                found.setdefault((whole, leaf.offset), (place, {}))[1][leaf.word] = write
        every = (self._assignment(place, words) for place, words in found.values())
        return sorted((each for each in every if unchanged or each.changes), key=self._order)

    def _order(self, assignment: Assignment) -> tuple[bool, list[int], list[bytes], int]:
        """As the source declares them, and within a map by key. Unnamed slots come last."""
        path = assignment.writes[0].path
        slots = [each.slot for each in path[:1]] or [assignment.slot]
        return assignment.variable is None, slots, [each.key for each in path], assignment.slot

    def name(self, write: StorageWrite, without_bits: int = 0) -> str:
        """Of a slot: all the variables in it."""
        leaves = (place.leaf for place in self._places(write))
        names = [leaf.name[1:] for leaf in leaves if not _mask(leaf) & without_bits]
        if names:
            return f"{self.contract}.{names[0] if len(names) == 1 else _in_brackets(names)}"
        if not write.path:
            return f"{self.contract} slot {_slot_text(write.slot)}"
        offsets = [*(each.slot for each in write.path[1:]), write.slot - entry_at(write.path)]
        keys = "".join(
            f"[{self._key_text(each)}]" + f"+{offset}" * bool(offset)
            for each, offset in zip(write.path, offsets, strict=True)
        )
        return f"{self.contract} slot {_slot_text(write.path[0].slot)}{keys}"

    def change(self, write: StorageWrite) -> str:
        """Of a slot, in the order of its `name`."""
        places: list[_Place | None] = [*self._places(write)] or [None]
        each = [self._assignment(it, {it.leaf.word if it else 0: write}) for it in places]
        sides = [it.before_text for it in each], [it.after_text for it in each]
        return " -> ".join(_in_brackets(texts) if texts[1:] else texts[0] for texts in sides)

    def _assignment(self, place: _Place | None, words: Mapping[int, StorageWrite]) -> Assignment:
        writes = [words[index] for index in sorted(words)]
        first = writes[0]
        if place is None:
            old, new = (
                Value(encode_hex(word.to_bytes(WORD)), self._word_text(word))
                for word in (first.before, first.after)
            )
            texts = self.name(first), old.text, new.text
            return Assignment(first.slot, None, old.json, new.json, *texts, writes)
        leaf, slot, partial = place.leaf, first.slot, False
        if isinstance(leaf.type, ByteString):
            old, old_whole = string_value(leaf.type, {n: it.before for n, it in words.items()})
            new, new_whole = string_value(leaf.type, {n: it.after for n, it in words.items()})
            slot, partial = self._start_of_string(first), not (old_whole and new_whole)
        else:
            old, new = (self._value(leaf, word) for word in (first.before, first.after))
        return Assignment(
            slot=slot,
            variable=place.variable[1:],
            before=old.json,
            after=new.json,
            name=self.contract + leaf.name,
            before_text=old.text,
            after_text=new.text,
            writes=writes,
            type=leaf.type,
            keys=place.keys,
            offset=leaf.offset,
            partial=partial,
        )

    def _places(self, write: StorageWrite) -> list[_Place]:
        """What a slot holds. Nothing, unless its path and its change both agree with the layout."""
        if write.slot in ERC_1967:
            name = f".eip1967.proxy.{ERC_1967[write.slot]}"
            return [_Place(Leaf(name, ADDRESS), name)]
        at = _Place(Leaf("", self.layout.variables), "") if self.layout else None
        for lookup in write.path:
            at = at and self._entry(at, lookup)
        slot = write.slot - entry_at(write.path)
        found = map(_as_length, _within(at, slot) if at else ())
        places = [place for place in found if isinstance(place.leaf.type, Scalar | ByteString)]
        covered = sum(_mask(place.leaf) for place in places)
        return [] if (write.before ^ write.after) & ~covered else places

    def _entry(self, outer: _Place, lookup: Lookup) -> _Place | None:
        """Where one key leads."""
        place = next(iter(_within(outer, lookup.slot)), None)
        if place is None or not place.leaf.type.tables:
            return None
        (name, type_, *_), (table,) = place.leaf, place.leaf.type.tables
        if (lookup.key_first, lookup.hashed) != (table.key_first, table.key == "hashed text"):
            return None
        if not isinstance(type_, Map):
            entry = (
                Leaf(name, type_.items) if isinstance(type_, HashedArray) else Leaf(name, type_, 1)
            )
            return None if lookup.key else place._replace(leaf=entry)
        if isinstance(type_.key, ByteString):
            key: Value | None = bytes_value(type_.key.abi_type, [lookup.key])
        else:
            key = self._scalar(type_.key, lookup.key, name)
        if key is None:
            return None
        source = key.json if isinstance(key.json, ShownAddress) else key.text
        leaf = Leaf(f"{name}[{key.text}]", type_.value)
        return _Place(leaf, f"{place.variable}[{source}]", (*place.keys, key.json))

    def _value(self, leaf: Leaf, slot_value: int) -> Value:
        type_ = leaf.type
        assert isinstance(type_, Scalar)
        own = ((slot_value & _mask(leaf)) >> 8 * leaf.offset).to_bytes(type_.size)
        negative = type_.abi_type.startswith("int") and own[0] >= 0x80
        word = own.rjust(WORD, b"\xff" if negative else b"\0")
        word = own.ljust(WORD, b"\0") if type_.abi_type.startswith("bytes") else word
        return self._scalar(type_, word, leaf.name) or Value(encode_hex(own), encode_hex(own))

    def _scalar(self, type_: Scalar, word: bytes, variable: str) -> Value | None:
        """None if the word is no value of that type."""
        value = _decoded(type_.abi_type, type_.meaning, word)
        if value is None:
            return None
        text = value if isinstance(value, str) else value_text(value)
        if type_.abi_type == "address":
            text = self.address_text(value)
        if type_.meaning == "flag" and 0 < value < 2 ** len(type_.flags):
            text = " | ".join(name for bit, name in enumerate(type_.flags) if value >> bit & 1)
        # Zero is the admin's role only where roles are kept. Elsewhere it is just empty.
        if type_.abi_type == "bytes32" and self.layout and (any(word) or _keeps_roles(variable)):
            text = self.layout.constants.get(word) or role_name(value) or text
        return Value(value, text)

    def address_text(self, address: str) -> str:
        return self.names.get(address, address) if int(address, 16) else "nobody"

    def _key_text(self, lookup: Lookup) -> str:
        if len(lookup.key) == WORD and not lookup.hashed:
            return self._word_text(int.from_bytes(lookup.key))
        return bytes_value("string", [lookup.key]).text if lookup.key else ""

    def _word_text(self, word: int) -> str:
        if word < _LARGEST_AMOUNT:
            return str(word)
        address = _decoded("address", "value", word.to_bytes(WORD))
        return self.names.get(address, address) if address else encode_hex(word.to_bytes(WORD))


def _keeps_roles(variable: str) -> bool:
    """By its last name, without any keys."""
    return "role" in re.sub(r"\[.*?\]", "", variable).rpartition(".")[2].lower()


def _within(outer: _Place, slot: int) -> list[_Place]:
    """What lies in one slot of an entry, or of the whole storage."""
    name, type_, word, _ = outer.leaf
    if word:  # the bytes of Solidity's long string
        return [outer._replace(leaf=Leaf(name, type_, word + slot))]
    return [
        _Place(leaf._replace(name=name + leaf.name), outer.variable + leaf.name, outer.keys)
        for leaf in (type_.leaves_at(slot) if 0 <= slot < type_.slots else ())
    ]


def _as_length(place: _Place) -> _Place:
    if not isinstance(place.leaf.type, HashedArray):
        return place
    return _Place(Leaf(f"{place.leaf.name}.length", LENGTH), f"{place.variable}.length", place.keys)


def _mask(leaf: Leaf) -> int:
    size = leaf.type.size if isinstance(leaf.type, Scalar) else WORD
    return (1 << 8 * size) - 1 << 8 * leaf.offset


@lru_cache(maxsize=4096)
def _decoded(abi_type: str, meaning: str, word: bytes) -> Any:
    try:
        (value,) = eth_abi.abi.decode([abi_type], word)
    except DecodingError:
        return None
    return shown({"type": abi_type, "internalType": meaning}, value) if len(word) == WORD else None


def _slot_text(slot: int) -> str:
    return str(slot) if slot < FIRST_HASHED else hex(slot)


def _in_brackets(texts: Iterable[str]) -> str:
    return f"({', '.join(texts)})"
