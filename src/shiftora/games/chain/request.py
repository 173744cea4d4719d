"""A player's intent, as a request that the workflows can review and send."""

from dataclasses import dataclass

from shiftora.evidence.plan import Plan, Step
from shiftora.games.chain.deployed import Reading, find_game, state_in
from shiftora.games.chain.moves import stated
from shiftora.games.game import Intent
from shiftora.games.replay.current import standing
from shiftora.rpc.snapshot import Snapshot
from shiftora.workflows.deployment import Deployment
from shiftora.workflows.predict.request import Request


@dataclass(frozen=True)
class Play(Request):
    intent: Intent

    @property
    def name(self) -> str:
        return self.intent.name

    def address_in(self, deployment: Deployment) -> str:
        return find_game(deployment, self.intent.GAME)[1]

    def next_step(self, deployment: Deployment, snapshot: Snapshot) -> Step:
        game, address = find_game(deployment, self.intent.GAME)
        state = state_in(snapshot, game, address)
        reading = Reading(deployment, game, snapshot.account, snapshot.head.number, state)
        return Step(address, 0, game.calldata(self.intent.choose(standing(reading))))

    def is_fulfilled_by(self, plan: Plan) -> bool:
        _, after = stated(plan.steps[0])
        return after is None or self.intent.fulfilled_by(after)
