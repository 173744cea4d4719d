"""A build from an artifact alone, for code that Shiftora cannot compile again."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from eth_hash.auto import keccak
from eth_utils.hexadecimal import encode_hex

from shiftora.builds import registry
from shiftora.builds.abi import Abi, require_well_formed
from shiftora.builds.artifacts import MALFORMED, Artifact
from shiftora.builds.build import UNKNOWN, Build
from shiftora.builds.bytecode import compiler_of, immutable_spans, is_library
from shiftora.builds.standard_input import OUTPUTS
from shiftora.errors import BadInput
from shiftora.text import plain

_NAME = re.compile(r"(?!0x)[\w$][\w$.-]{,99}", re.ASCII)
_PATH = re.compile(r"(?!/|(.*/)?\.\./)[\w@$+. /-]{1,300}\.(sol|vy)")
_IDENTIFIER = re.compile(r"[\w$]*", re.ASCII)
_TYPE = re.compile(r"[\w$ .,()\[\]=>-]*", re.ASCII)
_VERSION = re.compile(r"\d+\.\d+\.\d+[\w.+-]{,60}", re.ASCII)


class UnusableArtifact(BadInput):
    """It is damaged or stale, so it is not the build of anything."""

    def __init__(self, artifact: Artifact, fault: str) -> None:
        super().__init__(plain(f"the artifact of {artifact.name[:100]} in {artifact.file} {fault}"))


def stale(artifact: Artifact, path: str) -> UnusableArtifact:
    return UnusableArtifact(
        artifact, f"is stale: {path} has changed since; compile the project again"
    )


def require_plain_names(artifact: Artifact) -> None:
    """Its name becomes that of a file, and its source's path is read and shown."""
    if not _NAME.fullmatch(artifact.name):
        raise UnusableArtifact(artifact, "is damaged: that is not a contract's name")
    if not _PATH.fullmatch(artifact.source):
        raise UnusableArtifact(artifact, "is damaged: its source is not a file of a project")


def build_from(artifact: Artifact, root: Path, init_code: bytes, code: bytes) -> Build:
    """The init code that was sent gives the libraries' addresses, and the code that it left gives
    the size of Vyper's immutables. `root` is where the artifact's paths start."""
    try:
        return _build_from(artifact, root, init_code[: len(artifact.init_code)], code)
    except (OSError, *MALFORMED):
        raise UnusableArtifact(artifact, "is damaged: its parts do not agree") from None


def _build_from(artifact: Artifact, root: Path, init_code: bytes, code: bytes) -> Build:
    assert artifact.runtime_code is not None
    start = artifact.init_code.index(artifact.runtime_code)
    runtime_code = init_code[start : start + len(artifact.runtime_code)]
    is_solidity, abi = artifact.source.endswith(".sol"), artifact.abi
    compiler = compiler_of(init_code) or ("solc" if is_solidity else "vyper")
    settings, sources, layout = {}, {}, None
    if solc := artifact.solc_output():
        if _declarations(abi) != _declarations(solc.abi):
            raise UnusableArtifact(artifact, "is damaged: its ABI is not the one that solc gave")
        compiler = f"solc {_checked(_VERSION, solc.version)}"
        settings, sources, layout = solc.settings, _texts(artifact, root, solc.sources), solc.layout
    elif artifact.text is not None:
        _require_unedited(artifact, root, artifact.source, artifact.text)
    if is_library(runtime_code):  # its functions take types that no ABI has
        abi = [entry for entry in abi if entry["type"] != "function"]
    require_well_formed([e | {"type": "function", "name": "f"} for e in abi if "inputs" in e])
    Abi(abi)
    _require_plain_words([abi, layout])
    # Only the artifact says what this is called, and these names mean something else to a reader.
    reserved = [name.lower() for name in (UNKNOWN, *registry.current_builds())]
    return Build(
        name=artifact.name + "_own" * (artifact.name.lower() in reserved),
        compiler=compiler,
        settings=_shown_settings(settings),
        abi=abi,
        init_code=init_code,
        runtime_code=runtime_code,
        standard_input={
            "language": "Solidity" if is_solidity else "Vyper",
            "sources": {path: {"content": text} for path, text in sources.items()},
            "settings": settings | {"outputSelection": {artifact.source: {artifact.name: OUTPUTS}}},
        },
        immutables_size=0 if is_solidity else max(len(code) - len(runtime_code), 0),
        immutable_spans=immutable_spans(artifact.runtime_code) if is_solidity else [],
        layout=layout,
    )


def _texts(artifact: Artifact, root: Path, sources: dict[str, dict[str, Any]]) -> dict[str, str]:
    """All of them, or none if one cannot be had. A file is taken only if it has the stated hash."""
    texts = {}
    for path, stated in sources.items():
        if "content" in stated:
            _require_unedited(artifact, root, path, stated["content"])
            texts[path] = stated["content"]
        elif (root / path).is_file():
            saved = (root / path).read_bytes()
            # forge gives solc LF line endings, whatever the file has.
            forms = {encode_hex(keccak(it)): it for it in (saved, saved.replace(b"\r\n", b"\n"))}
            if stated["keccak256"] not in forms:
                raise stale(artifact, path)
            texts[path] = forms[stated["keccak256"]].decode()
    return texts if texts.keys() == sources.keys() else {}


def _require_unedited(artifact: Artifact, root: Path, path: str, text: str) -> None:
    file = root / path.removeprefix("project/")  # which Hardhat 3 puts before the project's own
    if file.is_file() and file.read_text("utf-8").rstrip().splitlines() != (
        text.rstrip().splitlines()
    ):
        raise stale(artifact, path)


def _declarations(abi: list[dict[str, Any]]) -> list[tuple[str, list[str]]]:
    interface = Abi(abi)
    entries = [interface.constructor, *interface.functions, *interface.events, *interface.errors]
    return sorted((each.signature, each.names) for each in entries)


def _require_plain_words(value: object) -> None:
    """Names and types are shown to the approver, so they hold only what a compiler allows."""
    for key, text in _strings(value):
        if key != "contract":  # a path, which is never shown
            _checked(_IDENTIFIER if key == "name" else _TYPE, text)


def _strings(value: object, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict):
        for inner_key, inner in value.items():
            is_variable = inner_key == "label" and "slot" in value
            yield from _strings(inner, "name" if is_variable else inner_key)
    elif isinstance(value, list):
        for inner in value:
            yield from _strings(inner, key)


def _checked(pattern: re.Pattern[str], text: str) -> str:
    if not pattern.fullmatch(text):
        raise ValueError(text)
    return text


def _shown_settings(settings: dict[str, Any]) -> dict[str, Any]:
    if not settings:
        return {}
    optimizer = settings.get("optimizer", {})
    runs = f"{int(optimizer.get('runs', 200))} runs" if optimizer.get("enabled") else "none"
    evm_version = _checked(_IDENTIFIER, settings.get("evmVersion", ""))
    return {"optimize": runs} | ({"evm_version": evm_version} if evm_version else {})
