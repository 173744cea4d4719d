"""Where a game keeps a wallet's state: its entry in the map at slot 0."""

from collections.abc import Sequence
from typing import Any

from shiftora.evidence.effects import StorageWrite
from shiftora.evidence.facts import account_topic
from shiftora.evidence.slots import Lookup, entry_at
from shiftora.games.game import Game, Slots
from shiftora.rpc import calls
from shiftora.rpc.node import Call


def slot_calls(game: Game[Any], address: str, account: str, block: int) -> list[Call[int]]:
    first, count = entry_at(_path_to(account)), len(game.slots_of(game.unstarted))
    return [calls.storage(address, first + index, block) for index in range(count)]


def writes_between(contract: str, account: str, before: Slots, after: Slots) -> list[StorageWrite]:
    """Each has to end exactly so, as nobody else can move a wallet's slots."""
    path = _path_to(account)
    return [
        StorageWrite(address=contract, slot=slot, before=old, after=new, path=path)
        for slot, (old, new) in enumerate(zip(before, after, strict=True), entry_at(path))
        if old != new
    ]


def held_before(writes: Sequence[StorageWrite], account: str) -> dict[int, int]:
    """What some writes say that a wallet's slots held, by their index."""
    first = entry_at(_path_to(account))
    return {write.slot - first: write.before for write in writes}


def _path_to(account: str) -> list[Lookup]:
    return [Lookup(slot=0, key=account_topic(account), key_first=False)]
