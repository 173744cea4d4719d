"""Whether a transaction succeeded, and its raw logs, from whatever a test framework gives."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

from eth_utils.address import to_checksum_address
from hexbytes import HexBytes

from shiftora.errors import BadInput
from shiftora.evidence.facts import Log
from shiftora.library.contracts import abi_of, is_boa


def status_and_logs(receipt: Any) -> tuple[bool, list[Log]]:
    """titanoboa has no receipts. It has a contract's last call, and that call's `get_logs()`."""
    if isinstance(receipt, list):
        if not receipt:
            raise BadInput(
                "an empty list of logs is also what a read or a revert gives; "
                "pass the contract that was called"
            )
        return True, list(map(_from_boa, receipt))
    if is_boa(receipt):
        call = last_call(receipt)
        return call.is_success, [_log(*entry) for entry in call.get_log_entries()]
    fields = receipt if isinstance(receipt, Mapping) else getattr(receipt, "__dict__", {})
    if "status" not in fields or "logs" not in fields:
        raise BadInput("that is not a receipt: it has no status and logs")
    logs = [_log(log["address"], log["topics"], log["data"]) for log in fields["logs"]]
    return fields["status"] in (1, "0x1"), logs


def last_call(contract: Any) -> Any:
    """Of a titanoboa contract, which keeps only one."""
    call = getattr(contract, "_computation", contract)
    if call is None:
        raise BadInput("that contract has not been called yet")
    if not hasattr(call, "get_log_entries"):
        raise BadInput("that is not a receipt, or a contract of titanoboa")
    if call.msg.is_static:
        raise BadInput(
            "that contract's last call was a read, and titanoboa keeps no earlier one; "
            "check a write before you read from its contract"
        )
    return call


def _log(emitter: str | bytes, topics: Sequence[bytes | str | int], data: bytes | str) -> Log:
    words = (each.to_bytes(32) if isinstance(each, int) else HexBytes(each) for each in topics)
    return Log(to_checksum_address(emitter), tuple(map(bytes, words)), bytes(HexBytes(data)))


def _from_boa(entry: Any) -> Log:
    """A raw entry; or a named tuple of its emitter and its fields, which is encoded again."""
    if is_boa(entry) and hasattr(entry, "topics"):
        return _log(entry.address, entry.topics, entry.data)
    if not (isinstance(entry, tuple) and entry and is_boa(entry[0])):
        raise BadInput("that is not a receipt, or what titanoboa's `get_logs()` gives")
    emitter, *values = entry
    abi = abi_of(sys.modules["boa"].env.lookup_contract(emitter))
    alike = [e for e in abi.events if (e.name, len(e.names)) == (type(entry).__name__, len(values))]
    if len(alike) != 1:
        raise BadInput("several events share that log's name; pass the contract that was called")
    return _log(emitter, *alike[0].log(dict(zip(alike[0].names, values, strict=True))))
