"""The write workflow: review, approve, recheck, sign, send and verify."""

from collections.abc import Callable
from dataclasses import dataclass, field

from shiftora.evidence.review import Review
from shiftora.games.game import Intent
from shiftora.rpc.fees import FeeChoice
from shiftora.workflows.deployment import Deployment
from shiftora.workflows.verify.outcome import Outcome
from shiftora.workflows.write.review import review
from shiftora.workflows.write.sender import Sender


@dataclass(frozen=True)
class Writer:
    """The terminal, the page and the rehearsal differ only in these fields."""

    sender: Sender
    """Holds the signer."""
    approve: Callable[[Review], None]
    """Raises to turn a review down."""
    deliver: Callable[[Outcome, bool], None] = lambda _outcome, _last: None
    """Told each verdict, and whether it is the last, before the journal forgets the write."""
    fees: FeeChoice = field(default_factory=FeeChoice)

    def write(self, deployment: Deployment, intent: Intent) -> Outcome:
        """Make the writes that an intent takes, beginning with one that a run left unfinished."""
        sender = self.sender
        request = f"{intent.name} at {deployment.address(deployment.game(intent.GAME))}"

        def is_last(outcome: Outcome) -> bool:
            claim = outcome.claim
            return bool(outcome.exit_status or not claim or intent.fulfilled_by(claim.after))

        def deliver(outcome: Outcome) -> None:
            self.deliver(outcome, is_last(outcome))

        while True:
            outcome, least_nonce = sender.resume(deployment.manifest.chain_id, request, deliver)
            if outcome is None:
                reviewed = review(deployment, sender.signer.address, intent, self.fees, least_nonce)
                self.approve(reviewed)
                outcome = sender.submit(reviewed, request, deliver)
            if is_last(outcome):
                return outcome

    def submit(self, reviewed: Review) -> Outcome:
        """Make the write of a review that was made earlier."""
        self.approve(reviewed)
        request = f"submit {reviewed.digest}"
        return self.sender.submit(reviewed, request, lambda outcome: self.deliver(outcome, True))
