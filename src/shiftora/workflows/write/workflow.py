"""The write workflow: review, approve, recheck, sign, send and verify."""

from collections.abc import Callable
from dataclasses import dataclass, field

from shiftora.evidence.review import AnyReview, Prediction
from shiftora.rpc.fees import FeeChoice
from shiftora.workflows.deployment import Deployment
from shiftora.workflows.verify.outcome import Outcome
from shiftora.workflows.write.review import ReviewChoices, Wanted, contract_of, review
from shiftora.workflows.write.sender import Sender


@dataclass(frozen=True)
class Writer:
    """The terminal, the page and the rehearsal differ only in these fields."""

    sender: Sender
    """Holds the signer."""
    approve: Callable[[AnyReview, list[str]], None]
    """Shown a review, and any warnings about its fees. It raises to turn the review down."""
    deliver: Callable[[Outcome, bool], None] = lambda _outcome, _last: None
    """Told each verdict, and whether it is the last, before the journal forgets the write."""
    fees: FeeChoice = field(default_factory=FeeChoice)

    def write(self, deployment: Deployment, wanted: Wanted) -> Outcome:
        """Make the writes that a request takes, beginning with one that a run left unfinished."""
        sender, chain_id = self.sender, deployment.manifest.chain_id
        request = f"{wanted.name} at {contract_of(deployment, wanted)}"

        def is_last(outcome: Outcome) -> bool:
            claim = outcome.claim
            if outcome.exit_status or not isinstance(claim, Prediction):
                return True
            return wanted.fulfilled_by(claim.after)

        def deliver(outcome: Outcome) -> None:
            self.deliver(outcome, is_last(outcome))

        while True:
            outcome, least_nonce = sender.resume(chain_id, request, self.fees, deliver)
            if outcome is None:
                warnings: list[str] = []
                choices = ReviewChoices(self.fees, warn=warnings.append, least_nonce=least_nonce)
                reviewed = review(deployment, sender.signer.address, wanted, choices)
                self.approve(reviewed, warnings)
                outcome = sender.submit(reviewed, request, deliver)
            if is_last(outcome):
                return outcome

    def submit(self, reviewed: AnyReview) -> Outcome:
        """Make the write of a review that was made earlier."""
        self.approve(reviewed, [])
        request = f"submit {reviewed.digest}"
        return self.sender.submit(reviewed, request, lambda outcome: self.deliver(outcome, True))
