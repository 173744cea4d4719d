"""A single write: review, approve, and hand it to the runner."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from eth_utils.hexadecimal import decode_hex

from shiftora.errors import ShiftoraError
from shiftora.rpc.fees import FeeChoice
from shiftora.rpc.signers import Unsigned
from shiftora.workflows.check.outcome import Outcome
from shiftora.workflows.deployment import Deployment
from shiftora.workflows.predict.prediction import Choices
from shiftora.workflows.predict.proposal import Proposal
from shiftora.workflows.predict.request import Request
from shiftora.workflows.predict.review import review
from shiftora.workflows.send.journal import JournalEntry, was_signed
from shiftora.workflows.send.runner import Deliver, Runner

Wanted = Callable[[JournalEntry], bool]


@dataclass(frozen=True)
class Writer:
    """The terminal, the page and the rehearsal differ only in these fields."""

    runner: Runner
    approve: Callable[[Proposal, list[str]], None]
    """Shown a review, and any warnings about its fees. It raises to turn the review down."""
    deliver: Callable[[Outcome, bool], None] = lambda _outcome, _last: None
    """Told each verdict, and whether it is the last, before the journal forgets the write."""
    fees: FeeChoice = field(default_factory=FeeChoice)
    out: Path | None = None
    """Where the last write's record goes."""

    def write(self, deployment: Deployment, request: Request) -> Outcome:
        """Make the writes that a request takes, beginning with one that a run left unfinished."""
        runner, chain_id = self.runner, deployment.manifest.chain_id
        name = f"{request.name} at {request.address_in(deployment)}"

        def is_last(outcome: Outcome) -> bool:
            return bool(outcome.exit_status) or request.is_fulfilled_by(outcome.plan)

        outcome = None
        while outcome is None or not is_last(outcome):
            with self._adding_sent_to_errors(
                chain_id, lambda entry: entry.request == name, outcome
            ):
                with runner.journal(chain_id) as journal:
                    outcome = None
                    if entry := journal.find(name):
                        self._note_unused_fees(entry)
                        outcome = runner.resume(journal, entry, self._delivery(is_last))
                    if outcome is None:
                        runner.settle_others(journal)
                if outcome is None:
                    warnings: list[str] = []
                    choices, account = Choices(self.fees, warnings.append), runner.signer.address
                    reviewed = review(deployment, account, request, choices, journal.least_nonce)
                    self.approve(reviewed, warnings)
                    outcome = self._send(reviewed, name, self._delivery(is_last))
        return outcome

    def submit(self, reviewed: Proposal) -> Outcome:
        """Make the write of a review that was made earlier."""
        plan, signer = reviewed.plan, self.runner.signer
        with self._adding_sent_to_errors(plan.chain_id, lambda entry: entry.plan == plan):
            signer.require_is(plan.sender, "the reviewed wallet")
            signer.require_exactly([reviewed.transaction(0)])
            self.approve(reviewed, [])
            return self._send(reviewed, f"submit {reviewed.digest}", self._delivery(lambda _: True))

    def _send(self, reviewed: Proposal, request: str, deliver: Deliver) -> Outcome:
        runner = self.runner
        with runner.journal(reviewed.plan.chain_id) as journal:
            # The journal was not held while the user read the review, so it is looked at again.
            entry = next((e for e in journal.entries if e.plan == reviewed.plan), None)
            entry = entry or journal.find(request)
            resumed = entry and runner.resume(journal, entry, deliver)
            return resumed or runner.send(journal, reviewed, [0], request, deliver)

    def _delivery(self, is_last: Callable[[Outcome], bool]) -> Deliver:
        def deliver(outcome: Outcome) -> None:
            last = is_last(outcome)
            self.deliver(outcome.saved(self.out if last else None, self.runner.say), last)

        return deliver

    @contextmanager
    def _adding_sent_to_errors(
        self, chain_id: int, wanted: Wanted, earlier: Outcome | None = None
    ) -> Iterator[None]:
        """An error says whether a transaction is under way, even if the node cannot be reached."""
        where = self.runner.home, chain_id, self.runner.signer.address
        resumed = was_signed(*where, wanted)
        try:
            yield
        except ShiftoraError as error:
            sent = earlier is not None or was_signed(*where, wanted)
            error.facts |= {"sent": sent, "resumed": resumed and sent}
            raise

    def _note_unused_fees(self, entry: JournalEntry) -> None:
        if entry.flight.newest and not entry.flight.seen:
            cap, fees = Unsigned.from_signed(decode_hex(entry.flight.newest)).fee_cap, self.fees
            more_tip = (fees.tip or 0) > (cap.max_priority_fee_per_gas or 0)
            if more_tip or fees.max_fee not in (None, cap.max_fee_per_gas):
                self.runner.say(
                    "This write is already signed, so --max-fee and --tip do not change it; "
                    "`shiftora speed-up` takes them"
                )
