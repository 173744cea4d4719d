"""`shiftora verify`."""

import re
from pathlib import Path
from typing import NoReturn

import click

from shiftora.cli.options import network as options
from shiftora.cli.views.outcome import report, verdict_line
from shiftora.cli.views.terminal import err, facts, json_option, out, plain, print_json
from shiftora.errors import BadInput, ShiftoraError
from shiftora.evidence.manifest import Manifest
from shiftora.evidence.record import Record
from shiftora.rpc import snapshot
from shiftora.rpc.flight import Wait
from shiftora.rpc.node import Node
from shiftora.workflows import documents
from shiftora.workflows.connect import connect
from shiftora.workflows.deployment import Deployment
from shiftora.workflows.verify.verify import verify_manifest, verify_record, verify_transaction


@click.command()
@click.argument("target", metavar="RECORD | MANIFEST | TX_HASH")
@options.rpc_option
@options.deployment_option
@options.out_option("RECORD", "Save a record here.")
@options.wait_options(timeout=0)
@json_option
def verify(
    target: str,
    rpc: str | None,
    manifest: Path | None,
    path: Path | None,
    wait: Wait,
    as_json: bool,
) -> None:
    """Check a record, a deployment's code, or a transaction that any client sent.

    A record is checked offline; with --rpc, its block is also checked to be canonical.
    """
    file = Path(target)
    if path:
        documents.reserve(Record, path)
    if re.fullmatch(r"0x[0-9a-fA-F]*", target):
        if len(target) != 66:
            raise BadInput(f"a transaction hash has 64 hex digits, not {len(target) - 2}")
        outcome = verify_transaction(connect(rpc, manifest), target.lower(), wait)
    elif Manifest.is_kind_of(fields := documents.read_fields(file)):
        _verify_deployment(connect(rpc, file), as_json)
    else:
        with documents.naming(file):
            record = Record.from_json(fields)
            outcome = verify_record(record, _node_for(record, rpc), wait)
    report(outcome, path, as_json)
    click.get_current_context().exit(outcome.exit_status)


def _node_for(record: Record, rpc: str | None) -> Node | None:
    """A node that only the environment names is used if it is up and on the record's chain."""
    node = Node.at(rpc) if rpc else None
    source = click.get_current_context().get_parameter_source("rpc")
    if node and source is click.core.ParameterSource.ENVIRONMENT:
        try:
            snapshot.pin(node, record.claim.chain_id)
        except ShiftoraError as error:
            err.print(plain(f"Checking offline, without SHIFTORA_RPC: {error}"))
            return None
    return node


def _verify_deployment(deployment: Deployment, as_json: bool) -> NoReturn:
    faults = verify_manifest(deployment)
    first = next(filter(None, faults.values()), None)
    verdict = "diverged" if first else "matched"
    reason = first or "each contract's code is the packaged build, byte for byte"
    if as_json:
        print_json({"verdict": verdict, "reason": reason, "faults": faults})
    else:
        out.print(verdict_line(verdict, reason))
        contracts = deployment.manifest.contracts
        out.print(facts((name, fault or contracts[name].address) for name, fault in faults.items()))
    click.get_current_context().exit(bool(first))
