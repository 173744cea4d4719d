"""A wallet's journal: what it has signed on one chain and not yet seen settled.

Entries are on disk before anything is sent, and one process at a time holds the journal.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from shiftora.errors import NotKnownYet
from shiftora.evidence.document import Count, Document, Hash, Part
from shiftora.evidence.review import Review
from shiftora.rpc import calls
from shiftora.rpc.flight import Flight
from shiftora.rpc.node import Node
from shiftora.rpc.snapshot import require_chain
from shiftora.workflows import documents


class Entry(Part):
    genesis: Hash | None
    """Development chains share their ids, so the first block tells them apart."""
    request: str
    """What was asked for: an intent at a contract, or a contract of a preview."""
    flight: Flight
    """It has no signed bytes once the node has rejected them."""
    review: Review | None


class Settled(Part):
    """The wallet's last mined transaction. A node that is not past it is lagging."""

    genesis: Hash | None
    hash: Hash
    nonce: Count


class Entries(Document):
    KIND = "journal"

    settled: Settled | None
    entries: list[Entry]


class Journal:
    def __init__(self, path: Path, genesis: str | None) -> None:
        stored = documents.load(Entries, path) if path.exists() else None
        self._path, self._genesis = path, genesis
        self._entries = list(stored.entries) if stored else []
        self._settled = stored.settled if stored else None

    @property
    def entries(self) -> list[Entry]:
        return [entry for entry in self._entries if self._is_ours(entry.genesis)]

    @property
    def settled(self) -> Settled | None:
        return self._settled if self._settled and self._is_ours(self._settled.genesis) else None

    def find(self, request: str) -> Entry | None:
        return next((entry for entry in self.entries if entry.request == request), None)

    def add(self, request: str, flight: Flight, review: Review | None) -> Entry:
        entry = Entry(genesis=self._genesis, request=request, flight=flight, review=review)
        self._entries.append(entry)
        self._save()
        return entry

    def reject(self, entry: Entry) -> None:
        """Never send it again, but look for it once more: the node may have been wrong."""
        entry.flight.signed = None
        self._save()

    def remove(self, entry: Entry, mined_as: str | None = None) -> None:
        self._entries.remove(entry)
        if mined_as:
            self._settled = Settled(genesis=self._genesis, hash=mined_as, nonce=entry.flight.nonce)
        self._save()

    def _is_ours(self, genesis: str | None) -> bool:
        return None in (genesis, self._genesis) or genesis == self._genesis

    def _save(self) -> None:
        documents.save(Entries(settled=self._settled, entries=self._entries), self._path)


@contextmanager
def journal(
    folder: Path, node: Node, chain_id: int, account: str, timeout: float
) -> Iterator[Journal]:
    require_chain(node, node.ask(calls.chain_id()), chain_id)
    try:
        genesis = node.ask(calls.block_hash(0).optional())
    except NotKnownYet:
        genesis = None
    path = folder / "journal" / f"{chain_id}-{account}.json"
    documents.reserve(Entries, path)
    try:
        lock = FileLock(path.with_suffix(".lock")).acquire(timeout=timeout)
    except Timeout:
        raise NotKnownYet(f"another Shiftora process is sending from {account}") from None
    with lock:
        yield Journal(path, genesis)
