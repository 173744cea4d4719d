"""A wallet's journal: what it has signed on one chain and not yet seen settled.

Entries are on disk before anything is sent, and one process at a time holds the journal.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from shiftora.errors import BadInput, NotKnownYet, Refused
from shiftora.evidence.document import Count, Document, Hash, NewerVersion, Part, read_json
from shiftora.evidence.facts import Mined
from shiftora.evidence.plan import Plan
from shiftora.rpc import calls
from shiftora.rpc.flight import Flight, Sighting, Version
from shiftora.rpc.node import Node
from shiftora.rpc.snapshot import require_chain
from shiftora.workflows.store import documents


class JournalEntry(Part):
    """It stays until the command that asked for it has given its verdict.

    So a command that is run again finds its own transaction, whatever the wallet did in between.
    """

    genesis: Hash | None
    """Development chains share their ids, so the first block tells them apart."""
    request: str
    """What was asked for: a write to a contract, or a step of a preview."""
    flight: Flight
    """It has no signed bytes once they are never to be sent again."""
    plan: Plan
    """The step that the transaction makes."""


class Settled(Part):
    """The wallet's last mined transaction. A node that is not past it is lagging."""

    genesis: Hash | None
    hash: Hash
    nonce: Count


class Entries(Document):
    KIND = "journal"

    settled: Settled | None
    entries: list[JournalEntry]


class Journal:
    def __init__(self, path: Path, genesis: str | None) -> None:
        stored = _load(path)
        self._path, self._genesis = path, genesis
        self._entries = list(stored.entries) if stored else []
        self._settled = stored.settled if stored else None

    @property
    def entries(self) -> list[JournalEntry]:
        return [entry for entry in self._entries if self._is_ours(entry.genesis)]

    @property
    def settled(self) -> Settled | None:
        return self._settled if self._settled and self._is_ours(self._settled.genesis) else None

    def find(self, request: str) -> JournalEntry | None:
        return next((entry for entry in self.entries if entry.request == request), None)

    @property
    def least_nonce(self) -> int:
        return self.settled.nonce + 1 if self.settled else 0

    def add(self, request: str, flight: Flight, plan: Plan) -> JournalEntry:
        entry = JournalEntry(genesis=self._genesis, request=request, flight=flight, plan=plan)
        self._entries.append(entry)
        self._save()
        return entry

    def reject(self, entry: JournalEntry) -> None:
        """Never send its newest version again, but look for it: the node may have been wrong."""
        entry.flight.reject()
        self._save()

    def withdraw(self, entry: JournalEntry) -> None:
        """Never send any version again. Another node may still hold one, so it is looked for."""
        while entry.flight.newest:
            entry.flight.reject()
        self._save()

    def add_version(self, entry: JournalEntry, version: Version) -> None:
        entry.flight.later = [*entry.flight.later, version]
        self._save()

    def mark_mined(self, entry: JournalEntry, mined: Mined) -> None:
        """Keep it, with all that is needed to find it again, for its own command to report."""
        flight, hash_ = entry.flight, mined.transaction.hash
        flight.seen = Sighting(block=mined.header.number, block_hash=mined.header.hash)
        if hash_ not in flight.hashes:
            flight.later = [*flight.later, Version(hash=hash_, signed=None)]
        self._spend(entry, hash_)
        self._save()

    def mark_unmined(self, entry: JournalEntry) -> None:
        """Its block has left the chain, so the next run sends it again."""
        entry.flight.seen = None
        self._save()

    def remove(self, entry: JournalEntry, mined_as: str | None = None) -> None:
        if mined_as:
            self._spend(entry, mined_as)
        self._entries.remove(entry)
        self._save()

    def _spend(self, entry: JournalEntry, hash_: str) -> None:
        """Whatever else was withdrawn from that nonce can no longer be mined."""
        nonce = entry.flight.nonce
        if nonce >= self.least_nonce or not entry.flight.seen:
            self._settled = Settled(genesis=self._genesis, hash=hash_, nonce=nonce)
        for other in self.entries:
            flight = other.flight
            if other is not entry and flight.nonce == nonce and hash_ not in flight.hashes:
                self._entries.remove(other)

    def _is_ours(self, genesis: str | None) -> bool:
        return None in (genesis, self._genesis) or genesis == self._genesis

    def _save(self) -> None:
        documents.save(Entries(settled=self._settled, entries=self._entries), self._path)


@contextmanager
def open_journal(
    folder: Path,
    node: Node,
    chain_id: int,
    account: str,
    timeout: float,
    say: Callable[[str], None] = lambda _: None,
) -> Iterator[Journal]:
    require_chain(node, node.ask(calls.chain_id()), chain_id)
    try:
        genesis = node.ask(calls.block_hash(0).optional())
    except NotKnownYet:
        genesis = None
    path = _file(folder, chain_id, account)
    lock = FileLock(path.with_suffix(".lock"))
    try:
        try:
            acquired = lock.acquire(timeout=min(timeout, 1))
        except Timeout:
            say(f"Waiting for another Shiftora process with {account}; that one is safe to stop")
            acquired = lock.acquire(timeout=max(timeout - 1, 0))
    except Timeout:
        raise NotKnownYet(f"another Shiftora process is sending from {account}") from None
    except OSError as error:
        raise BadInput(
            f"cannot use the journal's lock, {error.filename or lock.lock_file}: {error.strerror}; "
            "remove it or make it yours, or set SHIFTORA_HOME to another folder"
        ) from None
    with acquired:
        yield Journal(path, genesis)


def was_signed(
    folder: Path, chain_id: int, account: str, wanted: Callable[[JournalEntry], bool]
) -> bool:
    """Whether an earlier run has a transaction under way. This needs no node, and takes no lock."""
    with suppress(BadInput):
        entries = Journal(_file(folder, chain_id, account), None).entries
        return any(wanted(each) and each.flight.newest for each in entries)
    return False


def _file(folder: Path, chain_id: int, account: str) -> Path:
    return folder / "journal" / f"{chain_id}-{account}.json"


def _load(path: Path) -> Entries | None:
    if not path.exists():
        return None
    content = documents.read_bytes(path)
    try:
        return documents.opened(Entries, read_json(content), path)
    except NewerVersion as error:
        raise BadInput(f"{path}: {error}") from None
    except (BadInput, Refused) as error:
        raise BadInput(
            f"the journal {path} is damaged: {error}. It may list a signed transaction; delete it "
            "once you have checked that the wallet has none pending"
        ) from None
