"""Verifying files: a record, a manifest or a preview, and folders of them."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from shiftora.errors import BadInput
from shiftora.evidence.manifest import Manifest
from shiftora.evidence.preview import Preview
from shiftora.evidence.record import Record
from shiftora.evidence.review import Review
from shiftora.rpc.flight import Wait
from shiftora.rpc.node import Node
from shiftora.workflows import documents
from shiftora.workflows.verify.contracts import Contracts
from shiftora.workflows.verify.manifests import verify_manifest
from shiftora.workflows.verify.previews import verify_preview
from shiftora.workflows.verify.report import Report
from shiftora.workflows.verify.verify import verify_record

_GRAVITY = (1, 2, 3, 0)


class Sources(NamedTuple):
    """What files are checked against. The first two are asked with a document's chain id."""

    node: Callable[[int], Node | None]
    contracts: Callable[[int], Contracts]
    required_node: Callable[[], Node]
    """For a manifest, of which nothing can be checked offline."""
    wait: Wait


class NothingToVerify(BadInput):
    """A sound file of another kind. In a folder, it is passed over with a note."""


def files_in(path: Path) -> list[tuple[Path, bool]]:
    """Each file, and whether it was named itself. A folder gives its JSON files, at any depth."""
    if not path.is_dir():
        return [(path, True)]

    def refuse(error: OSError) -> None:
        raise BadInput(f"cannot read {error.filename}: {error.strerror}")

    found = []
    for folder, inner, names in os.walk(path, onerror=refuse):
        inner[:] = [name for name in inner if not name.startswith(".")]
        wanted = (n for n in names if n.lower().endswith(".json") and not n.startswith("."))
        found += [(Path(folder, name), False) for name in wanted]
    return sorted(found)


def verify_file(path: Path, sources: Sources) -> Report:
    fields = documents.read_fields(path)
    with documents.naming(path):
        if Manifest.is_kind_of(fields):
            manifest = Manifest.from_json(fields)
            return verify_manifest(sources.required_node(), Contracts(manifest, path), sources.wait)
        if Preview.is_kind_of(fields):
            preview = Preview.from_json(fields)
            return verify_preview(preview, path, sources.node(preview.chain_id))
        if not Record.is_kind_of(fields):
            _refuse(fields)
        record = Record.from_json(fields)
        chain_id = record.claim.chain_id
        return verify_record(
            record, sources.node(chain_id), sources.wait, sources.contracts(chain_id)
        )


def gravest_status(first: int, second: int) -> int:
    return min(first, second, key=_GRAVITY.index)


def _refuse(fields: dict[str, Any]) -> None:
    if Review.is_kind_of(fields):
        raise NothingToVerify("it is a review; `verify TX_HASH --against` checks one that was sent")
    # A document whose "format" was damaged must not pass for a bystander.
    telling = fields.keys() & {"receipt", "verdict", "proofs", "chain_id", "worst_cost"}
    kind = BadInput if telling else NothingToVerify
    raise kind('it is not a record, a manifest or a preview: it has another "format"')
