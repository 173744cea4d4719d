"""The check `effects`: when it applies, and which steps it holds to an observation."""

import pytest

from shiftora.evidence.effects import Effects, NewContract, Payment, StorageWrite
from shiftora.evidence.facts import Listing
from shiftora.evidence.judge import verdict_alone
from shiftora.evidence.judge.state import check_effects
from shiftora.evidence.plan import Move
from shiftora.evidence.release_log import ReleaseLog, ViewAnswer
from tests.support.judging import (
    DIRECTORY,
    HASH,
    ME,
    SHOP,
    STRANGER,
    judged,
    paid,
    pay,
    plan_of,
    sent,
)

OURS, OTHER = (StorageWrite(address=SHOP, slot=slot, before=0, after=5) for slot in (1, 2))
PREDICTED = pay(traced=True, storage=[OURS], payments=[])
FEE = ViewAnswer(contract="Shop", view="fee", answer=905)
SURPLUS = {
    "storage": {"storage": [OURS, OTHER]},
    "ether": {"payments": [Payment(payer=SHOP, payee=ME, wei=1)]},
    "creation": {"creates": [NewContract.of(STRANGER, b"code", b"init")]},
}


def seen(**changes):
    return Effects(**{"traced": True, "storage": [OURS], "payments": []} | changes)


def checked(steps, observed, why_unseen=""):
    landed = sent(PREDICTED.step, [paid(5)])
    return check_effects(plan_of(*steps), landed, observed, DIRECTORY, why_unseen)


def test_it_does_not_apply_where_only_events_were_predicted():
    assert checked([pay()], seen()) is None


@pytest.mark.parametrize("observed", [None, Effects(), Effects(traced=True)])
def test_it_is_not_checked_without_a_whole_observation(observed):
    assert checked([PREDICTED], observed, "no trace") == ("not checked", "no trace")
    assert "--rpc may give one" in checked([PREDICTED], observed).reason


@pytest.mark.parametrize("surplus", SURPLUS)
def test_surplus_fails_unless_an_unpredicted_step_may_have_made_it(surplus):
    observed, move = seen(**SURPLUS[surplus]), pay(move=Move(game="any", before=None, after=None))
    assert checked([PREDICTED], seen()).status == "passed"
    assert checked([PREDICTED], observed).status == "failed"
    assert checked([PREDICTED, pay()], observed).status == "passed"
    # A move pays nobody and creates nothing.
    with_move = checked([PREDICTED, move], observed)
    assert with_move.status == ("passed" if surplus == "storage" else "failed")


def test_unpredicted_step_does_not_excuse_a_predicted_slot():
    assert checked([PREDICTED, pay()], seen(storage=[OTHER])).status == "failed"


@pytest.mark.parametrize(
    ("observed", "verdict"),
    [(seen(), "matched"), (seen(storage=[OTHER]), "diverged"), (Effects(), "not checked")],
)
def test_verdict_on_a_right_receipt_follows_the_effects(observed, verdict):
    plan, landed = plan_of(PREDICTED), sent(PREDICTED.step, [paid(5)])
    assert judged(plan, landed, observed=observed).finding.verdict == verdict
    assert verdict_alone(plan, landed, False, observed) == verdict


@pytest.mark.parametrize(
    ("transactions", "views", "verdict"),
    [
        ([HASH], [FEE], "diverged"),
        ([HASH, "0x" + "9" * 64], [FEE], "matched"),
        ([HASH], [], "matched"),
    ],
)
def test_only_the_last_step_diverges_with_its_releases_views(transactions, views, verdict):
    log = ReleaseLog(preview_digest=HASH, steps=2, transactions=transactions, diverged_views=views)
    listing = Listing(1, {}, releases=[log])
    judgement = judged(plan_of(pay()), sent(pay().step, [paid(5)]), listing=listing)
    assert judgement.finding.verdict == verdict
