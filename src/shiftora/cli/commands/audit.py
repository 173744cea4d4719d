"""`shiftora audit`."""

import json
from pathlib import Path

import click

from shiftora.builds.values import call_text
from shiftora.cli.options import network as options
from shiftora.cli.views.outcome import verdict_line
from shiftora.cli.views.results import ResultList
from shiftora.cli.views.terminal import json_option, out, say, scan_progress
from shiftora.rpc.flight import Wait
from shiftora.text import plural
from shiftora.workflows.check import audit as auditing
from shiftora.workflows.check.verifier import Result, Verifier, gravest_status

_MOST_SHOWN = 20
"""Of the events that nobody watches. A token in use has any number of them."""


@click.command()
@click.argument("source", metavar="MANIFEST", type=options.PATH)
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=options.PATH)
@click.option(
    "--watch",
    multiple=True,
    metavar="NAME",
    help="An event or a view that must not change without a record. It may be repeated.",
)
@options.rpc_option
@options.wait_options(timeout=0)
@json_option
def audit(
    source: Path,
    paths: tuple[Path, ...],
    watch: tuple[str, ...],
    rpc: str | None,
    wait: Wait,
    as_json: bool,
) -> None:
    """Check all that a manifest stands for. It needs a node and the compiler, but no key.

    It does what `verify --strict` does for MANIFEST, its records and each PATH. Then it looks for
    missing records, compiles the kept sources again, and lists the events and the views that
    changed outside a recorded transaction.
    """
    verifier, results = Verifier(rpc, source, wait, say, needs_node=True), ResultList(as_json)
    # The JSON is printed once all is known, as a scan that fails would leave it half written.
    held: list[Result] = []
    with scan_progress():
        found = auditing.audit(
            verifier, source, paths, watch, held.append if as_json else results.add
        )
    for result in held:
        results.add(result)
    results.close(found.as_json())
    status = gravest_status(results.status, int(found.failed))
    if not as_json:
        _show(found, status)
    click.get_current_context().exit(status)


def _show(found: auditing.Audit, status: int) -> None:
    lines = [("missing", f"{hash_} has no record that holds") for hash_ in found.missing]
    lines += [("unfinished", f"the release {digest} lacks steps") for digest in found.unfinished]
    lines += [("source", f"{each.contract}: {each.reason}") for each in found.sources]
    unwatched = [each for each in found.unrecorded if not each.watched]
    for event in [*(each for each in found.unrecorded if each.watched), *unwatched[:_MOST_SHOWN]]:
        text = f"{event.contract}.{call_text(event.event or 'UnknownEvent', event.fields)}"
        where = f"in {event.transaction_hash}, block {event.block}"
        lines.append(("unrecorded" if event.watched else "note", f"{text} has no record, {where}"))
    if more := len(unwatched[_MOST_SHOWN:]):
        lines.append(("note", f"{plural(more, 'more event')} with no record; --json lists all"))
    for view in found.drift:
        before, after = (json.dumps(each, ensure_ascii=False) for each in (view.before, view.after))
        before = "what the node no longer shows" if view.before is None else before
        text = f"{view.contract}.{view.view} was left as {before}, and is now {after}"
        lines.append(("drift" if view.watched else "note", text))
    passed = "every record holds, none is missing, the sources compile, and nothing watched changed"
    lines.append(
        ("failed", "see above") if status else ("passed", f"at block {found.block}, {passed}")
    )
    for label, text in lines:
        out.print(verdict_line(label, text))
