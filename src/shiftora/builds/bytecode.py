"""What can be read from code alone: its compiler, and the shapes that hold other code."""

import re

CREATE3_PROXY_INIT_CODE = bytes.fromhex("67363d3d37363d34f03d5260086018f3")
"""Its contract creates whatever it is sent, so the child's address does not depend on its code."""

_COMPILER = re.compile(rb"(?s)(?:\x65(vyper)\x83|\x64(solc)\x43)(...)")
_SOURCES_HASH = re.compile(rb"(?s)\x85\x58\x20(.{32}).{,64}?\x65vyper\x83")
_METADATA_HASH = re.compile(rb"(?s)(?:\x64ipfs\x58\x22..|\x65bzzr.\x58\x20|\x85\x58\x20).{32}")
_COPIER = re.compile(rb"(?s)(\x60.|\x61..|\x62...|[\x39\x3d\x5f\x80\x81]){4,8}\xf3")
_IMMUTABLE = re.compile(rb"(?<=\x7f)\x00{32}")
_LIBRARY = b"\x73" + bytes(20) + b"\x30\x14"


def compiler_of(code: bytes) -> str | None:
    """As `vyper 0.4.3` or `solc 0.8.30`, from the metadata near the end of the code."""
    for vyper, solc, version in _COMPILER.findall(code)[-1:]:
        return f"{(vyper or solc).decode()} {'.'.join(map(str, version))}"
    return None


def sources_hash(init_code: bytes) -> bytes | None:
    """Vyper writes one from 0.4.1 on. It covers comments and imports, but not settings."""
    found = _SOURCES_HASH.search(init_code)
    return found[1] if found else None


def without_metadata_hash(code: bytes) -> bytes:
    return _METADATA_HASH.sub(b"", code)


def blueprint_content(code: bytes) -> bytes | None:
    """The init code in an ERC-5202 blueprint.

    | fe 71 | version 0, and in the last two bits n | n bytes: a length | that much data | init code
    """
    if code[:3] not in (b"\xfe\x71\x00", b"\xfe\x71\x01", b"\xfe\x71\x02"):
        return None
    data_start = 3 + code[2]
    return code[data_start + int.from_bytes(code[3:data_start]) :] or None


def only_returns(init_code: bytes, code: bytes) -> bool:
    """A prefix this short, with no SSTORE, LOG or CALL in it, can only copy the code and return."""
    return bool(_COPIER.fullmatch(init_code.removesuffix(code)))


def is_library(runtime_code: bytes) -> bool:
    """A Solidity library opens by comparing its own address, which its constructor fills in."""
    return runtime_code.startswith(_LIBRARY)


def immutable_spans(runtime_code: bytes) -> list[list[int]]:
    """Where a Solidity constructor writes. solc pushes 32 zero bytes for nothing else."""
    own_address = [[1, 21]] if is_library(runtime_code) else []
    return own_address + [list(each.span()) for each in _IMMUTABLE.finditer(runtime_code)]


def blanked(code: bytes, spans: list[list[int]]) -> bytes:
    """With zeros from each start to its end."""
    result = bytearray(code)
    for start, end in spans:
        result[start:end] = bytes(len(result[start:end]))
    return bytes(result)
