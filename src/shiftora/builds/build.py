"""A build: one compiled contract."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from eth_utils.hexadecimal import decode_hex

from shiftora.builds.abi import Abi


@dataclass(frozen=True, eq=False)
class Build:
    """Hashes are Keccak-256, as 0x-prefixed hex."""

    name: str
    abi: list[dict[str, Any]]
    init_code: bytes
    runtime_code: bytes
    compiler: str
    settings: dict[str, str]
    standard_input: dict[str, Any]
    """The Vyper standard-JSON input that compiles to `init_code`, as an explorer asks for it."""
    source_hash: str
    """The hash of the contract's and its modules' texts: a JSON object by path, sorted, compact."""
    init_code_hash: str
    runtime_hash: str
    number: int = 0
    """Counts a packaged contract's builds from 1."""

    @classmethod
    def from_json(cls, fields: dict[str, Any], number: int = 0) -> Self:
        codes: dict[str, Any] = {
            code: decode_hex(fields[code]) for code in ("init_code", "runtime_code")
        }
        return cls(**(fields | codes), number=number)

    @cached_property
    def interface(self) -> Abi:
        return Abi(self.abi)
