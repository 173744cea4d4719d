"""What the page sends to the write routes."""

import functools
import operator
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field

from shiftora.evidence.document import Address, Count, Hash, Part
from shiftora.evidence.plan import Plan
from shiftora.games import GAMES
from shiftora.games.game import Intent
from shiftora.games.registry import game_class
from shiftora.rpc.flight import UNKNOWN_HASH, Flight, Sighting


class Body(Part):
    model_config = ConfigDict(defer_build=False)  # FastAPI warns of a model that is built late


class CommitPractice(Body):
    kind: Literal["commit"]
    game: str = Field(pattern="^[0-9a-z]{1,64}$", description="A practice game's id.")


if TYPE_CHECKING:
    Asked = Intent | CommitPractice
else:
    _intents = (intent for name in GAMES for intent in game_class(name).intents)
    Asked = functools.reduce(operator.or_, _intents, CommitPractice)


class ReviewRequest(Body):
    account: Address
    intent: Annotated[Asked, Field(discriminator="kind")]


class ReviewBody(Body):
    review: dict[str, Any] = Field(description="As POST /chain/reviews gave it.")


class FlightJson(Body):
    """A `Flight` that may lack its hash, and never has signed bytes to broadcast."""

    hash: Hash | None = None
    sender: Address | None = None
    nonce: Count | None = None
    seen: Sighting | None = None

    def of(self, review: Plan) -> Flight:
        nonce = (review.nonce or 0) if self.nonce is None else self.nonce
        sender = self.sender or review.sender
        return Flight(hash=self.hash or UNKNOWN_HASH, sender=sender, nonce=nonce, seen=self.seen)

    @classmethod
    def from_flight(cls, flight: Flight) -> Self:
        known = None if flight.hash == UNKNOWN_HASH else flight.hash
        return cls(hash=known, sender=flight.sender, nonce=flight.nonce, seen=flight.seen)


class Followed(ReviewBody):
    flight: FlightJson = Field(
        FlightJson(),
        description="At first the wallet's hash, if any; then as the last answer gave it.",
    )
