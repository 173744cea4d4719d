"""Following py-evm through a run that fails, to find the instructions that led to the revert."""

from collections import deque
from collections.abc import Iterator
from typing import Any

from eth.exceptions import OutOfGas, Revert
from eth.vm.code_stream import CodeStream

from shiftora.devnode.embedded.tracing import WatchedComputation
from shiftora.workflows.predict.simulators.scenario import Trail

_KEPT = 500


class _FollowedCode(CodeStream):
    def __init__(self, code: bytes) -> None:
        super().__init__(code)
        self.counters: deque[int] = deque(maxlen=_KEPT)

    def __iter__(self) -> Iterator[int]:
        for opcode in super().__iter__():
            self.counters.append(self.program_counter - 1)
            yield opcode


class FollowedComputation(WatchedComputation):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.code = _FollowedCode(self.msg.code)


def ran_out_of_gas(computation: Any) -> bool:
    """Whether it did, or failed after its last inner call did, and so on."""
    while computation and computation.is_error:
        if isinstance(computation.error, OutOfGas):
            return True
        computation = computation.children[-1] if computation.children else None
    return False


def trails_of(computation: Any) -> Iterator[Trail]:
    """The failed call, then its last inner call if that failed too, and so on."""
    while computation and computation.is_error and isinstance(computation.code, _FollowedCode):
        data = computation.output if isinstance(computation.error, Revert) else b""
        yield Trail(computation.msg.code, tuple(computation.code.counters), data)
        computation = computation.children[-1] if computation.children else None
