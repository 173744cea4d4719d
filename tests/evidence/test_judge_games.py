"""The checks `rules` and `before`, which the games hand to the judge."""

from types import SimpleNamespace

import pytest

from shiftora.errors import NotKnownYet
from shiftora.evidence.directory import Directory
from shiftora.evidence.effects import Effects
from shiftora.evidence.judge.state import check_effects
from shiftora.evidence.plan import Step
from shiftora.games.chain import checks, moves
from shiftora.games.game import Action
from shiftora.games.registry import current_game
from shiftora.workflows.rulebook import Case, rulebook
from shiftora.workflows.store.contracts import Contracts
from tests.support.judging import ME, RELAYER, SHOP, STRANGER, but, plan_of, sent

GAME, TILES = current_game("tiles"), SHOP


def reset(round_, account=ME, stored=False):
    """The write that starts this round, from the start of the one before."""
    state = GAME.before_round(1)
    for _ in range(round_ - 1):
        state = GAME.play(state, Action("reset"))
    held = dict(enumerate(GAME.slots_of(state))) if stored else None
    planned = moves.predict(GAME, TILES, account, state, Action("reset"), held)
    return planned if account == ME else but(planned, account=account)


def bundled(steps, logged):
    """A bundle that holds the events of the `logged` steps."""
    landed = sent(Step(RELAYER, 0, b""), (each.events[0].log for each in logged), STRANGER)
    return Case(plan_of(*steps), landed, Contracts())


def rules(steps, logged):
    return rulebook().examine(bundled(steps, logged)).checks["rules"]


MINE, THEIRS = reset(2), reset(1, STRANGER)


def test_rules_are_not_checked_while_any_write_lacks_a_prediction():
    assert rules([MINE], [MINE]).status == "passed"
    assert rules([MINE], [MINE, THEIRS]).status == "not checked"


def test_each_write_of_a_batch_starts_from_the_board_before_it():
    following, apart = reset(3), reset(4)
    assert rules([MINE, following], [MINE, following]).status == "passed"
    assert "does not start from the board" in rules([MINE, apart], [MINE, apart]).reason


STATED = moves.stated(reset(3))[0]


@pytest.mark.parametrize(
    ("held", "from_logs", "status"),
    [
        ({}, False, "passed"),
        (None, False, "not checked"),
        ({"round": 1}, False, "failed"),
        ({"round": 1}, True, "not checked"),
        ({"round": 3}, True, "failed"),
        ({"board": "123456780"}, True, "failed"),
    ],
)
def test_board_before_fails_unless_logs_may_be_missing(held, from_logs, status):
    def state(*_):
        if held is None:
            raise NotKnownYet("the node does not say")
        return GAME.load_state(but(STATED, **held))

    chain = SimpleNamespace(state=state, from_logs=from_logs, pruned=lambda: "logs are missing")
    assert checks.before(bundled([reset(3)], [reset(3)]), chain).status == status


MY_SLOTS, THEIR_SLOTS = reset(2, stored=True), reset(1, STRANGER, stored=True)


def test_slots_that_a_move_states_have_to_follow_from_its_boards():
    assert rules([MY_SLOTS], [MINE]).status == "passed"
    for storage in ([], THEIR_SLOTS.storage, MY_SLOTS.storage + THEIR_SLOTS.storage):
        assert rules([but(MY_SLOTS, storage=storage)], [MINE]).status == "failed"


@pytest.mark.parametrize(
    ("steps", "logged", "written", "status"),
    [
        ([MY_SLOTS], [MINE], [MY_SLOTS], "passed"),
        ([MY_SLOTS], [MINE], [], "failed"),
        ([MY_SLOTS], [MINE], [MY_SLOTS, THEIR_SLOTS], "failed"),
        ([MY_SLOTS], [MINE, THEIRS], [MY_SLOTS, THEIR_SLOTS], "passed"),
        ([MY_SLOTS, THEIRS], [MINE, THEIRS], [MY_SLOTS, THEIR_SLOTS], "passed"),
        ([MY_SLOTS, THEIRS], [MINE, THEIRS], [THEIR_SLOTS], "failed"),
    ],
)
def test_move_writes_its_own_slots_and_only_anothers_move_excuses_more(
    steps, logged, written, status
):
    case, storage = bundled(steps, logged), [it for step in written for it in step.storage]
    observed = Effects(traced=True, storage=storage, payments=[])
    assert check_effects(case.plan, case.mined, observed, Directory()).status == status
