"""Whether each slot that a record wrote still holds what the records say. It needs no old state."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from shiftora.evidence.effects import Slot, StorageWrite
from shiftora.evidence.variables import Assignment
from shiftora.rpc import calls
from shiftora.rpc.node import Node
from shiftora.workflows.check.audit.recorded import Recorded
from shiftora.workflows.check.audit.scope import Scope, Subject


class Overwritten(NamedTuple):
    """A variable that something changed outside the records."""

    subject: Subject
    assignment: Assignment
    """From what the records left, to what was found."""
    found_by: str | None
    """The recorded transaction that found it so. None if that is today's state."""
    watched: bool

    def as_json(self) -> dict[str, Any]:
        slot, variable, before, after, *_ = self.assignment
        where = {"contract": self.subject.contract, "slot": hex(slot), "variable": variable}
        found = {"found_by": self.found_by, "watched": self.watched}
        return where | {"before": before, "after": after} | found


class StorageLedger:
    """The storage that the records add up to, but for that of the `games`."""

    def __init__(self, recorded: Recorded, games: Collection[str]) -> None:
        self._variables = recorded.variables
        self.created: set[str] = set()
        """The contracts whose storage is known from its start, when every slot held zero."""
        self.last: dict[Slot, StorageWrite] = {}
        self.breaks: list[tuple[StorageWrite, str | None]] = []
        """Each unrecorded change, oldest first, with the transaction that found it."""
        for each in recorded.in_order:
            if each.effects is None:
                continue
            self.created |= {new.address for new in each.effects.creates}
            for write in each.effects.storage or ():
                if write.address not in games:
                    self._enter(write, each.hash)

    def _enter(self, write: StorageWrite, hash_: str) -> None:
        if last := self.last.get(write.place):
            write, expected = write.model_copy(update={"path": write.path or last.path}), last.after
        else:
            expected = 0 if write.address in self.created else write.before
        if write.before != expected:
            self.breaks.append((write.going(expected, write.before), hash_))
        self.last[write.place] = write

    def compare_with(self, node: Node, head: int) -> None:
        writes = list(self.last.values())
        held = node.in_batches([calls.storage(*each.place, head) for each in writes])
        for write, now in zip(writes, held, strict=True):
            if now != write.after:
                self.breaks.append((write.going(write.after, now), None))

    def subjects(self) -> Iterator[Subject]:
        """Every variable in a slot that was written, and the slot itself."""
        for write in self.last.values():
            variables = self._variables[write.address]
            yield Subject.of_slot(variables, write)
            for assignment in variables.assignments([write], unchanged=True):
                yield Subject.assigned(variables, assignment)

    def overwritten(self, scope: Scope) -> list[Overwritten]:
        together: dict[tuple[str, str | None], list[StorageWrite]] = defaultdict(list)
        for write, found_by in self.breaks:
            together[write.address, found_by].append(write)
        return [
            Overwritten(subject, assignment, found_by, scope.watches(subject))
            for (address, found_by), writes in together.items()
            for assignment in self._variables[address].assignments(writes)
            for subject in [Subject.assigned(self._variables[address], assignment)]
        ]
