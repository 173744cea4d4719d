"""Sending with a local signer: once, and so that a rerun after any interruption resumes."""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from eth_utils.hexadecimal import decode_hex, encode_hex

from shiftora import files
from shiftora.errors import BadInput, NotKnownYet
from shiftora.evidence.cost import FeeCap
from shiftora.evidence.document import hash_of
from shiftora.evidence.review import AnyReview
from shiftora.rpc import calls
from shiftora.rpc.fees import FeeChoice
from shiftora.rpc.flight import Flight, Rejected, Version, Wait, send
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

    def submit(self, review: AnyReview, request: str, deliver: Deliver) -> Outcome:
        """Recheck, sign, send and verify. The caller has the user's approval of the review."""
        self.signer.require_is(review.account, "the reviewed wallet")
        with self.journal(review.chain_id) as held:
            if resumed := self._resume(held, lambda entry: entry.review == review, deliver):
                return resumed
            transaction = recheck(self.node, review, not_before=self._last_block(held))
            return self.settle(held, self._launch(held, transaction, request, review), deliver)

    def resume(
        self, chain_id: int, request: str, fees: FeeChoice, deliver: Deliver
    ) -> tuple[Outcome | None, int]:
        """The outcome of an interrupted run of this request, and the wallet's least next nonce."""
        with self.journal(chain_id) as held:
            if (entry := held.find(request)) and entry.flight.newest:
                self._note_unused(fees, Unsigned.inside(decode_hex(entry.flight.newest)).fee_cap)
            outcome = self._resume(held, lambda entry: entry.request == request, deliver)
            return outcome, held.settled.nonce + 1 if held.settled else 0

    def carry(self, held: Journal, request: str, prepare: Callable[[], Unsigned]) -> Flight:
        """Broadcast a request's transaction: the one in the journal, or else a new one."""
        if (entry := held.find(request)) and entry.flight.newest:
            self._relaunch(held, entry)
        else:
            if entry:
                held.remove(entry)
            entry = self._launch(held, prepare(), request, review=None)
        return entry.flight.model_copy()

    def replace(self, held: Journal, entry: Entry, transaction: Unsigned) -> None:
        """Broadcast another version of an entry's transaction."""
        version = self._sign(transaction)
        held.add_version(entry, version)
        self.say(f"Sending {version.hash}")
        self._send(held, entry)

    def settle(self, held: Journal, entry: Entry, deliver: Deliver) -> Outcome:
        return self.close(held, entry, self._outcome(entry, self.wait), deliver)

    def close(self, held: Journal, entry: Entry, outcome: Outcome, deliver: Deliver) -> Outcome:
        """The verdict comes first: until the user has it, a rerun must find this write again."""
        deliver(outcome)
        try:
            if outcome.settled:
                held.remove(entry, mined_as=outcome.transaction_hash)
        except BadInput as error:
            self.say(f"The journal still lists this write: {error}")
        return outcome

    def journal(self, chain_id: int) -> AbstractContextManager[Journal]:
        account = self.signer.address
        return journal(self.home, self.node, chain_id, account, self.wait.timeout, self.say)

    def _sign(self, transaction: Unsigned) -> Version:
        """The only place where anything is signed."""
        signed = self.signer.sign(transaction)
        return Version(hash=hash_of(signed), signed=encode_hex(signed))

    def _launch(
        self, held: Journal, transaction: Unsigned, request: str, review: AnyReview | None
    ) -> Entry:
        signed = dict(self._sign(transaction))
        flight = Flight(**signed, sender=self.signer.address, nonce=transaction.nonce)
        entry = held.add(request, flight, review)
        self.say(f"Sending {flight.hash}")
        self._send(held, entry)
        return entry

    def _relaunch(self, held: Journal, entry: Entry) -> None:
        self.say(f"Resuming {entry.flight.newest_hash}, which was signed earlier")
        self._send(held, entry)

    def _send(self, held: Journal, entry: Entry) -> None:
        try:
            send(self.node, entry.flight, replacing=entry.flight.newest != entry.flight.signed)
        except Rejected:
            held.reject(entry)
            raise
        except KeyboardInterrupt:
            raise NotKnownYet(
                "interrupted while sending; run the same command again to resume",
                verdict="pending",
                transaction_hash=entry.flight.newest_hash,
            ) from None

    def _note_unused(self, fees: FeeChoice, cap: FeeCap) -> None:
        if fees.max_fee not in (None, cap.max_fee_per_gas) or (fees.tip or 0) > (
            cap.max_priority_fee_per_gas or 0
        ):
            self.say(
                "This write is already signed, so --max-fee and --tip do not change it; "
                "`shiftora speed-up` takes them"
            )

    def _last_block(self, held: Journal) -> int:
        """Read before this block, the wallet's last write could be signed again as a new one."""
        with suppress(NotKnownYet, NodeError):
            if held.settled and (receipt := self.node.ask(calls.receipt(held.settled.hash))):
                return int(receipt["blockNumber"], 16)
        return 0

    def _resume(
        self, held: Journal, wanted: Callable[[Entry], bool], deliver: Deliver
    ) -> Outcome | None:
        """Finish the wanted write if it was begun, and close any other without sending it again."""
        for entry in [entry for entry in held.entries if entry.review]:
            if wanted(entry) and entry.flight.newest:
                self._relaunch(held, entry)
                return self.settle(held, entry, deliver)
            hash_ = entry.flight.newest_hash
            outcome = self._outcome(entry, Wait(timeout=0), resend=False)
            if wanted(entry) and outcome.record:
                return self.close(held, entry, outcome, deliver)
            if outcome.settled:
                self.say(f"An earlier write, {hash_}, came out {outcome.finding.verdict}")
            elif any(self.node.batch(*map(calls.transaction, entry.flight.hashes))):
                raise NotKnownYet(
                    f"an earlier write is pending as {hash_}; wait for it, or run "
                    "`shiftora speed-up` or `shiftora cancel`",
                    transaction_hash=hash_,
                )
            else:
                self.say(f"An earlier write, {hash_}, was never mined; its nonce is free")
            held.remove(entry, mined_as=outcome.transaction_hash if outcome.settled else None)
        return None

    def _outcome(self, entry: Entry, wait: Wait, resend: bool = True) -> Outcome:
        assert entry.review is not None
        flight = entry.flight.model_copy(deep=True)
        while not resend and flight.newest:
            flight.reject()
        outcome = conclude(self.node, entry.review, flight, wait)
        if outcome.record is None:
            return replace(outcome, transaction_hash=entry.flight.newest_hash)
        path = self.home / "records" / f"{outcome.transaction_hash}.json"
        try:
            documents.save(outcome.record, path)
        except BadInput as error:
            self.say(f"The record was not kept: {error}")
            return outcome
        return replace(outcome, saved_at=path)
