"""Simulating in py-evm, over the node's state. It needs no other program, but stops at Prague."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import repeat
from typing import Any

import rlp
from eth.constants import BLANK_ROOT_HASH, ZERO_ADDRESS
from eth.db.account import AccountDB
from eth.db.atomic import AtomicDB
from eth.rlp.accounts import Account
from eth.vm.execution_context import ExecutionContext
from eth.vm.message import Message
from eth_hash.auto import keccak
from eth_typing import Address, BlockNumber, Hash32
from eth_utils.address import to_canonical_address
from eth_utils.hexadecimal import encode_hex

from shiftora.devnode.embedded import execution, params
from shiftora.devnode.embedded.faults import RpcError
from shiftora.devnode.embedded.tracing import WatchedComputation, WatchedState
from shiftora.evidence.document import checksummed
from shiftora.evidence.facts import Json, Log, quantity
from shiftora.evidence.plan import Step
from shiftora.rpc.relay import Relay
from shiftora.rpc.snapshot import Snapshot
from shiftora.rpc.traces import Trace
from shiftora.workflows.predict.simulators.engine import not_run, runs_of
from shiftora.workflows.predict.simulators.scenario import (
    VIEW_GAS,
    Override,
    Run,
    Scenario,
    SimulatedBlock,
    Tracer,
    Trail,
)
from shiftora.workflows.predict.simulators.trails import (
    FollowedComputation,
    ran_out_of_gas,
    trails_of,
)


def _require_no_reserved_byte(code: bytes) -> None:
    WatchedComputation.validate_contract_code(code[:1])


_ANY_CODE_SIZE = {
    "validate_contract_code": staticmethod(_require_no_reserved_byte),
    "validate_create_message": staticmethod(lambda _: None),
}
"""The limits are the chain's, which py-evm does not know."""


@contextmanager
def tracer(snapshot: Snapshot) -> Iterator[Tracer]:
    def run(scenario: Scenario) -> list[Run]:
        engine = LocalEngine(snapshot.relay, scenario.with_trails)
        *runs, last = runs_of(engine, snapshot, scenario)
        failure = last.failure and last.failure._replace(
            trails=engine.trails, out_of_gas=engine.out_of_gas
        )
        return [*runs, last._replace(failure=failure)]

    yield run


class _Overlay(AccountDB):
    """Local changes on top of the chain, which is read when a step first asks for something."""

    def __init__(self, chain: Relay, db: AtomicDB, root: Hash32) -> None:
        super().__init__(db, root)
        self._chain, self._codes = chain, db

    def _get_encoded_account(self, address: Address, from_journal: bool = True) -> bytes:
        if changed := super()._get_encoded_account(address, from_journal):
            return changed
        nonce, balance, code = self._chain.account(encode_hex(address))
        self._codes[keccak(code)] = code
        return bytes(rlp.encode(Account(nonce, balance, code_hash=keccak(code))))

    # A slot holds its value XOR the chain's, so one that was never set, or whose change was
    # reverted, reads as the chain's.

    def get_storage(self, address: Address, slot: int, from_journal: bool = True) -> int:
        on_chain = self._chain.storage(encode_hex(address), slot)
        return super().get_storage(address, slot, from_journal) ^ on_chain

    def set_storage(self, address: Address, slot: int, value: int) -> None:
        super().set_storage(address, slot, value ^ self._chain.storage(encode_hex(address), slot))


class LocalEngine:
    def __init__(self, chain: Relay, with_trails: bool = False) -> None:
        forked: Any = WatchedState.configure(
            "Forked", account_db_class=partial(_Overlay, chain), set_system_contracts=lambda _: None
        )
        computation: Any = FollowedComputation if with_trails else WatchedComputation
        forked.computation_class = computation.configure("OfAnySize", **_ANY_CODE_SIZE)
        self._chain, self._state = chain, forked(AtomicDB(), None, BLANK_ROOT_HASH)
        self.trails: list[Trail] = []
        """How the last transaction failed."""
        self.out_of_gas = False

    def override(self, address: str, override: Override) -> None:
        account = to_canonical_address(address)
        for name in ("balance", "code", "nonce"):
            if (value := getattr(override, name)) is not None:
                getattr(self._state, f"set_{name}")(account, value)
        for slot, value in (override.storage or {}).items():
            self._state._account_db.set_storage(account, slot, value)

    def run(self, message: Json, block: SimulatedBlock, with_reads: bool = False) -> Trace:
        state, price = self._state, quantity(message["gasPrice"])
        state.execution_context = self._context(block)
        state.lock_changes()
        try:
            call = replace(
                params.message(message),
                gas=quantity(message["gas"]),
                max_fee_per_gas=price,
                max_priority_fee_per_gas=price - block.base_fee,
                any_code_size=True,
            )
            computation, gas_used = execution.apply(state, call)
        except RpcError as error:
            return not_run(str(error))
        state.clear_transient_storage()
        self.trails, failure = list(trails_of(computation)), execution.failure(computation)
        self.out_of_gas = ran_out_of_gas(computation)
        frames, changes, reads = state.traces_of(computation, gas_used)
        logs = [
            Log(checksummed(encode_hex(address)), tuple(it.to_bytes(32) for it in topics), data)
            for address, topics, data in computation.get_log_entries()
        ]
        trace = Trace.from_json(frames, changes, reads if with_reads else None)
        return trace._replace(logs=logs, error=str(failure) if failure else None)

    def answers(self, views: Sequence[Step], block: SimulatedBlock) -> list[bytes | None]:
        return list(map(self._answer, views))

    def _answer(self, view: Step) -> bytes | None:
        state, to = self._state, to_canonical_address(str(view.to))
        message = Message(
            VIEW_GAS, to, ZERO_ADDRESS, 0, view.data, state.get_code(to), is_static=True
        )
        context = state.get_transaction_context_class()(gas_price=0, origin=ZERO_ADDRESS)
        computation = state.computation_class.apply_message(state, message, context)
        return bytes(computation.output) if computation.is_success else None

    def _context(self, block: SimulatedBlock) -> ExecutionContext:
        earlier = map(self._chain.block_hash, reversed(range(block.when.number)))
        return ExecutionContext(
            coinbase=Address(block.coinbase),
            timestamp=block.when.timestamp,
            block_number=BlockNumber(block.when.number),
            difficulty=0,
            mix_hash=Hash32(block.randomness),
            gas_limit=block.gas_limit,
            prev_hashes=map(Hash32, earlier if block.was_mined else repeat(block.randomness)),
            chain_id=self._chain.chain_id,
            base_fee_per_gas=block.base_fee,
            excess_blob_gas=0,
        )
