"""What the page sends to the write routes."""

import functools
import operator
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from shiftora.evidence.document import Address, Count, Hash, Part
from shiftora.games import GAMES
from shiftora.games.game import Intent
from shiftora.games.registry import game_class
from shiftora.rpc.flight import Sighting


class CommitPractice(Part):
    kind: Literal["commit"]
    game: str = Field(pattern="^[0-9a-z]{1,64}$", description="A practice game's id.")


if TYPE_CHECKING:
    Asked = Intent | CommitPractice
else:
    _intents = (intent for name in GAMES for intent in game_class(name).intents)
    Asked = functools.reduce(operator.or_, _intents, CommitPractice)


class ReviewRequest(Part):
    account: Address
    intent: Annotated[Asked, Field(discriminator="kind")]


class Reviewed(Part):
    review: dict[str, Any] = Field(description="As POST /chain/reviews gave it.")


class FlightJson(Part):
    """A `Flight` that may lack its hash, and never has signed bytes to broadcast."""

    hash: Hash | None = None
    sender: Address | None = None
    nonce: Count | None = None
    seen: Sighting | None = None


class Followed(Reviewed):
    flight: FlightJson = Field(
        FlightJson(),
        description="At first the wallet's hash, if any; then as the last answer gave it.",
    )
