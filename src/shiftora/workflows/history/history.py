"""A wallet's history: its events, replayed through the rules and held against the contracts."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from shiftora.errors import Refused
from shiftora.games import GAMES, SUDOKU, words
from shiftora.games.game import Game, S
from shiftora.games.sudoku.grid import Grid
from shiftora.games.sudoku.rules import Sudoku, unpack_placements
from shiftora.games.sudoku.timeline import Timeline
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
    steps: list[Step]
    problem: str | None
    """The first gap or divergence; a game's steps stop there."""

    def rounds(self) -> list[Step]:
        """The last step of each round."""
        return list({(step.game, step.round): step for step in self.steps}.values())

    def timeline(self) -> Timeline:
        return _timeline_of(self.steps)

    def as_json(self) -> dict[str, Any]:
        line = self.timeline()
        return {
            "account": self.account,
            "block": self.block,
            "consistent": self.problem is None,
            "problem": self.problem,
            "sudoku": {"position": line.position, "placements": len(line.placements)},
            "rounds": [
                {"game": step.game, "round": step.round, "moves": step.moves, "solved": step.solved}
                for step in self.rounds()
            ],
            "events": [
                step._asdict() | {"action": GAMES[step.game].describe(step.action)}
                for step in self.steps
            ],
        }


def history(deployment: Deployment, account: str, progress: Progress = _quietly) -> History:
    block = deployment.pin()
    # Every state is read before any scan, while a node that keeps few blocks still has it.
    readings = [deployment.read(game, account, block) for game in GAMES.values()]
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
    return History(account, block, steps, problems[0] if problems else None)


def timeline(reading: Reading[Sudoku]) -> Timeline:
    """The placements of the current round, and the position among them."""
    replay = Replay(reading.game, reading.account)
    _replay_to(reading, replay, _quietly)
    return _timeline_of(replay.steps)


def grids(reading: Reading[Sudoku]) -> list[Grid]:
    """The board at each position of the current round, up to the present one."""
    if not reading.state.round:
        raise Refused(f"{reading.account} has not started a Sudoku")
    return list(timeline(reading).grids(reading.state.givens))


def _timeline_of(steps: list[Step]) -> Timeline:
    line = Timeline()
    for step in steps:
        match step.action if step.game == SUDOKU.name else None:
            case ("reset", _):
                line = Timeline()
            case ("place", (row, col, digit, *_)):
                line.place([(9 * row + col, digit)])
            case ("place_many", (placements, *_)):
                line.place(unpack_placements(placements))
            case ("replay", (placements, *_)):
                line.replay(unpack_placements(placements))
    return line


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
    address, topic = deployed.address.lower(), words.account_topic(replay.account)

    def reached(block: int) -> None:
        progress(block - deployed.block + 1, last - deployed.block + 1)

    for log in logs.scan(deployment.node, address, topic, done[0], last, reached):
        if log[:2] > done and log.block <= last and log.address == address:
            replay.apply(log)
            done = log[:2]
