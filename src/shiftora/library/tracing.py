"""The trace of a transaction that Ape or web3.py sent, from a node or from eth-tester."""

from collections.abc import Mapping
from typing import Any

from hexbytes import HexBytes

from shiftora.devnode.embedded.tracing import WatchedState
from shiftora.errors import BadInput
from shiftora.evidence.effects import BlockTime
from shiftora.rpc import calls
from shiftora.rpc.flight import ONE_LOOK, Landed
from shiftora.rpc.node import Node
from shiftora.rpc.traces import Trace
from shiftora.workflows.check.observation import trace_of
from shiftora.workflows.check.transactions import find_transaction


def trace_of_receipt(receipt: Any, w3: Any) -> tuple[BlockTime, Trace]:
    """Its logs may be left out."""
    hash_ = receipt["transactionHash"] if isinstance(receipt, Mapping) else receipt.txn_hash
    if tester := getattr(w3.provider, "ethereum_tester", None):
        return _run_again(tester.backend.chain, HexBytes(hash_))
    node = _node_behind(w3.provider)
    found = find_transaction(node, HexBytes(hash_).to_0x_hex(), ONE_LOOK)
    if not isinstance(found, Landed):
        raise BadInput(f"the node does not show that transaction as mined: {found.reason}")
    header, chain_id = found.mined.header, node.ask(calls.chain_id())
    return BlockTime(header.timestamp, header.number), trace_of(node, chain_id, found.mined)


def _node_behind(provider: Any) -> Node:
    def transport(payload: Any) -> Any:
        if isinstance(payload, list):
            return list(map(transport, payload))
        return provider.make_request(payload["method"], payload["params"]) | {"id": payload["id"]}

    return Node(transport, "the test's provider").reader()


def _run_again(chain: Any, hash_: bytes) -> tuple[BlockTime, Trace]:
    """eth-tester has no tracer, but its py-evm still has the state before each block."""
    blocks = map(chain.get_canonical_block_by_number, range(chain.header.block_number)[::-1])
    block = next((it for it in blocks if any(t.hash == hash_ for t in it.transactions)), None)
    if block is None:
        raise BadInput("the chain does not hold that transaction; it may have been rolled back")
    parent = chain.get_block_header_by_hash(block.header.parent_hash)
    vm = chain.get_vm(block.header)
    state = WatchedState(chain.chaindb.db, vm.state.execution_context, parent.state_root)
    for transaction in block.transactions:
        state.lock_changes()
        traces = state.traces_of(state.apply_transaction(transaction), gas_used=0)
        if transaction.hash == hash_:
            break
    return BlockTime(block.header.timestamp, block.number), Trace.from_json(*traces)
