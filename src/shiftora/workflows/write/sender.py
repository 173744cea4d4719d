"""Sending with a local signer: once, and so that a rerun after any interruption resumes."""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from eth_utils.hexadecimal import encode_hex

from shiftora import files
from shiftora.errors import BadInput, NotKnownYet
from shiftora.evidence.document import hash_of
from shiftora.evidence.review import Review
from shiftora.rpc import calls
from shiftora.rpc.flight import Flight, Rejected, Wait, send
from shiftora.rpc.node import Node, NodeError
from shiftora.rpc.signers import Signatory, Unsigned
from shiftora.workflows import documents
from shiftora.workflows.verify.outcome import Outcome, conclude
from shiftora.workflows.write.journal import Entry, Journal, journal
from shiftora.workflows.write.review import recheck

Deliver = Callable[[Outcome], None]


@dataclass(frozen=True)
class Sender:
    node: Node
    signer: Signatory
    wait: Wait = field(default_factory=Wait)
    home: Path = field(default_factory=files.home)
    """Holds the journal, and a copy of every record."""
    say: Callable[[str], None] = lambda _: None

    def submit(self, review: Review, request: str, deliver: Deliver) -> Outcome:
        """Recheck, sign, send and verify. The caller has the user's approval of the review."""
        self.signer.require_is(review.account, "the reviewed wallet")
        with self.journal(review.chain_id) as held:
            if resumed := self._resume(held, lambda entry: entry.review == review, deliver):
                return resumed
            transaction = recheck(self.node, review, not_before=self._last_block(held))
            return self._settle(held, self.launch(held, transaction, request, review), deliver)

    def resume(self, chain_id: int, request: str, deliver: Deliver) -> tuple[Outcome | None, int]:
        """The outcome of an interrupted run of this request, and the wallet's least next nonce."""
        with self.journal(chain_id) as held:
            outcome = self._resume(held, lambda entry: entry.request == request, deliver)
            return outcome, held.settled.nonce + 1 if held.settled else 0

    def carry(self, held: Journal, request: str, prepare: Callable[[], Unsigned]) -> Flight:
        """Broadcast a request's transaction: the one in the journal, or else a new one."""
        if (entry := held.find(request)) and entry.flight.signed:
            self.relaunch(held, entry)
        else:
            if entry:
                held.remove(entry)
            entry = self.launch(held, prepare(), request, review=None)
        return entry.flight.model_copy()

    def journal(self, chain_id: int) -> AbstractContextManager[Journal]:
        return journal(self.home, self.node, chain_id, self.signer.address, self.wait.timeout)

    def launch(
        self, held: Journal, transaction: Unsigned, request: str, review: Review | None
    ) -> Entry:
        """The only place where anything is signed."""
        signed = self.signer.sign(transaction)
        flight = Flight(
            hash=hash_of(signed),
            sender=self.signer.address,
            nonce=transaction.nonce,
            signed=encode_hex(signed),
        )
        entry = held.add(request, flight, review)
        self.say(f"Sending {flight.hash}")
        self._send(held, entry)
        return entry

    def relaunch(self, held: Journal, entry: Entry) -> None:
        self.say(f"Resuming {entry.flight.hash}, which was signed earlier")
        self._send(held, entry)

    def _last_block(self, held: Journal) -> int:
        """Read before this block, the wallet's last write could be signed again as a new one."""
        with suppress(NotKnownYet, NodeError):
            if held.settled and (receipt := self.node.ask(calls.receipt(held.settled.hash))):
                return int(receipt["blockNumber"], 16)
        return 0

    def _send(self, held: Journal, entry: Entry) -> None:
        try:
            send(self.node, entry.flight)
        except Rejected:
            held.reject(entry)
            raise
        except KeyboardInterrupt:
            raise NotKnownYet(
                "interrupted while sending; run the same command again to resume",
                verdict="pending",
                transaction_hash=entry.flight.hash,
            ) from None

    def _resume(
        self, held: Journal, wanted: Callable[[Entry], bool], deliver: Deliver
    ) -> Outcome | None:
        """Finish the wanted write if it was begun, and close any other without sending it again."""
        for entry in [entry for entry in held.entries if entry.review]:
            if wanted(entry) and entry.flight.signed:
                self.relaunch(held, entry)
                return self._settle(held, entry, deliver)
            hash_ = entry.flight.hash
            outcome = self._outcome(entry, Wait(timeout=0), resend=False)
            if wanted(entry) and outcome.record:
                return self._close(held, entry, outcome, deliver)
            if outcome.settled:
                self.say(f"An earlier write, {hash_}, came out {outcome.finding.verdict}")
            elif self.node.ask(calls.transaction(hash_)):
                raise NotKnownYet(
                    f"an earlier write is pending as {hash_}; wait, or replace it from your wallet",
                    transaction_hash=hash_,
                )
            else:
                self.say(f"An earlier write, {hash_}, was never mined; its nonce is free")
            held.remove(entry, mined_as=outcome.transaction_hash if outcome.settled else None)
        return None

    def _settle(self, held: Journal, entry: Entry, deliver: Deliver) -> Outcome:
        return self._close(held, entry, self._outcome(entry, self.wait), deliver)

    def _close(self, held: Journal, entry: Entry, outcome: Outcome, deliver: Deliver) -> Outcome:
        """The verdict comes first: until the user has it, a rerun must find this write again."""
        deliver(outcome)
        try:
            if outcome.settled:
                held.remove(entry, mined_as=outcome.transaction_hash)
        except BadInput as error:
            self.say(f"The journal still lists this write: {error}")
        return outcome

    def _outcome(self, entry: Entry, wait: Wait, resend: bool = True) -> Outcome:
        assert entry.review is not None
        flight = entry.flight.model_copy(update={} if resend else {"signed": None})
        outcome = conclude(self.node, entry.review, flight, wait)
        if outcome.record is None:
            return outcome
        path = self.home / "records" / f"{outcome.transaction_hash}.json"
        try:
            documents.save(outcome.record, path)
        except BadInput as error:
            self.say(f"The record was not kept: {error}")
            return outcome
        return replace(outcome, saved_at=path)
