"""Checking a file that the user hands to the page. It needs no deployment."""

import asyncio
from itertools import zip_longest
from typing import Any

from fastapi import APIRouter, Request

from shiftora.errors import BadInput, Refused
from shiftora.evidence.checks import PASSED
from shiftora.evidence.document import Document, NewerVersion, kind_of, read_json
from shiftora.evidence.effect_lines import effect_lines
from shiftora.evidence.judge.moves import pair_up
from shiftora.evidence.manifest import Manifest
from shiftora.evidence.plan import Plan
from shiftora.evidence.record import Record
from shiftora.games.web.problems import documented
from shiftora.games.web.routes.chain.site import MaybeServed, Site
from shiftora.games.web.routes.game_json import Json
from shiftora.games.web.routes.outcomes import outcome_json, report_json
from shiftora.games.web.routes.puzzles import FILE_BODY
from shiftora.rpc.flight import ONE_LOOK
from shiftora.workflows.check.canonical import predates_the_chain
from shiftora.workflows.check.outcome import Outcome, ReadLog, event_json
from shiftora.workflows.check.verifier import Verifier
from shiftora.workflows.store import documents

_MODELS: dict[str | None, type[Document]] = {
    "record": Record,
    "manifest": Manifest,
    "preview": Plan,
    "review": Plan,
}

router = APIRouter(
    tags=["records"],
    responses=documented(
        {
            400: "The file is of another kind, or of a newer version; `reason` says which.",
            409: "The file was altered, or its evidence belies it.",
            503: "The server's node did not answer.",
            "default": "A foreign Host or Origin (403), or a body that is too large (413).",
        }
    ),
)


@router.post("/records/check", openapi_extra=FILE_BODY)
async def check_record(request: Request, site: MaybeServed, offline: bool = False) -> Json:
    """What `shiftora verify --json` prints for the record, manifest or plan in the body.

    The page adds a `note`; and for a record, `predictions`, with each write's boards; `effects`, in
    words; and `another_run`, if the chain was restarted since. `offline` asks no node. A refusal's
    `reason` is `not a record`, `altered` or `newer version`.
    """
    return await asyncio.to_thread(_check, await request.body(), None if offline else site)


def _check(content: bytes, site: Site | None) -> Json:
    (fields, chain_id), note = _read(content), None
    if site and chain_id != site.description.chain_id:
        note = f"the {kind_of(fields)} is of chain {chain_id}, which this server has no node for"
        site = None
    if kind_of(fields) == Manifest.KIND and site is None:
        raise BadInput(f"a manifest can be checked only against a node of its chain, {chain_id}")
    deployment = site.deployment if site else None
    report = Verifier(None, None, ONE_LOOK, connected=deployment).verify_document(fields)
    if not (isinstance(report, Outcome) and (record := report.record)):
        return report_json(report) | {"note": note}
    is_older = deployment is not None and predates_the_chain(deployment.node, record)
    return outcome_json(report) | {
        "note": note,
        "another_run": is_older and not report.settled,
        "predictions": _predictions(record, report),
        "effects": _effects(report),
    }


def _read(content: bytes) -> tuple[Json, int]:
    """With its chain. An error's `reason` tells another kind of file from a changed one."""
    try:
        fields = read_json(content)
    except BadInput as error:
        raise BadInput(str(error), reason="not a record") from None
    if (kind := kind_of(fields)) not in _MODELS:
        raise BadInput("it is not a record, a manifest or a preview", reason="not a record")
    try:
        document: Any = documents.opened(_MODELS[kind], fields, kind=kind)
    except NewerVersion as error:
        raise BadInput(str(error), reason="newer version") from None
    except (BadInput, Refused) as error:
        raise type(error)(str(error), reason="altered") from None
    return fields, (document.plan if isinstance(document, Record) else document).chain_id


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
