"""A wallet's history: its events, replayed through the rules and held against the contracts."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from shiftora.errors import Refused
from shiftora.games.game import Action, Game, S, Standing
from shiftora.rpc import logs, snapshot
from shiftora.workflows.deployment import Deployment, Reading
from shiftora.workflows.history.replay import Divergence, Gap, Replay, Step

Progress = Callable[[int, int], None]
"""Told how many blocks are scanned, and of how many."""


def _quietly(_done: int, _total: int) -> None:
    return None


@dataclass(frozen=True)
class History:
    account: str
    block: int
    games: dict[str, Game[Any]]
    steps: list[Step]
    problem: str | None
    """The first gap or divergence; a game's steps stop there."""
    not_checked: list[str]

    def rounds(self) -> list[Step]:
        """The last step of each round."""
        return list({(step.game, step.round): step for step in self.steps}.values())

    def positions(self) -> dict[str, tuple[int, int]]:
        """`Game.position`, for each game that has undo."""
        found = {
            name: game.position(step.action for step in self.steps if step.game == name)
            for name, game in self.games.items()
        }
        return {name: position for name, position in found.items() if position}

    def as_json(self) -> dict[str, Any]:
        return {
            "account": self.account,
            "block": self.block,
            "consistent": self.problem is None,
            "problem": self.problem,
            "not_checked": self.not_checked,
            **{
                name: {"position": position, "placements": placements}
                for name, (position, placements) in self.positions().items()
            },
            "rounds": [
                {"game": step.game, "round": step.round, "moves": step.moves, "solved": step.solved}
                for step in self.rounds()
            ],
            "events": [
                step._asdict() | {"action": self.games[step.game].describe(step.action)}
                for step in self.steps
            ],
        }


def history(deployment: Deployment, account: str, progress: Progress = _quietly) -> History:
    games = {game.name: game for game in deployment.games}
    others = [f"{name}, whose build has no rules in this Shiftora" for name in deployment.others]
    if not games:
        raise Refused(f"the manifest has no game to replay: {'; '.join(others) or 'it is empty'}")
    block = deployment.pin()
    # Every state is read before any scan, while a node that keeps few blocks still has it.
    readings = [deployment.read(game, account, block) for game in deployment.games]
    steps: list[Step] = []
    problems = []
    for reading in readings:
        replay = Replay(reading.game, account)
        try:
            _replay_to(reading, replay, progress)
        except Divergence as problem:
            problems.append(str(problem))
        steps += replay.steps
    steps.sort(key=lambda step: (step.block, step.log_index))
    return History(account, block, games, steps, problems[0] if problems else None, others)


def standing(reading: Reading[S]) -> Standing[S]:
    def actions() -> list[Action]:
        replay = Replay(reading.game, reading.account)
        _replay_to(reading, replay, _quietly)
        return [step.action for step in replay.steps if step.round == reading.state.round]

    return Standing(reading.game, reading.state, actions)


def state_from_logs(deployment: Deployment, game: Game[S], account: str, block: int) -> S:
    """A past state, for a node that no longer has it."""
    replay = Replay(game, account)
    _scan(deployment, replay, block, _quietly)
    return replay.state


def _replay_to(reading: Reading[S], replay: Replay[S], progress: Progress) -> None:
    """After a gap, scan again from the last good event: the node may lag or cut answers short."""
    pauses = iter(snapshot.CATCH_UP_PAUSES)
    while True:
        known = len(replay.steps)
        try:
            _scan(reading.deployment, replay, reading.block, progress)
            return replay.require_reached(reading.state, reading.block)
        except Gap:
            if len(replay.steps) == known:
                if (pause := next(pauses, None)) is None:
                    raise
                time.sleep(pause)


def _scan(deployment: Deployment, replay: Replay[Any], last: int, progress: Progress) -> None:
    deployed = deployment.manifest.contract(replay.game.contract)
    done = (deployed.block, -1)
    if replay.steps:
        done = replay.steps[-1].block, replay.steps[-1].log_index
    address = deployed.address.lower()

    def reached(block: int) -> None:
        progress(block - deployed.block + 1, last - deployed.block + 1)

    for log in logs.scan(deployment.node, address, replay.account, done[0], last, reached):
        if log[:2] > done and log.block <= last and log.address == address:
            replay.apply(log)
            done = log[:2]
