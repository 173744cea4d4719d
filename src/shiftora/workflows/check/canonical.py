"""Whether the node's chain holds a record's block, as the record has it."""

from shiftora import retries
from shiftora.evidence import inclusion
from shiftora.evidence.checks import PASSED, Check, Finding, failed, not_checked
from shiftora.evidence.facts import Header, TransactionStatus
from shiftora.evidence.record import Record
from shiftora.rpc import calls
from shiftora.rpc.flight import Wait, receipt_in_block
from shiftora.rpc.node import Node
from shiftora.workflows.check.blocks import PrunedHistory


def status_of(node: Node, record: Record, wait: Wait) -> TransactionStatus:
    def is_pending(status: TransactionStatus) -> bool:
        return status.finding is not None and status.finding.verdict == "pending"

    return retries.poll(lambda: _look(node, record, wait), is_pending, wait.timeout)


def predates_the_chain(node: Node, record: Record) -> bool:
    """Whether the record can only be from an earlier run of a chain that was restarted."""
    genesis = node.ask(calls.header(0).optional())
    return genesis is not None and genesis.timestamp > record.mined.header.timestamp


def _look(node: Node, record: Record, wait: Wait) -> TransactionStatus:
    number, head = record.mined.header.number, node.ask(calls.head()).number
    if number > head:
        return _status_beyond_the_head(node, record, head)
    header = node.ask(calls.header(number).optional())
    header = header or node.ask(calls.bare_header(number).optional())
    if header is None:
        if _block_now(node, record) not in (None, number):
            return _status_of_absent_block(node, record, node.ask(calls.header(head)))
        return TransactionStatus(not_checked(PrunedHistory(f"block {number}")))
    if header.hash != record.mined.header.hash:
        return _status_of_absent_block(node, record, header)
    # Proofs tie all the rest to that hash, so they need nothing that a node may have pruned.
    check = PASSED if record.proofs is not None else _compare_fields(node, record)
    confirmations = head - number + 1
    if check.status != "failed" and (pending := wait.pending_at(confirmations)):
        return TransactionStatus(check, pending, confirmations)
    return TransactionStatus(check, None, confirmations if check == PASSED else None)


def _status_beyond_the_head(node: Node, record: Record, head: int) -> TransactionStatus:
    """The node may only lag, unless it is already past the block's time or the nonce is spent."""
    header, transaction, _ = record.mined
    latest, nonce = node.batch(calls.header(head), calls.nonce(str(transaction.sender), head))
    if latest.timestamp > header.timestamp or nonce > transaction.nonce:
        return _status_of_absent_block(node, record, latest)
    reason = f"the node is at block {head}, behind block {header.number}"
    return TransactionStatus(not_checked(reason), Finding("pending", reason))


def _status_of_absent_block(node: Node, record: Record, sample: Header) -> TransactionStatus:
    """`sample` is any header of the node's, which shows whether this chain's can be hashed."""
    number = record.mined.header.number
    reason = f"the node's chain does not hold block {number} as the record has it"
    if not inclusion.hashes(record.header) and inclusion.hashes(inclusion.header_of(sample.raw)):
        return TransactionStatus(failed(f"{reason}, and no chain can: its header has another hash"))
    reason = f"{reason}, so it left the chain or was never in it"
    if (now := _block_now(node, record)) is not None:
        reason += f"; the transaction is in block {now} now, and its hash gives a new record"
    elif predates_the_chain(node, record):
        reason += "; that block is older than the chain's first, as after a restart of a test chain"
    return TransactionStatus(failed(reason), Finding("reorged", reason))


def _compare_fields(node: Node, record: Record) -> Check:
    """For a record with no proofs. An earlier release may have kept fewer fields than this one."""
    number, hash_ = record.mined.header.number, record.mined.transaction.hash
    pruned = not_checked(PrunedHistory(f"the transactions and receipts of block {number}"))
    if (block := node.ask(calls.block(number).optional())) is None:
        return pruned
    transaction = next((each for each in block.transactions if each.hash == hash_), None)
    if transaction is None:
        return failed(f"block {number} does not hold the record's transaction")
    receipt = node.ask(calls.receipt(hash_).optional()) or receipt_in_block(node, number, [hash_])
    if receipt is None:
        return pruned
    header = inclusion.header_of(block.header.raw)
    # Nodes of one chain differ in the fields that they add to a header which we cannot hash.
    unshown = [] if inclusion.hashes(header) else sorted(record.header.keys() - header.keys())
    for name, stated, actual in (
        ("header", {k: v for k, v in record.header.items() if k not in unshown}, header),
        ("transaction", record.transaction, inclusion.transaction_of(transaction.raw)),
        ("receipt", record.receipt, inclusion.receipt_of(receipt.raw)),
    ):
        for key, value in stated.items():
            if key not in actual or actual[key] != value:
                return failed(f"the node has another {name} than the record: {key:.40} differs")
    return not_checked(f"the node's header has no {unshown[0]:.40}") if unshown else PASSED


def _block_now(node: Node, record: Record) -> int | None:
    receipt = node.ask(calls.receipt(record.mined.transaction.hash).optional())
    return receipt.block if receipt else None
