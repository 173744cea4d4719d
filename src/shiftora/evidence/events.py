"""A log as people read it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from eth_utils.hexadecimal import encode_hex

from shiftora.builds.abi import AbiEvent
from shiftora.builds.values import NO_NAMES, call_text, name_text
from shiftora.evidence.effects import words_of
from shiftora.evidence.facts import Log


class Event(NamedTuple):
    """With no name, its fields are its raw words."""

    name: str | None
    fields: dict[str, Any]
    emitter: str | None = None
    names: Mapping[str, str] = NO_NAMES
    """For the addresses among its fields."""
    texts: Mapping[str, str] = NO_NAMES
    """For the fields that say more than their values do: a role, or an amount of a token."""

    def __str__(self) -> str:
        text = call_text(
            name_text(self.name or "UnknownEvent"), self.fields, self.names, self.texts
        )
        return f"{text} from {self.emitter}" if self.emitter else text


def read_event(
    log: Log, declared: AbiEvent | None, emitter: str | None, names: Mapping[str, str] = NO_NAMES
) -> Event:
    fields = declared.fields(log.raw) if declared else None
    if declared and fields is not None:
        return Event(declared.name, fields, emitter, names)
    words = map(encode_hex, [*log.topics, *words_of(log.data)])
    return Event(None, dict(zip(raw_field_names(log), words, strict=True)), emitter)


def raw_field_names(log: Log) -> list[str]:
    topics = [f"topic{n}" for n in range(len(log.topics))]
    return topics + [f"word{n}" for n in range(len(words_of(log.data)))]
