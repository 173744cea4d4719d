"""A stored simulation: checking that it hangs together, and saying what it holds."""

from typing import Any

from eth_utils.hexadecimal import decode_hex, encode_hex

from shiftora.builds.abi import Abi, AbiFunction, RawLog, call_text
from shiftora.errors import BadInput, Refused
from shiftora.evidence.review import EmittedLog, Log, Simulation


def require_sound(stored: Simulation) -> None:
    """All that can be checked with no rules: that the stored ABI describes the stored call."""
    try:
        function = _function(stored)
        args = function.arguments(decode_hex(stored.calldata))
        for log in stored.events:
            event_json(stored, log)
    except Exception:  # eth-abi turns down a malformed type in many ways
        raise BadInput('the stored "abi" is not a function followed by events') from None
    if args is None or encode_hex(function.calldata(args)) != stored.calldata:
        raise Refused(f'the stored "calldata" is not a call of {function.signature}')


def describe(simulation: Simulation) -> str:
    function = _function(simulation)
    args = function.arguments(decode_hex(simulation.calldata)) or ()
    return f"call {simulation.name}.{call_text(function.name, function.shown(args))}"


def event_json(simulation: Simulation, log: Log) -> dict[str, Any]:
    """A log for people to read: raw, and decoded if the simulation has its event."""
    raw = RawLog(tuple(map(decode_hex, log.topics)), decode_hex(log.data))
    name, fields = Abi(simulation.abi).decode(raw) or (None, {})
    return {"name": name, "fields": fields, **log.model_dump()}


def event_text(simulation: Simulation, log: EmittedLog) -> str:
    event = event_json(simulation, log)
    if event["name"] is None:
        return f"an unknown event of {log.address}: topics {', '.join(log.topics)}; data {log.data}"
    emitter = simulation.name if log.address == simulation.contract else log.address
    return f"{call_text(event['name'], event['fields'])} from {emitter}"


def _function(simulation: Simulation) -> AbiFunction:
    return AbiFunction(simulation.abi[0])
