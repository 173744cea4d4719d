"""The builds that ship with the package, so that using them needs no compiler.

`make artifacts` adds compiled/NAME-NUMBER.json, and notes in compiled/current.json which number
each contract's source compiles to. A released build is never changed or removed.
"""

import json
from functools import cache
from pathlib import Path

from shiftora import extension
from shiftora.builds.build import Build
from shiftora.errors import BadInput, Refused

COMPILED = extension.FOLDER / "compiled"


@cache
def packaged() -> list[Build]:
    """Every build, oldest first."""
    builds = (
        Build.from_json(json.loads(path.read_bytes()), int(path.stem.rpartition("-")[2]))
        for path in COMPILED.glob("*-*.json")
    )
    return sorted(builds, key=lambda build: (build.number, build.name))


@cache
def current_builds() -> dict[str, Build]:
    """What a new deployment uses, by contract."""
    numbers = json.loads((COMPILED / "current.json").read_bytes()) if packaged() else {}
    builds = {(build.name, build.number): build for build in packaged()}
    return {name: builds[name, number] for name, number in numbers.items()}


def current_build(name: str) -> Build:
    if name not in current_builds():
        raise BadInput(f"there is no contract {name!r}; there are {', '.join(current_builds())}")
    return current_builds()[name]


def by_runtime_hash(runtime_hash: str) -> Build | None:
    """Builds that differ only in comments share their runtime code; this is the first of them."""
    return next((build for build in packaged() if build.runtime_hash == runtime_hash), None)


def by_init_code_hash(init_code_hash: str) -> Build | None:
    return next((build for build in packaged() if build.init_code_hash == init_code_hash), None)


def require_fresh(name: str) -> None:
    """In a checkout, refuse a contract whose source was edited after its build was made."""
    inside = (*Path(__file__).parents, Path.cwd(), *Path.cwd().parents)
    checkouts = [
        at for at in inside if (at / "contracts").is_dir() and (at / "src/shiftora").is_dir()
    ]
    for path, text in current_build(name).sources.items():
        for file in (checkout / path for checkout in checkouts):
            if not file.is_file() or file.read_bytes() != text.encode():
                raise Refused(f"{path} has changed since {name} was built; run `make artifacts`")
