"""Effects: what a step should do, or what a simulation or a transaction was seen to do."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, Self

import pydantic

from shiftora.evidence.document import Address, Count, Data, Hash, Part, Word, hash_of
from shiftora.evidence.facts import Log

WORD = 32


class BlockTime(NamedTuple):
    timestamp: int
    number: int


def words_of(data: bytes) -> list[bytes]:
    return [data[at : at + WORD] for at in range(0, len(data), WORD)]


class Moving(Part):
    """A 32-byte word of a log, or of a return value, that differs from block to block."""

    word: Count
    """In a log, the topics are counted first, and then the data."""
    follows: Literal["timestamp", "number"] | None = None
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
    """With the constructor's arguments."""

    @classmethod
    def of(cls, address: str, code: bytes, init_code: bytes, unknown_bytes: int = 0) -> Self:
        return cls(
            address=address,
            code_hash=hash_of(code[: len(code) - unknown_bytes]),
            unknown_bytes=unknown_bytes,
            init_code_hash=hash_of(init_code),
        )

    def has_code(self, code: bytes) -> bool:
        known = len(code) - self.unknown_bytes
        return (known > 0 or not self.unknown_bytes) and hash_of(code[:known]) == self.code_hash


class Effects(Part):
    """A kind that is None was not predicted, or cannot be seen, and so is not compared."""

    events: list[Emitted] | None = None
    """Every log, in order."""
    creates: list[NewContract] = []
    """In order. Unless the step was `traced`, there may be others."""
    traced: bool = False
    returned: Data | None = None
    """No receipt shows this, so it is compared only before signing."""
    returned_moving: list[Moving] = []

    @pydantic.model_validator(mode="after")
    def _moves_its_own_words(self) -> Self:
        _require_within(self.returned_moving, len(self.returned or b""))
        return self

    @staticmethod
    def logging(logs: Iterable[Log]) -> "Effects":
        return Effects(events=list(map(Emitted.of, logs)))

    @staticmethod
    def together(parts: Sequence["Effects"]) -> "Effects":
        """Of several steps that one transaction makes."""
        predicted = all(each.events is not None for each in parts)
        return Effects(
            events=[log for each in parts for log in each.events or ()] if predicted else None,
            creates=[new for each in parts for new in each.creates],
            traced=all(each.traced for each in parts),
        )
