"""titanoboa keeps no earlier value of a slot, so each write is noted as it happens."""

import itertools
import sys
from collections.abc import Iterator
from functools import cache
from typing import Any

from eth.vm.opcode_values import SELFDESTRUCT, SSTORE
from eth_utils.hexadecimal import encode_hex

from shiftora.devnode.embedded.tracing import frame_of, noting_the_balance
from shiftora.errors import BadInput
from shiftora.evidence.document import checksummed
from shiftora.evidence.effects import BlockTime, Slot
from shiftora.rpc.traces import Trace

_turns = itertools.count()


@cache
def watch_writes() -> None:
    """From now on, each of titanoboa's calls keeps its block's time and its own writes."""
    call_class = sys.modules["boa.vm.py_evm"].titanoboa_computation
    start = call_class.__init__

    def start_watched(call: Any, *args: Any, **options: Any) -> None:
        start(call, *args, **options)
        call.shiftora_writes = []
        call.shiftora_when = BlockTime(call.state.timestamp, call.state.block_number)
        call.opcodes[SSTORE] = _noting_the_write(call.opcodes[SSTORE])
        call.opcodes[SELFDESTRUCT] = noting_the_balance(call.opcodes[SELFDESTRUCT])

    call_class.__init__ = start_watched


def _noting_the_write(sstore: Any) -> Any:
    def run(computation: Any) -> None:
        address, slot = computation.msg.storage_address, computation.stack_pop1_int()
        computation.stack_push_int(slot)
        before = computation.state.get_storage(address, slot)
        sstore(computation=computation)
        change = before, computation.state.get_storage(address, slot)
        computation.shiftora_writes.append((next(_turns), address, slot, change))

    return run


def trace_of_call(call: Any) -> tuple[BlockTime, Trace]:
    """Without its logs."""
    watch_writes()
    if not hasattr(call, "shiftora_writes"):
        raise BadInput("that call's writes were not noted; import boa, then shiftora, then call")
    if call.env.evm._fast_mode_enabled:
        raise BadInput("titanoboa's fast mode runs no opcodes, so it shows no writes; turn it off")
    storage: dict[Slot, tuple[int, int]] = {}
    for _, address, number, (before, after) in sorted(_lasting_writes(call)):
        slot = Slot(checksummed(encode_hex(address)), number)
        storage[slot] = storage.get(slot, (before,))[0], after
    trace = Trace.from_json(frame_of(call, call.msg.sender) | {"gasUsed": "0x0"}, {})
    return call.shiftora_when, trace._replace(storage=storage)


def _lasting_writes(call: Any) -> Iterator[tuple[int, bytes, int, tuple[int, int]]]:
    if call.is_success:
        yield from call.shiftora_writes
        for child in call.children:
            yield from _lasting_writes(child)
