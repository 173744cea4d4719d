"""Predictions as documents: making one from the rules, and holding a stored one to them."""

from typing import Any

from shiftora.builds.registry import artifact
from shiftora.errors import BadInput, Refused
from shiftora.evidence.document import from_hex, to_hex
from shiftora.evidence.review import Log, Prediction, Write
from shiftora.games import GAMES
from shiftora.games.game import Action, Event, Game, S
from shiftora.workflows.deployment import require_packaged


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
        runtime_hash=artifact(game.contract).runtime_hash,
        account=account,
        action=Write(function=action.function, args=list(map(_stored, action.args))),
        calldata=to_hex(calldata),
        before=game.store_state(before),
        after=game.store_state(after),
        event=log_of(event),
    )


def require_sound(stored: Prediction) -> None:
    """Derive everything again from the stored action and the state before it."""
    game = game_of(stored)
    require_packaged(game.contract, stored.runtime_hash, "the prediction")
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
    if prediction.game not in GAMES:
        raise BadInput(f"there is no game {prediction.game[:40]!r}; there are {', '.join(GAMES)}")
    return GAMES[prediction.game]


def action_of(prediction: Prediction) -> Action:
    args = (from_hex(arg) if isinstance(arg, str) else arg for arg in prediction.action.args)
    return Action(prediction.action.function, tuple(args))


def describe(prediction: Prediction) -> str:
    return game_of(prediction).describe(action_of(prediction))


def log_of(event: Event) -> Log:
    return Log(topics=list(map(to_hex, event.topics)), data=to_hex(event.data))


def event_json(game: Game[Any], log: Log) -> dict[str, Any]:
    """A log for people to read: raw, and decoded where it can be. Boards are shown in hex."""
    event = Event(tuple(map(from_hex, log.topics)), from_hex(log.data))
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
        return to_hex(arg)
    return list(arg) if isinstance(arg, tuple) else arg


def _hex(board: int | tuple[int, ...]) -> str | list[str]:
    return hex(board) if isinstance(board, int) else list(map(hex, board))
