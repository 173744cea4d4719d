"""Reading what Ape, Moccasin, forge and Hardhat compiled. None of it is believed yet."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from pydantic_core import from_json

from shiftora.builds.bytecode import blanked

MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
"""What reading JSON of another shape than the expected one raises."""

_LINK = re.compile(r"__.{36}__")


class SolcOutput(NamedTuple):
    """What solc said of a contract, beyond its code."""

    version: str
    settings: dict[str, Any]
    """As a standard-JSON input has them."""
    abi: list[dict[str, Any]]
    sources: dict[str, dict[str, Any]]
    """The contract's own and those that it imports, each with its `content` or its `keccak256`."""
    layout: dict[str, Any] | None


@dataclass(frozen=True, eq=False)
class Artifact:
    file: Path
    name: str
    source: str
    """The path of its source, or only the file's name if the tool does not say more."""
    abi: list[dict[str, Any]]
    init_code: bytes
    runtime_code: bytes | None
    links: list[list[int]]
    """The spans of the init code that take a library's address. They are zero here."""
    text: str | None = None
    """Of its source when it was compiled, if the tool kept that."""
    settings: dict[str, Any] = field(default_factory=dict)
    """Of Vyper, under the names of its flags."""
    solc_output: Callable[[], SolcOutput | None] = lambda: None
    """Read only for an artifact that matches, as Hardhat keeps it in a large file."""

    def starts(self, init_code: bytes) -> bool:
        """Whether this init code is the artifact's, with any libraries and arguments."""
        linked = blanked(init_code, self.links) if self.links else init_code
        return linked.startswith(self.init_code)


def read_artifacts(places: Sequence[Path], damaged: Callable[[Path], None]) -> list[Artifact]:
    """Each contract with code in these files and folders. Other JSON is passed over."""
    found: list[Artifact] = []
    files = (
        file
        for place in places
        for file in ([place] if place.is_file() else sorted(place.rglob("*.json")))
        if file.parent.name != "build-info" and not file.name.endswith(".dbg.json")
    )
    for file in {file.absolute(): file for file in files if file.is_file()}.values():
        try:
            found += [each for each in _artifacts_in(file) if each.init_code]
        except (OSError, *MALFORMED):
            damaged(file)
    return found


def _artifacts_in(file: Path) -> Iterator[Artifact]:
    fields = from_json(file.read_bytes())  # quicker than `json` on the large file of Ape's
    if not isinstance(fields, dict):
        return
    if "contractTypes" in fields:
        yield from _of_ape(file, fields)
    elif "bytecode" not in fields:
        return
    elif "contract_name" in fields:
        name = fields["contract_name"]
        yield _artifact(file, name, f"{name}.vy", fields["abi"], fields["bytecode"], None)
    elif "sourceName" in fields:
        yield _of_hardhat(file, fields)
    elif isinstance(fields["bytecode"], dict):
        yield _of_forge(file, fields)


def _of_ape(file: Path, manifest: dict[str, Any]) -> Iterator[Artifact]:
    settings = {
        name: each.get("settings") or {}
        for each in manifest.get("compilers") or ()
        for name in each.get("contractTypes") or ()
    }
    for name, contract in manifest["contractTypes"].items():
        if init_code := (contract.get("deploymentBytecode") or {}).get("bytecode"):
            source, own = contract["sourceId"], settings.get(name, {})
            yield _artifact(
                file,
                name,
                source,
                contract["abi"],
                init_code,
                (contract.get("runtimeBytecode") or {}).get("bytecode"),
                text=manifest.get("sources", {}).get(source, {}).get("content"),
                settings={
                    "evm_version": own.get("evmVersion"),
                    "enable_decimals": own.get("enable_decimals"),
                },
            )


def _of_forge(file: Path, fields: dict[str, Any]) -> Artifact:
    """The file is out/SOURCE/NAME.json, or NAME.VERSION.json if it was compiled in two ways."""
    raw, layout = fields.get("rawMetadata"), fields.get("storageLayout")
    target = (fields.get("metadata") or {}).get("settings", {}).get("compilationTarget")
    source = next(iter(target)) if target else file.parent.name
    name = Path(source).stem if source.endswith(".vy") else file.name.partition(".")[0]
    return _artifact(
        file,
        name,
        source,
        fields.get("abi", []),
        fields["bytecode"]["object"],
        fields["deployedBytecode"]["object"],
        solc_output=lambda: _in_metadata(json.loads(raw), layout, source, name) if raw else None,
    )


def _in_metadata(
    metadata: dict[str, Any], layout: dict[str, Any] | None, source: str, name: str
) -> SolcOutput:
    settings = metadata["settings"]
    if settings.pop("compilationTarget") != {source: name}:
        raise ValueError("it is another contract's")
    for library, address in settings.pop("libraries", {}).items():
        path, _, library_name = library.rpartition(":")
        settings.setdefault("libraries", {}).setdefault(path, {})[library_name] = address
    version, abi = metadata["compiler"]["version"], metadata["output"]["abi"]
    return SolcOutput(version, settings, abi, metadata["sources"], layout)


def _of_hardhat(file: Path, fields: dict[str, Any]) -> Artifact:
    name, source = fields["contractName"], fields.get("inputSourceName", fields["sourceName"])
    return _artifact(
        file,
        name,
        source,
        fields["abi"],
        fields["bytecode"],
        fields["deployedBytecode"],
        solc_output=partial(_in_build_info, file, fields, source, name),
    )


def _in_build_info(file: Path, fields: dict[str, Any], source: str, name: str) -> SolcOutput | None:
    """Hardhat 2 names its build-info in a file beside the artifact, and Hardhat 3 inside it."""
    named = fields.get("buildInfoId", "")
    if (pointer := file.with_suffix(".dbg.json")).is_file():
        named = json.loads(pointer.read_bytes())["buildInfo"]
    stem = PureWindowsPath(named).stem  # which splits at either kind of slash
    places = (folder / "build-info" / f"{stem}.json" for folder in file.absolute().parents)
    if (found := next((each for each in places if each.is_file()), None)) is None:
        return None
    info, apart = _large_json(found), found.with_suffix(".output.json")
    output = (_large_json(apart) if apart.is_file() else info)["output"]
    contract = output["contracts"][source][name]
    if contract["evm"]["bytecode"]["object"] != fields["bytecode"].removeprefix("0x"):
        raise ValueError("it is of other code")
    paths = [source]
    for path in paths:
        nodes = output["sources"][path]["ast"]["nodes"]
        imported = {node["absolutePath"] for node in nodes if node["nodeType"] == "ImportDirective"}
        paths += sorted(imported - {*paths})
    sources = {path: info["input"]["sources"][path] for path in paths}
    version, settings = info["solcLongVersion"], info["input"]["settings"]
    return SolcOutput(version, settings, contract["abi"], sources, contract.get("storageLayout"))


def _large_json(file: Path) -> Any:
    return _parsed(file, file.stat().st_mtime_ns)


@lru_cache(maxsize=4)
def _parsed(file: Path, _modified: int) -> Any:
    """Remembered, because one build-info file serves many artifacts."""
    return from_json(file.read_bytes())


def _artifact(
    file: Path, name: str, source: str, abi: Any, init: str, runtime: str | None, **more: Any
) -> Artifact:
    if not (isinstance(name, str) and isinstance(source, str)):
        raise TypeError
    init = init.removeprefix("0x")
    links = [[each.start() // 2, each.end() // 2] for each in _LINK.finditer(init)]
    runtime_code = _unlinked(runtime.removeprefix("0x")) if runtime else None
    return Artifact(file, name, source, abi, _unlinked(init), runtime_code, links, **more)


def _unlinked(code: str) -> bytes:
    return bytes.fromhex(_LINK.sub("00" * 20, code))
