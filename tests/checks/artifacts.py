"""Compile the contracts into the builds that the package carries.

python -m tests.checks.artifacts          add a build for each contract whose source has changed
python -m tests.checks.artifacts --check  fail if a source no longer compiles to its build
"""

import argparse
import json
import re
import sys
from pathlib import Path
from typing import Any

import vyper  # type: ignore[import-untyped]
from eth_utils.hexadecimal import decode_hex
from vyper.cli.vyper_json import compile_json  # type: ignore[import-untyped]

from shiftora.builds.build import Build
from shiftora.builds.registry import COMPILED, current_builds, packaged
from shiftora.builds.standard_input import OUTPUTS
from shiftora.games import GAMES
from shiftora.games.registry import game_class

ROOT = Path(__file__).parents[2]
SETTINGS = {"evmVersion": "cancun", "optimize": "gas"}
MODULE_IMPORT = re.compile(r"^from \.(?:modules)? import (\w+)", re.MULTILINE)


def sources(name: str, root: Path = ROOT) -> dict[str, str]:
    """The text of a contract and of every module it reaches, by path from the project's root."""
    found: dict[str, str] = {}
    paths = [f"contracts/{name}.vy"]
    for path in paths:
        found[path] = (root / path).read_bytes().decode()
        paths += [f"contracts/modules/{module}.vy" for module in MODULE_IMPORT.findall(found[path])]
    return dict(sorted(found.items()))


def build(name: str, root: Path = ROOT) -> dict[str, Any]:
    """Compile one contract from scratch into the fields of its artifact."""
    path, texts = f"contracts/{name}.vy", sources(name, root)
    standard_input = {
        "language": "Vyper",
        "sources": {source: {"content": text} for source, text in texts.items()},
        "settings": {**SETTINGS, "search_paths": ["."], "outputSelection": {path: OUTPUTS}},
    }
    output = compile_json(json.dumps(standard_input))["contracts"][path][name]
    return Build(
        name=name,
        compiler=f"vyper {vyper.__long_version__}",
        settings={"evm_version": SETTINGS["evmVersion"], "optimize": SETTINGS["optimize"]},
        abi=output["abi"],
        init_code=decode_hex(output["evm"]["bytecode"]["object"]),
        runtime_code=decode_hex(output["evm"]["deployedBytecode"]["object"]),
        standard_input=standard_input,
    ).as_json()


def render(name: str, root: Path = ROOT) -> bytes:
    """The bytes of a contract's artifact file."""
    return (json.dumps(build(name, root), indent=2) + "\n").encode()


def file_of(packaged_build: Build) -> Path:
    return COMPILED / f"{packaged_build.name}-{packaged_build.number}.json"


def contracts() -> list[str]:
    return [game_class(game).contract for game in GAMES]


def stale(root: Path = ROOT) -> list[str]:
    """The contracts whose current build is not what the sources under `root` compile to."""
    current = {name: file_of(each).read_bytes() for name, each in current_builds().items()}
    return [name for name in contracts() if current.get(name) != render(name, root)]


def add(name: str) -> int:
    """The number of the build that a contract's source compiles to. No build is written over."""
    content, earlier = render(name), [each for each in packaged() if each.name == name]
    for each in earlier:
        if file_of(each).read_bytes() == content:
            return each.number
    number = max((each.number for each in earlier), default=0) + 1
    (COMPILED / f"{name}-{number}.json").write_bytes(content)
    print(f"Added build {number} of {name}")
    return number


def main() -> None:
    parser = argparse.ArgumentParser(description="Compile the packaged builds.")
    parser.add_argument("--check", action="store_true", help="write nothing; fail if stale")
    if not parser.parse_args().check:
        numbers = {name: add(name) for name in contracts()}
        (COMPILED / "current.json").write_text(json.dumps(numbers, indent=2) + "\n")
    elif names := stale():
        sys.exit(f"Stale artifacts: {', '.join(names)}. Run `make artifacts`.")


if __name__ == "__main__":
    main()
