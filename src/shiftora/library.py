"""Two functions for other people's test suites. They take Ape's objects or web3.py's."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from shiftora.errors import BadInput
from shiftora.evidence.document import to_hex
from shiftora.evidence.review import Log
from shiftora.evidence.verdict import judge_receipt, logs_for
from shiftora.games import GAMES, SUDOKU, TILES, words
from shiftora.games.game import Action, Game
from shiftora.workflows import predictions
from shiftora.workflows.wallets import parse_address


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
    address = parse_address(str(getattr(account, "address", account)))
    game, state = _read(contract, address)
    action = Action(function, tuple(bytes(a) if isinstance(a, bytearray) else a for a in args))
    game.calldata(action)  # refuses arguments that do not fit the function
    after, event = game.predict(state, address, action)
    outcome = after.round, after.moves, after.board, after.solved
    return Expected(game.name, str(contract.address), address, *outcome, *event)


def assert_receipt(receipt: Any, expected: Expected) -> None:
    """Raise `AssertionError` unless the contract logged just the expected event for the account."""
    __tracebackhide__ = True
    fields = receipt if isinstance(receipt, Mapping) else getattr(receipt, "__dict__", {})
    if "status" not in fields or "logs" not in fields:
        raise BadInput("that is not a receipt: it has no status and logs")
    status = fields["status"]
    logs = [
        {
            "address": log["address"],
            "topics": list(map(_hex, log["topics"])),
            "data": _hex(log["data"]),
        }
        for log in fields["logs"]
    ]
    plain = {"status": status if isinstance(status, str) else hex(status), "logs": logs}
    event = Log(topics=list(map(to_hex, expected.topics)), data=to_hex(expected.data))
    finding = judge_receipt(expected.contract, expected.account, event, plain)
    if finding.verdict != "matched":
        game = GAMES[expected.game]
        lines = [": ".join(finding), f"predicted: {predictions.event_text(game, event)}"]
        for log in logs_for(expected.contract, expected.account, logs):
            lines.append(f"actual:    {predictions.event_text(game, log)}")
        raise AssertionError("\n".join(lines))


def _read(contract: Any, account: str) -> tuple[Game[Any], Any]:
    is_web3 = hasattr(type(contract), "all_functions")
    puzzles = getattr(contract.caller if is_web3 else contract, "puzzles", None)
    if puzzles is None:
        raise BadInput("the contract is neither ShiftoraTiles nor Sudoku")
    round_, moves, board, *rest = puzzles(account)
    if isinstance(board, int):
        return TILES, TILES.decode_state(words.encode(round_, moves, board, *rest))
    return SUDOKU, SUDOKU.decode_state(words.encode(round_, moves, *board, *rest))


def _hex(value: str | bytes) -> str:
    return (
        "0x" + value.lower().removeprefix("0x") if isinstance(value, str) else to_hex(bytes(value))
    )
