"""A wallet's latest round, which is all that undo, a hint or a lost state need of its history."""

from shiftora.games.chain.deployed import Reading
from shiftora.games.game import Action, Game, S, Standing
from shiftora.games.replay.events import Events, gather
from shiftora.games.replay.gaps import play
from shiftora.games.replay.replay import Replay
from shiftora.rpc.logs import NEAR, Scanner
from shiftora.workflows.deployment import Deployment


def standing(reading: Reading[S]) -> Standing[S]:
    game, state = reading.game, reading.state

    def actions() -> list[Action]:
        if state == game.unstarted:
            return []
        replay = _latest_round(reading.deployment, game, reading.account, reading.block, state)
        return [step.action for step in replay.steps]

    return Standing(game, state, actions)


def state_from_logs(deployment: Deployment, game: Game[S], account: str, block: int) -> S:
    """A past state, for a node that no longer has it."""
    return _latest_round(deployment, game, account, block, None).state


def _latest_round(
    deployment: Deployment, game: Game[S], account: str, block: int, state: S | None
) -> Replay[S]:
    at = deployment.manifest.contract(game.contract)
    scanner = Scanner(deployment.node, account, NEAR)
    events = Events(game, at.address, account, at.block, block, state.round if state else None)
    gather(scanner, [events])
    if events.gone and events.round is None:
        raise events.gone
    replay = Replay(game, account, game.before_round(events.round or 1))
    play(scanner, events, replay, state)
    return replay
