"""Documents on disk. Saving one never destroys a file that Shiftora did not write."""

import json
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from shiftora.errors import BadInput, Refused
from shiftora.evidence.document import (
    MAX_BYTES,
    VERSION,
    Document,
    kind_of,
    read_json,
    require_readable,
    text_of,
)
from shiftora.files import write_atomically
from shiftora.rpc.signers import Presigned

_MARK = "<!-- Written by Shiftora, which may write over it. -->"

D = TypeVar("D", bound=Document)
IsOurs = Callable[[dict[str, Any]], bool]
"""Whether a file's content shows that Shiftora wrote it, as the kind of file that is at hand."""


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_bytes_to_read(file))
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None


def _bytes_to_read(file: BinaryIO) -> int:
    """One byte past the limit, without setting that much memory aside for every small file."""
    return min(os.fstat(file.fileno()).st_size or MAX_BYTES, MAX_BYTES) + 1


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


def load(model: type[D], path: Path) -> D:
    fields = read_fields(path)
    with naming(path):
        return opened(model, fields, path)


def opened(
    model: type[D], fields: dict[str, Any], path: Path | None = None, kind: str | None = None
) -> D:
    """A document of any version, as today's model. A plan's `kind` has to be given.

    `path` is its file, if it has one.
    """
    kind = kind or model.KIND
    if kind_of(fields) != kind:
        raise BadInput(f'it is not a {kind}: its "format" is not "shiftora.{kind}"')
    if type(fields.get("version")) is int and 0 < fields["version"] < VERSION:
        from shiftora.workflows.store.earlier_versions import upgraded  # few commands need it

        fields = upgraded(fields, path)
    return model.from_json(fields)


def save(document: Document, path: Path) -> None:
    """The path is looked at again, as a file may have appeared there since it was reserved."""
    text = json.dumps(document.as_json(), indent=2) + "\n"
    try:
        require_readable(text.encode())
    except BadInput as error:
        raise Refused(f"the {document.kind} could not be read again: {error}") from None
    _require_kind(path, document.kind)
    write_atomically(path, text)


def reserve(kind: str, path: Path) -> None:
    """Find out before any work is done that a document can be saved at `path`."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
    except FileExistsError:
        raise BadInput(f"cannot write {path}: {path.parent} is not a folder") from None
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror}") from None
    _require_kind(path, kind)


def _require_kind(path: Path, kind: str) -> None:
    require_replaceable(path, lambda fields: kind_of(fields) == kind, f"a {kind}")


def save_json(fields: dict[str, Any], path: Path, is_ours: IsOurs, kind: str) -> None:
    """For a file in another program's format, which has no `format` of ours to know it by."""
    require_replaceable(path, is_ours, kind)
    write_atomically(path, json.dumps(fields, indent=2) + "\n")


def reserve_markdown(path: Path) -> None:
    if path.exists() and not (is_empty(path) or (path.is_file() and _starts_with_mark(path))):
        raise Refused(f"{path} exists and is not a preview's Markdown; choose another --markdown")


def save_markdown(text: str, path: Path) -> None:
    reserve_markdown(path)
    write_atomically(path, f"{_MARK}\n{text}")


def _starts_with_mark(path: Path) -> bool:
    return read_bytes(path).startswith(_MARK.encode())


def require_replaceable(path: Path, is_ours: IsOurs, kind: str) -> None:
    try:
        if not path.exists() or is_empty(path):
            return
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror}") from None
    if not path.is_file():
        raise BadInput(f"cannot write {path}: it is not a regular file")
    with suppress(BadInput):
        if is_ours(read_fields(path)):
            return
    raise Refused(f"{path} exists and is not {kind}; choose another --out")


def is_empty(path: Path) -> bool:
    return path.is_file() and path.stat().st_size == 0


@contextmanager
def naming(path: Path | str) -> Iterator[None]:
    """Say which file, or which part of one, a complaint is about."""
    try:
        yield
    except (BadInput, Refused) as error:
        raise type(error)(f"{path}: {error}", **error.facts) from None
