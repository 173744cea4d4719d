"""The checks `rules` and `before`, which the games hand to the judge."""

from types import SimpleNamespace

import pytest

from shiftora.errors import NotKnownYet
from shiftora.evidence.plan import Step
from shiftora.games.chain import checks, moves
from shiftora.games.game import Action
from shiftora.games.registry import current_game
from shiftora.workflows.rulebook import Case, rulebook
from shiftora.workflows.store.contracts import Contracts
from tests.support.judging import ME, RELAYER, SHOP, STRANGER, but, plan_of, sent

GAME, TILES = current_game("tiles"), SHOP


def reset(round_, account=ME):
    """The write that starts this round, from the start of the one before."""
    state = GAME.before_round(1)
    for _ in range(round_ - 1):
        state = GAME.play(state, Action("reset"))
    planned = moves.predict(GAME, TILES, account, state, Action("reset"))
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
