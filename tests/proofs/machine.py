"""Running bytecode on halmos, down every path that some input might take."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import z3
from eth_hash.auto import keccak
from halmos import sevm
from halmos.__main__ import mk_block, mk_solver
from halmos.bitvec import HalmosBitVec
from halmos.bytevec import ByteVec
from halmos.calldata import FunctionInfo
from halmos.config import ConfigSource, default_config
from halmos.exceptions import Revert
from halmos.utils import EVM

from tests.proofs.solver import Undecided
from tests.proofs.terms import SENDER, Term, word

ACCEPTED = "accepted"
NO_REASON = "a revert with no reason"
STUCK = "stuck: "
"""Starts the outcome of a path that halmos could not follow to a return or a plain revert."""

LOOP_BOUND = 16
"""How often a path may pass one undecided branch. The nine digits of a board check need nine."""

_THIS = z3.BitVecVal(0xC0DE, 160)
# Each contract's one variable is a map at slot 0. halmos has this unknown function for Keccak.
_SENDERS_SLOT = z3.Function("f_sha3_512", z3.BitVecSort(512), z3.BitVecSort(256))(
    z3.simplify(z3.Concat(word(0), word(SENDER)))
)
_OPTIONS = default_config().with_overrides(
    ConfigSource.command_line, no_status=True, loop=LOOP_BOUND
)


@dataclass(frozen=True)
class Ending:
    """One path through the code."""

    when: Term
    outcome: str
    """`ACCEPTED`, the reason of a refusal, `NO_REASON`, or `STUCK` and why."""
    writes: list[tuple[int | None, Term]]
    """Each write's place among the sender's slots, or None if it is elsewhere, and its value."""
    logs: list[tuple[list[Term], Any]]
    output: Any
    stack: list[Term]
    memory_size: int


@dataclass(frozen=True)
class Entry:
    """Where a run begins."""

    pc: int = 0
    stack: Sequence[Term] = ()
    memory: Sequence[Term] = ()


def explore(
    code: bytes,
    calldata: Sequence[Term | bytes] = (),
    *,
    slots: Sequence[Term] = (),
    value: Term = 0,
    assume: Term | None = None,
    entry: Entry = Entry(),
    opcode_at: Callable[[int, int], int] = lambda pc, opcode: opcode,
) -> list[Ending]:
    """Every path of a call from any sender, whose own `slots` hold these values.

    With `assume`, halmos takes its time at each branch to leave out paths that contradict it.
    `opcode_at` may put another instruction in the place of one, to end a run early for instance.
    """
    machine, program = _Machine(slots), _Program(code, opcode_at)
    message = sevm.Message(
        target=_THIS,
        caller=SENDER,
        origin=z3.BitVec("origin", 160),
        value=value,
        data=ByteVec(list(calldata)),
        call_scheme=EVM.CALL,
    )
    first = machine.mk_exec(
        code={_THIS: program},
        storage={},
        transient_storage={},
        balance=sevm.EMPTY_BALANCE,
        block=mk_block(),
        context=sevm.CallContext(message=message),
        pgm=program,
        path=sevm.Path(mk_solver(_OPTIONS)),
    )
    if assume is not None:
        first.path.solver.set(timeout=1000)
        first.path.append(assume, branching=True)
    stack = [HalmosBitVec(item, size=256) for item in entry.stack]
    first.pc, first.st = entry.pc, sevm.State(stack, ByteVec(list(entry.memory)))
    first.fetch_instruction()
    endings = [_ending(run) for run in machine.run(first)]
    if machine.logs.bounded_loops:
        raise Undecided("a loop was cut short")
    return endings


def term(value: Any) -> Term:
    """One of halmos's words as a z3 term."""
    if isinstance(value, bytes):
        return word(int.from_bytes(value))
    return word(value.as_z3() if hasattr(value, "as_z3") else value)


class _Program(sevm.Contract):  # type: ignore[misc]
    def __init__(self, code: bytes, opcode_at: Callable[[int, int], int]) -> None:
        super().__init__(code)
        self._opcode_at = opcode_at

    def decode_instruction(self, pc: int) -> Any:
        real = super().decode_instruction(pc)
        opcode = self._opcode_at(pc, real.opcode)
        return real if opcode == real.opcode else replace(real, opcode=opcode)


class _Machine(sevm.SEVM):  # type: ignore[misc]
    """halmos with plainer storage: the sender's slots, and anything at all in every other."""

    def __init__(self, slots: Sequence[Term]) -> None:
        super().__init__(_OPTIONS, FunctionInfo())
        self._slots = slots

    def sload(self, ex: Any, addr: Term, loc: Any, transient: bool = False) -> Term:
        known = dict(enumerate(self._slots)) | dict(_writes(ex))
        index = None if transient else _index(loc)
        return (
            known[index] if index is not None and index in known else z3.FreshConst(word(0).sort())
        )

    def sstore(self, ex: Any, addr: Term, loc: Any, val: Any, transient: bool = False) -> None:
        ex.context.trace.append(sevm.StorageWrite(addr, loc, val, transient))


def _index(slot: Any) -> int | None:
    offset = z3.simplify(term(slot) - _SENDERS_SLOT)
    return offset.as_long() if z3.is_bv_value(offset) else None


def _writes(run: Any) -> list[tuple[int | None, Term]]:
    writes = (step for step in run.context.trace if isinstance(step, sevm.StorageWrite))
    return [(None if w.transient else _index(w.slot), term(w.value)) for w in writes]


def _ending(run: Any) -> Ending:
    # The other conditions are halmos's axioms. Leaving a premise out only makes a proof harder.
    branches = [condition for condition, branched in run.path.conditions.items() if branched]
    return Ending(
        when=z3.And(branches),
        outcome=_outcome(run.context.output),
        writes=_writes(run),
        logs=[(list(map(term, log.topics)), log.data) for log in run.context.logs()],
        output=run.context.output.data,
        stack=list(map(term, run.st.stack)),
        memory_size=len(run.st.memory),
    )


def _outcome(output: Any) -> str:
    if output.error is None:
        return ACCEPTED
    if not isinstance(output.error, Revert):
        return f"{STUCK}{output.error!r}"
    if len(output.data) == 0:
        return NO_REASON
    data = output.data.unwrap()
    if isinstance(data, bytes):
        reason = data[68:].rstrip(b"\0")
        head = keccak(b"Error(string)")[:4] + (32).to_bytes(32) + len(reason).to_bytes(32)
        if data == head + reason + bytes(-len(reason) % 32):
            return reason.decode()
    return f"{STUCK}a revert that is not Error(string)"
