"""`predict`: the exact log of a write to a game, from its rules."""

from dataclasses import dataclass
from typing import Any

from shiftora.builds.registry import current_builds, packaged
from shiftora.errors import BadInput
from shiftora.evidence.document import hash_of
from shiftora.games.game import Action, Game
from shiftora.games.registry import game_by_hash
from shiftora.library.contracts import abi_of, address_of, code_of, views_of


@dataclass(frozen=True)
class Expected:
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
