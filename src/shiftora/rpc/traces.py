"""What a transaction did, from the answers of geth's tracers. Every simulator gives these too."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Self

from eth_utils.hexadecimal import decode_hex

from shiftora.evidence.document import checksummed
from shiftora.evidence.effects import Payment, Slot
from shiftora.evidence.facts import NOBODY, Json, Log, quantity

CALLS = {"tracer": "callTracer"}
CALLS_AND_LOGS = {"tracer": "callTracer", "tracerConfig": {"withLog": True}}
CHANGES = {"tracer": "prestateTracer", "tracerConfig": {"diffMode": True, "disableCode": True}}
READS = {"tracer": "prestateTracer", "tracerConfig": {"disableCode": True}}

_PAYING = ("CALL", "CREATE", "CREATE2", "SELFDESTRUCT")
"""A delegate call shows a value too, but moves none."""


class Frame(NamedTuple):
    """One call or creation that lasted."""

    kind: str
    caller: str
    to: str
    value: int
    input: bytes
    output: bytes
    depth: int

    @property
    def creates(self) -> bool:
        return self.kind.startswith("CREATE")


class Trace(NamedTuple):
    frames: Sequence[Frame]
    """In order, without those that a failure rolled back."""
    logs: Sequence[Log]
    storage: Mapping[Slot, tuple[int, int]]
    """Before and after: each slot that changed and, if reads were asked for, that was only read."""
    output: bytes
    gas_used: int
    error: str | None

    @classmethod
    def from_json(cls, calls: Json, changes: Json, reads: Json | None = None) -> Self:
        happened = list(_lasting(calls))
        before, after = _slots(changes.get("pre", {})), _slots(changes.get("post", {}))
        storage = {slot: (value, value) for slot, value in _slots(reads or {}).items()}
        # A slot that was zero is only in `post`, and one that is cleared only in `pre`.
        storage |= {slot: (before.get(slot, 0), after.get(slot, 0)) for slot in before | after}
        return cls(
            [_frame(each, depth) for each, depth in happened if "type" in each],
            [Log.from_json(each) for each, _ in happened if "type" not in each],
            storage,
            decode_hex(calls.get("output") or "0x"),
            quantity(calls["gasUsed"]),
            calls.get("error"),
        )


def payments_in(frames: Sequence[Frame]) -> list[Payment]:
    return [
        Payment(payer=each.caller, payee=each.to, wei=each.value)
        for each in frames
        if each.value and each.kind in _PAYING and each.caller != each.to
    ]


def creations_in_frames(frames: Sequence[Frame]) -> dict[str, Frame]:
    """By address. One that destroyed itself again has no code as its output."""
    destroyed = {each.caller for each in frames if each.kind == "SELFDESTRUCT"}
    return {
        each.to: each._replace(output=b"") if each.to in destroyed else each
        for each in frames
        if each.creates
    }


def _frame(fields: Json, depth: int) -> Frame:
    parties = (checksummed(fields.get(key) or NOBODY) for key in ("from", "to"))
    data = (decode_hex(fields.get(key) or "0x") for key in ("input", "output"))
    value = quantity(fields.get("value") or "0x0")
    return Frame._make((fields["type"].upper(), *parties, value, *data, depth))


def _slots(accounts: Json) -> dict[Slot, int]:
    return {
        Slot(checksummed(address), quantity(slot)): quantity(value)
        for address, account in accounts.items()
        for slot, value in (account.get("storage") or {}).items()
    }


def _lasting(root: Json) -> Iterator[tuple[Json, int]]:
    """The frames and the logs in order, each with its depth."""
    waiting = [(root, 0)]
    while waiting:
        item, depth = waiting.pop()
        if not item.get("error"):
            yield item, depth
            # A log's position is the number of calls that its frame made before it.
            inside = [(quantity(log["position"]), log) for log in item.get("logs") or ()]
            inside += enumerate(item.get("calls") or ())
            inside.sort(key=lambda pair: pair[0])
            waiting += [(each, depth + 1) for _, each in reversed(inside)]
