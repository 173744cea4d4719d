"""Which contracts are games, and reading a wallet's state from one."""

from collections.abc import Container
from dataclasses import dataclass
from typing import Any, Generic

from shiftora.errors import Refused
from shiftora.evidence.judge.contracts import not_packaged, require_code
from shiftora.games.game import Game, S
from shiftora.games.registry import game_by_hash, game_class
from shiftora.rpc import calls
from shiftora.rpc.node import Call, Node
from shiftora.rpc.snapshot import Snapshot
from shiftora.workflows.deployment import Deployment
from shiftora.workflows.store.contracts import Contracts

GamesByAddress = dict[str, Game[Any]]


def game_at(contracts: Contracts, address: str, runtime_hash: str | None) -> Game[Any] | None:
    """The one place that decides which contracts are games, and so have rules.

    A user's own build never is one, even with a game's runtime code: its constructor may have
    written any board.
    """
    game, name = game_by_hash(runtime_hash), contracts.names.get(address)
    if game and name and contracts.manifest:
        own = contracts.manifest.contracts[name].build_hash
        return game if name == game.contract and not own else None
    return game


def games_of(contracts: Contracts, among: Container[str | None] | None = None) -> GamesByAddress:
    """The manifest's games, each by the rules of its own build. Only those asked for are loaded."""
    listed = contracts.manifest.contracts.values() if contracts.manifest else ()
    entries = (at for at in listed if among is None or at.address in among)
    found = {at.address: game_at(contracts, at.address, at.runtime_hash) for at in entries}
    return {address: game for address, game in found.items() if game}


def others_of(contracts: Contracts) -> list[str]:
    """The names of the manifest's contracts that are no game."""
    games = games_of(contracts)
    return [name for address, name in contracts.names.items() if address not in games]


def find_game(deployment: Deployment, name: str) -> tuple[Game[Any], str]:
    """One of the manifest's games, and its address."""
    contract = game_class(name).contract
    deployed = deployment.manifest.contract(contract)
    if deployed.build_hash:
        raise Refused(f"the manifest's {contract} is your own, not the game; use `send`")
    game = game_at(deployment.contracts, deployed.address, deployed.runtime_hash)
    if game is None:
        raise Refused(not_packaged("the manifest", deployed.runtime_hash, contract))
    return game, deployed.address


@dataclass(frozen=True)
class Reading(Generic[S]):
    """One wallet's game at one block."""

    deployment: Deployment
    game: Game[S]
    account: str
    block: int
    state: S

    def as_json(self) -> dict[str, Any]:
        return {
            "account": self.account,
            "block": self.block,
            **self.game.store_state(self.state).model_dump(exclude_none=True),
            "active": self.state.active,
            "solved": self.state.solved,
        }


def read(deployment: Deployment, name: str, account: str, block: int | None = None) -> Reading[Any]:
    """At the head of the chain, unless a block is given."""
    game, address = find_game(deployment, name)
    block = deployment.pin() if block is None else block
    state = read_state(deployment.node, game, address, account, block)
    return Reading(deployment, game, account, block, state)


def read_state(node: Node, game: Game[S], address: str, account: str, block: int) -> S:
    return _state_from(game, address, *node.batch(*state_calls(game, address, account, block)))


def state_in(snapshot: Snapshot, game: Game[S], address: str) -> S:
    asked = state_calls(game, address, snapshot.account, snapshot.head.number)
    return _state_from(game, address, *snapshot.read(*asked))


def state_calls(game: Game[Any], address: str, account: str, block: int) -> list[Call[Any]]:
    # Other code may revert, and `_state_from` has a better message for that than the node.
    state = calls.read(address, game.getter.calldata([account]), block)
    return [calls.code(address, block), state.optional()]


def _state_from(game: Game[S], address: str, code: bytes, returned: bytes | None) -> S:
    require_code(game.contract, game.build.runtime_hash, address, code)
    state = game.decode_state(returned or b"")
    if state is None:
        raise Refused(f"the node could not read a board from {game.contract} at {address}")
    return state
