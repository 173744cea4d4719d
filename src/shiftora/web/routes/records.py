"""Checking a record that the user hands to the page. It needs no deployment."""

import asyncio
from itertools import zip_longest

from fastapi import APIRouter, Request

from shiftora.errors import NotKnownYet
from shiftora.evidence.checks import PASSED
from shiftora.evidence.document import read_json
from shiftora.evidence.record import Record
from shiftora.evidence.review import Claim, Log, Simulation
from shiftora.evidence.verdict import pair_up
from shiftora.rpc.flight import Wait
from shiftora.web.problems import documented
from shiftora.web.routes.chain.site import MaybeServed, Site
from shiftora.web.routes.game_json import Json
from shiftora.web.routes.outcomes import outcome_json
from shiftora.web.routes.puzzles import FILE_BODY
from shiftora.workflows.verify import writes
from shiftora.workflows.verify.contracts import Contracts
from shiftora.workflows.verify.outcome import Outcome, event_json
from shiftora.workflows.verify.verify import verify_record

_ONE_LOOK = Wait(timeout=0)

router = APIRouter(
    tags=["records"],
    responses=documented(
        {
            400: "The file is not a record.",
            409: "The record was altered, or its evidence belies it.",
            "default": "A foreign Host or Origin (403), or a body that is too large (413).",
        }
    ),
)


@router.post("/records/check", openapi_extra=FILE_BODY)
async def check_record(request: Request, site: MaybeServed, offline: bool = False) -> Json:
    """What `shiftora verify --json` prints for the record in the body, with each write's boards."""
    return await asyncio.to_thread(_check, await request.body(), None if offline else site)


def _check(content: bytes, site: Site | None) -> Json:
    record = Record.from_json(read_json(content))
    outcome, note = _verified(record, site)
    return outcome_json(outcome) | {"note": note, "predictions": _predictions(record, outcome)}


def _verified(record: Record, site: Site | None) -> tuple[Outcome, str | None]:
    """The outcome, and why the server's node or manifest had no part in it."""
    claim, note = record.claim, None
    if site and claim.chain_id != site.description.chain_id:
        note = f"the record is of chain {claim.chain_id}, which this server has no node for"
    elif site:
        deployment = site.deployment
        contracts = Contracts(deployment.manifest, deployment.path)
        if claim.contract.lower() not in contracts.names:
            contracts, note = Contracts(), "the record's contract is not in this server's manifest"
        try:
            return verify_record(record, deployment.node, _ONE_LOOK, contracts), note
        except NotKnownYet as error:
            note = f"it was checked offline, because {error}"
    return verify_record(record, None, _ONE_LOOK), note


def _predictions(record: Record, outcome: Outcome) -> list[Json]:
    """Each predicted event beside the logged one. Only boards that the rules bear out are given."""
    claim = record.claim
    if isinstance(claim, Simulation):
        pairs = zip_longest(claim.events, record.summary.logs)
        return [_events(claim, predicted, actual) for predicted, actual in pairs]
    shown = []
    for _, _, prediction, log in pair_up(record.predictions, record.receipt["logs"]):
        told = _events(prediction or claim, prediction.event if prediction else None, log)
        if prediction and outcome.checks.get("rules") == PASSED:
            told |= prediction.model_dump(include={"before", "after"})
        if prediction:
            told["action"] = writes.describe(prediction)
        shown.append(told)
    return shown


def _events(claim: Claim, predicted: Log | None, actual: Log | None) -> Json:
    return {
        "predicted": predicted and event_json(claim, predicted),
        "actual": actual and event_json(claim, actual),
    }
