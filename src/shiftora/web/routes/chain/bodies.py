"""What the page sends to the write routes."""

from typing import Annotated, Any, Literal

from pydantic import Field

from shiftora.evidence.document import Address, Count, Hash, Part
from shiftora.rpc.flight import Sighting
from shiftora.web.routes.game_json import Givens, OneToNine
from shiftora.workflows.write import intents
from shiftora.workflows.write.intents import Intent


class Bare(Part):
    kind: Literal["reset", "undo", "redo"]

    def intent(self) -> Intent[Any]:
        if self.kind == "reset":
            return intents.reset()
        return intents.undo() if self.kind == "undo" else intents.redo()


class SlideTile(Part):
    kind: Literal["slide"]
    cell: int = Field(ge=0, le=8)

    def intent(self) -> Intent[Any]:
        return intents.slide(self.cell)


class Start(Part):
    kind: Literal["start"]
    givens: Givens

    def intent(self) -> Intent[Any]:
        return intents.start(tuple(map(int, self.givens)))


class Place(Part):
    kind: Literal["place"]
    row: OneToNine
    column: OneToNine
    digit: OneToNine

    def intent(self) -> Intent[Any]:
        return intents.place(self.row, self.column, self.digit)


class Goto(Part):
    kind: Literal["goto"]
    position: Count

    def intent(self) -> Intent[Any]:
        return intents.goto(self.position)


class Commit(Part):
    kind: Literal["commit"]
    game: str = Field(pattern="^[0-9a-z]{1,64}$", description="A practice game's id.")


class ReviewRequest(Part):
    account: Address
    intent: Annotated[Bare | SlideTile | Start | Place | Goto | Commit, Field(discriminator="kind")]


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
