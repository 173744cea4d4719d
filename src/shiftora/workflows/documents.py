"""Documents on disk. Saving one never destroys a file of another kind."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from shiftora.errors import BadInput, Refused
from shiftora.evidence.document import MAX_BYTES, Document, read_json, text_of
from shiftora.files import write_atomically
from shiftora.rpc.signers import Presigned

D = TypeVar("D", bound=Document)


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None


def read_fields(path: Path) -> dict[str, Any]:
    content = read_bytes(path)
    with naming(path):
        return read_json(content)


def load_signed(path: Path) -> Presigned:
    """Signed transactions in hex, one a line."""
    content = read_bytes(path)
    with naming(path):
        try:
            return Presigned(text_of(content))
        except UnicodeError:
            raise BadInput("it is not text; signed transactions go in hex, one a line") from None


def load(kind: type[D], path: Path) -> D:
    fields = read_fields(path)
    with naming(path):
        return kind.from_json(fields)


def save(document: Document, path: Path) -> None:
    write_atomically(path, json.dumps(document.as_json(), indent=2) + "\n")


def reserve(kind: type[Document], path: Path) -> None:
    """Find out before any work is done that a document can be saved at `path`."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
        if not path.exists() or is_empty(path):
            return
    except FileExistsError:
        raise BadInput(f"cannot write {path}: {path.parent} is not a folder") from None
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror}") from None
    if not path.is_file():
        raise BadInput(f"cannot write {path}: it is not a regular file")
    try:
        same_kind = kind.is_kind_of(read_fields(path))
    except BadInput:
        same_kind = False
    if not same_kind:
        raise Refused(f"{path} exists and is not a {kind.KIND}; choose another --out")


def reserve_export(path: Path) -> None:
    """An export may take the place of an earlier export, but of no other file."""
    with suppress(BadInput):
        if not path.exists() or is_empty(path) or "transactions" in read_fields(path):
            return
    raise Refused(f"{path} exists and is not an export; choose another --out")


def is_empty(path: Path) -> bool:
    return path.is_file() and path.stat().st_size == 0


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Say which file a complaint is about."""
    try:
        yield
    except (BadInput, Refused) as error:
        raise type(error)(f"{path}: {error}", **error.facts) from None
