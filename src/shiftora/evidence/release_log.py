"""What a manifest keeps of each release."""

from typing import Any

import pydantic

from shiftora.evidence.document import Count, Hash, Part


class ViewAnswer(Part):
    """What a view with no arguments answers, in the form of an event's field."""

    contract: str
    view: str
    answer: Any


class ReleaseLog(Part):
    """How far a release has got. One with a salt needs none, as its contracts show that."""

    preview_digest: Hash
    steps: Count
    transactions: list[Hash] = pydantic.Field(min_length=1)
    """One for each step that is made. A Safe's batch stands once for each of its steps."""
    views: list[ViewAnswer] = []
    """As the finished release left the contracts that it touched."""
