"""Naming the contracts that a release creates, by matching their code with known builds."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from eth_utils.hexadecimal import encode_hex

from shiftora.builds import bytecode, registry
from shiftora.builds.build import UNKNOWN, Build, Form, proxy_target
from shiftora.builds.catalog import Catalog
from shiftora.errors import Refused
from shiftora.evidence.creation import FACTORY, created_address
from shiftora.evidence.document import checksummed
from shiftora.evidence.labels import Label
from shiftora.rpc.traces import creations_in_frames
from shiftora.workflows.predict.recipe import Recipe
from shiftora.workflows.predict.simulators.scenario import Run
from shiftora.workflows.store.contracts import Contracts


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
    created = {
        address: (frame.input, frame.output)
        for run in runs
        for address, frame in creations_in_frames(run.frames).items()
        # A child that has destroyed itself again is nothing for a manifest to keep.
        if frame.output or not frame.depth or frame.caller == FACTORY
    }
    existing = {at: build for at in contracts.names if (build := contracts.build_at(at))}
    builds = [*reversed(registry.packaged()), *existing.values()]
    builds += [recipe.build for recipe in given.values()]
    builds += filter(_is_current, kept)
    catalog = Catalog(artifacts, warn)
    recipes = _Matcher(builds, existing, catalog).recipes(created, given)
    taken, named = {*contracts.names.values(), *(each.build.name for each in given.values())}, {}
    explained = {bytecode.CREATE3_PROXY_INIT_CODE}
    for address, recipe in recipes.items():
        names = _names(recipe.build.name if recipe else UNKNOWN)
        name = next(each for each in names if address in given or each not in taken)
        taken.add(name)
        named[address] = Named(name, recipe)
        init_code, code = created[address]
        if recipe is None and init_code not in explained and not proxy_target(code):
            explained.add(init_code)
            why = catalog.why_unknown(bytecode.blueprint_content(code) or init_code)
            warn(f"{name} matches no build: {why}")
    return named


def abis_of_deployed(
    codes: Mapping[str, bytes], artifacts: Sequence[Path], warn: Callable[[str], None]
) -> Iterator[tuple[str, Label]]:
    """For addresses that run a build of the project. They get no name, as code shows neither who
    created it nor which of its instances this is."""
    catalog = Catalog(artifacts, warn)
    for address, code in codes.items():
        if code and (build := next(catalog.running(code), None)):
            declared = [entry for entry in build.abi if entry["type"] in ("function", "event")]
            yield address, Label(abi=declared)


def project_builds(artifacts: Sequence[Path], warn: Callable[[str], None]) -> list[Build]:
    return Catalog(artifacts, warn).everything()


def _is_current(kept: Build) -> bool:
    """Whether compiling the project's source would give no more than this earlier build."""
    is_whole = kept.can_be_compiled and kept.layout is not None
    return is_whole and Path(kept.source_path).is_file() and not kept.edited_under(Path())


def _names(first: str) -> Iterator[str]:
    yield first
    yield from (f"{first}_{number}" for number in count(2))


class _Matcher:
    """The builds at hand are tried before the project is searched."""

    def __init__(
        self, builds: Iterable[Build], existing: Mapping[str, Build], catalog: Catalog
    ) -> None:
        self._builds = [build for build in builds if not build.form]
        self._at_address, self._catalog = dict(existing), catalog

    def recipes(
        self, created: Mapping[str, tuple[bytes, bytes]], given: Mapping[str, Recipe]
    ) -> dict[str, Recipe | None]:
        found: dict[str, Recipe | None] = {}
        for address, (init_code, code) in created.items():
            found[address] = recipe = given.get(address) or self._recipe(init_code, code)
            if recipe:
                self._at_address[address] = recipe.build
                self._builds += [] if recipe.build.form else [recipe.build]
        for address, (init_code, code) in created.items():
            is_proxy = init_code == bytecode.CREATE3_PROXY_INIT_CODE
            if is_proxy and (child := found.get(created_address(address, 1))):
                found[address] = _derived(child.build, "CREATE3 proxy", init_code, code)
        return found

    def _recipe(self, init_code: bytes, code: bytes) -> Recipe | None:
        if init_code == bytecode.CREATE3_PROXY_INIT_CODE:
            return None  # it is named after its child, which comes later
        in_project = self._catalog.starting(init_code, code)
        if not bytecode.only_returns(init_code, code):
            return _instance(init_code, code, chain(self._builds, in_project))
        if target := proxy_target(code):
            behind = self._at_address.get(checksummed(encode_hex(target)))
            runs = behind and behind.form in (None, "copy")
            return _derived(behind, "proxy", init_code, code) if behind and runs else None
        if content := bytecode.blueprint_content(code):
            builds = chain(self._builds, self._catalog.starting(content))
            inside = next((each for each in builds if each.init_code == content), None)
            return _derived(inside, "blueprint", init_code, code) if inside else None
        # The init code of a Vyper 0.3 contract with no constructor only returns its code, too.
        return (
            _instance(init_code, code, self._builds)
            or _copy(init_code, code, self._builds)
            or _instance(init_code, code, in_project)
            or _copy(init_code, code, self._catalog.running(code))
        )


def _instance(init_code: bytes, code: bytes, builds: Iterable[Build]) -> Recipe | None:
    for build in builds:
        if init_code.startswith(build.init_code) and build.is_running(code):
            recipe = Recipe(build, init_code[len(build.init_code) :])
            with suppress(Refused):  # what follows the init code is not the constructor's arguments
                recipe.figures(build.name)
                return recipe
    return None


def _copy(init_code: bytes, code: bytes, builds: Iterable[Build]) -> Recipe | None:
    model = next((each for each in builds if each.is_running(code)), None)
    return _derived(model, "copy", init_code, code) if model else None


def _derived(model: Build, form: Form, init_code: bytes, code: bytes) -> Recipe:
    """Code that no compiler wrote, with the sources of the contract that it is named after."""
    answers = form in ("proxy", "copy")
    build = replace(
        model,
        name=f"{model.name}_{form.lower().replace(' ', '_')}",
        form=form,
        abi=[entry for entry in model.abi if answers and entry["type"] != "constructor"],
        init_code=init_code,
        number=0,
    )
    if form != "copy":
        build = replace(build, runtime_code=code, immutables_size=0, immutable_spans=[])
    return Recipe(build)
