"""Effects: what a step should do, or what a simulation or a transaction was seen to do."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import Any, Literal, NamedTuple, Self

import pydantic

from shiftora.builds.storage_types import MOST_ENTRY_SLOTS
from shiftora.evidence.document import Address, Count, Data, Hash, Part, Uint, Wei, Word, hash_of
from shiftora.evidence.facts import Header, Log
from shiftora.evidence.slots import FIRST_HASHED, Lookup, entry_at

WORD = 32

Followed = Literal["timestamp", "number"]

_PERIODS = (60, 3_600, 86_400, 7 * 86_400)


class BlockTime(NamedTuple):
    timestamp: int
    number: int

    @classmethod
    def of(cls, header: Header) -> Self:
        return cls(header.timestamp, header.number)


def words_of(data: bytes) -> list[bytes]:
    return [data[at : at + WORD] for at in range(0, len(data), WORD)]


def follower_of(values: Sequence[tuple[BlockTime, int]]) -> Followed | None:
    """What a value follows, if in each block it is the time or the number plus one constant."""
    names: tuple[Followed, ...] = "timestamp", "number"
    for name in names:
        if len({(value - getattr(when, name)) % 2**256 for when, value in values}) == 1:
            return name
    return None


def keys_at_hand(when: BlockTime, logs: Iterable[Log], values: Iterable[int]) -> list[bytes]:
    """The words that a mined transaction shows, and that a map may be keyed by."""
    periods = [when.timestamp // period * unit for period in _PERIODS for unit in (1, period)]
    logged = (word for log in logs for word in (*log.topics[1:], *words_of(log.data)))
    numbers = (number.to_bytes(WORD) for number in (*when, *periods, *values))
    return list(dict.fromkeys([*logged, *numbers]))


class Moving(Part):
    """A 32-byte word of a log, or of a return value, that differs from block to block."""

    word: Count
    """In a log, the topics are counted first, and then the data."""
    follows: Followed | None = None
    """It is this value of the block, plus a constant. With None, the word is not compared."""
    at: Count = 0
    """That value in the simulation."""


def moved(
    words: Sequence[bytes], moving: Sequence[Moving], when: BlockTime, actual: Sequence[bytes]
) -> list[bytes]:
    """Predicted words as they should be in a block. Those that are not compared are `actual`'s."""
    result = list(words)
    for each in moving:
        if each.follows:
            number = int.from_bytes(words[each.word]) + getattr(when, each.follows) - each.at
            result[each.word] = (number % 2**256).to_bytes(WORD)
        elif each.word < len(actual):
            result[each.word] = actual[each.word]
    return result


def _require_within(moving: Sequence[Moving], size: int) -> None:
    if any(WORD * (each.word + 1) > size for each in moving):
        raise ValueError("only a word that is there can move")


class Emitted(Part):
    """A log, with the words of it that move with the block."""

    address: Address
    topics: list[Word]
    data: Data
    moving: list[Moving] = []

    @classmethod
    def of(cls, log: Log, moving: Sequence[Moving] = ()) -> Self:
        return cls(address=log.address, topics=[*log.topics], data=log.data, moving=[*moving])

    @pydantic.model_validator(mode="after")
    def _moves_its_own_words(self) -> Self:
        _require_within(self.moving, WORD * len(self.topics) + len(self.data))
        return self

    @property
    def log(self) -> Log:
        return Log(self.address, tuple(self.topics), self.data)

    @property
    def words(self) -> list[bytes]:
        return [*self.topics, *words_of(self.data)]

    def in_block(self, when: BlockTime, actual: "Emitted | None" = None) -> Log:
        """What to compare `actual` with."""
        if not self.moving:
            return self.log
        words = moved(self.words, self.moving, when, actual.words if actual else [])
        count = len(self.topics)
        return Log(self.address, tuple(words[:count]), b"".join(words[count:]))


class NewContract(Part):
    """A contract that a step creates."""

    address: Address
    code_hash: Hash
    unknown_bytes: Count = 0
    """The hash leaves out this many bytes at the end: immutables that depend on the block."""
    init_code_hash: Hash | None = None
    """With the constructor's arguments, but for the `last_arguments`."""
    last_arguments: Data = b""
    """The end of the init code, from the first argument that depends on the block. For a review's
    child of a known build, all of its arguments."""
    arguments_moving: list[Moving] = []

    @classmethod
    def of(
        cls,
        address: str,
        code: bytes,
        init_code: bytes,
        unknown_bytes: int = 0,
        open_bytes: int = 0,
    ) -> Self:
        """The two counts say how much of the end of each code is left out of its hash."""
        steady = max(len(init_code) - open_bytes, 0)
        return cls(
            address=address,
            code_hash=hash_of(code[: len(code) - unknown_bytes]),
            unknown_bytes=unknown_bytes,
            init_code_hash=hash_of(init_code[:steady]),
            last_arguments=init_code[steady:],
        )

    @pydantic.model_validator(mode="after")
    def _moves_its_own_words(self) -> Self:
        _require_within(self.arguments_moving, len(self.last_arguments))
        return self

    def may_come_from(self, init_code: bytes) -> bool:
        """Whatever the arguments hold that move with the block."""
        other = self.of(self.address, b"", init_code, open_bytes=len(self.last_arguments))
        moving = {each.word for each in self.arguments_moving}
        words = zip_longest(words_of(self.last_arguments), words_of(other.last_arguments))
        steady = (ours == theirs for n, (ours, theirs) in enumerate(words) if n not in moving)
        return self.init_code_hash in (None, other.init_code_hash) and all(steady)

    def has_code(self, code: bytes) -> bool:
        known = len(code) - self.unknown_bytes
        return (known > 0 or not self.unknown_bytes) and hash_of(code[:known]) == self.code_hash


class Slot(NamedTuple):
    address: str
    number: int


class StorageWrite(Part):
    """A slot's value before and after. With none of the marks below, it has to end as `after`."""

    address: Address
    slot: Uint
    before: Uint
    after: Uint
    path: list[Lookup] = []
    """The keys that lead to the slot, if they were found. They prove themselves, by its hash."""
    by_amount: bool = False
    """It may instead move by as much, so that another's deposit does not spoil this one."""
    follows: Followed | None = None
    at: Count = 0
    """As in `Moving`."""
    approximate: bool = False
    """Its value differs from block to block in some other way, and is not compared."""
    steady_bits: Uint = pydantic.Field(0, exclude_if=lambda bits: not bits)
    """Of an approximate slot, the variables packed into it that are compared all the same."""
    key_moves: bool = False
    """The slot itself does. Another entry of the same map will do, or with no path, of any."""

    @classmethod
    def of(cls, place: Slot, before: int, after: int) -> Self:
        return cls(address=place.address, slot=place.number, before=before, after=after)

    @pydantic.model_validator(mode="after")
    def _agrees_with_itself(self) -> Self:
        if self.path and not 0 <= self.slot - entry_at(self.path) < MOST_ENTRY_SLOTS:
            raise ValueError("the keys do not lead to the slot")
        if sum(each.moves for each in self.path) != (self.key_moves and bool(self.path)):
            raise ValueError("one key of a path can move, and only if the slot does")
        if sum(map(bool, (self.by_amount, self.follows, self.approximate))) > 1:
            raise ValueError("a value moves in one way")
        if (
            (self.at and not self.follows)
            or (self.steady_bits and not self.approximate)
            or (self.key_moves and self.slot < FIRST_HASHED)
        ):
            raise ValueError("it has a mark that cannot apply to it")
        return self

    @property
    def place(self) -> Slot:
        return Slot(self.address, self.slot)

    @property
    def varies(self) -> bool:
        return self.approximate or self.key_moves

    @property
    def compared_bits(self) -> int:
        return self.steady_bits if self.approximate else 2**256 - 1

    def going(self, before: int, after: int) -> Self:
        return self.model_copy(update={"before": before, "after": after})

    def after_in(self, when: BlockTime) -> int:
        rise = getattr(when, self.follows) - self.at if self.follows else 0
        return (self.after + rise) % 2**256

    def find_among(
        self, changes: Mapping[int, tuple[int, int]], keys: Sequence[bytes]
    ) -> int | None:
        """For a key that moves: which of its contract's other changed slots this one has become."""
        if self.path:
            offset = self.slot - entry_at(self.path)
            slots = (entry_at(self.path, key) + offset for key in keys)
            return next((slot for slot in slots if slot in changes), None)

        def distance(slot: int) -> int:
            return abs(changes[slot][1] - self.after)

        return min((slot for slot in changes if slot >= FIRST_HASHED), key=distance, default=None)


class Payment(Part):
    payer: Address
    payee: Address
    wei: Wei
    approximate: bool = False
    """Whether the amount differs from block to block, and is not compared."""


def ether_changes(payments: Iterable[Payment]) -> dict[str, int]:
    """Each account's net change, without the fee."""
    changes = Counter[str]()
    for each in payments:
        changes.update({each.payer: -each.wei})
        changes.update({each.payee: each.wei})
    return dict(changes)


class Effects(Part):
    """A kind that is None was not predicted, or cannot be seen, and so is not compared."""

    events: list[Emitted] | None = None
    """Every log, in order."""
    creates: list[NewContract] = []
    """In order. Unless the step was `traced`, there may be others."""
    traced: bool = False
    storage: list[StorageWrite] | None = None
    """An observation also has each predicted slot that was reached and left as it was."""
    payments: list[Payment] | None = None
    """Of ether, at any depth."""
    implementations: dict[Address, list[Address]] = {}
    """For each proxy that passed a call on, where the code is that ran for it, in order."""
    returned: Data | None = None
    """No receipt shows this, so it is compared only before signing."""
    returned_moving: list[Moving] = []

    @pydantic.model_validator(mode="after")
    def _moves_its_own_words(self) -> Self:
        _require_within(self.returned_moving, len(self.returned or b""))
        if (self.storage is None) != (self.payments is None) or (
            self.storage is not None and not self.traced
        ):
            raise ValueError("storage and payments come together, from a trace")
        return self

    def possible_keys(self, when: BlockTime) -> list[bytes]:
        logs, values = (it.log for it in self.events or ()), (it.after for it in self.storage or ())
        return keys_at_hand(when, logs, values)

    @staticmethod
    def logging(logs: Iterable[Log]) -> "Effects":
        return Effects(events=list(map(Emitted.of, logs)))

    @staticmethod
    def together(parts: Sequence["Effects"]) -> "Effects":
        """Of several steps that one transaction makes."""

        def every(kind: str) -> list[Any] | None:
            lists = [getattr(each, kind) for each in parts]
            return None if None in lists else [item for items in lists for item in items]

        implementations: dict[str, list[str]] = {}
        for proxy, ran in (each for part in parts for each in part.implementations.items()):
            implementations[proxy] = list(dict.fromkeys([*implementations.get(proxy, ()), *ran]))
        return Effects(
            implementations=implementations,
            events=every("events"),
            creates=every("creates") or [],
            traced=all(each.traced for each in parts),
            storage=every("storage"),
            payments=every("payments"),
        )
