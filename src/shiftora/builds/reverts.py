"""The two errors that compilers build in: a reason, and Solidity's panic."""

from shiftora.builds.abi import AbiFunction

_ERROR = AbiFunction({"name": "Error", "inputs": [{"type": "string"}]})
_PANIC = AbiFunction({"name": "Panic", "inputs": [{"type": "uint256"}]})
_PANICS = {
    0x01: "an assertion fails",
    0x11: "overflow or underflow",
    0x12: "division by zero",
    0x21: "an enum is out of range",
    0x31: "pop from an empty array",
    0x32: "an index is out of bounds",
}


def built_in_reason(data: bytes) -> str | None:
    """None if a revert's data is neither."""
    if text := _ERROR.arguments(data):
        return str(text[0])
    if panic := _PANIC.arguments(data):
        return f"{_PANICS.get(panic[0], 'it panics')} (Panic({panic[0]:#04x}))"
    return None
