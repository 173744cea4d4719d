"""Putting calls and logs into words, by the names and the ABIs that are at hand."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol, Self

from eth_utils.hexadecimal import encode_hex

from shiftora.builds.abi import Abi, AbiEvent, AbiFunction
from shiftora.builds.layout import Layout
from shiftora.builds.values import NO_NAMES, call_text
from shiftora.evidence.cost import ether
from shiftora.evidence.effects import WORD, Emitted, NewContract, words_of
from shiftora.evidence.facts import Log
from shiftora.evidence.plan import Label, PlannedStep, Step
from shiftora.evidence.variables import Variables
from shiftora.text import plural

NODES_WORD = "a simulation is the node's own word; no independent rules checked it"

VARIED_ETHER = "ether"
"""What `--vary` takes for an amount of ether that differs from block to block."""

_SHOWN_BYTES = 68


class Event(NamedTuple):
    """A log as people read it. With no name, its fields are its raw words."""

    name: str | None
    fields: dict[str, Any]
    emitter: str | None = None
    names: Mapping[str, str] = NO_NAMES
    """For the addresses among its fields."""

    def __str__(self) -> str:
        text = call_text(self.name or "UnknownEvent", self.fields, self.names)
        return f"{text} from {self.emitter}" if self.emitter else text


def read_event(
    log: Log, declared: AbiEvent | None, emitter: str | None, names: Mapping[str, str] = NO_NAMES
) -> Event:
    fields = declared.fields(log.raw) if declared else None
    if declared and fields is not None:
        return Event(declared.name, fields, emitter, names)
    words = map(encode_hex, [*log.topics, *words_of(log.data)])
    return Event(None, dict(zip(_raw_field_names(log), words, strict=True)), emitter)


def _raw_field_names(log: Log) -> list[str]:
    topics = [f"topic{n}" for n in range(len(log.topics))]
    return topics + [f"word{n}" for n in range(len(words_of(log.data)))]


class Narrator(Protocol):
    """The words for the moves of a contract that has rules. None of these may raise."""

    @property
    def contract(self) -> str:
        """Its name."""

    def title(self, planned: PlannedStep) -> str: ...

    def warnings(self, planned: PlannedStep) -> list[str]:
        """Why a user may not want a move that the rules accept."""

    def drawing(self, planned: PlannedStep) -> Any:
        """The states before and after, as something that rich can print; or None."""

    def event(self, log: Log) -> Event: ...

    def action(self, log: Log) -> str:
        """The write that a log stands for."""


@dataclass(frozen=True)
class Directory:
    names: Mapping[str, str] = field(default_factory=dict)
    """By address."""
    abi_at: Callable[[str], Abi | None] = lambda _: None
    narrators: Mapping[str, Narrator] = field(default_factory=dict)
    """By address. Every log of such a contract is a move."""
    layout_at: Callable[[str], Layout | None] = lambda _: None

    def with_labels(self, labels: Mapping[str, Label]) -> Self:
        """A file's word serves only where nothing else is known."""
        names = {address: label.name for address, label in labels.items() if label.name}
        abis = {address: Abi(label.abi) for address, label in labels.items() if label.abi}
        return replace(
            self,
            names={**names, **self.names},
            abi_at=lambda address: self.abi_at(address) or abis.get(address),
        )

    def labels_for(self, steps: Iterable[PlannedStep]) -> dict[str, Label]:
        """All that a file needs to put these steps into words."""
        used: dict[str, dict[AbiFunction | AbiEvent | None, None]] = {}
        for planned in (each for each in steps if not each.move):
            used |= {address: {} for address in planned.addresses if address not in used}
            if function := self.function(planned.step):
                used[str(planned.to)][function] = None
            for emitted in planned.events or ():
                used[emitted.address][self.declared(emitted.log)] = None
        labels = {
            address: Label(name=self.names.get(address), abi=[it.entry for it in entries if it])
            for address, entries in used.items()
        }
        return {address: label for address, label in labels.items() if label.name or label.abi}

    def name(self, address: str) -> str:
        narrator = self.narrators.get(address)
        return self.names.get(address, narrator.contract if narrator else address)

    def narrator_of(self, planned: PlannedStep) -> Narrator | None:
        return self.narrators.get(str(planned.to)) if planned.move else None

    def function(self, step: Step) -> AbiFunction | None:
        abi = self.abi_at(step.to) if step.to and not step.salt else None
        return abi.function_for(step.data) if abi else None

    def declared(self, log: Log) -> AbiEvent | None:
        """By the ABI of its own emitter, as two contracts' events may look alike."""
        abi = self.abi_at(log.address)
        return abi.event_for(log.raw) if abi else None

    def event(self, log: Log) -> Event:
        if narrator := self.narrators.get(log.address):
            return narrator.event(log)
        return read_event(log, self.declared(log), self.name(log.address), self.names)

    def field_names(self, emitted: Emitted) -> list[str | None]:
        """For each word of a log, the field that it is a part of, as `Event.field`."""
        declared, count = self.declared(emitted.log), len(emitted.words)
        names: Sequence[str | None] = _raw_field_names(emitted.log)
        if declared:
            names = declared.field_of_each_word(emitted.log.raw)
        event = declared.name if declared else "UnknownEvent"
        return [name and f"{event}.{name}" for name in [*names, *[None] * count][:count]]

    def varied(self, steps: Iterable[PlannedStep]) -> list[str]:
        """What is not compared, as it cannot be predicted."""
        found = []
        for planned in steps:
            for emitted in planned.events or ():
                words = (each.word for each in emitted.moving if not each.follows)
                found += [self.field_names(emitted)[word] or f"word {word}" for word in words]
            found += [
                self.variables(write.address).name(write)
                for write in planned.storage or ()
                if write.varies
            ]
            found += [name for new in planned.creates for name in self.varied_arguments(new)]
            found += [VARIED_ETHER for each in planned.payments or () if each.approximate]
        return list(dict.fromkeys(found))

    def varied_arguments(self, new: NewContract) -> list[str]:
        """As `Contract.argument`, where each of the constructor's takes one word."""
        abi, count = self.abi_at(new.address), len(new.last_arguments) // WORD
        names, types = (abi.constructor.names, abi.constructor.types) if abi else ([], [])
        plain = count <= len(types) and not any(
            re.search(r"[(\[]|^(string|bytes)$", it) for it in types
        )
        words = (each.word for each in new.arguments_moving if not each.follows)
        found = (names[word - count] if plain else "arguments" for word in words)
        return [f"{self.name(new.address)}.{name}" for name in dict.fromkeys(found)]

    def variables(self, address: str) -> Variables:
        return Variables(self.name(address), self.layout_at(address), self.names)

    def title(self, planned: PlannedStep) -> str:
        if narrator := self.narrator_of(planned):
            return narrator.title(planned)
        if planned.is_creation and planned.creates:
            return f"deploy {self.name(planned.creates[0].address)}{_paying(planned.value)}"
        return self.describe(planned.step)

    def describe(self, step: Step) -> str:
        if step.to is None:
            return f"deploy a contract{_paying(step.value)}"
        name, paying = self.name(step.to), _paying(step.value)
        if function := self.function(step):
            args = function.arguments(step.data) or ()
            call = f"call {name}.{call_text(function.name, function.shown(args), self.names)}"
            if function.calldata(args) != step.data:
                return f"{call}{paying}, with surplus data: {plural(len(step.data), 'byte')} in all"
            return call + paying
        if not step.data:
            return f"send {ether(step.value)} to {name}"
        data = encode_hex(step.data[:_SHOWN_BYTES]) + "…" * (len(step.data) > _SHOWN_BYTES)
        return f"call {name}{paying}, by an unknown function: {data}"

    def result(self, planned: PlannedStep) -> Any:
        """What a step should return, as JSON can hold it."""
        function, returned = self.function(planned.step), planned.returned
        if not returned:
            return None
        return function.shown_result(returned) if function else encode_hex(returned)

    def warnings(self, planned: PlannedStep) -> list[str]:
        if narrator := self.narrator_of(planned):
            return narrator.warnings(planned)
        # Some tokens turn a transfer down by returning false, and the transaction still succeeds.
        function, result = self.function(planned.step), self.result(planned)
        typed = function and function.entry.get("outputs")
        if result is False or (planned.returned == bytes(WORD) and not typed):
            what = "false" if result is False else "zero, which as a bool is false"
            return [f"it returns {what}: it may succeed without doing what you asked"]
        return []


def _paying(wei: int) -> str:
    return f" with {ether(wei)}" if wei else ""
