"""Finding the files to verify, and telling what each one is."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from shiftora.errors import BadInput
from shiftora.evidence.document import kind_of
from shiftora.evidence.plan import Plan
from shiftora.workflows.store import documents
from shiftora.workflows.store.records import records_beside

_RECORDS_NAME = re.compile(r"0x[0-9a-f]{64}\.json")


class NothingToVerify(BadInput):
    """A sound file of another kind. In a folder, it is passed over with a note."""


class Target(NamedTuple):
    what: Path | str
    """A file, or a transaction's hash."""
    named: bool = True
    """False if it was only found in a folder."""


def targets_in(what: Path | str) -> list[Target]:
    """A folder gives its JSON files, at any depth and through links."""
    if isinstance(what, str) or not what.is_dir():
        return [Target(what)]

    def refuse(error: OSError) -> None:
        raise BadInput(f"cannot read {error.filename}: {error.strerror}")

    found, visited = [], {what.resolve()}
    for folder, inner, names in os.walk(what, onerror=refuse, followlinks=True):
        # A folder's own name comes before a link to it, and a link in a circle is followed once.
        paths = sorted((Path(folder, name) for name in inner), key=Path.is_symlink)
        inner.clear()
        for path in paths:
            if not path.name.startswith(".") and path.resolve() not in visited:
                visited.add(path.resolve())
                inner.append(path.name)
        wanted = (n for n in names if n.lower().endswith(".json") and not n.startswith("."))
        found += [Target(Path(folder, name), named=False) for name in wanted]
    return sorted(found)


def read_verifiable(path: Path, named: bool) -> dict[str, Any]:
    """The fields of a record, a manifest or a preview; or of a review, if it was `named`."""
    if not (named or path.is_file()):  # reading a pipe could wait for ever
        raise BadInput(f"cannot read {path}: it is not a regular file")
    fields = documents.read_fields(path)
    if kind_of(fields) in ("record", "manifest", "preview", *["review"] * named):
        return fields
    with documents.naming(path):
        raise _other_kind(fields, path)


def _other_kind(fields: dict[str, Any], path: Path) -> BadInput:
    """A document that was emptied, relabelled or written over must not pass for a bystander."""
    if not fields:
        return BadInput("it is an empty JSON object, not a record, a manifest or a preview")
    if _RECORDS_NAME.fullmatch(path.name):
        return BadInput("it is named as a transaction's record, but is not one")
    if records_beside(path).is_dir():
        return BadInput(f"it is not a manifest, although {records_beside(path)} is beside it")
    if kind_of(fields) == "review":
        documents.opened(Plan, fields, kind="review")
        return NothingToVerify(
            "it is a review; `verify TX_HASH --against` checks one that was sent"
        )
    telling = fields.keys() & {"receipt", "verdict", "proofs", "chain_id", "worst_cost"}
    kind = BadInput if telling else NothingToVerify
    return kind('it is not a record, a manifest or a preview: it has another "format"')
