"""Checking a record that the user hands to the page. It needs no deployment."""

import asyncio
from itertools import zip_longest

from fastapi import APIRouter, Request

from shiftora.errors import BadInput, NotKnownYet, Refused
from shiftora.evidence.checks import PASSED
from shiftora.evidence.document import NewerVersion, kind_of, read_json
from shiftora.evidence.judge.moves import pair_up
from shiftora.evidence.record import Record
from shiftora.games.web.problems import documented
from shiftora.games.web.routes.chain.site import MaybeServed, Site
from shiftora.games.web.routes.game_json import Json
from shiftora.games.web.routes.outcomes import outcome_json
from shiftora.games.web.routes.puzzles import FILE_BODY
from shiftora.rpc.flight import ONE_LOOK
from shiftora.workflows.check.canonical import predates_the_chain
from shiftora.workflows.check.outcome import Outcome, ReadLog, event_json
from shiftora.workflows.check.records import verify_record
from shiftora.workflows.store import documents
from shiftora.workflows.store.contracts import Contracts

_ANOTHER_RUN = "the record is from another run of this chain, so the node cannot confirm its block"

router = APIRouter(
    tags=["records"],
    responses=documented(
        {
            400: "The file is not a record, or is of a newer version; `reason` says which.",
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
    record = _read(content)
    outcome, note = _verified(record, site)
    return outcome_json(outcome) | {
        "note": note,
        "another_run": note == _ANOTHER_RUN,
        "predictions": _predictions(record, outcome),
    }


def _read(content: bytes) -> Record:
    """The error's `reason` tells another kind of file from a record that was changed."""
    try:
        fields = read_json(content)
    except BadInput as error:
        raise BadInput(str(error), reason="not a record") from None
    try:
        return documents.opened(Record, fields)
    except NewerVersion as error:
        raise BadInput(str(error), reason="newer version") from None
    except (BadInput, Refused) as error:
        reason = "altered" if kind_of(fields) == Record.KIND else "not a record"
        raise type(error)(str(error), reason=reason) from None


def _verified(record: Record, site: Site | None) -> tuple[Outcome, str | None]:
    """The outcome, and why the server's node or manifest had no part in it."""
    note = None
    if site and record.plan.chain_id != site.description.chain_id:
        note = f"the record is of chain {record.plan.chain_id}, which this server has no node for"
    elif site:
        deployment = site.deployment
        contracts = Contracts(deployment.manifest, deployment.path)
        if any(step.contract not in contracts.names for step in record.plan.steps[:1]):
            contracts, note = Contracts(), "the record's contract is not in this server's manifest"
        try:
            outcome = verify_record(record, deployment.node, ONE_LOOK, contracts)
            if outcome.settled or not _is_of_another_run(record, site):
                return outcome, note
            note = _ANOTHER_RUN
        except NotKnownYet as error:
            note = f"it was checked offline, because {error}"
    return verify_record(record, None, ONE_LOOK), note


def _is_of_another_run(record: Record, site: Site) -> bool:
    """For a block that the node lacks. The server's own chain never loses one, and never lags."""
    return site.developer is not None or predates_the_chain(site.deployment.node, record)


def _predictions(record: Record, outcome: Outcome) -> list[Json]:
    """Each predicted event beside the logged one. Only boards that the rules bear out are given."""
    plan, directory, shown = outcome.plan, outcome.directory, []
    if not (plan.steps and plan.only_moves):
        pairs = zip_longest(outcome.predicted_events, outcome.actual_events)
        return [_events(predicted, actual) for predicted, actual in pairs]
    for write in pair_up(plan, record.mined.receipt.logs):
        told = _events(
            *(log and (log, directory.event(log)) for log in (write.predicted, write.log))
        )
        if write.planned and write.planned.move and outcome.checks.get("rules") == PASSED:
            told |= {"before": write.planned.move.before, "after": write.planned.move.after}
        shown.append(told | ({"action": directory.title(write.planned)} if write.planned else {}))
    return shown


def _events(predicted: ReadLog | None, actual: ReadLog | None) -> Json:
    return {
        "predicted": predicted and event_json(predicted),
        "actual": actual and event_json(actual),
    }
