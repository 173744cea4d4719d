"""The public names that come from the games: `predict`, `Expected`, `Refusal` and `build`."""

import copy
from dataclasses import dataclass, replace
from typing import Any

from shiftora.builds.abi import Abi
from shiftora.builds.build import Build
from shiftora.builds.registry import current_build, current_builds, packaged
from shiftora.errors import BadInput
from shiftora.evidence.document import hash_of
from shiftora.games.game import Action, Game
from shiftora.games.refusal import Refusal
from shiftora.games.registry import current_game, game_by_hash
from shiftora.library.contracts import abi_of, address_of, code_of, views_of
from shiftora.library.logs import ExpectedMove

__all__ = ["Expected", "Refusal", "build", "predict"]


@dataclass(frozen=True)
class Expected(ExpectedMove):
    """What the rules predict for one write: the wallet's next game, and the exact log."""

    game: str
    contract: str
    account: str
    round: int
    moves: int
    board: tuple[int, ...]
    solved: bool
    topics: tuple[bytes, ...]
    data: bytes

    @property
    def abi(self) -> Abi:
        return current_game(self.game).build.interface


def build(name: str) -> Build:
    """A packaged contract's current build, with its `abi`, `init_code` and `runtime_code`."""
    current = current_build(name)
    return replace(current, abi=copy.deepcopy(current.abi))


def predict(contract: Any, account: Any, function: str, *args: Any) -> Expected:
    """Predict `contract.function(*args)` from `account`. Call it before sending.

    It reads the account's game from the contract. A write that the contract would revert raises
    `Refusal`, whose `reason` is the revert string.
    """
    address, game = address_of(account), _game_of(contract)
    state = game.state_of(*views_of(contract).puzzles(address))
    action = Action(function, tuple(bytes(a) if isinstance(a, bytearray) else a for a in args))
    game.calldata(action)  # refuses arguments that do not fit the function
    after, event = game.predict(state, address, action)
    outcome = after.round, after.moves, after.board, after.solved
    return Expected(game.name, str(contract.address), address, *outcome, *event)


def _game_of(contract: Any) -> Game[Any]:
    """By its code; or, for a contract that was edited, the newest build that has its functions."""
    offered = {function.signature for function in abi_of(contract).functions}
    alike = (
        build.runtime_hash
        for build in reversed(packaged())
        if offered >= {function.signature for function in build.interface.functions}
    )
    game = game_by_hash(hash_of(code_of(contract))) or game_by_hash(next(alike, ""))
    if game is None:
        games = " nor ".join(current_builds())
        raise BadInput(f"the contract is neither {games}; `expect` takes any contract")
    return game
