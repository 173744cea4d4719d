"""What a manifest keeps of each release."""

from itertools import count
from typing import Any, Literal, Self

import pydantic

from shiftora.evidence.checks import Verdict
from shiftora.evidence.document import Count, Hash, Part


class ViewAnswer(Part):
    """What a view with no arguments answers, in the form of an event's field."""

    contract: str
    view: str
    answer: Any


class MinedStep(Part):
    """What became of one step of a release."""

    step: Count
    """Its index in the preview."""
    transaction: Hash
    verdict: Verdict

    @property
    def ran(self) -> bool:
        """Whether it had its effects, so that to send it again would repeat them."""
        return self.verdict in ("matched", "not checked", "diverged")

    @property
    def stops_the_release(self) -> bool:
        return self.verdict not in ("matched", "not checked")


class ReleaseLog(Part):
    """How far a release has got. One with a salt needs none, as its contracts show that."""

    preview_digest: Hash
    steps: Count
    transactions: list[Hash] = pydantic.Field(min_length=1)
    """One for each step that ran, in order. A Safe's batch stands once for each of its steps."""
    unmatched: list[MinedStep] = []
    """The steps with any other verdict than `matched`, whether they ran or not."""
    views: list[ViewAnswer] = []
    """As the finished release was to leave the contracts that it touched."""
    diverged_views: list[ViewAnswer] = []
    """What the chain answered after the last step, where that is not what was previewed."""
    closed_by: Hash | None = None
    """If it stopped: the preview digest of the later release that took over from it."""

    @property
    def mined(self) -> list[MinedStep]:
        """Every step that ran, reverted or lost its nonce, in order."""
        steps = {each.step: each for each in self.unmatched if not each.ran}
        verdicts = {each.step: each.verdict for each in self.unmatched}
        indexes = (index for index in count() if index not in steps)
        for index, hash_ in zip(indexes, self.transactions, strict=False):
            verdict = verdicts.get(index, "matched")
            steps[index] = MinedStep(step=index, transaction=hash_, verdict=verdict)
        return [steps[index] for index in sorted(steps)]

    @property
    def state(self) -> Literal["finished", "closed", "open"]:
        """An open release is under way, or has stopped and no later one has closed it."""
        stopped = self.diverged_views or any(each.stops_the_release for each in self.unmatched)
        if len(self.transactions) == self.steps and not stopped:
            return "finished"
        return "closed" if self.closed_by else "open"

    def closed(self, by: str) -> Self:
        """The later release was approved on the chain as it is, so that is what now counts."""
        views = {(each.contract, each.view): each for each in (*self.views, *self.diverged_views)}
        return self.model_copy(update={"closed_by": by, "views": list(views.values())})
