"""The logs that a chain adds to a receipt by itself. No contract can emit from their addresses."""

from shiftora.builds.abi import AbiEvent
from shiftora.evidence.events import Event, read_event
from shiftora.evidence.facts import Log

_SYSTEM = "0xffffFFFfFFffffffffffffffFfFFFfffFFFfFFfE"
"""Since Amsterdam, each transfer of ether is logged from here (EIP-7708)."""
_POLYGON_TOKEN = "0x0000000000000000000000000000000000001010"
_POLYGON_CHAINS = (137, 80001, 80002)


def _event(name: str, addresses: str, numbers: str) -> AbiEvent:
    inputs = [{"name": each, "type": "address", "indexed": True} for each in addresses.split()]
    inputs += [{"name": each, "type": "uint256"} for each in numbers.split()]
    return AbiEvent({"name": name, "inputs": inputs})


_TRANSFER = _event("Transfer", "from to", "value")
_POLYGON_EVENTS = {
    event.hash: event
    for name in ("LogFeeTransfer", "LogTransfer")
    for event in [_event(name, "token from to", "amount input1 input2 output1 output2")]
}


def chains_own(log: Log, chain_id: int | None) -> Event | None:
    """The log as an event, if the chain added it. With no `chain_id`, it may be any chain."""
    if log.address == _SYSTEM:
        return read_event(log, _TRANSFER, "the chain")
    if log.address == _POLYGON_TOKEN and chain_id in (None, *_POLYGON_CHAINS) and log.topics:
        event = _POLYGON_EVENTS.get(log.topics[0])
        return read_event(log, event, "the chain") if event else None
    return None
