"""`shiftora verify`."""

import re
from pathlib import Path

import click

from shiftora.cli.options import network as options
from shiftora.cli.views.markdown import markdown_of
from shiftora.cli.views.outcome import show
from shiftora.cli.views.results import ResultList
from shiftora.cli.views.terminal import json_option, print_json, progress, say
from shiftora.errors import BadInput
from shiftora.evidence.checks import Report
from shiftora.files import typed_path
from shiftora.rpc.flight import Wait
from shiftora.workflows.check.files import Target, targets_in
from shiftora.workflows.check.verifier import Verifier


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
@options.markdown_option
@options.wait_options(timeout=0)
@json_option
def verify(
    targets: tuple[str, ...],
    against: tuple[Path, ...],
    strict: bool,
    rpc: str | None,
    manifest: Path | None,
    path: Path | None,
    markdown: Path | None,
    wait: Wait,
    as_json: bool,
) -> None:
    """Check records, manifests and previews, folders of them, or transactions by their hashes.

    Records and previews are checked offline, and with --rpc against the chain too. The answer
    names each check as passed, failed or not checked.

    A folder is searched at any depth for .json files. Those of other kinds are skipped, and a
    damaged one is an error. With no --against, a hash's moves are predicted from the state before
    them, and its creations are held to the builds; any other call is only decoded.
    """
    context = click.get_current_context()
    verifier, parsed = _verifier_for(context, rpc, manifest, wait), list(map(_target, targets))
    hashes = [target for target in parsed if isinstance(target, str)]
    if against and len(hashes) < len(parsed):
        raise BadInput("--against goes with a transaction's hash, not with a file")
    if markdown:
        if against or parsed[1:] or hashes:
            raise BadInput("--markdown goes with one preview or review")
        report = verifier.verify_into_markdown(Path(parsed[0]), markdown, markdown_of)
        context.exit(_print_report(report, strict, as_json))
    if against:
        report, written = verifier.verify_against(hashes, against, path)
        context.exit(_print_report(report, strict, as_json, written))
    if len(parsed) == 1 and (hashes or not Path(parsed[0]).is_dir()):
        context.exit(_print_report(verifier.verify_one(Target(parsed[0]), path), strict, as_json))
    if path:
        raise BadInput("--out goes with one target")
    context.exit(_verify_many(parsed, verifier, strict, as_json))


def _verifier_for(
    context: click.Context, rpc: str | None, manifest: Path | None, wait: Wait
) -> Verifier:
    sources = {name: context.get_parameter_source(name) for name in context.params}
    kinds = click.core.ParameterSource
    ambient = frozenset(name for name, source in sources.items() if source is kinds.ENVIRONMENT)
    needs_node = sources.get("confirmations") is kinds.COMMANDLINE  # they cannot be counted offline
    return Verifier(rpc, manifest, wait, say, ambient, needs_node)


def _target(text: str) -> str | Path:
    """A transaction's hash, however it was pasted, or else a path."""
    found = re.fullmatch(r"0x([0-9a-f]*)|([0-9a-f]{64})", text.strip().lower())
    if not found or (found[2] and typed_path(text).exists()):
        return typed_path(text)
    digits = found[2] or found[1]
    if len(digits) != 64:
        raise BadInput(f"a transaction hash has 64 hex digits, not {len(digits)}")
    return f"0x{digits}"


def _print_report(
    outcome: Report, strict: bool, as_json: bool, manifest: Path | None = None
) -> int:
    complaint = outcome.complaint(strict)
    if as_json:
        more = {"error": complaint, "manifest": manifest and str(manifest)}
        print_json(outcome.as_json() | {key: value for key, value in more.items() if value})
    else:
        show(outcome)
    if manifest:
        say(f"The manifest is at {manifest}")
    if complaint:
        say(f"error: {complaint}")
    return 1 if complaint else outcome.exit_status


def _verify_many(targets: list[str | Path], verifier: Verifier, strict: bool, as_json: bool) -> int:
    queue = [each for target in targets for each in targets_in(target)]
    listing = ResultList(as_json)
    with progress("Verifying") as advance:
        for done, target in enumerate(queue):
            advance(done, len(queue))
            listing.add(verifier.result_of(target, strict))
    if not listing.counts:
        raise BadInput(f"there is no record, manifest or preview in {', '.join(map(str, targets))}")
    listing.close()
    return listing.status
