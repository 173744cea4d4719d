"""Whether a chain and a sender allow a deployment, at its preview and again before signing."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from shiftora.errors import Refused
from shiftora.evidence import cost
from shiftora.evidence.creation import FACTORY, FACTORY_CODE, is_contract
from shiftora.evidence.document import hash_of
from shiftora.rpc import calls, fees, snapshot
from shiftora.rpc.node import Node, NodeError
from shiftora.rpc.snapshot import Quote, Snapshot
from shiftora.workflows.deploy.plan import AGAIN, Plan, Recipe
from shiftora.workflows.deployment import require_code
from shiftora.workflows.verify.origin import find_creation

if TYPE_CHECKING:
    from shiftora.workflows.deploy.trial import Trial

# Init code that runs one instruction on zeros and then returns one byte. A chain that lacks one
# of these may accept the deployment and then fail every call.
_RETURN_A_BYTE = bytes.fromhex("60016000f3")
_PROBES = {"PUSH0": "5f", "MCOPY": "6000600060005e", "TLOAD": "60005c"}
_OPCODES = {"london": [], "paris": [], "shanghai": ["PUSH0"]}
"""What code for each EVM before Cancun may use."""


class Preflight(NamedTuple):
    seen: Snapshot
    sender_is_contract: bool


def preflight(
    node: Node,
    sender: str,
    recipes: Mapping[str, Recipe],
    chain_id: int | None = None,
    least_nonce: int = 0,
) -> Preflight:
    """The sender's standing on a chain that can create and run the contracts."""
    versions = {each.build.settings.get("evm_version", "") for each in recipes.values()}
    probes = {
        opcode: bytes.fromhex(code) + _RETURN_A_BYTE
        for opcode, code in _PROBES.items()
        if any(opcode in _OPCODES.get(version, _PROBES) for version in versions)
    }
    seen = snapshot.take(
        node.reader(),
        sender,
        lambda block: [
            calls.code(FACTORY, block),
            calls.code(sender, block),
            *(calls.read(None, probe, block).optional() for probe in probes.values()),
        ],
        chain_id,
        least_nonce=least_nonce,
    )
    factory, own_code, *answers = seen.answers
    unanswered = (each for each, answer in zip(probes.items(), answers, strict=True) if not answer)
    _require_opcodes(seen, dict(unanswered))
    salted = any(each.salt for each in recipes.values())
    if salted and factory != FACTORY_CODE:
        raise Refused(
            f"chain {seen.chain_id} has {'other' if factory else 'no'} code at {FACTORY}, where "
            "the standard CREATE2 factory should be, so --salt cannot be used on it"
        )
    if is_contract(own_code) and not salted:
        raise Refused(f"{sender} is a contract, which can deploy only with --salt")
    return Preflight(seen, is_contract(own_code))


def _require_opcodes(seen: Snapshot, unanswered: dict[str, bytes]) -> None:
    """Some nodes refuse any `eth_call` with no recipient, yet estimate a creation."""
    estimates = (calls.estimate(seen.account, None, code, None) for code in unanswered.values())
    answers = seen.node.batch(*(each.optional() for each in estimates))
    missing = [opcode for opcode, answer in zip(unanswered, answers, strict=True) if not answer]
    if missing:
        # If the node turns down even this, then its own reason is the true one.
        seen.node.ask(calls.estimate(seen.account, None, _RETURN_A_BYTE, None))
        raise Refused(
            f"chain {seen.chain_id} did not run the opcode {', '.join(missing)}; "
            "the contracts are compiled for a later EVM than it has"
        )


def trials(
    seen: Snapshot, recipes: Mapping[str, Recipe], addresses: Mapping[str, str]
) -> "dict[str, Trial]":
    """Only a constructor of the user's can fail, use another contract, or set immutables."""
    if not any(each.build.has_own_constructor for each in recipes.values()):
        return {}
    from shiftora.workflows.deploy.trial import try_constructors  # loading an EVM takes a second

    return try_constructors(seen, recipes, addresses)


def quote(
    seen: Snapshot, recipe: Recipe, trial: "Trial | None", gas_limit: int | None = None
) -> Quote:
    """The node's estimate, or the trial's for a constructor that the node cannot run yet."""
    failing = f"the constructor of {recipe.build.name} fails"
    if trial and trial.needs:
        if trial.fault:
            raise Refused(f"{failing}: {trial.fault}")
        limit, block = gas_limit or fees.gas_limit(trial.gas), seen.head.number
        oracle = (
            fees.oracle_calls(recipe.to, recipe.calldata, block) if seen.market.op_stack else []
        )
        return Quote(trial.gas, limit, fees.rollup_fees(seen.node.batch(*oracle), limit))
    try:
        return seen.quote(recipe.to, recipe.calldata, gas_limit)
    except NodeError:
        if trial and trial.fault:  # the factory passes no reason on
            raise Refused(f"{failing}: {trial.fault}") from None
        raise


def require_built(plan: Plan, name: str, code: bytes) -> None:
    """Refuse code at a contract's address that is not what the preview says."""
    creation, build = plan.preview.contracts[name], plan.recipes[name].build
    require_code(name, creation.runtime_hash or hash_of(code), creation.address, code)
    if not build.is_running(code):
        raise Refused(f"the code at {creation.address} is not that of the build of {name}")


def require_deployable(node: Node, plan: Plan) -> list[str]:
    """The contracts that are not on the chain yet, if `deploy` would now send them all."""
    preview = plan.preview
    block = snapshot.pin(node, preview.chain_id)
    codes = node.batch(
        *(calls.code(preview.contracts[name].address, block) for name in plan.recipes)
    )
    missing = []
    for name, code in zip(plan.recipes, codes, strict=True):
        if code or name not in preview.to_send:
            require_built(plan, name, code)
            if not preview.salt:  # other init code may have left the same code there
                made = find_creation(node, preview.contracts[name].address, block)
                if made is None or made.init_code != plan.recipes[name].init_code:
                    raise Refused(
                        f"the nonce of {name} is spent, and the node does not show that its "
                        "previewed transaction spent it"
                    )
        else:
            missing.append(name)
    if missing:
        recheck(node, plan, missing)
    return missing


def recheck(node: Node, plan: Plan, names: list[str], least_nonce: int = 0) -> Snapshot:
    """The sender's standing, if all that the preview says of these contracts still holds."""
    preview, first = plan.preview, plan.preview.contracts[names[0]]
    recipes = {name: plan.recipes[name] for name in names}
    least_nonce = max(least_nonce, first.nonce or 0)
    seen, sender_is_contract = preflight(
        node, preview.sender, recipes, preview.chain_id, least_nonce
    )
    if not preview.salt and seen.nonce != first.nonce:
        raise Refused(
            f"the sender's nonce is {seen.nonce}, not the previewed {first.nonce}, "
            f"so {names[0]} would not be at {first.address}; {AGAIN}"
        )
    cost.require_fee(seen.market.going_rate, preview.fee_cap, f"wait for it to fall, or {AGAIN}")
    tried = trials(seen, recipes, {name: preview.contracts[name].address for name in names})
    worst = 0
    for name, recipe in recipes.items():
        creation, trial = preview.contracts[name], tried.get(name)
        if trial and name != names[0]:  # what it needs may stand, and yet be changed before it
            trial = trial._replace(needs=trial.needs or creation.needs)
        quoted = quote(seen, recipe, trial, creation.gas_limit)
        cost.require_gas(quoted.estimate, creation.gas_limit, AGAIN)
        if (
            trial
            and recipe.build.immutables_size
            and creation.runtime_hash
            not in (
                None,
                trial.runtime_hash,
            )
        ):
            raise Refused(f"the constructor of {name} would now set other immutables; {AGAIN}")
        worst += cost.worst_cost(creation.gas_limit, preview.fee_cap, quoted.rollup_fees)
    if not sender_is_contract:  # whoever executes a Safe's transaction pays for it
        cost.require_funds(preview.sender, seen.balance, worst)
    return seen
