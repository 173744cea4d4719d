"""Watching py-evm run a transaction, to answer as geth's tracers do."""

from typing import Any, NamedTuple

from eth.abc import ComputationAPI, OpcodeAPI
from eth.vm.forks.prague.computation import PragueComputation
from eth.vm.forks.prague.state import PragueState
from eth.vm.opcode_values import SELFDESTRUCT
from eth_typing import Address
from eth_utils.hexadecimal import encode_hex

Json = dict[str, Any]


class Traces(NamedTuple):
    calls: Json
    changes: Json
    reads: Json


def noting_the_balance(selfdestruct: OpcodeAPI) -> Any:
    def run(computation: Any) -> None:
        computation.bequest = computation.state.get_balance(computation.msg.storage_address)
        selfdestruct(computation=computation)

    return run


class WatchedComputation(PragueComputation):
    bequest = 0
    """The ether that it gave away by destroying itself, which py-evm does not keep."""
    opcodes = PragueComputation.opcodes | {
        SELFDESTRUCT: noting_the_balance(PragueComputation.opcodes[SELFDESTRUCT])
    }


class WatchedState(PragueState):
    computation_class = WatchedComputation

    def __init__(self, *args: Any) -> None:
        self._first_read: dict[tuple[Address, int], int] = {}
        super().__init__(*args)

    def get_storage(self, address: Address, slot: int, from_journal: bool = True) -> int:
        """A write reads its slot first, to price it."""
        value = super().get_storage(address, slot, from_journal)
        self._first_read.setdefault((address, slot), value)
        return value

    def traces_of(self, computation: ComputationAPI, gas_used: int) -> Traces:
        """Of the transaction that has just run. Only storage is in the last two."""
        reads, before, after = dict[str, Json](), dict[str, Json](), dict[str, Json]()
        for (address, slot), old in self._first_read.items():
            new = super().get_storage(address, slot)
            shown = [(reads, old), *([(before, old), (after, new)] if new != old else [])]
            for accounts, value in shown:
                slots = accounts.setdefault(encode_hex(address), {"storage": {}})["storage"]
                slots[f"0x{slot:064x}"] = f"0x{value:064x}"
        self._first_read.clear()
        calls = frame_of(computation, computation.msg.sender) | {"gasUsed": hex(gas_used)}
        return Traces(calls, {"pre": before, "post": after}, reads)


def frame_of(computation: Any, caller: Address) -> Json:
    message, own = computation.msg, computation.msg.storage_address
    delegated = not (message.should_transfer_value or message.is_static)
    kind = "STATICCALL" if message.is_static else "DELEGATECALL" if delegated else "CALL"
    calls = [frame_of(child, own) for child in computation.children]
    for heir in computation.beneficiaries:
        parties = {"from": encode_hex(own), "to": encode_hex(heir)}
        calls.append({"type": "SELFDESTRUCT", **parties, "value": hex(computation.bequest)})
    return {
        "type": "CREATE" if message.is_create else kind,
        "from": encode_hex(caller),
        "to": encode_hex(message.code_address if delegated else own),
        "value": hex(message.value),
        "input": encode_hex(message.code if message.is_create else bytes(message.data)),
        "output": encode_hex(computation.output),
        **({"error": str(computation.error) or "execution failed"} if computation.is_error else {}),
        "calls": calls,
    }
