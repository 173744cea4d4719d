"""A write in three requests: review, recheck and follow. The page holds it between them."""

import asyncio
import time
from dataclasses import replace
from typing import Any

from fastapi import APIRouter

from shiftora.evidence.cost import ether, gwei
from shiftora.evidence.review import Review
from shiftora.games.game import AlreadyThere
from shiftora.games.sudoku.grid import line
from shiftora.games.sudoku.intents import Commit
from shiftora.games.web.browser_wallet import in_pool, look
from shiftora.games.web.problems import documented
from shiftora.games.web.routes.chain.bodies import (
    CommitPractice,
    FlightJson,
    Followed,
    ReviewBody,
    ReviewRequest,
)
from shiftora.games.web.routes.chain.faults import FAULTS
from shiftora.games.web.routes.chain.scans import ScanName
from shiftora.games.web.routes.chain.site import Served, Site
from shiftora.games.web.routes.game_json import Json
from shiftora.games.web.routes.games import Games
from shiftora.games.web.routes.outcomes import outcome_json
from shiftora.rpc.flight import UNKNOWN_HASH
from shiftora.workflows.predict.basis import recheck
from shiftora.workflows.predict.plans import plan_of
from shiftora.workflows.predict.review import ReviewChoices, Reviewed, review
from shiftora.workflows.send.runner import Runner
from shiftora.workflows.send.write import Writer

router = APIRouter(prefix="/chain", tags=["chain"], responses=FAULTS)
development_router = APIRouter(prefix="/chain", tags=["chain"], responses=FAULTS)


@router.post("/reviews", responses=documented({404: "There is no such practice game."}))
async def make_review(
    site: Served, games: Games, body: ReviewRequest, scan: ScanName = None
) -> Json:
    """A review, and its terms in words. `last` is false if a commit needs a write after it."""
    intent = body.intent
    if isinstance(intent, CommitPractice):
        givens, grid = (await games.game(intent.game)).grids()
        intent = Commit(givens=line(givens), grid=line(grid))
    warnings: list[str] = []
    choices = ReviewChoices(warn=warnings.append)
    try:
        with site.scans.named(scan):  # the thread inherits the context
            made = await asyncio.to_thread(review, site.deployment, body.account, intent, choices)
    except AlreadyThere as error:
        raise AlreadyThere(str(error), reason="already there") from None
    return {
        "review": made.as_json(),
        "terms": _terms(made, warnings),
        "seconds_left": made.expires_at - time.time(),
        "last": intent.fulfilled_by(made.after),
    }


@router.post("/recheck")
def recheck_review(site: Served, body: ReviewBody) -> Json:
    """If all that the review binds still holds, the parameter for `eth_sendTransaction`."""
    _, reviewed = _ours(site, body)
    transaction, _ = recheck(site.deployment.node, reviewed)
    return dict(transaction.request(reviewed.plan.sender))


@router.post("/outcome")
def look_for_outcome(site: Served, body: Followed) -> Json:
    """One look at a write: what `shiftora submit --json` prints, the record, and the flight."""
    stored, _ = _ours(site, body)
    flight = body.flight.of(stored)
    outcome = look(site.deployment, stored, flight)
    pool = {} if outcome.settled else in_pool(site.deployment, flight)
    sent = outcome.mined is not None or (
        pool.get("nonce_in_use") and not pool["under_another_hash"]
    )
    told = outcome_json(replace(outcome, sent=bool(sent)))
    return {key: None if fact == UNKNOWN_HASH else fact for key, fact in told.items()} | {
        **pool,
        "record": outcome.record and outcome.record.as_json(),
        "flight": FlightJson.from_flight(flight),
    }


@development_router.post("/development/submit")
def submit_as_developer(site: Served, body: ReviewBody) -> Json:
    """Recheck, sign and send as the development account. A repeat is stale, and so refused."""
    assert site.developer is not None
    _, reviewed = _ours(site, body)
    runner = Runner(site.deployment.node, site.developer)
    outcome = Writer(runner, approve=lambda *_: None).submit(reviewed)  # the page has asked
    hash_ = outcome.transaction_hash
    return {"transaction_hash": hash_, "sent": outcome.sent, "resumed": outcome.resumed}


def _ours(site: Site, body: ReviewBody) -> tuple[Review, Reviewed]:
    stored = Review.from_json(body.review)
    return stored, Reviewed.checked(stored, site.deployment.contracts)


def _terms(made: Review, fee_warnings: list[str]) -> dict[str, Any]:
    (planned,) = plan_of([made]).steps
    cap, rollup = made.fee_cap, made.rollup_fees
    tip = cap.max_priority_fee_per_gas
    return {
        "action": planned.expected.title,
        "warnings": [*planned.expected.warnings, *fee_warnings],
        "fee_cap": gwei(cap.max_fee_per_gas),
        "tip": None if tip is None else gwei(tip),
        "l1_data_fee": rollup and ether(rollup.l1_data_fee),
        "operator_fee": rollup and ether(rollup.operator_fee),
        "worst_cost": ether(planned.worst_cost),
    }
