"""A move as a plan's step: making one by the rules, and holding a stored one to them."""

from collections.abc import Mapping
from typing import Any

import pydantic

from shiftora.errors import BadInput, Refused
from shiftora.evidence.checks import PASSED, Check, failed, not_checked
from shiftora.evidence.effects import Effects, Emitted
from shiftora.evidence.facts import Log
from shiftora.evidence.judge.contracts import not_packaged, unknown_build
from shiftora.evidence.plan import Move, Plan, PlannedStep
from shiftora.games import GAMES
from shiftora.games.chain import storage
from shiftora.games.chain.deployed import game_at
from shiftora.games.game import Action, Game, GameState, S
from shiftora.games.registry import game_by_hash, game_class
from shiftora.workflows.store.contracts import Contracts


def predict(
    game: Game[S],
    contract: str,
    account: str,
    before: S,
    action: Action,
    held: Mapping[int, int] | None = None,
) -> PlannedStep:
    """Raises the rules' `Refusal` for an illegal action.

    `held` has the wallet's slots by their index. Without it, only the event is predicted.
    """
    data = game.calldata(action)
    after, event = game.predict(before, account, action)
    old, new = (game.store_state(state).model_dump() for state in (before, after))
    writes = None
    if held is not None:
        slots = game.slots_around(action, before, after, held)
        writes = storage.writes_between(contract, account, *slots)
    return PlannedStep(
        to=contract,
        data=data,
        runtime_hash=game.build.runtime_hash,
        events=[Emitted.of(Log(contract, *event))],
        traced=writes is not None,
        storage=writes,
        payments=None if writes is None else [],
        move=Move(game=game.name, before=old, after=new),
    )


def stated(planned: PlannedStep) -> tuple[GameState | None, GameState | None]:
    """The states before and after a step, where it has them in a game's form."""
    move = planned.move
    return (_parsed(move.before), _parsed(move.after)) if move else (None, None)


def _parsed(fields: dict[str, Any] | None) -> GameState | None:
    try:
        return GameState.model_validate(fields)
    except pydantic.ValidationError:
        return None


def game_of(planned: PlannedStep) -> Game[Any]:
    """The game by the rules of the build that a move names."""
    name = planned.move.game if planned.move else ""
    if name not in GAMES:
        raise BadInput(f"there is no game {name[:40]!r}; there are {', '.join(GAMES)}")
    game = game_by_hash(planned.runtime_hash)
    if game is None or game.name != name:
        contract = game_class(name).contract
        raise Refused(not_packaged("the prediction", str(planned.runtime_hash), contract))
    return game


def game_in(planned: PlannedStep) -> Game[Any] | None:
    """The game whose boards a step states, if it states any."""
    return game_by_hash(planned.runtime_hash) if planned.move and planned.move.before else None


def action_asked(game: Game[Any], data: bytes) -> Action:
    if action := game.decode_calldata(data):
        return action
    raise BadInput(f"{game.contract} has no such write; it has {', '.join(game.writes)}")


def action_logged(game: Game[Any], log: Log) -> Action:
    """The action that an event says was taken."""
    event = game.decode_event(log.raw)
    if event is None:
        raise Refused(f"{game.contract} has no such event")
    return game.action_of(*event)


def soundness(plan: Plan, planned: PlannedStep) -> Check:
    """Derive everything again from a move's data and the state before it."""
    try:
        game, (stored, _) = game_of(planned), stated(planned)
        before = stored and game.load_state(stored)
        if before is None:
            return failed(f"the board before the action is not a {game.name} board")
        action, account = action_asked(game, planned.data), plan.account_of(planned)
        held = None if planned.storage is None else storage.held_before(planned.storage, account)
        derived = predict(game, str(planned.to), account, before, action, held)
    except (Refused, BadInput) as error:
        return failed(error)
    ours, theirs = _claims(derived), _claims(planned)
    for field in (field for field in ours if ours[field] != theirs[field]):
        return failed(f'the stored "{field}" does not follow from the action and the rules')
    return PASSED


def _claims(planned: PlannedStep) -> dict[str, Any]:
    before, after = stated(planned)
    effects = {name: getattr(planned, name) for name in ("data", "value", *Effects.model_fields)}
    return {"before": before, "after": after, **effects}


def step_checks(plan: Plan, contracts: Contracts) -> list[Check]:
    """One for each step that rules have a say in. A move by an unknown build is not checked."""
    found = (_step_check(plan, planned, contracts) for planned in plan.steps)
    return [check for check in found if check]


def _step_check(plan: Plan, planned: PlannedStep, contracts: Contracts) -> Check | None:
    game = game_at(contracts, str(planned.to), planned.runtime_hash)
    if planned.move is None:
        if game is None or plan.expires_at is None:
            return None
        # A review never simulates a write to a game, as its rules make the stronger prediction.
        return failed(
            f"the code at {planned.to} is that of {game.contract}, so its rules should have "
            "predicted this write; if it is a build of your own, pass --deployment"
        )
    if plan.only_moves and plan.labels:
        return failed("a move is named by its rules, so its plan can have no labels")
    if game:
        return soundness(plan, planned)
    if [(each.address, each.moving) for each in planned.events or ()] != [(planned.to, [])]:
        return failed("a move predicts one exact event, from the contract that it calls")
    return not_checked(unknown_build(planned.move.game, str(planned.runtime_hash)))
