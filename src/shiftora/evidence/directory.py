"""Putting calls and logs into words, by the names and the ABIs that are at hand."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple, Self, TypeVar

from eth_utils.hexadecimal import encode_hex

from shiftora.builds.abi import Abi, AbiEntry, AbiEvent, AbiFunction
from shiftora.builds.layout import Layout
from shiftora.builds.proxy_layout import behind_proxy
from shiftora.builds.roles import DEFAULT_ADMIN_ROLE, role_name
from shiftora.builds.standards import amounts_in, standard_event, standard_function
from shiftora.builds.values import call_text, name_text
from shiftora.evidence.cost import ether
from shiftora.evidence.document import hash_of
from shiftora.evidence.effects import WORD, Effects, Emitted, NewContract, words_of
from shiftora.evidence.events import Event, raw_field_names, read_event
from shiftora.evidence.facts import Log
from shiftora.evidence.labels import Label
from shiftora.evidence.narrator import Narrator
from shiftora.evidence.plan import PlannedStep, Step
from shiftora.evidence.proxies import implementations_in
from shiftora.evidence.tokens import Token, amount_text
from shiftora.evidence.variables import Variables
from shiftora.text import plural

T = TypeVar("T")

NODES_WORD = "a simulation is the node's own word; no independent rules checked it"

VARIED_ETHER = "ether"
"""What `--vary` takes for an amount of ether that differs from block to block."""


class Model(NamedTuple):
    """A build, or a blueprint's content, of which a factory may make one more."""

    name: str
    init_code: bytes
    layout: Layout | None


@dataclass(frozen=True)
class Directory:
    """Words come from a contract's build, or else from a file's label, or else from a standard."""

    names: Mapping[str, str] = field(default_factory=dict)
    """By address."""
    abi_at: Callable[[str], Abi | None] = lambda _: None
    """Of the build of the code at that very address."""
    narrators: Mapping[str, Narrator] = field(default_factory=dict)
    """By address. Every log of such a contract is a move."""
    layout_at: Callable[[str], Layout | None] = lambda _: None
    role_of: Callable[[str], str | None] = role_name
    labelled_at: Callable[[str], Sequence[Abi]] = lambda _: ()
    booked: Mapping[str, str] = field(default_factory=dict)
    """The names that only an address book gives."""
    implementations: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each proxy, where its code has been, the latest first."""
    tokens: Mapping[str, Token] = field(default_factory=dict)
    nfts: Collection[str] = ()
    models: Callable[[], Sequence[Model]] = tuple

    def with_labels(self, labels: Mapping[str, Label]) -> Self:
        """A file's word serves only where nothing else is known."""
        new = {at: it for at, it in labels.items() if it.name and at not in self.names}

        @cache
        def labelled_at(address: str) -> list[Abi]:
            added = [Abi(labels[address].abi)] if address in labels else []
            return [*self.labelled_at(address), *added]

        return replace(
            self,
            names={**{at: str(it.name) for at, it in new.items()}, **self.names},
            booked={**{at: str(it.name) for at, it in new.items() if it.from_book}, **self.booked},
            labelled_at=labelled_at,
        )

    def during(self, *steps: Effects) -> Self:
        """With what these steps show: each proxy's code, each child's layout, and the NFTs."""
        logs = (each.log for step in steps for each in step.events or ())
        nfts = {log.address for log in logs if log.topics[3:] and _is_of_an_nft(log)}
        found = implementations_in(steps)
        created = (new for step in steps for new in step.creates)
        children = {new.address: it.layout for new in created if (it := self.model_of(new))}
        if not (found or nfts or children):
            return self
        return replace(
            self,
            implementations={**self.implementations, **found},
            nfts={*self.nfts, *nfts},
            layout_at=lambda address: children.get(address) or self.layout_at(address),
        )

    def model_of(self, new: NewContract) -> Model | None:
        """For a contract that gets no name of its own, as a review's child enters no manifest."""
        models = () if new.address in self.names else self.models()
        return next((it for it in models if hash_of(it.init_code) == new.init_code_hash), None)

    def code_of(self, address: str) -> list[str]:
        """Where the code is that answers at an address: its own, and then a proxy's logic.

        A beacon logs `Upgraded` too, but has no fallback to pass a call on.
        """
        logic = self.implementations.get(address, ())
        own = self.abi_at(address) if logic else None
        return [address] if own and not own.has_fallback else [address, *logic]

    def abis(self, address: str) -> list[Abi]:
        """Of the builds that answer at an address."""
        return list(filter(None, map(self.abi_at, self.code_of(address))))

    def abis_on_trust(self, address: str) -> list[Abi] | None:
        """What labels say of an address. None if builds leave nothing for anyone else to say."""
        places = self.code_of(address)
        if all(map(self.abi_at, places)):
            return None
        return [abi for place in places for abi in self.labelled_at(place)]

    def labels_for(self, steps: Iterable[PlannedStep]) -> dict[str, Label]:
        """All that a file needs to put these steps into words. A standard's words need none."""
        used: dict[str, dict[AbiEntry | None, None]] = {}
        for planned in (each for each in steps if not each.move):
            directory = self.during(planned)
            for address in planned.addresses_to_label(self.booked):
                used.setdefault(address, {})
            function = directory.function(planned.step)
            is_nft = planned.to in directory.nfts
            if function and function is not standard_function(planned.data, is_nft):
                used[str(planned.to)][function] = None
            for log in (each.log for each in planned.events or ()):
                used[log.address][directory._declared_by_abi(log)] = None
        labels = {
            address: Label(
                name=self.names.get(address),
                abi=[it.entry for it in entries if it],
                from_book=address in self.booked,
            )
            for address, entries in used.items()
        }
        return {address: label for address, label in labels.items() if label.name or label.abi}

    def name(self, address: str) -> str:
        narrator = self.narrators.get(address)
        return self.names.get(address, narrator.contract if narrator else address)

    def narrator_of(self, planned: PlannedStep) -> Narrator | None:
        return self.narrators.get(str(planned.to)) if planned.move else None

    def function(self, step: Step) -> AbiFunction | None:
        if not step.to or step.salt:
            return None
        built = _first(abi.function_for(step.data) for abi in self.abis(step.to))
        if built or (labelled := self.abis_on_trust(step.to)) is None:
            return built
        said = _first(abi.function_for(step.data) for abi in labelled)
        standard = standard_function(step.data, step.to in self.nfts)
        # Another name with the same selector is easily made, so it never displaces a standard's.
        if said and standard and not (said.names_anything and said.signature == standard.signature):
            return standard
        return said or standard

    def declared(self, log: Log) -> AbiEvent | None:
        """By the ABI of its own emitter if possible, as two contracts' events may look alike."""
        return self._declared_by_abi(log) or standard_event(log.raw) or self._delegated(log)

    def _delegated(self, log: Log) -> AbiEvent | None:
        """What no build at an address declares was logged by a library or a module that it ran."""
        if self.abis_on_trust(log.address) is not None:
            return None
        found = {abi.event_for(log.raw) for abi in self.every_abi()} - {None}
        return found.pop() if len(found) == 1 else None

    def every_abi(self) -> list[Abi]:
        return list(filter(None, map(self.abi_at, self.names)))

    def _declared_by_abi(self, log: Log) -> AbiEvent | None:
        abis = [*self.abis(log.address), *(self.abis_on_trust(log.address) or ())]
        return _first(abi.event_for(log.raw) for abi in abis)

    def event(self, log: Log) -> Event:
        if narrator := self.narrators.get(log.address):
            return narrator.event(log)
        declared = self.declared(log)
        event = read_event(log, declared, self.name(log.address), self.names)
        texts = self._texts(log.address, declared, event.fields) if declared else None
        return event._replace(texts=texts) if texts else event

    def _texts(self, address: str, entry: AbiEntry, fields: Mapping[str, Any]) -> dict[str, str]:
        texts = {}
        for name, type_ in zip(entry.names, entry.types, strict=True):
            value = fields[name]
            if type_ == "bytes32":
                is_admin = value == DEFAULT_ADMIN_ROLE and "role" in name.lower()
                if role := "DEFAULT_ADMIN_ROLE" if is_admin else self.role_of(value):
                    texts[name] = f"{role} ({value})"
            elif address in self.tokens and name in amounts_in(entry) and type(value) is int:
                amount = "unlimited" if value == 2**256 - 1 else self.amount(address, value)
                texts[name] = f"{value} ({amount})"
        return texts

    def amount(self, address: str, units: int) -> str:
        """As `2.5 USDC`, for one of `tokens`."""
        return amount_text(units, address, self.tokens, self.names)

    def field_names(self, emitted: Emitted) -> list[str | None]:
        """For each word of a log, the field that it is a part of, as `Event.field`."""
        declared, count = self.declared(emitted.log), len(emitted.words)
        names: Sequence[str | None] = raw_field_names(emitted.log)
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
                self.variables(write.address).name(write, without_bits=write.steady_bits)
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
        layout, latest = self.layout_at(address), self.code_of(address)[1:2]
        if logic := _first(map(self.layout_at, latest)):
            layout = behind_proxy(logic, layout) if layout else logic
        return Variables(self.name(address), layout, self.names)

    def title(self, planned: PlannedStep) -> str:
        if narrator := self.narrator_of(planned):
            return narrator.title(planned)
        if planned.is_creation and planned.creates:
            return f"deploy {self.name(planned.creates[0].address)}{_paying(planned.value)}"
        return self.during(planned).describe(planned.step)

    def describe(self, step: Step) -> str:
        if step.to is None:
            return f"deploy a contract{_paying(step.value)}"
        name, paying = self.name(step.to), _paying(step.value)
        # Nothing else lists such a contract, and its name is only somebody's word.
        where = f" at {step.to}" * (step.to in self.booked)
        if function := self.function(step):
            args = function.arguments(step.data) or ()
            fields = function.shown(args)
            texts = self._texts(step.to, function, fields)
            text = call_text(name_text(function.name), fields, self.names, texts)
            call = f"call {name}.{text}{where}{paying}"
            if function.calldata(args) != step.data:
                return f"{call}, with surplus data: {plural(len(step.data), 'byte')} in all"
            return call
        if not step.data:
            return f"send {ether(step.value)} to {name}{where}"
        data = " ".join(map(encode_hex, [step.data[:4], *words_of(step.data[4:])]))
        return f"call {name}{where}{paying}, by an unknown function: {data}"

    def result(self, planned: PlannedStep) -> Any:
        """What a step should return, as JSON can hold it."""
        function, returned = self.during(planned).function(planned.step), planned.returned
        if not returned:
            return None
        return function.shown_result(returned) if function else encode_hex(returned)

    def warnings(self, planned: PlannedStep) -> list[str]:
        if narrator := self.narrator_of(planned):
            return narrator.warnings(planned)
        function, result = self.during(planned).function(planned.step), self.result(planned)
        # Some tokens turn a transfer down by returning false, and the transaction still succeeds.
        typed = function and (function.entry.get("outputs") or "stateMutability" in function.entry)
        if result is False or (planned.returned == bytes(WORD) and not typed):
            what = "false" if result is False else "zero, which as a bool is false"
            return [f"it returns {what}: it may succeed without doing what you asked"]
        silent = planned.storage == [] and not (
            planned.events or planned.returned or planned.payments
        )
        if silent and function and self.abis_on_trust(str(planned.to)) is not None:
            return [
                "it changes nothing and returns nothing: no such function may be at that address"
            ]
        return []


def _is_of_an_nft(log: Log) -> bool:
    standard = standard_event(log.raw)
    return bool(standard and "tokenId" in standard.names)


def _first(found: Iterable[T | None]) -> T | None:
    return next((each for each in found if each is not None), None)


def _paying(wei: int) -> str:
    return f" with {ether(wei)}" if wei else ""
