"""Naming the contracts that a release creates, by matching their code with known builds."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

from eth_utils.hexadecimal import encode_hex

from shiftora.builds import registry
from shiftora.builds.build import BLUEPRINT_PREAMBLE, Build, proxy_target
from shiftora.builds.compiler import compile_file
from shiftora.errors import BadInput, Refused
from shiftora.evidence.document import checksummed
from shiftora.workflows.predict.recipe import Recipe
from shiftora.workflows.predict.simulators.scenario import Run
from shiftora.workflows.store.contracts import Contracts

UNKNOWN = "Unknown"


class Named(NamedTuple):
    name: str
    recipe: Recipe | None
    """None for unknown code."""


def name_creations(
    runs: Sequence[Run],
    contracts: Contracts,
    given: Mapping[str, Recipe],
    kept: Sequence[Build],
    artifacts: Sequence[Path],
    warn: Callable[[str], None],
) -> dict[str, Named]:
    """By address, in order. `given` are those that the user named, and `kept` are earlier builds,
    which may spare a run of the compiler."""
    created = {at: (run.init_codes[at], code) for run in runs for at, code in run.created.items()}
    existing = {at: build for at in contracts.names if (build := contracts.build_at(at))}
    unedited = (build for build in kept if Path(build.source_path).is_file())
    builds = [*reversed(registry.packaged()), *existing.values()]
    builds += [recipe.build for recipe in given.values()]
    builds += [build for build in unedited if not build.edited_under(Path())]
    recipes = _recipes(created, builds, existing, given)
    if None in recipes.values():
        recipes = _recipes(created, [*builds, *project_builds(artifacts, warn)], existing, given)
    taken, named = {*contracts.names.values(), *(each.build.name for each in given.values())}, {}
    for address, recipe in recipes.items():
        names = _names(recipe.build.name if recipe else UNKNOWN)
        name = next(each for each in names if address in given or each not in taken)
        taken.add(name)
        named[address] = Named(name, recipe)
    return named


def _names(first: str) -> Iterator[str]:
    yield first
    yield from (f"{first}_{number}" for number in count(2))


def _recipes(
    created: Mapping[str, tuple[bytes, bytes]],
    builds: Sequence[Build],
    existing: Mapping[str, Build],
    given: Mapping[str, Recipe],
) -> dict[str, Recipe | None]:
    found: dict[str, Recipe | None] = {}
    at_address, builds = dict(existing), list(builds)
    for address, (init_code, code) in created.items():
        recipe = given.get(address) or _instance(init_code, code, builds)
        if recipe is None and (derived := _derived(init_code, code, builds, at_address)):
            recipe = Recipe(derived)
            builds.append(derived)
        if recipe:
            at_address[address] = recipe.build
        found[address] = recipe
    return found


def _instance(init_code: bytes, code: bytes, builds: Sequence[Build]) -> Recipe | None:
    for build in builds:
        if init_code.startswith(build.init_code) and build.is_running(code):
            recipe = Recipe(build, init_code[len(build.init_code) :])
            with suppress(Refused):  # what follows the init code is not the constructor's arguments
                recipe.figures(build.name)
                return recipe
    return None


def _derived(
    init_code: bytes, code: bytes, builds: Sequence[Build], at_address: Mapping[str, Build]
) -> Build | None:
    """A blueprint of a known build, or a minimal proxy to a known contract."""
    if not _only_returns(init_code, code):
        return None
    target = proxy_target(code)
    behind = at_address.get(checksummed(encode_hex(target))) if target else None
    inside = next((each for each in builds if code == BLUEPRINT_PREAMBLE + each.init_code), None)
    if (build := behind or inside) is None or build.form:
        return None
    functions = [entry for entry in build.abi if behind and entry["type"] != "constructor"]
    plain = replace(build, init_code=init_code, runtime_code=code, immutables_size=0, number=0)
    if behind:
        return replace(plain, name=f"{build.name}_proxy", abi=functions, form="proxy")
    return replace(plain, name=f"{build.name}_blueprint", abi=[], form="blueprint")


def _only_returns(init_code: bytes, code: bytes) -> bool:
    """A prefix this short, with no SSTORE, LOG or CALL in it, can only copy the code and return."""
    prefix = init_code.removesuffix(code)
    return bool(re.fullmatch(rb"(?s)(\x60.|\x61..|[\x39\x3d\x5f\x80\x81]){4,8}\xf3", prefix))


def project_builds(artifacts: Sequence[Path], warn: Callable[[str], None]) -> list[Build]:
    """Every contract under contracts/ that compiles on its own."""

    def compiled(file: Path) -> Build | str:
        try:
            return compile_file(file)
        except BadInput as error:
            return str(error)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(compiled, sorted(Path("contracts").rglob("*.vy"))))
    builds = [each for each in results if isinstance(each, Build)]
    for fault in [each for each in results if isinstance(each, str)][: not builds]:
        warn(f"nothing under contracts/ compiles, so it names nothing: {fault}")
    return builds
