"""A write in three requests: review, recheck and follow. The page holds it between them."""

import asyncio
import time
from dataclasses import replace
from typing import Any

from fastapi import APIRouter

from shiftora.errors import BadInput, Refused
from shiftora.evidence.cost import ether, gwei, require_funds
from shiftora.games.chain.request import Play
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
from shiftora.rpc import calls
from shiftora.rpc.flight import UNKNOWN_HASH
from shiftora.workflows.predict.opening import opened
from shiftora.workflows.predict.prediction import Choices
from shiftora.workflows.predict.proposal import Proposal
from shiftora.workflows.predict.recheck import recheck
from shiftora.workflows.predict.review import review
from shiftora.workflows.send.runner import Runner
from shiftora.workflows.send.write import Writer

router = APIRouter(prefix="/chain", tags=["chain"], responses=FAULTS)
development_router = APIRouter(prefix="/chain", tags=["chain"], responses=FAULTS)


@router.post("/reviews", responses=documented({404: "There is no such practice game."}))
async def make_review(
    site: Served, games: Games, body: ReviewRequest, scan: ScanName = None
) -> Json:
    """The `review`, its `terms` in words, and the `seconds_left` to submit it.

    `last` is false if a commit needs a write after this one.
    """
    intent = body.intent
    if isinstance(intent, CommitPractice):
        givens, grid = (await games.game(intent.game)).grids()
        intent = Commit(givens=line(givens), grid=line(grid))
    warnings: list[str] = []
    request, choices = Play(intent), Choices(warn=warnings.append)
    try:
        with site.scans.named(scan):  # the thread inherits the context
            made = await asyncio.to_thread(review, site.deployment, body.account, request, choices)
    except AlreadyThere as error:
        raise AlreadyThere(str(error), reason="already there") from None
    warnings += await asyncio.to_thread(_lack_of_funds, site, made)
    return {
        "review": made.plan.as_json(),
        "terms": _terms(made, warnings),
        "seconds_left": (made.plan.expires_at or 0) - time.time(),
        "last": request.is_fulfilled_by(made.plan),
    }


@router.post("/recheck")
def recheck_review(site: Served, body: ReviewBody) -> Json:
    """If all that the review binds still holds, the parameter for `eth_sendTransaction`."""
    reviewed = _ours(site, body)
    transaction, _ = recheck(site.deployment.node, reviewed)
    return dict(transaction.request(reviewed.plan.sender))


@router.post("/outcome")
def look_for_outcome(site: Served, body: Followed) -> Json:
    """One look at a write: what `shiftora submit --json` prints, the `record` and the `flight`.

    Until it is mined, there are also `nonce_in_use` and `under_another_hash`.
    """
    reviewed = _ours(site, body)
    flight = body.flight.of(reviewed.plan)
    outcome = look(site.deployment, reviewed, flight)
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
    """Recheck, sign and send as the development account. A repeat is stale, and so refused.

    The answer has the `transaction_hash`. Only `serve --local-chain` has this route.
    """
    assert site.developer is not None
    reviewed = _ours(site, body)
    runner = Runner(site.deployment.node, site.developer)
    outcome = Writer(runner, approve=lambda *_: None).submit(reviewed)  # the page has asked
    return {"transaction_hash": outcome.transaction_hash}


def _ours(site: Site, body: ReviewBody) -> Proposal:
    """Of any version, as a browser may have stored it before an upgrade."""
    reviewed = opened(body.review, "review", contracts=site.deployment.contracts)
    if not reviewed.plan.only_moves:
        raise BadInput("it is not the review of a move in a game")
    return reviewed


def _lack_of_funds(site: Site, made: Proposal) -> list[str]:
    """What the recheck would refuse at Submit. Someone else pays for a contract's gas."""
    sender, block = made.plan.sender, made.plan.block
    assert block is not None
    balance, code = site.deployment.node.batch(
        calls.balance(sender, block), calls.code(sender, block)
    )
    try:
        require_funds(sender, balance, 0 if code else made.plan.worst_wei)
    except Refused as refusal:
        return [str(refusal)]
    return []


def _terms(made: Proposal, fee_warnings: list[str]) -> dict[str, Any]:
    (planned,), cap = made.plan.steps, made.plan.fee_cap
    assert cap is not None
    tip, rollup = cap.max_priority_fee_per_gas, planned.rollup_fees
    return {
        "action": made.directory.title(planned),
        "warnings": [*made.directory.warnings(planned), *fee_warnings],
        "fee_cap": gwei(cap.max_fee_per_gas),
        "tip": None if tip is None else gwei(tip),
        "l1_data_fee": rollup and ether(rollup.l1_data_fee),
        "operator_fee": rollup and ether(rollup.operator_fee),
        "worst_cost": ether(made.plan.worst_wei),
    }
