"""The judge on moves: which step goes with which log, and each write's own verdict."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from shiftora.evidence.checks import PASSED, failed, not_checked
from shiftora.evidence.events import read_event
from shiftora.evidence.facts import Log, account_topic
from shiftora.evidence.judge.moves import pair_up
from shiftora.evidence.plan import Move, Step
from tests.support.judging import (
    DIRECTORY,
    GAS,
    ME,
    RELAYER,
    SHOP,
    STRANGER,
    but,
    judged,
    logging,
    pay,
    plan_of,
    sent,
    unapproved,
)

OTHER_GAME = "0x" + "6" * 40
NARRATOR = SimpleNamespace(
    contract="Game",
    title=lambda _: "a move",
    action=lambda _: "another move",
    event=lambda log: read_event(log, None, None),
)
WITH_OTHER_GAME = replace(DIRECTORY, narrators={OTHER_GAME: NARRATOR})


def move(number, account=ME, contract=SHOP):
    log = Log(contract, (bytes(32), account_topic(account)), number.to_bytes(32))
    states = Move(game="any", before={}, after={})
    other = None if account == ME else account
    return unapproved(pay(number, to=contract, account=other, move=states, events=logging(log)))


def log_of(planned):
    return planned.events[0].log


def bundled(steps, logged, status=1, block=100, **known):
    """A stranger's bundle that holds the events of the `logged` steps."""
    landed = sent(Step(RELAYER, 0, b""), map(log_of, logged), STRANGER, block, status=status)
    return judged(plan_of(*steps), landed, WITH_OTHER_GAME, **known)


MINE, NEXT, THEIRS, ELSEWHERE = move(1), move(2), move(1, STRANGER), move(1, contract=OTHER_GAME)
APPROVED = but(MINE, **GAS)


def test_log_goes_to_the_step_that_predicted_it_before_any_other():
    found = [(write.planned, write.log) for write in pair_up(plan_of(MINE, NEXT), [log_of(NEXT)])]
    assert found == [(NEXT, log_of(NEXT)), (MINE, None)]


def test_log_that_indexes_no_account_is_no_write():
    log = log_of(MINE)
    assert pair_up(plan_of(), [log._replace(topics=log.topics[:1])], [SHOP]) == []


@pytest.mark.parametrize(
    ("steps", "logged", "said"),
    [
        ([MINE], [MINE], "matched: the receipt holds exactly the predicted event"),
        ([MINE, NEXT], [MINE, NEXT], "matched: the receipt holds exactly the 2 predicted events"),
        ([MINE, THEIRS], [THEIRS, MINE], "matched"),
        ([MINE, THEIRS], [MINE, move(2, STRANGER)], "diverged: event 1 is not the predicted one"),
        ([MINE], [THEIRS], "diverged: the contract logged no event for this account"),
        ([MINE], [MINE, MINE], "diverged: the contract logged 2 events for this account"),
        ([MINE], [MINE, ELSEWHERE], "matched"),
        ([APPROVED], [MINE, THEIRS], "matched"),
        ([APPROVED], [MINE, ELSEWHERE], "diverged: it also made 1 write for this account that"),
        ([APPROVED, NEXT], [MINE, NEXT], "diverged: it also made 1 write for this account that"),
    ],
)
def test_each_wallet_has_to_log_exactly_its_moves(steps, logged, said):
    assert ": ".join(bundled(steps, logged).finding).startswith(said)


@pytest.mark.parametrize(
    ("planned", "logged", "status", "verdicts"),
    [
        (MINE, [MINE, THEIRS], 1, ["matched", "not checked"]),
        (MINE, [NEXT], 1, ["diverged"]),
        (MINE, [], 1, ["diverged"]),
        (MINE, [], 0, ["reverted"]),
        (MINE, [MINE, NEXT], 1, ["matched", "diverged"]),
        (MINE, [MINE, ELSEWHERE], 1, ["matched", "not checked"]),
        (APPROVED, [MINE, ELSEWHERE], 1, ["matched", "diverged"]),
    ],
)
def test_each_write_has_its_own_verdict(planned, logged, status, verdicts):
    assert [write.verdict for write in bundled([planned], logged, status).writes] == verdicts


def test_move_that_is_older_than_its_review_is_not_shown_as_matched():
    assert [write.verdict for write in bundled([APPROVED], [MINE], block=99).writes] == ["diverged"]


def test_unpredicted_write_is_put_in_words_where_its_game_is_known():
    writes = bundled([MINE], [MINE, THEIRS, ELSEWHERE]).writes
    assert [write.action for write in writes[1:]] == ["an unknown write", "another move"]


def test_match_says_if_no_known_rules_stand_behind_it():
    def reason(rules, logged):
        return bundled([MINE], logged, by_rules={"rules": rules}).finding.reason

    assert "no known rules stand behind" in reason(not_checked("unknown build"), [MINE])
    assert "no known rules" not in reason(PASSED, [MINE]) + reason(not_checked("unknown"), [])


@pytest.mark.parametrize("check", ["rules", "before"])
def test_nothing_is_matched_once_a_check_of_the_rules_has_failed(check):
    judgement = bundled([MINE], [MINE], by_rules={check: failed("why")})
    assert (judgement.finding, judgement.writes[0].verdict) == (("diverged", "why"), "diverged")


def test_only_the_reviewed_write_is_replaced():
    writes = bundled([MINE], [THEIRS], took_nonce=True).writes
    assert [write.verdict for write in writes] == ["not checked", "replaced"]


def test_state_before_does_not_apply_to_a_write_that_was_replaced():
    judgement = bundled([MINE], [], took_nonce=True, by_rules={"before": PASSED})
    assert (judgement.finding.verdict, "before" in judgement.checks) == ("replaced", False)
