"""Previewing a deployment. There is no signer here, and the node is asked only to read."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from shiftora.builds import registry
from shiftora.builds.arguments import parse_arguments
from shiftora.builds.build import Build
from shiftora.builds.compiler import named_build
from shiftora.errors import BadInput, Refused
from shiftora.evidence import cost
from shiftora.evidence.document import hash_of
from shiftora.evidence.preview import MAX_INIT_CODE_SIZE, MAX_RUNTIME_SIZE, Creation, Preview
from shiftora.rpc import calls
from shiftora.rpc.fees import FeeChoice
from shiftora.rpc.node import Node
from shiftora.rpc.snapshot import Quote
from shiftora.workflows import documents
from shiftora.workflows.deploy.kept import keep_build
from shiftora.workflows.deploy.plan import Plan, Recipe
from shiftora.workflows.deploy.preflight import preflight, quote, trials


def preview(node: Node, sender: str, fees: FeeChoice = FeeChoice()) -> Preview:
    """Of every packaged contract."""
    return make_plan(node, sender, recipes_for(), fees).preview


def recipes_for(
    contracts: Sequence[str] = (),
    arguments: Mapping[str, Sequence[Any]] | None = None,
    salt: str | None = None,
    warn: Callable[[str], None] = lambda _: None,
) -> dict[str, Recipe]:
    """Compile the contracts that need it, and encode their arguments. No node is needed."""
    builds = [named_build(each) for each in contracts or registry.current_builds()]
    names, arguments = [build.name for build in builds], arguments or {}
    for name in (*names, *arguments):
        if names.count(name) > 1:
            raise BadInput(f"two of the contracts are named {name}")
        if name not in names:
            raise BadInput(f"--args names {name}, but the preview is of {', '.join(names)}")
    for build in builds:
        if build.number and build.source_path in build.edited_under(Path()):
            warn(f"{build.name} is the packaged contract; to preview your own, pass its path")
    return {build.name: _recipe(build, arguments.get(build.name, ()), salt) for build in builds}


def _recipe(build: Build, values: Sequence[Any], salt: str | None) -> Recipe:
    constructor = build.interface.constructor
    try:
        recipe = Recipe(build, constructor.encode(parse_arguments(constructor, values)), salt)
    except BadInput as error:
        raise BadInput(f"--args for {build.name}: {error}") from None
    for code, size, limit in (
        ("runtime code", build.runtime_size, MAX_RUNTIME_SIZE),
        ("init code", len(recipe.init_code), MAX_INIT_CODE_SIZE),
    ):
        if size > limit:
            raise Refused(f"the {code} of {build.name} is {size:,} bytes; the limit is {limit:,}")
    return recipe


def make_plan(
    node: Node,
    sender: str,
    recipes: Mapping[str, Recipe],
    fees: FeeChoice = FeeChoice(),
    warn: Callable[[str], None] = lambda _: None,
) -> Plan:
    seen, sender_is_contract = preflight(node, sender, recipes)
    cap = seen.market.cap(fees)
    cost.require_fee(seen.market.going_rate, cap, "raise --max-fee")
    for warning in seen.market.warnings(cap, fees):
        warn(warning)
    if sender_is_contract:
        warn(
            "the sender is a contract, so whoever executes its transaction pays, at their own fees"
        )
    addresses = {
        name: recipe.address(sender, seen.nonce + n)
        for n, (name, recipe) in enumerate(recipes.items())
    }
    _require_apart(addresses)
    salted = [name for name, recipe in recipes.items() if recipe.salt]
    codes = seen.node.batch(*(calls.code(addresses[name], seen.head.number) for name in salted))
    there = {name: code for name, code in zip(salted, codes, strict=True) if code}
    to_send = {name: recipe for name, recipe in recipes.items() if name not in there}
    tried, contracts = trials(seen, to_send, addresses), {}
    for name in (*there, *to_send):
        recipe, trial = recipes[name], tried.get(name)
        runtime_hash: str | None = recipe.build.runtime_hash
        if recipe.build.immutables_size:
            runtime_hash = trial.runtime_hash if trial else hash_of(there[name])
        quoted = Quote(0, 0, None) if name in there else quote(seen, recipe, trial)
        contracts[name] = Creation(
            **recipe.figures(),
            address=addresses[name],
            nonce=None if name in there else seen.nonce + list(to_send).index(name),
            runtime_hash=runtime_hash,
            gas=quoted.estimate,
            gas_limit=quoted.gas_limit,
            rollup_fees=quoted.rollup_fees,
            needs=trial.needs if trial else [],
        )
    worst = sum(cost.worst_cost(c.gas_limit, cap, c.rollup_fees) for c in contracts.values())
    first = recipes[next(iter(contracts))]
    planned = Preview(
        chain_id=seen.chain_id,
        sender=sender,
        compiler=first.build.compiler,
        settings=first.build.settings,
        salt=first.salt,
        contracts=contracts,
        fee_cap=cap,
        worst_cost=worst,
        balance=seen.balance,
        shortfall=max(worst - seen.balance, 0),
    )
    return Plan(planned, {name: recipes[name] for name in contracts})


def _require_apart(addresses: Mapping[str, str]) -> None:
    owners = {address: name for name, address in addresses.items()}
    for name, address in addresses.items():
        if owners[address] != name:
            raise BadInput(
                f"{name} and {owners[address]} are the same code; give each its own salt"
            )


def save(plan: Plan, path: Path) -> None:
    documents.reserve(Preview, path)
    for recipe in plan.recipes.values():
        keep_build(path, recipe.build)
    documents.save(plan.preview, path)
