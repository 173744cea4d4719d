"""`expect`: the exact log of any contract's event, from its ABI."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from shiftora.builds.abi import Abi, AbiEvent, RawLog
from shiftora.builds.arguments import parse_arguments
from shiftora.builds.values import Parameter, items_of
from shiftora.errors import BadInput
from shiftora.library.contracts import abi_of


class Wildcard(Enum):
    ANY = "ANY"

    def __repr__(self) -> str:
        return "shiftora.ANY"


ANY = Wildcard.ANY
"""For a field of `expect` that may hold any value."""


class ExpectedMove(ABC):
    """The log that a contract's rules predict. Its first indexed field names the account."""

    contract: str
    topics: tuple[bytes, ...]
    data: bytes

    @property
    @abstractmethod
    def abi(self) -> Abi: ...


@dataclass(frozen=True)
class ExpectedLog:
    contract: str
    event: str
    topics: tuple[bytes, ...]
    data: bytes
    """A field that is `ANY` is empty in these two."""
    abi: Abi = field(repr=False, compare=False)
    """For showing a log that turns out otherwise."""
    open_fields: tuple[str, ...] = ()
    """Those that are `ANY`."""
    source: tuple[AbiEvent, Mapping[str, Any]] | None = field(
        default=None, repr=False, compare=False
    )

    def filled_from(self, actual: RawLog) -> RawLog:
        """What to compare `actual` with."""
        if not (self.open_fields and self.source):
            return RawLog(self.topics, self.data)
        declared, values = self.source
        return declared.log_like(values, actual, self.open_fields)


def expect(contract: Any, event: str, /, **fields: Any) -> ExpectedLog:
    """Every field is required, if only as `ANY`. `event` is a name or a signature.

    An account or a contract may stand for its address, and a `dict` for a struct. A decimal is a
    `Decimal` or text, and an `int` is its stored integer. Indexed arrays and structs are refused.
    """
    abi = abi_of(contract)
    found = [each for each in abi.events if event in (each.name, each.signature)]
    if len(found) != 1:
        known = ", ".join(each.signature for each in found or abi.events) or "none"
        count = "several events" if found else "no event"
        raise BadInput(f"the contract has {count} called {event!r}; it has {known}")
    (declared,) = found
    faults = [f"{name} is missing" for name in declared.names if name not in fields]
    faults += [f"it has no {name}" for name in fields if name not in declared.names]
    if faults:
        raise BadInput(
            f"{declared.name} takes {', '.join(declared.names) or 'no field'}: {'; '.join(faults)}"
        )
    open_fields = tuple(name for name in declared.names if fields[name] is ANY)
    given = [
        _empty(parameter) if name in open_fields else _bare(fields[name])
        for name, parameter in zip(declared.names, declared.entry["inputs"], strict=True)
    ]
    values = dict(zip(declared.names, parse_arguments(declared, given, scaled=True), strict=True))
    log = declared.log(values)
    return ExpectedLog(
        str(contract.address), declared.name, *log, abi, open_fields, (declared, values)
    )


def _bare(value: Any) -> Any:
    """An account or a contract stands for its address."""
    if value is ANY:
        raise BadInput("ANY stands for a whole field, not for an item of one")
    if isinstance(value, list | tuple):
        return list(map(_bare, value))
    if isinstance(value, Mapping):
        return {key: _bare(item) for key, item in value.items()}
    return getattr(value, "address", value)


def _empty(parameter: Parameter) -> Any:
    if (items := items_of(parameter, 0)) is not None:
        return list(map(_empty, items))
    type_: str = parameter["type"]
    if type_.startswith("bytes"):
        return bytes(int(type_.removeprefix("bytes") or 0))
    return {"address": "0x" + "00" * 20, "bool": False, "string": ""}.get(type_, 0)
