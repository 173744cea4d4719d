"""Reading a layout from what the compiler gave, and from the sources."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from eth_hash.auto import keccak

from shiftora.builds.build import Build
from shiftora.builds.layout import Layout
from shiftora.builds.solidity_layout import solidity_constants, solidity_members
from shiftora.builds.storage_types import Struct
from shiftora.builds.vyper_layout import vyper_members
from shiftora.builds.vyper_source import VyperFile

_HASH_OF_TEXT = re.compile(r"""keccak256\(\s*b?(["'])([^"'\\]*)\1\s*\)""")
_ZERO = re.compile(r"empty\(bytes32\)|bytes32\(0\)|0x0+|0")
_FIXED_ADDRESS = re.compile(
    r"^(\w+) *: *(?:public\()?(?:immutable|constant)\(address"
    r"|\baddress (?:\w+ ){0,2}(?:immutable|constant) (?:(?:public|private|internal) )?(\w+)",
    re.MULTILINE,
)
_NUMBER = re.compile(r"[\[=(,] *(0x[0-9a-fA-F]{1,64}|[1-9][0-9]{0,30})\b")
_TEXT = re.compile(r"""[\[=(] *b?["']([^"'\\\n]{1,64})["']""")
_MOST_LITERALS = 200
_SENDER_CHECK = re.compile(
    r"(?:msg\.sender|_msgSender\(\))\s*(?:[=!]=|(?:not )?in\b)\s*([\w.]+)"
    r"|\b([\w.]{1,80})\s*[=!]=\s*(?:msg\.sender|_msgSender\(\))"
)


def read_layout(raw: Mapping[str, Any], build: Build) -> Layout:
    if "storage" in raw:
        members = solidity_members(raw)
    else:
        file = VyperFile(build.source_path if build.sources else "", build.sources)
        members = list(vyper_members(raw.get("storage_layout", {}), file))
    return _with_its_sources(Struct(2**256, members), build)


def _with_its_sources(variables: Struct, build: Build) -> Layout:
    def found(pattern: re.Pattern[str]) -> list[str]:
        matches = (each for text in build.sources.values() for each in pattern.finditer(text))
        return list(dict.fromkeys("".join(each.groups("")) for each in matches))

    compared = {name.rpartition(".")[2] for name in found(_SENDER_CHECK)}
    return Layout(
        variables,
        _constants(build),
        compared,
        fixed_callers=sorted(compared.intersection(found(_FIXED_ADDRESS))),
        words=[int(number, 0).to_bytes(32) for number in found(_NUMBER)[:_MOST_LITERALS]],
        texts=[text.encode() for text in found(_TEXT)[:_MOST_LITERALS]],
    )


def _constants(build: Build) -> dict[bytes, str]:
    """A value that has two names gets neither."""
    names = defaultdict(set)
    for name, text in _declared_constants(build):
        if hashed := _HASH_OF_TEXT.fullmatch(text):
            names[keccak(hashed[2].encode())].add(name)
        elif _ZERO.fullmatch(text):
            names[bytes(32)] |= {name} if "ROLE" in name else set()
        elif re.fullmatch("0x[0-9a-fA-F]{64}", text):
            names[bytes.fromhex(text[2:])].add(name)
    # Another tool's build may have no sources. A getter's name proves itself, by its hash.
    getters = [
        each.name for each in build.interface.functions if re.fullmatch("[A-Z_]+", each.name)
    ]
    guessed = {
        bytes(32) if it == "DEFAULT_ADMIN_ROLE" else keccak(it.encode()): it
        for it in getters
        if "ROLE" in it
    }
    return guessed | {value: found.pop() for value, found in names.items() if len(found) == 1}


def _declared_constants(build: Build) -> Iterator[tuple[str, str]]:
    for path, source in build.sources.items():
        if path.endswith(".sol"):
            yield from ((name, text.strip()) for name, text in solidity_constants(source))
        else:
            for name, (type_, text) in VyperFile(path, build.sources).variables.items():
                if "constant(bytes32)" in type_.replace(" ", ""):
                    yield name, re.sub(r"^\((.*)\)$", r"\1", text.strip()).strip()
