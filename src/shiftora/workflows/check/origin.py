"""Finding the transaction, and the init code, that created a contract."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from shiftora.errors import ShiftoraError
from shiftora.evidence.creation import FACTORY, create2_address, created_address
from shiftora.evidence.facts import Header, KnownContract, Mined, Origin, Transaction
from shiftora.evidence.manifest import Deployed
from shiftora.evidence.record import Record
from shiftora.rpc import calls
from shiftora.rpc.node import Node
from shiftora.rpc.traces import creations_in_frames
from shiftora.workflows.check.observation import NotObserved, trace_of, traces_in
from shiftora.workflows.store import documents
from shiftora.workflows.store.contracts import Contracts
from shiftora.workflows.store.records import record_beside

_LENGTH_WORD = re.compile(rb"(?=\0{30}(..))", re.DOTALL)


def origin_of(node: Node, contracts: Contracts, known: KnownContract, head: int) -> Origin | None:
    """As far as the node can say; or else as the record beside the manifest has it."""
    address, entry, origins = known.address, known.entry, contracts.origins
    if entry and contracts.manifest and address not in origins:
        made = _origins_by_entry(node, entry, head, contracts.path)
        for each in contracts.manifest.contracts.values():  # one trace serves all its children
            if each.address in made and each.transaction_hash == entry.transaction_hash:
                origins[each.address] = made[each.address]
    if address not in origins:
        origins[address] = _search_for_origin(node, address, head, entry)
    return origins[address]


def find_origin(node: Node, address: str, head: int, hint: Deployed | None = None) -> Origin | None:
    """As far as the node can say. A manifest's entry only shortens the search."""
    made = _origins_by_entry(node, hint, head, None) if hint else {}
    return made.get(address) or _search_for_origin(node, address, head, hint)


def creations_in(transaction: Transaction) -> Iterator[tuple[str, bytes]]:
    """Each address that a transaction may be creating, with the init code that gives it."""
    data = transaction.data
    if transaction.to is None and transaction.sender:
        yield created_address(transaction.sender, transaction.nonce), data
    # A Safe or a smart account carries its call to the factory as bytes behind their length.
    lengths = ((at.start() + 32, int.from_bytes(at[1])) for at in _LENGTH_WORD.finditer(data))
    inner = (data[start : start + size] for start, size in lengths if start + size <= len(data))
    for call in [data] if transaction.to == FACTORY else inner:
        if len(call) > 32:
            yield create2_address(call[:32], call[32:]), call[32:]


def _origins_by_entry(
    node: Node, entry: Deployed, head: int, manifest: Path | None
) -> dict[str, Origin]:
    """By address: what the entry's transaction created. This needs no old state."""
    if entry.block > head:
        return {}
    with suppress(ShiftoraError):
        header, transactions = node.ask(calls.block(entry.block))
        transactions.sort(key=lambda transaction: transaction.hash != entry.transaction_hash)
        origin = _origin_among(node, entry.address, entry.block, transactions)
        evident = origin and origin.transaction and origin.transaction.to in (None, FACTORY)
        # A smart account can succeed even though the creation inside it failed.
        if not evident and _appeared_in(node, entry.address, entry.block) is False:
            return {}
        if origin:
            return {entry.address: origin}
        if transactions and transactions[0].hash == entry.transaction_hash:
            return _created_inside(node, header, transactions[0], manifest)
    return {}


def _created_inside(
    node: Node, header: Header, sent: Transaction, manifest: Path | None
) -> dict[str, Origin]:
    if receipt := node.ask(calls.receipt(sent.hash).optional()):
        with suppress(NotObserved):
            trace = trace_of(node, node.ask(calls.chain_id()), Mined(header, sent, receipt))
            made = creations_in_frames(trace.frames).items()
            return {at: Origin(header.number, sent, frame.input) for at, frame in made}
    if manifest is None:
        return {}
    record = documents.load(Record, record_beside(manifest, sent.hash))
    stated = record.mined.header.hash, record.mined.transaction.hash
    if stated != (header.hash, sent.hash) or not record.mined.receipt.succeeded:
        return {}
    planned = {new.address: new.init_code_hash for new in record.plan.effects.creates}
    return {
        new.address: Origin(header.number, sent, recorded=new)
        for new in (record.observed.creates if record.observed else ())
        if new.init_code_hash and planned.get(new.address) == new.init_code_hash
    }


def _search_for_origin(node: Node, address: str, head: int, hint: Deployed | None) -> Origin | None:
    """By the block in which the code appeared, which takes the state from then."""
    try:
        hinted = hint and hint.block <= head and _appeared_in(node, address, hint.block)
        number = hint.block if hint and hinted else _first_block_with_code(node, address, head)
    except ShiftoraError:
        return None
    with suppress(ShiftoraError):
        block = node.ask(calls.block(number))
        if origin := _origin_among(node, address, number, block.transactions):
            return origin
        traces = traces_in(node, node.ask(calls.chain_id()), block)
        for transaction, trace in zip(block.transactions, traces, strict=True):
            if frame := creations_in_frames(trace.frames).get(address):
                return Origin(number, transaction, frame.input)
    return Origin(number)


def _origin_among(
    node: Node, address: str, block: int, transactions: list[Transaction]
) -> Origin | None:
    for transaction in transactions:
        for init_code in (code for at, code in creations_in(transaction) if at == address):
            receipt = node.ask(calls.receipt(transaction.hash).optional())
            if receipt is None or receipt.succeeded:
                return Origin(block, transaction, init_code)
    return None


def _appeared_in(node: Node, address: str, block: int) -> bool | None:
    """None if the node has dropped the state from then."""
    if not block:
        return False
    before, after = node.batch(*(calls.code(address, at).if_kept() for at in (block - 1, block)))
    return None if None in (before, after) else bool(after and not before)


def _first_block_with_code(node: Node, address: str, head: int) -> int:
    """Back from the head in growing steps, so that a young contract needs only recent state."""
    without, has, step = -1, head, 1
    while has - without > 1:
        probe = max(has - step, 0) if without < 0 else (without + has) // 2
        if node.ask(calls.code(address, probe)):
            has, step = probe, 2 * step
        else:
            without = probe
    return has
