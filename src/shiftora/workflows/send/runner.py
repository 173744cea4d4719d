"""The runner. For each transaction: recheck, sign, journal, send, follow.

It sends a request once, and a rerun after any interruption resumes it.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from eth_utils.hexadecimal import encode_hex

from shiftora import files
from shiftora.errors import NotKnownYet, ShiftoraError
from shiftora.evidence.document import hash_of
from shiftora.evidence.plan import Plan
from shiftora.rpc import calls
from shiftora.rpc.flight import IN_POOL, ONE_LOOK, Flight, Rejected, Version, Wait, is_known, send
from shiftora.rpc.node import Node, NodeError
from shiftora.rpc.signers import Signatory, Unsigned
from shiftora.rpc.snapshot import Snapshot
from shiftora.workflows.check.landed import follow_to_outcome
from shiftora.workflows.check.outcome import Outcome
from shiftora.workflows.predict.proposal import Proposal
from shiftora.workflows.predict.recheck import recheck
from shiftora.workflows.send.journal import Journal, JournalEntry, open_journal
from shiftora.workflows.store import documents
from shiftora.workflows.store.contracts import Contracts
from shiftora.workflows.store.records import record_file

Deliver = Callable[[Outcome], None]
"""Given each outcome before the journal forgets its transaction."""


@dataclass(frozen=True)
class Runner:
    node: Node
    signer: Signatory
    wait: Wait = field(default_factory=Wait)
    home: Path = field(default_factory=files.home)
    """Holds the journal, and a copy of every record."""
    say: Callable[[str], None] = lambda _: None
    contracts: Contracts = field(default_factory=Contracts)
    """For naming the events that were not predicted."""
    keeps_matched_records: bool = True
    """A release keeps those beside its manifest instead."""

    def journal(self, chain_id: int) -> AbstractContextManager[Journal]:
        account, timeout = self.signer.address, self.wait.timeout
        return open_journal(self.home, self.node, chain_id, account, timeout, self.say)

    def resume(
        self, journal: Journal, entry: JournalEntry, deliver: Deliver, plan: Plan | None = None
    ) -> Outcome | None:
        """Finish what an earlier run signed. None if that came to nothing, so that it may be
        signed anew. `plan` is what to hold it to, if that says more than the entry's own."""
        plan, arrived = plan or entry.plan, False
        if entry.flight.newest:
            self.say(f"Resuming {entry.flight.newest_hash}, which was signed earlier")
            arrived = bool(entry.flight.seen) or self._broadcast(journal, entry)
        else:
            outcome = self._follow(entry.flight.without_bytes(), plan, ONE_LOOK)
            if not (_was_mined_itself(outcome) or is_known(self.node, entry.flight)):
                journal.remove(entry)
                return None
        outcome = self._follow(entry.flight, plan, self.wait, arrived)
        if outcome.finding.verdict == "reorged" and entry.flight.seen:
            journal.mark_unmined(entry)
        return self._close(journal, entry, replace(outcome, resumed=True), deliver)

    def send(
        self,
        journal: Journal,
        proposal: Proposal,
        steps: Sequence[int],
        request: str,
        deliver: Deliver,
        before_signing: Callable[[Snapshot], None] = lambda _: None,
    ) -> Outcome:
        """Make the first of these steps, once all have passed the recheck. They are approved."""
        self.settle_others(journal)
        not_before = self._last_block(journal)
        transaction, snapshot = recheck(self.node, proposal, steps, not_before, journal.least_nonce)
        before_signing(snapshot)
        version = self._sign(transaction)
        flight = Flight(**dict(version), sender=self.signer.address, nonce=transaction.nonce)
        entry = journal.add(request, flight, proposal.part(steps[:1]))
        self.say(f"Sending {flight.hash}")
        arrived = self._broadcast(journal, entry)
        outcome = self._follow(flight, entry.plan, self.wait, arrived)
        return self._close(journal, entry, outcome, deliver)

    def send_version(
        self, journal: Journal, entry: JournalEntry, transaction: Unsigned, deliver: Deliver
    ) -> Outcome:
        """Sign and send another version of an entry's transaction, and follow its nonce."""
        version = self._sign(transaction)
        journal.add_version(entry, version)
        self.say(f"Sending {version.hash}")
        arrived = self._broadcast(journal, entry)
        outcome = self._follow(entry.flight, entry.plan, self.wait, arrived)
        deliver(outcome)
        self._note_if_mined(journal, entry, outcome)
        return outcome

    def settle_others(self, journal: Journal) -> None:
        """Before a new nonce is used, learn what became of each earlier transaction."""
        for entry in journal.entries:
            if entry.flight.seen or entry not in journal.entries:
                continue
            hash_ = entry.flight.newest_hash
            outcome = self._follow(entry.flight.without_bytes(), entry.plan, ONE_LOOK)
            if outcome.settled:
                self.say(f"An earlier write, {hash_}, came out {outcome.finding.verdict}")
                self._note_if_mined(journal, entry, outcome)
            elif is_known(self.node, entry.flight):
                raise NotKnownYet(
                    f"an earlier write is pending as {hash_}; wait for it, or run "
                    "`shiftora speed-up` or `shiftora cancel`",
                    transaction_hash=hash_,
                )
            elif entry.flight.newest:
                self.say(f"An earlier write, {hash_}, was never mined; its nonce is free")
                journal.withdraw(entry)

    def _sign(self, transaction: Unsigned) -> Version:
        """The only place where anything is signed."""
        signed = self.signer.sign(transaction)
        return Version(hash=hash_of(signed), signed=encode_hex(signed))

    def _broadcast(self, journal: Journal, entry: JournalEntry) -> bool:
        """Whether the node is known to have it."""
        flight = entry.flight
        try:
            return send(self.node, flight, replacing=flight.newest != flight.signed) is None
        except Rejected:
            journal.reject(entry)
            raise
        except KeyboardInterrupt:
            raise NotKnownYet(
                "interrupted while sending; run the same command again to resume",
                verdict="pending",
                transaction_hash=flight.newest_hash,
            ) from None

    def _follow(self, flight: Flight, plan: Plan, wait: Wait, arrived: bool = False) -> Outcome:
        followed = flight.model_copy(deep=True)
        outcome = follow_to_outcome(self.node, plan, followed, wait, self.contracts)
        seen = outcome.settled or outcome.finding == IN_POOL or bool(followed.seen)
        outcome = replace(outcome, sent=arrived or seen)
        wanted = self.keeps_matched_records or outcome.finding.verdict != "matched"
        if not (outcome.record and plan.steps and wanted):
            return outcome
        path = record_file(self.home / "records", outcome.transaction_hash)
        try:
            documents.save(outcome.record, path)
        except ShiftoraError as error:
            self.say(f"The record was not kept: {error}")
            return outcome
        return replace(outcome, saved_at=path)

    def _close(
        self, journal: Journal, entry: JournalEntry, outcome: Outcome, deliver: Deliver
    ) -> Outcome:
        """The verdict comes first: until the user has it, a rerun must find this write again."""
        deliver(outcome)
        try:
            if outcome.settled:
                journal.remove(entry, mined_as=outcome.transaction_hash)
        except ShiftoraError as error:
            self.say(f"The journal still lists this write: {error}")
        return outcome

    def _note_if_mined(self, journal: Journal, entry: JournalEntry, outcome: Outcome) -> None:
        """If the write was made, running its command again must not make it a second time."""
        if outcome.mined and _was_mined_itself(outcome):
            journal.mark_mined(entry, outcome.mined)
        elif outcome.settled:
            journal.remove(entry, mined_as=outcome.transaction_hash)

    def _last_block(self, journal: Journal) -> int:
        """Read before this block, the wallet's last write could be signed again as a new one."""
        with suppress(NotKnownYet, NodeError):
            if journal.settled and (receipt := self.node.ask(calls.receipt(journal.settled.hash))):
                return receipt.block
        return 0


def _was_mined_itself(outcome: Outcome) -> bool:
    return outcome.settled and outcome.finding.verdict != "replaced"
