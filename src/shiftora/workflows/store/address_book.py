"""An address book: a team's names, and ABIs, for contracts and accounts that it did not deploy."""

import json
from pathlib import Path
from typing import Any

import pydantic

from shiftora.builds.arguments import parse_address_text
from shiftora.errors import BadInput
from shiftora.evidence.document import read_json, text_of
from shiftora.evidence.labels import Label, name_clash
from shiftora.workflows.store import documents

_FORM = '{"USDC": {"address": "0x…", "abi": [...]}}, where "abi" may be a path or left out'


def read_book(path: Path | None) -> dict[str, Label]:
    """By address. An address with several names goes by the first. Paths start at the book."""
    book: dict[str, Label] = {}
    for name, entry in (documents.read_fields(path) if path else {}).items():
        assert path is not None
        if name.startswith(("$", "//")) or name == "_comment":  # JSON has no other comments
            continue
        with documents.naming(f"{path}: {json.dumps(name[:80])}"):
            address, label = _entry(name.strip(), entry, path.parent)
            names = {at: str(each.name) for at, each in book.items()}
            if clash := name_clash(name, address, names, sender=address):
                raise BadInput(clash)
        book[address] = book[address].joined(label) if address in book else label
    return book


def _entry(name: str, entry: object, folder: Path) -> tuple[str, Label]:
    fields = entry if isinstance(entry, dict) else {"address": entry}
    given = fields.get("address")
    if not (address := parse_address_text(given) if isinstance(given, str) else None):
        raise BadInput(f"it has no address; an address book is {_FORM}")
    try:
        return address, Label(name=name, abi=_abi(fields.get("abi"), folder), from_book=True)
    except pydantic.ValidationError as error:
        raise BadInput(error.errors()[0]["msg"].removeprefix("Value error, ")) from None


def _abi(given: Any, folder: Path) -> list[dict[str, Any]]:
    """Its functions and events. It may be inside an artifact, or in quotes as explorers give it."""
    if isinstance(given, str) and given.lstrip().startswith("["):
        given = _json(given.encode(errors="replace"))
    elif isinstance(given, str) and given and given.isprintable():
        content = documents.read_bytes(folder / given.replace("\\", "/"))
        with documents.naming(given):
            given = _json(content)
    entries = given.get("abi") if isinstance(given, dict) else given or []
    if not isinstance(entries, list) or not all(isinstance(each, dict) for each in entries):
        raise BadInput('its "abi" is neither a JSON ABI nor the path of a file that holds one')
    # Early compilers left out what they took as the default.
    complete = ({"type": "function", "inputs": []} | each for each in entries)
    return [each for each in complete if each["type"] in ("function", "event")]


def _json(content: bytes) -> Any:
    """Any JSON value, with the limits of a document."""
    try:
        return read_json(f'{{"value":{text_of(content)}}}'.encode())["value"]
    except UnicodeError:
        raise BadInput("it is not text") from None
