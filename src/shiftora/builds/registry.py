"""The compiled contracts that ship with the package, so that using them needs no compiler.

`make artifacts` writes the files under compiled/.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

CONTRACTS = ("ShiftoraTiles", "Sudoku")
COMPILED = Path(__file__).with_name("compiled")


@dataclass(frozen=True)
class Artifact:
    """One compiled contract. Hashes are Keccak-256, as 0x-prefixed hex."""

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


@cache
def artifact(name: str) -> Artifact:
    """The packaged artifact of one of `CONTRACTS`."""
    fields = json.loads((COMPILED / f"{name}.json").read_bytes())
    for code in ("init_code", "runtime_code"):
        fields[code] = bytes.fromhex(fields[code].removeprefix("0x"))
    return Artifact(**fields)
