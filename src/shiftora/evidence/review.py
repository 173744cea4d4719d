"""What a write is predicted to do, and the review: that prediction with the terms for sending it.

A game's rules make a `Prediction`. For any other contract there is only the node's `Simulation`.
"""

from typing import Annotated, Any, ClassVar, Literal

import pydantic

from shiftora.errors import Refused
from shiftora.evidence.cost import FeeCap, RollupFees, worst_cost
from shiftora.evidence.document import Address, Count, Hash, Hex, Part, Sealed, added_later

LIFETIME = 60
"""Seconds for which a review may be submitted, unless its maker says otherwise."""
MAX_LIFETIME = 7 * 86_400

AGAIN = "make a new review"
NODES_WORD = "a simulation is the node's own word; no independent rules checked it"
"""Stored documents hold these very words."""

Digits = Annotated[str, pydantic.Field(pattern=r"^[0-9]{1,81}$")]


class GameState(Part):
    round: Count
    moves: Annotated[int, pydantic.Field(ge=0, lt=2**32)]
    board: Digits
    givens: Digits | None = None


class Write(Part):
    function: str
    args: list[Count | Hex | list[Count] | list[Digits]]
    """An array of numbers that may be too large for JSON holds them as decimal strings."""

    @property
    def has_large_numbers(self) -> bool:
        return any(isinstance(n, str) for arg in self.args if isinstance(arg, list) for n in arg)


class Log(Part):
    topics: list[Hash]
    data: Hex


class EmittedLog(Log):
    address: Address


class Prediction(Part):
    predicted_by: ClassVar[str] = "rules"

    chain_id: Count
    game: str
    contract: Address
    runtime_hash: Hash
    account: Address
    action: Write
    calldata: Hex
    before: GameState
    after: GameState
    event: Log


class Simulation(Part):
    predicted_by: Literal["simulation"] = "simulation"
    caveat: Annotated[str, pydantic.Field(pattern=f"^{NODES_WORD}$")] = NODES_WORD
    chain_id: Count
    name: str
    """The contract's name in the manifest."""
    contract: Address
    runtime_hash: Hash
    account: Address
    calldata: Hex
    abi: list[dict[str, Any]]
    """The function, then the predicted events that a build of the manifest declares."""
    events: list[EmittedLog]
    """Every log of the transaction, in order."""
    returned: Hex = "0x"
    """What the function returns. No receipt shows that, so it is compared only before signing."""


Claim = Prediction | Simulation


class Terms(Sealed):
    """What both kinds of review have."""

    KIND = "review"
    VERSION = 2

    block: Count
    """The block that every read was pinned to."""
    nonce: Count
    unmined: Count
    """The wallet's earlier transactions that were still waiting; they may change the outcome."""
    gas_estimate: Count
    gas_limit: Count
    fee_cap: FeeCap
    rollup_fees: RollupFees | None
    expires_at: Count
    """Unix time."""
    valid_for: Annotated[int, pydantic.Field(ge=1, le=MAX_LIFETIME)] = added_later(LIFETIME)

    @property
    def version(self) -> int:
        first = isinstance(self, Prediction) and not self.action.has_large_numbers
        return 1 if first and self.valid_for == LIFETIME else 2

    @property
    def worst_cost(self) -> int:
        return worst_cost(self.gas_limit, self.fee_cap, self.rollup_fees)

    def require_unexpired(self, now: float) -> None:
        left = self.expires_at - now
        if left <= 0:
            raise Refused(f"the review expired {-left:,.0f} s ago; {AGAIN}")
        if left > self.valid_for:
            raise Refused(f"the review is dated in the future; check the clock and {AGAIN}")

    def require_nonce(self, nonce: int) -> None:
        if nonce != self.nonce:
            raise Refused(f"the wallet's nonce is {nonce}, not the reviewed {self.nonce}; {AGAIN}")


class Review(Terms, Prediction):
    def require_state(self, state: GameState) -> None:
        if state != self.before:
            raise Refused(
                f"stale review: the board has changed (round {self.before.round}, move "
                f"{self.before.moves} then; round {state.round}, move {state.moves} now); {AGAIN}"
            )


class SimulatedReview(Terms, Simulation):
    pass


def _predicted_by(review: Any) -> str:
    simulated = "events" in review if isinstance(review, dict) else isinstance(review, Simulation)
    return "simulation" if simulated else "rules"


AnyReview = Annotated[
    Annotated[Review, pydantic.Tag("rules")]
    | Annotated[SimulatedReview, pydantic.Tag("simulation")],
    pydantic.Discriminator(_predicted_by),
]


def review_from_json(fields: dict[str, Any]) -> AnyReview:
    return (Review if _predicted_by(fields) == "rules" else SimulatedReview).from_json(fields)
