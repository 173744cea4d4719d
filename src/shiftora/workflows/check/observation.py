"""Observing what a mined transaction did to storage and ether: by the node's trace, or a replay."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from eth_utils.hexadecimal import decode_hex

from shiftora.devnode.installed import GET_ANVIL, find_anvil
from shiftora.errors import Refused
from shiftora.evidence import encoding
from shiftora.evidence.chain_logs import chains_own
from shiftora.evidence.effects import BlockTime, Effects, Slot
from shiftora.evidence.facts import Json, Mined, Receipt, Transaction
from shiftora.evidence.judge.execution import safes_in
from shiftora.evidence.plan import Plan, PlannedStep, Step
from shiftora.evidence.safe import NONCE_SLOT
from shiftora.progress import report
from shiftora.rpc import calls, traces
from shiftora.rpc.node import Call, Denied, Node, NodeError
from shiftora.rpc.relay import Relay
from shiftora.rpc.traces import Frame, Trace
from shiftora.workflows.check.blocks import PrunedHistory, receipts_of
from shiftora.workflows.predict.agreement import other_precompile
from shiftora.workflows.predict.forking import forked
from shiftora.workflows.predict.simulators.engine import Engine
from shiftora.workflows.predict.simulators.fork import ForkEngine
from shiftora.workflows.predict.simulators.scenario import Run, SimulatedBlock

_REPLAYED_FIELDS = ("accessList", "authorizationList", "blobVersionedHashes", "maxFeePerBlobGas")


class NotObserved(Refused):
    """Neither a trace nor a replay shows what a transaction did. It says what the node lacks."""


def observed_effects(node: Node, plan: Plan, mined: Mined) -> Effects:
    """What the plan's steps did, or with none the whole transaction. Its receipt has the logs."""
    trace = trace_of(node, plan.chain_id, mined)
    frames = list(_frames_of(plan, trace.frames)) if plan.steps else trace.frames
    ran = {frame.to for frame in frames if frame.kind != "DELEGATECALL"}
    nonces = {  # each execution raises the Safe's, outside the calls that were approved
        Slot(safe, NONCE_SLOT) for safe in safes_in(mined.receipt.logs) if safe == plan.sender
    }
    storage = {
        slot: change
        for slot, change in trace.storage.items()
        if slot.address in ran and slot not in nonces
    }
    run = Run.of(BlockTime(0, 0), trace._replace(frames=frames, storage=storage))
    return run.effects(Effects.together(plan.steps)).model_copy(
        update={"events": None, "returned": None}
    )


def trace_of(node: Node, chain_id: int, mined: Mined) -> Trace:
    """One round trip, if the node traces."""
    if trace := _trace_from_node(node, mined.transaction.hash):
        return trace
    return _traces_by_replay(node, chain_id, mined)[-1]


def traces_in(node: Node, chain_id: int, block: calls.FullBlock) -> Iterator[Trace]:
    """Of each of a block's transactions, in order."""
    for done, transaction in enumerate(block.transactions):
        if (trace := _trace_from_node(node, transaction.hash)) is None:
            last = block.transactions[-1]
            receipt = receipts_of(node, block.header.number, block.header.transaction_hashes)[-1]
            yield from _traces_by_replay(node, chain_id, Mined(block.header, last, receipt))[done:]
            return
        yield trace


def _trace_from_node(node: Node, hash_: str) -> Trace | None:
    tracers = traces.CALLS, traces.CHANGES, traces.READS
    asked = (Call("debug_traceTransaction", (hash_, each), dict).if_kept() for each in tracers)
    frames, changes, reads = node.batch(*asked)
    # A node that ignores the tracer that is named answers with a list of instructions.
    if frames and "type" in frames and changes and "post" in changes and reads is not None:
        with suppress(TypeError, ValueError, LookupError, AttributeError):
            return Trace.from_json(frames, changes, reads)
    return None


def _traces_by_replay(node: Node, chain_id: int, mined: Mined) -> list[Trace]:
    """Of its block's transactions, up to this one."""
    number = mined.header.number
    try:
        if node.ask(calls.balance(str(mined.transaction.sender), number - 1).if_kept()) is not None:
            return list(_replay(node, chain_id, mined))
    except Denied:
        raise
    except (NodeError, PrunedHistory):
        pass
    raise NotObserved(
        f"the node has neither debug_traceTransaction nor the state before block {number}; use "
        "one that has either"
    )


def _frames_of(plan: Plan, frames: Sequence[Frame]) -> Iterator[Frame]:
    """The calls that made the steps, with all inside them. A wallet's own business is left out."""
    wanted = {_call_pattern(plan, step) for step in plan.steps}
    inside: int | None = None
    for frame in frames:
        if inside is None or frame.depth <= inside:
            to = None if frame.creates else frame.to
            fits = {
                (frame.caller, to, frame.input),
                (frame.caller, to, None),
                (None, to, frame.input),
            }
            inside = frame.depth if frame.kind != "DELEGATECALL" and fits & wanted else None
        if inside is not None:
            yield frame


def _call_pattern(plan: Plan, step: PlannedStep) -> tuple[str | None, str | None, bytes | None]:
    """A call's caller, recipient and data. What does not show that the step was made is None."""
    caller = None if step.shown_by == "address" else plan.account_of(step)
    return caller, step.to, None if step.shown_by == "event" else step.data


def _replay(node: Node, chain_id: int, mined: Mined) -> Iterator[Trace]:
    """The block is run again up to the transaction. Each run has to give its receipt."""
    number, count = mined.header.number, mined.receipt.index + 1
    transactions, receipts = [mined.transaction], [mined.receipt]
    if count > 1:
        header, transactions = node.ask(calls.block(number))
        receipts = receipts_of(node, number, header.transaction_hashes)
    block, relay = SimulatedBlock.as_mined(mined.header), Relay(node, chain_id, number - 1)
    or_anvil = "" if find_anvil() else f", or {GET_ANVIL}"

    def call_on_node(message: object) -> bytes | None:
        return node.ask(Call("eth_call", (message, hex(number - 1)), decode_hex).optional())

    try:
        with engine_on(relay) as engine:
            for done, (transaction, receipt) in enumerate(
                zip(transactions, receipts[:count], strict=False)
            ):
                report(done, count, "Replaying the block")
                signed = encoding.signed_fields(encoding.type_of(transaction.raw))
                # A chain's own kinds of transaction pay no fee.
                where = block if signed else block._replace(base_fee=0)
                message = _message(transaction, receipt, where.base_fee)
                trace = engine.run(message, where, with_reads=done + 1 == count)
                if (signed or done + 1 == count) and not _reproduces(trace, receipt, chain_id):
                    raise NotObserved(
                        "the node has no debug_traceTransaction, and a replay does not give the "
                        f"receipt of {transaction.hash}; use a node that traces{or_anvil}"
                    )
                if done + 1 == count and (
                    at := other_precompile(trace.frames, relay, call_on_node)
                ):
                    raise NotObserved(
                        "the node has no debug_traceTransaction, and a replay lacks the chain's "
                        f"precompile at {at}; use a node that traces{or_anvil}"
                    )
                yield trace
    finally:
        report(count, count, "")


@contextmanager
def engine_on(relay: Relay) -> Iterator[Engine]:
    if find_anvil():
        with forked(relay) as fork:
            yield ForkEngine(fork)
    else:
        from shiftora.workflows.predict.simulators.local import LocalEngine  # it takes a second

        yield LocalEngine(relay)


def _message(transaction: Transaction, receipt: Receipt, base_fee: int) -> Json:
    step = Step(transaction.to, transaction.value, transaction.data)
    most = transaction.max_fee or 0
    price = most if transaction.tip is None else min(most, base_fee + transaction.tip)
    more = {key: transaction.raw[key] for key in _REPLAYED_FIELDS if transaction.raw.get(key)}
    gas = transaction.gas_limit or receipt.gas_used or 1
    return calls.message(transaction.sender, step, gas) | more | {"gasPrice": hex(price)}


def _reproduces(trace: Trace, receipt: Receipt, chain_id: int) -> bool:
    ours, theirs = (
        [log for log in logs if not chains_own(log, chain_id)]
        for logs in (trace.logs, receipt.logs)
    )
    return bool(trace.gas_used) and (not trace.error, ours) == (receipt.succeeded, theirs)
