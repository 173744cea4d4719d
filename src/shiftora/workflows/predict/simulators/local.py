"""Simulating in py-evm, over the node's state. It needs no other program, but stops at Prague."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import repeat
from typing import Any

import rlp
from eth.abc import ComputationAPI
from eth.constants import BLANK_ROOT_HASH, CREATE_CONTRACT_ADDRESS, ZERO_ADDRESS
from eth.db.account import AccountDB
from eth.db.atomic import AtomicDB
from eth.exceptions import Revert
from eth.rlp.accounts import Account
from eth.vm.execution_context import ExecutionContext
from eth.vm.forks.prague.state import PragueState
from eth.vm.message import Message
from eth_hash.auto import keccak
from eth_typing import Address, BlockNumber, Hash32
from eth_utils.address import to_canonical_address
from eth_utils.hexadecimal import encode_hex

from shiftora.devnode.embedded import execution
from shiftora.devnode.embedded.faults import RpcError
from shiftora.evidence.document import checksummed
from shiftora.evidence.facts import Log
from shiftora.evidence.plan import Step
from shiftora.rpc import calls
from shiftora.rpc.snapshot import Snapshot
from shiftora.workflows.predict.simulators.scenario import (
    VIEW_GAS,
    Failure,
    Run,
    Scenario,
    SimulatedBlock,
)
from shiftora.workflows.predict.simulators.trails import FollowedComputation, trails_of


def simulate(snapshot: Snapshot, scenarios: Sequence[Scenario]) -> list[list[Run]]:
    chain = _Chain(snapshot)
    return [list(_runs(chain, scenario)) for scenario in scenarios]


class _Chain:
    """The node's state at one block, read when a step first asks for it."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self._block = snapshot, snapshot.head.number
        self.account, self.storage = cache(self._account), cache(self._storage)

    def _account(self, address: Address) -> list[Any]:
        reads = calls.nonce, calls.balance, calls.code
        return self.snapshot.read(*(read(encode_hex(address), self._block) for read in reads))

    def _storage(self, address: Address, slot: int) -> int:
        if not self.account(address)[2]:
            return 0
        return int(*self.snapshot.read(calls.storage(encode_hex(address), slot, self._block)))


class _Overlay(AccountDB):
    """Local changes on top of the chain."""

    def __init__(self, chain: _Chain, db: AtomicDB, root: Hash32) -> None:
        super().__init__(db, root)
        self._chain, self._codes = chain, db

    def _get_encoded_account(self, address: Address, from_journal: bool = True) -> bytes:
        if changed := super()._get_encoded_account(address, from_journal):
            return changed
        nonce, balance, code = self._chain.account(address)
        self._codes[keccak(code)] = code
        account = Account(nonce, balance, code_hash=keccak(code))
        return bytes(rlp.encode(account))

    # A slot holds its value XOR the chain's, so one that was never set, or whose change was
    # reverted, reads as the chain's.

    def get_storage(self, address: Address, slot: int, from_journal: bool = True) -> int:
        return super().get_storage(address, slot, from_journal) ^ self._chain.storage(address, slot)

    def set_storage(self, address: Address, slot: int, value: int) -> None:
        super().set_storage(address, slot, value ^ self._chain.storage(address, slot))


def _runs(chain: _Chain, scenario: Scenario) -> Iterator[Run]:
    snapshot = chain.snapshot
    forked: Any = PragueState.configure(
        "Forked", account_db_class=partial(_Overlay, chain), set_system_contracts=lambda _: None
    )
    if scenario.with_trails:
        forked.computation_class = FollowedComputation
    first = scenario.block(snapshot, 0)
    state: Any = forked(AtomicDB(), _context(first, snapshot.chain_id), BLANK_ROOT_HASH)
    for account, (balance, code) in scenario.overrides(snapshot).items():
        if balance is not None:
            state.set_balance(to_canonical_address(account), balance)
        if code is not None:
            state.set_code(to_canonical_address(account), code)
    state.set_nonce(to_canonical_address(snapshot.account), snapshot.nonce)
    for index in range(len(scenario.steps)):
        origin, (to, value, data) = scenario.message(snapshot, index)
        block, sender = scenario.block(snapshot, index), to_canonical_address(origin)
        state.execution_context = _context(block, snapshot.chain_id)
        recipient = to_canonical_address(to) if to else CREATE_CONTRACT_ADDRESS
        gas, fees = scenario.gas_limits[index], (block.base_fee + block.tip, block.tip)
        message = execution.EvmCall(sender, recipient, gas, value, data, (), (), *fees)
        state.lock_changes()
        try:
            computation, gas_used = execution.apply(state, message)
        except RpcError as error:
            yield Run(block.when, [], b"", 0, {}, Failure(b"", str(error)))
            return
        state.clear_transient_storage()
        if error_ := execution.failure(computation):
            output = computation.output if isinstance(computation.error, Revert) else b""
            failure = Failure(output, str(error_), list(trails_of(computation)))
            yield Run(block.when, [], b"", gas_used, {}, failure)
            return
        logs = [
            Log(_checksummed(address), tuple(topic.to_bytes(32) for topic in topics), logged)
            for address, topics, logged in computation.get_log_entries()
        ]
        init_codes = {_checksummed(at): code for at, code in _created(computation)}
        created = {at: state.get_code(to_canonical_address(at)) for at in init_codes}
        views = scenario.views if index + 1 == len(scenario.steps) else ()
        answers = tuple(_answer(state, view) for view in views)
        returned = computation.output if to else b""
        yield Run(block.when, logs, returned, gas_used, created, None, init_codes, answers)


def _answer(state: Any, view: Step) -> bytes | None:
    to = to_canonical_address(view.to) if view.to else ZERO_ADDRESS
    data, code = (view.data, state.get_code(to)) if view.to else (b"", view.data)
    message = Message(VIEW_GAS, to, ZERO_ADDRESS, 0, data, code, is_static=True)
    context = state.get_transaction_context_class()(gas_price=0, origin=ZERO_ADDRESS)
    computation = state.computation_class.apply_message(state, message, context)
    return bytes(computation.output) if computation.is_success else None


def _context(block: SimulatedBlock, chain_id: int) -> ExecutionContext:
    return ExecutionContext(
        coinbase=Address(block.coinbase),
        timestamp=block.when.timestamp,
        block_number=BlockNumber(block.when.number),
        difficulty=0,
        mix_hash=Hash32(block.randomness),
        gas_limit=block.gas_limit,
        prev_hashes=repeat(Hash32(block.randomness)),
        chain_id=chain_id,
        base_fee_per_gas=block.base_fee,
        excess_blob_gas=0,
    )


def _created(computation: ComputationAPI) -> Iterator[tuple[Address, bytes]]:
    if computation.is_success:
        if computation.msg.is_create:
            yield computation.msg.storage_address, computation.msg.code
        for child in computation.children:
            yield from _created(child)


def _checksummed(address: bytes) -> str:
    return checksummed(encode_hex(address))
