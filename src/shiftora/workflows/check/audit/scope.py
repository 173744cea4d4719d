"""Which events, views and variables an audit watches for changes. By default, all of them."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

from shiftora.errors import BadInput
from shiftora.evidence.effects import StorageWrite
from shiftora.evidence.slots import FIRST_HASHED
from shiftora.evidence.variables import Assignment, Variables

UNKNOWN_EVENT = "UnknownEvent"


class Subject(NamedTuple):
    """An event, a view or a variable."""

    contract: str
    name: str
    aliases: tuple[str, ...] = ()

    @classmethod
    def named(cls, variables: Variables, name: str) -> Self:
        """A module's variable, such as `ownable.owner`, shares the name of its getter."""
        own = (each for each in declared_in(variables) if last_part(each) == name)
        return cls(variables.contract, name, tuple(own))

    @classmethod
    def of_slot(cls, variables: Variables, write: StorageWrite) -> Self:
        """As `slot3`, which for a map covers each entry whose key is known."""
        slot = write.path[0].slot if write.path else write.slot
        return cls(variables.contract, f"slot{slot if slot < FIRST_HASHED else hex(slot)}")

    @classmethod
    def assigned(cls, variables: Variables, assignment: Assignment) -> Self:
        """`terms[7].cap` also goes by `terms[7]` and `terms`."""
        slot, variable = cls.of_slot(variables, assignment.writes[0]), assignment.variable
        if variable is None:
            return slot
        outer = [variable[: end.start()] for end in re.finditer(r"[.\[]|$", variable)]
        declared = next((each for each in declared_in(variables) if each in outer), None)
        name = last_part(declared) if declared else variable
        return cls(variables.contract, name, (*outer, slot.name))

    @property
    def full_name(self) -> str:
        return f"{self.contract}.{self.name}"

    @property
    def spellings(self) -> set[str]:
        return {
            at + name for name in (self.name, *self.aliases) for at in ("", f"{self.contract}.")
        }


def declared_in(variables: Variables) -> list[str]:
    members = variables.layout.variables.members if variables.layout else ()
    return [each.name.removeprefix(".") for each in members]


def last_part(name: str) -> str:
    return name.rpartition(".")[2]


@dataclass(frozen=True)
class Scope:
    watch: Collection[str] = ()
    """If there are any, only these."""
    allow: Collection[str] = ()

    def watches(self, subject: Subject) -> bool:
        watched = not self.watch or not subject.spellings.isdisjoint(self.watch)
        return watched and subject.spellings.isdisjoint(self.allow)

    def require_known(self, seen: Iterable[Subject], unseen: Iterable[Subject]) -> None:
        """A mistyped name would watch nothing, and pass for ever. So would one of the `unseen`."""
        watchable = {name for each in seen for name in each.spellings}
        declared = watchable | {name for each in unseen for name in each.spellings}
        for flag, names, known in ("watch", self.watch, watchable), ("allow", self.allow, declared):
            for name in (each for each in names if each not in known):
                raise BadInput(
                    f"--{flag} names {name}, which is no event of the manifest's contracts, no "
                    "view with no arguments, and no variable that a record wrote; it takes NAME "
                    "or CONTRACT.NAME"
                )
