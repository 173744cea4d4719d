"""The bytecode under proof: a build as the package ships it, or with its source changed."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from vyper.cli.vyper_json import compile_json  # type: ignore[import-untyped]

COMPILED = Path(__file__).parents[2] / "src/shiftora/games/compiled"


class Bytecode(NamedTuple):
    init: bytes
    runtime: bytes


def build_file(contract: str) -> Path:
    number = json.loads((COMPILED / "current.json").read_bytes())[contract]
    return COMPILED / f"{contract}-{number}.json"


def shipped(contract: str) -> Bytecode:
    build = _read(contract)
    return _decoded(build["init_code"], build["runtime_code"])


def altered(contract: str, old: str, new: str) -> Bytecode:
    """The shipped source, compiled with one piece of text replaced."""
    standard_input = _read(contract)["standard_input"]
    sources = standard_input["sources"].values()
    if sum(source["content"].count(old) for source in sources) != 1:
        raise ValueError(f"the source of {contract} does not hold exactly one {old!r}")
    for source in sources:
        source["content"] = source["content"].replace(old, new)
    output = compile_json(json.dumps(standard_input))["contracts"]
    code = output[f"contracts/{contract}.vy"][contract]["evm"]
    return _decoded(code["bytecode"]["object"], code["deployedBytecode"]["object"])


def _read(contract: str) -> Any:
    return json.loads(build_file(contract).read_bytes())


def _decoded(*codes: str) -> Bytecode:
    return Bytecode(*(bytes.fromhex(code.removeprefix("0x")) for code in codes))
