"""`shiftora audit`."""

import json
import shlex
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import click

from shiftora.builds.values import call_text
from shiftora.cli.options import network as options
from shiftora.cli.views.outcome import verdict_line
from shiftora.cli.views.results import ResultList
from shiftora.cli.views.terminal import err, json_option, out, say, scan_progress
from shiftora.rpc.flight import Wait
from shiftora.workflows.check import audit as auditing
from shiftora.workflows.check.audit.events import Unrecorded
from shiftora.workflows.check.audit.scope import Scope
from shiftora.workflows.check.audit.storage import Overwritten
from shiftora.workflows.check.audit.views import Drift
from shiftora.workflows.check.verifier import Result, Verifier, gravest_status

_MOST_SHOWN = 20
"""Of each kind of change. A token in use has any number of them."""

C = TypeVar("C", Overwritten, Drift, Unrecorded)
Lines = Iterator[tuple[str, str]]


@click.command()
@click.argument("source", metavar="MANIFEST", type=options.PATH)
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=options.PATH)
@click.option(
    "--allow",
    multiple=True,
    metavar="NAME",
    help="An event, a view or a variable that users are meant to move. It may be repeated.",
)
@click.option(
    "--watch",
    multiple=True,
    metavar="NAME",
    help="Fail only for this event, view or variable. It may be repeated.",
)
@options.rpc_option
@options.wait_options(timeout=0)
@json_option
def audit(
    source: Path,
    paths: tuple[Path, ...],
    allow: tuple[str, ...],
    watch: tuple[str, ...],
    rpc: str | None,
    wait: Wait,
    as_json: bool,
) -> None:
    """Check all that a manifest stands for. It needs a node and the compiler, but no key.

    It does what `verify --strict` does for MANIFEST, its records and each PATH, looks for missing
    records, and compiles the kept sources again. Then it fails if anything outside those records
    has changed what they wrote, changed a view, or logged an event.

    A NAME is written `owner` or `Vault.owner`; `terms`, `terms[7]` or `terms[7].cap`; `slot3`
    where there is no layout; or `UnknownEvent`.
    """
    verifier, results = Verifier(rpc, source, wait, say, needs_node=True), ResultList(as_json)
    scope = Scope(watch, allow)
    # The JSON is printed once all is known, as a scan that fails would leave it half written.
    held: list[Result] = []

    def tell_state(state: auditing.Audit) -> None:
        if not as_json:
            results.close()
        for label, text in _state_lines(state):
            (err if as_json else out).print(verdict_line(label, text))

    with scan_progress():
        report = held.append if as_json else results.add
        found = auditing.audit(verifier, source, paths, scope, report, tell_state)
    for result in held:
        results.add(result)
    status = gravest_status(results.status, int(found.failed))
    if as_json:
        results.close(found.as_json())
    else:
        events = _change_lines("unrecorded", found.unrecorded, _event_text)
        for label, text in *events, _conclusion(found, scope, status):
            out.print(verdict_line(label, text))
    click.get_current_context().exit(status)


def _state_lines(found: auditing.Audit) -> Lines:
    yield from (("missing", f"{hash_} has no record that holds") for hash_ in found.missing)
    for digest in found.unfinished:
        yield "unfinished", f"the release {digest} stopped or lacks steps, and none has closed it"
    yield from (("source", f"{each.contract}: {each.reason}") for each in found.sources)
    if names := ", ".join(found.not_compiled):
        yield "note", f"the kept code of {names} was checked, and not that a source compiles to it"
    yield from _change_lines("storage", found.storage, _storage_text)
    yield from _change_lines("drift", found.drift, _drift_text)
    changes: list[Overwritten | Drift] = [*found.storage, *found.drift]
    if not any(each.watched for each in changes):
        others = ", but for the notes above" * bool(changes)
        yield "state", f"at block {found.block}, storage and views are as recorded{others}"


def _change_lines(label: str, changes: Sequence[C], text_of: Callable[[C], str]) -> Lines:
    for watched, shown_as in (False, "note"), (True, label):
        some = [each for each in changes if each.watched == watched]
        yield from ((shown_as, text_of(each)) for each in some[:_MOST_SHOWN])
        if more := len(some[_MOST_SHOWN:]):
            yield shown_as, f"and {more:,} more; --json lists all"


def _storage_text(change: Overwritten) -> str:
    it = change.assignment
    found = f"{change.found_by} found it as" if change.found_by else "is now"
    return f"{it.name} was left as {it.before_text}, and {found} {it.after_text}"


def _drift_text(view: Drift) -> str:
    before, after = (json.dumps(each, ensure_ascii=False) for each in (view.before, view.after))
    before = "what the node no longer shows" if view.before is None else before
    return f"{view.subject.full_name} was left as {before}, and is now {after}"


def _event_text(event: Unrecorded) -> str:
    text = f"{event.contract}.{call_text(event.subject.name, event.fields)}"
    return f"{text} has no record, in {event.transaction_hash}, block {event.block}"


def _conclusion(found: auditing.Audit, scope: Scope, status: int) -> tuple[str, str]:
    if found.missing or found.unfinished:
        return "failed", "see above; what a step did counts as a change until its record holds"
    if names := found.to_allow:
        flags = shlex.join(word for name in names for word in ("--allow", name))
        return "failed", f"see above; to accept the changes that have no record, add {flags}"
    if status:
        return "failed", "see above"
    what = "nothing watched" if scope.watch else "nothing else" if scope.allow else "nothing"
    held = "every record holds, none is missing, the sources are the builds'"
    return "passed", f"at block {found.block}, {held}, and {what} changed outside the records"
