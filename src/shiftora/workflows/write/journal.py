"""A wallet's journal: what it has signed on one chain and not yet seen settled.

Entries are on disk before anything is sent, and one process at a time holds the journal.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from shiftora.errors import BadInput, NotKnownYet, Refused
from shiftora.evidence.document import Count, Document, Hash, NewerVersion, Part, read_json
from shiftora.evidence.review import AnyReview
from shiftora.rpc import calls
from shiftora.rpc.flight import Flight, Version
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
    review: AnyReview | None


class Settled(Part):
    """The wallet's last mined transaction. A node that is not past it is lagging."""

    genesis: Hash | None
    hash: Hash
    nonce: Count


class Entries(Document):
    KIND = "journal"
    VERSION = 2

    settled: Settled | None
    entries: list[Entry]

    @property
    def version(self) -> int:
        """Version 2 added replacements, and can hold a version 2 review."""
        reviews = (entry.review.version for entry in self.entries if entry.review)
        return 2 if any(entry.flight.later for entry in self.entries) else max(reviews, default=1)


class Journal:
    def __init__(self, path: Path, genesis: str | None) -> None:
        stored = _load(path)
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

    def add(self, request: str, flight: Flight, review: AnyReview | None) -> Entry:
        entry = Entry(genesis=self._genesis, request=request, flight=flight, review=review)
        self._entries.append(entry)
        self._save()
        return entry

    def reject(self, entry: Entry) -> None:
        """Never send it again, but look for it once more: the node may have been wrong."""
        entry.flight.reject()
        self._save()

    def add_version(self, entry: Entry, version: Version) -> None:
        entry.flight.later = [*entry.flight.later, version]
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
    path = folder / "journal" / f"{chain_id}-{account}.json"
    lock = FileLock(path.with_suffix(".lock"))
    try:
        try:
            held = lock.acquire(timeout=min(timeout, 1))
        except Timeout:
            say(f"Waiting for another Shiftora process with {account}; that one is safe to stop")
            held = lock.acquire(timeout=max(timeout - 1, 0))
    except Timeout:
        raise NotKnownYet(f"another Shiftora process is sending from {account}") from None
    except OSError as error:
        raise BadInput(
            f"cannot use the journal's lock, {error.filename or lock.lock_file}: {error.strerror}; "
            "remove it or make it yours, or set SHIFTORA_HOME to another folder"
        ) from None
    with held:
        yield Journal(path, genesis)


def _load(path: Path) -> Entries | None:
    if not path.exists():
        return None
    content = documents.read_bytes(path)
    try:
        return Entries.from_json(read_json(content))
    except NewerVersion as error:
        raise BadInput(f"{path}: {error}") from None
    except (BadInput, Refused) as error:
        raise BadInput(
            f"the journal {path} is damaged: {error}. It may list a signed transaction; delete it "
            "once you have checked that the wallet has none pending"
        ) from None
