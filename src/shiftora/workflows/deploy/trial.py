"""Running constructors in a local EVM, over a node's state, to learn what code they leave.

A node cannot be asked: few run a creation at a later nonce or after another that is not mined,
and none says whether the result depends on the block.
"""

from collections.abc import Mapping
from functools import cache, partial
from itertools import repeat
from typing import Any, NamedTuple

import rlp
from eth.constants import BLANK_ROOT_HASH, CREATE_CONTRACT_ADDRESS
from eth.db.account import AccountDB
from eth.db.atomic import AtomicDB
from eth.rlp.accounts import Account
from eth.vm.execution_context import ExecutionContext
from eth.vm.forks.prague.state import PragueState
from eth.vm.message import Message
from eth_hash.auto import keccak
from eth_typing import Address, BlockNumber, Hash32
from eth_utils.address import to_canonical_address
from eth_utils.hexadecimal import encode_hex

from shiftora.devnode.embedded.execution import failure
from shiftora.evidence.creation import is_contract
from shiftora.evidence.document import hash_of
from shiftora.rpc import calls
from shiftora.rpc.node import Call
from shiftora.rpc.snapshot import Snapshot
from shiftora.workflows.deploy.plan import Recipe

_MAX_GAS = 30_000_000
_CREATION_GAS, _BYTE_GAS = 53_000, 16
_SOON, _MUCH_LATER = 1, 2_628_001
"""In blocks of 13 seconds. The second exposes a time that is rounded, as to a week."""


class Trial(NamedTuple):
    runtime_hash: str | None
    """None if the constructor fails, or leaves other code in another block."""
    fault: str | None
    gas: int
    needs: list[str]


def try_constructors(
    seen: Snapshot, recipes: Mapping[str, Recipe], addresses: Mapping[str, str]
) -> dict[str, Trial]:
    """Create the contracts in order, each at its address, in the next block and in later ones."""
    chain = _Chain(seen)
    now, soon, later = (_run(chain, recipes, addresses, wait) for wait in (0, _SOON, _MUCH_LATER))
    trials = {}
    for name, trial in now.items():
        # A deadline among the arguments may have passed by the last run.
        others = [soon[name]] if later[name].fault else [soon[name], later[name]]
        steady = all(other.runtime_hash == trial.runtime_hash for other in others)
        trials[name] = trial if steady else trial._replace(runtime_hash=None)
    return trials


class _Chain:
    """The node's state at one block, read when a constructor first asks for it."""

    def __init__(self, seen: Snapshot) -> None:
        self.seen, self.block = seen, seen.head.number
        self.account, self.storage = cache(self._account), cache(self._storage)
        header = Call("eth_getBlockByNumber", (hex(self.block), False), _timestamp)
        self.timestamp = seen.node.ask(header)

    def _account(self, address: Address) -> list[Any]:
        reads = calls.nonce, calls.balance, calls.code
        return self.seen.node.batch(*(read(encode_hex(address), self.block) for read in reads))

    def _storage(self, address: Address, slot: int) -> int:
        if not self.account(address)[2]:
            return 0
        params = encode_hex(address), hex(slot), hex(self.block)
        return self.seen.node.ask(Call("eth_getStorageAt", params, calls.quantity))


def _timestamp(header: calls.Json) -> int:
    return calls.quantity(header["timestamp"])


class _Overlay(AccountDB):
    """Local changes on top of the chain."""

    def __init__(self, chain: _Chain, gift: int, db: AtomicDB, root: Hash32) -> None:
        super().__init__(db, root)
        self._chain, self._gift, self._codes = chain, gift, db
        self.used: set[Address] = set()

    def _get_encoded_account(self, address: Address, from_journal: bool = True) -> bytes:
        if changed := super()._get_encoded_account(address, from_journal):
            return changed
        nonce, balance, code = self._chain.account(address)
        self._codes[keccak(code)] = code
        account = Account(nonce, balance + self._gift, code_hash=keccak(code))
        return bytes(rlp.encode(account))

    def get_code_hash(self, address: Address) -> Hash32:
        self.used.add(address)
        return super().get_code_hash(address)

    # A slot holds its value XOR the chain's, so one that was never set, or whose change was
    # reverted, reads as the chain's.

    def get_storage(self, address: Address, slot: int, from_journal: bool = True) -> int:
        return super().get_storage(address, slot, from_journal) ^ self._chain.storage(address, slot)

    def set_storage(self, address: Address, slot: int, value: int) -> None:
        super().set_storage(address, slot, value ^ self._chain.storage(address, slot))


def _run(
    chain: _Chain, recipes: Mapping[str, Recipe], addresses: Mapping[str, str], wait: int
) -> dict[str, Trial]:
    """All that a sender cannot fix beforehand varies with `wait`, balances included."""
    seen, noise = chain.seen, Hash32(keccak(wait.to_bytes(8)))
    gas, price = min(seen.head.gas_limit, _MAX_GAS) - wait % 1000, seen.market.going_rate + wait
    block = ExecutionContext(
        coinbase=Address(noise[:20]),
        timestamp=chain.timestamp + 1 + 13 * wait,
        block_number=BlockNumber(chain.block + 1 + wait),
        difficulty=0,
        mix_hash=noise,
        gas_limit=seen.head.gas_limit + wait,
        prev_hashes=repeat(noise),
        chain_id=seen.chain_id,
        base_fee_per_gas=price,
        excess_blob_gas=10 * wait,
    )
    overlay = partial(_Overlay, chain, wait)
    forked = PragueState.configure(
        "Forked", account_db_class=overlay, set_system_contracts=lambda _: None
    )
    state: Any = forked(AtomicDB(), block, BLANK_ROOT_HASH)
    sender = to_canonical_address(seen.account)
    # Anyone may execute a Safe's transaction.
    origin = Address(noise[:20]) if is_contract(chain.account(sender)[2]) else sender
    context = state.get_transaction_context_class()(gas_price=price, origin=origin)
    trials: dict[str, Trial] = {}
    for name, recipe in recipes.items():
        creator = to_canonical_address(recipe.to) if recipe.to else sender
        address = to_canonical_address(addresses[name])
        message = Message(
            gas, CREATE_CONTRACT_ADDRESS, creator, 0, b"", recipe.init_code, create_address=address
        )
        used = state._account_db.used = set()
        computation = state.computation_class.apply_create_message(state, message, context)
        state.lock_changes()
        state.clear_transient_storage()
        fault = failure(computation)
        spent = _CREATION_GAS + _BYTE_GAS * len(recipe.calldata) + computation.get_gas_used()
        trials[name] = Trial(
            runtime_hash=None if fault else hash_of(computation.output),
            fault=str(fault) if fault else None,
            gas=spent * 64 // 63,  # a caller keeps back a 64th
            needs=[each for each in trials if to_canonical_address(addresses[each]) in used],
        )
    return trials
