"""What holds for every function of a contract, its loops included, on any input and storage.

A jump can only land on a JUMPDEST. So whatever runs is a series of blocks, each of which starts at
a JUMPDEST or at 0, and a claim that holds of every block holds of every call.
"""

from collections.abc import Iterator

import z3
from halmos.contract import Contract, mnemonic
from halmos.utils import EVM

from tests.proofs.machine import ACCEPTED, STUCK, Ending, Entry, explore
from tests.proofs.solver import Refuted, Undecided, example, refute_if_possible
from tests.proofs.terms import Term

_LAST_OF_A_BLOCK = {EVM.STOP, EVM.JUMP, EVM.RETURN, EVM.REVERT, EVM.INVALID}
_SELF_CONTAINED = {
    *_LAST_OF_A_BLOCK,
    *range(EVM.ADD, EVM.SHA3 + 1),  # arithmetic, comparisons and bits
    *range(EVM.PUSH0, EVM.LOG4 + 1),  # the stack, and logs
    *(EVM.CALLER, EVM.CALLVALUE, EVM.CALLDATALOAD, EVM.CALLDATASIZE, EVM.CALLDATACOPY),
    *(EVM.CODECOPY, EVM.POP, EVM.MLOAD, EVM.MSTORE, EVM.MSTORE8, EVM.MCOPY),
    *(EVM.SLOAD, EVM.SSTORE, EVM.JUMPI, EVM.JUMPDEST),
}
"""No call, creation or self-destruct, and no look at the block, the gas or any balance."""

_ANY_BYTES = 8192
"""More memory or calldata than either contract uses."""
_VALUE = z3.BitVec("value", 256)


def prove_self_contained(code: bytes) -> None:
    for block in _blocks(code):
        for pc, opcode in block.items():
            if opcode not in _SELF_CONTAINED:
                raise Refuted(f"there is a {mnemonic(opcode)} at {pc:#x}")


def prove_own_slots(code: bytes, slot_count: int) -> None:
    """Run each block that writes, on any stack and memory. It has to hash the sender itself."""
    writers = [block for block in _blocks(code) if EVM.SSTORE in block.values()]
    if not writers:
        raise Undecided("nothing writes storage")
    for block in writers:
        stores = [pc for pc, opcode in block.items() if opcode == EVM.SSTORE]
        endings = _run_between(code, min(block), stores[-1])
        if any(each.outcome.startswith(STUCK) or each.memory_size > _ANY_BYTES for each in endings):
            raise Undecided(f"the block at {min(block):#x} cannot be followed on its own")
        if not any(len(each.writes) == len(stores) for each in endings):
            raise Undecided(f"the write at {stores[-1]:#x} was not reached")
        if any(index not in range(slot_count) for each in endings for index, _ in each.writes):
            raise Refuted(f"the block at {min(block):#x} writes outside the sender's slots")


def prove_no_value(code: bytes) -> None:
    # halmos has no calldata of unknown size, but the gas price is just such an unknown number.
    def any_size(_pc: int, opcode: int) -> int:
        return int(EVM.GASPRICE) if opcode == EVM.CALLDATASIZE else opcode

    for entry in _jump_table_entries(code):
        endings = explore(
            code,
            [_any("calldata")],
            value=_VALUE,
            assume=_VALUE != 0,
            entry=entry,
            opcode_at=any_size,
        )
        _require_reverts(endings)


def prove_deployment(init_code: bytes, code: bytes) -> None:
    """The constructor refuses value, and otherwise only returns the code: storage starts empty."""
    prove_self_contained(init_code[: init_code.index(code)])
    _require_reverts(explore(init_code, value=_VALUE))
    for ending in explore(init_code):
        if ending.outcome != ACCEPTED or ending.output.unwrap() != code:
            raise Refuted("it does not return the runtime code")
        if ending.writes or ending.logs:
            raise Refuted("it writes storage or logs")


def _blocks(code: bytes) -> Iterator[dict[int, int]]:
    """Each block's opcodes by their place. What follows a block's end cannot run, and is data."""
    program = Contract(code)
    starts = {0, *program.valid_jumpdests()}
    for pc in sorted(starts):
        block = {}
        while True:
            instruction = program.decode_instruction(pc)
            block[pc], pc = instruction.opcode, instruction.next_pc
            if instruction.opcode in _LAST_OF_A_BLOCK or pc in starts:
                break
        yield block


def _run_between(code: bytes, first: int, last: int) -> list[Ending]:
    stack = [z3.BitVec(f"stack{depth}", 256) for depth in range(32)]
    return explore(
        code,
        [_any("calldata")],
        value=_VALUE,
        entry=Entry(first, stack, [_any("memory")]),
        opcode_at=lambda pc, opcode: opcode if first <= pc <= last else EVM.STOP,
    )


def _jump_table_entries(code: bytes) -> Iterator[Entry]:
    """Vyper begins by copying from a table, at an offset that the selector decides.

    halmos cannot follow that. So run up to the copy, and go on from each offset that can occur.
    """
    copy = min(pc for pc, opcode in next(_blocks(code)).items() if opcode == EVM.CODECOPY)
    head, *others = explore(
        code, [_any("calldata")], opcode_at=lambda pc, opcode: EVM.STOP if pc == copy else opcode
    )
    if others or head.outcome != ACCEPTED or head.memory_size or head.writes:
        raise Undecided("the code does not begin with a jump table")
    *below, offset, destination = head.stack
    unknown = z3.BitVec("offset", 256)
    conditions = [unknown == offset]
    while (values := example(*conditions)) is not None:
        conditions.append(unknown != values["offset"])
        yield Entry(copy, [*below, values["offset"], z3.simplify(destination)])


def _require_reverts(endings: list[Ending]) -> None:
    for ending in endings:
        if ending.outcome == ACCEPTED:
            refute_if_possible("it accepts value", ending.when, _VALUE != 0)
        elif ending.outcome.startswith(STUCK) and example(ending.when, _VALUE != 0) is not None:
            raise Undecided(f"a path is {ending.outcome}")


def _any(name: str) -> Term:
    return z3.BitVec(name, 8 * _ANY_BYTES)
