"""The blocks and the state behind them. Every block after genesis holds one transaction."""

import os
import time
from dataclasses import dataclass

from eth.abc import BlockHeaderAPI, ReceiptAPI, SignedTransactionAPI, StateAPI
from eth.constants import SECPK1_N
from eth.db.atomic import AtomicDB
from eth.db.trie import make_trie_root_and_nodes
from eth.vm.execution_context import ExecutionContext
from eth.vm.forks.london.headers import calculate_expected_base_fee_per_gas
from eth.vm.forks.prague.blocks import PragueBlockHeader
from eth.vm.forks.prague.transactions import PragueTransactionBuilder
from eth_keys.exceptions import BadSignature
from eth_typing import Address, BlockNumber
from eth_utils.exceptions import ValidationError

from shiftora.devnode.accounts import CHAIN_ID, DEVELOPMENT_ACCOUNTS, FUNDS
from shiftora.devnode.embedded import execution
from shiftora.devnode.embedded.faults import InvalidParams, NotAllowed, RpcError
from shiftora.devnode.embedded.tracing import Traces, WatchedState

GAS_LIMIT = 30_000_000
_FIRST_BASE_FEE = 10**9
_MAX_TRANSACTION_BYTES = 128 * 1024


@dataclass(frozen=True)
class Executed:
    """A transaction with what came of it."""

    header: BlockHeaderAPI
    transaction: SignedTransactionAPI
    receipt: ReceiptAPI
    output: bytes
    failure: RpcError | None
    gas_price: int
    created: Address | None
    traces: Traces


@dataclass(frozen=True)
class Block:
    header: BlockHeaderAPI
    mined: tuple[Executed, ...] = ()


class Blockchain:
    def __init__(self) -> None:
        self._db = AtomicDB()
        self.blocks: list[Block] = []
        self.blocks_by_hash: dict[bytes, Block] = {}
        self.transactions: dict[bytes, Executed] = {}
        genesis = PragueBlockHeader(
            difficulty=0,
            block_number=BlockNumber(0),
            gas_limit=GAS_LIMIT,
            timestamp=int(time.time()),
            nonce=bytes(8),
            base_fee_per_gas=_FIRST_BASE_FEE,
            extra_data=os.urandom(16),  # so that a manifest of one run does not fit the next
        )
        state = self.state(genesis)
        for account in DEVELOPMENT_ACCOUNTS:
            state.set_balance(Address(bytes.fromhex(account.address[2:])), FUNDS)
        state.persist()
        self._append(Block(genesis.copy(state_root=state.state_root)))

    @property
    def head(self) -> BlockHeaderAPI:
        return self.blocks[-1].header

    def next_header(self, parent: BlockHeaderAPI | None = None) -> BlockHeaderAPI:
        """The block after `parent`, or after the head, while it is still empty."""
        parent = parent or self.head
        return PragueBlockHeader(
            difficulty=0,
            block_number=BlockNumber(parent.block_number + 1),
            gas_limit=GAS_LIMIT,
            timestamp=max(int(time.time()), parent.timestamp + 1),
            nonce=bytes(8),
            base_fee_per_gas=calculate_expected_base_fee_per_gas(parent),
            parent_hash=parent.hash,
            state_root=parent.state_root,
        )

    def state(self, header: BlockHeaderAPI) -> WatchedState:
        """A scratch copy of the state at a header. Nothing is kept unless it is persisted."""
        ancestors = reversed(range(header.block_number))
        context = ExecutionContext(
            coinbase=header.coinbase,
            timestamp=header.timestamp,
            block_number=header.block_number,
            difficulty=header.difficulty,
            mix_hash=header.mix_hash,
            gas_limit=header.gas_limit,
            prev_hashes=(self.blocks[number].header.hash for number in ancestors),
            chain_id=CHAIN_ID,
            base_fee_per_gas=header.base_fee_per_gas,
            excess_blob_gas=0,
        )
        return WatchedState(self._db, context, header.state_root)

    def mine(self, raw: bytes) -> Executed:
        """Put a signed transaction in a block of its own, or refuse it and change nothing."""
        transaction = _decode(raw)
        header = self.next_header()
        state = self.state(header)
        _check_terms(transaction, state)
        mined = _execute(header, state, transaction, _message(transaction))
        state.persist()
        self.transactions[transaction.hash] = mined
        self._append(Block(mined.header, (mined,)))
        return mined

    def simulate(self, message: execution.EvmCall, parent: BlockHeaderAPI) -> Executed:
        """Run a message in a block after `parent` that charges no fee and is not kept."""
        header = self.next_header(parent).copy(base_fee_per_gas=0)
        state = self.state(header)
        unsigned = PragueTransactionBuilder.new_dynamic_fee_transaction(
            chain_id=CHAIN_ID,
            nonce=state.get_nonce(message.sender),
            max_priority_fee_per_gas=0,
            max_fee_per_gas=0,
            gas=message.gas,
            to=message.to,
            value=message.value,
            data=message.data,
            access_list=message.access_list,
            y_parity=0,
            r=0,
            s=0,
        )
        return _execute(header, state, unsigned, message)

    def _append(self, block: Block) -> None:
        self.blocks.append(block)
        self.blocks_by_hash[block.header.hash] = block


def _execute(
    header: BlockHeaderAPI,
    state: WatchedState,
    transaction: SignedTransactionAPI,
    message: execution.EvmCall,
) -> Executed:
    computation, gas_used = execution.apply(state, message)
    status = b"\x01" if computation.is_success else b""
    receipt = transaction.make_receipt(status, gas_used, computation.get_log_entries())
    return Executed(
        header.copy(
            state_root=state.make_state_root(),
            transaction_root=make_trie_root_and_nodes([transaction])[0],
            receipt_root=make_trie_root_and_nodes([receipt])[0],
            bloom=receipt.bloom,
            gas_used=gas_used,
        ),
        transaction,
        receipt,
        output=computation.output,
        failure=execution.failure(computation),
        gas_price=state.get_gas_price(transaction),
        created=None if message.to else computation.msg.storage_address,
        traces=state.traces_of(computation, gas_used),
    )


def _decode(raw: bytes) -> SignedTransactionAPI:
    """A well-formed transaction that was signed for this chain."""
    if len(raw) > _MAX_TRANSACTION_BYTES:
        raise NotAllowed(f"oversized data: {len(raw)} bytes, limit {_MAX_TRANSACTION_BYTES}")
    if raw.startswith(b"\x03"):
        raise NotAllowed("transaction type not supported: this chain carries no blobs")
    try:
        transaction = PragueTransactionBuilder.decode(raw)
    except Exception as error:  # py-evm and rlp share no base class for malformed input
        raise InvalidParams(
            "the bytes are not a signed transaction of type 0, 1, 2 or 4"
        ) from error
    if transaction.chain_id is None:
        raise NotAllowed("only replay-protected (EIP-155) transactions allowed over RPC")
    if transaction.chain_id != CHAIN_ID:
        raise NotAllowed(f"invalid chain id: signed for another chain, and this one is {CHAIN_ID}")
    try:
        if transaction.s > SECPK1_N // 2:  # EIP-2
            raise BadSignature
        transaction.check_signature_validity()
    except (BadSignature, ValidationError) as error:
        raise NotAllowed("invalid sender: the signature is not valid") from error
    if transaction.type_id == 4:
        _check_authorizations(transaction)
    return transaction


def _check_authorizations(transaction: SignedTransactionAPI) -> None:
    if not (transaction.to and transaction.authorization_list):
        raise NotAllowed("a set-code transaction needs a recipient and at least one authorization")
    try:
        for authorization in transaction.authorization_list:
            authorization.validate_for_transaction()
    except ValidationError as error:
        raise NotAllowed("an authorization has a field out of range") from error


def _check_terms(transaction: SignedTransactionAPI, state: StateAPI) -> None:
    fee_cap, tip = transaction.max_fee_per_gas, transaction.max_priority_fee_per_gas
    if max(transaction.nonce, transaction.gas, transaction.value, fee_cap, tip) >> 256:
        raise InvalidParams("the transaction has a number of more than 256 bits")
    nonce = state.get_nonce(transaction.sender)
    if transaction.nonce != nonce:
        way = "low" if transaction.nonce < nonce else "high"
        raise NotAllowed(f"nonce too {way}: next nonce {nonce}, tx nonce {transaction.nonce}")
    if transaction.gas > GAS_LIMIT:
        raise NotAllowed(f"exceeds block gas limit: have {transaction.gas}, limit {GAS_LIMIT}")
    if tip > fee_cap:
        raise NotAllowed(f"max priority fee per gas higher than max fee per gas: {tip} > {fee_cap}")
    if fee_cap < state.base_fee:
        raise NotAllowed(f"max fee per gas less than block base fee: {fee_cap} < {state.base_fee}")


def _message(transaction: SignedTransactionAPI) -> execution.EvmCall:
    return execution.EvmCall(
        sender=transaction.sender,
        to=transaction.to,
        gas=transaction.gas,
        value=transaction.value,
        data=transaction.data,
        access_list=transaction.access_list,
        authorization_list=transaction.authorization_list if transaction.type_id == 4 else (),
        max_fee_per_gas=transaction.max_fee_per_gas,
        max_priority_fee_per_gas=transaction.max_priority_fee_per_gas,
    )
