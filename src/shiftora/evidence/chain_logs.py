"""The logs that a chain adds to a receipt by itself. No contract can emit from their addresses."""

from shiftora.builds.standards import declared_event
from shiftora.evidence.events import Event, read_event
from shiftora.evidence.facts import Log

_SYSTEM = "0xffffFFFfFFffffffffffffffFfFFFfffFFFfFFfE"
"""Since Amsterdam, each transfer of ether is logged from here (EIP-7708)."""
_POLYGON_TOKEN = "0x0000000000000000000000000000000000001010"
_POLYGON_CHAINS = (137, 80001, 80002)

_TRANSFER = declared_event("Transfer(address *from, address *to, uint256 value)")
_POLYGON_FIELDS = (
    "address *token, address *from, address *to, uint256 amount, "
    "uint256 input1, uint256 input2, uint256 output1, uint256 output2"
)
_POLYGON_EVENTS = {
    event.hash: event
    for name in ("LogFeeTransfer", "LogTransfer")
    for event in [declared_event(f"{name}({_POLYGON_FIELDS})")]
}


def chains_own(log: Log, chain_id: int | None) -> Event | None:
    """The log as an event, if the chain added it. With no `chain_id`, it may be any chain."""
    if log.address == _SYSTEM:
        return read_event(log, _TRANSFER, "the chain")
    if log.address == _POLYGON_TOKEN and chain_id in (None, *_POLYGON_CHAINS) and log.topics:
        event = _POLYGON_EVENTS.get(log.topics[0])
        return read_event(log, event, "the chain") if event else None
    return None
