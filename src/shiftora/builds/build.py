"""A build: one compiled contract."""

import json
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from eth_hash.auto import keccak
from eth_utils.hexadecimal import decode_hex, encode_hex

from shiftora.builds.abi import Abi
from shiftora.builds.bytecode import blanked

Form = Literal["blueprint", "proxy", "copy", "CREATE3 proxy"]

UNKNOWN = "Unknown"
"""The name of code that has no build."""
_MINIMAL_PROXY = re.compile("363d3d373d3d3d363d73([0-9a-f]{40})5af43d82803e903d91602b57fd5bf3")


def proxy_target(code: bytes) -> bytes | None:
    """The address that this code forwards every call to, if it is a minimal proxy (ERC-1167).

    A clone's arguments may follow it, and cannot run.
    """
    found = _MINIMAL_PROXY.match(code.hex())
    return bytes.fromhex(found[1]) if found else None


@dataclass(frozen=True, eq=False)
class Build:
    """Hashes are Keccak-256, as 0x-prefixed hex."""

    name: str
    compiler: str
    settings: dict[str, Any]
    abi: list[dict[str, Any]]
    init_code: bytes
    """Without the constructor's arguments, which a creation appends."""
    runtime_code: bytes
    """Without the immutables, which the constructor appends in Vyper and fills in in Solidity."""
    standard_input: dict[str, Any]
    """The standard-JSON input that compiles to `init_code`, as an explorer asks for it. It has no
    sources if the build comes from an artifact, and they could not all be had."""
    immutables_size: int = 0
    number: int = 0
    """Counts a packaged contract's builds from 1. A user's own build has 0."""
    form: Form | None = None
    """For code that holds the compiled contract (ERC-5202), forwards to it (ERC-1167), was copied
    from it with no constructor, or created it."""
    layout: dict[str, Any] | None = None
    """Of its storage, as its compiler gives it."""
    immutable_spans: list[list[int]] = field(default_factory=list)
    """The start and the end of each of Solidity's immutables in the runtime code."""

    @classmethod
    def from_json(cls, fields: dict[str, Any], number: int = 0) -> Self:
        """The stored hashes are for people: they are derived again, never read."""
        given = {key: value for key, value in fields.items() if not key.endswith("_hash")}
        given |= {code: decode_hex(fields[code]) for code in ("init_code", "runtime_code")}
        return cls(**given, number=number)

    def as_json(self) -> dict[str, Any]:
        keys = "name", "compiler", "settings", "source_hash", "init_code_hash", "runtime_hash"
        return {
            **{key: getattr(self, key) for key in keys},
            "abi": self.abi,
            "init_code": encode_hex(self.init_code),
            "runtime_code": encode_hex(self.runtime_code),
            **({"immutables_size": self.immutables_size} if self.immutables_size else {}),
            **({"immutable_spans": self.immutable_spans} if self.immutable_spans else {}),
            **({"form": self.form} if self.form else {}),
            **({} if self.layout is None else {"layout": self.layout}),
            "standard_input": self.standard_input,
        }

    @cached_property
    def sources(self) -> dict[str, str]:
        """The text of the contract and of all that it imports, by path."""
        return {path: file["content"] for path, file in self.standard_input["sources"].items()}

    @cached_property
    def source_hash(self) -> str:
        text = json.dumps(self.sources, sort_keys=True, separators=(",", ":"))
        return encode_hex(keccak(text.encode()))

    @cached_property
    def init_code_hash(self) -> str:
        return encode_hex(keccak(self.init_code))

    @cached_property
    def runtime_hash(self) -> str:
        """With immutables, the deployed code has another hash."""
        return encode_hex(keccak(self.runtime_code))

    @property
    def runtime_size(self) -> int:
        return len(self.runtime_code) + self.immutables_size

    @property
    def fixed_size(self) -> int:
        """How much of the runtime code comes before any immutable."""
        return min((start for start, _ in self.immutable_spans), default=len(self.runtime_code))

    @property
    def has_immutables(self) -> bool:
        return self.fixed_size < self.runtime_size

    @property
    def is_solidity(self) -> bool:
        return self.standard_input.get("language") == "Solidity"

    @property
    def can_be_compiled(self) -> bool:
        """Whether Shiftora could compile it again. It has no Solidity compiler."""
        return bool(self.sources) and not self.is_solidity

    @property
    def source_path(self) -> str:
        """The contract's own file among the sources."""
        return str(next(iter(self.standard_input["settings"]["outputSelection"])))

    @property
    def has_own_constructor(self) -> bool:
        """Whether a user's code runs at creation. The packaged constructors do nothing."""
        return not self.number and any(entry["type"] == "constructor" for entry in self.abi)

    def edited_under(self, root: Path) -> list[str]:
        """The sources that a folder holds with another text. Any line ending is read as LF."""
        return [
            path
            for path, text in self.sources.items()
            if (root / path).is_file()
            and (root / path).read_text("utf-8", "replace") != text.replace("\r\n", "\n")
        ]

    def is_running(self, code: bytes) -> bool:
        """Whether deployed code is this build's, whatever its immutables hold."""
        if len(code) != self.runtime_size:
            return False
        return blanked(code, self.immutable_spans).startswith(self.runtime_code)

    @cached_property
    def interface(self) -> Abi:
        return Abi(self.abi)
