"""`shiftora verify`."""

import json
import re
import textwrap
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import click

from shiftora.cli.options import network as options
from shiftora.cli.views.outcome import saved, show, summary_line, verdict_line
from shiftora.cli.views.terminal import err, json_option, out, plain, print_json, progress
from shiftora.errors import BadInput, ShiftoraError
from shiftora.evidence.manifest import Manifest
from shiftora.evidence.preview import Preview
from shiftora.evidence.record import Record
from shiftora.evidence.review import AnyReview, review_from_json
from shiftora.files import typed_path
from shiftora.rpc import calls
from shiftora.rpc.flight import Wait
from shiftora.rpc.node import Node
from shiftora.text import plural, without_urls
from shiftora.workflows import documents
from shiftora.workflows.connect import connect, find_node
from shiftora.workflows.deploy.manifests import manifest_from
from shiftora.workflows.deploy.plan import plan_of
from shiftora.workflows.verify import files
from shiftora.workflows.verify.contracts import Contracts
from shiftora.workflows.verify.manifests import verify_manifest
from shiftora.workflows.verify.report import Report
from shiftora.workflows.verify.transactions import verify_against, verify_transaction


@click.command()
@click.argument("targets", metavar="PATH... | TX_HASH...", nargs=-1, required=True)
@click.option(
    "--against",
    multiple=True,
    type=options.PATH,
    metavar="REVIEW|PREVIEW",
    help="What the transaction should have done. Repeat it for a batch of reviews.",
)
@click.option("--strict", is_flag=True, help="Also fail if a check could not be made.")
@options.rpc_option
@options.deployment_option
@options.out_option("FILE", "Save the record here; with --against PREVIEW, the manifest.")
@options.wait_options(timeout=0)
@json_option
def verify(
    targets: tuple[str, ...],
    against: tuple[Path, ...],
    strict: bool,
    rpc: str | None,
    manifest: Path | None,
    path: Path | None,
    wait: Wait,
    as_json: bool,
) -> None:
    """Check records, manifests and previews, folders of them, or transactions by their hashes.

    Records and previews are checked offline, and with --rpc against the chain too. The answer
    names each check as passed, failed or not checked.
    """
    context = click.get_current_context()
    given, parsed = Given(rpc, manifest, wait, context), list(map(_target, targets))
    hashes = [target for target in parsed if isinstance(target, str)]
    if against and len(hashes) < len(parsed):
        raise BadInput("--against goes with a transaction's hash, not with a file")
    approved = list(map(_approved, against))
    if isinstance(preview := next(iter(approved), None), Preview) and len(approved) == 1:
        context.exit(_tell(given.adopt(preview, against[0], hashes, path), strict, as_json, path))
    reviews = [each for each in approved if not isinstance(each, Preview)]
    if len(reviews) < len(approved):
        raise BadInput("--against takes one preview, or else reviews")
    alone = len(parsed) == 1 and (bool(hashes) or not Path(parsed[0]).is_dir())
    if not alone:
        if against or path:
            raise BadInput(f"{'--against REVIEW' if against else '--out'} goes with one target")
        context.exit(_verify_many(parsed, given, strict, as_json))
    if path:
        documents.reserve(Record, path)
    outcome = saved(given.verify(parsed[0], reviews), path)
    context.exit(_tell(outcome, strict, as_json))


class Given:
    """The node and the manifest. One that only the environment names serves only its own chain."""

    def __init__(
        self, rpc: str | None, manifest: Path | None, wait: Wait, context: click.Context
    ) -> None:
        self._rpc, self._manifest, self._wait = rpc, manifest, wait
        sources = {name: context.get_parameter_source(name) for name in context.params}
        ambient = click.core.ParameterSource.ENVIRONMENT
        self._ambient = {name for name, source in sources.items() if source is ambient}
        # Confirmations cannot be counted offline.
        self._needs_node = sources.get("confirmations") is click.core.ParameterSource.COMMANDLINE
        self._notes: set[str] = set()

    def verify(self, target: str | Path, reviews: Sequence[AnyReview] = ()) -> Report:
        if isinstance(target, Path):
            sources = files.Sources(self._node_for, self._contracts_for, self.node, self._wait)
            return files.verify_file(target, sources)
        if reviews:
            contracts = self._contracts_for(reviews[0].chain_id)
            return verify_against(self.node(), contracts, target, reviews, self._wait)
        return verify_transaction(self.node(), self._named_or_served, target, self._wait)

    def adopt(self, preview: Preview, source: Path, hashes: list[str], out: Path | None) -> Report:
        """Enter another tool's deployment in a manifest, which is then checked as any other."""
        with documents.naming(source):
            plan = plan_of(preview, source)
        manifest = manifest_from(self.node(), plan, hashes, self._wait, out)
        return verify_manifest(self.node(), Contracts(manifest, out or source), self._wait)

    def node(self) -> Node:
        """A node that is down is waited for once, not once for each file."""
        if isinstance(self._reached, ShiftoraError):
            raise self._reached.with_traceback(None)
        return self._reached[0]

    @cached_property
    def _reached(self) -> tuple[Node, int] | ShiftoraError:
        try:
            node = find_node(self._rpc)
            return node, node.ask(calls.chain_id())
        except ShiftoraError as error:
            return error

    def _node_for(self, chain_id: int) -> Node | None:
        if self._needs_node or (self._rpc and "rpc" not in self._ambient):
            return self.node()
        if not self._rpc:
            return None
        reached = self._reached
        if isinstance(reached, tuple) and reached[1] == chain_id:
            return reached[0]
        why = f"it is on chain {reached[1]}, not {chain_id}" if type(reached) is tuple else reached
        self._note(f"Checking offline, without SHIFTORA_RPC: {why}")
        return None

    @cached_property
    def _named(self) -> Contracts:
        path = self._manifest
        return Contracts(documents.load(Manifest, path), path) if path else Contracts()

    @cached_property
    def _named_or_served(self) -> Contracts:
        if self._manifest:
            return self._named
        try:
            return Contracts(connect(self._rpc, None).manifest)
        except BadInput:
            return self._named

    def _contracts_for(self, chain_id: int) -> Contracts:
        named = self._named.manifest
        if named and "manifest" in self._ambient and named.chain_id != chain_id:
            self._note(f"Checking without SHIFTORA_DEPLOYMENT: it is not for chain {chain_id}")
            return Contracts()
        return self._named

    def _note(self, note: str) -> None:
        if note not in self._notes:
            self._notes.add(note)
            err.print(plain(note))


def _target(text: str) -> str | Path:
    """A transaction's hash, however it was pasted, or else a path."""
    found = re.fullmatch(r"0x([0-9a-f]*)|([0-9a-f]{64})", text.strip().lower())
    if not found or (found[2] and typed_path(text).exists()):
        return typed_path(text)
    digits = found[2] or found[1]
    if len(digits) != 64:
        raise BadInput(f"a transaction hash has 64 hex digits, not {len(digits)}")
    return f"0x{digits}"


def _approved(path: Path) -> AnyReview | Preview:
    fields = documents.read_fields(path)
    with documents.naming(path):
        return Preview.from_json(fields) if Preview.is_kind_of(fields) else review_from_json(fields)


def _complaint(outcome: Report, strict: bool) -> str | None:
    """What makes the exit status 1, whatever the verdict."""
    unchecked = outcome.reasons("not checked")
    if strict and unchecked and not outcome.exit_status:
        return f"--strict needs every check, and these were not made: {', '.join(unchecked)}"
    return outcome.failure


def _tell(outcome: Report, strict: bool, as_json: bool, manifest: Path | None = None) -> int:
    complaint = _complaint(outcome, strict)
    if as_json:
        more = {"error": complaint, "manifest": manifest and str(manifest)}
        print_json(outcome.as_json() | {key: value for key, value in more.items() if value})
    else:
        show(outcome)
    if manifest:
        err.print(plain(f"The manifest is at {manifest}"))
    if complaint:
        err.print(plain(f"error: {complaint}"))
    return 1 if complaint else outcome.exit_status


def _verify_many(targets: list[str | Path], given: Given, strict: bool, as_json: bool) -> int:
    """Each result is printed as it comes, so memory stays flat."""
    queue: list[tuple[str | Path, bool]] = []
    for target in targets:
        queue += files.files_in(target) if isinstance(target, Path) else [(target, True)]
    status, counts, skipped = 0, Counter[str](), []
    with progress("Verifying") as advance:
        for done, (target, named) in enumerate(queue):
            advance(done, len(queue))
            told: dict[str, Any]
            try:
                outcome = given.verify(target)
                complaint = _complaint(outcome, strict)
                told = outcome.as_json() | ({"error": complaint} if complaint else {})
                own, line = 1 if complaint else outcome.exit_status, summary_line(target, outcome)
            except ShiftoraError as error:
                if isinstance(error, files.NothingToVerify) and not named:
                    skipped.append(str(target))
                    continue
                message = without_urls(str(error))
                told = {"verdict": None, "error": message, **error.facts}
                own, line = error.exit_status, verdict_line("error", message)
            if as_json:
                name = without_urls(str(target))
                entry = json.dumps({"file": name, "exit_status": own, **told}, indent=2)
                opening = ",\n" if counts else '{\n  "results": [\n'
                click.echo(opening + textwrap.indent(entry, "    "), nl=False)
            else:
                out.print(line)
            counts[told["verdict"] or "with an error"] += 1
            if own == 1 and told["verdict"] == "matched":
                counts["failing --strict"] += 1
            status = files.gravest_status(status, own)
    if not counts:
        raise BadInput(f"there is no record, manifest or preview in {', '.join(map(str, targets))}")
    if as_json:
        click.echo(f'\n  ],\n  "skipped": {json.dumps(skipped)}\n}}')
    tally = [f"{count:,} {verdict}" for verdict, count in counts.items()]
    tally += [f"{plural(len(skipped), 'file')} of other kinds skipped"] * bool(skipped)
    (err if as_json else out).print(", ".join(tally))
    return status
