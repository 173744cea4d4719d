"""Predictions as documents: making one from the rules, and holding a stored one to them."""

from typing import Any

from eth_utils.hexadecimal import decode_hex, encode_hex

from shiftora.builds.abi import RawLog
from shiftora.errors import BadInput, Refused
from shiftora.evidence.review import Log, Prediction, Write
from shiftora.games import GAMES
from shiftora.games.game import Action, Game, S
from shiftora.games.registry import game_by_hash, game_class
from shiftora.workflows.deployment import UnknownBuild


def predict(
    chain_id: int, game: Game[S], contract: str, account: str, before: S, action: Action
) -> Prediction:
    """Raises the rules' `Refusal` for an illegal action."""
    calldata = game.calldata(action)
    after, event = game.predict(before, account, action)
    return Prediction(
        chain_id=chain_id,
        game=game.name,
        contract=contract,
        runtime_hash=game.build.runtime_hash,
        account=account,
        action=Write(function=action.function, args=list(map(_stored, action.args))),
        calldata=encode_hex(calldata),
        before=game.store_state(before),
        after=game.store_state(after),
        event=log_of(event),
    )


def require_sound(stored: Prediction) -> None:
    """Derive everything again from the stored action and the state before it."""
    game = game_of(stored)
    before = game.load_state(stored.before)
    if before is None:
        raise BadInput(f"the board before the action is not a {game.name} board")
    derived = predict(
        stored.chain_id, game, stored.contract, stored.account, before, action_of(stored)
    )
    for field in Prediction.model_fields:
        if getattr(stored, field) != getattr(derived, field):
            raise Refused(f'the stored "{field}" does not follow from the action and the rules')


def game_of(prediction: Prediction) -> Game[Any]:
    """The game by the rules of the build that the prediction names."""
    if prediction.game not in GAMES:
        raise BadInput(f"there is no game {prediction.game[:40]!r}; there are {', '.join(GAMES)}")
    game = game_by_hash(prediction.runtime_hash)
    if game is None or game.name != prediction.game:
        contract = game_class(prediction.game).contract
        raise UnknownBuild.named_by("the prediction", prediction.runtime_hash, contract)
    return game


def action_of(prediction: Prediction) -> Action:
    return Action(prediction.action.function, tuple(map(_loaded, prediction.action.args)))


def played(prediction: Prediction) -> tuple[Game[Any], Action, Any, Any]:
    """A prediction's game, its action, and the states around it, which only a forgery lacks."""
    game = game_of(prediction)
    states = game.load_state(prediction.before), game.load_state(prediction.after)
    return game, action_of(prediction), *states


def title(prediction: Prediction) -> str:
    game, action, before, after = played(prediction)
    return game.title(action, before, after) if before and after else game.describe(action)


def warnings(prediction: Prediction) -> list[str]:
    game, action, before, after = played(prediction)
    return game.warnings(action, before, after)


def log_of(event: RawLog) -> Log:
    return Log(topics=list(map(encode_hex, event.topics)), data=encode_hex(event.data))


def event_json(game: Game[Any], log: Log) -> dict[str, Any]:
    """A log for people to read: raw, and decoded where it can be. Boards are shown in hex."""
    event = RawLog(tuple(map(decode_hex, log.topics)), decode_hex(log.data))
    name, fields = game.decode_event(event) or (None, {})
    shown = {
        key: _hex(value) if key == "board" else _stored(value) for key, value in fields.items()
    }
    return {"name": name, "fields": shown, **log.model_dump()}


def event_text(game: Game[Any], log: Log) -> str:
    event = event_json(game, log)
    fields = ", ".join(f"{key}={value}" for key, value in event["fields"].items()).replace("'", "")
    return f"{event['name']}({fields})" if event["name"] else f"an unknown event, {log.data}"


def _stored(arg: Any) -> Any:
    if isinstance(arg, bytes):
        return encode_hex(arg)
    if not isinstance(arg, tuple | list):
        return arg
    # Many JSON readers would round a packed board.
    return list(map(str, arg) if any(item >= 2**64 for item in arg) else arg)


def _loaded(arg: Any) -> Any:
    if isinstance(arg, str):
        return decode_hex(arg)
    return list(map(int, arg)) if isinstance(arg, list) else arg


def _hex(board: int | tuple[int, ...]) -> str | list[str]:
    return hex(board) if isinstance(board, int) else list(map(hex, board))
