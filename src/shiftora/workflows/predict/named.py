"""Named contracts as a source of steps: each is deployed, in order."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from shiftora.builds import registry
from shiftora.builds.arguments import parse_arguments
from shiftora.builds.build import Build
from shiftora.builds.catalog import named_build
from shiftora.errors import BadInput
from shiftora.rpc import calls
from shiftora.rpc import snapshot as snapshots
from shiftora.rpc.node import Node
from shiftora.workflows.predict import preflight
from shiftora.workflows.predict.agreement import require_code_fits
from shiftora.workflows.predict.prediction import Choices
from shiftora.workflows.predict.proposal import Proposal
from shiftora.workflows.predict.recipe import Recipe
from shiftora.workflows.predict.release import predict_release


def preview_packaged(node: Node, sender: str) -> Proposal:
    return preview_named(node, sender, recipes_for())


def preview_named(
    node: Node, sender: str, recipes: Sequence[Recipe], choices: Choices = Choices()
) -> Proposal:
    builds = [recipe.build for recipe in recipes]
    snapshot = snapshots.take(node.reader(), sender, partial(preflight.reads, builds), None)
    by_address: dict[str, Recipe] = {}
    for index, recipe in enumerate(recipes):
        build = recipe.build
        require_code_fits(snapshot, build.name, build.runtime_size, len(recipe.init_code))
        address = str(recipe.step.created_address(sender, snapshot.nonce + index))
        if (first := by_address.setdefault(address, recipe)) is not recipe:
            names = f"{first.build.name} and {recipe.build.name}"
            raise BadInput(f"{names} are the same code; give each its own salt")
    salted = [address for address, recipe in by_address.items() if recipe.salt]
    codes = snapshot.read(*(calls.code(address, snapshot.head.number) for address in salted))
    there = {address for address, code in zip(salted, codes, strict=True) if code}
    steps = [recipe.step for address, recipe in by_address.items() if address not in there]
    return predict_release(snapshot, steps, replace(choices, recipes=by_address))


def recipes_for(
    contracts: Sequence[str] = (),
    arguments: Mapping[str, Sequence[Any]] | None = None,
    salt: str | None = None,
    warn: Callable[[str], None] = lambda _: None,
    artifacts: Sequence[Path] = (),
) -> list[Recipe]:
    """Compile the contracts that need it, and encode their arguments. No node is needed."""
    builds = [named_build(each, artifacts) for each in contracts or registry.current_builds()]
    if not builds:
        raise BadInput("name a contract to deploy, or pass --run or --transactions")
    names, arguments = [build.name for build in builds], arguments or {}
    for name in (*names, *arguments):
        if names.count(name) > 1:
            raise BadInput(f"two of the contracts are named {name}")
        if name not in names:
            raise BadInput(f"--args names {name}, but the preview is of {', '.join(names)}")
    for build in builds:
        if build.number and build.source_path in build.edited_under(Path()):
            warn(f"{build.name} is the packaged contract; to preview your own, pass its path")
    return [_recipe(build, arguments.get(build.name, ()), salt) for build in builds]


def _recipe(build: Build, values: Sequence[Any], salt: str | None) -> Recipe:
    constructor = build.interface.constructor
    try:
        return Recipe(build, constructor.encode(parse_arguments(constructor, values)), salt)
    except BadInput as error:
        raise BadInput(f"--args for {build.name}: {error}") from None
