"""A wallet's history: its events, replayed through the rules and held against the contracts."""

from dataclasses import dataclass, field
from typing import Any, Generic

from shiftora.errors import BadInput, Refused
from shiftora.evidence.judge.contracts import check_origin, proved_by_salt
from shiftora.games.chain.deployed import Reading, games_of, others_of, read
from shiftora.games.game import Game, S
from shiftora.games.replay.events import Events, gather
from shiftora.games.replay.gaps import Unserved, check_round_ends, play
from shiftora.games.replay.replay import Divergence, Played, Replay
from shiftora.rpc.logs import FAR, Scanner
from shiftora.workflows.check.origin import origin_of
from shiftora.workflows.deployment import Deployment


@dataclass(frozen=True)
class History:
    account: str
    block: int
    games: dict[str, Game[Any]]
    steps: list[Played]
    problem: str | None
    """The first gap or divergence; a game's steps stop there."""
    not_checked: list[str]
    from_block: int | None = None

    def rounds(self) -> list[Played]:
        """The last step of each round."""
        return list({(step.game, step.round): step for step in self.steps}.values())

    def positions(self) -> dict[str, tuple[int, int]]:
        """`Game.position`, for each game that has undo, if the steps hold the round's start."""
        found = {}
        for name, game in self.games.items():
            steps = [step for step in self.steps if step.game == name]
            latest = [step for step in steps if step.round == steps[-1].round]
            whole = latest[0].moves == 0 if latest else self.from_block is None
            if whole and (position := game.position(step.action for step in latest)):
                found[name] = position
        return found

    def as_json(self) -> dict[str, Any]:
        return {
            "account": self.account,
            "block": self.block,
            "from_block": self.from_block,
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


def history(deployment: Deployment, account: str, from_block: int | None = None) -> History:
    contracts = deployment.contracts
    games = {game.name: game for game in games_of(contracts).values()}
    others = [f"{name}, whose build has no rules in this Shiftora" for name in others_of(contracts)]
    if not games:
        raise Refused(f"the manifest has no game to replay: {'; '.join(others) or 'it is empty'}")
    for name, at in deployment.manifest.contracts.items():
        if at.address == account:
            raise BadInput(f"{account} is the address of {name}; name the wallet that played")
    block = deployment.pin()
    if from_block is not None and from_block > block:
        raise BadInput(f"--from-block {from_block} is past the node's latest block, {block}")
    # Every state is read before any scan, while a node that keeps few blocks still has it.
    parts = [_GameHistory(read(deployment, name, account, block), from_block) for name in games]
    scanner = Scanner(deployment.node, account, FAR)
    gather(scanner, [part.events for part in parts if part.has_played])
    for part in parts:
        part.run(scanner)
    steps = sorted((step for part in parts for step in part.steps), key=lambda step: step.place)
    problem = next((part.problem for part in parts if part.problem), None)
    not_checked = [*others, *(what for part in parts for what in part.not_checked)]
    return History(account, block, games, steps, problem, not_checked, from_block)


@dataclass
class _GameHistory(Generic[S]):
    """One game's part of a history."""

    reading: Reading[S]
    from_block: int | None
    steps: list[Played] = field(default_factory=list)
    problem: str | None = None
    not_checked: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        reading, game = self.reading, self.reading.game
        at = reading.deployment.manifest.contract(game.contract)
        first = max(at.block, self.from_block or 0)
        self.events = Events(game, at.address, reading.account, first, reading.block, 1)
        self._start: S | None = game.unstarted
        if first > at.block and self.has_played:
            self._start = reading.deployment.node.ask(self.events.state_at(first - 1))
            if self._start not in (None, game.unstarted):
                self.not_checked.append(f"{game.name} events before block {first}")

    @property
    def has_played(self) -> bool:
        return self.reading.state != self._start

    def run(self, scanner: Scanner) -> None:
        build, contracts = self.reading.game.build, self.reading.deployment.contracts
        known, head = contracts.named(build.name), self.reading.block
        origin = None if proved_by_salt(known) else origin_of(scanner.node, contracts, known, head)
        created = check_origin(known, origin)
        if created.status == "failed":
            self.problem = created.reason
            return
        if created.status == "not checked":
            self.not_checked.append(f"the origin of {build.name}: {created.reason}")
        try:
            if self.has_played:
                self._replay(scanner)
        except Unserved as unserved:
            self.problem = f"{unserved}, or pass --from-block {unserved.first_served}"
        except Divergence as divergence:
            self.problem = str(divergence)

    def _replay(self, scanner: Scanner) -> None:
        game, unshown = self.reading.game, None
        start = self._start or self._before_first_whole_round()
        while start and unshown is None:
            replay = Replay(game, self.reading.account, start)
            self.steps = replay.steps
            play(scanner, self.events, replay, self.reading.state)
            unshown = check_round_ends(scanner, self.events, self._start, self.steps)
        if unshown:
            self.not_checked.append(
                f"that no move is missing at the end of {game.name} round "
                f"{', '.join(map(str, unshown))}, as the node no longer shows the state there"
            )

    def _before_first_whole_round(self) -> S | None:
        """Where to begin, if the node no longer has the state at `from_block`."""
        events = self.events
        opening = next(filter(events.starts_round, events.in_order()), None)
        events.round = events.round_of(opening) if opening else None
        if events.round != 1:
            until = f"before round {events.round}" if opening else "at all"
            self.not_checked.append(
                f"any {events.game.name} events {until}, as the node no longer has the state "
                "from which they follow"
            )
        return events.game.before_round(events.round) if events.round else None
