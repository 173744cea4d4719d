"""The recheck that comes before any signature: whether all that was approved still holds."""

import json
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

from shiftora.builds import registry
from shiftora.errors import Refused
from shiftora.evidence import cost
from shiftora.evidence.compare import Difference, compare, differing_fields
from shiftora.evidence.cost import FeeCap
from shiftora.evidence.directory import Directory
from shiftora.evidence.effects import BlockTime
from shiftora.evidence.judge.contracts import require_code
from shiftora.evidence.judge.differences import call_difference
from shiftora.evidence.plan import PlannedStep, Step
from shiftora.evidence.preview_parts import Change
from shiftora.rpc import calls
from shiftora.rpc import snapshot as snapshots
from shiftora.rpc.chain_rules import most_gas
from shiftora.rpc.node import Call, Node
from shiftora.rpc.signers import Unsigned
from shiftora.rpc.snapshot import Quote, Snapshot
from shiftora.workflows.predict import preflight
from shiftora.workflows.predict.gas import gas_ceiling, same_work
from shiftora.workflows.predict.proposal import Proposal, Stale
from shiftora.workflows.predict.reverts import reason_of
from shiftora.workflows.predict.simulators import tracer
from shiftora.workflows.predict.simulators.scenario import Run, Scenario
from shiftora.workflows.predict.tokens import token_views, tokens_from
from shiftora.workflows.predict.views import changes_of, read_views
from shiftora.workflows.rulebook import rulebook


def recheck(
    node: Node,
    proposal: Proposal,
    indexes: Sequence[int] = (0,),
    not_before: int = 0,
    least_nonce: int = 0,
) -> tuple[Unsigned, Snapshot]:
    """The first of these steps as a transaction, if all of them would still do as predicted.

    A node that is behind block `not_before`, or behind `least_nonce`, is given time to catch up.
    """
    plan, builds = proposal.plan, proposal.builds_of(indexes)
    steps, is_release = [plan.steps[index] for index in indexes], plan.kind == "preview"
    known = {str(each.to): each.runtime_hash for each in steps if each.runtime_hash}
    assert plan.fee_cap is not None

    def reads(block: int) -> list[Call[Any]]:
        asked = preflight.reads(builds, block) if is_release else []
        for address, runtime_hash in known.items():
            asked += [calls.code(address, block)]
            asked += rulebook().reads(runtime_hash, address, plan.sender, block)
        return asked

    _require_unexpired(proposal)
    require_unedited(proposal, indexes)
    not_before = max(plan.block or 0, not_before)
    least_nonce = max(proposal.nonce_of(indexes[0]), least_nonce)
    now = snapshots.take(node.reader(), plan.sender, reads, plan.chain_id, not_before, least_nonce)
    for address, runtime_hash in known.items():
        require_code(proposal.directory.name(address), runtime_hash, address, now.code(address))
    if is_release:  # At another nonce its contracts would move, so nothing else is worth saying.
        preflight.require_chain_allows(now, builds, [each.step for each in steps])
        _require_nonce(proposal, indexes, now)
    if plan.sender_is_contract and not now.is_contract:
        raise proposal.stale(f"the {plan.kind} takes its sender for a contract, and it is not one")
    value = sum(each.value for each in steps)
    cost.require_funds(plan.sender, now.balance, 0 if is_release else value)
    later_gas = _require_same_effects(proposal, steps, now)
    _require_nonce(proposal, indexes, now)
    cost.require_fee(now.market.going_rate, plan.fee_cap, proposal.again)
    # Only the first can be estimated, as a later one may need what comes before it.
    quotes = [now.quote(steps[0].step, steps[0].gas_limit)]
    for gas, each in zip(later_gas, steps[1:], strict=True):
        quotes.append(Quote(gas, each.gas_limit or 0, each.rollup_fees))
    for quote in quotes:
        cost.require_gas(quote.estimate, quote.gas_limit, proposal.again)
    require_affordable(now, quotes, plan.fee_cap, value)
    _require_unexpired(proposal)  # a slow node may have used up the rest of its time
    return proposal.transaction(indexes[0], now.nonce), now


def require_same_release(previewed: Proposal, steps: Sequence[Step], now: Snapshot) -> None:
    """Refuse unless these steps are the preview's, and would still do what it says."""
    plan, indexes = previewed.plan, range(len(previewed.plan.steps))
    snapshots.require_chain(now.node, now.chain_id, plan.chain_id)
    if now.account != plan.sender:
        raise previewed.stale(f"the sender is {now.account}, not the previewed {plan.sender}")
    if any(planned.creates for planned in plan.steps):
        _require_nonce(previewed, indexes, now)
    for number, (planned, step) in enumerate(zip_longest(plan.steps, steps), 1):
        if planned is None or planned.step != step:
            raise previewed.stale(f"step {number} {_step_difference(previewed, planned, step)}")
    if plan.steps:
        _require_same_effects(previewed, plan.steps, now)


def _step_difference(previewed: Proposal, planned: PlannedStep | None, step: Step | None) -> str:
    """Where only a constructor's arguments differ, they are named."""
    directory, init_code = previewed.directory, step and step.init_code
    name = directory.name(str(planned.contract)) if planned and planned.is_creation else ""
    recipe = previewed.recipes.get(name)
    if recipe and init_code and init_code.startswith(recipe.build.init_code):
        other = replace(recipe, arguments=init_code.removeprefix(recipe.build.init_code))
        with suppress(Refused):
            arguments = (each.figures(name)["arguments"] for each in (recipe, other))
            if fields := [f"{name}.{each}" for each in differing_fields(*arguments)]:
                return f"is not the previewed creation: {'; '.join(fields)}"
    return call_difference(planned, step, directory)


def require_affordable(snapshot: Snapshot, quotes: Sequence[Quote], cap: FeeCap, value: int) -> int:
    """Returns the worst cost. Whoever executes a Safe's transaction pays for its gas."""
    worst = value + sum(cost.worst_cost(each.gas_limit, cap, each.rollup_fees) for each in quotes)
    cost.require_funds(snapshot.account, snapshot.balance, value if snapshot.is_contract else worst)
    return worst


def require_unedited(proposal: Proposal, indexes: Sequence[int] | None = None) -> None:
    """Where the source is at hand, what is shipped must be what is tested there."""
    folders = (Path.cwd(), *(proposal.source.resolve().parents if proposal.source else ()))
    for build in proposal.builds_of(indexes):
        if build.number:
            registry.require_fresh(build.name)
            continue
        root = next((each for each in folders if (each / build.source_path).is_file()), None)
        if root and (edited := build.edited_under(root)):
            raise proposal.stale(f"{edited[0]} has changed since {build.name} was previewed")


def difference_in(run: Run, planned: PlannedStep, directory: Directory) -> Difference | None:
    """The first way in which a traced run is not what was predicted."""
    if run.failure:
        return Difference("reverts", f"it would now revert: {reason_of(run.failure)}")
    return next(compare(planned, run.effects(planned), run.when, directory), None)


def _require_unexpired(proposal: Proposal) -> None:
    plan = proposal.plan
    left = None if plan.expires_at is None else plan.expires_at - time.time()
    if left is not None and left <= 0:
        raise proposal.stale(f"the review expired {-left:,.0f} s ago")
    if left is not None and left > (plan.valid_for or 0):
        raise Stale(f"the review is dated in the future; check the clock and {proposal.again}")


def _require_nonce(proposal: Proposal, indexes: Sequence[int], now: Snapshot) -> None:
    plan, nonce = proposal.plan, proposal.nonce_of(indexes[0])
    if now.nonce == nonce:
        return
    if plan.kind == "review":
        raise proposal.stale(f"the wallet's nonce is {now.nonce}, not the reviewed {nonce}")
    if not (plan.salt or now.is_contract):
        created = (new.address for index in indexes for new in plan.steps[index].creates)
        moved = (f", so {proposal.directory.name(at)} would not be at {at}" for at in created)
        raise proposal.stale(
            f"the sender's nonce is {now.nonce}, not the previewed {nonce}{next(moved, '')}"
        )


def _require_same_effects(
    proposal: Proposal, steps: Sequence[PlannedStep], now: Snapshot
) -> list[int]:
    """Returns the gas that each step after the first uses."""
    plan, directory = proposal.plan, proposal.directory

    def changed(planned: PlannedStep, why: str) -> Stale:
        which = f' of "{directory.title(planned)}"' if plan.kind == "preview" else ""
        return proposal.stale(f"stale {plan.kind}: the outcome{which} has changed, as {why}")

    if steps[0].move:
        when = BlockTime(now.head.timestamp, now.head.number)
        by_rules = rulebook().predict_again(now, steps[0])
        for each in compare(steps[0], by_rules, when, directory):
            raise changed(steps[0], each.text)
        return []
    whole = len(steps) == len(plan.steps)
    views = [view.step for view in proposal.views] + token_views(plan.tokens) if whole else []
    asked, limits = [each.step for each in steps], [each.gas_limit or 0 for each in steps]
    # Whoever executes a contract's transaction chooses its gas.
    ceiling = most_gas(now) if now.is_contract else max(gas_ceiling(now), *limits)
    now.relay.read_ahead(write.place for each in steps for write in each.storage or ())
    with tracer(now) as trace:
        runs = trace(Scenario(asked, [ceiling] * len(steps), views=views, with_reads=True))
        limited = runs if now.is_contract else trace(Scenario(asked, limits))
    for planned, run, limited_run in zip(steps, runs, limited, strict=False):
        if difference := difference_in(run, planned, directory):
            raise changed(planned, difference.text)
        if not same_work(run, limited_run):
            limit = f"the approved gas limit of {planned.gas_limit:,}"
            raise changed(planned, f"it would now need more gas, above {limit}")
    if whole:
        answers, count = runs[-1].answers, len(proposal.views)
        require_same_changes(proposal, now, answers[:count])
        if tokens_from(plan.tokens, answers[count:]) != plan.tokens:
            raise proposal.stale(f"stale {plan.kind}: a token has another symbol or other decimals")
    return [run.gas_used for run in runs[1:]]


def require_same_changes(
    proposal: Proposal, snapshot: Snapshot, answers: Sequence[bytes | None]
) -> None:
    plan, views = proposal.plan, proposal.views
    before = read_views(snapshot.node, views, snapshot.head.number, plan.existing)
    now = {(each.contract, each.view): each for each in changes_of(views, before, [answers])}
    stated = {(each.contract, each.view): each for each in plan.changes or ()}
    for key in dict.fromkeys([*stated, *now]):
        if stated.get(key) != now.get(key) and not (key in stated and stated[key].approximate):
            then, new = (_change_text(each.get(key)) for each in (stated, now))
            raise Stale(
                f"stale preview: {'.'.join(key)} was to {then}, and would now {new}; "
                f"{proposal.again}, with --vary {'.'.join(key)} if others keep changing it"
            )


def _change_text(change: Change | None) -> str:
    if change is None:
        return "stay as it is"
    return f"go from {json.dumps(change.before)} to {json.dumps(change.after)}"
