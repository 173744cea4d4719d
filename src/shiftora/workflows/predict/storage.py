"""Predicting what a step writes: each slot, the keys that lead to it, and how it moves."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby

from shiftora.evidence.directory import Directory
from shiftora.evidence.effects import WORD, BlockTime, StorageWrite, follower_of, keys_at_hand
from shiftora.evidence.facts import account_topic
from shiftora.evidence.rights import rights_in
from shiftora.evidence.slots import FIRST_HASHED, texts_in
from shiftora.evidence.variables import Variables
from shiftora.workflows.predict.simulators.scenario import Run

BeforeAndAfter = tuple[int, int]
"""A slot's values."""


def predicted_writes(run: Run, later: Sequence[Run], directory: Directory) -> list[StorageWrite]:
    """`later` are runs of the same step in other blocks.

    A slot that is only read now, but is changed in a later block, is one too: interest may be too
    small to show at first. So is the part of a string that stays, as the string is shown whole.
    """
    changed = {
        slot
        for slot in run.storage
        if any(len(set(each.storage.get(slot, ()))) > 1 for each in (run, *later))
    }
    if not changed:
        return []
    writes, words, texts = [], run.words, _texts_of(run)
    for address, own in groupby(sorted(changed), lambda slot: slot.address):
        variables = directory.variables(address)
        plain = [StorageWrite.of(slot, *run.storage[slot]) for slot in own]
        found = variables.with_paths(plain, words, texts)
        found += variables.rest_of_strings(found, run.storage)
        found += _rights_used(run, found, variables)
        writes += sorted(found, key=lambda write: write.slot)
    others = [_LaterRun(run, each) for each in later]
    return [_with_its_movement(write, run.when, others, directory) for write in writes]


def _rights_used(
    run: Run, writes: Sequence[StorageWrite], variables: Variables
) -> list[StorageWrite]:
    """If a call changes a right, the rights of its caller that it only read.

    Whoever approves a handover needs to see what the caller keeps, so that is predicted too.
    """

    def holders(some: Sequence[StorageWrite]) -> set[str]:
        changes = variables.assignments(some, unchanged=True)
        return {right.holder for each in changes for right in rights_in(each, variables)}

    if not holders(writes):
        return []
    address, written = writes[0].address, {write.place for write in writes}
    callers = sorted({frame.caller for frame in run.frames if frame.to == address})
    read = [
        StorageWrite.of(slot, before, after)
        for slot, (before, after) in run.storage.items()
        if slot.address == address and after and slot not in written
    ]
    keys = [*map(account_topic, callers), *(each.key for write in writes for each in write.path)]
    found = variables.with_paths(read, keys)
    return [write for write in found if holders([write]).intersection(callers)]


def _texts_of(run: Run) -> list[bytes]:
    """The strings among the arguments of its calls, its creations and its logs."""
    inputs = (frame.input[len(frame.input) % WORD :] for frame in run.frames)
    encoded = [*inputs, *(log.data for log in run.logs)]
    return list(dict.fromkeys(text for data in encoded for text in texts_in(data)))


class _LaterRun:
    """Finds each write of one run in another, where its key may be another."""

    def __init__(self, first: Run, other: Run) -> None:
        self.when, self.storage = other.when, other.storage
        self._unclaimed: dict[str, dict[int, BeforeAndAfter]] = defaultdict(dict)
        for slot, (before, after) in other.storage.items():
            if before != after and slot not in first.storage:
                self._unclaimed[slot.address][slot.number] = before, after
        values = [after for _, after in other.storage.values()]
        self._keys = keys_at_hand(other.when, other.logs, values)

    def with_moving_key(self, write: StorageWrite) -> StorageWrite:
        """A key that no receipt or trace will show leaves no path, as it could not be checked."""
        for level in range(len(write.path)):
            path = [it.model_copy(update={"moves": n == level}) for n, it in enumerate(write.path)]
            trial = write.model_copy(update={"path": path, "key_moves": True})
            if trial.find_among(self._unclaimed[write.address], self._keys) is not None:
                return trial
        return write.model_copy(update={"path": [], "key_moves": True})

    def lacks(self, write: StorageWrite) -> bool:
        hashed = write.slot >= FIRST_HASHED
        return hashed and write.place not in self.storage and bool(self._unclaimed[write.address])

    def claim(self, write: StorageWrite) -> BeforeAndAfter | None:
        if write.place in self.storage or not write.key_moves:
            return self.storage.get(write.place)
        unclaimed: Mapping[int, BeforeAndAfter] = self._unclaimed[write.address]
        number = write.find_among(unclaimed, self._keys)
        return None if number is None else self._unclaimed[write.address].pop(number)


def _with_its_movement(
    write: StorageWrite, when: BlockTime, others: Sequence[_LaterRun], directory: Directory
) -> StorageWrite:
    if lacking := next((each for each in others if each.lacks(write)), None):
        write = lacking.with_moving_key(write)
    found = [(when, (write.before, write.after))]
    found += [(each.when, change) for each in others if (change := each.claim(write))]
    variables, ends = directory.variables(write.address), {after for _, (_, after) in found}
    update: dict[str, object] = {"by_amount": variables.holds_an_amount(write)}
    amounts = {after - before for _, (before, after) in found}
    if not (len(ends) == 1 or (update["by_amount"] and len(amounts) == 1)):
        if follows := follower_of([(time, after) for time, (_, after) in found]):
            update = {"follows": follows, "at": getattr(when, follows)}
        else:
            update = {"approximate": True, "steady_bits": variables.steady_bits(write, ends)}
    return write.model_copy(update=update)
