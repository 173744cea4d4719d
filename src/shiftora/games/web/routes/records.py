"""Checking a record that the user hands to the page. It needs no deployment."""

import asyncio
from itertools import zip_longest

from fastapi import APIRouter, Request

from shiftora.errors import BadInput, Refused
from shiftora.evidence.checks import PASSED
from shiftora.evidence.document import NewerVersion, kind_of, read_json
from shiftora.evidence.effect_lines import effect_lines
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
from shiftora.workflows.check.verifier import Verifier
from shiftora.workflows.store import documents

router = APIRouter(
    tags=["records"],
    responses=documented(
        {
            400: "The file is not a record, or is of a newer version; `reason` says which.",
            409: "The record was altered, or its evidence belies it.",
            503: "The server's node did not answer.",
            "default": "A foreign Host or Origin (403), or a body that is too large (413).",
        }
    ),
)


@router.post("/records/check", openapi_extra=FILE_BODY)
async def check_record(request: Request, site: MaybeServed, offline: bool = False) -> Json:
    """What `shiftora verify --json` prints for the record in the body, and what the page adds.

    That is `predictions`, with each write's boards; `effects`, in words; a `note`; and
    `another_run`, if the chain was restarted since. `offline` asks no node. A refusal's `reason`
    is `not a record`, `altered` or `newer version`.
    """
    return await asyncio.to_thread(_check, await request.body(), None if offline else site)


def _check(content: bytes, site: Site | None) -> Json:
    record = _read(content)
    chain_id, note = record.plan.chain_id, None
    if site and chain_id != site.description.chain_id:
        site, note = None, f"the record is of chain {chain_id}, which this server has no node for"
    deployment = site.deployment if site else None
    outcome = Verifier(None, None, ONE_LOOK, connected=deployment).verify_record(record)
    is_older = deployment is not None and predates_the_chain(deployment.node, record)
    return outcome_json(outcome) | {
        "note": note,
        "another_run": is_older and not outcome.settled,
        "predictions": _predictions(record, outcome),
        "effects": _effects(outcome),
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


def _effects(outcome: Outcome) -> list[Json]:
    """Storage and ether, as the terminal words them. A move has its boards instead."""
    if outcome.plan.only_moves or outcome.effects.storage is None:
        return []
    lines = effect_lines(outcome.effects, outcome.directory)
    return [{"label": it.label, "subject": it.subject, "detail": it.detail} for it in lines]


def _events(predicted: ReadLog | None, actual: ReadLog | None) -> Json:
    return {
        "predicted": predicted and event_json(predicted),
        "actual": actual and event_json(actual),
    }
