"""A standard-JSON input for Vyper that compiles on any machine."""

import json
import posixpath
import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

OUTPUTS = ["abi", "evm.bytecode.object", "evm.deployedBytecode.object"]

_INSTALLED = re.compile(r"0(/|$)|.*(site|dist)-packages$")
"""A search path that is not the project's. Vyper writes a leading `../..` as `0/1`."""
_PARENTS = re.compile(r"0(/\d+)*(?=/)")
_IMPORT = re.compile(r"^(?:from +(\.*)([\w.]*) +)?import +\(?\s*([\w.]+)", re.MULTILINE)
_SUFFIXES = (".vy", ".vyi", ".json")


def before_modules(root: Path, target: str, settings: dict[str, Any]) -> dict[str, Any]:
    """Vyper 0.3 writes no bundle. It imports only interfaces, and ignores what those import."""
    text, interfaces = (root / target).read_text("utf-8"), {}
    for candidates in _imports(target, text, ["."]):
        if path := next((each for each in candidates if (root / each).is_file()), None):
            content = (root / path).read_text("utf-8")
            given = json.loads(content) if path.endswith(".json") else {"content": content}
            interfaces[path] = {"abi": given} if isinstance(given, list) else given
    # Vyper 0.3.10 takes a level's name, and the ones before it only true or false.
    chosen = {
        "evmVersion": settings.get("evm_version"),
        "optimize": settings.get("optimize") != "none" and settings.get("optimize"),
    }
    return {
        "language": "Vyper",
        "sources": {target: {"content": text}},
        "interfaces": interfaces,
        "settings": {key: value for key, value in chosen.items() if value is not None}
        | {"outputSelection": {target: OUTPUTS}},
    }


def with_every_import(bundle: dict[str, Any], root: Path) -> dict[str, Any]:
    """Vyper 0.4.0 and 0.4.1 leave out what an interface imports. Read that from under `root`."""
    sources = dict(bundle["sources"])
    unread = [path for path in sources if path.endswith(".vyi")]
    while unread:
        importer = unread.pop()
        text, search_paths = sources[importer]["content"], bundle["settings"]["search_paths"]
        for candidates in _imports(importer, text, search_paths):
            path = next((each for each in candidates if _on_disk(root, each).is_file()), None)
            if path and not sources.keys() & candidates:
                sources[path] = {"content": _on_disk(root, path).read_text("utf-8")}
                unread.append(path)
    return bundle | {"sources": sources}


def _imports(importer: str, text: str, search_paths: list[str]) -> Iterator[list[str]]:
    """For each import of a file, the paths that it may mean, in the compiler's order."""
    for dots, package, name in _IMPORT.findall(text):
        beside = posixpath.join(importer, *[".."] * max(len(dots), 1))
        folders = [beside] if dots else [beside, *reversed(search_paths)]
        module = f"{package}/{name}".replace(".", "/")
        yield [
            posixpath.normpath(f"{folder}/{module}{suffix}")
            for suffix, folder in product(_SUFFIXES, folders)
        ]


def _on_disk(root: Path, path: str) -> Path:
    parents = _PARENTS.match(path)
    return root / (re.sub(r"\d+", "..", parents[0]) + path[parents.end() :] if parents else path)


def portable(bundle: dict[str, Any]) -> dict[str, Any]:
    """Vyper names an installed import by where it is on this machine. Name it as it is imported."""
    settings = bundle["settings"]
    installed = sorted(filter(_INSTALLED.match, settings["search_paths"]), key=len, reverse=True)

    def imported_as(path: str) -> str:
        library = next((each for each in installed if path.startswith(f"{each}/")), None)
        return path.removeprefix(f"{library}/") if library else path

    sources = {imported_as(path): file["content"] for path, file in bundle["sources"].items()}
    own = [path for path in settings["search_paths"] if path not in (*installed, ".")]
    selection = {imported_as(path): OUTPUTS for path in settings["outputSelection"]}
    return {
        "language": "Vyper",
        "sources": {path: {"content": text} for path, text in sorted(sources.items())},
        "settings": settings | {"search_paths": [*own, "."], "outputSelection": selection},
    }
